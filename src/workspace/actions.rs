//! What can be done with a ticket now. Each answer is a dry run of the command, so the two always agree.

use schemars::JsonSchema;
use serde::Serialize;

use super::moves::Verb;
use super::session::Session;
use super::{Move, Workspace};
use crate::error::{Code, Result};
use crate::format::{Status, Ticket};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Action {
    pub action: &'static str,
    pub command: String,
    pub reason: String,
    pub available: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<String>,
}

impl Action {
    fn new(action: &'static str, arguments: &str, reason: &str) -> Self {
        Self {
            action,
            command: format!("runnrr {arguments}"),
            reason: reason.to_owned(),
            available: true,
            blocked_by: Vec::new(),
        }
    }
}

impl Session<'_> {
    /// Start, done, block, log and create, as in 0.1.0.
    pub fn actions(&self, ticket: &Ticket) -> Result<Vec<Action>> {
        let id = ticket.id;
        let start = Action::new("start_ticket", &format!("start {id}"), "Move ticket into progress.");
        let done = Action::new("done_ticket", &format!("done {id}"), "Complete the ticket.");
        let block =
            Action::new("block_ticket", &format!("block {id} \"<reason>\""), "Block the ticket on a dependency.");
        Ok(vec![
            self.tried(start, ticket, Verb::Start, Status::Todo)?,
            self.tried(done, ticket, Verb::Done, Status::InProgress)?,
            self.tried(block, ticket, Verb::Block("a dry run"), Status::InProgress)?,
            Action::new("log_ticket", &format!("log {id} \"<message>\""), "Log progress on the ticket."),
            Action::new("create_ticket", "create \"<title>\"", "Create related work."),
        ])
    }

    fn tried(&self, mut action: Action, ticket: &Ticket, verb: Verb, usual_status: Status) -> Result<Action> {
        let Err(refusal) = self.plan_move(ticket, verb, Move::default()) else { return Ok(action) };
        action.available = false;
        match refusal.code {
            Code::InvalidTransition => action.reason = format!("Ticket is {}, not {usual_status}", ticket.status),
            Code::Blocked => {
                action.blocked_by = self.waits(&ticket.blocked_by)?.iter().map(ToString::to_string).collect()
            }
            _ if ticket.may_yet_be_proven(&refusal) => {
                (action.available, action.reason) =
                    (true, "Run its `cli:` criteria, and complete it if they pass.".into());
            }
            Code::IncompleteCriteria => {
                let unchecked =
                    ticket.open_criteria().map(|(_, open)| format!("Acceptance criteria '{}' is unchecked", open.text));
                action.blocked_by = unchecked.collect();
            }
            Code::Git | Code::Io => return Err(refusal),
            _ => action.blocked_by = vec![refusal.message],
        }
        Ok(action)
    }
}

impl Workspace {
    pub fn actions(&self, name: &str) -> Result<(Ticket, Vec<Action>)> {
        self.session(|session| {
            let ticket = session.ticket(name)?;
            session.actions(&ticket).map(|actions| (ticket, actions))
        })
    }
}
