//! A whole file, and the edits that commands make to it. Each edit changes only the bytes it means
//! to.

use std::fmt;
use std::ops::Range;

use serde_json::{Map, Value};

use super::body::is_conflict_marker;
use super::decode::conflict_at;
use super::size::{self, MAX_OVERSIZE_BYTES, too_large};
use super::{Body, Front, LogEntry, text};
use crate::error::{Code, Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// Any BOM and blank lines, then the first `---` line.
    opening: String,
    front: Front,
    closing: String,
    body: Body,
}

/// Turns an error's line within the part of the file that starts at `offset` into a line of the
/// file.
fn starting_at(error: Error, source: &str, offset: usize) -> Error {
    let lines_above = text::line_at(source, offset) - 1;
    Error {
        line: error.line.map(|line| line + lines_above),
        ..error
    }
}

impl Document {
    pub fn parse(source: &str) -> Result<Self> {
        let conflict = |offset| conflict_at(source, offset);
        let bare = |line: &str| line.trim_start_matches('\u{feff}').trim_end().to_owned();
        let mut lines = text::lines_in(source, 0..source.len());
        let front_start = match lines.find(|(_, line)| !bare(line).is_empty()) {
            Some((offset, line)) if bare(line) == "---" => offset + line.len(),
            Some((offset, line)) if is_conflict_marker(line) => return Err(conflict(offset)),
            _ => {
                return Err(Error::unreadable(
                    1,
                    "The file must start with front matter between `---` lines.",
                ));
            }
        };
        let (front_end, closing) =
            match lines.find(|(_, line)| line.trim_end() == "---" || is_conflict_marker(line)) {
                Some((offset, line)) if is_conflict_marker(line) => return Err(conflict(offset)),
                Some(closing) => closing,
                None => {
                    return Err(Error::unreadable(
                        1,
                        "The front matter has no closing `---` line.",
                    ));
                }
            };
        let body_start = front_end + closing.len();

        let front = Front::parse(source[front_start..front_end].to_owned())
            .map_err(|error| starting_at(error, source, front_start))?;
        let body = Body::parse(source[body_start..].to_owned())
            .map_err(|error| starting_at(error, source, body_start))?;
        match body.conflict_marker() {
            Some(offset) => Err(conflict(body_start + offset)),
            None => Ok(Self {
                opening: source[..front_start].to_owned(),
                front,
                closing: closing.to_owned(),
                body,
            }),
        }
    }

    /// `front` is a JSON object.
    pub fn new(front: Value, body: String) -> Result<Self> {
        let values = if let Value::Object(values) = front {
            values
        } else {
            Map::new()
        };
        let fence = || "---\n".to_owned();
        // Read back, so that nothing is stored that could not be read again.
        let front = Front::parse(Front::new(values).source().to_owned())?;
        let mut document = Self {
            opening: fence(),
            front,
            closing: fence(),
            body: Body::default(),
        };
        document.set_body(body)?;
        Ok(document)
    }

    pub fn front(&self) -> &Front {
        &self.front
    }

    pub fn body(&self) -> &Body {
        &self.body
    }

    /// Of its file, in bytes.
    pub fn size(&self) -> usize {
        self.opening.len()
            + self.front.source().len()
            + self.closing.len()
            + self.body.source().len()
    }

    /// Makes it readable however large it has become. `false` means that even so it is too large.
    pub fn allow_its_size(&mut self) -> Result<bool> {
        if self.size() <= size::file_limit() {
            return Ok(true);
        }
        self.set(size::OVERSIZE, true)?;
        Ok(self.size() <= size::limit_for(self.to_string().as_bytes()))
    }

