//! What several views tell of epics and ADRs.

use schemars::JsonSchema;
use serde::Serialize;

use super::index::{AdrSummary, EpicSummary, Filter, TicketSummary};
use super::session::Session;
use crate::error::{Error, Result};
use crate::format::Usage;
use crate::format::markdown::text::listed;
use crate::format::{AdrStatus, Entity, Epic, EpicStatus, Id, Kind, Progress, Status};

const MOST_LINKS: usize = 100_000;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}Report")]
pub struct EpicReport<T = Epic> {
    #[serde(flatten)]
    pub epic: T,
    pub progress: Progress,
    pub status: EpicStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tickets: Option<Vec<TicketSummary>>,
    /// The sum of those tickets'.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

impl Session<'_> {
    pub fn epics(&self, filter: &Filter) -> Result<Vec<EpicReport<EpicSummary>>> {
        let epics: Vec<EpicSummary> = self.index()?.summaries(Kind::Epic, filter)?;
        epics
            .into_iter()
            .map(|epic| self.with_progress(epic.id, epic))
            .collect()
    }

    pub fn with_progress<T>(&self, id: Id, epic: T) -> Result<EpicReport<T>> {
        let (progress, status) = Progress::of(&self.index()?.status_counts(Some(id))?);
        Ok(EpicReport {
            epic,
            progress,
            status,
            tickets: None,
            usage: None,
        })
    }

    /// The warning for closing a ticket before its children.
    pub fn open_children(&self, parent: Id) -> Result<Option<Error>> {
        let children: Vec<TicketSummary> = self.index()?.linking(parent, "parent")?;
        let open = children.iter().filter(|child| child.status != Status::Done);
        let open = Vec::from_iter(open.map(|child| child.id));
        if open.is_empty() {
            return Ok(None);
        }
        let message = format!("{parent} still has open children: {}.", listed(&open, ", "));
        let hint = "What waits for it does not wait for them. Finish or cancel them too.";
        Ok(Some(Error::notice(message, hint)))
    }

    pub fn proposed_adrs(&self) -> Result<Vec<AdrSummary>> {
        let mut adrs: Vec<AdrSummary> = self.index()?.summaries(Kind::Adr, &Filter::default())?;
        adrs.retain(|adr| adr.status == AdrStatus::Proposed);
        Ok(adrs)
    }

    /// The ADRs that an entity names or that name it.
    pub fn linked_adrs(&self, entity: &Entity) -> Result<Vec<Id>> {
        let named = entity.links().into_iter().map(|(_, id)| id);
        let naming_it = self
            .index()?
            .links_to(entity.id(), MOST_LINKS)?
            .into_iter()
            .map(|(id, _)| id);
        Ok(named
            .chain(naming_it)
            .filter(|id| id.kind == Kind::Adr)
            .collect())
    }
}
