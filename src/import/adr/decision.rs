//! One decision record, and the places in which each style states its title, status and links.

use std::collections::HashMap;

use serde_json::{Map, Value};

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
fn numbered(text: &str) -> Option<(u32, &str)> {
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
    pub fn parse(stem: String, name: String, source: &str) -> Result<Self> {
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
            body,
        })
    }

    /// An ADR cannot be removed again, so a changelog or a guide must not pass for one.
    pub fn is_record(&self) -> bool {
        self.number.is_some() || date_in(&self.stem).is_some() || self.field("status").is_some()
    }

    pub fn title(&self) -> String {
        let lines: Vec<_> = self.body.preamble().lines().collect();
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

    /// From the front matter, a line such as `* Status: accepted` or a table row under the title,
    /// or a section.
    pub fn field(&self, name: &str) -> Option<String> {
        let is_markup = |c: char| "*-_|>".contains(c) || c.is_whitespace();
        let labelled = |line: &str| {
            let (label, value) = line.trim_start_matches(is_markup).split_once([':', '|'])?;
            let value = value.split("<!--").next()?.trim_matches(is_markup);
            if !label.trim_matches(is_markup).eq_ignore_ascii_case(name) || value.is_empty() {
                return None;
            }
            Some(value.to_owned())
        };
        let section = || {
            let is_text = |line: &&str| !line.trim().is_empty() && !line.starts_with("<!--");
            self.body
                .prose(name)?
                .lines()
                .find(is_text)
                .map(|line| labelled(line).unwrap_or_else(|| line.to_owned()))
        };
        self.key(name)
            .or_else(|| self.body.preamble().lines().find_map(labelled))
            .or_else(section)
    }

    /// The decisions that lines such as `Superseded by [5. Use X](0005-use-x.md)` name, in the
    /// status or the links.
    pub fn named_after(&self, phrases: &[&str], known: &HashMap<String, usize>) -> Vec<usize> {
        let places = [
            self.field("status"),
            self.body.prose("Status"),
            self.body.prose("Links"),
            Some(self.body.preamble().into()),
        ];
        let lines = places
            .iter()
            .flatten()
            .flat_map(|text| text.lines())
            .map(str::to_lowercase);
        let mentions = lines.filter_map(|line| {
            let line = line.trim_start_matches(['*', '-', '_', ' ']);
            phrases
                .iter()
                .find_map(|phrase| line.strip_prefix(phrase))
                .map(str::to_owned)
        });
        let keys: Vec<_> = phrases
            .iter()
            .filter_map(|phrase| self.key(phrase))
            .collect();
        let find = |mention: String| {
            let words = mention.split(|c: char| c.is_whitespace() || "[]()<>/#`".contains(c));
            let stems = words
                .map(|word| word.trim_end_matches(".md"))
                .filter(|stem| stem.parse::<u32>().is_err());
            stems
                .filter_map(|stem| known.get(stem))
                .next()
                .or_else(|| known.get(&numbered(&mention)?.0.to_string()))
                .copied()
        };
        mentions
            .chain(
                keys.iter()
                    .flat_map(|list| list.lines())
                    .map(str::to_lowercase),
            )
            .filter_map(find)
            .collect()
    }
}
