//! Trees: looking up, listing, comparing and editing them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use gix::objs::Kind;

use super::tree_object::Entry;
use super::{ObjectId, Store};
use crate::error::{Error, Result};

/// Deeper folders are not looked into, so that a crafted tree cannot exhaust the stack.
const MAX_DEPTH: usize = 32;

/// A regular file in a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub path: String,
    pub blob: ObjectId,
}

/// A path whose file differs between two trees.
#[derive(Clone, Debug)]
pub struct Difference {
    pub path: String,
    pub before: Option<ObjectId>,
    pub after: Option<ObjectId>,
}

/// One fixed state of the branch's files.
#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    pub store: &'a Store,
    pub tree: ObjectId,
}

fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}

impl Store {
    pub fn snapshot(&self, tree: ObjectId) -> Snapshot<'_> {
        Snapshot { store: self, tree }
    }

    /// The files of a commit. No commit has no files.
    pub fn snapshot_at(&self, commit: Option<ObjectId>) -> Result<Snapshot<'_>> {
        let tree = match commit {
            Some(commit) => self.commit(commit)?.tree,
            None => self.empty_tree(),
        };
        Ok(self.snapshot(tree))
    }

    pub fn empty_tree(&self) -> ObjectId {
        self.repo.object_hash().empty_tree()
    }
}

impl Snapshot<'_> {
    /// The tree at a path, which is the empty one if there is no such folder.
    fn folder(self, path: &str) -> Result<ObjectId> {
        let mut tree = self.tree;
        for name in path.split('/').filter(|name| !name.is_empty()) {
            match self.store.tree(tree)?.find(name, true) {
                Some(entry) => tree = entry.id(),
                None => return Ok(self.store.empty_tree()),
            }
        }
        Ok(tree)
    }

    pub fn blob(self, path: &str) -> Result<Option<ObjectId>> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let tree = self.store.tree(self.folder(folder)?)?;
        Ok(tree
            .find(name, false)
            .filter(|entry| entry.is_file())
            .map(Entry::id))
    }

    pub fn file(self, path: &str) -> Result<Option<File>> {
        Ok(self.blob(path)?.map(|blob| File {
            path: path.to_owned(),
            blob,
        }))
    }

    pub fn read(self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(blob) = self.blob(path)? else {
            return Ok(None);
        };
        Ok(Some(self.store.read(blob)?))
    }

    /// Whether the top level has anything of this name.
    pub fn has_top_entry(self, name: &str) -> Result<bool> {
        let top = self.store.tree(self.tree)?;
        Ok(top.find(name, true).or(top.find(name, false)).is_some())
    }

    /// The files directly in a folder whose names start with `prefix`.
    pub fn files_in(self, folder: &str, prefix: &str) -> Result<Vec<File>> {
        let tree = self.store.tree(self.folder(folder)?)?;
        let first = tree.search(prefix, false).unwrap_or_else(|index| index);

        let mut files = Vec::new();
        for index in first..tree.len() {
            let entry = tree.entry(index);
            if !entry.name().starts_with(prefix.as_bytes()) {
                break;
            }
            if entry.is_file()
                && let Ok(name) = str::from_utf8(entry.name())
            {
                files.push(File {
                    path: joined(folder, name),
                    blob: entry.id(),
                });
            }
        }
        Ok(files)
    }

    /// The paths of the folders directly in a folder.
    pub fn folders_in(self, folder: &str) -> Result<Vec<String>> {
        let tree = self.store.tree(self.folder(folder)?)?;
        let names = tree
            .entries()
            .filter(|entry| entry.is_folder())
            .filter_map(|entry| str::from_utf8(entry.name()).ok());
        Ok(names.map(|name| joined(folder, name)).collect())
    }

    /// Every file below a folder.
    pub fn files_under(self, folder: &str) -> Result<Vec<File>> {
        let mut found = Vec::new();
        compare(
            self.store,
            folder,
            self.store.empty_tree(),
            self.folder(folder)?,
            &mut found,
        )?;
        Ok(found
            .into_iter()
            .filter_map(|added| {
                Some(File {
                    blob: added.after?,
                    path: added.path,
                })
            })
            .collect())
    }

    /// The path of every file, or `None` if there are more files and folders than this.
    pub fn paths_up_to(self, most: usize) -> Result<Option<Vec<String>>> {
        let mut paths = Vec::new();
        let mut folders = vec![(String::new(), self.tree)];
        let mut entries = 0;
        while let Some((folder, tree)) = folders.pop() {
            let tree = self.store.tree(tree)?;
            // Folders count too, or a tree of nothing but folders would have no end.
            entries += tree.len();
            if entries > most {
                return Ok(None);
            }
            for entry in tree.entries() {
                match str::from_utf8(entry.name()) {
                    Ok(name) if entry.is_folder() => {
                        folders.push((joined(&folder, name), entry.id()))
                    }
                    Ok(name) if entry.is_file() => paths.push(joined(&folder, name)),
                    _ => {}
                }
            }
        }
        Ok(Some(paths))
    }

    /// What changed from this snapshot to the other. It costs what changed.
    pub fn differences(self, other: Self) -> Result<Vec<Difference>> {
        let mut found = Vec::new();
        compare(self.store, "", self.tree, other.tree, &mut found)?;
        Ok(found)
    }

    /// The same, below one folder.
    pub fn differences_under(self, other: Self, folder: &str) -> Result<Vec<Difference>> {
        let mut found = Vec::new();
        compare(
            self.store,
            folder,
            self.folder(folder)?,
            other.folder(folder)?,
            &mut found,
        )?;
        Ok(found)
    }

    /// With these paths set to blobs, or removed.
    pub fn edited(self, edits: &BTreeMap<String, Option<ObjectId>>) -> Result<Self> {
        let edits: Vec<_> = edits
            .iter()
            .map(|(path, blob)| (path.as_str(), *blob))
            .collect();
        Ok(Self {
            tree: edit(self.store, self.tree, &edits)?,
            ..self
        })
    }
}

