//! A change to what a ticket, epic or ADR says. The three `update`s and the page's editor make it
//! in the same way.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::editing::{
    self, WantedBox, add_boxes, add_metrics, edit_list, index_of, replace_boxes, replace_list,
};
use crate::error::{Code, Error, Result};
use crate::format::field_table::{self, settable_fields};
use crate::format::markdown::Document;
use crate::format::section::{CRITERIA, GOAL, NOTES, TASKS};
use crate::format::{Assignments, EpicType, Field, Kind, ValueType, canonical, globs, tag, tags};
use crate::workspace::Session;

/// `None` and empty lists leave things as they are.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub title: Option<String>,
    pub fields: Assignments,
    /// Sections by name, each with the text that replaces it.
    pub prose: Vec<(&'static str, Option<String>)>,
    /// Checklists by name, each with the boxes that replace it.
    pub boxes: Vec<(&'static str, Option<Vec<WantedBox>>)>,
    pub add_tags: Vec<String>,
    pub remove_tags: Vec<String>,
    pub add_blocked_by: Vec<String>,
    pub add_paths: Vec<String>,
    pub checks: Option<Vec<String>>,
    pub drop_criteria: Vec<usize>,
    pub add_criteria: Vec<String>,
    pub add_tasks: Vec<String>,
    pub add_metrics: Vec<String>,
}

impl Changes {
    /// From an object with the keys that `describe` gives, for programs that hold a whole ticket.
    pub fn replacing(object: Map<String, Value>) -> Result<Self> {
        let mut changes = Self::default();
        for (key, value) in object {
            let key = key.as_str();
            match key {
                "title" => changes.title = Some(read(key, value)?),
                "goal_text" => changes.prose.push((GOAL, Some(read(key, value)?))),
                "notes_text" => changes.prose.push((NOTES, Some(read(key, value)?))),
                "tasks" => changes.boxes.push((TASKS, Some(read(key, value)?))),
                "acceptance_criteria" => changes.boxes.push((CRITERIA, Some(read(key, value)?))),
                _ if field_table::field(key).is_some_and(|field| field.is_settable) => {
                    changes.fields.set(key, value)
                }
                _ => {
                    return Err(not_replaceable(format!(
                        "'{key}' is not a field that can be set."
                    )));
                }
            }
        }
        Ok(changes)
    }

    /// What makes the change, with every value checked and every name resolved.
    pub(super) fn editor(&self, kind: Kind, session: &mut Session) -> Result<Editor<'_>> {
        globs(&self.add_paths)?;
        let mut keys = Vec::new();
        if let Some(typed) = &self.title {
            keys.push(("title", Some(editing::title(typed)?.into())));
        }
        if let Some(typed) = &self.checks {
            let checks =
                Vec::from_iter(typed.iter().map(|it| it.trim()).filter(|it| !it.is_empty()));
            keys.push(("checks", (!checks.is_empty()).then(|| checks.into())));
        }

        let mut fields = self.fields.clone();
        // The table has a ticket's types.
        if kind == Kind::Epic
            && let Some(given) = fields.take("type")
        {
            keys.push((
                "type",
                Some(read::<String>("type", given)?.parse::<EpicType>()?.into()),
            ));
        }

        let mut lists = Vec::new();
        for (field, value) in fields.normalised()? {
            let value = with_ids(session, field, value)?;
            if field.is_list() {
                lists.push((field, read(field.key, value)?));
            } else if field.is_extra && value.is_null() {
                keys.push((field.key, None));
            } else {
                keys.push((field.key, Some(value)));
            }
        }

        let blockers = session.references(&self.add_blocked_by, Kind::Ticket)?;
        Ok(Editor {
            changes: self,
            keys,
            lists,
            blockers,
        })
    }
}

pub(super) struct Editor<'a> {
    changes: &'a Changes,
    keys: Vec<(&'static str, Option<Value>)>,
    lists: Vec<(&'static Field, Vec<String>)>,
    blockers: Vec<String>,
}

impl Editor<'_> {
    pub(super) fn apply(&self, doc: &mut Document) -> Result<()> {
        self.edit_front(doc)?;
        self.edit_body(doc)
    }

    fn edit_front(&self, doc: &mut Document) -> Result<()> {
        let changes = self.changes;
        doc.set_keys(&self.keys)?;
        for (field, wanted) in &self.lists {
            let normal = match field.value_type {
                ValueType::Tags => tag,
                ValueType::References(_) => canonical,
                _ => str::to_owned,
            };
            replace_list(doc, field.key, wanted, normal)?;
        }
        edit_list(
            doc,
            "tags",
            &tags(&changes.add_tags),
            &tags(&changes.remove_tags),
            tag,
        )?;
        edit_list(doc, "blocked_by", &self.blockers, &[], canonical)?;
        edit_list(doc, "paths", &changes.add_paths, &[], str::to_owned)
    }

    fn edit_body(&self, doc: &mut Document) -> Result<()> {
        let changes = self.changes;
        for (section, text) in &changes.prose {
            if let Some(text) = text {
                doc.set_prose(section, text)?;
            }
        }

        // Last first, so that the numbers keep their meaning.
        let dropped = std::collections::BTreeSet::from_iter(&changes.drop_criteria);
        for number in dropped.into_iter().rev() {
            doc.remove_box(CRITERIA, index_of(*number)?)?;
        }
        for (section, wanted) in &changes.boxes {
            if let Some(wanted) = wanted {
                replace_boxes(doc, section, wanted)?;
            }
        }
        add_boxes(doc, TASKS, &changes.add_tasks)?;
        add_boxes(doc, CRITERIA, &changes.add_criteria)?;
        add_metrics(doc, &changes.add_metrics)
    }
}

/// A field's value with each name replaced by its id, which must exist.
pub(super) fn with_ids(session: &mut Session, field: &Field, value: Value) -> Result<Value> {
    let Some(kind) = field.refers_to() else {
        return Ok(value);
    };
    match value {
        Value::String(name) => Ok(session.reference(&name, kind)?.into()),
        Value::Array(_) => Ok(session
            .references(&read::<Vec<String>>(field.key, value)?, kind)?
            .into()),
        cleared => Ok(cleared),
    }
}

pub fn not_replaceable(message: String) -> Error {
    let fields = Vec::from_iter(settable_fields().map(|field| field.key)).join(", ");
    let hint = format!(
        "Give an object with any of: title, {fields}, goal_text, notes_text, tasks, acceptance_criteria."
    );
    Error::new(Code::InvalidOption, message, hint)
}

/// `null` empties a text or a list.
fn read<T: DeserializeOwned + Default>(key: &str, value: Value) -> Result<T> {
    match serde_json::from_value::<Option<T>>(value) {
        Ok(read) => Ok(read.unwrap_or_default()),
        Err(cause) => Err(not_replaceable(format!("{key}: {cause}"))),
    }
}
