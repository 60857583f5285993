//! Reading and writing files as steps, and keeping them inside a folder.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use super::outcome::Outcome;
use crate::error::{AtPath, Code, Error, Result};
use crate::format::{layout, markdown};
use crate::platform;

pub fn read_text(path: &Path) -> Result<String> {
    let metadata = fs::metadata(path).at(path)?;
    if !metadata.is_file() {
        return Err(Error::io(path, "it is not a plain file"));
    }

    let name = path.display().to_string();
    if metadata.len() > markdown::MAX_FILE_BYTES as u64 {
        return Err(markdown::too_large().in_file(name));
    }
    let bytes = fs::read(path).at(path)?;
    let text = markdown::decode(&bytes).map_err(|error| error.in_file(name))?;
    Ok(text.to_owned())
}

/// Writes a file whole or not at all. One that exists keeps its permissions.
pub fn replace_file(path: &Path, content: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).at(path)?;

    let mut staged = tempfile::Builder::new()
        .make_in(folder, |staged| fs::File::create_new(staged))
        .at(path)?;
    if let Ok(old) = fs::metadata(path) {
        staged
            .as_file()
            .set_permissions(old.permissions())
            .at(path)?;
    }
    staged.write_all(content.as_bytes()).at(path)?;
    staged.as_file().sync_data().at(path)?;

    staged
        .persist(path)
        .map_err(|failure| failure.error)
        .at(path)?;
    Ok(())
}

fn has_part(path: &Path, name: &str) -> bool {
    path.components()
        .any(|part: Component| part.as_os_str().eq_ignore_ascii_case(name))
}

/// Whether anyone who can push could have written a file: it is in the folder, or in a checkout of
/// the branch.
pub fn is_in_workspace(path: &Path) -> bool {
    has_part(path, layout::FOLDER)
        || path
            .ancestors()
            .any(|up| up.join(layout::SETTINGS).is_file())
}

/// The real place of a path, which must be in `root` and not in git's own files, where a write
/// would be a command.
pub fn within(root: &Path, directory: &Path, path: &str) -> Result<PathBuf> {
    let real = platform::real_path(&directory.join(path)).at(Path::new(path))?;
    let message = format!("{path} is outside {}, or in its .git.", root.display());
    let is_inside = real
        .strip_prefix(root)
        .is_ok_and(|inside| !has_part(inside, ".git"));
    if is_inside {
        Ok(real)
    } else {
        Err(Error::new(
            Code::InvalidOption,
            message,
            "Use a path inside it.",
        ))
    }
}

fn outcome(result: Result<String>) -> Outcome {
    match result {
        Ok(text) => Outcome::success(text),
        Err(error) => Outcome::failure(1, error.to_string()),
    }
}

fn list_folder(folder: &Path) -> Result<String> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        let entry = entry.at(folder)?;
        let slash = if entry.path().is_dir() { "/" } else { "" };
        lines.push(format!("{}{slash}\n", entry.file_name().display()));
    }
    lines.sort();
    Ok(lines.concat())
}

pub fn read(place: Result<PathBuf>) -> Outcome {
    outcome(place.and_then(|place| {
        if place.is_dir() {
            list_folder(&place)
        } else {
            read_text(&place)
        }
    }))
}

pub fn write(place: Result<PathBuf>, shown: &str, content: &str) -> Outcome {
    let written = place.and_then(|place| replace_file(&place, content));
    outcome(written.map(|()| format!("wrote {} chars to {shown}", content.chars().count())))
}
