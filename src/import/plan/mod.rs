//! A plan: one epic and its tickets, which name each other, in markdown or JSON. Any mistake
//! refuses all of it.

mod blocks;
mod dependencies;
mod field;
mod json;
mod markdown;
mod roles;
mod step;

use std::path::Path;

use serde_json::json;

use self::dependencies::{Names, Target, blockers, settle_loose};
use self::field::is_among;
use self::step::{Plan, Step, invalid_plan, parse_choice};
use super::Batch;
use super::files::bad_input;
use super::statuses::Standing;
use crate::error::Result;
use crate::format::markdown::{Body, text};
use crate::format::section::{CRITERIA, TASKS};
use crate::format::{EpicType, Id, Kind, Resolution, Status, Time};

const NOT_FOR_NOW: &str = "out_of_scope non_goals future future_work later nice_to_have";

/// `place` names the text in errors.
pub fn plan(place: &Path, source: &str, mut batch: Batch) -> Result<Batch> {
    let source = text::with_lf(source.trim_start_matches('\u{feff}'));
    // A model's answer often comes in a code fence.
    let fenced = source
        .trim()
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"));
    let source = fenced
        .and_then(|rest| Some(&rest[rest.find('\n')?..]))
        .unwrap_or(&source);
    let plan = if is_json(place, source) {
        json::read(&parse_json(place, source)?)?
    } else {
        markdown::read(source)
            .map_err(|error| bad_input(place, error.line.unwrap_or(1), error.message))?
    };

    batch.file = place
        .file_name()
        .map(|name| name.to_string_lossy().into_owned());
    let mut batch = convert(plan, batch)?;
    account_for_boxes(source, &mut batch);
    Ok(batch)
}

fn is_json(place: &Path, source: &str) -> bool {
    let extension = place.extension().unwrap_or_default().to_ascii_lowercase();
    let start = source.trim_start();
    let opens_as_json =
        start.starts_with('{') || start.starts_with("//") || start.starts_with("/*");
    // Markdown may begin with a link or a badge.
    let opens_a_list =
        start.starts_with('[') && (extension != "md" || start.trim_end().ends_with(']'));
    extension == "json" || extension == "jsonc" || opens_as_json || opens_a_list
}

/// Comments and a comma at the end of a list are allowed.
fn parse_json(place: &Path, source: &str) -> Result<serde_json::Value> {
    jsonc_parser::parse_to_serde_value(source, &Default::default()).map_err(|cause| {
        let message = format!(
            "The JSON cannot be read at column {}: {}.",
            cause.column_display(),
            cause.kind()
        );
        bad_input(place, cause.line_display(), message)
    })
}

/// Counted apart from the reading, as markdown sees them, so that none goes in silence.
fn account_for_boxes(source: &str, batch: &mut Batch) {
    let open = |body: &Body, name: &str| body.boxes(name).iter().filter(|it| it.is_open()).count();
    let Ok(whole) = Body::parse(format!("## all\n{source}")) else {
        return;
    };
    let boxes = whole
        .sections()
        .iter()
        .flat_map(|section| whole.boxes_in(section));
    let due = boxes.filter(|it| it.is_open()).count();
    let tickets = batch
        .records
        .iter()
        .filter(|record| record.kind == Kind::Ticket);
    let placed: usize = tickets
        .map(|it| open(it.doc.body(), CRITERIA) + open(it.doc.body(), TASKS))
        .sum();
    if placed < due {
        let what = format!("{} of {due} open boxes", due - placed);
        batch.leave_out(
            what,
            "They are not written as `- [ ] text`, and stay as text.",
        );
    }
}

/// Settles each step's status and loose fields, and reports what was guessed.
fn settle(plan: &mut Plan, names: &Names, batch: &mut Batch) {
    for heading in &plan.prose {
        batch.leave_out(
            format!("'{heading}'"),
            "It has no open box, so it is text of the epic and no ticket.",
        );
    }
    for (title, typed) in settle_loose(&mut plan.tickets, names) {
        batch.leave_out(
            format!("'{typed}' in '{title}'"),
            "It names no ticket of the plan, so it holds nothing back.",
        );
    }
    for step in &mut plan.tickets {
        let owner = format!("'{}'", step.title);
        for typed in &step.unread {
            batch.leave_out(
                format!("'{typed}' in {owner}"),
                "It is no value of that field, and stays as text.",
            );
        }
        if let Some(typed) = &step.loose_status {
            let standing = batch.standing(&owner, typed, None);
            step.status = Some(standing.status());
            step.is_cancelled = standing == Standing::Cancelled;
        } else if step.status.is_none() && is_among(&step.title, NOT_FOR_NOW) {
            step.status = Some(Status::Backlog);
            batch.leave_out(
                format!("the status of {owner}"),
                "It is not for now, so it is in the backlog.",
            );
        } else if step.status.is_none() && step.is_all_ticked() {
            step.status = Some(Status::Done);
            batch.leave_out(
                format!("the status of {owner}"),
                "All its boxes are ticked, so it is done.",
            );
        }
    }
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

fn convert(mut plan: Plan, mut batch: Batch) -> Result<Batch> {
    if plan.tickets.is_empty() {
        return Err(invalid_plan(
            "The plan has no tickets. Give each a `## Title` heading, or in JSON a place under `tickets`.",
        ));
    }

    batch.is_undated = true;
    let mut now = Time::now();
    let epic_name = match &plan.epic {
        Some(epic) => Some(add_epic(&mut batch, epic, now)?),
        None => None,
    };

    let names = Names::of(&plan.tickets, epic_name.as_deref().unwrap_or_default())?;
    settle(&mut plan, &names, &mut batch);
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
            "resolution": step.is_cancelled.then_some(Resolution::Cancelled),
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
