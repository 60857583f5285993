//! Calling a worker, and failing over to the next when one is out of reach.

use std::path::Path;

use super::choice::{self, WorkerChoice};
use super::health;
use super::worker::{BUILT_IN, Worker};
use crate::error::{AtPath, Code, Error, Result, RunHint};
use crate::format::Span;
use crate::run::engine::trust::Grant;
use crate::run::engine::{Cause, Dispatch, Effect, Environment, Outcome, Process, Run};
use crate::run::model::Conversation;
use crate::run::prompts::Phase;

/// One thing that a worker is asked.
pub struct Call<'a> {
    pub choice: WorkerChoice<'a>,
    pub prompt: &'a str,
    pub directory: &'a Path,
    pub top: Option<&'a Path>,
    pub variables: Vec<(String, String)>,
    pub timeout: Option<Span>,
    /// Whether the user's own document holds this worker's command line.
    pub is_own: &'a dyn Fn(&str) -> bool,
}

impl<'a> Call<'a> {
    /// A call that is about no task.
    pub fn plain(env: &'a Environment, choice: WorkerChoice<'a>, prompt: &'a str) -> Self {
        let directory = &env.directory;
        let top = env.top.as_deref();
        Self {
            choice,
            prompt,
            directory,
            top,
            variables: Vec::new(),
            timeout: None,
            is_own: &|_| false,
        }
    }

    fn start(&self, run: &Run, worker: &Worker, dispatch: &Dispatch) -> Result<Outcome> {
        let phase = self.choice.phase;
        let file = dispatch.file("prompt.md");
        std::fs::write(&file, self.prompt).at(&file)?;
        let process = Process {
            arguments: worker.filled(&file.to_string_lossy(), self.prompt),
            directory: self.directory.to_owned(),
            variables: [
                vec![("RUNNRR_PHASE".to_owned(), phase.name())],
                self.variables.clone(),
            ]
            .concat(),
            timeout: self.timeout.or(run.env.setting("timeout")?),
            is_interactive: phase == Phase::Discuss,
            hides_keys: false,
        };
        process.run(dispatch)
    }

    fn ensure_permitted(&self, run: &Run, worker: &Worker) -> Result<()> {
        let line = worker.line();
        if worker.is_from_document && !(self.is_own)(&line) {
            let grant = Grant::new("worker", &line, self.directory, self.top);
            run.permit(&grant, "a profile that a document chose", || Ok(true))?
                .allows(&line)?;
        }
        Ok(())
    }

    /// The first worker that has not been tried and is not cooling down. `troubles` is why the
    /// others would not do.
    fn choose(&self, env: &Environment, tried: &[Worker], troubles: &[String]) -> Result<Worker> {
        let workers = self.choice.workers(env)?;
        if workers.is_empty() {
            return Err(choice::none_is_set());
        }

        let mut reasons = troubles.to_vec();
        for worker in workers.into_iter().filter(|worker| !tried.contains(worker)) {
            match health::cooling(env, &worker.line()) {
                Some(cooldown) => reasons.push(cooldown.to_string()),
                None => return Ok(worker),
            }
        }
        Err(Error::new(
            Code::NoWorker,
            "No worker is available.",
            RunHint::ExplainCooldowns,
        )
        .with("why", reasons))
    }

    fn ask(&self, run: &Run, worker: &Worker) -> Result<Outcome> {
        let phase = self.choice.phase;
        let is_interactive = phase == Phase::Discuss;
        if worker.arguments != [BUILT_IN] {
            let effect = Effect {
                phase: &phase.name(),
                what: &worker.line(),
                input: self.prompt,
                is_repeatable: is_interactive,
            };
            return run.step(effect, |dispatch| self.start(run, worker, dispatch));
        }

        if is_interactive {
            return Err(choice::none_is_set().with_hint("Set runnrr.interactiveWorker."));
        }
        let conversation = Conversation {
            directory: self.directory,
            top: self.top,
            timeout: self.timeout,
            ..Conversation::new(run.env, self.prompt)
        };
        conversation.run(run)
    }

    /// The outcome of the first worker that is not cooling down and does not turn out to be out of
    /// reach.
    pub fn make(&self, run: &Run) -> Result<Outcome> {
        let mut tried = Vec::new();
        let mut troubles = Vec::new();
        loop {
            let worker = run.note("worker", || self.choose(run.env, &tried, &troubles))?;
            self.ensure_permitted(run, &worker)?;
            let outcome = self.ask(run, &worker)?;

            let trouble = if outcome.cause == Some(Cause::NotStarted) {
                outcome.stderr
            } else if let Some(trouble) = health::trouble(&outcome, self.prompt) {
                run.note("cooldown", || {
                    health::cool(run.env, &worker.line(), trouble, &outcome)
                })?
                .to_string()
            } else {
                return Ok(outcome);
            };
            run.say(&trouble);
            troubles.push(trouble);
            tried.push(worker);
        }
    }
}
