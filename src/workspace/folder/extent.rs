//! How much of the workspace a folder holds. A worktree that was made for one ticket has no copy of
//! the others, or each would cost as much as the whole workspace.

use std::fs;

use crate::error::{AtPath, Result};
use crate::format::{Id, Key, Kind};
use crate::git::Store;

const FILE: &str = "only-ticket";

#[derive(Clone, Copy)]
pub(super) enum Extent {
    Whole,
    /// Everything but the other tickets.
    OneTicket(Id),
}

impl Extent {
    pub fn of(store: &Store) -> Self {
        // Most worktrees have no such file, and a whole folder is never wrong.
        let text = fs::read_to_string(store.private_file(FILE)).unwrap_or_default();
        Id::parse(&text).map_or(Self::Whole, Self::OneTicket)
    }

    pub fn has(self, key: &Key) -> bool {
        match (self, key.id()) {
            (Self::OneTicket(own), Some(id)) => id == own || id.kind != Kind::Ticket,
            _ => true,
        }
    }

    pub fn has_path(self, path: &str) -> bool {
        matches!(self, Self::Whole) || self.has(&Key::of(path))
    }
}

/// For a worktree that has no folder yet.
pub fn narrow_to(store: &Store, ticket: Id) -> Result<()> {
    let path = store.private_file(FILE);
    store.make_room_for(&path).at(&path)?;
    fs::write(&path, ticket.to_string()).at(&path)
}
