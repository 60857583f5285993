//! Done means done: criteria are met, their evidence is real and fresh, and none goes in silence.

use std::collections::HashSet;

use super::{Intent, Version, unmatched};
use crate::error::{Code, Error, TicketHint};
use crate::format::markdown::text::one_line;
use crate::format::markdown::{Checkbox, Evidence};
use crate::format::section::CRITERIA;
use crate::format::{Status, Ticket};

fn line_of(criterion: &Checkbox, ticket: &Ticket) -> usize {
    ticket.doc.body_line(criterion.place.brackets.start)
}

/// The refusal for a ticket that is done with an open criterion, whatever its resolution.
pub fn incomplete(ticket: &Ticket) -> Option<Error> {
    if ticket.status != Status::Done {
        return None;
    }
    let (_, first) = ticket.open_criteria().next()?;

    let numbers: Vec<_> = ticket.open_criteria().map(|(number, _)| number).collect();
    let texts: Vec<_> = ticket.open_criteria().map(|(_, open)| &open.text).collect();
    let any_runs = ticket
        .open_criteria()
        .any(|(_, open)| open.command.is_some());
    let hint = TicketHint::TickOrWaive {
        id: ticket.id.into(),
        numbers: numbers.clone(),
        any_runs,
    };
    let error = Error::new(
        Code::IncompleteCriteria,
        "Acceptance criteria incomplete.",
        hint,
    );
    Some(
        error
            .on_line(line_of(first, ticket))
            .with("unchecked", texts)
            .with("numbers", numbers),
    )
}

/// The refusal to finish a ticket with open boxes that any reader would take for its criteria.
pub(super) fn stray(ticket: &Ticket) -> Option<Error> {
    let strays = ticket.doc.body().stray_criteria();
    let line = ticket.doc.body_line(strays.first()?.0);

    let message = format!(
        "{} has open boxes under line {line}, which reads as a title for criteria.",
        ticket.id
    );
    let hint = format!("In its file, write that line as `## {CRITERIA}`, so that they count.");
    let texts: Vec<_> = strays.iter().map(|(_, open)| &open.text).collect();
    Some(
        Error::new(Code::IncompleteCriteria, message, hint)
            .on_line(line)
            .with("why", texts),
    )
}

/// Whether running its commands could lift a refusal to finish a ticket.
pub fn may_yet_be_proven(ticket: &Ticket, refusal: &Error) -> bool {
    matches!(refusal.code, Code::Unproven | Code::IncompleteCriteria)
        && ticket
            .open_criteria()
            .all(|(_, criterion)| criterion.command.is_some())
        && stray(ticket).is_none()
}

/// Only running a command makes evidence that it passed.
pub(super) fn forged_evidence(
    before: Option<&Ticket>,
    after: &Ticket,
    intent: Intent,
) -> Option<Error> {
    if intent.is_proof || intent.is_undo {
        return None;
    }
    let known = before.map_or(&[][..], |before| &before.acceptance_criteria);
    let is_forged = |criterion: &Checkbox| {
        criterion.evidence.as_ref().is_some_and(Evidence::passed)
            && !known.iter().any(|old| old.has_evidence_of(criterion))
    };
    let (number, forged) = (1..)
        .zip(&after.acceptance_criteria)
        .find(|(_, criterion)| is_forged(criterion))?;

    let message = format!("Criterion {number} has evidence that no run of this command made.");
    let hint = TicketHint::RemoveEvidence {
        id: after.id.into(),
        number,
    };
    Some(Error::new(Code::Unproven, message, hint).on_line(line_of(forged, after)))
}

/// The refusal to finish a ticket on other code than its commands passed on. `verify` cannot check
/// this, since the code is not on the branch.
pub fn stale_evidence(ticket: &Ticket, tree: &str) -> Option<Error> {
    let (number, stale) = ticket
        .unproven_criteria(tree)
        .find(|(_, criterion)| criterion.done)?;
    let message =
        format!("The code has changed since criterion {number} passed, so its evidence is stale.");
    let hint = TicketHint::FinishToProveAgain {
        id: ticket.id.into(),
    };
    Some(Error::new(Code::Unproven, message, hint).on_line(line_of(stale, ticket)))
}

/// What belongs under `dropped` after a change: the earlier notes, and the criteria that this
/// change lost.
pub fn dropped(before: &Ticket, after: &Ticket, version: Version) -> Vec<String> {
    let before = version.view(before);
    let after = version.view(after);
    let old = &before.acceptance_criteria;
    let new = &after.acceptance_criteria;

    let is_early_rewording =
        !has_started(&before) && !has_started(&after) && new.len() >= old.len();
    let is_loss = |criterion: &Checkbox| {
        // Evidence holds only for the code that it ran on, so a command that has run is never
        // simply met.
        if version.notes_proven_drops() && criterion.evidence.is_some() {
            return true;
        }
        !criterion.done && !criterion.text.is_empty() && !is_early_rewording
    };
    let mut lost = unmatched(old, new, |criterion| criterion.text.clone());
    lost.retain(|criterion| is_loss(criterion));

    let mut strays = Vec::new();
    if version.minds_stray_criteria() && before.doc.body() != after.doc.body() {
        strays = before.doc.body().stray_criteria();
    }
    let text = after.doc.body().source();
    // A box's text is joined from its lines, so the spaces may differ.
    let is_gone = |stray: &&Checkbox| !one_line(text).contains(&stray.text);
    if has_started(&before) {
        lost.extend(strays.iter().map(|(_, stray)| stray).filter(is_gone));
    }

    // A criterion that is there again needs no note.
    let mut seen: HashSet<_> = new.iter().map(|criterion| &criterion.text).collect();
    let notes = before
        .dropped
        .iter()
        .chain(&after.dropped)
        .chain(lost.into_iter().map(|criterion| &criterion.text));
    notes.filter(|note| seen.insert(note)).cloned().collect()
}

fn has_started(ticket: &Ticket) -> bool {
    !matches!(ticket.status, Status::Backlog | Status::Todo) || ticket.started_at.is_some()
}

pub(super) fn unnoted_drop(before: &Ticket, after: &Ticket, version: Version) -> Option<Error> {
    let due = dropped(before, after, version);
    let missing = due.iter().find(|text| !after.dropped.contains(text))?;
    let message =
        format!("The open criterion '{missing}' is gone, but is not noted under `dropped`.");
    let error = Error::new(
        Code::DroppedCriteria,
        message,
        "Put it back, or add its text to the `dropped` list.",
    );
    Some(error.on_line(after.doc.key_line("dropped")))
}
