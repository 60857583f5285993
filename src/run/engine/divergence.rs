//! Stopping a run that does not go the way of its checkpoint.

use serde_json::json;

use super::entry::Entry;
use super::replay::added_key;
use super::request::Request;
use super::run::Run;
use super::saved::diverged;
use super::secrets::without_keys;
use super::step::{Effect, Step};
use crate::error::{Error, Result};

/// What is saved has lost the keys of model APIs.
fn differs(saved: &str, now: &str) -> bool {
    without_keys(saved.to_owned()) != without_keys(now.to_owned())
}

impl Run<'_> {
    /// Stops every branch of the run, which stays open until a person cancels it.
    pub(super) fn diverge(&self, how: String) -> Error {
        let error = diverged(self.id, &how);
        match self.save(Entry::Diverged { how }) {
            Ok(()) => error,
            Err(unsaved) => unsaved,
        }
    }

    pub fn ensure_not_diverged(&self) -> Result<()> {
        match &self.checkpoint().saved.divergence {
            Some(how) => Err(diverged(self.id, how)),
            None => Ok(()),
        }
    }

    /// For a run or a branch that has come to its end: the checkpoint must not go on.
    pub fn ensure_replayed(&self) -> Result<()> {
        self.ensure_not_diverged()?;
        let left = self
            .checkpoint()
            .replay
            .next_in(&self.scope)
            .map(str::to_owned);
        match left {
            Some(key) => Err(self.diverge(format!("it ended before the saved {key}"))),
            None => Ok(()),
        }
    }

    /// The key must be the one that is saved next, unless nothing more is saved.
    pub(super) fn ensure_in_order(&self, key: &str) -> Result<()> {
        self.ensure_not_diverged()?;
        let passed = self.checkpoint().replay.pass(key);
        passed.map_err(|expected| {
            self.diverge(format!("it came to {key}, where {expected} is saved"))
        })
    }

    /// Whether this is a kind of note that the release which began the run did not make yet.
    pub(super) fn is_added_note(&self, key: &str) -> bool {
        let checkpoint = self.checkpoint();
        if checkpoint.saved.note(&added_key(key)).is_some() {
            return true;
        }
        let is_replaying = checkpoint.replay.next_in(&self.scope).is_some();
        is_replaying && checkpoint.saved.has_other_release && checkpoint.replay.is_new_kind(key)
    }

    /// Whether the checkpoint has more for this branch. A note that a later release has added asks
    /// this, so as to go the way that the run went without it.
    pub fn is_replaying(&self) -> bool {
        self.checkpoint().replay.next_in(&self.scope).is_some()
    }

    /// Another release may word a prompt otherwise, so then only the command counts.
    pub(super) fn ensure_same_effect(&self, step: &Step, effect: &Effect) -> Result<()> {
        let number = step.number;
        if differs(&step.what, effect.what) {
            return Err(self.diverge(format!(
                "step {number} was `{}`, and is now `{}`",
                step.what, effect.what
            )));
        }

        let has_other_release = self.checkpoint().saved.has_other_release;
        if !has_other_release && differs(&step.input, effect.input) {
            return Err(self.diverge(format!("step {number} is now given something else")));
        }
        Ok(())
    }

    pub(super) fn ensure_same_request(&self, key: &str, request: &Request) -> Result<()> {
        let saved = self.checkpoint().saved.request(key).cloned();
        if let Some(saved) = saved
            && differs(
                &json!(saved.request).to_string(),
                &json!(request).to_string(),
            )
        {
            return Err(self.diverge(format!("{key} now asks something else")));
        }
        Ok(())
    }
}
