//! A plan: one epic and its tickets, which name each other, in markdown or JSON. Any mistake refuses all of it.

mod dependencies;
mod field;
mod json;
mod markdown;
mod step;

use std::path::Path;

use serde_json::json;

use self::dependencies::{Names, Target, blockers};
use self::field::is_among;
use self::step::{Plan, chosen, mistake};
use super::Batch;
use super::files::{bad_input, bad_json};
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{EpicType, Id, Kind, Time};

/// `place` names the text in errors.
pub fn plan(place: &Path, source: &str) -> Result<Batch> {
    let source = text::with_lf(source.trim_start_matches('\u{feff}'));
    // A model's answer often comes in a code fence.
    let fenced = source.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let source = fenced.and_then(|rest| Some(&rest[rest.find('\n')?..])).unwrap_or(&source);
    let plan = if source.trim_start().starts_with(['{', '[']) {
        json::read(&serde_json::from_str(source).map_err(|cause| bad_json(place, &cause))?)?
    } else {
        markdown::read(source).map_err(|error| bad_input(place, error.line.unwrap_or(1), error.message))?
    };
    convert(plan)
}

fn convert(plan: Plan) -> Result<Batch> {
    if plan.tickets.is_empty() {
        return Err(mistake(
            "The plan has no tickets. Give each a `## Title` heading, or in JSON a place under `tickets`.",
        ));
    }
    let (mut batch, mut now) = (Batch { is_undated: true, ..Batch::default() }, Time::now());
    let mut epic_name = None;
    if let Some(epic) = &plan.epic {
        if epic.title.is_empty() {
            return Err(mistake("The epic has no title."));
        } else if let Some(present) = Id::parse(&epic.title).filter(|id| id.kind == Kind::Epic) {
            batch.needs.insert(present);
            epic_name = Some(present.to_string());
        } else {
            let name = epic.names.last().map_or("epic", String::as_str);
            let typed = epic.r#type.as_deref().filter(|typed| !is_among(typed, "epic")).unwrap_or("feature");
            let front = json!({"type": chosen::<EpicType>(typed).map_err(|error| epic.blamed(error))?});
            batch.records.push(epic.record(Kind::Epic, name, &epic.title, now, front)?);
            epic_name = Some(name.to_owned());
        }
        if !epic.blocked_by.is_empty() || !epic.blocks.is_empty() {
            batch.leave_out("the dependencies of the epic", "Only tickets block each other.");
        }
    }
    let names = Names::of(&plan.tickets, epic_name.as_deref().unwrap_or_default())?;
    for (step, targets) in plan.tickets.iter().zip(blockers(&plan.tickets, &names)?) {
        let name = |target| match target {
            Target::Step(at) => plan.tickets[at].name().to_owned(),
            Target::Present(id) => {
                batch.needs.insert(id);
                id.to_string()
            }
        };
        let front = json!({
            "type": step.ticket_type()?, "estimated_effort": step.effort.unwrap_or(1), "epic": epic_name,
            "blocked_by": Vec::from_iter(targets.into_iter().map(name)),
        });
        // Short names recur from plan to plan, and numbers shift within one, so often only the title says which is meant.
        let is_named = !step.name().starts_with(|c: char| c.is_ascii_digit());
        let source_id = match &plan.epic {
            Some(epic) if Id::parse(&epic.title).is_none() => {
                format!("{}/{}", epic.title, if is_named { step.name() } else { &step.title })
            }
            _ => format!("{}/{}", epic_name.as_deref().unwrap_or("plan"), step.title),
        };
        // Each a moment later, so that `next` follows the plan's order.
        now = now.tick();
        batch.records.push(step.record(Kind::Ticket, step.name(), &source_id, now, front)?);
    }
    Ok(batch)
}
