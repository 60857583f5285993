//! `context`, `exec` and `find-related`: gathering what bears on a ticket.

use schemars::JsonSchema;
use serde::Serialize;

use super::session::Session;
use super::{Action, Selection, Workspace};
use crate::context::{self, Context, Item};
use crate::error::Result;
use crate::format::markdown::{self, Body};
use crate::format::{AdrStatus, Entity, Id, Kind, Status, Ticket, Time, layout};
use crate::rules::World;
use crate::workspace::folder::Scope;
use crate::workspace::index::{Filter, Related, TicketSummary};

/// How many merely related entities a context considers.
const RELATED: usize = 10;
const MOST_LINKS: usize = 100_000;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Exec {
    pub ticket: Ticket,
    pub context: Context,
    pub valid_actions: Vec<Action>,
    pub suggested_command: String,
    /// Whether the caller had this ticket in progress already.
    pub resumed: bool,
}

impl Exec {
    /// What the caller should do with the ticket, in order.
    pub fn steps(&self) -> Vec<String> {
        let (id, [start, done, ..]) = (self.ticket.id, self.valid_actions.as_slice()) else { return Vec::new() };
        if self.ticket.status == Status::Done {
            return vec!["It is closed. Take another with `git runnrr next --claim`.".to_owned()];
        }
        let claim = start.available.then(|| format!("Claim it: `git runnrr start {id}`"));
        let obstacles = start.blocked_by.iter().map(|cause| format!("You cannot start it: {cause}"));
        let note = format!("Note progress: `git runnrr log {id} \"<message>\"`");
        let first_open = self.ticket.open_criteria().next();
        let runs = self.ticket.executable_criteria().next().map_or("", |_| " (which runs a `cli:` one)");
        let tick = first_open
            .map(|(number, _)| format!("Tick each criterion once it is met: `git runnrr check {id} {number}`{runs}"));
        claim
            .into_iter()
            .chain(obstacles)
            .chain([note])
            .chain(tick)
            .chain([format!("Finish: `git {}`", done.command)])
            .collect()
    }
}

impl Workspace {
    pub fn context(&self, name: &str, budget: usize) -> Result<Context> {
        self.session(|session| {
            session.survey(Scope::Open)?;
            let ticket = session.ticket(name)?;
            session.context(&ticket, budget)
        })
    }

    /// The named ticket, else the caller's own in progress, else the next. It changes nothing.
    pub fn exec(&self, name: Option<&str>, budget: usize) -> Result<Exec> {
        self.session(|session| {
            session.survey(Scope::Open)?;
            let own = session.own_ticket()?;
            let ticket = match name.map(str::to_owned).or(own.map(String::from)) {
                Some(name) => session.ticket(&name)?,
                None => session.next(&Selection::default())?,
            };
            let valid_actions = session.actions(&ticket)?;
            let natural = match ticket.status {
                Status::Done => &[][..],
                Status::InProgress => &valid_actions[..2],
                _ => &valid_actions[..1],
            };
            let suggested =
                natural.iter().find(|action| action.available).map_or("runnrr log", |action| &action.command);
            let (context, resumed) = (session.context(&ticket, budget)?, own == Some(ticket.id));
            Ok(Exec { suggested_command: suggested.to_owned(), ticket, context, valid_actions, resumed })
        })
    }

    pub fn find_related(&self, name: &str, limit: usize) -> Result<Vec<Related>> {
        self.session(|session| {
            session.survey(Scope::Open)?;
            let entity = session.entity(name, Kind::Ticket)?;
            let related = session.index()?.related(&entity, &session.paths_of(&entity)?)?;
            Ok(related.into_iter().take(limit).collect())
        })
    }
}

