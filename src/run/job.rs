//! A job, which is a kind of run with all that it is given: starting one, and taking one up.

use serde::{Deserialize, Serialize};

use super::checklist::{Checklist, ChecklistJob, Discuss, Reverify, Undo};
use super::engine::{Environment, LockedRun, RunStore, trust};
use super::model::Agent;
use super::planning::Plan;
use super::program::{Finished, Program};
use super::prover::Proof;
use super::workflow::Workflow;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::Id;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Job {
    Checklist(ChecklistJob),
    Undo(Undo),
    Discuss(Discuss),
    Reverify(Reverify),
    Plan(Plan),
    Proof(Proof),
    Workflow(Workflow),
    Agent(Agent),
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

    pub(super) fn ticket(&self) -> Option<Id> {
        match self {
            Self::Checklist(job) => job.checklists.iter().find_map(Checklist::ticket),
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
            let locked = run_store.take_up(&open.header.id)?;
            locked.ensure_reconciled()?;
            if (&open.header.job, &open.header.agent, &open.header.top) == (&job, &env.agent, &env.top) {
                same = Some(locked);
            } else if open.header.agent != env.agent && open.header.job["kind"] == "checklist" {
                let (id, agent) = (&open.header.id, &open.header.agent);
                let hint = RunHint::SeeInboxOrCancel { run: id.clone() };
                return Err(Error::new(Code::Busy, format!("{agent} has left {id} open on the same thing."), hint));
            } else {
                drop(locked);
                run_store.cancel(&open.header.id, "Another run of the same thing replaced it.")?;
            }
        }
        let locked = same.map_or_else(|| run_store.begin(&guard, self.program().title(env), subjects, job), Ok)?;
        drop(guard);
        advance(env, locked)
    }
}

pub fn take_up(env: &Environment, run: &str) -> Result<Finished> {
    advance(env, RunStore::at(env).take_up(run)?)
}

pub(super) fn advance(env: &Environment, locked: LockedRun) -> Result<Finished> {
    let id = locked.header.id.clone();
    let newer =
        |cause| Error::new(Code::NewerFormat, format!("{id} is not understood: {cause}"), "Upgrade git-runnrr.");
    let job = Job::deserialize(&locked.header.job).map_err(newer)?;
    let finished =
        locked.advance(env, |run| Ok(serde_json::json!(Finished { run: id.clone(), ..job.program().run(run)? })))?;
    Finished::deserialize(finished).map_err(newer)
}
