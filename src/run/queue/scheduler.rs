//! The queue's loop: land what can land, start what can start, and take in what has ended.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::intake::{self, Intake, Next, Start};
use super::jobs::{Jobs, Overseer};
use super::notify::{self, Kind, notify};
use super::overlap::Footprint;
use super::plan::Queue;
use super::report::{QueueReport, TicketOutcome};
use super::streaks::{Failure, STREAK, Streaks};
use super::tidying::put_away;
use crate::error::{AtPath, Code, Error, Result};
use crate::format::{Id, Span, Status};
use crate::git::ObjectId;
use crate::ops;
use crate::run::checklist::{Checklist, ChecklistJob, Options};
use crate::run::engine::{self, Environment, RunStore, Supervisor, Trouble};
use crate::run::failure::stops_the_queue;
use crate::run::job::{Job, take_up};
use crate::run::workers::health;
use crate::run::{landing, once};
use crate::workspace::{Target, ticket_branch};

const USUAL_LEASE: Span = Span::seconds(30 * 60);
const SHORTEST_WAIT: Duration = Duration::from_millis(250);
/// Between two looks for new tickets. With `--sync`, each is a fetch.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT_WITH_SYNC: Duration = Duration::from_secs(15);
/// Between two looks at open pull requests.
const FORGE_WAIT: Duration = Duration::from_secs(60);

struct Running {
    /// How many tickets were claimed before it. One that was taken up has no place in that order.
    number: Option<usize>,
    footprint: Footprint,
}

struct Scheduler<'a> {
    queue: &'a Queue,
    env: &'a Environment,
    overseer: Overseer,
    intake: Intake<'a>,
    report: QueueReport,
    running: HashMap<Id, Running>,
    claimed: usize,
    streaks: Streaks,
    /// How many tickets in a row the remote has refused.
    refused_pushes: usize,
    /// The branches as they were before the last landing.
    landed_at: Option<Vec<Option<ObjectId>>>,
    /// When the last landing began.
    last_landing: Instant,
    /// What waits for a person, and has been told.
    told: HashSet<String>,
    /// Once this is set no ticket is begun, and those that are running may end.
    stop: Option<Error>,
}

impl Queue {
    fn job(&self, id: Id, lease: Span) -> Job {
        Job::Checklist(ChecklistJob {
            checklists: vec![Checklist::Ticket(id)],
            options: Options {
                commits: true,
                lease: Some(lease),
                ..self.options.clone()
            },
            all: true,
            is_queued: true,
            ..ChecklistJob::default()
        })
    }

    /// `None` if there was only tidying to do.
    fn run_ticket(
        &self,
        mut env: Environment,
        lease: Span,
        Next { id, start, hold }: Next,
    ) -> (Id, Option<TicketOutcome>) {
        let error = match start {
            Start::TakeUp(run) => match intake::end_if_landed(&env, id, &run) {
                Ok(true) => None,
                Ok(false) => Some(
                    intake::revive(&env, &run)
                        .and_then(|()| take_up(&env, &run))
                        .err(),
                ),
                Err(error) => Some(Some(error)),
            },
            Start::Claimed(agent) => {
                env.agent = agent;
                Some(self.job(id, lease).start(&env).err())
            }
            Start::Refused(error) => Some(Some(error)),
            Start::Tidy => None,
        };
        let outcome = error.map(|error| TicketOutcome::new(&env, id, error));

        if self.lands
            && !outcome
                .as_ref()
                .is_some_and(TicketOutcome::goes_on_in_its_worktree)
        {
            put_away(&env, id, self.options.timeout);
        }
        hold.release().unwrap_or_else(|kept| env.warn(kept));
        (id, outcome)
    }

