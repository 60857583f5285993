//! With `people`, each decision that a commit makes needs a signature that the commit adds.
//!
//! A merge is held to that against each parent, so it cannot bring back what a person has undone.

use super::in_force::{InForce, Overruled, Parent};
use super::landings::Arrivals;
use crate::error::{Code, Error, Result};
use crate::format::Act;
use crate::format::signature::Signed;
use crate::format::{Decision, Policy, layout};
use crate::git::{ObjectId, Snapshot, Store};
use crate::rules::decisions;
use crate::rules::signatures::Covered;

/// What the signatures cover that `to` has and `from` lacks.
pub fn covered(from: Snapshot, to: Snapshot, policy: &Policy) -> Result<Covered> {
    let mut signatures = Vec::new();
    for added in from.differences_under(to, layout::SIGNATURES)? {
        if let (None, Some(blob)) = (added.before, added.after)
            && let Some(signed) = Signed::parse(&to.store.read(blob)?)
            && signed.path() == added.path
        {
            signatures.push(signed);
        }
    }
    Ok(Covered::by(&signatures, policy))
}

pub(super) fn objection(decision: &Decision, path: &str) -> Error {
    let mut message = format!("No person signed the decision to {}.", decision.in_words());
    if decision.act == Act::Finish {
        message += " If it did land, push the target first.";
    }
    let error = Error::new(
        Code::Unsigned,
        message,
        "Only one of the policy's people may make it.",
    );
    decision.attached_to(error.in_file(path))
}

/// The changes of the policy and the prompts.
pub(super) fn in_files(from: Snapshot, to: Snapshot) -> Result<Vec<Decision>> {
    let prompts = from.differences_under(to, layout::PROMPTS)?;
    let mut paths = Vec::from_iter(prompts.into_iter().map(|difference| difference.path));
    if from.blob(layout::SETTINGS)? != to.blob(layout::SETTINGS)? {
        paths.push(layout::SETTINGS.to_owned());
    }

    let mut found = Vec::new();
    for path in paths {
        found.extend(decisions::in_file(
            &path,
            from.read(&path)?.as_deref(),
            to.read(&path)?.as_deref(),
        ));
    }
    Ok(found)
}

impl Parent<'_> {
    pub(super) fn signed_policy(&self) -> Option<&Policy> {
        self.settings.as_ref()?.signed_policy()
    }

    /// How the policy and the prompts of `tree` differ from those in force, without a signature.
    pub(super) fn unsigned_files(&self, tree: Snapshot) -> Result<Vec<Decision>> {
        let Some(policy) = self.signed_policy() else {
            return Ok(Vec::new());
        };
        let mut decisions = in_files(self.governing, tree)?;
        if !decisions.is_empty() {
            let covered = covered(self.governing, tree, policy)?;
            decisions.retain(|decision| !covered.has(decision));
        }
        Ok(decisions)
    }
}

/// Follows the policy in force through these commits, which are given parents first.
pub(super) fn overruled(store: &Store, commits: &[ObjectId]) -> Result<Overruled> {
    let mut in_force = InForce::new(store, Overruled::new(), Arrivals::default());
    for id in commits {
        let commit = store.commit(*id)?;
        for parent in commit.parents {
            if !in_force
                .parent(Some(parent))?
                .unsigned_files(store.snapshot(commit.tree))?
                .is_empty()
            {
                let earlier = in_force.overruled.get(&parent).copied().unwrap_or(parent);
                in_force.overruled.insert(*id, earlier);
                break;
            }
        }
    }
    Ok(in_force.overruled)
}

/// The tree that holds the last policy and prompts to be signed. It reads the whole history.
pub(super) fn governing(store: &Store, tip: ObjectId) -> Result<Snapshot<'_>> {
    let overruled = overruled(store, &store.commits_in([tip.to_string()])?)?;
    store.snapshot_at(Some(overruled.get(&tip).copied().unwrap_or(tip)))
}
