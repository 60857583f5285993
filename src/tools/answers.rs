//! What the tools answer. Each answer is bounded, and says how much there is in all.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::context::{Context, DEFAULT_BUDGET};
use crate::error::Error;
use crate::format::markdown::text;
use crate::format::{Adr, Id, Stage, Ticket};
use crate::wording::{self, Reader};

const LINE: usize = 200;
const SENTENCES: usize = 1000;
const ITEMS: usize = 20;
const WARNINGS: usize = 5;
pub const REST: &str = "The tool show has the rest.";

pub fn line(text: &str) -> String {
    text::clipped(text, LINE)
}

/// A ticket, epic or ADR after a call.
#[derive(Serialize, JsonSchema)]
pub struct Standing {
    id: String,
    title: String,
    status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    stage: Option<Stage>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    open_criteria: Vec<String>,
}

impl Standing {
    pub fn new(id: Id, title: &str, status: impl ToString) -> Self {
        Self {
            id: id.into(),
            title: line(title),
            status: status.to_string(),
            stage: None,
            open_criteria: Vec::new(),
        }
    }
}

impl From<Ticket> for Standing {
    fn from(ticket: Ticket) -> Self {
        let open = ticket
            .open_criteria()
            .map(|(number, open)| line(&format!("{number}. {}", open.text)));
        Self {
            stage: ticket.delivery.stage,
            open_criteria: bounded(open.collect(), ITEMS),
            ..Self::new(ticket.id, &ticket.title, ticket.standing())
        }
    }
}

impl From<Adr> for Standing {
    fn from(adr: Adr) -> Self {
        Self::new(adr.id, &adr.title, adr.status)
    }
}

pub fn bounded(mut lines: Vec<String>, limit: usize) -> Vec<String> {
    let total = lines.len();
    if total > limit {
        lines.splice(limit.., [format!("… {total} in all")]);
    }
    lines
}

/// A context keeps every open criterion, whatever its budget. An answer cannot be that generous.
pub fn briefing(context: &Context) -> String {
    let limit = if context.over_budget {
        context.budget.max(DEFAULT_BUDGET).saturating_mul(4)
    } else {
        usize::MAX
    };
    text::excerpt(&context.markdown, limit, REST)
}

/// An error and its hint, for a model.
pub fn with_its_hint(error: &Error) -> String {
    format!(
        "{error} {}",
        wording::hint(&error.next_step(), Reader::Tools)
    )
}

pub fn warnings(all: &[Error]) -> Vec<String> {
    let sentences = |warning: &Error| text::clipped(&with_its_hint(warning), SENTENCES);
    bounded(all.iter().map(sentences).collect(), WARNINGS)
}

/// The error as `--json` has it, with the precise code.
pub fn refusal(error: &Error) -> String {
    let mut fields = json!(wording::worded(error, Reader::Tools));
    fields["cause"] = json!(error.code);
    for value in fields
        .as_object_mut()
        .into_iter()
        .flat_map(|fields| fields.values_mut())
    {
        match value {
            Value::String(sentences) => *sentences = text::clipped(sentences, SENTENCES),
            Value::Array(items) => {
                let total = items.len();
                items.truncate(ITEMS);
                for item in items.iter_mut() {
                    if let Some(text) = item.as_str() {
                        *item = line(text).into();
                    }
                }
                if total > ITEMS {
                    items.push(format!("… {total} in all").into());
                }
            }
            _ => {}
        }
    }
    fields.to_string()
}
