//! `reverify`: checking finished work again, and reopening what broke.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::done_tasks::for_done_tasks;
use super::job::{Options, job_title};
use super::runner::SharedState;
use super::source::Checklist;
use crate::error::{Code, Error, Result};
use crate::format::markdown::text::counted;
use crate::format::{Id, Status};
use crate::run::engine::{Environment, Run};
use crate::run::failure::failed;
use crate::run::program::{Finished, Program};
use crate::run::prover::Prover;
use crate::workspace::{Selection, Workspace};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reverify {
    /// With none, every finished ticket.
    #[serde(rename = "sheets")]
    pub checklists: Vec<Checklist>,
    pub options: Options,
}

impl Reverify {
    /// Each command that has passed, with the tickets that rely on it.
    fn commands(&self, workspace: &Workspace) -> Result<BTreeMap<String, Vec<Id>>> {
        let mut ids = Vec::from_iter(self.checklists.iter().filter_map(Checklist::ticket));
        if self.checklists.is_empty() {
            ids.extend(
                workspace
                    .list(&Selection { status: Some(Status::Done), ..Selection::default() })?
                    .iter()
                    .map(|it| it.id),
            );
        }
        let mut commands: BTreeMap<String, Vec<Id>> = BTreeMap::new();
        for ticket in
            workspace.entities(&ids)?.iter().filter_map(|entity| entity.ticket()).filter(|it| it.resolution.is_none())
        {
            let passed = Vec::from_iter(
                ticket.executable_criteria().filter(|(_, it)| it.done).filter_map(|(_, it)| it.command.clone()),
            );
            // Its commands would fail here for want of its code, and not because that broke.
            match (!passed.is_empty())
                .then(|| workspace.code_of(ticket))
                .transpose()?
                .and_then(|(_, unmerged)| unmerged)
            {
                Some(why) => workspace.warn(Error::new(
                    Code::Notice,
                    format!("{why} It was left out."),
                    "Reverify it where its code is.",
                )),
                None => passed.into_iter().for_each(|command| commands.entry(command).or_default().push(ticket.id)),
            }
        }
        Ok(commands)
    }
}

impl Program for Reverify {
    fn title(&self, env: &Environment) -> String {
        job_title("reverify", &self.checklists, env)
    }

    fn subjects(&self) -> Vec<String> {
        self.checklists
            .iter()
            .map(Checklist::subject)
            .chain(self.checklists.is_empty().then(|| "reverify".to_owned()))
            .collect()
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let (env, mut count, mut broken) = (run.env, 0, Vec::new());
        if self.checklists.is_empty() || self.checklists.iter().any(|checklist| checklist.ticket().is_some()) {
            let prover = Prover::new(run, env.worktree()?, self.options.timeout);
            for (command, tickets) in run.note("commands", || env.workspace(|workspace| self.commands(workspace)))? {
                let Some(outcome) = prover.prove(&tickets, &command, false)? else { continue };
                count += tickets.len();
                broken.extend(
                    tickets
                        .iter()
                        .filter(|_| !outcome.passed())
                        .map(|id| format!("{id}: `{command}` {}", outcome.ending())),
                );
            }
        }
        let shared = SharedState::new(run, &self.options)?;
        for checklist in self.checklists.iter().filter(|checklist| checklist.ticket().is_none()) {
            for_done_tasks(run, &shared, checklist, Ok, |task_runner| {
                count += 1;
                let unknown = |why| failed(format!("{}: Nothing was unticked, since {why}", task_runner.location()));
                let Err(failure) = task_runner.ask_verifier(None)?.map_err(unknown)? else { return Ok(()) };
                broken.push(format!("{}: {}: {failure}", task_runner.location(), task_runner.task.text()));
                task_runner.untick("no longer verified")
            })?;
        }
        match broken.len() {
            0 => Ok(Finished::saying(format!("Made {} again, and nothing broke.", counted(count, "check")))),
            failures => Err(failed(format!("{failures} of {} failed, and are open again.", counted(count, "check")))
                .with("why", broken)),
        }
    }
}
