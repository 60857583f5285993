//! Readers for other tools' files. Each yields a [`Batch`]; the workspace gives it ids and commits it.

mod adr;
mod backlog;
mod beads;
mod plan;
mod runnrr;
mod sqlite;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

pub use self::plan::plan;
pub use self::runnrr::{holds_runnrr, runnrr};
use crate::error::{AtPath, Code, Error, Result, StorageHint};
use crate::format::markdown::{self, Document, LogEntry};
use crate::format::section::{CRITERIA, GOAL, LOG, METRICS, NOTES, TASKS};
use crate::format::{Id, Kind, REFERENCE_KEYS, Status, Ticket, Time, body_of};

/// A single export file may be this large.
const MAX_EXPORT_BYTES: u64 = 1 << 30;
/// Folders below this depth are not searched.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Runnrr,
    Backlog,
    Beads,
    Adr,
    Plan,
}

pub fn read(source: Source, path: &Path) -> Result<Batch> {
    let missing = |cause| Error::new(Code::NotFound, format!("{}: {cause}", path.display()), "Check the path.");
    fs::metadata(path).map_err(missing)?;
    let batch = match source {
        Source::Runnrr => runnrr(path),
        Source::Backlog => backlog::read(path),
        Source::Beads => beads::read(path),
        Source::Adr => adr::read(path),
        Source::Plan => plan(path, &read_export(path)?),
    }?;
    if batch.records.is_empty() && batch.files.is_empty() {
        let cause = batch.left_out.first().map(|first| format!(" {}: {}", first.what, first.why)).unwrap_or_default();
        let message = format!("There is nothing to import in {}.{cause}", path.display());
        return Err(Error::new(Code::NotFound, message, StorageHint::ImportHelp).with("left_out", batch.left_out));
    }
    Ok(batch)
}

/// A ticket, epic or ADR on its way in. Its references hold the names of other records.
#[derive(Clone)]
pub struct Record {
    /// Unique in the batch: the foreign id or, if that is held twice, the path.
    pub name: String,
    pub kind: Kind,
    pub status: Option<Status>,
    pub doc: Document,
    /// The id to keep, if it is free.
    pub wanted: Option<Id>,
}

#[derive(Default)]
pub struct Batch {
    pub records: Vec<Record>,
    /// Context files and the like, by their path on the branch.
    pub files: Vec<(String, Vec<u8>)>,
    pub left_out: Vec<LeftOut>,
    /// The files that the records were read from, where they are in our own format.
    pub originals: Vec<Vec<u8>>,
    /// Entities of the workspace that the records refer to, and that must therefore exist.
    pub needs: BTreeSet<Id>,
    /// Whether the records are dated by the import, so that only `source_id` can show that one is here already.
    pub is_undated: bool,
}

/// Something that could not be mapped, or was mapped only in part.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LeftOut {
    pub what: String,
    pub why: String,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Report {
    pub tickets: usize,
    pub epics: usize,
    pub adrs: usize,
    pub files: usize,
    /// Records that an earlier import brought in. They are left as they are.
    pub already_present: usize,
    pub ids: BTreeMap<String, Id>,
    pub left_out: Vec<LeftOut>,
}

impl Report {
    pub(crate) fn leave_out(&mut self, what: impl ToString, why: impl ToString) {
        self.left_out.push(LeftOut { what: what.to_string(), why: why.to_string() });
    }

    pub fn summary(&self) -> String {
        let counts = [(self.tickets, "ticket"), (self.epics, "epic"), (self.adrs, "ADR"), (self.files, "file")];
        let parts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| markdown::text::counted(*count, noun))
            .collect();
        if parts.is_empty() { "nothing new".to_owned() } else { parts.join(", ") }
    }
}

impl Batch {
    pub fn leave_out(&mut self, what: impl ToString, why: impl ToString) {
        self.left_out.push(LeftOut { what: what.to_string(), why: why.to_string() });
    }

    /// Adds a record, or says why it could not be made.
    fn add(&mut self, name: &str, kind: Kind, status: Option<Status>, doc: Result<Document>) {
        match doc {
            Ok(doc) => self.records.push(Record { name: name.to_owned(), kind, status, doc, wanted: None }),
            Err(error) => self.leave_out(name, error.message),
        }
    }

    fn leave_out_unreadable(&mut self, name: &str, error: &Error) {
        self.leave_out(format!("{name}:{}", error.line.unwrap_or(1)), &error.message);
    }

