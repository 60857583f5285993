//! Bringing a reopened ticket's branch up to today's code. The branch only grows, so nothing on it
//! is lost.

use std::path::Path;

use crate::error::Result;
use crate::format::{Id, Span};
use crate::git::git_in;
use crate::run::engine::git::answer;

/// How far a squash is sought: among the branch's newest commits, and the first of HEAD's that
/// change the same files. One that is not found is merged like any other commit.
const OWN_COMMITS: &str = "--max-count=10";
const CANDIDATES: usize = 30;

/// Whether the worktree's HEAD holds a revision.
pub fn holds(worktree: &Path, revision: &str) -> Result<bool> {
    is_ancestor(worktree, revision, "HEAD")
}

pub fn is_ancestor(worktree: &Path, older: &str, newer: &str) -> Result<bool> {
    let is_ancestor = git_in(worktree, ["merge-base", "--is-ancestor", older, newer]);
    Ok(answer(is_ancestor)?.is_some())
}

pub fn is_merging(worktree: &Path) -> Result<bool> {
    let merge_head = git_in(worktree, ["rev-parse", "--quiet", "--verify", "MERGE_HEAD"]);
    Ok(answer(merge_head)?.is_some())
}

pub fn commit_leftovers(worktree: &Path, id: Id, timeout: Option<Span>) -> Result<()> {
    git_in(worktree, ["add", "--all"]).text()?;
    let is_clean = answer(git_in(worktree, ["diff", "--cached", "--quiet"]))?.is_some();
    if !is_clean {
        let message = format!("Keep the work that was not committed\n\nTicket: {id}");
        let commit = git_in(worktree, ["commit", "--quiet", "--message", &message]);
        match timeout {
            Some(timeout) => commit.within(timeout.duration())?,
            None => drop(commit.text()?),
        }
    }
    Ok(())
}

/// Whether it merged. After a conflict, the worktree is as it was.
fn merge(worktree: &Path, revision: &str) -> Result<bool> {
    let merged = git_in(
        worktree,
        [
            "merge",
            "--quiet",
            "--ff",
            "--no-edit",
            "--no-overwrite-ignore",
            revision,
        ],
    )
    .text();
    if merged.is_err() && is_merging(worktree)? {
        git_in(worktree, ["merge", "--abort"]).text()?;
        return Ok(false);
    }
    merged?;
    // The next `git add` would otherwise move a submodule back.
    if worktree.join(".gitmodules").exists() {
        git_in(worktree, ["submodule", "--quiet", "update", "--recursive"]).text()?;
    }
    Ok(true)
}

/// The commit of `head` that first has all the changes of one of the branch's own.
fn squash_of(worktree: &Path, own: &str, head: &str) -> Result<Option<String>> {
    let changed = git_in(
        worktree,
        [
            "diff",
            "--name-only",
            "--no-renames",
            "-z",
            &format!("{head}...{own}"),
        ],
    )
    .text()?;
    let paths: Vec<_> = changed.split_terminator('\0').take(CANDIDATES).collect();
    if paths.is_empty() {
        return Ok(None);
    }

    let range = format!("{own}..{head}");
    let list = git_in(
        worktree,
        ["rev-list", "--reverse", "--topo-order", &range, "--"],
    );
    let candidates = list.args(paths).env("GIT_LITERAL_PATHSPECS", "1").text()?;

    for candidate in candidates.lines().take(CANDIDATES) {
        let merged_tree = answer(git_in(
            worktree,
            ["merge-tree", "--write-tree", candidate, own],
        ))?;
        let tree = git_in(worktree, ["rev-parse", &format!("{candidate}^{{tree}}")]).text()?;
        if merged_tree == Some(tree) {
            return Ok(Some(candidate.to_owned()));
        }
    }
    Ok(None)
}

/// Tells git that the branch has landed, if it was squashed or rebased. A plain merge would take
/// the branch's old changes for new ones, and bring back what has been changed or removed since.
fn join_squash(worktree: &Path, head: &str) -> Result<()> {
    let own_commits = git_in(
        worktree,
        [
            "rev-list",
            "--first-parent",
            OWN_COMMITS,
            &format!("{head}..HEAD"),
        ],
    )
    .text()?;

    for own in own_commits.lines() {
        let Some(squash) = squash_of(worktree, own, head)? else {
            continue;
        };
        let tree = format!("{squash}^{{tree}}");
        let message = "Merge the commit that this branch landed as";
        let joined = git_in(
            worktree,
            [
                "commit-tree",
                &tree,
                "-p",
                own,
                "-p",
                &squash,
                "-m",
                message,
            ],
        )
        .text()?;

        // A conflict here shows again when `head` is merged.
        merge(worktree, &joined)?;
        break;
    }
    Ok(())
}

/// Merges a commit into the worktree's branch, unless it conflicts. Returns whether the branch now
/// holds it.
pub fn bring_in(worktree: &Path, id: Id, commit: &str) -> Result<bool> {
    // Someone has begun to settle a conflict here.
    if is_merging(worktree)? {
        return Ok(false);
    }
    if holds(worktree, commit)? {
        return Ok(true);
    }
    commit_leftovers(worktree, id, None)?;
    join_squash(worktree, commit)?;
    merge(worktree, commit)
}
