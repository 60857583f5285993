//! `sync`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::audit::Remedy;
use crate::workspace::{SyncOptions, Synced};

/// Fetch, merge and push the workspace.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sync {
    /// Default: runnrr.remote, or origin
    pub remote: Option<String>,
    /// Add a commit that restores any rule that was broken
    #[serde(default)]
    pub repair: bool,
    /// The same, but sign the decisions that lack a signature instead of taking them back
    #[serde(default)]
    pub sign: bool,
    /// Take a rewritten or unrelated remote history, and replay unpublished changes on it
    #[serde(default)]
    pub adopt: bool,
}

impl Operation for Sync {
    const NAME: &str = "sync";
    const ACCESS: Access = Access::Machine;
    type Output = Synced;

    fn run(self, caller: &Caller) -> Result<Synced> {
        if self.sign {
            caller.ensure_no_agent("signs")?;
        }
        caller.workspace.sync(SyncOptions {
            remote: self.remote.as_deref(),
            remedy: Remedy::chosen(self.repair, self.sign),
            adopt: self.adopt,
        })
    }
}
