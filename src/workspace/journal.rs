//! What our commits say about themselves: the trailers, and the operations that they name.

use std::collections::BTreeSet;

use crate::format::markdown::text;
use crate::format::{Id, Kind};
use crate::git::Message;
use crate::rules::Intent;

pub const OP: &str = "Runnrr-Op";
pub const ID: &str = "Runnrr-Id";
pub const AGENT: &str = "Runnrr-Agent";
pub const RUN: &str = "Runnrr-Run";
pub const CODE: &str = "Runnrr-Code";
pub const REASON: &str = "Runnrr-Reason";
pub const REASON_FROM: &str = "Runnrr-Reason-From";
pub const UNDOES: &str = "Runnrr-Undoes";
pub const REPAIRS: &str = "Runnrr-Repairs";
/// A tree of the code, and a command that failed on it.
pub const FAILED: &str = "Runnrr-Failed";
/// The digest of a change that a person has returned.
pub const TURNED_DOWN: &str = "Runnrr-Turned-Down";
pub const RENAMES: &str = "Runnrr-Renames";

/// The trailers by which a commit of the code names its ticket.
pub const CODE_TRAILERS: [&str; 2] = ["Ticket", "Closes"];

/// The trailer by which a commit of the target says which submitted commit it brought.
pub const LANDS: &str = "Runnrr-Lands";

/// The operations that other code reads back.
pub mod op {
    pub const EDIT: &str = "edit";
    pub const INIT: &str = "init";
    pub const CREATE: &str = "create";
    pub const IMPORT: &str = "import";
    pub const LOG: &str = "log";
    pub const AMEND: &str = "amend";
    pub const PROVE: &str = "prove";
    pub const RUN: &str = "run";
    pub const SUBMIT: &str = "submit";
    pub const APPROVE: &str = "approve";
    pub const LAND: &str = "land";
    pub const RENEW: &str = "renew";
    pub const README: &str = "readme";
    pub const FORGE: &str = "forge";
    pub const USAGE: &str = "usage";
    pub const RESOLVE: &str = "resolve";
    pub const UNDO: &str = "undo";
    pub const MERGE: &str = "merge";
    pub const REPAIR: &str = "repair";
    pub const ADOPT: &str = "adopt";
}

/// Keeps `git log --oneline` readable. The whole text is in the file.
const SUBJECT_TEXT: usize = 72;

pub fn message(op: &str, subject: &str) -> Message {
    let mut message = Message::new(subject);
    message.add(OP, op);
    message
}

/// A message such as `TICKET-042: todo -> in-progress: Rate-limit the login route`.
pub fn about(op: &str, id: Id, event: &str, text: &str) -> Message {
    message(
        op,
        &format!(
            "{id}: {event}: {}",
            text::clipped(&text::one_line(text), SUBJECT_TEXT)
        ),
    )
}

pub fn with_reason(mut message: Message, reason: Option<&str>) -> Message {
    if let Some(reason) = reason {
        message.add(REASON, reason);
    }
    message
}

/// For a reason that was given earlier, and that overrides nothing now.
pub fn with_recorded_reason(mut message: Message, reason: Option<&str>) -> Message {
    if reason.is_some() {
        message.add(REASON_FROM, "drop_notes");
    }
    with_reason(message, reason)
}

pub fn intent(message: &Message) -> Intent {
    let op = message.get(OP);
    Intent {
        has_reason: message.get(REASON).is_some(),
        is_import: op == Some(op::IMPORT),
        is_adoption: op == Some(op::ADOPT),
        is_undo: op == Some(op::UNDO),
        // A clash holds what another clone's run recorded.
        is_proof: matches!(op, Some(op::PROVE | op::RESOLVE)),
        is_submission: op == Some(op::SUBMIT),
        is_approval: op == Some(op::APPROVE),
        is_landing: op == Some(op::LAND),
    }
}

/// The tickets that a commit of the code names.
pub fn tickets_named(message: &Message) -> BTreeSet<Id> {
    let words = CODE_TRAILERS
        .iter()
        .flat_map(|key| message.all(key))
        .flat_map(|ids| ids.split(|c: char| !c.is_alphanumeric() && c != '-'));
    words
        .filter_map(Id::parse)
        .filter(|id| id.kind == Kind::Ticket)
        .collect()
}

/// Whether a commit of the code says that it lands this ticket's submitted commit.
pub fn lands(message: &Message, id: Id, submitted: &str) -> bool {
    message.all(LANDS).any(|hex| hex == submitted) && tickets_named(message).contains(&id)
}
