//! Which workers serve a phase of a task: from flags, the document, git's settings and the presets.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::agents::Agent;
use super::worker::{BUILT_IN, Worker};
use crate::error::{Code, Error, Result};
use crate::run::engine::Environment;
use crate::run::prompts::Phase;

/// The workers that flags name, by phase or as `default`.
pub type WorkerFlags = BTreeMap<String, String>;

/// What a document's front matter says.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profiles {
    usual: Option<String>,
    defined: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy)]
pub struct WorkerChoice<'a> {
    pub phase: Phase,
    pub flags: &'a WorkerFlags,
    /// The task's own.
    pub profile: Option<&'a str>,
    pub document: &'a Profiles,
}

pub fn none_is_set() -> Error {
    let hint = "Choose one with `git config runnrr.worker claude` (or codex, gemini, opencode, builtin, or a command), or --worker.";
    Error::new(Code::NoWorker, "No worker is set.", hint)
}

fn split(command: &str) -> Result<Vec<String>> {
    let message = format!("The worker '{command}' is empty, or has an open quote.");
    let error = || Error::new(Code::InvalidOption, message, "Quote it as in a shell.");
    shlex::split(command)
        .filter(|words| !words.is_empty())
        .ok_or_else(error)
}

fn preset(name: &str, phase: Phase) -> Result<Option<Worker>> {
    Ok(match Agent::named(name) {
        Some(agent) if phase == Phase::Discuss => {
            Some(Worker::of_command(split(agent.adapter().interactive)?))
        }
        Some(agent) => Some(Worker::of_agent(agent)),
        None if name.eq_ignore_ascii_case(BUILT_IN) => {
            Some(Worker::of_command(vec![BUILT_IN.to_owned()]))
        }
        None => None,
    })
}

/// What the user wrote: a profile's name, a preset's, or a command.
pub(super) fn named(env: &Environment, typed: &str, phase: Phase) -> Result<Worker> {
    let name = typed.trim();
    let command = env
        .settings(&format!("profile.{name}.worker"))?
        .pop()
        .unwrap_or(name)
        .trim();
    let mut worker = match preset(command, phase)? {
        Some(worker) => worker,
        None => Worker::of_command(split(command)?),
    };
    if let Some(more) = env.setting::<String>(&format!("profile.{name}.args"))?
        && phase != Phase::Discuss
    {
        worker.arguments.extend(split(&more)?);
    }
    Ok(worker)
}

impl Profiles {
    /// `profile` and `profiles` may stand at the top, or under `runnrr` or `rundown`.
    pub fn read(front: &Map<String, Value>) -> Result<Self> {
        let holders = ["rundown", "runnrr"]
            .into_iter()
            .filter_map(|key| front.get(key)?.as_object())
            .chain([front]);
        let mut profiles = Self::default();
        for holder in holders {
            profiles.usual = holder
                .get("profile")
                .and_then(Value::as_str)
                .map(str::to_owned)
                .or(profiles.usual);
            for (name, value) in holder
                .get("profiles")
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
            {
                let word = |word: &Value| {
                    word.as_str()
                        .map_or_else(|| word.to_string(), str::to_owned)
                };
                let arguments = match value
                    .get("worker")
                    .or(value.get("command"))
                    .unwrap_or(value)
                {
                    Value::Array(words) if !words.is_empty() => words.iter().map(word).collect(),
                    Value::String(command) => split(command)?,
                    _ => {
                        return Err(Error::unreadable(
                            1,
                            format!("The profile '{name}' is not a command or a list."),
                        ));
                    }
                };
                profiles.defined.insert(name.to_lowercase(), arguments);
            }
        }
        Ok(profiles)
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.defined
            .values()
            .map(|arguments| Worker::of_command(arguments.clone()).line())
    }

    fn worker(&self, env: &Environment, name: &str, phase: Phase) -> Result<Worker> {
        let is_set = !env.settings(&format!("profile.{name}.worker"))?.is_empty();
        let worker = match self.defined.get(&name.to_lowercase()) {
            Some(arguments) => Worker::of_command(arguments.clone()),
            None if is_set => return named(env, name, phase),
            None if preset(name, phase)?.is_some() => named(env, name, phase)?,
            None => {
                let hint = format!(
                    "Define it with `git config runnrr.profile.{name}.worker COMMAND`, or in front matter."
                );
                return Err(Error::new(
                    Code::InvalidOption,
                    format!("There is no profile '{name}'."),
                    hint,
                ));
            }
        };
        Ok(Worker {
            is_from_document: true,
            ..worker
        })
    }
}

impl WorkerChoice<'_> {
    /// The worker and then its fallbacks, or nothing if none is set.
    pub fn workers(&self, env: &Environment) -> Result<Vec<Worker>> {
        let role = match self.phase {
            Phase::Discuss => "interactive".to_owned(),
            Phase::Tickets => Phase::Plan.name(),
            phase => phase.name(),
        };
        let wish = self
            .flags
            .get(&role)
            .or(self.flags.get("default"))
            .map(String::as_str);
        let set = env
            .settings(&format!("{role}Worker"))?
            .pop()
            .or(env.settings("worker")?.pop());
        let (name, first) = match (wish, self.profile.or(self.document.usual.as_deref()), set) {
            (Some(typed), ..) | (None, None, Some(typed)) => {
                (typed, named(env, typed, self.phase)?)
            }
            (None, Some(profile), _) => (profile, self.document.worker(env, profile, self.phase)?),
            (None, None, None) => return Ok(Vec::new()),
        };
        let own = env.settings(&format!("profile.{name}.fallback"))?;
        let fallbacks = if own.is_empty() {
            env.settings("fallback")?
        } else {
            own
        };
        let mut workers = vec![first];
        for typed in fallbacks {
            workers.push(named(env, typed, self.phase)?);
        }
        Ok(workers)
    }
}

/// Each setting that names a worker, with that worker.
pub fn configured(env: &Environment) -> Result<Vec<(String, Worker)>> {
    let mut workers = Vec::new();
    for (key, typed) in env.all_settings()? {
        if key.ends_with("worker") || key.ends_with("fallback") {
            let phase = if key == "interactiveworker" {
                Phase::Discuss
            } else {
                Phase::Execute
            };
            workers.push((format!("runnrr.{key}"), named(env, typed, phase)?));
        }
    }
    Ok(workers)
}
