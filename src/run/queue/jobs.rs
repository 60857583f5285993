//! What the queue's jobs are doing now, and what they have used.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::limits::Limits;
use super::streaks::Failure;
use crate::error::Result;
use crate::format::{Id, Ticket, Usage};
use crate::run::engine::{Environment, Outcome, Supervisor, Trouble, locked};

#[derive(Clone)]
pub struct LiveJob {
    pub ticket: Id,
    pub title: String,
    pub phase: String,
    pub began: Instant,
    /// With what its earlier runs have used.
    pub usage: Usage,
    /// How its last call of a worker failed, if it did.
    failure: Option<Failure>,
}

#[derive(Default)]
pub struct Jobs {
    live: Mutex<BTreeMap<Id, LiveJob>>,
    /// Of the whole queue.
    usage: Mutex<Usage>,
}

impl Jobs {
    pub fn live(&self) -> Vec<LiveJob> {
        locked(&self.live).values().cloned().collect()
    }

    pub(super) fn usage(&self) -> Usage {
        locked(&self.usage).clone()
    }

    pub(super) fn begin(&self, ticket: &Ticket) {
        let job = LiveJob {
            ticket: ticket.id,
            title: ticket.title.clone(),
            phase: "worktree".to_owned(),
            began: Instant::now(),
            usage: ticket.usage.clone().unwrap_or_default(),
            failure: None,
        };
        locked(&self.live).insert(ticket.id, job);
    }

    /// Gives how its last call of a worker failed, if it did.
    pub(super) fn end(&self, id: Id) -> Option<Failure> {
        locked(&self.live).remove(&id)?.failure
    }
}

/// Supervises the runs of one ticket, or with none those of a landing.
#[derive(Clone)]
pub(super) struct Overseer {
    pub jobs: Arc<Jobs>,
    pub limits: Limits,
    pub began: Instant,
    pub watches: bool,
    pub ticket: Option<Id>,
    /// The queue's own, for warnings.
    pub env: Environment,
}

impl Overseer {
    fn with_job<T>(&self, work: impl FnOnce(&mut LiveJob) -> T) -> Option<T> {
        locked(&self.jobs.live).get_mut(&self.ticket?).map(work)
    }

    /// The environment for the runs that it supervises. Their progress names their ticket.
    pub fn environment(&self, ticket: Option<Id>) -> Environment {
        let mut env = self.env.clone();
        if let Some(id) = ticket {
            let plain = self.env.clone();
            env.listener = Some(Arc::new(move |text| {
                text.lines()
                    .for_each(|line| plain.say(&format!("{id}: {line}")))
            }));
        }
        env.supervisor = Some(Arc::new(Self {
            ticket,
            ..self.clone()
        }));
        env
    }
}

impl Supervisor for Overseer {
    fn enter_phase(&self, phase: &str) {
        self.with_job(|job| job.phase = phase.to_owned());
    }

    fn add_usage(&self, usage: &Usage) {
        locked(&self.jobs.usage).add(usage);
        self.with_job(|job| job.usage.add(usage));
    }

    fn note_call(&self, worker: &str, outcome: &Outcome) {
        self.with_job(|job| job.failure = Failure::of(worker, outcome));
        // The built-in worker's usage is in its steps.
        let used = outcome.usage.clone().unwrap_or_else(|| self.jobs.usage());
        if let Some(warning) = self.limits.blind_spot(&used).filter(|_| outcome.passed()) {
            self.env.warn(warning);
        }
    }

    fn ensure_within_limits(&self) -> Result<()> {
        self.with_job(|job| self.limits.ensure_ticket_within(&job.usage))
            .transpose()?;
        self.limits
            .ensure_queue_within(&self.jobs.usage(), self.began.elapsed())
    }

    fn waits_out(&self, trouble: Trouble) -> bool {
        trouble == Trouble::UsageLimit || (self.watches && trouble == Trouble::Connection)
    }
}
