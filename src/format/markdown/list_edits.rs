//! The edits that commands make to a document's lists and boxes.

use std::ops::Range;

use super::{Checkbox, Document, Evidence, text};
use crate::error::{Code, Error, Result, StorageHint};

impl Document {
    #[cfg(test)]
    pub fn append_item(&mut self, name: &str, item: &str) -> Result<()> {
        self.append_items(name, &[item])
    }

    /// Adds items after the section's last one, with the same kind of bullet.
    pub fn append_items(&mut self, name: &str, items: &[impl AsRef<str>]) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let end = self.section_end(name)?;
        let count = self.body().item_ranges(name).count();
        // A box may also stand outside the lists, in a quote for one, and its number must not
        // shift.
        let last_box = self
            .body()
            .boxes(name)
            .last()
            .map_or(0, |last| last.place.brackets.start);
        let (end, gap, mut bullet) = match self
            .body()
            .item_ranges(name)
            .last()
            .filter(|last| last_box < last.end)
        {
            Some(last) => (
                last.end,
                "\n",
                next_bullet(&self.body().source()[last.clone()]),
            ),
            None => (end, "\n\n", "-".to_owned()),
        };
        let mut lines = Vec::new();
        for item in items {
            lines.push(format!("{bullet} {}", text::one_line(item.as_ref())));
            bullet = next_bullet(&bullet);
        }
        self.insert_lines(end, gap, &lines.join("\n"))?;
        if self.body().item_ranges(name).count() == count + items.len() {
            Ok(())
        } else {
            Err(self.unclosed_block(end))
        }
    }

    #[cfg(test)]
    pub fn append_box(&mut self, name: &str, label: &str) -> Result<()> {
        self.append_item(name, &format!("[ ] {label}"))
    }

    /// Sets the mark of the box at `index`, and takes away its waiver. Unticking takes away its
    /// evidence too.
    pub fn mark(&mut self, name: &str, index: usize, done: bool) -> Result<()> {
        while !done && let Some(line) = self.checkbox(name, index)?.place.evidence {
            self.remove_line(&line)?;
        }
        let checkbox = self.checkbox(name, index)?;
        if let Some(line) = &checkbox.place.waiver {
            self.remove_line(line)?;
        }
        if checkbox.done != done || checkbox.place.lookalike {
            let (range, brackets) = checkbox.marked(self.body().source(), done);
            self.splice(range, &brackets)?;
        }
        self.expect_box(name, index, |marked| {
            marked.done == done && marked.text == checkbox.text
        })
    }

    fn remove_line(&mut self, line: &Range<usize>) -> Result<()> {
        let above = self.body().source()[..line.start].trim_end_matches(['\r', '\n']);
        self.splice(above.len()..line.end, "")
    }

    /// Unticks a box, and makes this its only note.
    fn annotate(&mut self, name: &str, index: usize, note: &str) -> Result<()> {
        self.mark(name, index, false)?;
        let checkbox = self.checkbox(name, index)?;
        let indent = checkbox.child_indent(self.body().source());
        self.insert_lines(
            checkbox.place.end,
            "\n",
            &format!("{indent}- {}", text::one_line(note)),
        )
    }

    pub fn waive(&mut self, name: &str, index: usize, reason: &str) -> Result<()> {
        self.annotate(name, index, &format!("waived: {reason}"))?;
        self.expect_box(name, index, |waived| waived.waived.is_some())
    }

    /// Notes how a box's command ended, and ticks or unticks it accordingly.
    pub fn prove(&mut self, name: &str, index: usize, evidence: &Evidence) -> Result<()> {
        self.annotate(name, index, &format!("evidence: {evidence}"))?;
        if evidence.passed() {
            self.mark(name, index, true)?;
        }
        self.expect_box(name, index, |proven| {
            proven.evidence.as_ref() == Some(evidence)
        })
    }

    /// Removes a box's lines and its waiver. Boxes nested under it stay.
    pub fn remove_box(&mut self, name: &str, index: usize) -> Result<()> {
        self.mark(name, index, false)?;
        let place = self.checkbox(name, index)?.place;
        let source = self.body().source();
        let end = place.end
            + text::lines_in(source, place.end..source.len())
                .next()
                .map_or(0, |(_, rest)| rest.len());
        self.splice(text::line_start(source, place.brackets.start)..end, "")
    }

    fn checkbox(&self, name: &str, index: usize) -> Result<Checkbox> {
        let boxes = self.body().boxes(name);
        let message = format!(
            "There is no box {} under {name}, which has {}.",
            index + 1,
            boxes.len()
        );
        let hint = StorageHint::BoxNumbers { id: None };
        boxes
            .into_iter()
            .nth(index)
            .ok_or_else(|| Error::new(Code::InvalidOption, message, hint))
    }

    fn expect_box(
        &self,
        name: &str,
        index: usize,
        holds: impl Fn(&Checkbox) -> bool,
    ) -> Result<()> {
        let checkbox = self.checkbox(name, index)?;
        if holds(&checkbox) {
            return Ok(());
        }
        let line = self.body_line(checkbox.place.brackets.start);
        Err(
            Error::unreadable(line, "Markdown does not read this line as a checkbox.")
                .with_hint("Write it as `- [ ] text`, after a blank line and outside HTML."),
        )
    }
}

fn next_bullet(item: &str) -> String {
    let item = item.trim_start();
    let bullet = &item[..text::bullet_len(item).unwrap_or(0)];
    let (number, punctuation) = bullet.split_at(bullet.len().saturating_sub(1));
    number.parse::<u32>().map_or_else(
        |_| bullet.to_owned(),
        |number| format!("{}{punctuation}", number + 1),
    )
}
