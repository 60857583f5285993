//! Who may move a claimed ticket. Commands check this; `verify` does not, since it depends on the
//! time.

use crate::error::{Code, Error, Result, TicketHint};
use crate::format::{Status, Ticket, Time};

/// Whether `agent` may take the ticket to `target` without giving a reason.
pub fn check(ticket: &Ticket, target: Status, agent: &str, now: Time) -> Result<()> {
    let id = ticket.id;
    let restarts = ticket.status == Status::InProgress && target == Status::InProgress;
    match &ticket.claim {
        Some(claim) if claim.has_lapsed(now) && claim.agent == agent && target == Status::Done => {
            let message = format!("Your claim on {id} lapsed, so it has been offered to others.");
            Err(Error::new(
                Code::ClaimLapsed,
                message,
                TicketHint::ClaimAgain { id: id.into() },
            ))
        }
        Some(claim) if claim.has_lapsed(now) => Ok(()),
        Some(claim) if claim.agent != agent => {
            let age = now.since(claim.since).rounded();
            let message = format!("{id} is claimed by {}, since {age} ago.", claim.agent);
            let hint = TicketHint::TakeOtherWorkOrOverride {
                id: id.into(),
                target: target.to_string(),
            };
            Err(Error::new(Code::AlreadyClaimed, message, hint).with("claim", claim))
        }
        _ if restarts => {
            let message = "Cannot transition from in-progress to in-progress.";
            Err(Error::new(
                Code::InvalidTransition,
                message,
                TicketHint::AlreadyStarted { id: id.into() },
            ))
        }
        _ => Ok(()),
    }
}
