//! Execute, verify, repair, verify, … resolve.

use super::language::TaskKind;
use super::task_runner::TaskRunner;
use super::verifier_guard::CodeState;
use crate::error::{Code, Error, Result};
use crate::format::markdown::text;
use crate::format::markdown::text::listed;
use crate::run::engine::Outcome;
use crate::run::failure::{failed, failed_with, with_denials};
use crate::run::prompts::replies::{self, Resolution, Verdict};
use crate::run::prompts::{Phase, titled};
use crate::run::prover::Prover;
use crate::run::worktrees;

/// How much of an output a later prompt quotes.
const QUOTED_BYTES: usize = 8 << 10;

pub enum Verification {
    Passed,
    Failed(String),
    /// Why the verifier did not say.
    NoVerdict(String),
}

/// How many repairs there are before a resolve, and after it. Checkpoints store this pair.
type RepairLimits = (usize, usize);

impl TaskRunner<'_> {
    /// A worker that exits with an error has failed the task at once.
    pub fn call_to_succeed(&self, phase: Phase, more: &[(&str, &str)]) -> Result<Outcome> {
        self.ensure_succeeded("The worker", self.call(phase, more)?)
    }

    fn ensure_succeeded(&self, who: &str, outcome: Outcome) -> Result<Outcome> {
        if outcome.passed() {
            return Ok(outcome);
        }
        let message = format!(
            "{}: {who} {}, on '{}'.",
            self.location(),
            outcome.ending(),
            self.task.text()
        );
        Err(failed_with(message, &outcome))
    }

    /// Why the task is not done, if it is not. `claim` is what to verify in its place.
    pub fn verify(&self, claim: Option<&str>) -> Result<Option<String>> {
        if self.task.kind == TaskKind::Proof
            && let Some(id) = self.runner.checklist.ticket()
        {
            let command = &self.task.body;
            let prover = Prover::new(self.run, &self.runner.directory, self.options().timeout);
            return Ok(match prover.prove(&[id], command, false)? {
                Some(outcome) if !outcome.passed() => Some(format!(
                    "`{command}` {}:\n{}",
                    outcome.ending(),
                    outcome.printed(QUOTED_BYTES)
                )),
                _ => None,
            });
        }

        Ok(match self.ask_verifier(claim)? {
            Verification::Passed => {
                self.runner.note_verified();
                None
            }
            Verification::Failed(why) | Verification::NoVerdict(why) => Some(why),
        })
    }

    /// Also gives the files that it changed, which are then put back. Outside the queue, or beside
    /// other tasks, a change may be someone else's.
    fn call_verifier(&self, claim: Option<&str>) -> Result<(Outcome, Vec<String>)> {
        let more = Vec::from_iter(claim.map(|claim| ("task", claim)));
        let top = self.runner.top.as_ref();
        let Some(top) = top.filter(|_| self.runner.branch.is_some() && !self.scope.is_parallel)
        else {
            return Ok((self.call(Phase::Verify, &more)?, Vec::new()));
        };

        let before = self.run.note("code", || {
            worktrees::withdraw_exposed_copies(self.run.env, top)?;
            CodeState::of(top)
        })?;
        match self.call(Phase::Verify, &more) {
            Ok(outcome) => Ok((outcome, self.run.note("restored", || before.restore(top))?)),
            // While the run is parked, a person may mend the code.
            Err(error) if error.code.waits_for_a_person() => Err(error),
            Err(error) => before.restore(top).and(Err(error)),
        }
    }

    pub fn ask_verifier(&self, claim: Option<&str>) -> Result<Verification> {
        let (outcome, changed) = self.call_verifier(claim)?;
        if !changed.is_empty() {
            return Ok(Verification::NoVerdict(format!(
                "the verifier changed {}. That was taken back, and its verdict does not count.",
                listed(&changed, ", ")
            )));
        }
        if !outcome.passed() {
            let why = format!(
                "the verifier {}: {}",
                outcome.ending(),
                outcome.printed(500)
            );
            return Ok(Verification::NoVerdict(why));
        }

        Ok(match replies::verdict(&outcome.stdout) {
            Some(Verdict::Ok) => Verification::Passed,
            Some(Verdict::NotOk(why)) => Verification::Failed(why),
            None => Verification::NoVerdict(
                "the verifier's reply had no line `OK` or `NOT_OK: reason`".to_owned(),
            ),
        })
    }

    fn limits(&self) -> Result<RepairLimits> {
        let env = self.run.env;
        let limits = self.run.note("limits", || {
            let repairs = self.options().repairs.or(env.setting("repairAttempts")?);
            let after_resolve = self
                .options()
                .resolved_repairs
                .or(env.setting("resolveAttempts")?);
            Ok((repairs.unwrap_or(1), after_resolve.unwrap_or(1)))
        })?;
        Ok(if self.has_worker(Phase::Repair)? {
            limits
        } else {
            (0, 0)
        })
    }

    /// The diagnosis of why the repairs did not help.
    fn resolve(&self, failure: &str, output: &str, history: &str) -> Result<String> {
        let outcome = self.call(
            Phase::Resolve,
            &[
                ("failure", failure),
                ("output", output),
                ("history", history),
            ],
        )?;
        let reply = if outcome.passed() {
            &outcome.stdout
        } else {
            ""
        };
        match replies::resolution(reply) {
            Resolution::Resolved(diagnosis) => Ok(titled("The diagnosis", &diagnosis)),
            Resolution::Unresolved(why) => {
                Err(self.unverified(&format!("{failure}\nUnresolved: {why}")))
            }
        }
    }

    fn verify_and_repair(&self, claim: Option<&str>, output: &str) -> Result<()> {
        let Some(mut failure) = self.verify(claim)? else {
            return Ok(());
        };
        let (repairs, after_resolve) = self.limits()?;
        let attempts = if repairs >= 2 {
            repairs.saturating_add(after_resolve)
        } else {
            repairs
        };
        let mut history = String::new();
        let mut diagnosis = String::new();

        for attempt in 0..attempts {
            self.run.say(&format!(
                "not verified: {}",
                failure.lines().next().unwrap_or_default()
            ));
            if attempt == repairs {
                diagnosis = self.resolve(&failure, output, &history)?;
            }

            let repair = self.call(
                Phase::Repair,
                &[("failure", &failure), ("diagnosis", &diagnosis)],
            )?;
            let entry = format!(
                "{}. For: {failure}\n   It {}: {}\n",
                attempt + 1,
                repair.ending(),
                repair.printed(1000)
            );
            history = text::tail(&(history + &entry), QUOTED_BYTES);

            match self.verify(claim)? {
                Some(again) => failure = again,
                None => return Ok(()),
            }
        }
        Err(self.unverified(&failure))
    }

    fn unverified(&self, failure: &str) -> Error {
        let (first, rest) = failure.split_once('\n').unwrap_or((failure, ""));
        let message = format!(
            "{}: '{}' is not verified: {}",
            self.location(),
            self.task.text(),
            text::clipped(first, 500)
        );
        if rest.is_empty() {
            failed(message)
        } else {
            failed_with(message, &Outcome::success(rest))
        }
    }

    fn execute(&self) -> Result<Outcome> {
        let body = &self.task.body;
        match self.task.kind {
            TaskKind::Cli => {
                self.run.say(&format!("cli: {body}"));
                self.ensure_succeeded("The command", self.shell("cli", body, None)?)
            }
            TaskKind::Memory => {
                let outcome = self.call_to_succeed(Phase::Remember, &[])?;
                self.run.note("remember", || {
                    self.runner
                        .checklist
                        .remember(self.run.env, body, &outcome.stdout)
                })?;
                Ok(outcome)
            }
            _ => self.call_to_succeed(Phase::Execute, &[]),
        }
    }

    /// What the verifier is to check, where that is not the task as it is written.
    fn claim_about(&self, output: &str) -> Option<String> {
        let body = &self.task.body;
        match self.task.kind {
            TaskKind::Cli => Some(format!(
                "This command was run, and exited with 0: {body}{}",
                titled("It printed", output)
            )),
            TaskKind::Memory => Some(format!(
                "These notes must be true and complete, on: {body}{}",
                titled("The notes", output)
            )),
            _ => None,
        }
    }

    fn attempt(&self) -> Result<()> {
        let kind = self.task.kind;
        let only_verifies =
            self.options().only_verify || self.task.is_criterion() || kind == TaskKind::Verify;
        let executed = if only_verifies {
            Outcome::default()
        } else {
            self.execute()?
        };

        // With no worker, a command's exit code is all that there is to go by.
        let is_unverified = self.options().no_verify
            || kind == TaskKind::Quick
            || (kind == TaskKind::Cli && !self.has_worker(Phase::Verify)?);
        if only_verifies {
            return self.verify_and_repair(None, "");
        }
        if is_unverified {
            return Ok(());
        }

        let output = executed.printed(QUOTED_BYTES);
        self.verify_and_repair(self.claim_about(&output).as_deref(), &output)
    }

    /// Succeeds only if the task may be ticked.
    pub fn cycle(&self) -> Result<()> {
        for _ in 1..self.task.attempts {
            match self.attempt() {
                Err(error) if error.code == Code::TaskFailed => {
                    self.run.say(&format!("{error} Trying again."))
                }
                outcome => return outcome,
            }
        }
        self.attempt()
            .map_err(|error| with_denials(self.run, error))
    }
}
