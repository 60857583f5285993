//! `run --undo`: a worker reverses a task, which is then unticked.

use serde::{Deserialize, Serialize};

use super::done_tasks::for_done_tasks;
use super::job::Options;
use super::language::{Task, TaskKind};
use super::runner::{ChosenTask, SharedState};
use super::source::Checklist;
use crate::error::{Code, Error, Result, RunHint};
use crate::run::engine::{Environment, Run};
use crate::run::failure::failed;
use crate::run::program::{Finished, Program};
use crate::run::prompts::Phase;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undo {
    #[serde(rename = "sheet")]
    pub checklist: Checklist,
    /// Without it, the task that was done last.
    pub line: Option<usize>,
    pub options: Options,
}

impl Program for Undo {
    fn title(&self, env: &Environment) -> String {
        format!("undo a task of {}", self.checklist.name(env))
    }

    fn subjects(&self) -> Vec<String> {
        vec![self.checklist.subject()]
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let pick = |done: Vec<ChosenTask>| {
            let is_meant = |task: &Task| self.line.map_or(task.kind != TaskKind::Verify, |line| line == task.line);
            let none = Error::new(Code::NotFound, "There is no such task to undo.", RunHint::ListTaskLines);
            done.into_iter().rfind(|chosen| is_meant(&chosen.task)).map(|chosen| vec![chosen]).ok_or(none)
        };
        let mut tasks = Vec::new();
        for_done_tasks(run, &SharedState::new(run, &self.options)?, &self.checklist, pick, |task_runner| {
            task_runner.call_to_succeed(Phase::Undo, &[])?;
            let claim = format!("The effects of this task have been reversed: {}", task_runner.task.body);
            let failure = (!self.options.no_verify).then(|| task_runner.verify(Some(&claim))).transpose()?.flatten();
            failure.map_or(Ok(()), |failure| {
                Err(failed(format!("{}: It is not undone: {failure}", task_runner.location())))
            })?;
            tasks.push(task_runner.task.text().to_owned());
            task_runner.untick("task undone")
        })?;
        Ok(Finished { summary: format!("Undid '{}'.", tasks.concat()), tasks, ..Finished::default() })
    }
}
