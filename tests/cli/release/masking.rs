//! Takes out of an answer what no release promises: wording, estimates, times, hashes and the sandbox's path.
//!
//! The record is masked again when it is compared, so a key can be added here without recording anew.

use serde_json::{Map, Value, json};

use super::HOME;

/// In an object that has all the keys on the left, those on the right keep only their type.
type Rule = (&'static str, &'static str);

const WORDING: [Rule; 19] = [
    (
        "",
        "why summary description instructions snippet diff stuck additionalContext additional_context",
    ),
    ("hint", "message hint"),
    ("status message", "message"),
    ("status text", "text"),
    ("status schema", "schema"),
    ("action available", "reason blocked_by"),
    ("not_ready", "not_ready"),
    ("summary items", "items"),
    ("source line prompt", "prompt"),
    ("markdown", "markdown total_characters"),
    ("id note", "note"),
    ("type text", "text"),
    ("name description", "title"),
    ("version", "version"),
    ("status path count", "count"),
    ("commit kind text", "text"),
    // What follows from wording, or from how long the test took.
    ("", "tokens tokens_used"),
    ("", "cycle_seconds lead_seconds median_seconds p85_seconds"),
    ("time counts", "counts"),
];

/// A later release may word these otherwise as it writes them, but must read them as they were stored.
const WRITTEN_WORDING: [Rule; 7] = [
    ("op subject", "subject"),
    ("phase input", "input"),
    ("state live", "title"),
    ("file text", "text"),
    ("id title text", "text"),
    ("uri text", "text"),
    ("entity source", "source"),
];

pub struct Mask {
    pub home: String,
    /// Whether all comes from what the release stored, so that even its times and hashes must be the same.
    pub is_stored: bool,
}

impl Mask {
    pub fn apply(&self, answer: &Value) -> Value {
        match answer {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.apply(item)).collect(),
            Value::Object(fields) => self.object(fields),
            // A score.
            Value::Number(number) if number.is_f64() => only_type(answer),
            other => other.clone(),
        }
    }

    fn object(&self, fields: &Map<String, Value>) -> Value {
        let mut loose = loose_keys(&WORDING, fields);
        if !self.is_stored {
            loose.extend(loose_keys(&WRITTEN_WORDING, fields));
        }
        let mut masked = Map::new();
        for (key, value) in fields {
            let value = if loose.contains(&key.as_str()) {
                only_type(value)
            } else {
                self.apply(value)
            };
            masked.insert(key.clone(), value);
        }
        masked.into()
    }

    fn text(&self, text: &str) -> String {
        let text = text.replace(&self.home, HOME);
        if self.is_stored {
            return text;
        }
        without_hashes(&without_times(&text))
    }
}

fn loose_keys(rules: &[Rule], fields: &Map<String, Value>) -> Vec<&'static str> {
    let mut loose = Vec::new();
    for (present, keys) in rules {
        if present
            .split_whitespace()
            .all(|key| fields.contains_key(key))
        {
            loose.extend(keys.split(' '));
        }
    }
    loose
}

fn only_type(value: &Value) -> Value {
    match value {
        Value::String(_) => json!("<text>"),
        Value::Number(number) if number.is_f64() => json!(0.0),
        Value::Number(_) => json!(0),
        Value::Array(_) => json!([]),
        Value::Object(_) => json!({}),
        other => other.clone(),
    }
}

fn without_times(text: &str) -> String {
    let mut masked = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        if starts_with_date(rest) {
            masked.push_str("<time>");
            rest = rest.trim_start_matches(|it: char| it.is_ascii_digit() || "-T:.Z".contains(it));
        } else {
            masked.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    masked
}

fn starts_with_date(text: &str) -> bool {
    let shape: String = text
        .chars()
        .take(10)
        .map(|it| if it.is_ascii_digit() { '0' } else { it })
        .collect();
    shape == "0000-00-00"
}

fn without_hashes(text: &str) -> String {
    let is_separator = |it: char| !it.is_alphanumeric();
    let mut masked = String::new();
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        if word.len() >= 7 && word.chars().all(|it| it.is_ascii_hexdigit()) {
            masked.push_str(&piece.replace(word, "<hash>"));
        } else {
            masked.push_str(piece);
        }
    }
    masked
}
