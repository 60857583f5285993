//! A ticket as a checklist: claim it, do its tasks, verify its criteria, and finish it.

use super::claim::{claim, renewing_lease};
use super::implicit::{implicit_task, run_implicit_task};
use super::job::ChecklistJob;
use super::language::{Task, TaskKind};
use super::runner::{ChecklistRunner, Progress, Scope, Within};
use super::snapshot::Snapshot;
use super::worktree::own_worktree;
use crate::error::{Code, Error, Result};
use crate::format::markdown::text;
use crate::format::{Id, ReturnCause, Status};
use crate::ops;
use crate::run::engine::{Environment, Run};
use crate::run::failure::{detail_lines, failed, is_tickets_fault};
use crate::run::landing::Submitting;
use crate::run::prover::Prover;
use crate::run::queue::{branch, returning};

/// The whole ticket as one task, if no worker has worked on it: it has no tasks, or it was
/// reopened.
pub fn whole_task(env: &Environment, snapshot: &Snapshot, redo: bool) -> Result<Option<Task>> {
    let Some(ticket) = &snapshot.ticket else {
        return Ok(None);
    };
    let has_tasks = !snapshot.tasks.iter().all(Task::is_criterion);
    let has_open_task = snapshot
        .tasks
        .iter()
        .any(|task| !task.is_criterion() && !task.is_closed);
    let has_open_criterion = snapshot
        .tasks
        .iter()
        .any(|task| task.is_criterion() && !task.is_closed);

    let is_due = if redo {
        !has_tasks
    } else if ticket.status == Status::Done || has_open_task {
        false
    } else {
        let attempt = env.workspace(|workspace| workspace.attempt(ticket.id))?;
        let is_unmet = !has_tasks && (snapshot.tasks.is_empty() || has_open_criterion);
        !attempt.is_worked_on && (is_unmet || attempt.reopening.is_some())
    };
    if !is_due {
        return Ok(None);
    }

    // Open criteria are its verification, as are those that submitting runs again.
    let is_proven_again = ticket.executable_criteria().next().is_some()
        && ticket
            .delivery
            .returned
            .as_ref()
            .is_some_and(|returned| returned.cause != ReturnCause::Review);
    let kind = if has_open_criterion || is_proven_again {
        TaskKind::Quick
    } else {
        TaskKind::Work
    };
    Ok(Some(implicit_task(kind, ticket.title.clone())))
}

fn implement(run: &Run, runner: &ChecklistRunner, id: Id, redo: bool) -> Result<()> {
    let due = run.note("whole", || {
        whole_task(run.env, &runner.checklist.read(run.env)?, redo)
    })?;
    let Some(task) = due else { return Ok(()) };
    if runner.shared.options.only_verify {
        return Ok(());
    }
    run_implicit_task(run, runner, task.clone())?;
    let entry = format!("A worker has worked on the whole ticket, in {}.", run.id);
    run.note("worked", || {
        run.env
            .workspace(|workspace| workspace.record_work(id, &entry))
    })?;
    runner.commit(run, &task.body)
}

fn has_open_prose_criterion(env: &Environment, runner: &ChecklistRunner) -> Result<bool> {
    let tasks = runner.checklist.read(env)?.tasks;
    Ok(tasks
        .iter()
        .any(|task| task.kind == TaskKind::Criterion && !task.is_closed))
}

fn tasks_then_criteria(
    run: &Run,
    runner: &ChecklistRunner,
    id: Id,
    job: &ChecklistJob,
    redo: bool,
) -> Result<Progress> {
    if redo {
        runner.reset(run)?;
    }
    let only_tasks = Scope {
        within: Some(Within::Tasks),
        ..Scope::default()
    };
    match runner.run_tasks(run, &only_tasks, job.all)? {
        Progress::End if job.is_queued => {
            return Err(failed("An `end:` task stopped it before its criteria."));
        }
        Progress::End => return Ok(Progress::End),
        Progress::Worked if !job.all => return Ok(Progress::Worked),
        Progress::Worked | Progress::Idle => implement(run, runner, id, redo)?,
    }

    // Without a verifier, a criterion in prose stays for a person to tick.
    if job.options.no_verify
        && run.note("unverifiable", || has_open_prose_criterion(run.env, runner))?
    {
        if job.is_queued {
            return Err(failed(
                "Its criteria wait for a person, because of --no-verify.",
            ));
        }
        return Ok(Progress::Worked);
    }

    runner.run_tasks(run, &Scope::default(), true)?;
    if job.is_queued {
        runner.commit(run, &format!("Finish {id}"))?;
        run.note("publish", || branch::publish(run.env, id))?;
    }
    let timeout = job.options.timeout;
    let how = Submitting {
        reason: None,
        is_unattended: job.is_queued,
        is_verified: runner.is_verified(),
        timeout,
    };
    Prover::new(run, &runner.directory, timeout).finish(id, how)?;
    Ok(Progress::Worked)
}

