//! Boxes that a reader would take for criteria although they are in no section of criteria.

use std::ops::Range;

use super::criteria_heading::{CRITERIA, begins_with_phrase, holds_phrase};
use super::{Body, Checkbox, Section, text};

/// Deeper than any real heading.
const BOLD_LINE: usize = 7;

/// The level of a line that reads as a title.
fn title_level(line: &str) -> Option<usize> {
    let line = line.trim();
    let hashes = line.len() - line.trim_start_matches('#').len();
    let is_bold = ["**", "__"]
        .iter()
        .any(|mark| line.starts_with(mark) && line.trim_end_matches(':').ends_with(mark));
    if hashes > 0 {
        Some(hashes)
    } else {
        is_bold.then_some(BOLD_LINE)
    }
}

/// The level of a line that gives criteria their title. A plain line does so if it says little
/// else.
fn criteria_title_level(line: &str) -> Option<usize> {
    match title_level(line) {
        Some(level) => holds_phrase(line).then_some(level),
        None => {
            let is_label = line.split_whitespace().count() <= 3 || line.trim_end().ends_with(':');
            (is_label && !line.contains('[') && begins_with_phrase(line)).then_some(BOLD_LINE)
        }
    }
}

impl Body {
    /// Each open box under a title such as `### Acceptance criteria` or `**Acceptance criteria**`,
    /// with that title's offset.
    pub fn stray_criteria(&self) -> Vec<(usize, Checkbox)> {
        let counted: Vec<_> = self
            .named(CRITERIA)
            .map(|section| section.start..section.content.end)
            .collect();
        let mut strays = Vec::new();
        for (start, content) in self.under_criteria_titles() {
            for checkbox in self.boxes_in(&Section {
                title: String::new(),
                start,
                content,
            }) {
                let is_counted = counted
                    .iter()
                    .any(|section| section.contains(&checkbox.place.brackets.start));
                if checkbox.is_open() && !is_counted {
                    strays.push((start, checkbox));
                }
            }
        }
        strays
    }

    /// Where each such title starts, and what stands under it up to the next title of its level.
    fn under_criteria_titles(&self) -> Vec<(usize, Range<usize>)> {
        let source = self.source();
        let mut found: Vec<(usize, Range<usize>)> = Vec::new();
        let mut open_level = None;
        for (offset, line) in text::lines_in(source, 0..source.len()) {
            if self.is_opaque(offset) {
                continue;
            }
            // A title of the whole file, `# …`, does not make all its sections criteria.
            let closes = |level: usize| open_level.is_some_and(|open: usize| level <= open.max(2));
            if title_level(line).is_some_and(closes)
                && let Some((_, content)) = found.last_mut()
            {
                content.end = offset;
                open_level = None;
            }
            if open_level.is_none()
                && let Some(level) = criteria_title_level(line)
            {
                found.push((offset, offset + line.len()..source.len()));
                open_level = Some(level);
            }
        }
        found
    }
}
