//! `run --queue`: a run for each ready ticket, several at once, until none is left.

pub mod branch;
mod catch_up;

use std::collections::HashSet;
use std::sync::mpsc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checklist::{Checklist, ChecklistJob, Options};
use super::job::{Job, take_up};
use super::prompts::Phase;
use super::workers::{Profiles, WorkerChoice, none_is_set};
use crate::error::{Code, Error, Result, RunHint, TicketHint};
use crate::format::markdown::text::counted;
use crate::format::{Claim, Id, Span, Status, Time};
use crate::ops;
use crate::run::engine::{self, Environment, RunStore};
use crate::workspace::{Selection, Statuses, SyncOptions};

const USUAL_LEASE: Span = Span::seconds(30 * 60);
const SHORTEST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(15);

pub struct Queue {
    pub selection: Selection,
    pub jobs: usize,
    pub options: Options,
}

/// What became of one ticket.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Worked")]
pub struct TicketOutcome {
    pub ticket: Id,
    pub branch: String,
    /// Why it is not done.
    pub error: Option<Error>,
}

/// How the work on a ticket begins.
enum Start {
    /// With the id of a run that was left open.
    TakeUp(String),
    /// With the agent that has claimed it.
    Claimed(String),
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
        TicketOutcome {
            ticket: id,
            branch: branch::name(id),
            error: result.err(),
        }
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

    pub fn work(&self, env: &Environment) -> Result<Vec<TicketOutcome>> {
        self.ensure_able_to_work(env)?;
        let lease = self
            .options
            .lease
            .or(env.workspace(|workspace| workspace.usual_lease())?)
            .unwrap_or(USUAL_LEASE);

        let mut outcomes = Vec::new();
        let mut tried = HashSet::new();
        // Once this is set no ticket is begun, and those that are running may end.
        let mut stop = None;
        let mut running = 0;
        let mut wait = SHORTEST_WAIT;
        let (sender, receiver) = mpsc::channel();

        std::thread::scope(|threads| {
            loop {
                if stop.is_none() && running < self.jobs {
                    match self.next(env, lease, &mut tried) {
                        Ok(Some((id, start))) => {
                            env.say(&format!("{id}: started on {}", branch::name(id)));
                            let sender = sender.clone();
                            threads.spawn(move || {
                                sender.send(self.run_ticket(env, lease, id, start)).is_ok()
                            });
                            running += 1;
                            wait = SHORTEST_WAIT;
                            continue;
                        }
                        Ok(None) => {}
                        Err(error) => stop = Some(error),
                    }
                }

                if running > 0
                    && let Ok(outcome) = receiver.recv()
                {
                    env.say(&outcome.line());
                    if stop.is_none() {
                        stop = outcome.reason_to_stop();
                    }
                    running -= 1;
                    outcomes.push(outcome);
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
                wait = LONGEST_WAIT.min(wait * 2);
            }
        });
        overall_result(outcomes, stop)
    }
}

impl TicketOutcome {
    /// An error with which the other tickets would fare no better.
    fn reason_to_stop(&self) -> Option<Error> {
        self.error
            .clone()
            .filter(|error| matches!(error.code, Code::NoWorker | Code::Cancelled))
    }

    pub fn line(&self) -> String {
        let Some(error) = &self.error else {
            return format!("{}: done, on {}", self.ticket, self.branch);
        };
        let line = format!("{}: {}", self.ticket, error.message.trim_end_matches(':'));
        match main_detail(error) {
            Some(detail) => format!("{line} ({})", detail.trim()),
            None => line,
        }
    }
}

/// An approval's details start with its command, and a failure's end with its cause.
fn main_detail(error: &Error) -> Option<&str> {
    let lines = error.details.get("why")?.as_array()?;
    let line = if error.code.waits_for_a_person() {
        lines.first()
    } else {
        lines.last()
    };
    line?.as_str()
}

fn overall_result(outcomes: Vec<TicketOutcome>, stop: Option<Error>) -> Result<Vec<TicketOutcome>> {
    if let Some(stop) = stop {
        return Err(stop.with("tickets", &outcomes));
    }
    let errors = outcomes.iter().filter_map(|outcome| outcome.error.as_ref());
    let Some(gravest) = errors.min_by_key(|error| error.code.waits_for_a_person()) else {
        return Ok(outcomes);
    };

    let unfinished: Vec<_> = outcomes
        .iter()
        .filter(|outcome| outcome.error.is_some())
        .map(TicketOutcome::line)
        .collect();
    let message = format!(
        "{} of {} did not finish.",
        unfinished.len(),
        counted(outcomes.len(), "ticket")
    );
    let error = if gravest.code.waits_for_a_person() {
        Error::new(gravest.code, message, RunHint::SeeInboxThenQueue)
    } else {
        Error::new(Code::TaskFailed, message, RunHint::QueueAgain)
    };
    let lacks_reason = |outcome: &&TicketOutcome| {
        outcome
            .error
            .as_ref()
            .is_some_and(|it| it.code == Code::ReasonRequired)
    };
    let error = match outcomes.iter().find(lacks_reason) {
        Some(outcome) => error.with_hint_first(TicketHint::AgreeToDrop {
            id: outcome.ticket.into(),
        }),
        None => error,
    };
    Err(error.with("why", unfinished).with("tickets", &outcomes))
}
