//! What the page can do. Each is the call that the command line makes.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::format::{Id, Kind, Priority, Status, TicketType};
use crate::run;
use crate::run::engine::Environment;
use crate::run::people::{self, Decided, Reconciliation};
use crate::workspace::{Boxes, Choice, Edited, Move, NewAdr, NewEpic, NewTicket, Revision, Update, Workspace};

#[derive(Deserialize)]
pub struct Request {
    #[serde(flatten)]
    action: Action,
    /// For a rule that asks for one.
    reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct New {
    title: String,
    goal: String,
    r#type: Option<TicketType>,
    priority: Option<Priority>,
    status: Option<Status>,
    epic: Option<String>,
    tags: Vec<String>,
    criteria: Vec<String>,
    blocked_by: Vec<String>,
    context: String,
    decision: String,
    consequences: String,
    supersedes: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Action {
    CreateTicket(New),
    CreateEpic(New),
    CreateAdr(New),
    /// Changes nothing. It is refused if no reason would get the ticket there.
    MayMove {
        id: String,
        status: Status,
    },
    Move {
        id: String,
        status: Status,
    },
    Block {
        id: String,
        why: String,
    },
    Cancel {
        id: String,
        why: String,
    },
    Release {
        id: String,
    },
    Log {
        id: String,
        message: String,
    },
    /// `text` is the box's, as the page showed it.
    Mark {
        id: Id,
        number: usize,
        text: String,
        done: bool,
        #[serde(default)]
        task: bool,
    },
    Waive {
        id: Id,
        number: usize,
        text: String,
        why: String,
    },
    AddCriterion {
        id: String,
        text: String,
    },
    /// With the whole `text`, or else with `fields` as `update --set` takes them.
    Edit {
        id: Id,
        base: String,
        text: Option<String>,
        #[serde(default)]
        fields: Value,
        overwrite: Option<String>,
    },
    Accept {
        id: String,
    },
    Deprecate {
        id: String,
        why: String,
    },
    /// `path` is the clash's.
    Resolve {
        id: String,
        path: String,
        take: bool,
    },
    Answer {
        request: String,
        answer: String,
    },
    Approve {
        request: String,
        #[serde(default)]
        once: bool,
    },
    Deny {
        request: String,
    },
    Reconcile {
        run: String,
        how: Reconciliation,
    },
    TakeUp {
        run: String,
    },
    CancelRun {
        run: String,
    },
}

/// The answer, and a run that is to go on after it has been sent.
pub type Acted = (Value, Option<Decided>);

impl Request {
    pub fn carry_out(self, workspace: &Workspace) -> Result<Acted> {
        let (reason, env) = (self.reason.as_deref(), || Environment::of(workspace));
        let (how, about) = (Move { reason, lease: None }, |id: Id| (json!({"id": id}), None));
        let going_on = |decided| (json!({}), Some(decided));
        Ok(match self.action {
            Action::CreateTicket(New {
                title,
                goal,
                r#type,
                priority,
                status,
                epic,
                tags,
                criteria,
                blocked_by,
                ..
            }) => {
                let rest = NewTicket { epic, tags, criteria, blocked_by, ..NewTicket::default() };
                about(workspace.create_ticket(&NewTicket { title, goal, r#type, priority, status, ..rest })?.id)
            }
            Action::CreateEpic(New { title, goal, priority, tags, .. }) => {
                about(workspace.create_epic(&NewEpic { title, goal, priority, tags, ..NewEpic::default() })?.id)
            }
            Action::CreateAdr(New { title, context, decision, consequences, tags, supersedes, .. }) => {
                let new = NewAdr { title, context, decision, consequences, tags, supersedes, ..NewAdr::default() };
                about(workspace.create_adr(&new)?.id)
            }
            Action::MayMove { id, status } => about(workspace.ensure_reachable(&id, status)?),
            Action::Move { id, status: Status::Done } => about(run::finish(workspace, &id, how, env)?.ticket.id),
            Action::Move { id, status } => about(workspace.move_to(&id, status, how)?.ticket.id),
            Action::Block { id, why } => about(workspace.block(&id, &why, how)?.ticket.id),
            Action::Cancel { id, why } => about(workspace.cancel(&id, &why)?.ticket.id),
            Action::Release { id } => about(workspace.release(&id, how)?.ticket.id),
            Action::Log { id, message } => about(workspace.log(&id, &message)?.id),
            Action::Mark { id, number, text, done, task } => {
                let (name, boxes) = (id.to_string(), if task { Boxes::Tasks } else { Boxes::Criteria });
                workspace.ensure_box(id, boxes, number, &text)?;
                match done && !task {
                    true => about(run::check(workspace, &name, &[number], env)?.id),
                    false => about(workspace.mark(&name, boxes, &[number], done)?.id),
                }
            }
            Action::Waive { id, number, text, why } => {
                workspace.ensure_box(id, Boxes::Criteria, number, &text)?;
                about(workspace.waive(&id.to_string(), number, &why)?.id)
            }
            Action::AddCriterion { id, text } => about(
                workspace.update(&id, Kind::Ticket, &Update { criteria: vec![text], ..Update::default() })?.0.id(),
            ),
            Action::Edit { id, base, text, fields, overwrite } => {
                let update = if text.is_some() { Update::default() } else { Update::from_json(&fields.to_string())? };
                let edited = text.as_deref().map_or(Edited::Fields(&update), Edited::Text);
                workspace
                    .revise(id, &Revision { base: &base, edited, overwrites: overwrite.as_deref(), reason })
                    .map(|()| about(id))?
            }
            Action::Accept { id } => about(workspace.accept(&id)?.id),
            Action::Deprecate { id, why } => about(workspace.deprecate(&id, Some(&why))?.id),
            Action::Resolve { id, path, take } => {
                workspace.resolve(&id, Some(&path), if take { Choice::Take } else { Choice::Keep })?;
                (json!({"id": id}), None)
            }
            Action::Answer { request, answer } => going_on(people::answer(&env()?, &request, &answer, None)?),
            Action::Approve { request, once } => going_on(people::approve(&env()?, &request, once, None)?),
            Action::Deny { request } => going_on(people::deny(&env()?, &request, reason, None)?),
            Action::Reconcile { run, how } => going_on(people::reconcile(&env()?, &run, how)?),
            Action::TakeUp { run } => going_on(people::resume(&env()?, &run)?),
            Action::CancelRun { run } => people::cancel(&env()?, &run).map(|()| (json!({}), None))?,
        })
    }
}
