//! A run's checkpoint: a file that only grows, with one JSON object on each line.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::replay::Replay;
use super::request::{Request, Waiting};
use crate::error::{AtPath, Error, Result};
use crate::format::Time;
use crate::format::markdown::text;

const FILE: &str = "checkpoint.jsonl";
pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Where the keys of model APIs are. Their values are never saved.
pub const KEY_VARIABLES: [&str; 3] = ["RUNNRR_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"];

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(super) enum Entry {
    /// A process has begun to work on the run, so what it waited for is asked again if it still matters.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    /// The answer, or whether it was approved.
    pub value: Value,
    pub by: String,
    pub at: Time,
    pub reason: Option<String>,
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

/// What the entries add up to.
#[derive(Default)]
pub struct Saved {
    pub steps: Vec<Step>,
    requests: Vec<Waiting>,
    notes: Vec<(String, Value)>,
    /// The newest step and the note of each key.
    places: HashMap<String, usize>,
    /// The keys of the notes and steps, in the order in which they were first saved.
    pub(super) keys: Vec<String>,
    /// Whether another release wrote some of it.
    pub(super) has_other_release: bool,
    /// How the last replay left the checkpoint, if it did.
    pub(super) divergence: Option<String>,
}

pub(super) struct Checkpoint {
    file: File,
    folder: PathBuf,
    pub saved: Saved,
    pub replay: Replay,
}

pub fn without_keys(text: String) -> String {
    // A shorter value is a placeholder for a local server, and would match ordinary words.
    let keys = KEY_VARIABLES.iter().filter_map(|name| std::env::var(name).ok()).filter(|key| key.trim().len() >= 8);
    keys.fold(text, |text, key| text.replace(key.trim(), "[key removed]"))
}

impl Outcome {
    pub fn success(stdout: impl Into<String>) -> Self {
        Self { stdout: stdout.into(), ..Self::default() }
    }

    pub fn failure(exit: i32, stderr: impl Into<String>) -> Self {
        Self { exit, stderr: stderr.into(), ..Self::default() }
    }

    pub fn passed(&self) -> bool {
        self.exit == 0
    }

    pub(super) fn without_keys(self) -> Self {
        Self { stdout: without_keys(self.stdout), stderr: without_keys(self.stderr), ..self }
    }

    /// The end of all that it printed.
    pub fn printed(&self, limit: usize) -> String {
        text::tail(format!("{}\n{}", self.stdout.trim_end(), self.stderr.trim_end()).trim(), limit)
    }

    /// Such as "exited with 2".
    pub fn ending(&self) -> String {
        match &self.cause {
            None => format!("exited with {}", self.exit),
            Some(Cause::NotStarted) => "could not be started".to_owned(),
            Some(Cause::TimedOut) => "timed out".to_owned(),
            Some(Cause::Signalled) => format!("was ended by signal {}", self.exit - 128),
            Some(Cause::ReconciledBy(who)) => {
                format!("was interrupted, and {who} called it {}", if self.passed() { "done" } else { "failed" })
            }
        }
    }
}

impl Step {
    /// Whether its effect may or may not have happened.
    pub fn is_in_doubt(&self) -> bool {
        self.outcome.is_none() && !self.is_repeatable && self.retried_by.is_none()
    }
}

impl Saved {
    /// Also gives the length of the whole lines. A crash can leave part of one more, which never took effect.
    pub(super) fn read(folder: &Path) -> Result<(Self, usize)> {
        let (path, mut saved) = (folder.join(FILE), Self::default());
        let bytes = fs::read(&path).at(&path)?;
        let length = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        for entry in serde_json::Deserializer::from_slice(&bytes[..length]).into_iter() {
            saved.apply(entry.map_err(|cause| Error::io(&path, cause))?);
        }
        Ok((saved, length))
    }

    fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::TakenUp { release } => {
                self.requests.iter_mut().for_each(|request| request.is_open = false);
                self.has_other_release |= release.as_deref() != Some(RELEASE);
                self.divergence = None;
            }
            Entry::Diverged { how } => self.divergence = Some(how),
            Entry::Noted { key, value } => {
                self.keys.push(key.clone());
                self.places.insert(format!("note {key}"), self.notes.len());
                self.notes.push((key, value));
            }
            Entry::Dispatching { key, phase, what, input, is_repeatable, at: started_at } => {
                if self.places.insert(key.clone(), self.steps.len()).is_none() {
                    self.keys.push(key.clone());
                }
                let (number, ended_at, outcome, retried_by) = (self.steps.len() + 1, None, None, None);
                let (process_group, output_so_far) = (None, None);
                self.steps.push(Step {
                    number,
                    phase,
                    what,
                    input,
                    started_at,
                    ended_at,
                    outcome,
                    output_so_far,
                    retried_by,
                    key,
                    process_group,
                    is_repeatable,
                });
            }
            Entry::Started { key, process_group } => self.change(&key, |step| step.process_group = Some(process_group)),
            Entry::Finished { key, outcome, at } => {
                self.change(&key, |step| (step.outcome, step.ended_at) = (Some(outcome), Some(at)));
            }
            Entry::Retried { key, by } => self.change(&key, |step| step.retried_by = Some(by)),
            Entry::Asked { key, request, at } => match self.requests.iter_mut().find(|known| known.key == key) {
                Some(known) => known.is_open = true,
                None => self.requests.push(Waiting::new(key, request, at)),
            },
            Entry::Decided { key, decision } => {
                let asked = self.requests.iter_mut().find(|known| known.key == key);
                asked.into_iter().for_each(|asked| (asked.is_open, asked.decision) = (false, Some(decision.clone())));
            }
        }
    }

    fn change(&mut self, key: &str, change: impl FnOnce(&mut Step)) {
        if let Some(place) = self.places.get(key) {
            change(&mut self.steps[*place]);
        }
    }

    pub(super) fn step(&self, key: &str) -> Option<&Step> {
        self.places.get(key).map(|place| &self.steps[*place])
    }

    pub(super) fn note(&self, key: &str) -> Option<&Value> {
        self.places.get(&format!("note {key}")).map(|place| &self.notes[*place].1)
    }

    /// Every note of this name that any branch has saved, in order.
    pub fn notes<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        let is_named = move |key: &str| key.rsplit(['/', '#']).nth(1) == Some(name);
        self.notes
            .iter()
            .filter(move |(key, _)| is_named(key))
            .map(|(key, value)| Ok(T::deserialize(value).with_context(|| format!("The saved {key} cannot be read"))?))
            .collect()
    }

    pub(super) fn request(&self, key: &str) -> Option<&Waiting> {
        self.requests.iter().find(|request| request.key == key)
    }

    pub(super) fn decision(&self, key: &str) -> Option<&Decision> {
        self.request(key)?.decision.as_ref()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// Every question and approval that the run has had.
    pub fn requests(&self, run: &str) -> Vec<Waiting> {
        let named = |(number, it): (usize, &Waiting)| Waiting {
            id: format!("{run}.{number}"),
            run: run.to_owned(),
            ..it.clone()
        };
        (1..).zip(&self.requests).map(named).collect()
    }

    pub fn waiting(&self, run: &str) -> Vec<Waiting> {
        self.requests(run).into_iter().filter(|request| request.is_open).collect()
    }
}

