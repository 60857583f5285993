//! Testing a batch, moving the target to what passed, and halving what failed.

use std::collections::BTreeSet;

use super::advance::Mover;
use super::batch::{self, Link};
use super::candidates::commits_between;
use super::flags::commands_of;
use super::ledger::Ledger;
use super::plan::Plan;
use super::tester::{Failure, Tester, broken_target, ensure_trusted};
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::markdown::text::listed;
use crate::format::{Id, Stage};
use crate::git::ObjectId;
use crate::rules::World;
use crate::workspace::{Workspace, journal};

/// How often the target may move under a landing before it gives up.
const LOST_RACES: usize = 50;

pub struct Lander<'a, 'l> {
    pub workspace: &'a Workspace,
    pub plan: &'a Plan,
    pub mover: Mover<'a>,
    pub tester: Tester<'a>,
    pub ledger: &'a mut Ledger<'l>,
    /// Criteria of earlier tickets that the target fails by itself.
    pub excused: Vec<String>,
}

/// How the work on one batch ended.
#[derive(PartialEq)]
enum Round {
    /// Some ticket has been dealt with.
    Progress,
    TargetMoved,
}

impl Lander<'_, '_> {
    pub fn work(&mut self) -> Result<()> {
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
        self.ledger.remove_obstacles(batch.obstacles)?;
        if batch.links.is_empty() {
            return Ok(Round::Progress);
        }
        self.settle(tip, &batch.links)
    }

    /// Halving cannot find the ticket that mends a broken target.
    fn try_each_alone(&mut self, broken: Error) -> Result<Round> {
        let landed = self.ledger.landed_ids();
        for id in self.ledger.pending_ids() {
            let needs = &self.ledger.candidate(id).needs;
            if needs.keys().any(|need| !landed.contains(need)) {
                continue;
            }
            match self.try_batch(&[id]) {
                Err(error) if error.code == Code::TargetBroken => {}
                round => return round,
            }
        }
        Err(broken)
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
            let ids = listed(&Vec::from_iter(part.iter().map(|link| link.id)), ", ");
            self.tester
                .run
                .say(&format!("Testing {ids} on {}.", self.plan.target));
            self.tester.subject = ids;
            self.ledger.count_test();
        }
        self.tester.first_failure(commit, commands)
    }

    fn own_commands(&self, part: &[Link]) -> Vec<String> {
        part.iter()
            .flat_map(|link| self.ledger.candidate(link.id).commands())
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
        let mut decisions = part
            .iter()
            .flat_map(|link| &self.ledger.candidate(link.id).decisions);
        let is_check = self.plan.checks().contains(&failure.command)
            || decisions.any(|check| check.command == failure.command);
        if !failure.is_setup && !is_check && self.own_commands(part).contains(&failure.command) {
            return Ok(false);
        }

        self.tester
            .run
            .say(&format!("Testing {} by itself.", self.plan.target));
        self.tester.subject = self.plan.target.to_string();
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
}
