//! The database of runnrr 0.2.

use std::collections::HashMap;
use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::Context;
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::{Value, json};

use super::files::bad_input;
use super::{Batch, Sections, document, entry};
use crate::error::{AtPath, Result};
use crate::format::markdown::{Document, LogEntry, text};
use crate::format::section::{ALTERNATIVES, CONSEQUENCES, CONTEXT, DECISION, LOG};
use crate::format::{Id, Kind, body_of};

pub const FILE: &str = "runnrr.db";

/// A row's columns as text. NULL is absent.
struct Row(HashMap<String, String>);

impl Row {
    fn get(&self, column: &str) -> Option<&str> {
        self.0.get(column).map(String::as_str)
    }

    fn text(&self, column: &str) -> &str {
        self.get(column).unwrap_or_default()
    }
}

/// The rows that belong to each entity.
struct Parts(HashMap<String, Vec<Row>>);

impl Parts {
    fn of(&self, id: &str) -> impl Iterator<Item = &Row> {
        self.0.get(id).into_iter().flatten()
    }

    fn values(&self, id: &str, prefix: &str) -> Vec<&str> {
        self.of(id)
            .map(|row| row.text("value"))
            .filter(|value| value.starts_with(prefix))
            .collect()
    }

    fn boxes(&self, id: &str) -> String {
        let line = |row: &Row| {
            format!(
                "- [{}] {}\n",
                if row.text("done") == "0" { ' ' } else { 'x' },
                text::one_line(row.text("text"))
            )
        };
        self.of(id).map(line).collect()
    }
}

fn rows(db: &Connection, sql: &str) -> rusqlite::Result<Vec<Row>> {
    let mut statement = db.prepare(sql)?;
    let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let read = |row: &rusqlite::Row| {
        let cell = |(at, name): (usize, &String)| match row.get_ref(at).ok()? {
            ValueRef::Integer(number) => Some((name.clone(), number.to_string())),
            ValueRef::Text(bytes) => {
                Some((name.clone(), String::from_utf8_lossy(bytes).into_owned()))
            }
            _ => None,
        };
        Ok(Row(names.iter().enumerate().filter_map(cell).collect()))
    };
    statement.query_map([], read)?.collect()
}

/// The query names the entity in a column `owner`.
fn parts(db: &Connection, sql: &str) -> rusqlite::Result<Parts> {
    let mut parts: HashMap<String, Vec<Row>> = HashMap::new();
    for row in rows(db, sql)? {
        parts
            .entry(row.text("owner").to_owned())
            .or_default()
            .push(row);
    }
    Ok(Parts(parts))
}

pub fn is_database(path: &Path) -> bool {
    let mut start = [0; 15];
    fs::File::open(path)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok()
        && start == *b"SQLite format 3"
}

pub fn read(path: &Path) -> Result<Batch> {
    // Opening a database writes beside it, and its newest rows may be in the write-ahead log, so
    // both are copied.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let scratch =
        tempfile::tempdir().context("Could not make a scratch folder to read the database in")?;
    let copy = scratch.path().join(FILE);
    let log = path.with_file_name(format!("{name}-wal"));
    fs::write(&copy, fs::read(path).at(path)?).at(&copy)?;
    if log.exists() {
        fs::write(copy.with_extension("db-wal"), fs::read(&log).at(&log)?).at(&copy)?;
    }
    let mut batch = Connection::open(&copy)
        .and_then(|db| convert(&db))
        .map_err(|cause| bad_input(path, 1, cause))?;
    for record in &mut batch.records {
        record.wanted = Id::parse(&record.name);
    }
    Ok(batch)
}

/// The tables that hold the parts of tickets, epics and ADRs.
struct Tables {
    tags: Parts,
    tasks: Parts,
    criteria: Parts,
    logs: Parts,
    blockers: Parts,
    links: Parts,
}

