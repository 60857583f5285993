//! Which model is asked, and asking it until the server answers.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::wire::{Api, usage_in};
use crate::error::Result;
use crate::format::Span;
use crate::format::markdown::text;
use crate::http::{Request, Response, USUAL_MOST_BYTES};
use crate::run::engine::http::{Exchange, send};
use crate::run::engine::{Cause, Environment, Outcome, pause, without_keys};

/// The exit code of a step whose model is not set up, as in runxmd.
pub const NOT_SET_UP: i32 = 3;
/// That of one whose server may do better later.
pub const UNAVAILABLE: i32 = 75;

/// For one attempt.
const USUAL_TIMEOUT: Duration = Duration::from_secs(600);
/// A server that asks for a longer wait is out of reach for now.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const NEWER_LIMIT: &str = "max_completion_tokens";
/// A 429 that says the money has run out is not retried.
const OUT_OF_CREDIT: [&str; 3] = ["insufficient_quota", "credit_balance", "spend_limit"];

/// From git's settings `runnrr.model.*`. It holds no key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub api: Api,
    base_url: Option<String>,
    pub name: Option<String>,
    pub max_tokens: u64,
    pub max_steps: usize,
    pub token_budget: Option<u64>,
    pub temperature: Option<f64>,
    retries: u32,
    /// Whether the run began with a key, so that a process without one does not end it.
    had_key: bool,
}

/// A request that got no reply.
struct Failure {
    outcome: Outcome,
    /// Whether to try again.
    is_transient: bool,
    asked_wait: Option<Duration>,
}

fn refusal(response: &Response, url: &str) -> Failure {
    let status = response.status;
    let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
    let said = without_keys(text::one_line(
        body["error"]["message"].as_str().unwrap_or(&response.body),
    ));
    let said = text::clipped(&said, 250);

    let is_out_of_credit = OUT_OF_CREDIT
        .iter()
        .any(|code| body["error"].to_string().contains(code));
    let advice = response
        .headers
        .get("x-should-retry")
        .and_then(|value| value.to_str().ok()?.parse::<bool>().ok());
    let is_transient =
        advice.unwrap_or(matches!(status, 408 | 409 | 429 | 500..) && !is_out_of_credit);

    let (exit, what) = match status {
        402 | 429 => (UNAVAILABLE, "Usage limit reached"),
        408 | 409 | 500.. => (UNAVAILABLE, "Service unavailable"),
        _ => (1, "The request was refused"),
    };
    let remedy = match status {
        401 | 403 => {
            " The key comes from RUNNRR_API_KEY, or the provider's own variable.".to_owned()
        }
        404 => format!(" It went to {url}; see runnrr.model.baseUrl, api and name."),
        _ => String::new(),
    };
    let outcome = Outcome::failure(exit, format!("{what} (HTTP {status}): {said}{remedy}"));
    Failure {
        outcome,
        is_transient,
        asked_wait: response.asked_wait(),
    }
}

/// A gateway that has begun its answer reports a later failure with the status 200.
fn with_true_status(mut response: Response) -> Response {
    let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
    let choice = &body["choices"][0];
    let error = [&body["error"], &choice["error"]]
        .into_iter()
        .find(|error| error.is_object());
    if let Some(error) = error.filter(|_| response.status == 200) {
        let code = error["code"]
            .as_u64()
            .and_then(|code| u16::try_from(code).ok());
        response.status = code.filter(|code| (400..600).contains(code)).unwrap_or(400);
        response.body = serde_json::json!({"error": error}).to_string();
    }
    response
}

/// OpenAI's newer models want this name for the limit. Other servers refuse it, or ignore it.
fn rename_limit(body: &mut Value) -> bool {
    let Some(limit) = body
        .as_object_mut()
        .and_then(|body| body.shift_remove("max_tokens"))
    else {
        return false;
    };
    body[NEWER_LIMIT] = limit;
    true
}

fn answered(body: String, began: Instant) -> Outcome {
    let usage = usage_in(&serde_json::from_str(&body).unwrap_or_default());
    Outcome {
        usage: (!usage.is_empty()).then(|| usage.of_call(began.elapsed().as_secs_f64())),
        ..Outcome::success(body)
    }
}

