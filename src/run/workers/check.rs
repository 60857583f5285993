//! `worker check`: one real, tiny call of each worker.

use super::call::Call;
use super::choice::{self, Profiles, WorkerChoice, WorkerFlags, none_is_set};
use super::health::{self, WorkerStatus};
use super::trouble;
use super::worker::Worker;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::Span;
use crate::run::engine::{Cause, Environment, Outcome, Run, Trouble};
use crate::run::once;
use crate::run::prompts::Phase;

const PROMPT: &str =
    "This only checks that you can be reached. Use no tool, and reply with the one word OK.";
/// An agent may retry for minutes before it gives up.
const USUAL_TIMEOUT: Span = Span::seconds(60);

fn problem_in(outcome: &Outcome) -> Option<String> {
    let what = match trouble::diagnose(outcome, PROMPT)
        .filter(|it| it.is_sure)
        .map(|it| it.trouble)
    {
        _ if outcome.cause == Some(Cause::NotStarted) => return Some(outcome.stderr.clone()),
        _ if outcome.passed() => return None,
        Some(Trouble::Failing) | None => outcome.ending(),
        Some(trouble) => health::described(trouble).to_owned(),
    };
    Some(format!("It {what}: {}", outcome.last_words()))
}

fn check_one(run: &Run, worker: &Worker, roles: Vec<String>) -> Result<WorkerStatus> {
    let env = run.env;
    let line = worker.line();
    let choice = WorkerChoice {
        phase: Phase::Decide,
        flags: &WorkerFlags::new(),
        profile: None,
        document: &Profiles::default(),
    };
    let call = Call {
        directory: env.top.as_deref().unwrap_or(&env.directory),
        timeout: Some(
            env.setting("timeout")?
                .unwrap_or(USUAL_TIMEOUT)
                .min(USUAL_TIMEOUT),
        ),
        ..Call::plain(env, choice, PROMPT)
    };
    run.say(&format!("check: {line}"));
    let problem = problem_in(&call.ask(run, worker)?);
    if problem.is_none() {
        health::end_cooldown(env, &line)?;
    }
    Ok(WorkerStatus {
        cooldown: health::cooling(env, &line),
        worker: line,
        roles,
        problem,
    })
}

/// Checks one worker, or each that is set for unattended work. One that answers is no longer
/// cooling down.
pub fn check(env: &Environment, name: Option<&str>) -> Result<Vec<WorkerStatus>> {
    let mut workers: Vec<(Worker, Vec<String>)> = Vec::new();
    if let Some(name) = name {
        workers.push((choice::named(env, name, Phase::Decide)?, Vec::new()));
    }
    for (role, worker) in choice::configured(env)? {
        match workers.iter_mut().find(|(known, _)| *known == worker) {
            Some((_, roles)) => roles.push(role),
            None if name.is_none() && role != "runnrr.interactiveworker" => {
                workers.push((worker, vec![role]))
            }
            None => {}
        }
    }
    if workers.is_empty() {
        return Err(none_is_set());
    }

    let checked: Vec<WorkerStatus> = once::run(env, "check the workers", |run| {
        workers
            .into_iter()
            .map(|(worker, roles)| check_one(run, &worker, roles))
            .collect()
    })?;
    let problems = Vec::from_iter(
        checked
            .iter()
            .filter_map(|it| Some(format!("`{}`: {}", it.worker, it.problem.as_ref()?))),
    );
    if problems.is_empty() {
        return Ok(checked);
    }
    let message = format!("{} of {} failed the check.", problems.len(), checked.len());
    Err(Error::new(Code::NoWorker, message, RunHint::CheckWorkers)
        .with("why", problems)
        .with("workers", checked))
}
