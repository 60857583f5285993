//! Asking a model, running its tool calls as steps, and asking again.

use std::path::Path;

use serde_json::{Value, json};

use super::client::{Model, NOT_SET_UP, UNAVAILABLE};
use super::policy;
use super::toolbox::Toolbox;
use super::wire::Stop;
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
    /// Whether a server that is out of reach leaves the run open, so that what was done so far is
    /// not lost.
    pub parks_if_unavailable: bool,
}

impl<'a> Conversation<'a> {
    pub fn new(env: &'a Environment, prompt: &'a str) -> Self {
        Self {
            prompt,
            directory: &env.directory,
            top: env.top.as_deref(),
            has_tools: true,
            model: None,
            max_tokens: None,
            timeout: None,
            parks_if_unavailable: false,
        }
    }

    /// The model, its tools, and why it cannot be asked. Checkpoints store this tuple.
    fn settings(&self, env: &Environment) -> Result<(Model, Vec<Value>, Option<Outcome>)> {
        let mut model = Model::read(env)?;
        model.name = self.model.map(str::to_owned).or(model.name);
        model.max_tokens = self.max_tokens.unwrap_or(model.max_tokens);

        let mut tools = Vec::new();
        if self.has_tools {
            for (name, description) in policy::offered(env)? {
                tools.push(model.api.tool(name, description));
            }
        }
        let missing_setup = model.missing_setup();
        Ok((model, tools, missing_setup))
    }

    /// `news` is what the model has not seen yet, which is all that the checkpoint needs of the
    /// request.
    fn ask(&self, run: &Run, model: &Model, mut request: Value, news: &str) -> Result<Outcome> {
        if let Some(temperature) = model.temperature {
            request["temperature"] = temperature.into();
        }
        let what = model.name.as_deref().unwrap_or_default();
        let effect = Effect {
            phase: "model",
            what,
            input: news,
            is_repeatable: true,
        };

        // A replay goes past each try that parked the run.
        loop {
            let outcome = run.step(effect, |_| match model.missing_setup() {
                // The process that takes the run up may lack the key.
                Some(outcome) => Ok(outcome),
                None => {
                    run.env.ensure_within_limits()?;
                    model.ask(run.env, &request, self.timeout)
                }
            })?;

            let parks = outcome.exit == NOT_SET_UP
                || (self.parks_if_unavailable && outcome.exit == UNAVAILABLE);
            if !parks {
                return Ok(outcome);
            }
            if run.is_live() {
                let hint = RunHint::TryAgain {
                    run: run.id.to_owned(),
                };
                return Err(Error::new(Code::Interrupted, outcome.stderr, hint));
            }
        }
    }

    /// The outcome's output is the model's last reply.
    pub fn run(&self, run: &Run) -> Result<Outcome> {
        let (mut model, tools, missing_setup) =
            run.note("model-settings", || self.settings(run.env))?;
        if let Some(outcome) = missing_setup {
            return Ok(outcome);
        }

        let toolbox = Toolbox {
            run,
            directory: self.directory,
            top: self.top,
            timeout: self.timeout,
        };
        let fail = |why: String| Ok(Outcome::failure(1, why));
        let mut messages = vec![json!({"role": "user", "content": self.prompt})];
        let mut news = self.prompt.to_owned();
        let mut tokens: u64 = 0;
        let mut doublings = 0;

        for _ in 0..model.max_steps {
            let request = model.api.request(
                model.name.as_deref().unwrap_or_default(),
                model.max_tokens,
                &messages,
                &tools,
            );
            let outcome = self.ask(run, &model, request, &news)?;
            if !outcome.passed() {
                return Ok(outcome);
            }
            let Some(reply) = model.api.reply(&outcome.stdout) else {
                let start = text::clipped(&outcome.stdout, 200);
                return fail(format!(
                    "The server's answer is not a reply of this API: {start}"
                ));
            };

            tokens = tokens.saturating_add(reply.tokens);
            match reply.stop {
                Stop::Refused => return fail(format!("The model refused. {}", reply.text)),
                Stop::Failed => {
                    return fail(format!(
                        "The provider failed during the reply. {}",
                        reply.text
                    ));
                }
                // After its tools have done the work, a model may have nothing to add.
                Stop::Finished
                    if reply.calls.is_empty()
                        && reply.text.trim().is_empty()
                        && messages.len() == 1 =>
                {
                    return fail("The model's reply is empty.".to_owned());
                }
                Stop::Finished if reply.calls.is_empty() => {
                    return Ok(Outcome::success(reply.text));
                }
                _ if model.token_budget.is_some_and(|budget| tokens >= budget) => {
                    return fail(format!(
                        "The model has used {tokens} tokens, which is all of runnrr.model.tokenBudget."
                    ));
                }
                Stop::OutOfTokens if !self.has_tools => {
                    let cut = format!(
                        "The model's reply was cut off at {} tokens.",
                        model.max_tokens
                    );
                    run.env.warn(Error::new(
                        Code::Notice,
                        cut,
                        "Raise `max_tokens` for a longer one.",
                    ));
                    return Ok(Outcome::success(reply.text));
                }
                Stop::OutOfTokens if doublings == DOUBLINGS => {
                    return fail(format!(
                        "The reply was cut off at {} tokens. Raise runnrr.model.maxTokens.",
                        model.max_tokens
                    ));
                }
                Stop::OutOfTokens => {
                    doublings += 1;
                    model.max_tokens = model.max_tokens.saturating_mul(2);
                }
                Stop::Paused => messages.push(reply.message),
                Stop::Finished if !self.has_tools => {
                    return fail("The model called a tool, and was offered none.".to_owned());
                }
                Stop::Finished => {
                    let mut results = Vec::new();
                    for call in &reply.calls {
                        results.push((call.id.clone(), toolbox.call(call)?));
                    }
                    let results = model.api.results(results);
                    news = json!(results).to_string();
                    messages.push(reply.message);
                    messages.extend(results);
                }
            }
        }
        fail(format!(
            "The model had no answer after {} steps, which is runnrr.model.maxSteps.",
            model.max_steps
        ))
    }
}
