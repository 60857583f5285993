//! Weighing the clues to a ticket's files. Pure.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::clues::{Clues, squeezed};
use crate::workspace::index::Precedent;

/// The chance that each kind of clue is right. A clue that fits several files is shared by them.
const NAMED: f64 = 0.7;
const IN_NAMED_FOLDER: f64 = 0.5;
const HAS_IDENTIFIER: f64 = 0.45;
const NAME_IN_TITLE: f64 = 0.4;
const NAME_IN_TEXT: f64 = 0.1;

/// How many of the most alike tickets vote for their files.
const VOTERS: usize = 10;
/// A vote for no file, so that a faint likeness alone predicts nothing.
const ABSTENTION: f64 = 0.03;

/// A clue that fits more files than this says nothing.
const MOST_FITS: usize = 20;
const LEAST_CHANCE: f64 = 0.25;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LikelyFile {
    pub path: String,
    /// Between 0 and 1.
    pub chance: f64,
    /// The strongest clue.
    pub why: String,
}

struct Evidence {
    /// The chance that every clue is wrong.
    doubt: f64,
    strongest: (f64, String),
}

#[derive(Default)]
pub(super) struct Chances(BTreeMap<String, Evidence>);

impl Chances {
    /// One clue, which fits these files.
    fn add(&mut self, files: &[&str], chance: f64, why: impl Fn() -> String) {
        if files.len() > MOST_FITS {
            return;
        }
        let chance = chance / files.len() as f64;
        for &file in files {
            let evidence = self.0.entry(file.to_owned()).or_insert(Evidence {
                doubt: 1.0,
                strongest: (0.0, String::new()),
            });
            evidence.doubt *= 1.0 - chance;
            if chance > evidence.strongest.0 {
                evidence.strongest = (chance, why());
            }
        }
    }

    pub fn add_changed(&mut self, files: &[String]) {
        for file in files {
            self.add(&[file], 1.0, || "its commits changed it".to_owned());
        }
    }

    /// `files` are those of the project. A path may lack its first folders.
    pub fn add_paths(&mut self, clues: &Clues, files: &[String]) {
        let those = |fits: &dyn Fn(&str) -> bool| {
            Vec::from_iter(files.iter().map(String::as_str).filter(|file| fits(file)))
        };
        for path in &clues.paths {
            let ending = format!("/{path}");
            let mut named = those(&|file| file == path);
            if named.is_empty() {
                named = those(&|file| file.ends_with(&ending));
            }
            self.add(&named, NAMED, || "the ticket names it".to_owned());

            let folder = format!("{}/", path.trim_end_matches('/'));
            let inside = those(&|file| file.starts_with(&folder));
            self.add(&inside, IN_NAMED_FOLDER, || format!("it is in {folder}"));
        }
    }

    /// Files that are called after words of the ticket.
    pub fn add_names(&mut self, clues: &Clues, files: &[String]) {
        let mut namesakes = BTreeMap::<String, Vec<&str>>::new();
        for file in files {
            let name = name_of(file);
            if clues.names.contains(&name) {
                namesakes.entry(name).or_default().push(file);
            }
        }
        for (name, files) in namesakes {
            let (chance, place) = if clues.title_names.contains(&name) {
                (NAME_IN_TITLE, "title")
            } else {
                (NAME_IN_TEXT, "text")
            };
            self.add(&files, chance, || {
                format!("the ticket's {place} has its name")
            });
        }
    }

    pub fn add_identifier(&mut self, identifier: &str, files: &[&str]) {
        // Its definition, its callers and its test often change together.
        let chance = HAS_IDENTIFIER * (files.len() as f64).sqrt();
        self.add(files, chance, || format!("it has {identifier}"));
    }

    pub fn add_precedents(&mut self, precedents: &[Precedent]) {
        let voters = &precedents[..precedents.len().min(VOTERS)];
        let weight = |voter: &Precedent| voter.likeness.powi(2);
        let all_votes = ABSTENTION + voters.iter().map(weight).sum::<f64>();

        let mut votes = BTreeMap::new();
        for voter in voters {
            // A sweeping change says less about each of its files.
            let spread = (voter.files.len() as f64 / 10.0).sqrt().max(1.0);
            for file in &voter.files {
                votes.entry(file).or_insert((0.0, voter.id)).0 += weight(voter) / spread;
            }
        }
        for (file, (votes, voter)) in votes {
            let why = || format!("{voter}, a similar ticket, changed it");
            self.add(&[file], votes / all_votes, why);
        }
    }

    /// Those that are worth naming, the likeliest first.
    pub fn best(self) -> Vec<LikelyFile> {
        let likely = self.0.into_iter().map(|(path, evidence)| LikelyFile {
            path,
            chance: 1.0 - evidence.doubt,
            why: evidence.strongest.1,
        });
        let mut likely = Vec::from_iter(likely.filter(|file| file.chance >= LEAST_CHANCE));
        likely.sort_by(|one, other| other.chance.total_cmp(&one.chance));
        likely
    }
}

/// What a file is called, without its extensions. `auth/mod.rs` is called after its folder.
fn name_of(file: &str) -> String {
    let mut parts = file.rsplit('/');
    let last = parts.next().unwrap_or_default();
    let stem = last.split('.').next().unwrap_or_default();
    match (stem, parts.next()) {
        ("mod" | "index" | "__init__", Some(folder)) => squeezed(folder),
        _ => squeezed(stem),
    }
}
