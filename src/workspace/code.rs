//! What the commits of the code say about tickets: whether their work is merged.

use super::index::{Index, LinkedCommit};
use super::session::Session;
use crate::error::{Error, Result, WorkspaceHint};
use crate::format::markdown::text::counted;
use crate::format::{Entity, Id, Status, Ticket};
use crate::git::ObjectId;
use crate::rules::World;

impl Session<'_> {
    /// The index, caught up with the code's branches.
    pub fn code(&self) -> Result<&Index> {
        let index = self.bare_index()?;
        index.catch_up_code(self.store)?;
        Ok(index)
    }

    /// Says so if a finished blocker's commits are not in HEAD.
    pub fn unmerged(&self, blocker: &Ticket) -> Result<Option<String>> {
        if blocker.status != Status::Done || blocker.is_cancelled() {
            return Ok(None);
        }
        let Some(head) = self.store.head()? else {
            return Ok(None);
        };
        let lacking = self.commits_not_in(head, blocker.id)?;
        let Some(newest) = lacking.first() else {
            return Ok(None);
        };

        let count = counted(lacking.len(), "commit");
        let example = newest.commit.to_hex_with_len(8);
        Ok(Some(format!(
            "{} is done, but not merged: HEAD lacks {count} of it, such as {example}.",
            blocker.id
        )))
    }

    /// A rebase or squash leaves the originals behind, and those do not count.
    fn commits_not_in(&self, head: ObjectId, ticket: Id) -> Result<Vec<LinkedCommit>> {
        let index = self.code()?;
        let commits = index.commits_of(ticket)?;
        let unmerged = index.unmerged(self.store, head, &commits)?;
        let (lacking, present): (Vec<_>, Vec<_>) = commits
            .into_iter()
            .partition(|linked| unmerged.contains(&linked.commit));

        // A copy has the author's date and the subject of its original.
        let is_copy = |one: &LinkedCommit, other: &LinkedCommit| {
            one.time == other.time && one.subject == other.subject
        };
        let (copies, others): (Vec<_>, Vec<_>) = present
            .iter()
            .partition(|landed| lacking.iter().any(|original| is_copy(landed, original)));

        let mut left = Vec::new();
        for original in lacking {
            let is_copied = copies.iter().any(|copy| is_copy(copy, &original));
            if !is_copied && !self.is_squashed_into(index, &original, &others)? {
                left.push(original);
            }
        }
        Ok(left)
    }

    fn is_squashed_into(
        &self,
        index: &Index,
        original: &LinkedCommit,
        landed: &[&LinkedCommit],
    ) -> Result<bool> {
        for later in landed
            .iter()
            .filter(|landed| landed.committed >= original.time)
        {
            if index.covers(later.commit, original.commit)?
                && !self.store.is_ancestor(later.commit, original.commit)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn warn_of_unmerged(&self, ticket: &Ticket) -> Result<()> {
        for id in ticket.blocked_by.iter().filter_map(|id| Id::parse(id)) {
            if let Some(Entity::Ticket(blocker)) = self.catalog.find(id)?
                && let Some(message) = self.unmerged(&blocker)?
            {
                self.warn(Error::notice(
                    message,
                    WorkspaceHint::MergeFirst { id: id.into() },
                ));
            }
        }
        Ok(())
    }
}
