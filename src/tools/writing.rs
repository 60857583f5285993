//! The tools that write. Each call is one commit.

use schemars::JsonSchema;
use serde::Deserialize;

use super::answers::Standing;
use super::tool::Call;
use crate::error::{Code, Error, Result};
use crate::format::{EpicStatus, Kind, Status};
use crate::workspace::{self, Boxes, NewAdr, NewEpic, NewTicket, Selection, Workspace};

macro_rules! writes {
    ($name:literal, $arguments:ident, |$call:ident, $workspace:ident| $body:expr) => {
        impl Call for $arguments {
            const NAME: &str = $name;
            const WRITES: bool = true;
            type Answer = Standing;

            fn run(self, $workspace: &Workspace) -> Result<Standing> {
                let $call = self;
                $body
            }
        }
    };
}

fn word<T: std::str::FromStr<Err = Error>>(typed: Option<String>) -> Result<Option<T>> {
    typed.as_deref().map(str::parse).transpose()
}

fn misused(message: &str, hint: &str) -> Error {
    Error::new(Code::InvalidOption, message, hint)
}

/// Claim and start the most important ticket that is ready, or learn why none is. dry_run only looks.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Next {
    epic: Option<String>,
    tag: Option<String>,
    /// Such as 2h: the claim lapses after this long without a write
    lease: Option<String>,
}

writes!("next", Next, |call, workspace| {
    let selection = Selection { epic: call.epic, tag: call.tag, ..Selection::default() };
    Ok(workspace.claim_next(&selection, workspace::Move { reason: None, lease: word(call.lease)? })?.ticket.into())
});

/// Add a note to a ticket's log. It stays for good.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Log {
    id: String,
    message: String,
}

writes!("log", Log, |call, workspace| Ok(workspace.log(&call.id, &call.message)?.into()));

/// Tick acceptance criteria that you have seen met, by their numbers from 1.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    id: String,
    numbers: Vec<usize>,
    /// Tasks instead of criteria
    #[serde(default)]
    tasks: bool,
    #[serde(default)]
    uncheck: bool,
    /// A reason to excuse one criterion instead
    waive: Option<String>,
}

impl Check {
    pub fn criteria_to_tick(&self) -> Option<(&str, &[usize])> {
        (!self.tasks && !self.uncheck && self.waive.is_none() && !self.numbers.is_empty())
            .then_some((&self.id, &self.numbers))
    }
}

writes!("check", Check, |call, workspace| {
    let boxes = if call.tasks { Boxes::Tasks } else { Boxes::Criteria };
    let ticket = match (call.waive, &call.numbers[..]) {
        (_, []) => return Err(misused("No numbers were given.", "The tool context shows them.")),
        (None, numbers) => workspace.mark(&call.id, boxes, numbers, !call.uncheck)?,
        (Some(reason), [number]) if !call.tasks && !call.uncheck => workspace.waive(&call.id, *number, &reason)?,
        _ => return Err(misused("A waiver is for one criterion.", "Give one number, without tasks or uncheck.")),
    };
    Ok(ticket.into())
});

/// Finish a ticket. Refused while a criterion is open.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Done {
    pub id: String,
    /// Only if a refusal asks for one
    pub reason: Option<String>,
}

writes!("done", Done, |call, workspace| {
    Ok(workspace.finish(&call.id, workspace::Move { reason: call.reason.as_deref(), lease: None })?.ticket.into())
});

/// Propose a decision (title, context, decision), or accept the one with id. An accepted ADR is frozen: to change it,
/// propose another that supersedes it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Adr {
    #[schemars(extend("enum" = ["create", "accept"]))]
    action: String,
    id: Option<String>,
    title: Option<String>,
    context: Option<String>,
    decision: Option<String>,
    #[serde(default)]
    consequences: String,
    #[serde(default)]
    tickets: Vec<String>,
    /// Globs of the code it governs
    #[serde(default)]
    paths: Vec<String>,
    supersedes: Option<String>,
}

