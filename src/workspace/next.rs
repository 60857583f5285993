//! What to work on next, and why nothing is ready when nothing is.

use schemars::JsonSchema;
use serde::Serialize;

use super::moves::Verb;
use super::session::Session;
use super::{Move, Moved, Selection, Workspace};
use crate::error::{Code, Error, Result};
use crate::format::{Id, Key, Kind, Priority, Status, Ticket, Time};
use crate::rules::readiness::{self, Wait};
use crate::workspace::folder::Scope;
use crate::workspace::index::{Filter, TicketSummary};

/// How many causes a refusal spells out.
const SHOWN_CAUSES: usize = 8;

/// A ready ticket, with what decides its place.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ready {
    pub id: Id,
    /// Its own, or an inherited one.
    pub priority: Priority,
    /// The more urgent ticket that waits for this one.
    pub inherited_from: Option<Id>,
    pub estimated_effort: u8,
    pub created_at: Option<Time>,
}

/// Why the queue is as it is.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Explanation {
    pub ready: Vec<Ready>,
    /// One sentence for each open ticket that is not ready.
    pub not_ready: Vec<String>,
}

impl Session<'_> {
    pub fn waits(&self, blocked_by: &[String]) -> Result<Vec<Wait>> {
        readiness::waits(blocked_by, |id| self.index()?.status_of(id))
    }

    /// The first `limit` ready tickets, best first. Every view of "ready" is this.
    pub fn ready(&self, filter: &Filter, limit: usize) -> Result<Vec<Ready>> {
        let (index, reserved, mut ready) = (self.index()?, self.reserved(), Vec::new());
        let open = index.open_tickets()?;
        for readiness::Queued { ticket, lender } in readiness::queue(&open, self.workspace.now()) {
            let (id, is_unsettled) = (ticket.id, self.held.contains_key(&Key::Entity(ticket.id)));
            if ready.len() == limit {
                break;
            } else if !is_unsettled
                && reserved != Some(id)
                && index.matches(id, filter)?
                && readiness::waits(&ticket.blocked_by, |id| index.status_of(id))?.is_empty()
            {
                let inherited_from = (lender.id != id).then_some(lender.id);
                ready.push(Ready {
                    id,
                    priority: lender.priority,
                    inherited_from,
                    estimated_effort: ticket.effort,
                    created_at: ticket.created_at,
                });
            }
        }
        Ok(ready)
    }

    pub fn next(&mut self, selection: &Selection) -> Result<Ticket> {
        self.survey(Scope::Open)?;
        let filter = self.filter(selection)?;
        match self.ready(&filter, 1)?.first() {
            Some(ready) => self.catalog.get(ready.id)?.into_ticket(),
            None => Err(self.nothing_ready(&filter)?),
        }
    }

    /// The open tickets that are not ready, each with its cause. Parked ones come last.
    fn not_ready(&self, filter: &Filter) -> Result<Vec<(TicketSummary, String)>> {
        let open: Vec<TicketSummary> =
            self.index()?.summaries(Kind::Ticket, &Filter { open: true, ..filter.clone() })?;
        let (now, mut causes) = (Time::now(), Vec::new());
        for ticket in open {
            let waits: Vec<_> = self.waits(&ticket.blocked_by)?.iter().map(Wait::to_string).collect();
            let cause = match (ticket.status, &ticket.claim) {
                _ if self.held.contains_key(&Key::Entity(ticket.id)) => "has an edit that is not recorded".to_owned(),
                (Status::Backlog, _) => "is parked in the backlog".to_owned(),
                (Status::Blocked, _) => "is blocked".to_owned(),
                (Status::InProgress, None) => "is in progress".to_owned(),
                (Status::InProgress, Some(claim)) if !claim.has_lapsed(now) => {
                    format!("is in progress, claimed by {}", claim.agent)
                }
                _ if !waits.is_empty() => format!("has to wait: {}", waits.join(", ")),
                _ if self.reserved() == Some(ticket.id) => "is being claimed".to_owned(),
                _ => continue,
            };
            let sentence = format!("{} {cause}.", ticket.id);
            causes.push((ticket, sentence));
        }
        causes.sort_by_key(|(ticket, _)| ticket.status == Status::Backlog);
        Ok(causes)
    }

    fn nothing_ready(&self, filter: &Filter) -> Result<Error> {
        let causes = self.not_ready(filter)?;
        let first = |status| causes.iter().find(|(ticket, _)| ticket.status == status).map(|(ticket, _)| ticket.id);
        let mine = causes
            .iter()
            .find(|(ticket, _)| ticket.claim.as_ref().is_some_and(|claim| claim.agent == self.workspace.agent));
        let hint = match (mine, first(Status::Backlog), first(Status::Blocked), self.deadlock()?) {
            (Some((ticket, _)), ..) => format!("Go on with your own ticket: `git runnrr exec {}`.", ticket.id),
            (.., Some(deadlock)) => format!("{} {}", deadlock.message, deadlock.hint),
            (_, Some(id), ..) => format!("Take one from the backlog: `git runnrr move {id} todo`."),
            (_, _, Some(id), _) => {
                format!("See what holds it up with `git runnrr describe {id}`; `git runnrr start {id}` resumes it.")
            }
            _ if causes.is_empty() => "Add work with `git runnrr create TITLE`.".to_owned(),
            _ => "Try again when those are done. `git runnrr status` shows who has what.".to_owned(),
        };
        let mut why: Vec<_> = causes.iter().take(SHOWN_CAUSES).map(|(_, cause)| cause.clone()).collect();
        match causes.len() {
            0 if filter.is_narrow() => why.push("No open ticket matches the filters.".to_owned()),
            0 => why.push("There are no open tickets.".to_owned()),
            count if count > SHOWN_CAUSES => {
                why.push(format!("{} more: `git runnrr next --explain`.", count - SHOWN_CAUSES))
            }
            _ => {}
        }
        Ok(Error::new(Code::NothingReady, "No executable tickets found.", hint).with("why", why))
    }

    /// The warning for tickets that wait for each other.
    pub fn deadlock(&self) -> Result<Option<Error>> {
        let open = self.index()?.open_tickets()?;
        let ids: Vec<_> = readiness::deadlocked(&open).into_iter().map(String::from).collect();
        let first = open.iter().filter(|ticket| ids.contains(&ticket.id.to_string())).min_by_key(|ticket| ticket.id);
        Ok(first.and_then(|ticket| {
            let hint = format!(
                "Break the cycle: `git runnrr unlink {} {}`.",
                ticket.id,
                ticket.blocked_by.iter().find(|id| ids.contains(id))?
            );
            Some(
                Error::new(Code::DependencyCycle, format!("{} wait for each other.", ids.join(", ")), hint)
                    .with("cycle", &ids),
            )
        }))
    }
}

impl Workspace {
    pub fn next(&self, selection: &Selection) -> Result<Ticket> {
        self.session(|session| {
            let ticket = session.next(selection)?;
            session.warn_of_unmerged(&ticket)?;
            Ok(ticket)
        })
    }

    /// Picks and starts in one transaction.
    pub fn claim_next(&self, selection: &Selection, how: Move) -> Result<Moved> {
        self.claim(|session| {
            let ticket = session.next(selection)?;
            session.shift(&ticket, Verb::Start, how)
        })
    }

    pub fn explain_queue(&self, selection: &Selection) -> Result<Explanation> {
        self.session(|session| {
            session.survey(Scope::Open)?;
            let filter = session.filter(selection)?;
            let not_ready = session.not_ready(&filter)?.into_iter().map(|(_, cause)| cause).collect();
            Ok(Explanation { ready: session.ready(&filter, usize::MAX)?, not_ready })
        })
    }
}
