//! The tools that write. Each takes an operation's input, or chooses among a few operations.

use schemars::JsonSchema;
use serde::Deserialize;

use super::answers::Standing;
use super::tool::Call;
use crate::error::{Code, Error, Result};
use crate::format::{EpicStatus, Status};
use crate::ops::{self, Caller};

fn misused(message: &str, hint: &str) -> Error {
    Error::new(Code::InvalidOption, message, hint)
}

/// Claim and start the most important ticket that is ready, or learn why none is. dry_run only looks.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Next(ops::Next);

impl Call for Next {
    const NAME: &str = "next";
    const WRITES: bool = true;
    const OFFERS: Option<&[&str]> = Some(&["epic", "tag", "lease"]);
    type Answer = Standing;

    fn run(self, caller: &Caller) -> Result<Standing> {
        Ok(caller
            .call(ops::Next {
                claim: true,
                ..self.0
            })?
            .whole
            .into())
    }
}

impl Call for ops::Log {
    const NAME: &str = "log";
    const WRITES: bool = true;
    type Answer = Standing;

    fn run(self, caller: &Caller) -> Result<Standing> {
        Ok(caller.call(self)?.ticket.into())
    }
}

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

impl Call for Check {
    const NAME: &str = "check";
    const WRITES: bool = true;
    const UNDER_POLICY: Option<(&str, &[&str])> = Some((
        "Tick acceptance criteria that you have seen met, by their numbers from 1.",
        &["waive"],
    ));
    type Answer = Standing;

    fn run(self, caller: &Caller) -> Result<Standing> {
        let Self {
            id,
            numbers,
            tasks,
            uncheck,
            waive,
        } = self;
        let texts = Vec::new();
        let marked = match (waive, numbers.as_slice()) {
            (_, []) => {
                return Err(misused(
                    "No numbers were given.",
                    "The tool context shows them.",
                ));
            }
            (None, _) if uncheck => caller.call(ops::Uncheck {
                id,
                numbers,
                tasks,
                texts,
            })?,
            (None, _) => caller.call(ops::Check {
                id,
                numbers,
                tasks,
                texts,
            })?,
            (Some(why), &[number]) if !tasks && !uncheck => caller.call(ops::Waive {
                id,
                number,
                why,
                text: None,
            })?,
            _ => {
                return Err(misused(
                    "A waiver is for one criterion.",
                    "Give one number, without tasks or uncheck.",
                ));
            }
        };
        Ok(marked.ticket.into())
    }
}

/// Finish a ticket. Refused while a criterion is open.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Done(ops::Done);

impl Call for Done {
    const NAME: &str = "done";
    const WRITES: bool = true;
    const UNDER_POLICY: Option<(&str, &[&str])> = Some((
        "Submit a ticket whose work is committed. Refused while a criterion is open.",
        &["reason"],
    ));
    const OFFERS: Option<&[&str]> = Some(&["id", "reason"]);
    type Answer = Standing;

    fn run(self, caller: &Caller) -> Result<Standing> {
        Ok(caller.call(self.0)?.ticket.into())
    }
}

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

impl Call for Adr {
    const NAME: &str = "adr";
    const WRITES: bool = true;
    const UNDER_POLICY: Option<(&str, &[&str])> = Some((
        "Propose a decision (title, context, decision), for a person to decide on.",
        &["accept", "id"],
    ));
    type Answer = Standing;

    fn run(self, caller: &Caller) -> Result<Standing> {
        let Self {
            action,
            id,
            title,
            context,
            decision,
            consequences,
            tickets,
            paths,
            supersedes,
        } = self;
        let has_more = !(consequences.is_empty()
            && tickets.is_empty()
            && paths.is_empty()
            && supersedes.is_none());
        match (action.as_str(), id, title, context, decision) {
            ("accept", Some(id), None, None, None) if !has_more => {
                Ok(caller.call(ops::AcceptAdr { id, seen: None })?.adr.into())
            }
            ("create", None, Some(title), Some(context), Some(decision)) => {
                let rest = ops::CreateAdr::default();
                let create = ops::CreateAdr {
                    title,
                    context,
                    decision,
                    consequences,
                    tickets,
                    paths,
                    supersedes,
                    ..rest
                };
                Ok(caller.call(create)?.entity.into_adr()?.into())
            }
            _ => {
                let hint = "Give action create with title, context and decision, or action accept with only an id.";
                Err(misused("These arguments do not go together.", hint))
            }
        }
    }
}

