//! Finding and reading the files of an import, within limits.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Code, Error, Result};
use crate::format::markdown;

/// A single export file may be this large.
const MAX_EXPORT_BYTES: u64 = 1 << 30;
const MAX_PIPED_BYTES: u64 = 64 << 20;
const MAX_PLAN_BYTES: u64 = 16 << 20;
/// Folders below this depth are not searched.
const MAX_DEPTH: usize = 8;

/// The files below a folder, in order, each with its path from there. Dot files are passed over.
pub fn files_under(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let walk = walkdir::WalkDir::new(folder)
        .max_depth(MAX_DEPTH)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible);
    let mut files = Vec::new();
    for entry in walk {
        let entry = entry.map_err(|cause| Error::io(folder, cause))?;
        if entry.depth() == 0 && entry.path().is_file() {
            files.push((
                entry.file_name().to_string_lossy().into_owned(),
                entry.path().to_owned(),
            ));
        } else if entry.depth() == MAX_DEPTH || (entry.depth() > 0 && !entry.file_type().is_dir()) {
            let relative = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            files.push((
                relative.to_string_lossy().replace('\\', "/"),
                entry.path().to_owned(),
            ));
        }
    }
    Ok(files)
}

pub(super) fn is_markdown(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".md")
}

pub(super) fn read_markdown(path: &Path) -> Result<String> {
    let metadata = fs::symlink_metadata(path).at(path)?;
    if !metadata.is_file() {
        return Err(Error::unreadable(
            1,
            "It is a link or a folder, and only plain files are read.",
        ));
    } else if metadata.len() > markdown::MAX_FILE_BYTES as u64 {
        return Err(markdown::too_large());
    }
    markdown::decode(&fs::read(path).at(path)?).map(str::to_owned)
}

pub(super) fn read_export(path: &Path) -> Result<String> {
    read_text(path, MAX_EXPORT_BYTES)
}

pub(super) fn read_plan(path: &Path) -> Result<String> {
    read_text(path, MAX_PLAN_BYTES)
}

pub fn read_plan_from(input: impl Read) -> Result<String> {
    read_within(input, Path::new("plan"), MAX_PLAN_BYTES)
}

fn over_limit(path: &Path, limit: u64) -> Error {
    let message = format!("the input is over the limit of {} MiB", limit >> 20);
    Error::io(path, message).with_hint("Split it.")
}

fn read_text(path: &Path, limit: u64) -> Result<String> {
    let metadata = fs::metadata(path).at(path)?;
    if metadata.len() > limit {
        return Err(over_limit(path, limit));
    }
    let file = fs::File::open(path).map_err(|cause| bad_input(path, 1, cause))?;
    if metadata.is_file() {
        return read_within(file, path, limit);
    }
    // A pipe has no size to ask for, and may have no end.
    read_within(file, path, limit.min(MAX_PIPED_BYTES))
}

fn read_within(input: impl Read, path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    input
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| bad_input(path, 1, cause))?;
    if bytes.len() as u64 > limit {
        return Err(over_limit(path, limit));
    }
    String::from_utf8(bytes).map_err(|cause| {
        let line = cause.as_bytes()[..cause.utf8_error().valid_up_to()]
            .split(|&byte| byte == b'\n')
            .count();
        bad_input(path, line, "The text is not UTF-8.")
    })
}

/// One object a line, or all in one array. All or nothing: one that cannot be read refuses the
/// file.
pub(super) fn read_lines<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = read_export(path)?;
    let text = text.trim_start_matches('\u{feff}');
    let values = if text.trim_start().starts_with('[') {
        serde_json::from_str(text)
    } else {
        serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect()
    };
    values.map_err(|cause| bad_json(path, &cause))
}

pub(super) fn bad_json(path: &Path, cause: &serde_json::Error) -> Error {
    let message = cause.to_string();
    let reason = message
        .rsplit_once(" at line ")
        .map_or(message.as_str(), |(reason, _)| reason);
    bad_input(
        path,
        cause.line(),
        format!(
            "The JSON cannot be read at column {}: {reason}.",
            cause.column()
        ),
    )
}

/// The place is part of the message, since an error's own path is one in the workspace.
pub(super) fn bad_input(path: &Path, line: usize, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::Unreadable,
        format!("{}:{line}: {cause}", path.display()),
        "Nothing was imported. Correct the file and run the command again.",
    )
}
