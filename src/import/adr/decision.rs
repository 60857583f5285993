//! One decision record, and the places in which each style states its title, status and links.

use serde_json::{Map, Value};

use super::page;
use super::wording::without_targets;
use crate::error::Result;
use crate::format::markdown::{Body, Document, text};
use crate::format::{Fields, Time};

pub(super) struct Decision {
    /// The file's name without its extension.
    pub stem: String,
    pub name: String,
    pub number: Option<u32>,
    pub front: Map<String, Value>,
    pub body: Body,
    /// From the top of the folder.
    pub file: String,
    lines: Vec<page::Line>,
}

/// log4brains starts its names with the day.
pub(super) fn date_in(stem: &str) -> Option<Time> {
    let compact = || {
        format!("{}-{}-{}", stem.get(..4)?, stem.get(4..6)?, stem.get(6..8)?)
            .parse()
            .ok()
    };
    stem.get(..10)
        .and_then(|start| start.parse().ok())
        .or_else(compact)
}

/// The number that text such as `0005-use-x` or `[ADR 5]` starts with, and what follows it.
pub(super) fn numbered(text: &str) -> Option<(u32, &str)> {
    let is_filler = |c: char| "[(*_`:#- ".contains(c);
    let text = text.trim_start_matches(is_filler);
    let text = if text
        .get(..3)
        .is_some_and(|start| start.eq_ignore_ascii_case("adr"))
    {
        &text[3..]
    } else {
        text
    };
    let text = text.trim_start_matches(is_filler);
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    if digits.len() >= 6 || rest.starts_with(char::is_alphabetic) {
        return None;
    }
    Some((digits.parse().ok()?, rest))
}

impl Decision {
    pub fn parse(stem: String, name: String, file: String, source: &str) -> Result<Self> {
        let source = source.trim_start_matches('\u{feff}');
        let (front, body) = if source.trim_start().starts_with("---") {
            let doc = Document::parse(source)?;
            let mut front = doc.front().values().clone();
            front.insert("tags".into(), Fields(&doc).list("tags")?.join(",").into());
            (front, doc.body().clone())
        } else {
            (Map::new(), Body::parse(source.to_owned())?)
        };
        let number = match numbered(&stem) {
            Some((number, _)) if date_in(&stem).is_none() => Some(number),
            _ => None,
        };
        Ok(Self {
            number,
            stem,
            name,
            front,
            lines: page::lines(body.source()),
            body,
            file,
        })
    }

    /// An ADR cannot be removed again, so a changelog or a guide must not pass for one.
    pub fn is_record(&self) -> bool {
        let is_named_as_one = self.number.is_some() || date_in(&self.stem).is_some();
        (is_named_as_one && !self.body.source().trim().is_empty())
            || !self.status_statements().is_empty()
    }

    pub fn title(&self) -> String {
        let preamble = text::with_lf(self.body.preamble());
        let lines: Vec<_> = preamble.lines().collect();
        let heading = lines.iter().find_map(|line| line.strip_prefix("# "));
        let underlined = || {
            lines
                .windows(2)
                .find(|pair| pair[1].starts_with("=="))
                .map(|pair| pair[0])
        };
        let title = self
            .key("title")
            .unwrap_or_else(|| heading.or_else(underlined).unwrap_or(&self.stem).to_owned());
        let unnumbered = numbered(&title).and_then(|(_, rest)| {
            rest.trim_start()
                .strip_prefix(['.', ':', '-', '–', '—'])
                .filter(|rest| rest.starts_with(' '))
        });
        text::one_line(unnumbered.unwrap_or(&title))
    }

    pub fn key(&self, name: &str) -> Option<String> {
        let (_, value) = self
            .front
            .iter()
            .find(|(key, _)| key.replace(['_', '-'], " ").eq_ignore_ascii_case(name))?;
        let plain = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        let values = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let values: Vec<_> = values
            .iter()
            .filter(|value| !value.is_null())
            .map(plain)
            .collect();
        Some(values.join("\n")).filter(|text| !text.is_empty())
    }

