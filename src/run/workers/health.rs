//! How each worker stands, and leaving alone for a while one that cannot work.

use std::path::PathBuf;
use std::{fmt, fs};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::choice::configured;
use super::worker::Worker;
use crate::error::{AtPath, Code, Error, Result, RunHint};
use crate::format::{Span, Time};
use crate::platform;
use crate::run::engine::{Environment, Trouble, replace_file, state, trust};
use crate::run::model::Model;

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
    /// Why it cannot be started, or why it failed its check.
    pub problem: Option<String>,
}

pub(super) fn described(trouble: Trouble) -> &'static str {
    match trouble {
        Trouble::UsageLimit => "met a usage limit",
        Trouble::Connection => "lost its connection",
        Trouble::LoggedOut => "is not logged in",
        Trouble::Failing => "fails whatever its task",
    }
}

impl fmt::Display for Cooldown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = described(self.trouble);
        write!(
            f,
            "`{}` {why}, and cools down for {}: {}",
            self.worker,
            self.until.since(Time::now()).rounded(),
            self.said
        )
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

pub fn cool(env: &Environment, worker: &str, trouble: Trouble, said: &str) -> Result<Cooldown> {
    let length = match trouble {
        Trouble::UsageLimit => env.setting("usageCooldown")?.unwrap_or(Span::seconds(900)),
        _ => env
            .setting("connectionCooldown")?
            .unwrap_or(Span::seconds(300)),
    };
    let cooldown = Cooldown {
        worker: worker.to_owned(),
        trouble,
        said: said.to_owned(),
        until: Time::now().plus(length),
    };
    replace_file(&file(env, worker), &serde_json::json!(cooldown).to_string())?;
    Ok(cooldown)
}

pub(super) fn end_cooldown(env: &Environment, worker: &str) -> Result<()> {
    let path = file(env, worker);
    fs::remove_file(&path).unless_missing(&path).map(drop)
}

/// Whoever starts a queue may have logged a worker in, or mended it.
pub fn forget_faults(env: &Environment) -> Result<()> {
    for cooldown in state::read_all::<Cooldown>(env, &env.state.join("cooldowns"))? {
        if matches!(cooldown.trouble, Trouble::LoggedOut | Trouble::Failing) {
            end_cooldown(env, &cooldown.worker)?;
        }
    }
    Ok(())
}

/// What shows without a call.
fn problem(env: &Environment, worker: &Worker) -> Result<Option<String>> {
    if worker.is_built_in() {
        return Ok(Model::read(env)?
            .missing_setup()
            .map(|outcome| outcome.stderr));
    }
    let program = worker.arguments.first().map_or("", String::as_str);
    let is_there = if program.contains('/') {
        let mut folders = env.top.iter().chain([&env.directory]);
        folders.any(|folder| platform::is_executable_file(&folder.join(program)))
    } else {
        platform::is_on_path(program)
    };
    Ok((!is_there).then(|| format!("{program} is not installed, or not on PATH.")))
}

/// The workers that are set, and any other that is cooling down.
pub fn status(env: &Environment) -> Result<Vec<WorkerStatus>> {
    let cooldowns: Vec<Cooldown> = state::read_all(env, &env.state.join("cooldowns"))?;
    let mut all: Vec<WorkerStatus> = Vec::new();

    for (role, worker) in configured(env)? {
        let line = worker.line();
        match all.iter_mut().find(|known| known.worker == line) {
            Some(known) => known.roles.push(role),
            None => all.push(WorkerStatus {
                cooldown: cooling(env, &line),
                problem: problem(env, &worker)?,
                roles: vec![role],
                worker: line,
            }),
        }
    }
    for Cooldown { worker, until, .. } in cooldowns {
        if until > Time::now() && all.iter().all(|known| known.worker != worker) {
            all.push(WorkerStatus {
                cooldown: cooling(env, &worker),
                roles: Vec::new(),
                problem: None,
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
            end_cooldown(env, &status.worker)?;
            ended.push(status.worker);
        }
    }
    Ok(ended)
}
