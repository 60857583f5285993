//! How large a file may be.
//!
//! Nobody may write past the limit. But two histories must merge, and a full ticket must still be
//! finished, so those may pass it, and the file then says so.

use super::text;
use crate::error::Error;

pub const MAX_FILE_BYTES: usize = 1 << 20;
/// No forge takes a larger file.
pub const MAX_OVERSIZE_BYTES: usize = 100 << 20;
/// What one write may add to a full file: a claim, a reason, a tick or evidence.
pub const BOOKKEEPING_BYTES: usize = 8 << 10;
/// The key that is `true` in a file that has passed the limit.
pub const OVERSIZE: &str = "oversize";

/// The simulation sets a tiny limit, which only a debug build obeys.
pub fn file_limit() -> usize {
    if cfg!(debug_assertions)
        && let Ok(bytes) = std::env::var("RUNNRR_TEST_FILE_LIMIT")
    {
        return bytes.parse().unwrap_or(MAX_FILE_BYTES);
    }
    MAX_FILE_BYTES
}

/// The limit for the file that begins with these bytes.
pub fn limit_for(start: &[u8]) -> usize {
    let limit = file_limit();
    if start.len() > limit && says_oversize(&start[..start.len().min(MAX_FILE_BYTES)]) {
        MAX_OVERSIZE_BYTES
    } else {
        limit
    }
}

fn says_oversize(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start);
    let wanted = format!("{OVERSIZE}: true");
    text::lines_in(&start, 0..start.len())
        .map(|(_, line)| line.trim_start_matches('\u{feff}').trim_end())
        .skip_while(|line| line.is_empty())
        .enumerate()
        .take_while(|(number, line)| (*number == 0) == (*line == "---"))
        .any(|(_, line)| line.trim_start() == wanted)
}

pub fn too_large() -> Error {
    Error::unreadable(1, "The file is over the limit of 1 MiB.")
        .with_hint("Keep bulky text elsewhere and refer to it.")
}
