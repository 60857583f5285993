//! Following pull requests to their ends: merged, sent back, or closed.

use serde_json::json;

use super::api::Forge;
use super::report::{ForgeChange, Happened};
use super::text::entry_text;
use crate::error::{Error, LandingHint, Result};
use crate::format::{
    Landed, Policy, PullRequest, ReturnCause, Returned, Stage, Ticket, criteria_digest,
};
use crate::ops::recording;
use crate::workspace::journal::{self, op};
use crate::workspace::{Session, Target, Workspace, ticket_branch};

enum Ending {
    Merged {
        commit: String,
    },
    /// It stays open, for the next submission.
    SentBack {
        by: String,
        words: String,
        review: u64,
    },
    Closed {
        by: String,
        words: String,
    },
    /// It no longer holds this ticket's work, so another is opened.
    Irrelevant,
}

fn ending(
    forge: &Forge,
    ticket: &Ticket,
    known: &PullRequest,
    policy: &Policy,
) -> Result<Option<Ending>> {
    let Some(pull) = forge.pull(known.number)? else {
        return Ok(Some(Ending::Irrelevant));
    };
    let is_current = ticket.delivery.commit() == Some(&known.commit);
    if let Some(commit) = pull.merge_commit {
        return Ok(Some(if is_current && pull.base == policy.land.into {
            Ending::Merged { commit }
        } else {
            Ending::Irrelevant
        }));
    }
    let is_awaited = is_current && ticket.is_submitted();
    if !pull.is_open && !is_awaited {
        return Ok(Some(Ending::Irrelevant));
    }
    if !pull.is_open {
        let closed = format!("Pull request #{} was closed without a merge.", known.number);
        return Ok(Some(match forge.last_word(known.number)? {
            Some(last) => Ending::Closed {
                by: format!("@{}", last.author),
                words: format!("{closed}\n{}", entry_text(&last.text, false)),
            },
            None => Ending::Closed {
                by: "the forge".to_owned(),
                words: closed,
            },
        }));
    }
    if !ticket.is_submitted() {
        return Ok(None);
    }

    let objections = forge.objections(known.number, known.last_review)?;
    let said = objections.iter().map(|it| {
        format!(
            "@{} asks for changes: {}",
            it.author,
            entry_text(&it.words, false)
        )
    });
    let words = Vec::from_iter(said).join("\n");
    Ok(objections
        .iter()
        .max_by_key(|it| it.id)
        .map(|last| Ending::SentBack {
            by: format!("@{}", last.author),
            words,
            review: last.id,
        }))
}

pub fn remember(session: &mut Session, ticket: &Ticket, pull: Option<&PullRequest>) -> Result<()> {
    let mut draft = session.draft();
    draft.edit(ticket.id, |doc| {
        doc.set_keys(&[(PullRequest::KEY, pull.map(|pull| json!(pull)))])
    })?;
    let event = pull.map_or_else(
        || "no pull request".to_owned(),
        |pull| format!("pull request #{}", pull.number),
    );
    session
        .commit(
            &draft,
            journal::about(op::FORGE, ticket.id, &event, &ticket.title),
        )
        .map(drop)
}

/// Nobody signs the forge's word, so with `people` a merge finishes only what one of them approved.
fn finish(
    session: &mut Session,
    ticket: &Ticket,
    known: &PullRequest,
    policy: &Policy,
    commit: &str,
) -> Result<()> {
    let delivery = &ticket.delivery;
    let criteria = criteria_digest(&ticket.acceptance_criteria);
    let submission = delivery.submission.as_ref();
    if policy.has_people()
        && !submission.is_some_and(|it| delivery.is_approved(&it.patch, &criteria))
    {
        return Err(Error::notice(
            "None of the policy's people has approved it.",
            LandingHint::ApproveThenSyncForge {
                id: ticket.id.into(),
            },
        ));
    }
    let landed = Landed {
        into: policy.land.into.clone(),
        commit: commit.to_owned(),
        branch: submission.map_or_else(|| ticket_branch(ticket.id), |it| it.branch.clone()),
        from: known.commit.clone(),
    };
    recording::finish(session, ticket, &landed, None).map(drop)
}

fn send_back(session: &mut Session, ticket: &Ticket, by: &str, words: &str) -> Result<()> {
    let Some(submission) = &ticket.delivery.submission else {
        return Ok(());
    };
    let returned = Returned {
        cause: ReturnCause::Review,
        by: by.to_owned(),
        why: words.to_owned(),
        asked: None,
        branch: submission.branch.clone(),
        commit: submission.commit.clone(),
    };
    recording::send_back(session, ticket, returned, None).map(drop)
}

/// The ticket is returned first, so that a kill between the two commits loses no reviewer's words.
fn record(
    session: &mut Session,
    then: &Ticket,
    known: &PullRequest,
    policy: &Policy,
    ending: &Ending,
) -> Result<bool> {
    let ticket = session.ticket(&then.id.to_string())?;
    if (&ticket.pull_request, &ticket.delivery) != (&then.pull_request, &then.delivery) {
        return Ok(false);
    }
    match ending {
        Ending::Merged { commit } => finish(session, &ticket, known, policy, commit)?,
        Ending::SentBack { by, words, review } => {
            send_back(session, &ticket, by, words)?;
            remember(
                session,
                &ticket,
                Some(&PullRequest {
                    last_review: *review,
                    ..known.clone()
                }),
            )?;
        }
        Ending::Closed { by, words } => {
            send_back(session, &ticket, by, words)?;
            remember(session, &ticket, None)?;
        }
        Ending::Irrelevant => remember(session, &ticket, None)?,
    }
    Ok(true)
}

fn staged(session: &mut Session) -> Result<Vec<Ticket>> {
    let staged = session.at_stages(Stage::ALL)?;
    staged
        .into_iter()
        .map(|summary| session.catalog.get(summary.id)?.into_ticket())
        .collect()
}

/// A ticket that cannot follow its pull request costs a warning.
pub fn follow(forge: &Forge, workspace: &Workspace, dry_run: bool) -> Result<Vec<ForgeChange>> {
    let (Some(policy), tickets) =
        workspace.session(|session| Ok((session.policy()?, staged(session)?)))?
    else {
        return Ok(Vec::new());
    };
    let mut changes = Vec::new();
    for ticket in &tickets {
        let Some(known) = &ticket.pull_request else {
            continue;
        };
        let Some(ending) = ending(forge, ticket, known, &policy)? else {
            continue;
        };
        let what = match ending {
            Ending::Merged { .. } => Some(Happened::Finished),
            Ending::SentBack { .. } | Ending::Closed { .. } => Some(Happened::Returned),
            Ending::Irrelevant => None,
        };
        if what == Some(Happened::Finished) && !dry_run {
            Target::of(workspace.store(), &policy.land)?.fetch(workspace.store())?;
        }

        let recorded = if dry_run {
            Ok(true)
        } else {
            workspace.session(|session| record(session, ticket, known, &policy, &ending))
        };
        match recorded {
            Ok(true) => changes.extend(
                what.map(|what| ForgeChange::new(what, ticket.id, known.number, &ticket.title)),
            ),
            Ok(false) => {}
            Err(error) => {
                let message = format!(
                    "{} cannot follow pull request #{}. {}",
                    ticket.id, known.number, error.message
                );
                workspace.warn(Error { message, ..error });
            }
        }
    }
    Ok(changes)
}
