//! Changing the index while other processes read and change it.

use std::time::Duration;

use rusqlite::ErrorCode;

use super::{Index, PATIENCE, ensure_schema};
use crate::error::Result;
use crate::git::Store;
use crate::progress;
use crate::workspace::catalog::Catalog;

impl Index {
    /// From now on the tickets, epics and ADRs are those of this catalog.
    pub fn catch_up(&self, catalog: &Catalog) -> Result<()> {
        let tree = catalog.snapshot.tree;
        self.pinned.set(Some(tree));
        // Another process may get in between our change and our next snapshot.
        while self.mark("tree")? != Some(tree) {
            self.change(catalog.snapshot.store, &|| self.reflect(catalog))?;
        }
        Ok(())
    }

    /// Changes something other than the entities. `change` must look afresh at what is there.
    pub(super) fn update(&self, store: &Store, change: &dyn Fn() -> Result<()>) -> Result<()> {
        self.change(store, change)?;
        match self.pinned.get() {
            Some(tree) => self.catch_up(&Catalog::new(store.snapshot(tree))),
            None => Ok(()),
        }
    }

    /// Leaves the snapshot, makes the change on the newest state, and takes a new snapshot.
    fn change(&self, store: &Store, change: &dyn Fn() -> Result<()>) -> Result<()> {
        if !self.db.is_autocommit() {
            self.db.execute_batch("COMMIT")?;
        }
        self.begin_writing(store)?;
        let changed = ensure_schema(&self.db).and_then(|()| change());
        if changed.is_ok() {
            self.db.execute_batch("COMMIT; BEGIN;")?;
        } else if !self.db.is_autocommit() {
            self.db.execute_batch("ROLLBACK; BEGIN;")?;
        }
        changed
    }

    fn begin_writing(&self, store: &Store) -> Result<()> {
        self.db.busy_timeout(Duration::ZERO)?;
        let begun = self.db.execute_batch("BEGIN IMMEDIATE");
        self.db.busy_timeout(PATIENCE)?;
        match begun {
            Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                store.turn.give_way();
                let _told = progress::long_wait(
                    "Waiting for another git-runnrr, which fills the index.".to_owned(),
                );
                Ok(self.db.execute_batch("BEGIN IMMEDIATE")?)
            }
            begun => Ok(begun?),
        }
    }
}
