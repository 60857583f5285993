//! `land`: test a batch, move the target to what passed, and halve what failed.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::time::Duration;

use super::advance::Mover;
use super::batch::{self, Link, Obstacle};
use super::candidates::{self, Candidate, commits_between, waits_for_review};
use super::cleanup::Cleaner;
use super::flags::{commands_of, flaky, protected};
use super::ledger::Ledger;
use super::plan::Plan;
use super::scratch::try_lock;
use super::screening::screen;
use super::tester::{Failure, Tester, broken_target, ensure_trusted};
use super::withdrawal::ensure_nothing_withdrawn;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Id, Policy, Stage, Submission, criteria_digest, digest};
use crate::git::ObjectId;
use crate::ops::{Land, Landing};
use crate::rules::World;
use crate::run::engine::{self, Environment};
use crate::run::{once, worktrees};
use crate::workspace::{SyncOptions, Workspace, journal, pin};

/// How often the target may move under a landing before it gives up.
const LOST_RACES: usize = 50;

/// An error has what happened before it among its details. The `busy` tickets are left alone.
pub fn land(env: &Environment, request: &Land, busy: &HashSet<Id>) -> Result<Landing> {
    let (landing, stop) = try_landing(env, request, busy)?;
    match stop {
        Some(error) => Err(landing.attached_to(error)),
        None => Ok(landing),
    }
}

/// Gives what happened, and what stopped it if it did not get to its end.
pub fn try_landing(
    env: &Environment,
    request: &Land,
    busy: &HashSet<Id>,
) -> Result<(Landing, Option<Error>)> {
    if env.trusts_all {
        engine::trust::ensure_outside_run()?;
    }
    env.workspace(|workspace| {
        let store = workspace.store();
        let mut plan = Plan::new(workspace, request)?;
        let lock = wait_for_turn(env)?;
        if plan.is_shared && !request.dry_run {
            workspace.warn_of_clashes(&workspace.sync(SyncOptions::default())?);
            plan = Plan::new(workspace, request)?;
        }

        let found = {
            let _changing = worktrees::changing();
            plan.target.fetch(store)?;
            let tip = plan.target.tip(store)?;
            workspace
                .session(|session| candidates::find(session, &plan, tip, &request.ids, busy))?
        };
        let mut ledger = Ledger::new(env, workspace, &plan, found, request.dry_run);
        for id in ledger.pending_ids() {
            let candidate = ledger.candidate(id);
            if let Err(cause) =
                workspace.session(|session| ensure_nothing_withdrawn(session, candidate))
            {
                ledger.hold(id, cause);
            }
        }
        if request.dry_run {
            rehearse(workspace, &plan, &mut ledger)?;
            return Ok((ledger.close(None), None));
        }

        let mut stop = None;
        if !ledger.pending.is_empty() {
            let mover = Mover {
                env,
                store,
                target: &plan.target,
                lock: &lock,
            };
            let outcome = once::run(env, &format!("land on {}", plan.target), |run| {
                let tester = Tester::new(run, store, plan.setup(), request.timeout)?;
                Lander {
                    workspace,
                    plan: &plan,
                    mover,
                    tester,
                    ledger: &mut ledger,
                    excused: Vec::new(),
                }
                .work()
            });
            stop = outcome.err();
        }

        if plan.is_shared
            && let Err(error) = workspace.sync(SyncOptions::default())
        {
            workspace.warn(Error {
                message: format!("Recorded here, but not synced. {}", error.message),
                ..error
            });
        }
        let cleaner = Cleaner {
            env,
            workspace,
            lock: &lock,
            target: &plan.target,
        };
        if let Err(error) = plan.target.tip(store).and_then(|tip| cleaner.sweep(tip)) {
            workspace.warn(error);
        }
        let landing = ledger.close(stop.as_ref());
        if plan.is_shared && plan.target.remote.is_none() && !landing.landed.is_empty() {
            let message = format!(
                "Other clones see these tickets as done, but only this one's {} has the work.",
                plan.target
            );
            workspace.warn(Error::notice(message, LandingHint::PushTarget));
        }
        Ok((landing, stop))
    })
}

/// One landing at a time in a repository. It may take as long as its checks, so the wait has no
/// limit.
fn wait_for_turn(env: &Environment) -> Result<File> {
    let path = env.state.join("land.flock");
    let mut has_said = false;
    loop {
        if let Some(lock) = try_lock(&path)? {
            return Ok(lock);
        }
        if !has_said {
            env.say("Waiting for another landing to end.");
            has_said = true;
        }
        engine::pause(Duration::from_millis(50))?;
    }
}

