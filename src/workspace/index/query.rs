//! Questions about the entities in the index.

use std::collections::BTreeSet;

use rusqlite::types::Value;
use rusqlite::{OptionalExtension, Row, params, params_from_iter};
use serde::de::DeserializeOwned;

use super::Index;
use crate::error::{Error, Result, WorkspaceHint};
use crate::format::{Condition, Filtering, Id, Kind, Priority, Stage, Status, Time};
use crate::rules::readiness::OpenTicket;

/// Which entities to keep. Values are in their stored spelling.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub status: Option<Status>,
    pub open: bool,
    /// Only the cancelled ones, or none of them.
    pub is_cancelled: Option<bool>,
    pub epic: Option<String>,
    pub tag: Option<String>,
    pub owner: Option<String>,
    pub priority: Option<Priority>,
    /// Any of these, if there are any.
    pub stages: Vec<Stage>,
    pub extra: Vec<Condition>,
}

impl Filter {
    pub fn is_narrow(&self) -> bool {
        !self.sql().0.is_empty()
    }

    /// SQL conditions, each starting with AND, and their values.
    pub(super) fn sql(&self) -> (String, Vec<Value>) {
        let text = |text: &Option<String>| text.clone().map(Value::Text);
        let conditions = [
            (
                " AND status = ?",
                self.status.map(|status| Value::Integer(status as i64)),
            ),
            (
                " AND priority = ?",
                self.priority
                    .map(|priority| Value::Integer(priority as i64)),
            ),
            (" AND cancelled = ?", self.is_cancelled.map(Value::from)),
            (" AND epic = ?", text(&self.epic)),
            (
                " AND instr(entities.tags, ' ' || ? || ' ')",
                text(&self.tag),
            ),
            (" AND ltrim(owner, '@') = ltrim(?, '@')", text(&self.owner)),
        ];
        let (mut sql, mut values): (String, Vec<_>) = conditions
            .into_iter()
            .filter_map(|(sql, value)| Some((sql, value?)))
            .unzip();
        for Condition {
            key,
            filtering,
            value,
        } in &self.extra
        {
            let comparison = match filtering {
                Filtering::UpTo => "<=",
            };
            sql.push_str(&format!(" AND entities.summary ->> '{key}' {comparison} ?"));
            values.push(Value::Text(value.clone()));
        }
        if !self.stages.is_empty() {
            let words = Vec::from_iter(self.stages.iter().map(|stage| format!("'{stage}'")));
            sql.push_str(&format!(
                " AND entities.summary ->> 'stage' IN ({})",
                words.join(", ")
            ));
        }
        if self.open || self.status.is_some_and(|status| status != Status::Done) {
            // In the very words of the partial index, or SQLite will not use it.
            sql.push_str(" AND status < 4");
        }
        (sql, values)
    }
}

/// The packed ids of one kind.
pub(super) fn of_kind(kind: Kind, column: &str) -> String {
    format!(
        "{column} BETWEEN {} AND {}",
        Id::new(kind, 0).packed(),
        Id::new(kind, u32::MAX).packed()
    )
}

pub(super) fn word<T: Copy>(all: &[T], row: &Row, column: usize) -> rusqlite::Result<T> {
    all.get(usize::from(row.get::<_, u8>(column)?))
        .copied()
        .ok_or(rusqlite::Error::InvalidColumnIndex(column))
}

pub(super) fn id(row: &Row) -> rusqlite::Result<Id> {
    row.get(0).map(Id::unpacked)
}

pub(super) fn summary<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|_| rusqlite::Error::InvalidColumnIndex(column))
}

impl Index {
    /// By status, then id.
    pub fn summaries<T: DeserializeOwned>(&self, kind: Kind, filter: &Filter) -> Result<Vec<T>> {
        let (conditions, values) = filter.sql();
        // `+id` keeps SQLite from scanning every ticket by id when a status or epic narrows it
        // down.
        let kind = of_kind(kind, if kind == Kind::Ticket { "+id" } else { "id" });
        self.db.rows(
            &format!("SELECT summary FROM entities WHERE {kind}{conditions} ORDER BY status, id"),
            params_from_iter(values),
            |row| summary(row, 0),
        )
    }

    pub fn summary<T: DeserializeOwned>(&self, id: Id) -> Result<Option<T>> {
        Ok(self
            .db
            .rows(
                "SELECT summary FROM entities WHERE id = ?",
                [id.packed()],
                |row| summary(row, 0),
            )?
            .pop())
    }

    pub fn status_of(&self, id: Id) -> Result<Option<Status>> {
        let sql = "SELECT status FROM entities WHERE id = ? AND status IS NOT NULL";
        Ok(self
            .db
            .rows(sql, [id.packed()], |row| word(Status::ALL, row, 0))?
            .pop())
    }

