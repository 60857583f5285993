//! The board in a terminal. No line is wider than it is given.

use unicode_width::UnicodeWidthStr;

use crate::cli::style::{BAD, Cell, DIM, GOOD, ID, NOTE, PLAIN, cell, of_word};
use crate::format::markdown::text::clipped;
use crate::format::{Priority, Status, Time};
use crate::ops::{Board, Column};
use crate::workspace::Card;
use crate::workspace::index::TicketSummary;

/// With less room than this for each, the columns go in several bands.
const NARROWEST: usize = 18;
/// The width of a column with no tickets, which is enough for its heading.
const EMPTY_WIDTH: usize = 13;
const GAP: usize = 2;

/// The longest start of a text that fits. Widths are of whole starts, since characters can join
/// into one emoji.
fn start_within(text: &str, width: usize) -> &str {
    let mut fitting = "";
    for (offset, character) in text.char_indices() {
        let longer = &text[..offset + character.len_utf8()];
        if longer.width() > width {
            break;
        }
        fitting = longer;
    }
    fitting
}

fn fitted(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    format!("{}…", start_within(text, width - 1).trim_end())
}

/// On at most two lines.
fn wrapped((style, text): Cell, width: usize) -> Vec<Cell> {
    if text.width() <= width {
        return vec![(style, text)];
    }

    let start = start_within(&text, width);
    let ends_a_word = text[start.len()..].starts_with(' ');
    let line_end = match start.rfind(' ') {
        Some(space) if !ends_a_word && space > start.len() / 2 => space,
        _ => start.len(),
    };

    let (first, rest) = text.split_at(line_end);
    vec![
        (style, first.to_owned()),
        (style, rest.trim_start().to_owned()),
    ]
}

fn card_heading(ticket: &TicketSummary) -> Cell {
    let mut heading = ticket.id.to_string();
    if ticket.criteria_total > 0 {
        heading += &format!(" {}/{}", ticket.criteria_done, ticket.criteria_total);
    }
    if ticket.priority <= Priority::High && ticket.status != Status::Done {
        heading += " !";
    }
    cell(ID, heading)
}

fn card_remarks(card: &Card, now: Time) -> Vec<Cell> {
    let ticket = &card.ticket;
    let mut remarks = Vec::new();

    if let Some(stage) = ticket.stage {
        remarks.push(cell(of_word(stage.as_str()), stage));
    }
    remarks.extend(ticket.flags.iter().map(|flag| cell(NOTE, flag.kind)));
    if let Some(claim) = &ticket.claim {
        remarks.push(cell(
            NOTE,
            format!("{} {}", now.since(claim.since).rounded(), claim.agent),
        ));
    }
    match (&card.stuck, card.waiting_for.as_slice()) {
        (Some(why), _) => remarks.push(cell(BAD, why)),
        (None, []) => {}
        (None, [only]) => remarks.push(cell(DIM, format!("after {}", only.id))),
        (None, [first, others @ ..]) => {
            remarks.push(cell(DIM, format!("after {} +{}", first.id, others.len())))
        }
    }
    if let Some(resolution) = ticket.resolution {
        remarks.push(cell(DIM, resolution));
    }

    let counts = [
        (GOOD, ticket.criteria_proven, "proven"),
        (BAD, ticket.criteria_failed, "failed"),
        (NOTE, ticket.criteria_waived, "waived"),
        (NOTE, ticket.criteria_dropped, "dropped"),
    ];
    for (style, count, what) in counts {
        if count > 0 {
            remarks.push(cell(style, format!("{count} {what}")));
        }
    }
    remarks
}

fn column_lines(column: &Column, now: Time, width: usize, limit: usize) -> Vec<Cell> {
    let heading = cell(
        of_word(column.status.as_str()).bold(),
        match column.cancelled {
            0 => format!("{} {}", column.status, column.total),
            cancelled => format!(
                "{} {}, {cancelled} cancelled",
                column.status,
                column.total - cancelled
            ),
        },
    );
    let mut lines = vec![heading, cell(DIM, "─".repeat(width))];

    for card in column.tickets.iter().take(limit) {
        lines.push(card_heading(&card.ticket));
        lines.extend(wrapped(
            cell(PLAIN, clipped(&card.ticket.title, 400)),
            width,
        ));
        lines.extend(card_remarks(card, now));
        lines.push(cell(PLAIN, ""));
    }

    let left_out = column.total - column.tickets.len().min(limit);
    if left_out > 0 {
        lines.push(cell(DIM, format!("and {left_out} more")));
        lines.push(cell(PLAIN, ""));
    }
    lines
}

struct DrawnColumn {
    width: usize,
    lines: Vec<Cell>,
}

fn side_by_side(columns: &[DrawnColumn]) -> String {
    let height = columns
        .iter()
        .map(|column| column.lines.len())
        .max()
        .unwrap_or(0);

    let mut out = String::new();
    for row in 0..height {
        // Spaces are written only before text, so that no line ends in them.
        let mut padding = 0;
        for column in columns {
            let (style, text) = column.lines.get(row).cloned().unwrap_or_default();
            let text = fitted(&text, column.width);
            if !text.is_empty() {
                out += &" ".repeat(padding);
                out += &format!("{style}{text}{style:#}");
                padding = 0;
            }
            padding += column.width + GAP - text.width();
        }
        out.push('\n');
    }
    out
}

/// With at most `limit` cards in a column.
pub fn board(board: &Board, width: usize, limit: usize) -> String {
    // Every column is counted with a gap after it, which the last one does not use.
    let room = width.clamp(2, 400) + GAP;
    let per_band = (room / (NARROWEST + GAP)).clamp(1, board.columns.len());

    let mut out = String::new();
    for band in board.columns.chunks(per_band) {
        let empty = band.iter().filter(|column| column.total == 0).count();
        let narrow = empty.min(per_band - 1);
        let full_width = (room - narrow * (EMPTY_WIDTH + GAP)) / (per_band - narrow) - GAP;

        let mut drawn = Vec::new();
        for column in band {
            let width = if column.total == 0 {
                EMPTY_WIDTH.min(full_width)
            } else {
                full_width
            };
            let lines = column_lines(column, board.time, width, limit);
            drawn.push(DrawnColumn { width, lines });
        }
        out += &side_by_side(&drawn);
    }
    format!("{}\n", out.trim_end())
}