    /// The lines above the record's reasoning, split where one holds several fields.
    fn header(&self) -> impl Iterator<Item = &str> {
        const REASONING: [&str; 7] = [
            "context",
            "problem",
            "decision",
            "option",
            "consequence",
            "motivation",
            "background",
        ];
        let is_header = |line: &&page::Line| {
            is_status_heading(&line.heading)
                || line.heading.ends_with(" record")
                || line.heading.ends_with(" date")
                || !REASONING.iter().any(|word| line.heading.contains(word))
        };
        self.lines
            .iter()
            .take_while(is_header)
            .flat_map(|line| fields_in(&line.text))
    }

    fn under(&self, is_meant: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        let from_first = self
            .lines
            .iter()
            .skip_while(move |line| !is_meant(&line.heading));
        let mut lines = from_first.peekable();
        let heading = lines.peek().map(|line| line.heading.as_str());
        lines
            .take_while(move |line| Some(line.heading.as_str()) == heading)
            .flat_map(|line| fields_in(&line.text))
    }

    /// From the front matter, a field above the reasoning, or a section.
    pub fn field(&self, name: &str) -> Option<String> {
        let labelled = self
            .header()
            .find_map(|line| value_of(line, |label| label == name));
        let section = || self.under(|heading| heading == name).next();
        self.key(name)
            .or_else(|| labelled.or_else(section).map(without_targets))
    }

    /// For each place that states a status, its lines.
    pub fn status_statements(&self) -> Vec<Vec<String>> {
        let front = Vec::from_iter(self.key("status").or_else(|| self.key("state")));
        let section = Vec::from_iter(
            self.under(is_status_heading)
                .map(|line| value_of(line, is_status_heading).unwrap_or(line).to_owned()),
        );
        let mut fields = Vec::new();
        if section.is_empty() {
            fields.extend(
                self.header()
                    .filter_map(|line| value_of(line, is_status_heading))
                    .map(str::to_owned),
            );
        }
        [front, fields, section]
            .into_iter()
            .filter(|lines| !lines.is_empty())
            .collect()
    }

    /// The lines in which a record says what it supersedes, or is superseded by.
    pub fn relation_lines(&self) -> Vec<String> {
        const PLACES: [&str; 5] = ["status", "link", "relat", "reference", "more information"];
        let mut lines = Vec::from_iter(self.header().map(str::to_owned));
        for line in &self.lines {
            if ["supersede", "supercede", "replace"]
                .iter()
                .any(|word| line.heading.starts_with(word))
            {
                lines.push(format!("{}: {}", line.heading, line.text));
            } else if PLACES.iter().any(|word| line.heading.contains(word)) {
                lines.extend(fields_in(&line.text).map(str::to_owned));
            }
        }
        for key in self.front.keys() {
            let label = key.replace(['_', '-'], " ").replace("By", " by");
            let values = self.key(&key.replace(['_', '-'], " ")).unwrap_or_default();
            lines.extend(values.lines().map(|value| format!("{label}: {value}")));
        }
        lines
    }
}

fn is_status_heading(heading: &str) -> bool {
    let rest = ["current ", "decision ", "adr "]
        .iter()
        .find_map(|word| heading.strip_prefix(word));
    matches!(rest.unwrap_or(heading), "status" | "status history") || heading == "state"
}

fn fields_in(line: &str) -> impl Iterator<Item = &str> {
    // A bar also parts the choices of a template, which have no labels.
    let has_labels = line.split(" | ").filter(|part| part.contains(": ")).count() > 1;
    line.split(move |c| matches!(c, '·' | '•') || (c == '|' && has_labels))
        .map(str::trim)
}

/// Of a line such as `Status: accepted`, or a row of a table that markdown does not take for one.
fn value_of(line: &str, is_meant: impl Fn(&str) -> bool) -> Option<&str> {
    let is_sign = |c: char| !c.is_alphanumeric();
    let (label, value) = line
        .trim_start_matches(is_sign)
        .split_once([':', '|', '：'])?;
    let value = value.trim_matches(['|', ':', '*', ' ']);
    let is_stated = !value.is_empty() && is_meant(&label.trim_matches(is_sign).to_lowercase());
    is_stated.then_some(value)
}
