//! From a file's bytes to text that may be recorded.

use super::{Body, size, text};
use crate::error::{Error, Result};

/// A workspace file's text, within the size limit.
pub fn decode(bytes: &[u8]) -> Result<&str> {
    if bytes.len() > size::limit_for(bytes) {
        return Err(size::too_large());
    }
    str::from_utf8(bytes).map_err(|cause| {
        let line = bytes[..cause.valid_up_to()]
            .split(|&byte| byte == b'\n')
            .count();
        Error::unreadable(line, "The text is not UTF-8.").with_hint("Save the file as UTF-8.")
    })
}

/// The text of a file that has no front matter, such as `conventions.md`.
pub fn plain_text(bytes: &[u8]) -> Result<&str> {
    let source = decode(bytes)?;
    match Body::parse(source.to_owned())?.conflict_marker() {
        Some(offset) => Err(conflict_at(source, offset)),
        None => Ok(source),
    }
}

pub(super) fn conflict_at(source: &str, offset: usize) -> Error {
    Error::unreadable(
        text::line_at(source, offset),
        "The file holds a conflict marker.",
    )
}
