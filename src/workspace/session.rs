//! One attempt at a command's transaction: the state that it reads, and moving the branch on from it.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Workspace;
use super::catalog::Catalog;
use super::folder::{self, Folder, Scope, Suspects};
use super::index::Index;
use super::sync::Remote;
use crate::error::{Code, Error, Result, WorkspaceHint};
use crate::format::signature::{Signed, Statement};
use crate::format::{Id, Key, Kind, Policy, Request, Settings, layout};
use crate::git::{self, Lock, ObjectId, Snapshot, Store};

/// After this many lost races a writer keeps its turn through slow work too, so that none starves.
const POLITE_RACES: u32 = 3;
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
    index: OnceCell<Index>,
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

/// What a session starts with, which is all that outlives one that has to be begun again.
#[derive(Clone, Default)]
pub(super) struct Attempt {
    pub locking: Locking,
    pub lost_races: u32,
    pub signature: Option<Signed>,
    /// The tree of the worktree's code, once it has been hashed.
    pub code: Option<String>,
    /// The hand edits that were recorded.
    pub recorded: Vec<Key>,
}

/// The folder's lock always comes before the writers' turn.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Locking {
    #[default]
    Nothing,
    /// The turn is taken only to move the branch.
    Folder,
    FolderAndTurn,
}

