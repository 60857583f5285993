//! The Rust API. It has types of its own, so that the rest of the crate stays free to change.

use std::path::Path;

use crate::error::{Error, Result};
use crate::format::markdown::LogEntry;
use crate::format::{self, AdrStatus, Kind, Priority, Status};
use crate::run;
use crate::run::engine::Environment;
use crate::workspace::{self, Move, NewAdr, Selection, SyncOptions};

/// The workspace of one git repository.
///
/// Every call reads the branch as it is then, and every write is one commit, judged by the same rules as a command.
/// An id may be any unambiguous short form, such as `42`. Open one for each thread.
pub struct Workspace(workspace::Workspace);

/// A ticket, as it was when the call returned.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ticket {
    /// Such as `TICKET-042`.
    pub id: String,
    /// One line.
    pub title: String,
    /// A cancelled ticket is [`Status::Done`] too.
    pub status: Status,
    /// Whether it was closed without being done.
    pub is_cancelled: bool,
    /// Its own, not one that it inherits.
    pub priority: Priority,
    /// What is to be achieved, as markdown.
    pub goal: String,
    /// Criterion number 1 is the first.
    pub criteria: Vec<Criterion>,
    /// The agent that has it in hand.
    pub claimed_by: Option<String>,
    /// Oldest first.
    pub log: Vec<LogEntry>,
}

/// An acceptance criterion.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Criterion {
    /// What must hold.
    pub text: String,
    /// Whether it is neither ticked nor waived.
    pub is_open: bool,
}

/// A decision record.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Adr {
    /// Such as `ADR-007`.
    pub id: String,
    /// One line.
    pub title: String,
    /// Where it stands.
    pub status: AdrStatus,
    /// What was decided, as markdown.
    pub decision: String,
}

/// A ticket to create.
#[derive(Clone, Debug)]
#[must_use]
pub struct NewTicket(workspace::NewTicket);

impl NewTicket {
    /// A ticket of medium priority, with no criteria yet.
    pub fn new(title: &str) -> Self {
        Self(workspace::NewTicket { title: title.to_owned(), ..Default::default() })
    }

    /// Says what is to be achieved.
    pub fn goal(mut self, goal: &str) -> Self {
        goal.clone_into(&mut self.0.goal);
        self
    }

    /// Sets the priority.
    pub fn priority(mut self, priority: Priority) -> Self {
        self.0.priority = Some(priority);
        self
    }

    /// Adds an acceptance criterion.
    pub fn criterion(mut self, text: &str) -> Self {
        self.0.criteria.push(text.to_owned());
        self
    }

    /// Adds a ticket that must be done first.
    pub fn blocked_by(mut self, id: &str) -> Self {
        self.0.blocked_by.push(id.to_owned());
        self
    }
}

fn ticket(read: format::Ticket) -> Ticket {
    let criteria = read.acceptance_criteria.iter().map(|it| Criterion { text: it.text.clone(), is_open: it.is_open() });
    Ticket {
        id: read.id.into(),
        is_cancelled: read.is_cancelled(),
        criteria: criteria.collect(),
        title: read.title,
        status: read.status,
        priority: read.priority,
        goal: read.goal_text.unwrap_or_default(),
        claimed_by: read.claim.map(|claim| claim.agent),
        log: read.execution_log,
    }
}

fn adr(read: format::Adr) -> Adr {
    Adr { id: read.id.into(), title: read.title, status: read.status, decision: read.decision_text.unwrap_or_default() }
}

impl Workspace {
    /// Finds the repository from a folder in it, as git does, so `GIT_DIR` counts. The first write makes the workspace.
    ///
    /// `agent` is the name in claims and logs. Without one it is `runnrr.agent`, or git's user and the worktree.
    pub fn open(directory: impl AsRef<Path>, agent: Option<&str>) -> Result<Self> {
        workspace::Workspace::open(directory.as_ref(), agent, None).map(Self)
    }

    /// Creates a ticket in `todo`.
    pub fn create(&self, new: &NewTicket) -> Result<Ticket> {
        self.0.create_ticket(&new.0).map(ticket)
    }

    /// Reads a ticket.
    pub fn ticket(&self, id: &str) -> Result<Ticket> {
        self.0.entity(id, Kind::Ticket)?.into_ticket().map(ticket)
    }

    /// The tickets in one status, or all, by status and then id.
    pub fn tickets(&self, status: Option<Status>) -> Result<Vec<Ticket>> {
        let ids: Vec<_> = self.0.list(&Selection { status, ..Selection::default() })?.iter().map(|it| it.id).collect();
        self.0.entities(&ids)?.into_iter().map(|entity| entity.into_ticket().map(ticket)).collect()
    }

    /// Starts the most important ticket that is ready, so that no other agent gets it.
    ///
    /// With none ready, the error is [`Code::NothingReady`](crate::Code::NothingReady).
    pub fn claim_next(&self) -> Result<Ticket> {
        self.0.claim_next(&Selection::default(), Move::default()).map(|moved| ticket(moved.ticket))
    }

    /// The ticket and what bears on it, as markdown of at most `budget` tokens. Its open criteria are never cut.
    pub fn context(&self, id: &str, budget: usize) -> Result<String> {
        self.0.context(id, budget).map(|context| context.markdown)
    }

    /// Adds an entry to a ticket's log.
    pub fn log(&self, id: &str, message: &str) -> Result<Ticket> {
        self.0.log(id, message).map(ticket)
    }

    /// Ticks criteria, by their numbers from 1. An executable one is run, once a person has approved its command.
    pub fn check(&self, id: &str, numbers: &[usize]) -> Result<Ticket> {
        run::check(&self.0, id, numbers, || Environment::of(&self.0)).map(ticket)
    }

    /// Finishes a ticket. With a criterion open, the error is [`Code::IncompleteCriteria`](crate::Code::IncompleteCriteria).
    pub fn done(&self, id: &str) -> Result<Ticket> {
        run::finish(&self.0, id, Move::default(), || Environment::of(&self.0)).map(|moved| ticket(moved.ticket))
    }

    /// Moves a ticket. A reason overrides an open blocker or another's claim, and explains dropped criteria.
    pub fn move_to(&self, id: &str, status: Status, reason: Option<&str>) -> Result<Ticket> {
        let how = Move { reason, lease: None };
        let moved = if status == Status::InProgress { self.0.start(id, how) } else { self.0.move_to(id, status, how) };
        moved.map(|moved| ticket(moved.ticket))
    }

    /// Proposes a decision.
    pub fn propose_adr(&self, title: &str, context: &str, decision: &str) -> Result<Adr> {
        let [title, context, decision] = [title, context, decision].map(str::to_owned);
        self.0.create_adr(&NewAdr { title, context, decision, ..NewAdr::default() }).map(adr)
    }

    /// Accepts a proposed decision, which freezes it.
    pub fn accept_adr(&self, id: &str) -> Result<Adr> {
        self.0.accept(id).map(adr)
    }

    /// Fetches, merges and pushes. Each clash becomes a warning.
    pub fn sync(&self) -> Result<()> {
        self.0.sync(SyncOptions::default()).map(|synced| self.0.warn_of_clashes(&synced))
    }

    /// What went amiss since this was last called, without stopping anything: a file that cannot be read, say.
    pub fn take_warnings(&self) -> Vec<Error> {
        self.0.take_warnings()
    }
}
