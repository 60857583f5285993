//! Criteria that prove themselves: running their commands, and finishing a ticket on the evidence.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::failure::failed_with;
use super::program::{Finished, Program};
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::Evidence;
use crate::format::{Id, Span, Ticket, Time};
use crate::git::tree_of_worktree;
use crate::run::engine::trust::Grant;
use crate::run::engine::{Effect, Environment, Outcome, Process, Run};
use crate::workspace::Move;

/// How often `finish` runs one command. An earlier time may only make files, such as a lock file.
const MOST_PROOFS: usize = 3;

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

    /// Runs a command that these tickets have, and gives them the evidence. `None` means that none has it any more.
    pub fn prove(&self, tickets: &[Id], command: &str, is_asked: bool) -> Result<Option<Outcome>> {
        let (run, env) = (self.run, self.run.env);
        let has_it =
            |ticket: Ticket| ticket.acceptance_criteria.iter().any(|it| it.command.as_deref() == Some(command));
        let is_current = || {
            env.workspace(|workspace| {
                tickets.iter().try_fold(false, |found, id| Ok(found || has_it(workspace.ticket(&id.to_string())?)))
            })
        };
        let why = format!("a criterion of {}", tickets[0]);
        if !run.permit(&Grant::new("shell", command, self.top, Some(self.top)), &why, is_current)?.allows(command)? {
            return Ok(None);
        }
        run.say(&format!("prove: {command}"));
        // A check is made to be run again, as `done` and `reverify` do.
        let outcome = run.step(Effect { phase: "prove", what: command, input: "", is_repeatable: true }, |dispatch| {
            let (tree, timeout) = (tree_of_worktree(self.top)?, self.timeout.or(env.setting("timeout")?));
            let outcome = Process { timeout, ..Process::shell(command, self.top) }.run(dispatch)?;
            // A command that someone stopped says nothing about the code.
            crate::run::engine::ensure_not_stopped()?;
            let evidence = Evidence { exit: outcome.exit, tree, at: Time::now().whole().to_string() };
            env.workspace(|workspace| {
                tickets.iter().try_for_each(|id| workspace.record_proof(*id, command, &evidence, is_asked).map(drop))
            })?;
            Ok(outcome)
        });
        outcome.map(Some)
    }

    /// Proves what has not passed on this code, and finishes the ticket.
    pub fn finish(&self, id: Id, reason: Option<&str>) -> Result<()> {
        let (env, name) = (self.run.env, id.to_string());
        let unproven_or_finish = || {
            let ticket = env.workspace(|workspace| workspace.ticket(&name))?;
            let tree = ticket.executable_criteria().next().map(|_| tree_of_worktree(self.top)).transpose()?;
            match ticket.unproven_criteria(tree.as_deref().unwrap_or_default()).next() {
                Some((_, criterion)) => Ok(criterion.command.clone()),
                None => env
                    .workspace_on(tree.as_deref(), |workspace| workspace.finish(&name, Move { reason, lease: None }))
                    .map(|_| None),
            }
        };
        let mut proven = Vec::new();
        while let Some(command) = self.run.note("finish", unproven_or_finish)? {
            if proven.iter().filter(|earlier| **earlier == command).count() == MOST_PROOFS {
                let message = format!("The code of {id} keeps changing, so evidence for `{command}` is never current.");
                let hint = "`git status` shows what changes. Put a command's own output in .gitignore.";
                return Err(Error::new(Code::Unproven, message, hint));
            }
            proven.push(command.clone());
            self.prove(&[id], &command, false)?.map_or(Ok(()), |outcome| ensure_passed(id, &command, &outcome))?;
        }
        Ok(())
    }
}

fn ensure_passed(id: Id, command: &str, outcome: &Outcome) -> Result<()> {
    if outcome.passed() {
        return Ok(());
    }
    let message = format!("A criterion of {id} is not met: `{command}` {}.", outcome.ending());
    let error = Error { code: Code::Unproven, ..failed_with(message, outcome) };
    Err(error.with_hint(RunHint::PassOrWaive { ticket: id.to_string() }))
}

/// `check` or `done`, for a ticket with executable criteria.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    pub(super) ticket: Id,
    /// With none, it proves all that is due and finishes the ticket.
    pub(super) commands: Vec<String>,
    pub(super) reason: Option<String>,
}

impl Program for Proof {
    fn title(&self, _: &Environment) -> String {
        format!("{} {}", if self.commands.is_empty() { "done" } else { "check" }, self.ticket)
    }

    fn subjects(&self) -> Vec<String> {
        vec![format!("proof of {} {:?}", self.ticket, self.commands)]
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let (id, prover) = (self.ticket, Prover::new(run, run.env.worktree()?, None));
        if self.commands.is_empty() {
            return prover.finish(id, self.reason.as_deref()).map(|()| Finished::saying(format!("{id} is done.")));
        }
        let mut verdicts = Vec::new();
        for command in &self.commands {
            let message = format!("{id} no longer has the criterion `{command}`.");
            let changed = Error::new(Code::Unproven, message, RunHint::ShowCriteria { ticket: id.to_string() });
            verdicts.push(
                prover
                    .prove(&[id], command, true)?
                    .map_or(Err(changed), |outcome| ensure_passed(id, command, &outcome)),
            );
        }
        verdicts.into_iter().collect::<Result<()>>()?;
        Ok(Finished { tasks: self.commands.clone(), ..Finished::saying(format!("{id}: each command passed.")) })
    }
}
