//! The README.md that shows the board on the forge's own page.
//!
//! Its commit is made on top of what is pushed, and is dropped if that push loses. So no two
//! histories that meet have both changed it.

use crate::error::Result;
use crate::format::markdown::text::escaped;
use crate::format::{Kind, Status, layout};
use crate::git::ObjectId;
use crate::workspace::index::{Filter, TicketSummary};
use crate::workspace::journal::{self, op};
use crate::workspace::session::Session;

/// Of each status. A forge shows only the start of a large file.
const MOST_ROWS: usize = 50;

fn column(title: &str, status: Status, mut tickets: Vec<TicketSummary>) -> String {
    if tickets.is_empty() {
        return String::new();
    }
    match status {
        Status::Done => tickets.sort_by_key(|ticket| std::cmp::Reverse(ticket.updated_at)),
        _ => tickets.sort_by_key(|ticket| ticket.priority),
    }
    let mut out = format!(
        "\n## {title} ({})\n\n| Ticket | Title | Priority | Owner |\n|---|---|---|---|\n",
        tickets.len()
    );
    for ticket in tickets.iter().take(MOST_ROWS) {
        out += &format!(
            "| [{}]({}) | {} | {} | {} |\n",
            ticket.id,
            layout::path_of(ticket.id, Some(status)),
            escaped(&ticket.title),
            ticket.priority,
            escaped(ticket.owner.as_deref().unwrap_or_default())
        );
    }
    if tickets.len() > MOST_ROWS {
        out += &format!(
            "\n[And {} more](tickets/{status})\n",
            tickets.len() - MOST_ROWS
        );
    }
    out
}

impl Session<'_> {
    /// It has no time in it, so the same tickets give the same text.
    fn board(&self) -> Result<String> {
        let mut out =
            "# The board\n\nEach sync writes this page anew, from the tickets on this branch.\n"
                .to_owned();
        let columns = [
            ("In progress", Status::InProgress),
            ("Blocked", Status::Blocked),
            ("To do", Status::Todo),
            ("Backlog", Status::Backlog),
            ("Done", Status::Done),
        ];
        for (title, status) in columns {
            let filter = Filter {
                status: Some(status),
                is_cancelled: Some(false),
                ..Filter::default()
            };
            out += &column(
                title,
                status,
                self.index()?.summaries(Kind::Ticket, &filter)?,
            );
        }
        Ok(out)
    }

    /// The commit to push in place of `tip`, if the README is wanted and is out of date.
    pub(super) fn with_readme(&self, tip: ObjectId) -> Result<Option<ObjectId>> {
        if !self.settings().has_readme || self.tip != Some(tip) {
            return Ok(None);
        }
        let blob = self.store.add_blob(self.board()?.into_bytes())?;
        let snapshot = self.catalog.snapshot;
        if snapshot.blob(layout::README)? == Some(blob) {
            return Ok(None);
        }
        let tree = snapshot.edited(&[(layout::README.to_owned(), Some(blob))].into())?;
        let commit = self.sign_off(
            tree.tree,
            &[tip],
            journal::message(op::README, "Draw the board"),
        )?;
        self.store.flush(&[commit])?;
        Ok(Some(commit))
    }
}
