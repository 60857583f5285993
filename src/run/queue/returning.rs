//! Giving a ticket back to the queue, with what a worker has to put right.

use super::conflict::UNSETTLED;
use crate::error::{Code, Error, Result};
use crate::format::{Id, ReturnCause, Returned, Status};
use crate::ops::recording;
use crate::run::engine::Environment;
use crate::run::failure::detail_lines;
use crate::workspace::ticket_branch;

/// Returns a ticket whose run has failed at something that a worker can be told of, instead of
/// blocking it at once. `false` means that it is no such failure.
pub fn send_back_if_mendable(env: &Environment, id: Id, error: &Error) -> Result<bool> {
    env.workspace(|workspace| {
        workspace.write(|session| {
            let ticket = session.ticket(&id.to_string())?;
            let may_return = session.policy()?.is_some() || ticket.delivery.returned.is_some();
            let cause = if may_return && error.details.contains_key(UNSETTLED) {
                ReturnCause::Conflict
            } else if may_return && matches!(error.code, Code::Unproven | Code::Uncommitted) {
                ReturnCause::Failure
            } else {
                return Ok(false);
            };
            let branch = ticket_branch(id);
            let tip = session.store.read_ref(&format!("refs/heads/{branch}"))?;
            let Some(tip) = tip.filter(|_| ticket.status == Status::InProgress) else {
                return Ok(false);
            };

            let lines = [error.message.as_str()]
                .into_iter()
                .chain(detail_lines(error));
            let returned = Returned {
                cause,
                by: workspace.agent().to_owned(),
                why: Vec::from_iter(lines).join("\n"),
                asked: None,
                branch,
                commit: tip.to_string(),
            };
            recording::send_back(session, &ticket, returned, None)?;
            Ok(true)
        })
    })
}