fn compare(
    store: &Store,
    folder: &str,
    old: ObjectId,
    new: ObjectId,
    found: &mut Vec<Difference>,
) -> Result<()> {
    if old == new || folder.matches('/').count() >= MAX_DEPTH {
        return Ok(());
    }

    let old_tree = store.tree(old)?;
    let new_tree = store.tree(new)?;
    let mut old = old_tree.entries().peekable();
    let mut new = new_tree.entries().peekable();
    loop {
        let (before, after) = match (old.peek(), new.peek()) {
            (Some(a), Some(b)) if a.raw == b.raw => {
                old.next();
                new.next();
                continue;
            }
            (Some(a), Some(b)) => match a.order(b.name(), b.is_folder()) {
                Ordering::Less => (old.next(), None),
                Ordering::Greater => (None, new.next()),
                Ordering::Equal => (old.next(), new.next()),
            },
            _ => (old.next(), new.next()),
        };
        let Some(either) = before.or(after) else {
            return Ok(());
        };
        let Ok(name) = str::from_utf8(either.name()) else {
            continue;
        };
        let path = joined(folder, name);
        if either.is_folder() {
            let before = before.map_or(store.empty_tree(), Entry::id);
            let after = after.map_or(store.empty_tree(), Entry::id);
            compare(store, &path, before, after, found)?;
        } else {
            let before = before.filter(|entry| entry.is_file()).map(Entry::id);
            let after = after.filter(|entry| entry.is_file()).map(Entry::id);
            if before != after {
                found.push(Difference {
                    path,
                    before,
                    after,
                });
            }
        }
    }
}

/// The first folder of a path, if it has one.
fn top_folder(path: &str) -> Option<&str> {
    path.split_once('/').map(|(folder, _)| folder)
}

/// `edits` are sorted by path, which is also the order of a tree's entries.
fn edit(store: &Store, tree: ObjectId, edits: &[(&str, Option<ObjectId>)]) -> Result<ObjectId> {
    let tree = store.tree(tree)?;
    let mut data = Vec::with_capacity(tree.bytes_of(0..tree.len()).len() + 64);
    // How many of the old entries have been copied or replaced.
    let mut copied = 0;

    for group in edits.chunk_by(|(one, _), (other, _)| {
        top_folder(one).is_some() && top_folder(one) == top_folder(other)
    }) {
        let (path, blob) = group[0];
        let is_folder = top_folder(path).is_some();
        let name = top_folder(path).unwrap_or(path);
        let place = tree.search(name, is_folder);

        let id = if is_folder {
            let inner: Vec<_> = group
                .iter()
                .map(|(path, blob)| (&path[name.len() + 1..], *blob))
                .collect();
            let old = place.map_or(store.empty_tree(), |index| tree.entry(index).id());
            let new = edit(store, old, &inner)?;
            if new.is_empty_tree() { None } else { Some(new) }
        } else {
            blob
        };
        if id.is_some() && tree.find(name, !is_folder).is_some() {
            return Err(Error::git(format!(
                "'{name}' cannot be both a file and a folder on the branch."
            )));
        }

        let replaced = match place {
            Ok(index) => index..index + 1,
            Err(index) => index..index,
        };
        data.extend_from_slice(tree.bytes_of(copied..replaced.start.max(copied)));
        copied = replaced.end.max(copied);
        if let Some(id) = id {
            let mode = if is_folder { "40000 " } else { "100644 " };
            data.extend([mode.as_bytes(), name.as_bytes(), b"\0", id.as_slice()].concat());
        }
    }

    data.extend_from_slice(tree.bytes_of(copied..tree.len()));
    store.add(Kind::Tree, data)
}
