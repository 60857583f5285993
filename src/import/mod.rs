//! Readers for other tools' files. Each yields a [`Batch`]; the workspace gives it ids and commits
//! it.

mod adr;
mod backlog;
mod batch;
mod beads;
mod files;
mod lines;
mod plan;
mod runnrr;
mod source;
mod sqlite;
mod statuses;
mod taskmaster;

use serde_json::{Map, Value};

pub use self::batch::{Batch, Record, Report};
pub use self::files::{files_under, read_plan_from};
use self::lines::{Line, lines};
pub use self::runnrr::{holds_runnrr, runnrr};
pub use self::source::{Source, read, read_text_plan};
pub use self::statuses::StatusMap;
use crate::error::Result;
use crate::format::markdown::{Document, LogEntry};
use crate::format::section::{CRITERIA, GOAL, LOG, METRICS, NOTES, TASKS};
use crate::format::{Kind, Ticket, Time, body_of, field_table};

/// The text of a new ticket's or epic's sections.
#[derive(Default)]
struct Sections {
    goal: String,
    tasks: String,
    criteria: String,
    metrics: String,
    log: Vec<LogEntry>,
    notes: String,
    others: Vec<(String, String)>,
}

impl Sections {
    /// The sections that are usual for the kind, and any other that has text.
    fn document(&self, kind: Kind, front: Value) -> Result<Document> {
        let usual: &[&str] = if kind == Kind::Epic {
            &[GOAL, METRICS, NOTES]
        } else {
            &Ticket::SECTIONS
        };
        let own = [
            (GOAL, self.goal.as_str()),
            (TASKS, &self.tasks),
            (CRITERIA, &self.criteria),
            (METRICS, &self.metrics),
            (LOG, ""),
            (NOTES, &self.notes),
        ];
        let others = self
            .others
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str()));
        let is_due = |(name, text): &(&str, &str)| usual.contains(name) || !text.trim().is_empty();
        let sections: Vec<_> = own.into_iter().chain(others).filter(is_due).collect();
        let mut doc = document(front, defused(&body_of(&sections)))?;
        doc.append_entries(LOG, &self.log)?;
        Ok(doc)
    }
}

/// A report about a merge may quote conflict markers. Indented by a space, they no longer make the
/// file unreadable.
fn defused(source: &str) -> String {
    let is_marker = |line: &str| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ");
    if !source.lines().any(is_marker) {
        return source.to_owned();
    }
    let indent = |line: &Line| {
        if is_marker(line.text) && !line.is_code {
            " "
        } else {
            ""
        }
    };
    lines(source)
        .iter()
        .flat_map(|line| [indent(line), line.text])
        .collect()
}

/// The foreign keys that have no counterpart. One whose name means something here is renamed.
fn carried(foreign: &Map<String, Value>, mapped: &[&str]) -> Value {
    const OURS: &str = "claim created_at date dropped estimated_effort owner paths priority resolution source_id \
        started_at status tags title type updated_at";
    let is_ours = |key: &str| {
        field_table::reference_keys().any(|ours| ours == key)
            || OURS.split(' ').any(|ours| ours == key)
    };
    let name = |key: &String| {
        if is_ours(key) {
            format!("source_{key}")
        } else {
            key.clone()
        }
    };
    let unmapped = foreign
        .iter()
        .filter(|(key, _)| !mapped.iter().any(|known| known.eq_ignore_ascii_case(key)));
    Value::Object(
        unmapped
            .map(|(key, value)| (name(key), value.clone()))
            .collect(),
    )
}

fn extend(front: &mut Value, keys: Value) {
    if let (Some(front), Value::Object(keys)) = (front.as_object_mut(), keys) {
        front.extend(keys);
    }
}

/// Keys without a value are left out, apart from `id`, which keeps its place for the workspace to
/// fill.
fn document(mut front: Value, body: String) -> Result<Document> {
    if let Some(keys) = front.as_object_mut() {
        let is_empty = |value: &Value| {
            value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
        };
        keys.retain(|key, value| key == "title" || !is_empty(value));
        keys.insert("id".into(), Value::Null);
    }
    Document::new(front, body)
}

fn entry(time: Option<Time>, author: Option<&str>, message: &str) -> Option<LogEntry> {
    let time = time.unwrap_or(Time::from_micros(0));
    Some(LogEntry::new(time.precise(), author, message)).filter(|entry| !entry.message.is_empty())
}
