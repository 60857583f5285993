//! What can be said of one key of the front matter. `field_table` has the rows.

use serde_json::{Value, json};

use super::markdown::text;
use super::{Kind, Time, tags};
use crate::error::{Code, Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The same in the file, in JSON and in Python.
    pub key: &'static str,
    pub value_type: ValueType,
    pub merging: Merging,
    /// Whether `create` and `update` take it.
    pub is_settable: bool,
    /// Its option on the command line, without the dashes.
    pub option: Option<&'static str>,
    pub about: &'static str,
    /// Whether the tool keeps it up, so that a change of it is not an edit.
    pub is_bookkeeping: bool,
    /// Whether a ticket holds it in `extra`, and in no typed member. The rest of this type is for
    /// such fields.
    pub is_extra: bool,
    /// Its name in `describe`, a context and the page.
    pub label: Option<&'static str>,
    /// Whether the index keeps it, and so listings have it.
    pub is_indexed: bool,
    pub filtering: Option<Filtering>,
}

#[derive(Clone, Copy, Debug)]
pub enum ValueType {
    /// One line.
    Text,
    /// A person's or an agent's.
    Name,
    /// A day, as `2026-03-01`.
    Date,
    Time,
    Word(Words),
    Number {
        from: i64,
        to: i64,
    },
    Reference(Kind),
    References(Kind),
    Tags,
    List,
    Record,
}

/// A closed set of words.
#[derive(Clone, Copy, Debug)]
pub struct Words {
    pub all: &'static [&'static str],
    /// Gives a typed word its one spelling.
    pub parse: fn(&str) -> Result<&'static str>,
}

/// What happens when both sides of a merge changed a key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Merging {
    /// Lists merge as sets. Of two other values the published one stands, and ours becomes a clash.
    ByValue,
    /// The published value stands, and ours is not worth a clash.
    PublishedStands,
    /// It is part of a ticket's state, which comes from one side as a whole.
    WithStatus,
    /// Whoever merges sets it anew.
    Restamped,
}

/// Which tickets a filter's value selects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Filtering {
    /// Those with that value or an earlier one.
    UpTo,
}

impl Field {
    pub(super) const fn new(key: &'static str, value_type: ValueType) -> Self {
        Self {
            key,
            value_type,
            merging: Merging::ByValue,
            is_settable: false,
            option: None,
            about: "",
            is_bookkeeping: false,
            is_extra: false,
            label: None,
            is_indexed: false,
            filtering: None,
        }
    }

    pub(super) const fn merged(self, merging: Merging) -> Self {
        Self { merging, ..self }
    }

    pub(super) const fn settable(self) -> Self {
        Self {
            is_settable: true,
            ..self
        }
    }

    pub(super) const fn option(self, name: &'static str, about: &'static str) -> Self {
        Self {
            option: Some(name),
            about,
            ..self.settable()
        }
    }

    pub(super) const fn bookkeeping(self) -> Self {
        Self {
            is_bookkeeping: true,
            ..self
        }
    }

    pub(super) const fn extra(self) -> Self {
        Self {
            is_extra: true,
            ..self
        }
    }

    pub(super) const fn shown(self, label: &'static str) -> Self {
        Self {
            label: Some(label),
            ..self
        }
    }

    pub(super) const fn indexed(self) -> Self {
        Self {
            is_indexed: true,
            ..self
        }
    }

    pub(super) const fn filtered(self, filtering: Filtering) -> Self {
        Self {
            filtering: Some(filtering),
            ..self.indexed()
        }
    }

    /// The kind of entity that it names, if its values are ids.
    pub fn refers_to(&self) -> Option<Kind> {
        match self.value_type {
            ValueType::Reference(kind) | ValueType::References(kind) => Some(kind),
            _ => None,
        }
    }

    pub fn is_list(&self) -> bool {
        matches!(
            self.value_type,
            ValueType::References(_) | ValueType::Tags | ValueType::List
        )
    }

    /// A given value in its stored spelling. Null and blank text clear a field. Ids stay as they
    /// were typed.
    pub fn normalised(&self, given: &Value) -> Result<Value> {
        if self.is_list() {
            return self.normalised_list(given);
        }
        let typed = match given {
            Value::Null => String::new(),
            Value::String(typed) => text::one_line(typed),
            Value::Number(number) if matches!(self.value_type, ValueType::Number { .. }) => {
                number.to_string()
            }
            _ => return Err(self.invalid(given, "Give it as text.")),
        };

        match self.value_type {
            ValueType::Word(words) => Ok((words.parse)(&typed)?.into()),
            ValueType::Number { from, to } => match typed.parse::<i64>() {
                Ok(number) if (from..=to).contains(&number) => Ok(number.into()),
                _ => Err(self.invalid(typed, &format!("Use a number from {from} to {to}."))),
            },
            _ if typed.is_empty() => Ok(Value::Null),
            ValueType::Date => Ok(Time::day_of(&typed)?.into()),
            ValueType::Time => Ok(typed.parse::<Time>()?.into()),
            _ => Ok(typed.into()),
        }
    }

    fn normalised_list(&self, given: &Value) -> Result<Value> {
        let items: Option<Vec<String>> = serde_json::from_value(given.clone())
            .map_err(|_| self.invalid(given, "Give a list of texts."))?;
        let items = items.unwrap_or_default();
        match self.value_type {
            ValueType::Tags => Ok(tags(&items).into()),
            _ => Ok(items.into()),
        }
    }

    fn invalid(&self, given: impl std::fmt::Display, hint: &str) -> Error {
        let name = self.option.unwrap_or(self.key);
        Error::new(
            Code::InvalidOption,
            format!("'{given}' is not a valid {name}"),
            hint,
        )
    }

    /// The JSON Schema of its value, which is null where a ticket may lack it.
    pub fn schema(&self) -> Value {
        let mut schema = match self.value_type {
            ValueType::Word(words) => json!({"type": "string", "enum": words.all}),
            ValueType::Number { from, to } => {
                json!({"type": "integer", "minimum": from, "maximum": to})
            }
            ValueType::Date => json!({"type": ["string", "null"], "format": "date"}),
            ValueType::Record => json!({"type": ["object", "null"]}),
            _ if self.is_list() => json!({"type": "array", "items": {"type": "string"}}),
            _ => json!({"type": ["string", "null"]}),
        };
        let speaks_for_itself = matches!(self.value_type, ValueType::Word(_));
        if !self.about.is_empty() && !speaks_for_itself {
            schema["description"] = self.about.into();
        }
        schema
    }
}
