//! What the page can ask for.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::new::New;
use crate::format::Status;
use crate::run::people::Reconciliation;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    CreateTicket(New),
    CreateEpic(New),
    CreateAdr(New),
    /// Changes nothing. It is refused if no reason would get the ticket there.
    MayMove {
        id: String,
        status: Status,
    },
    Move {
        id: String,
        status: Status,
    },
    Block {
        id: String,
        why: String,
    },
    Cancel {
        id: String,
        why: String,
    },
    Release {
        id: String,
    },
    Log {
        id: String,
        message: String,
    },
    /// `text` is the box's, as the page showed it.
    Mark {
        id: String,
        number: usize,
        text: String,
        done: bool,
        #[serde(default)]
        task: bool,
    },
    Waive {
        id: String,
        number: usize,
        text: String,
        why: String,
    },
    AddCriterion {
        id: String,
        text: String,
    },
    /// With the whole `text`, or else with `fields` as `update --set` takes them.
    Edit {
        id: String,
        base: String,
        text: Option<String>,
        fields: Option<Map<String, Value>>,
        overwrite: Option<String>,
    },
    Accept {
        id: String,
    },
    Deprecate {
        id: String,
        why: String,
    },
    /// `path` is the clash's.
    Resolve {
        id: String,
        path: String,
        take: bool,
    },
    Answer {
        request: String,
        answer: String,
    },
    Approve {
        request: String,
        #[serde(default)]
        once: bool,
    },
    Deny {
        request: String,
    },
    Reconcile {
        run: String,
        how: Reconciliation,
    },
    TakeUp {
        run: String,
    },
    CancelRun {
        run: String,
    },
    StopRun {
        run: String,
    },
    /// `text` is a command of the allow-list.
    Distrust {
        text: String,
    },
    /// It answers once the landing has begun.
    Land {
        ids: Vec<String>,
    },
}
