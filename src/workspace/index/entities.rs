//! Keeping the index's tickets, epics and ADRs in step with the branch.

use rusqlite::params;

use super::search::Searchable;
use super::terms::{self, Tally};
use super::{Index, summary};
use crate::error::{Code, Error, Result};
use crate::format::{Entity, Id, Key};
use crate::progress;
use crate::workspace::catalog::{self, Catalog};

/// No writer should wait while more than this many are indexed.
const QUICK_CHANGES: usize = 100;

impl Index {
    pub(super) fn reflect(&self, catalog: &Catalog) -> Result<()> {
        let store = catalog.snapshot.store;
        let reflected = self.db.mark("tree")?;
        if reflected == Some(catalog.snapshot.tree) {
            return Ok(());
        }

        // If gc has taken the old tree, the index is as good as corrupt.
        let changes = catalog::changes(
            store.snapshot(reflected.unwrap_or(store.empty_tree())),
            catalog.snapshot,
        )
        .map_err(|error| {
            if reflected.is_some() {
                Error {
                    code: Code::Index,
                    ..error
                }
            } else {
                error
            }
        })?;

        if changes.len() > QUICK_CHANGES {
            store.turn.give_way();
        }
        let mut tally = Tally::default();
        for id in
            progress::bar("Indexing", changes.len()).wrap_iter(changes.keys().filter_map(Key::id))
        {
            if reflected.is_some() {
                self.remove(id, &mut tally)?;
            }
            let Some(file) = catalog.file(&Key::Entity(id))? else {
                continue;
            };
            match Entity::parse(&file.path, &store.read(file.blob)?) {
                Ok(entity) => self.insert(&entity, &mut tally)?,
                Err(error) => {
                    let line = error.line.map(|line| line as i64);
                    let row = params![id.packed(), error.path, line, error.message];
                    self.db
                        .execute("INSERT INTO unreadable VALUES (?, ?, ?, ?)", row)?;
                }
            }
        }

        tally.write(self)?;
        self.db.set_mark("tree", catalog.snapshot.tree)
    }

    fn remove(&self, id: Id, tally: &mut Tally) -> Result<()> {
        if let Some(vector) = self.vector_of(id)? {
            tally.add(&vector, -1);
        }
        for (table, column) in [
            ("entities", "id"),
            ("unreadable", "id"),
            ("links", "source"),
            ("words", "rowid"),
            ("vectors", "id"),
        ] {
            self.db
                .prepare_cached(&format!("DELETE FROM {table} WHERE {column} = ?"))?
                .execute([id.packed()])?;
        }
        Ok(())
    }

    fn insert(&self, entity: &Entity, tally: &mut Tally) -> Result<()> {
        let id = entity.id().packed();
        let ticket = entity.ticket();
        self.db
            .prepare_cached(
                "INSERT INTO entities VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?
            .execute(params![
                id,
                ticket.map(|ticket| ticket.status as u8),
                ticket.map(|ticket| ticket.priority as u8),
                ticket.map(|ticket| ticket.estimated_effort),
                entity.created_at().map(|time| time.micros()),
                ticket.and_then(|ticket| Some(ticket.claim.as_ref()?.until?.micros())),
                ticket.map(|ticket| ticket.blocked_by.join("\n")),
                ticket.and_then(|ticket| ticket.epic.as_deref()),
                ticket.and_then(|ticket| ticket.owner.as_deref()),
                ticket.is_some_and(|ticket| ticket.is_cancelled()),
                format!(" {} ", entity.tags().join(" ")),
                summary::json(entity),
                ticket.and_then(|ticket| ticket.extra.due()),
                ticket.and_then(|ticket| Some(ticket.extra.defer_until()?.micros())),
            ])?;

        for (key, target) in entity.links() {
            self.db
                .prepare_cached("INSERT OR IGNORE INTO links VALUES (?, ?, ?)")?
                .execute(params![target.packed(), id, key])?;
        }

        let text = Searchable::of(entity);
        let vector = terms::vector(&text);
        let text = text.indexed();
        tally.add(&vector, 1);
        self.db
            .prepare_cached("INSERT INTO vectors VALUES (?, ?)")?
            .execute(params![id, vector])?;
        let mut words = self.db.prepare_cached(
            "INSERT INTO words(rowid, title, tags, body, log) VALUES (?, ?, ?, ?, ?)",
        )?;
        words.execute(params![id, text[0], text[1], text[2], text[3]])?;
        Ok(())
    }
}
