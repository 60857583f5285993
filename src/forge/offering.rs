//! Opening or updating the pull request of a submitted ticket. It is never merged from here.

use super::api::Forge;
use super::pulls::remember;
use super::text::LONGEST_SENT;
use crate::error::{Code, Error, Result};
use crate::format::markdown::{Checkbox, text};
use crate::format::{PullRequest, Submission, Ticket};
use crate::git::Store;
use crate::ops::{Caller, Review, ReviewScreen, Reviewed, fetched};
use crate::workspace::{Workspace, ticket_branch};

/// Each of the few sections is cut at this, so that the whole stays under the forge's limit.
const LONGEST_SECTION: usize = LONGEST_SENT / 7;

/// In a code block, nobody's text can mention a person or close an issue.
fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines = Vec::from_iter(lines).join("\n");
    if lines.trim().is_empty() {
        return String::new();
    }
    format!(
        "### {title}\n\n{}\n\n",
        text::fenced("text", &text::clipped(&lines, LONGEST_SECTION))
    )
}

fn criterion(it: &Checkbox) -> String {
    let waiver = it.waived.as_ref().map(|why| format!(" (waived: {why})"));
    let evidence = it
        .evidence
        .as_ref()
        .map(|seen| format!(" (exit {} on tree {:.8})", seen.exit, seen.tree));
    format!(
        "[{}] {}{}",
        if it.done { 'x' } else { ' ' },
        it.text,
        waiver.or(evidence).unwrap_or_default()
    )
}

/// The review screen, without the diff that the forge shows itself.
fn body(screen: &ReviewScreen) -> String {
    let ticket = &screen.ticket;
    let decisions = screen.adrs.iter().map(|adr| {
        format!(
            "{} {}: {}",
            adr.id,
            adr.title,
            text::one_line(adr.decision_text.as_deref().unwrap_or_default())
        )
    });
    let issue = ticket.forge.as_ref().and_then(|link| link.issue);
    [
        section(
            "Flagged: a person has to look at this",
            screen
                .flags
                .iter()
                .map(|flag| format!("{}: {}", flag.kind, flag.detail)),
        ),
        section("Goal", ticket.goal_text.clone()),
        section(
            "Criteria as they were written",
            screen.criteria_as_written.clone().unwrap_or_default(),
        ),
        section(
            "Acceptance criteria",
            ticket.acceptance_criteria.iter().map(criterion),
        ),
        section("Dropped criteria", ticket.lost_criteria().cloned()),
        section("Decisions that govern it", decisions),
        issue
            .map(|number| format!("Closes #{number}\n\n"))
            .unwrap_or_default(),
        format!("Ticket: {}", ticket.id),
    ]
    .concat()
}

/// It replaces nothing there but an earlier submission of this ticket.
fn push(store: &Store, remote: &str, ticket: &Ticket, submission: &Submission) -> Result<()> {
    let branch = ticket_branch(ticket.id);
    let commit = fetched(store, ticket.id, &submission.commit, &submission.branch)?;
    let mut published = None;
    if store.fetch_branch(remote, &branch)? {
        published = store.read_ref(&format!("refs/remotes/{remote}/{branch}"))?;
    }

    if let Some(published) = published {
        // A reviewer may have added to it, or merged the target in.
        if store.is_ancestor(commit, published)? {
            return Ok(());
        }
        let was_offered = ticket
            .pull_request
            .as_ref()
            .is_some_and(|pull| published == pull.commit);
        if !was_offered && !store.is_ancestor(published, commit)? {
            let message = format!("{remote}/{branch} has commits that this work lacks.");
            return Err(Error::new(
                Code::PushRefused,
                message,
                "Merge them and submit it again, or delete that branch.",
            ));
        }
    }
    store.push_branch(remote, &branch, published, commit)
}

/// Gives the pull request's address.
pub fn offer(
    forge: &Forge,
    workspace: &Workspace,
    ticket: &Ticket,
    remote: &str,
    base: &str,
) -> Result<String> {
    let shown = Caller::engine(workspace).call(Review {
        id: Some(ticket.id.into()),
        ..Review::default()
    })?;
    let (Reviewed::Shown(screen), Some(submission)) = (shown, &ticket.delivery.submission) else {
        return Err(Error::new(
            Code::InvalidTransition,
            format!("{} is not submitted.", ticket.id),
            "",
        ));
    };
    push(workspace.store(), remote, ticket, submission)?;

    let branch = ticket_branch(ticket.id);
    // As they are, these could close an issue or call on a person.
    let inert = ticket.title.replace('#', "＃").replace('@', "＠");
    let title = format!("{}: {}", ticket.id, text::clipped(&inert, 200));
    let body = body(&screen);
    let known = ticket.pull_request.as_ref();
    let recorded = known
        .map(|known| forge.pull(known.number))
        .transpose()?
        .flatten()
        .filter(|pull| pull.is_open);
    // One that is open may have been made by a landing that was killed.
    let pull =
        match recorded.map_or_else(|| forge.open_pull(&branch, base), |pull| Ok(Some(pull)))? {
            Some(pull) if (&pull.title, pull.body.trim()) == (&title, body.trim()) => pull,
            Some(pull) => forge.edit_pull(pull.number, &title, &body).map(|()| pull)?,
            None => forge.create_pull(&branch, base, &title, &body)?,
        };

    let offered = PullRequest {
        number: pull.number,
        url: pull.url,
        commit: submission.commit.clone(),
        last_review: known
            .filter(|known| known.number == pull.number)
            .map_or(0, |known| known.last_review),
        has_ended: false,
    };
    workspace.write_here(|session| remember(session, ticket, &offered))?;
    Ok(offered.url)
}
