//! How a step ended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::secrets::without_keys;
use crate::format::Usage;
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
    /// What a worker says that it has used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// For a coding agent, whose `stdout` is then its reply alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<Box<AgentReport>>,
}

/// What a coding agent has said of a call, besides its reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AgentReport {
    pub session: Option<Session>,
    pub trouble: Option<Trouble>,
    /// The commands and tools that it was refused.
    pub denied: Vec<String>,
    /// The end of what it said and did.
    pub transcript: String,
}

/// A conversation that an agent can continue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    /// The agent's name.
    pub agent: String,
    pub id: String,
    /// What it last reported. Some agents report the session's total each time.
    pub reported: Usage,
}

/// Why a worker cannot work, whatever its task.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    UsageLimit,
    Connection,
    LoggedOut,
    /// It fails before it begins, or in the same way on one ticket after another.
    Failing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    NotStarted,
    TimedOut,
    Signalled,
    /// It printed more than `runnrr.maxOutputBytes`.
    Flooded,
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

    /// All that is kept of what it printed, and of what an agent did.
    pub fn readable(&self) -> String {
        match &self.agent {
            Some(report) if self.passed() => report.transcript.clone(),
            Some(report) => format!("{}\n{}", report.transcript.trim_end(), self.stderr),
            None => self.printed(usize::MAX),
        }
    }

    /// The end of what it printed on one line, or else how it ended.
    pub fn last_words(&self) -> String {
        match text::one_line(&self.printed(200)) {
            words if words.is_empty() => self.ending(),
            words => words,
        }
    }

    /// Such as "exited with 2".
    pub fn ending(&self) -> String {
        match &self.cause {
            None => format!("exited with {}", self.exit),
            Some(Cause::NotStarted) => "could not be started".to_owned(),
            Some(Cause::TimedOut) => "timed out".to_owned(),
            Some(Cause::Flooded) => "was ended for printing too much".to_owned(),
            Some(Cause::Signalled) => format!("was ended by signal {}", self.exit - 128),
            Some(Cause::ReconciledBy(who)) => {
                let verdict = if self.passed() { "done" } else { "failed" };
                format!("was interrupted, and {who} called it {verdict}")
            }
        }
    }
}
