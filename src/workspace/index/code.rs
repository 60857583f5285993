//! Which commits of the code name which ticket. It follows the branches, so rebased and squashed
//! commits are found.

use std::cell::Cell;
use std::collections::BTreeSet;

use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;

use super::database::object_id;
use super::{Index, query};
use crate::error::Result;
use crate::format::{Id, Time};
use crate::git::{CodeCommit, Lock, Message, ObjectId, Store, only_in};
use crate::workspace::journal;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LinkedCommit {
    #[serde(serialize_with = "crate::git::as_hex")]
    #[schemars(with = "String")]
    pub commit: ObjectId,
    pub time: Time,
    pub author: String,
    pub subject: String,
    #[serde(skip)]
    pub committed: Time,
}

/// What the branches have lost and gained.
#[derive(Default)]
struct Movement {
    /// Everything is lost, and `added` is all that there is.
    is_afresh: bool,
    gone: BTreeSet<ObjectId>,
    /// Only those that may name a ticket.
    added: Vec<CodeCommit>,
}

impl Movement {
    fn between(store: &Store, old: &BTreeSet<ObjectId>, new: &BTreeSet<ObjectId>) -> Result<Self> {
        let names_a_ticket = |message: &Message| !journal::tickets_named(message).is_empty();
        if let Some(added) = store.few_new_commits(old, new, names_a_ticket) {
            return Ok(Self {
                added,
                ..Self::default()
            });
        }
        match Self::ask_git(store, old, new) {
            // Once gc has taken an old tip, git cannot tell what went with it. Any other fault
            // shows again.
            Err(_) if !old.is_empty() => Ok(Self {
                is_afresh: true,
                ..Self::ask_git(store, &BTreeSet::new(), new)?
            }),
            asked => asked,
        }
    }

    fn ask_git(store: &Store, old: &BTreeSet<ObjectId>, new: &BTreeSet<ObjectId>) -> Result<Self> {
        let mut movement = Self::default();
        if !old.is_subset(new) {
            movement.gone = store.commits_only_in(old.difference(new), new)?;
        }
        if !new.is_subset(old) {
            let pattern = format!(
                "--grep=^[[:space:]]*({}):",
                journal::CODE_TRAILERS.join("|")
            );
            let log = store.code_log().args([
                "--name-only",
                "--no-renames",
                "--root",
                "-i",
                "-E",
                &pattern,
                "--stdin",
            ]);
            movement.added = log.code_commits(&only_in(new.difference(old), old))?;
        }
        Ok(movement)
    }
}

impl Index {
    fn code_tips(&self) -> Result<BTreeSet<ObjectId>> {
        Ok(self
            .db
            .rows("SELECT id FROM code_tips", [], |row| object_id(row, 0))?
            .into_iter()
            .collect())
    }

