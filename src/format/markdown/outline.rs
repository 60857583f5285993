//! The list items of any markdown text as a tree, and edits to one of them that leave all other
//! bytes alone.

use std::ops::Range;

use super::list::{self, ListItem, ListReader, MAX_DEPTH};
use super::text;
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Item {
    /// Its first paragraph as it is written, markup too, on one line and without the box.
    pub text: String,
    /// Whether its box is ticked, if it has one.
    pub mark: Option<bool>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// From its bullet to the end of all that is nested in it.
    pub whole: Range<usize>,
    /// Where its box or text begins, and where its text ends.
    own: Range<usize>,
}

/// The items in the order of the text, so that a parent comes before its children.
pub struct Outline {
    pub items: Vec<Item>,
}

/// What replaces which bytes.
pub type Splice = (Range<usize>, String);

impl Item {
    fn new(source: &str, parsed: ListItem) -> Self {
        let range = parsed.range;
        let written = &source[range.clone()];
        let from_bullet = written.trim_start_matches(|c: char| c.is_whitespace() || c == '>');
        let whole = range.end - from_bullet.len()..range.start + written.trim_end().len();

        let after_bullet = from_bullet[text::bullet_len(from_bullet).unwrap_or(0)..]
            .trim_start_matches([' ', '\t']);
        let start = range.end - after_bullet.len();
        // Without a box, an empty place stands where it would.
        let brackets = parsed
            .mark
            .as_ref()
            .map_or(start..start, |mark| mark.brackets.clone());
        let is_heading = parsed.mark.as_ref().is_some_and(|mark| mark.is_in_heading);
        let end = if is_heading {
            brackets.end
        } else {
            parsed.text_end.max(brackets.end)
        };

        let lines = source[brackets.end..end].split(['\r', '\n']).map(str::trim);
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        Self {
            text: lines.join(" "),
            mark: parsed.mark.map(|mark| mark.done),
            parent: parsed.parent,
            children: Vec::new(),
            whole,
            own: brackets.start..end,
        }
    }
}

impl Outline {
    /// Reads what follows `start`.
    pub fn parse(source: &str, start: usize) -> Result<Self> {
        let mut lists = ListReader::default();
        for (event, range) in list::events(&source[start..]) {
            lists.read(&event, &(start + range.start..start + range.end));
        }

        let mut items: Vec<Item> = Vec::new();
        for (index, parsed) in lists.into_items().into_iter().enumerate() {
            if parsed.level == MAX_DEPTH {
                let line = text::line_at(source, parsed.range.start);
                return Err(Error::unreadable(line, "The lists are nested too deeply."));
            }
            if let Some(parent) = parsed.parent {
                items[parent].children.push(index);
            }
            items.push(Item::new(source, parsed));
        }
        Ok(Self { items })
    }

    /// The plain bullets under an item that read `label: value`.
    fn labelled(&self, index: usize, label: &str) -> impl Iterator<Item = &Item> {
        let has_label = move |item: &Item| {
            item.text
                .split_once(':')
                .is_some_and(|(name, _)| name.trim().eq_ignore_ascii_case(label))
        };
        let children = self.items[index]
            .children
            .iter()
            .map(|child| &self.items[*child]);
        children
            .filter(move |item| item.mark.is_none() && item.children.is_empty() && has_label(item))
    }

    pub fn mark(&self, index: usize, done: bool) -> Option<Splice> {
        let item = &self.items[index];
        if item.mark != Some(!done) {
            return None;
        }
        let inside_brackets = item.own.start + 1..item.own.start + 2;
        let mark = if done { "x" } else { " " };
        Some((inside_brackets, mark.to_owned()))
    }

    fn indent_under(&self, source: &str, item: &Item) -> String {
        let before = source[text::line_start(source, item.own.start)..item.own.start].chars();
        let indent: String = before
            .map(|c| if matches!(c, '>' | '\t') { c } else { ' ' })
            .collect();
        // Indented less than its siblings, a note would take them in as its own children.
        let sibling = item
            .children
            .first()
            .map(|child| self.items[*child].whole.start);
        sibling.map_or(indent, |start| {
            source[text::line_start(source, start)..start].to_owned()
        })
    }

    /// Adds these lines of a list after all that is nested in the item.
    pub fn add_children(&self, source: &str, index: usize, lines: &[String]) -> Splice {
        let item = &self.items[index];
        let indent = self.indent_under(source, item);
        let eol = text::eol_of(source);
        let end = text::line_end(source, item.whole.end);
        (
            end..end,
            lines
                .iter()
                .map(|line| format!("{eol}{indent}{line}"))
                .collect(),
        )
    }

    /// Makes these values the item's only notes of this label.
    pub fn set_notes(
        &self,
        source: &str,
        index: usize,
        label: &str,
        values: &[String],
    ) -> Vec<Splice> {
        let item = &self.items[index];
        let old = self.labelled(index, label).map(|note| {
            let above =
                source[..text::line_start(source, note.whole.start)].trim_end_matches(['\r', '\n']);
            (
                above.len()..text::line_end(source, note.own.end),
                String::new(),
            )
        });
        let indent = self.indent_under(source, item);
        let eol = text::eol_of(source);
        let end = text::line_end(source, item.own.end);
        let new = values
            .iter()
            .map(|value| format!("{eol}{indent}- {label}: {}", text::one_line(value)));
        [(end..end, new.collect())].into_iter().chain(old).collect()
    }
}

pub fn spliced(source: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let mut out = String::with_capacity(source.len());
    let mut copied = 0;
    for (range, new) in splices {
        out.extend([&source[copied..range.start.max(copied)], &new]);
        copied = copied.max(range.end);
    }
    out + &source[copied..]
}
