//! Moving tickets between statuses, and the claims that go with it.

use super::session::{Session, ensure_allowed};
use super::{Workspace, required};
use crate::error::TicketHint;
use crate::error::{Code, Error, Result};
use crate::format::{Id, Resolution, Span, Status, Ticket, section};
use crate::git::Message;
use crate::rules::bookkeeping::Claiming;
use crate::rules::claim;
use crate::workspace::draft::Draft;
use crate::workspace::journal;

#[derive(Clone, Copy, Debug, Default)]
pub struct Move<'a> {
    /// Overrides a blocker or another's claim, or explains dropped criteria.
    pub reason: Option<&'a str>,
    pub lease: Option<Span>,
}

#[derive(Debug)]
pub struct Moved {
    pub ticket: Ticket,
    pub previous: Status,
    /// For a claim made with sync: whether the remote took it.
    pub confirmed: Option<bool>,
}

#[derive(Clone, Copy)]
pub(super) enum Verb<'a> {
    Start,
    Done,
    Block(&'a str),
    Cancel(&'a str),
    Release,
    Move(Status),
}

impl Verb<'_> {
    fn op_and_target(self, from: Status) -> (&'static str, Status) {
        match self {
            Self::Start => ("start", Status::InProgress),
            Self::Done => ("done", Status::Done),
            Self::Block(_) => ("block", Status::Blocked),
            Self::Cancel(_) => ("cancel", Status::Done),
            Self::Release => ("release", if from == Status::InProgress { Status::Todo } else { from }),
            Self::Move(status) => ("move", status),
        }
    }
}

impl<'a> Session<'a> {
    /// The judged draft of a move. It is empty if the ticket is there already.
    pub fn plan_move(&self, ticket: &Ticket, verb: Verb, how: Move) -> Result<(Draft<'a>, Message)> {
        let (id, from) = (ticket.id, ticket.status);
        let (op, to) = verb.op_and_target(from);
        let reason = how.reason.map(|reason| required("reason", reason)).transpose()?;
        let mut draft = self.draft();
        draft.writer.lease = how.lease.or(draft.writer.lease);
        let (event, note) = match verb {
            Verb::Block(why) => (format!("{from} -> {to}"), Some(format!("Blocked: {why}"))),
            Verb::Cancel(why) => (format!("{from} -> cancelled"), Some(format!("Cancelled: {why}"))),
            Verb::Release => ("released".to_owned(), reason.map(|why| format!("Released: {why}"))),
            Verb::Start if from == to => ("taken over".to_owned(), reason.map(|why| format!("Taken over: {why}"))),
            _ => (format!("{from} -> {to}"), reason.map(|why| format!("Moved to {to}: {why}"))),
        };
        let stated = if let Verb::Cancel(why) = verb { Some(why) } else { reason };
        let message = journal::with_reason(journal::about(op, id, &event, &ticket.title), stated);
        let has_effect = match verb {
            Verb::Start => true,
            Verb::Release => ticket.claim.is_some() || from != to,
            Verb::Cancel(_) => !ticket.is_cancelled(),
            Verb::Block(_) => from != to || ticket.execution_log.last().map(|entry| &entry.message) != note.as_ref(),
            Verb::Done | Verb::Move(_) => from != to,
        };
        if !has_effect {
            return Ok((draft, message));
        }
        if stated.is_none() {
            claim::check(ticket, to, &draft.writer.agent, draft.writer.now)?;
            self.ensure_unreserved(ticket)?;
        }
        match verb {
            Verb::Start => draft.writer.claiming = Claiming::Always,
            Verb::Release => draft.writer.claiming = Claiming::Release,
            _ => {}
        }
        let entries = Vec::from_iter(note.map(|note| draft.entry(&note)));
        draft.shift(id, Some(to), |doc| {
            if matches!(verb, Verb::Cancel(_)) {
                doc.set("resolution", Resolution::Cancelled)?;
            }
            doc.append_entries(section::LOG, &entries)
        })?;
        ensure_allowed(&draft, &message)?;
        if to == Status::Done && !matches!(verb, Verb::Cancel(_)) {
            self.stale_evidence(ticket)?.map_or(Ok(()), |stale| Err(Error { line: None, ..stale }))?;
        }
        Ok((draft, message))
    }

    fn ensure_unreserved(&self, ticket: &Ticket) -> Result<()> {
        if self.reserved() != Some(ticket.id) {
            return Ok(());
        }
        let message = format!("Another agent is claiming {} on the remote right now.", ticket.id);
        Err(Error::new(Code::AlreadyClaimed, message, TicketHint::TakeOtherWork))
    }

    pub fn shift(&mut self, ticket: &Ticket, verb: Verb, how: Move) -> Result<Moved> {
        let (draft, message) = self.plan_move(ticket, verb, how)?;
        let moved = draft.get(ticket.id)?.into_ticket()?;
        if moved.status == Status::InProgress && moved.claim != ticket.claim && !self.workspace.is_dry_run {
            self.note_claim(&moved)?;
        }
        self.commit(&draft, message)?;
        Ok(Moved { ticket: moved, previous: ticket.status, confirmed: None })
    }
}

impl Workspace {
    pub fn start(&self, name: &str, how: Move) -> Result<Moved> {
        self.claim(|session| {
            let ticket = session.ticket(name)?;
            session.shift(&ticket, Verb::Start, how)
        })
    }

    pub fn finish(&self, name: &str, how: Move) -> Result<Moved> {
        self.shift(name, Verb::Done, how)
    }

    pub fn block(&self, name: &str, why: &str, how: Move) -> Result<Moved> {
        self.shift(name, Verb::Block(required("reason", why)?), how)
    }

    pub fn cancel(&self, name: &str, why: &str) -> Result<Moved> {
        self.shift(name, Verb::Cancel(required("reason", why)?), Move::default())
    }

    pub fn release(&self, name: &str, how: Move) -> Result<Moved> {
        self.shift(name, Verb::Release, how)
    }

    pub fn move_to(&self, name: &str, status: Status, how: Move) -> Result<Moved> {
        if status != Status::InProgress {
            return self.shift(name, Verb::Move(status), how);
        }
        self.claim(|session| {
            let ticket = session.ticket(name)?;
            session.shift(&ticket, Verb::Move(status), how)
        })
    }

    /// The refusal that would remain if a reason were given and the criteria's commands passed.
    pub fn ensure_reachable(&self, name: &str, status: Status) -> Result<Id> {
        self.session(|session| {
            let ticket = session.ticket(name)?;
            match session.plan_move(&ticket, Verb::Move(status), Move { reason: Some("any"), lease: None }) {
                Err(refusal) if !ticket.may_yet_be_proven(&refusal) => Err(refusal),
                _ => Ok(ticket.id),
            }
        })
    }

    fn shift(&self, name: &str, verb: Verb, how: Move) -> Result<Moved> {
        self.write(|session| {
            let ticket = session.ticket(name)?;
            session.shift(&ticket, verb, how)
        })
    }
}
