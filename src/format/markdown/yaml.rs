//! The only module that names serde_yaml. Everything else sees JSON values.

use serde_json::{Map, Value};
use serde_yaml::Value as Yaml;

use super::text;
use crate::error::{Error, Result};

const MAX_BRACKETS: usize = 256;

/// Parses a YAML mapping. Lines in errors count from the start of `source`.
pub fn parse(source: &str) -> Result<Map<String, Value>> {
    refuse_deep_nesting(source)?;
    match serde_yaml::from_str(source).map_err(unreadable)? {
        Yaml::Null => Ok(Map::new()),
        Yaml::Mapping(mapping) => Ok(object(mapping)),
        _ => Err(Error::unreadable(1, "Expected `key: value` lines.")),
    }
}

fn unreadable(cause: serde_yaml::Error) -> Error {
    let message = cause.to_string();
    // An unfinished key, quote or bracket is noticed later than the line on which it began.
    let begun = [
        ", while scanning a simple key",
        ", while scanning a quoted",
        ", while parsing a flow",
    ];
    let line = match begun.iter().find_map(|context| message.split_once(context)) {
        Some((_, rest)) => rest
            .split_once(" at line ")
            .and_then(|(_, place)| place.split(' ').next()?.parse().ok()),
        None => cause.location().map(|place| place.line()),
    };
    // The parser's own positions are relative to the front matter, so they would mislead.
    let reason = message.split(" at line ").next().unwrap_or_default();
    Error::unreadable(line.unwrap_or(1), format!("Broken YAML: {reason}.")).with_hint(
        "Write `key: value` with a plain space, and put text with colons or brackets in quotes.",
    )
}

/// libyaml's scanner is quadratic in nesting, and runs before serde_yaml's own depth limit. Closing
/// brackets earn no credit, since they may stand in quotes.
fn refuse_deep_nesting(source: &str) -> Result<()> {
    match source.match_indices(['[', '{']).nth(MAX_BRACKETS) {
        Some((offset, _)) => {
            let message =
                format!("The YAML is nested too deeply, or opens over {MAX_BRACKETS} brackets.");
            Err(Error::unreadable(text::line_at(source, offset), message))
        }
        None => Ok(()),
    }
}

fn object(mapping: serde_yaml::Mapping) -> Map<String, Value> {
    let name = |key| match to_json(key) {
        Value::String(name) => name,
        other => other.to_string(),
    };
    mapping
        .into_iter()
        .map(|(key, value)| (name(key), to_json(value)))
        .collect()
}

fn to_json(value: Yaml) -> Value {
    match value {
        Yaml::Null => Value::Null,
        Yaml::Bool(flag) => flag.into(),
        Yaml::Number(number) => serde_json::to_value(number).unwrap_or_default(),
        Yaml::String(string) => string.into(),
        Yaml::Sequence(items) => items.into_iter().map(to_json).collect(),
        Yaml::Mapping(mapping) => object(mapping).into(),
        Yaml::Tagged(tagged) => to_json(tagged.value),
    }
}

/// Writes a value on one line.
pub fn inline(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::String(string) => scalar(string),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(inline).collect())),
        Value::Object(map) => {
            let pair =
                |(key, value): (&String, &Value)| format!("{}: {}", scalar(key), inline(value));
            format!("{{{}}}", joined(map.iter().map(pair).collect()))
        }
        other => other.to_string(),
    }
}

/// Quotes whatever YAML 1.1 or 1.2 could read as something else, in block or flow context.
pub fn scalar(string: &str) -> String {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let plain = string.starts_with(char::is_alphabetic)
        && !string.ends_with(' ')
        && string
            .chars()
            .all(|c| c.is_alphanumeric() || " -_./()@+'".contains(c))
        && !KEYWORDS
            .iter()
            .any(|word| word.eq_ignore_ascii_case(string));
    let needs_escape = |c: char| {
        c.is_control()
            || matches!(
                c,
                '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
            )
    };
    if plain {
        string.to_owned()
    } else if string.contains(needs_escape) {
        let escape = |c: char| match c {
            '"' | '\\' => format!("\\{c}"),
            '\n' => "\\n".to_owned(),
            c if needs_escape(c) => format!("\\u{:04X}", u32::from(c)),
            c => c.to_string(),
        };
        format!("\"{}\"", string.chars().map(escape).collect::<String>())
    } else {
        format!("'{}'", string.replace('\'', "''"))
    }
}

/// Writes `key: value` and a line end, with a non-empty list in block style.
pub fn entry(key: &str, value: &Value) -> String {
    let key = scalar(key);
    match value {
        Value::Array(items) if !items.is_empty() => {
            let lines: String = items
                .iter()
                .map(|item| format!("- {}\n", inline(item)))
                .collect();
            format!("{key}:\n{lines}")
        }
        _ => format!("{key}: {}\n", inline(value)),
    }
}
