//! Reading and replacing single files in the folder, without ever losing an edit made meanwhile.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::Copy;
use crate::error::{AtPath, Error, Result};
use crate::format::markdown::size::{MAX_FILE_BYTES, limit_for, too_large};
use crate::format::{Id, Time, layout};
use crate::git::{File, ObjectId, Store};
use crate::platform;

const STAGED: &str = ".staged";
/// Followed by the hash that the file is expected to have, and its name.
const ASIDE: &str = ".aside-";

pub(super) struct Files<'a> {
    pub store: &'a Store,
    pub root: PathBuf,
}

/// Empty for a path at the top.
pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `None` if there is no such file.
fn read_limited(path: &Path) -> Option<Result<Vec<u8>>> {
    let metadata = fs::symlink_metadata(path).ok()?;
    if !metadata.is_file() {
        return Some(Err(Error::unreadable(1, "This is not a regular file.")));
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_BYTES as u64) as usize + 1);
    let read = fs::File::open(path).and_then(|file| {
        let mut file = file.take(MAX_FILE_BYTES as u64 + 1);
        file.read_to_end(&mut bytes)?;
        // Its start says whether it may be larger.
        if bytes.len() > MAX_FILE_BYTES {
            file.set_limit((limit_for(&bytes) + 1).saturating_sub(bytes.len()) as u64);
            file.read_to_end(&mut bytes)?;
        }
        Ok(())
    });
    match read {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        Err(cause) => Some(Err(Error::unreadable(
            1,
            format!("The file cannot be read: {cause}."),
        ))),
        Ok(()) if bytes.len() > limit_for(&bytes) => Some(Err(too_large())),
        Ok(()) => Some(Ok(bytes)),
    }
}

