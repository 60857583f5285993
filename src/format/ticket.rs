//! A ticket, as read from its file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::markdown::BoxNotes;
use super::section::{CRITERIA, GOAL, LOG, NOTES, TASKS};
use super::sections::{OtherSection, other_sections};
use super::submission::record;
use super::{
    Delivery, Extra, Fields, Id, Priority, Resolution, Span, Status, TicketType, Time, layout,
};
use super::{ForgeLink, PullRequest};
use super::{RunUsage, Usage};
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
    /// Why it is blocked, if it is and that was said.
    pub blocked_reason: Option<String>,
    /// What is known of the criteria under `dropped`.
    pub drop_notes: Vec<DropNote>,
    /// What the workers of all its runs have used, if any of them said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forge: Option<ForgeLink>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<PullRequest>,
    #[serde(skip)]
    pub(crate) runs: Vec<RunUsage>,
    #[serde(flatten)]
    pub delivery: Delivery,
    #[serde(flatten)]
    pub extra: Extra,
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

/// Who removed a criterion, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DropNote {
    pub criterion: String,
    pub by: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whether a run or its worker did it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_run: bool,
}

impl DropNote {
    /// A worker's reason for dropping what it was asked to meet counts for nothing.
    pub fn explains(&self) -> bool {
        self.reason.is_some() && !self.in_run
    }
}

impl Claim {
    pub fn has_lapsed(&self, now: Time) -> bool {
        self.until.is_some_and(|until| until <= now)
    }
}

impl Ticket {
    pub(crate) fn criteria_notes(&self) -> BoxNotes {
        self.doc.body().box_notes(super::section::CRITERIA)
    }

    pub(crate) fn task_notes(&self) -> BoxNotes {
        self.doc.body().box_notes(super::section::TASKS)
    }

    pub(crate) const SECTIONS: [&str; 5] = [GOAL, TASKS, CRITERIA, LOG, NOTES];

