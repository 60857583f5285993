//! Typed reading of front matter, with errors that name the key's line.

use std::str::FromStr;

use serde_json::Value;

use super::Id;
use crate::error::{Error, Result};
use crate::format::markdown::Document;

#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Document);

impl Fields<'_> {
    pub fn error(self, key: &str, problem: &str) -> Error {
        Error::unreadable(self.0.key_line(key), format!("`{key}`: {problem}"))
    }

    /// A single value. Empty is absent.
    pub fn text(self, key: &str) -> Result<Option<String>> {
        match (self.0.front().get(key), self.0.front().scalar(key)) {
            (Some(_), None) => Err(self.error(
                key,
                "expected one value; put text with brackets or colons in quotes.",
            )),
            (_, text) => Ok(text
                .map(|text| text.trim().to_owned())
                .filter(|text| !text.is_empty())),
        }
    }

    pub fn parsed<T: FromStr<Err = Error>>(self, key: &str) -> Result<Option<T>> {
        let located = |cause: Error| {
            self.error(key, &format!("{}.", cause.message))
                .with_hint(cause.next_step())
        };
        self.text(key)?
            .map(|text| text.parse().map_err(located))
            .transpose()
    }

    pub fn title(self) -> Result<String> {
        if !self.0.front().values().contains_key("title") {
            return Err(self.error("title", "the key is missing."));
        }
        Ok(self.text("title")?.unwrap_or_default())
    }

    /// A list, or values separated by commas.
    pub fn list(self, key: &str) -> Result<Vec<String>> {
        let item = |value: &Value| match value {
            Value::String(text) => Ok(text.trim().to_owned()),
            Value::Null => Ok(String::new()),
            Value::Array(_) | Value::Object(_) => {
                Err(self.error(key, "expected a list of plain values."))
            }
            other => Ok(other.to_string()),
        };
        let mut items: Vec<String> = match self.0.front().get(key) {
            Some(Value::Array(items)) => items.iter().map(item).collect::<Result<_>>()?,
            _ => self
                .text(key)?
                .iter()
                .flat_map(|text| text.split(','))
                .map(|part| part.trim().to_owned())
                .collect(),
        };
        items.retain(|item| !item.is_empty());
        Ok(items)
    }

    pub fn tags(self) -> Result<Vec<String>> {
        Ok(tags(&self.list("tags")?))
    }

    /// References to other entities. One that is no id stays as typed, so that it can be reported.
    pub fn references(self, key: &str) -> Result<Vec<String>> {
        Ok(distinct(
            self.list(key)?.iter().map(|typed| canonical(typed)),
        ))
    }

    pub fn reference(self, key: &str) -> Result<Option<String>> {
        Ok(self.text(key)?.as_deref().map(canonical))
    }
}

/// An id in its one spelling. Anything else stays as typed.
pub fn canonical(reference: &str) -> String {
    Id::parse(reference).map_or_else(|| reference.to_owned(), String::from)
}

pub fn tags(typed: &[String]) -> Vec<String> {
    distinct(
        typed
            .iter()
            .map(|typed| tag(typed))
            .filter(|tag| !tag.is_empty()),
    )
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}

/// A tag in its one spelling: lower case, words joined by `-`, only letters and digits of any
/// script.
pub fn tag(typed: &str) -> String {
    let lower = typed.to_lowercase();
    let words = lower
        .split(|c: char| c.is_whitespace() || c == '_')
        .filter(|word| !word.is_empty());
    let is_accent = |c: char| ('\u{300}'..='\u{36f}').contains(&c);
    words.collect::<Vec<_>>().join("-").replace(
        |c: char| !c.is_alphanumeric() && c != '-' && !is_accent(c),
        "",
    )
}
