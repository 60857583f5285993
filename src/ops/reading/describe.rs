//! `describe`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::Usage;
use crate::format::markdown::BoxNotes;
use crate::format::{Adr, AdrStatus, Entity, Epic, Id, Kind, Ticket};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules::World;
use crate::rules::readiness::{self, Wait};
use crate::workspace::folder::Scope;
use crate::workspace::index::TicketSummary;
use crate::workspace::index::{AdrSummary, Filter, LinkedCommit};
use crate::workspace::sync::StoredClash;
use crate::workspace::{EpicReport, Session};

/// Show a ticket, epic or ADR.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Describe {
    pub id: String,
    /// What a bare number is. Default: ticket
    pub kind: Option<Kind>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Description {
    #[serde(flatten)]
    pub described: Described,
    /// Names the file as it is now. A decision that gives this as `seen` is refused once the file has changed.
    pub version: String,
    /// Its values that gave way in a merge, and await a decision.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clashes: Vec<StoredClash>,
    /// The proposed ADRs that would supersede it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proposed_successors: Vec<AdrSummary>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Described {
    Ticket(Box<TicketReport>),
    Epic(Box<EpicReport>),
    Adr(Box<Adr>),
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TicketReport {
    #[serde(flatten)]
    pub ticket: Ticket,
    /// The blockers that are not done.
    pub waiting_for: Vec<Wait>,
    /// The commits of the code that name it, and their files.
    pub commits: Vec<LinkedCommit>,
    pub files: Vec<String>,
    /// The tickets whose parent it is.
    pub children: Vec<TicketSummary>,
    /// The tickets that it blocks.
    pub dependants: Vec<TicketSummary>,
    /// These hold nothing back, and were never done.
    pub cancelled_blockers: Vec<String>,
    /// What stands among the boxes, if anything does.
    #[serde(skip_serializing_if = "BoxNotes::is_empty")]
    pub criteria_notes: BoxNotes,
    #[serde(skip_serializing_if = "BoxNotes::is_empty")]
    pub task_notes: BoxNotes,
}

impl Operation for Describe {
    const NAME: &str = "describe";
    const ACCESS: Access = Access::Read;
    type Output = Description;

    fn run(self, caller: &Caller) -> Result<Description> {
        let usual = self.kind.unwrap_or(Kind::Ticket);
        caller.workspace.session(|session| {
            let entity = session.entity(&self.id, usual)?;
            let id = entity.id();
            if usual != Kind::Ticket && id.kind != usual {
                return Err(id.is_not(usual));
            }

            let version = session.version_of(id)?;
            let described = match entity {
                Entity::Ticket(ticket) => {
                    Described::Ticket(ticket_report(session, *ticket)?.into())
                }
                Entity::Epic(epic) => Described::Epic(epic_report(session, *epic)?.into()),
                Entity::Adr(adr) => Described::Adr(adr),
            };

            let mut clashes = StoredClash::all(session.catalog.snapshot)?;
            clashes.retain(|clash| clash.id == id.to_string());
            let mut proposed_successors: Vec<AdrSummary> = Vec::new();
            if id.kind == Kind::Adr {
                proposed_successors = session.index()?.linking(id, "supersedes")?;
                proposed_successors.retain(|adr| adr.status == AdrStatus::Proposed);
            }
            Ok(Description {
                described,
                version,
                clashes,
                proposed_successors,
            })
        })
    }
}

fn ticket_report(session: &Session, ticket: Ticket) -> Result<TicketReport> {
    let status_of = |id| {
        Ok(session
            .catalog
            .find(id)?
            .and_then(|blocker| blocker.status()))
    };
    let waiting_for = readiness::waits(&ticket.blocked_by, status_of)?;
    let commits = session.commits_of(ticket.id)?;

    let mut cancelled_blockers = Vec::new();
    for id in ticket.blocked_by.iter().filter_map(|id| Id::parse(id)) {
        if let Some(Entity::Ticket(blocker)) = session.catalog.find(id)?
            && blocker.is_cancelled()
        {
            cancelled_blockers.push(id.into());
        }
    }

    let mut files = Vec::new();
    // The index does not know which files came later than a past.
    if !commits.is_empty() && !session.workspace.is_in_the_past() {
        // `commits_of` has just caught it up with the code.
        files = session.bare_index()?.files_of(ticket.id)?;
    }
    Ok(TicketReport {
        children: session.index()?.linking(ticket.id, "parent")?,
        dependants: session.index()?.linking(ticket.id, "blocked_by")?,
        cancelled_blockers,
        criteria_notes: ticket.criteria_notes(),
        task_notes: ticket.task_notes(),
        ticket,
        waiting_for,
        commits,
        files,
    })
}

fn epic_report(session: &mut Session, epic: Epic) -> Result<EpicReport> {
    session.look(Scope::Open)?;
    let members = Filter {
        epic: Some(epic.id.into()),
        ..Filter::default()
    };
    let tickets: Vec<TicketSummary> = session.index()?.summaries(Kind::Ticket, &members)?;
    Ok(EpicReport {
        usage: Usage::sum(tickets.iter().filter_map(|ticket| ticket.usage.as_ref())),
        tickets: Some(tickets),
        ..session.with_progress(epic.id, epic)?
    })
}
