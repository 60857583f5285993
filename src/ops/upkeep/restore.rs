//! `restore`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::{Mode, no_such_file};

/// Take back an edit in .runnrr/ that is not recorded, keeping a copy.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Restore {
    /// An id or a path
    pub id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Restored {
    pub id: String,
    /// Where the replaced versions are kept.
    pub kept: Vec<String>,
}

impl Operation for Restore {
    const NAME: &str = "restore";
    const ACCESS: Access = Access::Machine;
    type Output = Restored;

    fn run(self, caller: &Caller) -> Result<Restored> {
        caller.workspace.session(|session| {
            session.mode = Mode::Passive;
            let key = session.key_in_folder(&self.id)?;
            let edits = session.edits(Some(&key))?;
            if edits.is_empty() && session.catalog.file(&key)?.is_none() {
                return Err(no_such_file(&key));
            }

            let kept = match edits.into_iter().next() {
                Some(edit) => session.set_aside(edit)?,
                None => Vec::new(),
            };
            session.examined.insert(key.clone());
            session.mode = Mode::Normal;
            Ok(Restored {
                id: key.to_string(),
                kept,
            })
        })
    }
}
