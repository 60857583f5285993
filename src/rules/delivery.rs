//! Under a policy, a ticket is finished only by landing, and only the tool writes its submission
//! and approval.

use super::Intent;
use crate::error::{Code, Error, LandingHint};
use crate::format::Ticket;

pub(super) fn judge(before: Option<&Ticket>, after: &Ticket, intent: Intent) -> Option<Error> {
    let id = after.id;
    if after.is_finished() && !before.is_some_and(Ticket::is_finished) && !intent.is_landing {
        let message =
            format!("Under this workspace's policy, {id} is done only once its work has landed.");
        let error = Error::new(
            Code::InvalidTransition,
            message,
            LandingHint::Submit { id: id.into() },
        );
        return Some(error.on_line(after.doc.key_line("status")));
    }
    forged_record(before, after, intent)
}

pub(super) fn forged_record(
    before: Option<&Ticket>,
    after: &Ticket,
    intent: Intent,
) -> Option<Error> {
    let id = after.id;
    let old = before.map(|before| &before.delivery);
    let new = &after.delivery;
    let is_new_submission =
        new.submission.is_some() && old.is_none_or(|old| old.submission != new.submission);
    let is_new_approval =
        new.approval.is_some() && old.is_none_or(|old| old.approval != new.approval);
    let key = if is_new_submission && !intent.is_submission {
        "submission"
    } else if is_new_approval && !intent.is_approval {
        "approval"
    } else {
        return None;
    };
    let message = format!("The `{key}` of {id} cannot be written by hand, or brought back.");
    Some(
        Error::new(
            Code::InvalidTransition,
            message,
            LandingHint::Submit { id: id.into() },
        )
        .on_line(after.doc.key_line(key)),
    )
}
