//! One conversation with a remote: fetching, and pushing until the push is taken.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;

use super::pace::{LONGEST_REST, Race};
use crate::error::{Code, Error, Result, StorageHint};
use crate::format::{Id, Span, Time};
use crate::git::{Lock, ObjectId, Store, WRITERS};
use crate::progress::{self, Wait};
use crate::workspace::Workspace;
use crate::workspace::audit::{Remedy, Violation};
use crate::workspace::sync::{Remote, StoredClash};

/// How long other clones may keep winning, unless `runnrr.syncTimeout` says otherwise.
const USUAL_PATIENCE: Span = Span::seconds(300);
/// So many races are run even if each takes that long.
const FEWEST_RACES: u32 = 3;
/// Holds the time before which this clone does not push again, in microseconds.
const RESTS_UNTIL: &str = "rests-until";

#[derive(Clone, Copy, Debug, Default)]
pub struct SyncOptions<'a> {
    pub remote: Option<&'a str>,
    pub remedy: Remedy,
    pub adopt: bool,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Synced {
    pub remote: String,
    pub received: usize,
    pub sent: usize,
    pub merged: bool,
    pub clashes: Vec<StoredClash>,
    pub reopened: Vec<Id>,
    pub repaired: Vec<Violation>,
    /// Old and new ids, after `--adopt`.
    pub renamed: BTreeMap<Id, Id>,
    /// The ref that keeps the history from before `--adopt`.
    pub backup: Option<String>,
}

/// One conversation with a remote.
pub(super) struct Exchange<'a> {
    pub workspace: &'a Workspace,
    pub remote: Remote<'a>,
    pub guard: Lock,
    pub options: SyncOptions<'a>,
    /// The remote's tip at the last fetch or push.
    pub theirs: Option<ObjectId>,
    /// A merge that reaches the branch only if the remote takes it. If not, another is made.
    pub merge: Option<ObjectId>,
    began: Instant,
    patience: Span,
    race: Race,
    _told: Wait,
    /// Refusals in a row that no other push explains.
    refusals: u32,
    pub report: Synced,
    /// The report without what that merge brings.
    pub settled: Synced,
}

/// Whether a conversation is sure to push.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Sync,
    Propose,
}

fn patience(store: &Store) -> Result<Span> {
    let Some(typed) = store.config("runnrr.syncTimeout") else {
        return Ok(USUAL_PATIENCE);
    };
    typed.parse().map_err(|error: Error| Error {
        message: format!("runnrr.syncTimeout: {}", error.message),
        ..error
    })
}

/// Leaves the remote to the others for as long as the last win asked.
fn rest(store: &Store) {
    // There is none before the first push, and a damaged one only costs the others a turn.
    let text = fs::read_to_string(store.shared_file(RESTS_UNTIL)).unwrap_or_default();
    let left = text.parse().unwrap_or(0) - Time::now().micros();
    std::thread::sleep(Duration::from_micros(left.try_into().unwrap_or(0)).min(LONGEST_REST));
}

impl<'a> Exchange<'a> {
    pub(super) fn open(
        workspace: &'a Workspace,
        options: SyncOptions<'a>,
        purpose: Purpose,
    ) -> Result<Self> {
        let store = &workspace.store;
        let remote = Remote::required(store, options.remote)?;
        let patience = patience(store)?;
        let guard = remote.guard()?;
        let began = Instant::now();
        let told = progress::long_wait(format!(
            "Still syncing: '{}' is slow, or other clones push first. They get {patience} at most.",
            remote.name
        ));

        let last_seen = remote.last_seen()?;
        if purpose == Purpose::Propose || store.tip()? != last_seen {
            rest(store);
        }
        let theirs = remote.fetch(&guard)?;
        let report = Synced {
            remote: remote.name.clone(),
            ..Synced::default()
        };
        Ok(Self {
            workspace,
            remote,
            guard,
            options,
            theirs,
            merge: None,
            began,
            patience,
            race: Race {
                has_company: theirs != last_seen,
                ..Race::default()
            },
            _told: told,
            refusals: 0,
            settled: report.clone(),
            report,
        })
    }

    /// Pushes a commit. `false` means that it has to be tried again on what the remote has now.
    pub(super) fn offer(&mut self, commit: ObjectId) -> Result<bool> {
        let pushing = Instant::now();
        let pushed = self.remote.push(&self.guard, commit);
        self.race.push = self.race.push.max(pushing.elapsed());
        self.race.waited = self.began.elapsed();
        let Err(refusal) = pushed else {
            self.theirs = Some(commit);
            self.note_pushed(commit);
            return Ok(true);
        };

        std::thread::sleep(self.race.pause_after_loss(fastrand::f64()));
        let before = self.theirs;
        self.theirs = self.remote.fetch(&self.guard)?;
        // The push may have arrived although its answer did not.
        if let Some(theirs) = self.theirs
            && self.workspace.store.is_ancestor(commit, theirs)?
        {
            self.note_pushed(commit);
            return Ok(true);
        }

        if self.theirs == before {
            self.refusals += 1;
        } else {
            self.refusals = 0;
        }
        // A push that met the server's ref lock is refused before the winner's is visible.
        let allowed = if refusal.message.contains("cannot lock") {
            20
        } else {
            0
        };
        if self.refusals > allowed {
            return Err(refusal);
        }
        self.race.losses += 1;
        if self.race.losses >= FEWEST_RACES && self.race.waited > self.patience.duration() {
            let message = format!("Other clones kept pushing first for {}.", self.patience);
            return Err(Error::new(Code::Busy, message, StorageHint::CrowdedRemote));
        }
        Ok(false)
    }

    /// The push has happened, and nothing here may report it as failed.
    fn note_pushed(&self, commit: ObjectId) {
        let store = &self.workspace.store;
        let rest = self.race.rest_after_win(fastrand::f64());
        let until = Time::now().micros() + rest.as_micros() as i64;
        let path = store.shared_file(RESTS_UNTIL);
        // Without this file the clone only rests less.
        let _ = fs::write(&path, until.to_string());
        store.share(&path);
        let lock = store.lock_to_write(WRITERS);
        if let Err(unnoted) = lock.and_then(|lock| self.remote.accept(&lock, commit)) {
            self.workspace.warn(unnoted);
        }
    }
}
