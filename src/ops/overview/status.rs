//! `status`. It never touches the network.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use std::collections::BTreeMap;

use super::waiting::{ShownRequest, Waiting};
use crate::error::{Error, Result};
use crate::format::{Id, Kind, Status, Time};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::Session;
use crate::workspace::folder::Scope;
use crate::workspace::index::{AdrSummary, Filter, TicketSummary};
use crate::workspace::sync::{Remote, StoredClash};

/// Show who has what, and what needs attention.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowStatus {}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Overview {
    pub branch: String,
    pub agent: String,
    pub counts: BTreeMap<Status, usize>,
    /// These are in none of the counts.
    pub cancelled: usize,
    pub ready: usize,
    pub next: Option<Id>,
    /// The tickets in progress or blocked.
    pub active: Vec<Active>,
    /// The tickets that are submitted, or were returned.
    pub staged: Vec<TicketSummary>,
    pub proposed_adrs: Vec<AdrSummary>,
    /// Hand edits that could not be recorded.
    pub unrecorded: Vec<Error>,
    pub clashes: Vec<StoredClash>,
    /// The decisions that agents have asked for.
    pub requests: Vec<ShownRequest>,
    /// How many things the inbox holds.
    pub waiting: usize,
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

impl Operation for ShowStatus {
    const NAME: &str = "status";
    const ACCESS: Access = Access::Read;
    type Output = Overview;

    fn run(self, caller: &Caller) -> Result<Overview> {
        let runs = match caller.runner() {
            Some(runner) => runner.waiting_runs()?,
            None => 0,
        };
        caller.workspace.session(|session| {
            session.existing_tip()?;
            session.survey(Scope::All)?;
            if let Some(deadlock) = session.deadlock()? {
                session.warn(deadlock);
            }

            let mut counts: BTreeMap<_, _> =
                Status::ALL.iter().map(|status| (*status, 0)).collect();
            counts.extend(session.index()?.status_counts(None)?);
            let ready = session.ready(&Filter::default(), usize::MAX)?;
            let waiting = Waiting::of(session)?;
            Ok(Overview {
                branch: session.store.branch().to_owned(),
                agent: caller.workspace.agent().to_owned(),
                counts,
                cancelled: session.index()?.cancelled_count()?,
                ready: ready.len(),
                next: ready.first().map(|ready| ready.id),
                active: active(session)?,
                staged: session.staged()?,
                waiting: waiting.count() + runs,
                proposed_adrs: waiting.proposed_adrs,
                clashes: waiting.clashes,
                requests: waiting.requests,
                unrecorded: waiting.unrecorded,
                remote: distance(session)?,
            })
        })
    }
}

fn active(session: &Session) -> Result<Vec<Active>> {
    let now = Time::now();
    let idle_after = session.settings().idle_after;

    let mut active = Vec::new();
    for status in [Status::InProgress, Status::Blocked] {
        let filter = Filter {
            status: Some(status),
            ..Filter::default()
        };
        for ticket in session
            .index()?
            .summaries::<TicketSummary>(Kind::Ticket, &filter)?
        {
            let idle = ticket.idle_for(now).is_some_and(|idle| idle >= idle_after);
            let lapsed = ticket
                .claim
                .as_ref()
                .is_some_and(|claim| claim.has_lapsed(now));
            active.push(Active {
                ticket,
                idle,
                lapsed,
            });
        }
    }
    Ok(active)
}

fn distance(session: &Session) -> Result<Option<Distance>> {
    let remote = match Remote::usual(session.store) {
        Ok(Some(remote)) => remote,
        Ok(None) => return Ok(None),
        Err(misconfigured) => {
            session.warn(misconfigured);
            return Ok(None);
        }
    };
    let (ahead, behind) = remote.distance(session.existing_tip()?, remote.last_seen()?)?;
    Ok(Some(Distance {
        name: remote.name,
        ahead,
        behind,
    }))
}
