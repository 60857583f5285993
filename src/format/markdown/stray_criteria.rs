//! Boxes that a reader would take for criteria although they are in no section of criteria.

use std::ops::Range;

use super::criteria_heading::{CRITERIA, begins_with_phrase, holds_phrase};
use super::{Body, Checkbox, Section, text};

/// Deeper than any real heading.
const BOLD_LINE: usize = 7;

/// A bold line stands over a part of the criteria, unless it names one of these.
const OTHER_TOPICS: [&str; 8] = [
    "tasks",
    "todo",
    "to do",
    "notes",
    "plan",
    "steps",
    "checklist",
    "out of scope",
];

/// The level of a heading, in markdown or in HTML.
fn heading_level(line: &str) -> Option<usize> {
    let line = line.trim();
    let text = line.trim_start_matches('#');
    if text.len() < line.len() {
        return text
            .starts_with([' ', '\t'])
            .then_some(line.len() - text.len());
    }
    let digit = line
        .strip_prefix("<h")
        .or(line.strip_prefix("<H"))?
        .chars()
        .next()?;
    digit.to_digit(10).map(|level| level as usize)
}

fn without_tags(line: &str) -> String {
    let parts = line
        .split('<')
        .map(|part| part.split_once('>').map_or(part, |(_, text)| text));
    Vec::from_iter(parts).join(" ")
}

fn is_emphasised(line: &str) -> bool {
    ["**", "__", "<"]
        .iter()
        .any(|mark| line.trim_start().starts_with(mark))
}

/// The level of a line that ends what stands under an earlier title.
fn closing_level(line: &str) -> Option<usize> {
    let topic = without_tags(line)
        .trim_matches(|c: char| !c.is_alphabetic())
        .to_lowercase();
    heading_level(line)
        .or((is_emphasised(line) && OTHER_TOPICS.contains(&topic.as_str())).then_some(BOLD_LINE))
}

/// The level of a line that gives criteria their title. A plain line does so if it says little
/// else.
fn criteria_title_level(line: &str) -> Option<usize> {
    let text = without_tags(line);
    if !holds_phrase(&text) {
        return None;
    }
    if let Some(level) = heading_level(line).or(line.starts_with('#').then_some(BOLD_LINE)) {
        return Some(level);
    }
    let title = text.split('(').next().unwrap_or_default();
    let is_label = title.split_whitespace().count() <= 3 || text.trim_end().ends_with(':');
    (is_emphasised(line) || (is_label && !line.contains('[') && begins_with_phrase(&text)))
        .then_some(BOLD_LINE)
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
                // No command runs from here, so a tick says nothing of one.
                let is_command = checkbox.text.starts_with("cli: `");
                if (checkbox.is_open() || is_command) && !is_counted {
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
            if open_level.is_some()
                && closing_level(line).is_some_and(closes)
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
