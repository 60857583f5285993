//! Front matter: parsed values, and edits that rewrite only the key they are about.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::{Map, Value};

use super::{text, yaml};
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Front {
    source: String,
    values: Map<String, Value>,
}

impl Front {
    pub fn parse(source: String) -> Result<Self> {
        let values = yaml::parse(&source).map_err(|error| at_repeated_key(error, &source))?;
        Ok(Self { values, source })
    }

    /// New front matter, with keys sorted as runnrr 0.1.0 wrote them.
    pub fn new(mut values: Map<String, Value>) -> Self {
        values.sort_keys();
        let source = values
            .iter()
            .map(|(key, value)| yaml::entry(key, value))
            .collect();
        Self { source, values }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn values(&self) -> &Map<String, Value> {
        &self.values
    }

    /// The key's value, with `null` read as absent.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.values.get(key).filter(|value| !value.is_null())
    }

    /// A scalar as it was typed, so that `title: 1.10` does not become `1.1`.
    pub fn scalar(&self, key: &str) -> Option<String> {
        match self.get(key)? {
            Value::String(string) => Some(string.clone()),
            Value::Array(_) | Value::Object(_) => None,
            other => {
                let typed = self
                    .entry(key)
                    .and_then(|entry| entry.split_once(':')?.1.split_whitespace().next());
                Some(typed.map_or_else(|| other.to_string(), str::to_owned))
            }
        }
    }

    /// The lines that hold a key and its value.
    pub fn entry(&self, key: &str) -> Option<&str> {
        span(&self.source, key).map(|range| &self.source[range])
    }

    /// The key's 1-based line within the front matter.
    pub fn line_of(&self, key: &str) -> Option<usize> {
        span(&self.source, key).map(|range| text::line_at(&self.source, range.start))
    }

    /// Sets keys, or removes those given `None`.
    pub fn set(&mut self, changes: &[(&str, Option<Value>)], eol: &str) -> Result<()> {
        let entries: Vec<_> = changes
            .iter()
            .filter(|(key, value)| self.values.get(*key) != value.as_ref())
            .map(|(key, value)| {
                (
                    *key,
                    value
                        .as_ref()
                        .map(|value| (value, self.restyled(key, value))),
                )
            })
            .collect();
        self.splice(&entries, eol)
    }

    /// Takes a key from other front matter, with its spelling and comments.
    pub fn copy_from(&mut self, other: &Self, key: &str, eol: &str) -> Result<()> {
        let entry = other
            .values
            .get(key)
            .zip(other.entry(key).map(str::to_owned));
        // An entry that uses a YAML anchor cannot move as text.
        self.splice(&[(key, entry)], eol)
            .or_else(|_| self.set(&[(key, other.values.get(key).cloned())], eol))
    }

    /// Comments that stand on a line of their own.
    pub fn comments(&self) -> impl Iterator<Item = &str> {
        self.source.lines().filter(|line| line.starts_with('#'))
    }

    pub fn add_comment(&mut self, comment: &str, eol: &str) {
        self.source = format!("{}{comment}{eol}", self.source);
    }

    fn splice(&mut self, entries: &[(&str, Option<(&Value, String)>)], eol: &str) -> Result<()> {
        let Some((first, _)) = entries.first() else {
            return Ok(());
        };
        let mut source = self.source.clone();
        let mut expected = self.values.clone();
        for (key, entry) in entries {
            let range = span(&source, key).unwrap_or(source.len()..source.len());
            let lines = entry
                .as_ref()
                .map(|(_, lines)| text::with_lf(lines).replace('\n', eol));
            source.replace_range(range, &lines.unwrap_or_default());
            match entry {
                Some((value, _)) => expected.insert((*key).to_owned(), (*value).clone()),
                None => expected.shift_remove(*key),
            };
        }
        match Self::parse(source) {
            Ok(edited) if edited.values == expected => *self = edited,
            _ => {
                let message = format!("`{first}` cannot be changed without disturbing other keys.");
                let error = Error::unreadable(self.line_of(first).unwrap_or(1), message);
                return Err(error.with_hint(
                    "Write the front matter as one `key: value` a line, without anchors.",
                ));
            }
        }
        Ok(())
    }

