//! Finding the queue's next ticket: first what an earlier queue left, and then what is ready.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::PathBuf;

use clap::ValueEnum;

use super::overlap::Footprint;
use super::plan::Queue;
use crate::error::{AtPath, Code, Error, Result};
use crate::format::{Claim, Id, Span, Status, Ticket, Time};
use crate::ops;
use crate::run::checklist::Checklist;
use crate::run::engine::{self, Environment, Reconciliation, RunStore, StoredRun, state};
use crate::run::failure::stops_the_queue;
use crate::run::job::Job;
use crate::run::prompts::Phase;
use crate::workspace::{Selection, Statuses, SyncOptions};

/// How far down the ready tickets it looks for one that is in nobody's way.
const LOOKAHEAD: usize = 20;

/// A locked file that stands for a queue's hand on a ticket, from before the claim until all is
/// tidy. It holds the agent's name. One that is there and not locked was left by a kill.
pub struct Hold {
    path: PathBuf,
    _lock: File,
}

impl Hold {
    fn folder(env: &Environment) -> PathBuf {
        env.state.join("held")
    }

    /// `None` if another queue has the ticket.
    fn take(env: &Environment, id: Id) -> Result<Option<Self>> {
        let folder = Self::folder(env);
        fs::create_dir_all(&folder).at(&folder)?;
        let path = folder.join(id.to_string());
        let lock = state::try_lock(&path)?;
        // Its last holder may have removed it between the opening and the locking.
        Ok(lock
            .filter(|_| path.exists())
            .map(|lock| Self { path, _lock: lock }))
    }

    pub fn release(self) -> Result<()> {
        fs::remove_file(&self.path)
            .unless_missing(&self.path)
            .map(drop)
    }
}

/// How the work on a ticket begins.
pub enum Start {
    /// With the id of a run that was left open.
    TakeUp(String),
    /// With the agent that has claimed it.
    Claimed(String),
    /// Its run had ended when the queue was killed.
    Tidy,
    /// It could not be claimed, for a reason of its own.
    Refused(Error),
}

pub struct Next {
    pub id: Id,
    pub start: Start,
    pub hold: Hold,
}

pub struct Intake<'a> {
    queue: &'a Queue,
    env: &'a Environment,
    pub lease: Span,
    /// The tickets that have had their turn, and when each had last changed by then.
    tried: HashMap<Id, Option<Time>>,
    /// The open runs that have had theirs.
    tried_runs: HashSet<String>,
}

pub fn read(env: &Environment, id: Id) -> Result<Ticket> {
    env.workspace(|workspace| workspace.ticket(&id.to_string()))
}

/// Takes up a run that a kill has left open. A worker's step is done again: it has only edited the
/// queue's own worktree, and nobody is there to ask.
pub fn revive(env: &Environment, run: &str) -> Result<()> {
    let store = RunStore::at(env);
    let stored: StoredRun = store.find(run)?;
    let locked = store.take_up(run)?;
    let is_workers = |step: &engine::Step| Phase::from_str(&step.phase, false).is_ok();
    let is_parked = !stored.saved()?.open_requests(run).is_empty();
    if is_parked
        || locked
            .step_in_doubt()
            .is_some_and(|step| !is_workers(&step))
    {
        return Ok(());
    }

    stored.end_processes();
    while locked.step_in_doubt().is_some_and(|step| is_workers(&step)) {
        locked.reconcile(Reconciliation::Retry, "the queue")?;
    }
    Ok(())
}

/// A run may be killed just after it has submitted. Gives whether its ticket has landed since.
pub fn end_if_landed(env: &Environment, id: Id, run: &str) -> Result<bool> {
    let has_landed = read(env, id)?.has_landed();
    if has_landed {
        let store = RunStore::at(env);
        store.find(run)?.end_processes();
        store.cancel(run, "Its ticket has landed.")?;
    }
    Ok(has_landed)
}

impl<'a> Intake<'a> {
    pub fn new(queue: &'a Queue, env: &'a Environment, lease: Span) -> Self {
        Self {
            queue,
            env,
            lease,
            tried: HashMap::new(),
            tried_runs: HashSet::new(),
        }
    }

    /// It gets no other turn, unless the queue watches and someone changes it.
    pub fn set_aside(&mut self, id: Id, updated_at: Option<Time>) {
        self.tried.insert(id, updated_at);
    }

    pub fn allow_again(&mut self, id: Id) {
        self.tried.remove(&id);
    }

    /// Also gives the tickets that have an open run, which are otherwise left alone.
    fn left_open(&mut self) -> Result<(Option<Next>, HashSet<Id>)> {
        let mut busy = HashSet::new();
        for open in RunStore::at(self.env).open() {
            let Some(Job::Checklist(job)) = Job::of(&open) else {
                continue;
            };
            let Some(id) = job.checklists.first().and_then(Checklist::ticket) else {
                continue;
            };
            busy.insert(id);
            if job.is_queued
                && !open.is_live
                && !self.tried.contains_key(&id)
                && let Some(hold) = Hold::take(self.env, id)?
            {
                if self.tried_runs.insert(open.header.id.clone()) {
                    let start = Start::TakeUp(open.header.id);
                    return Ok((Some(Next { id, start, hold }), busy));
                }
                hold.release()?;
            }
        }
        Ok((None, busy))
    }

