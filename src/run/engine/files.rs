//! Reading and writing files as steps, and keeping them inside a folder.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::{Outcome, replace_file};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::layout;
use crate::format::markdown;
use crate::platform;

pub fn read_text(path: &Path) -> Result<String> {
    let (named, metadata) = (|error: Error| error.in_file(path.display().to_string()), fs::metadata(path).at(path)?);
    if !metadata.is_file() {
        return Err(Error::io(path, "it is not a plain file"));
    } else if metadata.len() > markdown::MAX_FILE_BYTES as u64 {
        return Err(named(markdown::too_large()));
    }
    markdown::decode(&fs::read(path).at(path)?).map(str::to_owned).map_err(named)
}

fn has_part(path: &Path, name: &str) -> bool {
    path.components().any(|part: Component| part.as_os_str().eq_ignore_ascii_case(name))
}

/// Whether anyone who can push could have written a file: it is in the folder, or in a checkout of the branch.
pub fn is_in_workspace(path: &Path) -> bool {
    has_part(path, layout::FOLDER) || path.ancestors().any(|up| up.join(layout::SETTINGS).is_file())
}

/// The real place of a path, which must be in `root` and not in git's own files, where a write would be a command.
pub fn within(root: &Path, directory: &Path, path: &str) -> Result<PathBuf> {
    let real = platform::real_path(&directory.join(path)).at(Path::new(path))?;
    let message = format!("{path} is outside {}, or in its .git.", root.display());
    let is_inside = real.strip_prefix(root).is_ok_and(|inside| !has_part(inside, ".git"));
    if is_inside { Ok(real) } else { Err(Error::new(Code::InvalidOption, message, "Use a path inside it.")) }
}

fn outcome(result: Result<String>) -> Outcome {
    result.map_or_else(|error| Outcome::failure(1, error.to_string()), Outcome::success)
}

pub fn read(place: Result<PathBuf>) -> Outcome {
    let listing = |folder: &Path| {
        let entries = fs::read_dir(folder).at(folder)?.collect::<Result<Vec<_>, _>>().at(folder)?.into_iter();
        let mut names = Vec::from_iter(
            entries.map(|it| format!("{}{}\n", it.file_name().display(), if it.path().is_dir() { "/" } else { "" })),
        );
        names.sort();
        Ok(names.concat())
    };
    outcome(place.and_then(|place| if place.is_dir() { listing(&place) } else { read_text(&place) }))
}

pub fn write(place: Result<PathBuf>, shown: &str, content: &str) -> Outcome {
    let written = place.and_then(|place| replace_file(&place, content));
    outcome(written.map(|()| format!("wrote {} chars to {shown}", content.chars().count())))
}
