//! Replacing a ticket's fields with the values in a JSON object, for programs that hold a whole ticket.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::links::edit_list;
use super::session::Session;
use super::{Update, required};
use crate::error::{Code, Error, Result};
use crate::format::markdown::{Document, text};
use crate::format::section::{CRITERIA, TASKS};
use crate::format::{Fields, Kind, canonical, tag, tags};

const KEYS: &str = "title, type, priority, estimated_effort, owner, epic, goal_text, notes_text, \
    tags, blocked_by, dependencies, linked_adrs, tasks, acceptance_criteria";

/// The lists to replace whole.
#[derive(Clone, Debug, Default)]
pub struct Lists {
    tags: Option<Vec<String>>,
    links: Vec<(&'static str, Kind, Vec<String>)>,
    boxes: Vec<(&'static str, Vec<WantedBox>)>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected text, or an object with `text` and `done`")]
enum WantedBox {
    Text(String),
    Marked {
        text: String,
        #[serde(default)]
        done: bool,
    },
}

fn invalid(message: String) -> Error {
    Error::new(Code::InvalidOption, message, format!("Give an object with any of: {KEYS}."))
}

/// `null` empties a text or a list.
fn read<T: serde::de::DeserializeOwned + Default>(key: &str, value: Value) -> Result<T> {
    let read = serde_json::from_value::<Option<T>>(value).map_err(|cause| invalid(format!("{key}: {cause}")));
    read.map(Option::unwrap_or_default)
}

impl Update {
    pub fn from_json(json: &str) -> Result<Self> {
        let fields: Map<String, Value> = serde_json::from_str(json).map_err(|cause| invalid(cause.to_string()))?;
        let mut update = Self::default();
        for (key, value) in fields {
            let (key, lists) = (key.as_str(), &mut update.lists);
            match key {
                "title" => update.title = Some(read(key, value)?),
                "type" => update.r#type = Some(read(key, value)?),
                "priority" => update.priority = Some(read::<String>(key, value)?.parse()?),
                "estimated_effort" => update.effort = Some(read(key, value)?),
                "owner" => update.owner = Some(read(key, value)?),
                "epic" => update.epic = Some(read(key, value)?),
                "goal_text" => update.goal = Some(read(key, value)?),
                "notes_text" => update.notes = Some(read(key, value)?),
                "tags" => lists.tags = Some(read(key, value)?),
                "blocked_by" => lists.links.push(("blocked_by", Kind::Ticket, read(key, value)?)),
                "dependencies" => lists.links.push(("dependencies", Kind::Ticket, read(key, value)?)),
                "linked_adrs" => lists.links.push(("linked_adrs", Kind::Adr, read(key, value)?)),
                "tasks" => lists.boxes.push((TASKS, read(key, value)?)),
                "acceptance_criteria" => lists.boxes.push((CRITERIA, read(key, value)?)),
                _ => return Err(invalid(format!("'{key}' is not a field that can be set."))),
            }
        }
        Ok(update)
    }
}

impl Lists {
    /// The links, with each name resolved.
    pub(super) fn links(&self, session: &mut Session) -> Result<Vec<(&'static str, Vec<String>)>> {
        let mut resolved = Vec::new();
        for (key, kind, names) in &self.links {
            let ids = names.iter().map(|name| session.reference(name, *kind).map(String::from));
            resolved.push((*key, ids.collect::<Result<_>>()?));
        }
        Ok(resolved)
    }

    pub(super) fn replace(&self, doc: &mut Document, links: &[(&str, Vec<String>)]) -> Result<()> {
        self.tags.iter().try_for_each(|wanted| replace_list(doc, "tags", &tags(wanted), tag))?;
        links.iter().try_for_each(|(key, wanted)| replace_list(doc, key, wanted, canonical))?;
        self.boxes.iter().try_for_each(|(section, wanted)| replace_boxes(doc, section, wanted))
    }
}

fn replace_list(doc: &mut Document, key: &str, wanted: &[String], normal: fn(&str) -> String) -> Result<()> {
    let present = Fields(doc).list(key)?;
    let unwanted: Vec<_> = present.iter().map(|item| normal(item)).filter(|item| !wanted.contains(item)).collect();
    edit_list(doc, key, wanted, &unwanted, normal)
}

/// A box that stays keeps its place, its bytes and any waiver.
fn replace_boxes(doc: &mut Document, section: &str, wanted: &[WantedBox]) -> Result<()> {
    let mut missing: Vec<_> = wanted
        .iter()
        .map(|wanted| match wanted {
            WantedBox::Text(label) => (text::one_line(label), None),
            WantedBox::Marked { text: label, done } => (text::one_line(label), Some(*done)),
        })
        .collect();
    for (index, present) in doc.body().boxes(section).iter().enumerate().rev() {
        match missing.iter().rposition(|(label, _)| *label == present.text).map(|at| missing.remove(at)) {
            Some((_, Some(done))) if done != present.done => doc.mark(section, index, done)?,
            Some(_) => {}
            None => doc.remove_box(section, index)?,
        }
    }
    for (index, (label, done)) in (doc.body().boxes(section).len()..).zip(missing) {
        doc.append_box(section, required("text of a box", &label)?)?;
        doc.mark(section, index, done == Some(true))?;
    }
    Ok(())
}
