//! `/api/actions`, which takes the page's own words for a few operations, and for decisions about
//! runs.

mod action;
mod new;

use serde::Deserialize;
use serde_json::{Value, json};

use self::action::Action;
use super::landing::Lander;
use crate::error::Result;
use crate::format::{self, Id};
use crate::ops::{self, Choice};
use crate::run::engine::Environment;
use crate::run::people::{self, Decided};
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
