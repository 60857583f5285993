//! The board in a terminal. No line is wider than it is given.

use unicode_width::UnicodeWidthStr;

use crate::cli::style::{BAD, Cell, DIM, GOOD, ID, NOTE, PLAIN, cell, of_word};
use crate::format::markdown::text::clipped;
use crate::format::{Priority, Status, Time};
use crate::workspace::{Board, Card, Column};

/// With less room than this for each, the columns go in several bands.
const NARROWEST: usize = 18;
/// Enough for a heading.
const EMPTY: usize = 13;
const GAP: usize = 2;

/// The longest start of a text that fits. Widths are of whole starts, since characters can join into one emoji.
fn start_within(text: &str, width: usize) -> &str {
    let ends = text.char_indices().map(|(at, c)| at + c.len_utf8());
    &text[..ends.take_while(|end| text[..*end].width() <= width).last().unwrap_or(0)]
}

fn fitted(text: &str, width: usize) -> String {
    if text.width() <= width { text.to_owned() } else { format!("{}…", start_within(text, width - 1).trim_end()) }
}

/// On at most two lines.
fn wrapped((style, text): Cell, width: usize) -> Vec<Cell> {
    if text.width() <= width {
        return vec![(style, text)];
    }
    let start = start_within(&text, width);
    let at_space = start.rfind(' ').filter(|space| *space > start.len() / 2 && !text[start.len()..].starts_with(' '));
    let (first, rest) = text.split_at(at_space.unwrap_or(start.len()));
    vec![(style, first.to_owned()), (style, rest.trim_start().to_owned())]
}

fn card(Card { ticket, waiting_for, stuck }: &Card, now: Time, width: usize) -> Vec<Cell> {
    let criteria = (ticket.criteria_total > 0).then(|| format!(" {}/{}", ticket.criteria_done, ticket.criteria_total));
    let is_urgent = ticket.priority <= Priority::High && ticket.status != Status::Done;
    let head = format!("{}{}{}", ticket.id, criteria.unwrap_or_default(), if is_urgent { " !" } else { "" });
    let count = |style, count: usize, what| (count > 0).then(|| cell(style, format!("{count} {what}")));
    let others = if waiting_for.len() > 1 { format!(" +{}", waiting_for.len() - 1) } else { String::new() };
    let remarks = [
        ticket.claim.as_ref().map(|claim| cell(NOTE, format!("{} {}", now.since(claim.since).rounded(), claim.agent))),
        stuck.as_ref().map(|why| cell(BAD, why)),
        waiting_for.first().filter(|_| stuck.is_none()).map(|wait| cell(DIM, format!("after {}{others}", wait.id))),
        ticket.resolution.map(|resolution| cell(DIM, resolution)),
        count(GOOD, ticket.criteria_proven, "proven"),
        count(BAD, ticket.criteria_failed, "failed"),
        count(NOTE, ticket.criteria_waived, "waived"),
        count(NOTE, ticket.criteria_dropped, "dropped"),
    ];
    let title = wrapped(cell(PLAIN, clipped(&ticket.title, 400)), width);
    [cell(ID, head)].into_iter().chain(title).chain(remarks.into_iter().flatten()).chain([cell(PLAIN, "")]).collect()
}

fn column(Column { status, total, tickets }: &Column, now: Time, width: usize, limit: usize) -> Vec<Cell> {
    let mut lines =
        vec![cell(of_word(status.as_str()).bold(), format!("{status} {total}")), cell(DIM, "─".repeat(width))];
    lines.extend(tickets.iter().take(limit).flat_map(|it| card(it, now, width)));
    let more = total - tickets.len().min(limit);
    lines.extend((more > 0).then(|| [cell(DIM, format!("and {more} more")), cell(PLAIN, "")]).into_iter().flatten());
    lines
}

/// With at most `limit` cards in a column.
pub fn board(board: &Board, width: usize, limit: usize) -> String {
    let (width, mut out) = (width.clamp(2, 400), String::new());
    let abreast = ((width + GAP) / (NARROWEST + GAP)).clamp(1, board.columns.len());
    for band in board.columns.chunks(abreast) {
        let empty = band.iter().filter(|it| it.total == 0).count().min(abreast - 1);
        let each = (width + GAP - empty * (EMPTY + GAP)) / (abreast - empty) - GAP;
        let widths = Vec::from_iter(band.iter().map(|it| if it.total == 0 { EMPTY.min(each) } else { each }));
        let columns = Vec::from_iter(band.iter().zip(&widths).map(|(it, each)| column(it, board.time, *each, limit)));
        for row in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
            let mut owed = 0;
            for ((style, text), &each) in columns.iter().map(|it| it.get(row).cloned().unwrap_or_default()).zip(&widths)
            {
                let text = fitted(&text, each);
                if !text.is_empty() {
                    out.push_str(&format!("{}{style}{text}{style:#}", " ".repeat(std::mem::take(&mut owed))));
                }
                owed += each + GAP - text.width();
            }
            out.push('\n');
        }
    }
    out.trim_end().to_owned() + "\n"
}
