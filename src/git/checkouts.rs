//! The repository's worktrees, and what each has checked out.

use std::fs;
use std::path::PathBuf;

use super::{ObjectId, Store};
use crate::error::{Error, Result};

/// In the git directory of a worktree that is only for testing what may land.
pub const SCRATCH_MARK: &str = "runnrr-scratch";

#[derive(Clone, Debug)]
pub struct Checkout {
    pub path: PathBuf,
    /// Without `refs/heads/`.
    pub branch: Option<String>,
    /// Whether it is the repository's own, which cannot be removed.
    pub is_main: bool,
}

impl Store {
    /// The main one first. One whose folder is gone is left out.
    pub fn checkouts(&self) -> Result<Vec<Checkout>> {
        let listing = self.git(["worktree", "list", "--porcelain", "-z"]).text()?;
        let mut checkouts: Vec<Checkout> = Vec::new();
        for line in listing.split('\0') {
            if let Some(path) = line.strip_prefix("worktree ") {
                checkouts.push(Checkout {
                    path: path.into(),
                    branch: None,
                    is_main: checkouts.is_empty(),
                });
            } else if let (Some(branch), Some(last)) = (
                line.strip_prefix("branch refs/heads/"),
                checkouts.last_mut(),
            ) {
                last.branch = Some(branch.to_owned());
            }
        }
        checkouts.retain(|checkout| checkout.path.is_dir());
        Ok(checkouts)
    }

    /// The refs with this prefix, by the rest of their names.
    pub fn refs_under(&self, prefix: &str) -> Result<Vec<(String, ObjectId)>> {
        let listing = self
            .git(["for-each-ref", "--format=%(objectname) %(refname)", prefix])
            .text()?;
        let mut refs = Vec::new();
        for (hex, name) in listing.lines().filter_map(|line| line.split_once(' ')) {
            refs.push((
                name.strip_prefix(prefix).unwrap_or(name).to_owned(),
                hex.parse().map_err(Error::git)?,
            ));
        }
        Ok(refs)
    }

    /// `None` if HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let name = self.git(["branch", "--show-current"]).text()?;
        Ok(if name.is_empty() { None } else { Some(name) })
    }

    /// The rebase or bisection that has left this branch, and will come back to it.
    pub fn operation_on(&self, branch: &str) -> Option<&'static str> {
        let full_name = format!("refs/heads/{branch}");
        let marks = [
            ("rebase-merge/head-name", full_name.as_str(), "rebase"),
            ("rebase-apply/head-name", full_name.as_str(), "rebase"),
            ("BISECT_START", branch, "bisect"),
        ];
        for git_dir in self.worktree_git_dirs() {
            for (file, name, operation) in marks {
                // The file exists only while that goes on.
                if fs::read_to_string(git_dir.join(file)).is_ok_and(|text| text.trim_end() == name)
                {
                    return Some(operation);
                }
            }
        }
        None
    }
}
