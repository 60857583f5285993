//! Making a queued ticket's worktree ready for work: the merges, their conflicts, and the setup.

use super::implicit::{implicit_task, run_implicit_task, with_implicit_task};
use super::language::TaskKind;
use super::runner::ChecklistRunner;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Id, ReturnCause};
use crate::run::engine::{Environment, Run};
use crate::run::failure::failed;
use crate::run::prompts::Phase;
use crate::run::queue::branch::{self, Worktree};
use crate::run::queue::conflict::Unsettled;
use crate::run::{landing, worktrees};
use crate::workspace::ticket_branch;

/// For a run that format 1's release began, whose worker did the merging.
fn have_merged(
    run: &Run,
    runner: &ChecklistRunner,
    what: &str,
    revisions: &[String],
) -> Result<()> {
    if revisions.is_empty() {
        return Ok(());
    }
    let names = revisions.join(" ");
    let task =
        format!("Bring in {what} with `git merge {names}`, settle any conflict, and commit.");
    run_implicit_task(run, runner, implicit_task(TaskKind::Quick, task))?;

    run.note("merged", || {
        if branch::lacking(&runner.directory, revisions)?.is_empty() {
            return Ok(());
        }
        let directory = runner.directory.display();
        Err(failed(format!(
            "Its branch lacks {what}. Run `git merge {names}` in {directory}."
        )))
    })
}

fn set_up(run: &Run, runner: &ChecklistRunner, worktree: &Worktree) -> Result<()> {
    let timeout = runner.shared.options.timeout;
    let own = run.note("own-setup", || {
        if worktree.merges.is_none() {
            return Ok(worktrees::OwnSetup::default());
        }
        worktrees::OwnSetup::of(run.env, &runner.directory)
    })?;
    match landing::run_setup(run, &own, &worktree.setup, &runner.directory, timeout) {
        Err(error) if error.code == Code::TaskFailed && worktree.is_fresh => Err(Error {
            code: Code::TargetBroken,
            ..error.with_hint(LandingHint::MendTarget)
        }),
        outcome => outcome,
    }
}

/// If a conflict was all that the ticket came back for, its commands show whether it still works.
fn record_settling(env: &Environment, id: Id, run: &str) -> Result<()> {
    env.workspace(|workspace| {
        let ticket = workspace.ticket(&id.to_string())?;
        let returned = ticket.delivery.returned.as_ref();
        let is_all = returned.is_some_and(|it| it.cause == ReturnCause::Conflict);
        if is_all && ticket.executable_criteria().next().is_some() {
            workspace.record_work(id, &format!("A worker has settled the conflict, in {run}."))?;
        }
        Ok(())
    })
}

/// Has a worker edit the files that conflict.
fn have_settled(run: &Run, runner: &ChecklistRunner, merge: &Unsettled) -> Result<()> {
    if merge.files.is_empty() {
        return Ok(());
    }
    let task = implicit_task(TaskKind::Quick, merge.task());
    let reply = with_implicit_task(run, runner, task, |task| {
        task.call_to_succeed(Phase::Execute, &[])
    })?
    .stdout;
    run.note("staged", || merge.stage(&runner.directory, &reply))
}

/// The queue's worktree for the ticket, with all the code that the ticket builds on.
pub fn own_worktree<'a>(
    run: &Run,
    runner: &ChecklistRunner<'a>,
    id: Id,
) -> Result<ChecklistRunner<'a>> {
    let worktree = run.note("worktree", || branch::prepare(run.env, id))?;
    let directory = &worktree.directory;
    let runner = ChecklistRunner {
        top: Some(directory.clone()),
        directory: directory.clone(),
        branch: Some(ticket_branch(id)),
        ..runner.clone()
    };
    for commit in &worktree.conflicting {
        have_merged(run, &runner, "today's code", std::slice::from_ref(commit))?;
    }
    have_merged(run, &runner, "its blockers' work", &worktree.blockers)?;

    let mut is_set_up = false;
    for revision in worktree.merges.iter().flatten() {
        is_set_up = false;
        let merge = || {
            run.env.workspace(|workspace| {
                Unsettled::after_merging(workspace.store(), directory, id, revision)
            })
        };
        while let Some(unsettled) = run.note("merge", merge)? {
            have_settled(run, &runner, &unsettled)?;
            // The project's commit hooks may need it.
            set_up(run, &runner, &worktree)?;
            is_set_up = true;
            run.note("settled", || {
                worktrees::withdraw_exposed_copies(run.env, directory)?;
                unsettled.commit(directory, id)?;
                record_settling(run.env, id, run.id)
            })?;
        }
    }
    if !is_set_up {
        set_up(run, &runner, &worktree)?;
    }
    Ok(runner)
}
