//! Putting a ticket's work on top of a commit: by a merge, a squash or a rebase. No worktree is
//! needed.

use std::collections::BTreeSet;

use super::candidates::{Candidate, commits_between};
use crate::error::Result;
use crate::format::LandingMethod;
use crate::format::markdown::text;
use crate::git::{CodeCommit, MergedTree, ObjectId, Store};
use crate::workspace::journal::{self, LANDS};

/// How many of the target's commits are tried, to find one that squashed the work by hand.
const SQUASHES_TRIED: usize = 30;

pub enum Applied {
    Commit(ObjectId),
    /// With the files.
    Conflict(Vec<String>),
}

/// The commit of the target that holds the work already, however it came there.
pub fn holder(store: &Store, candidate: &Candidate, tip: ObjectId) -> Result<Option<ObjectId>> {
    match arrival(store, candidate, tip)? {
        Some(_) if candidate.work.is_undone_in(store, tip)? => Ok(None),
        found => Ok(found),
    }
}

fn arrival(store: &Store, candidate: &Candidate, tip: ObjectId) -> Result<Option<ObjectId>> {
    let commit = candidate.work.commit;
    let since = commits_between(store, commit, tip)?;
    if let Some(ours) = since
        .iter()
        .find(|it| it.message.all(LANDS).any(|hex| hex == commit))
    {
        return Ok(Some(ours.id));
    }
    if store.is_ancestor(commit, tip)? {
        return Ok(Some(commit));
    }
    let paths = candidate.work.paths();
    if since.is_empty() || paths.is_empty() {
        return Ok(None);
    }

    // A squash may have lost its trailers. It is a commit to which merging the work adds nothing.
    let list = store.git([
        "rev-list",
        "--reverse",
        "--topo-order",
        &format!("{commit}..{tip}"),
        "--",
    ]);
    let touching = list
        .args(paths.iter().take(SQUASHES_TRIED))
        .env("GIT_LITERAL_PATHSPECS", "1")
        .ids()?;
    for squash in touching.into_iter().take(SQUASHES_TRIED) {
        let by_us = since
            .iter()
            .any(|it| it.id == squash && it.message.get(LANDS).is_some());
        if !by_us
            && let MergedTree::Clean(tree) = store.merge_trees(squash, commit)?
            && tree == store.commit(squash)?.tree
        {
            return Ok(Some(squash));
        }
    }
    Ok(None)
}

/// Those of the work's commits that another ticket submitted, and that `onto` has under other ids.
fn squashed_already(store: &Store, onto: ObjectId, candidate: &Candidate) -> Result<Vec<ObjectId>> {
    let earlier = &candidate.commits[..candidate.commits.len().saturating_sub(1)];
    if earlier.is_empty() {
        return Ok(Vec::new());
    }
    let since = commits_between(store, candidate.work.commit, onto)?;
    let landed = BTreeSet::from_iter(since.iter().flat_map(|it| it.message.all(LANDS)));
    let ids = earlier.iter().map(|commit| commit.id);
    Ok(ids
        .filter(|id| landed.contains(id.to_string().as_str()))
        .collect())
}

pub fn apply(
    store: &Store,
    method: LandingMethod,
    onto: ObjectId,
    candidate: &Candidate,
) -> Result<Applied> {
    let commit = candidate.work.commit;
    let squashed = squashed_already(store, onto, candidate)?;
    let mut ours = onto;
    let mut commits = candidate.commits.clone();
    if !squashed.is_empty() {
        // Told that those are merged, git does not take their changes for new ones.
        ours =
            store.unsigned_commit(store.commit(onto)?.tree, &[&[onto], &squashed[..]].concat())?;
        commits = commits_between(store, ours, commit)?;
    }

    let tree = match store.merge_trees(ours, commit)? {
        MergedTree::Clean(tree) => tree,
        MergedTree::Conflict(files) => return Ok(Applied::Conflict(files)),
    };
    let title = text::one_line(&candidate.ticket.title);

    if method == LandingMethod::Merge {
        let message = format!(
            "Merge {}: {title}\n\n{}",
            candidate.id(),
            trailers(candidate)
        );
        return store
            .commit_code(tree, &[onto, commit], &message, None)
            .map(Applied::Commit);
    }
    if method == LandingMethod::Rebase
        && let Some(rebased) = rebase(store, onto, candidate, &commits)?
        && store.commit(rebased)?.tree == tree
    {
        return Ok(Applied::Commit(rebased));
    }

    let subjects: String = commits
        .iter()
        .map(|it| format!("- {}\n", text::one_line(&it.message.subject)))
        .collect();
    let message = format!("{title}\n\n{subjects}\n{}", trailers(candidate));
    store
        .commit_code(tree, &[onto], &message, Some(&store.authored(commit)?))
        .map(Applied::Commit)
}

fn ticket_trailer(candidate: &Candidate) -> String {
    format!("{}: {}\n", journal::CODE_TRAILERS[0], candidate.id())
}

fn trailers(candidate: &Candidate) -> String {
    format!(
        "{}{LANDS}: {}\n",
        ticket_trailer(candidate),
        candidate.work.commit
    )
}

/// `None` if the commits cannot be picked one by one, as after a conflict that was settled in a
/// merge. They are then squashed, since that keeps the settlement.
fn rebase(
    store: &Store,
    onto: ObjectId,
    candidate: &Candidate,
    commits: &[CodeCommit],
) -> Result<Option<ObjectId>> {
    let mut top = onto;
    for (place, commit) in commits.iter().enumerate() {
        if store.commit(commit.id)?.parents.len() != 1 {
            continue;
        }
        let MergedTree::Clean(tree) = store.pick_tree(top, commit.id)? else {
            return Ok(None);
        };
        let is_last = commits[place + 1..]
            .iter()
            .all(|later| store.commit(later.id).is_ok_and(|it| it.parents.len() != 1));
        // Such as a commit of an earlier ticket on the same branch, which has landed under another
        // id.
        if tree == store.commit(top)?.tree && !is_last {
            continue;
        }

        let mut added = String::new();
        if !journal::tickets_named(&commit.message).contains(&candidate.id()) {
            added += &ticket_trailer(candidate);
        }
        if is_last {
            added += &format!("{LANDS}: {}\n", candidate.work.commit);
        }
        let authored = store.authored(commit.id)?;
        let message = with_trailers(store, &authored.message, &added)?;
        top = store.commit_code(tree, &[top], &message, Some(&authored))?;
    }
    Ok(if top == onto { None } else { Some(top) })
}

fn with_trailers(store: &Store, message: &str, trailers: &str) -> Result<String> {
    let message = format!("{message}\n");
    if trailers.is_empty() {
        return Ok(message);
    }
    let options = trailers.lines().flat_map(|trailer| ["--trailer", trailer]);
    Ok(store
        .git(["interpret-trailers", "--no-divider"])
        .args(options)
        .feed(message.as_bytes())?
        + "\n")
}
