//! The list items of any markdown text as a tree, and edits to one of them that leave all other bytes alone.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{MAX_DEPTH, text};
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

impl Outline {
    /// Reads what follows `start`.
    pub fn parse(source: &str, start: usize) -> Result<Self> {
        let (mut items, mut open, mut is_own) = (Vec::<Item>::new(), Vec::new(), false);
        for (event, range) in Parser::new_ext(&source[start..], Options::ENABLE_TASKLISTS).into_offset_iter() {
            let range = start + range.start..start + range.end;
            match (&event, items.last_mut()) {
                (Event::Start(Tag::Item), _) if open.len() == MAX_DEPTH => {
                    return Err(Error::unreadable(
                        text::line_at(source, range.start),
                        "The lists are nested too deeply.",
                    ));
                }
                (Event::Start(Tag::Item), _) => {
                    let (index, parent): (_, Option<usize>) = (items.len(), open.last().copied());
                    let bullet = source[range.clone()].trim_start_matches(|c: char| c.is_whitespace() || c == '>');
                    let whole = range.end - bullet.len()..range.start + source[range.clone()].trim_end().len();
                    let words = bullet[text::bullet_len(bullet).unwrap_or(0)..].trim_start_matches([' ', '\t']);
                    let own = range.end - words.len()..range.end - words.len();
                    parent.into_iter().for_each(|parent| items[parent].children.push(index));
                    items.push(Item { text: String::new(), mark: None, parent, children: Vec::new(), whole, own });
                    open.push(index);
                    is_own = true;
                }
                (Event::End(TagEnd::Item), _) => (_, is_own) = (open.pop(), false),
                (Event::TaskListMarker(done), Some(item)) => {
                    (item.mark, item.own) = (Some(*done), range.end - 3..range.end);
                }
                (Event::Start(Tag::Paragraph), _) => {}
                (event, Some(item)) if is_own && super::body::is_inline(event) => {
                    item.own.end = item.own.end.max(range.end)
                }
                _ => is_own = false,
            }
        }
        for item in &mut items {
            let words = &source[item.own.start + if item.mark.is_some() { 3 } else { 0 }..item.own.end];
            let lines = words.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
            item.text = lines.collect::<Vec<_>>().join(" ");
        }
        Ok(Self { items })
    }

    /// The plain bullets under an item that read `label: value`.
    fn labelled(&self, index: usize, label: &str) -> impl Iterator<Item = &Item> {
        let has_label =
            move |item: &Item| item.text.split_once(':').is_some_and(|(it, _)| it.trim().eq_ignore_ascii_case(label));
        let children = self.items[index].children.iter().map(|child| &self.items[*child]);
        children.filter(move |item| item.mark.is_none() && item.children.is_empty() && has_label(item))
    }

    pub fn mark(&self, index: usize, done: bool) -> Option<Splice> {
        let item = &self.items[index];
        (item.mark == Some(!done))
            .then(|| (item.own.start + 1..item.own.start + 2, if done { "x" } else { " " }.to_owned()))
    }

    /// Makes these values the item's only notes of this label.
    pub fn set_notes(&self, source: &str, index: usize, label: &str, values: &[String]) -> Vec<Splice> {
        let item = &self.items[index];
        let old = self.labelled(index, label).map(|note| {
            let above = source[..text::line_start(source, note.whole.start)].trim_end_matches(['\r', '\n']);
            (above.len()..text::line_end(source, note.own.end), String::new())
        });
        let before = source[text::line_start(source, item.own.start)..item.own.start].chars();
        let indent: String = before.map(|c| if matches!(c, '>' | '\t') { c } else { ' ' }).collect();
        // Indented less than its siblings, a note would take them in as its own children.
        let sibling = item.children.first().map(|child| self.items[*child].whole.start);
        let indent = sibling.map_or(indent.as_str(), |start| &source[text::line_start(source, start)..start]);
        let (eol, end) = (text::eol_of(source), text::line_end(source, item.own.end));
        let new = values.iter().map(|value| format!("{eol}{indent}- {label}: {}", text::one_line(value)));
        [(end..end, new.collect())].into_iter().chain(old).collect()
    }
}

pub fn spliced(source: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut out, mut copied) = (String::with_capacity(source.len()), 0);
    for (range, new) in splices {
        out.extend([&source[copied..range.start.max(copied)], &new]);
        copied = copied.max(range.end);
    }
    out + &source[copied..]
}
