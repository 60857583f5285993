//! What `check`, `uncheck` and `waive` have in common.

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Code, Error, Result};
use crate::format::markdown::{Checkbox, Document};
use crate::format::section::{CRITERIA, TASKS};
use crate::format::{Id, Ticket};
use crate::git::Message;
use crate::ops::editing::index_of;
use crate::ops::updating::{naming, reopen_first};
use crate::workspace::{Session, journal};

#[derive(Serialize, JsonSchema)]
pub struct Marked {
    pub ticket_id: Id,
    pub acceptance_criteria: Vec<Checkbox>,
    pub tasks: Vec<Checkbox>,
    /// The criteria that are neither ticked nor waived.
    pub unchecked: Vec<String>,
    #[serde(skip)]
    pub ticket: Ticket,
}

impl From<Ticket> for Marked {
    fn from(ticket: Ticket) -> Self {
        Self {
            ticket_id: ticket.id,
            acceptance_criteria: ticket.acceptance_criteria.clone(),
            tasks: ticket.tasks.clone(),
            unchecked: ticket
                .open_criteria()
                .map(|(_, open)| open.text.clone())
                .collect(),
            ticket,
        }
    }
}

/// Boxes of one of a ticket's two checklists, by their numbers from 1.
#[derive(Clone, Copy)]
pub(super) struct Boxes<'a> {
    pub are_tasks: bool,
    pub numbers: &'a [usize],
}

impl Boxes<'_> {
    /// Refuses if a number no longer stands for the text that its reader saw.
    pub fn ensure_seen(self, ticket: &Ticket, texts: &[String]) -> Result<()> {
        if self.numbers.is_empty() {
            return Err(Error::new(
                Code::InvalidOption,
                "No numbers were given.",
                "Boxes are numbered from 1.",
            ));
        }
        if !texts.is_empty() && texts.len() != self.numbers.len() {
            let message = "There are not as many texts as numbers.";
            return Err(Error::new(
                Code::InvalidOption,
                message,
                "Give the text of every box, or of none.",
            ));
        }

        let boxes = if self.are_tasks {
            &ticket.tasks
        } else {
            &ticket.acceptance_criteria
        };
        for (number, seen) in self.numbers.iter().zip(texts) {
            if boxes
                .get(index_of(*number)?)
                .is_none_or(|present| present.text != *seen)
            {
                let message = format!("The boxes of {} have just changed.", ticket.id);
                return Err(Error::new(Code::EditConflict, message, "Look again."));
            }
        }
        Ok(())
    }

    pub fn mark(self, session: &mut Session, ticket: &Ticket, done: bool) -> Result<Ticket> {
        let op = if done { "check" } else { "uncheck" };
        let (section, noun) = if self.are_tasks {
            (TASKS, "task ")
        } else {
            (CRITERIA, "")
        };
        let numbers = Vec::from_iter(self.numbers.iter().map(usize::to_string)).join(" ");
        let message = journal::about(
            op,
            ticket.id,
            &format!("{op} {noun}{numbers}"),
            &ticket.title,
        );

        commit(session, ticket.id, message, |doc| {
            for number in self.numbers {
                doc.mark(section, index_of(*number)?, done)?;
            }
            Ok(())
        })
    }
}

pub(super) fn commit(
    session: &mut Session,
    id: Id,
    message: Message,
    edit: impl FnOnce(&mut Document) -> Result<()>,
) -> Result<Ticket> {
    let mut draft = session.draft();
    let edited = draft.edit(id, edit).map_err(naming(id))?;
    session
        .commit(&draft, message)
        .map_err(reopen_first(&edited))?;
    edited.into_ticket()
}