    /// A ticket whose queue was killed before its run began, or after it ended.
    fn left_held(&self, busy: &HashSet<Id>) -> Result<Option<Next>> {
        for path in state::files_in(&Hold::folder(self.env))? {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if let Ok(id) = name.parse::<Id>()
                && !busy.contains(&id)
                && let Some(hold) = Hold::take(self.env, id)?
            {
                let agent = fs::read_to_string(&path).at(&path)?;
                let is_ours = |ticket: Ticket| {
                    ticket.status == Status::InProgress
                        && !ticket.is_submitted()
                        && ticket.claim.is_some_and(|claim| claim.agent == agent)
                };
                let start = match read(self.env, id).map(is_ours) {
                    Ok(true) => Start::Claimed(agent),
                    Ok(false) => Start::Tidy,
                    Err(unread) => Start::Refused(unread),
                };
                return Ok(Some(Next { id, start, hold }));
            }
        }
        Ok(None)
    }

    fn is_due(&self, id: Id) -> bool {
        match self.tried.get(&id) {
            Some(then) => {
                self.queue.watches
                    && read(self.env, id).is_ok_and(|ticket| ticket.updated_at != *then)
            }
            None => true,
        }
    }

    /// The best ticket that is in no running one's way comes first.
    fn candidates(&self, busy: &HashSet<Id>, running: &[&Footprint]) -> Result<Vec<Id>> {
        let mut ready = self.queue.ready(self.env)?;
        ready.retain(|id| !busy.contains(id) && self.is_due(*id));

        let is_clear = |id: &Id| {
            let footprint = read(self.env, *id).and_then(|ticket| Footprint::of(self.env, &ticket));
            footprint.is_ok_and(|own| !running.iter().any(|other| own.overlaps(other)))
        };
        if !running.is_empty()
            && let Some(place) = ready.iter().take(LOOKAHEAD).position(is_clear)
        {
            ready[..=place].rotate_right(1);
        }
        Ok(ready)
    }

    /// Each ticket has an agent of its own, so that its commits name it.
    fn claim(&self, id: Id) -> Result<Option<Next>> {
        let Some(hold) = Hold::take(self.env, id)? else {
            return Ok(None);
        };
        let mut env = self.env.clone();
        env.agent = format!("{}/{id}", env.agent);
        fs::write(&hold.path, &env.agent).at(&hold.path)?;

        let start = match env.workspace(|workspace| ops::claim_if_ready(workspace, id, self.lease))
        {
            Ok(_) => Start::Claimed(env.agent),
            Err(lost) if lost.code == Code::AlreadyClaimed => return hold.release().map(|()| None),
            Err(error)
                if stops_the_queue(&error)
                    || matches!(
                        error.code,
                        Code::PushRefused | Code::Io | Code::Git | Code::Busy
                    ) =>
            {
                return Err(error);
            }
            Err(own) => Start::Refused(own),
        };
        Ok(Some(Next { id, start, hold }))
    }

    pub fn next(&mut self, running: &[&Footprint]) -> Result<Option<Next>> {
        engine::ensure_not_stopped()?;
        let (open, busy) = self.left_open()?;
        if open.is_some() {
            return Ok(open);
        }
        if let Some(held) = self.left_held(&busy)? {
            return Ok(Some(held));
        }

        if self.env.syncs {
            self.env
                .workspace(|workspace| workspace.sync(SyncOptions::default()))?;
        }
        for id in self.candidates(&busy, running)? {
            if let Some(next) = self.claim(id)? {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// Whether another queue is at work, and leaves tickets that will then be ready.
    pub fn has_more_coming(&self) -> Result<bool> {
        let with = |status, base: &Selection| {
            let list = ops::List {
                status: Statuses::Only(status),
                selection: base.clone(),
                ..ops::List::default()
            };
            self.env.call(list).map(|listed| listed.tickets.summaries)
        };
        let is_leased = |claim: &Claim| claim.until.is_some() && !claim.has_lapsed(Time::now());
        let parked = RunStore::at(self.env)
            .open()
            .into_iter()
            .filter(|open| !open.is_live);
        let parked = Vec::from_iter(parked.filter_map(|open| Job::ticket_of(&open)));

        let mut elsewhere = with(Status::InProgress, &Selection::default())?;
        elsewhere.retain(|ticket| {
            !self.tried.contains_key(&ticket.id)
                && !parked.contains(&ticket.id)
                && ticket.claim.as_ref().is_some_and(is_leased)
        });
        let waiting = with(Status::Todo, &self.queue.selection)?;
        Ok(elsewhere.iter().any(|held| {
            waiting
                .iter()
                .any(|ticket| ticket.blocked_by.contains(&held.id.to_string()))
        }))
    }
}