/// Why a session has to be begun again.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setback {
    NeedsLock,
    NeedsCode,
    LostRace,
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
            index: OnceCell::new(),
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

    fn take_locks(&mut self) -> Result<()> {
        if !self.is_writable || self.attempt.locking == Locking::Nothing {
            return Ok(());
        }
        self.folder_lock = folder::lock(self.store)?;
        if self.attempt.locking == Locking::FolderAndTurn {
            self.store.take_turn()?;
        }
        if self.attempt.lost_races >= POLITE_RACES {
            self.store.turn.keep();
        }
        self.reserved_at_start = self.reserved();
        Ok(())
    }

    /// A copy of the index is brought back by tree diff, and the shared one stays as it is.
    fn go_back(&mut self, commit: ObjectId) -> Result<()> {
        let copy = match self.workspace.rewound.take() {
            Some(rewound) => rewound,
            // An empty index serves as well, and only takes longer to fill.
            None => self
                .index()
                .and_then(Index::copy)
                .or_else(|_| Index::in_memory())?,
        };

        self.index = copy.into();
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

    /// The command's own outcome stands, even if this has to be done again in another session.
    pub(super) fn end(&mut self, refusal: Option<&Error>) {
        self.store.turn.end();
        self.has_committed = false;
        if self.mode == Mode::Passive {
            if self.workspace.is_in_the_past() {
                self.workspace.rewound.set(self.index.take());
            }
            return;
        }

        // What is edited from here on, nobody has been shown.
        self.saver = Saver::Nobody;
        let refreshed = self.refresh();
        if self.setback.get().is_some() {
            return;
        }
        // The next command will try again.
        if let Err(error) = refreshed {
            self.warn(Error {
                message: format!("The folder is not up to date. {}", error.message),
                ..error
            });
        }
        for causes in self.held.values() {
            if let Some(cause) = causes.first()
                && Some(cause) != refusal
            {
                self.warn(cause.clone());
            }
        }
    }

    /// Whether the folder is locked, and is to be refreshed. A reader waits for that only if it may
    /// have an edit to record.
    fn lock_to_refresh(&mut self) -> Result<bool> {
        let Some(folder) = &mut self.folder else {
            return Ok(false);
        };
        if folder.is_locked() {
            return Ok(true);
        }
        if folder.is_up_to(&self.catalog) {
            return Ok(false);
        }
        if !folder.held().is_empty() {
            return Err(self.set_back(Setback::NeedsLock));
        }
        if !folder.try_lock()? {
            return Ok(false);
        }
        self.attempt.locking = Locking::Folder;
        // Another process may have shown a later commit than ours.
        self.branch_tip = self.store.tip()?.or(self.branch_tip);
        Ok(true)
    }

    pub fn refresh(&mut self) -> Result<()> {
        if !self.lock_to_refresh()? {
            return Ok(());
        }
        if let Some(tip) = self.branch_tip.filter(|tip| self.tip != Some(*tip)) {
            self.follow(tip)?;
        }

        let Some(folder) = &self.folder else {
            return Ok(());
        };
        for place in folder.rescue()? {
            let message = format!(
                "An edit that was saved during a crash is kept in {}.",
                place.display()
            );
            self.warn(Error::notice(
                message,
                "Compare it with the file in .runnrr/.",
            ));
        }

        if folder.is_new() {
            self.look(Scope::All)?
        } else {
            self.absorb(Suspects::new(), None)?
        }

        // Each round can find files that were edited while it ran.
        for _ in 0..3 {
            let Some(folder) = &mut self.folder else {
                break;
            };
            self.store.turn.give_way();
            let edited = folder.show(&self.catalog)?;
            if edited.is_empty() {
                break;
            }
            self.examined.retain(|key| !edited.contains_key(key));
            self.absorb(edited, None)?;
        }
        Ok(())
    }

    pub fn warn(&self, warning: Error) {
        self.workspace.warn(in_folder(warning));
    }

    /// Has the session begun again. The error is never shown, unless that is too late.
    pub(super) fn set_back(&self, setback: Setback) -> Error {
        self.setback.set(Some(setback));
        Error::new(
            Code::Busy,
            "The branch moved meanwhile.",
            "Run the command again.",
        )
    }

    /// Before anything that only the holder of the folder's lock may do.
    pub(super) fn ensure_locked(&self) -> Result<()> {
        if self.is_writable && self.attempt.locking == Locking::Nothing {
            return Err(self.set_back(Setback::NeedsLock));
        }
        Ok(())
    }

    /// The writers' lock. If it was given up, nobody may have written or reserved meanwhile.
    pub fn lock(&self) -> Result<Rc<Lock>> {
        if !self.is_writable {
            return Err(self.store.read_only());
        }
        self.ensure_locked()?;
        if let Some(lock) = self.store.turn.held() {
            return Ok(lock);
        }

        let lock = self.store.take_turn()?;
        let is_newly_reserved = self
            .reserved()
            .is_some_and(|id| Some(id) != self.reserved_at_start);
        if self.store.tip()? != self.branch_tip || is_newly_reserved {
            return Err(self.set_back(Setback::LostRace));
        }
        Ok(lock)
    }

    pub(super) fn is_writable(&self) -> bool {
        self.is_writable
    }

    /// The tree of the code that evidence must be for. No lock is held while it is hashed.
    pub(super) fn code_tree(&self) -> Result<String> {
        if let Some(tree) = self.workspace.code.as_ref().or(self.attempt.code.as_ref()) {
            return Ok(tree.clone());
        }
        let Some(top) = self.store.work_dir() else {
            return Ok(String::new());
        };
        if self.has_committed {
            return git::tree_of_worktree(top);
        }
        Err(self.set_back(Setback::NeedsCode))
    }

    pub fn existing_tip(&self) -> Result<ObjectId> {
        self.tip.ok_or_else(no_workspace)
    }

    /// The index, caught up with the tip.
    pub fn index(&self) -> Result<&Index> {
        let index = self.bare_index()?;
        index.catch_up(&self.catalog)?;
        Ok(index)
    }

    /// The index, with its history caught up.
    pub fn history(&self) -> Result<&Index> {
        let index = self.bare_index()?;
        let tip = self.existing_tip()?;
        if self.is_writable {
            // Other processes share it, and must not take it back.
            index.catch_up_history(self.store, || Ok(self.store.tip()?.unwrap_or(tip)))?;
        } else {
            index.catch_up_history(self.store, || Ok(tip))?;
        }
        Ok(index)
    }

    pub fn bare_index(&self) -> Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let index = if self.is_writable {
            Index::open(self.store)?
        } else {
            Index::in_memory()?
        };
        Ok(self.index.get_or_init(|| index))
    }

    pub fn drop_index(&mut self) {
        self.index.take();
        if self.is_writable {
            Index::reset(self.store);
        }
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

    /// Moves the branch from the tip that this session read.
    pub fn advance(&mut self, commit: ObjectId) -> Result<()> {
        let why = self.store.commit(commit)?.message.subject;
        // Many objects take a process, which must come before the turn.
        if self.is_writable {
            self.ensure_locked()?;
            self.store.flush(&[commit])?;
        }
        let lock = self.lock()?;
        if !self.store.publish(&lock, self.branch_tip, commit, &why)? {
            return Err(self.set_back(Setback::LostRace));
        }
        self.follow_branch(commit)
    }

    /// Moves the branch to the command's own commit. Since the command cannot be begun again, it
    /// keeps its turn for any further one.
    pub(super) fn conclude(&mut self, commit: ObjectId) -> Result<()> {
        self.advance(commit)?;
        self.has_committed = true;
        self.store.turn.keep();
        Ok(())
    }

    /// The hand edits that have been recorded.
    pub fn recorded(&self) -> &[Key] {
        &self.attempt.recorded
    }

    pub fn must_begin_again(&self) -> bool {
        self.setback.get().is_some() || self.to_sign.is_some()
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
