//! Following pull requests to their ends: merged, sent back, or closed.

use serde_json::json;

use super::api::Forge;
use super::report::{ForgeChange, Happened};
use super::text::entry_text;
use crate::error::{Error, LandingHint, Result};
use crate::format::{
    Entity, Id, Landed, LandingRoute, Policy, PullRequest, ReturnCause, Returned, Stage, Status,
    Ticket, criteria_digest,
};
use crate::ops::{self, Caller, recording};
use crate::rules::World;
use crate::workspace::journal::{self, op};
use crate::workspace::{Session, Target, Workspace, ticket_branch};

enum Ending {
    Merged {
        commit: String,
        /// Whether someone had pushed more to it than was submitted.
        has_additions: bool,
    },
    /// With an earlier submission, or into another branch.
    MergedOtherwise,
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
            Ending::Merged {
                commit,
                has_additions: pull.head_commit != known.commit,
            }
        } else {
            Ending::MergedOtherwise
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

pub fn remember(session: &mut Session, ticket: &Ticket, pull: &PullRequest) -> Result<()> {
    let mut draft = session.draft();
    draft.edit(ticket.id, |doc| doc.set(PullRequest::KEY, json!(pull)))?;
    let ending = if pull.has_ended { " has ended" } else { "" };
    let event = format!("pull request #{}{ending}", pull.number);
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
    let ended = PullRequest {
        has_ended: true,
        ..known.clone()
    };
    match ending {
        Ending::Merged { commit, .. } => finish(session, &ticket, known, policy, commit)?,
        Ending::SentBack { by, words, review } => {
            send_back(session, &ticket, by, words)?;
            remember(
                session,
                &ticket,
                &PullRequest {
                    last_review: *review,
                    ..known.clone()
                },
            )?;
        }
        Ending::Closed { by, words } => {
            send_back(session, &ticket, by, words)?;
            remember(session, &ticket, &ended)?;
        }
        Ending::Irrelevant | Ending::MergedOtherwise => remember(session, &ticket, &ended)?,
    }
    Ok(true)
}

/// What a person should know of an ending, beyond what becomes of the ticket.
fn surprise(ending: &Ending) -> Option<&'static str> {
    match ending {
        Ending::Merged {
            has_additions: true,
            ..
        } => Some("was merged with commits that were never submitted here"),
        Ending::MergedOtherwise => {
            Some("was merged, but not with the present submission into the target")
        }
        _ => None,
    }
}

fn take_in(
    workspace: &Workspace,
    ticket: &Ticket,
    known: &PullRequest,
    policy: &Policy,
    ending: &Ending,
) -> Result<bool> {
    let engine = Caller::engine(workspace);
    let id = ticket.id;
    let mut ticket = ticket.clone();
    if matches!(ending, Ending::Merged { .. }) {
        Target::of(workspace.store(), &policy.land)?.fetch(workspace.store())?;
        // No ticket goes from blocked to done.
        if ticket.status == Status::Blocked {
            engine.call(ops::Move {
                id: id.into(),
                status: Status::Todo,
                reason: None,
                seen: None,
            })?;
            ticket = workspace.ticket(&id.to_string())?;
        }
    }

    let note = surprise(ending).map(|what| format!("Pull request #{} {what}.", known.number));
    if let Some(note) = &note {
        workspace.warn(Error::notice(
            format!("{id}: {note}"),
            format!("See {}", known.url),
        ));
    }
    let is_recorded =
        workspace.write_here(|session| record(session, &ticket, known, policy, ending))?;
    if let Some(message) = note.filter(|_| is_recorded) {
        engine.call(ops::Log {
            id: id.into(),
            message,
        })?;
    }
    Ok(is_recorded)
}

/// Or someone might still merge them.
fn close_cancelled(
    forge: &Forge,
    workspace: &Workspace,
    dry_run: bool,
) -> Result<Vec<ForgeChange>> {
    let mut changes = Vec::new();
    for pull in forge.open_pulls()? {
        let name = pull
            .branch
            .as_deref()
            .and_then(|branch| branch.rsplit('/').next());
        let Some(id) = name.and_then(Id::parse) else {
            continue;
        };
        if let Some(Entity::Ticket(ticket)) =
            workspace.session(|session| session.catalog.find(id))?
            && ticket.is_cancelled()
            && ticket
                .open_pull_request()
                .is_some_and(|known| known.number == pull.number)
        {
            if !dry_run {
                forge.close_pull(pull.number)?;
            }
            changes.push(ForgeChange::new(
                Happened::Withdrawn,
                id,
                pull.number,
                &ticket.title,
            ));
        }
    }
    Ok(changes)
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
    if policy.land.via == LandingRoute::PullRequest {
        changes = close_cancelled(forge, workspace, dry_run)?;
    }
    for ticket in &tickets {
        let Some(known) = ticket.open_pull_request() else {
            continue;
        };
        let Some(ending) = ending(forge, ticket, known, &policy)? else {
            continue;
        };
        let what = match ending {
            Ending::Merged { .. } => Some(Happened::Finished),
            Ending::SentBack { .. } | Ending::Closed { .. } => Some(Happened::Returned),
            Ending::Irrelevant | Ending::MergedOtherwise => None,
        };

        let recorded = if dry_run {
            Ok(true)
        } else {
            take_in(workspace, ticket, known, &policy, &ending)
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
