//! Folders of decision records in the styles of adr-tools, MADR and log4brains. Bodies are not changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::files::{files_under, is_markdown, read_markdown};
use super::{Batch, Record, carried, document, extend};
use crate::error::Result;
use crate::format::markdown::{Body, Document, text};
use crate::format::{AdrStatus, Fields, Id, Kind, Time, tags};

struct Decision {
    /// The file's name without its extension.
    stem: String,
    name: String,
    number: Option<u32>,
    front: Map<String, Value>,
    body: Body,
}

/// The status that a phrase such as `Superseded by ADR 5` begins with.
pub(super) fn status(batch: &mut Batch, owner: &str, phrase: &str) -> AdrStatus {
    let phrase = phrase.to_lowercase();
    let word = phrase.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
    let (status, is_exact) = match word {
        "accepted" | "approved" | "adopted" | "decided" | "implemented" | "supersedes" => (AdrStatus::Accepted, true),
        "proposed" | "pending" | "draft" => (AdrStatus::Proposed, true),
        "deprecated" | "rejected" | "withdrawn" | "obsolete" => (AdrStatus::Deprecated, true),
        "superseded" | "superceded" | "replaced" => (AdrStatus::Superseded, true),
        // What is superseded in part still holds in part.
        "partly" | "partially" | "amended" => (AdrStatus::Accepted, false),
        _ => (AdrStatus::Proposed, false),
    };
    if phrase.trim().is_empty() {
        batch.leave_out(format!("the status of {owner}"), "It has none, and became proposed.");
    } else if !is_exact {
        batch.leave_out(
            format!("the status of {owner}"),
            format!("'{}' became {status}.", text::clipped(phrase.trim(), 60)),
        );
    }
    status
}

/// The folder that adr-tools names, a usual one, or the path itself.
fn folder(path: &Path) -> PathBuf {
    const USUAL: &str =
        "doc/adr docs/adr docs/adrs docs/decisions doc/architecture/decisions docs/architecture/decisions adr";
    let named = read_markdown(&path.join(".adr-dir")).unwrap_or_default();
    let names = named.lines().take(1).chain(USUAL.split(' '));
    names.map(|name| path.join(name)).find(|inner| inner.is_dir()).unwrap_or_else(|| path.to_owned())
}

pub fn read(path: &Path) -> Result<Batch> {
    let (mut batch, mut decisions, mut known) = (Batch::default(), Vec::new(), HashMap::new());
    for (name, file) in files_under(&folder(path))? {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let words = stem.to_lowercase();
        let words = words.trim_start_matches("adr").trim_matches(|c: char| !c.is_alphabetic());
        let is_companion = !is_markdown(&name) || ["readme", "index", "template"].contains(&words);
        let unique = if known.contains_key(&stem.to_lowercase()) { name.clone() } else { stem.clone() };
        let parse = || read_markdown(&file).and_then(|text| Decision::parse(stem, unique, &text));
        match (!is_companion).then(parse).transpose() {
            Ok(Some(decision)) if decision.is_record() => {
                for key in [decision.stem.to_lowercase()].into_iter().chain(decision.number.map(|n| n.to_string())) {
                    known.entry(key).or_insert(decisions.len());
                }
                decisions.push(decision);
            }
            Ok(_) => batch.leave_out(name, "It is not a decision record."),
            Err(error) => batch.leave_out_unreadable(&name, &error),
        }
    }
    let stated =
        |decision: &Decision| status(&mut batch, &decision.name, &decision.field("status").unwrap_or_default());
    let statuses: Vec<_> = decisions.iter().map(stated).collect();
    let (mut successors, mut predecessors) = (HashMap::new(), HashMap::new());
    for (at, decision) in decisions.iter().enumerate() {
        let newer = decision.named_after(&["superseded by", "superceded by", "replaced by"], &known);
        let older = decision.named_after(&["supersedes", "supercedes", "replaces"], &known);
        let pairs = newer.into_iter().map(|new| (at, new)).chain(older.into_iter().map(|old| (old, at)));
        for (old, new) in pairs.filter(|(old, new)| old != new) {
            predecessors.entry(new).or_insert(old);
            // A proposal retires nothing yet.
            if statuses[old] == AdrStatus::Superseded
                || matches!(statuses[new], AdrStatus::Accepted | AdrStatus::Superseded)
            {
                successors.entry(old).or_insert(new);
            }
        }
    }
    for (at, decision) in decisions.iter().enumerate() {
        let [successor, predecessor] =
            [&successors, &predecessors].map(|links| links.get(&at).map(|other| &decisions[*other].name));
        let status = if successor.is_some() { AdrStatus::Superseded } else { statuses[at] };
        if status == AdrStatus::Superseded && successor.is_none() {
            batch.leave_out(format!("the successor of {}", decision.name), "It is not among the records.");
        }
        let date = batch.time(&decision.name, decision.field("date").as_deref()).or(date_in(&decision.stem));
        let labels: Vec<_> =
            decision.field("tags").iter().flat_map(|list| list.split(',')).map(str::to_owned).collect();
        let mut front = carried(&decision.front, &["id", "title", "status", "date", "tags"]);
        extend(
            &mut front,
            json!({
                "title": decision.title(), "status": status, "source_id": decision.stem, "date": date.map(Time::day),
                "tags": tags(&labels), "superseded_by": successor, "supersedes": predecessor,
                "source_status": decision.key("status").filter(|typed| typed.parse() != Ok(status)),
            }),
        );
        match document(front, decision.body.source().to_owned()) {
            Ok(doc) => {
                let wanted = decision.number.filter(|number| *number > 0).map(|number| Id::new(Kind::Adr, number));
                batch.records.push(Record { name: decision.name.clone(), kind: Kind::Adr, status: None, doc, wanted });
            }
            Err(error) => batch.leave_out(&decision.name, error.message),
        }
    }
    Ok(batch)
}

