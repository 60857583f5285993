//! One attempt at a command's transaction, and the state that it reads.

mod attempt;
mod indexing;
mod locking;
mod refreshing;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

pub(super) use self::attempt::{Attempt, Locking, Setback};
use super::Workspace;
use super::catalog::Catalog;
use super::folder::{Folder, Scope};
use super::handle::Indexes;
use super::sync::Remote;
use crate::error::{Code, Error, Result, WorkspaceHint};
use crate::format::signature::Statement;
use crate::format::{Id, Key, Kind, Policy, Request, Settings, layout};
use crate::git::{Lock, ObjectId, Snapshot, Store};

/// How far back a branch that holds no workspace is searched for one.
const LOOKED_BACK: usize = 100;

pub struct Session<'a> {
    pub workspace: &'a Workspace,
    pub store: &'a Store,
    pub(super) attempt: Attempt,
    is_writable: bool,
    /// Until the folder is opened, or if there is none.
    folder_lock: Option<Lock>,
    /// Where the branch was when this session last read or moved it.
    branch_tip: Option<ObjectId>,
    /// The claim that a sync was pushing when a writer's session began.
    reserved_at_start: Option<Id>,
    /// The commit that it answers for: the branch's tip, one of the past, or one that is supposed.
    pub tip: Option<ObjectId>,
    pub catalog: Catalog<'a>,
    pub folder: Option<Folder<'a>>,
    indexes: Indexes,
    pub looked: Option<Scope>,
    /// The keys whose files have been read.
    pub examined: BTreeSet<Key>,
    /// The hand edits that were not recorded, each with its causes.
    pub held: BTreeMap<Key, Vec<Error>>,
    pub mode: Mode,
    /// The commit made under [`Mode::Proposing`].
    pub proposal: Option<ObjectId>,
    pub saver: Saver,
    /// What an agent's `save` found in the held edits that only a person may decide.
    pub asked: Vec<Request>,
    /// What has to be signed before the session is begun again.
    pub(super) to_sign: Option<Statement>,
    pub(super) setback: Cell<Option<Setback>>,
    /// From then on the command cannot be begun again.
    pub(super) has_committed: bool,
}

/// Who has asked for the hand edits to be recorded.
#[derive(Clone, Copy, PartialEq)]
pub enum Saver {
    Nobody,
    Agent,
    Person,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Normal,
    /// The folder is neither recorded nor refreshed.
    Passive,
    /// In the pre-commit hook, where a missing accepted ADR is an objection and is not written
    /// again.
    Guarding,
    /// The command's commit is written but the branch does not move, because the remote is to
    /// decide.
    Proposing,
}

pub(super) fn is_workspace(top: Snapshot) -> Result<bool> {
    Ok(top.has_top_entry(layout::SETTINGS)?
        || top.has_top_entry(layout::top_folder(Kind::Ticket))?)
}

/// Below the workspace, paths are the branch's. People see them in the folder.
pub fn in_folder(error: Error) -> Error {
    Error {
        path: error.path.as_deref().map(layout::in_folder),
        ..error
    }
}

impl<'a> Session<'a> {
    pub(super) fn begin(workspace: &'a Workspace, attempt: Attempt) -> Result<Self> {
        let store = &workspace.store;
        let mut session = Self {
            workspace,
            store,
            attempt,
            is_writable: store.is_writable()?,
            folder_lock: None,
            branch_tip: None,
            reserved_at_start: None,
            tip: None,
            catalog: Catalog::new(store.snapshot(store.empty_tree())),
            folder: None,
            indexes: Indexes::default(),
            looked: None,
            examined: BTreeSet::new(),
            held: BTreeMap::new(),
            mode: Mode::Normal,
            proposal: None,
            saver: Saver::Nobody,
            asked: Vec::new(),
            to_sign: None,
            setback: Cell::new(None),
            has_committed: false,
        };
        session.take_locks()?;

        if let Some(tip) = store.tip()? {
            session.follow_branch(tip)?;
        } else if let Some(remote) = Remote::usual(store)?
            && let Some(tip) = remote.last_seen()?
        {
            session.join(&remote, tip)?;
        }
        if let Some(past) = workspace.past.get() {
            session.go_back(past.commit)?;
        }
        Ok(session)
    }

