//! Finding edited files with one `stat` each.
//!
//! The cache holds the stamp that a file had when it was last seen to be as shown, and that a
//! folder had when it was last listed. Showing another version replaces the file, which changes its
//! stamp, so writes never update the cache. A folder that holds a stray file gets no stamp, so that
//! each scan lists it and finds the file again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;

use super::extent::Extent;
use super::files::{Files, folder_of};
use super::strays::is_stray;
use super::{Scope, Suspects};
use crate::error::Result;
use crate::format::{Key, Time, layout};
use crate::git::{Snapshot, Store};
use crate::platform::{Directory, Stat};

pub(super) const OPEN_CACHE: &str = "stamps-open";
pub(super) const DONE_CACHE: &str = "stamps-done";

/// Starts a cache. Releases that do not look for stray files lack it, so neither trusts the other's
/// stamps.
const VERSION: &[u8] = b"v2\xff\xff";

const MANY_FILES: usize = 1000;

/// Matches no file, so the path is looked at again.
const UNKNOWN: u64 = 0;

#[derive(Clone, Copy, PartialEq)]
struct Seen {
    is_folder: bool,
    stamp: u64,
}

#[derive(Default)]
pub(super) struct Findings {
    pub suspects: Suspects,
    pub strays: BTreeSet<String>,
    /// The caches that are out of date, each with its new content.
    pub stamps: Vec<(&'static str, Vec<u8>)>,
}

pub(super) fn remember(store: &Store, stamps: &[(&str, Vec<u8>)]) {
    for (name, content) in stamps {
        let path = store.private_file(name);
        // A cache that is missing or cut short costs only time.
        let _ = fs::remove_file(&path);
        let _ = store
            .make_room_for(&path)
            .and_then(|()| fs::File::create_new(&path)?.write_all(content));
    }
}

pub(super) fn scan(
    files: &Files,
    shown: Snapshot,
    extent: Extent,
    scope: Scope,
) -> Result<Findings> {
    let mut findings = Findings::default();
    let Ok(root) = Directory::open(&files.root) else {
        return Ok(findings);
    };
    let scan = Scan {
        files,
        shown,
        extent,
        scope,
        root,
        started_at: i128::from(Time::now().micros()) * 1000,
    };
    scan.run(OPEN_CACHE, "", &mut findings)?;
    if scope > Scope::Open {
        scan.run(DONE_CACHE, layout::DONE, &mut findings)?;
    }
    Ok(findings)
}

struct Listing {
    /// What is in a folder that could be recorded, and what ought to be in it. Each with whether it
    /// is a folder.
    children: Vec<(String, bool)>,
    strays: Vec<String>,
}

struct Scan<'a> {
    files: &'a Files<'a>,
    shown: Snapshot<'a>,
    extent: Extent,
    scope: Scope,
    root: Directory,
    started_at: i128,
}

fn stat(root: &Directory, path: &str) -> Option<Stat> {
    root.stat(if path.is_empty() { "." } else { path })
}

impl Scan<'_> {
    fn run(&self, cache_name: &'static str, top: &str, findings: &mut Findings) -> Result<()> {
        let cache_path = self.files.store.private_file(cache_name);
        let bytes = fs::read(&cache_path).unwrap_or_default();
        let cached = decode(&bytes).unwrap_or_else(|| {
            vec![(
                top,
                Seen {
                    is_folder: true,
                    stamp: UNKNOWN,
                },
            )]
        });
        let is_skimmed =
            self.scope == Scope::Likely && top == layout::DONE && cached.len() > MANY_FILES;
        let mut queue = if is_skimmed {
            changed(&self.root, &likely_changed(&self.root, &cached))
        } else {
            changed(&self.root, &cached)
        };
        if queue.is_empty() {
            return Ok(());
        }
        let is_cached = |path: &str| cached.binary_search_by_key(&path, |(path, _)| path).is_ok();
        let mut updates: BTreeMap<String, Option<Seen>> =
            queue.iter().map(|(path, _)| (path.clone(), None)).collect();
        while let Some((path, is_folder)) = queue.pop() {
            let stat = stat(&self.root, &path);
            let (exists, is_trusted) = if is_folder {
                let Listing {
                    mut children,
                    strays,
                } = self.list(&path)?;
                let exists = stat.is_some() || !children.is_empty() || path == top;
                // Among finished tickets, a scan of the open ones watches only the folders, for
                // stray files.
                if top != layout::DONE
                    && (path == layout::DONE || layout::is_under(&path, layout::DONE))
                {
                    children.retain(|(_, is_folder)| *is_folder);
                }
                for (child, is_folder) in children {
                    if !is_cached(&child) && updates.insert(child.clone(), None).is_none() {
                        queue.push((child, is_folder));
                    }
                }
                let is_trusted = strays.is_empty();
                findings.strays.extend(strays);
                (exists, is_trusted)
            } else {
                let shown = self.shown.file(&path)?;
                let copy = self.files.read(&path);
                let is_as_shown = copy.as_ref().map(|copy| copy.file()) == shown.as_ref().map(Some);
                if !is_as_shown {
                    findings
                        .suspects
                        .entry(Key::of(&path))
                        .or_default()
                        .push(path.clone());
                }
                let is_due = shown.is_some() && self.extent.has_path(&path);
                (is_due || copy.is_some(), is_as_shown)
            };
            let stamp = match stat {
                Some(stat) if is_trusted && self.is_settled(stat) => stat.stamp,
                _ => UNKNOWN,
            };
            updates.insert(path, exists.then_some(Seen { is_folder, stamp }));
        }
        let mut entries: Vec<_> = cached
            .iter()
            .copied()
            .filter(|(path, _)| !updates.contains_key(*path))
            .collect();
        entries.extend(
            updates
                .iter()
                .filter_map(|(path, seen)| Some((path.as_str(), (*seen)?))),
        );
        entries.sort_by_key(|(path, _)| *path);
        if entries != cached {
            findings.stamps.push((cache_name, encode(&entries)));
        }
        Ok(())
    }

    fn list(&self, folder: &str) -> Result<Listing> {
        let mut children = Vec::new();
        let mut strays = Vec::new();
        for (path, file_type) in self.files.entries(folder) {
            if file_type.is_dir() || layout::is_recordable(&path) {
                children.push((path, file_type.is_dir()));
            } else if file_type.is_file() && is_stray(&path) && self.shown.blob(&path)?.is_none() {
                strays.push(path);
            }
        }
        children.extend(
            self.shown
                .files_in(folder, "")?
                .into_iter()
                .filter(|file| self.extent.has_path(&file.path))
                .map(|file| (file.path, false)),
        );
        // A shard that only holds what is left out is not missing.
        if matches!(self.extent, Extent::Whole) {
            let folders = self.shown.folders_in(folder)?;
            children.extend(folders.into_iter().map(|path| (path, true)));
        }
        children.retain(|(path, _)| layout::is_safe(path));
        Ok(Listing { children, strays })
    }

    /// A file changed within the current tick of the file system's clock could change again and
    /// keep its stamp.
    fn is_settled(&self, stat: Stat) -> bool {
        let has_coarse_clock = stat.changed_at % 1_000_000_000 == 0;
        let tick = if has_coarse_clock {
            2_000_000_000
        } else {
            20_000_000
        };
        stat.changed_at + tick < self.started_at
    }
}

