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
use super::program::Finished;
use super::prompts::Phase;
use super::workers::{Profiles, WorkerChoice, none_is_set};
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text::counted;
use crate::format::{Id, Span, Status, Time};
use crate::run::engine::{self, Environment, RunStore};
use crate::workspace::{Move, Selection, SyncOptions};

const USUAL_LEASE: Span = Span::seconds(30 * 60);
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

type Start<'a> = Box<dyn FnOnce() -> Result<Finished> + Send + 'a>;

/// The open runs that work on a ticket, and whether each is the queue's and has no process.
fn open_runs(env: &Environment) -> Vec<(Id, String, bool)> {
    let of_ticket = |record: engine::StoredRun| match Job::deserialize(&record.header.job).ok()? {
        Job::Checklist(job) => {
            Some((job.checklists.first()?.ticket()?, record.header.id, job.is_queued && !record.is_live))
        }
        _ => None,
    };
    RunStore::at(env).open().into_iter().filter_map(of_ticket).collect()
}

impl Queue {
    /// The tickets that it would begin with.
    pub fn ready(&self, env: &Environment) -> Result<Vec<Id>> {
        let ready = env.workspace(|workspace| workspace.list(&Selection { ready: true, ..self.selection.clone() }))?;
        Ok(ready.iter().map(|ticket| ticket.id).collect())
    }

    /// Claims the best ticket that is ready. Each has an agent of its own, so that its commits name it.
    fn claim(&self, env: &Environment, lease: Span, tried: &HashSet<Id>) -> Result<Option<(Id, Start<'static>)>> {
        for id in self.ready(env)?.into_iter().filter(|id| !tried.contains(id)) {
            let mut env = env.clone();
            env.agent = format!("{}/{id}", env.agent);
            match env.workspace(|workspace| workspace.claim_if_ready(id, Move { reason: None, lease: Some(lease) })) {
                Err(lost) if lost.code == Code::AlreadyClaimed => continue,
                claimed => claimed?,
            };
            let options = Options { commits: true, lease: Some(lease), ..self.options.clone() };
            let job = ChecklistJob {
                checklists: vec![Checklist::Ticket(id)],
                options,
                all: true,
                is_queued: true,
                ..ChecklistJob::default()
            };
            return Ok(Some((id, Box::new(move || Job::Checklist(job).start(&env)))));
        }
        Ok(None)
    }

    /// Whether another queue is at work, and leaves tickets that will then be ready.
    fn has_more_coming(&self, env: &Environment, tried: &HashSet<Id>) -> Result<bool> {
        let with = |status, base: &Selection| {
            env.workspace(|workspace| workspace.list(&Selection { status: Some(status), ..base.clone() }))
        };
        let is_leased = |claim: &crate::format::Claim| claim.until.is_some() && !claim.has_lapsed(Time::now());
        let mut elsewhere = with(Status::InProgress, &Selection::default())?;
        elsewhere.retain(|ticket| !tried.contains(&ticket.id) && ticket.claim.as_ref().is_some_and(is_leased));
        let waiting = with(Status::Todo, &self.selection)?;
        Ok(elsewhere.iter().any(|held| waiting.iter().any(|ticket| ticket.blocked_by.contains(&held.id.to_string()))))
    }

