//! The runs of a repository: beginning one, taking one up, and seeing how each stands.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::checkpoint::{Checkpoint, Entry, RELEASE, step_file, without_keys};
use super::process::captured;
use super::{
    Cause, Decision, Environment, Outcome, Request, Run, Saved, Step, Waiting, locked, replace_file, request, state,
};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::Time;
use crate::platform;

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

/// A run as anyone may look at it.
pub struct Record {
    pub header: Header,
    /// Whether a process is working on it.
    pub is_live: bool,
    folder: PathBuf,
}

/// A run that this process has to itself.
pub struct Held {
    pub header: Header,
    run_store: RunStore,
    checkpoint: Mutex<Checkpoint>,
    _lock: File,
}

#[derive(Clone)]
pub struct RunStore(PathBuf, Environment);

pub(super) fn damaged(id: &str, cause: impl std::fmt::Display) -> Error {
    let hint = format!("End it with `git runnrr runs {id} --cancel`, and start again.");
    Error::new(Code::Unreadable, format!("The checkpoint of {id} cannot be read: {cause}"), hint)
}

fn is_locked(path: PathBuf) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}

fn number_of(name: &str) -> Option<u64> {
    name.trim().to_ascii_uppercase().trim_start_matches("RUN-").parse().ok()
}

impl RunStore {
    pub fn at(env: &Environment) -> Self {
        Self(env.state.join("runs"), env.clone())
    }

    fn ids_in(&self, folder: &str) -> Vec<String> {
        let files = state::files_in(&self.0.join(folder)).unwrap_or_else(|trouble| {
            self.1.warn(trouble);
            Vec::new()
        });
        let mut numbers: Vec<_> = files.iter().filter_map(|path| number_of(path.file_name()?.to_str()?)).collect();
        numbers.sort_unstable();
        numbers.iter().map(|number| format!("RUN-{number}")).collect()
    }

    /// Oldest first.
    pub fn ids(&self) -> Vec<String> {
        self.ids_in("")
    }

    /// For a listing, in which a run that cannot be read costs a warning.
    pub fn listed(&self, id: &str) -> Option<Record> {
        match self.find(id) {
            Ok(record) => Some(record),
            // It is being begun or deleted.
            Err(error) if error.code == Code::NotFound => None,
            Err(damage) => {
                self.1.warn(damage);
                None
            }
        }
    }

    /// The runs that have not ended, oldest first.
    pub fn open(&self) -> Vec<Record> {
        let records = self.ids_in("open").into_iter().filter_map(|id| self.listed(&id));
        records.filter(|record| record.header.ending.is_none()).collect()
    }

    /// Changes whenever what waits for a person does, and reads no checkpoint.
    pub fn stamp(&self) -> String {
        let length = |run: &Record| fs::metadata(run.folder.join("checkpoint.jsonl")).map_or(0, |file| file.len());
        self.open()
            .iter()
            .map(|run| format!("+{}:{}", run.header.id, if run.is_live { 0 } else { length(run) }))
            .collect()
    }

    pub fn find(&self, name: &str) -> Result<Record> {
        let unknown =
            || Error::new(Code::NotFound, format!("Run '{name}' not found."), "`git runnrr runs` lists them.");
        let id = format!("RUN-{}", number_of(name).ok_or_else(unknown)?);
        let folder = self.0.join(&id);
        // The lock first: a run that ends meanwhile is then seen as ended, and never as killed.
        let is_live = is_locked(folder.join("lock"));
        let header = state::read_json(&folder.join("run.json"))?.ok_or_else(unknown)?;
        Ok(Record { header, is_live, folder })
    }

    /// Held while runs are begun, so that two of one subject cannot be.
    pub fn guard(&self) -> Result<File> {
        let lock = || {
            if !self.0.join("open").is_dir() {
                fs::create_dir_all(self.0.join("open"))?;
                platform::make_private(&self.0)?;
            }
            File::create(self.0.join("lock")).and_then(|file| file.lock().map(|()| file))
        };
        lock().at(&self.0)
    }

