//! A run as anyone may look at it: what it is, and how it stands.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::checkpoint::{self, step_file};
use super::outcome::Outcome;
use super::process::captured;
use super::request::{Request, SavedRequest};
use super::saved::{SavedState, diverged};
use super::step::Step;
use super::stop_order::StopOrder;
use super::strays::Tag;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::Time;

pub(super) const HEADER_FILE: &str = "run.json";
/// Held by the process that works on the run.
pub(super) const LOCK_FILE: &str = "lock";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Ready,
    Dispatching,
    InputRequired,
    ApprovalRequired,
    Completed,
    Failed,
    Cancelled,
}

/// What a run is, and once it is over how it ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub id: String,
    pub title: String,
    /// What it works on. Only one run of a subject is open at a time.
    pub subjects: Vec<String>,
    pub job: Value,
    pub directory: PathBuf,
    pub top: Option<PathBuf>,
    pub agent: String,
    pub syncs: bool,
    pub started_at: Time,
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub at: Time,
    pub outcome: Result<Value>,
}

pub struct StoredRun {
    pub header: Header,
    /// Whether a process is working on it.
    pub is_live: bool,
    pub(super) folder: PathBuf,
}

pub(super) fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}

/// What a step that has no outcome has printed so far.
pub(super) fn output_so_far(folder: &Path, step: &Step) -> Result<Outcome> {
    let stdout = captured(&step_file(folder, step.number, "stdout"))?;
    let stderr = captured(&step_file(folder, step.number, "stderr"))?;
    Ok(Outcome {
        stdout,
        stderr,
        ..Outcome::default()
    }
    .without_keys())
}

impl StoredRun {
    pub fn saved(&self) -> Result<SavedState> {
        let id = &self.header.id;
        match checkpoint::read(&self.folder) {
            Ok((saved, _)) => Ok(saved),
            Err(cause) => {
                let message = format!("The checkpoint of {id} cannot be read: {cause}");
                Err(Error::new(
                    Code::Unreadable,
                    message,
                    RunHint::CancelAndRestart { run: id.clone() },
                ))
            }
        }
    }

    pub fn output_so_far(&self, step: &Step) -> Result<Outcome> {
        output_so_far(&self.folder, step)
    }

    /// The files that a step writes to while it runs.
    pub fn output_files(&self, step: &Step) -> [PathBuf; 2] {
        ["stdout", "stderr"].map(|name| step_file(&self.folder, step.number, name))
    }

    pub fn order_to_stop(&self, order: &StopOrder) -> Result<()> {
        order.write(&self.folder)
    }

    /// Ends whatever its steps have started and is still there.
    pub fn end_processes(&self) {
        Tag::of_run(&self.folder).end_processes(None);
    }

    pub fn checkpoint_length(&self) -> u64 {
        fs::metadata(self.folder.join(checkpoint::FILE)).map_or(0, |file| file.len())
    }

    /// Its status, and what it needs of a person.
    pub fn status(&self) -> Result<(RunStatus, Vec<Error>)> {
        if let Some(ending) = &self.header.ending {
            let status = match &ending.outcome {
                Ok(_) => RunStatus::Completed,
                Err(error) if error.code == Code::Cancelled => RunStatus::Cancelled,
                Err(_) => RunStatus::Failed,
            };
            return Ok((status, Vec::new()));
        }

        let id = &self.header.id;
        let saved = self.saved()?;
        if let Some(how) = &saved.divergence {
            return Ok((RunStatus::Ready, vec![diverged(id, how)]));
        }
        match saved.step_in_doubt() {
            Some(_) if self.is_live => return Ok((RunStatus::Dispatching, Vec::new())),
            Some(step) => return Ok((RunStatus::Dispatching, vec![step.interrupted(id)])),
            None if self.is_live => return Ok((RunStatus::Ready, Vec::new())),
            None => {}
        }

        let open = saved.open_requests(id);
        let Some(first) = open.first() else {
            let message = format!("{id} stopped between two steps.");
            let stopped = Error::new(
                Code::Interrupted,
                message,
                RunHint::TakeUp { run: id.clone() },
            );
            return Ok((RunStatus::Ready, vec![stopped]));
        };
        let status = match first.request {
            Request::Question(_) => RunStatus::InputRequired,
            Request::Approval { .. } => RunStatus::ApprovalRequired,
        };
        Ok((status, open.iter().map(SavedRequest::refusal).collect()))
    }
}
