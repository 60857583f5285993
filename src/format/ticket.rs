//! A ticket, as read from its file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::entity::{OtherSection, other_sections};
use super::section::{CRITERIA, GOAL, LOG, NOTES, TASKS};
use super::{Fields, Id, Priority, Resolution, Span, Status, TicketType, Time, layout};
use crate::error::{Code, Error, Result};
use crate::format::markdown::{Checkbox, Document, LogEntry};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ticket {
    pub id: Id,
    pub title: String,
    pub status: Status,
    pub r#type: TicketType,
    pub priority: Priority,
    pub created_at: Option<Time>,
    pub updated_at: Option<Time>,
    pub owner: Option<String>,
    pub epic: Option<String>,
    pub tags: Vec<String>,
    pub dependencies: Vec<String>,
    pub blocked_by: Vec<String>,
    pub estimated_effort: u8,
    pub linked_adrs: Vec<String>,
    pub goal_text: Option<String>,
    pub tasks: Vec<Checkbox>,
    pub acceptance_criteria: Vec<Checkbox>,
    pub execution_log: Vec<LogEntry>,
    pub notes_text: Option<String>,
    #[serde(serialize_with = "layout::serialize_in_folder")]
    pub(crate) path: String,
    pub claim: Option<Claim>,
    pub started_at: Option<Time>,
    pub dropped: Vec<String>,
    pub resolution: Option<Resolution>,
    pub parent: Option<String>,
    pub related: Vec<String>,
    pub source_id: Option<String>,
    pub other_sections: Vec<OtherSection>,
    #[serde(skip)]
    pub(crate) doc: Document,
}

/// Who has a ticket in hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Claim {
    pub agent: String,
    pub since: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease: Option<Span>,
    /// When the claim lapses, unless its holder writes to the ticket first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

impl Claim {
    pub fn has_lapsed(&self, now: Time) -> bool {
        self.until.is_some_and(|until| until <= now)
    }
}

impl Ticket {
    pub(crate) const SECTIONS: [&str; 5] = [GOAL, TASKS, CRITERIA, LOG, NOTES];

    pub(super) fn read(id: Id, status: Status, path: String, doc: Document) -> Result<Self> {
        let (fields, body) = (Fields(&doc), doc.body());
        let effort = fields.text("estimated_effort")?.map_or(Some(1), |text| text.trim_end_matches(".0").parse().ok());
        let claim = doc.front().get("claim").map(Claim::deserialize).transpose();
        let claim = claim.map_err(|cause| fields.error("claim", &format!("{cause}.")))?;
        Ok(Self {
            id,
            title: fields.title()?,
            status,
            r#type: fields.parsed("type")?.unwrap_or(TicketType::Feature),
            priority: fields.parsed("priority")?.unwrap_or(Priority::Medium),
            created_at: fields.parsed("created_at")?,
            updated_at: fields.parsed("updated_at")?,
            owner: fields.text("owner")?,
            epic: fields.reference("epic")?,
            tags: fields.tags()?,
            dependencies: fields.references("dependencies")?,
            blocked_by: fields.references("blocked_by")?,
            estimated_effort: effort
                .filter(|effort| (1..=5).contains(effort))
                .ok_or_else(|| fields.error("estimated_effort", "expected a whole number from 1 to 5."))?,
            linked_adrs: fields.references("linked_adrs")?,
            goal_text: body.prose(GOAL),
            tasks: body.boxes(TASKS),
            acceptance_criteria: body.criteria(CRITERIA),
            execution_log: body.entries(LOG),
            notes_text: body.prose(NOTES),
            path,
            claim: claim.filter(|_| status.is_active()),
            started_at: fields.parsed("started_at")?,
            dropped: fields.list("dropped")?,
            resolution: fields.parsed("resolution")?.filter(|_| status == Status::Done),
            parent: fields.reference("parent")?,
            related: fields.references("related")?,
            source_id: fields.text("source_id")?,
            other_sections: other_sections(body, &Self::SECTIONS),
            doc,
        })
    }

    pub fn is_cancelled(&self) -> bool {
        self.resolution == Some(Resolution::Cancelled)
    }

    /// Its status, or `cancelled`.
    pub fn standing(&self) -> &'static str {
        self.status.standing(self.resolution)
    }

    /// The executable criteria that are not waived, with their 1-based numbers.
    pub fn executable_criteria(&self) -> impl Iterator<Item = (usize, &Checkbox)> {
        (1..).zip(&self.acceptance_criteria).filter(|(_, it)| it.command.is_some() && it.waived.is_none())
    }

    /// Those of them that have not passed on this tree of the code.
    pub fn unproven_criteria<'a>(&'a self, tree: &'a str) -> impl Iterator<Item = (usize, &'a Checkbox)> {
        let is_fresh = move |it: &Checkbox| it.done && it.evidence.as_ref().is_some_and(|seen| seen.tree == tree);
        self.executable_criteria().filter(move |(_, criterion)| !is_fresh(criterion))
    }

    /// Whether running its commands could lift a refusal to finish it.
    pub(crate) fn may_yet_be_proven(&self, refusal: &Error) -> bool {
        matches!(refusal.code, Code::Unproven | Code::IncompleteCriteria)
            && self.open_criteria().all(|(_, criterion)| criterion.command.is_some())
    }

    /// The criteria that are neither ticked nor waived, with their 1-based numbers.
    pub fn open_criteria(&self) -> impl Iterator<Item = (usize, &Checkbox)> {
        (1..).zip(&self.acceptance_criteria).filter(|(_, criterion)| criterion.is_open())
    }
}
