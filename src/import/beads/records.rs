//! The records of beads, as an export or a backup holds them.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::Result;
use crate::format::{Kind, Status};
use crate::import::files::read_lines;
use crate::import::statuses::{Standing, letters};

/// The kinds of record with which beads runs its agents. Nobody should be offered one as work.
const MACHINERY: [&str; 8] = [
    "event",
    "agent",
    "message",
    "gate",
    "rig",
    "role",
    "merge-request",
    "molecule",
];

#[derive(Deserialize)]
pub(super) struct Issue {
    pub id: String,
    pub title: Option<String>,
    pub status: Option<String>,
    pub issue_type: Option<String>,
    pub priority: Option<u8>,
    pub description: Option<String>,
    pub design: Option<String>,
    pub acceptance_criteria: Option<String>,
    pub notes: Option<String>,
    pub assignee: Option<String>,
    pub owner: Option<String>,
    pub created_by: Option<String>,
    pub created_at: Option<String>,
    pub updated_at: Option<String>,
    pub closed_at: Option<String>,
    pub close_reason: Option<String>,
    pub due_at: Option<String>,
    pub defer_until: Option<String>,
    pub external_ref: Option<String>,
    pub estimated_minutes: Option<i64>,
    pub labels: Option<Vec<String>>,
    pub dependencies: Option<Vec<Dependency>>,
    pub comments: Option<Vec<Comment>>,
    pub comment_count: Option<usize>,
    #[serde(flatten)]
    pub unmapped: Map<String, Value>,
}

#[derive(Deserialize)]
struct Label {
    issue_id: String,
    label: String,
}

#[derive(Deserialize)]
pub(super) struct Dependency {
    issue_id: Option<String>,
    pub depends_on_id: String,
    pub r#type: String,
}

#[derive(Deserialize)]
pub(super) struct Comment {
    issue_id: Option<String>,
    pub author: Option<String>,
    pub created_at: Option<String>,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    Parent,
    Blocks,
    BlocksUnlessFailed,
    WaitsForChildren,
    Other,
}

impl Dependency {
    /// Agents write their own spellings, and beads stores them.
    pub fn link(&self) -> Link {
        match letters(&self.r#type).as_str() {
            "parentchild" | "parent" | "childof" => Link::Parent,
            "blocks" | "blockedby" | "dependson" => Link::Blocks,
            "conditionalblocks" => Link::BlocksUnlessFailed,
            "waitsfor" => Link::WaitsForChildren,
            _ => Link::Other,
        }
    }
}

impl Issue {
    pub fn targets(&self, link: Link) -> impl Iterator<Item = &str> {
        let links = self
            .dependencies
            .iter()
            .flatten()
            .filter(move |it| it.link() == link);
        links.map(|it| it.depends_on_id.as_str())
    }

    pub fn is_open(&self) -> bool {
        let standing = self.status.as_deref().and_then(Standing::named);
        self.status.as_deref() != Some("tombstone")
            && standing.is_none_or(|it| it.status() != Status::Done)
    }

    /// What it becomes, or why it does not.
    pub fn kind(&self) -> Result<Kind, String> {
        match (self.status.as_deref(), self.issue_type.as_deref()) {
            (Some("tombstone"), _) => Err("It was deleted in beads.".to_owned()),
            (_, Some(other)) if MACHINERY.contains(&other) => {
                Err(format!("Records of type {other} are not work."))
            }
            (_, Some("epic")) => Ok(Kind::Epic),
            _ => Ok(Kind::Ticket),
        }
    }
}

/// The rows of one of a backup's tables, by the issue that each belongs to.
fn table<T: DeserializeOwned>(
    file: &Path,
    name: &str,
    owner: impl Fn(&T) -> Option<String>,
) -> Result<HashMap<String, Vec<T>>> {
    let mut rows: HashMap<String, Vec<T>> = HashMap::new();
    let places = [
        file.with_file_name("backup").join(name),
        file.with_file_name(name),
    ];
    if let Some(place) = places.iter().find(|place| place.is_file()) {
        for row in read_lines(place)? {
            rows.entry(owner(&row).unwrap_or_default())
                .or_default()
                .push(row);
        }
    }
    Ok(rows)
}

/// `bd backup` writes a file for each table. An export lacks the comments, and the backup's own
/// issues lack all three.
pub(super) fn join_tables(file: &Path, issues: &mut HashMap<String, Issue>) -> Result<()> {
    let mut comments = table(file, "comments.jsonl", |row: &Comment| row.issue_id.clone())?;
    for (id, issue) in issues
        .iter_mut()
        .filter(|(_, issue)| issue.comments.as_ref().is_none_or(Vec::is_empty))
    {
        issue.comments = comments.remove(id);
    }
    // An export may be newer than the backup below it, so its own labels and links stand.
    if file.with_file_name("dependencies.jsonl").is_file() {
        let mut labels = table(file, "labels.jsonl", |row: &Label| {
            Some(row.issue_id.clone())
        })?;
        let mut links = table(file, "dependencies.jsonl", |row: &Dependency| {
            row.issue_id.clone()
        })?;
        for (id, issue) in issues {
            let labels = labels.remove(id).into_iter().flatten().map(|row| row.label);
            issue.labels.get_or_insert_with(|| labels.collect());
            issue
                .dependencies
                .get_or_insert_with(|| links.remove(id).unwrap_or_default());
        }
    }
    Ok(())
}