/// Blocks a ticket if there is a reason `why`, and gives up the claim.
pub fn give_up(env: &Environment, id: Id, why: Option<String>) -> Result<()> {
    // After a kill, some of this has been done.
    let ticket = env.workspace(|workspace| workspace.ticket(&id.to_string()))?;
    if let Some(why) = why.filter(|_| ticket.status == Status::InProgress) {
        env.call(ops::Block {
            id: id.into(),
            why,
            ..ops::Block::default()
        })?;
    }
    if ticket.claim.is_some() {
        env.call(ops::Release {
            id: id.into(),
            ..ops::Release::default()
        })?;
    }
    Ok(())
}

/// The cause, and the end of the output.
fn reason(run: &Run, error: &Error) -> String {
    const LINES: usize = 5;
    const BYTES: usize = 400;
    let mut lines = detail_lines(error);
    lines.retain(|line| !line.trim().is_empty());
    let end = text::tail(
        &text::one_line(&lines[lines.len().saturating_sub(LINES)..].join(" / ")),
        BYTES,
    );

    let cause = format!("{} failed. {}", run.id, error.message);
    match end.as_str() {
        "" => cause,
        _ if cause.ends_with(':') => format!("{cause} {end}"),
        _ => format!("{cause} It ended with: {end}"),
    }
}

/// Puts on the branch why the run ended. The queue also gives the ticket up.
fn record_failure(run: &Run, id: Id, error: &Error, is_queued: bool) -> Result<()> {
    if error.code == Code::AlreadyClaimed {
        return Ok(());
    }
    // A failure that the checkpoint went past is a fault of the replay, and not of the ticket.
    if matches!(error.code, Code::TaskFailed | Code::Unproven) {
        run.ensure_replayed()?;
    }

    let env = run.env;
    let ticket = env.workspace(|workspace| workspace.ticket(&id.to_string()))?;
    // Its work is on the target, whatever became of this run.
    if ticket.has_landed() {
        return Ok(());
    }
    // Its worker has finished it, which we could not verify.
    if ticket.status == Status::Done && !ticket.is_cancelled() {
        let reason = Some("It was finished during a run that then failed.".to_owned());
        env.call(ops::Start {
            id: id.into(),
            reason,
            ..ops::Start::default()
        })?;
    }

    if is_queued && returning::send_back_if_mendable(env, id, error)? {
        return Ok(());
    }

    let why = reason(run, error);
    let is_ticket_at_fault = is_tickets_fault(error);
    if is_queued || error.code == Code::Stopped {
        give_up(env, id, is_ticket_at_fault.then_some(why))?;
    } else if is_ticket_at_fault {
        env.workspace(|workspace| workspace.record_failed_run(id, &error.message, &why))?;
    }
    Ok(())
}

pub fn work(
    run: &Run,
    runner: &ChecklistRunner,
    id: Id,
    job: &ChecklistJob,
    redo: bool,
) -> Result<Progress> {
    run.env.worktree()?;
    if !run.note("claim", || claim(run.env, id, job.options.lease, redo))? {
        return Ok(Progress::Idle);
    }
    let outcome = renewing_lease(run.env, id, || {
        let runner = if job.is_queued {
            own_worktree(run, runner, id)?
        } else {
            runner.clone()
        };
        tasks_then_criteria(run, &runner, id, job, redo)
    });
    if let Err(error) = &outcome
        && !error.code.waits_for_a_person()
    {
        let recorded = run.note("failure", || record_failure(run, id, error, job.is_queued));
        run.ensure_not_diverged()?;
        if let Err(unrecorded) = recorded {
            run.env.warn(unrecorded);
        }
    }
    outcome
}
