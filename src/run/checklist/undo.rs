//! `run --undo`: a worker reverses a task, which is then unticked.

use serde::{Deserialize, Serialize};

use super::done_tasks::with_turns;
use super::job::Options;
use super::language::{Task, TaskKind};
use super::sheet::Sheet;
use super::walk::{Chosen, Shared};
use crate::error::{Code, Error, Result, RunHint};
use crate::run::engine::{Environment, Run};
use crate::run::failure::failed;
use crate::run::program::{Finished, Program};
use crate::run::prompts::Phase;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undo {
    pub sheet: Sheet,
    /// Without it, the task that was done last.
    pub line: Option<usize>,
    pub options: Options,
}

impl Program for Undo {
    fn title(&self, env: &Environment) -> String {
        format!("undo a task of {}", self.sheet.name(env))
    }

    fn subjects(&self) -> Vec<String> {
        vec![self.sheet.subject()]
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let pick = |done: Vec<Chosen>| {
            let is_meant = |task: &Task| self.line.map_or(task.kind != TaskKind::Verify, |line| line == task.line);
            let none = Error::new(Code::NotFound, "There is no such task to undo.", RunHint::ListTaskLines);
            done.into_iter().rfind(|chosen| is_meant(&chosen.task)).map(|chosen| vec![chosen]).ok_or(none)
        };
        let mut tasks = Vec::new();
        with_turns(run, &Shared::new(run, &self.options)?, &self.sheet, pick, |turn| {
            turn.call_to_succeed(Phase::Undo, &[])?;
            let claim = format!("The effects of this task have been reversed: {}", turn.task.body);
            let failure = (!self.options.no_verify).then(|| turn.verify(Some(&claim))).transpose()?.flatten();
            failure.map_or(Ok(()), |failure| Err(failed(format!("{}: It is not undone: {failure}", turn.place()))))?;
            tasks.push(turn.task.text().to_owned());
            turn.untick("task undone")
        })?;
        Ok(Finished { summary: format!("Undid '{}'.", tasks.concat()), tasks, ..Finished::default() })
    }
}
