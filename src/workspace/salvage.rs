//! Getting back the branch's tip and its files, after a crash or a full disk has lost some.

use std::fs;

use super::Workspace;
use super::folder;
use super::sync::Remote;
use crate::error::{Code, Error, Result, StorageHint};
use crate::format::layout;
use crate::format::markdown::text::{counted, listed};
use crate::git::{File, ObjectId};

/// How many moves of the branch may be taken back, which is more than a crash loses.
const MOST_TAKEN_BACK: usize = 50;

impl Workspace {
    /// Says what it has mended. What it cannot is an error, with the steps that are left.
    pub(super) fn salvage(&self) -> Result<Vec<String>> {
        let mut mended = Vec::new();
        let lost = match self.lost_at_tip() {
            Some(lost) if lost.is_empty() => return Ok(mended),
            lost => lost.unwrap_or_default(),
        };
        if let Ok(Some(tip)) = self.store.tip() {
            self.store.set_damaged_aside(tip)?;
        }
        for file in &lost {
            self.store.set_damaged_aside(file.blob)?;
            if self.restore_from_folder(file)? {
                mended.push(file.path.clone());
            }
        }
        if !mended.is_empty() {
            mended = vec![format!(
                "Lost and restored from .runnrr/: {}.",
                listed(&mended, ", ")
            )];
        }

        let is_whole = || self.lost_at_tip().is_some_and(|lost| lost.is_empty());
        if !is_whole() && self.fetch_again() && is_whole() {
            mended.push("Lost objects were fetched again.".to_owned());
        }
        let Some(lost) = self.lost_at_tip() else {
            mended.push(self.go_back_to_whole()?);
            return Ok(mended);
        };
        if lost.iter().any(|file| file.path.ends_with('/')) {
            mended.push(self.go_back_to_whole()?);
        } else if !lost.is_empty() {
            let paths = Vec::from_iter(lost.iter().map(|file| layout::in_folder(&file.path)));
            return Err(self.beyond_repair(format!(
                "Git has lost {}, and neither the folder nor a remote has that version.",
                listed(&paths, ", ")
            )));
        }
        Ok(mended)
    }

    /// `None` if the ref or its commit cannot be read.
    fn lost_at_tip(&self) -> Option<Vec<File>> {
        match self.store.tip().ok()? {
            Some(tip) => self.lost_in(tip),
            None => Some(Vec::new()),
        }
    }

    fn lost_in(&self, commit: ObjectId) -> Option<Vec<File>> {
        Some(self.store.lost_in(self.store.commit(commit).ok()?.tree))
    }

    fn restore_from_folder(&self, file: &File) -> Result<bool> {
        let root = folder::root(&self.store).filter(|_| layout::is_safe(&file.path));
        // The caller tells of a file that is not there either.
        let Some(bytes) = root.and_then(|root| fs::read(root.join(&file.path)).ok()) else {
            return Ok(false);
        };
        if self.store.hash(&bytes)? != file.blob {
            return Ok(false);
        }
        self.store.flush(&[self.store.add_blob(bytes)?])?;
        Ok(true)
    }

    /// Whether there is a remote to ask.
    pub(super) fn fetch_again(&self) -> bool {
        // A remote that cannot be used is the finding of its own check.
        let Ok(Some(remote)) = Remote::usual(&self.store) else {
            return false;
        };
        remote.refetch();
        true
    }

    /// Moves the branch to its last commit that is whole. What the folder has of later ones is then
    /// recorded as hand edits.
    fn go_back_to_whole(&self) -> Result<String> {
        let _folder = folder::lock(&self.store)?;
        let mut taken_back = Vec::new();
        for entry in self.store.reflog().into_iter().take(MOST_TAKEN_BACK) {
            if self
                .lost_in(entry.commit)
                .is_none_or(|lost| !lost.is_empty())
            {
                taken_back.push(format!("'{}'", entry.why));
                continue;
            }
            let lock = self.store.lock_to_write(crate::git::WRITERS)?;
            self.store.put_branch_at(&lock, entry.commit)?;
            let at = entry.commit.to_hex_with_len(8);
            if taken_back.is_empty() {
                return Ok(format!("The ref had lost its value, and is at {at} again."));
            }
            folder::take_as_edits_of(&self.store, self.store.commit(entry.commit)?.tree)?;
            return Ok(format!(
                "Git had lost {}: {}. The branch is back at {at}, and what .runnrr/ has of them is recorded again.",
                counted(taken_back.len(), "commit"),
                listed(&taken_back, ", ")
            ));
        }
        Err(self.beyond_repair(
            "Git has lost the branch's newest commits, or folders in them.".to_owned(),
        ))
    }

    pub(super) fn beyond_repair(&self, message: String) -> Error {
        let branch = self.store.branch().to_owned();
        Error::new(Code::Git, message, StorageHint::BeginAgain { branch })
    }
}
