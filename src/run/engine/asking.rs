//! Parking a run until a person has answered or approved.

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::question::Question;
use super::request::{Decision, Request};
use super::run::Run;
use super::signals::stopped;
use super::trust::{self, Grant};
use crate::error::{Code, Error, Result};
use crate::format::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Allowed,
    Denied(Decision),
    /// What asked for it has changed or gone.
    Withdrawn,
}

impl Verdict {
    /// Whether to go on. A denial is an error.
    pub fn allows(self, what: &str) -> Result<bool> {
        let Decision { by, reason, .. } = match self {
            Self::Allowed => return Ok(true),
            Self::Withdrawn => return Ok(false),
            Self::Denied(decision) => decision,
        };
        let message = match reason {
            Some(reason) => format!("{by} denied `{what}`: {}.", reason.trim_end_matches('.')),
            None => format!("{by} denied `{what}`."),
        };
        Err(Error::new(
            Code::Denied,
            message,
            "Change or remove the command, then run it again.",
        ))
    }
}

impl Run<'_> {
    /// Parks the run, unless someone has decided this request.
    fn decision_on(&self, key: &str, request: Request) -> Result<Decision> {
        self.ensure_same_request(key, &request)?;

        let mut checkpoint = self.checkpoint();
        if let Some(decision) = checkpoint.saved.decision(key) {
            return Ok(decision.clone());
        }

        checkpoint.append(Entry::Asked {
            key: key.to_owned(),
            request,
            at: Time::now(),
        })?;
        let open = checkpoint.saved.open_requests(self.id);
        match open.iter().find(|request| request.key == key) {
            Some(request) => Err(request.refusal()),
            None => Err(stopped()),
        }
    }

    /// The policy for text that anyone could have written: it needs the allow-list, or a person.
    pub fn permit(
        &self,
        grant: &Grant,
        why: &str,
        is_current: impl FnOnce() -> Result<bool>,
    ) -> Result<Verdict> {
        let key = self.next_key(&format!("approval-{:.16}", grant.digest()));
        self.note("permit", || {
            if !is_current()? {
                return Ok(Verdict::Withdrawn);
            }

            let is_decided = self.checkpoint().saved.decision(&key).is_some();
            if !is_decided && trust::allows(self.env, grant)? {
                return Ok(Verdict::Allowed);
            }

            let request = Request::Approval {
                grant: grant.clone(),
                why: why.to_owned(),
            };
            let decision = self.decision_on(&key, request)?;
            if decision.is_approval() {
                Ok(Verdict::Allowed)
            } else {
                Ok(Verdict::Denied(decision))
            }
        })
    }

    /// A person's answer, or `None` if the question has changed or gone.
    pub fn ask(
        &self,
        question: &Question,
        is_current: impl FnOnce() -> Result<bool>,
    ) -> Result<Option<Decision>> {
        let key = self.next_key("question");
        question.ensure_valid()?;
        self.note("answer", || {
            if !is_current()? {
                return Ok(None);
            }
            let decision = self.decision_on(&key, Request::Question(question.clone()))?;
            Ok(Some(decision))
        })
    }
}
