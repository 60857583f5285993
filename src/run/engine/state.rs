//! Reading the small files that runs keep. A file that is missing is no error, and every other
//! failure is one.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::environment::Environment;
use crate::error::{AtPath, Code, Error, Result};

/// In order of their names. A hidden file is one that is still being written.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let Some(entries) = fs::read_dir(folder).unless_missing(folder)? else {
        return Ok(files);
    };
    for entry in entries {
        let entry = entry.at(folder)?;
        if !entry.file_name().to_string_lossy().starts_with('.') {
            files.push(entry.path());
        }
    }

    files.sort();
    Ok(files)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = fs::read(path).unless_missing(path)? else {
        return Ok(None);
    };
    serde_json::from_slice(&bytes).map_err(|cause| {
        let message = format!("{} cannot be read: {cause}", path.display());
        Error::new(Code::Unreadable, message, "Correct the file, or delete it.")
    })
}

/// Every file of a folder. One that cannot be read costs a warning, and not the whole list.
pub fn read_all<T: DeserializeOwned>(env: &Environment, folder: &Path) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for path in files_in(folder)? {
        match read_json(&path) {
            Ok(value) => all.extend(value),
            Err(damage) => env.warn(damage),
        }
    }
    Ok(all)
}

/// Locks a file, which is made if it is missing. `None` if it is held.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
        .at(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(Error::io(path, cause)),
    }
}
