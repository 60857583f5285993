//! `verify`: replaying the branch's history through the rules, and remembering how far it is known
//! to be sound.

use std::fs;

use schemars::JsonSchema;
use serde::Serialize;

use super::Workspace;
use super::catalog::Catalog;
use super::session::{Mode, Session};
use crate::error::{AtPath, Code, Error, Result, WorkspaceHint};
use crate::format::Settings;
use crate::git::{ObjectId, Store};
use crate::workspace::audit::{self, Arrivals, Remedy, Violation};
use crate::workspace::sync::Remote;

/// Holds the newest commit whose whole history has passed.
const MARK: &str = "verified";
/// It is there if that commit has `people`, so that a commit which removes them is still judged.
const HAS_PEOPLE: &str = "verified-with-people";

#[derive(Clone, Copy, Debug, Default)]
pub struct VerifyOptions<'a> {
    pub range: Option<&'a str>,
    pub resume: bool,
    pub remedy: Remedy,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Verified {
    pub commits: usize,
    pub repaired: Vec<Violation>,
}

fn mark(store: &Store) -> Option<ObjectId> {
    let hex = fs::read_to_string(store.shared_file(MARK)).ok()?;
    hex.parse().ok().filter(|mark| store.has(*mark))
}

/// The commits of the branch that were made here, and have not passed before.
pub(super) fn local_arrivals(store: &Store) -> Result<Arrivals> {
    let mut known = Vec::from_iter(mark(store));
    // A remote that is wrongly set is reported by whatever needs it.
    if let Ok(Some(remote)) = Remote::usual(store) {
        known.extend(remote.former_tips()?);
    }
    Ok(Arrivals {
        tip: store.tip()?,
        known,
        ..Arrivals::default()
    })
}

fn commits_with_blobs(store: &Store, range: &[String]) -> Result<Vec<ObjectId>> {
    if let Ok(Some(remote)) = Remote::usual(store) {
        remote.backfill(range);
    }
    store.commits_in(range)
}

impl Session<'_> {
    /// The revisions that select the history of `tips` that has not passed before.
    pub fn unverified(&self, tips: &[ObjectId]) -> Vec<String> {
        let known = mark(self.store).map(|mark| format!("^{mark}"));
        tips.iter().map(ToString::to_string).chain(known).collect()
    }

    /// Moves the branch to a commit whose history has passed, unless it is there.
    pub fn advance_verified(&mut self, commit: ObjectId) -> Result<()> {
        if self.tip != Some(commit) {
            self.advance(commit)?;
        }
        self.mark_verified(commit)
    }

    pub(super) fn mark_verified(&self, commit: ObjectId) -> Result<()> {
        let path = self.store.shared_file(MARK);
        // Without the mark, the next check only takes longer.
        if !self.is_writable() || fs::write(&path, commit.to_string()).is_err() {
            return Ok(());
        }
        self.store.share(&path);

        let settings = Catalog::new(self.store.snapshot_at(Some(commit))?).settings();
        let note = self.store.shared_file(HAS_PEOPLE);
        match (
            settings.is_ok_and(|it| it.signed_policy().is_some()),
            note.exists(),
        ) {
            (true, false) => fs::write(&note, "").at(&note),
            (false, true) => fs::remove_file(&note).at(&note),
            _ => Ok(()),
        }
    }

    pub(super) fn is_guarded(&self, settings: &Settings) -> bool {
        settings.signed_policy().is_some() || self.store.shared_file(HAS_PEOPLE).exists()
    }

    pub(super) fn ensure_verified(&self) -> Result<()> {
        let Some(tip) = self.tip.filter(|tip| mark(self.store) != Some(*tip)) else {
            return Ok(());
        };
        let commits = commits_with_blobs(self.store, &self.unverified(&[tip]))?;
        let violations = audit::unrepaired(self.store, &commits, &local_arrivals(self.store)?)?;
        audit::ensure_none(&violations, WorkspaceHint::VerifyAndRepair)?;
        self.mark_verified(tip)
    }

    /// With `people`, nothing is built on a commit that breaks a rule.
    pub fn ensure_sound(&self) -> Result<()> {
        if self.is_guarded(&self.settings()) {
            self.ensure_verified()?;
        }
        Ok(())
    }

    /// The same, in a clone that may never have seen the `people` that a forged commit removed.
    pub fn ensure_sound_to_land(&self) -> Result<()> {
        if self.has_had_people()? {
            self.ensure_verified()?;
        }
        Ok(())
    }

    /// A commit on top of `tip` that repairs the violations, or `tip` itself if there are none.
    pub fn repaired(
        &mut self,
        tip: ObjectId,
        violations: &[Violation],
        remedy: Remedy,
    ) -> Result<ObjectId> {
        if violations.is_empty() {
            return Ok(tip);
        }
        let repair = audit::repair(self.store, tip, violations, remedy, &self.writer())?;
        let tree = self.with_signature(repair.tree, repair.to_sign, &repair.settings)?;
        let commit = self.sign_off(tree.tree, &[tip], repair.message)?;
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
        let bad_range = |error: Error| Error {
            code: Code::InvalidOption,
            ..error.with_hint("Give a range such as origin/runnrr..runnrr.")
        };
        let commits = match commits_with_blobs(&self.store, &range) {
            Err(error) if options.range.is_some() => return Err(bad_range(error)),
            commits => commits?,
        };
        let is_cut = commits
            .iter()
            .any(|commit| self.store.is_shallow_edge(*commit));
        if is_cut {
            let message =
                "This clone is shallow, so its oldest commit and those before it were not judged.";
            self.warn(Error::notice(message, "`git fetch --unshallow` gets them."));
        }
        // A long history takes a while, so no lock is held meanwhile.
        let violations = audit::unrepaired(&self.store, &commits, &local_arrivals(&self.store)?)?;
        if options.remedy == Remedy::Refuse {
            audit::ensure_none(&violations, WorkspaceHint::VerifyAndRepair)?;
        }
        if !violations.is_empty() {
            self.write(|session| {
                let repaired =
                    session.repaired(session.existing_tip()?, &violations, options.remedy)?;
                session.advance(repaired)
            })?;
        } else if let Some(tip) = tip {
            self.session(|session| {
                passively(session);
                session.mark_verified(tip)
            })?;
        }
        Ok(Verified {
            commits: commits.len(),
            repaired: violations,
        })
    }
}
