//! `hook stop`: what a coding agent hears when it stops with a ticket in hand.

use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::output::Reply;
use crate::error::{Error, Result};
use crate::format::Ticket;
use crate::format::markdown::text;
use crate::workspace::Workspace;

/// How many open criteria it is reminded of.
const NAMED_CRITERIA: usize = 10;

/// What the agent sends.
#[derive(Deserialize)]
struct Stopping {
    /// Whether it has been kept from stopping already.
    #[serde(default)]
    stop_hook_active: bool,
}

fn reminder(ticket: &Ticket) -> String {
    let id = ticket.id;
    let mut lines = vec![format!(
        "You still have {id} in hand: {}",
        text::one_line(&ticket.title)
    )];
    for (number, open) in ticket.open_criteria().take(NAMED_CRITERIA) {
        lines.push(format!(
            "{number}. [ ] {}",
            text::clipped(&text::one_line(&open.text), 200)
        ));
    }
    lines.push(format!(
        "Meet what is open, commit your work, and run `git runnrr done {id}`. \
        If you cannot, say why with `git runnrr block {id} REASON`."
    ));
    lines.join("\n")
}

/// A run decides for itself when its worker is done.
pub fn answer(workspace: &Workspace) -> Result<Reply> {
    let stopping: Stopping = serde_json::from_reader(std::io::stdin())
        .map_err(|cause| Error::io(Path::new("stdin"), cause))?;
    if stopping.stop_hook_active || workspace.is_in_run() {
        return Ok(Reply::default());
    }
    Ok(match workspace.unfinished_ticket()? {
        Some(ticket) => Reply::data(format!(
            "{}\n",
            json!({"decision": "block", "reason": reminder(&ticket)})
        )),
        None => Reply::default(),
    })
}