    /// Starts no process unless a branch has moved by more than a few commits. Git is asked before
    /// the index is changed, so only those who need its answer wait for it.
    pub fn catch_up_code(&self, store: &Store) -> Result<()> {
        let _alone = self.lock_first_reading(store)?;
        let is_applied = Cell::new(false);
        while !is_applied.get() {
            let old = self.code_tips()?;
            let new = store.code_tips()?;
            if old == new {
                break;
            }
            let movement = Movement::between(store, &old, &new)?;
            self.update(store, &|| {
                // Or another process has caught up meanwhile, perhaps with other tips.
                if self.code_tips()? == old {
                    self.apply(&movement, &new)?;
                    is_applied.set(true);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// One process reads the whole history of the code, and those that began with it use that.
    fn lock_first_reading(&self, store: &Store) -> Result<Option<Lock>> {
        let has_tips = self
            .db
            .prepare_cached("SELECT 1 FROM code_tips")?
            .exists([])?;
        if has_tips || store.code_tips()?.is_empty() {
            return Ok(None);
        }
        store.turn.give_way();
        let lock = store.lock("code-index")?;
        // A new snapshot has what the last holder read.
        self.update(store, &|| Ok(()))?;
        Ok(lock)
    }

    fn apply(&self, movement: &Movement, tips: &BTreeSet<ObjectId>) -> Result<()> {
        if movement.is_afresh {
            self.db
                .execute_batch("DELETE FROM code_commits; DELETE FROM code_files;")?;
        }
        for commit in &movement.gone {
            self.remove_code_commit(*commit)?;
        }
        for commit in &movement.added {
            self.insert_code_commit(commit)?;
        }

        self.db
            .execute_batch("DELETE FROM code_tips; DELETE FROM unmerged;")?;
        let mut insert = self.db.prepare_cached("INSERT INTO code_tips VALUES (?)")?;
        for tip in tips {
            insert.execute([tip.as_slice()])?;
        }
        Ok(())
    }

    fn remove_code_commit(&self, commit: ObjectId) -> Result<()> {
        self.db
            .prepare_cached("DELETE FROM code_commits WHERE id = ?")?
            .execute([commit.as_slice()])?;
        self.db
            .prepare_cached("DELETE FROM code_files WHERE id = ?")?
            .execute([commit.as_slice()])?;
        Ok(())
    }

    fn insert_code_commit(&self, commit: &CodeCommit) -> Result<()> {
        let id = commit.id.as_slice();
        for ticket in journal::tickets_named(&commit.message) {
            let ticket = ticket.packed();
            let row = params![
                ticket,
                id,
                commit.authored,
                commit.committed,
                commit.author,
                commit.message.subject
            ];
            self.db
                .prepare_cached("INSERT OR IGNORE INTO code_commits VALUES (?, ?, ?, ?, ?, ?)")?
                .execute(row)?;

            let mut insert = self
                .db
                .prepare_cached("INSERT OR IGNORE INTO code_files VALUES (?, ?, ?)")?;
            for path in &commit.files {
                insert.execute(params![path, ticket, id])?;
            }
        }
        Ok(())
    }

    /// Newest first.
    pub fn commits_of(&self, ticket: Id) -> Result<Vec<LinkedCommit>> {
        let sql = "SELECT id, authored, committed, author, subject FROM code_commits WHERE ticket = ? ORDER BY authored DESC, committed DESC, id";
        self.db.rows(sql, [ticket.packed()], |row| {
            let time = Time::from_seconds(row.get(1)?);
            let committed = Time::from_seconds(row.get(2)?);
            Ok(LinkedCommit {
                commit: object_id(row, 0)?,
                time,
                committed,
                author: row.get(3)?,
                subject: row.get(4)?,
            })
        })
    }

    pub fn files_of(&self, ticket: Id) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT path FROM code_commits JOIN code_files USING (id, ticket) WHERE ticket = ? ORDER BY path";
        self.db.rows(sql, [ticket.packed()], |row| row.get(0))
    }

    /// Whether one commit could be a squash of the other: it changes one of its files, if it has
    /// any.
    pub fn covers(&self, squash: ObjectId, original: ObjectId) -> Result<bool> {
        let sql = "SELECT coalesce(max(path IN (SELECT path FROM code_files WHERE id = ?)), 1) FROM code_files WHERE id = ?";
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_row([squash.as_slice(), original.as_slice()], |row| row.get(0))?)
    }

    pub(super) fn tickets_touching(&self, path: &str, limit: usize) -> Result<Vec<Id>> {
        self.db.rows(
            "SELECT DISTINCT ticket FROM code_files WHERE path = ? ORDER BY ticket LIMIT ?",
            params![path, limit as i64],
            query::id,
        )
    }

    /// Those of these commits that `head` lacks. All that it lacks is listed once, and kept until a
    /// branch moves.
    pub fn unmerged(
        &self,
        store: &Store,
        head: ObjectId,
        commits: &[LinkedCommit],
    ) -> Result<BTreeSet<ObjectId>> {
        let is_listed = |commit: ObjectId| -> Result<bool> {
            Ok(self
                .db
                .prepare_cached("SELECT 1 FROM unmerged WHERE head = ? AND id = ?")?
                .exists([head.as_slice(), commit.as_slice()])?)
        };
        let mut asked = BTreeSet::from_iter(commits.iter().map(|linked| linked.commit));
        asked.remove(&head);

        // A row for the head itself says that it has been listed.
        if !asked.is_empty() && !is_listed(head)? {
            return Ok(&asked & &self.list_unmerged(store, head)?);
        }
        let mut lacking = BTreeSet::new();
        for commit in asked {
            if is_listed(commit)? {
                lacking.insert(commit);
            }
        }
        Ok(lacking)
    }

    /// The list is kept unless a branch has moved meanwhile.
    fn list_unmerged(&self, store: &Store, head: ObjectId) -> Result<BTreeSet<ObjectId>> {
        let tips = self.code_tips()?;
        let mut lacking = BTreeSet::new();
        if tips.iter().any(|tip| *tip != head) {
            lacking = store.commits_only_in(&tips, [&head])?;
        }

        self.update(store, &|| {
            if self.code_tips()? != tips {
                return Ok(());
            }
            let mut insert = self.db.prepare_cached(
                "INSERT OR IGNORE INTO unmerged SELECT ?, id FROM code_commits WHERE id = ?",
            )?;
            for commit in &lacking {
                insert.execute([head.as_slice(), commit.as_slice()])?;
            }
            self.db.execute(
                "INSERT OR IGNORE INTO unmerged VALUES (?1, ?1)",
                [head.as_slice()],
            )?;
            Ok(())
        })?;
        Ok(lacking)
    }
}