    pub fn eol(&self) -> &'static str {
        if self.opening.ends_with("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }

    fn lines_above_front(&self) -> usize {
        text::line_at(&self.opening, self.opening.len()) - 1
    }

    /// The file's line for a key, or its first line.
    pub fn key_line(&self, key: &str) -> usize {
        self.front
            .line_of(key)
            .map_or(1, |line| line + self.lines_above_front())
    }

    /// The file's line for an offset in the body.
    pub fn body_line(&self, offset: usize) -> usize {
        let above = self.lines_above_front()
            + text::line_at(self.front.source(), self.front.source().len());
        above + text::line_at(self.body.source(), offset)
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> Result<()> {
        self.set_keys(&[(key, Some(value.into()))])
    }

    /// Sets keys, or removes those given `None`.
    pub fn set_keys(&mut self, changes: &[(&str, Option<Value>)]) -> Result<()> {
        self.edit_front(|front, eol| front.set(changes, eol))
    }

    pub fn edit_front(&mut self, edit: impl FnOnce(&mut Front, &str) -> Result<()>) -> Result<()> {
        let eol = self.eol();
        edit(&mut self.front, eol)
            .map_err(|error| starting_at(error, &self.opening, self.opening.len()))
    }

    pub fn set_body(&mut self, source: String) -> Result<()> {
        if source.len() > MAX_OVERSIZE_BYTES {
            return Err(too_large());
        }
        if !self.closing.ends_with(['\r', '\n']) {
            self.closing.push_str(self.eol());
        }
        self.body = Body::parse(source)?;
        match self.body.conflict_marker() {
            Some(offset) => Err(Error::unreadable(
                self.body_line(offset),
                "The text holds a conflict marker.",
            )
            .with_hint("Put it in a code fence.")),
            None => Ok(()),
        }
    }

    /// Replaces a range of the body. `new` has LF line ends and gets the file's own.
    pub(super) fn splice(&mut self, range: Range<usize>, new: &str) -> Result<()> {
        let mut source = self.body.source().to_owned();
        source.replace_range(range, &new.replace('\n', self.eol()));
        self.set_body(source)
    }

    /// Inserts lines after the line that holds the last text before `end`.
    pub(super) fn insert_lines(&mut self, end: usize, gap: &str, lines: &str) -> Result<()> {
        let source = self.body.source();
        let at = text::line_end(source, source[..end].trim_end().len());
        let gap = if at == 0 { "\n" } else { gap };
        let final_eol = if at == source.len() { "\n" } else { "" };
        self.splice(at..at, &format!("{gap}{lines}{final_eol}"))
    }

    /// The end of the last section with this name, which is added if the file has none.
    pub(super) fn section_end(&mut self, name: &str) -> Result<usize> {
        if self.body.named(name).next().is_none() {
            self.insert_lines(self.body.source().len(), "\n\n", &format!("## {name}"))?;
        }
        let end = self
            .body
            .named(name)
            .last()
            .map(|section| section.content.end);
        end.ok_or_else(|| self.unclosed_block(self.body.source().trim_end().len()))
    }

    pub(super) fn unclosed_block(&self, offset: usize) -> Error {
        let message = "Markdown would not read the new text here: a code fence or HTML block above it is still open.";
        Error::new(
            Code::Unreadable,
            message,
            "Close the block, then run the command again.",
        )
        .on_line(self.body_line(offset))
    }

    /// Replaces the text of a section, and empties any repetition of it.
    pub fn set_prose(&mut self, name: &str, prose: &str) -> Result<()> {
        let prose = text::contained(prose);
        if self.body.prose(name).unwrap_or_default() == prose {
            return Ok(());
        }
        let contents: Vec<_> = self
            .body
            .named(name)
            .map(|section| section.content.clone())
            .collect();
        for content in contents.into_iter().rev() {
            let source = self.body.source();
            let start = text::line_end(source, source[..content.start].trim_end().len());
            self.splice(start..start.max(source[..content.end].trim_end().len()), "")?;
        }
        if prose.is_empty() {
            Ok(())
        } else {
            self.append_prose(name, &prose)
        }
    }

    pub fn append_prose(&mut self, name: &str, prose: &str) -> Result<()> {
        let end = self.section_end(name)?;
        self.insert_lines(end, "\n\n", &text::contained(prose))
    }

    pub fn append_entries(&mut self, name: &str, entries: &[LogEntry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let end = self.section_end(name)?;
        let last_line = self.body.source()[..end]
            .trim_end()
            .lines()
            .next_back()
            .unwrap_or_default();
        let gap = if last_line.starts_with(['[', ' ']) {
            "\n"
        } else {
            "\n\n"
        };
        let lines: Vec<_> = entries.iter().map(LogEntry::render).collect();
        self.insert_lines(end, gap, &lines.join("\n"))
    }

    /// Like [`Self::append_entries`]. If an open block would hide them, they get a section of
    /// their own, above all others.
    pub fn add_entries_anywhere(&mut self, name: &str, entries: &[LogEntry]) -> Result<()> {
        let due = self.body.entries(name).len() + entries.len();
        let mut usual = self.clone();
        if usual.append_entries(name, entries).is_ok() && usual.body.entries(name).len() == due {
            *self = usual;
            return Ok(());
        }
        let lines = Vec::from_iter(entries.iter().map(LogEntry::render));
        let at = self.body.sections().first().map_or(0, |first| first.start);
        self.splice(at..at, &format!("## {name}\n\n{}\n\n", lines.join("\n")))
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        [
            &self.opening,
            self.front.source(),
            &self.closing,
            self.body.source(),
        ]
        .iter()
        .try_for_each(|part| f.write_str(part))
    }
}
