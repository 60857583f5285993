//! What a session is begun with, and why it may have to be begun again.

use crate::format::Key;
use crate::format::signature::Signed;

/// What a session starts with, which is all that outlives one that has to be begun again.
#[derive(Clone, Default)]
pub struct Attempt {
    pub locking: Locking,
    pub lost_races: u32,
    pub signature: Option<Signed>,
    /// The tree of the worktree's code, once it has been hashed.
    pub code: Option<String>,
    /// The hand edits that were recorded.
    pub recorded: Vec<Key>,
}

/// The folder's lock always comes before the writers' turn.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Locking {
    #[default]
    Nothing,
    /// The turn is taken only to move the branch.
    Folder,
    FolderAndTurn,
}

/// Why a session has to be begun again.
#[derive(Clone, Copy, PartialEq)]
pub enum Setback {
    NeedsLock,
    NeedsCode,
    LostRace,
}
