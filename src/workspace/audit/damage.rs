//! What the commits that a repair cites did, and whether the repair has undone it.

use crate::error::{Code, Error, Result};
use crate::format::{Entity, Id, Key, Kind, Status};
use crate::git::{Commit, Message, ObjectId, Store};
use crate::rules::{self, Version, World};
use crate::workspace::catalog::Catalog;
use crate::workspace::journal;

/// What those commits did to one entity or file.
#[derive(Default)]
pub(super) struct Damage {
    /// An entity's versions from before them, oldest first.
    pub good: Vec<Entity>,
    pub errors: Vec<Error>,
}

pub(super) fn cited(message: &Message) -> Vec<ObjectId> {
    message
        .all(journal::REPAIRS)
        .filter_map(|hex| hex.parse().ok())
        .collect()
}

/// Whether a ticket that broke this rule has to be reopened, although it may have no open
/// criterion.
pub(super) fn taints_closing(error: &Error) -> bool {
    matches!(
        error.code,
        Code::DroppedCriteria | Code::ReasonRequired | Code::InvalidTransition | Code::Unproven
    )
}

impl Damage {
    /// An ADR that came to the branch accepted, with no signature, has never been frozen.
    fn was_born_accepted(&self, id: Id) -> bool {
        let is_unsigned = self
            .errors
            .first()
            .is_some_and(|first| first.code == Code::Unsigned);
        id.kind == Kind::Adr && self.good.is_empty() && is_unsigned
    }

    /// Offenders come oldest first.
    pub fn add(&mut self, store: &Store, offender: &Commit, key: &Key, error: Error) -> Result<()> {
        if let Some(id) = key.id()
            && !self.was_born_accepted(id)
        {
            self.good.extend(versions_before(store, offender, id)?);
        }
        self.errors.push(error);
        Ok(())
    }

    /// The first rule that a repair leaves broken in an entity.
    pub fn left_in(
        &self,
        after: &Catalog,
        parent: &Catalog,
        id: Id,
        version: Version,
    ) -> Result<Option<Error>> {
        let parent = if self.was_born_accepted(id) {
            None
        } else {
            parent.find(id)?
        };
        let now = after.find(id)?;
        let oldest = self.good.first();
        // Only the oldest text of a frozen ADR counts: the later ones are the damage.
        let later = self
            .good
            .iter()
            .chain(&parent)
            .filter(|version| !version.adr().is_some_and(|adr| adr.is_frozen()));
        let lost = later
            .flat_map(|good| rules::judge_merge(std::slice::from_ref(good), now.as_ref(), version));
        let baseline = oldest.or(parent.as_ref().filter(|it| it.adr().is_some()));
        let mut left =
            rules::judge_merge(&Vec::from_iter(baseline.cloned()), now.as_ref(), version);
        left.extend(lost);

        if let Some(now) = now.as_ref().and_then(Entity::ticket) {
            let due = oldest
                .and_then(Entity::ticket)
                .map(|good| rules::dropped(good, now, version));
            let is_unnoted =
                due.is_some_and(|due| due.iter().any(|note| !now.dropped.contains(note)));
            let stands = |error: &&Error| {
                (now.status == Status::Done && taints_closing(error))
                    || (is_unnoted && error.code == Code::DroppedCriteria)
            };
            left.extend(self.errors.iter().find(stands).cloned());
        }
        Ok(left.into_iter().next())
    }
}

fn versions_before(store: &Store, commit: &Commit, id: Id) -> Result<Vec<Entity>> {
    let version = |parent: &ObjectId| Catalog::new(store.snapshot_at(Some(*parent))?).find(id);
    commit
        .parents
        .iter()
        .filter_map(|parent| version(parent).transpose())
        .collect()
}
