//! What the rules are shown.

use crate::error::Result;
use crate::format::{Entity, Id};

/// One entity before and after a commit.
#[derive(Clone, Debug)]
pub struct Change {
    pub before: Option<Entity>,
    pub after: Option<Entity>,
}

/// What a commit says about itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Intent {
    pub has_reason: bool,
    pub is_import: bool,
    /// Whether it replays what another history held.
    pub is_adoption: bool,
    pub is_undo: bool,
    /// Whether it comes from running a criterion's command.
    pub is_proof: bool,
    pub is_submission: bool,
    pub is_approval: bool,
    /// Whether it finishes a ticket whose work the target holds.
    pub is_landing: bool,
}

/// The workspace as it is after the change.
pub trait World {
    /// `None` if the entity is absent or unreadable.
    fn find(&self, id: Id) -> Result<Option<Entity>>;
}
