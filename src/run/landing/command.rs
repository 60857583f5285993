//! One `land`, from waiting for its turn to cleaning up.

use std::collections::HashSet;
use std::fs::File;
use std::time::Duration;

use super::advance::Mover;
use super::cleanup::Cleaner;
use super::lander::Lander;
use super::ledger::Ledger;
use super::plan::Plan;
use super::tester::Tester;
use super::withdrawal::ensure_nothing_withdrawn;
use super::{batch, candidates, pull_requests};
use crate::error::{Error, LandingHint, Result};
use crate::format::{Id, LandingRoute};
use crate::ops::{Land, Landing};
use crate::run::engine::state::try_lock;
use crate::run::engine::{self, Environment};
use crate::run::{once, worktrees};
use crate::workspace::{SyncOptions, Workspace};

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

        let cleaner = Cleaner {
            env,
            workspace,
            lock: &lock,
            target: &plan.target,
        };
        if plan
            .policy
            .as_ref()
            .is_some_and(|policy| policy.land.via == LandingRoute::PullRequest)
        {
            let landing = pull_requests::land(env, workspace, &plan, request, busy)?;
            if !request.dry_run {
                conclude(&cleaner, &plan, &landing);
            }
            return Ok((landing, None));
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

        let landing = ledger.close(stop.as_ref());
        conclude(&cleaner, &plan, &landing);
        Ok((landing, stop))
    })
}

fn conclude(cleaner: &Cleaner, plan: &Plan, landing: &Landing) {
    let workspace = cleaner.workspace;
    share(workspace, plan, landing);
    if let Err(error) = plan
        .target
        .tip(workspace.store())
        .and_then(|tip| cleaner.sweep(tip))
    {
        workspace.warn(error);
    }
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
        ledger.remove_obstacles(batch.obstacles)?;
    }
    Ok(())
}

/// The landing has happened, so trouble here is only a warning.
fn share(workspace: &Workspace, plan: &Plan, landing: &Landing) {
    if plan.is_shared
        && let Err(error) = workspace.sync(SyncOptions::default())
    {
        workspace.warn(Error {
            message: format!("Recorded here, but not synced. {}", error.message),
            ..error
        });
    }
    if plan.is_shared && plan.target.remote.is_none() && !landing.landed.is_empty() {
        let message = format!(
            "Other clones see these tickets as done, but only this one's {} has the work.",
            plan.target
        );
        workspace.warn(Error::notice(message, LandingHint::PushTarget));
    }
}
