//! One SQLite file that all processes share. Each reads a snapshot of its own, so only a process
//! that has to change it can wait for another.

use std::ops::Deref;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row, params};

use crate::error::{AtPath, Code, Error, Result, WorkspaceHint};
use crate::format::field_table;
use crate::git::{ObjectId, Store};
use crate::progress;

/// How long to wait while another process fills it.
const PATIENCE: Duration = Duration::from_secs(300);

const MARKS: &str =
    "CREATE TABLE marks(name TEXT PRIMARY KEY, object BLOB NOT NULL) WITHOUT ROWID;";

/// The start of each file's name. It changes with a schema, with how files are read and with the
/// indexed fields, so that two versions of the binary neither trust nor rebuild each other's index.
fn stem() -> String {
    let indexed = field_table::extra_fields().filter(|field| field.is_indexed);
    let keys: String = indexed.map(|field| format!("-{}", field.key)).collect();
    format!("index-9{keys}.")
}

pub(super) struct Schema {
    pub name: &'static str,
    pub tables: &'static str,
}

impl Schema {
    fn file_name(&self) -> String {
        format!("{}{}.sqlite", stem(), self.name)
    }

    fn create_in(&self, store: &Store, connection: &Connection) -> Result<()> {
        store.turn.give_way();
        // SQLite does not wait if two processes set the mode at once.
        let _alone = store.lock(&format!("{}-index", self.name))?;
        // The last holder may have made them, and be filling them now.
        if has_tables(connection)? {
            return Ok(());
        }
        store.share(&store.shared_file(&self.file_name()));
        connection.execute_batch("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;")?;
        self.ensure_in(connection)?;
        Ok(connection.execute_batch("COMMIT")?)
    }

    fn ensure_in(&self, connection: &Connection) -> Result<()> {
        if !has_tables(connection)? {
            let tables = self.tables;
            connection.execute_batch(&format!("{MARKS} {tables} PRAGMA user_version = 1;"))?;
        }
        Ok(())
    }
}

pub(super) struct Database {
    /// It is in a transaction, which holds its snapshot.
    connection: Connection,
    schema: &'static Schema,
}

impl Deref for Database {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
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

impl Database {
    pub fn open(store: &Store, schema: &'static Schema) -> Result<Self> {
        let path = store.shared_file(&schema.file_name());
        let connection = Connection::open(&path)?;
        connection.busy_timeout(PATIENCE)?;
        // The log makes it safe against a kill. It is never synced: after a power cut it can be
        // rebuilt.
        connection.execute_batch("PRAGMA synchronous = OFF; BEGIN;")?;
        if !has_tables(&connection)? {
            connection.execute_batch("COMMIT")?;
            schema.create_in(store, &connection)?;
            connection.execute_batch("BEGIN")?;
        }
        Ok(Self::of(connection, schema))
    }

    pub fn in_memory(schema: &'static Schema) -> Result<Self> {
        Self::private(Connection::open_in_memory()?, schema)
    }

    pub fn copy(&self) -> Result<Self> {
        let mut copy = Connection::open_in_memory()?;
        rusqlite::backup::Backup::new(self, &mut copy)?.step(-1)?;
        Self::private(copy, self.schema)
    }

    fn private(connection: Connection, schema: &'static Schema) -> Result<Self> {
        schema.ensure_in(&connection)?;
        connection.execute_batch("BEGIN")?;
        Ok(Self::of(connection, schema))
    }

    fn of(connection: Connection, schema: &'static Schema) -> Self {
        connection.set_prepared_statement_cache_capacity(64);
        Self { connection, schema }
    }

    /// Empties it in place, since other processes may have it open. A file that is too damaged for
    /// that is removed.
    pub fn reset(store: &Store, schema: &Schema) {
        store.turn.give_way();
        let name = schema.file_name();
        let path = store.shared_file(&name);
        if !path.exists() || empty(&path).is_ok() {
            return;
        }
        for suffix in ["-wal", "-shm", ""] {
            // If it cannot be removed, opening it fails next and says why.
            let _ = std::fs::remove_file(store.shared_file(&format!("{name}{suffix}")));
        }
    }

    /// SQLite's own check of the file.
    pub fn is_sound(&self) -> Result<bool> {
        let verdict: String = self.pragma_query_value(None, "quick_check", |row| row.get(0))?;
        Ok(verdict == "ok")
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .prepare_cached(sql)?
            .query_map(values, read)?
            .collect::<Result<_, _>>()?)
    }

    /// The git object that it reflects.
    pub fn mark(&self, name: &str) -> Result<Option<ObjectId>> {
        let sql = "SELECT object FROM marks WHERE name = ?";
        Ok(self
            .query_row(sql, [name], |row| object_id(row, 0))
            .optional()?)
    }

    pub fn set_mark(&self, name: &str, object: ObjectId) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO marks VALUES (?, ?)",
            params![name, object.as_slice()],
        )?;
        Ok(())
    }

    /// Leaves the snapshot, makes the change on the newest state, and takes a new snapshot.
    /// `change` must look afresh at what is there.
    pub fn change(&self, store: &Store, change: &dyn Fn() -> Result<()>) -> Result<()> {
        if !self.is_autocommit() {
            self.execute_batch("COMMIT")?;
        }
        self.begin_writing(store)?;
        let changed = self.schema.ensure_in(self).and_then(|()| change());
        if changed.is_ok() {
            self.execute_batch("COMMIT; BEGIN;")?;
        } else if !self.is_autocommit() {
            self.execute_batch("ROLLBACK; BEGIN;")?;
        }
        changed
    }

    fn begin_writing(&self, store: &Store) -> Result<()> {
        self.busy_timeout(Duration::ZERO)?;
        let begun = self.execute_batch("BEGIN IMMEDIATE");
        self.busy_timeout(PATIENCE)?;
        match begun {
            Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                store.turn.give_way();
                let _told = progress::long_wait(
                    "Waiting for another git-runnrr, which fills the index.".to_owned(),
                );
                Ok(self.execute_batch("BEGIN IMMEDIATE")?)
            }
            begun => Ok(begun?),
        }
    }
}

/// Other versions of the program have files of their own, which would keep a removed secret.
pub fn remove_other_versions(store: &Store) -> Result<()> {
    let folder = store.shared_file("");
    for entry in std::fs::read_dir(&folder).at(&folder)? {
        let path = entry.at(&folder)?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("index-") && !name.starts_with(&stem()) {
            std::fs::remove_file(&path).at(&path)?;
        }
    }
    Ok(())
}

fn has_tables(connection: &Connection) -> Result<bool> {
    let version: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok(version != 0)
}

fn empty(path: &Path) -> Result<()> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    // Reading the schema first keeps the journal's mode.
    connection.prepare("SELECT 1 FROM sqlite_schema")?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
    Ok(connection.execute_batch("VACUUM")?)
}

pub(super) fn object_id(row: &Row, column: usize) -> rusqlite::Result<ObjectId> {
    ObjectId::try_from(row.get_ref(column)?.as_blob()?)
        .map_err(|_| rusqlite::Error::InvalidColumnIndex(column))
}