impl Tables {
    fn read(db: &Connection) -> rusqlite::Result<Self> {
        Ok(Self {
            tags: parts(
                db,
                "SELECT entity_id AS owner, tag AS value FROM tags ORDER BY rowid",
            )?,
            tasks: parts(
                db,
                "SELECT ticket_id AS owner, text, done FROM tasks ORDER BY position",
            )?,
            criteria: parts(
                db,
                "SELECT ticket_id AS owner, text, done FROM acceptance_criteria ORDER BY position",
            )?,
            logs: parts(
                db,
                "SELECT entity_id AS owner, message, actor, created_at FROM log_entries ORDER BY created_at, rowid",
            )?,
            blockers: parts(
                db,
                "SELECT ticket_id AS owner, blocked_by AS value FROM dependencies ORDER BY 2",
            )?,
            links: parts(
                db,
                "SELECT source_id AS owner, target_id AS value FROM links UNION SELECT target_id, source_id FROM links",
            )?,
        })
    }

    fn log(&self, batch: &mut Batch, id: &str) -> Vec<LogEntry> {
        let mut log = Vec::new();
        for line in self.logs.of(id) {
            let time = batch.time(id, line.get("created_at"));
            log.extend(entry(time, line.get("actor"), line.text("message")));
        }
        log
    }

    fn front(&self, batch: &mut Batch, kind: Kind, row: &Row) -> Value {
        let id = row.text("id");
        let linked = |kind: Kind| self.links.values(id, kind.prefix());

        let mut front =
            json!({"title": row.text("title"), "source_id": id, "tags": self.tags.values(id, "")});
        for key in ["type", "priority", "owner", "supersedes", "superseded_by"] {
            front[key] = row.get(key).into();
        }
        for key in ["created_at", "updated_at"] {
            front[key] = batch.time(id, row.get(key)).map_or(Value::Null, Into::into);
        }

        if kind == Kind::Adr {
            front["status"] = row.get("status").into();
            front["date"] = row.get("decision_date").into();
            front["linked_tickets"] = linked(Kind::Ticket).into();
            front["linked_epics"] = linked(Kind::Epic).into();
        } else {
            front["linked_adrs"] = linked(Kind::Adr).into();
        }
        if kind == Kind::Ticket {
            front["epic"] = row
                .get("epic_id")
                .or(linked(Kind::Epic).first().copied())
                .into();
            front["estimated_effort"] = row
                .text("estimated_effort")
                .parse()
                .unwrap_or(1_i64)
                .clamp(1, 5)
                .into();
            front["blocked_by"] = self.blockers.values(id, "").into();
            front["related"] = linked(Kind::Ticket).into();
        }
        front
    }

    fn sections(&self, row: &Row, log: Vec<LogEntry>) -> Sections {
        let id = row.text("id");
        let metrics = row
            .text("success_metrics")
            .lines()
            .filter(|line| !line.is_empty());
        Sections {
            goal: row.text("goal").to_owned(),
            tasks: self.tasks.boxes(id),
            criteria: self.criteria.boxes(id),
            metrics: metrics.map(|line| format!("- {line}\n")).collect(),
            log,
            notes: row.text("notes").to_owned(),
            others: Vec::new(),
        }
    }
}

fn convert(db: &Connection) -> rusqlite::Result<Batch> {
    let tables = Tables::read(db)?;
    let mut batch = Batch::default();

    for (table, kind) in [
        ("epics", Kind::Epic),
        ("tickets", Kind::Ticket),
        ("adrs", Kind::Adr),
    ] {
        for row in rows(db, &format!("SELECT * FROM {table} ORDER BY id"))? {
            let id = row.text("id");
            let log = tables.log(&mut batch, id);
            let front = tables.front(&mut batch, kind, &row);
            let doc = if kind == Kind::Adr {
                decision(&row, front, &log)
            } else {
                tables.sections(&row, log).document(kind, front)
            };
            let status = if kind == Kind::Ticket {
                Some(batch.standing(id, row.text("status"), None).status())
            } else {
                None
            };
            batch.add(id, kind, status, doc);
        }
    }

    let events = rows(db, "SELECT 1 FROM events")?.len();
    if events > 0 {
        batch.leave_out(
            text::counted(events, "event"),
            "The history of changes begins with the import.",
        );
    }
    Ok(batch)
}

fn decision(row: &Row, front: Value, log: &[LogEntry]) -> Result<Document> {
    let body = body_of(&[
        (CONTEXT, row.text("context_text")),
        (DECISION, row.text("decision_text")),
        (CONSEQUENCES, row.text("consequences")),
        (ALTERNATIVES, row.text("alternatives")),
    ]);
    let mut doc = document(front, body)?;
    doc.append_entries(LOG, log)?;
    Ok(doc)
}
