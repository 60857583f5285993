//! One conversation with a remote: fetching, and pushing until the push is taken.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Code, Error, Result};
use crate::format::Id;
use crate::git::{Lock, ObjectId};
use crate::workspace::Workspace;
use crate::workspace::audit::{Remedy, Violation};
use crate::workspace::sync::{Remote, StoredClash};

/// How many pushes other clones may win in a row. A time limit would give up sooner on a slow
/// machine or network.
const LOST_RACES: u32 = 500;

#[derive(Clone, Copy, Debug, Default)]
pub struct SyncOptions<'a> {
    pub remote: Option<&'a str>,
    pub remedy: Remedy,
    pub adopt: bool,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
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
    lost_races: u32,
    /// Refusals in a row that no other push explains.
    refusals: u32,
    pub report: Synced,
}

impl<'a> Exchange<'a> {
    pub(super) fn open(workspace: &'a Workspace, options: SyncOptions<'a>) -> Result<Self> {
        let remote = Remote::required(&workspace.store, options.remote)?;
        let guard = remote.guard()?;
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
            lost_races: 0,
            refusals: 0,
            report,
        })
    }

    /// Pushes a commit. `false` means that it has to be tried again on what the remote has now.
    pub(super) fn offer(&mut self, commit: ObjectId) -> Result<bool> {
        let Err(refusal) = self.remote.push(&self.guard, commit) else {
            self.theirs = Some(commit);
            self.note_pushed(commit)?;
            return Ok(true);
        };

        std::thread::sleep(Duration::from_millis(fastrand::u64(..40)));
        let before = self.theirs;
        self.theirs = self.remote.fetch(&self.guard)?;
        // The push may have arrived although its answer did not.
        if let Some(theirs) = self.theirs
            && self.workspace.store.is_ancestor(commit, theirs)?
        {
            self.note_pushed(commit)?;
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
        if self.lost_races == LOST_RACES {
            return Err(Error::new(
                Code::Busy,
                "Other clones kept pushing first.",
                "Run the command again.",
            ));
        }
        self.lost_races += 1;
        Ok(false)
    }

    fn note_pushed(&self, commit: ObjectId) -> Result<()> {
        let lock = self.workspace.store.lock_to_write("store")?;
        self.remote.accept(&lock, commit)
    }
}