    pub(super) fn read(id: Id, status: Status, path: String, doc: Document) -> Result<Self> {
        let fields = Fields(&doc);
        let body = doc.body();
        let claim = doc.front().get("claim").map(Claim::deserialize).transpose();
        let claim = claim.map_err(|cause| fields.error("claim", &format!("{cause}.")))?;
        let resolution = fields.parsed("resolution")?;
        let criteria = body.criteria(CRITERIA);
        let runs = RunUsage::read(&doc).unwrap_or_default();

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
            estimated_effort: effort(fields)?,
            linked_adrs: fields.references("linked_adrs")?,
            goal_text: body.prose(GOAL),
            tasks: body.boxes(TASKS),
            delivery: Delivery::read(&doc, status, &criteria),
            acceptance_criteria: criteria,
            execution_log: body.entries(LOG),
            notes_text: body.prose(NOTES),
            path,
            claim: if status.is_active() { claim } else { None },
            started_at: fields.parsed("started_at")?,
            dropped: fields.list("dropped")?,
            resolution: if status == Status::Done {
                resolution
            } else {
                None
            },
            parent: fields.reference("parent")?,
            related: fields.references("related")?,
            source_id: fields.text("source_id")?,
            other_sections: other_sections(body, &Self::SECTIONS),
            blocked_reason: if status == Status::Blocked {
                doc.front().scalar("blocked_reason")
            } else {
                None
            },
            drop_notes: drop_notes(&doc),
            usage: Usage::sum(runs.iter().map(|run| &run.usage)),
            runs,
            forge: record(&doc, ForgeLink::KEY)
                .filter(|link: &ForgeLink| link.publish || link.issue.is_some()),
            pull_request: record(&doc, PullRequest::KEY),
            extra: Extra::read(&doc),
            doc,
        })
    }

    /// Whether it holds a stranger's words, and no person has moved it towards being worked on.
    pub fn is_unvetted(&self) -> bool {
        let is_unmoved = self.status == Status::Backlog || self.resolution.is_some();
        is_unmoved && self.forge.as_ref().is_some_and(|link| link.from_stranger)
    }

    pub fn has_landed(&self) -> bool {
        self.status == Status::Done && self.delivery.landed.is_some()
    }

    pub fn open_pull_request(&self) -> Option<&PullRequest> {
        self.pull_request.as_ref().filter(|pull| !pull.has_ended)
    }

    /// For whatever would put its text in a prompt.
    pub fn ensure_vetted(&self) -> Result<()> {
        if !self.is_unvetted() {
            return Ok(());
        }
        let message = format!(
            "{} has a stranger's text, which no person has read yet.",
            self.id
        );
        Err(Error::new(
            Code::Denied,
            message,
            "A person has to move it out of the backlog first.",
        ))
    }

    pub fn is_cancelled(&self) -> bool {
        self.resolution == Some(Resolution::Cancelled)
    }

    /// Whether it is done in the ordinary way, on its criteria.
    pub fn is_finished(&self) -> bool {
        self.status == Status::Done && self.resolution.is_none()
    }

    /// Whether its work waits for review or landing.
    pub fn is_submitted(&self) -> bool {
        self.delivery.submission.is_some()
    }

    /// Its status, or `cancelled`.
    pub fn standing(&self) -> &'static str {
        self.status.standing(self.resolution)
    }

    /// The executable criteria that are not waived, with their 1-based numbers.
    pub fn executable_criteria(&self) -> impl Iterator<Item = (usize, &Checkbox)> {
        (1..)
            .zip(&self.acceptance_criteria)
            .filter(|(_, it)| it.command.is_some() && it.waived.is_none())
    }

    /// Those of them that have not passed on this tree of the code.
    pub fn unproven_criteria<'a>(
        &'a self,
        tree: &'a str,
    ) -> impl Iterator<Item = (usize, &'a Checkbox)> {
        let is_fresh = move |it: &Checkbox| {
            it.done && it.evidence.as_ref().is_some_and(|seen| seen.tree == tree)
        };
        self.executable_criteria()
            .filter(move |(_, criterion)| !is_fresh(criterion))
    }

    pub fn drop_note(&self, criterion: &str) -> Option<&DropNote> {
        self.drop_notes
            .iter()
            .rfind(|note| note.criterion == criterion)
    }

    /// Those under `dropped` that are gone. The rest are under a heading that format 1 does not
    /// read.
    pub fn lost_criteria(&self) -> impl Iterator<Item = &String> {
        self.dropped.iter().filter(|text| {
            self.acceptance_criteria
                .iter()
                .all(|present| present.text != **text)
        })
    }

    /// The lost criteria for which no reason has been given.
    pub fn unexplained_drops(&self) -> impl Iterator<Item = &String> {
        self.lost_criteria()
            .filter(|criterion| !self.drop_note(criterion).is_some_and(DropNote::explains))
    }

    /// The criteria that are neither ticked nor waived, with their 1-based numbers.
    pub fn open_criteria(&self) -> impl Iterator<Item = (usize, &Checkbox)> {
        (1..)
            .zip(&self.acceptance_criteria)
            .filter(|(_, criterion)| criterion.is_open())
    }
}

fn effort(fields: Fields) -> Result<u8> {
    let Some(typed) = fields.text("estimated_effort")? else {
        return Ok(1);
    };
    match typed.trim_end_matches(".0").parse() {
        Ok(effort @ 1..=5) => Ok(effort),
        _ => Err(fields.error("estimated_effort", "expected a whole number from 1 to 5.")),
    }
}

/// A note that cannot be read explains nothing, so finishing the ticket asks for a reason.
fn drop_notes(doc: &Document) -> Vec<DropNote> {
    let Some(serde_json::Value::Array(notes)) = doc.front().get("drop_notes") else {
        return Vec::new();
    };
    notes
        .iter()
        .filter_map(|note| DropNote::deserialize(note).ok())
        .collect()
}
