//! All tickets at a glance: as a board, as a graph, and as a flow over time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use super::session::Session;
use super::{EpicReport, Selection, Workspace};
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{Id, Kind, Resolution, Status, Time};
use crate::insight::flow::Flow;
use crate::insight::graph::{self, Graph, Node};
use crate::rules::readiness::{self, Wait};
use crate::workspace::folder::Scope;
use crate::workspace::index::{EpicSummary, Filter, TicketSummary};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Card {
    #[serde(flatten)]
    pub ticket: TicketSummary,
    /// The blockers of an open ticket that are not done.
    pub waiting_for: Vec<Wait>,
    /// Why it will not move unless someone steps in.
    pub stuck: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Column {
    pub status: Status,
    pub total: usize,
    /// Ready ones in the order of `next`, finished ones newest first, and any other by priority.
    pub tickets: Vec<Card>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Board {
    /// The commit of the branch that it shows, and the time.
    pub commit: String,
    pub time: Time,
    pub columns: Vec<Column>,
    pub epics: Vec<EpicReport<EpicSummary>>,
}

impl Session<'_> {
    pub(super) fn cards(&self, filter: &Filter) -> Result<Vec<Card>> {
        let (index, now, idle_after) = (self.index()?, self.workspace.now(), self.settings().idle_after);
        let deadlocked = BTreeSet::from_iter(readiness::deadlocked(&index.open_tickets()?));
        let card = |ticket: TicketSummary| {
            let waiting_for = if ticket.status == Status::Done { Vec::new() } else { self.waits(&ticket.blocked_by)? };
            let stuck = match (&ticket.claim, ticket.idle_for(now)) {
                _ if ticket.status == Status::Blocked => {
                    let entity = self.catalog.get(ticket.id)?;
                    let last = entity.log().iter().rev().find(|entry| entry.message.starts_with("Blocked: "));
                    Some(last.map_or("Blocked".to_owned(), |entry| text::clipped(&text::one_line(&entry.message), 200)))
                }
                (Some(claim), _) if claim.has_lapsed(now) => Some("Its lease has lapsed".to_owned()),
                (_, Some(idle)) if idle >= idle_after => Some(format!("Idle for {}", idle.rounded())),
                _ if deadlocked.contains(&ticket.id) => Some("It is in a cycle of dependencies".to_owned()),
                _ => waiting_for.iter().find(|wait| wait.status.is_none()).map(Wait::to_string),
            };
            Ok(Card { ticket, waiting_for, stuck })
        };
        index.summaries(Kind::Ticket, filter)?.into_iter().map(card).collect()
    }
}

impl Workspace {
    /// Records hand edits, and gives a text that changes whenever the workspace or a branch of the code does.
    pub fn version(&self) -> Result<String> {
        self.session(|session| {
            session.look(Scope::Open)?;
            let state = format!("{} {} {:?}", session.existing_tip()?, session.held.len(), self.store.code_tips()?);
            Ok(self.store.hash(state.as_bytes())?.to_string())
        })
    }

    /// With at most `limit` tickets in a column.
    pub fn board(&self, selection: &Selection, limit: usize) -> Result<Board> {
        self.session(|session| {
            session.existing_tip()?;
            session.survey(Scope::Open)?;
            let filter = session.filter(selection)?;
            let places =
                HashMap::<_, _>::from_iter(session.ready(&filter, usize::MAX)?.iter().map(|it| it.id).zip(0..));
            let mut cards = session.cards(&filter)?;
            cards.sort_by_cached_key(|Card { ticket, .. }| {
                let finished = ticket.updated_at.filter(|_| ticket.status == Status::Done);
                (places.get(&ticket.id).copied().unwrap_or(usize::MAX), std::cmp::Reverse(finished), ticket.priority)
            });
            let mut columns =
                Vec::from_iter(Status::ALL.iter().map(|&status| Column { status, total: 0, tickets: Vec::new() }));
            for card in cards {
                let column = &mut columns[card.ticket.status as usize];
                column.total += 1;
                column.tickets.extend((column.total <= limit).then_some(card));
            }
            let (commit, epics) = (session.existing_tip()?.to_string(), session.epics(&Filter::default())?);
            Ok(Board { commit, time: self.now(), columns, epics })
        })
    }

    /// The chains that one ticket is in, or else each dependency of a selected ticket.
    pub fn graph(&self, name: Option<&str>, selection: &Selection) -> Result<Graph> {
        self.session(|session| {
            session.survey(Scope::Open)?;
            let centre = name.map(|name| session.reference(name, Kind::Ticket)).transpose()?;
            let (filter, index) = (session.filter(selection)?, session.index()?);
            let filter = if centre.is_some() { Filter::default() } else { filter };
            let blockers =
                |ticket: &TicketSummary| BTreeSet::from_iter(ticket.blocked_by.iter().filter_map(|id| Id::parse(id)));
            let mut tickets = BTreeMap::new();
            tickets.extend(index.summaries(Kind::Ticket, &filter)?.into_iter().map(|it: TicketSummary| (it.id, it)));
            let edges = Vec::from_iter(tickets.values().flat_map(|it| blockers(it).into_iter().map(|id| (it.id, id))));
            let shown = match centre {
                Some(id) => graph::around(id, &edges),
                None => edges.iter().flat_map(|(waiter, blocker)| [*waiter, *blocker]).collect(),
            };
            let (deadlocked, mut nodes) =
                (BTreeSet::from_iter(readiness::deadlocked(&index.open_tickets()?)), Vec::new());
            for id in shown.into_iter().filter(|id| id.kind == Kind::Ticket) {
                let Some(ticket) = tickets.remove(&id).map_or_else(|| index.summary(id), |it| Ok(Some(it)))? else {
                    continue;
                };
                let (blocked_by, in_cycle) = (Vec::from_iter(blockers(&ticket)), deadlocked.contains(&id));
                let (cancelled, TicketSummary { title, status, estimated_effort, .. }) =
                    (ticket.resolution == Some(Resolution::Cancelled), ticket);
                nodes.push(Node { id, title, status, cancelled, estimated_effort, blocked_by, depth: 0, in_cycle });
            }
            Ok(Graph::of(nodes))
        })
    }

    /// Cancelled tickets are left out.
    pub fn flow(&self, since: Option<Time>) -> Result<Flow> {
        self.session(|session| {
            session.survey(Scope::Open)?;
            Ok(Flow::of(&session.history()?.moves()?, since, self.now()))
        })
    }
}
