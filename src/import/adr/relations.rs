//! Which record says that it supersedes which. Only a plain statement counts: the words, and then
//! at once the records.

use std::collections::HashMap;

use super::decision::{Decision, numbered};
use super::page::{LINK, TARGET};
use super::wording::without_targets;

const SUPERSEDED_BY: [&str; 7] = [
    "superseded by",
    "superceded by",
    "superseeded by",
    "replaced by",
    "obsoleted by",
    "deprecated by",
    "deprecated in favor of",
];
const SUPERSEDES: [&str; 5] = [
    "supersedes",
    "supercedes",
    "superseeds",
    "replaces",
    "obsoletes",
];
const QUALIFIERS: [&str; 11] = [
    "if",
    "once",
    "unless",
    "only",
    "part",
    "parts",
    "partly",
    "partially",
    "partial",
    "section",
    "except",
];

/// The records by their indices.
#[derive(Default)]
pub(super) struct Known {
    by_stem: HashMap<String, usize>,
    /// `None` where several have the number.
    by_number: HashMap<u32, Option<usize>>,
}

#[derive(Default)]
pub(super) struct Relations {
    pub newer: Vec<usize>,
    pub older: Vec<usize>,
    /// Lines that speak of superseding a record, but not plainly.
    pub unclear: Vec<String>,
}

impl Known {
    pub fn has_stem(&self, stem: &str) -> bool {
        self.by_stem.contains_key(&stem.to_lowercase())
    }

    pub fn add(&mut self, index: usize, decision: &Decision) {
        self.by_stem
            .entry(decision.stem.to_lowercase())
            .or_insert(index);
        if let Some(number) = decision.number {
            self.by_number
                .entry(number)
                .and_modify(|it| *it = None)
                .or_insert(Some(index));
        }
    }

    fn file(&self, path: &str) -> Option<usize> {
        let path = percent_encoding::percent_decode_str(path)
            .decode_utf8_lossy()
            .to_lowercase();
        let name = path
            .split(['#', '?'])
            .next()?
            .trim_end_matches(['/', '.', ',', ')', ']'])
            .rsplit('/')
            .next()?;
        let stem = name
            .trim_start_matches(['[', '('])
            .trim_end_matches(".md")
            .trim_end_matches(".html");
        self.by_stem.get(stem).copied()
    }

    /// The record that a text begins with, and what follows its name.
    fn first<'t>(&self, text: &'t str) -> Option<(usize, &'t str)> {
        let text = text.trim_start_matches(|c: char| ":[(\"' ".contains(c));
        let text = text.strip_prefix("decision ").unwrap_or(text);
        // A link's words can be anything, so a link that is not to a record names none.
        if let Some((words, rest)) = text.split_once(TARGET[0])
            && let Some((target, rest)) = rest.split_once(TARGET[1])
            && let Some(words) = words.strip_prefix(LINK)
        {
            let by_words = || {
                words
                    .starts_with("adr")
                    .then(|| self.first(words))?
                    .map(|(index, _)| index)
            };
            return Some((self.file(target).or_else(by_words)?, rest));
        }
        let word = text.split([' ', ',']).next()?;
        // In front matter, a link is still markdown.
        let target = text
            .split_once("](")
            .and_then(|(_, rest)| self.file(rest.split(')').next()?));
        if let Some(index) = self
            .file(word)
            .filter(|_| word.parse::<u32>().is_err())
            .or(target)
        {
            return Some((index, &text[word.len()..]));
        }
        let (number, rest) = numbered(text)?;
        let is_date_or_count =
            rest.starts_with(['-', '.']) && rest[1..].starts_with(|c: char| c.is_ascii_digit());
        // As in "Replaces 2 cron jobs".
        let is_amount = text.starts_with(|c: char| c.is_ascii_digit() && c != '0')
            && rest.starts_with(' ')
            && !rest.starts_with(" and ")
            && rest.trim_start().starts_with(char::is_alphabetic);
        if is_date_or_count || is_amount {
            return None;
        }
        Some(((*self.by_number.get(&number)?)?, rest))
    }

    /// The list of records that a text begins with, and what follows it.
    fn list<'t>(&self, mut text: &'t str) -> (Vec<usize>, &'t str) {
        let mut found = Vec::new();
        while let Some((index, rest)) = self.first(text) {
            found.push(index);
            let more = rest.trim_start_matches([']', ')', ' ']);
            match [", and ", ", ", "and ", "& "]
                .iter()
                .find_map(|joint| more.strip_prefix(joint))
            {
                Some(more) => text = more,
                None => return (found, rest),
            }
        }
        (found, text)
    }

    pub fn relations_of(&self, index: usize, decision: &Decision) -> Relations {
        let mut relations = Relations::default();
        for line in decision.relation_lines() {
            let lower = line.to_lowercase();
            if let Some(rest) = after(&lower, &SUPERSEDED_BY) {
                let (newer, rest) = self.list(rest);
                if is_qualified(rest) {
                    relations.unclear.push(without_targets(&line));
                } else {
                    relations.newer.extend(newer);
                }
            } else if let Some(rest) = after(&lower, &SUPERSEDES) {
                let (older, rest) = self.list(rest);
                let names_one =
                    !older.is_empty() || rest.split(TARGET).any(|piece| self.file(piece).is_some());
                if !older.is_empty() && !is_qualified(rest) {
                    relations.older.extend(older);
                } else if names_one {
                    relations.unclear.push(without_targets(&line));
                }
            } else if let Some(rest) = after(&lower, &["superseded", "superceded"]) {
                // Without `by` it could mean either, but only a later record can supersede.
                relations
                    .newer
                    .extend(self.list(rest).0.into_iter().filter(|other| *other > index));
            }
        }
        relations.unclear.sort();
        relations.unclear.dedup();
        relations
    }
}

/// What follows one of the phrases, where it begins a clause.
fn after<'t>(line: &'t str, phrases: &[&str]) -> Option<&'t str> {
    const SUBJECTS: [&str; 12] = [
        "this", "it", "adr", "decision", "record", "is", "was", "has", "been", "now", "and",
        "accepted",
    ];
    phrases.iter().find_map(|phrase| {
        let (before, rest) = line.split_once(phrase)?;
        let clause = before.rsplit([',', ';', '(', '.', ':', '—', '–']).next()?;
        let mut words = clause.split(|c: char| !c.is_alphabetic());
        let is_plain = words.all(|word| word.is_empty() || SUBJECTS.contains(&word));
        (is_plain && !rest.starts_with(char::is_alphabetic)).then_some(rest)
    })
}

/// Such as `(the cache only)`, right after the records.
fn is_qualified(rest: &str) -> bool {
    let clause = rest.split([';', '.', ')']).next().unwrap_or_default();
    let mut words = clause.split(|c: char| !c.is_alphabetic());
    clause.starts_with(['\'', '’']) || words.any(|word| QUALIFIERS.contains(&word))
}
