//! The built-in worker: it asks a model, runs the model's tool calls as steps, and asks again.

mod client;
mod toolbox;
mod wire;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::client::NOT_SET_UP;
use self::client::{Model, UNAVAILABLE};
use self::toolbox::Toolbox;
use self::wire::Stop;
use super::failure::failed;
use super::program::{Finished, Program};
use crate::error::{Code, Error, Result, RunHint};
use crate::format::Span;
use crate::format::markdown::text;
use crate::run::engine::{Effect, Environment, Outcome, Run};

/// A tool call that was cut off is asked for again with twice the room, this often.
const DOUBLINGS: usize = 2;

pub struct Conversation<'a> {
    pub prompt: &'a str,
    pub directory: &'a Path,
    pub top: Option<&'a Path>,
    pub has_tools: bool,
    pub model: Option<&'a str>,
    pub max_tokens: Option<u64>,
    pub timeout: Option<Span>,
    /// Whether a server that is out of reach leaves the run open, so that what was done so far is not lost.
    pub parks_if_unavailable: bool,
}

impl<'a> Conversation<'a> {
    pub fn new(env: &'a Environment, prompt: &'a str) -> Self {
        let (directory, top) = (&env.directory, env.top.as_deref());
        Self {
            prompt,
            directory,
            top,
            has_tools: true,
            model: None,
            max_tokens: None,
            timeout: None,
            parks_if_unavailable: false,
        }
    }

    fn settings(&self, env: &Environment) -> Result<(Model, Vec<Value>, Option<Outcome>)> {
        let mut model = Model::read(env)?;
        model.name = self.model.map(str::to_owned).or(model.name);
        model.max_tokens = self.max_tokens.unwrap_or(model.max_tokens);
        let tools = if self.has_tools { toolbox::offered(env)? } else { Vec::new() };
        let (tools, missing_setup) =
            (tools.into_iter().map(|(name, about)| model.api.tool(name, about)).collect(), model.missing_setup());
        Ok((model, tools, missing_setup))
    }

    /// `news` is what the model has not seen yet, which is all that the checkpoint needs of the request.
    fn ask(&self, run: &Run, model: &Model, mut request: Value, news: &str) -> Result<Outcome> {
        model.temperature.into_iter().for_each(|temperature| request["temperature"] = temperature.into());
        let effect = Effect {
            phase: "model",
            what: model.name.as_deref().unwrap_or_default(),
            input: news,
            is_repeatable: true,
        };
        loop {
            // The process that takes the run up may lack the key.
            let outcome = run.step(effect, |_| {
                model.missing_setup().map_or_else(|| model.ask(run.env, &request, self.timeout), Ok)
            })?;
            if !(outcome.exit == NOT_SET_UP || (self.parks_if_unavailable && outcome.exit == UNAVAILABLE)) {
                return Ok(outcome);
            } else if run.is_live() {
                return Err(Error::new(
                    Code::Interrupted,
                    outcome.stderr,
                    RunHint::TryAgain { run: run.id.to_owned() },
                ));
            }
        }
    }

    /// The outcome's output is the model's last reply.
    pub fn run(&self, run: &Run) -> Result<Outcome> {
        let (mut model, tools, missing_setup) = run.note("model-settings", || self.settings(run.env))?;
        let toolbox = Toolbox { run, directory: self.directory, top: self.top, timeout: self.timeout };
        let (mut messages, mut news) = (vec![json!({"role": "user", "content": self.prompt})], self.prompt.to_owned());
        let (mut tokens, mut doublings, fail) = (0_u64, 0, |why: String| Ok(Outcome::failure(1, why)));
        if let Some(missing_setup) = missing_setup {
            return Ok(missing_setup);
        }
        for _ in 0..model.max_steps {
            let request =
                model.api.request(model.name.as_deref().unwrap_or_default(), model.max_tokens, &messages, &tools);
            let outcome = self.ask(run, &model, request, &news)?;
            let Some(reply) = model.api.reply(&outcome.stdout).filter(|_| outcome.passed()) else {
                let strange =
                    format!("The server's answer is not a reply of this API: {}", text::clipped(&outcome.stdout, 200));
                return if outcome.passed() { fail(strange) } else { Ok(outcome) };
            };
            tokens = tokens.saturating_add(reply.tokens);
            match reply.stop {
                Stop::Refused => return fail(format!("The model refused. {}", reply.text)),
                Stop::Finished if reply.calls.is_empty() => return Ok(Outcome::success(reply.text)),
                _ if model.token_budget.is_some_and(|budget| tokens >= budget) => {
                    return fail(format!(
                        "The model has used {tokens} tokens, which is all of runnrr.model.tokenBudget."
                    ));
                }
                Stop::OutOfTokens if !self.has_tools => {
                    let cut = format!("The model's reply was cut off at {} tokens.", model.max_tokens);
                    run.env.warn(Error::new(Code::Notice, cut, "Raise `max_tokens` for a longer one."));
                    return Ok(Outcome::success(reply.text));
                }
                Stop::OutOfTokens if doublings == DOUBLINGS => {
                    return fail(format!(
                        "The reply was cut off at {} tokens. Raise runnrr.model.maxTokens.",
                        model.max_tokens
                    ));
                }
                Stop::OutOfTokens => {
                    (doublings, model.max_tokens) = (doublings + 1, model.max_tokens.saturating_mul(2))
                }
                Stop::Paused => messages.push(reply.message),
                Stop::Finished if !self.has_tools => {
                    return fail("The model called a tool, and was offered none.".to_owned());
                }
                Stop::Finished => {
                    let results = reply.calls.iter().map(|call| Ok((call.id.clone(), toolbox.call(call)?)));
                    let results = model.api.results(results.collect::<Result<_>>()?);
                    news = json!(results).to_string();
                    messages.extend([reply.message].into_iter().chain(results));
                }
            }
        }
        fail(format!("The model had no answer after {} steps, which is runnrr.model.maxSteps.", model.max_steps))
    }
}

/// `agent PROMPT`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agent {
    prompt: String,
    model: Option<String>,
}

impl Agent {
    pub fn new(prompt: &str, model: Option<String>) -> Result<Self> {
        let empty = Error::new(Code::InvalidOption, "The prompt is empty.", "Give it in quotes.");
        if prompt.trim().is_empty() { Err(empty) } else { Ok(Self { prompt: prompt.to_owned(), model }) }
    }
}

impl Program for Agent {
    fn title(&self, _: &Environment) -> String {
        format!("agent: {}", text::clipped(&text::one_line(&crate::run::engine::without_keys(self.prompt.clone())), 60))
    }

    fn subjects(&self) -> Vec<String> {
        vec![crate::run::engine::trust::digest(&self.prompt)]
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let outcome = Conversation {
            model: self.model.as_deref(),
            parks_if_unavailable: true,
            ..Conversation::new(run.env, &self.prompt)
        }
        .run(run)?;
        match outcome.exit {
            0 => Ok(Finished::saying(outcome.stdout)),
            NOT_SET_UP => Err(Error::new(
                Code::NoWorker,
                outcome.stderr,
                "See runnrr.model.api, baseUrl and name in docs/models.md.",
            )),
            _ => Err(failed(outcome.stderr)),
        }
    }
}