/// As if every test passed.
fn rehearse(workspace: &Workspace, plan: &Plan, ledger: &mut Ledger) -> Result<()> {
    let store = workspace.store();
    let mut tip = plan.target.tip(store)?;
    while !ledger.pending.is_empty() {
        let batch = batch::line_up(
            store,
            plan.method,
            tip,
            &Vec::from_iter(&ledger.pending),
            &ledger.landed_ids(),
        )?;
        for link in &batch.links {
            ledger.finish(link, None)?;
            tip = link.top;
        }
        remove_obstacles(ledger, batch.obstacles)?;
    }
    Ok(())
}

fn remove_obstacles(ledger: &mut Ledger, obstacles: Vec<(Id, Obstacle)>) -> Result<()> {
    for (id, obstacle) in obstacles {
        match obstacle {
            Obstacle::Conflict(files) => ledger.return_for_conflict(id, &files)?,
            Obstacle::Other(cause) => ledger.hold(id, cause),
        }
    }
    Ok(())
}

struct Lander<'a, 'l> {
    workspace: &'a Workspace,
    plan: &'a Plan,
    mover: Mover<'a>,
    tester: Tester<'a>,
    ledger: &'a mut Ledger<'l>,
    /// Criteria of earlier tickets that the target fails by itself.
    excused: Vec<String>,
}

/// How the work on one batch ended.
#[derive(PartialEq)]
enum Round {
    /// Some ticket has been dealt with.
    Progress,
    TargetMoved,
}

impl Lander<'_, '_> {
    fn work(&mut self) -> Result<()> {
        self.mover.ensure_free()?;
        ensure_trusted(
            self.mover.env,
            self.plan.setup().iter().chain(self.plan.checks()),
        )?;
        for id in self.ledger.pending_ids() {
            self.admit(id)?;
        }

        let mut lost_races = 0;
        while !self.ledger.pending.is_empty() {
            let round = match self.try_batch(&self.ledger.pending_ids()) {
                Err(broken) if broken.code == Code::TargetBroken => self.try_each_alone(broken)?,
                round => round?,
            };
            if round == Round::TargetMoved {
                self.tester.run.say(&format!(
                    "{} has moved, so the work is tested again.",
                    self.plan.target
                ));
                lost_races += 1;
            }
            if lost_races > LOST_RACES {
                let message = format!(
                    "{} kept moving while the work was tested.",
                    self.plan.target
                );
                return Err(Error::new(Code::Busy, message, LandingHint::LandAgain));
            }
        }
        Ok(())
    }

    fn try_batch(&mut self, ids: &[Id]) -> Result<Round> {
        let store = self.workspace.store();
        let tip = self.plan.target.tip(store)?;
        let candidates = Vec::from_iter(ids.iter().map(|id| self.ledger.candidate(*id)));
        let batch = batch::line_up(
            store,
            self.plan.method,
            tip,
            &candidates,
            &self.ledger.landed_ids(),
        )?;
        remove_obstacles(self.ledger, batch.obstacles)?;
        if batch.links.is_empty() {
            return Ok(Round::Progress);
        }
        self.settle(tip, &batch.links)
    }

    /// Halving cannot find the ticket that mends a broken target.
    fn try_each_alone(&mut self, broken: Error) -> Result<Round> {
        let landed = self.ledger.landed_ids();
        for id in self.ledger.pending_ids() {
            if !self
                .ledger
                .candidate(id)
                .needs
                .keys()
                .all(|need| landed.contains(need))
            {
                continue;
            }
            match self.try_batch(&[id]) {
                Err(error) if error.code == Code::TargetBroken => {}
                round => return round,
            }
        }
        Err(broken)
    }

    /// Holds back a ticket whose commands may not run here, or which turns out to need a person.
    fn admit(&mut self, id: Id) -> Result<()> {
        let candidate = self.ledger.candidate(id);
        if let Err(untrusted) = ensure_trusted(self.mover.env, &commands_of(&candidate.ticket)) {
            self.ledger.hold(id, untrusted);
            return Ok(());
        }
        let (Some(policy), Some(submission)) =
            (&self.plan.policy, &candidate.ticket.delivery.submission)
        else {
            return Ok(());
        };
        if candidate.work.is_on_target || self.is_approved(candidate, submission)? {
            return Ok(());
        }
        self.screen_again(id, policy, submission.clone())
    }

