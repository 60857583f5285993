//! The allow-list: what this repository's people have agreed to run. It is never shared.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::environment::Environment;
use super::files::replace_file;
use super::state;
use crate::error::{AtPath, Code, Error, Result, RunHint};
use crate::format::Time;
use crate::workspace::RUN_VARIABLE;

/// Exactly what is to happen, and where.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    /// `shell`, `worker`, or another kind of step.
    pub action: String,
    pub text: String,
    /// From the top of the worktree, so that one approval serves every worktree.
    pub directory: String,
    /// What is substituted into the text. An entry of the allow-list with none takes any.
    pub values: BTreeMap<String, String>,
    /// Whether an approval is for this one time, and never joins the allow-list.
    #[serde(default)]
    pub is_single: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trusted {
    #[serde(flatten)]
    pub grant: Grant,
    pub by: String,
    pub at: Time,
}

pub fn digest(text: &str) -> String {
    Sha256::digest(text)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

impl Grant {
    pub fn new(action: &str, text: &str, directory: &Path, top: Option<&Path>) -> Self {
        let inside = top
            .and_then(|top| directory.strip_prefix(top).ok())
            .unwrap_or(directory)
            .to_string_lossy();
        let directory = if inside.is_empty() {
            ".".to_owned()
        } else {
            inside.replace('\\', "/")
        };
        Self {
            action: action.to_owned(),
            text: text.to_owned(),
            directory,
            ..Self::default()
        }
    }

    pub(super) fn digest(&self) -> String {
        digest(
            &serde_json::json!([self.action, self.text, self.directory, self.values]).to_string(),
        )
    }

    /// All of it, for the person who decides.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![
            format!("{}: {}", self.action, self.text),
            format!("in {}", self.directory),
        ];
        for (name, value) in &self.values {
            if value.contains('\n') {
                let quoted: Vec<_> = value.lines().map(|line| format!("  | {line}")).collect();
                lines.push(format!("with {name} =\n{}", quoted.join("\n")));
            } else {
                lines.push(format!("with {name} = {value:?}"));
            }
        }
        lines
    }

    fn file(&self, env: &Environment) -> PathBuf {
        folder(env).join(self.digest())
    }
}

fn folder(env: &Environment) -> PathBuf {
    env.state.join("trusted")
}

/// A worker has a shell, and would otherwise be one command from approving its own requests.
pub fn ensure_outside_run() -> Result<()> {
    if std::env::var_os(RUN_VARIABLE).is_some() {
        let message = "Only a person approves or trusts, and this process was started by a run.";
        return Err(Error::new(Code::Denied, message, RunHint::LeaveInInbox));
    }
    Ok(())
}

pub fn allows(env: &Environment, grant: &Grant) -> Result<bool> {
    let with_any_values = Grant {
        values: BTreeMap::new(),
        ..grant.clone()
    };
    if !grant.is_single
        && [grant, &with_any_values]
            .iter()
            .any(|grant| grant.file(env).exists())
    {
        return Ok(true);
    }
    if env.trusts_all {
        add(env, grant)?;
    }
    Ok(env.trusts_all)
}

pub fn add(env: &Environment, grant: &Grant) -> Result<()> {
    ensure_outside_run()?;
    if grant.is_single {
        return Ok(());
    }
    let entry = Trusted {
        grant: grant.clone(),
        by: env.agent.clone(),
        at: Time::now(),
    };
    replace_file(&grant.file(env), &serde_json::json!(entry).to_string())
}

pub fn remove(env: &Environment, grant: &Grant) -> Result<()> {
    fs::remove_file(grant.file(env)).at(&grant.file(env))
}

/// Oldest first.
pub fn list(env: &Environment) -> Result<Vec<Trusted>> {
    let mut all: Vec<Trusted> = state::read_all(env, &folder(env))?;
    all.sort_by_key(|entry| entry.at);
    Ok(all)
}
