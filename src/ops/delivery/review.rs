//! `review`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use serde_json::json;

use super::code_diff::work_of;
use super::recording;
use super::review_screen::ReviewScreen;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::markdown::text;
use crate::format::{
    Approval, Flag, Id, Landed, ReturnCause, Returned, Stage, Status, Submission, Ticket,
    criteria_digest, required,
};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules;
use crate::workspace::draft::Draft;
use crate::workspace::folder::Scope;
use crate::workspace::index::TicketSummary;
use crate::workspace::journal::{self, op};
use crate::workspace::{Session, ticket_branch};

/// List what waits for review, show one ticket with its change, approve it, or ask for changes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub id: Option<String>,
    /// Approve this change and these criteria
    #[serde(default)]
    pub approve: bool,
    /// Return the ticket, with what has to change
    pub changes: Option<String>,
    /// Return it with these remarks on lines of its change, beside any `changes`
    #[serde(default)]
    pub comments: Vec<LineComment>,
    /// The ticket's version when you looked at it. The call is refused if it has changed since
    pub seen: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LineComment {
    pub path: String,
    /// In the new file or, for a line that was removed, in the old
    pub line: usize,
    #[serde(default)]
    pub is_removed: bool,
    /// What the line says, by which the worker finds it if it has moved
    pub quote: Option<String>,
    pub text: String,
}

impl LineComment {
    fn in_words(&self) -> Result<String> {
        let Self { path, line, .. } = self;
        let removed = if self.is_removed { " (removed)" } else { "" };
        let quote = self
            .quote
            .as_deref()
            .map(text::one_line)
            .filter(|quote| !quote.is_empty());
        let quote = quote.map_or(String::new(), |quote| {
            format!("\n  > {}", text::clipped(&quote, 120))
        });
        Ok(format!(
            "{path}:{line}{removed}: {}{quote}",
            required("comment", &self.text)?
        ))
    }
}

impl Review {
    /// `None` if no change is asked for.
    fn request(&self) -> Result<Option<String>> {
        let mut parts = Vec::new();
        if let Some(words) = &self.changes {
            parts.push(required("request for changes", words)?.to_owned());
        }
        for comment in &self.comments {
            parts.push(comment.in_words()?);
        }
        let request = parts.join("\n\n");
        if request.chars().count() > recording::LONGEST_REQUEST {
            let message = format!(
                "A request for changes may have {} characters.",
                recording::LONGEST_REQUEST
            );
            return Err(Error::new(
                Code::InvalidOption,
                message,
                "Ask for the most important ones first.",
            ));
        }
        Ok(Some(request).filter(|request| !request.is_empty()))
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Reviewed {
    Listed {
        count: usize,
        /// Those that wait for a person.
        tickets: Vec<TicketSummary>,
        landable: Vec<TicketSummary>,
    },
    Shown(Box<ReviewScreen>),
    Decided {
        ticket_id: Id,
        title: String,
        new_state: Status,
        stage: Option<Stage>,
        flags: Vec<Flag>,
    },
}

impl Operation for Review {
    const NAME: &str = "review";
    const ACCESS: Access = Access::Write;
    type Output = Reviewed;

    fn run(self, caller: &Caller) -> Result<Reviewed> {
        let workspace = caller.workspace;
        let request = self.request()?;
        let name = match (&self.id, self.approve, &request) {
            (None, false, None) => return workspace.session(list),
            (Some(name), false, None) => return workspace.session(|session| show(session, name)),
            (Some(name), true, None) | (Some(name), false, Some(_)) => name,
            _ => {
                let hint = "Give an id, and either approve it or ask for changes.";
                return Err(Error::new(
                    Code::InvalidOption,
                    "These arguments do not go together.",
                    hint,
                ));
            }
        };

        // An agent's approval becomes a request, as any decision of a person's does.
        if request.is_some() {
            caller.ensure_outside_run("asks for changes")?;
        }
        let ticket = workspace.write(|session| {
            let ticket = session.ticket(name)?;
            session.ensure_seen(ticket.id, self.seen.as_deref())?;
            match &request {
                Some(words) => ask_for_changes(session, &ticket, words),
                None => approve(session, &ticket),
            }
        })?;
        Ok(Reviewed::Decided {
            ticket_id: ticket.id,
            title: ticket.title,
            new_state: ticket.status,
            stage: ticket.delivery.stage,
            flags: ticket.delivery.flags,
        })
    }
}

fn list(session: &mut Session) -> Result<Reviewed> {
    session.survey(Scope::Open)?;
    let tickets = session.at_stages(&[Stage::Review])?;
    Ok(Reviewed::Listed {
        count: tickets.len(),
        tickets,
        landable: session.at_stages(&[Stage::Landable])?,
    })
}

fn show(session: &mut Session, name: &str) -> Result<Reviewed> {
    let ticket = session.ticket(name)?;
    Ok(Reviewed::Shown(ReviewScreen::of(session, ticket)?.into()))
}

fn submission_of<'t>(session: &Session, ticket: &'t Ticket) -> Result<&'t Submission> {
    if let Some(submission) = &ticket.delivery.submission {
        return Ok(submission);
    }
    let message = format!(
        "{} is {}, and has no submission to review.",
        ticket.id,
        ticket.standing()
    );
    let hint = if session.policy()?.is_some() {
        LandingHint::ListReviews
    } else {
        LandingHint::Protect
    };
    Err(Error::new(Code::InvalidTransition, message, hint))
}

