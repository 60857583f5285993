//! `uncheck`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::boxes::{Boxes, Marked};
use crate::error::Result;
use crate::ops::operation::{Access, Caller, Operation};

/// Untick acceptance criteria, or take back a waiver.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Uncheck {
    pub id: String,
    /// Counted from 1
    pub numbers: Vec<usize>,
    /// Tasks instead of criteria
    #[serde(default)]
    pub tasks: bool,
    /// What each of these boxes said when you looked. The call is refused if one says something else
    #[serde(default)]
    pub texts: Vec<String>,
}

impl Operation for Uncheck {
    const NAME: &str = "uncheck";
    const ACCESS: Access = Access::Write;
    type Output = Marked;

    fn run(self, caller: &Caller) -> Result<Marked> {
        let boxes = Boxes {
            are_tasks: self.tasks,
            numbers: &self.numbers,
        };
        caller.workspace.write(|session| {
            let ticket = session.ticket(&self.id)?;
            boxes.ensure_seen(&ticket, &self.texts)?;
            Ok(boxes.mark(session, &ticket, false)?.into())
        })
    }
}
