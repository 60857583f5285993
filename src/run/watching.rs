//! Runs as their supervisor sees them: what each is at, what it printed, and the code so far.

use std::collections::{BTreeMap, BTreeSet};

use clap::ValueEnum;
use serde::Serialize;

use super::engine::{Environment, Outcome, RunStore, SavedState, Step, StoredRun};
use super::job::Job;
use super::people::{self, RunSummary};
use super::prompts::Phase;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text;
use crate::format::{Id, Time, Usage};
use crate::git::patch_of_worktree;
use crate::ops;
use crate::workspace::{FailedRun, ticket_branch};

/// How many of the newest runs are looked through for a ticket's.
const RECENT: usize = 200;
/// How much of a run is shown: its last steps, and the end of what each printed.
const STEPS: usize = 50;
const OUTPUT_BYTES: usize = 64 << 10;
const LAST_WORDS_BYTES: usize = 600;

#[derive(Serialize)]
pub struct Progress {
    #[serde(flatten)]
    pub summary: RunSummary,
    /// What its last step was for, and that step's phase.
    pub task: Option<String>,
    pub phase: Option<String>,
    /// The end of what that step printed.
    pub last_words: String,
    pub usage: Option<Usage>,
    pub branch: Option<String>,
    /// Whether a person ended it, which its state counts as a failure.
    pub was_stopped: bool,
    /// For `seen`. It changes whenever the run has gone on.
    pub version: String,
}

#[derive(Serialize)]
pub struct ShownStep {
    pub number: usize,
    pub phase: String,
    pub what: String,
    pub started_at: Time,
    /// Such as "exited with 2". Absent while it runs, and after it was interrupted.
    pub ending: Option<String>,
    pub passed: bool,
    pub output: String,
}

#[derive(Serialize)]
pub struct Watched {
    #[serde(flatten)]
    pub progress: Progress,
    pub steps: Vec<ShownStep>,
    /// How many earlier steps are left out.
    pub left_out: usize,
}

/// The newest failure of one of a ticket's commands.
#[derive(Serialize)]
pub struct CommandFailure {
    pub run: String,
    pub ending: String,
    pub output: String,
}

fn branch_of(run: &StoredRun) -> Option<String> {
    match Job::of(run)? {
        Job::Checklist(job) if job.is_queued => job.checklists.first()?.ticket().map(ticket_branch),
        _ => None,
    }
}

fn version_of(run: &StoredRun) -> String {
    run.checkpoint_length().to_string()
}

/// A worker's step is named after the worker, and its task is in the brief that it was given.
fn task_of(saved: &SavedState, step: &Step) -> Result<String> {
    let mut briefs = saved.notes::<BTreeMap<String, String>>("brief")?;
    let briefed = briefs.pop().and_then(|mut brief| brief.remove("task"));
    let is_workers = Phase::from_str(&step.phase, false).is_ok();
    let task = briefed.filter(|_| is_workers).unwrap_or(step.what.clone());
    Ok(text::clipped(&text::one_line(&task), 300))
}

fn output_of(run: &StoredRun, saved: &SavedState, step: &Step, bytes: usize) -> Result<String> {
    let printed = match &step.outcome {
        Some(outcome) => outcome.readable(),
        None => people::printed_so_far(run, saved, step)?,
    };
    Ok(text::tail(printed.trim_end(), bytes))
}

fn progress(run: &StoredRun, saved: &SavedState) -> Result<Progress> {
    let last = saved.steps.last();
    let outcomes = saved.steps.iter().filter_map(|step| step.outcome.as_ref());
    let last_words = last.map(|step| output_of(run, saved, step, LAST_WORDS_BYTES));
    let error = run
        .header
        .ending
        .as_ref()
        .and_then(|it| it.outcome.as_ref().err());
    Ok(Progress {
        summary: people::summary(run),
        task: last.map(|step| task_of(saved, step)).transpose()?,
        phase: last.map(|step| step.phase.clone()),
        last_words: last_words.transpose()?.unwrap_or_default(),
        usage: Usage::sum(outcomes.filter_map(|outcome| outcome.usage.as_ref())),
        branch: branch_of(run),
        was_stopped: error.is_some_and(|error| error.code == Code::Stopped),
        version: version_of(run),
    })
}