    /// The new entry, in the old one's list style and with its comments.
    fn restyled(&self, key: &str, value: &Value) -> String {
        let (Some(old), Some(old_value)) = (self.entry(key), self.values.get(key)) else {
            return yaml::entry(key, value);
        };
        let (head, rest) = old.split_once('\n').unwrap_or((old, ""));
        let comment = trailing_comment(head.trim_end());
        let flow = || format!("{}: {}{comment}\n", yaml::scalar(key), yaml::inline(value));
        match (value, old_value) {
            (Value::Array(items), Value::Array(old_items)) if !items.is_empty() => {
                if rest.trim_start().starts_with(['-', '#']) {
                    format!("{head}\n{}", block_items(rest, old_items, items))
                } else if old_items.is_empty() && comment.is_empty() {
                    yaml::entry(key, value)
                } else {
                    flow()
                }
            }
            _ => flow(),
        }
    }
}

/// For a duplicate key, the parser names the line of the first key of all.
fn at_repeated_key(error: Error, source: &str) -> Error {
    let mut seen = HashSet::new();
    let repeated = source
        .split_inclusive('\n')
        .position(|line| key_of(line).is_some_and(|key| !seen.insert(key)));
    match repeated {
        Some(index) if error.message.contains("duplicate") => error.on_line(index + 1),
        _ => error,
    }
}

/// A block list's lines: items that stay, and comments, are kept as they were typed.
fn block_items(old_lines: &str, old: &[Value], new: &[Value]) -> String {
    let is_item = |line: &str| line.trim_start().starts_with('-');
    let first = old_lines
        .lines()
        .find(|line| is_item(line))
        .unwrap_or_default();
    let indent = &first[..first.len() - first.trim_start().len()];

    let mut old = old.iter();
    let mut new = new.iter().peekable();
    let mut out = String::new();
    let mut keeping = true;
    for line in old_lines.split_inclusive('\n') {
        if line
            .strip_prefix(indent)
            .is_some_and(|rest| rest.starts_with('-'))
        {
            let item = old.next();
            keeping = new.next_if(|next| Some(*next) == item).is_some();
        }
        if keeping || line.trim_start().starts_with('#') {
            out.push_str(line);
        }
    }
    out.extend(new.map(|item| format!("{indent}- {}\n", yaml::inline(item))));
    out
}

/// The comment at the end of a `key: value` line, with the blanks before it.
fn trailing_comment(line: &str) -> &str {
    let Some((at, _)) = line
        .match_indices(" #")
        .take(8)
        .find(|(at, _)| yaml::parse(&line[..*at]).is_ok())
    else {
        return "";
    };
    &line[line[..at].trim_end().len()..]
}

/// The lines of a top-level key: its own, and those after it up to the next key or comment.
fn span(source: &str, key: &str) -> Option<Range<usize>> {
    let mut lines = text::lines_in(source, 0..source.len());
    let (start, first) = lines.find(|(_, line)| key_of(line) == Some(key))?;
    let mut end = start + first.len();
    for (offset, line) in lines.take_while(|(_, line)| key_of(line).is_none()) {
        if !line.trim().is_empty() && !line.starts_with('#') {
            end = offset + line.len();
        }
    }
    Some(start..end)
}

fn key_of(line: &str) -> Option<&str> {
    if line.starts_with([' ', '\t', '#', '-']) {
        return None;
    }
    let (colon, _) = line
        .match_indices(':')
        .find(|(at, _)| line[at + 1..].starts_with(char::is_whitespace))?;
    Some(line[..colon].trim_end().trim_matches(['"', '\'']))
}
