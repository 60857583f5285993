//! What a run asks of a person: an answer or an approval.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::question::Question;
use super::trust::{self, Grant};
use crate::error::{Code, Error, RunHint};
use crate::format::Time;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Request {
    Question(Question),
    Approval {
        grant: Grant,
        /// What asks for it.
        why: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    /// The answer, or whether it was approved.
    pub value: Value,
    pub by: String,
    pub at: Time,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Waiting")]
pub struct SavedRequest {
    /// Such as `RUN-7.2`. It never names anything else, so a decision covers exactly what was shown.
    pub id: String,
    pub run: String,
    #[serde(flatten)]
    pub request: Request,
    /// A digest of exactly what is asked. A decision that names it is refused for anything else.
    pub version: String,
    pub asked_at: Time,
    pub decision: Option<Decision>,
    #[serde(skip)]
    pub(super) key: String,
    #[serde(skip)]
    pub(super) is_open: bool,
}

impl Decision {
    /// The answer as people write it.
    pub fn text(&self) -> String {
        match &self.value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }

    pub(super) fn is_approval(&self) -> bool {
        self.value == true
    }
}

impl SavedRequest {
    pub(super) fn new(key: String, request: Request, asked_at: Time) -> Self {
        let version = format!("{:.16}", trust::digest(&json!(request).to_string()));
        Self {
            id: String::new(),
            run: String::new(),
            request,
            version,
            asked_at,
            decision: None,
            key,
            is_open: true,
        }
    }

    /// The question, or the text that is to be approved.
    pub fn subject(&self) -> &str {
        match &self.request {
            Request::Question(question) => &question.prompt,
            Request::Approval { grant, .. } => &grant.text,
        }
    }

    pub fn decided_as(&self) -> Option<String> {
        let decision = self.decision.as_ref()?;
        Some(match self.request {
            Request::Question(_) => decision.text(),
            Request::Approval { .. } if decision.is_approval() => "approved".to_owned(),
            Request::Approval { .. } => "denied".to_owned(),
        })
    }

    pub fn how_to_decide(&self) -> RunHint {
        let request = self.id.clone();
        match self.request {
            Request::Question(_) => RunHint::Answer { request },
            Request::Approval { .. } => RunHint::ApproveOrDeny { request },
        }
    }

    /// What a command that has parked its run says.
    pub fn refusal(&self) -> Error {
        let run = &self.run;
        let error = match &self.request {
            Request::Question(question) => {
                let message = format!("{run} asks: {}", question.prompt);
                Error::new(Code::InputRequired, message, self.how_to_decide())
                    .with("why", question.lines())
            }
            Request::Approval { grant, why } => {
                let message = format!("{run} waits for approval of this, for {why}:");
                Error::new(Code::ApprovalRequired, message, self.how_to_decide())
                    .with("why", grant.lines())
            }
        };
        error.with("request", self)
    }
}
