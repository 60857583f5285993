//! What submitting, returning and landing write on a ticket. `review` and the engine both go
//! through here.

use serde_json::json;

use crate::error::{Code, Error, Result};
use crate::format::markdown::{Evidence, text};
use crate::format::section::{CRITERIA, LOG};
use crate::format::{Flag, Id, Landed, ReturnCause, Returned, Status, Submission, Ticket, Time};
use crate::git::ObjectId;
use crate::ops::landing::ReturnedTicket;
use crate::ops::tickets::moving::{Transition, Verb};
use crate::rules::bookkeeping::Claiming;
use crate::rules::drops;
use crate::workspace::journal::{self, op};
use crate::workspace::{Session, attempts};

/// How often a ticket goes back to a worker before it is blocked, unless `runnrr.returnLimit` says.
const USUAL_RETURN_LIMIT: usize = 3;
/// How much of a reason the ticket keeps.
const LONGEST_REASON: usize = 4000;
/// A person's words are not cut, and past this they are refused.
pub const LONGEST_REQUEST: usize = 32_000;

/// Refuses what would keep `done` from finishing the ticket. It gives the reason for any dropped
/// criteria.
pub fn ensure_submittable(
    session: &Session,
    id: Id,
    reason: Option<&str>,
    is_unattended: bool,
) -> Result<Option<String>> {
    let ticket = session.catalog.get(id)?.into_ticket()?;
    Transition {
        reason,
        is_unattended,
        ..Transition::new(Verb::Done)
    }
    .ensure_allowed(session, &ticket)?;

    Ok(reason
        .map(str::to_owned)
        .or_else(|| drops::recorded_reason(&ticket, is_unattended)))
}

/// The same work again, with the same flags, changes nothing.
pub fn submit(session: &mut Session, ticket: &Ticket, submission: &Submission) -> Result<Ticket> {
    let is_known = |old: &Submission| {
        *old == Submission {
            at: old.at,
            ..submission.clone()
        }
    };
    if ticket.delivery.submission.as_ref().is_some_and(is_known) {
        return Ok(ticket.clone());
    }

    let mut keys = vec![("submission", Some(json!(submission)))];
    if let Some(returned) = &ticket.delivery.returned {
        keys.push(("returned", None));
        // Another clone may have approved what this one's reviewer returned.
        if returned.cause == ReturnCause::Review {
            keys.push(("approval", None));
        }
    }
    let mut draft = session.draft();
    let submitted = draft.shift(ticket.id, Some(Status::InProgress), |doc| {
        doc.set_keys(&keys)
    })?;

    let event = format!("submitted {:.8}", submission.commit);
    let message = journal::about(op::SUBMIT, ticket.id, &event, &ticket.title);
    session.commit(
        &draft,
        journal::with_reason(message, submission.reason.as_deref()),
    )?;
    submitted.into_ticket()
}

/// Records what has been found out about a submission since it was made.
pub fn reassess(session: &mut Session, ticket: &Ticket, submission: &Submission) -> Result<Ticket> {
    let mut draft = session.draft();
    let updated = draft.edit(ticket.id, |doc| doc.set("submission", json!(submission)))?;
    let event = format!("assessed again, {}", flag_names(&submission.flags));
    session.commit(
        &draft,
        journal::about(op::SUBMIT, ticket.id, &event, &ticket.title),
    )?;
    updated.into_ticket()
}

pub fn flag_names(flags: &[Flag]) -> String {
    let mut names: Vec<_> = flags.iter().map(|flag| flag.kind.as_str()).collect();
    names.dedup();
    if names.is_empty() {
        "no flag".to_owned()
    } else {
        names.join(", ")
    }
}

/// Puts on the ticket's history that a command failed on a tree, so that a later pass there shows
/// as flaky.
pub fn note_failure(session: &mut Session, id: Id, failure: &str, entry: &str) -> Result<()> {
    let mut draft = session.draft();
    let entries = [draft.entry(entry)];
    draft.edit(id, |doc| doc.append_entries(LOG, &entries))?;

    let mut message = journal::about(op::LOG, id, "log", entry);
    message.add(journal::FAILED, failure);
    session.commit(&draft, message)?;
    Ok(())
}

fn return_limit(session: &Session) -> Result<usize> {
    let Some(typed) = session.store.config("runnrr.returnLimit") else {
        return Ok(USUAL_RETURN_LIMIT);
    };
    typed.trim().parse().map_err(|_| {
        let message = format!("runnrr.returnLimit cannot be '{typed}'.");
        Error::new(
            Code::InvalidOption,
            message,
            "Change it with `git config runnrr.returnLimit NUMBER`.",
        )
    })
}

