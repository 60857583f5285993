//! What is not committed in the worktree, found while other work goes on.

use std::process::Child;

use super::Store;
use crate::error::{Error, Result};

pub struct RunningStatus(Child);

impl Store {
    /// `None` in a bare repository.
    pub fn begin_status(&self) -> Result<Option<RunningStatus>> {
        if self.work_dir().is_none() {
            return Ok(None);
        }
        // Without optional locks, git leaves the user's index as it is.
        let status = self
            .git(["status", "--porcelain", "--no-renames", "-z"])
            .env("GIT_OPTIONAL_LOCKS", "0");
        status.spawn().map(|child| Some(RunningStatus(child)))
    }
}

impl RunningStatus {
    pub fn uncommitted_paths(mut self) -> Result<Vec<String>> {
        let mut listing = Vec::new();
        if let Some(mut stdout) = self.0.stdout.take() {
            std::io::copy(&mut stdout, &mut listing).map_err(Error::git)?;
        }
        let ending = self.0.wait().map_err(Error::git)?;
        if !ending.success() {
            return Err(Error::git(format!(
                "git status failed, so uncommitted work may go unnoticed: {ending}"
            )));
        }

        // Each entry is two letters, a space and the path.
        let listing = String::from_utf8_lossy(&listing);
        Ok(listing
            .split_terminator('\0')
            .filter_map(|entry| entry.get(3..))
            .map(str::to_owned)
            .collect())
    }
}

/// A server must not be left with children that nobody waits for.
impl Drop for RunningStatus {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
