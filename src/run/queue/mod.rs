//! `run --queue`: a run for each ready ticket, several at once, until none is left.

pub mod branch;
mod catch_up;
mod report;
pub mod returning;

use std::collections::HashSet;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde::Deserialize;

use super::checklist::{Checklist, ChecklistJob, Options};
use super::job::{Job, take_up};
use super::landing;
use super::prompts::Phase;
use super::workers::{Profiles, WorkerChoice, none_is_set};
use crate::error::{Code, Error, Result};
use crate::format::{Claim, Id, Span, Status, Time};
use crate::ops;
use crate::run::engine::{self, Environment, RunStore};
use crate::workspace::{Selection, Statuses, SyncOptions, Target, ticket_branch};

pub use self::report::{QueueReport, TicketOutcome};

const USUAL_LEASE: Span = Span::seconds(30 * 60);
const SHORTEST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(15);

pub struct Queue {
    pub selection: Selection,
    pub jobs: usize,
    pub options: Options,
    /// Whether what is finished or submitted is landed as it comes.
    pub lands: bool,
}

/// How the work on a ticket begins.
enum Start {
    /// With the id of a run that was left open.
    TakeUp(String),
    /// With the agent that has claimed it.
    Claimed(String),
}

/// The progress of several tickets comes mixed.
fn naming_its_ticket(env: &Environment, id: Id) -> Environment {
    let plain = env.clone();
    let mut named = env.clone();
    named.listener = Some(Arc::new(move |line| plain.say(&format!("{id}: {line}"))));
    named
}

impl Queue {
    /// The tickets that it would begin with.
    pub fn ready(&self, env: &Environment) -> Result<Vec<Id>> {
        let ready = env.call(ops::List {
            ready: true,
            selection: self.selection.clone(),
            ..ops::List::default()
        })?;
        Ok(ready
            .tickets
            .summaries
            .iter()
            .map(|ticket| ticket.id)
            .collect())
    }

    /// Claims the best ticket that is ready. Each has an agent of its own, so that its commits name
    /// it.
    fn claim(
        &self,
        env: &Environment,
        lease: Span,
        tried: &mut HashSet<Id>,
    ) -> Result<Option<(Id, Start)>> {
        for id in self.ready(env)? {
            if tried.contains(&id) {
                continue;
            }

            let mut env = env.clone();
            env.agent = format!("{}/{id}", env.agent);
            match env.workspace(|workspace| ops::claim_if_ready(workspace, id, lease)) {
                Err(lost) if lost.code == Code::AlreadyClaimed => continue,
                claimed => claimed?,
            };
            tried.insert(id);
            return Ok(Some((id, Start::Claimed(env.agent))));
        }
        Ok(None)
    }

    /// Whether another queue is at work, and leaves tickets that will then be ready.
    fn has_more_coming(&self, env: &Environment, tried: &HashSet<Id>) -> Result<bool> {
        let with = |status, base: &Selection| {
            let list = ops::List {
                status: Statuses::Only(status),
                selection: base.clone(),
                ..ops::List::default()
            };
            env.call(list).map(|listed| listed.tickets.summaries)
        };
        let is_leased = |claim: &Claim| claim.until.is_some() && !claim.has_lapsed(Time::now());

        let mut elsewhere = with(Status::InProgress, &Selection::default())?;
        elsewhere.retain(|ticket| {
            !tried.contains(&ticket.id) && ticket.claim.as_ref().is_some_and(is_leased)
        });
        let waiting = with(Status::Todo, &self.selection)?;
        Ok(elsewhere.iter().any(|held| {
            waiting
                .iter()
                .any(|ticket| ticket.blocked_by.contains(&held.id.to_string()))
        }))
    }

    /// The queue's own runs that were left open come first. A ticket with any other open run is
    /// left alone.
    fn next(
        &self,
        env: &Environment,
        lease: Span,
        tried: &mut HashSet<Id>,
    ) -> Result<Option<(Id, Start)>> {
        engine::ensure_not_stopped()?;
        for open in RunStore::at(env).open() {
            let Ok(Job::Checklist(job)) = Job::deserialize(&open.header.job) else {
                continue;
            };
            let Some(id) = job.checklists.first().and_then(Checklist::ticket) else {
                continue;
            };
            let is_untried = tried.insert(id);
            if is_untried && job.is_queued && !open.is_live {
                return Ok(Some((id, Start::TakeUp(open.header.id))));
            }
        }

        if env.syncs {
            env.workspace(|workspace| workspace.sync(SyncOptions::default()))?;
        }
        self.claim(env, lease, tried)
    }

