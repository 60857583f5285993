//! Our marked block in an instruction file. Pure.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::error::{Error, Result};
use crate::format::markdown::text;

const BEGIN: &str = "<!-- runnrr:begin -->";
const END: &str = "<!-- runnrr:end -->";

/// From the first marker to the end of the second, without its line break.
fn find(source: &str) -> Result<Option<Range<usize>>> {
    let blocks = Parser::new(source).into_offset_iter();
    let code: Vec<_> = blocks
        .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))))
        .collect();

    let mut markers = Vec::new();
    for (offset, line) in text::lines_in(source, 0..source.len()) {
        let line = line.trim_end();
        let is_marker = line == BEGIN || line == END;
        if is_marker && !code.iter().any(|(_, example)| example.contains(&offset)) {
            markers.push((offset, line));
        }
    }
    match markers[..] {
        [] => Ok(None),
        [(start, BEGIN), (end, END)] => Ok(Some(start..end + END.len())),
        [.., (last, _)] => Err(Error::unreadable(
            text::line_at(source, last),
            "Our markers are not one pair.",
        )
        .with_hint(format!(
            "Leave one {BEGIN} and one {END} after it, or neither."
        ))),
    }
}

/// The text ends with a line break if it did before, so that [`cut`] can give back the very same
/// bytes.
pub fn appended(source: &str, lines: &str) -> String {
    match source.chars().last() {
        None => format!("{lines}\n"),
        Some('\n') => format!("{source}\n{lines}\n"),
        Some(_) => format!("{source}\n\n{lines}"),
    }
}

/// Without these lines, and without the blank one that set them apart.
pub fn cut(source: &str, lines: Range<usize>) -> String {
    let before = &source[..lines.start];
    let after = source[lines.end..]
        .split_once('\n')
        .map_or("", |(_, rest)| rest);
    let is_set_apart = before.ends_with("\n\n") && (after.is_empty() || after.starts_with('\n'));
    let breaks = usize::from(is_set_apart)
        + usize::from(lines.end == source.len() && before.ends_with('\n'));
    format!("{}{after}", &before[..before.len() - breaks])
}

pub fn put(source: &str, content: &str) -> Result<String> {
    let block = format!("{BEGIN}\n{content}{END}");
    let edited = match find(source)? {
        Some(old) => format!("{}{block}{}", &source[..old.start], &source[old.end..]),
        None => appended(source, &block),
    };
    if find(&edited)?.is_none() {
        return Err(Error::unreadable(
            text::line_at(source, source.len()),
            "A code fence is still open at the end.",
        ));
    }
    Ok(edited)
}

pub fn content(source: &str) -> Result<&str> {
    Ok(find(source)?.map_or("", |block| &source[block]))
}

pub fn remove(source: &str) -> Result<String> {
    Ok(find(source)?.map_or_else(|| source.to_owned(), |block| cut(source, block)))
}
