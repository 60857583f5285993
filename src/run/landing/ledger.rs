//! What becomes of each ticket in a landing: on the workspace's branch, and in the answer.

use std::collections::BTreeSet;

use super::batch::{Link, Obstacle};
use super::candidates::{Candidate, Found, waits_for_review};
use super::plan::Plan;
use super::tester::Failure;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::markdown::text::listed;
use crate::format::{
    Id, Landed, ReturnCause, Returned, Stage, Submission, Ticket, criteria_digest,
};
use crate::git::ObjectId;
use crate::ops::{LandedTicket, Landing, ReturnedTicket, WaitingTicket, recording};
use crate::run::engine::Environment;
use crate::workspace::{Session, Workspace};

pub struct Ledger<'a> {
    env: &'a Environment,
    workspace: &'a Workspace,
    plan: &'a Plan,
    /// The tickets that have not been dealt with.
    pub pending: Vec<Candidate>,
    landing: Landing,
    /// Those that another clone turned out to have landed.
    landed_elsewhere: BTreeSet<Id>,
}

/// Whether the ticket still offers this work with these criteria.
fn is_unchanged(candidate: &Candidate, now: &Ticket) -> bool {
    let then = &candidate.ticket;
    let commit = |ticket: &Ticket| {
        ticket
            .delivery
            .submission
            .as_ref()
            .map(|submission| submission.commit.clone())
    };
    let is_offered = if then.is_finished() {
        now.is_finished()
    } else {
        commit(now) == commit(then)
    };
    is_offered
        && criteria_digest(&now.acceptance_criteria) == criteria_digest(&then.acceptance_criteria)
}

fn changed_meanwhile(id: Id) -> Error {
    Error::new(
        Code::EditConflict,
        format!("{id} was changed while it was being landed."),
        LandingHint::ListReviews,
    )
}

impl<'a> Ledger<'a> {
    pub fn new(
        env: &'a Environment,
        workspace: &'a Workspace,
        plan: &'a Plan,
        found: Found,
        dry_run: bool,
    ) -> Self {
        let landing = Landing {
            into: plan.target.to_string(),
            waiting: found.waiting,
            dry_run,
            ..Landing::default()
        };
        Self {
            env,
            workspace,
            plan,
            pending: found.candidates,
            landing,
            landed_elsewhere: BTreeSet::new(),
        }
    }

    pub fn pending_ids(&self) -> Vec<Id> {
        self.pending.iter().map(Candidate::id).collect()
    }

    fn is_pending(&self, id: Id) -> bool {
        self.pending.iter().any(|candidate| candidate.id() == id)
    }

    pub fn landed_ids(&self) -> BTreeSet<Id> {
        self.landing
            .landed
            .iter()
            .map(|landed| landed.id)
            .chain(self.landed_elsewhere.iter().copied())
            .collect()
    }

    fn place(&self, id: Id) -> usize {
        self.pending
            .iter()
            .position(|candidate| candidate.id() == id)
            .expect("a ticket is dealt with only once")
    }

    pub fn candidate(&self, id: Id) -> &Candidate {
        &self.pending[self.place(id)]
    }

    fn take(&mut self, id: Id) -> Candidate {
        self.pending.remove(self.place(id))
    }

    pub fn count_test(&mut self) {
        self.landing.test_runs += 1;
    }

    /// It stays as it is, for a later landing.
    pub fn hold(&mut self, id: Id, cause: Error) {
        let candidate = self.take(id);
        self.landing
            .waiting
            .push(WaitingTicket::new(&candidate.ticket, cause, true));
    }

    /// Unless it has been dealt with meanwhile.
    pub fn hold_for_review(&mut self, id: Id) {
        if self.is_pending(id) {
            self.hold(id, waits_for_review(&self.candidate(id).ticket));
        }
    }

    pub fn remove_obstacles(&mut self, obstacles: Vec<(Id, Obstacle)>) -> Result<()> {
        for (id, obstacle) in obstacles {
            match obstacle {
                Obstacle::Conflict(files) => self.return_for_conflict(id, &files)?,
                Obstacle::Other(cause) => self.hold(id, cause),
            }
        }
        Ok(())
    }

