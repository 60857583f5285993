//! Criteria that prove themselves: running their commands, and finishing a ticket on the evidence.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::failure::failed_with;
use super::landing::{self, Submitting};
use super::program::{Finished, Program};
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::Evidence;
use crate::format::{Id, Span, Status, Time};
use crate::git::tree_of_worktree;
use crate::ops::{self, Caller};
use crate::run::engine::trust::Grant;
use crate::run::engine::{Effect, Environment, Outcome, Process, Run};

/// How often `finish` runs one command. An earlier time may only make files, such as a lock file.
const MOST_PROOFS: usize = 3;

/// What is left of finishing a ticket. Checkpoints hold it as null, a command or an object.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Due {
    Nothing,
    Proof(String),
    Submission {},
}

/// Runs criteria's commands.
pub struct Prover<'a> {
    run: &'a Run<'a>,
    top: &'a Path,
    timeout: Option<Span>,
}

impl<'a> Prover<'a> {
    pub fn new(run: &'a Run, top: &'a Path, timeout: Option<Span>) -> Self {
        Self { run, top, timeout }
    }

    /// Runs a command that these tickets have, and gives them the evidence. `None` means that none
    /// has it any more.
    pub fn prove(&self, tickets: &[Id], command: &str, is_asked: bool) -> Result<Option<Outcome>> {
        let env = self.run.env;
        let grant = Grant::new("shell", command, self.top, Some(self.top));
        let why = format!("a criterion of {}", tickets[0]);
        let verdict = self
            .run
            .permit(&grant, &why, || has_criterion(env, tickets, command))?;
        if !verdict.allows(command)? {
            return Ok(None);
        }

        self.run.say(&format!("prove: {command}"));
        // A check is made to be run again, as `done` and `reverify` do.
        let effect = Effect {
            phase: "prove",
            what: command,
            input: "",
            is_repeatable: true,
        };
        let outcome = self.run.step(effect, |dispatch| {
            let tree = tree_of_worktree(self.top)?;
            let timeout = self.timeout.or(env.setting("timeout")?);
            let outcome = Process {
                timeout,
                ..Process::shell(command, self.top)
            }
            .run(dispatch)?;
            // A command that someone stopped says nothing about the code.
            env.ensure_not_stopped()?;

            let evidence = Evidence {
                exit: outcome.exit,
                tree,
                at: Time::now().whole().to_string(),
            };
            env.workspace(|workspace| {
                for id in tickets {
                    workspace.record_proof(*id, command, &evidence, is_asked)?;
                }
                Ok(())
            })?;
            Ok(outcome)
        })?;
        Ok(Some(outcome))
    }

    /// Without a policy, finishes the ticket if nothing is left to prove.
    fn try_to_finish(&self, id: Id, how: Submitting) -> Result<Due> {
        let env = self.run.env;
        let name = id.to_string();
        let (ticket, has_policy) = env.workspace(|workspace| {
            workspace.session(|session| {
                Ok((session.ticket(&name)?, session.settings().policy.is_some()))
            })
        })?;
        let submits = has_policy && ticket.status != Status::Done;
        if submits {
            landing::ensure_committed(self.top, id)?;
        }

        let has_commands = ticket.executable_criteria().next().is_some();
        let tree = if has_commands {
            Some(tree_of_worktree(self.top)?)
        } else {
            None
        };
        let mut unproven = ticket.unproven_criteria(tree.as_deref().unwrap_or_default());
        if let Some(command) = unproven.find_map(|(_, criterion)| criterion.command.clone()) {
            return Ok(Due::Proof(command));
        }
        if submits {
            return Ok(Due::Submission {});
        }

        let done = ops::Done {
            id: name,
            reason: how.reason.map(str::to_owned),
            seen: None,
            is_unattended: how.is_unattended,
        };
        env.workspace_on(tree.as_deref(), |workspace| {
            Caller::engine(workspace).call(done)
        })?;
        Ok(Due::Nothing)
    }

