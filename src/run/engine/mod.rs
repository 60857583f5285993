//! The one engine behind every kind of run.
//!
//! A run is an ordinary function that reaches the world only through [`Run`], which saves each answer in a checkpoint.
//! To take a run up, any process calls the function again from its start: what is saved is answered from the
//! checkpoint, and the rest happens. So the function must decide from those answers alone. If it asks for anything
//! else than what is saved next, the run stops.

mod checkpoint;
mod environment;
pub mod files;
pub mod git;
pub mod http;
mod process;
mod replay;
mod request;
mod run_store;
pub mod state;
pub mod substitution;
pub mod trust;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::checkpoint::{Cause, Decision, Outcome, Saved, Step, without_keys};
use self::checkpoint::{Checkpoint, Entry};
pub use self::environment::{Environment, replace_file};
pub use self::process::{Process, catch_signals, ensure_not_stopped, patiently, pause};
pub use self::request::{Question, Request, Waiting};
pub use self::run_store::{Held, Record, RunStatus, RunStore};
use self::trust::Grant;
use crate::error::{Code, Error, Result};
use crate::format::Time;

/// Set for every process that a run starts.
pub const RUN_VARIABLE: &str = "RUNNRR_RUN";

/// One line of a run: all of it, or one of several branches that go on at once.
pub struct Run<'a> {
    pub env: &'a Environment,
    pub id: &'a str,
    checkpoint: &'a Mutex<Checkpoint>,
    /// What this branch's keys start with.
    scope: String,
    /// Keys count by name, so that a later release can add a kind of step and still take up this one's runs.
    counts: RefCell<HashMap<String, usize>>,
    is_live: Cell<bool>,
}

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

/// A step that is saved as `dispatching` and may now happen.
pub struct Dispatch<'a> {
    run: &'a Run<'a>,
    key: String,
    number: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, serde::Deserialize)]
pub enum Verdict {
    Allowed,
    Denied(Decision),
    /// What asked for it has changed or gone.
    Withdrawn,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A note that is added in the middle of a replay is saved outside the order.
fn added_key(key: &str) -> String {
    format!("aside/added/{key}")
}

impl<'a> Run<'a> {
    fn new(env: &'a Environment, id: &'a str, checkpoint: &'a Mutex<Checkpoint>, scope: String, is_live: bool) -> Self {
        Self { env, id, checkpoint, scope, counts: RefCell::default(), is_live: Cell::new(is_live) }
    }

