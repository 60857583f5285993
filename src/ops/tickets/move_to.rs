//! `move`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::done::Done;
use super::moving::{Moved, Transition, Verb};
use crate::error::Result;
use crate::format::{Id, Status};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules;
use crate::workspace::Workspace;

/// Move a ticket to another status. To `done`, it is the same as `done`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    pub id: String,
    pub status: Status,
    /// Why a blocker, another's claim or a dropped criterion should not stand in the way
    pub reason: Option<String>,
    /// The ticket's version when you looked at it. The call is refused if it has changed since
    pub seen: Option<String>,
}

impl Operation for Move {
    const NAME: &str = "move";
    const ACCESS: Access = Access::Write;
    type Output = Moved;

    fn run(self, caller: &Caller) -> Result<Moved> {
        if self.status == Status::Done {
            return caller.call(Done {
                id: self.id,
                reason: self.reason,
                seen: self.seen,
                ..Done::default()
            });
        }
        let transition = Transition {
            reason: self.reason.as_deref(),
            seen: self.seen.as_deref(),
            ..Transition::new(Verb::Move(self.status))
        };
        transition.make(caller.workspace, &self.id)
    }
}

/// Gives the refusal that would remain if a reason were given and the criteria's commands passed.
pub fn ensure_reachable(workspace: &Workspace, name: &str, status: Status) -> Result<Id> {
    let transition = Transition {
        reason: Some("any"),
        ..Transition::new(Verb::Move(status))
    };
    workspace.session(|session| {
        let ticket = session.ticket(name)?;
        match transition.ensure_allowed(session, &ticket) {
            Err(refusal) if !rules::may_yet_be_proven(&ticket, &refusal) => Err(refusal),
            _ => Ok(ticket.id),
        }
    })
}
