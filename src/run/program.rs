//! What every kind of run has to provide, and what it gives back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::engine::{Environment, Run};
use crate::error::{Result, RunHint};

/// A kind of run. What it is given is saved, so that another process can call `run` again.
pub(super) trait Program {
    fn title(&self, env: &Environment) -> String;
    /// What no other run may work on meanwhile.
    fn subjects(&self) -> Vec<String>;
    fn run(&self, run: &Run) -> Result<Finished>;
}

/// A run that has completed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Finished {
    /// Such as `RUN-7`.
    pub run: String,
    /// How it ended, or a model's last reply.
    pub summary: String,
    /// The tasks that it ticked, unticked or added.
    pub tasks: Vec<String>,
    /// For an `.xmd` document.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepResult>,
    /// A door words these, and moves them to the end of the summary.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub next_steps: Vec<RunHint>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StepResult {
    pub workflow: Option<String>,
    /// From 1, in its workflow.
    pub step: usize,
    pub plugin: String,
    pub ok: bool,
    /// Its condition did not hold.
    pub skipped: bool,
    pub exit: i32,
    pub output: String,
}

impl Finished {
    pub(super) fn saying(summary: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            ..Self::default()
        }
    }
}
