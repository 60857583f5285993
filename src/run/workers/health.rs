//! Telling a worker that is out of reach from one that failed its task, and leaving it alone for a
//! while.

use std::path::PathBuf;
use std::{fmt, fs};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::choice::configured;
use crate::error::{AtPath, Code, Error, Result, RunHint};
use crate::format::markdown::text;
use crate::format::{Span, Time};
use crate::run::engine::{Cause, Environment, Outcome, replace_file, state, trust};
use crate::run::prompts::replies;

/// What only an agent that is out of quota says, so that these count even if it exits with 0.
const OUT_OF_QUOTA: [&str; 12] = [
    "hour limit reached",
    "weekly limit reached",
    "hit your limit",
    "hit your usage limit",
    "hit your session limit",
    "hit your weekly limit",
    "usage limit reached",
    "reached your usage limit",
    "credit balance is too low",
    "exhausted your daily quota",
    "free usage exceeded",
    "exceeded your current quota",
];
/// These also count with 0 if they are all that was said.
const LIMITED: [&str; 8] = [
    "rate limit exceeded",
    "rate limit reached",
    "rate limited",
    "rate_limit_error",
    "too many requests",
    "quota exceeded",
    "resource_exhausted",
    "usage limit exceeded",
];
/// These count only with a failure.
const LIMIT_WORDS: [&str; 5] = [
    "usage limit",
    "rate limit",
    "quota",
    "error: 429",
    "status 429",
];
const UNREACHABLE: [&str; 13] = [
    "unable to connect",
    "connection refused",
    "connection failed",
    "connection reset",
    "connection error",
    "econnrefused",
    "econnreset",
    "enotfound",
    "timed out",
    "etimedout",
    "stream disconnected",
    "overloaded",
    "service unavailable",
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    UsageLimit,
    Connection,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cooldown {
    pub worker: String,
    pub trouble: Trouble,
    /// The last that it printed.
    pub said: String,
    pub until: Time,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Standing")]
pub struct WorkerStatus {
    pub worker: String,
    /// The settings that name it.
    pub roles: Vec<String>,
    pub cooldown: Option<Cooldown>,
}

impl fmt::Display for Cooldown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = if self.trouble == Trouble::UsageLimit {
            "met a usage limit"
        } else {
            "lost its connection"
        };
        write!(
            f,
            "`{}` {why}, and cools down for {}: {}",
            self.worker,
            self.until.since(Time::now()).rounded(),
            self.said
        )
    }
}

/// Only the end of the output counts, and no words that the prompt has too: a task may well be
/// about rate limits.
pub fn trouble(outcome: &Outcome, prompt: &str) -> Option<Trouble> {
    let said = outcome.printed(400).to_lowercase();
    let prompt = std::cell::LazyCell::new(|| prompt.to_lowercase());
    let has = |phrases: &[&str]| {
        phrases
            .iter()
            .any(|phrase| said.contains(phrase) && !prompt.contains(phrase))
    };
    let is_brief = said.len() < 200 && said.lines().count() <= 2;
    match &outcome.cause {
        Some(Cause::Signalled) => Some(Trouble::Connection),
        Some(_) => None,
        None if outcome.passed() && replies::verdict(&outcome.stdout).is_some() => None,
        None if has(&OUT_OF_QUOTA) || (has(&LIMITED) && is_brief) => Some(Trouble::UsageLimit),
        None if outcome.passed() => None,
        None if has(&LIMITED) || has(&LIMIT_WORDS) => Some(Trouble::UsageLimit),
        None if has(&UNREACHABLE) => Some(Trouble::Connection),
        None => None,
    }
}

fn file(env: &Environment, worker: &str) -> PathBuf {
    env.state.join("cooldowns").join(trust::digest(worker))
}

/// A record that cannot be read costs a warning, and the worker is tried.
pub fn cooling(env: &Environment, worker: &str) -> Option<Cooldown> {
    match state::read_json::<Cooldown>(&file(env, worker)) {
        Ok(cooldown) => cooldown.filter(|cooldown| cooldown.until > Time::now()),
        Err(damage) => {
            env.warn(damage);
            None
        }
    }
}

pub fn cool(
    env: &Environment,
    worker: &str,
    trouble: Trouble,
    outcome: &Outcome,
) -> Result<Cooldown> {
    let length = match trouble {
        Trouble::UsageLimit => env.setting("usageCooldown")?.unwrap_or(Span::seconds(900)),
        Trouble::Connection => env
            .setting("connectionCooldown")?
            .unwrap_or(Span::seconds(300)),
    };
    let mut said = text::one_line(&outcome.printed(200));
    if said.is_empty() {
        said = outcome.ending();
    }

    let cooldown = Cooldown {
        worker: worker.to_owned(),
        trouble,
        said,
        until: Time::now().plus(length),
    };
    replace_file(&file(env, worker), &serde_json::json!(cooldown).to_string())?;
    Ok(cooldown)
}

/// The workers that are set, and any other that is cooling down.
pub fn status(env: &Environment) -> Result<Vec<WorkerStatus>> {
    let cooldowns: Vec<Cooldown> = state::read_all(env, &env.state.join("cooldowns"))?;
    let mut all: Vec<WorkerStatus> = Vec::new();

    for (role, worker) in configured(env)? {
        match all.iter_mut().find(|known| known.worker == worker) {
            Some(known) => known.roles.push(role),
            None => all.push(WorkerStatus {
                cooldown: cooling(env, &worker),
                roles: vec![role],
                worker,
            }),
        }
    }
    for Cooldown { worker, until, .. } in cooldowns {
        if until > Time::now() && all.iter().all(|known| known.worker != worker) {
            all.push(WorkerStatus {
                cooldown: cooling(env, &worker),
                roles: Vec::new(),
                worker,
            });
        }
    }
    Ok(all)
}

/// Ends the cooldown of each worker whose command or setting holds this text, and returns those.
pub fn reset(env: &Environment, part: &str) -> Result<Vec<String>> {
    let mut named = status(env)?;
    named.retain(|status| {
        status.worker.contains(part) || status.roles.iter().any(|role| role.contains(part))
    });
    if named.is_empty() && !part.is_empty() {
        return Err(Error::new(
            Code::NotFound,
            format!("No worker is '{part}'."),
            RunHint::ListWorkers,
        ));
    }

    let mut ended = Vec::new();
    for status in named {
        if status.cooldown.is_some() {
            fs::remove_file(file(env, &status.worker)).at(&env.state)?;
            ended.push(status.worker);
        }
    }
    Ok(ended)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_told_from_talk_of_limits() {
        let limit = Some(Trouble::UsageLimit);
        let connection = Some(Trouble::Connection);
        for (exit, said, prompt, expected) in [
            (0, "You've hit your session limit · resets 3pm", "", limit),
            (
                1,
                "API Error: 429 Too Many Requests",
                "Rate limit the route",
                limit,
            ),
            (0, "Error: rate limit exceeded", "", limit),
            (1, "Unable to connect to API (ECONNREFUSED)", "", connection),
            (
                0,
                "The route now has a rate limit, and answers 429.",
                "",
                None,
            ),
            (
                0,
                "It answers Too Many Requests.",
                "Answer too many requests",
                None,
            ),
            (0, "Quota exceeded is logged.\nOK", "", None),
            (0, "The connection refused case is handled.", "", None),
            (2, "3 tests failed", "", None),
        ] {
            assert_eq!(
                trouble(
                    &Outcome {
                        exit,
                        ..Outcome::success(said)
                    },
                    prompt
                ),
                expected,
                "{said}"
            );
        }
    }
}
