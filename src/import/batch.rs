//! What a reader yields, and what an import reports.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::statuses::{Standing, StatusMap, letters};
use crate::error::{Error, Result};
use crate::format::markdown::{self, Document};
use crate::format::{Id, Kind, Status, Time};

pub(super) const UNKNOWN_STATUS: &str = " A status map can say what it means.";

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
    /// The file that it came from.
    pub file: Option<String>,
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
    /// Whether the records are dated by the import, so that only `source_id` can show that one is
    /// here already.
    pub is_undated: bool,
    pub(super) status_map: StatusMap,
    /// The file that is being read.
    pub(super) file: Option<String>,
}

/// Something that could not be mapped, or was mapped only in part.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LeftOut {
    pub what: String,
    pub why: String,
    /// Where in the source, if in one file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Report {
    pub tickets: usize,
    pub epics: usize,
    pub adrs: usize,
    pub files: usize,
    /// Records that an earlier import brought in.
    pub already_present: usize,
    /// Those of them that now read differently, and that nobody had edited. They were replaced.
    pub mended: Vec<Id>,
    pub ids: BTreeMap<String, Id>,
    pub left_out: Vec<LeftOut>,
}

impl Report {
    pub(crate) fn leave_out(&mut self, what: impl ToString, why: impl ToString) {
        self.left_out.push(LeftOut {
            what: what.to_string(),
            why: why.to_string(),
            file: None,
        });
    }

    pub(crate) fn remark_on(&mut self, record: &Record, what: impl ToString, why: impl ToString) {
        self.left_out.push(LeftOut {
            what: what.to_string(),
            why: why.to_string(),
            file: record.file.clone(),
        });
    }

    pub fn summary(&self) -> String {
        let counts = [
            (self.tickets, "ticket"),
            (self.epics, "epic"),
            (self.adrs, "ADR"),
            (self.files, "file"),
            (self.mended.len(), "correction"),
        ];
        let parts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| markdown::text::counted(*count, noun))
            .collect();
        if parts.is_empty() {
            "nothing new".to_owned()
        } else {
            parts.join(", ")
        }
    }
}

impl Batch {
    pub(super) fn new(status_map: StatusMap) -> Self {
        Self {
            status_map,
            ..Self::default()
        }
    }

    pub fn leave_out(&mut self, what: impl ToString, why: impl ToString) {
        self.left_out.push(LeftOut {
            what: what.to_string(),
            why: why.to_string(),
            file: self.file.clone(),
        });
    }

    /// Adds a record, or says why it could not be made.
    pub(super) fn add(
        &mut self,
        name: &str,
        kind: Kind,
        status: Option<Status>,
        doc: Result<Document>,
    ) {
        match doc {
            Ok(doc) => self.records.push(Record {
                name: name.to_owned(),
                kind,
                status,
                doc,
                wanted: None,
                file: self.file.clone(),
            }),
            Err(error) => self.leave_out(name, error.message),
        }
    }

    pub(super) fn leave_out_unreadable(&mut self, name: &str, error: &Error) {
        self.leave_out(
            format!("{name}:{}", error.line.unwrap_or(1)),
            &error.message,
        );
    }

    /// A foreign status. `own` is what the source's tool means by it, if it has such a word. Any other
    /// reading is reported, and a word that nobody knows parks the ticket.
    pub(super) fn standing(&mut self, owner: &str, typed: &str, own: Option<Standing>) -> Standing {
        if let Some(standing) = self.status_map.standing(typed).or(own) {
            return standing;
        }
        let guess = Standing::named(typed);
        let standing = guess.unwrap_or(Standing::At(Status::Backlog));
        if letters(typed) != letters(standing.word()) {
            let unknown = if guess.is_none() { UNKNOWN_STATUS } else { "" };
            self.leave_out(
                format!("the status of {owner}"),
                format!("'{typed}' became {}.{unknown}", standing.word()),
            );
        }
        standing
    }

    /// A foreign date. One that cannot be read is reported.
    pub(super) fn time(&mut self, owner: &str, typed: Option<&str>) -> Option<Time> {
        let typed = typed.filter(|typed| !typed.is_empty())?;
        match typed.parse::<Time>() {
            Ok(time) => Some(time),
            Err(error) => {
                self.leave_out(format!("a date of {owner}"), error.message);
                None
            }
        }
    }
}
