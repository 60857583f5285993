//! The objects that `--json` prints, for the commands that are no operation.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::agents::Change;
use crate::hooks::Hooks;
use crate::ops::{self, Operation};
use crate::run::engine::trust::Trusted;
use crate::run::people::{RunReport, RunSummary};
use crate::run::workers::health::WorkerStatus;
use crate::run::{Finished, ListedTask, QueueReport};
use crate::workspace::{Began, Digest};

#[derive(Serialize, JsonSchema)]
pub struct Edited {
    pub id: String,
    pub changed: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Diffed<'a> {
    Edits(&'a <ops::Diff as Operation>::Output),
    Code(&'a ops::CodeDiff),
}

#[derive(Serialize, JsonSchema)]
pub struct Finding {
    pub check: &'static str,
    pub ok: bool,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Exported<'a> {
    Csv { csv: String },
    Records { count: usize, records: Vec<Value> },
    Written { count: usize, path: &'a str },
}

#[derive(Serialize, JsonSchema)]
pub struct Initialized<'a> {
    pub path: &'static str,
    pub initialized: bool,
    pub branch: &'a str,
    pub hooks: Option<&'a Hooks>,
    #[serde(flatten)]
    pub began: &'a Began,
}

#[derive(Serialize, JsonSchema)]
pub struct Checks<'a> {
    pub checks: &'a [Finding],
}

#[derive(Serialize, JsonSchema)]
pub struct Message {
    pub message: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Configured<'a> {
    pub changes: &'a [Change],
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Document<'a> {
    Printed { text: &'a str },
    Installed { files: &'a [PathBuf] },
}

#[derive(Serialize, JsonSchema)]
pub struct Schema<'a> {
    pub schema: &'a Value,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Ran {
    Finished(Finished),
    Preview {
        would_run: Vec<ListedTask>,
        /// For the queue: its runs that have not ended. It takes up those that no process works on.
        #[serde(skip_serializing_if = "Option::is_none")]
        open_runs: Option<Vec<RunSummary>>,
    },
    Queue(Box<QueueReport>),
    Request(Box<ops::DecidedRequest>),
}

#[derive(Serialize, JsonSchema)]
pub struct Tasks<'a> {
    pub count: usize,
    pub total: usize,
    pub tasks: &'a [ListedTask],
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Runs<'a> {
    All {
        count: usize,
        total: usize,
        runs: &'a [RunSummary],
    },
    One {
        run: &'a RunReport,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct Inbox<'a> {
    /// Of the runs, reviews and requests.
    pub count: usize,
    /// Of all that it lists.
    pub total: usize,
    pub runs: &'a [RunSummary],
    #[serde(flatten)]
    pub waiting: &'a ops::Waiting,
}

#[derive(Serialize, JsonSchema)]
pub struct Trust<'a> {
    pub trusted: &'a [Trusted],
}

#[derive(Serialize, JsonSchema)]
pub struct Workers<'a> {
    pub workers: &'a [WorkerStatus],
}

#[derive(Serialize, JsonSchema)]
pub struct Served<'a> {
    pub runs: &'a [Finished],
}

#[derive(Serialize, JsonSchema)]
pub struct Validated<'a> {
    pub title: &'a str,
    pub sections: &'a [String],
}

#[derive(Serialize, JsonSchema)]
pub struct EnabledDocuments<'a> {
    pub enabled: &'a [crate::run::workflow::Enabled],
}

#[derive(Serialize, JsonSchema)]
pub struct Digested {
    #[serde(flatten)]
    pub digest: Digest,
    /// The runs that wait for a person.
    pub waiting: Vec<RunSummary>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Page {
    /// Printed as soon as it listens.
    Served {
        url: String,
    },
    Exported {
        path: PathBuf,
        count: usize,
    },
}
