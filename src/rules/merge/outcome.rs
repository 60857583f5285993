//! What a merge gives: a document, and the values that gave way.

use crate::format::markdown::Document;
use crate::format::{Entity, Status};

/// What it means when both sides added the very same log entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Twins {
    /// Two clones each wrote it.
    Distinct,
    /// One edit arrived by two ways.
    Same,
}

/// The part of a file that a clash is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    Status,
    Key(String),
    Section(String),
    /// One box of the named section.
    Box(String),
    /// The whole file.
    Text,
}

impl Field {
    pub fn name(&self) -> &str {
        match self {
            Self::Status => "status",
            Self::Key(name) | Self::Section(name) | Self::Box(name) => name,
            Self::Text => "text",
        }
    }

    /// What an entity has in this place, for people to compare.
    pub fn value_in(&self, entity: &Entity) -> String {
        let doc = entity.doc();
        match self {
            Self::Status => entity.ticket().map(|ticket| ticket.standing().to_owned()),
            Self::Key(key) => doc
                .front()
                .scalar(key)
                .or_else(|| Some(doc.front().get(key)?.to_string())),
            Self::Section(name) | Self::Box(name) => doc.body().prose(name),
            Self::Text => Some(doc.to_string()),
        }
        .unwrap_or_default()
    }
}

/// A value that gave way.
#[derive(Clone, Debug, PartialEq)]
pub struct Clash {
    pub field: Field,
    pub other: String,
}

#[derive(Debug)]
pub struct Merged {
    pub doc: Document,
    pub status: Option<Status>,
    pub clashes: Vec<Clash>,
}
