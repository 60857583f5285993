//! Who may move a claimed ticket. Commands check this; `verify` does not, since it depends on the time.

use crate::error::{Code, Error, Result};
use crate::format::{Status, Ticket, Time};

/// Whether `agent` may take the ticket to `target` without giving a reason.
pub fn check(ticket: &Ticket, target: Status, agent: &str, now: Time) -> Result<()> {
    let id = ticket.id;
    let restarts = ticket.status == Status::InProgress && target == Status::InProgress;
    let verb = match target {
        Status::InProgress => format!("start {id}"),
        Status::Done => format!("done {id}"),
        other => format!("move {id} {other}"),
    };
    match &ticket.claim {
        Some(claim) if claim.has_lapsed(now) && claim.agent == agent && target == Status::Done => {
            let message = format!("Your claim on {id} lapsed, so it has been offered to others.");
            Err(Error::new(Code::ClaimLapsed, message, format!("Claim it again with `git runnrr start {id}`.")))
        }
        Some(claim) if claim.has_lapsed(now) => Ok(()),
        Some(claim) if claim.agent != agent => {
            let message =
                format!("{id} is claimed by {}, since {} ago.", claim.agent, now.since(claim.since).rounded());
            let hint = format!(
                "Take other work with `git runnrr next --claim`, or override: `git runnrr {verb} --reason \"why\"`."
            );
            Err(Error::new(Code::AlreadyClaimed, message, hint).with("claim", claim))
        }
        _ if restarts => {
            let hint = format!("It is already started: `git runnrr exec {id}` shows how to go on.");
            Err(Error::new(Code::InvalidTransition, "Cannot transition from in-progress to in-progress.", hint))
        }
        _ => Ok(()),
    }
}
