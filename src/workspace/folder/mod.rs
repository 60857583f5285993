//! `.runnrr/`, the plain copy of the branch that people edit.
//!
//! This module finds edits and replaces files. It does not judge an edit, and it replaces only a
//! file that it was told is recorded or that is still as it was shown. Anyone may look, but what
//! looks like an edit may be another process at work, unless the folder is locked.

mod edit;
mod extent;
mod files;
mod scan;
mod state;
mod strays;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

pub use self::edit::{Copy, Edit, Scope, Suspects};
use self::extent::Extent;
pub use self::extent::narrow_to;
use self::files::{Files, folder_of};
use self::state::{Held, State};
pub use self::strays::kind_by_folder;
use crate::error::{AtPath, Result};
use crate::format::{Id, Key, Kind, layout};
use crate::git::{File, Lock, ObjectId, Store};
use crate::progress;
use crate::workspace::catalog::{self, Catalog};

const LOCK: &str = "folder";

pub struct Folder<'a> {
    store: &'a Store,
    lock: Option<Lock>,
    extent: Extent,
    files: Files<'a>,
    state: State,
    saved: State,
    /// The files that may be replaced because their content has been recorded.
    recorded: BTreeMap<Key, Vec<File>>,
    /// Every entity file on disk. Listed only to find one that has gone from its usual places.
    listing: OnceCell<BTreeMap<Id, Vec<String>>>,
    /// The stray files that the last scan found.
    strays: RefCell<BTreeSet<String>>,
    are_strays_taken: bool,
}

/// The files of one key that may give way to the branch's.
struct Replaceable {
    old: Vec<File>,
    was_inspected: bool,
}

/// Whether the code's HEAD has a `.runnrr` of its own, which is then git's to write and not ours.
pub fn is_tracked(store: &Store) -> Result<bool> {
    store
        .snapshot_at(store.head()?)?
        .has_top_entry(layout::FOLDER)
}

pub fn root(store: &Store) -> Option<PathBuf> {
    store.work_dir().map(|top| top.join(layout::FOLDER))
}

/// Forgets what the folder showed, so that whatever is in it is met as for the first time.
pub fn forget(store: &Store) {
    for name in [state::FILE, scan::OPEN_CACHE, scan::DONE_CACHE] {
        // Most often there is nothing to remove.
        let _ = fs::remove_file(store.private_file(name));
    }
}

pub fn shown_tree(store: &Store) -> Option<ObjectId> {
    State::load(store)?.shown
}

/// Whatever differs from this tree counts as a hand edit from now on.
pub fn take_as_edits_of(store: &Store, tree: ObjectId) -> Result<()> {
    forget(store);
    let state = State {
        shown: Some(tree),
        ..State::default()
    };
    state.save(store)
}

/// Waits until no other process changes this worktree's folder.
pub fn lock(store: &Store) -> Result<Option<Lock>> {
    store.lock_here(LOCK)
}

/// Without its settings file the folder has been cleaned away, even if an editor has since saved
/// into it.
fn known_state(files: &Files) -> State {
    if !files.root.join(layout::SETTINGS).exists() {
        return State::default();
    }
    State::load(files.store).unwrap_or_default()
}

impl<'a> Folder<'a> {
    /// `None` where commands work on the branch alone.
    pub fn open(store: &'a Store, lock: Option<Lock>) -> Result<Option<Self>> {
        let Some(root) = root(store) else {
            return Ok(None);
        };
        if is_tracked(store)? {
            forget(store);
            return Ok(None);
        }
        let files = Files { store, root };
        let state = known_state(&files);
        Ok(Some(Self {
            store,
            lock,
            extent: Extent::of(store),
            files,
            saved: state.clone(),
            state,
            recorded: BTreeMap::new(),
            listing: OnceCell::new(),
            strays: RefCell::default(),
            are_strays_taken: false,
        }))
    }

    pub fn is_locked(&self) -> bool {
        self.lock.is_some()
    }

    /// Takes the lock unless someone holds it, and reads the state afresh.
    pub fn try_lock(&mut self) -> Result<bool> {
        self.lock = self.store.try_lock_here(LOCK)?;
        self.state = known_state(&self.files);
        self.saved = self.state.clone();
        Ok(self.is_locked())
    }

