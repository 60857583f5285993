//! The workspace at a glance. It never touches the network.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Workspace;
use super::session::in_folder;
use crate::error::{Error, Result};
use crate::format::{Id, Kind, Status, Time};
use crate::workspace::folder::Scope;
use crate::workspace::index::{AdrSummary, Filter, TicketSummary};
use crate::workspace::sync::{Remote, StoredClash};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Overview {
    pub branch: String,
    pub agent: String,
    pub counts: BTreeMap<Status, usize>,
    pub ready: usize,
    pub next: Option<Id>,
    /// The tickets in progress or blocked.
    pub active: Vec<Active>,
    pub proposed_adrs: Vec<AdrSummary>,
    /// Hand edits that could not be recorded.
    pub unrecorded: Vec<Error>,
    pub clashes: Vec<StoredClash>,
    pub remote: Option<Distance>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Active {
    #[serde(flatten)]
    pub ticket: TicketSummary,
    /// Claimed, and not written to for the team's `idle_after`.
    pub idle: bool,
    pub lapsed: bool,
}

/// As of the last sync or fetch.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Distance {
    pub name: String,
    pub ahead: usize,
    pub behind: usize,
}

impl Workspace {
    pub fn status(&self) -> Result<Overview> {
        self.session(|session| {
            session.existing_tip()?;
            session.survey(Scope::All)?;
            session.deadlock()?.into_iter().for_each(|warning| session.warn(warning));
            let (index, now, idle_after) = (session.index()?, Time::now(), session.settings().idle_after);
            let mut active = Vec::new();
            for status in [Status::InProgress, Status::Blocked] {
                for ticket in index
                    .summaries::<TicketSummary>(Kind::Ticket, &Filter { status: Some(status), ..Filter::default() })?
                {
                    let lapsed = ticket.claim.as_ref().is_some_and(|claim| claim.has_lapsed(now));
                    active.push(Active {
                        idle: ticket.idle_for(now).is_some_and(|idle| idle >= idle_after),
                        lapsed,
                        ticket,
                    });
                }
            }
            let ready = session.ready(&Filter::default(), usize::MAX)?;
            let distance = |remote: Remote| -> Result<_> {
                let (ahead, behind) = remote.distance(session.existing_tip()?, remote.last_seen()?)?;
                Ok(Distance { name: remote.name, ahead, behind })
            };
            Ok(Overview {
                branch: self.store.branch().to_owned(),
                agent: self.agent.clone(),
                counts: Status::ALL.iter().map(|status| (*status, 0)).chain(index.status_counts(None)?).collect(),
                ready: ready.len(),
                next: ready.first().map(|ready| ready.id),
                active,
                proposed_adrs: session.proposed_adrs()?,
                clashes: StoredClash::all(session.catalog.snapshot)?,
                remote: Remote::usual(&self.store)
                    .inspect_err(|error| session.warn(error.clone()))
                    .ok()
                    .flatten()
                    .map(distance)
                    .transpose()?,
                unrecorded: session.held.values().filter_map(|causes| causes.first().cloned().map(in_folder)).collect(),
            })
        })
    }
}
