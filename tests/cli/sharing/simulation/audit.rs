//! The invariants of executable criteria. They are judged from the files, with none of the product's code.

use std::collections::{BTreeMap, BTreeSet};

use super::code::{self, FEATURES};
use crate::sandbox::Repo;

/// What a step was, as far as the invariants care.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// It may have brought changes from other clones, which have other code.
    Sync,
    WithReason,
    WithoutReason,
    Reverify,
}

struct Criterion {
    feature: &'static str,
    is_waived: bool,
    /// Such as `exit 0 on tree 4b825d…`.
    evidence: Option<String>,
}

impl Criterion {
    fn is_proven(&self) -> bool {
        !self.is_waived
            && self
                .evidence
                .as_ref()
                .is_some_and(|evidence| evidence.starts_with("exit 0 "))
    }
}

#[derive(Default)]
struct Ticket {
    /// Done, and not cancelled.
    is_finished: bool,
    /// Only the executable ones.
    criteria: Vec<Criterion>,
}

impl Ticket {
    fn parse(text: &str) -> Self {
        let lines: Vec<_> = text.lines().collect();
        let is_finished =
            lines.contains(&"status: done") && !lines.contains(&"resolution: cancelled");

        let mut criteria = Vec::new();
        for (position, line) in lines.iter().enumerate() {
            let Some(text) = line.strip_prefix("- [ ] ").or(line.strip_prefix("- [x] ")) else {
                continue;
            };
            let Some(feature) = FEATURES
                .into_iter()
                .find(|feature| code::criterion(feature) == text)
            else {
                continue;
            };

            let mut criterion = Criterion {
                feature,
                is_waived: false,
                evidence: None,
            };
            for note in lines[position + 1..]
                .iter()
                .map_while(|line| line.strip_prefix("  - "))
            {
                criterion.is_waived |= note.starts_with("waived: ");
                if let Some(evidence) = note.strip_prefix("evidence: ") {
                    criterion.evidence = evidence.split(", ").next().map(str::to_owned);
                }
            }
            criteria.push(criterion);
        }
        Self {
            is_finished,
            criteria,
        }
    }

    fn has(&self, feature: &str) -> bool {
        self.criteria
            .iter()
            .any(|criterion| criterion.feature == feature)
    }

    /// A feature that it requires, and that is broken in this clone.
    fn broken_feature(&self, repo: &Repo) -> Option<&'static str> {
        let required = self
            .criteria
            .iter()
            .filter(|criterion| !criterion.is_waived);
        required
            .map(|criterion| criterion.feature)
            .find(|feature| !code::works(repo, feature))
    }
}

fn tickets(repo: &Repo) -> BTreeMap<String, Ticket> {
    let mut tickets = BTreeMap::new();
    for entry in walkdir::WalkDir::new(repo.dir.join(".runnrr/tickets")) {
        let path = entry.unwrap().path().to_owned();
        if path.is_file() {
            let id = path.file_stem().unwrap().to_str().unwrap().to_owned();
            tickets.insert(id, Ticket::parse(&std::fs::read_to_string(path).unwrap()));
        }
    }
    tickets
}

/// What is remembered of a clone from one of its steps to the next.
#[derive(Default)]
struct Memory {
    tickets: BTreeMap<String, Ticket>,
    /// The proven criteria that it removed with no reason, as a ticket's id and a feature.
    removed: BTreeSet<(String, &'static str)>,
}

#[derive(Default)]
pub struct Audit {
    clones: BTreeMap<usize, Memory>,
    /// Collected, so that one fault does not hide the rest of its seed.
    pub faults: Vec<String>,
    pub proofs: usize,
    pub finished_on_proof: usize,
    pub reopened_by_reverify: usize,
}

impl Audit {
    /// Judges what a step did to a clone. `action` names the step in a fault.
    pub fn judge(&mut self, clone: usize, repo: &Repo, step: Step, action: &str) {
        let mut memory = self.clones.remove(&clone).unwrap_or_default();
        let now = tickets(repo);
        let runs = code::runs(repo);
        self.proofs = runs.len();

        let mut faults = Vec::new();
        for (id, after) in &now {
            let before = memory.tickets.remove(id).unwrap_or_default();
            let mut found = Vec::from_iter(invented_evidence(after, &runs));

            match step {
                // Another clone may have given the reason.
                Step::Sync => memory.removed.clear(),
                Step::Reverify => found.extend(self.wrong_verdict(repo, &before, after)),
                Step::WithReason => {}
                Step::WithoutReason => memory.note_removals(id, &before, after),
            }

            if step != Step::Sync && after.is_finished && !before.is_finished {
                self.finished_on_proof +=
                    usize::from(after.criteria.iter().any(Criterion::is_proven));
                if let Some(feature) = after.broken_feature(repo) {
                    found.push(format!("was finished while {feature} is broken"));
                }
                for feature in memory.take_removals(id) {
                    if step == Step::WithoutReason
                        && !after.has(feature)
                        && !code::works(repo, feature)
                    {
                        found.push(format!(
                            "was finished with no reason, after its proof of {feature} was removed"
                        ));
                    }
                }
            }
            faults.extend(found.iter().map(|fault| format!("{action}: {id} {fault}")));
        }

        self.faults.extend(faults);
        memory.tickets = now;
        self.clones.insert(clone, memory);
    }

    /// `reverify` reopens exactly the finished tickets that the code has broken.
    fn wrong_verdict(&mut self, repo: &Repo, before: &Ticket, after: &Ticket) -> Option<String> {
        if !before.is_finished {
            return None;
        }
        match (before.broken_feature(repo), after.is_finished) {
            (Some(feature), true) => Some(format!("stayed finished while {feature} is broken")),
            (None, false) => Some("was reopened while its commands pass".to_owned()),
            (Some(_), false) => {
                self.reopened_by_reverify += 1;
                None
            }
            (None, true) => None,
        }
    }
}

impl Memory {
    fn note_removals(&mut self, id: &str, before: &Ticket, after: &Ticket) {
        for criterion in &before.criteria {
            if criterion.is_proven() && !after.has(criterion.feature) {
                self.removed.insert((id.to_owned(), criterion.feature));
            }
        }
    }

    fn take_removals(&mut self, id: &str) -> Vec<&'static str> {
        FEATURES
            .into_iter()
            .filter(|feature| self.removed.remove(&(id.to_owned(), feature)))
            .collect()
    }
}

/// Evidence names a tree on which that very command ended in that very way.
fn invented_evidence(ticket: &Ticket, runs: &BTreeSet<String>) -> Option<String> {
    for criterion in &ticket.criteria {
        let Some(evidence) = &criterion.evidence else {
            continue;
        };
        let claim = format!("{}: {evidence}", criterion.feature);
        if !runs.contains(&claim) {
            return Some(format!(
                "has evidence of a run that never happened: {claim}"
            ));
        }
    }
    None
}