/// The newest `limit` runs and every open one, newest first, and how many there are.
pub fn runs(env: &Environment, limit: usize) -> Result<(Vec<Progress>, usize)> {
    let (runs, total) = people::newest(env, limit, |_| true);

    // The summary of a damaged run tells of the damage.
    let shown = runs
        .iter()
        .map(|run| progress(run, &run.saved().unwrap_or_default()));
    Ok((shown.collect::<Result<_>>()?, total))
}

pub fn watch(env: &Environment, name: &str) -> Result<Watched> {
    let run = RunStore::at(env).find(name)?;
    let saved = run.saved().unwrap_or_default();
    let left_out = saved.steps.len().saturating_sub(STEPS);

    let mut steps = Vec::new();
    for step in &saved.steps[left_out..] {
        steps.push(ShownStep {
            number: step.number,
            phase: step.phase.clone(),
            what: text::clipped(&step.what, 2000),
            started_at: step.started_at,
            ending: step.outcome.as_ref().map(Outcome::ending),
            passed: step.outcome.as_ref().is_some_and(Outcome::passed),
            output: output_of(&run, &saved, step, OUTPUT_BYTES)?,
        });
    }
    Ok(Watched {
        progress: progress(&run, &saved)?,
        steps,
        left_out,
    })
}

/// Refuses a decision about a run that has gone on since.
pub fn ensure_seen(env: &Environment, name: &str, seen: Option<&str>) -> Result<()> {
    let run = RunStore::at(env).find(name)?;
    if seen.is_none_or(|seen| seen == version_of(&run)) {
        return Ok(());
    }
    let message = format!("{} has gone on since you looked at it.", run.header.id);
    Err(Error::new(Code::EditConflict, message, RunHint::ListRuns))
}

/// The change that a run's ticket has so far, committed or not, in unified format.
pub fn code_so_far(env: &Environment, name: &str) -> Result<String> {
    let run = RunStore::at(env).find(name)?;
    let ticket = Job::ticket_of(&run);
    let committed = ticket
        .map(|id| env.call(ops::DiffCode { id: id.into() }))
        .transpose()?;

    let worktree = match branch_of(&run) {
        Some(branch) => {
            let checkouts = env.workspace(|workspace| workspace.store().checkouts())?;
            let own = checkouts
                .into_iter()
                .find(|it| it.branch.as_ref() == Some(&branch));
            own.map(|checkout| checkout.path)
        }
        // Once it has ended, what is in a person's worktree need not be its work.
        None => run
            .header
            .top
            .clone()
            .filter(|top| run.header.ending.is_none() && top.exists()),
    };
    match (worktree, committed) {
        (Some(top), committed) => {
            let base = committed
                .filter(|code| !code.on_target)
                .and_then(|code| code.base);
            patch_of_worktree(&top, base.as_deref().unwrap_or("HEAD"))
        }
        (None, committed) => Ok(committed.map(|code| code.diff).unwrap_or_default()),
    }
}

/// By command, from the ticket's last few runs in this clone.
pub fn failures_of(
    env: &Environment,
    ticket: Id,
    commands: &[&str],
) -> BTreeMap<String, CommandFailure> {
    const RUNS: usize = 5;
    let (runs, _) = people::newest(env, RECENT, |run| run.is_live);
    let own = runs
        .iter()
        .filter(|run| Job::ticket_of(run) == Some(ticket));

    let mut failures = BTreeMap::new();
    for run in own.take(RUNS) {
        for step in run.saved().unwrap_or_default().steps.into_iter().rev() {
            if let Some(outcome) = step.outcome.filter(|outcome| !outcome.passed())
                && commands.contains(&step.what.as_str())
            {
                failures.entry(step.what).or_insert_with(|| CommandFailure {
                    run: run.header.id.clone(),
                    ending: outcome.ending(),
                    output: outcome.printed(OUTPUT_BYTES / 8),
                });
            }
        }
    }
    failures
}

/// A failed proof is left out: whoever asked for it is still at work.
pub fn failed_runs(env: &Environment) -> Vec<FailedRun> {
    let mut seen = BTreeSet::new();
    let failed = |run: StoredRun| {
        let job = Job::of(&run).filter(|job| matches!(job, Job::Checklist(_)))?;
        let ticket = job.ticket().filter(|ticket| seen.insert(*ticket))?;
        let ending = run.header.ending?;
        Some(FailedRun {
            ticket,
            ended_at: ending.at,
            why: format!("{} ended: {}", run.header.id, ending.outcome.err()?.message),
        })
    };
    people::newest(env, RECENT, |run| run.is_live)
        .0
        .into_iter()
        .filter_map(failed)
        .collect()
}
