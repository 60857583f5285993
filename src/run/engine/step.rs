//! A step: an effect on the world, and what is known of it.

use schemars::JsonSchema;
use serde::Serialize;

use super::outcome::Outcome;
use crate::error::{Code, Error, RunHint};
use crate::format::Time;
use crate::format::markdown::text;

/// One effect, as `runs` shows it.
#[derive(Clone, Copy, Default)]
pub struct Effect<'a> {
    /// Such as `execute`, `verify` or `shell`.
    pub phase: &'a str,
    /// The command, worker, model or path.
    pub what: &'a str,
    /// The prompt, or whatever else it is given.
    pub input: &'a str,
    /// Whether doing it twice does no harm, so that it needs no `reconcile` after a crash.
    pub is_repeatable: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Step {
    /// From 1.
    pub number: usize,
    pub phase: String,
    /// The command, worker, model or path.
    pub what: String,
    /// The prompt, or whatever else it was given.
    pub input: String,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    /// Absent while it runs, and after it was interrupted.
    pub outcome: Option<Outcome>,
    /// Until then, what it has printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_so_far: Option<String>,
    /// Who had it done again after an interruption.
    pub retried_by: Option<String>,
    #[serde(skip)]
    pub key: String,
    #[serde(skip)]
    pub process_group: Option<u32>,
    #[serde(skip)]
    pub is_repeatable: bool,
}

impl Step {
    /// Whether its effect may or may not have happened.
    pub fn is_in_doubt(&self) -> bool {
        self.outcome.is_none() && !self.is_repeatable && self.retried_by.is_none()
    }

    /// The refusal to go on while it is in doubt.
    pub(super) fn interrupted(&self, run: &str) -> Error {
        let Self { number, phase, .. } = self;
        let what = text::clipped(&text::one_line(&self.what), 200);
        let message = format!(
            "{run} was killed during step {number} ({phase}: {what}), which may have taken effect."
        );
        Error::new(
            Code::Interrupted,
            message,
            RunHint::Reconcile {
                run: run.to_owned(),
            },
        )
    }
}