    pub fn begin(
        &self,
        _guard: &File,
        env: &Environment,
        title: &str,
        subjects: Vec<String>,
        job: Value,
    ) -> Result<Held> {
        let counter = self.0.join("last");
        let last =
            state::unless_missing(fs::read_to_string(&counter), &counter)?.as_deref().and_then(number_of).unwrap_or(0);
        let number = (last + 1..).find(|number| !self.0.join(format!("RUN-{number}")).exists()).unwrap_or(last);
        let (id, title, Environment { directory, top, agent, syncs, .. }) =
            (format!("RUN-{number}"), title.to_owned(), env.clone());
        let folder = self.0.join(&id);
        fs::write(&counter, &id).and_then(|()| fs::create_dir(&folder)).at(&folder)?;
        fs::write(self.0.join("open").join(&id), "").at(&folder)?;
        Checkpoint::create(&folder)?;
        let header =
            Header { id, title, subjects, job, directory, top, agent, syncs, started_at: Time::now(), ending: None };
        let held = self.hold(header)?;
        held.write_header().map(|()| held)
    }

    fn hold(&self, header: Header) -> Result<Held> {
        let (id, folder) = (&header.id, self.0.join(&header.id));
        let lock = File::create(folder.join("lock")).at(&folder)?;
        // Someone who only looks holds it for a moment.
        if !(0..20).any(|_| lock.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(10))).is_ok()) {
            let hint = format!("Wait until it ends or parks. `git runnrr runs {id}` shows how far it is.");
            return Err(Error::new(Code::Busy, format!("{id} ({}) is running.", header.title), hint));
        }
        Ok(Held { checkpoint: Mutex::new(Checkpoint::open(&folder)?), header, run_store: self.clone(), _lock: lock })
    }

    pub fn take_up(&self, name: &str) -> Result<Held> {
        let held = self.hold(self.find(name)?.header)?;
        let Record { header, .. } = self.find(name)?;
        let message = format!("{} has ended.", header.id);
        let ended = Error::new(Code::InvalidTransition, message, format!("`git runnrr runs {}` shows how.", header.id));
        if header.ending.is_some() { Err(ended) } else { Ok(held) }
    }

    /// Ends a run that no process works on, whatever its checkpoint holds.
    pub fn cancel(&self, name: &str, why: &str) -> Result<()> {
        let Record { header, is_live, folder } = self.find(name)?;
        if !is_live && Saved::read(&folder).is_err() {
            state::unless_missing(fs::rename(folder.join("checkpoint.jsonl"), folder.join("damaged.jsonl")), &folder)?;
            Checkpoint::create(&folder)?;
        }
        self.take_up(&header.id)?.end(Err(Error::new(Code::Cancelled, why, "")))
    }

    pub fn remove(&self, record: &Record) -> Result<()> {
        fs::remove_dir_all(&record.folder).at(&record.folder)
    }
}

impl Record {
    pub fn saved(&self) -> Result<Saved> {
        Saved::read(&self.folder).map(|(saved, _)| saved).map_err(|cause| damaged(&self.header.id, cause))
    }

    /// What a step that has no outcome has printed so far.
    pub fn output_so_far(&self, step: &Step) -> Result<Outcome> {
        let stdout = captured(&step_file(&self.folder, step.number, "stdout"))?;
        let stderr = captured(&step_file(&self.folder, step.number, "stderr"))?;
        Ok(Outcome { stdout, stderr, ..Outcome::default() }.without_keys())
    }

    /// Its status, and what it needs of a person.
    pub fn standing(&self) -> Result<(RunStatus, Vec<Error>)> {
        match self.header.ending.as_ref().map(|ending| &ending.outcome) {
            Some(Ok(_)) => return Ok((RunStatus::Completed, Vec::new())),
            Some(Err(error)) if error.code == Code::Cancelled => return Ok((RunStatus::Cancelled, Vec::new())),
            Some(Err(_)) => return Ok((RunStatus::Failed, Vec::new())),
            None => {}
        }
        let (id, saved) = (&self.header.id, self.saved()?);
        if let Some(how) = &saved.divergence {
            return Ok((RunStatus::Ready, vec![request::diverged(id, how)]));
        }
        let (in_doubt, waiting) = (saved.steps.iter().find(|step| step.is_in_doubt()), saved.waiting(id));
        let needs = waiting.iter().map(Waiting::refusal).collect();
        Ok(match (in_doubt, waiting.first().map(|first| &first.request)) {
            (Some(_), _) if self.is_live => (RunStatus::Dispatching, Vec::new()),
            (None, _) if self.is_live => (RunStatus::Ready, Vec::new()),
            (Some(step), _) => (RunStatus::Dispatching, vec![request::interrupted(id, step)]),
            (None, Some(Request::Question(_))) => (RunStatus::InputRequired, needs),
            (None, Some(Request::Approval { .. })) => (RunStatus::ApprovalRequired, needs),
            (None, None) => {
                let (message, hint) =
                    (format!("{id} stopped between two steps."), format!("`git runnrr run {id}` takes it up."));
                (RunStatus::Ready, vec![Error::new(Code::Interrupted, message, hint)])
            }
        })
    }
}

