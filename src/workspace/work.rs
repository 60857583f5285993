//! A ticket's work: its commit of the code, and how that differs from the target.

use std::collections::BTreeSet;

use super::journal;
use super::session::Session;
use crate::error::{Code, Error, Result};
use crate::format::markdown::text;
use crate::format::{Id, Key, Ticket, digest};
use crate::git::{ChangedFile, ObjectId, Store};

pub struct Work {
    pub commit: ObjectId,
    /// Where it left the target. For work that is on the target, what came before its first commit.
    pub base: ObjectId,
    pub files: Vec<ChangedFile>,
    /// Whether the target holds it, as it does work that has no code.
    pub is_on_target: bool,
}

/// The branch that the queue gives a ticket.
pub fn ticket_branch(id: Id) -> String {
    format!("ticket/{id}")
}

/// The ref that keeps a submitted commit from gc, whatever becomes of its branch.
pub fn pin(id: Id) -> String {
    format!("{PINS}{id}")
}

pub const PINS: &str = "refs/runnrr/submitted/";

impl Work {
    /// It names the change, and stays the same through a clean rebase.
    pub fn digest(&self, store: &Store) -> Result<String> {
        Ok(digest(store.patch_essence(self.base, self.commit)?))
    }

    pub fn diff(&self, store: &Store) -> Result<String> {
        // On the target, other tickets' commits lie between its own.
        let paths = self.paths();
        store.patch(self.base, self.commit, self.is_on_target.then_some(&paths))
    }

    /// Whether each file that it changes is, in that commit, as it was before.
    pub fn is_undone_in(&self, store: &Store, commit: ObjectId) -> Result<bool> {
        if self.files.is_empty() {
            return Ok(false);
        }
        let changed = store.changed_files(self.base, commit)?;
        let changed = BTreeSet::from_iter(changed.iter().map(|file| &file.path));
        Ok(!self.files.iter().any(|file| changed.contains(&file.path)))
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }
}

/// A command that failed, and the tree that it failed on, as a trailer holds them.
pub fn failure_note(tree: &str, command: &str) -> String {
    format!("{tree} {}", text::one_line(command))
}

impl Session<'_> {
    pub fn work(&self, id: Id, commit: ObjectId, target: ObjectId) -> Result<Work> {
        let store = self.store;
        let Some(&base) = store.merge_bases(commit, target)?.first() else {
            let message = format!(
                "The work on {id} shares no history with the target, as far as this clone knows."
            );
            let hint = "In a shallow clone, run `git fetch --unshallow`. Otherwise rebase the work onto the target.";
            return Err(Error::new(Code::Git, message, hint));
        };
        if base != commit {
            return Ok(Work {
                commit,
                base,
                files: store.changed_files(base, commit)?,
                is_on_target: false,
            });
        }

        let mut own = Vec::new();
        for linked in self.code()?.commits_of(id)? {
            if store.is_ancestor(linked.commit, commit)? {
                own.push(linked.commit);
            }
        }
        self.work_on_target(commit, &own)
    }

    /// `own` are the commits that name the ticket.
    fn work_on_target(&self, commit: ObjectId, own: &[ObjectId]) -> Result<Work> {
        let store = self.store;
        let mut base = commit;
        let mut paths = BTreeSet::new();
        for &own in own {
            let Some(&parent) = store.commit(own)?.parents.first() else {
                continue;
            };
            paths.extend(
                store
                    .changed_files(parent, own)?
                    .into_iter()
                    .map(|file| file.path),
            );
            if store.is_ancestor(parent, base)? {
                base = parent;
            }
        }

        let mut files = store.changed_files(base, commit)?;
        files.retain(|file| paths.contains(&file.path));
        Ok(Work {
            commit,
            base,
            files,
            is_on_target: true,
        })
    }

    /// Each failure in a ticket's history, as [`failure_note`] gives it.
    pub fn failures(&self, id: Id) -> Result<BTreeSet<String>> {
        self.trailers(id, journal::FAILED)
    }

    /// Each value that a trailer has in a ticket's history.
    pub fn trailers(&self, id: Id, key: &str) -> Result<BTreeSet<String>> {
        let mut values = BTreeSet::new();
        for commit in self.history()?.commits(Some(&Key::Entity(id)))? {
            values.extend(
                self.store
                    .commit(commit)?
                    .message
                    .all(key)
                    .map(str::to_owned),
            );
        }
        Ok(values)
    }

    /// Whether a ticket's work was landed, as in another clone, on a target that is not this one.
    pub fn has_landed_elsewhere(&self, ticket: &Ticket, target: ObjectId) -> Result<bool> {
        // Work that needed no commit to bring it was there already.
        let Some(landed) = ticket
            .delivery
            .landed
            .as_ref()
            .filter(|it| it.brought_by().is_some())
        else {
            return Ok(false);
        };
        // If the target has been rebased since, only the trailers tell.
        let named = self
            .code()?
            .commits_of(ticket.id)?
            .into_iter()
            .map(|linked| linked.commit);
        for commit in landed.commit.parse().into_iter().chain(named) {
            if self.store.has(commit) && self.store.is_ancestor(commit, target)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