    fn key(&self, name: &str) -> String {
        let count = *self.counts.borrow_mut().entry(name.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        format!("{}{name}#{count}", self.scope)
    }

    fn save(&self, entry: Entry) -> Result<()> {
        locked(self.checkpoint).append(entry)
    }

    /// Stops every branch of the run, which stays open until a person cancels it.
    fn diverge(&self, how: String) -> Error {
        let error = request::diverged(self.id, &how);
        match self.save(Entry::Diverged { how }) {
            Ok(()) => error,
            Err(unsaved) => unsaved,
        }
    }

    pub fn ensure_not_diverged(&self) -> Result<()> {
        match &locked(self.checkpoint).saved.divergence {
            Some(how) => Err(request::diverged(self.id, how)),
            None => Ok(()),
        }
    }

    /// For a run or a branch that has come to its end: the checkpoint must not go on.
    pub fn ensure_replayed(&self) -> Result<()> {
        self.ensure_not_diverged()?;
        let left = locked(self.checkpoint).replay.next_in(&self.scope).map(str::to_owned);
        match left {
            Some(key) => Err(self.diverge(format!("it ended before the saved {key}"))),
            None => Ok(()),
        }
    }

    /// The key must be the one that is saved next, unless nothing more is saved.
    fn ensure_in_order(&self, key: &str) -> Result<()> {
        self.ensure_not_diverged()?;
        let passed = locked(self.checkpoint).replay.pass(key);
        passed.map_err(|expected| self.diverge(format!("it came to {key}, where {expected} is saved")))
    }

    /// Whether this is a kind of note that the release which began the run did not make yet.
    fn is_added_note(&self, key: &str) -> bool {
        let checkpoint = locked(self.checkpoint);
        if checkpoint.saved.note(&added_key(key)).is_some() {
            return true;
        }
        let is_replaying = checkpoint.replay.next_in(&self.scope).is_some();
        is_replaying && checkpoint.saved.has_other_release && checkpoint.replay.is_new_kind(key)
    }

    /// Another release may word a prompt otherwise, so then only the command counts.
    fn ensure_same_effect(&self, step: &Step, effect: &Effect) -> Result<()> {
        let differs = |saved: &str, now: &str| without_keys(saved.to_owned()) != without_keys(now.to_owned());
        let number = step.number;
        if differs(&step.what, effect.what) {
            return Err(self.diverge(format!("step {number} was `{}`, and is now `{}`", step.what, effect.what)));
        }

        let has_other_release = locked(self.checkpoint).saved.has_other_release;
        if !has_other_release && differs(&step.input, effect.input) {
            return Err(self.diverge(format!("step {number} is now given something else")));
        }
        Ok(())
    }

    /// Tells whoever is watching, unless this is an earlier part of the run being gone through again.
    pub fn say(&self, line: &str) {
        if self.is_live.get() {
            self.env.say(line);
        }
    }

    /// Like [`Self::say`], for what is a result and not progress.
    pub fn print(&self, line: &str) {
        self.env.printer.iter().filter(|_| self.is_live.get()).for_each(|printer| printer(line));
    }

    /// Whether the last step has just happened, and was not answered from the checkpoint.
    pub fn is_live(&self) -> bool {
        self.is_live.get()
    }

    /// Looks at the world, or changes it in a way that can be repeated, and remembers the answer.
    pub fn note<T: Serialize + DeserializeOwned>(&self, name: &str, look: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut key = self.key(name);
        let is_added = self.is_added_note(&key);
        if is_added {
            self.ensure_not_diverged()?;
            key = added_key(&key);
        } else {
            self.ensure_in_order(&key)?;
        }

        let known = locked(self.checkpoint).saved.note(&key).cloned();
        if let Some(value) = known {
            let unfit = |cause| self.diverge(format!("the saved {key} does not fit: {cause}"));
            return serde_json::from_value(value).map_err(unfit);
        }

        if !is_added {
            self.is_live.set(true);
        }
        let value = look()?;
        self.save(Entry::Noted { key, value: serde_json::json!(value) })?;
        Ok(value)
    }

    /// Saves a note whenever it is called, outside the order in which the run is gone through again.
    pub fn note_aside(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let mut checkpoint = locked(self.checkpoint);
        let key = format!("aside/{name}#{}", checkpoint.saved.notes::<serde_json::Value>(name)?.len());
        checkpoint.append(Entry::Noted { key, value: serde_json::json!(value) })
    }

    pub fn with_saved<T>(&self, look: impl FnOnce(&Saved) -> T) -> T {
        look(&locked(self.checkpoint).saved)
    }

    /// Makes an effect happen at most once.
    pub fn step(&self, effect: Effect, act: impl FnOnce(&Dispatch) -> Result<Outcome>) -> Result<Outcome> {
        let key = self.key(effect.phase);
        self.ensure_in_order(&key)?;
        let saved = locked(self.checkpoint).saved.step(&key).cloned();
        if let Some(step) = saved {
            self.ensure_same_effect(&step, &effect)?;
            if step.is_in_doubt() {
                return Err(request::interrupted(self.id, &step));
            }
            if let Some(outcome) = step.outcome {
                return Ok(outcome);
            }
        }
        self.is_live.set(true);
        ensure_not_stopped()?;
        let Effect { phase, what, input, is_repeatable } = effect;
        let [phase, what, input] = [phase, what, input].map(str::to_owned);
        let number = {
            let mut checkpoint = locked(self.checkpoint);
            checkpoint.append(Entry::Dispatching {
                key: key.clone(),
                phase,
                what,
                input,
                is_repeatable,
                at: Time::now(),
            })?;
            checkpoint.saved.steps.len()
        };
        let outcome = act(&Dispatch { run: self, key: key.clone(), number });
        // An effect that could not be carried out has an outcome too, so that nobody is asked to reconcile it.
        let saved = outcome.clone().unwrap_or_else(|error| Outcome::failure(1, error.to_string())).without_keys();
        self.save(Entry::Finished { key, outcome: saved.clone(), at: Time::now() })?;
        locked(self.checkpoint).discard_files(number);
        ensure_not_stopped().and(outcome).map(|_| saved)
    }

    /// Parks the run, unless someone has decided this request.
    fn decided(&self, key: &str, request: Request) -> Result<Decision> {
        let asked = locked(self.checkpoint).saved.request(key).cloned();
        let text = |request: &Request| without_keys(serde_json::json!(request).to_string());
        if asked.is_some_and(|asked| text(&asked.request) != text(&request)) {
            return Err(self.diverge(format!("{key} now asks something else")));
        }
        let mut checkpoint = locked(self.checkpoint);
        if let Some(decision) = checkpoint.saved.decision(key) {
            return Ok(decision.clone());
        }
        checkpoint.append(Entry::Asked { key: key.to_owned(), request, at: Time::now() })?;
        Err(checkpoint
            .saved
            .waiting(self.id)
            .iter()
            .find(|it| it.key == key)
            .map_or_else(process::stopped, Waiting::refusal))
    }

    /// The policy for text that anyone could have written: it needs the allow-list, or a person.
    pub fn permit(&self, grant: &Grant, why: &str, is_current: impl FnOnce() -> Result<bool>) -> Result<Verdict> {
        let key = self.key(&format!("approval-{:.16}", grant.digest()));
        self.note("permit", || {
            if !is_current()? {
                return Ok(Verdict::Withdrawn);
            } else if locked(self.checkpoint).saved.decision(&key).is_none() && trust::allows(self.env, grant)? {
                return Ok(Verdict::Allowed);
            }
            let decision = self.decided(&key, Request::Approval { grant: grant.clone(), why: why.to_owned() })?;
            Ok(if decision.value == true { Verdict::Allowed } else { Verdict::Denied(decision) })
        })
    }

    /// A person's answer, or `None` if the question has changed or gone.
    pub fn ask(&self, question: &Question, is_current: impl FnOnce() -> Result<bool>) -> Result<Option<Decision>> {
        let key = self.key("question");
        question.validator().map(drop)?;
        self.note("answer", || {
            is_current()?.then(|| self.decided(&key, Request::Question(question.clone()))).transpose()
        })
    }

    /// Does `work` for each item, at most `width` at once. All are tried, and the gravest error is the result.
    pub fn each<T: Sync>(&self, items: &[T], width: usize, work: impl Fn(&Run, &T) -> Result<()> + Sync) -> Result<()> {
        let (scope, is_live, queue) = (self.key("branch"), self.is_live.get(), Mutex::new(items.iter().enumerate()));
        let (Self { env, id, checkpoint, .. }, errors) = (self, Mutex::new(Vec::new()));
        let drain = || {
            while let Some((index, item)) = { locked(&queue).next() } {
                let branch = Run::new(env, id, checkpoint, format!("{scope}.{index}/"), is_live);
                let outcome = work(&branch, item).and_then(|()| branch.ensure_replayed());
                locked(&errors).extend(outcome.err().map(|error| (index, error)));
            }
        };
        std::thread::scope(|threads| (0..width.min(items.len())).for_each(|_| drop(threads.spawn(drain))));
        self.ensure_not_diverged()?;
        let errors = std::mem::take(&mut *locked(&errors)).into_iter();
        errors
            .min_by_key(|(index, error)| (error.code.waits_for_a_person(), *index))
            .map_or(Ok(()), |(_, error)| Err(error))
    }
}

impl Dispatch<'_> {
    /// A path in the run's folder, which is removed when the step ends.
    pub fn file(&self, name: &str) -> PathBuf {
        locked(self.run.checkpoint).file(self.number, name)
    }
}

impl Verdict {
    /// Whether to go on. A denial is an error.
    pub fn allows(self, what: &str) -> Result<bool> {
        let Self::Denied(Decision { by, reason, .. }) = self else { return Ok(self == Self::Allowed) };
        let message = format!(
            "{by} denied `{what}`{}",
            reason.map_or(".".to_owned(), |reason| format!(": {}.", reason.trim_end_matches('.')))
        );
        Err(Error::new(Code::Denied, message, "Change or remove the command, then run it again."))
    }
}
