//! `actions`. Each answer is a dry run of the move, so the two always agree.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Result};
use crate::format::{Id, Stage, Status, Ticket};
use crate::ops::operation::{Access, Caller, Operation};
use crate::ops::tickets::moving::{Transition, Verb};
use crate::rules;
use crate::workspace::Session;

/// Show which commands a ticket allows now.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListActions {
    pub id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Actions {
    pub ticket_id: Id,
    pub state: Status,
    pub available: Vec<Action>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Action {
    #[schemars(with = "String")]
    pub action: ActionKind,
    pub command: String,
    pub reason: String,
    pub available: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum ActionKind {
    #[serde(rename = "start_ticket")]
    Start,
    #[serde(rename = "done_ticket")]
    Done,
    #[serde(rename = "block_ticket")]
    Block,
    #[serde(rename = "log_ticket")]
    Log,
    #[serde(rename = "create_ticket")]
    Create,
    #[serde(rename = "review_ticket")]
    Review,
    #[serde(rename = "land_ticket")]
    Land,
}

impl Operation for ListActions {
    const NAME: &str = "actions";
    const ACCESS: Access = Access::Read;
    type Output = Actions;

    fn run(self, caller: &Caller) -> Result<Actions> {
        caller.workspace.session(|session| {
            let ticket = session.ticket(&self.id)?;
            Ok(Actions {
                ticket_id: ticket.id,
                state: ticket.status,
                available: actions(session, &ticket)?,
            })
        })
    }
}

impl Action {
    fn new(action: ActionKind, arguments: &str, reason: &str) -> Self {
        Self {
            action,
            command: format!("runnrr {arguments}"),
            reason: reason.to_owned(),
            available: true,
            blocked_by: Vec::new(),
        }
    }

    /// With what trying the move showed.
    fn tried(
        mut self,
        session: &Session,
        ticket: &Ticket,
        verb: Verb,
        usual_status: Status,
    ) -> Result<Self> {
        let Err(refusal) = Transition::new(verb).ensure_allowed(session, ticket) else {
            return Ok(self);
        };
        if rules::may_yet_be_proven(ticket, &refusal) {
            self.reason = "Run its `cli:` criteria, and complete it if they pass.".to_owned();
            return Ok(self);
        }

        self.available = false;
        match refusal.code {
            Code::Git | Code::Io => return Err(refusal),
            Code::InvalidTransition => {
                self.reason = format!("Ticket is {}, not {usual_status}", ticket.status)
            }
            Code::Blocked => self.blocked_by.extend(
                session
                    .waits(&ticket.blocked_by)?
                    .iter()
                    .map(ToString::to_string),
            ),
            Code::IncompleteCriteria if ticket.open_criteria().next().is_some() => {
                for (_, open) in ticket.open_criteria() {
                    self.blocked_by
                        .push(format!("Acceptance criteria '{}' is unchecked", open.text));
                }
            }
            _ => self.blocked_by.push(refusal.message),
        }
        Ok(self)
    }
}

/// What a submitted ticket allows besides.
fn delivery_actions(ticket: &Ticket) -> Vec<Action> {
    if !ticket.is_submitted() {
        return Vec::new();
    }
    let id = ticket.id;
    let review = Action::new(
        ActionKind::Review,
        &format!("review {id}"),
        "Show its change, for a person to decide.",
    );
    let mut land = Action::new(
        ActionKind::Land,
        &format!("land {id}"),
        "Test it on the target, and finish it.",
    );
    if ticket.delivery.stage == Some(Stage::Review) {
        land.available = false;
        land.blocked_by.push("It waits for review".to_owned());
    }
    vec![review, land]
}

/// First the five that runnrr 0.1.0 had, in its words.
pub(super) fn actions(session: &Session, ticket: &Ticket) -> Result<Vec<Action>> {
    let id = ticket.id;
    let start = Action::new(
        ActionKind::Start,
        &format!("start {id}"),
        "Move ticket into progress.",
    );
    let done = Action::new(
        ActionKind::Done,
        &format!("done {id}"),
        if session.settings().policy.is_some() {
            "Run the checks, and submit its work."
        } else {
            "Complete the ticket."
        },
    );
    let block = Action::new(
        ActionKind::Block,
        &format!("block {id} \"<reason>\""),
        "Block the ticket on a dependency.",
    );
    let mut actions = vec![
        start.tried(session, ticket, Verb::Start, Status::Todo)?,
        done.tried(session, ticket, Verb::Done, Status::InProgress)?,
        block.tried(
            session,
            ticket,
            Verb::Block("a dry run"),
            Status::InProgress,
        )?,
        Action::new(
            ActionKind::Log,
            &format!("log {id} \"<message>\""),
            "Log progress on the ticket.",
        ),
        Action::new(
            ActionKind::Create,
            "create \"<title>\"",
            "Create related work.",
        ),
    ];
    actions.extend(delivery_actions(ticket));
    Ok(actions)
}
