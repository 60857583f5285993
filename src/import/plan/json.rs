//! A plan in JSON. An unknown key is refused, since it may be a misspelt dependency.

use serde_json::{Map, Value};

use super::field::{FIELDS, Field, is_among};
use super::step::{Plan, Step, invalid_plan};
use crate::error::Result;
use crate::format::markdown::text;

/// The keys that may hold the tickets, in order of preference.
const LISTS: [&str; 6] = ["tickets", "issues", "stories", "items", "tasks", "steps"];

pub fn read(value: &Value) -> Result<Plan> {
    let Value::Object(top) = value else {
        return Ok(Plan {
            tickets: tickets(value)?,
            ..Plan::default()
        });
    };
    let mut keys = top.clone();
    match take(&mut keys, "epic") {
        Some(Value::Object(inner)) => keys.extend(inner),
        Some(title) if !title.is_null() => {
            keys.insert("title".into(), title);
        }
        _ => {}
    }
    let list = LISTS.iter().find_map(|name| take(&mut keys, name));

    let mut plan = Plan::default();
    if !keys.is_empty() {
        plan.epic = Some(step("the epic", &Value::Object(keys))?);
    }
    if let Some(list) = list {
        plan.tickets = tickets(&list)?;
    }
    Ok(plan)
}

fn take(keys: &mut Map<String, Value>, name: &str) -> Option<Value> {
    let key = keys.keys().find(|key| is_among(key, name))?.clone();
    keys.shift_remove(&key)
}

/// A list, or an object whose keys are the names.
fn tickets(list: &Value) -> Result<Vec<Step>> {
    match list {
        Value::Array(items) => (1..)
            .zip(items)
            .map(|(number, item)| step(&format!("ticket {number}"), item))
            .collect(),
        Value::Object(items) => {
            let mut steps = Vec::new();
            for (name, item) in items {
                let mut step = step(&format!("'{name}'"), item)?;
                step.take(Field::Name, name)?;
                steps.push(step);
            }
            Ok(steps)
        }
        _ => Err(invalid_plan("`tickets` must be a list.")),
    }
}

fn step(place: &str, value: &Value) -> Result<Step> {
    let mut step = Step::default();
    let taken = match value {
        Value::Object(keys) => step.take_keys(keys),
        title => step.take_value(Field::Title, "title", title),
    };
    taken.map_err(|error| invalid_plan(format!("In {place} of the plan: {}", error.message)))?;
    Ok(step)
}

/// What a key means, which may depend on the keys beside it.
fn field_of(key: &str, keys: &Map<String, Value>) -> Result<Field> {
    let has = |words| keys.keys().any(|other| is_among(other, words));
    match Field::named(key) {
        Some(Field::Name) if is_among(key, "name") && !has("title summary") => Ok(Field::Title),
        Some(Field::Title) if is_among(key, "summary") && has("title") => Ok(Field::Goal),
        Some(field) => Ok(field),
        None => {
            let usual: Vec<_> = FIELDS
                .iter()
                .filter_map(|(_, words)| words.split(' ').next())
                .collect();
            Err(invalid_plan(format!(
                "`{key}` is not a known key. Use one of: {}.",
                usual.join(", ")
            )))
        }
    }
}

impl Step {
    fn take_keys(&mut self, keys: &Map<String, Value>) -> Result<()> {
        for (key, value) in keys {
            self.take_value(field_of(key, keys)?, key, value)?;
        }
        Ok(())
    }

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
            Value::Object(keys)
                if is_boxes
                    && keys
                        .keys()
                        .all(|key| ["text", "done"].contains(&key.as_str())) =>
            {
                let label = value["text"]
                    .as_str()
                    .ok_or_else(|| invalid_plan(format!("A box in `{key}` has no `text`.")))?;
                let mark = if value["done"] == true { 'x' } else { ' ' };
                self.take(field, &format!("- [{mark}] {}", text::one_line(label)))
            }
            other => Err(invalid_plan(format!(
                "`{key}` must be text, not {}.",
                text::clipped(&other.to_string(), 60)
            ))),
        }
    }
}