impl Session<'_> {
    /// The caller's ticket in progress that was written to last.
    pub fn own_ticket(&self) -> Result<Option<Id>> {
        let started: Vec<TicketSummary> =
            self.index()?.summaries(Kind::Ticket, &Filter { status: Some(Status::InProgress), ..Filter::default() })?;
        let is_own = |ticket: &&TicketSummary| {
            ticket.claim.as_ref().map(|claim| &claim.agent).or(ticket.owner.as_ref()) == Some(&self.workspace.agent)
        };
        let is_held =
            |ticket: &TicketSummary| ticket.claim.as_ref().is_some_and(|claim| !claim.has_lapsed(Time::now()));
        Ok(started
            .iter()
            .filter(is_own)
            .max_by_key(|ticket| (is_held(ticket), ticket.updated_at))
            .map(|ticket| ticket.id))
    }

    /// The ADRs that an entity names or that name it.
    pub fn linked_adrs(&self, entity: &Entity) -> Result<Vec<Id>> {
        let naming_it = self.index()?.links_to(entity.id(), MOST_LINKS)?.into_iter().map(|(id, _)| id);
        Ok(entity.links().into_iter().map(|(_, id)| id).chain(naming_it).filter(|id| id.kind == Kind::Adr).collect())
    }

    fn context(&self, ticket: &Ticket, budget: usize) -> Result<Context> {
        let entity = Entity::Ticket(ticket.clone().into());
        let own_links =
            entity.links().into_iter().filter(|(key, _)| ["blocked_by", "epic"].contains(key)).map(|(_, id)| id);
        let mut offers: Vec<_> = own_links.chain(self.linked_adrs(&entity)?).map(|id| (id, None)).collect();
        let ranked = self.index()?.related(&entity, &self.paths_of(&entity)?)?.into_iter().enumerate();
        let is_offered = |(place, related): &(usize, Related)| {
            *place < RELATED || related.governs || (related.r#type == Kind::Adr && related.overlap > 0)
        };
        offers.extend(ranked.filter(is_offered).map(|(_, related)| (related.id, Some(related))));
        if let Some(epic) =
            ticket.epic.as_deref().and_then(Id::parse).map(|id| self.catalog.find(id)).transpose()?.flatten()
        {
            let through_epic = |id| Related {
                id,
                r#type: Kind::Adr,
                overlap: 0,
                title: String::new(),
                score: 1.0,
                why: "linked to its epic".into(),
                governs: false,
            };
            offers.extend(self.linked_adrs(&epic)?.into_iter().map(|id| (id, Some(through_epic(id)))));
        }
        let (mut items, mut seen, mut files) = (Vec::new(), vec![ticket.id], Vec::new());
        for (id, related) in offers {
            items.extend(self.item(id, related, &mut seen)?);
        }
        for file in self.catalog.snapshot.files_under(layout::CONTEXT)? {
            let body = markdown::decode(&self.store.read(file.blob)?).and_then(|text| Body::parse(text.to_owned()));
            files.extend(body.ok().filter(|_| layout::is_document(&file.path)).map(|body| (file.path, body)));
        }
        items.extend(context::guides(ticket, &files));
        self.warn_of_unmerged(ticket)?;
        items.sort_by(|one, other| other.score.total_cmp(&one.score));
        Ok(context::assemble(ticket, items, budget))
    }

    /// `related` is `None` for what the ticket is linked to.
    fn item(&self, id: Id, related: Option<Related>, seen: &mut Vec<Id>) -> Result<Option<Item>> {
        if seen.contains(&id) {
            return Ok(None);
        }
        seen.push(id);
        let weight = |related: &Related| 0.25 + 0.25 * related.score / (1.0 + related.score);
        Ok(match (self.catalog.find(id)?, &related) {
            (Some(Entity::Ticket(other)), None) => {
                let why = self.unmerged(&other)?.unwrap_or_else(|| "blocks this ticket".to_owned());
                Some(Item::ticket("blocker", 0.95, &why, &other))
            }
            (Some(Entity::Ticket(other)), Some(related)) => {
                Some(Item::ticket("related", weight(related) - 0.25, &related.why, &other))
            }
            (Some(Entity::Epic(epic)), None) => {
                let report = self.with_progress(id, &epic)?;
                Some(Item::epic(0.5, &epic, report.progress, &report))
            }
            // What replaced a decision is offered in its place.
            (Some(Entity::Adr(adr)), _) if adr.status == AdrStatus::Superseded => {
                let successor = adr.superseded_by.as_deref().and_then(Id::parse);
                let related = related.map(|related| Related { why: format!("replaces {id}"), ..related });
                successor.map(|successor| self.item(successor, related, seen)).transpose()?.flatten()
            }
            (Some(Entity::Adr(adr)), None) => Some(Item::adr("direct_adr", 0.9, "linked to this ticket", &adr)),
            (Some(Entity::Adr(adr)), Some(related)) if related.governs && adr.status != AdrStatus::Deprecated => {
                Some(Item::adr("direct_adr", 0.9, &related.why, &adr))
            }
            (Some(Entity::Adr(adr)), Some(related)) if adr.status == AdrStatus::Accepted => {
                Some(Item::adr("tag_adr", weight(related), &related.why, &adr))
            }
            _ => None,
        })
    }
}
