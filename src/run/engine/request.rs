//! What a run asks of a person: an answer or an approval.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::trust::{self, Grant};
use super::{Decision, Step};
use crate::error::{Code, Error, Result};
use crate::format::Time;
use crate::format::markdown::text;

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

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub prompt: String,
    pub choices: Vec<String>,
    /// A JSON Schema. Without one, the answer is any text.
    pub schema: Option<Value>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Waiting {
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

impl Request {
    pub(super) fn version(&self) -> String {
        format!("{:.16}", trust::digest(&json!(self).to_string()))
    }
}

impl Waiting {
    pub(super) fn new(key: String, request: Request, asked_at: Time) -> Self {
        let version = request.version();
        Self { id: String::new(), run: String::new(), request, version, asked_at, decision: None, key, is_open: true }
    }

    /// The question, or the text that is to be approved.
    pub fn subject(&self) -> &str {
        match &self.request {
            Request::Question(question) => &question.prompt,
            Request::Approval { grant, .. } => &grant.text,
        }
    }

    pub fn decided_as(&self) -> Option<String> {
        self.decision.as_ref().map(|decision| match self.request {
            Request::Question(_) => decision.text(),
            Request::Approval { .. } => if decision.value == true { "approved" } else { "denied" }.to_owned(),
        })
    }

    /// What a command that has parked its run says.
    pub fn refusal(&self) -> Error {
        let Self { id, run, .. } = self;
        let error = match &self.request {
            Request::Question(question) => {
                let hint = format!("A person answers with `git runnrr answer {id} ANSWER`.");
                Error::new(Code::InputRequired, format!("{run} asks: {}", question.prompt), hint)
                    .with("why", question.lines())
            }
            Request::Approval { grant, why } => {
                let hint = format!("A person decides with `git runnrr approve {id}` or `git runnrr deny {id}`.");
                let message = format!("{run} waits for approval of this, for {why}:");
                Error::new(Code::ApprovalRequired, message, hint).with("why", grant.lines())
            }
        };
        error.with("request", self)
    }
}

pub fn interrupted(run: &str, step: &Step) -> Error {
    let (phase, what) = (&step.phase, text::clipped(&text::one_line(&step.what), 200));
    let message =
        format!("{run} was killed during step {} ({phase}: {what}), which may have taken effect.", step.number);
    let hint =
        format!("Look with `git runnrr runs {run}`, then `git runnrr reconcile {run}` with --done, --retry or --fail.");
    Error::new(Code::Interrupted, message, hint)
}

pub fn diverged(run: &str, how: &str) -> Error {
    let message = format!("{run} no longer follows its checkpoint, so it was stopped: {how}.");
    let hint = format!("End it with `git runnrr runs {run} --cancel`, and start again.");
    Error::new(Code::Interrupted, message, hint)
}

impl Question {
    /// What an answer has to be.
    pub fn lines(&self) -> Vec<String> {
        let choices = self.choices.iter().map(|choice| format!("- {choice}"));
        choices.chain(self.schema.iter().map(|schema| format!("JSON Schema: {schema}"))).collect()
    }

    pub fn validator(&self) -> Result<impl Fn(&Value) -> Result<(), String> + use<>> {
        const NAME: &str = "urn:answer";
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        // With no loader, a `$ref` reads no file.
        compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
        compiler.set_default_draft(boon::Draft::V2020_12);
        let schema = self.schema.clone().unwrap_or_else(|| json!({"type": "string"}));
        let invalid = |cause: boon::CompileError| {
            let message = format!("The question's JSON Schema is not valid: {}", text::one_line(&format!("{cause:#}")));
            Error::new(Code::InvalidOption, message, "Correct the schema.")
        };
        compiler.add_resource(NAME, schema).map_err(invalid)?;
        let index = compiler.compile(NAME, &mut schemas).map_err(invalid)?;
        Ok(move |answer: &Value| {
            let details =
                |cause: boon::ValidationError| cause.causes.iter().map(|it| format!("{it:#}")).collect::<Vec<_>>();
            schemas.validate(answer, index).map_err(|cause| text::one_line(&details(cause).join("; ")))
        })
    }

    /// What was typed is JSON if the schema takes it as that, and otherwise text. Nothing is coerced: `"2"` is no number.
    pub fn read_answer(&self, typed: &str, id: &str) -> Result<Value> {
        let wrong =
            |why: String| Error::new(Code::InvalidOption, why, format!("Try again: `git runnrr answer {id} ANSWER`."));
        let typed = typed.trim();
        let chosen = self.choices.iter().find(|choice| *choice == typed);
        let chosen =
            chosen.or_else(|| self.choices.iter().find(|choice| choice.to_lowercase() == typed.to_lowercase()));
        if typed.is_empty() {
            return Err(wrong("The answer is empty.".to_owned()));
        } else if chosen.is_none() && !self.choices.is_empty() {
            return Err(wrong(format!("The answer must be one of: {}.", self.choices.join(", "))));
        }
        let (validate, typed) = (self.validator()?, chosen.map_or(typed, String::as_str));
        let as_json = self.schema.as_ref().and_then(|_| serde_json::from_str::<Value>(typed).ok());
        let tried: Vec<_> =
            as_json.into_iter().chain([typed.into()]).map(|value| validate(&value).map(|()| value)).collect();
        let best = tried.iter().find(|result| result.is_ok()).unwrap_or(&tried[0]).clone();
        best.map_err(|cause| wrong(format!("The answer does not fit the schema: {cause}.")))
    }
}

impl Decision {
    /// The answer as people write it.
    pub fn text(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), str::to_owned)
    }
}
