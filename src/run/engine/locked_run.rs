//! A run that this process has to itself, to decide its requests or to work on it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::checkpoint::Checkpoint;
use super::entry::{Entry, RELEASE};
use super::environment::Environment;
use super::files::replace_file;
use super::mutex::locked;
use super::outcome::{Cause, Outcome};
use super::request::{Decision, SavedRequest};
use super::run::Run;
use super::secrets::without_keys;
use super::step::Step;
use super::stop_order;
use super::stored_run::{Ending, HEADER_FILE, Header, LOCK_FILE, is_locked, output_so_far};
use super::strays::Tag;
use crate::error::{AtPath, Code, Error, Result, RunHint};
use crate::format::Time;

pub struct LockedRun {
    pub header: Header,
    folder: PathBuf,
    /// The file that lists the run as open.
    open_mark: PathBuf,
    checkpoint: Mutex<Checkpoint>,
    _lock: File,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reconciliation {
    Done,
    Retry,
    Fail,
}

/// Someone who only looks at a run holds its lock for a moment.
fn lock_soon(file: &File) -> bool {
    for _ in 0..20 {
        if file.try_lock().is_ok() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    false
}

fn naming_the_run(mut error: Error, id: &str) -> Error {
    if error.next_step() == (RunHint::ShowSteps { run: None }).into() {
        error = error.with_hint(RunHint::ShowSteps {
            run: Some(id.to_owned()),
        });
    }
    error.with("run", id)
}

impl LockedRun {
    pub(super) fn lock(header: Header, folder: PathBuf, open_mark: PathBuf) -> Result<Self> {
        let lock = File::create(folder.join(LOCK_FILE)).at(&folder)?;
        if !lock_soon(&lock) {
            let message = format!("{} ({}) is running.", header.id, header.title);
            return Err(Error::new(
                Code::Busy,
                message,
                RunHint::WaitForRun { run: header.id },
            ));
        }

        let checkpoint = Mutex::new(Checkpoint::open(&folder)?);
        Ok(Self {
            header,
            folder,
            open_mark,
            checkpoint,
            _lock: lock,
        })
    }

    pub(super) fn write_header(&self) -> Result<()> {
        let text = without_keys(json!(self.header).to_string());
        replace_file(&self.folder.join(HEADER_FILE), &text)
    }

    pub(super) fn end(mut self, outcome: Result<Value>) -> Result<()> {
        self.header.ending = Some(Ending {
            at: Time::now(),
            outcome,
        });
        self.write_header()?;
        // Without its mark's removal the run is only looked at once more.
        let _ = fs::remove_file(&self.open_mark);
        Ok(())
    }

    /// The refusal to go on while a step's effect is in doubt.
    pub fn ensure_reconciled(&self) -> Result<()> {
        let id = &self.header.id;
        match locked(&self.checkpoint).saved.step_in_doubt() {
            Some(step) => Err(step.interrupted(id).with("run", id)),
            None => Ok(()),
        }
    }

    pub fn step_in_doubt(&self) -> Option<Step> {
        locked(&self.checkpoint).saved.step_in_doubt().cloned()
    }

    pub fn requests(&self) -> Vec<SavedRequest> {
        locked(&self.checkpoint).saved.requests(&self.header.id)
    }

    pub fn decide(&self, request: &SavedRequest, decision: Decision) -> Result<()> {
        if !request.is_open {
            let message = match &request.decision {
                Some(earlier) => format!("{} was decided by {}.", request.id, earlier.by),
                None => format!("{} is no longer asked.", request.id),
            };
            return Err(Error::new(
                Code::InvalidTransition,
                message,
                RunHint::ListWaiting,
            ));
        }
        locked(&self.checkpoint).append(Entry::Decided {
            key: request.key.clone(),
            decision,
        })
    }

    /// Settles the first step that is in doubt.
    pub fn reconcile(&self, how: Reconciliation, by: &str) -> Result<()> {
        let id = &self.header.id;
        let mut checkpoint = locked(&self.checkpoint);
        let Some(step) = checkpoint.saved.step_in_doubt().cloned() else {
            let message = format!("No step of {id} was interrupted.");
            return Err(Error::new(
                Code::InvalidTransition,
                message,
                RunHint::ShowNeeds,
            ));
        };
        if is_locked(&checkpoint.step_file(step.number, "stdout")) {
            let message = format!(
                "The process of step {} has outlived {id}, and is still running.",
                step.number
            );
            let hint = match step.process_group {
                Some(group) => format!("Wait for it, or end it with `kill -- -{group}`."),
                None => "Wait for it.".to_owned(),
            };
            return Err(Error::new(Code::Busy, message, hint));
        }

        let output = output_so_far(&self.folder, &step)?;
        let finished = |exit| Entry::Finished {
            key: step.key.clone(),
            outcome: Outcome {
                exit,
                cause: Some(Cause::ReconciledBy(by.to_owned())),
                ..output
            },
            at: Time::now(),
        };
        checkpoint.append(match how {
            Reconciliation::Done => finished(0),
            Reconciliation::Fail => finished(1),
            Reconciliation::Retry => Entry::Retried {
                key: step.key.clone(),
                by: by.to_owned(),
            },
        })?;
        checkpoint.discard_step_files(step.number);
        Ok(())
    }

    /// A run acts as the agent that began it, and where that one did.
    fn environment(&self, here: &Environment) -> Environment {
        let header = &self.header;
        let mut env = if header.directory == here.directory {
            here.clone()
        } else {
            here.moved_to(&header.directory, header.top.as_deref())
        };
        env.agent = header.agent.clone();
        env.syncs = header.syncs;
        env.run = Some(self.header.id.clone());
        env.stop_order
            .get_or_insert_with(|| self.folder.join(stop_order::FILE));
        env
    }

    /// Works until the run ends or parks.
    pub fn advance(
        self,
        here: &Environment,
        program: impl FnOnce(&Run) -> Result<Value>,
    ) -> Result<Value> {
        self.ensure_reconciled()?;
        let id = &self.header.id;
        let env = self.environment(here);
        let is_new = locked(&self.checkpoint).saved.is_empty();
        locked(&self.checkpoint).append(Entry::TakenUp {
            release: Some(RELEASE.to_owned()),
        })?;

        let run = Run::new(&env, id, &self.checkpoint, String::new(), is_new);
        let outcome = match program(&run) {
            // Such as Ctrl-C, which may come at any point of a replay.
            Err(error) if !matches!(error.code, Code::TaskFailed | Code::Unproven) => {
                run.ensure_not_diverged().and(Err(error))
            }
            outcome => run.ensure_replayed().and(outcome),
        };
        let outcome = outcome.map_err(|error| naming_the_run(error, id));

        let is_parked = outcome
            .as_ref()
            .is_err_and(|error| error.code.waits_for_a_person());
        if !is_parked {
            // Nobody is there to end what a step has left in the background.
            if env.supervisor.is_some() {
                Tag::of_run(&self.folder).end_processes(None);
            }
            self.end(outcome.clone())?;
        }
        outcome
    }
}
