//! Calling a worker, and failing over to the next when one is out of reach.

mod choice;
pub mod health;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::choice::{Choice, Profiles, Wishes, configured, none_is_set};
use super::model::Conversation;
use super::prompts::Phase;
use crate::error::{AtPath, Code, Error, Result, RunHint};
use crate::format::Span;
use crate::run::engine::trust::Grant;
use crate::run::engine::{Cause, Dispatch, Effect, Environment, Outcome, Process, Run};

/// The worker that talks to a model itself.
const BUILT_IN: &str = "builtin";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    arguments: Vec<String>,
    /// Whether a document chose the command, and not this machine's user.
    is_from_document: bool,
}

impl Worker {
    pub fn line(&self) -> String {
        let quoted = |word: &String| match word.chars().all(|c| c.is_alphanumeric() || "$-_./=".contains(c)) {
            true if !word.is_empty() => word.clone(),
            _ => shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into),
        };
        self.arguments.iter().map(quoted).collect::<Vec<_>>().join(" ")
    }

    /// With no placeholder, the prompt's path is the last argument.
    fn filled(&self, file: &str, prompt: &str) -> Vec<String> {
        let bootstrap = format!("Read the file {file} and follow the instructions in it.");
        let places = [("file", file), ("bootstrap", &bootstrap), ("prompt", prompt)];
        let fill = |argument: &String| {
            let mut parts = argument.split('$');
            let filled = |part: &str| {
                let known =
                    places.iter().find_map(|(name, value)| Some(format!("{value}{}", part.strip_prefix(name)?)));
                known.unwrap_or_else(|| format!("${part}"))
            };
            parts.next().unwrap_or_default().to_owned() + &parts.map(filled).collect::<String>()
        };
        let filled: Vec<_> = self.arguments.iter().map(fill).collect();
        if filled == self.arguments { [filled, vec![file.to_owned()]].concat() } else { filled }
    }
}

/// One thing that a worker is asked.
pub struct Call<'a> {
    pub choice: Choice<'a>,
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
    pub fn plain(env: &'a Environment, choice: Choice<'a>, prompt: &'a str) -> Self {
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
                .hold(run)?,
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
