//! The tools that only read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answers::{self, line};
use super::tool::Call;
use crate::context::DEFAULT_BUDGET;
use crate::error::{Code, Error, Result};
use crate::format::{AdrStatus, EpicStatus, Id, Kind};
use crate::workspace::{Selection, Workspace};

const PAGE_OF_ITEMS: usize = 20;
const PAGE_OF_CHARACTERS: usize = 8000;

/// Read a ticket before working on it: its numbered open criteria, log, blockers, decisions and conventions.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Context {
    /// Default: your ticket in progress, else the next
    id: Option<String>,
    /// Tokens, default 4000
    budget: Option<usize>,
}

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

    fn run(self, workspace: &Workspace) -> Result<Briefing> {
        let context = workspace.exec(self.id.as_deref(), self.budget.unwrap_or(DEFAULT_BUDGET))?.context;
        Ok(Briefing {
            id: context.ticket_id.into(),
            markdown: answers::briefing(&context),
            over_budget: context.over_budget,
        })
    }
}

/// List open tickets, or with query search all tickets, epics, ADRs and logs. Gives 20 at a time.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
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
    Item { id: id.into(), title: line(title), status: status.to_string(), note: line(note) }
}

impl List {
    /// At least the first `end` items, and how many there are.
    fn items(self, workspace: &Workspace, end: usize) -> Result<(Vec<Item>, usize)> {
        let (kind, tag) = (self.kind.as_deref().map(str::parse).transpose()?, self.tag.as_deref());
        let status = self.status.as_deref().filter(|status| *status != "all");
        let is_search = self.query.as_ref().is_some_and(|query| !query.trim().is_empty());
        let is_other_kind = kind.is_some_and(|kind| kind != Kind::Ticket);
        if (is_other_kind && (self.epic.is_some() || (is_search && status.is_some())))
            || (is_search && status == Some("ready"))
        {
            let hint = "epic narrows only tickets. With query, so does status, and it cannot be ready.";
            return Err(Error::new(Code::InvalidOption, "These arguments do not go together.", hint));
        }
        let selection = Selection { epic: self.epic, tag: self.tag.clone(), ..Selection::default() };
        if let Some(query) = self.query.filter(|query| !query.trim().is_empty()) {
            let (hits, total) = workspace.search(&query, kind, &selection.with_status(self.status)?, end)?;
            return Ok((hits.iter().map(|hit| item(hit.id, &hit.title, &hit.status, &hit.snippet)).collect(), total));
        }
        let items: Vec<_> = match kind.unwrap_or(Kind::Ticket) {
            Kind::Ticket => {
                let selection = match self.status.as_deref().unwrap_or("open") {
                    "ready" => Selection { ready: true, ..selection },
                    status => selection.with_status(Some(status.to_owned()))?,
                };
                let tickets = workspace.list(&selection)?.into_iter().map(|ticket| {
                    let holder = ticket.claim.as_ref().map(|claim| format!(", claimed by {}", claim.agent));
                    item(
                        ticket.id,
                        &ticket.title,
                        ticket.standing(),
                        &format!("{}{}", ticket.priority, holder.unwrap_or_default()),
                    )
                });
                tickets.collect()
            }
            Kind::Epic => {
                let wanted: Option<EpicStatus> = status.map(str::parse).transpose()?;
                let epics = workspace.list_epics(tag)?.into_iter();
                let epics = epics.filter(|it| wanted.is_none_or(|wanted| wanted == it.status)).map(|it| {
                    item(
                        it.epic.id,
                        &it.epic.title,
                        it.status,
                        &format!("{} of {} done", it.progress.done, it.progress.total),
                    )
                });
                epics.collect()
            }
            Kind::Adr => {
                status.map(str::parse::<AdrStatus>).transpose()?;
                let adrs = workspace.list_adrs(status, tag)?;
                adrs.iter().map(|adr| item(adr.id, &adr.title, adr.status, "")).collect()
            }
        };
        let total = items.len();
        Ok((items, total))
    }
}

impl Call for List {
    const NAME: &str = "list";
    const WRITES: bool = false;
    type Answer = Listing;

    fn run(self, workspace: &Workspace) -> Result<Listing> {
        let (start, end) = (self.offset, self.offset.saturating_add(self.limit.unwrap_or(PAGE_OF_ITEMS)));
        let (items, total) = self.items(workspace, end)?;
        Ok(Listing { total, items: items.into_iter().take(end).skip(start).collect() })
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

    fn run(self, workspace: &Workspace) -> Result<Page> {
        let (path, text) = workspace.source(&self.id)?;
        let markdown = text.chars().skip(self.offset).take(PAGE_OF_CHARACTERS).collect();
        Ok(Page { path, markdown, total_characters: text.chars().count() })
    }
}