    /// A foreign status. One that we do not have is reported, and parks the ticket.
    fn status(&mut self, owner: &str, typed: &str) -> Status {
        typed.parse().unwrap_or_else(|_| {
            self.leave_out(format!("the status of {owner}"), format!("'{typed}' became backlog."));
            Status::Backlog
        })
    }

    /// A foreign date. One that cannot be read is reported.
    fn time(&mut self, owner: &str, typed: Option<&str>) -> Option<Time> {
        typed
            .filter(|typed| !typed.is_empty())?
            .parse()
            .map_err(|error: Error| self.leave_out(format!("a date of {owner}"), error.message))
            .ok()
    }
}

/// The text of a new ticket's or epic's sections.
#[derive(Default)]
struct Sections {
    goal: String,
    tasks: String,
    criteria: String,
    metrics: String,
    log: Vec<LogEntry>,
    notes: String,
    others: Vec<(String, String)>,
}

impl Sections {
    /// The sections that are usual for the kind, and any other that has text.
    fn document(&self, kind: Kind, front: Value) -> Result<Document> {
        let usual: &[&str] = if kind == Kind::Epic { &[GOAL, METRICS, NOTES] } else { &Ticket::SECTIONS };
        let own = [
            (GOAL, self.goal.as_str()),
            (TASKS, &self.tasks),
            (CRITERIA, &self.criteria),
            (METRICS, &self.metrics),
            (LOG, ""),
            (NOTES, &self.notes),
        ];
        let others = self.others.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        let is_due = |(name, text): &(&str, &str)| usual.contains(name) || !text.trim().is_empty();
        let sections: Vec<_> = own.into_iter().chain(others).filter(is_due).collect();
        let mut doc = document(front, defused(&body_of(&sections)))?;
        doc.append_entries(LOG, &self.log)?;
        Ok(doc)
    }
}

/// A report about a merge may quote conflict markers. Indented by a space, they no longer make the file unreadable.
fn defused(source: &str) -> String {
    let is_marker = |line: &str| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ");
    if !source.lines().any(is_marker) {
        return source.to_owned();
    }
    let indent = |line: &Line| if is_marker(line.text) && !line.is_code { " " } else { "" };
    lines(source).iter().flat_map(|line| [indent(line), line.text]).collect()
}

struct Line<'a> {
    offset: usize,
    /// With its line end.
    text: &'a str,
    is_code: bool,
}

fn lines(source: &str) -> Vec<Line<'_>> {
    let events = Parser::new(source).into_offset_iter();
    let blocks = events.filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_)))).map(|(_, range)| range);
    let mut blocks = blocks.peekable();
    let line = |(offset, text)| {
        while blocks.next_if(|block: &Range<usize>| block.end <= offset).is_some() {}
        Line { offset, text, is_code: blocks.peek().is_some_and(|block| block.start < offset + str::len(text)) }
    };
    markdown::text::lines_in(source, 0..source.len()).map(line).collect()
}

/// What follows a line's bullet, if it has one.
fn item(line: &str) -> Option<&str> {
    let line = line.trim_start();
    line[markdown::text::bullet_len(line)?..].strip_prefix([' ', '\t']).map(str::trim_start)
}

fn starts_with_box(text: &str) -> bool {
    ["[ ] ", "[x] ", "[X] "].iter().any(|mark| text.starts_with(mark))
}

/// Criteria or tasks as boxes, since nothing else counts. Each outer item becomes one or, without a list, each line.
fn boxed(source: &str) -> String {
    let lines = lines(source);
    let indent = |line: &Line| line.text.len() - line.text.trim_start().len();
    let outer = lines.iter().filter(|line| !line.is_code && item(line.text).is_some()).map(indent).min();
    let line = |line: &Line| match item(line.text) {
        _ if line.is_code || line.text.trim().is_empty() => line.text.to_owned(),
        Some(rest) if Some(indent(line)) == outer && !starts_with_box(rest) => {
            format!("{}[ ] {rest}", &line.text[..line.text.len() - rest.len()])
        }
        None if outer.is_none() && starts_with_box(line.text) => format!("- {}", line.text),
        None if outer.is_none() => format!("- [ ] {}", line.text.trim_start()),
        _ => line.text.to_owned(),
    };
    lines.iter().map(line).collect()
}

