//! `rm`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result, WorkspaceHint};
use crate::format::layout;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::{journal, no_such_file};

/// Delete a context or workflow file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remove {
    pub path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Removed {
    pub path: String,
}

impl Operation for Remove {
    const NAME: &str = "rm";
    const ACCESS: Access = Access::Write;
    type Output = Removed;

    fn run(self, caller: &Caller) -> Result<Removed> {
        caller.workspace.write(|session| {
            let key = session.key(&self.path)?;
            session.settle(&key)?;
            let path = session
                .catalog
                .file(&key)?
                .ok_or_else(|| no_such_file(&key))?
                .path;
            if !layout::is_document(&path) {
                return Err(Error::new(
                    Code::Deleted,
                    format!("{key} cannot be deleted."),
                    WorkspaceHint::CloseInstead,
                ));
            }

            let mut draft = session.draft();
            draft.set_file(&path, None);
            session.commit(&draft, journal::message("rm", &format!("{path}: removed")))?;
            Ok(Removed {
                path: layout::in_folder(&path),
            })
        })
    }
}