    pub fn open_tickets(&self) -> Result<Vec<OpenTicket>> {
        let sql = "SELECT id, status, priority, effort, created_at, claimed_until, blocked_by, due, deferred_until \
            FROM entities WHERE status < 4";
        self.db.rows(sql, [], |row| {
            Ok(OpenTicket {
                id: id(row)?,
                status: word(Status::ALL, row, 1)?,
                priority: word(Priority::ALL, row, 2)?,
                effort: row.get(3)?,
                due: row.get(7)?,
                deferred_until: row.get::<_, Option<i64>>(8)?.map(Time::from_micros),
                created_at: row.get::<_, Option<i64>>(4)?.map(Time::from_micros),
                claimed_until: row.get::<_, Option<i64>>(5)?.map(Time::from_micros),
                blocked_by: row
                    .get_ref(6)?
                    .as_str()?
                    .lines()
                    .map(str::to_owned)
                    .collect(),
            })
        })
    }

    pub fn matches(&self, id: Id, filter: &Filter) -> Result<bool> {
        let (conditions, mut values) = filter.sql();
        values.insert(0, id.packed().into());
        Ok(conditions.is_empty()
            || self
                .db
                .prepare_cached(&format!("SELECT 1 FROM entities WHERE id = ?{conditions}"))?
                .exists(params_from_iter(values))?)
    }

    /// How many tickets are in each status: an epic's, or else all. Cancelled ones are left out.
    pub fn status_counts(&self, epic: Option<Id>) -> Result<Vec<(Status, usize)>> {
        let condition = if epic.is_some() {
            "epic = ? AND cancelled = 0"
        } else {
            "status IS NOT NULL AND cancelled = 0"
        };
        let sql =
            format!("SELECT status, count(*) FROM entities WHERE {condition} GROUP BY status");
        self.db
            .rows(&sql, params_from_iter(epic.map(String::from)), |row| {
                Ok((word(Status::ALL, row, 0)?, row.get::<_, u32>(1)? as usize))
            })
    }

    pub fn uncancelled_tickets(&self) -> Result<BTreeSet<Id>> {
        let sql = "SELECT id FROM entities WHERE status IS NOT NULL AND cancelled = 0";
        Ok(BTreeSet::from_iter(self.db.rows(sql, [], id)?))
    }

    pub fn cancelled_count(&self) -> Result<usize> {
        let count =
            self.db
                .query_row("SELECT count(*) FROM entities WHERE cancelled", [], |row| {
                    row.get::<_, u32>(0)
                })?;
        Ok(count as usize)
    }

    /// Some of the newest tickets whose titles have all these words.
    pub fn titled_with<T: DeserializeOwned>(&self, words: &[&str]) -> Result<Vec<T>> {
        let quoted = Vec::from_iter(words.iter().map(|word| format!("\"{word}\"")));
        let sql = "SELECT summary FROM entities WHERE status IS NOT NULL AND id IN \
            (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT 30)";
        self.db
            .rows(sql, [format!("title : ({})", quoted.join(" "))], |row| {
                summary(row, 0)
            })
    }

    /// Unreadable files count, so that their numbers are not used again.
    pub fn highest_number(&self, kind: Kind) -> Result<u32> {
        let ids = of_kind(kind, "id");
        let sql = format!(
            "SELECT max(id) FROM entities WHERE {ids} UNION ALL SELECT max(id) FROM unreadable WHERE {ids}"
        );
        let highest = self
            .db
            .rows(&sql, [], |row| row.get::<_, Option<i64>>(0))?
            .into_iter()
            .flatten()
            .max();
        Ok(highest.map_or(0, |packed| Id::unpacked(packed).number))
    }

    pub fn has_suffixed_id(&self) -> Result<bool> {
        let found = self.db.query_row(
            "SELECT id FROM entities WHERE id & 2097151 > 0 LIMIT 1",
            [],
            id,
        );
        Ok(found.optional()?.is_some())
    }

    /// The entities that refer to this one, each with the key that does.
    pub fn links_to(&self, target: Id, limit: usize) -> Result<Vec<(Id, String)>> {
        self.db.rows(
            "SELECT source, key FROM links WHERE target = ? ORDER BY source, key LIMIT ?",
            params![target.packed(), limit as i64],
            |row| Ok((id(row)?, row.get(1)?)),
        )
    }

    /// Those of its own kind that name it under this key.
    pub fn linking<T: DeserializeOwned>(&self, target: Id, key: &str) -> Result<Vec<T>> {
        let sql = format!(
            "SELECT summary FROM links JOIN entities ON id = source WHERE target = ? AND key = ? AND {} ORDER BY source",
            of_kind(target.kind, "source")
        );
        self.db
            .rows(&sql, params![target.packed(), key], |row| summary(row, 0))
    }

    pub fn unreadable(&self) -> Result<Vec<Error>> {
        self.db.rows(
            "SELECT path, line, message FROM unreadable ORDER BY id",
            [],
            |row| {
                let error = Error::unreadable(
                    row.get::<_, Option<u32>>(1)?.unwrap_or(1) as usize,
                    row.get::<_, String>(2)?,
                );
                Ok(error
                    .in_file(row.get::<_, String>(0)?)
                    .with_hint(WorkspaceHint::CorrectOrRepair))
            },
        )
    }
}
