//! Tickets move only as allowed, and closing one in any unusual way takes a reason.

use std::borrow::Cow;

use super::{Intent, Version, World, criteria, delivery, dependencies, unmatched};
use crate::error::{Code, Error, Result, TicketHint};
use crate::format::{Resolution, Status, Ticket};

fn targets(from: Status) -> &'static [Status] {
    use Status::{Backlog, Blocked, Done, InProgress, Todo};
    match from {
        Backlog => &[Todo, InProgress, Done],
        Todo => &[InProgress, Backlog, Done],
        InProgress => &[Done, Blocked, Todo],
        Blocked | Done => &[InProgress, Todo],
    }
}

fn may_move(from: Status, to: Status) -> bool {
    targets(from).contains(&to)
}

pub(super) fn judge(
    before: Option<&Ticket>,
    after: &Ticket,
    intent: Intent,
    version: Version,
    world: &dyn World,
) -> Result<Vec<Error>> {
    let mut broken = Vec::new();
    if intent.is_import && before.is_none() {
        if after.resolution.is_none() {
            broken.extend(criteria::incomplete(after));
        }
        if version.requires_landing() && !intent.is_adoption {
            broken.extend(delivery::forged_record(None, after, intent));
        }
        return Ok(broken);
    }

    if let Some(before) = before {
        broken.extend(wrong_move(before, after, intent));
    }
    // A cancellation lacks its reason, not its ticks, so that is told first.
    if after.is_cancelled() {
        broken.extend(unexplained(before, after, intent));
    }
    // A landing runs the criteria's commands too.
    let is_proof = intent.is_proof || (intent.is_landing && version.requires_landing());
    broken.extend(criteria::forged_evidence(
        before,
        after,
        Intent { is_proof, ..intent },
    ));
    broken.extend(unfinished(before, after, intent));
    if version.minds_stray_criteria()
        && after.is_finished()
        && !before.is_some_and(Ticket::is_finished)
    {
        broken.extend(criteria::stray(after));
    }
    if let Some(before) = before {
        broken.extend(criteria::unnoted_drop(before, after, version));
    }
    if !after.is_cancelled() {
        broken.extend(unexplained(before, after, intent));
    }
    broken.extend(dependencies::early_start(before, after, intent, world)?);
    broken.extend(dependencies::new_cycle(before, after, world)?);
    if version.requires_landing() {
        broken.extend(delivery::judge(before, after, intent));
    }
    Ok(broken)
}

pub(super) fn judge_merge(parents: &[Cow<Ticket>], after: &Ticket) -> Option<Error> {
    if parents
        .iter()
        .any(|parent| inherits_open_criteria(parent, after))
    {
        return None;
    }
    criteria::incomplete(after)
}

fn wrong_move(before: &Ticket, after: &Ticket, intent: Intent) -> Option<Error> {
    let from = before.status;
    let to = after.status;
    let is_way_back = intent.is_undo && (may_move(to, from) || before.is_cancelled());
    if from == to || may_move(from, to) || after.is_cancelled() || is_way_back {
        return None;
    }

    let hint = TicketHint::MoveFirst {
        id: after.id.into(),
        from: from.to_string(),
        choices: targets(from).iter().map(Status::to_string).collect(),
        is_by_starting: may_move(Status::InProgress, to),
    };
    let error = Error::new(
        Code::InvalidTransition,
        format!("Cannot transition from {from} to {to}."),
        hint,
    );
    Some(error.on_line(after.doc.key_line("status")))
}

/// Whether the ticket was already closed in the same way, so that this change is not to blame.
fn inherits_open_criteria(before: &Ticket, after: &Ticket) -> bool {
    let open =
        |ticket: &Ticket| Vec::from_iter(ticket.open_criteria().map(|(_, open)| open.text.clone()));
    before.status == Status::Done
        && before.resolution == after.resolution
        && (after.resolution.is_some()
            || unmatched(&open(after), &open(before), Clone::clone).is_empty())
}

fn unfinished(before: Option<&Ticket>, after: &Ticket, intent: Intent) -> Option<Error> {
    let was_open = before.is_none_or(|before| before.status != Status::Done);
    let is_cancellation = after.is_cancelled() && was_open && intent.has_reason;
    if is_cancellation || before.is_some_and(|before| inherits_open_criteria(before, after)) {
        return None;
    }
    criteria::incomplete(after)
}

fn unexplained(before: Option<&Ticket>, after: &Ticket, intent: Intent) -> Option<Error> {
    let id = after.id;
    let refusal = |code, key, message: String, hint| {
        Some(Error::new(code, message, hint).on_line(after.doc.key_line(key)))
    };
    let was_done = before.filter(|before| before.status == Status::Done);
    let is_new_resolution = was_done.is_none_or(|before| before.resolution != after.resolution);
    let has_new_drops = was_done.is_none_or(|before| {
        after
            .dropped
            .iter()
            .any(|text| !before.dropped.contains(text))
    });

    match after.resolution {
        Some(Resolution::Imported) if is_new_resolution => {
            let message = "Only an import sets `resolution: imported`.".to_owned();
            refusal(
                Code::InvalidTransition,
                "resolution",
                message,
                TicketHint::RemoveKeyOrCancel { id: id.into() },
            )
        }
        Some(Resolution::Cancelled) if is_new_resolution && was_done.is_some() => {
            let message = format!("{id} is done, so it cannot be cancelled.");
            refusal(
                Code::InvalidTransition,
                "resolution",
                message,
                TicketHint::ReopenFirst { id: id.into() },
            )
        }
        _ if intent.has_reason || after.status != Status::Done => None,
        Some(Resolution::Cancelled) if is_new_resolution => {
            let message = format!("Cancelling {id} needs a reason.");
            refusal(
                Code::ReasonRequired,
                "resolution",
                message,
                TicketHint::Cancel { id: id.into() },
            )
        }
        None if !after.dropped.is_empty() && (has_new_drops || is_new_resolution) => {
            let lost = after.dropped.join("', '");
            let message =
                format!("{id} lost open criteria, so finishing it needs a reason: '{lost}'.");
            refusal(
                Code::ReasonRequired,
                "dropped",
                message,
                TicketHint::FinishWithReason { id: id.into() },
            )
        }
        _ => None,
    }
}
