//! The one reader of markdown lists. A body's boxes and a checklist's outline are both built on its
//! items.

use std::ops::Range;

use pulldown_cmark::{Event, OffsetIter, Options, Parser, Tag, TagEnd};

/// How deep lists and quotes may nest.
pub(super) const MAX_DEPTH: usize = 64;

pub(super) struct ListItem {
    /// As the parser gives it: with all that is nested in it, and any blanks around.
    pub range: Range<usize>,
    /// The index of the item that it is nested in.
    pub parent: Option<usize>,
    /// How many items it is nested in.
    pub level: usize,
    /// Whether its list stands in no other item and in no quote.
    pub is_top_level: bool,
    pub mark: Option<Mark>,
    /// Where its box and first paragraph end. Without either, where it starts.
    pub text_end: usize,
}

pub(super) struct Mark {
    pub done: bool,
    pub brackets: Range<usize>,
    /// A `---` line below makes a heading of the box and its text.
    pub is_in_heading: bool,
}

/// Whether the box that an item's text starts with is ticked, and what follows the box.
///
/// This is for plans and executable documents, which are read line by line: a box counts there at
/// any indentation.
pub fn strip_box(item: &str) -> Option<(bool, &str)> {
    let (brackets, rest) = item.split_at_checked("[ ]".len())?;
    match brackets {
        "[ ]" => Some((false, rest)),
        "[x]" | "[X]" => Some((true, rest)),
        _ => None,
    }
}

pub(super) fn events(source: &str) -> OffsetIter<'_> {
    Parser::new_ext(source, Options::ENABLE_TASKLISTS).into_offset_iter()
}

/// Is given each of the [`events`], so that a caller who needs more than lists still parses only
/// once.
#[derive(Default)]
pub(super) struct ListReader {
    items: Vec<ListItem>,
    /// The innermost item that has not ended.
    current: Option<usize>,
    depth: usize,
    is_in_first_paragraph: bool,
}

impl ListReader {
    /// How many blocks and spans are open.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn read(&mut self, event: &Event, range: &Range<usize>) {
        match event {
            Event::Start(tag) => {
                self.start(tag, range);
                self.depth += 1;
            }
            Event::End(tag) => {
                self.end(*tag, range);
                self.depth -= 1;
            }
            Event::TaskListMarker(done) => self.read_mark(*done, range.end),
            Event::Text(_)
            | Event::Code(_)
            | Event::InlineHtml(_)
            | Event::SoftBreak
            | Event::HardBreak => {
                self.extend_text(range.end);
            }
            _ => self.is_in_first_paragraph = false,
        }
    }

    /// In the order of the text, so that a parent comes before its children.
    pub fn into_items(self) -> Vec<ListItem> {
        self.items
    }

    fn start(&mut self, tag: &Tag, range: &Range<usize>) {
        match tag {
            Tag::Item => self.start_item(range),
            Tag::Paragraph => {}
            Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. } => {
                self.extend_text(range.end)
            }
            _ => self.is_in_first_paragraph = false,
        }
    }

    fn end(&mut self, tag: TagEnd, range: &Range<usize>) {
        match tag {
            TagEnd::Item => self.end_item(),
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image => {
                self.extend_text(range.end)
            }
            _ => self.is_in_first_paragraph = false,
        }
    }

    fn start_item(&mut self, range: &Range<usize>) {
        let parent = self.current;
        let level = parent.map_or(0, |parent| self.items[parent].level + 1);
        let is_top_level = self.depth == 1;

        self.current = Some(self.items.len());
        self.items.push(ListItem {
            range: range.clone(),
            parent,
            level,
            is_top_level,
            mark: None,
            text_end: range.start,
        });
        self.is_in_first_paragraph = true;
    }

    fn end_item(&mut self) {
        self.current = self.current.and_then(|ended| self.items[ended].parent);
        self.is_in_first_paragraph = false;
    }

    fn read_mark(&mut self, done: bool, end: usize) {
        let is_in_heading = !self.is_in_first_paragraph;
        if let Some(item) = self.items.last_mut() {
            item.mark = Some(Mark {
                done,
                brackets: end - "[ ]".len()..end,
                is_in_heading,
            });
            item.text_end = end;
        }
        self.is_in_first_paragraph = true;
    }

    fn extend_text(&mut self, end: usize) {
        if self.is_in_first_paragraph
            && let Some(item) = self.items.last_mut()
        {
            item.text_end = item.text_end.max(end);
        }
    }
}
