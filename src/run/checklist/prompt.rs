//! What a worker is told about its task.

use std::collections::BTreeMap;

use super::language::Task;
use super::runner::ChecklistRunner;
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{Id, Returned, Ticket, layout};
use crate::ops;
use crate::run::engine::Environment;
use crate::run::engine::substitution::in_text;
use crate::run::prompts::titled;

/// How much of the document, and of its memory, a prompt carries. A worker may get the prompt as
/// one argument.
pub(super) const QUOTED_BYTES: usize = 32 << 10;

/// What a template can name.
pub type PromptValues = BTreeMap<String, String>;

fn why_reopened(env: &Environment, id: Id) -> Result<String> {
    let Some(reopening) = env.workspace(|workspace| workspace.attempt(id))?.reopening else {
        return Ok(String::new());
    };
    let why = text::clipped(&reopening.why, QUOTED_BYTES / 8);
    Ok(format!(
        "## Why this ticket was reopened\n\n{}: {why}\n\n",
        reopening.by
    ))
}

/// The value that is put above the template, for a worker and its verifier.
pub const RETURNED: &str = "returned";

/// Indented, no line of a command's output can pass for an instruction.
fn why_returned(returned: &Returned) -> String {
    let reasons = [returned.asked.as_ref(), Some(&returned.why)]
        .into_iter()
        .flatten();
    let why: String = reasons
        .flat_map(|text| text.lines())
        .map(|line| format!("    {line}\n"))
        .collect();
    format!("# This ticket was returned, and this has to be put right first\n\n{why}\n")
}

fn bullets<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let all: String = lines.map(|line| format!("- {line}\n")).collect();
    text::excerpt(&all, QUOTED_BYTES, "The file has the rest.")
}

impl ChecklistRunner<'_> {
    /// The reason for reopening comes first, since a long log may be cut.
    fn ticket_context(&self, env: &Environment, ticket: &Ticket) -> Result<String> {
        let id = ticket.id;
        let context = env
            .call(ops::GatherContext {
                id: id.into(),
                budget: None,
            })?
            .markdown;
        // Why it was returned leads the whole prompt.
        if ticket.delivery.returned.is_some() {
            return Ok(context);
        }

        let reopened = why_reopened(env, id)?;
        Ok(format!("{reopened}{context}"))
    }

    pub fn prompt_values(
        &self,
        env: &Environment,
        task: &Task,
        item: Option<&str>,
    ) -> Result<PromptValues> {
        let snapshot = self.checklist.read(env)?;
        let index = snapshot.find(&task.address);

        let file = match &snapshot.ticket {
            Some(ticket) => layout::in_folder(&ticket.path),
            None => self.checklist.name(env),
        };
        let context = match &snapshot.ticket {
            Some(ticket) => self.ticket_context(env, ticket)?,
            None => {
                let start = index.map_or(0, |index| {
                    snapshot.outline.items[snapshot.tasks[index].item]
                        .whole
                        .start
                });
                let above = snapshot.source[..start]
                    .trim_start_matches('\u{feff}')
                    .trim();
                text::tail(above, QUOTED_BYTES)
            }
        };
        let children = match index {
            Some(index) => bullets(
                snapshot.tasks[index + 1..snapshot.tasks[index].end]
                    .iter()
                    .map(Task::text),
            ),
            None => String::new(),
        };
        let notes = bullets(task.notes.iter().map(String::as_str));
        let memory = text::tail(&self.checklist.memory()?, QUOTED_BYTES);
        let variables: String = self
            .shared
            .options
            .variables
            .iter()
            .map(|(name, value)| format!("- {name}: {value}\n"))
            .collect();

        let details = [
            titled("Memory from earlier tasks", &memory),
            titled("Variables", &variables),
            titled("The item that the task is for", item.unwrap_or_default()),
            titled("Notes on the task", &notes),
            titled("Its parts, which are tasks of their own", &children),
        ];
        let returned = snapshot
            .ticket
            .as_ref()
            .and_then(|ticket| ticket.delivery.returned.as_ref());
        let values = [
            (RETURNED, returned.map(why_returned).unwrap_or_default()),
            ("task", in_text(&task.body, |name| self.value(name, item))?),
            ("file", file),
            ("taskLine", task.line.to_string()),
            ("context", context),
            ("source", text::clipped(&snapshot.source, QUOTED_BYTES)),
            ("children", children),
            ("subItems", notes),
            ("memory", memory),
            ("details", details.concat()),
        ];
        Ok(values
            .into_iter()
            .map(|(name, value)| (name.to_owned(), text::with_lf(&value).into_owned()))
            .collect())
    }

    /// `{{item}}`, and what `--var` gave.
    pub fn value(&self, name: &str, item: Option<&str>) -> Option<String> {
        match item {
            Some(item) if name == "item" => Some(item.to_owned()),
            _ => self.shared.options.variables.get(name).cloned(),
        }
    }
}