    /// `jobs` shows what goes on meanwhile.
    pub fn work(&self, env: &Environment, jobs: &Arc<Jobs>) -> Result<QueueReport> {
        self.ensure_able_to_work(env)?;
        let mut scheduler = Scheduler::new(self, env, jobs)?;
        health::forget_faults(env)?;
        once::end_killed(&RunStore::at(env))?;
        if self.options.timeout.or(env.setting("timeout")?).is_none() {
            env.say("No timeout is set, so a worker that hangs keeps its job. Give --timeout, or set runnrr.timeout.");
        }

        scheduler.work();
        if self.lands {
            env.workspace(|workspace| landing::remove_idle_scratches(env, workspace.store()))
                .unwrap_or_else(|kept| env.warn(kept));
        }
        let report = scheduler.report.conclude(env, scheduler.stop, jobs.usage());
        let summary = match &report {
            Ok(report) => report.summary(),
            Err(error) => error.message.clone(),
        };
        notify(env, Kind::Ended, None, &summary);
        report
    }
}

impl<'a> Scheduler<'a> {
    fn new(queue: &'a Queue, env: &'a Environment, jobs: &Arc<Jobs>) -> Result<Self> {
        let usual_lease = env.workspace(|workspace| workspace.usual_lease())?;
        let lease = queue.options.lease.or(usual_lease).unwrap_or(USUAL_LEASE);
        let overseer = Overseer {
            jobs: jobs.clone(),
            limits: queue.limits.or_settings(env)?,
            began: Instant::now(),
            watches: queue.watches,
            ticket: None,
            env: env.clone(),
        };
        let mut scheduler = Self {
            queue,
            env,
            overseer,
            intake: Intake::new(queue, env, lease),
            report: QueueReport::default(),
            running: HashMap::new(),
            claimed: 0,
            streaks: Streaks::default(),
            refused_pushes: 0,
            landed_at: None,
            last_landing: Instant::now(),
            told: HashSet::new(),
            stop: None,
        };
        // What waited before the queue began is no news.
        scheduler.newly_waiting()?;
        Ok(scheduler)
    }

    /// The first reason stands, but Ctrl-C outranks a limit.
    fn stop_on(&mut self, result: Result<()>) {
        let Err(error) = result else { return };
        if self.queue.watches && error.code == Code::RemoteUnreachable {
            self.env.warn(error);
        } else if self
            .stop
            .as_ref()
            .is_none_or(|stop| stop.code == Code::LimitReached)
        {
            self.stop = Some(error);
        }
    }

    /// The workspace's and the target's. While neither moves, a landing has nothing new to do.
    fn branch_tips(&self) -> Result<Vec<Option<ObjectId>>> {
        self.env.workspace(|workspace| {
            let (tip, policy) =
                workspace.session(|session| Ok((session.tip, session.policy()?)))?;
            let store = workspace.store();
            let target = match policy {
                Some(policy) => Some(Target::of(store, &policy.land)?.tip(store)?),
                None => store.head()?,
            };
            Ok(vec![tip, target])
        })
    }

    /// Lands what can land, apart from the tickets that are being worked on.
    fn land(&mut self, is_due: bool) -> Result<()> {
        let is_cancelled = self
            .stop
            .as_ref()
            .is_some_and(|stop| stop.code == Code::Cancelled);
        if !self.queue.lands || is_cancelled {
            return Ok(());
        }
        let tips = Some(self.branch_tips()?);
        // A merge on the forge moves nothing here.
        let has_offered = self
            .report
            .landing
            .as_ref()
            .is_some_and(|it| !it.pull_requests.is_empty());
        let asks_forge = has_offered && self.last_landing.elapsed() > FORGE_WAIT;
        if !is_due && !asks_forge && tips == self.landed_at {
            return Ok(());
        }
        self.last_landing = Instant::now();
        self.landed_at = tips;

        let request = ops::Land {
            timeout: self.queue.options.timeout,
            ..ops::Land::default()
        };
        let busy = self.running.keys().copied().collect();
        let (landing, hindrance) =
            landing::try_landing(&self.overseer.environment(None), &request, &busy)?;
        for returned in &landing.returned {
            if returned.blocked {
                let why = returned.why.lines().next().unwrap_or_default();
                notify(
                    self.env,
                    Kind::Failed,
                    Some(returned.id),
                    &format!("{}: {why}", returned.id),
                );
            } else {
                self.intake.allow_again(returned.id);
            }
        }
        if let Some(hindrance) = hindrance
            .as_ref()
            .filter(|it| self.report.is_new_hindrance(it))
        {
            notify(self.env, Kind::Failed, None, &hindrance.message);
        }
        self.report.add_landing(landing, hindrance);
        engine::ensure_not_stopped()
    }

