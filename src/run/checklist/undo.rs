//! `run --undo`: a worker reverses a task, which is then unticked.

use serde::{Deserialize, Serialize};

use super::done_tasks::for_done_tasks;
use super::job::Options;
use super::language::{Task, TaskKind};
use super::runner::{ChosenTask, SharedState};
use super::source::Checklist;
use super::task_runner::TaskRunner;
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
        let shared = SharedState::new(run, &self.options)?;
        let mut tasks = Vec::new();
        for_done_tasks(
            run,
            &shared,
            &self.checklist,
            |done| self.pick(done),
            |task_runner| {
                self.undo(task_runner)?;
                tasks.push(task_runner.task.text().to_owned());
                Ok(())
            },
        )?;
        Ok(Finished {
            summary: format!("Undid '{}'.", tasks.concat()),
            tasks,
            ..Finished::default()
        })
    }
}

impl Undo {
    fn pick(&self, done: Vec<ChosenTask>) -> Result<Vec<ChosenTask>> {
        let is_meant = |task: &Task| match self.line {
            Some(line) => task.line == line,
            None => task.kind != TaskKind::Verify,
        };
        match done.into_iter().rfind(|chosen| is_meant(&chosen.task)) {
            Some(chosen) => Ok(vec![chosen]),
            None => Err(Error::new(
                Code::NotFound,
                "There is no such task to undo.",
                RunHint::ListTaskLines,
            )),
        }
    }

    fn undo(&self, task_runner: &TaskRunner) -> Result<()> {
        task_runner.call_to_succeed(Phase::Undo, &[])?;
        if !self.options.no_verify {
            let claim = format!(
                "The effects of this task have been reversed: {}",
                task_runner.task.body
            );
            if let Some(failure) = task_runner.verify(Some(&claim))? {
                return Err(failed(format!(
                    "{}: It is not undone: {failure}",
                    task_runner.location()
                )));
            }
        }
        task_runner.untick("task undone")
    }
}
