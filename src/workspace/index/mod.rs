//! A SQLite cache of the branch. It names the tree that it reflects and catches up by tree diff.
//!
//! Nothing is kept only here, and no answer may depend on the order in which it was filled.

mod code;
mod database;
mod entities;
mod gave_way;
mod history;
mod query;
mod related;
mod search;
mod signals;
mod summary;
mod terms;

use std::cell::Cell;

pub use code::LinkedCommit;
pub use database::remove_other_versions;
pub use history::History;
pub use query::Filter;
pub use related::{CodeOf, Precedent, Related, Wording};
pub use search::{Query, Searchable};
pub use signals::Signals;
pub use summary::{AdrSummary, EpicSummary, Headline, TicketSummary};
pub use terms::each_word;

use self::database::{Database, Schema};
use crate::error::Result;
use crate::git::{ObjectId, Store};
use crate::workspace::catalog::Catalog;

const SCHEMA: Schema = Schema {
    name: "entities",
    tables: "
    CREATE TABLE entities(
        id INTEGER PRIMARY KEY, status INTEGER, priority INTEGER, effort INTEGER, created_at INTEGER,
        claimed_until INTEGER, blocked_by TEXT, epic TEXT, owner TEXT, cancelled INTEGER, tags TEXT, summary TEXT, due TEXT,
        deferred_until INTEGER);
    CREATE INDEX open_tickets ON entities(status, priority, effort, created_at, claimed_until, blocked_by, due, deferred_until)
        WHERE status < 4;
    CREATE INDEX by_epic ON entities(epic, cancelled, status) WHERE epic IS NOT NULL;
    CREATE INDEX suffixed ON entities(id) WHERE id & 2097151 > 0;
    CREATE TABLE links(target INTEGER, source INTEGER, key TEXT, PRIMARY KEY(target, source, key)) WITHOUT ROWID;
    CREATE INDEX links_from ON links(source);
    CREATE TABLE unreadable(id INTEGER PRIMARY KEY, path TEXT, line INTEGER, message TEXT);
    CREATE VIRTUAL TABLE words USING fts5(
        title, tags, body, log, content='', contentless_delete=1, tokenize='unicode61 remove_diacritics 2');
    CREATE INDEX by_age ON entities(created_at);
    CREATE TABLE vectors(id INTEGER PRIMARY KEY, words BLOB);
    CREATE TABLE terms(hash INTEGER PRIMARY KEY, uses INTEGER);
    CREATE TABLE code_tips(id BLOB PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE code_commits(ticket, id, authored, committed, author, subject, PRIMARY KEY(ticket, id)) WITHOUT ROWID;
    CREATE INDEX code_commit_ids ON code_commits(id);
    CREATE TABLE code_files(path, ticket, id, PRIMARY KEY(path, ticket, id)) WITHOUT ROWID;
    CREATE INDEX code_file_commits ON code_files(id);
    CREATE TABLE unmerged(head, id, PRIMARY KEY(head, id)) WITHOUT ROWID;
",
};

pub struct Index {
    db: Database,
    /// The tree that the snapshot has to reflect, once one was asked for.
    pinned: Cell<Option<ObjectId>>,
}

impl Index {
    pub fn open(store: &Store) -> Result<Self> {
        Database::open(store, &SCHEMA).map(Self::of)
    }

    /// For when the git directory cannot be written.
    pub fn in_memory() -> Result<Self> {
        Database::in_memory(&SCHEMA).map(Self::of)
    }

    pub fn copy(&self) -> Result<Self> {
        self.db.copy().map(Self::of)
    }

    fn of(db: Database) -> Self {
        Self {
            db,
            pinned: Cell::new(None),
        }
    }

    pub fn reset(store: &Store) {
        Database::reset(store, &SCHEMA);
    }

    pub fn is_sound(&self) -> Result<bool> {
        self.db.is_sound()
    }

    /// From now on the tickets, epics and ADRs are those of this catalog.
    pub fn catch_up(&self, catalog: &Catalog) -> Result<()> {
        let tree = catalog.snapshot.tree;
        self.pinned.set(Some(tree));
        // Another process may get in between our change and our next snapshot.
        while self.db.mark("tree")? != Some(tree) {
            self.db
                .change(catalog.snapshot.store, &|| self.reflect(catalog))?;
        }
        Ok(())
    }

    /// Changes something other than the entities. Every command that follows a write waits for
    /// `change`, so it must be quick.
    fn update(&self, store: &Store, change: &dyn Fn() -> Result<()>) -> Result<()> {
        self.db.change(store, change)?;
        match self.pinned.get() {
            Some(tree) => self.catch_up(&Catalog::new(store.snapshot(tree))),
            None => Ok(()),
        }
    }
}