/// The foreign keys that have no counterpart. One whose name means something here is renamed.
fn carried(foreign: &Map<String, Value>, mapped: &[&str]) -> Value {
    const OURS: &str = "claim created_at date dropped estimated_effort owner paths priority resolution source_id \
        started_at status tags title type updated_at";
    let is_ours = |key: &str| REFERENCE_KEYS.contains(&key) || OURS.split(' ').any(|ours| ours == key);
    let name = |key: &String| if is_ours(key) { format!("source_{key}") } else { key.clone() };
    let unmapped = foreign.iter().filter(|(key, _)| !mapped.iter().any(|known| known.eq_ignore_ascii_case(key)));
    Value::Object(unmapped.map(|(key, value)| (name(key), value.clone())).collect())
}

fn extend(front: &mut Value, keys: Value) {
    if let (Some(front), Value::Object(keys)) = (front.as_object_mut(), keys) {
        front.extend(keys);
    }
}

/// Keys without a value are left out, apart from `id`, which keeps its place for the workspace to fill.
fn document(mut front: Value, body: String) -> Result<Document> {
    if let Some(keys) = front.as_object_mut() {
        let is_empty = |value: &Value| value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty);
        keys.retain(|key, value| key == "title" || !is_empty(value));
        keys.insert("id".into(), Value::Null);
    }
    Document::new(front, body)
}

fn entry(time: Option<Time>, author: Option<&str>, message: &str) -> Option<LogEntry> {
    let time = time.unwrap_or(Time::from_micros(0));
    Some(LogEntry::new(time.precise(), author, message)).filter(|entry| !entry.message.is_empty())
}

/// The files below a folder, in order, each with its path from there. Dot files are passed over.
fn files_under(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let walk =
        walkdir::WalkDir::new(folder).max_depth(MAX_DEPTH).sort_by_file_name().into_iter().filter_entry(is_visible);
    let mut files = Vec::new();
    for entry in walk {
        let entry = entry.map_err(|cause| Error::io(folder, cause))?;
        if entry.depth() == 0 && entry.path().is_file() {
            files.push((entry.file_name().to_string_lossy().into_owned(), entry.path().to_owned()));
        } else if entry.depth() == MAX_DEPTH || (entry.depth() > 0 && !entry.file_type().is_dir()) {
            let relative = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            files.push((relative.to_string_lossy().replace('\\', "/"), entry.path().to_owned()));
        }
    }
    Ok(files)
}

fn is_markdown(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".md")
}

fn read_markdown(path: &Path) -> Result<String> {
    let metadata = fs::symlink_metadata(path).at(path)?;
    if !metadata.is_file() {
        return Err(Error::unreadable(1, "It is a link or a folder, and only plain files are read."));
    } else if metadata.len() > markdown::MAX_FILE_BYTES as u64 {
        return Err(markdown::too_large());
    }
    markdown::decode(&fs::read(path).at(path)?).map(str::to_owned)
}

fn read_export(path: &Path) -> Result<String> {
    if fs::metadata(path).at(path)?.len() > MAX_EXPORT_BYTES {
        return Err(Error::io(path, "the file is over the limit of 1 GiB").with_hint("Split it."));
    }
    String::from_utf8(fs::read(path).map_err(|cause| bad_input(path, 1, cause))?).map_err(|cause| {
        let line = cause.as_bytes()[..cause.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        bad_input(path, line, "The text is not UTF-8.")
    })
}

/// One object a line, or all in one array. All or nothing: one that cannot be read refuses the file.
fn read_lines<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = read_export(path)?;
    let text = text.trim_start_matches('\u{feff}');
    let values = if text.trim_start().starts_with('[') {
        serde_json::from_str(text)
    } else {
        serde_json::Deserializer::from_str(text).into_iter().collect()
    };
    values.map_err(|cause| bad_json(path, &cause))
}

fn bad_json(path: &Path, cause: &serde_json::Error) -> Error {
    let message = cause.to_string();
    let reason = message.rsplit_once(" at line ").map_or(message.as_str(), |(reason, _)| reason);
    bad_input(path, cause.line(), format!("The JSON cannot be read at column {}: {reason}.", cause.column()))
}

/// The place is part of the message, since an error's own path is one in the workspace.
fn bad_input(path: &Path, line: usize, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::Unreadable,
        format!("{}:{line}: {cause}", path.display()),
        "Nothing was imported. Correct the file and run the command again.",
    )
}
