//! Which tickets are meant, which of them are ready, and which is the caller's own.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::index::{Filter, TicketSummary};
use super::session::Session;
use crate::error::{Code, Error, Result, TicketHint};
use crate::format::markdown::text::listed;
use crate::format::{ExtraFilters, Id, Key, Kind, Priority, Stage, Status, Time, tag};
use crate::rules::readiness::{self, Queued, Wait};
use crate::rules::with_cycle;

/// Which tickets are meant, as the caller typed it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Selection {
    /// Only tickets of this epic
    pub epic: Option<String>,
    /// Only those with this tag
    pub tag: Option<String>,
    /// Only tickets assigned to this owner
    pub owner: Option<String>,
    pub priority: Option<Priority>,
    #[serde(flatten)]
    pub extra: ExtraFilters,
}

/// Which statuses are meant: one, or `open`, `cancelled` or `all`. A cancelled ticket is not `done`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub enum Statuses {
    #[default]
    All,
    Open,
    Cancelled,
    Only(Status),
}

impl std::str::FromStr for Statuses {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        match typed.to_lowercase().as_str() {
            "all" => Ok(Self::All),
            "open" => Ok(Self::Open),
            "cancelled" | "canceled" => Ok(Self::Cancelled),
            _ => typed.parse().map(Self::Only),
        }
    }
}

impl TryFrom<String> for Statuses {
    type Error = Error;

    fn try_from(typed: String) -> Result<Self> {
        typed.parse()
    }
}

/// A ready ticket, with what decides its place.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ready {
    pub id: Id,
    /// Its own, or an inherited one.
    pub priority: Priority,
    /// The more urgent ticket that waits for this one.
    pub inherited_from: Option<Id>,
    pub estimated_effort: u8,
    pub created_at: Option<Time>,
}

impl From<Queued<'_>> for Ready {
    fn from(Queued { ticket, lender }: Queued) -> Self {
        Self {
            id: ticket.id,
            priority: lender.priority,
            inherited_from: (lender.id != ticket.id).then_some(lender.id),
            estimated_effort: ticket.effort,
            created_at: ticket.created_at,
        }
    }
}

impl Session<'_> {
    pub fn filter(&mut self, selection: &Selection, statuses: Statuses) -> Result<Filter> {
        let epic = match &selection.epic {
            Some(name) => Some(self.loose_reference(name, Kind::Epic)?),
            None => None,
        };
        Ok(Filter {
            status: if let Statuses::Only(status) = statuses {
                Some(status)
            } else {
                None
            },
            open: statuses == Statuses::Open,
            is_cancelled: match statuses {
                Statuses::Cancelled => Some(true),
                Statuses::Only(Status::Done) => Some(false),
                _ => None,
            },
            priority: selection.priority,
            epic,
            tag: selection.tag.as_deref().map(tag),
            owner: selection.owner.clone(),
            stages: Vec::new(),
            extra: selection.extra.conditions()?,
        })
    }

    pub fn waits(&self, blocked_by: &[String]) -> Result<Vec<Wait>> {
        readiness::waits(blocked_by, |id| self.index()?.status_of(id))
    }

    /// The first `limit` ready tickets, best first. Every view of "ready" is this.
    pub fn ready(&self, filter: &Filter, limit: usize) -> Result<Vec<Ready>> {
        let index = self.index()?;
        let reserved = self.reserved();
        let open = index.open_tickets()?;

        let mut ready = Vec::new();
        for queued in readiness::queue(&open, self.workspace.now()) {
            if ready.len() == limit {
                break;
            }
            let id = queued.ticket.id;
            let is_free = !self.held.contains_key(&Key::Entity(id)) && reserved != Some(id);
            if is_free
                && index.matches(id, filter)?
                && readiness::waits(&queued.ticket.blocked_by, |id| index.status_of(id))?.is_empty()
            {
                ready.push(queued.into());
            }
        }
        Ok(ready)
    }

    /// The tickets that are submitted, or were returned.
    pub fn staged(&self) -> Result<Vec<TicketSummary>> {
        self.at_stages(Stage::ALL)
    }

    pub fn at_stages(&self, stages: &[Stage]) -> Result<Vec<TicketSummary>> {
        let filter = Filter {
            open: true,
            stages: stages.to_vec(),
            ..Filter::default()
        };
        self.index()?.summaries(Kind::Ticket, &filter)
    }

    /// The caller's ticket in progress that was written to last, and is not submitted.
    pub fn own_ticket(&self) -> Result<Option<Id>> {
        let in_progress = Filter {
            status: Some(Status::InProgress),
            ..Filter::default()
        };
        let started: Vec<TicketSummary> = self.index()?.summaries(Kind::Ticket, &in_progress)?;

        let is_own = |ticket: &&TicketSummary| {
            ticket
                .claim
                .as_ref()
                .map(|claim| &claim.agent)
                .or(ticket.owner.as_ref())
                == Some(&self.workspace.agent)
        };
        let is_held = |ticket: &TicketSummary| {
            ticket
                .claim
                .as_ref()
                .is_some_and(|it| !it.has_lapsed(Time::now()))
        };
        let newest = started
            .iter()
            .filter(is_own)
            .filter(|ticket| !ticket.is_submitted())
            .max_by_key(|ticket| (is_held(ticket), ticket.updated_at));
        Ok(newest.map(|ticket| ticket.id))
    }

    /// The warning for tickets that wait for each other.
    pub fn deadlock(&self) -> Result<Option<Error>> {
        let open = self.index()?.open_tickets()?;
        let ids = Vec::from_iter(readiness::deadlocked(&open));
        let stuck = HashSet::<&Id>::from_iter(&ids);
        let first = open
            .iter()
            .filter(|ticket| stuck.contains(&ticket.id))
            .min_by_key(|ticket| ticket.id);
        let Some(first) = first else { return Ok(None) };
        let is_stuck = |name: &&String| Id::parse(name).is_some_and(|id| stuck.contains(&id));
        let Some(blocker) = first.blocked_by.iter().find(is_stuck) else {
            return Ok(None);
        };

        let message = format!("{} wait for each other.", listed(&ids, ", "));
        let hint = TicketHint::BreakCycle {
            waiter: first.id.into(),
            blocker: blocker.clone(),
        };
        Ok(Some(with_cycle(
            Error::new(Code::DependencyCycle, message, hint),
            &ids,
        )))
    }
}