    fn next(&mut self) -> Result<Option<Next>> {
        if self.stop.is_some() || self.running.len() >= self.queue.jobs {
            return Ok(None);
        }
        self.overseer.ensure_within_limits()?;
        let footprints = Vec::from_iter(self.running.values().map(|job| &job.footprint));
        let Some(next) = self.intake.next(&footprints)? else {
            return Ok(None);
        };

        let id = next.id;
        let mut job = Running {
            number: None,
            footprint: Footprint::default(),
        };
        if matches!(next.start, Start::Claimed(_)) {
            job.number = Some(self.claimed);
            self.claimed += 1;
        }
        // Its run tells of a ticket that cannot be read.
        if matches!(next.start, Start::Claimed(_) | Start::TakeUp(_))
            && let Ok(ticket) = intake::read(self.env, id)
        {
            self.env
                .say(&format!("{id}: started on {}", ticket_branch(id)));
            self.overseer.jobs.begin(&ticket);
            match Footprint::of(self.env, &ticket) {
                Ok(footprint) => job.footprint = footprint,
                // It only sets the order, so the ticket goes ahead without.
                Err(error) => self.env.warn(error),
            }
        }
        self.running.insert(id, job);
        Ok(Some(next))
    }

    /// If this failure makes a streak, its tickets are given back and the worker cools down.
    fn excuse_streak(&mut self, number: usize, id: Id, failure: &Failure) -> Result<()> {
        // Or each queue would give the same slow tickets back.
        let timed_out = |id| self.env.state.join(format!("timed-out-{id}"));
        if failure.is_timeout && timed_out(id).exists() {
            return Ok(());
        }
        let excused = self.streaks.add(number, id, failure);
        if excused.is_empty() {
            return Ok(());
        }
        let cooldown = health::cool(self.env, &failure.worker, Trouble::Failing, &failure.said)?;
        for id in excused {
            if failure.is_timeout {
                fs::write(timed_out(id), "").at(&timed_out(id))?;
            }
            if intake::read(self.env, id)?.status == Status::Blocked {
                self.env.call(ops::Move {
                    id: id.into(),
                    status: Status::Todo,
                    reason: None,
                    seen: None,
                })?;
            }
            self.env.say(&format!("{id}: given back, since {cooldown}"));
            self.intake.allow_again(id);
            self.report.forget(id);
        }
        Ok(())
    }

    fn take_in(&mut self, id: Id, outcome: Option<TicketOutcome>) -> Result<()> {
        let number = self.running.remove(&id).and_then(|job| job.number);
        let failure = self.overseer.jobs.end(id);
        let Some(outcome) = outcome else {
            return Ok(());
        };
        self.env.say(&outcome.line());

        let error = outcome.error.clone();
        // What an earlier queue gave back has not had its turn in this one.
        let is_given_back =
            number.is_none() && outcome.status == Some(Status::Todo) && outcome.is_of_a_run();
        let is_unreachable = error
            .as_ref()
            .is_some_and(|error| error.code == Code::RemoteUnreachable);
        if outcome.is_queued_again || is_given_back || is_unreachable {
            self.intake.allow_again(id);
        } else {
            self.intake.set_aside(id, outcome.updated_at);
        }
        match &error {
            Some(error) if error.code.waits_for_a_person() => {
                notify(self.env, Kind::Waiting, Some(id), &outcome.line())
            }
            Some(error) if !outcome.is_queued_again && !stops_the_queue(error) => {
                notify(self.env, Kind::Failed, Some(id), &outcome.line())
            }
            _ => {}
        }
        self.report.add(outcome);

        let is_refused = error
            .as_ref()
            .is_some_and(|error| error.code == Code::PushRefused);
        self.refused_pushes = if is_refused {
            self.refused_pushes + 1
        } else {
            0
        };
        match (error, number.zip(failure)) {
            (Some(error), _) if stops_the_queue(&error) || self.refused_pushes >= STREAK => {
                Err(error)
            }
            (Some(error), Some((number, failure))) if error.code == Code::TaskFailed => {
                self.excuse_streak(number, id, &failure)
            }
            _ => Ok(()),
        }
    }

