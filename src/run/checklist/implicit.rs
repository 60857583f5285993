//! A task that a run does though the ticket has no box for it.

use super::language::{Address, Task, TaskKind};
use super::runner::{ChecklistRunner, ChosenTask, Scope};
use super::task_runner::TaskRunner;
use crate::error::Result;
use crate::run::engine::Run;

pub fn implicit_task(kind: TaskKind, text: String) -> Task {
    Task {
        address: Address(text.clone(), 0),
        line: 1,
        kind,
        body: text,
        attempts: 1,
        ..Task::default()
    }
}

pub fn with_implicit_task<T>(
    run: &Run,
    runner: &ChecklistRunner,
    task: Task,
    work: impl FnOnce(&TaskRunner) -> Result<T>,
) -> Result<T> {
    let profiles = run.note("profiles", || Ok(runner.checklist.read(run.env)?.profiles))?;
    runner.trust_current_ticks(run)?;
    work(&TaskRunner::new(
        run,
        runner,
        &Scope::default(),
        ChosenTask { task, profiles },
    ))
}

pub fn run_implicit_task(run: &Run, runner: &ChecklistRunner, task: Task) -> Result<()> {
    with_implicit_task(run, runner, task, |task| task.cycle())
}
