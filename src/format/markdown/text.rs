//! Small helpers for lines, and for keeping a user's text from becoming structure.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};

/// The 1-based line that holds `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + lines_in(text, 0..offset)
        .filter(|(_, line)| line.ends_with(['\r', '\n']))
        .count()
}

pub fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind(['\r', '\n']).map_or(0, |at| at + 1)
}

/// Where the line that holds `offset` ends, before its line end.
pub fn line_end(text: &str, offset: usize) -> usize {
    text[offset..]
        .find(['\r', '\n'])
        .map_or(text.len(), |at| offset + at)
}

/// The lines within `range`, line ends included, each with its offset in `text`. As in markdown and
/// YAML, a CR alone ends a line too.
pub fn lines_in(text: &str, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    let mut next = range.start;
    let at_lone_cr = |line| {
        let mut rest: &str = line;
        std::iter::from_fn(move || {
            if rest.is_empty() {
                return None;
            }
            let end = rest
                .find('\r')
                .map(|at| at + 1)
                .filter(|end| &rest[*end..] != "\n");
            let (first, after) = rest.split_at(end.unwrap_or(rest.len()));
            rest = after;
            Some(first)
        })
    };
    text[range]
        .split_inclusive('\n')
        .flat_map(at_lone_cr)
        .map(move |line| {
            next += line.len();
            (next - line.len(), line)
        })
}

pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// Collapses every run of white space and control characters to one space.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Whether a character could steer a terminal.
pub fn is_harmful(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Shows the characters that could steer a terminal as escapes. Line ends and tabs stay.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_harmful) {
        return text.into();
    }
    let shown = |c: char| {
        if is_harmful(c) {
            c.escape_unicode().to_string()
        } else {
            c.to_string()
        }
    };
    text.replace("\r\n", "\n").chars().map(shown).collect()
}

/// At most `limit` characters, ending in an ellipsis if any were cut.
pub fn clipped(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text
            .chars()
            .take(limit.saturating_sub(1))
            .chain(['…'])
            .collect(),
        None => text.to_owned(),
    }
}

/// At most `limit` characters, and if any were cut, how many there are and where to find the
/// `rest`.
pub fn excerpt(text: &str, limit: usize, rest: &str) -> String {
    match text.chars().count() {
        total if total > limit => format!(
            "{}\n\n… {total} characters in all. {rest}\n",
            clipped(text, limit)
        ),
        _ => text.to_owned(),
    }
}

/// The text without the differences that editors make unasked: line ends and trailing blanks.
pub fn normalised(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

/// The length of a leading list marker (`-`, `*`, `+`, `1.` or `1)`), if there is one.
pub fn bullet_len(line: &str) -> Option<usize> {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    match (digits, line.as_bytes().get(digits)) {
        (0, Some(b'-' | b'*' | b'+')) => Some(1),
        (1..=9, Some(b'.' | b')')) => Some(digits + 1),
        _ => None,
    }
}

/// Makes prose safe as a section's content: it can neither start a section nor swallow the next.
pub fn contained(prose: &str) -> String {
    const SENTINEL: &str = "\n\n## end";
    let prose = with_lf(prose);
    let prose = prose.trim_end().trim_start_matches('\n');
    let probe = format!("{prose}{SENTINEL}");

    let mut out = String::new();
    let mut copied = 0;
    let mut closer = String::new();
    for (event, range) in Parser::new(&probe).into_offset_iter() {
        let source = &probe[range.clone()];
        let runs_on = range.start < prose.len() && range.end == probe.len();
        match event {
            Event::Start(Tag::Heading {
                level: HeadingLevel::H2,
                ..
            }) if range.start < prose.len() => {
                out.push_str(&prose[copied..range.start]);
                match source.trim_end().rsplit_once('\n') {
                    Some((title, _underline)) => out.push_str(&format!("### {}", one_line(title))),
                    None => out.push_str(&format!("#{}", source.trim())),
                }
                copied = range.start + source.trim_end().len();
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if runs_on => {
                let opener = source.trim_start();
                let fence = opener.chars().take_while(|c| opener.starts_with(*c));
                closer = format!("\n{}", fence.collect::<String>());
            }
            Event::Start(Tag::HtmlBlock) if runs_on => {
                closer = format!("\n{}", html_closer(source.trim_start()))
            }
            _ => {}
        }
    }
    out + &prose[copied..] + &closer
}

/// What ends one of the HTML blocks that a blank line does not end.
fn html_closer(block: &str) -> String {
    const ENDS: [(&str, &str); 4] = [("<!--", "-->"), ("<?", "?>"), ("<![", "]]>"), ("<!", ">")];
    match ENDS.iter().find(|(start, _)| block.starts_with(start)) {
        Some((_, end)) => (*end).to_owned(),
        None => {
            let name: String = block
                .chars()
                .skip(1)
                .take_while(char::is_ascii_alphabetic)
                .collect();
            format!("</{}>", name.to_ascii_lowercase())
        }
    }
}

/// The first few of a list that may be long, and how many more it has.
pub fn listed(items: &[impl ToString], separator: &str) -> String {
    const NAMED: usize = 20;
    let named = Vec::from_iter(items.iter().take(NAMED).map(ToString::to_string)).join(separator);
    match items.len().saturating_sub(NAMED) {
        0 => named,
        more => format!("{named}{separator}… ({more} more)"),
    }
}

/// `1 ticket`, `2 tickets`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The line end that a text uses first.
pub fn eol_of(text: &str) -> &'static str {
    match &text.as_bytes()[line_end(text, 0)..] {
        [b'\r', b'\n', ..] => "\r\n",
        [b'\r', ..] => "\r",
        _ => "\n",
    }
}

/// The last `limit` bytes or fewer, after an ellipsis if any were cut.
pub fn tail(text: &str, limit: usize) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(limit));
    format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..])
}

/// One line, in which nothing is markup.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in clipped(&one_line(text), 300).chars() {
        if "\\`*_[]<>|~&".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// A code block that holds any text as it is.
pub fn fenced(tag: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{tag}\n{text}\n{fence}")
}
