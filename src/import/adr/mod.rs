//! Folders of decision records in the styles of adr-tools, MADR and log4brains. Bodies are not
//! changed.

mod decision;
mod page;
mod relations;
mod wording;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use self::decision::{Decision, date_in};
use self::relations::Known;
use self::wording::{Stated, is_retired, without_targets};
use super::batch::UNKNOWN_STATUS;
use super::files::{files_under, is_markdown, read_markdown};
use super::{Batch, Record, carried, document, extend};
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{AdrStatus, Id, Kind, Time, tags};

/// From the lines of each place that states one. Freezing cannot be undone, so what is unsure stays
/// proposed.
pub(super) fn status(batch: &mut Batch, owner: &str, places: &[Vec<String>]) -> AdrStatus {
    let first = places
        .iter()
        .flatten()
        .next()
        .map(|line| without_targets(line))
        .unwrap_or_default();
    let map = &batch.status_map;
    if first.is_empty()
        && let Some(mapped) = map.decision("")
    {
        return mapped;
    }
    let read = |(at, line): (usize, &String)| {
        let shown = without_targets(line);
        let first_word = shown
            .split(|c: char| !c.is_alphabetic())
            .find(|word| !word.is_empty());
        let mapped =
            first_word.and_then(|word| map.decision(&shown).or_else(|| map.decision(word)));
        match (mapped, wording::read(line)) {
            (Some(status), _) => Stated::Plainly(status),
            // Further lines are a history or a remark, and a remark may begin with any word.
            (_, Stated::Plainly(_)) if at > 0 && !wording::is_entry(line) => Stated::Unclear,
            (_, stated) => stated,
        }
    };
    let read = |lines: &Vec<String>| Vec::from_iter(lines.iter().enumerate().map(read));
    let readings = Vec::from_iter(places.iter().map(read));

    let mut remark = |why: String| batch.leave_out(format!("the status of {owner}"), why);
    let mut statuses = Vec::new();
    for stated in readings {
        let plain = stated.iter().filter_map(|stated| match stated {
            Stated::Plainly(status) => Some(*status),
            Stated::InPart => Some(AdrStatus::Accepted),
            Stated::Unclear => None,
        });
        // A decision's statuses only advance.
        let latest = plain.max();
        if latest == Some(AdrStatus::Accepted) && stated.contains(&Stated::InPart) {
            remark("It is superseded only in part, and so stays accepted.".to_owned());
        }
        statuses.extend(latest);
    }

    statuses.sort();
    statuses.dedup();
    match statuses[..] {
        [only] => return only,
        [.., latest] if is_retired(latest) => {
            remark(format!(
                "It states several, and became {latest}, the latest."
            ));
            return latest;
        }
        [_, _, ..] => remark("It says both proposed and accepted, and became proposed.".to_owned()),
        [] if first.is_empty() => remark("It has none, and became proposed.".to_owned()),
        // All that early versions of adr-tools leave under the heading.
        [] if first.to_lowercase().starts_with("supersedes")
            && first.contains(char::is_numeric) =>
        {
            return AdrStatus::Accepted;
        }
        [] => remark(format!(
            "'{}' became proposed.{UNKNOWN_STATUS}",
            text::clipped(&first, 60)
        )),
    }
    AdrStatus::Proposed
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

pub fn read(path: &Path, mut batch: Batch) -> Result<Batch> {
    let (decisions, known) = read_decisions(&folder(path), &mut batch)?;

    let mut statuses = Vec::new();
    for decision in &decisions {
        batch.file = Some(decision.file.clone());
        statuses.push(status(
            &mut batch,
            &decision.name,
            &decision.status_statements(),
        ));
    }

    let succession = Succession::of(&decisions, &statuses, &known, &mut batch);
    let name_of = |index: &usize| decisions[*index].name.as_str();
    for (index, decision) in decisions.iter().enumerate() {
        let successor = succession.successors.get(&index).map(name_of);
        let predecessor = succession.predecessors.get(&index).map(name_of);
        batch.file = Some(decision.file.clone());
        let mut status = statuses[index];
        if let Some(successor) = successor.filter(|_| status != AdrStatus::Superseded) {
            let why = format!("It says {status}, but {successor} supersedes it.");
            batch.leave_out(format!("the status of {}", decision.name), why);
            status = AdrStatus::Superseded;
        }
        add_record(&mut batch, decision, status, successor, predecessor);
    }
    Ok(batch)
}

fn read_decisions(folder: &Path, batch: &mut Batch) -> Result<(Vec<Decision>, Known)> {
    const NO_RECORD: &str = "It is not a decision record.";
    let mut decisions = Vec::new();
    let mut known = Known::default();

    for (name, file) in files_under(folder)? {
        let stem = file
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        batch.file = Some(name.clone());
        let key = stem.to_lowercase();
        let words = key
            .trim_start_matches("adr")
            .trim_matches(|c: char| !c.is_alphabetic());
        if !is_markdown(&name) || ["readme", "index", "template", "adr-template"].contains(&words) {
            batch.leave_out(name, NO_RECORD);
            continue;
        }

        let unique = if known.has_stem(&stem) {
            name.clone()
        } else {
            stem.clone()
        };
        match read_markdown(&file)
            .and_then(|text| Decision::parse(stem, unique, name.clone(), &text))
        {
            Ok(decision) if decision.is_record() => {
                known.add(decisions.len(), &decision);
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
    fn of(
        decisions: &[Decision],
        statuses: &[AdrStatus],
        known: &Known,
        batch: &mut Batch,
    ) -> Self {
        let mut succession = Self::default();
        for (index, decision) in decisions.iter().enumerate() {
            batch.file = Some(decision.file.clone());
            let mut relations = known.relations_of(index, decision);
            for newer in &relations.newer {
                succession.link(index, *newer, statuses);
            }
            for older in &relations.older {
                succession.link(*older, index, statuses);
            }

            relations.newer.sort();
            relations.newer.dedup();
            if relations.newer.len() > 1 {
                let what = format!("the successors of {}", decision.name);
                batch.leave_out(what, "It names several, and is linked to the first.");
            }
            for line in relations.unclear {
                let what = format!("'{}' in {}", text::clipped(&line, 60), decision.name);
                batch.leave_out(
                    what,
                    "It does not plainly supersede a whole record, so it makes no link.",
                );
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
                file: Some(decision.file.clone()),
            });
        }
        Err(error) => batch.leave_out(&decision.name, error.message),
    }
}
