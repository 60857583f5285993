//! Getting back the branch's tip and its files, after a crash or a full disk has lost some.

use std::collections::BTreeMap;
use std::fs;

use super::Workspace;
use super::folder;
use super::sync::Remote;
use crate::error::{AtPath, Code, Error, Result, StorageHint};
use crate::format::layout;
use crate::format::markdown::text::{counted, listed};
use crate::git::{File, ObjectId, ReflogEntry, Store, WRITERS};
use crate::import::files_under;

/// How many moves of the branch may be taken back, which is more than a crash loses.
const MOST_TAKEN_BACK: usize = 50;

impl Workspace {
    /// Adds to `mended` what it has mended. What it cannot is an error, with the steps that are left.
    pub(super) fn salvage(&self, mended: &mut Vec<String>) -> Result<()> {
        let is_whole = || self.lost_at_tip().is_some_and(|lost| lost.is_empty());
        if is_whole() {
            return Ok(());
        }
        if let Ok(Some(tip)) = self.store.tip() {
            self.store.set_damaged_aside(tip)?;
        }

        let mut restored = Vec::new();
        for lost in self.lost_at_tip().unwrap_or_default() {
            self.store.set_damaged_aside(lost.blob)?;
            if self.restore_from_folder(&lost)? {
                restored.push(lost.path);
            }
        }
        if !restored.is_empty() {
            mended.push(format!(
                "Lost and restored from .runnrr/: {}.",
                listed(&restored, ", ")
            ));
        }
        if !is_whole() && self.fetch_again() && is_whole() {
            mended.push("Lost objects were fetched again.".to_owned());
        }

        match self.lost_at_tip() {
            Some(lost) if lost.is_empty() => {}
            Some(lost) if !lost.iter().any(|file| file.path.ends_with('/')) => {
                let paths = Vec::from_iter(lost.iter().map(|file| layout::in_folder(&file.path)));
                return Err(self.beyond_repair(format!(
                    "Git has lost {}, and neither the folder nor a remote has that version.",
                    listed(&paths, ", ")
                )));
            }
            _ => mended.push(self.go_back_to_whole()?),
        }
        Ok(())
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

    /// A file or a whole folder comes back if what is on disk has exactly its id.
    fn restore_from_folder(&self, lost: &File) -> Result<bool> {
        let Some(root) = folder::root(&self.store) else {
            return Ok(false);
        };
        let found = match lost.path.strip_suffix('/') {
            Some(folder) => {
                let mut files = BTreeMap::new();
                for (name, file) in files_under(&root.join(folder)).unwrap_or_default() {
                    let path = format!("{folder}/{name}");
                    if layout::is_safe(path.trim_start_matches('/')) {
                        let bytes = fs::read(&file).at(&file)?;
                        files.insert(name, Some(self.store.add_blob(bytes)?));
                    }
                }
                Some(self.store.snapshot_at(None)?.edited(&files)?.tree)
            }
            // The caller tells of what is not there either.
            None if layout::is_safe(&lost.path) => {
                let bytes = fs::read(root.join(&lost.path)).ok();
                bytes.map(|bytes| self.store.add_blob(bytes)).transpose()?
            }
            None => None,
        };
        if found != Some(lost.blob) {
            return Ok(false);
        }
        self.store.flush(&[lost.blob])?;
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

    /// Moves the branch to its last commit that is whole. What the folders have of later ones is then
    /// recorded as hand edits.
    fn go_back_to_whole(&self) -> Result<String> {
        let reflog = self.store.reflog();
        let is_whole = |entry: &ReflogEntry| {
            self.lost_in(entry.commit)
                .is_some_and(|lost| lost.is_empty())
        };
        let Some(place) = reflog.iter().take(MOST_TAKEN_BACK).position(is_whole) else {
            let message = "Git has lost the branch's newest commits, or folders in them.";
            return Err(self.beyond_repair(message.to_owned()));
        };
        let (taken_back, kept) = reflog.split_at(place);
        // A remote that is out of reach may have them.
        if !taken_back.is_empty()
            && let Some(remote) = Remote::usual(&self.store)?
        {
            remote.probe()?;
        }

        let lock = self.store.lock_to_write(WRITERS)?;
        if self.store.reflog().len() != reflog.len() {
            let message = "The branch moved while it was being examined.";
            return Err(Error::new(Code::Busy, message, "Try again."));
        }
        self.store.put_branch_at(&lock, kept[0].commit)?;
        drop(lock);

        let at = kept[0].commit.to_hex_with_len(8);
        if taken_back.is_empty() {
            return Ok(format!("The ref had lost its value, and is at {at} again."));
        }
        self.keep_what_folders_have(kept)?;
        let subjects = Vec::from_iter(taken_back.iter().map(|entry| format!("'{}'", entry.why)));
        Ok(format!(
            "Git had lost {}: {}. The branch is back at {at}, and what .runnrr/ has of them is recorded again.",
            counted(subjects.len(), "commit"),
            listed(&subjects, ", ")
        ))
    }

    /// A worktree that shows a commit which was taken back may hold the only copy of a write.
    fn keep_what_folders_have(&self, kept: &[ReflogEntry]) -> Result<()> {
        let readable = kept
            .iter()
            .filter_map(|entry| self.store.commit(entry.commit).ok());
        let trees = Vec::from_iter(readable.map(|commit| commit.tree));
        for checkout in self.store.checkouts()? {
            let store = Store::discover(&checkout.path)?;
            let _folder = folder::lock(&store)?;
            if folder::shown_tree(&store).is_some_and(|shown| !trees.contains(&shown)) {
                folder::take_as_edits_of(&store, trees[0])?;
            }
        }
        Ok(())
    }

    pub(super) fn beyond_repair(&self, message: String) -> Error {
        let branch = self.store.branch().to_owned();
        Error::new(Code::Git, message, StorageHint::BeginAgain { branch })
    }
}
