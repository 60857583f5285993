//! What the entries of a checkpoint add up to. Pure.

use std::collections::HashMap;

use anyhow::Context;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::entry::{Entry, RELEASE};
use super::request::{Decision, SavedRequest};
use super::step::Step;
use crate::error::{Code, Error, Result, RunHint};

#[derive(Default)]
pub struct SavedState {
    pub steps: Vec<Step>,
    requests: Vec<SavedRequest>,
    notes: HashMap<String, Value>,
    /// The index of each key's newest step.
    step_indexes: HashMap<String, usize>,
    /// The keys of the notes and steps, in the order in which they were first saved.
    pub(super) keys: Vec<String>,
    /// Whether another release wrote some of it.
    pub(super) has_other_release: bool,
    /// How the last replay left the checkpoint, if it did.
    pub(super) divergence: Option<String>,
}

impl SavedState {
    pub(super) fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::TakenUp { release } => {
                for request in &mut self.requests {
                    request.is_open = false;
                }
                self.has_other_release |= release.as_deref() != Some(RELEASE);
                self.divergence = None;
            }
            Entry::Diverged { how } => self.divergence = Some(how),
            Entry::Noted { key, value } => {
                self.keys.push(key.clone());
                self.notes.insert(key, value);
            }
            Entry::Dispatching {
                key,
                phase,
                what,
                input,
                is_repeatable,
                at,
            } => self.add_step(Step {
                number: self.steps.len() + 1,
                phase,
                what,
                input,
                started_at: at,
                ended_at: None,
                outcome: None,
                output_so_far: None,
                retried_by: None,
                key,
                process_group: None,
                is_repeatable,
            }),
            Entry::Started { key, process_group } => {
                if let Some(step) = self.step_mut(&key) {
                    step.process_group = Some(process_group);
                }
            }
            Entry::Finished { key, outcome, at } => {
                if let Some(step) = self.step_mut(&key) {
                    step.outcome = Some(outcome);
                    step.ended_at = Some(at);
                }
            }
            Entry::Retried { key, by } => {
                if let Some(step) = self.step_mut(&key) {
                    step.retried_by = Some(by);
                }
            }
            Entry::Asked { key, request, at } => match self.request_mut(&key) {
                Some(known) => known.is_open = true,
                None => self.requests.push(SavedRequest::new(key, request, at)),
            },
            Entry::Decided { key, decision } => {
                if let Some(request) = self.request_mut(&key) {
                    request.is_open = false;
                    request.decision = Some(decision);
                }
            }
        }
    }

    fn add_step(&mut self, step: Step) {
        let earlier_try = self.step_indexes.insert(step.key.clone(), self.steps.len());
        if earlier_try.is_none() {
            self.keys.push(step.key.clone());
        }
        self.steps.push(step);
    }

    fn step_mut(&mut self, key: &str) -> Option<&mut Step> {
        let index = *self.step_indexes.get(key)?;
        self.steps.get_mut(index)
    }

    fn request_mut(&mut self, key: &str) -> Option<&mut SavedRequest> {
        self.requests.iter_mut().find(|request| request.key == key)
    }

    pub(super) fn step(&self, key: &str) -> Option<&Step> {
        let index = *self.step_indexes.get(key)?;
        self.steps.get(index)
    }

    pub(super) fn step_in_doubt(&self) -> Option<&Step> {
        self.steps.iter().find(|step| step.is_in_doubt())
    }

    pub(super) fn note(&self, key: &str) -> Option<&Value> {
        self.notes.get(key)
    }

    /// Every note of this name that any branch has saved, in order.
    pub fn notes<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        let mut notes = Vec::new();
        for key in &self.keys {
            let is_named = key.rsplit(['/', '#']).nth(1) == Some(name);
            if is_named && let Some(value) = self.note(key) {
                notes.push(
                    T::deserialize(value)
                        .with_context(|| format!("The saved {key} cannot be read"))?,
                );
            }
        }
        Ok(notes)
    }

    pub(super) fn request(&self, key: &str) -> Option<&SavedRequest> {
        self.requests.iter().find(|request| request.key == key)
    }

    pub(super) fn decision(&self, key: &str) -> Option<&Decision> {
        self.request(key)?.decision.as_ref()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Every question and approval that the run has had.
    pub fn requests(&self, run: &str) -> Vec<SavedRequest> {
        let mut requests = self.requests.clone();
        for (number, request) in (1..).zip(&mut requests) {
            request.id = format!("{run}.{number}");
            request.run = run.to_owned();
        }
        requests
    }

    pub fn open_requests(&self, run: &str) -> Vec<SavedRequest> {
        let mut requests = self.requests(run);
        requests.retain(|request| request.is_open);
        requests
    }
}

pub(super) fn diverged(run: &str, how: &str) -> Error {
    let message = format!("{run} no longer follows its checkpoint, so it was stopped: {how}.");
    Error::new(
        Code::Interrupted,
        message,
        RunHint::CancelAndRestart {
            run: run.to_owned(),
        },
    )
}