impl Held {
    fn write_header(&self) -> Result<()> {
        replace_file(
            &self.run_store.0.join(&self.header.id).join("run.json"),
            &without_keys(serde_json::json!(self.header).to_string()),
        )
    }

    fn end(mut self, outcome: Result<Value>) -> Result<()> {
        self.header.ending = Some(Ending { at: Time::now(), outcome });
        self.write_header()?;
        // Without its mark's removal the run is only looked at once more.
        let _ = fs::remove_file(self.run_store.0.join("open").join(&self.header.id));
        Ok(())
    }

    /// The refusal to go on while a step's effect is in doubt.
    pub fn ensure_reconciled(&self) -> Result<()> {
        let checkpoint = locked(&self.checkpoint);
        let in_doubt = checkpoint.saved.steps.iter().find(|step| step.is_in_doubt());
        in_doubt.map_or(Ok(()), |step| Err(request::interrupted(&self.header.id, step).with("run", &self.header.id)))
    }

    pub fn requests(&self) -> Vec<Waiting> {
        locked(&self.checkpoint).saved.requests(&self.header.id)
    }

    pub fn decide(&self, request: &Waiting, decision: Decision) -> Result<()> {
        if !request.is_open {
            let fate = request
                .decision
                .as_ref()
                .map_or("is no longer asked".to_owned(), |old| format!("was decided by {}", old.by));
            let hint = "`git runnrr inbox` shows what is waiting.";
            return Err(Error::new(Code::InvalidTransition, format!("{} {fate}.", request.id), hint));
        }
        locked(&self.checkpoint).append(Entry::Decided { key: request.key.clone(), decision })
    }

    /// Settles the first step that is in doubt: with an exit code, or with `None` to do it again.
    pub fn reconcile(&self, exit: Option<i32>, by: &str) -> Result<()> {
        let (id, mut checkpoint) = (&self.header.id, locked(&self.checkpoint));
        let Some(step) = checkpoint.saved.steps.iter().find(|step| step.is_in_doubt()).cloned() else {
            let hint = "`git runnrr inbox` shows what it needs.";
            return Err(Error::new(Code::InvalidTransition, format!("No step of {id} was interrupted."), hint));
        };
        if is_locked(checkpoint.file(step.number, "stdout")) {
            let kill =
                step.process_group.map(|group| format!(", or end it with `kill -- -{group}`")).unwrap_or_default();
            let message = format!("The process of step {} has outlived {id}, and is still running.", step.number);
            return Err(Error::new(Code::Busy, message, format!("Wait for it{kill}.")));
        }
        let (key, by, so_far) = (step.key.clone(), by.to_owned(), self.run_store.find(id)?.output_so_far(&step)?);
        checkpoint.append(match exit {
            Some(exit) => {
                let outcome = Outcome { exit, cause: Some(Cause::ReconciledBy(by)), ..so_far };
                Entry::Finished { key, outcome, at: Time::now() }
            }
            None => Entry::Retried { key, by },
        })?;
        checkpoint.discard_files(step.number);
        Ok(())
    }

    /// Works until the run ends or parks. It acts as the agent that began it, and where that one did.
    pub fn advance(self, here: &Environment, program: impl FnOnce(&Run) -> Result<Value>) -> Result<Value> {
        self.ensure_reconciled()?;
        let Header { id, directory, top, agent, syncs, .. } = self.header.clone();
        let mut env =
            if directory == here.directory { here.clone() } else { here.moved_to(&directory, top.as_deref()) };
        (env.agent, env.syncs) = (agent, syncs);
        let is_new = locked(&self.checkpoint).saved.is_empty();
        locked(&self.checkpoint).append(Entry::TakenUp { release: Some(RELEASE.to_owned()) })?;
        let run = Run::new(&env, &id, &self.checkpoint, String::new(), is_new);
        let outcome = match program(&run) {
            // Such as Ctrl-C, which may come at any point of a replay.
            Err(error) if !matches!(error.code, Code::TaskFailed | Code::Unproven) => {
                run.ensure_not_diverged().and(Err(error))
            }
            outcome => run.ensure_replayed().and(outcome),
        };
        let outcome = outcome.map_err(|error| {
            Error { hint: error.hint.replace("runs RUN`", &format!("runs {id}`")), ..error }.with("run", &id)
        });
        if !outcome.as_ref().is_err_and(|error| error.code.waits_for_a_person()) {
            self.end(outcome.clone())?;
        }
        outcome
    }
}
