//! The kinds of run. Each is a function on the engine; this module starts them and takes them up.

mod checklist;
pub mod engine;
mod model;
pub mod people;
mod planning;
mod prompts;
mod proof;
mod queue;
pub mod workers;
pub mod workflow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::checklist::{Checklist, Discuss, Listed, Options, Reverify, Sheet, Target, Undo, listed, preview};
pub use self::model::Agent;
pub use self::planning::Plan;
pub use self::prompts::{Phase, template};
pub use self::proof::{check, finish};
pub use self::queue::{Queue, Worked};
use crate::error::{Code, Error, Result, RunHint};
use crate::format::Id;
use crate::run::engine::{Environment, LockedRun, Run, RunStore, trust};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Job {
    Checklist(Checklist),
    Undo(Undo),
    Discuss(Discuss),
    Reverify(Reverify),
    Plan(Plan),
    Proof(proof::Proof),
    Workflow(workflow::Workflow),
    Agent(Agent),
}

/// A kind of run. What it is given is saved, so that another process can call `run` again.
trait Program {
    fn title(&self, env: &Environment) -> String;
    /// What no other run may work on meanwhile.
    fn subjects(&self) -> Vec<String>;
    fn run(&self, run: &Run) -> Result<Finished>;
}

/// A run that has completed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Finished {
    /// Such as `RUN-7`.
    pub run: String,
    /// How it ended, or a model's last reply.
    pub summary: String,
    /// The tasks that it ticked, unticked or added.
    pub tasks: Vec<String>,
    /// For an `.xmd` document.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<workflow::StepResult>,
    /// A door words these, and moves them to the end of the summary.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub next_steps: Vec<RunHint>,
}

impl Finished {
    fn saying(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..Self::default() }
    }
}

impl Job {
    fn program(&self) -> &dyn Program {
        match self {
            Self::Checklist(program) => program,
            Self::Undo(program) => program,
            Self::Discuss(program) => program,
            Self::Reverify(program) => program,
            Self::Plan(program) => program,
            Self::Proof(program) => program,
            Self::Workflow(program) => program,
            Self::Agent(program) => program,
        }
    }

    fn ticket(&self) -> Option<Id> {
        match self {
            Self::Checklist(job) => job.sheets.iter().find_map(Sheet::ticket),
            Self::Proof(job) => Some(job.ticket),
            _ => None,
        }
    }

    /// The same job again takes up the run that it left open. Another job on the same subject replaces that run,
    /// unless it is another agent's checklist.
    pub fn start(&self, env: &Environment) -> Result<Finished> {
        if env.trusts_all {
            trust::ensure_outside_run()?;
        }
        let (run_store, subjects, job) = (RunStore::at(env), self.program().subjects(), serde_json::json!(self));
        let guard = run_store.guard()?;
        let mut same = None;
        for open in run_store.open().iter().filter(|open| open.header.subjects.iter().any(|it| subjects.contains(it))) {
            let held = run_store.take_up(&open.header.id)?;
            held.ensure_reconciled()?;
            if (&open.header.job, &open.header.agent, &open.header.top) == (&job, &env.agent, &env.top) {
                same = Some(held);
            } else if open.header.agent != env.agent && open.header.job["kind"] == "checklist" {
                let (id, agent) = (&open.header.id, &open.header.agent);
                let hint = RunHint::SeeInboxOrCancel { run: id.clone() };
                return Err(Error::new(Code::Busy, format!("{agent} has left {id} open on the same thing."), hint));
            } else {
                drop(held);
                run_store.cancel(&open.header.id, "Another run of the same thing replaced it.")?;
            }
        }
        let held = same.map_or_else(|| run_store.begin(&guard, self.program().title(env), subjects, job), Ok)?;
        drop(guard);
        advance(env, held)
    }
}

pub fn take_up(env: &Environment, run: &str) -> Result<Finished> {
    advance(env, RunStore::at(env).take_up(run)?)
}

fn advance(env: &Environment, held: LockedRun) -> Result<Finished> {
    let id = held.header.id.clone();
    let newer =
        |cause| Error::new(Code::NewerFormat, format!("{id} is not understood: {cause}"), "Upgrade git-runnrr.");
    let job = Job::deserialize(&held.header.job).map_err(newer)?;
    let finished =
        held.advance(env, |run| Ok(serde_json::json!(Finished { run: id.clone(), ..job.program().run(run)? })))?;
    Finished::deserialize(finished).map_err(newer)
}

/// Work that was tried and did not succeed. The engine fills in the run's id.
fn failed(message: impl Into<String>) -> Error {
    Error::new(Code::TaskFailed, message, RunHint::ShowSteps { run: None })
}

/// The same, with the last lines that a step printed.
fn failed_with(message: impl Into<String>, outcome: &crate::run::engine::Outcome) -> Error {
    let printed = outcome.printed(1500);
    let lines = Vec::from_iter(printed.lines());
    failed(message).with("why", &lines[lines.len().saturating_sub(15)..])
}
