//! What people do about runs: look at them, answer, approve, deny, trust and reconcile.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::job::{Job, advance};
use super::program::Finished;
use super::workers::{Transcript, Worker};
use crate::error::LandingHint;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::{Id, Span, Time};
use crate::ops;
pub use crate::run::engine::Reconciliation;
use crate::run::engine::SavedState;
use crate::run::engine::trust::{self, Grant};
use crate::run::engine::{
    Decision, Environment, LockedRun, Request, RunStatus, RunStore, SavedRequest, Step, StoredRun,
};

#[derive(Debug, Serialize, JsonSchema)]
pub struct RunSummary {
    pub id: String,
    pub title: String,
    /// The ticket that it works on, or the first of them.
    pub ticket: Option<Id>,
    pub state: RunStatus,
    /// Whether a process is working on it. One that is `ready` or `dispatching` without this was killed.
    pub live: bool,
    pub agent: String,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    /// How it ended.
    pub summary: Option<String>,
    /// What it waits for from a person, each with the command that gives it.
    pub needs: Vec<Error>,
    /// A door words these, and adds them to the summary.
    #[serde(skip)]
    next_steps: Vec<RunHint>,
}

impl RunSummary {
    /// `word` gives a summary with its next steps as sentences.
    pub fn word_summary(&mut self, word: impl FnOnce(&str, &[RunHint]) -> String) {
        if let Some(summary) = &mut self.summary {
            *summary = word(summary, &std::mem::take(&mut self.next_steps));
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RunReport {
    #[serde(flatten)]
    pub summary: RunSummary,
    pub steps: Vec<Step>,
    /// Its questions and approvals, and who decided them.
    pub requests: Vec<SavedRequest>,
}

pub(super) fn summary(stored: &StoredRun) -> RunSummary {
    let header = stored.header.clone();
    let (state, needs) = match stored.status() {
        Ok(status) => status,
        Err(damage) => (RunStatus::Ready, vec![damage]),
    };

    let mut next_steps = Vec::new();
    let summary = match header.ending.as_ref().map(|ending| &ending.outcome) {
        Some(Ok(finished)) => {
            // Most runs have none, and a later release may have stored one that this one cannot
            // word.
            next_steps = Vec::deserialize(&finished["next_steps"]).unwrap_or_default();
            Some(finished["summary"].as_str().unwrap_or_default().to_owned())
        }
        Some(Err(error)) => Some(error.to_string()),
        None => None,
    };

    RunSummary {
        ticket: Job::ticket_of(stored),
        id: header.id,
        title: header.title,
        state,
        live: stored.is_live && header.ending.is_none(),
        agent: header.agent,
        started_at: header.started_at,
        ended_at: header.ending.map(|ending| ending.at),
        summary,
        needs,
        next_steps,
    }
}

/// The newest `limit` runs and the older open ones that are wanted, newest first, and how many there are.
pub(super) fn newest(
    env: &Environment,
    limit: usize,
    is_wanted: fn(&StoredRun) -> bool,
) -> (Vec<StoredRun>, usize) {
    let store = RunStore::at(env);
    let ids = store.ids();
    let found = ids.iter().rev().filter_map(|id| store.find_or_warn(id));
    let mut runs = Vec::from_iter(found.take(limit));
    for open in store.open().into_iter().rev() {
        if is_wanted(&open) && runs.iter().all(|run| run.header.id != open.header.id) {
            runs.push(open);
        }
    }
    (runs, ids.len())
}

/// Newest first, and how many there are. A live run is listed whatever the limit.
pub fn runs(env: &Environment, limit: usize) -> (Vec<RunSummary>, usize) {
    let (runs, total) = newest(env, limit, |run| run.is_live);
    (runs.iter().map(summary).collect(), total)
}

/// What reads a step's output, if its worker is a coding agent.
pub(super) fn transcript_for(saved: &SavedState, step: &Step) -> Result<Option<Transcript>> {
    let workers = saved.notes::<Worker>("worker")?;
    let worker = workers.iter().find(|worker| worker.line() == step.what);
    Ok(worker.and_then(|worker| worker.agent).map(Transcript::of))
}

pub(super) fn printed_so_far(run: &StoredRun, saved: &SavedState, step: &Step) -> Result<String> {
    let mut output = run.output_so_far(step)?;
    if let Some(mut transcript) = transcript_for(saved, step)? {
        output.stdout = transcript.read_all(&output.stdout);
    }
    Ok(output.printed(usize::MAX))
}

/// The runs that a queue has begun, and that have not ended.
pub fn left_by_the_queue(env: &Environment) -> Vec<RunSummary> {
    let is_queued =
        |run: &&StoredRun| matches!(Job::of(run), Some(Job::Checklist(job)) if job.is_queued);
    RunStore::at(env)
        .open()
        .iter()
        .filter(is_queued)
        .map(summary)
        .collect()
}

/// A step that has not ended shows what it has printed so far.
pub fn report(env: &Environment, run: &str) -> Result<RunReport> {
    let stored = RunStore::at(env).find(run)?;
    let saved = stored.saved()?;
    let mut steps = saved.steps.clone();
    for step in steps.iter_mut().filter(|step| step.outcome.is_none()) {
        step.output_so_far = Some(printed_so_far(&stored, &saved, step)?);
    }
    Ok(RunReport {
        summary: summary(&stored),
        steps,
        requests: saved.requests(&stored.header.id),
    })
}

/// The runs that wait for a person, oldest first.
pub fn inbox(env: &Environment) -> Vec<RunSummary> {
    RunStore::at(env)
        .open()
        .iter()
        .filter(|run| match withdraw_if_moot(env, run) {
            Ok(withdrawal) => withdrawal.is_none(),
            Err(trouble) => {
                env.warn(trouble);
                true
            }
        })
        .map(summary)
        .filter(|run| !run.needs.is_empty())
        .collect()
}

/// Ends a parked run whose ticket was cancelled, blocked or released meanwhile, and says so.
fn withdraw_if_moot(env: &Environment, run: &StoredRun) -> Result<Option<String>> {
    let header = &run.header;
    let Some(job) = Job::of(run) else {
        return Ok(None);
    };
    let Some(id) = job
        .ticket()
        .filter(|_| !run.is_live && header.ending.is_none())
    else {
        return Ok(None);
    };
    // A damaged run has a need of its own.
    let requests = run.saved().unwrap_or_default().open_requests(&header.id);
    let Some(asked_at) = requests.iter().map(|request| request.asked_at).max() else {
        return Ok(None);
    };
    if !job.has_lost_its_tickets(env, &header.agent, asked_at)? {
        return Ok(None);
    }
    let why = format!(
        "What {} asked is withdrawn: it no longer has {id}.",
        header.id
    );
    end(env, &header.id, &why)?;
    Ok(Some(why))
}

/// What waits besides. Outside a repository nothing does.
pub fn waiting(env: &Environment) -> Result<ops::Waiting> {
    match env.call(ops::ListWaiting {}) {
        Err(error) if matches!(error.code, Code::NoRepository | Code::NoWorkspace) => {
            Ok(ops::Waiting::default())
        }
        waiting => waiting,
    }
}

pub fn cancel(env: &Environment, run: &str) -> Result<()> {
    end(env, run, &format!("{} cancelled it.", env.agent))
}

fn end(env: &Environment, run: &str, why: &str) -> Result<()> {
    let run_store = RunStore::at(env);
    run_store.cancel(run, why)?;
    let stored = run_store.find(run)?;
    // A worker may have outlived a run that was killed.
    stored.end_processes();
    if let Some(Job::Checklist(job)) = Job::of(&stored) {
        let mut theirs = env.clone();
        theirs.agent = stored.header.agent.clone();
        job.abandon(&theirs, &stored.saved()?)
            .unwrap_or_else(|trouble| env.warn(trouble));
    }
    Ok(())
}

/// Deletes the runs that ended at least this long ago, with their transcripts, and says how many.
pub fn prune(env: &Environment, age: Span) -> Result<usize> {
    let store = RunStore::at(env);
    let mut count = 0;
    for id in store.ids() {
        if let Some(stored) = store.find_or_warn(&id)
            && let Some(ending) = &stored.header.ending
            && Time::now().since(ending.at) >= age
        {
            store.remove(&stored)?;
            count += 1;
        }
    }
    Ok(count)
}

/// A run's own id will do only while it has asked one thing, so that nobody decides what they have
/// not seen.
fn request(env: &Environment, name: &str, seen: Option<&str>) -> Result<(LockedRun, SavedRequest)> {
    let (run, number) = match name.split_once('.') {
        Some((run, number)) => (run, Some(number.trim())),
        None => (name, None),
    };
    let store = RunStore::at(env);
    if let Some(why) = withdraw_if_moot(env, &store.find(run)?)? {
        return Err(Error::new(Code::InvalidTransition, why, RunHint::ListRuns));
    }
    let locked = store.take_up(run)?;
    let mut requests = locked.requests();
    if let Some(number) = number {
        requests.retain(|request| request.id.ends_with(&format!(".{number}")));
    }

    let hint = RunHint::ListRequestIds;
    if requests.len() > 1 {
        let message = format!("{} has asked {} things.", locked.header.id, requests.len());
        return Err(Error::new(Code::AmbiguousId, message, hint));
    }
    let Some(request) = requests.pop() else {
        return Err(Error::new(
            Code::NotFound,
            format!("Nothing was asked as '{name}'."),
            hint,
        ));
    };
    if seen.is_some_and(|seen| seen.trim() != request.version) {
        let message = format!("{} does not ask what you saw.", request.id);
        return Err(Error::new(Code::EditConflict, message, hint));
    }
    Ok((locked, request))
}

fn decide(
    env: &Environment,
    locked: &LockedRun,
    request: &SavedRequest,
    value: Value,
    reason: Option<&str>,
) -> Result<()> {
    locked.decide(
        request,
        Decision {
            value,
            by: env.agent.clone(),
            at: Time::now(),
            reason: reason.map(str::to_owned),
        },
    )
}

fn other_kind(request: &SavedRequest) -> Error {
    let kind = if matches!(request.request, Request::Question(_)) {
        "a question"
    } else {
        "an approval"
    };
    Error::new(
        Code::InvalidOption,
        format!("{} is {kind}.", request.id),
        request.how_to_decide(),
    )
}

/// A run that has had its decision, and can go on.
pub struct Decided(LockedRun);

impl Decided {
    pub fn go_on(self, env: &Environment) -> Result<Finished> {
        advance(env, self.0)
    }
}

/// For a run that needs no decision.
pub fn resume(env: &Environment, run: &str) -> Result<Decided> {
    RunStore::at(env).take_up(run).map(Decided)
}

pub fn answer(env: &Environment, name: &str, typed: &str, seen: Option<&str>) -> Result<Decided> {
    let (locked, request) = request(env, name, seen)?;
    let Request::Question(question) = &request.request else {
        return Err(other_kind(&request));
    };
    let answer = question.read_answer(typed, &request.id)?;
    decide(env, &locked, &request, answer, None)?;
    Ok(Decided(locked))
}

/// Unless it is for `once`, the command joins the allow-list.
pub fn approve(
    env: &Environment,
    name: &str,
    is_once: bool,
    seen: Option<&str>,
) -> Result<Decided> {
    trust::ensure_outside_run()?;
    if env.is_agent_under_policy()? {
        let message = "Only a person approves, and this call comes from an agent.";
        return Err(Error::new(Code::Denied, message, LandingHint::GoOn));
    }
    let (locked, request) = request(env, name, seen)?;
    let Request::Approval { grant, .. } = &request.request else {
        return Err(other_kind(&request));
    };
    decide(env, &locked, &request, true.into(), None)?;
    if !is_once {
        trust::add(env, grant)?;
    }
    Ok(Decided(locked))
}

pub fn deny(
    env: &Environment,
    name: &str,
    reason: Option<&str>,
    seen: Option<&str>,
) -> Result<Decided> {
    let (locked, request) = request(env, name, seen)?;
    let Request::Approval { .. } = &request.request else {
        return Err(other_kind(&request));
    };
    decide(env, &locked, &request, false.into(), reason)?;
    Ok(Decided(locked))
}

pub fn reconcile(env: &Environment, run: &str, how: Reconciliation) -> Result<Decided> {
    let locked = RunStore::at(env).take_up(run)?;
    locked.reconcile(how, &env.agent)?;
    Ok(Decided(locked))
}

/// Allows a shell command in a folder, which is the top of the worktree unless it is given.
pub fn trust_command(
    env: &Environment,
    command: &str,
    directory: Option<&std::path::Path>,
) -> Result<Grant> {
    let directory = match directory {
        Some(folder) => env
            .directory
            .join(folder)
            .canonicalize()
            .map_err(|cause| Error::io(folder, cause))?,
        None => env.top.as_ref().unwrap_or(&env.directory).clone(),
    };
    let grant = Grant::new("shell", command.trim(), &directory, env.top.as_deref());
    trust::add(env, &grant)?;
    Ok(grant)
}

/// Takes every entry with this text off the allow-list.
pub fn distrust(env: &Environment, text: &str) -> Result<Vec<Grant>> {
    let mut removed = Vec::new();
    for entry in trust::list(env)? {
        if entry.grant.text == text.trim() {
            trust::remove(env, &entry.grant)?;
            removed.push(entry.grant);
        }
    }

    if removed.is_empty() {
        return Err(Error::new(
            Code::NotFound,
            format!("'{text}' is not trusted."),
            RunHint::ListTrusted,
        ));
    }
    Ok(removed)
}
