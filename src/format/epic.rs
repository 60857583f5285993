//! An epic, as read from its file, and its progress, which is computed.

use schemars::JsonSchema;
use serde::Serialize;

use super::section::{GOAL, METRICS, NOTES};
use super::sections::{OtherSection, other_sections};
use super::{EpicStatus, EpicType, Fields, Id, Priority, Status, Time, layout};
use crate::error::Result;
use crate::format::markdown::Document;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Epic {
    pub id: Id,
    pub title: String,
    pub r#type: EpicType,
    pub priority: Priority,
    pub created_at: Option<Time>,
    pub updated_at: Option<Time>,
    pub tags: Vec<String>,
    pub linked_adrs: Vec<String>,
    pub goal_text: Option<String>,
    pub success_metrics: Vec<String>,
    pub notes_text: Option<String>,
    #[serde(serialize_with = "layout::serialize_in_folder")]
    pub(crate) path: String,
    pub source_id: Option<String>,
    pub other_sections: Vec<OtherSection>,
    #[serde(skip)]
    pub(crate) doc: Document,
}

impl Epic {
    pub(super) fn read(id: Id, path: String, doc: Document) -> Result<Self> {
        let fields = Fields(&doc);
        let body = doc.body();
        Ok(Self {
            id,
            title: fields.title()?,
            r#type: fields.parsed("type")?.unwrap_or(EpicType::Feature),
            priority: fields.parsed("priority")?.unwrap_or(Priority::Medium),
            created_at: fields.parsed("created_at")?,
            updated_at: fields.parsed("updated_at")?,
            tags: fields.tags()?,
            linked_adrs: fields.references("linked_adrs")?,
            goal_text: body.prose(GOAL),
            success_metrics: body.items(METRICS),
            notes_text: body.prose(NOTES),
            path,
            source_id: fields.text("source_id")?,
            other_sections: other_sections(body, &[GOAL, METRICS, NOTES]),
            doc,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
    pub percent: usize,
}

impl Progress {
    /// From the number of the epic's tickets in each status, cancelled ones left out.
    pub(crate) fn of(counts: &[(Status, usize)]) -> (Self, EpicStatus) {
        let count = |wanted: Status| {
            counts
                .iter()
                .filter(|(status, _)| *status == wanted)
                .map(|(_, n)| n)
                .sum::<usize>()
        };
        let done = count(Status::Done);
        let total = counts.iter().map(|(_, n)| n).sum();
        let status = match done + count(Status::InProgress) {
            0 => EpicStatus::Planned,
            _ if done == total => EpicStatus::Done,
            _ => EpicStatus::Active,
        };
        (
            Self {
                done,
                total,
                percent: (100 * done).checked_div(total).unwrap_or(0),
            },
            status,
        )
    }
}
