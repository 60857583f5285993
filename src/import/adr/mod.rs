//! Folders of decision records in the styles of adr-tools, MADR and log4brains. Bodies are not
//! changed.

mod decision;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use self::decision::{Decision, date_in};
use super::files::{files_under, is_markdown, read_markdown};
use super::{Batch, Record, carried, document, extend};
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{AdrStatus, Id, Kind, Time, tags};

/// The status that a phrase such as `Superseded by ADR 5` begins with.
pub(super) fn status(batch: &mut Batch, owner: &str, phrase: &str) -> AdrStatus {
    let phrase = phrase.to_lowercase();
    let word = phrase
        .split(|c: char| !c.is_alphabetic())
        .find(|word| !word.is_empty())
        .unwrap_or_default();
    let (status, is_exact) = match word {
        "accepted" | "approved" | "adopted" | "decided" | "implemented" | "supersedes" => {
            (AdrStatus::Accepted, true)
        }
        "proposed" | "pending" | "draft" => (AdrStatus::Proposed, true),
        "deprecated" | "rejected" | "withdrawn" | "obsolete" => (AdrStatus::Deprecated, true),
        "superseded" | "superceded" | "replaced" => (AdrStatus::Superseded, true),
        // What is superseded in part still holds in part.
        "partly" | "partially" | "amended" => (AdrStatus::Accepted, false),
        _ => (AdrStatus::Proposed, false),
    };
    if phrase.trim().is_empty() {
        batch.leave_out(
            format!("the status of {owner}"),
            "It has none, and became proposed.",
        );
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
    const USUAL: &str = "doc/adr docs/adr docs/adrs docs/decisions doc/architecture/decisions docs/architecture/decisions adr";
    let named = read_markdown(&path.join(".adr-dir")).unwrap_or_default();
    let names = named.lines().take(1).chain(USUAL.split(' '));
    names
        .map(|name| path.join(name))
        .find(|inner| inner.is_dir())
        .unwrap_or_else(|| path.to_owned())
}

pub fn read(path: &Path) -> Result<Batch> {
    let mut batch = Batch::default();
    let (decisions, known) = read_decisions(&folder(path), &mut batch)?;

    let mut statuses = Vec::new();
    for decision in &decisions {
        let phrase = decision.field("status").unwrap_or_default();
        statuses.push(status(&mut batch, &decision.name, &phrase));
    }

    let succession = Succession::of(&decisions, &statuses, &known);
    let name_of = |index: &usize| decisions[*index].name.as_str();
    for (index, decision) in decisions.iter().enumerate() {
        let successor = succession.successors.get(&index).map(name_of);
        let predecessor = succession.predecessors.get(&index).map(name_of);
        let status = if successor.is_some() {
            AdrStatus::Superseded
        } else {
            statuses[index]
        };
        add_record(&mut batch, decision, status, successor, predecessor);
    }
    Ok(batch)
}

/// The decisions in a folder, and the index of each by its lower-case stem and by its number.
fn read_decisions(
    folder: &Path,
    batch: &mut Batch,
) -> Result<(Vec<Decision>, HashMap<String, usize>)> {
    const NO_RECORD: &str = "It is not a decision record.";
    let mut decisions = Vec::new();
    let mut known = HashMap::new();

    for (name, file) in files_under(folder)? {
        let stem = file
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let key = stem.to_lowercase();
        let words = key
            .trim_start_matches("adr")
            .trim_matches(|c: char| !c.is_alphabetic());
        if !is_markdown(&name) || ["readme", "index", "template"].contains(&words) {
            batch.leave_out(name, NO_RECORD);
            continue;
        }

        let unique = if known.contains_key(&key) {
            name.clone()
        } else {
            stem.clone()
        };
        match read_markdown(&file).and_then(|text| Decision::parse(stem, unique, &text)) {
            Ok(decision) if decision.is_record() => {
                known.entry(key).or_insert(decisions.len());
                if let Some(number) = decision.number {
                    known.entry(number.to_string()).or_insert(decisions.len());
                }
                decisions.push(decision);
            }
            Ok(_) => batch.leave_out(name, NO_RECORD),
            Err(error) => batch.leave_out_unreadable(&name, &error),
        }
    }
    Ok((decisions, known))
}

/// Which decision replaces which, by their indices.
#[derive(Default)]
struct Succession {
    successors: HashMap<usize, usize>,
    predecessors: HashMap<usize, usize>,
}

impl Succession {
    fn of(decisions: &[Decision], statuses: &[AdrStatus], known: &HashMap<String, usize>) -> Self {
        let mut succession = Self::default();
        for (index, decision) in decisions.iter().enumerate() {
            for newer in
                decision.named_after(&["superseded by", "superceded by", "replaced by"], known)
            {
                succession.link(index, newer, statuses);
            }
            for older in decision.named_after(&["supersedes", "supercedes", "replaces"], known) {
                succession.link(older, index, statuses);
            }
        }
        succession
    }

    fn link(&mut self, old: usize, new: usize, statuses: &[AdrStatus]) {
        if old == new {
            return;
        }
        self.predecessors.entry(new).or_insert(old);

        // A proposal retires nothing yet.
        let was_accepted = matches!(statuses[new], AdrStatus::Accepted | AdrStatus::Superseded);
        if was_accepted || statuses[old] == AdrStatus::Superseded {
            self.successors.entry(old).or_insert(new);
        }
    }
}

fn add_record(
    batch: &mut Batch,
    decision: &Decision,
    status: AdrStatus,
    successor: Option<&str>,
    predecessor: Option<&str>,
) {
    if status == AdrStatus::Superseded && successor.is_none() {
        batch.leave_out(
            format!("the successor of {}", decision.name),
            "It is not among the records.",
        );
    }

    let date = batch
        .time(&decision.name, decision.field("date").as_deref())
        .or(date_in(&decision.stem));
    let labels: Vec<_> = decision
        .field("tags")
        .iter()
        .flat_map(|list| list.split(','))
        .map(str::to_owned)
        .collect();
    let own = json!({
        "title": decision.title(),
        "status": status,
        "source_id": decision.stem,
        "date": date.map(Time::day),
        "tags": tags(&labels),
        "superseded_by": successor,
        "supersedes": predecessor,
        "source_status": decision.key("status").filter(|typed| typed.parse() != Ok(status)),
    });
    let mut front = carried(&decision.front, &["id", "title", "status", "date", "tags"]);
    extend(&mut front, own);

    match document(front, decision.body.source().to_owned()) {
        Ok(doc) => {
            let wanted = decision
                .number
                .filter(|number| *number > 0)
                .map(|number| Id::new(Kind::Adr, number));
            batch.records.push(Record {
                name: decision.name.clone(),
                kind: Kind::Adr,
                status: None,
                doc,
                wanted,
            });
        }
        Err(error) => batch.leave_out(&decision.name, error.message),
    }
}
