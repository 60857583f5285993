//! Checkboxes: the parser's own, and lines that only look like one.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Evidence, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Checkbox {
    pub text: String,
    pub done: bool,
    /// The reason, if the box is waived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
    /// For an executable criterion, the command that proves it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    #[serde(skip)]
    pub(crate) place: Place,
}

/// Where a box stands in the body.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// The brackets and what is between them.
    pub brackets: Range<usize>,
    /// The end of the box's text.
    pub end: usize,
    /// The line that holds its waiver.
    pub waiver: Option<Range<usize>>,
    /// The last line that holds evidence.
    pub evidence: Option<Range<usize>>,
    /// Whether markdown sees no box here.
    pub lookalike: bool,
}

impl Checkbox {
    pub fn is_open(&self) -> bool {
        !self.done && self.waived.is_none()
    }

    pub fn has_evidence_of(&self, other: &Self) -> bool {
        self.command == other.command && self.evidence == other.evidence
    }

    /// What replaces which bytes to give the box this mark, making a real box of a lookalike.
    pub(super) fn marked(&self, source: &str, done: bool) -> (Range<usize>, String) {
        let Range { start, end } = self.place.brackets;
        let brackets = if done { "[x]" } else { "[ ]" };
        if !self.place.lookalike {
            return (start..end, brackets.to_owned());
        }
        let before = &source[text::line_start(source, start)..start];
        let bullet = match before.trim_start_matches([' ', '\t', '>']) {
            "" => "- ",
            bullet if bullet.ends_with([' ', '\t']) => "",
            _ => " ",
        };
        let gap = if source[end..].starts_with([' ', '\t']) {
            ""
        } else {
            " "
        };
        (start..end, format!("{bullet}{brackets}{gap}"))
    }

    /// The indentation of a list item nested under this box.
    pub(super) fn child_indent(&self, source: &str) -> String {
        let start = self.place.brackets.start;
        let before = source[text::line_start(source, start)..start].chars();
        before
            .map(|c| if matches!(c, '>' | '\t') { c } else { ' ' })
            .collect()
    }
}

/// An open box for a line such as `- [~] text`, `-[ ] text` or `[] text`.
pub(super) fn lookalike(offset: usize, line: &str) -> Option<Checkbox> {
    let unquoted = line.trim_start_matches([' ', '\t', '>']);
    let bullet = text::bullet_len(unquoted);
    let item = unquoted[bullet.unwrap_or(0)..].trim_start();
    let (inside, rest) = item.strip_prefix('[')?.split_once(']')?;
    let mut marks = inside.trim().chars();
    let is_mark = match (marks.next(), marks.next()) {
        (None, _) => true,
        // `[1]` is a citation.
        (Some(mark), None) => !mark.is_ascii_digit() && (bullet.is_some() || "xX~-".contains(mark)),
        _ => false,
    };
    let is_link = !inside.trim().is_empty() && rest.starts_with(['(', '[', ':']);
    if !is_mark || is_link {
        return None;
    }

    let start = offset + line.len() - item.len();
    let brackets = start..start + inside.len() + 2;
    let place = Place {
        end: brackets.end + rest.trim_end().len(),
        brackets,
        lookalike: true,
        ..Place::default()
    };
    Some(Checkbox {
        place,
        ..Checkbox::default()
    })
}

pub fn is_lookalike(line: &str) -> bool {
    lookalike(0, line).is_some()
}

/// The value in a list item of the form `- label: value`.
pub(super) fn note(item: &str, label: &str) -> Option<String> {
    let item = item.trim_start();
    let (found, value) = item[text::bullet_len(item)?..].split_once(':')?;
    let value = text::one_line(value);
    if !found.trim().eq_ignore_ascii_case(label) || value.is_empty() {
        return None;
    }
    Some(value)
}
