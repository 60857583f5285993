//! What the branch keeps of each linked issue: how both sides were at the last sync, and what is held.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Id, Time, layout};

/// What an issue and a ticket have in common, in the spelling of one of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub title: String,
    pub body: String,
    pub labels: BTreeSet<String>,
    pub assignees: Vec<String>,
    pub milestone: Option<String>,
    pub is_closed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HeldComment {
    pub id: u64,
    pub author: String,
    pub text: String,
    pub is_edit: bool,
}

/// What someone without write access has written since the ticket came in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Held {
    pub title: Option<String>,
    pub body: Option<String>,
    pub comments: Vec<HeldComment>,
}

/// Each side has a copy of its own, since neither can spell all that the other can.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IssueRecord {
    pub number: u64,
    pub ticket: Id,
    pub theirs: Facts,
    pub ours: Facts,
    /// A digest of each comment, by its id.
    #[serde(default)]
    pub comments: BTreeMap<u64, String>,
    /// Digests of the log entries that came from the forge, or have gone there.
    #[serde(default)]
    pub shared_entries: BTreeSet<String>,
    #[serde(default)]
    pub held: Held,
    /// Whether the issue was deleted, or moved to another repository.
    #[serde(default)]
    pub is_gone: bool,
    /// Whether the ticket was closed only because its issue was.
    #[serde(default)]
    pub closed_with_issue: bool,
}

/// Which repository the records are of, and who is writing to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bridge {
    /// The forge's own, which outlasts a renaming.
    pub repository: u64,
    /// Only to show. No request is ever sent to it.
    pub url: String,
    pub turn: Option<Turn>,
}

/// One clone's turn to write to the forge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub clone: String,
    pub agent: String,
    pub until: Time,
}

impl Held {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl IssueRecord {
    pub fn folder() -> String {
        format!("{}/issues", layout::FORGE)
    }

    /// Those that hold something are apart, so that the inbox need not read the rest.
    pub fn holding_folder() -> String {
        format!("{}/holding", Self::folder())
    }

    /// Where it is if it holds something, and where otherwise.
    pub fn paths(&self) -> [String; 2] {
        let name = format!("{}.json", self.number);
        [
            format!("{}/{name}", Self::holding_folder()),
            format!("{}/{}xx/{name}", Self::folder(), self.number / 100),
        ]
    }
}

impl Bridge {
    pub fn path() -> String {
        format!("{}/bridge.json", layout::FORGE)
    }
}