impl Checkpoint {
    pub fn create(folder: &Path) -> Result<()> {
        File::create(folder.join(FILE)).map(drop).at(folder)
    }

    /// For the process that holds the run's lock.
    pub fn open(folder: &Path) -> Result<Self> {
        let (saved, length) = Saved::read(folder)?;
        let file = File::options().append(true).open(folder.join(FILE)).at(folder)?;
        file.set_len(length as u64).at(folder)?;
        Ok(Self { file, folder: folder.to_owned(), replay: Replay::new(&saved.keys), saved })
    }

    pub fn append(&mut self, entry: Entry) -> Result<()> {
        let line = without_keys(format!("{}\n", serde_json::json!(entry)));
        let length = self.file.metadata().at(&self.folder)?.len();
        self.file.write_all(line.as_bytes()).inspect_err(|_| _ = self.file.set_len(length)).at(&self.folder)?;
        // Losing any other entry to a power cut repeats no effect.
        if matches!(entry, Entry::Dispatching { is_repeatable: false, .. } | Entry::Decided { .. }) {
            self.file.sync_data().at(&self.folder)?;
        }
        self.saved.apply(entry);
        Ok(())
    }

    pub fn file(&self, step: usize, name: &str) -> PathBuf {
        step_file(&self.folder, step, name)
    }

    pub fn discard_files(&self, step: usize) {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let own = files.filter(|file| file.file_name().to_string_lossy().starts_with(&format!("{step}.")));
        own.for_each(|file| _ = fs::remove_file(file.path()));
    }
}

pub(super) fn step_file(folder: &Path, step: usize, name: &str) -> PathBuf {
    folder.join(format!("{step}.{name}"))
}
