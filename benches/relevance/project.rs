//! A real project's tracker, imported.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::shell::{OURS, Place};

pub struct Record {
    pub id: String,
    source_id: String,
    file: String,
    pub text: String,
}

pub struct Project {
    pub name: String,
    pub folder: PathBuf,
    pub place: Place,
    pub records: Vec<Record>,
    home: PathBuf,
    /// Our ids, by the source's.
    ids: BTreeMap<String, String>,
    /// What the source's ids begin with, such as `bd-`.
    prefixes: BTreeSet<String>,
}

pub fn ask(place: &Place, arguments: &str) -> Value {
    serde_json::from_str(&place.run(OURS, &format!("--json {arguments}"))).unwrap()
}

/// `task-007.01` and `BACK-7.1` are one id. Beads' ids are left as they are.
fn spelled_alike(id: &str) -> String {
    let id = id.to_lowercase();
    let Some(number) = id.strip_prefix("task-").or(id.strip_prefix("back-")) else {
        return id;
    };
    let parts = Vec::from_iter(number.split('.').map(|part| part.trim_start_matches('0')));
    format!("task-{}", parts.join("."))
}

fn is_part_of_id(character: char) -> bool {
    character.is_alphanumeric() || "-._".contains(character)
}

/// `None` for a file that no source has an id for, and for what beads' agents made for themselves.
fn record(line: &str) -> Option<Record> {
    let record: Value = serde_json::from_str(line).unwrap();
    let field = |key: &str| record[key].as_str().map(str::to_owned);
    let source_id = spelled_alike(&field("source_id")?);
    let is_work = !["-wisp-", "-mol-", "-eph-"]
        .iter()
        .any(|mark| source_id.contains(mark));
    is_work.then_some(Record {
        id: field("id")?,
        source_id,
        file: field("file")?,
        text: field("text")?,
    })
}

/// Each line of the front matter, with the key that it belongs to.
pub fn keyed_lines(front: &str) -> impl Iterator<Item = (&str, &str)> {
    front.lines().scan("", |key, line| {
        if !line.starts_with(['-', ' ']) {
            *key = line.split(':').next().unwrap();
        }
        Some((*key, line))
    })
}

impl Project {
    pub fn all_in(data: &Path, home: &Path) -> Vec<Self> {
        let folders = std::fs::read_dir(data)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let folders = BTreeSet::from_iter(folders).into_iter();
        folders
            .filter_map(|folder| Self::import(folder, home))
            .collect()
    }

    fn import(folder: PathBuf, home: &Path) -> Option<Self> {
        let sources = [("issues.jsonl", "beads"), ("backlog", "backlog")];
        let (_, source) = sources
            .iter()
            .find(|(name, _)| folder.join(name).exists())?;
        let name = folder.file_name()?.to_str()?.to_owned();
        let place = Place::repository(home, &name);
        place.run(OURS, &format!("import {source} '{}'", folder.display()));

        let records = Vec::from_iter(place.run(OURS, "export").lines().filter_map(record));
        let mut ids = BTreeMap::new();
        let mut prefixes = BTreeSet::new();
        for record in &records {
            ids.entry(record.source_id.clone())
                .or_insert(record.id.clone());
            prefixes.extend(
                record
                    .source_id
                    .split_once('-')
                    .map(|(it, _)| format!("{it}-")),
            );
        }
        Some(Self {
            name,
            folder,
            place,
            records,
            home: home.to_owned(),
            ids,
            prefixes,
        })
    }

    pub fn our_id(&self, source_id: &str) -> Option<&String> {
        self.ids
            .get(&spelled_alike(source_id.trim_end_matches('.')))
    }

    /// The records that a text names by the source's ids.
    pub fn named_in(&self, text: &str) -> BTreeSet<&String> {
        let words = text.split(|character| !is_part_of_id(character));
        words.filter_map(|word| self.our_id(word)).collect()
    }

    fn without_ids(&self, text: &str) -> String {
        let is_id = |word: &str| {
            let word = word.to_lowercase();
            let is_numbered = |prefix| {
                let mut rests = word.split(prefix).skip(1);
                rests.any(|rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()))
            };
            let is_prefixed = self.prefixes.iter().any(|prefix| word.starts_with(prefix));
            is_prefixed || is_numbered("task-") || is_numbered("back-")
        };
        let words = text.split_inclusive(|character| !is_part_of_id(character));
        words
            .map(|word| {
                if is_id(word) {
                    word.trim_start_matches(is_part_of_id)
                } else {
                    word
                }
            })
            .collect()
    }

    /// The file without its foreign ids and without any link but those to a parent or epic.
    pub fn blinded(&self, text: &str) -> String {
        const HIDDEN: [&str; 5] = [
            "blocked_by",
            "related",
            "discovered_from",
            "dependencies",
            "source_id",
        ];
        let (front, body) = text.split_once("\n---\n").unwrap();
        let shown = keyed_lines(front).filter(|(key, _)| !HIDDEN.contains(key));
        let lines = Vec::from_iter(shown.map(|(_, line)| match line.strip_prefix("title:") {
            Some(title) => {
                let title = self.without_ids(title.trim_matches([' ', '\'', '"']));
                format!("title: {}", json!(title))
            }
            None => line.to_owned(),
        }));
        format!("{}\n---\n{}", lines.join("\n"), self.without_ids(body))
    }

    /// A new workspace, with each record as `changed` makes it.
    pub fn copy(&self, purpose: &str, changed: impl Fn(&str) -> String) -> Place {
        let line =
            |it: &Record| format!("{}\n", json!({"file": it.file, "text": changed(&it.text)}));
        let place = Place::repository(&self.home, &format!("{}-{purpose}", self.name));
        place.write(
            "../copy.jsonl",
            &String::from_iter(self.records.iter().map(line)),
        );
        assert_eq!(
            ask(&place, "import runnrr ../copy.jsonl")["left_out"],
            json!([])
        );
        place
    }
}