    /// Whether there is nothing to write, to record or to clear up.
    pub fn is_up_to(&self, catalog: &Catalog) -> bool {
        self.state.shown == Some(catalog.snapshot.tree)
            && self.state.held.is_empty()
            && self.files.left_aside().is_empty()
    }

    /// Whether we do not know what the folder last showed.
    pub fn is_new(&self) -> bool {
        self.state.shown.is_none()
    }

    pub fn path_of(&self, path: &str) -> PathBuf {
        self.files.root.join(path)
    }

    pub fn shown(&self) -> Catalog<'a> {
        Catalog::new(
            self.store
                .snapshot(self.state.shown.unwrap_or(self.store.empty_tree())),
        )
    }

    pub fn scan(&self, scope: Scope) -> Result<Suspects> {
        if self.is_new() && self.is_locked() {
            forget(self.store);
        }
        let findings = scan::scan(&self.files, self.shown().snapshot, self.extent, scope)?;
        // Stamps are only good for the state that the files were compared with.
        let is_unchanged = || self.is_locked() || known_state(&self.files) == self.state;
        if !findings.stamps.is_empty() && is_unchanged() {
            scan::remember(self.store, &findings.stamps);
        }
        self.strays.replace(findings.strays);
        Ok(findings.suspects)
    }

    /// The misnamed and misplaced files that a scan of any scope found. They are given only once.
    pub fn take_strays(&mut self) -> Vec<String> {
        if self.are_strays_taken {
            return Vec::new();
        }
        self.are_strays_taken = true;
        self.strays.take().into_iter().collect()
    }

    /// `None` if there is no such file.
    pub fn read(&self, path: &str) -> Option<Copy> {
        self.files.read(path)
    }

    /// The edits that were left unrecorded.
    pub fn held(&self) -> Suspects {
        self.state
            .held
            .iter()
            .map(|(key, held)| (key.clone(), held.paths.clone()))
            .collect()
    }

    /// The paths at which a move by hand would most likely leave an entity.
    fn usual_paths(id: Id) -> impl Iterator<Item = String> {
        let folders = layout::homes(id.kind, id.number).chain(layout::folders(id.kind));
        folders.map(move |folder| format!("{folder}/{id}.md"))
    }

    pub fn has_file_for(&self, id: Id) -> bool {
        Self::usual_paths(id).any(|path| self.path_of(&path).exists())
    }

    /// Reads the suspects' files, and returns those that really differ from what was shown.
    pub fn inspect(&mut self, suspects: Suspects) -> Result<Vec<Edit>> {
        let catalog = self.shown();
        let mut edits = Vec::new();
        for (key, seen_at) in suspects {
            let held = self.state.held.get(&key);
            let shown = match held {
                Some(held) => held.base.clone(),
                None => catalog.file(&key)?,
            };

            let mut paths = BTreeSet::from_iter(seen_at);
            if let Some(shown) = &shown {
                paths.insert(shown.path.clone());
            }
            if let Some(held) = held {
                paths.extend(held.paths.iter().cloned());
            }
            let copies = self.copies_of(&key, paths);

            let is_as_shown = copies.iter().map(Copy::file).eq(shown.as_ref().map(Some));
            let is_left_out = copies.is_empty() && !self.extent.has(&key);
            if !(is_as_shown || is_left_out) || held.is_some() {
                edits.push(Edit { key, shown, copies });
            }
        }
        Ok(edits)
    }

    /// A key's files at these paths and its usual ones or, if it has none there, anywhere in the
    /// folder.
    fn copies_of(&self, key: &Key, mut paths: BTreeSet<String>) -> Vec<Copy> {
        match key {
            Key::Entity(id) => paths.extend(Self::usual_paths(*id)),
            Key::File(path) => {
                paths.insert(path.clone());
            }
        }
        let copies: Vec<_> = paths
            .iter()
            .filter_map(|path| self.files.read(path))
            .collect();

        if copies.is_empty()
            && let Some(id) = key.id()
            && let Some(elsewhere) = self
                .listing
                .get_or_init(|| self.files.entity_paths())
                .get(&id)
        {
            return elsewhere
                .iter()
                .filter_map(|path| self.files.read(path))
                .collect();
        }
        copies
    }

    /// The edit is on the branch, or says nothing new, so its files may be replaced.
    pub fn accept(&mut self, edit: &Edit) {
        self.state.held.remove(&edit.key);
        self.recorded.insert(
            edit.key.clone(),
            edit.copies.iter().filter_map(Copy::file).cloned().collect(),
        );
    }

    /// The edit is not on the branch, so its files must be left alone.
    pub fn hold(&mut self, edit: &Edit) {
        self.recorded.remove(&edit.key);
        let paths = edit.copies.iter().map(|copy| copy.path.clone()).collect();
        self.state.held.insert(
            edit.key.clone(),
            Held {
                base: edit.shown.clone(),
                paths,
            },
        );
    }

    /// Moves a file out of the folder to a safe place, which is returned.
    pub fn set_aside(&self, path: &str) -> Result<PathBuf> {
        debug_assert!(self.is_locked());
        self.files.make_folder(folder_of(path))?;
        self.files.keep(&self.path_of(path), path)
    }

    /// Brings the folder up to date. Returns the keys that turned out to have been edited, which
    /// are now held.
    pub fn show(&mut self, catalog: &Catalog) -> Result<Suspects> {
        debug_assert!(self.is_locked());
        let changes = catalog::changes(self.shown().snapshot, catalog.snapshot)?;
        let mut replaceable = BTreeMap::new();
        for (key, versions) in changes {
            if !self.extent.has(&key) {
                continue;
            }
            replaceable.insert(
                key,
                Replaceable {
                    old: versions.before,
                    was_inspected: false,
                },
            );
        }
        for (key, old) in std::mem::take(&mut self.recorded) {
            replaceable.insert(
                key,
                Replaceable {
                    old,
                    was_inspected: true,
                },
            );
        }
        replaceable.retain(|key, _| {
            !self.state.held.contains_key(key)
                && (key.id().is_some() || layout::is_safe(&key.to_string()))
        });

        // A missing file may have gone with its folders.
        if self.is_new()
            || replaceable
                .values()
                .any(|files| files.was_inspected && files.old.is_empty())
        {
            self.create()?;
        }

        let mut edited = Suspects::new();
        let bar = progress::bar("Writing .runnrr", replaceable.len());
        for (key, Replaceable { old, was_inspected }) in bar.wrap_iter(replaceable.into_iter()) {
            let new = catalog.file(&key)?;
            if !self.files.replace(&old, new.as_ref(), was_inspected)? {
                let paths: Vec<_> = old
                    .iter()
                    .chain(&new)
                    .map(|file| file.path.clone())
                    .collect();
                let base = old.into_iter().find(|file| self.store.has(file.blob));
                self.state.held.insert(
                    key.clone(),
                    Held {
                        base,
                        paths: paths.clone(),
                    },
                );
                edited.insert(key, paths);
            }
        }
        drop(bar);

        self.state.shown = Some(catalog.snapshot.tree);
        if self.state != self.saved {
            self.state.save(self.store)?;
            self.saved = self.state.clone();
        }
        Ok(edited)
    }

    /// Edits that a killed command had renamed aside, now in a safe place.
    pub fn rescue(&self) -> Result<Vec<PathBuf>> {
        self.files.rescue()
    }

    /// Hides the folder from git first, then makes the empty folders that a `mv` needs.
    fn create(&self) -> Result<()> {
        exclude(self.store.common_dir())?;
        for folder in Kind::ALL.into_iter().flat_map(layout::folders) {
            self.files.make_folder(&folder)?;
        }
        self.files.make_folder(layout::CONTEXT)
    }
}

fn exclude(common_dir: &Path) -> Result<()> {
    let path = common_dir.join("info/exclude");
    let pattern = format!("/{}/", layout::FOLDER);
    let present = fs::read(&path).unwrap_or_default();
    if present
        .split(|&byte| byte == b'\n')
        .any(|line| line.trim_ascii() == pattern.as_bytes())
    {
        return Ok(());
    }
    let gap = if present.last().is_none_or(|&last| last == b'\n') {
        ""
    } else {
        "\n"
    };
    fs::create_dir_all(common_dir.join("info")).at(&path)?;
    let mut file = fs::File::options()
        .append(true)
        .create(true)
        .open(&path)
        .at(&path)?;
    file.write_all(format!("{gap}{pattern}\n").as_bytes())
        .at(&path)
}