/// Twice as long each time, and not in step with other runs.
fn backoff(attempt: u32) -> Duration {
    Duration::from_millis(500 << attempt.min(4)).mul_f64(1.0 - fastrand::f64() / 4.0)
}

impl Model {
    pub fn read(env: &Environment) -> Result<Self> {
        let model = Self {
            api: env.setting("model.api")?.unwrap_or(Api::Anthropic),
            base_url: env.setting("model.baseUrl")?,
            name: env.setting("model.name")?,
            max_tokens: env.setting("model.maxTokens")?.unwrap_or(4096),
            max_steps: env.setting("model.maxSteps")?.unwrap_or(32),
            token_budget: env.setting("model.tokenBudget")?,
            temperature: env.setting("model.temperature")?,
            retries: env.setting("model.retries")?.unwrap_or(2),
            had_key: false,
        };
        Ok(Self {
            had_key: model.key().is_some(),
            ..model
        })
    }

    fn key(&self) -> Option<String> {
        let keys = ["RUNNRR_API_KEY", self.api.key_variable()]
            .into_iter()
            .filter_map(|name| std::env::var(name).ok());
        keys.map(|key| key.trim().to_owned())
            .find(|key| !key.is_empty())
    }

    /// Why no request can be made. A server of one's own may need no key.
    pub fn missing_setup(&self) -> Option<Outcome> {
        let message = match (&self.name, &self.base_url) {
            (None, _) => {
                "No model is set. Name one with `git config runnrr.model.name NAME`.".to_owned()
            }
            (_, server) if self.key().is_none() && (server.is_none() || self.had_key) => {
                format!("{} is not set.", self.api.key_variable())
            }
            _ => return None,
        };
        Some(Outcome {
            cause: Some(Cause::NotStarted),
            ..Outcome::failure(NOT_SET_UP, message)
        })
    }

    /// The outcome's output is the body of the reply. `limit` is for all attempts together.
    pub fn ask(&self, env: &Environment, body: &Value, limit: Option<Span>) -> Result<Outcome> {
        let url = self.api.url(self.base_url.as_deref());
        let began = Instant::now();
        let time_left = || match limit {
            Some(limit) => limit.duration().saturating_sub(began.elapsed()),
            None => USUAL_TIMEOUT,
        };

        let mut body = body.clone();
        if self.api == Api::OpenAi && self.base_url.is_none() {
            rename_limit(&mut body);
        }

        let mut attempt = 0;
        loop {
            let request = Request {
                method: "POST".to_owned(),
                url: url.clone(),
                headers: self.api.headers(self.key()),
                body: Some(body.to_string()),
                timeout: time_left(),
                follows_redirects: false,
                most_bytes: USUAL_MOST_BYTES,
            };
            let failure = match send(request)? {
                Exchange::Answered(response) => match with_true_status(response) {
                    response if response.status == 200 => {
                        return Ok(answered(response.body, began));
                    }
                    response
                        if response.status == 400
                            && response.body.contains(NEWER_LIMIT)
                            && rename_limit(&mut body) =>
                    {
                        continue;
                    }
                    response => refusal(&response, &url),
                },
                Exchange::Failed(cause) => {
                    let outcome = Outcome::failure(
                        UNAVAILABLE,
                        format!("Unable to connect to {url}: {cause}"),
                    );
                    Failure {
                        outcome,
                        is_transient: true,
                        asked_wait: None,
                    }
                }
            };
            if !failure.is_transient {
                return Ok(failure.outcome);
            }

            let wait = failure.asked_wait.unwrap_or_else(|| backoff(attempt));
            if limit.is_some() && wait >= time_left() {
                return Ok(Outcome::timed_out(failure.outcome.stderr));
            }
            if attempt >= self.retries || wait > LONGEST_WAIT {
                return Ok(failure.outcome);
            }
            env.say(&format!(
                "The model's server did not answer. Trying again in {:.1} s.",
                wait.as_secs_f64()
            ));
            pause(wait)?;
            attempt += 1;
        }
    }
}
