//! How a step ended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::secrets::without_keys;
use crate::format::markdown::text;

/// How an effect ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
    /// Where the exit code is not the effect's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    NotStarted,
    TimedOut,
    Signalled,
    /// Who said how it ended.
    ReconciledBy(String),
}

impl Outcome {
    pub fn success(stdout: impl Into<String>) -> Self {
        Self {
            stdout: stdout.into(),
            ..Self::default()
        }
    }

    pub fn failure(exit: i32, stderr: impl Into<String>) -> Self {
        Self {
            exit,
            stderr: stderr.into(),
            ..Self::default()
        }
    }

    /// With the exit code that a shell gives.
    pub fn not_started(stderr: impl Into<String>) -> Self {
        Self {
            cause: Some(Cause::NotStarted),
            ..Self::failure(127, stderr)
        }
    }

    /// With the exit code that `timeout` gives.
    pub fn timed_out(stderr: impl Into<String>) -> Self {
        Self {
            cause: Some(Cause::TimedOut),
            ..Self::failure(124, stderr)
        }
    }

    pub fn passed(&self) -> bool {
        self.exit == 0
    }

    pub(super) fn without_keys(self) -> Self {
        Self {
            stdout: without_keys(self.stdout),
            stderr: without_keys(self.stderr),
            ..self
        }
    }

    /// The end of all that it printed.
    pub fn printed(&self, limit: usize) -> String {
        let both = format!("{}\n{}", self.stdout.trim_end(), self.stderr.trim_end());
        text::tail(both.trim(), limit)
    }

    /// Such as "exited with 2".
    pub fn ending(&self) -> String {
        match &self.cause {
            None => format!("exited with {}", self.exit),
            Some(Cause::NotStarted) => "could not be started".to_owned(),
            Some(Cause::TimedOut) => "timed out".to_owned(),
            Some(Cause::Signalled) => format!("was ended by signal {}", self.exit - 128),
            Some(Cause::ReconciledBy(who)) => {
                let verdict = if self.passed() { "done" } else { "failed" };
                format!("was interrupted, and {who} called it {verdict}")
            }
        }
    }
}
