//! A ticket that has come back, or has to: the target is merged into its branch, and a worker
//! settles what conflicts.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::catch_up;
use crate::error::{AtPath, Code, Error, Result};
use crate::format::{Id, ReturnCause, Returned, Status, digest};
use crate::git::{MergedTree, ObjectId, Store, git_in};
use crate::ops::recording;
use crate::run::engine::Environment;
use crate::run::failure::failed;
use crate::workspace::ticket_branch;

/// The detail of an error that lists the files whose conflicts a worker has left.
const UNSETTLED: &str = "unsettled";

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
    /// Merges a commit that conflicts, unless an earlier attempt has left a merge standing.
    pub fn begin(store: &Store, worktree: &Path, commit: &str) -> Result<Self> {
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

    /// Commits the merge, unless its worker has. It fails if a conflict is not settled.
    pub fn conclude(&self, worktree: &Path, id: Id) -> Result<()> {
        let unmerged = git_in(worktree, ["diff", "--name-only", "--diff-filter=U", "-z"]).text()?;
        let unmerged = Vec::from_iter(unmerged.split_terminator('\0'));
        let mut left = Vec::new();
        for (file, before) in self.files.iter().zip(&self.contents) {
            let now = content(&worktree.join(file))?;
            let is_unmerged = unmerged.contains(&file.as_str());
            // A conflict in a binary or a deleted file has no markers.
            if has_markers(&now) || (is_unmerged && digest([&now]) == *before) {
                left.push(file.as_str());
            } else if is_unmerged {
                git_in(worktree, ["add", "--all", "--", file])
                    .env("GIT_LITERAL_PATHSPECS", "1")
                    .text()?;
            }
        }
        if !left.is_empty() {
            let message = format!("The conflicts in {} are not settled.", left.join(", "));
            return Err(failed(message).with(UNSETTLED, left));
        }

        if catch_up::is_merging(worktree)? {
            let message = format!(
                "Merge the target into {}\n\nTicket: {id}",
                ticket_branch(id)
            );
            git_in(worktree, ["add", "--all"]).text()?;
            git_in(worktree, ["commit", "--quiet", "--message", &message]).text()?;
        }
        if !catch_up::holds(worktree, &self.commit)? {
            let message =
                "The merge of the target was given up, and its conflicts are not settled.";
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

/// Returns a ticket whose run has failed at something that a worker can be told of, instead of
/// blocking it at once. `false` means that it is no such failure.
pub fn send_back_if_mendable(env: &Environment, id: Id, error: &Error) -> Result<bool> {
    env.workspace(|workspace| {
        workspace.write(|session| {
            let ticket = session.ticket(&id.to_string())?;
            let may_return = session.policy()?.is_some() || ticket.delivery.returned.is_some();
            let cause = if error.details.contains_key(UNSETTLED) {
                ReturnCause::Conflict
            } else if may_return && matches!(error.code, Code::Unproven | Code::Uncommitted) {
                ReturnCause::Failure
            } else {
                return Ok(false);
            };
            let branch = ticket_branch(id);
            let tip = session.store.read_ref(&format!("refs/heads/{branch}"))?;
            let Some(tip) = tip.filter(|_| ticket.status == Status::InProgress) else {
                return Ok(false);
            };

            let output = error
                .details
                .get("why")
                .and_then(Value::as_array)
                .into_iter()
                .flatten();
            let lines = [error.message.as_str()]
                .into_iter()
                .chain(output.filter_map(Value::as_str));
            let returned = Returned {
                cause,
                by: workspace.agent().to_owned(),
                why: Vec::from_iter(lines).join("\n"),
                asked: None,
                branch,
                commit: tip.to_string(),
            };
            recording::send_back(session, &ticket, returned, None)?;
            Ok(true)
        })
    })
}