/// The folders, and the files that are likely to have changed: those in a changed folder, as after a
/// save by renaming, and those that an earlier scan could not vouch for.
fn likely_changed<'c>(root: &Directory, cached: &[(&'c str, Seen)]) -> Vec<(&'c str, Seen)> {
    let folders = cached.iter().filter(|(_, seen)| seen.is_folder);
    let changed_folders: BTreeSet<_> = folders
        .filter(|(path, seen)| stat(root, path).is_none_or(|now| now.stamp != seen.stamp))
        .map(|(path, _)| *path)
        .collect();
    let is_likely = |(path, seen): &&(&str, Seen)| {
        seen.is_folder || seen.stamp == UNKNOWN || changed_folders.contains(folder_of(path))
    };
    cached.iter().filter(is_likely).copied().collect()
}

/// Two threads share a long list, since the time goes to the kernel.
fn changed(root: &Directory, cached: &[(&str, Seen)]) -> Vec<(String, bool)> {
    if cached.len() < MANY_FILES {
        return changed_in_turn(root, cached);
    }
    let (first, second) = cached.split_at(cached.len() / 2);
    std::thread::scope(|scope| {
        let helper =
            std::thread::Builder::new().spawn_scoped(scope, || changed_in_turn(root, second));
        let mut found = changed_in_turn(root, first);
        match helper.map(|helper| helper.join()) {
            Ok(Ok(rest)) => found.extend(rest),
            // Without a second thread, this one does both halves.
            _ => found.extend(changed_in_turn(root, second)),
        }
        found
    })
}

/// Each folder is opened once, so that its path is not walked again for every file.
fn changed_in_turn(root: &Directory, cached: &[(&str, Seen)]) -> Vec<(String, bool)> {
    let mut found = Vec::new();
    let mut open_path = "";
    let mut open_folder = None;
    for (path, seen) in cached {
        let now = match path.rsplit_once('/') {
            Some((folder, name)) => {
                if open_path != folder {
                    open_path = folder;
                    open_folder = root.below(folder);
                }
                open_folder.as_ref().and_then(|folder| folder.stat(name))
            }
            None => stat(root, path),
        };
        if now.is_none_or(|now| now.stamp != seen.stamp) {
            found.push(((*path).to_owned(), seen.is_folder));
        }
    }
    found
}

/// The version and the count, then for each entry its stamp, its kind, the length of its path, and
/// the path. Sorted by path.
fn encode(entries: &[(&str, Seen)]) -> Vec<u8> {
    let mut bytes = VERSION.to_vec();
    bytes.extend((entries.len() as u32).to_le_bytes());
    for (path, seen) in entries {
        bytes.extend(seen.stamp.to_le_bytes());
        bytes.push(seen.is_folder.into());
        bytes.extend((path.len() as u16).to_le_bytes());
        bytes.extend(path.as_bytes());
    }
    bytes
}

fn decode(bytes: &[u8]) -> Option<Vec<(&str, Seen)>> {
    let (count, mut rest) = bytes.strip_prefix(VERSION)?.split_first_chunk()?;
    let mut entries = Vec::new();
    while let Some((&[stamp @ .., kind, low, high], tail)) = rest.split_first_chunk::<11>() {
        let (path, tail) = tail.split_at_checked(u16::from_le_bytes([low, high]).into())?;
        entries.push((
            str::from_utf8(path).ok()?,
            Seen {
                is_folder: kind == 1,
                stamp: u64::from_le_bytes(stamp),
            },
        ));
        rest = tail;
    }
    if entries.is_empty() || entries.len() != u32::from_le_bytes(*count) as usize {
        return None;
    }
    Some(entries)
}
