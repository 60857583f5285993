//! Taking back what a verifier changes in one of the queue's worktrees.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::git_in;

/// The code as it stands, committed or not.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct CodeState {
    /// The ref that is checked out, or `HEAD` if it is detached.
    branch: String,
    head: String,
    tree: String,
}

impl CodeState {
    /// It stages everything, as the queue's next commit would.
    pub fn of(worktree: &Path) -> Result<Self> {
        git_in(worktree, ["add", "--all"]).text()?;
        Ok(Self {
            branch: git_in(worktree, ["rev-parse", "--symbolic-full-name", "HEAD"]).text()?,
            head: git_in(worktree, ["rev-parse", "HEAD"]).text()?,
            tree: git_in(worktree, ["write-tree"]).text()?,
        })
    }

    /// Puts the code back, and gives the files that had been edited or deleted. New ones are not
    /// among them, since running a test may leave some.
    pub fn restore(&self, worktree: &Path) -> Result<Vec<String>> {
        let now = Self::of(worktree)?;
        if now == *self {
            return Ok(Vec::new());
        }
        let changed = git_in(
            worktree,
            ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=a"],
        )
        .args([&self.tree, &now.tree])
        .text()?;
        // Whatever else it has checked out must not move.
        if self.branch == "HEAD" {
            git_in(worktree, ["update-ref", "--no-deref", "HEAD", &self.head]).text()?;
        } else {
            git_in(worktree, ["symbolic-ref", "HEAD", &self.branch]).text()?;
        }
        git_in(worktree, ["reset", "--quiet", "--soft", &self.head]).text()?;
        git_in(worktree, ["read-tree", "--reset", "-u", &self.tree]).text()?;
        Ok(changed.split_terminator('\0').map(str::to_owned).collect())
    }
}
