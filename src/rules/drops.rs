//! The reason for dropping a criterion is given once, at the drop, and serves when the ticket is
//! finished.

use crate::format::{DropNote, Ticket};

/// What a write says of the criteria that it drops.
#[derive(Clone, Debug, Default)]
pub struct Dropping {
    pub reason: Option<String>,
    /// Whether the reason is also for the earlier drops that have none.
    pub explains_earlier: bool,
    /// Whether a run or its worker writes.
    pub is_in_run: bool,
}

impl Dropping {
    /// The notes for what is `dropped` after a change. They are never taken from the changed file,
    /// so editing them by hand changes nothing.
    pub(super) fn notes(&self, before: &Ticket, dropped: &[String], agent: &str) -> Vec<DropNote> {
        let explains = self.explains_earlier && self.reason.is_some() && !self.is_in_run;
        let mut notes = Vec::new();
        for criterion in dropped {
            let earlier = before.drop_note(criterion);
            let is_new = !before.dropped.contains(criterion);
            if is_new || (explains && !earlier.is_some_and(DropNote::explains)) {
                notes.push(DropNote {
                    criterion: criterion.clone(),
                    by: agent.to_owned(),
                    reason: self.reason.clone(),
                    in_run: self.is_in_run,
                });
            } else {
                notes.extend(earlier.cloned());
            }
        }
        notes
    }
}

/// The reason for finishing a ticket that has lost criteria, if every drop is accounted for.
///
/// The queue has nobody to ask, so to it any drop that was made outside a run accounts for itself.
pub fn recorded_reason(ticket: &Ticket, is_unattended: bool) -> Option<String> {
    let mut accounts = Vec::new();
    if ticket.lost_criteria().count() < ticket.dropped.len() {
        accounts.push("criteria moved under another heading".to_owned());
    }
    for criterion in ticket.lost_criteria() {
        let note = ticket.drop_note(criterion)?;
        let why = match &note.reason {
            _ if note.in_run => return None,
            Some(reason) => reason,
            None if is_unattended => "no reason was given",
            None => return None,
        };
        accounts.push(format!("{} dropped '{criterion}': {why}", note.by));
    }
    if accounts.is_empty() {
        None
    } else {
        Some(accounts.join("; "))
    }
}
