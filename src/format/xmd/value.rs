//! Values in memory, parameters and conditions.

use std::collections::HashMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::{Number, Value};

use crate::format::Span;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scalar {
    pub value: Value,
    /// As it was written, without its quotes, so that `1.10` and `007` stay what they are.
    pub text: String,
    /// Where it is written.
    pub(super) place: Range<usize>,
}

/// In the order of their first mention, each with its last value.
#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(with = "serde_json::Map<String, Value>", inline)]
pub struct Values {
    entries: Vec<(String, Scalar)>,
    places: HashMap<String, usize>,
}

fn number(text: &str) -> Option<Number> {
    let is_grouped = text
        .split('_')
        .all(|part| part.ends_with(|c: char| c.is_ascii_digit()))
        || !text.contains('_');
    if !is_grouped {
        return None;
    }
    let digits = text.replace('_', "");
    digits
        .parse::<i64>()
        .map(Number::from)
        .ok()
        .or_else(|| Number::from_f64(digits.parse().ok()?))
}

impl Scalar {
    pub fn string(text: &str) -> Self {
        Self {
            value: text.into(),
            text: text.to_owned(),
            place: 0..0,
        }
    }

    /// Quotes make text, and have no escapes. `json "…"` is how text of several lines is saved.
    pub fn typed(written: &str) -> Self {
        let text = written.trim();
        let quoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
        let escaped = text
            .strip_prefix("json ")
            .and_then(|json| serde_json::from_str::<String>(json).ok());
        if let Some(inner) = escaped.as_deref().or(quoted) {
            return Self::string(inner);
        }
        let value = match text.to_ascii_lowercase().as_str() {
            "true" => true.into(),
            "false" => false.into(),
            "null" | "none" | "" => Value::Null,
            _ => number(text).map_or_else(|| text.into(), Value::Number),
        };
        Self {
            value,
            text: text.to_owned(),
            place: 0..0,
        }
    }

    /// A step's output, which is a number if it is written like one.
    pub fn output(text: &str) -> Self {
        let text = text.trim_end_matches(['\r', '\n']);
        if text
            .parse::<i64>()
            .is_ok_and(|number| number.to_string() == text)
        {
            Self::typed(text)
        } else {
            Self::string(text)
        }
    }

    /// What reads back as this value.
    pub fn written(&self) -> String {
        match &self.value {
            Value::String(text) if text.contains(char::is_control) => {
                format!("json {}", self.value)
            }
            Value::String(text) => format!("\"{text}\""),
            Value::Number(_) => self.text.clone(),
            other => other.to_string(),
        }
    }

    /// As it is substituted. The constants are spelled as in runxmd.
    pub fn shown(&self) -> String {
        match self.value {
            Value::Bool(true) => "True",
            Value::Bool(false) => "False",
            Value::Null => "None",
            _ => &self.text,
        }
        .to_owned()
    }

    /// Seconds, or a length such as `2m`.
    pub fn span(&self) -> Result<Span, String> {
        let unit = if number(&self.text).is_some() {
            "s"
        } else {
            ""
        };
        format!("{}{unit}", self.text)
            .parse()
            .map_err(|_| format!("'{}' is not a number of seconds", self.text))
    }

    pub(super) fn as_number(&self) -> Option<f64> {
        number(&self.text)?.as_f64()
    }

    pub(super) fn is_true(&self) -> bool {
        let is_word_for_no =
            ["", "false", "none", "null"].contains(&self.text.to_ascii_lowercase().as_str());
        !is_word_for_no && self.as_number() != Some(0.0)
    }
}

impl Values {
    pub fn get(&self, key: &str) -> Option<&Scalar> {
        self.places.get(key).map(|place| &self.entries[*place].1)
    }

    pub fn set(&mut self, key: &str, value: Scalar) {
        match self.places.get(key) {
            Some(place) => self.entries[*place].1 = value,
            None => {
                self.places.insert(key.to_owned(), self.entries.len());
                self.entries.push((key.to_owned(), value));
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Scalar)> {
        self.entries.iter().map(|(key, value)| (key, value))
    }

    pub fn texts(&self) -> Vec<(&String, &String)> {
        self.iter().map(|(key, value)| (key, &value.text)).collect()
    }
}

impl FromIterator<(String, Scalar)> for Values {
    fn from_iter<T: IntoIterator<Item = (String, Scalar)>>(entries: T) -> Self {
        let mut values = Self::default();
        for (key, value) in entries {
            values.set(&key, value);
        }
        values
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(key, scalar)| (key, &scalar.value)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_typed_as_in_runxmd_and_read_back_as_written() {
        let typed = [
            "'a\"b'", "TRUE", "None", "007", "+5", "1_000", "1e3", "1.10", "yes", "0x1F",
            "5 # text", "nan", "\"",
        ];
        let expected = json!([
            "a\"b", true, null, 7, 5, 1000, 1000.0, 1.1, "yes", "0x1F", "5 # text", "nan", "\""
        ]);
        assert_eq!(
            Value::from_iter(typed.map(|text| Scalar::typed(text).value)),
            expected
        );
        for output in [
            "007",
            "12",
            "",
            " a ",
            "\"",
            "a\n@workflow\r\nb",
            "json \"x\"",
            "C:\\new",
            "true",
            "|",
        ] {
            assert_eq!(
                Scalar::typed(&Scalar::output(output).written()).text,
                output
            );
        }
    }
}
