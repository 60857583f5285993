//! A plan: one epic and its tickets, which name each other, in markdown or JSON. Any mistake
//! refuses all of it.

mod dependencies;
mod field;
mod json;
mod markdown;
mod step;

use std::path::Path;

use serde_json::json;

use self::dependencies::{Names, Target, blockers};
use self::field::is_among;
use self::step::{Plan, Step, invalid_plan, parse_choice};
use super::Batch;
use super::files::{bad_input, bad_json};
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{EpicType, Id, Kind, Time};

/// `place` names the text in errors.
pub fn plan(place: &Path, source: &str) -> Result<Batch> {
    let source = text::with_lf(source.trim_start_matches('\u{feff}'));
    // A model's answer often comes in a code fence.
    let fenced = source
        .trim()
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"));
    let source = fenced
        .and_then(|rest| Some(&rest[rest.find('\n')?..]))
        .unwrap_or(&source);
    let plan = if source.trim_start().starts_with(['{', '[']) {
        json::read(&serde_json::from_str(source).map_err(|cause| bad_json(place, &cause))?)?
    } else {
        markdown::read(source)
            .map_err(|error| bad_input(place, error.line.unwrap_or(1), error.message))?
    };
    convert(plan)
}

/// Returns the name by which the tickets refer to it. A title that is an epic's id stands for that
/// epic.
fn add_epic(batch: &mut Batch, epic: &Step, now: Time) -> Result<String> {
    if epic.title.is_empty() {
        return Err(invalid_plan("The epic has no title."));
    }
    if !epic.blocked_by.is_empty() || !epic.blocks.is_empty() {
        batch.leave_out(
            "the dependencies of the epic",
            "Only tickets block each other.",
        );
    }
    if let Some(present) = Id::parse(&epic.title)
        && present.kind == Kind::Epic
    {
        batch.needs.insert(present);
        return Ok(present.to_string());
    }

    let name = epic.names.last().map_or("epic", String::as_str);
    let typed = epic
        .r#type
        .as_deref()
        .filter(|typed| !is_among(typed, "epic"))
        .unwrap_or("feature");
    let r#type: EpicType = parse_choice(typed).map_err(|error| epic.name_in_error(error))?;
    batch
        .records
        .push(epic.record(Kind::Epic, name, &epic.title, now, json!({"type": r#type}))?);
    Ok(name.to_owned())
}

fn convert(plan: Plan) -> Result<Batch> {
    if plan.tickets.is_empty() {
        return Err(invalid_plan(
            "The plan has no tickets. Give each a `## Title` heading, or in JSON a place under `tickets`.",
        ));
    }

    let mut batch = Batch {
        is_undated: true,
        ..Batch::default()
    };
    let mut now = Time::now();
    let epic_name = match &plan.epic {
        Some(epic) => Some(add_epic(&mut batch, epic, now)?),
        None => None,
    };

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
        // Short names recur from plan to plan, and numbers shift within one, so often only the
        // title says which is meant.
        let is_named = !step.name().starts_with(|c: char| c.is_ascii_digit());
        let source_id = match &plan.epic {
            Some(epic) if Id::parse(&epic.title).is_none() => {
                format!(
                    "{}/{}",
                    epic.title,
                    if is_named { step.name() } else { &step.title }
                )
            }
            _ => format!("{}/{}", epic_name.as_deref().unwrap_or("plan"), step.title),
        };
        // Each a moment later, so that `next` follows the plan's order.
        now = now.tick();
        batch
            .records
            .push(step.record(Kind::Ticket, step.name(), &source_id, now, front)?);
    }
    Ok(batch)
}
