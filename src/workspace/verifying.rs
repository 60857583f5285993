//! `verify`: replaying the branch's history through the rules, and remembering how far it is known
//! to be sound.

use std::fs;

use schemars::JsonSchema;
use serde::Serialize;

use super::Workspace;
use super::session::{Mode, Session};
use crate::error::{Code, Error, Result, WorkspaceHint};
use crate::git::ObjectId;
use crate::workspace::audit::{self, Violation};
use crate::workspace::sync::Remote;

/// Holds the newest commit whose whole history has passed.
const MARK: &str = "verified";

#[derive(Clone, Copy, Debug, Default)]
pub struct VerifyOptions<'a> {
    pub range: Option<&'a str>,
    pub resume: bool,
    pub repair: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Verified {
    pub commits: usize,
    pub repaired: Vec<Violation>,
}

impl Session<'_> {
    /// The revisions that select the history of `tips` that has not passed before.
    pub fn unverified(&self, tips: &[ObjectId]) -> Vec<String> {
        let mark = fs::read_to_string(self.store.shared_file(MARK))
            .ok()
            .and_then(|hex| hex.parse().ok());
        let known = mark
            .filter(|mark| self.store.has(*mark))
            .map(|mark| format!("^{mark}"));
        tips.iter().map(ToString::to_string).chain(known).collect()
    }

    /// Moves the branch to a commit whose history has passed, unless it is there.
    pub fn advance_verified(&mut self, commit: ObjectId) -> Result<()> {
        if self.tip != Some(commit) {
            self.advance(commit)?;
        }
        self.mark_verified(commit);
        Ok(())
    }

    fn mark_verified(&self, commit: ObjectId) {
        let path = self.store.shared_file(MARK);
        // Without the mark, the next check only takes longer.
        if fs::write(&path, commit.to_string()).is_ok() {
            self.store.share(&path);
        }
    }

    /// A commit on top of `tip` that repairs the violations, or `tip` itself if there are none.
    pub fn repaired(&self, tip: ObjectId, violations: &[Violation]) -> Result<ObjectId> {
        if violations.is_empty() {
            return Ok(tip);
        }
        let (tree, message) = audit::repair(
            self.store.snapshot_at(Some(tip))?,
            violations,
            &self.writer(),
        )?;
        let commit = self.sign_off(tree.tree, &[tip], message)?;
        self.store.flush(&[commit])?;
        Ok(commit)
    }
}

impl Workspace {
    pub fn verify(&self, options: VerifyOptions) -> Result<Verified> {
        let passively = |session: &mut Session| session.mode = Mode::Passive;
        let (tip, range) = match options.range {
            Some(range) => (None, vec!["--end-of-options".to_owned(), range.to_owned()]),
            None => self.session(|session| {
                passively(session);
                let tip = session.existing_tip()?;
                Ok((
                    Some(tip),
                    if options.resume {
                        session.unverified(&[tip])
                    } else {
                        vec![tip.to_string()]
                    },
                ))
            })?,
        };
        Remote::usual(&self.store)
            .ok()
            .flatten()
            .inspect(|remote| remote.backfill(&range));
        let bad_range = |error: Error| Error {
            code: Code::InvalidOption,
            ..error.with_hint("Give a range such as origin/runnrr..runnrr.")
        };
        let commits = self.store.commits_in(&range).map_err(bad_range)?;
        let is_cut = commits
            .iter()
            .any(|commit| self.store.is_shallow_edge(*commit));
        if is_cut {
            let message =
                "This clone is shallow, so its oldest commit and those before it were not judged.";
            self.warn(Error::notice(message, "`git fetch --unshallow` gets them."));
        }
        // A long history takes a while, so no lock is held meanwhile.
        let violations = audit::unrepaired(&self.store, &commits)?;
        if !options.repair {
            audit::ensure_none(&violations, WorkspaceHint::VerifyAndRepair)?;
        }
        if !violations.is_empty() {
            self.write(|session| {
                session.advance(session.repaired(session.existing_tip()?, &violations)?)
            })?;
        } else if let Some(tip) = tip {
            self.session(|session| {
                passively(session);
                session.mark_verified(tip);
                Ok(())
            })?;
        }
        Ok(Verified {
            commits: commits.len(),
            repaired: violations,
        })
    }
}
