//! Which path holds what. Paths are relative to the branch's root and use `/`.

use std::fmt;

use super::{Id, Kind, Status};

pub const FOLDER: &str = ".runnrr";
pub const SETTINGS: &str = "runnrr.yml";
pub const CONTEXT: &str = "context";
pub const CONVENTIONS: &str = "context/conventions.md";
pub const WORKFLOWS: &str = "workflows";
pub const PROMPTS: &str = "prompts";
pub const CLASHES: &str = "clashes";
pub const README: &str = "README.md";
/// These three are the tool's own. With a dot, they never reach the folder.
pub const REQUESTS: &str = ".requests";
pub const SIGNATURES: &str = ".signatures";
pub const FORGE: &str = ".forge";
pub const DONE: &str = "tickets/done";

/// What a file is, wherever it stands: an entity keeps its key when it moves between folders.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Entity(Id),
    File(String),
}

impl Key {
    pub fn of(path: &str) -> Self {
        id_at(path).map_or_else(|| Self::File(path.to_owned()), Self::Entity)
    }

    pub fn id(&self) -> Option<Id> {
        match self {
            Self::Entity(id) => Some(*id),
            Self::File(_) => None,
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entity(id) => id.fmt(f),
            Self::File(path) => f.write_str(path),
        }
    }
}

pub fn top_folder(kind: Kind) -> &'static str {
    match kind {
        Kind::Ticket => "tickets",
        Kind::Epic => "epics",
        Kind::Adr => "adrs",
    }
}

fn folder(kind: Kind, status: Option<Status>) -> String {
    match status {
        Some(status) => format!("{}/{status}", top_folder(kind)),
        None => top_folder(kind).to_owned(),
    }
}

/// Every folder that holds this kind.
pub fn folders(kind: Kind) -> Vec<String> {
    match kind {
        Kind::Ticket => Status::ALL
            .iter()
            .map(|status| folder(kind, Some(*status)))
            .collect(),
        _ => vec![folder(kind, None)],
    }
}

/// From 1000 on, files sit in a subfolder by hundreds, so that a commit rewrites only small trees.
fn sharded(folder: String, number: u32) -> String {
    if number < 1000 {
        folder
    } else {
        format!("{folder}/{}xx", number / 100)
    }
}

/// Where we put an entity. Only tickets have a status.
pub fn path_of(id: Id, status: Option<Status>) -> String {
    format!("{}/{id}.md", sharded(folder(id.kind, status), id.number))
}

/// The folders in which we put this number.
pub fn homes(kind: Kind, number: u32) -> impl Iterator<Item = String> {
    folders(kind)
        .into_iter()
        .map(move |folder| sharded(folder, number))
}

pub fn id_of_name(name: &str) -> Option<Id> {
    let (stem, extension) = name.rsplit_once('.')?;
    let is_entity = extension.eq_ignore_ascii_case("md")
        && stem.starts_with(char::is_alphabetic)
        && !stem.ends_with(' ');
    if is_entity { Id::parse(stem) } else { None }
}

/// The entity that a path holds: a file named by its id, anywhere under its kind's or status's
/// folder.
pub fn id_at(path: &str) -> Option<Id> {
    let id = id_of_name(path.rsplit_once('/')?.1)?;
    let placed = match id.kind {
        Kind::Ticket => status_at(path).is_some(),
        kind => is_under(path, top_folder(kind)),
    };
    if placed && is_safe(path) {
        Some(id)
    } else {
        None
    }
}

pub fn status_at(path: &str) -> Option<Status> {
    let (folder, _) = path.strip_prefix("tickets/")?.split_once('/')?;
    Status::ALL
        .iter()
        .copied()
        .find(|status| status.as_str() == folder)
}

pub fn is_under(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.starts_with('/'))
}

/// Whether a path stays inside the folder on every platform, and is no dot file such as `.git`.
pub fn is_safe(path: &str) -> bool {
    let is_plain = |name: &str| {
        (1..=200).contains(&name.len())
            && !name.starts_with('.')
            && !name.eq_ignore_ascii_case("git~1")
            && !name.contains(|c: char| c.is_control() || matches!(c, '\\' | ':'))
    };
    path.split('/').all(is_plain)
}

/// Whether the path is a context, prompt or workflow file, which people may add and remove.
pub fn is_document(path: &str) -> bool {
    let has = |folder, extension| {
        is_under(path, folder) && path.to_ascii_lowercase().ends_with(extension)
    };
    is_safe(path) && (has(CONTEXT, ".md") || has(PROMPTS, ".md") || has(WORKFLOWS, ".xmd"))
}

/// Whether, under a policy, a change of this file can be a person's decision.
pub fn is_governed(path: &str) -> bool {
    path == SETTINGS || is_under(path, PROMPTS)
}

/// Whether a new file at this path belongs on the branch. Anything else in the folder is left
/// alone.
pub fn is_recordable(path: &str) -> bool {
    path == SETTINGS || id_at(path).is_some() || is_document(path)
}

/// The path as people see it from the top of their worktree.
pub fn in_folder(path: &str) -> String {
    format!("{FOLDER}/{path}")
}

pub fn serialize_in_folder<S: serde::Serializer>(
    path: &str,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&in_folder(path))
}
