//! Three-way merges of workspace files, by field. Pure.
//!
//! "Theirs" is the side already on the branch or the remote. Where both sides changed one thing, theirs stands and
//! ours is reported as a clash, so that no conflict marker is ever written.

mod body;
mod front;
mod units;

pub use body::{lines, with_box};

use crate::error::Result;
use crate::format::markdown::Document;
use crate::format::{Adr, Entity, Status, section};
use crate::rules;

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
            Self::Key(key) => doc.front().scalar(key).or_else(|| Some(doc.front().get(key)?.to_string())),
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

/// `base` is `None` when the two sides share no earlier version.
pub fn entity(base: Option<&Entity>, ours: &Entity, theirs: &Entity, twins: Twins) -> Result<Merged> {
    if let (Some(our_adr), Some(their_adr)) = (ours.adr(), theirs.adr())
        && !base.and_then(Entity::adr).is_some_and(Adr::is_frozen)
    {
        if their_adr.is_frozen() {
            return newly_frozen(base, theirs, ours);
        } else if our_adr.is_frozen() {
            return newly_frozen(base, ours, theirs);
        }
    }
    let mut merged = Merged { doc: theirs.doc().clone(), status: theirs.status(), clashes: Vec::new() };
    front::merge(&mut merged, base, ours, theirs, |_| true)?;
    body::merge(&mut merged, base.map(|base| base.doc().body()), ours.doc().body(), twins)?;
    Ok(merged)
}

/// Accepting an ADR beats editing it. The other side still brings its links and errata.
fn newly_frozen(base: Option<&Entity>, frozen: &Entity, other: &Entity) -> Result<Merged> {
    let mut merged = Merged { doc: frozen.doc().clone(), status: None, clashes: Vec::new() };
    front::merge(&mut merged, base, other, frozen, |key| !Adr::is_decision_key(key))?;
    let errata: Vec<_> = rules::lost_entries(other, frozen).into_iter().cloned().collect();
    merged.doc.append_entries(section::ERRATA, &errata)?;
    let agrees_with =
        |version: &Entity| version.adr().zip(other.adr()).is_some_and(|(a, b)| rules::same_decision(a, b));
    if !agrees_with(frozen) && !base.is_some_and(agrees_with) {
        merged.clashes.push(Clash { field: Field::Text, other: other.doc().to_string() });
    }
    Ok(merged)
}

enum Pick {
    Ours,
    Theirs,
    /// Both sides changed it, differently.
    Neither,
}

fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Pick {
    if ours == base || ours == theirs {
        Pick::Theirs
    } else if theirs == base {
        Pick::Ours
    } else {
        Pick::Neither
    }
}
