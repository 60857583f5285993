//! A landing under `via: pull-request`, which leaves the merge to the forge.

use std::collections::HashSet;

use super::plan::Plan;
use crate::error::{Code, Error, LandingHint, Result};
use crate::forge::{self, Forge, Happened};
use crate::format::{Id, Ticket};
use crate::ops::{Land, LandedTicket, Landing, OfferedTicket, ReturnedTicket, WaitingTicket};
use crate::run::engine::Environment;
use crate::run::worktrees;
use crate::workspace::folder::Scope;
use crate::workspace::{Session, Workspace};

/// With no names, every ticket that is submitted, flagged or not, apart from the `busy` ones.
fn wanted(session: &mut Session, names: &[String], busy: &HashSet<Id>) -> Result<Vec<Ticket>> {
    session.survey(Scope::Open)?;
    session.ensure_sound_to_land()?;
    if !names.is_empty() {
        return names.iter().map(|name| session.ticket(name)).collect();
    }
    let mut staged = session.staged()?;
    staged.retain(|ticket| ticket.is_submitted() && !busy.contains(&ticket.id));
    staged
        .into_iter()
        .map(|ticket| session.catalog.get(ticket.id)?.into_ticket())
        .collect()
}

fn ensure_offerable(workspace: &Workspace, ticket: &Ticket) -> Result<()> {
    let id = ticket.id;
    if !ticket.is_submitted() {
        let message = format!("{id} is {}, and has nothing to land.", ticket.standing());
        return Err(Error::new(
            Code::InvalidTransition,
            message,
            LandingHint::Submit { id: id.into() },
        ));
    }
    if let Some(wait) = workspace
        .session(|session| session.waits(&ticket.blocked_by))?
        .first()
    {
        return Err(Error::new(
            Code::NotLanded,
            format!("It waits for a blocker: {wait}."),
            "",
        ));
    }
    Ok(())
}

/// What the forge has merged or sent back since the last time.
fn follow(forge: &Forge, workspace: &Workspace, landing: &mut Landing) -> Result<HashSet<Id>> {
    let changes = forge::follow(forge, workspace, landing.dry_run)?;
    for change in &changes {
        let Ticket {
            id,
            title,
            delivery,
            ..
        } = workspace.ticket(&change.ticket.to_string())?;
        match (change.what, delivery.returned) {
            (Happened::Finished, _) => landing.landed.push(LandedTicket {
                id,
                title,
                commit: delivery.landed.map(|it| it.commit),
            }),
            (Happened::Returned, Some(returned)) => landing.returned.push(ReturnedTicket {
                id,
                title,
                cause: returned.cause,
                why: returned.why,
                blocked: false,
            }),
            _ => {}
        }
    }
    Ok(changes.iter().map(|change| change.ticket).collect())
}

pub fn land(
    env: &Environment,
    workspace: &Workspace,
    plan: &Plan,
    request: &Land,
    busy: &HashSet<Id>,
) -> Result<Landing> {
    let progress = |line: &str| env.say(line);
    let forge = Forge::open(workspace.store(), &progress)?;
    let remote = plan.target.remote.as_deref().unwrap_or_default();
    let mut landing = Landing {
        into: plan.target.to_string(),
        dry_run: request.dry_run,
        ..Landing::default()
    };

    let _changing = worktrees::changing();
    plan.target.fetch(workspace.store())?;
    let ended = follow(&forge, workspace, &mut landing)?;
    for ticket in workspace.session(|session| wanted(session, &request.ids, busy))? {
        if ended.contains(&ticket.id) || ticket.delivery.landed.is_some() {
            continue;
        }
        // No forge takes a pull request that changes nothing.
        if ticket
            .delivery
            .submission
            .as_ref()
            .is_some_and(|it| it.commit == it.base)
        {
            landing.waiting.push(WaitingTicket::new(
                &ticket,
                super::candidates::waits_for_review(&ticket),
                false,
            ));
            continue;
        }

        let offered = ensure_offerable(workspace, &ticket).and_then(|()| match request.dry_run {
            true => Ok(ticket.open_pull_request().map(|pull| pull.url.clone())),
            false => {
                forge::offer(&forge, workspace, &ticket, remote, &plan.target.branch).map(Some)
            }
        });
        match offered {
            Ok(url) => landing.pull_requests.push(OfferedTicket {
                id: ticket.id,
                title: ticket.title,
                url,
                flags: ticket.delivery.flags,
            }),
            Err(cause) => landing
                .waiting
                .push(WaitingTicket::new(&ticket, cause, true)),
        }
    }
    Ok(landing)
}