    fn next<'a>(&self, env: &'a Environment, lease: Span, tried: &mut HashSet<Id>) -> Result<Option<(Id, Start<'a>)>> {
        engine::ensure_not_stopped()?;
        for (id, run, is_ours) in open_runs(env) {
            if tried.insert(id) && is_ours {
                return Ok(Some((id, Box::new(move || take_up(env, &run)))));
            }
        }
        if env.syncs {
            env.workspace(|workspace| workspace.sync(SyncOptions::default()))?;
        }
        Ok(self
            .claim(env, lease, tried)?
            .inspect(|(id, _)| _ = tried.insert(*id))
            .map(|(id, start)| (id, start as Start)))
    }

    pub fn work(&self, env: &Environment) -> Result<Vec<TicketOutcome>> {
        let choice = WorkerChoice {
            phase: Phase::Execute,
            flags: &self.options.workers,
            profile: None,
            document: &Profiles::default(),
        };
        choice.workers(env)?.first().ok_or_else(none_is_set)?;
        let no_commit =
            || Error::new(Code::NoRepository, "There is no commit to branch from.", "Commit your code first.");
        env.worktree().and_then(|_| env.workspace(|workspace| workspace.store().head()))?.ok_or_else(no_commit)?;
        let lease = self.options.lease.or(env.workspace(|workspace| workspace.usual_lease())?).unwrap_or(USUAL_LEASE);
        let (mut outcomes, mut tried, mut stop, mut running) = (Vec::new(), HashSet::new(), None, 0);
        let ((sender, receiver), mut wait) = (mpsc::channel(), Duration::from_millis(250));
        std::thread::scope(|threads| {
            loop {
                let next =
                    if stop.is_none() && running < self.jobs { self.next(env, lease, &mut tried) } else { Ok(None) };
                if let Some((id, start)) = next.unwrap_or_else(|error| stop.replace(error).and(None)) {
                    env.say(&format!("{id}: started on {}", branch::name(id)));
                    let sender = sender.clone();
                    threads.spawn(move || {
                        _ = sender.send(TicketOutcome { ticket: id, branch: branch::name(id), error: start().err() });
                    });
                    (running, wait) = (running + 1, Duration::from_millis(250));
                } else if let Some(done) = (running > 0).then(|| receiver.recv().ok()).flatten() {
                    env.say(&done.line());
                    // The other tickets would fare no better.
                    stop = stop
                        .take()
                        .or(done.error.clone().filter(|error| matches!(error.code, Code::NoWorker | Code::Cancelled)));
                    running -= 1;
                    outcomes.push(done);
                } else if stop.is_some() {
                    break;
                } else {
                    match self.has_more_coming(env, &tried) {
                        Ok(true) => stop = engine::pause(wait).err(),
                        Ok(false) => break,
                        Err(error) => stop = Some(error),
                    }
                    wait = LONGEST_WAIT.min(wait * 2);
                }
            }
        });
        overall_result(outcomes, stop)
    }
}

impl TicketOutcome {
    pub fn line(&self) -> String {
        match &self.error {
            None => format!("{}: done, on {}", self.ticket, self.branch),
            Some(error) => {
                // An approval's details start with its command, and a failure's end with its cause.
                let lines = error.details.get("why").and_then(|lines| lines.as_array());
                let telling = lines.and_then(|it| if error.code.waits_for_a_person() { it.first() } else { it.last() });
                let telling =
                    telling.and_then(|line| Some(format!(" ({})", line.as_str()?.trim()))).unwrap_or_default();
                format!("{}: {}{telling}", self.ticket, error.message.trim_end_matches(':'))
            }
        }
    }
}

fn overall_result(outcomes: Vec<TicketOutcome>, stop: Option<Error>) -> Result<Vec<TicketOutcome>> {
    let unfinished = Vec::from_iter(outcomes.iter().filter(|it| it.error.is_some()));
    let gravest =
        unfinished.iter().filter_map(|it| it.error.as_ref()).min_by_key(|error| error.code.waits_for_a_person());
    let message = format!("{} of {} did not finish.", unfinished.len(), counted(outcomes.len(), "ticket"));
    let error = match (stop, gravest.map(|error| error.code)) {
        (Some(stop), _) => return Err(stop.with("tickets", &outcomes)),
        (None, Some(code)) if code.waits_for_a_person() => Error::new(code, message, RunHint::SeeInboxThenQueue),
        (None, Some(_)) => Error::new(Code::TaskFailed, message, RunHint::QueueAgain),
        (None, None) => return Ok(outcomes),
    };
    Err(error.with("why", Vec::from_iter(unfinished.iter().map(|it| it.line()))).with("tickets", &outcomes))
}
