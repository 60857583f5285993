//! One command's transaction: lock, read the tip, decide, publish, and bring the folder up to date.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::Workspace;
use super::catalog::Catalog;
use super::folder::{Folder, Scope, Suspects};
use super::index::Index;
use super::signing;
use super::sync::Remote;
use crate::error::{Code, Error, Result, WorkspaceHint};
use crate::format::signature::{Signed, Statement};
use crate::format::{Key, Kind, Policy, Request, Settings, layout};
use crate::git::{Lock, ObjectId, Snapshot, Store};

pub struct Session<'a> {
    pub workspace: &'a Workspace,
    pub store: &'a Store,
    /// `None` if the git directory is read-only.
    lock: Option<Lock>,
    pub tip: Option<ObjectId>,
    pub catalog: Catalog<'a>,
    pub folder: Option<Folder<'a>>,
    index: OnceCell<Index>,
    pub looked: Option<Scope>,
    /// The keys whose files have been read.
    pub examined: BTreeSet<Key>,
    /// The hand edits that were not recorded, each with its causes.
    pub held: BTreeMap<Key, Vec<Error>>,
    /// The hand edits that were.
    pub recorded: Vec<Key>,
    pub mode: Mode,
    /// The commit made under [`Mode::Proposing`].
    pub proposal: Option<ObjectId>,
    pub saver: Saver,
    /// What an agent's `save` found in the held edits that only a person may decide.
    pub asked: Vec<Request>,
    /// What has to be signed before the session is begun again, and what was.
    pub(super) to_sign: Option<Statement>,
    pub(super) signature: Option<Signed>,
    lost_race: bool,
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

impl Workspace {
    /// Runs `decide` under the lock, and again from the start if git itself moved the branch
    /// meanwhile or it needed a signature.
    pub fn session<T>(&self, mut decide: impl FnMut(&mut Session) -> Result<T>) -> Result<T> {
        let mut may_rebuild = true;
        let mut signature = None;
        loop {
            let mut session = Session::begin(self)?;
            session.signature = signature.clone();
            let outcome = decide(&mut session);
            if let Some(statement) = session.to_sign.take() {
                drop(session);
                signature = Some(signing::sign(&self.store, &statement)?);
                continue;
            }
            match &outcome {
                Err(_) if session.has_committed => {}
                Err(_) if session.lost_race => continue,
                Err(error) if error.code == Code::Index && may_rebuild => {
                    may_rebuild = false;
                    session.drop_index();
                    continue;
                }
                _ => {}
            }
            session.end(outcome.as_ref().err());
            return outcome.map_err(in_folder);
        }
    }

    /// A session that is followed by a sync, if that is asked for.
    pub fn write<T>(&self, decide: impl FnMut(&mut Session) -> Result<T>) -> Result<T> {
        let outcome = self.session(decide);
        if outcome.as_ref().err().is_none_or(has_asked) {
            self.sync_if_asked();
        }
        outcome
    }

    pub fn rebuild_index(&self) -> Result<()> {
        self.session(|session| {
            session.drop_index();
            session.survey(Scope::Open)
        })
    }
}

/// Whether a refusal has left a request on the branch, which other clones should see.
pub(super) fn has_asked(refusal: &Error) -> bool {
    refusal.code == Code::ApprovalRequired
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
    fn begin(workspace: &'a Workspace) -> Result<Self> {
        let store = &workspace.store;
        let lock = store.lock("store")?;
        if let Some(lock) = &lock {
            store.recover(lock)?;
        }

        let mut session = Self {
            workspace,
            store,
            lock,
            tip: None,
            catalog: Catalog::new(store.snapshot(store.empty_tree())),
            folder: None,
            index: OnceCell::new(),
            looked: None,
            examined: BTreeSet::new(),
            held: BTreeMap::new(),
            recorded: Vec::new(),
            mode: Mode::Normal,
            proposal: None,
            lost_race: false,
            saver: Saver::Nobody,
            asked: Vec::new(),
            to_sign: None,
            signature: None,
            has_committed: false,
        };

        if let Some(tip) = store.tip()? {
            session.follow(tip)?;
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

    /// A copy of the index is brought back by tree diff, so that the lock can go and writers need
    /// not wait.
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
        self.lock = None;
        self.mode = Mode::Passive;
        self.follow(commit)
    }

    /// Starts the local branch from a remote's.
    pub fn join(&mut self, remote: &Remote, tip: ObjectId) -> Result<()> {
        self.ensure_workspace(tip)?;
        remote.backfill(&["--no-walk".to_owned(), tip.to_string()]);
        if let Some(lock) = &self.lock {
            remote.accept(lock, tip)?;
            self.store
                .publish(lock, None, tip, &format!("join {}", remote.name))?;
        }
        self.follow(self.store.tip()?.unwrap_or(tip))
    }

    pub fn ensure_workspace(&self, tip: ObjectId) -> Result<()> {
        if is_workspace(self.store.snapshot_at(Some(tip))?)? {
            return Ok(());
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

    fn follow(&mut self, tip: ObjectId) -> Result<()> {
        if self.tip.is_none() {
            self.ensure_workspace(tip)?;
            self.folder = if self.lock.is_some() {
                Folder::open(self.store)?
            } else {
                None
            };
        }
        self.catalog = Catalog::new(self.store.snapshot_at(Some(tip))?);
        self.tip = Some(tip);
        Ok(())
    }

    fn end(mut self, refusal: Option<&Error>) {
        if self.mode == Mode::Passive {
            let index = if self.workspace.is_in_the_past() {
                self.index.take()
            } else {
                None
            };
            self.workspace.rewound.set(index);
            return;
        }

        // What is edited from here on, nobody has been shown.
        self.saver = Saver::Nobody;
        // The command's own outcome stands, and the next one will try again.
        if let Err(error) = self.refresh() {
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

    pub fn refresh(&mut self) -> Result<()> {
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

    pub fn lock(&self) -> Result<&Lock> {
        self.lock.as_ref().ok_or_else(|| self.store.read_only())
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
        index.catch_up_history(self.store, self.existing_tip()?)?;
        Ok(index)
    }

    pub fn bare_index(&self) -> Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let index = if self.lock.is_some() {
            Index::open(self.store)?
        } else {
            Index::in_memory()?
        };
        Ok(self.index.get_or_init(|| index))
    }

    pub fn drop_index(&mut self) {
        self.index.take();
        if self.lock.is_some() {
            Index::delete(self.store);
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
        if !self.store.publish(self.lock()?, self.tip, commit, &why)? {
            self.lost_race = true;
            return Err(Error::new(
                Code::Busy,
                "The branch moved meanwhile.",
                "Run the command again.",
            ));
        }
        self.follow(commit)
    }

    pub fn must_begin_again(&self) -> bool {
        self.lost_race || self.to_sign.is_some()
    }
}

pub(super) fn no_workspace() -> Error {
    Error::new(
        Code::NoWorkspace,
        "This repository has no workspace yet.",
        WorkspaceHint::Init,
    )
}
