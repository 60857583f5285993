//! Arguments that several commands share.

use std::io::Read;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;

use crate::error::{Error, Result};
use crate::format::markdown::MAX_FILE_BYTES;
use crate::workspace::Workspace;

/// Long text, where `-` stands for stdin.
pub fn text(typed: &str) -> Result<String, String> {
    static IS_READ: AtomicBool = AtomicBool::new(false);
    if typed != "-" {
        return Ok(typed.to_owned());
    } else if IS_READ.swap(true, Ordering::Relaxed) {
        return Err("only one argument can come from stdin".to_owned());
    }
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| cause.to_string())?;
    let text = crate::format::markdown::decode(&bytes)
        .map_err(|error| format!("stdin: {}", error.message))?;
    Ok(text.trim_start_matches('\u{feff}').trim_end().to_owned())
}

/// Text in a place where a mistyped option would otherwise be taken for it, and stay in a log for
/// good.
pub fn entry(typed: &str) -> Result<String, String> {
    let is_option = typed
        .strip_prefix("--")
        .is_some_and(|name| name.starts_with(char::is_alphabetic));
    if is_option && !typed.contains(char::is_whitespace) {
        return Err(
            "there is no such option; if this is the text, give it on stdin with `-`".to_owned(),
        );
    }
    text(typed)
}

/// Parsed here and not by clap, so that a wrong word is `INVALID_OPTION`, as in 0.1.0.
pub fn word<T: FromStr<Err = Error>>(typed: &Option<String>) -> Result<Option<T>> {
    typed.as_deref().map(str::parse).transpose()
}

#[derive(Args)]
pub struct At {
    /// As it was at a commit, on a date, or a time ago such as 2d
    #[arg(long, value_name = "REV|DATE")]
    at: Option<String>,
}

impl At {
    pub fn typed(&self) -> Option<&str> {
        self.at.as_deref()
    }

    pub fn apply(&self, workspace: &Workspace) -> Result<()> {
        match &self.at {
            Some(typed) => workspace.look_back(typed),
            None => Ok(()),
        }
    }
}

#[derive(Args)]
pub struct Detail {
    /// With --json, give each one whole instead of a summary
    #[arg(long)]
    pub full: bool,
}

#[derive(Args)]
pub struct Reason {
    /// Why a blocker, another's claim or a dropped criterion should not stand in the way
    #[arg(long = "reason", id = "override", value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    pub text: Option<String>,
}

#[derive(Args)]
pub struct Seen {
    /// Refuse if it has changed since `describe --json` gave this version
    #[arg(long = "seen", id = "seen", value_name = "VERSION")]
    pub version: Option<String>,
}
