//! The views of a fleet: the summary, the runs and a review. None is exported.

use serde_json::{Value, json};

use super::prose::{hidden_in, phrase, prose};
use super::shown;
use crate::error::{Code, Error, Result};
use crate::format::{Id, Kind};
use crate::git::files_in_patch;
use crate::insight::changes::ChangeKind;
use crate::ops::{self, Reviewed};
use crate::rules::World;
use crate::run::engine::Environment;
use crate::run::{control, watching};
use crate::service::Service;
use crate::workspace::{Workspace, instant};

const LISTED_RUNS: usize = 50;

/// What has happened since then, and where the open work stands.
pub fn summary(workspace: &Workspace, since: &str) -> Result<Value> {
    let commit = workspace.session(|session| session.existing_tip())?;
    let failed = watching::failed_runs(&Environment::of(workspace)?);
    let digest = workspace.digest(instant(since)?, &failed)?;

    let staged = Vec::from_iter(digest.staged.iter().map(|ticket| ticket.id));
    let mut returned = serde_json::Map::new();
    for entity in workspace.entities(&staged)? {
        let ticket = entity.into_ticket()?;
        returned.extend(
            ticket
                .delivery
                .returned
                .map(|it| (ticket.id.into(), json!(it))),
        );
    }
    Ok(json!({
        "commit": commit.to_string(), "since": digest.since, "until": digest.until,
        "finished": digest.finished, "stuck": digest.stuck, "staged": digest.staged, "returned": returned,
        "usage": digest.usage, "usage_by_ticket": digest.usage_by_ticket,
    }))
}

pub fn runs(workspace: &Workspace) -> Result<Value> {
    let (runs, total) = watching::runs(&Environment::of(workspace)?, LISTED_RUNS)?;
    let mut titles = serde_json::Map::new();
    workspace.session(|session| {
        for id in runs.iter().filter_map(|run| run.summary.ticket) {
            titles.extend(
                session
                    .catalog
                    .find(id)?
                    .map(|it| (id.into(), it.title().into())),
            );
        }
        Ok(())
    })?;
    Ok(json!({"runs": runs, "total": total, "titles": titles, "time": workspace.now()}))
}

/// `name` is a run's id, or a ticket's for its newest run.
pub fn run(workspace: &Workspace, name: &str) -> Result<Value> {
    let env = Environment::of(workspace)?;
    let mut view = json!(watching::watch(&env, &control::run_named(&env, name)?)?);
    view["time"] = json!(workspace.now());
    Ok(view)
}

pub fn code(workspace: &Workspace, run: &str) -> Result<Value> {
    let patch = watching::code_so_far(&Environment::of(workspace)?, run)?;
    Ok(json!({"files": files_in_patch(&patch)}))
}

/// What was logged each time that the ticket was returned, newest first.
fn returns(workspace: &Workspace, id: Id) -> Result<Vec<Value>> {
    let activities = workspace.timeline(id, shown::TIMELINE)?.activities;
    let of_kind = |kind| activities.iter().filter(move |it| it.change.kind == kind);
    let commits = Vec::from_iter(of_kind(ChangeKind::Returned).map(|it| &it.commit));
    let entries = of_kind(ChangeKind::Logged).filter(|it| commits.contains(&&it.commit));
    Ok(entries
        .map(|it| json!({"by": it.agent, "time": it.time, "text": it.change.text}))
        .collect())
}

pub fn review(service: &Service, name: &str) -> Result<Value> {
    let request = ops::Review {
        id: Some(name.to_owned()),
        ..ops::Review::default()
    };
    let Reviewed::Shown(screen) = service.call(request)? else {
        return Err(Error::new(
            Code::NotFound,
            format!("{name} cannot be shown."),
            "Go back to the board.",
        ));
    };
    let ticket = &screen.ticket;

    let env = Environment::of(service.workspace())?;
    let commands = ticket
        .acceptance_criteria
        .iter()
        .map(|it| it.command.as_deref());
    let failed =
        watching::failures_of(&env, ticket.id, &Vec::from_iter(commands.clone().flatten()));
    let failures = Vec::from_iter(commands.map(|command| failed.get(command?)));

    let as_written = screen.criteria_as_written.as_ref();
    let adrs = screen.adrs.iter().map(|adr| {
        json!({"id": adr.id, "title": adr.title, "sections": shown::sections(Kind::Adr, adr.doc.body())})
    });
    Ok(json!({
        "id": ticket.id, "title": ticket.title, "standing": ticket.standing(), "version": screen.version,
        "delivery": ticket.delivery, "on_target": screen.on_target, "usage": ticket.usage,
        "goal": prose(ticket.goal_text.as_deref().unwrap_or_default()),
        "criteria": shown::criteria(ticket), "boxes": ticket.acceptance_criteria, "failures": failures,
        "as_written": as_written.map(|texts| Vec::from_iter(texts.iter().map(|text| json!({"text": text, "phrase": phrase(text)})))),
        "adrs": Vec::from_iter(adrs), "files": files_in_patch(&screen.diff),
        "returns": returns(service.workspace(), ticket.id)?,
        "hidden": hidden_in(ticket.doc.body().source()),
        "protected_files": screen.protected_files, "test_files": screen.test_files,
    }))
}
