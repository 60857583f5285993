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
    let is_grouped = text.split('_').all(|part| part.ends_with(|c: char| c.is_ascii_digit())) || !text.contains('_');
    let digits = Some(text.replace('_', "")).filter(|_| is_grouped)?;
    digits.parse::<i64>().map(Number::from).ok().or_else(|| Number::from_f64(digits.parse().ok()?))
}

impl Scalar {
    pub fn string(text: &str) -> Self {
        Self { value: text.into(), text: text.to_owned(), place: 0..0 }
    }

    /// Quotes make text, and have no escapes. `json "…"` is how text of several lines is saved.
    pub fn typed(written: &str) -> Self {
        let text = written.trim();
        let quoted = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
        let escaped = text.strip_prefix("json ").and_then(|json| serde_json::from_str::<String>(json).ok());
        if let Some(inner) = escaped.as_deref().or(quoted) {
            return Self::string(inner);
        }
        let value = match text.to_ascii_lowercase().as_str() {
            "true" => true.into(),
            "false" => false.into(),
            "null" | "none" | "" => Value::Null,
            _ => number(text).map_or_else(|| text.into(), Value::Number),
        };
        Self { value, text: text.to_owned(), place: 0..0 }
    }

    /// A step's output, which is a number if it is written like one.
    pub fn output(text: &str) -> Self {
        let text = text.trim_end_matches(['\r', '\n']);
        if text.parse::<i64>().is_ok_and(|number| number.to_string() == text) {
            Self::typed(text)
        } else {
            Self::string(text)
        }
    }

    /// What reads back as this value.
    pub fn written(&self) -> String {
        match &self.value {
            Value::String(text) if text.contains(char::is_control) => format!("json {}", self.value),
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
        let unit = if number(&self.text).is_some() { "s" } else { "" };
        format!("{}{unit}", self.text).parse().map_err(|_| format!("'{}' is not a number of seconds", self.text))
    }

    fn is_true(&self) -> bool {
        let is_word_for_no = ["", "false", "none", "null"].contains(&self.text.to_ascii_lowercase().as_str());
        !is_word_for_no && number(&self.text).and_then(|number| number.as_f64()) != Some(0.0)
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
        entries.into_iter().for_each(|(key, value)| values.set(&key, value));
        values
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(key, scalar)| (key, &scalar.value)))
    }
}

/// `memory.k`, `not memory.k`, or `memory.k` compared with a value or another key. Numbers compare as numbers.
pub fn holds(condition: &str, value_of: impl Fn(&str) -> Option<Scalar>) -> Result<bool, String> {
    let named = |text: &str| {
        let name = text.trim().trim_start_matches("{{").trim_end_matches("}}").trim();
        let is_key = name.split_once('.').is_some_and(|(space, _)| ["memory", "runtime", "trigger"].contains(&space));
        (is_key && !name.contains(char::is_whitespace)).then(|| value_of(name).unwrap_or_default())
    };
    let strange = || format!("`if: {condition}` is not `memory.KEY`, `not memory.KEY` or a comparison");
    let unquoted = condition.split(['"', '\'']).step_by(2).flat_map(str::split_whitespace);
    if unquoted.into_iter().any(|word| ["and", "or", "&&", "||"].contains(&word)) {
        return Err(format!("`if: {condition}` has several conditions, and takes only one"));
    }
    let (is_negated, rest) = condition.trim().strip_prefix("not ").map_or((false, condition), |rest| (true, rest));
    let Some(at) = rest.find(['=', '!', '<', '>']) else {
        let constant = Some(Scalar::typed(rest)).filter(|it| it.value.is_boolean());
        return named(rest).or(constant).map(|value| value.is_true() != is_negated).ok_or_else(strange);
    };
    let (operator, right) = rest[at..].split_at(if rest[at + 1..].starts_with('=') { 2 } else { 1 });
    let (left, right) = (named(&rest[..at]).ok_or_else(strange)?, named(right).unwrap_or_else(|| Scalar::typed(right)));
    let order = match [&left, &right].map(|side| number(&side.text).and_then(|number| number.as_f64())) {
        [Some(one), Some(other)] => one.total_cmp(&other),
        _ if left.text.is_empty() && right.text.is_empty() => std::cmp::Ordering::Equal,
        // What is not set is neither less nor more than anything.
        _ if (left.value.is_null() || right.value.is_null()) && operator.starts_with(['<', '>']) => {
            return Ok(is_negated);
        }
        _ => left.shown().cmp(&right.shown()),
    };
    let verdicts = [
        ("==", order.is_eq()),
        ("!=", order.is_ne()),
        ("<", order.is_lt()),
        ("<=", order.is_le()),
        (">", order.is_gt()),
        (">=", order.is_ge()),
    ];
    verdicts.iter().find(|(known, _)| *known == operator).map(|(_, verdict)| *verdict != is_negated).ok_or_else(strange)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_typed_as_in_runxmd_and_read_back_as_written() {
        let typed =
            ["'a\"b'", "TRUE", "None", "007", "+5", "1_000", "1e3", "1.10", "yes", "0x1F", "5 # text", "nan", "\""];
        let expected = json!(["a\"b", true, null, 7, 5, 1000, 1000.0, 1.1, "yes", "0x1F", "5 # text", "nan", "\""]);
        assert_eq!(Value::from_iter(typed.map(|text| Scalar::typed(text).value)), expected);
        for output in ["007", "12", "", " a ", "\"", "a\n@workflow\r\nb", "json \"x\"", "C:\\new", "true", "|"] {
            assert_eq!(Scalar::typed(&Scalar::output(output).written()).text, output);
        }
    }

    #[test]
    fn conditions() {
        let memory = |name: &str| {
            [("memory.n", "10"), ("memory.word", "a < b"), ("memory.off", "False")]
                .iter()
                .find(|it| it.0 == name)
                .map(|it| Scalar::typed(it.1))
        };
        for yes in [
            "memory.n",
            "not memory.off",
            "not memory.unset",
            "memory.n > 9",
            "memory.n<=memory.n",
            "memory.word == 'a < b'",
            "memory.off == false",
            "memory.unset == null",
            "memory.unset != 1",
        ] {
            assert_eq!(
                (holds(yes, memory), holds(&format!("not {yes}").replace("not not ", ""), memory)),
                (Ok(true), Ok(false)),
                "{yes}"
            );
        }
        assert_eq!(holds("memory.unset > 1", memory), Ok(false));
        assert!(["n > 1", "memory.n = 1", "memory.n and memory.off", ""].iter().all(|odd| holds(odd, memory).is_err()));
    }
}
