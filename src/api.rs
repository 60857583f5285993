//! The Rust API. It has types of its own, so that the rest of the crate stays free to change.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::error::{Code, Error, Result};
use crate::format::markdown::LogEntry;
use crate::format::{self, AdrStatus, Priority, Status};
use crate::ops::{self, Door, Operation};
use crate::service::Service;
use crate::wording::{self, Reader};
use crate::workspace::{self, Statuses};

/// The workspace of one git repository.
///
/// Every call reads the branch as it is then, and every write is one commit, judged by the same
/// rules as a command. An id may be any unambiguous short form, such as `42`. Open one for each
/// thread.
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
    /// The optional fields that it has, such as `due`, by key.
    pub fields: BTreeMap<String, String>,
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
pub struct NewTicket(ops::Create);

impl NewTicket {
    /// A ticket of medium priority, with no criteria yet.
    pub fn new(title: &str) -> Self {
        Self(ops::Create {
            title: title.to_owned(),
            ..Default::default()
        })
    }

    /// Says what is to be achieved.
    pub fn goal(mut self, goal: &str) -> Self {
        goal.clone_into(&mut self.0.goal);
        self
    }

    /// Sets the priority.
    pub fn priority(mut self, priority: Priority) -> Self {
        self.0.fields.set("priority", priority);
        self
    }

    /// Adds an acceptance criterion.
    pub fn criterion(mut self, text: &str) -> Self {
        self.0.criteria.push(text.to_owned());
        self
    }

    /// Adds a ticket that must be done first.
    pub fn blocked_by(mut self, id: &str) -> Self {
        self.0.fields.push("blocked_by", id);
        self
    }

    /// Sets any field that holds one value, such as `due` or `owner`. A wrong key or value is
    /// refused at `create`.
    pub fn field(mut self, key: &str, value: &str) -> Self {
        self.0.fields.set(key, value);
        self
    }
}

fn ticket(read: format::Ticket) -> Ticket {
    let criteria = read.acceptance_criteria.iter().map(|it| Criterion {
        text: it.text.clone(),
        is_open: it.is_open(),
    });
    Ticket {
        id: read.id.into(),
        is_cancelled: read.is_cancelled(),
        criteria: criteria.collect(),
        fields: read
            .extra
            .texts()
            .map(|(field, text)| (field.key.to_owned(), text))
            .collect(),
        title: read.title,
        status: read.status,
        priority: read.priority,
        goal: read.goal_text.unwrap_or_default(),
        claimed_by: read.claim.map(|claim| claim.agent),
        log: read.execution_log,
    }
}

fn adr(read: format::Adr) -> Adr {
    Adr {
        id: read.id.into(),
        title: read.title,
        status: read.status,
        decision: read.decision_text.unwrap_or_default(),
    }
}

fn worded(error: Error) -> Error {
    wording::worded(&error, Reader::Shell)
}

impl Workspace {
    fn run<O: Operation>(&self, operation: O) -> Result<O::Output> {
        Service::new(&self.0, Door::Program)
            .call(operation)
            .map_err(worded)
    }

    /// Finds the repository from a folder in it, as git does, so `GIT_DIR` counts. The first write
    /// makes the workspace.
    ///
    /// `agent` is the name in claims and logs. Without one it is `runnrr.agent`, or git's user and
    /// the worktree.
    pub fn open(directory: impl AsRef<Path>, agent: Option<&str>) -> Result<Self> {
        workspace::Workspace::open(directory.as_ref(), agent, None)
            .map(Self)
            .map_err(worded)
    }

    /// Creates a ticket in `todo`.
    pub fn create(&self, new: &NewTicket) -> Result<Ticket> {
        self.run(new.0.clone())?.entity.into_ticket().map(ticket)
    }

    /// Reads a ticket.
    pub fn ticket(&self, id: &str) -> Result<Ticket> {
        self.0.ticket(id).map(ticket).map_err(worded)
    }

    /// The tickets in one status, or all, by status and then id.
    pub fn tickets(&self, status: Option<Status>) -> Result<Vec<Ticket>> {
        let status = status.map_or(Statuses::All, Statuses::Only);
        let entities = self
            .run(ops::List {
                status,
                full: true,
                ..ops::List::default()
            })?
            .tickets
            .full;
        entities
            .into_iter()
            .flatten()
            .map(|entity| entity.into_ticket().map(ticket).map_err(worded))
            .collect()
    }

