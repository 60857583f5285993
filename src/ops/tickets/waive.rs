//! `waive`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::boxes::{self, Boxes, Marked};
use crate::error::Result;
use crate::format::required;
use crate::format::section::CRITERIA;
use crate::ops::editing::index_of;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::journal;

/// Excuse a criterion, with a reason that stays visible.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waive {
    pub id: String,
    /// Counted from 1
    pub number: usize,
    pub why: String,
    /// What the criterion said when you looked. The call is refused if it says something else
    pub text: Option<String>,
}

impl Operation for Waive {
    const NAME: &str = "waive";
    const ACCESS: Access = Access::Write;
    type Output = Marked;

    fn run(self, caller: &Caller) -> Result<Marked> {
        let why = required("reason", &self.why)?;
        caller.workspace.write(|session| {
            let ticket = session.ticket(&self.id)?;
            Boxes {
                are_tasks: false,
                numbers: &[self.number],
            }
            .ensure_seen(&ticket, self.text.as_slice())?;

            let message = journal::about(
                "waive",
                ticket.id,
                &format!("waive {}", self.number),
                &ticket.title,
            );
            let message = journal::with_reason(message, Some(why));
            let waived = boxes::commit(session, ticket.id, message, |doc| {
                doc.waive(CRITERIA, index_of(self.number)?, why)
            })?;
            Ok(waived.into())
        })
    }
}
