//! Merging logs, whose entries interleave by time.

use super::Twins;
use crate::format::Time;
use crate::format::markdown::{log, text};
use crate::rules::unmatched;

/// Each entry and each free line, with its time. A free line takes that of the entry above it.
fn entries(content: &str) -> Vec<(Option<Time>, &str)> {
    let mut found = log::entries(content).into_iter().peekable();
    let mut pieces = Vec::new();
    let mut time = None;
    let mut end = 0;
    for (offset, line) in text::lines_in(content, 0..content.len()) {
        if let Some((range, entry)) = found.next_if(|(range, _)| range.start == offset) {
            time = entry.timestamp.parse().ok().or(time);
            end = range.end;
            pieces.push((time, &content[range]));
        } else if offset >= end {
            pieces.push((time, line));
        }
    }
    pieces
}

pub(super) fn interleaved(base: &str, ours: &str, theirs: &str, twins: Twins) -> String {
    let [base, ours, theirs] = [base, ours, theirs].map(entries);
    let key = |(_, piece): &(Option<Time>, &str)| text::normalised(piece);
    let removed: Vec<_> = unmatched(&base, &ours, key).into_iter().copied().collect();
    let mut added: Vec<_> = unmatched(&ours, &base, key).into_iter().copied().collect();
    if twins == Twins::Same {
        let also_added: Vec<_> = unmatched(&theirs, &base, key)
            .into_iter()
            .copied()
            .collect();
        added = unmatched(&added, &also_added, key)
            .into_iter()
            .copied()
            .collect();
    }

    let mut added = added.into_iter().peekable();
    let mut out = String::new();
    for (time, piece) in unmatched(&theirs, &removed, key) {
        while let Some((_, earlier)) = added.next_if(|(ours, _)| ours.is_some() && ours < time) {
            out.push_str(earlier);
        }
        out.push_str(piece);
    }
    out.extend(added.map(|(_, piece)| piece));
    out
}
