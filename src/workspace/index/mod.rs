//! A SQLite cache of the branch. It names the tree that it reflects and catches up by tree diff.
//!
//! Nothing is kept only here, and no answer may depend on the order in which it was filled. All
//! processes share it, and each reads a snapshot of its own, so no reader waits.

mod code;
mod entities;
mod gave_way;
mod history;
mod query;
mod related;
mod search;
mod signals;
mod snapshot;
mod summary;
mod terms;

use std::cell::Cell;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, params};

pub use code::LinkedCommit;
pub use query::Filter;
pub use related::{CodeOf, Precedent, Related};
pub use search::{Query, Searchable};
pub use signals::Signals;
pub use summary::{AdrSummary, EpicSummary, Headline, TicketSummary};
pub use terms::each_word;

use crate::error::{AtPath, Code, Error, Result, WorkspaceHint};
use crate::format::field_table;
use crate::git::{ObjectId, Store};

/// The name changes with the schema, with how files are read and with the indexed fields, so that
/// two versions of the binary neither trust nor rebuild each other's index.
fn file_name() -> String {
    let indexed = field_table::extra_fields().filter(|field| field.is_indexed);
    let keys: String = indexed.map(|field| format!("-{}", field.key)).collect();
    format!("index-8{keys}.sqlite")
}

/// How long to wait while another process fills the index.
const PATIENCE: Duration = Duration::from_secs(300);

const SCHEMA: &str = "
    CREATE TABLE marks(name TEXT PRIMARY KEY, object BLOB NOT NULL) WITHOUT ROWID;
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
    CREATE TABLE commits(number INTEGER PRIMARY KEY, id BLOB UNIQUE, generation INTEGER, agent TEXT, at INTEGER);
    CREATE TABLE moves(ticket INTEGER, number INTEGER, at INTEGER, status INTEGER);
    CREATE TABLE gave_way(entity INTEGER, id BLOB, is_move INTEGER, PRIMARY KEY(entity, id, is_move)) WITHOUT ROWID;
    CREATE TABLE changes(key TEXT, number INTEGER, PRIMARY KEY(key, number)) WITHOUT ROWID;
";

pub struct Index {
    db: Connection,
    /// The tree that the snapshot has to reflect, once one was asked for.
    pinned: Cell<Option<ObjectId>>,
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::new(
            Code::Index,
            format!("The index failed: {cause}"),
            WorkspaceHint::RebuildIndex,
        )
    }
}

impl Index {
    pub fn open(store: &Store) -> Result<Self> {
        let path = store.shared_file(&file_name());
        let db = Connection::open(&path)?;
        db.busy_timeout(PATIENCE)?;
        // The log makes it safe against a kill. It is never synced: after a power cut it can be
        // rebuilt.
        db.execute_batch("PRAGMA synchronous = OFF; BEGIN;")?;
        if !has_schema(&db)? {
            db.execute_batch("COMMIT")?;
            // SQLite does not wait if two processes set the mode at once.
            let _alone = store.lock("index")?;
            store.share(&path);
            db.execute_batch("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;")?;
            ensure_schema(&db)?;
            db.execute_batch("COMMIT; BEGIN;")?;
        }
        Ok(Self::of(db))
    }

    /// For when the git directory cannot be written.
    pub fn in_memory() -> Result<Self> {
        Self::private(Connection::open_in_memory()?)
    }

    pub fn copy(&self) -> Result<Self> {
        let mut db = Connection::open_in_memory()?;
        rusqlite::backup::Backup::new(&self.db, &mut db)?.step(-1)?;
        Self::private(db)
    }

    fn private(db: Connection) -> Result<Self> {
        ensure_schema(&db)?;
        db.execute_batch("BEGIN")?;
        Ok(Self::of(db))
    }

    /// `db` is in a transaction, which holds its snapshot.
    fn of(db: Connection) -> Self {
        db.set_prepared_statement_cache_capacity(64);
        Self {
            db,
            pinned: Cell::new(None),
        }
    }

    /// Empties it in place, since other processes may have it open. A file that is too damaged for
    /// that is removed.
    pub fn reset(store: &Store) {
        store.turn.give_way();
        if empty(&store.shared_file(&file_name())).is_ok() {
            return;
        }
        for suffix in ["-wal", "-shm", ""] {
            // If it cannot be removed, opening it fails next and says why.
            let _ = std::fs::remove_file(store.shared_file(&format!("{}{suffix}", file_name())));
        }
    }

    /// Those of other versions of the program, which would keep a removed secret.
    pub fn remove_others(store: &Store) -> Result<()> {
        let folder = store.shared_file("");
        for entry in std::fs::read_dir(&folder).at(&folder)? {
            let path = entry.at(&folder)?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with("index-") && !name.starts_with(&file_name()) {
                std::fs::remove_file(&path).at(&path)?;
            }
        }
        Ok(())
    }

    /// SQLite's own check of the file.
    pub fn is_sound(&self) -> Result<bool> {
        Ok(self
            .db
            .pragma_query_value(None, "quick_check", |row| row.get::<_, String>(0))?
            == "ok")
    }

    fn mark(&self, name: &str) -> Result<Option<ObjectId>> {
        let found = self
            .db
            .query_row("SELECT object FROM marks WHERE name = ?", [name], |row| {
                object_id(row, 0)
            });
        Ok(found.optional()?)
    }

    fn set_mark(&self, name: &str, object: ObjectId) -> Result<()> {
        self.db.execute(
            "INSERT OR REPLACE INTO marks VALUES (?, ?)",
            params![name, object.as_slice()],
        )?;
        Ok(())
    }
}

fn has_schema(db: &Connection) -> Result<bool> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))? != 0)
}

fn ensure_schema(db: &Connection) -> Result<()> {
    if !has_schema(db)? {
        db.execute_batch(&format!("{SCHEMA} PRAGMA user_version = 1;"))?;
    }
    Ok(())
}

fn empty(path: &std::path::Path) -> Result<()> {
    let db = Connection::open(path)?;
    db.busy_timeout(PATIENCE)?;
    // Reading the schema first keeps the journal's mode.
    db.prepare("SELECT 1 FROM sqlite_schema")?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
    Ok(db.execute_batch("VACUUM")?)
}

fn object_id(row: &rusqlite::Row, column: usize) -> rusqlite::Result<ObjectId> {
    ObjectId::try_from(row.get_ref(column)?.as_blob()?)
        .map_err(|_| rusqlite::Error::InvalidColumnIndex(column))
}
