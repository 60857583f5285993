//! Lining tickets up on the target, one on top of the other, so that one test serves them all.

use std::collections::BTreeSet;

use super::candidates::Candidate;
use super::methods::{self, Applied};
use super::withdrawal::{ensure_not_reverted, ensure_still_offered};
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Id, LandingMethod};
use crate::git::{ObjectId, Store};

/// A ticket's place in a batch.
pub struct Link {
    pub id: Id,
    /// The target with this ticket and those before it.
    pub top: ObjectId,
    /// The commit that brings its work.
    pub brings: ObjectId,
}

/// Why a ticket is in no batch.
pub enum Obstacle {
    /// With the target itself, in these files.
    Conflict(Vec<String>),
    Other(Error),
}

#[derive(Default)]
pub struct Batch {
    pub links: Vec<Link>,
    pub obstacles: Vec<(Id, Obstacle)>,
}

/// A ticket that conflicts only with others of the batch is left for the next, since those may yet
/// fail.
pub fn line_up(
    store: &Store,
    method: LandingMethod,
    tip: ObjectId,
    pending: &[&Candidate],
    landed: &BTreeSet<Id>,
) -> Result<Batch> {
    let mut batch = Batch::default();
    let mut top = tip;
    let mut placed = landed.clone();
    let mut left = pending.to_vec();

    while let Some(place) = left
        .iter()
        .position(|it| it.needs.keys().all(|need| placed.contains(need)))
    {
        let candidate = left.remove(place);
        let id = candidate.id();
        let brings = if candidate.work.is_on_target
            && let Err(cause) = ensure_not_reverted(store, id, &candidate.work, tip)
        {
            batch.obstacles.push((id, Obstacle::Other(cause)));
            continue;
        } else if let Some(holder) = methods::holder(store, candidate, tip)? {
            holder
        } else if let Err(cause) = ensure_still_offered(store, candidate, tip) {
            batch.obstacles.push((id, Obstacle::Other(cause)));
            continue;
        } else if top != tip && store.is_ancestor(candidate.work.commit, top)? {
            top
        } else {
            match methods::apply(store, method, top, candidate)? {
                Applied::Commit(commit) => top = commit,
                Applied::Conflict(files) => {
                    if top == tip {
                        batch.obstacles.push((id, Obstacle::Conflict(files)));
                    }
                    continue;
                }
            }
            top
        };
        placed.insert(id);
        batch.links.push(Link { id, top, brings });
    }

    // With nothing else left to try, what they need is not going to land now.
    if batch.links.is_empty() && batch.obstacles.is_empty() {
        for candidate in left {
            batch.obstacles.extend(
                unmet_need(candidate, &placed)
                    .map(|cause| (candidate.id(), Obstacle::Other(cause))),
            );
        }
    }
    Ok(batch)
}

fn unmet_need(candidate: &Candidate, landed: &BTreeSet<Id>) -> Option<Error> {
    let (other, relation) = candidate
        .needs
        .iter()
        .find(|(need, _)| !landed.contains(need))?;
    let message = format!(
        "{} {relation} {other}, which has not landed here.",
        candidate.id()
    );
    Some(Error::new(
        Code::Blocked,
        message,
        LandingHint::LandFirst {
            id: other.to_string(),
        },
    ))
}
