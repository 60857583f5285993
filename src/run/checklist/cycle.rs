//! Execute, verify, repair, verify, … resolve.

use super::language::TaskKind;
use super::task_runner::TaskRunner;
use crate::error::{Code, Error, Result};
use crate::format::markdown::text;
use crate::run::engine::Outcome;
use crate::run::failure::{failed, failed_with};
use crate::run::prompts::{Phase, replies, titled};
use crate::run::prover::Prover;

/// How much of an output a later prompt quotes.
const QUOTED_BYTES: usize = 8 << 10;

impl TaskRunner<'_> {
    /// A worker that exits with an error has failed the task at once.
    pub fn call_to_succeed(&self, phase: Phase, more: &[(&str, &str)]) -> Result<Outcome> {
        self.ensure_succeeded("The worker", self.call(phase, more)?)
    }

    fn ensure_succeeded(&self, who: &str, outcome: Outcome) -> Result<Outcome> {
        let message = format!("{}: {who} {}, on '{}'.", self.location(), outcome.ending(), self.task.text());
        if outcome.passed() { Ok(outcome) } else { Err(failed_with(message, &outcome)) }
    }

    /// Why the task is not done, if it is not. `claim` is what to verify in its place.
    pub fn verify(&self, claim: Option<&str>) -> Result<Option<String>> {
        if let (TaskKind::Proof, Some(id)) = (self.task.kind, self.runner.checklist.ticket()) {
            let prover = Prover::new(self.run, &self.runner.directory, self.runner.shared.options.timeout);
            let failure = prover.prove(&[id], &self.task.body, false)?.filter(|outcome| !outcome.passed());
            return Ok(failure.map(|outcome| {
                format!("`{}` {}:\n{}", self.task.body, outcome.ending(), outcome.printed(QUOTED_BYTES))
            }));
        }
        Ok(self.ask_verifier(claim)?.flatten().err())
    }

    /// Its verdict, or why there is none.
    pub fn ask_verifier(&self, claim: Option<&str>) -> Result<Result<Result<(), String>, String>> {
        let outcome = self.call(Phase::Verify, &Vec::from_iter(claim.map(|claim| ("task", claim))))?;
        Ok(match replies::verdict(&outcome.stdout) {
            _ if !outcome.passed() => Err(format!("the verifier {}: {}", outcome.ending(), outcome.printed(500))),
            verdict => verdict.ok_or_else(|| "the verifier's reply had no line `OK` or `NOT_OK: reason`".to_owned()),
        })
    }

    /// How many repairs there are before a resolve, and after it.
    fn limits(&self) -> Result<(usize, usize)> {
        let (env, options) = (self.run.env, self.runner.shared.options);
        let limit = |given: Option<usize>, key| Ok::<_, Error>(given.or(env.setting(key)?).unwrap_or(1));
        let limits = self.run.note("limits", || {
            Ok((limit(options.repairs, "repairAttempts")?, limit(options.resolved_repairs, "resolveAttempts")?))
        })?;
        Ok(if self.has_worker(Phase::Repair)? { limits } else { (0, 0) })
    }

    fn verify_and_repair(&self, claim: Option<&str>, output: &str) -> Result<()> {
        let Some(mut failure) = self.verify(claim)? else { return Ok(()) };
        let ((repairs, after_resolve), mut history, mut diagnosis) = (self.limits()?, String::new(), String::new());
        for attempt in 0..repairs.saturating_add(if repairs >= 2 { after_resolve } else { 0 }) {
            self.run.say(&format!("not verified: {}", failure.lines().next().unwrap_or_default()));
            if attempt == repairs {
                let outcome =
                    self.call(Phase::Resolve, &[("failure", &failure), ("output", output), ("history", &history)])?;
                match replies::resolution(if outcome.passed() { &outcome.stdout } else { "" }) {
                    Ok(found) => diagnosis = titled("The diagnosis", &found),
                    Err(why) => return Err(self.unverified(&format!("{failure}\nUnresolved: {why}"))),
                }
            }
            let repair = self.call(Phase::Repair, &[("failure", &failure), ("diagnosis", &diagnosis)])?;
            let edit_note = format!(
                "{history}{}. For: {failure}\n   It {}: {}\n",
                attempt + 1,
                repair.ending(),
                repair.printed(1000)
            );
            history = text::tail(&edit_note, QUOTED_BYTES);
            let Some(again) = self.verify(claim)? else { return Ok(()) };
            failure = again;
        }
        Err(self.unverified(&failure))
    }

    pub fn unverified(&self, failure: &str) -> Error {
        let (first, rest) = failure.split_once('\n').unwrap_or((failure, ""));
        let message =
            format!("{}: '{}' is not verified: {}", self.location(), self.task.text(), text::clipped(first, 500));
        if rest.is_empty() { failed(message) } else { failed_with(message, &Outcome::success(rest)) }
    }

    fn attempt(&self) -> Result<()> {
        let (kind, options) = (self.task.kind, self.runner.shared.options);
        let only_verifies = options.only_verify || self.task.is_criterion() || kind == TaskKind::Verify;
        let executed = match kind {
            _ if only_verifies => Outcome::default(),
            TaskKind::Cli => {
                self.run.say(&format!("cli: {}", self.task.body));
                self.ensure_succeeded("The command", self.shell("cli", &self.task.body, None)?)?
            }
            TaskKind::Memory => {
                let outcome = self.call_to_succeed(Phase::Remember, &[])?;
                self.run.note("remember", || {
                    self.runner.checklist.remember(self.run.env, &self.task.body, &outcome.stdout)
                })?;
                outcome
            }
            _ => self.call_to_succeed(Phase::Execute, &[])?,
        };
        // With no worker, a command's exit code is all that there is to go by.
        let is_unverified = options.no_verify
            || kind == TaskKind::Quick
            || (kind == TaskKind::Cli && !self.has_worker(Phase::Verify)?);
        let output = executed.printed(QUOTED_BYTES);
        let claim = match kind {
            _ if only_verifies => None,
            _ if is_unverified => return Ok(()),
            TaskKind::Cli => Some(format!(
                "This command was run, and exited with 0: {}{}",
                self.task.body,
                titled("It printed", &output)
            )),
            TaskKind::Memory => Some(format!(
                "These notes must be true and complete, on: {}{}",
                self.task.body,
                titled("The notes", &output)
            )),
            _ => None,
        };
        self.verify_and_repair(claim.as_deref(), &output)
    }

    /// Succeeds only if the task may be ticked.
    pub fn cycle(&self) -> Result<()> {
        for _ in 1..self.task.attempts {
            match self.attempt() {
                Err(error) if error.code == Code::TaskFailed => self.run.say(&format!("{error} Trying again.")),
                outcome => return outcome,
            }
        }
        self.attempt()
    }
}
