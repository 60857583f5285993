//! The commits whose change lost in a merge. They are history, but they never applied.

use rusqlite::params;

use super::database::object_id;
use super::history::History;
use crate::error::Result;
use crate::format::{Id, Key};
use crate::git::{Commit, ObjectId, Store};
use crate::rules::merge::Field;
use crate::workspace::catalog::Catalog;
use crate::workspace::sync::StoredClash;

fn value_at(
    store: &Store,
    commit: Option<ObjectId>,
    id: Id,
    field: &Field,
) -> Result<Option<String>> {
    let catalog = Catalog::new(store.snapshot_at(commit)?);
    Ok(catalog
        .find_if_valid(id)?
        .map(|entity| field.value_in(&entity)))
}

impl History {
    /// For each clash that a merge stored, notes the commits of the losing side that changed that
    /// field. The changes of those commits must be indexed.
    pub(super) fn insert_gave_way(&self, store: &Store, merge: &Commit) -> Result<()> {
        let [one, other] = merge.parents[..] else {
            return Ok(());
        };
        let clashes_at = |commit| StoredClash::all(store.snapshot_at(Some(commit))?);
        let mut clashes = clashes_at(merge.id)?;
        if !clashes.is_empty() {
            let older = [clashes_at(one)?, clashes_at(other)?].concat();
            clashes.retain(|clash| older.iter().all(|old| old.path != clash.path));
        }

        for clash in clashes {
            let field = clash.field();
            // Of a checklist or a whole file, other parts may well have applied.
            let (Some(id), Field::Status | Field::Key(_) | Field::Section(_)) =
                (Id::parse(&clash.id), &field)
            else {
                continue;
            };
            let value = |commit| value_at(store, commit, id, &field);
            let standing = value(Some(merge.id))?;
            let (winner, loser) = match [
                value(Some(one))? == standing,
                value(Some(other))? == standing,
            ] {
                [true, false] => (one, other),
                [false, true] => (other, one),
                _ => continue,
            };

            let lost = store.commits_only_in([&loser], [&winner])?;
            for commit in self.commits(Some(&Key::Entity(id)))? {
                let parent = store.commit(commit)?.parents.first().copied();
                if lost.contains(&commit) && value(parent)? != value(Some(commit))? {
                    let row = params![id.packed(), commit.as_slice(), field == Field::Status];
                    self.db
                        .prepare_cached("INSERT OR IGNORE INTO gave_way VALUES (?, ?, ?)")?
                        .execute(row)?;
                }
            }
        }
        Ok(())
    }

    pub fn gave_way(&self, id: Id) -> Result<Vec<ObjectId>> {
        let sql = "SELECT id FROM gave_way WHERE entity = ?";
        self.db.rows(sql, [id.packed()], |row| object_id(row, 0))
    }
}
