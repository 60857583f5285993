//! Finding the token for a forge. It is never stored or printed.

use std::process::{Command, Stdio};

use super::address::Address;
use super::dialect::ForgeKind;

pub const TOKEN_VARIABLE: &str = "RUNNRR_FORGE_TOKEN";

pub struct Token {
    pub secret: String,
    /// The variable or the command that gave it.
    pub source: &'static str,
}

impl Token {
    fn new(secret: &str, source: &'static str) -> Option<Self> {
        let secret = secret.trim().to_owned();
        (!secret.is_empty()).then_some(Self { secret, source })
    }

    /// `None` if `gh` is not installed, or is not logged in there.
    fn of_gh(host: &str) -> Option<Self> {
        let output = Command::new("gh")
            .args(["auth", "token", "--hostname", host])
            .stdin(Stdio::null())
            .output()
            .ok()?;
        Self::new(&String::from_utf8_lossy(&output.stdout), "gh auth token")
            .filter(|_| output.status.success())
    }

    pub fn find(address: &Address) -> Option<Self> {
        let usual = (address.dialect().token_variables)(&address.host);
        let mut variables = [TOKEN_VARIABLE].into_iter().chain(usual.iter().copied());
        let set = variables.find_map(|name| Self::new(&std::env::var(name).ok()?, name));
        set.or_else(|| (address.kind == ForgeKind::Github).then(|| Self::of_gh(&address.host))?)
    }
}
