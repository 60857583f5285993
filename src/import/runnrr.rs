//! Workspaces of runnrr 0.1.0, whose format is ours, and our own exports.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::files::{files_under, is_markdown, read_lines, read_markdown};
use super::{Batch, Record, sqlite};
use crate::error::{Error, Result};
use crate::format::markdown::{Document, LogEntry};
use crate::format::{Entity, Fields, Id, Kind, Status, layout, section};
use crate::rules;

pub fn holds_runnrr(folder: &Path) -> bool {
    folder.join(sqlite::FILE).is_file()
        || files_under(folder)
            .is_ok_and(|files| files.iter().any(|(name, _)| layout::is_recordable(name)))
}

/// Reads a workspace folder, the project that holds it, 0.2's database, or an export in JSON Lines.
pub fn runnrr(path: &Path) -> Result<Batch> {
    if path.is_file() {
        return if sqlite::is_database(path) {
            sqlite::read(path)
        } else {
            export(path)
        };
    }

    let inner = path.join(layout::FOLDER);
    let folder = if inner.is_dir() {
        inner
    } else {
        path.to_owned()
    };
    let database = folder.join(sqlite::FILE);
    let mut batch = if database.is_file() {
        sqlite::read(&database)?
    } else {
        Batch::default()
    };
    let mut texts = Vec::new();
    for (name, file) in files_under(&folder)? {
        if name.starts_with(sqlite::FILE) {
            continue;
        }
        if database.is_file() && !layout::is_document(&name) {
            batch.leave_out(name, "The database beside it is newer.");
            continue;
        }
        match read_markdown(&file) {
            Ok(text) => texts.push((name, text)),
            Err(error) => batch.leave_out_unreadable(&name, &error),
        }
    }
    gather(&mut batch, texts, true)?;
    Ok(batch)
}

fn export(path: &Path) -> Result<Batch> {
    #[derive(Deserialize)]
    struct Line {
        file: String,
        text: String,
    }
    let mut batch = Batch::default();
    let texts = read_lines::<Line>(path)?
        .into_iter()
        .map(|line| (line.file, line.text))
        .collect();
    gather(&mut batch, texts, false)?;
    Ok(batch)
}

fn gather(batch: &mut Batch, texts: Vec<(String, String)>, sets_source_id: bool) -> Result<()> {
    let mut copies: BTreeMap<Id, Vec<(String, Entity)>> = BTreeMap::new();
    for (name, text) in texts {
        let is_among_entities = Kind::ALL
            .into_iter()
            .any(|kind| layout::is_under(&name, layout::top_folder(kind)));
        if layout::is_document(&name)
            || name == layout::SETTINGS
            || (layout::is_under(&name, layout::CLASHES) && layout::is_safe(&name))
        {
            batch.files.push((name, text.into_bytes()));
        } else if is_among_entities && is_markdown(&name) {
            match parse(&name, &text) {
                Ok(entity) => {
                    copies.entry(entity.id()).or_default().push((name, entity));
                    batch.originals.push(text.into_bytes());
                }
                Err(error) => batch.leave_out_unreadable(&name, &error),
            }
        } else {
            batch.leave_out(name, "It is no ticket, epic, ADR or context file.");
        }
    }

    for (id, copies) in copies {
        add_newest(batch, id, copies, sets_source_id)?;
    }
    Ok(())
}

/// 0.1.0 commits a move without the deletion, so a clone holds every stage of a ticket. The newest
/// is the truth.
fn add_newest(
    batch: &mut Batch,
    id: Id,
    mut copies: Vec<(String, Entity)>,
    sets_source_id: bool,
) -> Result<()> {
    copies.sort_by_key(|(_, entity)| (entity.updated_at(), entity.status()));

    // Different entities may have one id. The newest of them keeps it.
    let mut free_id = Some(id);
    while let Some((path, newest)) = copies.pop() {
        let mut doc = newest.doc().clone();
        for (stale_path, stale) in copies.extract_if(.., |(_, other)| other.is_same_as(&newest)) {
            let so_far = Entity::placed(id, newest.status(), doc.clone())?;
            let lost: Vec<LogEntry> = rules::lost_entries(&stale, &so_far)
                .into_iter()
                .cloned()
                .collect();
            doc.append_entries(section::LOG, &lost)?;
            batch.leave_out(
                stale_path,
                "It is an older copy of a file that was imported; its log entries are kept.",
            );
        }
        if sets_source_id && newest.source_id().is_none() {
            doc.set("source_id", id)?;
        }

        let wanted = free_id.take();
        let name = if wanted.is_some() {
            id.to_string()
        } else {
            path
        };
        batch.records.push(Record {
            name,
            kind: id.kind,
            status: newest.status(),
            doc,
            wanted,
            file: None,
        });
    }
    Ok(())
}

/// 0.1.0 lists a file whatever its name, so the `id` key decides.
fn parse(name: &str, text: &str) -> Result<Entity> {
    let doc = Document::parse(text)?;
    let id = Fields(&doc)
        .text("id")?
        .as_deref()
        .and_then(Id::parse)
        .or_else(|| layout::id_at(name));
    let id = id.ok_or_else(|| Error::unreadable(1, "The file has no id."))?;
    let status = match layout::status_at(name) {
        _ if id.kind != Kind::Ticket => None,
        None => Some(Fields(&doc).parsed("status")?.unwrap_or(Status::Backlog)),
        status => status,
    };
    Entity::placed(id, status, doc)
}
