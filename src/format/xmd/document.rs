//! A document as it was read: its sections, tasks and steps.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Scalar, TRIGGERS, Values};

/// What a run may write. The rest of the memory is the author's.
pub const RUNTIME: &str = "runtime.";

#[derive(Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "XmdDocument")]
pub struct Document {
    pub title: String,
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "XmdSection")]
pub struct Section {
    pub kind: String,
    pub name: Option<String>,
    pub text: String,
    pub memory: Values,
    pub tasks: Vec<Task>,
    pub steps: Vec<Step>,
    pub hooks: Vec<String>,
    pub raw: Vec<String>,
    #[serde(skip)]
    pub line: usize,
    /// Where its last entry ends, or else its header.
    #[serde(skip)]
    pub(super) end: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "XmdTask")]
pub struct Task {
    pub done: bool,
    pub text: String,
    #[serde(skip)]
    pub(super) mark: usize,
    /// With the line end before it.
    #[serde(skip)]
    pub(super) whole: Range<usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "XmdStep")]
pub struct Step {
    pub plugin: String,
    pub params: Values,
    #[serde(skip)]
    pub line: usize,
}

/// What follows a text's last `->`.
pub fn link(text: &str) -> Option<&str> {
    text.rsplit_once("->")
        .map(|(_, name)| name.trim().trim_matches(['`', '.']))
        .filter(|name| !name.is_empty())
}

/// Names match whatever their case and punctuation.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let words = |name: &str| {
        name.to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("_")
    };
    words(one) == words(other)
}

/// The key and value of `set: memory.KEY = VALUE`.
pub fn assignment(hook: &str) -> Option<(&str, Scalar)> {
    let (verb, rest) = hook.trim_start_matches("- ").split_once(':')?;
    if !verb.trim().eq_ignore_ascii_case("set") {
        return None;
    }
    let (key, value) = rest.split_once('=')?;
    Some((key.trim().strip_prefix("memory.")?, Scalar::typed(value)))
}

/// A key that reads back as it is written, and is not the author's.
pub fn is_runtime_key(key: &str) -> bool {
    key.len() > RUNTIME.len()
        && key.starts_with(RUNTIME)
        && key
            .chars()
            .all(|c| c.is_alphanumeric() || "_.-".contains(c))
}

impl Step {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.params.get(key).map(|value| value.text.as_str())
    }

    /// Where its output is to be saved.
    pub fn saves(&self) -> Option<&str> {
        self.text("save")
            .map(|key| key.strip_prefix("memory.").unwrap_or(key))
    }
}

impl Section {
    pub fn header(&self) -> String {
        format!(
            "@{} {}",
            self.kind,
            self.name.as_deref().unwrap_or_default()
        )
        .trim_end()
        .to_owned()
    }

    /// A `@task` section lists one step in several languages.
    pub fn runnable_steps(&self) -> Vec<Step> {
        if self.kind != "task" {
            return self.steps.clone();
        }
        let mut params = Values::default();
        for step in &self.steps {
            for (key, value) in step.params.iter() {
                let name = if key == "run" { &step.plugin } else { key };
                params.set(name, value.clone());
            }
        }
        vec![Step {
            plugin: "task".to_owned(),
            params,
            line: self.line,
        }]
    }

    /// The workflows that a trigger names with `-> name`.
    pub fn links(&self) -> impl Iterator<Item = &str> {
        self.hooks.iter().filter_map(|hook| link(hook))
    }
}

impl Document {
    /// Of these kinds only the first counts.
    pub fn first(&self, kind: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.kind == kind)
    }

    /// All workflows and portable tasks, or those of one name.
    pub fn workflows<'a>(&'a self, name: Option<&'a str>) -> impl Iterator<Item = &'a Section> {
        let is_named = move |section: &Section| {
            name.is_none_or(|name| {
                section
                    .name
                    .as_deref()
                    .is_some_and(|own| is_same_name(own, name))
            })
        };
        self.sections.iter().filter(move |section| {
            ["workflow", "task"].contains(&section.kind.as_str()) && is_named(section)
        })
    }

    pub fn triggers(&self) -> impl Iterator<Item = &Section> {
        self.sections
            .iter()
            .filter(|section| TRIGGERS.contains(&section.kind.as_str()))
    }

    /// All that it says, apart from what a run writes.
    pub fn authored(&self) -> String {
        let mut sections = Vec::new();
        for section in &self.sections {
            let mut memory = section.memory.texts();
            memory.retain(|(key, _)| !key.starts_with(RUNTIME));
            let is_only_runtime = section.kind == "memory" && memory.is_empty();
            if is_only_runtime || section.kind == "tasks" {
                continue;
            }

            let steps: Vec<_> = section
                .steps
                .iter()
                .map(|step| (&step.plugin, step.params.texts()))
                .collect();
            sections.push(serde_json::json!([
                section.header(),
                section.text,
                memory,
                steps,
                section.hooks
            ]));
        }
        serde_json::Value::Array(sections).to_string()
    }
}
