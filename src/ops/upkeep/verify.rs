//! `verify`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::audit::Remedy;
use crate::workspace::{Verified, VerifyOptions};

/// Replay the branch's history through the rules.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    /// Commits, as for git log. Default: the whole branch
    pub range: Option<String>,
    /// Only what has not passed before in this repository
    #[serde(default)]
    pub resume: bool,
    /// Add a commit that restores any rule that was broken
    #[serde(default)]
    pub repair: bool,
    /// The same, but sign the decisions that lack a signature instead of taking them back
    #[serde(default)]
    pub sign: bool,
}

impl Operation for Verify {
    const NAME: &str = "verify";
    const ACCESS: Access = Access::Machine;
    type Output = Verified;

    fn run(self, caller: &Caller) -> Result<Verified> {
        if self.sign {
            caller.ensure_no_agent("signs")?;
        }
        caller.workspace.verify(VerifyOptions {
            range: self.range.as_deref(),
            resume: self.resume,
            remedy: Remedy::chosen(self.repair, self.sign),
        })
    }
}
