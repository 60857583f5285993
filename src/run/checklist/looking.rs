//! Looking at checklists without running anything.

use schemars::JsonSchema;
use serde::Serialize;

use super::job::Checklist;
use super::language::{Task, TaskKind};
use super::own::Own;
use super::sheet::{Page, Sheet};
use super::walk::{Shared, Walk};
use crate::error::Result;
use crate::run::engine::Environment;
use crate::run::engine::substitution::in_text;
use crate::run::prompts::{Phase, Templates};
use crate::run::workers::Choice;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Listed {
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

fn row(env: &Environment, sheet: &Sheet, task: &Task) -> Listed {
    Listed {
        source: sheet.name(env),
        line: task.line,
        text: task.text().to_owned(),
        kind: task.kind,
        done: task.is_closed,
        worker: None,
        prompt: None,
    }
}

/// The open tasks in the order in which they would run, with children before their parent unless it leads them.
fn in_order(page: &mut Page) -> Vec<Task> {
    let mut order = Vec::new();
    for outermost in Vec::from_iter(super::language::siblings(&page.tasks, 0..page.tasks.len())) {
        while let Some(index) = page.next(outermost..page.tasks[outermost].end) {
            order.push(page.tasks[index].clone());
            page.tasks[index].is_closed = true;
        }
    }
    order.sort_by_key(Task::is_criterion);
    order
}

/// The open tasks in the order of a run, or `all` in that of the text.
pub fn listed(env: &Environment, sheets: &[Sheet], all: bool) -> Result<Vec<Listed>> {
    let mut rows = Vec::new();
    for sheet in sheets {
        let mut page = sheet.read(env)?;
        rows.extend(if all { page.tasks } else { in_order(&mut page) }.iter().map(|task| row(env, sheet, task)));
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

/// What a run would start with, or with `all` go through.
pub fn preview(env: &Environment, job: &Checklist, with_prompts: bool) -> Result<Vec<Listed>> {
    let (shared, own, mut rows) = (Shared::unsaved(&job.options, Templates::read(env)?), Own::default(), Vec::new());
    for sheet in &job.sheets {
        let (mut page, walk) = (sheet.read(env)?, Walk::new(env, &shared, sheet, &own));
        page.tasks.iter_mut().for_each(|task| task.is_closed &= !job.redo);
        let whole = super::ticket::whole_task(env, &page, job.redo)?.filter(|_| !job.options.only_verify);
        for task in whole.into_iter().chain(in_order(&mut page)) {
            if !job.all && !rows.is_empty() {
                return Ok(rows);
            }
            let mut listed = row(env, sheet, &task);
            if let Some(phase) = first_phase(&task, job.options.only_verify) {
                let choice = Choice {
                    phase,
                    wishes: &job.options.workers,
                    profile: task.profile.as_deref(),
                    document: &page.profiles,
                };
                listed.worker = choice.workers(env)?.first().map(|worker| worker.line());
                let brief = with_prompts.then(|| walk.brief(env, &task, None)).transpose()?;
                let template = shared.templates.of(phase, &task.body);
                listed.prompt = brief.map(|brief| {
                    in_text(&template, |name| brief.get(name).cloned().or_else(|| walk.value(name, None)))
                });
            }
            rows.push(listed);
        }
    }
    Ok(rows)
}