    /// By the change itself, and not by what the ticket's file says of it.
    fn is_approved(&self, candidate: &Candidate, submission: &Submission) -> Result<bool> {
        let store = self.workspace.store();
        let delivery = &candidate.ticket.delivery;
        let Ok(base) = submission.base.parse() else {
            return Ok(false);
        };
        if delivery.approval.is_none()
            || !store.has(base)
            || !store.is_ancestor(base, candidate.work.base)?
        {
            return Ok(false);
        }
        let patch = digest(store.patch_essence(base, candidate.work.commit)?);
        Ok(delivery.is_approved(
            &patch,
            &criteria_digest(&candidate.ticket.acceptance_criteria),
        ))
    }

    fn screen_again(&mut self, id: Id, policy: &Policy, old: Submission) -> Result<()> {
        let candidate = self.ledger.candidate(id);
        let mut screened = screen(
            self.workspace,
            &mut self.tester,
            policy,
            &candidate.ticket,
            &candidate.work,
            old.clone(),
        )?;
        if let Some(returned) = screened.returned {
            return self.ledger.send_back(id, returned, None);
        }

        let needs_person =
            !screened.submission.flags.is_empty() || screened.submission.wants_review;
        if needs_person {
            // An approval of what the file claimed must not cover what the commit holds.
            screened.submission.base = candidate.work.base.to_string();
            screened.submission.patch = candidate.work.digest(self.workspace.store())?;
        }
        if screened.submission != old {
            self.ledger.reassess(id, &screened.submission)?;
        }
        if needs_person && self.ledger.is_pending(id) {
            self.ledger
                .hold(id, waits_for_review(&self.ledger.candidate(id).ticket));
        }
        Ok(())
    }

    /// Lands the longest run of the batch's first tickets that passes, and returns the ticket after
    /// those.
    fn settle(&mut self, mut tip: ObjectId, links: &[Link]) -> Result<Round> {
        let mut landed = 0;
        let mut end = links.len();
        // The shortest run that is known to fail.
        let mut failing: Option<(usize, Failure)> = None;
        loop {
            let part = &links[landed..end];
            let top = part[part.len() - 1].top;
            let commands = self.commands(tip, part)?;
            match self.test(top, part, &commands)? {
                None => {
                    if !self.may_land(part, tip, top, &commands)? {
                        return Ok(Round::Progress);
                    }
                    if top != tip && !self.mover.advance(tip, top)? {
                        return Ok(Round::TargetMoved);
                    }
                    let tested = self.workspace.store().commit(top)?.tree;
                    for link in part {
                        self.ledger.finish(link, Some(tested))?;
                    }
                    tip = top;
                    landed = end;
                }
                Some(failure) if self.is_targets_own(tip, part, &failure)? => {
                    return Ok(Round::Progress);
                }
                Some(failure) => failing = Some((end, failure)),
            }

            match &failing {
                None => return Ok(Round::Progress),
                Some((length, failure)) if *length == landed + 1 => {
                    self.ledger.return_for_failure(links[landed].id, failure)?;
                    return Ok(Round::Progress);
                }
                Some((length, _)) => end = (landed + length) / 2,
            }
        }
    }

    fn test(
        &mut self,
        commit: ObjectId,
        part: &[Link],
        commands: &[String],
    ) -> Result<Option<Failure>> {
        if !commands.is_empty() {
            let ids = Vec::from_iter(part.iter().map(|link| link.id.to_string())).join(", ");
            self.tester
                .run
                .say(&format!("Testing {ids} on {}.", self.plan.target));
            self.ledger.count_test();
        }
        self.tester.first_failure(commit, commands)
    }

    fn own_commands(&self, part: &[Link]) -> Vec<String> {
        part.iter()
            .flat_map(|link| commands_of(&self.ledger.candidate(link.id).ticket))
            .collect()
    }

    /// The tickets' criteria, the checks, and the criteria of the tickets that have landed since
    /// any of these began.
    fn commands(&self, tip: ObjectId, part: &[Link]) -> Result<Vec<String>> {
        let store = self.workspace.store();
        let bases = BTreeSet::from_iter(
            part.iter()
                .map(|link| self.ledger.candidate(link.id).work.base),
        );
        let mut since = BTreeSet::new();
        for base in bases.into_iter().filter(|base| *base != tip) {
            for commit in commits_between(store, base, tip)? {
                since.extend(journal::tickets_named(&commit.message));
            }
        }

        let mut earlier = self.workspace.session(|session| {
            let mut commands = Vec::new();
            for id in &since {
                // Another clone finishes a ticket only after it has moved the target.
                if let Some(ticket) = session
                    .catalog
                    .find(*id)?
                    .as_ref()
                    .and_then(|it| it.ticket())
                    && (ticket.is_finished() || ticket.delivery.stage == Some(Stage::Landable))
                {
                    commands.extend(commands_of(ticket));
                }
            }
            Ok(commands)
        })?;
        earlier.retain(|command| !self.excused.contains(command));
        ensure_trusted(self.mover.env, &earlier)?;
        Ok([
            self.own_commands(part),
            self.plan.checks().to_vec(),
            earlier,
        ]
        .concat())
    }