/// Sends a ticket back to `todo`, or blocks one that has come back too often. `failure` is the
/// command's, if one failed.
pub fn send_back(
    session: &mut Session,
    ticket: &Ticket,
    mut returned: Returned,
    failure: Option<&str>,
) -> Result<ReturnedTicket> {
    let is_automatic = returned.cause != ReturnCause::Review;
    if is_automatic {
        returned.why = text::clipped(&returned.why, LONGEST_REASON);
    }
    if is_automatic && let Some(earlier) = &ticket.delivery.returned {
        let is_persons = earlier.cause == ReturnCause::Review;
        returned.asked = if is_persons {
            Some(earlier.why.clone())
        } else {
            earlier.asked.clone()
        };
    }
    let returns = ticket.delivery.returns + usize::from(is_automatic);
    // A finished ticket cannot go straight to `blocked`.
    let is_blocked = is_automatic && returns > return_limit(session)?;
    if is_blocked && ticket.status == Status::Done {
        Transition {
            reason: Some("It did not land."),
            ..Transition::new(Verb::Start)
        }
        .commit(session, ticket)?;
    }

    let mut keys = vec![("returned", Some(json!(returned)))];
    if ticket.delivery.approval.is_some()
        && matches!(
            returned.cause,
            ReturnCause::Review | ReturnCause::WorkerReview
        )
    {
        keys.push(("approval", None));
    }
    if is_blocked {
        let cause = text::clipped(returned.why.lines().next().unwrap_or_default(), 500);
        keys.push((
            "blocked_reason",
            Some(format!("It did not land in {returns} tries. {cause}").into()),
        ));
        keys.push(("returned_times", None));
    } else if is_automatic {
        keys.push(("returned_times", Some(returns.into())));
    }

    let status = if is_blocked {
        Status::Blocked
    } else {
        Status::Todo
    };
    let mut draft = session.draft();
    draft.writer.claiming = Claiming::Release;
    let entries = [draft.entry(&format!("Returned: {}", returned.why))];
    draft.shift(ticket.id, Some(status), |doc| {
        doc.set_keys(&keys)?;
        doc.append_entries(LOG, &entries)
    })?;

    let mut message = journal::about(
        "return",
        ticket.id,
        &format!("returned to {status}"),
        &ticket.title,
    );
    attempts::mark_returned(&mut message);
    if !is_automatic && let Some(submission) = &ticket.delivery.submission {
        message.add(journal::TURNED_DOWN, &submission.patch);
    }
    if let Some(failure) = failure {
        message.add(journal::FAILED, failure);
    }
    session.commit(&draft, message)?;
    Ok(ReturnedTicket {
        id: ticket.id,
        title: ticket.title.clone(),
        cause: returned.cause,
        why: returned.why,
        blocked: is_blocked,
    })
}

/// Finishes a ticket whose work the target holds. `tested` is the tree on which its commands have
/// just passed.
pub fn finish(
    session: &mut Session,
    ticket: &Ticket,
    landed: &Landed,
    tested: Option<ObjectId>,
) -> Result<Ticket> {
    let mut draft = session.draft();
    let finished = draft.shift(ticket.id, Some(Status::Done), |doc| {
        if let Some(tree) = tested {
            let evidence = Evidence {
                exit: 0,
                tree: tree.to_string(),
                at: Time::now().whole().to_string(),
            };
            for (number, _) in ticket
                .executable_criteria()
                .filter(|(_, criterion)| !criterion.done)
            {
                doc.prove(CRITERIA, number - 1, &evidence)?;
            }
        }
        doc.set("landed", json!(landed))
    })?;

    let event = format!("landed on {} as {:.8}", landed.into, landed.commit);
    let message = journal::about(op::LAND, ticket.id, &event, &ticket.title);
    session.commit(
        &draft,
        journal::with_reason(message, reason_for_drops(ticket).as_deref()),
    )?;
    finished.into_ticket()
}

fn reason_for_drops(ticket: &Ticket) -> Option<String> {
    if ticket.dropped.is_empty() {
        return None;
    }
    let delivery = &ticket.delivery;
    let stated = delivery
        .submission
        .as_ref()
        .and_then(|submission| submission.reason.clone());
    let approved = delivery
        .approval
        .as_ref()
        .map(|approval| format!("{} approved these criteria", approval.by));
    stated
        .or_else(|| drops::recorded_reason(ticket, false))
        .or(approved)
}
