//! A job, which is a kind of run with all that it is given: starting one, and taking one up.

use serde::{Deserialize, Serialize};

use super::checklist::{Checklist, ChecklistJob, Discuss, Reverify, Undo};
use super::engine::{Environment, LockedRun, RunStore, StoredRun, trust};
use super::model::Agent;
use super::once;
use super::planning::Plan;
use super::program::{Finished, Program};
use super::prover::Proof;
use super::workflow::Workflow;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::{Id, Status, Ticket, Time};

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
    /// `None` for a run that is never taken up, and for a later release's kind of job.
    pub(super) fn of(run: &StoredRun) -> Option<Self> {
        Self::deserialize(&run.header.job).ok()
    }

    pub(super) fn ticket_of(run: &StoredRun) -> Option<Id> {
        Self::of(run)?.ticket()
    }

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

    /// Whether what it asked for then is no longer wanted of this agent.
    pub(super) fn has_lost_its_tickets(
        &self,
        env: &Environment,
        agent: &str,
        asked_at: Time,
    ) -> Result<bool> {
        let read = |id: Id| env.workspace(|workspace| workspace.ticket(&id.to_string()));
        let checklists = match self {
            Self::Proof(job) => return Ok(was_put_down(&read(job.ticket)?, asked_at)),
            Self::Checklist(job) => &job.checklists,
            _ => return Ok(false),
        };

        let mut has_lost_one = false;
        for checklist in checklists {
            let Some(id) = checklist.ticket() else {
                return Ok(false);
            };
            let ticket = read(id)?;
            let is_its_own = ticket
                .claim
                .as_ref()
                .is_some_and(|claim| claim.agent == agent && claim.since <= asked_at);
            if is_its_own && ticket.status == Status::InProgress {
                return Ok(false);
            }
            has_lost_one |= !ticket.is_finished();
        }
        Ok(has_lost_one)
    }

    /// The same job again takes up the run that it left open. Another job on the same subject
    /// replaces that run, unless it is another agent's checklist.
    pub fn start(&self, env: &Environment) -> Result<Finished> {
        if env.trusts_all {
            trust::ensure_outside_run()?;
        }
        advance(env, self.take_up_or_begin(env)?)
    }

    fn take_up_or_begin(&self, env: &Environment) -> Result<LockedRun> {
        let store = RunStore::at(env);
        let subjects = self.program().subjects();
        let job = serde_json::json!(self);
        let guard = store.guard()?;

        let mut same = None;
        for open in store.open() {
            let header = open.header;
            if !header
                .subjects
                .iter()
                .any(|subject| subjects.contains(subject))
            {
                continue;
            }

            let locked = store.take_up(&header.id)?;
            locked.ensure_reconciled()?;
            if header.job == job && header.agent == env.agent && header.top == env.top {
                same = Some(locked);
            } else if header.agent != env.agent && header.job["kind"] == "checklist" {
                let message = format!(
                    "{} has left {} open on the same thing.",
                    header.agent, header.id
                );
                return Err(Error::new(
                    Code::Busy,
                    message,
                    RunHint::SeeInboxOrCancel { run: header.id },
                ));
            } else {
                drop(locked);
                store.cancel(&header.id, "Another run of the same thing replaced it.")?;
            }
        }

        match same {
            Some(locked) => Ok(locked),
            None => store.begin(&guard, self.program().title(env), subjects, job),
        }
    }
}

/// Cancelled, blocked or released since then. Anyone may prove a criterion, claim or no claim.
fn was_put_down(ticket: &Ticket, since: Time) -> bool {
    let is_released =
        ticket.started_at.is_some() && ticket.claim.is_none() && ticket.status != Status::Done;
    let is_down = ticket.is_cancelled() || ticket.status == Status::Blocked || is_released;
    is_down && ticket.updated_at > Some(since)
}

pub fn take_up(env: &Environment, run: &str) -> Result<Finished> {
    advance(env, RunStore::at(env).take_up(run)?)
}

pub(super) fn advance(env: &Environment, locked: LockedRun) -> Result<Finished> {
    let id = locked.header.id.clone();
    if locked.header.job["kind"] == once::KIND {
        return Err(once::abandon(env, locked));
    }
    let newer = |cause| {
        Error::new(
            Code::NewerFormat,
            format!("{id} is not understood: {cause}"),
            "Upgrade git-runnrr.",
        )
    };
    let job = Job::deserialize(&locked.header.job).map_err(newer)?;
    let finished = locked.advance(env, |run| {
        let finished = job.program().run(run)?;
        Ok(serde_json::json!(Finished {
            run: id.clone(),
            ..finished
        }))
    })?;
    Finished::deserialize(finished).map_err(newer)
}
