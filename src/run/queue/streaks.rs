//! Noticing that a worker fails in the same way on one ticket after another. Pure.

use std::collections::{BTreeMap, HashSet};

use crate::format::Id;
use crate::run::engine::{Cause, Outcome};

/// This many like failures in a row are the worker's fault.
pub const STREAK: usize = 3;

#[derive(Clone, Debug)]
pub struct Failure {
    pub worker: String,
    ending: String,
    pub said: String,
    pub is_timeout: bool,
}

impl Failure {
    pub fn of(worker: &str, outcome: &Outcome) -> Option<Self> {
        let last_line = outcome.printed(200).lines().next_back().map(str::to_owned);
        (!outcome.passed()).then(|| Self {
            worker: worker.to_owned(),
            ending: outcome.ending(),
            is_timeout: outcome.cause == Some(Cause::TimedOut),
            said: last_line.unwrap_or_else(|| outcome.ending()),
        })
    }

    /// Times and the ids of requests differ each time.
    fn is_like(&self, other: &Self) -> bool {
        let words = |failure: &Self| {
            let words = failure
                .said
                .split_whitespace()
                .filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
            Vec::from_iter(words).join(" ")
        };
        self.worker == other.worker && self.ending == other.ending && words(self) == words(other)
    }
}

/// "In a row" goes by when tickets began. Quick failures end together, whatever runs between them.
#[derive(Default)]
pub struct Streaks {
    /// By the number of the start that ended so.
    failures: BTreeMap<usize, (Id, Failure)>,
    /// A ticket that fails again is to blame itself.
    excused: HashSet<Id>,
}

impl Streaks {
    /// Gives the tickets that this failure shows not to be at fault.
    pub fn add(&mut self, start: usize, id: Id, failure: &Failure) -> Vec<Id> {
        if self.excused.contains(&id) {
            return Vec::new();
        }
        let like_at = |start| {
            self.failures
                .get(&start)
                .filter(|(_, it)| it.is_like(failure))
                .map(|(id, _)| *id)
        };
        let mut row = vec![id];
        row.extend((0..start).rev().map_while(like_at));
        row.extend((start + 1..usize::MAX).map_while(like_at));
        self.failures.insert(start, (id, failure.clone()));

        if row.len() < STREAK {
            return Vec::new();
        }
        row.retain(|id| self.excused.insert(*id));
        row.sort();
        row
    }
}
