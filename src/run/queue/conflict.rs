//! A merge into a ticket's branch that conflicts. The engine does the git work, and a worker only
//! edits the files.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::catch_up;
use crate::error::{AtPath, Error, Result};
use crate::format::markdown::text::listed;
use crate::format::{Id, digest};
use crate::git::{MergedTree, ObjectId, Store, git_in};
use crate::run::failure::failed;
use crate::workspace::ticket_branch;

/// The detail of an error that lists the files whose conflicts a worker has left.
pub(super) const UNSETTLED: &str = "unsettled";

/// A merge that stands in a worktree, with its conflicts marked in the files.
#[derive(Serialize, Deserialize)]
pub struct Unsettled {
    commit: String,
    pub files: Vec<String>,
    /// A digest of each, as the merge left it.
    contents: Vec<String>,
}

fn revision(worktree: &Path, name: &str) -> Result<ObjectId> {
    git_in(worktree, ["rev-parse", "--verify", name])
        .text()?
        .parse()
        .map_err(Error::git)
}

impl Unsettled {
    /// `None` once the branch holds the revision.
    pub fn after_merging(
        store: &Store,
        worktree: &Path,
        id: Id,
        revision: &str,
    ) -> Result<Option<Self>> {
        if catch_up::bring_in(worktree, id, revision)? {
            return Ok(None);
        }
        Self::begin(store, worktree, revision).map(Some)
    }

    /// Merges a commit that conflicts, unless an earlier attempt has left a merge standing.
    fn begin(store: &Store, worktree: &Path, commit: &str) -> Result<Self> {
        if !catch_up::is_merging(worktree)? {
            let options = ["--quiet", "--no-ff", "--no-commit", "--no-overwrite-ignore"];
            let merged = git_in(worktree, ["merge"])
                .args(options)
                .args([commit])
                .text();
            if !catch_up::is_merging(worktree)? {
                merged?;
            }
        }

        let theirs = revision(worktree, "MERGE_HEAD")?;
        let files = match store.merge_trees(revision(worktree, "HEAD")?, theirs)? {
            MergedTree::Conflict(files) => files,
            MergedTree::Clean(_) => Vec::new(),
        };
        let contents = files
            .iter()
            .map(|file| Ok(digest([content(&worktree.join(file))?])));
        Ok(Self {
            commit: theirs.to_string(),
            contents: contents.collect::<Result<_>>()?,
            files,
        })
    }

    /// What the worker is asked.
    pub fn task(&self) -> String {
        format!(
            "Other work is being merged into this branch. Settle the conflicts in {}, keeping what both sides meant. \
            Only edit the files: the merge is committed for you. For a file with no conflict markers, \
            reply with a line `KEEP: path` if it is right as it is, or `DELETE: path` if it is to go.",
            self.files.join(", ")
        )
    }

    /// Stages what the worker has edited, or named in its reply. It fails if a conflict is left.
    pub fn stage(&self, worktree: &Path, reply: &str) -> Result<()> {
        let unmerged = git_in(worktree, ["diff", "--name-only", "--diff-filter=U", "-z"]).text()?;
        let unmerged = Vec::from_iter(unmerged.split_terminator('\0'));
        let mut left = Vec::new();
        for (file, before) in self.files.iter().zip(&self.contents) {
            let says = |word: &str| {
                reply
                    .lines()
                    .any(|line| line.replace('`', "").trim() == format!("{word}: {file}"))
            };
            let git = |arguments: [&str; 2]| {
                git_in(worktree, arguments)
                    .args(["--", file])
                    .env("GIT_LITERAL_PATHSPECS", "1")
                    .text()
            };
            let now = content(&worktree.join(file))?;
            let is_unmerged = unmerged.contains(&file.as_str());

            // A conflict in a binary or a deleted file has no markers.
            let is_untouched = is_unmerged && digest([&now]) == *before && !says("KEEP");
            if is_unmerged && says("DELETE") {
                git(["rm", "--force"])?;
            } else if has_markers(&now) || is_untouched {
                left.push(file.as_str());
            } else if is_unmerged {
                git(["add", "--all"])?;
            }
        }
        if left.is_empty() {
            return Ok(());
        }
        let message = format!("The conflicts in {} are not settled.", listed(&left, ", "));
        Err(failed(message).with(UNSETTLED, left))
    }

    /// Commits the merge, unless its worker has.
    pub fn commit(&self, worktree: &Path, id: Id) -> Result<()> {
        if catch_up::is_merging(worktree)? {
            let message = format!(
                "Merge {:.8} into {}\n\nTicket: {id}",
                self.commit,
                ticket_branch(id)
            );
            git_in(worktree, ["add", "--all"]).text()?;
            git_in(worktree, ["commit", "--quiet", "--message", &message]).text()?;
        }
        if !catch_up::holds(worktree, &self.commit)? {
            let message = "The merge was given up, and its conflicts are not settled.";
            return Err(failed(message).with(UNSETTLED, &self.files));
        }
        Ok(())
    }
}

/// A missing file differs from an empty one.
fn content(file: &Path) -> Result<Vec<u8>> {
    if file.is_file() {
        fs::read(file).at(file)
    } else {
        Ok(b"\0no file".to_vec())
    }
}

fn has_markers(bytes: &[u8]) -> bool {
    let has = |marker: &[u8]| {
        bytes
            .split(|byte| *byte == b'\n')
            .any(|line| line.starts_with(marker))
    };
    has(b"<<<<<<< ") && has(b">>>>>>> ")
}
