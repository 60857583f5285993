//! What a crash or a full disk leaves: objects that are gone or empty, and a ref with no value.

use std::fs;

use super::{File, Lock, ObjectId, Store};
use crate::error::{AtPath, Result};

/// One move of the branch.
pub struct ReflogEntry {
    pub commit: ObjectId,
    pub why: String,
}

/// A file whose object is lost, or a folder, whose path ends in `/`.
pub type Lost = File;

impl Store {
    /// What cannot be read of a commit's files.
    pub fn lost_in(&self, tree: ObjectId) -> Vec<Lost> {
        let mut lost = Vec::new();
        let mut folders = vec![(String::new(), tree)];
        while let Some((folder, id)) = folders.pop() {
            let Ok(tree) = self.tree(id) else {
                let path = if folder.is_empty() {
                    "/".to_owned()
                } else {
                    folder
                };
                lost.push(Lost { path, blob: id });
                continue;
            };
            for entry in tree.entries() {
                let path = format!("{folder}{}", String::from_utf8_lossy(entry.name()));
                if entry.is_folder() {
                    folders.push((path + "/", entry.id()));
                } else if entry.is_file() && self.read(entry.id()).is_err() {
                    let blob = entry.id();
                    lost.push(Lost { path, blob });
                }
            }
        }
        lost.sort_by(|one, other| one.path.cmp(&other.path));
        lost
    }

    /// Git takes a damaged file for the object, and would not write it again. It is kept.
    pub fn set_damaged_aside(&self, id: ObjectId) -> Result<()> {
        let path = self.loose_path(id);
        if path.exists() && self.repo.try_find_object(id).is_err() {
            // One that cannot be read at all, as for want of permission, may be sound.
            fs::read(&path).at(&path)?;
            let place = self.shared_file(&format!("damaged/{id}"));
            self.make_room_for(&place).at(&place)?;
            fs::rename(&path, &place).at(&path)?;
        }
        Ok(())
    }

    /// Newest first. Empty if there is none, as with reftable.
    pub fn reflog(&self) -> Vec<ReflogEntry> {
        let path = self.common_dir.join("logs").join(self.branch_ref());
        let log = fs::read(path).unwrap_or_default();
        let entry = |line: &str| {
            let (change, why) = line.split_once('\t').unwrap_or((line, ""));
            Some(ReflogEntry {
                commit: change.split(' ').nth(1)?.parse().ok()?,
                why: why.trim_start_matches("runnrr: ").to_owned(),
            })
        };
        String::from_utf8_lossy(&log)
            .lines()
            .rev()
            .filter_map(entry)
            .collect()
    }

    /// Gives the branch a value in place of one that cannot be read.
    pub fn put_branch_at(&self, lock: &Lock, commit: ObjectId) -> Result<()> {
        let name = self.branch_ref();
        if self.read_ref(&name).is_err() {
            let path = self.common_dir.join(&name);
            fs::remove_file(&path).at(&path)?;
        }
        self.set_ref(lock, &name, commit, "doctor")
    }
}
