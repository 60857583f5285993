//! The reason for dropping a criterion is given once, at the drop, and serves when the ticket is
//! finished.

use serde_json::json;

use crate::error::{Error, Result, TicketHint};
use crate::format::{DropNote, Entity, Ticket};
use crate::workspace::draft::Draft;

/// Notes who dropped the criteria that the draft loses, and why. If it loses none, a reason is for
/// the earlier drops that have none. Returns the warning for a drop without a reason.
pub(super) fn note(
    draft: &mut Draft,
    before: &Entity,
    reason: Option<&str>,
) -> Result<Option<Error>> {
    let Some(before) = before.ticket() else {
        return Ok(None);
    };
    let after = draft.get(before.id)?.into_ticket()?;

    let mut criteria: Vec<_> = after
        .lost_criteria()
        .filter(|text| !before.dropped.contains(text))
        .collect();
    if criteria.is_empty() && reason.is_some() {
        criteria.extend(after.unexplained_drops());
    }
    let Some(first) = criteria.first() else {
        return Ok(None);
    };

    let mut notes = after.drop_notes.clone();
    notes.retain(|note| !criteria.contains(&&note.criterion));
    for criterion in &criteria {
        let by = draft.writer.agent.clone();
        notes.push(DropNote {
            criterion: criterion.to_string(),
            by,
            reason: reason.map(str::to_owned),
        });
    }
    draft.edit(after.id, |doc| doc.set("drop_notes", json!(notes)))?;

    if reason.is_some() {
        return Ok(None);
    }
    let message = format!(
        "{} lost the criterion '{first}', and finishing it will need a reason.",
        after.id
    );
    Ok(Some(Error::notice(
        message,
        TicketHint::ExplainDrop {
            id: after.id.into(),
        },
    )))
}

/// The reason for finishing a ticket that has lost criteria, if every drop is accounted for.
///
/// A run, which acts as `run_agent`, has nobody to ask. To it a drop by anyone else accounts for
/// itself, and a drop by its own worker never does.
pub(super) fn recorded_reason(ticket: &Ticket, run_agent: Option<&str>) -> Option<String> {
    let mut accounts = Vec::new();
    if ticket.lost_criteria().count() < ticket.dropped.len() {
        accounts.push("criteria moved under another heading".to_owned());
    }
    for criterion in ticket.lost_criteria() {
        let note = ticket.drop_note(criterion)?;
        let why = match (&note.reason, run_agent) {
            (_, Some(agent)) if agent == note.by => return None,
            (Some(reason), _) => reason,
            (None, Some(_)) => "no reason was given",
            (None, None) => return None,
        };
        accounts.push(format!("{} dropped '{criterion}': {why}", note.by));
    }
    if accounts.is_empty() {
        None
    } else {
        Some(accounts.join("; "))
    }
}
