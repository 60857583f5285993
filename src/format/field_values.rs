//! Values of the fields in the table: those that a ticket has, those that a caller sets, and those
//! that narrow a listing.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::field::{Field, Filtering};
use super::field_table::{extra_fields, filter_fields, settable_fields};
use super::markdown::Document;
use super::time::Time;
use crate::error::{Code, Error, Result};

fn object_schema(fields: impl Iterator<Item = &'static Field>) -> Schema {
    let properties = Map::from_iter(fields.map(|field| (field.key.to_owned(), field.schema())));
    json_schema!({"type": "object", "properties": properties})
}

/// Gives a type the schema of an object with these fields.
macro_rules! schema_from {
    ($name:ident, $fields:expr) => {
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                object_schema($fields)
            }
        }
    };
}

/// A ticket's extra fields. One that it lacks is null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extra(Map<String, Value>);

schema_from!(Extra, extra_fields());

impl Extra {
    /// A value that cannot be read counts as absent. Before its row was added, a file could hold
    /// anything under that key.
    pub(super) fn read(doc: &Document) -> Self {
        let values = extra_fields()
            .map(|field| (field.key.to_owned(), read(field, doc).unwrap_or_default()));
        Self(values.collect())
    }

    /// Why values in this file count as absent.
    pub fn problems(doc: &Document) -> Vec<Error> {
        let mut problems = Vec::new();
        for field in extra_fields() {
            if let Err(cause) = read(field, doc) {
                let message = format!("`{}` is ignored: {}.", field.key, cause.message);
                problems.push(
                    Error::notice(message, cause.next_step()).on_line(doc.key_line(field.key)),
                );
            }
        }
        problems
    }

    /// The day by which it should be done.
    pub fn due(&self) -> Option<&str> {
        self.0.get("due")?.as_str()
    }

    /// It is not ready before then.
    pub fn defer_until(&self) -> Option<Time> {
        self.0.get("defer_until")?.as_str()?.parse().ok()
    }

    pub fn indexed(&self) -> Self {
        let mut indexed = self.clone();
        indexed
            .0
            .retain(|key, _| extra_fields().any(|field| field.key == key && field.is_indexed));
        indexed
    }

    /// Each field that has a value, with that value as text.
    pub fn texts(&self) -> impl Iterator<Item = (&'static Field, String)> {
        extra_fields().filter_map(|field| Some((field, as_text(self.0.get(field.key)?)?)))
    }

    /// The labels and values that people are shown.
    pub fn shown(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.texts()
            .filter_map(|(field, text)| Some((field.label?, text)))
    }
}

fn read(field: &Field, doc: &Document) -> Result<Value> {
    let Some(stored) = doc.front().get(field.key) else {
        return Ok(Value::Null);
    };
    let as_typed = doc.front().scalar(field.key).map(Value::from);
    field.normalised(as_typed.as_ref().unwrap_or(stored))
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => Some(Vec::from_iter(items.iter().filter_map(as_text)).join(", ")),
        other => Some(other.to_string()),
    }
}

/// The fields that a caller sets on a ticket, as they were given.
#[derive(Clone, Debug, Default)]
pub struct Assignments(Map<String, Value>);

schema_from!(Assignments, settable_fields());

impl Assignments {
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.shift_remove(key)
    }

    /// Adds an item to a list.
    pub fn push(&mut self, key: &str, item: &str) {
        match self.0.get_mut(key) {
            Some(Value::Array(items)) => items.push(item.into()),
            _ => self.set(key, [item]),
        }
    }

    /// For a new ticket, where null leaves a field as it usually is.
    pub fn without_nulls(&self) -> Self {
        let mut given = self.clone();
        given.0.retain(|_, value| !value.is_null());
        given
    }

    /// Each field with its value in the stored spelling.
    pub fn normalised(&self) -> Result<Vec<(&'static Field, Value)>> {
        let mut assignments = Vec::new();
        for (key, given) in &self.0 {
            let Some(field) = settable_fields().find(|field| field.key == key) else {
                let keys = Vec::from_iter(settable_fields().map(|field| field.key)).join(", ");
                let message = format!("'{key}' is not a field that can be set.");
                return Err(Error::new(
                    Code::InvalidOption,
                    message,
                    format!("The fields are {keys}."),
                ));
            };
            assignments.push((field, field.normalised(given)?));
        }
        Ok(assignments)
    }
}

impl<'de> Deserialize<'de> for Assignments {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        known_keys(deserializer, |key| {
            settable_fields().any(|field| field.key == key)
        })
        .map(Self)
    }
}

/// The extra fields that a listing is narrowed by, as they were given.
#[derive(Clone, Debug, Default)]
pub struct ExtraFilters(Map<String, Value>);

schema_from!(ExtraFilters, filter_fields().map(|(field, _)| field));

/// One of them, ready for the index.
#[derive(Clone, Debug)]
pub struct Condition {
    pub key: &'static str,
    pub filtering: Filtering,
    pub value: String,
}

impl ExtraFilters {
    pub fn set(&mut self, key: &str, value: &str) {
        self.0.insert(key.to_owned(), value.into());
    }

    pub fn conditions(&self) -> Result<Vec<Condition>> {
        let mut conditions = Vec::new();
        for (field, filtering) in filter_fields() {
            let Some(given) = self.0.get(field.key) else {
                continue;
            };
            if let Some(value) = as_text(&field.normalised(given)?) {
                conditions.push(Condition {
                    key: field.key,
                    filtering,
                    value,
                });
            }
        }
        Ok(conditions)
    }
}

impl<'de> Deserialize<'de> for ExtraFilters {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        known_keys(deserializer, |key| {
            filter_fields().any(|(field, _)| field.key == key)
        })
        .map(Self)
    }
}

/// These types are flattened into an operation's input, so it falls to them to refuse a key that
/// nothing knows.
fn known_keys<'de, D: Deserializer<'de>>(
    deserializer: D,
    is_known: impl Fn(&str) -> bool,
) -> Result<Map<String, Value>, D::Error> {
    let given = Map::deserialize(deserializer)?;
    match given.keys().find(|key| !is_known(key)) {
        Some(unknown) => Err(serde::de::Error::custom(format!(
            "unknown field `{unknown}`"
        ))),
        None => Ok(given),
    }
}