    fn go_back(&mut self, commit: ObjectId) -> Result<()> {
        self.indexes = self.indexes_for_the_past()?;
        self.folder = None;
        self.is_writable = false;
        self.store.turn.end();
        self.mode = Mode::Passive;
        self.follow(commit)
    }

    /// Starts the local branch from a remote's.
    pub fn join(&mut self, remote: &Remote, tip: ObjectId) -> Result<()> {
        self.ensure_workspace(tip)?;
        remote.backfill(&["--no-walk".to_owned(), tip.to_string()]);
        if self.is_writable {
            let lock = self.store.take_turn()?;
            remote.accept(&lock, tip)?;
            self.store
                .publish(&lock, None, tip, &format!("join {}", remote.name))?;
            self.store.turn.give_way();
        }
        self.follow_branch(self.store.tip()?.unwrap_or(tip))
    }

    pub fn ensure_workspace(&self, tip: ObjectId) -> Result<()> {
        // Plain git may have removed every file, which a repair puts back.
        let mut commit = Some(tip);
        for _ in 0..LOOKED_BACK {
            let Some(id) = commit else { break };
            if is_workspace(self.store.snapshot_at(Some(id))?)? {
                return Ok(());
            }
            commit = self.store.commit(id)?.parents.first().copied();
        }
        let message = format!(
            "The branch '{}' holds something other than a workspace.",
            self.store.branch()
        );
        Err(Error::new(
            Code::NoWorkspace,
            message,
            "Choose another name with `git config runnrr.branch NAME`.",
        ))
    }

    fn follow_branch(&mut self, tip: ObjectId) -> Result<()> {
        self.branch_tip = Some(tip);
        self.follow(tip)
    }

    /// Answers for a commit that builds on the branch, which does not move to it yet.
    pub(super) fn suppose(&mut self, commit: ObjectId) -> Result<()> {
        self.store.flush(&[commit])?;
        self.follow(commit)
    }

    fn follow(&mut self, tip: ObjectId) -> Result<()> {
        if self.tip.is_none() {
            self.ensure_workspace(tip)?;
            if !is_workspace(self.store.snapshot_at(Some(tip))?)? {
                self.warn(emptied());
            } else if self.is_writable {
                self.folder = Folder::open(self.store, self.folder_lock.take())?;
            }
        }
        self.catalog = Catalog::new(self.store.snapshot_at(Some(tip))?);
        self.tip = Some(tip);
        Ok(())
    }

    pub fn warn(&self, warning: Error) {
        self.workspace.warn(in_folder(warning));
    }

    pub(super) fn is_writable(&self) -> bool {
        self.is_writable
    }

    pub fn existing_tip(&self) -> Result<ObjectId> {
        self.tip.ok_or_else(no_workspace)
    }

    /// For commands that range over many entities: records hand edits, and warns of what cannot be
    /// read.
    pub fn survey(&mut self, scope: Scope) -> Result<()> {
        self.look(scope)?;
        if self.tip.is_none() {
            self.warn(no_workspace());
        }
        for error in self.index()?.unreadable()? {
            self.warn(error);
        }
        Ok(())
    }

    pub fn settings(&self) -> Settings {
        self.catalog.settings().unwrap_or_else(|error| {
            self.warn(error);
            Settings::default()
        })
    }

    /// Settings that cannot be read are an error here, since they may hold one.
    pub fn policy(&self) -> Result<Option<Policy>> {
        Ok(self.catalog.settings()?.policy)
    }

    /// The hand edits that have been recorded.
    pub fn recorded(&self) -> &[Key] {
        &self.attempt.recorded
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.store.turn.end();
    }
}

pub(super) fn no_workspace() -> Error {
    Error::new(
        Code::NoWorkspace,
        "This repository has no workspace yet.",
        WorkspaceHint::Init,
    )
}

pub(super) fn emptied() -> Error {
    Error::new(
        Code::RuleBroken,
        "A commit has removed the whole workspace from its branch.",
        WorkspaceHint::VerifyAndRepair,
    )
}
