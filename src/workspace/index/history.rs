//! Which commits changed which file, so that a history costs its own length.
//!
//! It is filled only when first asked, which takes long. So it has a file of its own, and commands
//! that need no history do not wait.

use std::collections::HashMap;

use rusqlite::params;

use super::database::{Database, Schema, object_id};
use super::query;
use crate::error::Result;
use crate::format::{Entity, Id, Key, Status, Time, layout};
use crate::git::{Commit, File, ObjectId, Store};
use crate::insight::flow;
use crate::progress;
use crate::workspace::catalog::{self, Versions};
use crate::workspace::journal;

const NEWEST_FIRST: &str = "ORDER BY generation DESC, id";

const SCHEMA: Schema = Schema {
    name: "history",
    tables: "
    CREATE TABLE commits(number INTEGER PRIMARY KEY, id BLOB UNIQUE, generation INTEGER, agent TEXT, at INTEGER);
    CREATE TABLE moves(ticket INTEGER, number INTEGER, at INTEGER, status INTEGER);
    CREATE TABLE gave_way(entity INTEGER, id BLOB, is_move INTEGER, PRIMARY KEY(entity, id, is_move)) WITHOUT ROWID;
    CREATE TABLE changes(key TEXT, number INTEGER, PRIMARY KEY(key, number)) WITHOUT ROWID;
",
};

pub struct History {
    pub(super) db: Database,
}

impl History {
    pub fn open(store: &Store) -> Result<Self> {
        Database::open(store, &SCHEMA).map(|db| Self { db })
    }

    pub fn in_memory() -> Result<Self> {
        Database::in_memory(&SCHEMA).map(|db| Self { db })
    }

    pub fn reset(store: &Store) {
        Database::reset(store, &SCHEMA);
    }

    pub fn is_sound(&self) -> Result<bool> {
        self.db.is_sound()
    }

    fn generation(&self, commit: ObjectId) -> Result<Option<i64>> {
        Ok(self
            .db
            .rows(
                "SELECT generation FROM commits WHERE id = ?",
                [commit.as_slice()],
                |row| row.get(0),
            )?
            .pop())
    }

    /// The commits that the index lacks, parents first, and whether they build on the one it
    /// reflects.
    fn unindexed(
        &self,
        store: &Store,
        tip: ObjectId,
        reflected: Option<ObjectId>,
    ) -> Result<(Vec<ObjectId>, bool)> {
        let mut order = Vec::new();
        let mut continues = reflected.is_none();
        let mut is_listed: HashMap<ObjectId, bool> = HashMap::new();
        let mut stack = vec![tip];
        while let Some(&id) = stack.last() {
            continues |= Some(id) == reflected;
            match is_listed.get(&id) {
                None if self.generation(id)?.is_none() => {
                    is_listed.insert(id, false);
                    stack.extend(store.commit(id)?.parents);
                    continue;
                }
                Some(false) => order.push(id),
                _ => {}
            }
            is_listed.insert(id, true);
            stack.pop();
        }
        Ok((order, continues))
    }

    pub fn catch_up(&self, store: &Store, tip: impl Fn() -> Result<ObjectId>) -> Result<()> {
        if self.db.mark("history")? == Some(tip()?) {
            return Ok(());
        }
        store.turn.give_way();
        self.db.change(store, &|| self.reflect(store, tip()?))
    }

    fn reflect(&self, store: &Store, tip: ObjectId) -> Result<()> {
        let reflected = self.db.mark("history")?;
        if reflected == Some(tip) {
            return Ok(());
        }
        let (mut commits, continues) = self.unindexed(store, tip, reflected)?;
        if !continues {
            self.db
                .execute_batch("DELETE FROM commits; DELETE FROM changes; DELETE FROM moves; DELETE FROM gave_way;")?;
            commits = self.unindexed(store, tip, None)?.0;
        }
        let numbers = commits
            .iter()
            .map(|id| self.insert_commit(&store.commit(*id)?))
            .collect::<Result<Vec<_>>>()?;
        let mut merges = Vec::new();
        // Newest first is the cheap direction through a pack.
        for (id, number) in progress::bar("Reading history", commits.len())
            .wrap_iter(commits.iter().zip(numbers).rev())
        {
            let commit = store.commit(*id)?;
            self.insert_changes(store, &commit, number)?;
            if commit.parents.len() > 1 {
                merges.push(commit);
            }
        }
        for merge in &merges {
            self.insert_gave_way(store, merge)?;
        }
        self.db.set_mark("history", tip)
    }

