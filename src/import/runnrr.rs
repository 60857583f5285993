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
        || files_under(folder).is_ok_and(|files| files.iter().any(|(name, _)| layout::is_recordable(name)))
}

/// Reads a workspace folder, the project that holds it, 0.2's database, or an export in JSON Lines.
pub fn runnrr(path: &Path) -> Result<Batch> {
    if path.is_file() {
        return if sqlite::is_database(path) { sqlite::read(path) } else { export(path) };
    }
    let folder = Some(path.join(layout::FOLDER)).filter(|inner| inner.is_dir()).unwrap_or_else(|| path.to_owned());
    let database = folder.join(sqlite::FILE);
    let mut batch = if database.is_file() { sqlite::read(&database)? } else { Batch::default() };
    let mut texts = Vec::new();
    for (name, file) in files_under(&folder)? {
        if name.starts_with(sqlite::FILE) {
            continue;
        } else if database.is_file() && !layout::is_document(&name) {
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
    gather(&mut batch, read_lines::<Line>(path)?.into_iter().map(|line| (line.file, line.text)).collect(), false)?;
    Ok(batch)
}

fn gather(batch: &mut Batch, texts: Vec<(String, String)>, notes_source: bool) -> Result<()> {
    let mut copies: BTreeMap<Id, Vec<(String, Entity)>> = BTreeMap::new();
    for (name, text) in texts {
        let is_among_entities = Kind::ALL.into_iter().any(|kind| layout::is_under(&name, layout::top_folder(kind)));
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
    for (id, mut copies) in copies {
        // 0.1.0 commits a move without the deletion, so a clone holds every stage of a ticket. The newest is the truth.
        copies.sort_by_key(|(_, entity)| (entity.updated_at(), entity.status()));
        let mut is_first = true;
        while let Some((path, newest)) = copies.pop() {
            let mut doc = newest.doc().clone();
            for (stale_path, stale) in copies.extract_if(.., |(_, other)| other.is_same_as(&newest)) {
                let so_far = Entity::placed(id, newest.status(), doc.clone())?;
                let lost: Vec<LogEntry> = rules::lost_entries(&stale, &so_far).into_iter().cloned().collect();
                doc.append_entries(section::LOG, &lost)?;
                batch.leave_out(
                    stale_path,
                    "It is an older copy of a file that was imported; its log entries are kept.",
                );
            }
            if notes_source && newest.source_id().is_none() {
                doc.set("source_id", id)?;
            }
            let is_first = std::mem::take(&mut is_first);
            let name = if is_first { id.to_string() } else { path };
            batch.records.push(Record {
                name,
                kind: id.kind,
                status: newest.status(),
                doc,
                wanted: is_first.then_some(id),
            });
        }
    }
    Ok(())
}

/// 0.1.0 lists a file whatever its name, so the `id` key decides.
fn parse(name: &str, text: &str) -> Result<Entity> {
    let doc = Document::parse(text)?;
    let id = Fields(&doc).text("id")?.as_deref().and_then(Id::parse).or_else(|| layout::id_at(name));
    let id = id.ok_or_else(|| Error::unreadable(1, "The file has no id."))?;
    let status = match layout::status_at(name) {
        _ if id.kind != Kind::Ticket => None,
        None => Some(Fields(&doc).parsed("status")?.unwrap_or(Status::Backlog)),
        status => status,
    };
    Entity::placed(id, status, doc)
}
