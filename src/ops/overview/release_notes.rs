//! `report --release-notes`.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::format::{AdrStatus, Entity, Id, Kind, Status, Ticket, TicketType};
use crate::git::{CodeCommit, ObjectId, Store, only_in};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::folder::Scope;
use crate::workspace::index::{AdrSummary, Filter, TicketSummary};
use crate::workspace::{Session, Target, journal};

/// List what landed between two revisions of the code, by type, with its decisions.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListReleased {
    /// A tag, or any revision of the code
    pub since: String,
    /// Default: the policy's target, or HEAD
    pub until: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ReleaseNotes {
    pub since: String,
    pub until: String,
    pub tickets: BTreeMap<TicketType, Vec<TicketSummary>>,
    /// The accepted decisions that are linked to those tickets.
    pub adrs: Vec<AdrSummary>,
}

fn revision(store: &Store, name: &str) -> Result<ObjectId> {
    let found = store
        .git([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .output()?;
    String::from_utf8_lossy(&found.stdout)
        .trim()
        .parse()
        .map_err(|_| {
            Error::new(
                Code::NotFound,
                format!("'{name}' is no revision of the code."),
                "`git tag` lists the tags.",
            )
        })
}

/// One that was landed counts by that commit, whatever its trailers say. A forge's squash may have
/// none.
fn finished_in(session: &Session, commits: &[CodeCommit]) -> Result<Vec<Ticket>> {
    let named = BTreeSet::from_iter(
        commits
            .iter()
            .flat_map(|commit| journal::tickets_named(&commit.message)),
    );
    let hexes = BTreeSet::from_iter(commits.iter().map(|commit| commit.id.to_string()));
    let Some(oldest) = commits.iter().map(|commit| commit.committed).min() else {
        return Ok(Vec::new());
    };
    let done = Filter {
        status: Some(Status::Done),
        is_cancelled: Some(false),
        ..Filter::default()
    };

    let mut tickets = Vec::new();
    for summary in session
        .index()?
        .summaries::<TicketSummary>(Kind::Ticket, &done)?
    {
        let is_recent = summary
            .updated_at
            .is_none_or(|at| at.micros() / 1_000_000 >= oldest);
        if !is_recent && !named.contains(&summary.id) {
            continue;
        }
        let ticket = session.catalog.get(summary.id)?.into_ticket()?;
        let is_in_range = match ticket
            .delivery
            .landed
            .as_ref()
            .and_then(|landed| landed.brought_by())
        {
            Some(commit) => hexes.contains(&commit),
            None => named.contains(&ticket.id),
        };
        if is_in_range {
            tickets.push(ticket);
        }
    }
    Ok(tickets)
}

impl Operation for ListReleased {
    const NAME: &str = "release notes";
    const ACCESS: Access = Access::Read;
    type Output = ReleaseNotes;

    fn run(self, caller: &Caller) -> Result<ReleaseNotes> {
        caller.workspace.session(|session| {
            session.survey(Scope::Open)?;
            let store = session.store;
            let until = match (&self.until, session.policy()?) {
                (Some(name), _) => name.clone(),
                (None, Some(policy)) => Target::of(store, &policy.land)?.to_string(),
                (None, None) => "HEAD".to_owned(),
            };
            let range = only_in(
                [&revision(store, &until)?],
                [&revision(store, &self.since)?],
            );
            let commits = store.code_log().args(["--stdin"]).code_commits(&range)?;

            let mut tickets: BTreeMap<_, Vec<_>> = BTreeMap::new();
            let mut linked: BTreeSet<Id> = BTreeSet::new();
            for ticket in finished_in(session, &commits)? {
                tickets
                    .entry(ticket.r#type)
                    .or_default()
                    .push(TicketSummary::from(&ticket));
                linked.extend(session.linked_adrs(&Entity::Ticket(ticket.into()))?);
            }
            let mut adrs: Vec<AdrSummary> =
                session.index()?.summaries(Kind::Adr, &Filter::default())?;
            adrs.retain(|adr| adr.status == AdrStatus::Accepted && linked.contains(&adr.id));
            Ok(ReleaseNotes {
                since: self.since.clone(),
                until,
                tickets,
                adrs,
            })
        })
    }
}
