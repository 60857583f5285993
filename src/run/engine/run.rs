//! A run's way to the world: notes, steps and branches, each saved in the checkpoint.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::checkpoint::Checkpoint;
use super::entry::Entry;
use super::environment::Environment;
use super::mutex::locked;
use super::outcome::Outcome;
use super::replay::added_key;
use super::saved::SavedState;
use super::step::Effect;
use super::strays::Tag;
use crate::error::{Result, RunHint};
use crate::format::Time;
use crate::format::{RunUsage, Usage};

/// One line of a run: all of it, or one of several branches that go on at once.
pub struct Run<'a> {
    pub env: &'a Environment,
    pub id: &'a str,
    checkpoint: &'a Mutex<Checkpoint>,
    /// What this branch's keys start with.
    pub(super) scope: String,
    /// Keys count by name, so that a later release can add a kind of note and still take up this
    /// one's runs.
    counts: RefCell<HashMap<String, usize>>,
    is_live: Cell<bool>,
    /// What steps have used since it was last taken.
    usage: RefCell<Usage>,
}

/// A step that is saved as `dispatching` and may now happen.
pub struct Dispatch<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) key: String,
    number: usize,
}

impl Dispatch<'_> {
    /// A path in the run's folder, which is removed when the step ends.
    pub fn file(&self, name: &str) -> PathBuf {
        self.run.checkpoint().step_file(self.number, name)
    }

    pub fn env(&self) -> &Environment {
        self.run.env
    }

    pub(super) fn tag(&self) -> Tag {
        Tag::of_step(&self.run.checkpoint().folder, self.number)
    }
}

impl<'a> Run<'a> {
    pub(super) fn new(
        env: &'a Environment,
        id: &'a str,
        checkpoint: &'a Mutex<Checkpoint>,
        scope: String,
        is_live: bool,
    ) -> Self {
        Self {
            env,
            id,
            checkpoint,
            scope,
            counts: RefCell::default(),
            is_live: Cell::new(is_live),
            usage: RefCell::default(),
        }
    }