/// Approves a ticket's change and criteria in the draft, unless they are approved already.
pub(in crate::ops) fn add_approval(
    draft: &mut Draft,
    session: &Session,
    ticket: &Ticket,
) -> Result<()> {
    let submission = submission_of(session, ticket)?;
    if ticket
        .open_criteria()
        .any(|(_, criterion)| criterion.command.is_none())
        && let Some(refusal) = rules::incomplete(&Ticket {
            status: Status::Done,
            ..ticket.clone()
        })
    {
        return Err(Error {
            line: None,
            ..refusal
        });
    }
    // Nobody approves what this clone cannot show.
    work_of(session, ticket)?;

    let criteria = criteria_digest(&ticket.acceptance_criteria);
    if !ticket.delivery.is_approved(&submission.patch, &criteria) {
        let approval = Approval {
            by: draft.writer.agent.clone(),
            at: draft.writer.now.whole(),
            patch: submission.patch.clone(),
            criteria,
        };
        draft.edit(ticket.id, |doc| doc.set("approval", json!(approval)))?;
    }
    Ok(())
}

/// Work that the target holds already is finished by its approval.
pub(in crate::ops) fn finish_if_on_target(session: &mut Session, id: Id) -> Result<Ticket> {
    let ticket = session.catalog.get(id)?.into_ticket()?;
    match (
        session.policy()?,
        work_of(session, &ticket)?,
        &ticket.delivery.submission,
    ) {
        (Some(policy), Some(work), Some(submission))
            if work.is_on_target && ticket.open_criteria().next().is_none() =>
        {
            let landed = Landed {
                into: policy.land.into,
                from: submission.commit.clone(),
                commit: submission.commit.clone(),
                branch: submission.branch.clone(),
            };
            recording::finish(session, &ticket, &landed, None)
        }
        _ => Ok(ticket),
    }
}

fn approve(session: &mut Session, ticket: &Ticket) -> Result<Ticket> {
    let mut draft = session.draft();
    add_approval(&mut draft, session, ticket)?;
    session.commit(
        &draft,
        journal::about(op::APPROVE, ticket.id, "approved", &ticket.title),
    )?;
    finish_if_on_target(session, ticket.id)
}

fn ask_for_changes(session: &mut Session, ticket: &Ticket, words: &str) -> Result<Ticket> {
    let queued_branch = ticket_branch(ticket.id);
    let (branch, commit) = match session
        .store
        .read_ref(&format!("refs/heads/{queued_branch}"))?
    {
        // Without a policy, the queue finishes a ticket before anyone has looked.
        Some(tip) if ticket.is_finished() && ticket.delivery.landed.is_none() => {
            (queued_branch, tip.to_string())
        }
        _ => {
            let submission = submission_of(session, ticket)?;
            (submission.branch.clone(), submission.commit.clone())
        }
    };

    let by = session.workspace.agent().to_owned();
    let returned = Returned {
        cause: ReturnCause::Review,
        by,
        why: words.to_owned(),
        asked: None,
        branch,
        commit,
    };
    recording::send_back(session, ticket, returned, None)?;
    session.catalog.get(ticket.id)?.into_ticket()
}