    /// Makes a change to the ticket as it is now. If it no longer offers what was worked with, it
    /// is dealt with instead.
    fn change<T>(
        &mut self,
        id: Id,
        mut change: impl FnMut(&mut Session, &Ticket) -> Result<T>,
    ) -> Result<Option<T>> {
        let candidate = self.candidate(id);
        let (now, outcome) = self.workspace.write_here(|session| {
            let now = session.ticket(&id.to_string())?;
            let outcome = if is_unchanged(candidate, &now) {
                Some(change(session, &now)?)
            } else {
                None
            };
            Ok((now, outcome))
        })?;
        if outcome.is_some() {
            return Ok(outcome);
        }

        let candidate = self.take(id);
        if now
            .delivery
            .landed
            .as_ref()
            .is_some_and(|landed| landed.from == candidate.work.commit)
        {
            self.env.say(&format!("{id}: landed by someone else"));
            self.landed_elsewhere.insert(id);
        } else {
            self.landing
                .waiting
                .push(WaitingTicket::new(&now, changed_meanwhile(id), true));
        }
        Ok(None)
    }

    /// Whether it may still land. If not, it has been dealt with.
    pub fn confirm(&mut self, id: Id) -> Result<bool> {
        match self.change(id, |_, now| Ok(now.clone()))? {
            Some(now) if now.is_finished() || now.delivery.stage == Some(Stage::Landable) => {
                Ok(true)
            }
            Some(_) => {
                self.hold(id, changed_meanwhile(id));
                Ok(false)
            }
            None => Ok(false),
        }
    }

    pub fn reassess(&mut self, id: Id, submission: &Submission) -> Result<()> {
        if let Some(ticket) = self.change(id, |session, now| {
            recording::reassess(session, now, submission)
        })? {
            let place = self.place(id);
            self.pending[place].ticket = ticket;
        }
        Ok(())
    }

    pub fn finish(&mut self, link: &Link, tested: Option<ObjectId>) -> Result<()> {
        let id = link.id;
        let candidate = self.candidate(id);
        let landed = Landed {
            into: self.plan.target.branch.clone(),
            commit: link.brings.to_string(),
            branch: candidate.branch.clone(),
            from: candidate.work.commit.to_string(),
        };

        let mut commit = None;
        if !self.landing.dry_run {
            if self
                .change(id, |session, now| {
                    recording::finish(session, now, &landed, tested)
                })?
                .is_none()
            {
                let message = format!(
                    "The work on {id} is on {}, but the ticket had just been changed.",
                    self.plan.target
                );
                self.env.warn(Error::notice(
                    message,
                    LandingHint::Submit { id: id.into() },
                ));
                return Ok(());
            }
            self.env
                .say(&format!("{id}: landed on {}", self.plan.target));
            commit = Some(landed.commit);
        }
        let title = self.take(id).ticket.title;
        self.landing.landed.push(LandedTicket { id, title, commit });
        Ok(())
    }

    fn returned(&self, id: Id, cause: ReturnCause, why: String) -> Returned {
        let candidate = self.candidate(id);
        let by = self.workspace.agent().to_owned();
        Returned {
            cause,
            by,
            why,
            asked: None,
            branch: candidate.branch.clone(),
            commit: candidate.work.commit.to_string(),
        }
    }

    fn return_for_conflict(&mut self, id: Id, files: &[String]) -> Result<()> {
        let why = format!(
            "It conflicts with {} in {}.",
            self.plan.target,
            listed(files, ", ")
        );
        self.send_back(id, self.returned(id, ReturnCause::Conflict, why), None)
    }

    pub fn return_for_failure(&mut self, id: Id, failure: &Failure) -> Result<()> {
        let why = format!(
            "On top of {}, {}\n{}",
            self.plan.target,
            failure.explained(&self.candidate(id).decisions),
            failure.output()
        );
        self.send_back(
            id,
            self.returned(id, ReturnCause::Failure, why.trim_end().to_owned()),
            Some(&failure.note()),
        )
    }

    pub fn send_back(&mut self, id: Id, returned: Returned, failure: Option<&str>) -> Result<()> {
        if self.landing.dry_run {
            let title = self.take(id).ticket.title;
            self.landing.returned.push(ReturnedTicket {
                id,
                title,
                cause: returned.cause,
                why: returned.why,
                blocked: false,
            });
        } else if let Some(outcome) = self.change(id, |session, now| {
            recording::send_back(session, now, returned.clone(), failure)
        })? {
            self.env.say(&format!(
                "{id}: returned. {}",
                outcome.why.lines().next().unwrap_or_default()
            ));
            self.take(id);
            self.landing.returned.push(outcome);
        }
        Ok(())
    }

    /// `stop` is why the tickets that are still pending did not land.
    pub fn close(mut self, stop: Option<&Error>) -> Landing {
        if let Some(stop) = stop {
            for id in self.pending_ids() {
                self.hold(
                    id,
                    Error::new(
                        stop.code,
                        format!("It can still land. {}", stop.message),
                        LandingHint::Land { id: id.into() },
                    ),
                );
            }
        }
        self.landing.returned.sort_by_key(|returned| returned.id);
        self.landing.waiting.sort_by_key(|waiting| waiting.id);
        self.landing
    }
}