/// Create a ticket, or with is_epic an epic. Give a ticket criteria that can be verified.
#[derive(Deserialize, JsonSchema)]
pub struct Create {
    #[serde(flatten)]
    ticket: ops::Create,
    #[serde(default)]
    is_epic: bool,
}

impl Call for Create {
    const NAME: &str = "create";
    const WRITES: bool = true;
    const OFFERS: Option<&[&str]> = Some(&[
        "title",
        "goal",
        "criteria",
        "priority",
        "epic",
        "blocked_by",
        "tags",
        "is_epic",
    ]);
    type Answer = Standing;

    fn run(self, caller: &Caller) -> Result<Standing> {
        if !self.is_epic {
            return Ok(caller.call(self.ticket)?.entity.into_ticket()?.into());
        }

        let ops::Create {
            title,
            goal,
            criteria,
            fields,
            ..
        } = self.ticket;
        let mut epic = ops::CreateEpic {
            title,
            goal,
            metrics: criteria,
            ..ops::CreateEpic::default()
        };
        for (field, value) in fields.normalised()? {
            let texts = value
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|item| item.as_str());
            match (field.key, value.as_str()) {
                ("priority", Some(word)) => epic.priority = Some(word.parse()?),
                ("tags", _) => epic.tags = texts.map(str::to_owned).collect(),
                _ if value.as_array().is_some_and(Vec::is_empty) => {}
                (key, _) => {
                    return Err(misused(
                        &format!("An epic has no {key}."),
                        "Give that to its tickets.",
                    ));
                }
            }
        }
        let created = caller.call(epic)?.entity;
        Ok(Standing::new(
            created.id(),
            created.title(),
            EpicStatus::Planned,
        ))
    }
}

impl Call for ops::Update {
    const NAME: &str = "update";
    const WRITES: bool = true;
    const OFFERS: Option<&[&str]> = Some(&[
        "id",
        "title",
        "goal",
        "priority",
        "epic",
        "add_criteria",
        "add_blocked_by",
        "add_tags",
    ]);
    type Answer = Standing;

    fn run(self, caller: &Caller) -> Result<Standing> {
        Ok(caller.call(self)?.entity().into_ticket()?.into())
    }
}

/// Move a ticket. in-progress claims it and todo gives it up; blocked and cancelled need a reason.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    id: String,
    #[schemars(extend("enum" = ["backlog", "todo", "in-progress", "blocked", "cancelled"]))]
    status: String,
    reason: Option<String>,
}

impl Call for Move {
    const NAME: &str = "move";
    const WRITES: bool = true;
    const UNDER_POLICY: Option<(&str, &[&str])> = Some((
        "Move a ticket. in-progress claims it and todo gives it up. If you are stuck, move it to blocked with the reason.",
        &["cancelled"],
    ));
    type Answer = Standing;

    fn run(self, caller: &Caller) -> Result<Standing> {
        let Self { id, status, reason } = self;
        if status.eq_ignore_ascii_case("cancelled") {
            return Ok(caller
                .call(ops::Cancel {
                    id,
                    why: reason.unwrap_or_default(),
                    duplicate_of: None,
                    seen: None,
                })?
                .ticket
                .into());
        }
        let moved = match status.parse()? {
            Status::InProgress => caller.call(ops::Start {
                id,
                reason,
                ..ops::Start::default()
            })?,
            // What blocks a ticket is no reason to override another's claim on it.
            Status::Blocked => caller.call(ops::Block {
                id,
                why: reason.unwrap_or_default(),
                ..ops::Block::default()
            })?,
            status => caller.call(ops::Move {
                id,
                status,
                reason,
                seen: None,
            })?,
        };
        Ok(moved.ticket.into())
    }
}