writes!("adr", Adr, |call, workspace| {
    let Adr { action, id, title, context, decision, consequences, tickets, paths, supersedes } = call;
    let has_more = !(consequences.is_empty() && tickets.is_empty() && paths.is_empty() && supersedes.is_none());
    let adr = match (action.as_str(), id, title, context, decision) {
        ("accept", Some(id), None, None, None) if !has_more => workspace.accept(&id)?,
        ("create", None, Some(title), Some(context), Some(decision)) => {
            let rest = NewAdr { consequences, tickets, paths, supersedes, ..NewAdr::default() };
            workspace.create_adr(&NewAdr { title, context, decision, ..rest })?
        }
        _ => {
            let hint = "Give action create with title, context and decision, or action accept with only an id.";
            return Err(misused("These arguments do not go together.", hint));
        }
    };
    Ok(adr.into())
});

/// Create a ticket, or with is_epic an epic. Give a ticket criteria that can be verified.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Create {
    title: String,
    #[serde(default)]
    goal: String,
    #[serde(default)]
    criteria: Vec<String>,
    /// critical, high, medium or low
    priority: Option<String>,
    epic: Option<String>,
    #[serde(default)]
    blocked_by: Vec<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    is_epic: bool,
}

writes!("create", Create, |call, workspace| {
    let Create { title, goal, criteria, priority, epic, blocked_by, tags, is_epic } = call;
    let priority = word(priority)?;
    if !is_epic {
        let new = NewTicket { title, goal, criteria, priority, epic, blocked_by, tags, ..NewTicket::default() };
        return Ok(workspace.create_ticket(&new)?.into());
    } else if epic.is_some() || !blocked_by.is_empty() {
        return Err(misused("An epic has no epic and no blockers.", "Give those to its tickets."));
    }
    let epic = workspace.create_epic(&NewEpic { title, goal, priority, tags, metrics: criteria, r#type: None })?;
    Ok(Standing::new(epic.id, &epic.title, EpicStatus::Planned))
});

/// Change a ticket's fields, or add to its lists.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    id: String,
    title: Option<String>,
    goal: Option<String>,
    priority: Option<String>,
    epic: Option<String>,
    #[serde(default)]
    add_criteria: Vec<String>,
    #[serde(default)]
    add_blocked_by: Vec<String>,
    #[serde(default)]
    add_tags: Vec<String>,
}

writes!("update", Update, |call, workspace| {
    let Update { id, title, goal, priority, epic, add_criteria: criteria, add_blocked_by: blocked_by, add_tags: tags } =
        call;
    let update = workspace::Update {
        title,
        goal,
        priority: word(priority)?,
        epic,
        criteria,
        blocked_by,
        tags,
        ..Default::default()
    };
    Ok(workspace.update(&id, Kind::Ticket, &update)?.0.into_ticket()?.into())
});

/// Move a ticket. in-progress claims it and todo gives it up; blocked and cancelled need a reason.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    id: String,
    #[schemars(extend("enum" = ["backlog", "todo", "in-progress", "blocked", "cancelled"]))]
    status: String,
    reason: Option<String>,
}

writes!("move", Move, |call, workspace| {
    let how = workspace::Move { reason: call.reason.as_deref(), lease: None };
    let (id, why) = (&call.id, how.reason.unwrap_or_default());
    if call.status.eq_ignore_ascii_case("cancelled") {
        return Ok(workspace.cancel(id, why)?.ticket.into());
    }
    let moved = match call.status.parse()? {
        Status::InProgress => workspace.start(id, how)?,
        // What blocks a ticket is no reason to override another's claim on it.
        Status::Blocked => workspace.block(id, why, workspace::Move::default())?,
        status => workspace.move_to(id, status, how)?,
    };
    Ok(moved.ticket.into())
});
