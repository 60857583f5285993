//! A plan's markdown, cut at its headings, and what single lines and headings of it mean.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::field::{Field, is_among};
use crate::format::markdown::{self, text};
use crate::import::lines::{Line, item, lines};

/// A heading, and the lines up to the next one.
#[derive(Default)]
pub(super) struct Block<'a> {
    pub level: usize,
    pub title: String,
    /// The offsets at which the heading starts and ends.
    pub start: usize,
    end: usize,
    pub lines: Vec<Line<'a>>,
}

/// The first block has no heading.
pub(super) fn blocks(source: &str) -> Vec<Block<'_>> {
    let mut blocks = vec![Block::default()];
    let mut depth = 0;
    let mut in_title = false;
    for (event, range) in Parser::new(source).into_offset_iter() {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        match (event, blocks.last_mut()) {
            // Not underlined ones: a `---` between two tickets would make one of the line above it.
            (Event::Start(Tag::Heading { level, .. }), _)
                if depth == 1 && source[range.clone()].starts_with('#') =>
            {
                in_title = true;
                let start = text::line_start(source, range.start);
                blocks.push(Block {
                    level: level as usize,
                    start,
                    end: range.end,
                    ..Block::default()
                });
            }
            (Event::End(TagEnd::Heading(_)), _) => in_title = false,
            (Event::Text(words) | Event::InlineHtml(words), Some(block)) if in_title => {
                block.title.push_str(&words)
            }
            (Event::Code(code), Some(block)) if in_title => {
                block.title.push_str(&format!("`{code}`"))
            }
            _ => {}
        }
    }
    let mut at = 0;
    for line in lines(source) {
        if blocks
            .get(at + 1)
            .is_some_and(|next| next.start <= line.offset)
        {
            at += 1;
        }
        if line.offset >= blocks[at].end {
            blocks[at].lines.push(line);
        }
    }
    blocks
}

/// The field that a heading or a label such as `Acceptance criteria:` opens.
pub(super) fn part(label: &str) -> Option<Field> {
    use Field::{Blockers, Blocks, Criteria, Goal, Metrics, Notes, Tags, Tasks};
    let field = Field::named(label.trim_matches([':', '*', '_', ' ', '\n']));
    field.filter(|field| {
        matches!(
            field,
            Goal | Notes | Criteria | Tasks | Metrics | Blockers | Blocks | Tags
        )
    })
}

/// In `1. Title`, `1.2 Title`, `T1: Title` and `Ticket 1 - Title`, the number and the title.
pub(super) fn numbered(heading: &str) -> Option<(&str, &str)> {
    let separators = [". ", ": ", ") ", " - ", " – ", " — ", " "];
    separators.iter().find_map(|separator| {
        let (name, title) = heading.split_once(separator)?;
        let name = name
            .split_once(' ')
            .filter(|(word, _)| is_among(word, "ticket task step"))
            .map_or(name, |(_, n)| n);
        let number = name
            .strip_prefix(['T', 't', '#'])
            .unwrap_or(name)
            .trim_start_matches('-');
        let is_number = |part: &str| part.parse::<u16>().is_ok_and(|part| part < 1000);
        // `3 ways to pay` has no number.
        let is_set_off = *separator != " " || number.contains('.');
        (is_set_off && number.split('.').all(is_number)).then_some((name, title))
    })
}

/// A box's line without any marks of a quote, and whether it is ticked.
pub(super) fn as_box<'l>(line: &Line<'l>) -> Option<(&'l str, bool)> {
    let quoted = line.text.trim_start().starts_with('>');
    let text = if quoted {
        line.text.trim_start_matches(['>', ' '])
    } else {
        line.text
    };
    let (is_ticked, rest) = markdown::strip_box(item(text)?)?;
    (!line.is_code && rest.starts_with([' ', '\t']) && !rest.trim().is_empty())
        .then_some((text, is_ticked))
}

/// A line such as `- after: schema` or `**Priority:** high`.
pub(super) fn keyed(line: &str) -> Option<(Field, &str)> {
    let (key, value) = item(line).unwrap_or(line).split_once(':')?;
    let field =
        Field::named(key.trim_matches(['*', '_', ' '])).filter(|field| *field != Field::Title)?;
    let value = value.trim_start_matches(['*', '_']).trim();
    if matches!(
        field,
        Field::Goal | Field::Notes | Field::Criteria | Field::Tasks
    ) {
        return Some((field, value));
    }
    Some((field, value.trim_matches(['`', '*', '[', ']'])))
}
