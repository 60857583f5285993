//! What listings show of each entity. The index keeps these, so that a listing reads no file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::format::ForgeLink;
use crate::format::Usage;
use crate::format::{
    Adr, AdrStatus, Claim, Entity, Epic, Extra, Flag, Id, Priority, Resolution, Span, Stage,
    Status, Ticket, TicketType, Time,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TicketSummary {
    pub id: Id,
    pub title: String,
    pub status: Status,
    pub priority: Priority,
    pub r#type: TicketType,
    pub estimated_effort: u8,
    pub epic: Option<String>,
    pub tags: Vec<String>,
    pub owner: Option<String>,
    pub blocked_by: Vec<String>,
    pub criteria_done: usize,
    pub criteria_total: usize,
    /// Of those that are done, how many are waived, and how many have passed their command.
    pub criteria_waived: usize,
    pub criteria_proven: usize,
    /// How many open ones failed when their command last ran.
    pub criteria_failed: usize,
    /// How many were removed or reworded while open.
    pub criteria_dropped: usize,
    pub claim: Option<Claim>,
    pub resolution: Option<Resolution>,
    pub updated_at: Option<Time>,
    pub stage: Option<Stage>,
    pub flags: Vec<Flag>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    pub created_at: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forge: Option<ForgeLink>,
    #[serde(flatten)]
    pub extra: Extra,
}

impl TicketSummary {
    /// Its status, or `cancelled`.
    pub fn standing(&self) -> &'static str {
        self.status.standing(self.resolution)
    }

    /// Whether its work waits for review or landing.
    pub fn is_submitted(&self) -> bool {
        matches!(self.stage, Some(Stage::Review | Stage::Landable))
    }

    /// How long a claimed ticket has not been written to, unless it is submitted.
    pub fn idle_for(&self, now: Time) -> Option<Span> {
        if self.is_submitted() {
            return None;
        }
        let since = self.claim.as_ref()?.since;
        Some(now.since(self.updated_at.map_or(since, |at| at.max(since))))
    }
}

impl From<&Ticket> for TicketSummary {
    fn from(ticket: &Ticket) -> Self {
        let criteria_total = ticket.acceptance_criteria.len();
        Self {
            id: ticket.id,
            title: ticket.title.clone(),
            status: ticket.status,
            priority: ticket.priority,
            r#type: ticket.r#type,
            estimated_effort: ticket.estimated_effort,
            epic: ticket.epic.clone(),
            tags: ticket.tags.clone(),
            owner: ticket.owner.clone(),
            blocked_by: ticket.blocked_by.clone(),
            criteria_done: criteria_total - ticket.open_criteria().count(),
            criteria_total,
            criteria_waived: ticket
                .acceptance_criteria
                .iter()
                .filter(|it| it.waived.is_some())
                .count(),
            criteria_proven: ticket
                .executable_criteria()
                .filter(|(_, it)| it.done)
                .count(),
            criteria_failed: ticket
                .open_criteria()
                .filter(|(_, it)| it.evidence.as_ref().is_some_and(|seen| !seen.passed()))
                .count(),
            criteria_dropped: ticket.lost_criteria().count(),
            claim: ticket.claim.clone(),
            resolution: ticket.resolution,
            updated_at: ticket.updated_at,
            stage: ticket.delivery.stage,
            flags: ticket.delivery.flags.clone(),
            usage: ticket.usage.clone(),
            created_at: ticket.created_at,
            forge: ticket.forge.clone(),
            extra: ticket.extra.indexed(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EpicSummary {
    pub id: Id,
    pub title: String,
    pub priority: Priority,
    pub tags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AdrSummary {
    pub id: Id,
    pub title: String,
    pub status: AdrStatus,
    pub date: Option<String>,
    pub tags: Vec<String>,
    pub superseded_by: Option<String>,
    pub paths: Vec<String>,
}

impl From<&Adr> for AdrSummary {
    fn from(adr: &Adr) -> Self {
        Self {
            id: adr.id,
            title: adr.title.clone(),
            status: adr.status,
            date: adr.date.clone(),
            tags: adr.tags.clone(),
            superseded_by: adr.superseded_by.clone(),
            paths: adr.paths.clone(),
        }
    }
}

impl From<&Epic> for EpicSummary {
    fn from(epic: &Epic) -> Self {
        Self {
            id: epic.id,
            title: epic.title.clone(),
            priority: epic.priority,
            tags: epic.tags.clone(),
        }
    }
}

/// What all three summaries have in common.
#[derive(Clone, Debug, Deserialize)]
pub struct Headline {
    pub id: Id,
    pub superseded_by: Option<String>,
    pub title: String,
    pub tags: Vec<String>,
}

pub(super) fn json(entity: &Entity) -> String {
    let json = match entity {
        Entity::Ticket(ticket) => serde_json::to_string(&TicketSummary::from(&**ticket)),
        Entity::Epic(epic) => serde_json::to_string(&EpicSummary::from(&**epic)),
        Entity::Adr(adr) => serde_json::to_string(&AdrSummary::from(&**adr)),
    };
    json.unwrap_or_default()
}
