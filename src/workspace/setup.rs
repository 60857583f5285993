//! Beginning a workspace, or joining the one that a remote has.

use std::fs;

use schemars::JsonSchema;
use serde::Serialize;

use super::Workspace;
use super::session::Session;
use crate::error::{AtPath, Error, Result, WorkspaceHint};
use crate::format::{Settings, layout};
use crate::git::{Snapshot, Store, WRITERS};
use crate::import::{self, Report};
use crate::workspace::folder;
use crate::workspace::journal::{self, op};
use crate::workspace::sync::Remote;

/// Marks the repository that began the workspace, which alone makes plain ids.
const FOUNDER: &str = "founder";

const CONVENTIONS: &str = include_str!("conventions.md");

/// How the workspace came to be here.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "origin", rename_all = "lowercase")]
pub enum Began {
    Existing,
    Created,
    Joined { remote: String },
    Adopted { import: Report },
}

/// Whether a file is still as `init` wrote it.
pub(super) fn is_starter(content: &[u8]) -> bool {
    [CONVENTIONS, Settings::NEW_FILE]
        .iter()
        .any(|starter| starter.as_bytes() == content)
}

/// The files that every workspace begins with, and so all that two which began apart have in
/// common.
pub(super) fn starter(store: &Store) -> Result<Snapshot<'_>> {
    let files = [
        (layout::SETTINGS, Settings::NEW_FILE),
        (layout::CONVENTIONS, CONVENTIONS),
    ];
    let edits = files
        .into_iter()
        .map(|(path, text)| Ok((path.to_owned(), Some(store.add_blob(text.into())?))));
    store
        .snapshot_at(None)?
        .edited(&edits.collect::<Result<_>>()?)
}

pub(super) fn is_founder(store: &Store) -> bool {
    store.shared_file(FOUNDER).exists()
}

pub(super) fn resign_as_founder(store: &Store) {
    // Most often there is no mark.
    let _ = fs::remove_file(store.shared_file(FOUNDER));
}

pub(super) fn tracked_folder() -> Error {
    let message = "Your code branch tracks .runnrr/, so that folder is left alone and edits in it are not recorded.";
    Error::notice(message, WorkspaceHint::UntrackFolder)
}

impl Workspace {
    /// Makes sure that there is a workspace. Unless `is_local`, a remote's is joined rather than a
    /// second one begun.
    pub fn init(&self, is_local: bool) -> Result<Began> {
        let began = self.establish(is_local)?;
        self.session(|session| session.look(folder::Scope::All))?;
        if folder::is_tracked(&self.store)? {
            self.warn(tracked_folder());
        }
        Ok(began)
    }

    pub fn establish(&self, is_local: bool) -> Result<Began> {
        if self.is_dry_run() || self.store.tip()?.is_some() {
            return Ok(Began::Existing);
        }
        if let Some((remote, tip)) = self.find_remote_workspace(is_local)? {
            // A session joins what was last seen, which is now this and not what the clone began
            // with.
            remote.accept(&self.store.lock_to_write(WRITERS)?, tip)?;
            self.session(|session| session.existing_tip())?;
            return Ok(Began::Joined {
                remote: remote.name,
            });
        }

        let batch = match folder::root(&self.store) {
            Some(root) if import::holds_runnrr(&root) => Some(import::runnrr(&root)?),
            _ => None,
        };
        self.write_here(|session| {
            if session.tip.is_some() {
                return Ok(Began::Existing);
            }
            session.lock()?;
            let mark = self.store.shared_file(FOUNDER);
            fs::write(&mark, "").at(&mark)?;
            folder::forget(&self.store);
            found(session, batch.as_ref())
        })
    }

    fn find_remote_workspace(
        &self,
        is_local: bool,
    ) -> Result<Option<(Remote<'_>, crate::git::ObjectId)>> {
        let Some(remote) = Remote::usual(&self.store)? else {
            return Ok(None);
        };
        if is_local {
            return Ok(None);
        }

        let guard = remote.guard()?;
        let tip = match (remote.fetch(&guard), remote.last_seen()?) {
            (Ok(tip), _) => tip,
            (Err(_), Some(tip)) => Some(tip),
            (Err(error), None) => {
                let hint = WorkspaceHint::RetryOrInitLocal;
                return Err(error.with_hint(hint));
            }
        };
        Ok(tip.map(|tip| (remote, tip)))
    }
}

/// The first commit. It includes what an earlier runnrr left in the folder, so that a kill cannot
/// adopt half.
fn found(session: &mut Session, legacy: Option<&import::Batch>) -> Result<Began> {
    let mut draft = session.draft();
    draft.set_file(layout::SETTINGS, Some(Settings::NEW_FILE.into()));
    draft.set_file(layout::CONVENTIONS, Some(CONVENTIONS.into()));
    let Some(batch) = legacy else {
        session.commit(&draft, journal::message(op::INIT, "Begin the workspace"))?;
        return Ok(Began::Created);
    };
    let report = session.plan_import(batch, &mut draft)?;
    // Known to git, the old files count as replaced versions and not as hand edits.
    let originals = batch
        .originals
        .iter()
        .map(|bytes| session.store.add_blob(bytes.clone()));
    session
        .store
        .flush(&originals.collect::<Result<Vec<_>>>()?)?;
    session.commit(
        &draft,
        journal::message(
            op::IMPORT,
            &format!("Begin the workspace: {}", report.summary()),
        ),
    )?;
    Ok(Began::Adopted { import: report })
}
