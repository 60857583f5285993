//! Merging text line by line.

use similar::{MergeResolution, TextMerge};

/// Merges a plain file. Where the sides conflict theirs stands, and the flag is set.
pub fn lines(base: &str, ours: &str, theirs: &str) -> (String, bool) {
    let eol = if theirs.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let [base, ours, theirs] = [base, ours, theirs].map(|side| {
        side.lines()
            .flat_map(|line| [line, "\n"])
            .collect::<String>()
    });
    let (merged, clashed) = merge_lines(&base, &ours, &theirs, !base.is_empty());
    (merged.replace('\n', eol), clashed)
}

pub(super) fn merge_lines(
    base: &str,
    ours: &str,
    theirs: &str,
    keep_both_additions: bool,
) -> (String, bool) {
    let merge = TextMerge::from_lines(base, ours, theirs);
    let mut out = String::new();
    let mut clashed = false;
    for region in merge.regions() {
        let mine: String = region
            .ours_range()
            .filter_map(|line| merge.ours_line(line))
            .collect();
        let other: String = region
            .theirs_range()
            .filter_map(|line| merge.theirs_line(line))
            .collect();
        match region.resolution() {
            MergeResolution::Ours => out.push_str(&mine),
            MergeResolution::Conflict if keep_both_additions && region.base_range().is_empty() => {
                // A buffer saved twice brings its first addition again.
                if mine.starts_with(&other) {
                    out.push_str(&mine);
                } else if other.contains(&mine) {
                    out.push_str(&other);
                } else {
                    out.extend([other, mine]);
                }
            }
            resolution => {
                clashed |= resolution == MergeResolution::Conflict;
                out.push_str(&other);
            }
        }
    }
    (out, clashed)
}