    /// Starts the most important ticket that is ready, so that no other agent gets it.
    ///
    /// With none ready, the error is [`Code::NothingReady`](crate::Code::NothingReady).
    pub fn claim_next(&self) -> Result<Ticket> {
        Ok(ticket(
            self.run(ops::Next {
                claim: true,
                ..ops::Next::default()
            })?
            .whole,
        ))
    }

    /// The ticket and what bears on it, as markdown of at most `budget` tokens. Its open criteria
    /// are never cut.
    pub fn context(&self, id: &str, budget: usize) -> Result<String> {
        Ok(self
            .run(ops::GatherContext {
                id: id.to_owned(),
                budget: Some(budget),
            })?
            .markdown)
    }

    /// Adds an entry to a ticket's log.
    pub fn log(&self, id: &str, message: &str) -> Result<Ticket> {
        Ok(ticket(
            self.run(ops::Log {
                id: id.to_owned(),
                message: message.to_owned(),
            })?
            .ticket,
        ))
    }

    /// Ticks criteria, by their numbers from 1. An executable one is run, once a person has
    /// approved its command.
    pub fn check(&self, id: &str, numbers: &[usize]) -> Result<Ticket> {
        if numbers.is_empty() {
            return self.ticket(id);
        }
        let check = ops::Check {
            id: id.to_owned(),
            numbers: numbers.to_vec(),
            ..ops::Check::default()
        };
        Ok(ticket(self.run(check)?.ticket))
    }

    /// Finishes a ticket. With a criterion open, the error is
    /// [`Code::IncompleteCriteria`](crate::Code::IncompleteCriteria).
    pub fn done(&self, id: &str) -> Result<Ticket> {
        Ok(ticket(
            self.run(ops::Done {
                id: id.to_owned(),
                ..ops::Done::default()
            })?
            .ticket,
        ))
    }

    /// Moves a ticket. A reason overrides an open blocker or another's claim, and explains dropped
    /// criteria.
    pub fn move_to(&self, id: &str, status: Status, reason: Option<&str>) -> Result<Ticket> {
        let id = id.to_owned();
        let reason = reason.map(str::to_owned);
        let moved = match status {
            Status::InProgress => self.run(ops::Start {
                id,
                reason,
                ..ops::Start::default()
            })?,
            status => self.run(ops::Move {
                id,
                status,
                reason,
                seen: None,
            })?,
        };
        Ok(ticket(moved.ticket))
    }

    /// Proposes a decision.
    pub fn propose_adr(&self, title: &str, context: &str, decision: &str) -> Result<Adr> {
        let [title, context, decision] = [title, context, decision].map(str::to_owned);
        self.run(ops::CreateAdr {
            title,
            context,
            decision,
            ..ops::CreateAdr::default()
        })?
        .entity
        .into_adr()
        .map(adr)
    }

    /// Accepts a proposed decision, which freezes it.
    pub fn accept_adr(&self, id: &str) -> Result<Adr> {
        Ok(adr(self
            .run(ops::AcceptAdr {
                id: id.to_owned(),
                seen: None,
            })?
            .adr))
    }

    /// Fetches, merges and pushes. Each clash becomes a warning.
    pub fn sync(&self) -> Result<()> {
        self.0.warn_of_clashes(&self.run(ops::Sync::default())?);
        Ok(())
    }

    /// Calls any operation by its command's name, such as `adr list`. The answer is what `--json`
    /// prints.
    pub fn call(&self, name: &str, input: Value) -> Result<Value> {
        let Value::Object(input) = input else {
            return Err(Error::new(
                Code::InvalidOption,
                "The input is not an object.",
                "Give one, even if it is empty.",
            ));
        };
        let mut output = Service::new(&self.0, Door::Program)
            .call_by_name(name, input)
            .map_err(worded)?;
        wording::word_json(&mut output, Reader::Shell);
        Ok(output)
    }

    /// What went amiss since this was last called, without stopping anything: a file that cannot be
    /// read, say.
    pub fn take_warnings(&self) -> Vec<Error> {
        self.0.take_warnings().into_iter().map(worded).collect()
    }
}
