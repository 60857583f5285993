//! Warnings of what is allowed but was hardly meant.

use crate::error::{Error, TicketHint};
use crate::format::section::CRITERIA;
use crate::format::{Extra, Status, Ticket};

pub fn about(before: Option<&Ticket>, ticket: &Ticket) -> Vec<Error> {
    let mut advice = Vec::new();
    advice.extend(uncounted_criteria(ticket));
    advice.extend(almost_executable(ticket));
    advice.extend(unexplained_drop(before, ticket));
    advice.extend(
        Extra::problems(&ticket.doc)
            .into_iter()
            .map(|problem| problem.in_file(&ticket.path)),
    );
    advice
}

/// Its author seems to have written criteria, although it has none that count.
fn uncounted_criteria(ticket: &Ticket) -> Option<Error> {
    if !ticket.acceptance_criteria.is_empty() {
        return None;
    }
    let offset = ticket.doc.body().false_heading(CRITERIA)?;
    let message = format!(
        "{} has no criteria: this line does not start their section.",
        ticket.id
    );
    let warning = Error::notice(message, format!("Write it as `## {CRITERIA}`."));
    Some(
        warning
            .in_file(&ticket.path)
            .on_line(ticket.doc.body_line(offset)),
    )
}

/// A criterion seems meant to be executable, but is prose.
fn almost_executable(ticket: &Ticket) -> Option<Error> {
    let (number, _) = ticket
        .open_criteria()
        .find(|(_, it)| it.command.is_none() && it.text.starts_with("cli:"))?;
    let message = format!(
        "Criterion {number} of {} is prose, and will not be run.",
        ticket.id
    );
    Some(Error::notice(
        message,
        "To have it run, write only the command after `cli:`, in backticks.",
    ))
}

/// Only the change that drops it asks.
fn unexplained_drop(before: Option<&Ticket>, ticket: &Ticket) -> Option<Error> {
    if ticket.status == Status::Done {
        return None;
    }
    let is_new = |text: &&String| before.is_none_or(|before| !before.dropped.contains(text));
    let lost = ticket.unexplained_drops().find(is_new)?;
    let message = format!(
        "{} lost the criterion '{lost}', and finishing it will need a reason.",
        ticket.id
    );
    Some(Error::notice(
        message,
        TicketHint::ExplainDrop {
            id: ticket.id.into(),
        },
    ))
}