impl Files<'_> {
    pub fn read(&self, path: &str) -> Option<Copy> {
        let hashed = |bytes: Vec<u8>| {
            self.store.hash(&bytes).map(|blob| {
                (
                    bytes,
                    File {
                        path: path.to_owned(),
                        blob,
                    },
                )
            })
        };
        let mut content = read_limited(&self.root.join(path))?;
        if path
            .match_indices('/')
            .any(|(end, _)| self.root.join(&path[..end]).is_symlink())
        {
            content = Err(Error::unreadable(
                1,
                "The file is behind a symlink, outside the workspace.",
            ));
        }
        Some(Copy {
            path: path.to_owned(),
            content: content
                .and_then(hashed)
                .map_err(|error| error.in_file(path)),
        })
    }

    /// `None` if the file is missing.
    fn holds(&self, path: &Path, blob: ObjectId) -> Option<bool> {
        Some(read_limited(path)?.and_then(|bytes| self.store.hash(&bytes)) == Ok(blob))
    }

    /// What a folder holds, apart from dot files. One that cannot be listed holds nothing that
    /// could be recorded.
    pub fn entries(&self, folder: &str) -> Vec<(String, fs::FileType)> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(self.root.join(folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            let Ok(name) = entry.file_name().into_string() else {
                continue;
            };
            let Ok(file_type) = entry.file_type() else {
                continue;
            };
            if !name.starts_with('.') {
                let path = if folder.is_empty() {
                    name
                } else {
                    format!("{folder}/{name}")
                };
                entries.push((path, file_type));
            }
        }
        entries
    }

    /// The safe paths in a folder, each with whether it is a folder itself.
    fn list(&self, folder: &str) -> Vec<(String, bool)> {
        let safe = self
            .entries(folder)
            .into_iter()
            .filter(|(path, _)| layout::is_safe(path));
        safe.map(|(path, file_type)| (path, file_type.is_dir()))
            .collect()
    }

    pub fn entity_paths(&self) -> BTreeMap<Id, Vec<String>> {
        let mut found: BTreeMap<Id, Vec<String>> = BTreeMap::new();
        let mut queue = self.list("");
        while let Some((path, is_folder)) = queue.pop() {
            if is_folder {
                queue.extend(self.list(&path));
            } else if let Some(id) = layout::id_at(&path) {
                found.entry(id).or_default().push(path);
            }
        }
        found
    }

    /// Makes a folder and its parents. None of them may be a symlink, which could lead outside.
    pub fn make_folder(&self, folder: &str) -> Result<()> {
        let mut path = self.root.clone();
        for name in [""]
            .into_iter()
            .chain(folder.split('/').filter(|name| !name.is_empty()))
        {
            path.extend(Path::new(name));
            match fs::symlink_metadata(&path) {
                Ok(metadata) if metadata.is_dir() => {}
                Ok(_) => {
                    return Err(Error::io(&path, "expected a real folder")
                        .with_hint("Move it away, and it will be written again."));
                }
                Err(_) => fs::create_dir(&path).at(&path)?,
            }
        }
        Ok(())
    }

    /// Leaves `new` in place of the `old` files. `false` means that one of them was not as expected
    /// and is still there.
    ///
    /// Unless the key `was_inspected`, a missing file may have been moved by hand, and counts as
    /// not as expected.
    pub fn replace(&self, old: &[File], new: Option<&File>, was_inspected: bool) -> Result<bool> {
        let mut present = Vec::new();
        for file in old {
            match self.holds(&self.root.join(&file.path), file.blob) {
                Some(true) => present.push(file),
                None if was_inspected => {}
                _ => return Ok(false),
            }
        }
        if let Some(new) = new.filter(|new| !present.contains(new)) {
            let occupant = present.iter().find(|file| file.path == new.path);
            if !self.write(new, occupant.copied())? {
                return Ok(false);
            }
        }
        for file in present
            .into_iter()
            .filter(|file| new.is_none_or(|new| new.path != file.path))
        {
            if !self.remove(file)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn aside(&self, file: &File) -> PathBuf {
        let hash = file.blob.to_hex_with_len(16);
        let name = file.path.rsplit('/').next().unwrap_or_default();
        self.root.join(format!("{ASIDE}{hash}-{name}"))
    }

    fn write(&self, new: &File, occupant: Option<&File>) -> Result<bool> {
        let bytes = self.store.read(new.blob)?;
        if bytes.len() > limit_for(&bytes) {
            return match occupant {
                Some(occupant) => self.remove(occupant),
                None => Ok(true),
            };
        }

        let staged = self.root.join(STAGED);
        let target = self.root.join(&new.path);
        self.make_folder(folder_of(&new.path))?;
        // Only a killed command leaves one. If it cannot be removed, creating it says why.
        let _ = fs::remove_file(&staged);
        fs::File::create_new(&staged)
            .and_then(|mut file| file.write_all(&bytes))
            .at(&target)?;

        match occupant {
            Some(occupant) => self.swap_in(&staged, new, occupant),
            None => self.move_in(&staged, new),
        }
    }

    /// Moves the staged file to a path that should be free.
    fn move_in(&self, staged: &Path, new: &File) -> Result<bool> {
        let target = self.root.join(&new.path);
        match platform::rename_new(staged, &target) {
            Ok(()) => Ok(true),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                fs::remove_file(staged).at(staged)?;
                Ok(self.holds(&target, new.blob) == Some(true))
            }
            Err(cause) => Err(Error::io(&target, cause)),
        }
    }

    /// Swaps the staged file with the occupant, and swaps back if that turns out to have been
    /// edited.
    fn swap_in(&self, staged: &Path, new: &File, occupant: &File) -> Result<bool> {
        let target = self.root.join(&new.path);
        let aside = self.aside(occupant);
        fs::rename(staged, &aside).at(&aside)?;
        let is_expected = match platform::exchange(&aside, &target) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => false,
            Err(cause) => return Err(Error::io(&target, cause)),
            Ok(()) if self.holds(&aside, occupant.blob) == Some(true) => true,
            Ok(()) => {
                platform::exchange(&aside, &target).at(&target)?;
                false
            }
        };
        // An editor may also have written to the new file in the moment that it stood there.
        if is_expected || self.holds(&aside, new.blob) == Some(true) {
            fs::remove_file(&aside).at(&aside)?;
        }
        Ok(is_expected)
    }

    fn remove(&self, file: &File) -> Result<bool> {
        let target = self.root.join(&file.path);
        let aside = self.aside(file);
        let folder = folder_of(&file.path);
        self.make_folder(folder)?;
        match fs::rename(&target, &aside) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(false),
            result => result.at(&target)?,
        }
        if self.holds(&aside, file.blob) != Some(true) {
            platform::rename_new(&aside, &target).at(&target)?;
            return Ok(false);
        }
        fs::remove_file(&aside).at(&aside)?;
        if folder.ends_with("xx") {
            // Fails unless the shard is empty. Empty ones would slow every scan.
            let _ = fs::remove_dir(self.root.join(folder));
        }
        Ok(true)
    }

    /// Each file that is being replaced, or was when its command was killed.
    pub fn left_aside(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.root).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| name.starts_with(ASIDE))
            .collect()
    }

    /// Clears up files that were left aside. Those that hold something new are kept, and returned.
    pub fn rescue(&self) -> Result<Vec<PathBuf>> {
        let mut kept = Vec::new();
        for aside in self.left_aside() {
            let path = self.root.join(&aside);
            let Some((expected, name)) = aside[ASIDE.len()..].split_once('-') else {
                continue;
            };
            let blob = read_limited(&path).and_then(|bytes| self.store.hash(&bytes.ok()?).ok());
            if blob
                .is_some_and(|blob| blob.to_string().starts_with(expected) || self.store.has(blob))
            {
                fs::remove_file(&path).at(&path)?;
            } else {
                kept.push(self.keep(&path, name)?);
            }
        }
        Ok(kept)
    }

    pub fn keep(&self, file: &Path, name: &str) -> Result<PathBuf> {
        let moment = Time::now().precise().replace(':', "");
        let place = self
            .store
            .private_file("kept")
            .join(format!("{moment}-{}", name.replace('/', "-")));
        self.store.make_room_for(&place).at(&place)?;
        // The git directory may be on another file system.
        if fs::rename(file, &place).is_err() {
            fs::copy(file, &place).at(file)?;
            fs::remove_file(file).at(file)?;
        }
        Ok(place)
    }
}
