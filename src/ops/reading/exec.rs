//! `exec`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actions::{Action, ActionKind, actions};
use super::{context, next};
use crate::context::{Context, DEFAULT_BUDGET};
use crate::error::Result;
use crate::format::{Stage, Status, Ticket};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::Selection;
use crate::workspace::folder::Scope;

/// Read a ticket with its context, and what can be done with it. It changes nothing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exec {
    /// Default: your ticket in progress, else the next
    pub id: Option<String>,
    /// Tokens. Default: 4000
    pub budget: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Exec")]
pub struct Briefing {
    pub ticket: Ticket,
    pub context: Context,
    pub valid_actions: Vec<Action>,
    pub suggested_command: String,
    /// Whether the caller had this ticket in progress already.
    pub resumed: bool,
}

impl Operation for Exec {
    const NAME: &str = "exec";
    const ACCESS: Access = Access::Read;
    type Output = Briefing;

    fn run(self, caller: &Caller) -> Result<Briefing> {
        caller.workspace.session(|session| {
            session.survey(Scope::Open)?;
            let own = session.own_ticket()?;
            let ticket = match (&self.id, own) {
                (Some(name), _) => session.ticket(name)?,
                (None, Some(own)) => session.ticket(&own.to_string())?,
                (None, None) => next::best(session, &Selection::default())?,
            };

            let valid_actions = actions(session, &ticket)?;
            Ok(Briefing {
                suggested_command: suggested(&ticket, &valid_actions).to_owned(),
                context: context::gather(session, &ticket, self.budget.unwrap_or(DEFAULT_BUDGET))?,
                resumed: own == Some(ticket.id),
                valid_actions,
                ticket,
            })
        })
    }
}

impl Briefing {
    pub fn action(&self, kind: ActionKind) -> Option<&Action> {
        self.valid_actions
            .iter()
            .find(|action| action.action == kind)
    }

    pub fn may_start(&self) -> bool {
        self.action(ActionKind::Start)
            .is_some_and(|start| start.available)
    }
}

fn suggested<'a>(ticket: &Ticket, actions: &'a [Action]) -> &'a str {
    let is_natural = |action: &Action| match action.action {
        ActionKind::Start => ticket.status != Status::Done,
        ActionKind::Done => ticket.status == Status::InProgress && !ticket.is_submitted(),
        ActionKind::Review => ticket.delivery.stage == Some(Stage::Review),
        ActionKind::Land => true,
        _ => false,
    };
    match actions
        .iter()
        .find(|action| action.available && is_natural(action))
    {
        Some(action) => &action.command,
        None => "runnrr log",
    }
}
