//! `check`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::boxes::{Boxes, Marked};
use crate::error::{Code, Error, Result, TicketHint};
use crate::format::Ticket;
use crate::ops::operation::{Access, Caller, Operation};

/// Tick acceptance criteria that you have seen met. An executable one is run.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub id: String,
    /// Counted from 1
    pub numbers: Vec<usize>,
    /// Tasks instead of criteria
    #[serde(default)]
    pub tasks: bool,
    /// What each of these boxes said when you looked. The call is refused if one says something else
    #[serde(default)]
    pub texts: Vec<String>,
}

impl Operation for Check {
    const NAME: &str = "check";
    const ACCESS: Access = Access::Write;
    type Output = Marked;

    fn run(self, caller: &Caller) -> Result<Marked> {
        let (ticket, commands) = caller.workspace.write(|session| {
            let mut ticket = session.ticket(&self.id)?;
            let asked = Boxes {
                are_tasks: self.tasks,
                numbers: &self.numbers,
            };
            asked.ensure_seen(&ticket, &self.texts)?;

            let mut prose = Vec::new();
            let mut commands = Vec::new();
            for &number in &self.numbers {
                match self.command(&ticket, number) {
                    None => prose.push(number),
                    Some(command) if caller.runner().is_some() => commands.push(command),
                    Some(_) => return Err(needs_running(&ticket, number)),
                }
            }
            if !prose.is_empty() {
                ticket = Boxes {
                    numbers: &prose,
                    ..asked
                }
                .mark(session, &ticket, true)?;
            }
            Ok((ticket, commands))
        })?;

        match caller.runner() {
            Some(runner) if !commands.is_empty() => {
                runner.prove(ticket.id, commands)?;
                Ok(caller.workspace.ticket(&ticket.id.to_string())?.into())
            }
            _ => Ok(ticket.into()),
        }
    }
}

impl Check {
    fn command(&self, ticket: &Ticket, number: usize) -> Option<String> {
        if self.tasks {
            return None;
        }
        ticket
            .acceptance_criteria
            .get(number.checked_sub(1)?)?
            .command
            .clone()
    }
}

fn needs_running(ticket: &Ticket, number: usize) -> Error {
    let message = format!(
        "Criterion {number} is ticked only by running its command, and none runs from here."
    );
    Error::new(
        Code::Unproven,
        message,
        TicketHint::CheckInShell {
            id: ticket.id.into(),
            number,
        },
    )
    .in_file(&ticket.path)
}
