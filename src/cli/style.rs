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

pub fn paint(style: Style, value: impl Display) -> String {
    format!("{style}{}{style:#}", text::harmless(&value.to_string()))
}

pub fn plain(value: impl Display) -> String {
    paint(PLAIN, value)
}

/// The style of a status or priority.
pub fn of_word(word: &str) -> Style {
    match word {
        "done" | "accepted" => GOOD,
        "in-progress" | "active" | "high" | "proposed" => NOTE,
        "blocked" | "critical" => BAD,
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
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].1.width()).max().unwrap_or(0));
    let mut out = String::new();
    for row in &rows {
        let mut gap = 0;
        for ((style, text), width) in row.iter().zip(widths).filter(|(_, width)| *width > 0) {
            if !text.is_empty() {
                out.push_str(&format!("{:gap$}{style}{text}{style:#}", "", gap = std::mem::take(&mut gap).min(200)));
            }
            gap += width - text.width() + 2;
        }
        out.push('\n');
    }
    out
}

pub fn diff(unified: &str) -> String {
    let style = |line: &str| match line.chars().next() {
        Some('+') => GOOD,
        Some('-') => BAD,
        _ => PLAIN,
    };
    unified.lines().map(|line| paint(style(line), line) + "\n").collect()
}

pub fn indented(lines: &str) -> String {
    lines.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") }).collect()
}

/// A heading and its indented lines, or nothing if there are none.
pub fn section(title: &str, lines: &str) -> String {
    if lines.is_empty() { String::new() } else { format!("\n{}\n{}", paint(BOLD, title), indented(lines)) }
}

/// One line about an entity, such as `Created TICKET-001: Its title`.
pub fn line(before: &str, id: impl Display, after: impl Display) -> String {
    format!("{before}{}{}\n", paint(ID, id), plain(after))
}
