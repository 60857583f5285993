//! A decision record, as read from its file.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::section::{ALTERNATIVES, CONSEQUENCES, CONTEXT, DECISION, ERRATA};
use super::sections::{OtherSection, other_sections};
use super::{AdrStatus, Fields, Id, Time, layout};
use crate::error::{Code, Error, Result};
use crate::format::markdown::{Document, LogEntry, log, text};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Adr {
    pub id: Id,
    pub title: String,
    pub status: AdrStatus,
    pub date: Option<String>,
    pub linked_tickets: Vec<String>,
    pub linked_epics: Vec<String>,
    pub tags: Vec<String>,
    pub supersedes: Option<String>,
    pub superseded_by: Option<String>,
    pub context_text: Option<String>,
    pub decision_text: Option<String>,
    pub consequences_text: Option<String>,
    pub alternatives_text: Option<String>,
    #[serde(serialize_with = "layout::serialize_in_folder")]
    pub(crate) path: String,
    /// Globs for the code that the decision governs.
    pub paths: Vec<String>,
    /// The commands that pass while the code keeps to the decision.
    pub checks: Vec<String>,
    pub errata: Vec<LogEntry>,
    pub updated_at: Option<Time>,
    pub source_id: Option<String>,
    pub other_sections: Vec<OtherSection>,
    #[serde(skip)]
    pub(crate) doc: Document,
}

impl Adr {
    pub(crate) fn says_nothing(&self) -> bool {
        let body = self.doc.body();
        let sections = body.sections().iter().map(|section| body.content(section));
        let mut lines = sections.chain([body.preamble()]).flat_map(str::lines);
        lines.all(|line| line.trim().is_empty() || line.starts_with("# "))
    }

    /// The keys whose lists may still grow once the ADR is frozen.
    pub(crate) const LINK_KEYS: [&str; 3] = ["linked_tickets", "linked_epics", "paths"];
    /// The other keys that are not part of the decision itself.
    pub(crate) const LIFECYCLE_KEYS: [&str; 4] =
        ["status", "supersedes", "superseded_by", "updated_at"];

    pub(super) fn read(id: Id, path: String, doc: Document) -> Result<Self> {
        let fields = Fields(&doc);
        let body = doc.body();
        Ok(Self {
            id,
            title: fields.title()?,
            status: fields.parsed("status")?.unwrap_or(AdrStatus::Proposed),
            date: fields.parsed("date")?.map(Time::day),
            linked_tickets: fields.references("linked_tickets")?,
            linked_epics: fields.references("linked_epics")?,
            tags: fields.tags()?,
            supersedes: fields.reference("supersedes")?,
            superseded_by: fields.reference("superseded_by")?,
            context_text: body.prose(CONTEXT),
            decision_text: body
                .prose(DECISION)
                .or_else(|| body.prose("Decision Outcome")),
            consequences_text: body.prose(CONSEQUENCES),
            alternatives_text: body.prose(ALTERNATIVES),
            path,
            paths: fields.list("paths")?,
            checks: checks(&doc),
            errata: body.entries(ERRATA),
            updated_at: fields.parsed("updated_at")?,
            source_id: fields.text("source_id")?,
            other_sections: other_sections(
                body,
                &[
                    CONTEXT,
                    DECISION,
                    "Decision Outcome",
                    CONSEQUENCES,
                    ALTERNATIVES,
                    ERRATA,
                ],
            ),
            doc,
        })
    }

    pub fn is_frozen(&self) -> bool {
        self.status != AdrStatus::Proposed
    }

    pub(crate) fn is_decision_key(key: &str) -> bool {
        !Self::LINK_KEYS.contains(&key) && !Self::LIFECYCLE_KEYS.contains(&key)
    }

    /// The body's non-blank lines, apart from dated errata and their heading, each with its offset.
    /// A line comes with whether it is under that heading, or the heading could be slipped in to
    /// cut a decision short.
    pub(crate) fn decided_lines(&self) -> Vec<(usize, (&str, bool))> {
        let body = self.doc.body();
        let lines = |range, is_under_errata| {
            let lines = text::lines_in(body.source(), range)
                .filter(|(_, line)| !line.trim_end().is_empty());
            lines.map(move |(offset, line)| (offset, (line.trim_end(), is_under_errata)))
        };
        let mut decided = Vec::new();
        let mut next = 0;
        for section in body.named(ERRATA) {
            decided.extend(lines(next..section.start, false));
            next = section.content.start;
            for (range, entry) in log::entries(body.content(section)) {
                if entry.timestamp.parse::<Time>().is_ok() {
                    decided.extend(lines(next..section.content.start + range.start, true));
                    next = section.content.start + range.end;
                }
            }
            decided.extend(lines(next..section.content.end, true));
            next = section.content.end;
        }
        decided.extend(lines(next..body.source().len(), false));
        decided
    }
}

/// A list, or one command alone, which may have commas. Anything else is a user's own key, from
/// before it had a meaning.
fn checks(doc: &Document) -> Vec<String> {
    let items = match doc.front().get("checks") {
        Some(Value::Array(items)) => items.as_slice(),
        only => only.map_or(&[][..], std::slice::from_ref),
    };
    let command = |item: &Value| match item {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Bool(word) => Some(word.to_string()),
        _ => None,
    };
    items.iter().filter_map(command).collect()
}

/// Matches the code that an ADR's `paths` name. A folder stands for everything in it, and as in
/// `.gitignore` a pattern without a slash matches at any depth.
pub fn globs(patterns: &[String]) -> Result<globset::GlobSet> {
    let invalid = |cause: globset::Error| {
        Error::new(
            Code::InvalidOption,
            cause.to_string(),
            "Write it as src/auth/** or *.sql.",
        )
    };
    let mut set = globset::GlobSet::builder();
    for typed in patterns {
        let pattern = typed.trim_start_matches("./").trim_matches('/');
        let anywhere = if typed.contains('/') { "" } else { "**/" };
        for below in ["", "/**"] {
            let glob = format!("{anywhere}{pattern}{below}");
            set.add(
                globset::GlobBuilder::new(&glob)
                    .literal_separator(true)
                    .build()
                    .map_err(invalid)?,
            );
        }
    }
    set.build().map_err(invalid)
}
