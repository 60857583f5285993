//! What one line of a document could be.

use super::names::is_step_name;
use super::{Scalar, Task};
use crate::format::markdown::{strip_box, text};

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub number: usize,
    start: usize,
    /// Without its line end.
    pub text: &'a str,
}

impl<'a> Line<'a> {
    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start_matches([' ', '\t']).len()
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn header(&self) -> Option<(&'a str, &'a str)> {
        let rest = self
            .text
            .trim()
            .strip_prefix('@')
            .filter(|rest| rest.starts_with(char::is_alphabetic))?;
        Some(
            rest.split_once(char::is_whitespace)
                .map_or((rest, ""), |(kind, name)| (kind, name.trim())),
        )
    }

    pub fn step(&self) -> Option<&'a str> {
        self.text
            .trim()
            .strip_prefix(['-', '*', '+'])?
            .trim_start()
            .strip_prefix('@')
            .filter(|name| is_word(name))
    }

    /// What was meant as a step but is not written as one. It becomes a step that fails, so that it
    /// is not overlooked.
    pub fn misshapen_step(&self) -> Option<&'a str> {
        let item = self.text.trim().strip_prefix(['-', '*', '+'])?.trim_start();
        let name = item.trim_start_matches('@').split([' ', ':']).next()?;
        let is_marked = item.starts_with('@') || item.trim_end_matches(':') == name;
        if !is_step_name(name) || !is_marked {
            return None;
        }
        Some(self.text.trim())
    }

    /// `key: value`, split at the first colon.
    pub fn entry(&self) -> Option<(&'a str, Scalar)> {
        let (key, written) = self
            .text
            .split_once(':')
            .filter(|(key, _)| !key.trim().is_empty())?;
        let start = self.end() - written.trim_start().len();
        Some((
            key.trim(),
            Scalar {
                place: start..start + written.trim().len(),
                ..Scalar::typed(written)
            },
        ))
    }

    pub fn task(&self) -> Option<Task> {
        let item = self.text.trim_start();
        let boxed = item[text::bullet_len(item)?..].trim_start();
        let (done, label) = strip_box(boxed)?;
        Some(Task {
            done,
            text: label.trim().to_owned(),
            mark: self.end() - boxed.len() + 1,
            whole: self.start..self.end(),
        })
    }

    /// What ends the fence or comment that this line opens.
    pub fn opens(&self, is_in_memory: bool) -> Option<&'a str> {
        let line = self.text.trim();
        let line = line[text::bullet_len(line).unwrap_or(0)..].trim_start();
        for mark in ['`', '~'] {
            let info = line.trim_start_matches(mark);
            let fence = &line[..line.len() - info.len()];
            if fence.len() >= 3 && !info.contains('`') {
                return Some(fence);
            }
        }

        let (before, after) = line.rsplit_once("<!--")?;
        let is_value = (is_in_memory || self.indent() > 0)
            && self.entry().is_some()
            && !line.starts_with("<!--");
        if is_value || before.ends_with('`') || after.contains("-->") {
            return None;
        }
        Some("-->")
    }

    pub fn closes(&self, closer: &str) -> bool {
        let line = self.text.trim();
        if closer == "-->" {
            line.contains(closer)
        } else {
            line.starts_with(closer) && line.chars().all(|c| closer.starts_with(c))
        }
    }

    /// A block ends at a line in column 0, or at a step or parameter that is indented no more than
    /// its own key.
    pub fn continues_block(&self, key_indent: usize) -> bool {
        let is_structure =
            || self.step().is_some() || self.entry().is_some_and(|(key, _)| is_word(key));
        self.text.trim().is_empty()
            || self.indent() > key_indent
            || (self.indent() > 0 && !is_structure())
    }
}

pub(super) fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// Without any BOM.
pub(super) fn lines_of(source: &str) -> Vec<Line<'_>> {
    let bom_len = source.len() - source.trim_start_matches('\u{feff}').len();
    let mut lines = Vec::new();
    for (start, line) in text::lines_in(source, bom_len..source.len()) {
        lines.push(Line {
            number: lines.len() + 1,
            start,
            text: line.trim_end_matches(['\r', '\n']),
        });
    }
    lines
}