    pub(super) fn checkpoint(&self) -> MutexGuard<'_, Checkpoint> {
        locked(self.checkpoint)
    }

    pub(super) fn next_key(&self, name: &str) -> String {
        let mut counts = self.counts.borrow_mut();
        let count = counts.entry(name.to_owned()).or_default();
        *count += 1;
        format!("{}{name}#{count}", self.scope)
    }

    pub(super) fn save(&self, entry: Entry) -> Result<()> {
        self.checkpoint().append(entry)
    }

    /// Tells whoever is watching, unless this is an earlier part of the run being gone through
    /// again.
    pub fn say(&self, line: &str) {
        if self.is_live() {
            self.env.say(line);
        }
    }

    /// Like [`Self::say`], for what is a result and not progress.
    pub fn print(&self, line: &str) {
        self.print_with_hint(line, None);
    }

    pub fn print_with_hint(&self, line: &str, hint: Option<RunHint>) {
        if self.is_live()
            && let Some(printer) = &self.env.printer
        {
            printer(line, hint);
        }
    }

    /// Whether the last step has just happened, and was not answered from the checkpoint.
    pub fn is_live(&self) -> bool {
        self.is_live.get()
    }

    /// Looks at the world, or changes it in a way that can be repeated, and remembers the answer.
    pub fn note<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        look: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let mut key = self.next_key(name);
        let is_added = self.is_added_note(&key);
        if is_added {
            self.ensure_not_diverged()?;
            key = added_key(&key);
        } else {
            self.ensure_in_order(&key)?;
        }

        let known = self.checkpoint().saved.note(&key).cloned();
        if let Some(value) = known {
            let unfit = |cause| self.diverge(format!("the saved {key} does not fit: {cause}"));
            return serde_json::from_value(value).map_err(unfit);
        }

        if !is_added {
            self.is_live.set(true);
        }
        let value = look()?;
        self.save(Entry::Noted {
            key,
            value: json!(value),
        })?;
        Ok(value)
    }

    /// Saves a note whenever it is called, outside the order in which the run is gone through
    /// again.
    pub fn note_aside(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let mut checkpoint = self.checkpoint();
        let count = checkpoint.saved.notes::<Value>(name)?.len();
        checkpoint.append(Entry::Noted {
            key: format!("aside/{name}#{count}"),
            value: json!(value),
        })
    }

    pub fn with_saved<T>(&self, look: impl FnOnce(&SavedState) -> T) -> T {
        look(&self.checkpoint().saved)
    }

    /// Makes an effect happen at most once.
    pub fn step(
        &self,
        effect: Effect,
        act: impl FnOnce(&Dispatch) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let key = self.next_key(effect.phase);
        if let Some(outcome) = self.saved_outcome(&key, &effect)? {
            return Ok(outcome);
        }

        self.is_live.set(true);
        self.env.ensure_not_stopped()?;
        if let Some(supervisor) = &self.env.supervisor {
            supervisor.enter_phase(effect.phase);
        }
        let dispatch = self.dispatch(key, effect)?;
        let result = act(&dispatch);

        // An effect that could not be carried out has an outcome too, so that nobody is asked to
        // reconcile it.
        let outcome = match &result {
            Ok(outcome) => outcome.clone().without_keys(),
            Err(error) => Outcome::failure(1, error.to_string()).without_keys(),
        };
        self.save(Entry::Finished {
            key: dispatch.key,
            outcome: outcome.clone(),
            at: Time::now(),
        })?;
        self.checkpoint().discard_step_files(dispatch.number);
        if let Some(usage) = &outcome.usage {
            self.usage.borrow_mut().add(usage);
            if let Some(supervisor) = &self.env.supervisor {
                supervisor.add_usage(usage);
            }
        }

        self.env.ensure_not_stopped()?;
        result?;
        Ok(outcome)
    }

    /// What this branch's steps have used since the last time. A replay uses nothing.
    pub fn take_usage(&self) -> Option<RunUsage> {
        let usage = self.usage.take();
        let at = self.checkpoint().saved.steps.first()?.started_at;
        (!usage.is_empty()).then(|| RunUsage {
            run: self.id.to_owned(),
            at,
            usage,
        })
    }

    fn saved_outcome(&self, key: &str, effect: &Effect) -> Result<Option<Outcome>> {
        self.ensure_in_order(key)?;
        let saved = self.checkpoint().saved.step(key).cloned();
        let Some(step) = saved else { return Ok(None) };

        self.ensure_same_effect(&step, effect)?;
        if step.is_in_doubt() {
            return Err(step.interrupted(self.id));
        }
        Ok(step.outcome)
    }

    fn dispatch(&self, key: String, effect: Effect) -> Result<Dispatch<'_>> {
        let mut checkpoint = self.checkpoint();
        checkpoint.append(Entry::Dispatching {
            key: key.clone(),
            phase: effect.phase.to_owned(),
            what: effect.what.to_owned(),
            input: effect.input.to_owned(),
            is_repeatable: effect.is_repeatable,
            at: Time::now(),
        })?;
        Ok(Dispatch {
            run: self,
            key,
            number: checkpoint.saved.steps.len(),
        })
    }

    /// Does `work` for each item, at most `width` at once. All are tried, and the gravest error is
    /// the result.
    pub fn each<T: Sync>(
        &self,
        items: &[T],
        width: usize,
        work: impl Fn(&Run, &T) -> Result<()> + Sync,
    ) -> Result<()> {
        let Self {
            env,
            id,
            checkpoint,
            ..
        } = self;
        let scope = self.next_key("branch");
        let is_live = self.is_live();
        let queue = Mutex::new(items.iter().enumerate());
        let errors = Mutex::new(Vec::new());

        let take_item = || locked(&queue).next();
        let work_through_queue = || {
            while let Some((index, item)) = take_item() {
                let branch = Run::new(env, id, checkpoint, format!("{scope}.{index}/"), is_live);
                let result = work(&branch, item).and_then(|()| branch.ensure_replayed());
                if let Err(error) = result {
                    locked(&errors).push((index, error));
                }
            }
        };
        std::thread::scope(|threads| {
            for _ in 0..width.min(items.len()) {
                threads.spawn(work_through_queue);
            }
        });

        self.ensure_not_diverged()?;
        let errors = std::mem::take(&mut *locked(&errors));
        let gravest = errors
            .into_iter()
            .min_by_key(|(index, error)| (error.code.waits_for_a_person(), *index));
        match gravest {
            Some((_, error)) => Err(error),
            None => Ok(()),
        }
    }
}