    /// The reviews, requests and proposed decisions that were not there at the last look.
    fn newly_waiting(&mut self) -> Result<Vec<(Option<Id>, String)>> {
        if notify::command(self.env)?.is_none() {
            return Ok(Vec::new());
        }
        let waiting = self.env.call(ops::ListWaiting {})?;
        let reviews = waiting.reviews.iter().map(|it| {
            (
                Some(it.id),
                format!("{} waits for review: {}", it.id, it.title),
            )
        });
        let requests = waiting.requests.iter().map(|it| {
            (
                it.about.parse().ok(),
                format!("{}: {} asks to {}", it.id, it.by, it.asks_to),
            )
        });
        let adrs = waiting
            .proposed_adrs
            .iter()
            .map(|it| (None, format!("{} is proposed: {}", it.id, it.title)));
        let mut all = Vec::from_iter(reviews.chain(requests).chain(adrs));

        let now = HashSet::from_iter(all.iter().map(|(_, message)| message.clone()));
        let before = std::mem::replace(&mut self.told, now);
        all.retain(|(_, message)| !before.contains(message));
        Ok(all)
    }

    fn tell_what_waits(&mut self) {
        match self.newly_waiting() {
            Ok(news) => news
                .iter()
                .for_each(|(id, message)| notify(self.env, Kind::Waiting, *id, message)),
            Err(unread) => self.env.warn(unread),
        }
    }

    /// With nothing running: whether to look again after a while.
    fn goes_on_waiting(&mut self) -> bool {
        if self.stop.is_some() {
            return false;
        }
        let has_more = if self.queue.watches {
            Ok(true)
        } else {
            self.intake.has_more_coming()
        };
        has_more.unwrap_or_else(|error| {
            self.stop = Some(error);
            false
        })
    }

    fn work(&mut self) {
        let queue = self.queue;
        let lease = self.intake.lease;
        let longest_wait = if self.env.syncs {
            LONGEST_WAIT_WITH_SYNC
        } else {
            LONGEST_WAIT
        };
        let mut wait = SHORTEST_WAIT;
        let mut has_news = true;
        let (sender, receiver) = mpsc::channel();

        std::thread::scope(|threads| {
            loop {
                // Landing comes first, so that the next ticket starts from the newest target.
                let landed = self.land(std::mem::take(&mut has_news));
                self.stop_on(landed);
                self.tell_what_waits();

                while let Some(next) = self.next().unwrap_or_else(|error| {
                    self.stop_on(Err(error));
                    None
                }) {
                    let env = self.overseer.environment(Some(next.id));
                    let sender = sender.clone();
                    threads.spawn(move || sender.send(queue.run_ticket(env, lease, next)).is_ok());
                    wait = SHORTEST_WAIT;
                }

                let first = if self.running.is_empty() {
                    if !self.goes_on_waiting() {
                        break;
                    }
                    // Ctrl-C is how a watch is meant to end.
                    match engine::pause(wait) {
                        Err(_) if queue.watches => break,
                        paused => self.stop_on(paused),
                    }
                    None
                } else if queue.watches {
                    receiver.recv_timeout(wait).ok()
                } else {
                    receiver.recv().ok()
                };
                wait = longest_wait.min(wait * 2);

                // All that have ended are landed as one batch.
                for (id, outcome) in first.into_iter().chain(receiver.try_iter()) {
                    let taken = self.take_in(id, outcome);
                    self.stop_on(taken);
                    has_news = true;
                }
            }
        });
    }
}
