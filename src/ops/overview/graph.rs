//! `graph`.

use schemars::JsonSchema;
use serde::Deserialize;

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::format::{Id, Kind, Resolution};
use crate::insight::graph::{self, Graph, Node};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules::readiness;
use crate::workspace::folder::Scope;
use crate::workspace::index::{Filter, TicketSummary};
use crate::workspace::{Selection, Statuses};

/// Show which ticket waits for which, and the critical path.
#[derive(Default, Deserialize, JsonSchema)]
pub struct ShowGraph {
    /// Only what this ticket waits for, and what waits for it
    pub id: Option<String>,
    /// The dependencies of finished tickets too
    #[serde(default)]
    pub all: bool,
    #[serde(flatten)]
    pub selection: Selection,
}

impl Operation for ShowGraph {
    const NAME: &str = "graph";
    const ACCESS: Access = Access::Read;
    type Output = Graph;

    fn run(self, caller: &Caller) -> Result<Graph> {
        let statuses = if self.all {
            Statuses::All
        } else {
            Statuses::Open
        };
        caller.workspace.session(|session| {
            session.survey(Scope::Open)?;
            let (centre, filter) = match &self.id {
                Some(name) => (
                    Some(session.reference(name, Kind::Ticket)?),
                    Filter::default(),
                ),
                None => (None, session.filter(&self.selection, statuses)?),
            };
            let index = session.index()?;

            let mut tickets = BTreeMap::new();
            let mut edges = Vec::new();
            for ticket in index.summaries::<TicketSummary>(Kind::Ticket, &filter)? {
                edges.extend(
                    blockers(&ticket)
                        .into_iter()
                        .map(|blocker| (ticket.id, blocker)),
                );
                tickets.insert(ticket.id, ticket);
            }
            let shown = match centre {
                Some(id) => graph::around(id, &edges),
                None => edges
                    .iter()
                    .flat_map(|(waiter, blocker)| [*waiter, *blocker])
                    .collect(),
            };

            let deadlocked = BTreeSet::from_iter(readiness::deadlocked(&index.open_tickets()?));
            let mut nodes = Vec::new();
            for id in shown.into_iter().filter(|id| id.kind == Kind::Ticket) {
                let ticket = match tickets.remove(&id) {
                    Some(selected) => Some(selected),
                    None => index.summary(id)?,
                };
                nodes.extend(ticket.map(|ticket| node(ticket, deadlocked.contains(&id))));
            }
            Ok(Graph::of(nodes))
        })
    }
}

fn blockers(ticket: &TicketSummary) -> BTreeSet<Id> {
    ticket
        .blocked_by
        .iter()
        .filter_map(|id| Id::parse(id))
        .collect()
}

fn node(ticket: TicketSummary, in_cycle: bool) -> Node {
    Node {
        id: ticket.id,
        blocked_by: Vec::from_iter(blockers(&ticket)),
        title: ticket.title,
        status: ticket.status,
        cancelled: ticket.resolution == Some(Resolution::Cancelled),
        estimated_effort: ticket.estimated_effort,
        depth: 0,
        in_cycle,
    }
}