    fn insert_commit(&self, commit: &Commit) -> Result<i64> {
        let generations = commit
            .parents
            .iter()
            .map(|parent| self.generation(*parent))
            .collect::<Result<Vec<_>>>()?;
        let generation = generations.into_iter().flatten().max().unwrap_or(0) + 1;
        let mut insert = self
            .db
            .prepare_cached("INSERT INTO commits(id, generation, agent, at) VALUES (?, ?, ?, ?)")?;
        Ok(insert.insert(params![
            commit.id.as_slice(),
            generation,
            commit.message.get(journal::AGENT),
            Time::from_seconds(commit.seconds).micros()
        ])?)
    }

    fn insert_changes(&self, store: &Store, commit: &Commit, number: i64) -> Result<()> {
        let since =
            |parent| catalog::changes(store.snapshot_at(parent)?, store.snapshot(commit.tree));
        let mut changed = since(commit.parents.first().copied())?;
        // A merge is credited only with what differs from every parent.
        for parent in commit.parents.iter().skip(1) {
            let also = since(Some(*parent))?;
            changed.retain(|key, _| also.contains_key(key));
        }
        for (key, versions) in &changed {
            if let Some(id) = key.id() {
                self.insert_moves(store, commit, number, id, versions)?;
            }
            self.db
                .prepare_cached("INSERT OR IGNORE INTO changes VALUES (?, ?)")?
                .execute(params![key.to_string(), number])?;
        }
        Ok(())
    }

    fn insert_moves(
        &self,
        store: &Store,
        commit: &Commit,
        number: i64,
        id: Id,
        versions: &Versions,
    ) -> Result<()> {
        let time = Time::from_seconds(commit.seconds);
        let status = |file: &File| layout::status_at(&file.path);
        let Some((file, to)) = versions
            .after
            .first()
            .and_then(|file| Some((file, status(file)?)))
        else {
            return Ok(());
        };
        let moves = match versions.before.first().and_then(status) {
            // After a merge it is not known which side's move stood.
            Some(from) if from == to && commit.parents.len() == 1 => return Ok(()),
            None if commit.message.get(journal::OP) == Some(journal::op::IMPORT)
                || commit.parents.is_empty() =>
            {
                let ticket = Entity::parse(&file.path, &store.read(file.blob)?)
                    .and_then(Entity::into_ticket);
                ticket.map_or(vec![(time, to)], |ticket| {
                    flow::before_import(&ticket, time)
                })
            }
            _ => vec![(time, to)],
        };
        for (time, status) in moves {
            let row = params![id.packed(), number, time.micros(), status as u8];
            self.db
                .prepare_cached("INSERT INTO moves VALUES (?, ?, ?, ?)")?
                .execute(row)?;
        }
        Ok(())
    }

    /// Each status that a ticket has entered, in the order of history. Moves that gave way in a
    /// merge are left out.
    pub fn moves(&self) -> Result<Vec<(Id, Time, Status)>> {
        let sql = "SELECT ticket, moves.at, moves.status FROM moves JOIN commits USING (number) \
            WHERE NOT EXISTS (SELECT 1 FROM gave_way WHERE entity = ticket AND gave_way.id = commits.id AND is_move) \
            ORDER BY generation, commits.id, moves.rowid";
        self.db.rows(sql, [], |row| {
            Ok((
                query::id(row)?,
                Time::from_micros(row.get(1)?),
                query::word(Status::ALL, row, 2)?,
            ))
        })
    }

    /// Oldest first.
    pub fn commits_since(&self, time: Time) -> Result<Vec<ObjectId>> {
        let sql = "SELECT id FROM commits WHERE at >= ? ORDER BY at, generation, id";
        self.db
            .rows(sql, [time.whole().micros()], |row| object_id(row, 0))
    }

    /// The commits that changed one file, or all commits. Newest first.
    pub fn commits(&self, key: Option<&Key>) -> Result<Vec<ObjectId>> {
        match key {
            Some(key) => {
                let sql = format!(
                    "SELECT id FROM changes JOIN commits USING (number) WHERE key = ? {NEWEST_FIRST}"
                );
                self.db
                    .rows(&sql, [key.to_string()], |row| object_id(row, 0))
            }
            None => self.db.rows(
                &format!("SELECT id FROM commits {NEWEST_FIRST}"),
                [],
                |row| object_id(row, 0),
            ),
        }
    }

    /// Newest first.
    pub fn commits_by(&self, agent: &str) -> Result<Vec<ObjectId>> {
        self.db.rows(
            &format!("SELECT id FROM commits WHERE agent = ? {NEWEST_FIRST}"),
            [agent],
            |row| object_id(row, 0),
        )
    }
}
