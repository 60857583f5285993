//! The tools that only read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answers::{self, line};
use super::tool::Call;
use crate::error::{Code, Error, Result};
use crate::format::{AdrStatus, EpicStatus, ExtraFilters, Id, Kind};
use crate::ops::{self, Caller};
use crate::workspace::index::TicketSummary;
use crate::workspace::{Selection, Statuses};

const PAGE_OF_ITEMS: usize = 20;
const PAGE_OF_CHARACTERS: usize = 8000;

/// Read a ticket before working on it: its numbered open criteria, log, blockers, decisions and conventions.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Context(ops::Exec);

#[derive(Serialize, JsonSchema)]
pub struct Briefing {
    id: String,
    markdown: String,
    over_budget: bool,
}

impl Call for Context {
    const NAME: &str = "context";
    const WRITES: bool = false;
    type Answer = Briefing;

    fn run(self, caller: &Caller) -> Result<Briefing> {
        let context = caller.call(self.0)?.context;
        Ok(Briefing {
            id: context.ticket_id.into(),
            markdown: answers::briefing(&context),
            over_budget: context.over_budget,
        })
    }
}

/// List open tickets, or with query search all tickets, epics, ADRs and logs. Gives 20 at a time.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    query: Option<String>,
    #[schemars(with = "Option<Kind>")]
    kind: Option<String>,
    /// A status or all; for tickets also open, or without query ready
    status: Option<String>,
    epic: Option<String>,
    tag: Option<String>,
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
    #[serde(flatten)]
    extra: ExtraFilters,
}

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    total: usize,
    items: Vec<Item>,
}

#[derive(Serialize, JsonSchema)]
struct Item {
    id: String,
    title: String,
    status: String,
    /// Priority and holder, progress, or matching text
    #[serde(skip_serializing_if = "String::is_empty")]
    note: String,
}

fn item(id: Id, title: &str, status: impl ToString, note: &str) -> Item {
    Item {
        id: id.into(),
        title: line(title),
        status: status.to_string(),
        note: line(note),
    }
}

fn ticket_item(ticket: &TicketSummary) -> Item {
    let mut note = ticket.priority.to_string();
    if let Some(claim) = &ticket.claim {
        note += &format!(", claimed by {}", claim.agent);
    }
    for (field, value) in ticket.extra.texts() {
        note += &format!(", {} {value}", field.key);
    }
    item(ticket.id, &ticket.title, ticket.standing(), &note)
}

fn mismatched() -> Error {
    let hint = "epic narrows only tickets. With query, so does status, and it cannot be ready.";
    Error::new(
        Code::InvalidOption,
        "These arguments do not go together.",
        hint,
    )
}

impl List {
    /// The status, unless that is `all`.
    fn status(&self) -> Option<&str> {
        self.status.as_deref().filter(|status| *status != "all")
    }

    fn selection(&self) -> Selection {
        Selection {
            epic: self.epic.clone(),
            tag: self.tag.clone(),
            extra: self.extra.clone(),
            ..Selection::default()
        }
    }

    /// At least the first `end` items.
    fn listing(&self, caller: &Caller, end: usize) -> Result<Listing> {
        let kind: Option<Kind> = self.kind.as_deref().map(str::parse).transpose()?;
        let is_other_kind = kind.is_some_and(|kind| kind != Kind::Ticket);
        if is_other_kind && self.epic.is_some() {
            return Err(mismatched());
        }
        if let Some(query) = self.query.as_ref().filter(|query| !query.trim().is_empty()) {
            if self
                .status()
                .is_some_and(|status| is_other_kind || status == "ready")
            {
                return Err(mismatched());
            }
            return self.hits(caller, query, kind, end);
        }

        let items = match kind.unwrap_or(Kind::Ticket) {
            Kind::Ticket => self.tickets(caller)?,
            Kind::Epic => self.epics(caller)?,
            Kind::Adr => self.adrs(caller)?,
        };
        Ok(Listing {
            total: items.len(),
            items,
        })
    }

    fn hits(
        &self,
        caller: &Caller,
        query: &str,
        kind: Option<Kind>,
        end: usize,
    ) -> Result<Listing> {
        let status = self.status().map_or(Ok(Statuses::All), str::parse)?;
        let search = ops::Search {
            query: query.to_owned(),
            kind,
            status,
            limit: Some(end),
            selection: self.selection(),
        };
        let hits = caller.call(search)?;
        let items = hits
            .results
            .iter()
            .map(|hit| item(hit.id, &hit.title, &hit.status, &hit.snippet));
        Ok(Listing {
            total: hits.total,
            items: items.collect(),
        })
    }

    fn tickets(&self, caller: &Caller) -> Result<Vec<Item>> {
        let mut list = ops::List {
            selection: self.selection(),
            ..ops::List::default()
        };
        match self.status.as_deref().unwrap_or("open") {
            "ready" => list.ready = true,
            status => list.status = status.parse()?,
        }
        Ok(caller
            .call(list)?
            .tickets
            .summaries
            .iter()
            .map(ticket_item)
            .collect())
    }

    fn epics(&self, caller: &Caller) -> Result<Vec<Item>> {
        let wanted: Option<EpicStatus> = self.status().map(str::parse).transpose()?;
        let mut items = Vec::new();
        for report in caller
            .call(ops::ListEpics {
                tag: self.tag.clone(),
                full: false,
            })?
            .epics
            .summaries
        {
            if wanted.is_none_or(|wanted| wanted == report.status) {
                let note = format!("{} of {} done", report.progress.done, report.progress.total);
                items.push(item(
                    report.epic.id,
                    &report.epic.title,
                    report.status,
                    &note,
                ));
            }
        }
        Ok(items)
    }

    fn adrs(&self, caller: &Caller) -> Result<Vec<Item>> {
        let status: Option<AdrStatus> = self.status().map(str::parse).transpose()?;
        let list = ops::ListAdrs {
            status: status.map(|status| status.to_string()),
            tag: self.tag.clone(),
            full: false,
        };
        Ok(caller
            .call(list)?
            .adrs
            .summaries
            .iter()
            .map(|adr| item(adr.id, &adr.title, adr.status, ""))
            .collect())
    }
}

impl Call for List {
    const NAME: &str = "list";
    const WRITES: bool = false;
    type Answer = Listing;

    fn run(self, caller: &Caller) -> Result<Listing> {
        let end = self
            .offset
            .saturating_add(self.limit.unwrap_or(PAGE_OF_ITEMS));
        let Listing { total, items } = self.listing(caller, end)?;
        Ok(Listing {
            total,
            items: items.into_iter().take(end).skip(self.offset).collect(),
        })
    }
}

/// Read the file of a ticket, epic or ADR, 8000 characters at a time.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// An id, or a path such as context/conventions.md
    id: String,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Page {
    path: String,
    markdown: String,
    total_characters: usize,
}

impl Call for Show {
    const NAME: &str = "show";
    const WRITES: bool = false;
    type Answer = Page;

    fn run(self, caller: &Caller) -> Result<Page> {
        let (path, text) = caller.workspace.source(&self.id)?;
        let markdown = text
            .chars()
            .skip(self.offset)
            .take(PAGE_OF_CHARACTERS)
            .collect();
        Ok(Page {
            path,
            markdown,
            total_characters: text.chars().count(),
        })
    }
}
