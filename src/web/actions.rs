//! `/api/actions`, which takes the page's own words for a few operations, and for decisions about
//! runs.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::landing::Lander;
use crate::error::Result;
use crate::format;
use crate::format::{Assignments, Id, Priority, Status, field_table};
use crate::ops::{self, Choice};
use crate::run::engine::Environment;
use crate::run::people::{self, Decided, Reconciliation};
use crate::run::{control, watching};
use crate::service::Service;

#[derive(Deserialize)]
pub struct Request {
    #[serde(flatten)]
    action: Action,
    /// For a rule that asks for one.
    reason: Option<String>,
    /// The version of what the person looked at.
    seen: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct New {
    title: String,
    goal: String,
    priority: Option<Priority>,
    status: Option<Status>,
    tags: Vec<String>,
    criteria: Vec<String>,
    context: String,
    decision: String,
    consequences: String,
    supersedes: Option<String>,
    /// A ticket's other fields are among these.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl New {
    fn ticket(self) -> ops::Create {
        let mut fields = Assignments::default();
        fields.set("priority", self.priority);
        fields.set("tags", self.tags);
        for (key, value) in self.rest {
            if field_table::field(&key).is_some_and(|field| field.is_settable) {
                fields.set(&key, value);
            }
        }
        ops::Create {
            title: self.title,
            goal: self.goal,
            criteria: self.criteria,
            tasks: Vec::new(),
            status: self.status,
            fields,
        }
    }

    fn epic(self) -> ops::CreateEpic {
        let Self {
            title,
            goal,
            priority,
            tags,
            ..
        } = self;
        ops::CreateEpic {
            title,
            goal,
            priority,
            tags,
            ..ops::CreateEpic::default()
        }
    }

    fn adr(self) -> ops::CreateAdr {
        let Self {
            title,
            context,
            decision,
            consequences,
            tags,
            supersedes,
            ..
        } = self;
        ops::CreateAdr {
            title,
            context,
            decision,
            consequences,
            tags,
            supersedes,
            ..ops::CreateAdr::default()
        }
    }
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
        id: String,
        number: usize,
        text: String,
        done: bool,
        #[serde(default)]
        task: bool,
    },
    Waive {
        id: String,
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
        id: String,
        base: String,
        text: Option<String>,
        fields: Option<Map<String, Value>>,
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
    StopRun {
        run: String,
    },
    /// `text` is a command of the allow-list.
    Distrust {
        text: String,
    },
    /// It answers once the landing has begun.
    Land {
        ids: Vec<String>,
    },
}

pub struct Acted {
    pub answer: Value,
    /// A run that is to go on after the answer has been sent.
    pub run: Option<Decided>,
}

fn about(id: impl Into<Value>) -> Acted {
    Acted {
        answer: json!({"id": id.into()}),
        run: None,
    }
}

fn going_on(run: Option<Decided>) -> Acted {
    Acted {
        answer: json!({}),
        run,
    }
}

impl Request {
    pub fn carry_out(self, service: &Service, lander: &Lander) -> Result<Acted> {
        let Self {
            action,
            reason,
            seen,
        } = self;
        let env = || Environment::of(service.workspace());
        if let Action::Reconcile { run, .. } | Action::TakeUp { run } | Action::CancelRun { run } =
            &action
        {
            watching::ensure_seen(&env()?, run, seen.as_deref())?;
        }
        let id: Id = match action {
            Action::CreateTicket(new) => service.call(new.ticket())?.entity.id(),
            Action::CreateEpic(new) => service.call(new.epic())?.entity.id(),
            Action::CreateAdr(new) => service.call(new.adr())?.entity.id(),
            Action::MayMove { id, status } => {
                service
                    .workspace()
                    .ensure_all_seen(std::slice::from_ref(&id), seen.as_deref())?;
                ops::ensure_reachable(service.workspace(), &id, status)?
            }
            Action::Move { id, status } => {
                service
                    .call(ops::Move {
                        id,
                        status,
                        reason,
                        seen,
                    })?
                    .ticket_id
            }
            Action::Block { id, why } => {
                service
                    .call(ops::Block {
                        id,
                        why,
                        reason,
                        seen,
                    })?
                    .ticket_id
            }
            Action::Cancel { id, why } => {
                service
                    .call(ops::Cancel {
                        id,
                        why,
                        duplicate_of: None,
                        seen,
                    })?
                    .ticket_id
            }
            Action::Release { id } => service.call(ops::Release { id, reason, seen })?.ticket_id,
            Action::Log { id, message } => service.call(ops::Log { id, message })?.ticket_id,
            Action::Mark {
                id,
                number,
                text,
                done: true,
                task,
            } => {
                service
                    .call(ops::Check {
                        id,
                        numbers: vec![number],
                        tasks: task,
                        texts: vec![text],
                    })?
                    .ticket_id
            }
            Action::Mark {
                id,
                number,
                text,
                done: false,
                task,
            } => {
                service
                    .call(ops::Uncheck {
                        id,
                        numbers: vec![number],
                        tasks: task,
                        texts: vec![text],
                    })?
                    .ticket_id
            }
            Action::Waive {
                id,
                number,
                text,
                why,
            } => {
                service
                    .call(ops::Waive {
                        id,
                        number,
                        why,
                        text: Some(text),
                    })?
                    .ticket_id
            }
            Action::AddCriterion { id, text } => service
                .call(ops::Update {
                    id,
                    add_criteria: vec![text],
                    ..ops::Update::default()
                })?
                .entity()
                .id(),
            Action::Edit {
                id,
                base,
                text,
                fields,
                overwrite,
            } => {
                service
                    .call(ops::Revise {
                        id,
                        base,
                        text,
                        fields,
                        overwrite,
                        reason,
                    })?
                    .id
            }
            Action::Accept { id } => service.call(ops::AcceptAdr { id, seen })?.adr_id,
            Action::Deprecate { id, why } => {
                service
                    .call(ops::DeprecateAdr {
                        id,
                        why: Some(why),
                        seen,
                    })?
                    .adr_id
            }
            Action::Resolve { id, path, take } => {
                let choice = if take { Choice::Take } else { Choice::Keep };
                service.call(ops::Resolve {
                    id: Some(id.clone()),
                    choice: Some(choice),
                    field: Some(path),
                    seen,
                })?;
                return Ok(about(id));
            }
            Action::Answer { request, answer } => {
                return Ok(going_on(Some(people::answer(
                    &env()?,
                    &request,
                    &answer,
                    seen.as_deref(),
                )?)));
            }
            Action::Approve { request, .. } if format::Request::is_id(&request) => {
                let decided = service.call(ops::Decide {
                    request,
                    approve: true,
                    reason: None,
                })?;
                return Ok(about(decided.request.about));
            }
            Action::Deny { request } if format::Request::is_id(&request) => {
                let decided = service.call(ops::Decide {
                    request,
                    approve: false,
                    reason,
                })?;
                return Ok(about(decided.request.about));
            }
            Action::Approve { request, once } => {
                return Ok(going_on(Some(people::approve(
                    &env()?,
                    &request,
                    once,
                    seen.as_deref(),
                )?)));
            }
            Action::Deny { request } => {
                return Ok(going_on(Some(people::deny(
                    &env()?,
                    &request,
                    reason.as_deref(),
                    seen.as_deref(),
                )?)));
            }
            Action::Reconcile { run, how } => {
                return Ok(going_on(Some(people::reconcile(&env()?, &run, how)?)));
            }
            Action::TakeUp { run } => return Ok(going_on(Some(people::resume(&env()?, &run)?))),
            Action::CancelRun { run } => {
                people::cancel(&env()?, &run)?;
                return Ok(going_on(None));
            }
            Action::StopRun { run } => {
                control::stop(&env()?, &run, reason)?;
                return Ok(going_on(None));
            }
            Action::Distrust { text } => {
                people::distrust(&env()?, &text)?;
                return Ok(going_on(None));
            }
            Action::Land { ids } => {
                service.workspace().ensure_all_seen(&ids, seen.as_deref())?;
                lander.begin(
                    env()?,
                    ops::Land {
                        ids,
                        ..ops::Land::default()
                    },
                )?;
                return Ok(going_on(None));
            }
        };
        Ok(about(id))
    }
}