/// log4brains starts its names with the day.
fn date_in(stem: &str) -> Option<Time> {
    let compact = || format!("{}-{}-{}", stem.get(..4)?, stem.get(4..6)?, stem.get(6..8)?).parse().ok();
    stem.get(..10).and_then(|start| start.parse().ok()).or_else(compact)
}

/// The number that text such as `0005-use-x` or `[ADR 5]` starts with, and what follows it.
fn numbered(text: &str) -> Option<(u32, &str)> {
    let is_filler = |c: char| "[(*_`:#- ".contains(c);
    let text = text.trim_start_matches(is_filler);
    let text = if text.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("adr")) { &text[3..] } else { text };
    let text = text.trim_start_matches(is_filler);
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = Some(&text[..text.len() - rest.len()]).filter(|digits| digits.len() < 6)?;
    Some((digits.parse().ok()?, rest)).filter(|_| !rest.starts_with(char::is_alphabetic))
}

impl Decision {
    fn parse(stem: String, name: String, source: &str) -> Result<Self> {
        let source = source.trim_start_matches('\u{feff}');
        let (front, body) = if source.trim_start().starts_with("---") {
            let doc = Document::parse(source)?;
            let mut front = doc.front().values().clone();
            front.insert("tags".into(), Fields(&doc).list("tags")?.join(",").into());
            (front, doc.body().clone())
        } else {
            (Map::new(), Body::parse(source.to_owned())?)
        };
        let number = numbered(&stem).filter(|_| date_in(&stem).is_none()).map(|(number, _)| number);
        Ok(Self { number, stem, name, front, body })
    }

    /// An ADR cannot be removed again, so a changelog or a guide must not pass for one.
    fn is_record(&self) -> bool {
        self.number.is_some() || date_in(&self.stem).is_some() || self.field("status").is_some()
    }

    fn title(&self) -> String {
        let lines: Vec<_> = self.body.preamble().lines().collect();
        let heading = lines.iter().find_map(|line| line.strip_prefix("# "));
        let underlined = || lines.windows(2).find(|pair| pair[1].starts_with("==")).map(|pair| pair[0]);
        let title = self.key("title").unwrap_or_else(|| heading.or_else(underlined).unwrap_or(&self.stem).to_owned());
        let unnumbered = numbered(&title).and_then(|(_, rest)| {
            rest.trim_start().strip_prefix(['.', ':', '-', '–', '—']).filter(|rest| rest.starts_with(' '))
        });
        text::one_line(unnumbered.unwrap_or(&title))
    }

    fn key(&self, name: &str) -> Option<String> {
        let (_, value) = self.front.iter().find(|(key, _)| key.replace(['_', '-'], " ").eq_ignore_ascii_case(name))?;
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let values: Vec<_> = values.iter().filter(|value| !value.is_null()).map(plain).collect();
        Some(values.join("\n")).filter(|text| !text.is_empty())
    }

    /// From the front matter, a line such as `* Status: accepted` or a table row under the title, or a section.
    fn field(&self, name: &str) -> Option<String> {
        let is_markup = |c: char| "*-_|>".contains(c) || c.is_whitespace();
        let labelled = |line: &str| {
            let (label, value) = line.trim_start_matches(is_markup).split_once([':', '|'])?;
            let value = value.split("<!--").next()?.trim_matches(is_markup);
            (label.trim_matches(is_markup).eq_ignore_ascii_case(name) && !value.is_empty()).then(|| value.to_owned())
        };
        let section = || {
            let is_text = |line: &&str| !line.trim().is_empty() && !line.starts_with("<!--");
            self.body.prose(name)?.lines().find(is_text).map(|line| labelled(line).unwrap_or_else(|| line.to_owned()))
        };
        self.key(name).or_else(|| self.body.preamble().lines().find_map(labelled)).or_else(section)
    }

    /// The decisions that lines such as `Superseded by [5. Use X](0005-use-x.md)` name, in the status or the links.
    fn named_after(&self, phrases: &[&str], known: &HashMap<String, usize>) -> Vec<usize> {
        let places = [
            self.field("status"),
            self.body.prose("Status"),
            self.body.prose("Links"),
            Some(self.body.preamble().into()),
        ];
        let lines = places.iter().flatten().flat_map(|text| text.lines()).map(str::to_lowercase);
        let mentions = lines.filter_map(|line| {
            let line = line.trim_start_matches(['*', '-', '_', ' ']);
            phrases.iter().find_map(|phrase| line.strip_prefix(phrase)).map(str::to_owned)
        });
        let keys: Vec<_> = phrases.iter().filter_map(|phrase| self.key(phrase)).collect();
        let find = |mention: String| {
            let words = mention.split(|c: char| c.is_whitespace() || "[]()<>/#`".contains(c));
            let stems = words.map(|word| word.trim_end_matches(".md")).filter(|stem| stem.parse::<u32>().is_err());
            stems
                .filter_map(|stem| known.get(stem))
                .next()
                .or_else(|| known.get(&numbered(&mention)?.0.to_string()))
                .copied()
        };
        mentions.chain(keys.iter().flat_map(|list| list.lines()).map(str::to_lowercase)).filter_map(find).collect()
    }
}
