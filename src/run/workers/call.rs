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
        let (directory, top) = (&env.directory, env.top.as_deref());
        Self { choice, prompt, directory, top, variables: Vec::new(), timeout: None, is_own: &|_| false }
    }

    fn start(&self, run: &Run, worker: &Worker, dispatch: &Dispatch) -> Result<Outcome> {
        let (file, phase) = (dispatch.file("prompt.md"), self.choice.phase);
        std::fs::write(&file, self.prompt).at(&file)?;
        let process = Process {
            arguments: worker.filled(&file.to_string_lossy(), self.prompt),
            directory: self.directory.to_owned(),
            variables: [vec![("RUNNRR_PHASE".to_owned(), phase.name())], self.variables.clone()].concat(),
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
            run.permit(&grant, "a profile that a document chose", || Ok(true))?.allows(&line)?;
        }
        Ok(())
    }

    /// The outcome of the first worker that is not cooling down and does not turn out to be out of reach.
    pub fn make(&self, run: &Run) -> Result<Outcome> {
        let (env, phase, mut tried, mut troubles) = (run.env, self.choice.phase.name(), Vec::new(), Vec::new());
        loop {
            let worker = run.note("worker", || {
                let mut left = self.choice.workers(env)?;
                if left.is_empty() {
                    return Err(choice::none_is_set());
                }
                left.retain(|worker| !tried.contains(worker));
                let cooling = |worker: &Worker| health::cooling(env, &worker.line());
                let reasons = troubles.iter().cloned().chain(left.iter().filter_map(cooling).map(|it| it.to_string()));
                let hint = RunHint::ExplainCooldowns;
                let none =
                    Error::new(Code::NoWorker, "No worker is available.", hint).with("why", Vec::from_iter(reasons));
                left.iter().find(|worker| cooling(worker).is_none()).cloned().ok_or(none)
            })?;
            self.ensure_permitted(run, &worker)?;
            let line = worker.line();
            let is_interactive = self.choice.phase == Phase::Discuss;
            let outcome = match worker.arguments == [BUILT_IN] {
                true if is_interactive => return Err(choice::none_is_set().with_hint("Set runnrr.interactiveWorker.")),
                true => Conversation {
                    directory: self.directory,
                    top: self.top,
                    timeout: self.timeout,
                    ..Conversation::new(env, self.prompt)
                }
                .run(run)?,
                false => {
                    let effect =
                        Effect { phase: &phase, what: &line, input: self.prompt, is_repeatable: is_interactive };
                    run.step(effect, |dispatch| self.start(run, &worker, dispatch))?
                }
            };
            let trouble = match health::trouble(&outcome, self.prompt) {
                _ if outcome.cause == Some(Cause::NotStarted) => outcome.stderr,
                Some(trouble) => run.note("cooldown", || health::cool(env, &line, trouble, &outcome))?.to_string(),
                None => return Ok(outcome),
            };
            run.say(&trouble);
            troubles.push(trouble);
            tried.push(worker);
        }
    }
}