    fn run_ticket(&self, env: &Environment, lease: Span, id: Id, start: Start) -> TicketOutcome {
        let env = &if self.jobs > 1 {
            naming_its_ticket(env, id)
        } else {
            env.clone()
        };
        let result = match start {
            Start::TakeUp(run) => take_up(env, &run),
            Start::Claimed(agent) => {
                let mut env = env.clone();
                env.agent = agent;
                let job = ChecklistJob {
                    checklists: vec![Checklist::Ticket(id)],
                    options: Options {
                        commits: true,
                        lease: Some(lease),
                        ..self.options.clone()
                    },
                    all: true,
                    is_queued: true,
                    ..ChecklistJob::default()
                };
                Job::Checklist(job).start(&env)
            }
        };
        TicketOutcome::new(env, id, result.err())
    }

    /// Lands what can land, apart from the tickets that are being worked on. It gives those that
    /// it has returned to the queue.
    fn land(
        &self,
        env: &Environment,
        busy: &HashSet<Id>,
        report: &mut QueueReport,
    ) -> Result<Vec<Id>> {
        let request = ops::Land {
            timeout: self.options.timeout,
            ..ops::Land::default()
        };
        let (landing, hindrance) = landing::try_landing(env, &request, busy)?;
        let returned = landing
            .returned
            .iter()
            .filter(|it| !it.blocked)
            .map(|it| it.id)
            .collect();
        report.add_landing(landing, hindrance);
        engine::ensure_not_stopped()?;
        Ok(returned)
    }

    fn ensure_able_to_work(&self, env: &Environment) -> Result<()> {
        let document = &Profiles::default();
        let choice = WorkerChoice {
            phase: Phase::Execute,
            flags: &self.options.workers,
            profile: None,
            document,
        };
        if choice.workers(env)?.is_empty() {
            return Err(none_is_set());
        }

        env.worktree()?;
        if let Some(policy) = env.policy()? {
            env.workspace(|workspace| {
                Target::of(workspace.store(), &policy.land)?.tip(workspace.store())
            })?;
        }
        if env
            .workspace(|workspace| workspace.store().head())?
            .is_none()
        {
            return Err(Error::new(
                Code::NoRepository,
                "There is no commit to branch from.",
                "Commit your code first.",
            ));
        }
        Ok(())
    }

    pub fn work(&self, env: &Environment) -> Result<QueueReport> {
        self.ensure_able_to_work(env)?;
        let lease = self
            .options
            .lease
            .or(env.workspace(|workspace| workspace.usual_lease())?)
            .unwrap_or(USUAL_LEASE);

        let mut report = QueueReport::default();
        let mut tried = HashSet::new();
        let mut running = HashSet::new();
        // Once this is set no ticket is begun, and those that are running may end.
        let mut stop: Option<Error> = None;
        let mut is_landing_due = self.lands;
        let mut wait = SHORTEST_WAIT;
        let (sender, receiver) = mpsc::channel();

        std::thread::scope(|threads| {
            loop {
                // Landing comes first, so that the next ticket starts from the newest target.
                let is_cancelled = stop
                    .as_ref()
                    .is_some_and(|stop| stop.code == Code::Cancelled);
                if std::mem::take(&mut is_landing_due) && !is_cancelled {
                    match self.land(env, &running, &mut report) {
                        Ok(returned) => tried.retain(|id| !returned.contains(id)),
                        Err(error) => stop = Some(error),
                    }
                }

                if stop.is_none() && running.len() < self.jobs {
                    match self.next(env, lease, &mut tried) {
                        Ok(Some((id, start))) => {
                            env.say(&format!("{id}: started on {}", ticket_branch(id)));
                            let sender = sender.clone();
                            threads.spawn(move || {
                                sender.send(self.run_ticket(env, lease, id, start)).is_ok()
                            });
                            running.insert(id);
                            wait = SHORTEST_WAIT;
                            continue;
                        }
                        Ok(None) => {}
                        Err(error) => stop = Some(error),
                    }
                }

                if !running.is_empty()
                    && let Ok(first) = receiver.recv()
                {
                    // All that have ended are landed as one batch.
                    for outcome in [first].into_iter().chain(receiver.try_iter()) {
                        env.say(&outcome.line());
                        stop = stop.take().or(outcome.reason_to_stop());
                        running.remove(&outcome.ticket);
                        if outcome.is_queued_again {
                            tried.remove(&outcome.ticket);
                        }
                        report.add(outcome);
                    }
                    is_landing_due = self.lands;
                    continue;
                }

                if stop.is_some() {
                    break;
                }
                match self.has_more_coming(env, &tried) {
                    Ok(true) => stop = engine::pause(wait).err(),
                    Ok(false) => break,
                    Err(error) => stop = Some(error),
                }
                is_landing_due = self.lands;
                wait = LONGEST_WAIT.min(wait * 2);
            }
        });
        report.conclude(env, stop)
    }
}
