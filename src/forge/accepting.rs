//! `forge accept`: a person's word on what a stranger has written.

use super::merging::{Merger, comment_entry};
use crate::error::{Code, Error, LandingHint, Result, RunHint};
use crate::format::{Facts, Held, Time};
use crate::workspace::journal::{self, op};
use crate::workspace::{HeldText, Workspace};

use super::facts::{as_ours, last_seen};

/// A discarded edit gives way, on the forge too, to what the ticket has.
pub fn accept(workspace: &Workspace, name: &str, discards: bool) -> Result<HeldText> {
    if workspace.is_agent() {
        return Err(Error::new(
            Code::Denied,
            "Only a person accepts a stranger's text, and this call comes from an agent.",
            LandingHint::GoOn,
        ));
    }
    let id = workspace.ticket(name)?.id;
    let held_by = |texts: Vec<HeldText>| texts.into_iter().find(|text| text.ticket == id);
    let nothing = || {
        Error::new(
            Code::NotFound,
            format!("Nothing is held for {id}."),
            RunHint::ListWaiting,
        )
    };
    let seen = held_by(workspace.session(|session| session.held_texts())?).ok_or_else(nothing)?;

    workspace.write_everywhere(|session| {
        let mut record = session
            .issue_records()?
            .remove(&seen.issue)
            .ok_or_else(nothing)?;
        if record.held != seen.held {
            let message =
                format!("What is held for {id} has changed since this clone last synced.");
            return Err(Error::new(
                Code::EditConflict,
                message,
                RunHint::ListWaiting,
            ));
        }
        let theirs: Facts = last_seen(&record);
        let Held {
            title,
            body,
            comments,
        } = std::mem::take(&mut record.held);

        let mut merger = Merger::new(session)?;
        if discards {
            let ours = as_ours(&theirs, None);
            record.ours.title = title.map_or(record.ours.title, |_| ours.title);
            record.ours.body = body.map_or(record.ours.body, |_| ours.body);
            record.theirs = theirs;
        } else {
            merger.merge(&mut record, &theirs)?;
            let entries = Vec::from_iter(
                comments
                    .iter()
                    .map(|comment| comment_entry(comment, Time::now())),
            );
            merger.log(&mut record, &entries)?;
        }
        let mut draft = merger.draft;
        draft.set_issue_record(&record);
        let verdict = if discards { "discarded" } else { "accepted" };
        session.commit(
            &draft,
            journal::about(op::FORGE, id, verdict, "a stranger's text"),
        )
    })?;
    Ok(seen)
}
