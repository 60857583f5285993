//! `reverify`: checking finished work again, and reopening what broke.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cycle::Verification;
use super::done_tasks::for_done_tasks;
use super::job::{Options, job_title};
use super::runner::SharedState;
use super::source::Checklist;
use crate::error::{Error, Result};
use crate::format::markdown::text::counted;
use crate::format::{Id, Status};
use crate::ops::{self, Caller};
use crate::run::engine::{Environment, Run};
use crate::run::failure::failed;
use crate::run::program::{Finished, Program};
use crate::run::prover::Prover;
use crate::workspace::{Statuses, Workspace};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reverify {
    /// With none, every finished ticket.
    #[serde(rename = "sheets")]
    pub checklists: Vec<Checklist>,
    pub options: Options,
}

#[derive(Default)]
struct Checks {
    count: usize,
    /// A line for each that failed.
    broken: Vec<String>,
}

impl Reverify {
    /// Each command that has passed, with the tickets that rely on it.
    fn commands(&self, workspace: &Workspace) -> Result<BTreeMap<String, Vec<Id>>> {
        let ids: Vec<Id> = if self.checklists.is_empty() {
            let done = Caller::engine(workspace)
                .call(ops::List {
                    status: Statuses::Only(Status::Done),
                    ..ops::List::default()
                })?
                .tickets
                .summaries;
            done.iter().map(|ticket| ticket.id).collect()
        } else {
            self.checklists
                .iter()
                .filter_map(Checklist::ticket)
                .collect()
        };

        let mut commands: BTreeMap<String, Vec<Id>> = BTreeMap::new();
        for entity in workspace.entities(&ids)? {
            let Some(ticket) = entity.ticket() else {
                continue;
            };
            let passed: Vec<_> = ticket
                .executable_criteria()
                .filter(|(_, criterion)| criterion.done)
                .filter_map(|(_, criterion)| criterion.command.clone())
                .collect();
            if ticket.resolution.is_some() || passed.is_empty() {
                continue;
            }

            // Its commands would fail here for want of its code, and not because that broke.
            let (_, unmerged) = workspace.code_of(ticket)?;
            if let Some(why) = unmerged {
                workspace.warn(Error::notice(
                    format!("{why} It was left out."),
                    "Reverify it where its code is.",
                ));
                continue;
            }
            for command in passed {
                commands.entry(command).or_default().push(ticket.id);
            }
        }
        Ok(commands)
    }

    fn check_tickets(&self, run: &Run, checks: &mut Checks) -> Result<()> {
        let prover = Prover::new(run, run.env.worktree()?, self.options.timeout);
        let commands = run.note("commands", || {
            run.env.workspace(|workspace| self.commands(workspace))
        })?;

        for (command, tickets) in commands {
            let Some(outcome) = prover.prove(&tickets, &command, false)? else {
                continue;
            };
            checks.count += tickets.len();
            if !outcome.passed() {
                checks.broken.extend(
                    tickets
                        .iter()
                        .map(|id| format!("{id}: `{command}` {}", outcome.ending())),
                );
            }
        }
        Ok(())
    }
}

fn check_file(
    run: &Run,
    shared: &SharedState,
    file: &Checklist,
    checks: &mut Checks,
) -> Result<()> {
    for_done_tasks(run, shared, file, Ok, |task_runner| {
        checks.count += 1;
        let location = task_runner.location();
        match task_runner.ask_verifier(None)? {
            Verification::Passed => Ok(()),
            Verification::Failed(why) => {
                checks
                    .broken
                    .push(format!("{location}: {}: {why}", task_runner.task.text()));
                task_runner.untick("no longer verified")
            }
            Verification::NoVerdict(why) => Err(failed(format!(
                "{location}: Nothing was unticked, since {why}"
            ))),
        }
    })
}

impl Program for Reverify {
    fn title(&self, env: &Environment) -> String {
        job_title("reverify", &self.checklists, env)
    }

    fn subjects(&self) -> Vec<String> {
        if self.checklists.is_empty() {
            return vec!["reverify".to_owned()];
        }
        self.checklists.iter().map(Checklist::subject).collect()
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let mut checks = Checks::default();
        if self.checklists.is_empty()
            || self
                .checklists
                .iter()
                .any(|checklist| checklist.ticket().is_some())
        {
            self.check_tickets(run, &mut checks)?;
        }

        let shared = SharedState::new(run, &self.options)?;
        for file in self
            .checklists
            .iter()
            .filter(|checklist| checklist.ticket().is_none())
        {
            check_file(run, &shared, file, &mut checks)?;
        }

        let total = counted(checks.count, "check");
        if checks.broken.is_empty() {
            return Ok(Finished::saying(format!(
                "Made {total} again, and nothing broke."
            )));
        }
        let message = format!(
            "{} of {total} failed, and are open again.",
            checks.broken.len()
        );
        Err(failed(message).with("why", checks.broken))
    }
}
