//! Looking at checklists without running anything.

use schemars::JsonSchema;
use serde::Serialize;

use super::job::ChecklistJob;
use super::language::{Task, TaskKind};
use super::own_commands::OwnCommands;
use super::runner::{ChecklistRunner, SharedState};
use super::snapshot::Snapshot;
use super::source::Checklist;
use super::task_list;
use super::ticket::whole_task;
use crate::error::Result;
use crate::run::engine::Environment;
use crate::run::engine::substitution::in_text;
use crate::run::prompts::{Phase, Templates};
use crate::run::workers::WorkerChoice;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Listed")]
pub struct ListedTask {
    /// The ticket or file.
    pub source: String,
    pub line: usize,
    pub text: String,
    pub kind: TaskKind,
    pub done: bool,
    /// For a preview: the worker that would be asked first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
    /// For a preview: what that worker would be told. `cli` fences are not run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
}

fn row(env: &Environment, checklist: &Checklist, task: &Task) -> ListedTask {
    ListedTask {
        source: checklist.name(env),
        line: task.line,
        text: task.text().to_owned(),
        kind: task.kind,
        done: task.is_closed,
        worker: None,
        prompt: None,
    }
}

/// The open tasks in the order in which they would run, with children before their parent unless it
/// leads them.
fn in_order(snapshot: &mut Snapshot) -> Vec<Task> {
    let outermost: Vec<_> = task_list::siblings(&snapshot.tasks, 0..snapshot.tasks.len()).collect();
    let mut order = Vec::new();
    for start in outermost {
        while let Some(index) = snapshot.next(start..snapshot.tasks[start].end) {
            order.push(snapshot.tasks[index].clone());
            snapshot.tasks[index].is_closed = true;
        }
    }
    order.sort_by_key(Task::is_criterion);
    order
}

/// The open tasks in the order of a run, or `all` in that of the text.
pub fn list_tasks(
    env: &Environment,
    checklists: &[Checklist],
    all: bool,
) -> Result<Vec<ListedTask>> {
    let mut rows = Vec::new();
    for checklist in checklists {
        let mut snapshot = checklist.read(env)?;
        let tasks = if all {
            snapshot.tasks
        } else {
            in_order(&mut snapshot)
        };
        rows.extend(tasks.iter().map(|task| row(env, checklist, task)));
    }
    Ok(rows)
}

fn first_phase(task: &Task, only_verify: bool) -> Option<Phase> {
    match task.kind {
        TaskKind::Question | TaskKind::Include | TaskKind::Parallel | TaskKind::Proof => None,
        TaskKind::For | TaskKind::Get => Some(Phase::List),
        TaskKind::Optional | TaskKind::End => Some(Phase::Decide),
        _ if only_verify => Some(Phase::Verify),
        TaskKind::Verify | TaskKind::Criterion => Some(Phase::Verify),
        TaskKind::Cli => None,
        TaskKind::Memory => Some(Phase::Remember),
        TaskKind::Work | TaskKind::Quick => Some(Phase::Execute),
    }
}

/// The open tasks of one checklist, as this job would go through them.
fn tasks_to_run(
    env: &Environment,
    job: &ChecklistJob,
    snapshot: &mut Snapshot,
) -> Result<Vec<Task>> {
    if job.redo {
        for task in &mut snapshot.tasks {
            task.is_closed = false;
        }
    }

    let mut tasks = Vec::new();
    if !job.options.only_verify {
        tasks.extend(whole_task(env, snapshot, job.redo)?);
    }
    tasks.extend(in_order(snapshot));
    Ok(tasks)
}

fn first_prompt(
    env: &Environment,
    runner: &ChecklistRunner,
    task: &Task,
    phase: Phase,
) -> Result<String> {
    let values = runner.prompt_values(env, task, None)?;
    let template = runner.shared.templates.of(phase, &task.body);
    in_text(&template, |name| {
        values
            .get(name)
            .cloned()
            .or_else(|| runner.value(name, None))
    })
}

/// What a run would start with, or with `all` go through.
pub fn preview(
    env: &Environment,
    job: &ChecklistJob,
    with_prompts: bool,
) -> Result<Vec<ListedTask>> {
    let shared = SharedState::unsaved(&job.options, Templates::read(env)?);
    let own = OwnCommands::default();
    let mut rows = Vec::new();

    for checklist in &job.checklists {
        let mut snapshot = checklist.read(env)?;
        let runner = ChecklistRunner::new(env, &shared, checklist, &own);
        for task in tasks_to_run(env, job, &mut snapshot)? {
            if !job.all && !rows.is_empty() {
                return Ok(rows);
            }

            let mut listed = row(env, checklist, &task);
            if let Some(phase) = first_phase(&task, job.options.only_verify) {
                let profile = task.profile.as_deref();
                let choice = WorkerChoice {
                    phase,
                    flags: &job.options.workers,
                    profile,
                    document: &snapshot.profiles,
                };
                listed.worker = choice.workers(env)?.first().map(|worker| worker.line());
                if with_prompts {
                    listed.prompt = Some(first_prompt(env, &runner, &task, phase)?);
                }
            }
            rows.push(listed);
        }
    }
    Ok(rows)
}
