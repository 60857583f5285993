//! Foreign markdown line by line, where it is too loose to be read as lists.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::format::markdown;

pub(super) struct Line<'a> {
    pub offset: usize,
    /// With its line end.
    pub text: &'a str,
    pub is_code: bool,
}

pub(super) fn lines(source: &str) -> Vec<Line<'_>> {
    let events = Parser::new(source).into_offset_iter();
    let blocks = events
        .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))))
        .map(|(_, range)| range);
    let mut blocks = blocks.peekable();
    let line = |(offset, text)| {
        while blocks
            .next_if(|block: &Range<usize>| block.end <= offset)
            .is_some()
        {}
        Line {
            offset,
            text,
            is_code: blocks
                .peek()
                .is_some_and(|block| block.start < offset + str::len(text)),
        }
    };
    markdown::text::lines_in(source, 0..source.len())
        .map(line)
        .collect()
}

/// What follows a line's bullet, if it has one.
pub(super) fn item(line: &str) -> Option<&str> {
    let line = line.trim_start();
    line[markdown::text::bullet_len(line)?..]
        .strip_prefix([' ', '\t'])
        .map(str::trim_start)
}

pub(super) fn starts_with_box(text: &str) -> bool {
    markdown::strip_box(text).is_some_and(|(_, rest)| rest.starts_with(' '))
}

/// Criteria or tasks as boxes, since nothing else counts. Each outer item becomes one or, without a
/// list, each line.
pub(super) fn boxed(source: &str) -> String {
    let lines = lines(source);
    let indent = |line: &Line| line.text.len() - line.text.trim_start().len();
    let outer = lines
        .iter()
        .filter(|line| !line.is_code && item(line.text).is_some())
        .map(indent)
        .min();
    let line = |line: &Line| match item(line.text) {
        _ if line.is_code || line.text.trim().is_empty() => line.text.to_owned(),
        Some(rest) if Some(indent(line)) == outer && !starts_with_box(rest) => {
            format!("{}[ ] {rest}", &line.text[..line.text.len() - rest.len()])
        }
        None if outer.is_none() && starts_with_box(line.text) => format!("- {}", line.text),
        None if outer.is_none() => format!("- [ ] {}", line.text.trim_start()),
        _ => line.text.to_owned(),
    };
    lines.iter().map(line).collect()
}
