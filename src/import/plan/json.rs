//! A plan in JSON. An unknown key is refused, since it may be a misspelt dependency.

use serde_json::{Map, Value};

use super::field::{FIELDS, Field, is_among};
use super::step::{Plan, Step, mistake};
use crate::error::Result;
use crate::format::markdown::text;

/// The keys that may hold the tickets, in order of preference.
const LISTS: [&str; 6] = ["tickets", "issues", "stories", "items", "tasks", "steps"];

pub fn read(value: &Value) -> Result<Plan> {
    let Value::Object(top) = value else { return Ok(Plan { epic: None, tickets: tickets(value)? }) };
    let mut keys = top.clone();
    match take(&mut keys, "epic") {
        Some(Value::Object(inner)) => keys.extend(inner),
        Some(title) if !title.is_null() => drop(keys.insert("title".into(), title)),
        _ => {}
    }
    let list = LISTS.iter().find_map(|name| take(&mut keys, name));
    let epic = (!keys.is_empty()).then(|| step("the epic", &Value::Object(keys))).transpose()?;
    Ok(Plan { epic, tickets: list.as_ref().map_or(Ok(Vec::new()), tickets)? })
}

fn take(keys: &mut Map<String, Value>, name: &str) -> Option<Value> {
    let key = keys.keys().find(|key| is_among(key, name))?.clone();
    keys.shift_remove(&key)
}

/// A list, or an object whose keys are the names.
fn tickets(list: &Value) -> Result<Vec<Step>> {
    match list {
        Value::Array(items) => (1..).zip(items).map(|(number, item)| step(&format!("ticket {number}"), item)).collect(),
        Value::Object(items) => {
            let named = |(name, item): (&String, &Value)| {
                let mut step = step(&format!("'{name}'"), item)?;
                step.take(Field::Name, name).map(|()| step)
            };
            items.iter().map(named).collect()
        }
        _ => Err(mistake("`tickets` must be a list.")),
    }
}

fn step(place: &str, value: &Value) -> Result<Step> {
    let mut step = Step::default();
    let mut fill = || {
        let Value::Object(keys) = value else { return step.take_value(Field::Title, "title", value) };
        keys.iter().try_for_each(|(key, value)| {
            let unknown = || {
                let usual: Vec<_> = FIELDS.iter().filter_map(|(_, words)| words.split(' ').next()).collect();
                mistake(format!("`{key}` is not a known key. Use one of: {}.", usual.join(", ")))
            };
            let is_name = |other: &String| Field::named(other) == Some(Field::Name) && is_among(other, "name");
            let has = |word| keys.keys().any(|other| is_among(other, word));
            let field = match Field::named(key).ok_or_else(unknown)? {
                Field::Name if is_name(key) && !has("title summary") => Field::Title,
                Field::Title if is_among(key, "summary") && has("title") => Field::Goal,
                field => field,
            };
            step.take_value(field, key, value)
        })
    };
    fill().map_err(|error| mistake(format!("In {place} of the plan: {}", error.message)))?;
    Ok(step)
}

impl Step {
    fn take_value(&mut self, field: Field, key: &str, value: &Value) -> Result<()> {
        let is_boxes = matches!(field, Field::Criteria | Field::Tasks);
        match value {
            Value::Null => Ok(()),
            Value::String(text) => self.take(field, text),
            Value::Number(number) => self.take(field, &number.to_string()),
            Value::Array(items) => items.iter().try_for_each(|item| match item {
                Value::String(label) if is_boxes => self.take(field, &text::one_line(label)),
                other => self.take_value(field, key, other),
            }),
            // A box as `describe` gives it.
            Value::Object(keys) if is_boxes && keys.keys().all(|key| ["text", "done"].contains(&key.as_str())) => {
                let label =
                    value["text"].as_str().ok_or_else(|| mistake(format!("A box in `{key}` has no `text`.")))?;
                self.take(
                    field,
                    &format!("- [{}] {}", if value["done"] == true { 'x' } else { ' ' }, text::one_line(label)),
                )
            }
            other => Err(mistake(format!("`{key}` must be text, not {}.", text::clipped(&other.to_string(), 60)))),
        }
    }
}
