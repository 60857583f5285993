//! What a person approves of a document's step, and asking for that.

use super::execution::Execution;
use super::interpreter;
use crate::error::{Code, Error, Result};
use crate::format::xmd::{CONTROLS, Document, RUNTIME, Step};
use crate::run::engine::substitution::values_in;
use crate::run::engine::trust::Grant;

/// Exactly what a step would do, before any value is substituted: one text, or one for each of a
/// task's languages.
pub(super) fn actions(step: &Step) -> Vec<(&str, String)> {
    let plugin = step.plugin.as_str();
    if interpreter::named(plugin).is_some() {
        return vec![(plugin, step.text("run").unwrap_or_default().to_owned())];
    }

    let parameters = step
        .params
        .iter()
        .filter(|(key, _)| !CONTROLS.contains(&key.as_str()));
    if plugin == "task" {
        let scripts = parameters.filter(|(key, _)| interpreter::named(key).is_some());
        return scripts
            .map(|(key, code)| (key.as_str(), code.text.clone()))
            .collect();
    }

    let lines: Vec<_> = parameters
        .map(|(key, value)| format!("{key}: {}", value.text.replace('\n', "\n  ")))
        .collect();
    vec![(plugin, lines.join("\n"))]
}

/// The key of a name whose value the author wrote, and no run can change.
fn authored_key(name: &str) -> Option<&str> {
    name.strip_prefix("memory.")
        .filter(|key| !key.starts_with(RUNTIME))
}

/// What is approved of an action: its text, the author's values in it, and where its output goes,
/// since others may read that.
fn terms(document: &Document, step: &Step, text: &str) -> String {
    let memory = document.first("memory").map(|section| &section.memory);
    let value = |key: &str| {
        memory
            .and_then(|memory| memory.get(key))
            .map(|value| value.shown())
            .unwrap_or_default()
    };

    let mut terms = text.to_owned();
    for (name, value) in values_in(text, |name| authored_key(name).map(value)) {
        terms.push_str(&format!("\nwith {name} = {value:?}"));
    }
    if let Some(key) = step.saves() {
        terms.push_str(&format!("\nwith save = {key:?}"));
    }
    terms
}

/// Each action of a document that can need approval, with its terms.
pub fn all_terms(document: &Document) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for step in document
        .sections
        .iter()
        .flat_map(|section| section.runnable_steps())
    {
        if step.plugin == "print" {
            continue;
        }
        for (action, text) in actions(&step) {
            all.push((action.to_owned(), terms(document, &step, &text)));
        }
    }
    all
}

impl Execution<'_> {
    pub(super) fn ensure_permitted(
        &self,
        step: &Step,
        action: &str,
        text: &str,
        is_own: bool,
    ) -> Result<()> {
        let terms = terms(self.document, step, text);
        let is_pinned = self
            .job
            .pinned
            .iter()
            .flatten()
            .any(|pinned| pinned.0 == action && pinned.1 == terms);
        if is_own || is_pinned {
            return Ok(());
        }

        let values = values_in(text, |name| {
            if authored_key(name).is_some() {
                None
            } else {
                self.shown(name)
            }
        });
        let grant = Grant {
            values,
            ..Grant::new(action, &terms, self.directory, self.top)
        };
        let name = self.job.source.name(self.run.env);
        let is_current =
            || Ok(self.job.source.read(self.run.env)?.authored() == self.document.authored());

        let verdict = self
            .run
            .permit(&grant, &format!("a step of {name}"), is_current)?;
        if !verdict.allows(text)? {
            let message = format!("{name} has changed since the run began.");
            return Err(Error::new(Code::EditConflict, message, "Run it again."));
        }
        Ok(())
    }
}
