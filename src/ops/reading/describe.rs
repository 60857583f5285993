//! `describe`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::Usage;
use crate::format::{Adr, Entity, Epic, Kind, Ticket};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules::World;
use crate::rules::readiness::{self, Wait};
use crate::workspace::folder::Scope;
use crate::workspace::index::TicketSummary;
use crate::workspace::index::{Filter, LinkedCommit};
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
            Ok(Description { described, version })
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

    let mut files = Vec::new();
    // The index does not know which files came later than a past.
    if !commits.is_empty() && !session.workspace.is_in_the_past() {
        // `commits_of` has just caught it up with the code.
        files = session.bare_index()?.files_of(ticket.id)?;
    }
    Ok(TicketReport {
        children: session.index()?.children(ticket.id)?,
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