    /// Whether it is an earlier ticket's criterion that fails without this work too. For a check,
    /// that is an error.
    fn is_targets_own(&mut self, tip: ObjectId, part: &[Link], failure: &Failure) -> Result<bool> {
        let is_check = self.plan.checks().contains(&failure.command);
        if !failure.is_setup && !is_check && self.own_commands(part).contains(&failure.command) {
            return Ok(false);
        }

        self.tester
            .run
            .say(&format!("Testing {} by itself.", self.plan.target));
        self.ledger.count_test();
        // For the setup to run, some command has to follow it.
        let command = if failure.is_setup {
            "true".to_owned()
        } else {
            failure.command.clone()
        };
        let Some(own) = self.tester.first_failure(tip, &[command])? else {
            return Ok(false);
        };
        if own.is_setup || is_check {
            return Err(broken_target(&self.plan.target, &own));
        }

        let message = format!(
            "A criterion of an earlier ticket fails on {} by itself: {}.",
            self.plan.target,
            own.summary()
        );
        self.workspace
            .warn(Error::notice(message, LandingHint::Reverify));
        self.excused.push(own.command);
        Ok(true)
    }

    /// The last look before the target moves. A test may have taken an hour, and someone may have
    /// changed their mind.
    fn may_land(
        &mut self,
        part: &[Link],
        tip: ObjectId,
        top: ObjectId,
        commands: &[String],
    ) -> Result<bool> {
        let workspace = self.workspace;
        let store = workspace.store();
        if self.plan.is_shared {
            workspace.warn_of_clashes(&workspace.sync(SyncOptions::default())?);
        }
        if workspace.session(|session| session.policy())? != self.plan.policy {
            return Err(Error::new(
                Code::EditConflict,
                "The policy changed while the work was tested.",
                LandingHint::LandAgain,
            ));
        }

        let tree = store.commit(top)?.tree;
        let mut may_land = true;
        let mut below = tip;
        for link in part {
            may_land &= self.ledger.confirm(link.id)?
                && !self.hold_for_late_flags(link, below, tree, commands)?;
            below = link.top;
        }
        if may_land {
            let pins = part.iter().map(|link| {
                format!(
                    "update {} {}\n",
                    pin(link.id),
                    self.ledger.candidate(link.id).work.commit
                )
            });
            store
                .git(["update-ref", "--stdin"])
                .feed(String::from_iter(pins).as_bytes())?;
        }
        Ok(may_land)
    }

    /// Some flags show only in what is about to land. `tree` is what was tested.
    fn hold_for_late_flags(
        &mut self,
        link: &Link,
        below: ObjectId,
        tree: ObjectId,
        commands: &[String],
    ) -> Result<bool> {
        let store = self.workspace.store();
        let id = link.id;
        let candidate = self.ledger.candidate(id);
        let (Some(policy), Some(submission)) =
            (&self.plan.policy, &candidate.ticket.delivery.submission)
        else {
            return Ok(false);
        };

        let mut flags = Vec::new();
        // A merge follows a file that the target has renamed, perhaps to a protected name.
        if !policy.protected.is_empty() && below != candidate.work.base {
            flags.extend(protected(policy, &store.changed_files(below, link.top)?)?);
        }
        // It may have been returned for a failure on this very tree.
        let is_cleared =
            submission.worker_agreed && tree == store.commit(candidate.work.commit)?.tree;
        if !is_cleared {
            let failures = self.workspace.session(|session| session.failures(id))?;
            flags.extend(flaky(&failures, tree, commands));
        }
        if flags.is_empty() || self.is_approved(candidate, submission)? {
            return Ok(false);
        }

        let flagged = Submission {
            flags,
            ..submission.clone()
        };
        self.ledger.reassess(id, &flagged)?;
        if self.ledger.is_pending(id) {
            self.ledger
                .hold(id, waits_for_review(&self.ledger.candidate(id).ticket));
        }
        Ok(true)
    }
}