    /// Proves what has not passed on this code, and finishes the ticket, or under a policy submits
    /// it.
    pub fn finish(&self, id: Id, how: Submitting) -> Result<()> {
        let mut proven = Vec::new();
        loop {
            let command = match self.run.note("finish", || self.try_to_finish(id, how))? {
                Due::Nothing => return Ok(()),
                Due::Submission {} => return landing::submit(self.run, self.top, id, how),
                Due::Proof(command) => command,
            };
            if proven.iter().filter(|earlier| **earlier == command).count() == MOST_PROOFS {
                let message = format!(
                    "The code of {id} keeps changing, so evidence for `{command}` is never current."
                );
                let hint =
                    "`git status` shows what changes. Put a command's own output in .gitignore.";
                return Err(Error::new(Code::Unproven, message, hint));
            }

            if let Some(outcome) = self.prove(&[id], &command, false)? {
                ensure_passed(id, &command, &outcome)?;
            }
            proven.push(command);
        }
    }
}

/// Whether any of these tickets still has a criterion with this command.
fn has_criterion(env: &Environment, tickets: &[Id], command: &str) -> Result<bool> {
    env.workspace(|workspace| {
        for id in tickets {
            let criteria = workspace.ticket(&id.to_string())?.acceptance_criteria;
            if criteria
                .iter()
                .any(|criterion| criterion.command.as_deref() == Some(command))
            {
                return Ok(true);
            }
        }
        Ok(false)
    })
}

fn ensure_passed(id: Id, command: &str, outcome: &Outcome) -> Result<()> {
    if outcome.passed() {
        return Ok(());
    }
    let message = format!(
        "A criterion of {id} is not met: `{command}` {}.",
        outcome.ending()
    );
    let error = Error {
        code: Code::Unproven,
        ..failed_with(message, outcome)
    };
    Err(error.with_hint(RunHint::PassOrWaive {
        ticket: id.to_string(),
    }))
}

/// `check` or `done`, for a ticket with executable criteria.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    pub(super) ticket: Id,
    /// With none, it proves all that is due and finishes the ticket.
    commands: Vec<String>,
    reason: Option<String>,
}

impl Proof {
    pub fn of_commands(ticket: Id, commands: Vec<String>) -> Self {
        Self {
            ticket,
            commands,
            reason: None,
        }
    }

    pub fn to_finish(ticket: Id, reason: Option<&str>) -> Self {
        Self {
            ticket,
            commands: Vec::new(),
            reason: reason.map(str::to_owned),
        }
    }
}

impl Program for Proof {
    fn title(&self, _: &Environment) -> String {
        format!(
            "{} {}",
            if self.commands.is_empty() {
                "done"
            } else {
                "check"
            },
            self.ticket
        )
    }

    fn subjects(&self) -> Vec<String> {
        vec![format!("proof of {} {:?}", self.ticket, self.commands)]
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let id = self.ticket;
        let prover = Prover::new(run, run.env.worktree()?, None);
        if self.commands.is_empty() {
            let how = Submitting {
                reason: self.reason.as_deref(),
                ..Submitting::default()
            };
            prover.finish(id, how)?;
            let ticket = run
                .env
                .workspace(|workspace| workspace.ticket(&id.to_string()))?;
            return Ok(Finished::saying(match ticket.delivery.stage {
                Some(stage) => format!("{id} is submitted. Its stage is {stage}."),
                None => format!("{id} is done."),
            }));
        }

        // Every command is run, and the first failure is told.
        let mut results = Vec::new();
        for command in &self.commands {
            results.push(match prover.prove(&[id], command, true)? {
                Some(outcome) => ensure_passed(id, command, &outcome),
                None => {
                    let message = format!("{id} no longer has the criterion `{command}`.");
                    Err(Error::new(
                        Code::Unproven,
                        message,
                        RunHint::ShowCriteria {
                            ticket: id.to_string(),
                        },
                    ))
                }
            });
        }
        for result in results {
            result?;
        }
        Ok(Finished {
            tasks: self.commands.clone(),
            ..Finished::saying(format!("{id}: each command passed."))
        })
    }
}
