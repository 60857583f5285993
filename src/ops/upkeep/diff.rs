//! `diff`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::{Key, layout};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::folder::Edit;
use crate::workspace::{Mode, Session};

/// Show the edits in .runnrr/ that are not recorded yet.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Diff {
    /// An id or a path
    pub id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Edits {
    pub count: usize,
    pub edits: Vec<Unrecorded>,
}

/// A hand edit that is not on the branch.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Unrecorded {
    pub id: String,
    pub path: String,
    /// In unified format.
    pub diff: String,
}

impl Operation for Diff {
    const NAME: &str = "diff";
    const ACCESS: Access = Access::Read;
    type Output = Edits;

    fn run(self, caller: &Caller) -> Result<Edits> {
        caller.workspace.session(|session| {
            session.mode = Mode::Passive;
            let only = self
                .id
                .as_deref()
                .map(|name| session.key_in_folder(name))
                .transpose()?;

            let edits = all_unrecorded(session, only.as_ref())?;
            Ok(Edits {
                count: edits.len(),
                edits,
            })
        })
    }
}

pub(super) fn all_unrecorded(session: &mut Session, only: Option<&Key>) -> Result<Vec<Unrecorded>> {
    let mut edits = Vec::new();
    for edit in session.edits(only)? {
        edits.extend(unrecorded(session, &edit)?);
    }
    Ok(edits)
}

fn unrecorded(session: &Session, edit: &Edit) -> Result<Vec<Unrecorded>> {
    let old = edit.shown.clone().or(session.catalog.file(&edit.key)?);
    let (old_name, old_bytes) = match &old {
        Some(file) => (
            layout::in_folder(&file.path),
            session.store.read(file.blob)?,
        ),
        None => ("/dev/null".to_owned(), Vec::new()),
    };
    let old_text = String::from_utf8_lossy(&old_bytes);

    let mut differences = Vec::new();
    for copy in edit
        .copies
        .iter()
        .filter(|copy| copy.file().is_none() || copy.file() != old.as_ref())
    {
        let hunks = match &copy.content {
            Ok((bytes, _)) => {
                let new_text = String::from_utf8_lossy(bytes);
                similar::TextDiff::from_lines(old_text.as_ref(), new_text.as_ref())
                    .unified_diff()
                    .to_string()
            }
            Err(cause) => format!("{}\n", cause.message),
        };
        let path = layout::in_folder(&copy.path);
        differences.push(Unrecorded {
            id: edit.key.to_string(),
            diff: format!("--- {old_name}\n+++ {path}\n{hunks}"),
            path,
        });
    }
    Ok(differences)
}
