//! One line of a checkpoint.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::outcome::Outcome;
use super::request::{Decision, Request};
use crate::format::Time;

pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(super) enum Entry {
    /// A process has begun to work on the run, so what it waited for is asked again if it still
    /// matters.
    TakenUp {
        #[serde(default)]
        release: Option<String>,
    },
    /// The process that took the run up did not go the way of the earlier entries.
    Diverged {
        how: String,
    },
    Noted {
        key: String,
        value: Value,
    },
    Dispatching {
        key: String,
        phase: String,
        what: String,
        input: String,
        is_repeatable: bool,
        at: Time,
    },
    Started {
        key: String,
        process_group: u32,
    },
    Finished {
        key: String,
        outcome: Outcome,
        at: Time,
    },
    /// A person has said that an interrupted step is to be done again.
    Retried {
        key: String,
        by: String,
    },
    Asked {
        key: String,
        request: Request,
        at: Time,
    },
    Decided {
        key: String,
        decision: Decision,
    },
}
