//! Colour and alignment. Users' text is made harmless here, before any of our own escapes join it.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::format::markdown::text;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ID: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTE: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// One very long cell must not make every row of a table as long.
const MOST_PADDING: usize = 200;

pub fn paint(style: Style, value: impl Display) -> String {
    format!("{style}{}{style:#}", text::harmless(&value.to_string()))
}

pub fn plain(value: impl Display) -> String {
    paint(PLAIN, value)
}

/// The style of a status or priority.
pub fn of_word(word: &str) -> Style {
    match word {
        "done" | "accepted" | "landable" => GOOD,
        "in-progress" | "active" | "high" | "proposed" | "review" => NOTE,
        "blocked" | "critical" | "returned" => BAD,
        "backlog" | "cancelled" | "low" | "superseded" | "deprecated" => DIM,
        _ => PLAIN,
    }
}

pub type Cell = (Style, String);

pub fn cell(style: Style, value: impl Display) -> Cell {
    let value = value.to_string();
    (style, text::harmless(&value).replace(['\n', '\t'], " "))
}

pub fn word(value: impl Display) -> Cell {
    cell(of_word(&value.to_string()), value)
}

/// Aligned columns. One that is empty in every row takes no room.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [Cell; N]>) -> String {
    let rows = Vec::from_iter(rows);
    let mut widths = [0; N];
    for row in &rows {
        for (width, (_, text)) in widths.iter_mut().zip(row) {
            *width = text.width().max(*width);
        }
    }

    let mut out = String::new();
    for row in &rows {
        // Spaces are written only before text, so that no line ends in them.
        let mut padding = 0;
        for ((style, text), width) in row.iter().zip(widths) {
            if width == 0 {
                continue;
            }
            if !text.is_empty() {
                out += &" ".repeat(padding.min(MOST_PADDING));
                out += &format!("{style}{text}{style:#}");
                padding = 0;
            }
            padding += width - text.width() + 2;
        }
        out.push('\n');
    }
    out
}

pub fn diff(unified: &str) -> String {
    let mut out = String::new();
    for line in unified.lines() {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => PLAIN,
        };
        out += &paint(style, line);
        out.push('\n');
    }
    out
}

pub fn indented(lines: &str) -> String {
    let mut out = String::new();
    for line in lines.lines() {
        if !line.is_empty() {
            out += "  ";
        }
        out += line;
        out.push('\n');
    }
    out
}

/// A heading and its indented lines, or nothing if there are none.
pub fn section(title: &str, lines: &str) -> String {
    if lines.is_empty() {
        return String::new();
    }
    format!("\n{}\n{}", paint(BOLD, title), indented(lines))
}

/// One line about an entity, such as `Created TICKET-001: Its title`.
pub fn line(before: &str, id: impl Display, after: impl Display) -> String {
    format!("{before}{}{}\n", paint(ID, id), plain(after))
}
