//! The `issues.jsonl` of beads.

mod holds;
mod records;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};

use self::holds::{Family, Holds};
use self::records::{Issue, Link, join_tables};
use super::files::read_lines;
use super::lines::boxed;
use super::statuses::Standing;
use super::{Batch, Sections, entry};
use crate::error::Result;
use crate::format::markdown::{Body, LogEntry, text};
use crate::format::section::CRITERIA;
use crate::format::{Kind, Priority, Resolution, Status, TicketType, Time, tags};

/// Fields that only repeat what others say.
const DERIVED: [&str; 4] = [
    "dependency_count",
    "dependent_count",
    "content_hash",
    "_type",
];

pub fn read(path: &Path, mut batch: Batch) -> Result<Batch> {
    let candidates = [
        path.to_owned(),
        path.join(".beads/issues.jsonl"),
        path.join("issues.jsonl"),
    ];
    let Some(file) = candidates
        .iter()
        .find(|file| file.exists() && !file.is_dir())
    else {
        batch.leave_out(
            "issues.jsonl",
            "There is no such file; `bd export -o issues.jsonl` writes it.",
        );
        return Ok(batch);
    };

    batch.file = file
        .file_name()
        .map(|name| name.to_string_lossy().into_owned());
    let mut by_id = HashMap::new();
    for issue in read_lines::<Issue>(file)? {
        if let Some(earlier) = by_id.insert(issue.id.clone(), issue) {
            batch.leave_out(
                earlier.id,
                "A later line has the same id, and was taken instead.",
            );
        }
    }
    join_tables(file, &mut by_id)?;
    let mut issues: Vec<_> = by_id.values().collect();
    issues.sort_by_cached_key(|issue| {
        (
            issue
                .created_at
                .as_deref()
                .and_then(|at| at.parse::<Time>().ok()),
            issue.id.clone(),
        )
    });
    let family = Family::of(&by_id);
    let mut unmapped = BTreeMap::<&str, usize>::new();
    for issue in issues {
        match issue.kind() {
            Ok(kind) => {
                let holds = if issue.is_open() && kind == Kind::Ticket {
                    family.holds(issue)
                } else {
                    Holds::default()
                };
                convert(&mut batch, issue, kind, &by_id, holds);
                for (key, value) in &issue.unmapped {
                    if !DERIVED.contains(&key.as_str()) && is_set(value) {
                        *unmapped.entry(key).or_default() += 1;
                    }
                }
            }
            Err(why) => batch.leave_out(&issue.id, why),
        }
    }
    for (key, count) in unmapped {
        batch.leave_out(
            format!("`{key}` of {}", text::counted(count, "record")),
            "The field has no counterpart.",
        );
    }
    Ok(batch)
}

fn is_set(value: &Value) -> bool {
    !["null", "false", "0", "[]", "{}", r#""""#, r#""{}""#].contains(&value.to_string().as_str())
}

fn convert(
    batch: &mut Batch,
    issue: &Issue,
    kind: Kind,
    all: &HashMap<String, Issue>,
    holds: Holds,
) {
    let id = issue.id.as_str();
    let typed = issue.issue_type.as_deref().unwrap_or("task");
    let r#type = typed.parse().unwrap_or(if kind == Kind::Epic {
        TicketType::Feature
    } else {
        TicketType::Chore
    });
    let mut labels = issue.labels.clone().unwrap_or_default();
    if !["task", "epic", r#type.as_str()].contains(&typed) {
        labels.push(typed.to_owned());
    }
    let priority = Priority::ALL
        .get(usize::from(issue.priority.unwrap_or(0)))
        .copied()
        .unwrap_or(Priority::Low);
    let mut front = json!({
        "title": text::one_line(issue.title.as_deref().unwrap_or(id)), "source_id": id, "type": r#type, "priority": priority,
        "created_at": batch.time(id, issue.created_at.as_deref()), "updated_at": batch.time(id, issue.updated_at.as_deref()),
        "closed_at": batch.time(id, issue.closed_at.as_deref()), "tags": tags(&labels), "owner": issue.assignee,
        "created_by": issue.created_by, "source_owner": issue.owner, "external_ref": issue.external_ref,
        "estimated_minutes": issue.estimated_minutes, "due_at": issue.due_at, "defer_until": issue.defer_until,
    });
    links(batch, issue, kind, all, &mut front);
    let typed_status = issue.status.as_deref().unwrap_or("open");
    // An epic's status is computed here.
    front["source_status"] = (kind == Kind::Epic).then_some(typed_status).into();
    let own = match typed_status {
        "open" => Some(Status::Todo),
        "in_progress" | "hooked" => Some(Status::InProgress),
        "closed" => Some(Status::Done),
        "deferred" | "pinned" => Some(Status::Backlog),
        _ => None,
    };
    let standing = batch.standing(id, typed_status, own.map(Standing::At));
    if standing == Standing::Cancelled && kind == Kind::Ticket {
        front["resolution"] = Resolution::Cancelled.into();
    }
    let status = held_back(batch, id, standing.status(), holds, &mut front);
    let text = Sections {
        log: log(batch, issue),
        ..sections(issue, status)
    };
    batch.add(
        id,
        kind,
        (kind == Kind::Ticket).then_some(status),
        text.document(kind, front),
    );
}

/// Gives the status that it then has.
fn held_back(
    batch: &mut Batch,
    id: &str,
    status: Status,
    holds: Holds,
    front: &mut Value,
) -> Status {
    if let Some(until) = holds.deferred_until {
        let own = front["defer_until"]
            .as_str()
            .and_then(|typed| typed.parse().ok());
        if own != Some(until) {
            front["defer_until"] = until.into();
            batch.leave_out(id, "It is deferred for as long as what it is part of.");
        }
    }
    if let Some(blockers) = front["blocked_by"].as_array_mut() {
        let own = HashSet::<&str>::from_iter(blockers.iter().filter_map(Value::as_str));
        let more = Vec::from_iter(holds.blockers.into_iter().filter(|it| !own.contains(it)));
        if !more.is_empty() {
            batch.leave_out(
                format!("the blockers of {id}"),
                "It also waits for what blocks its parents, and for the open work of an epic that it waits for.",
            );
        }
        blockers.extend(more.into_iter().map(Value::from));
    }
    match holds.parked {
        Some(why) if status == Status::Todo => {
            batch.leave_out(
                format!("the status of {id}"),
                format!("{why}, so it became backlog."),
            );
            Status::Backlog
        }
        _ => status,
    }
}

fn links(
    batch: &mut Batch,
    issue: &Issue,
    kind: Kind,
    all: &HashMap<String, Issue>,
    front: &mut Value,
) {
    let mut blockers = Vec::new();
    let mut related = Vec::new();
    for dependency in issue.dependencies.iter().flatten() {
        let target = &dependency.depends_on_id;
        let r#type = &dependency.r#type;
        let link = || format!("the {} link from {} to {target}", r#type, issue.id);
        let Some(Ok(target_kind)) = all.get(target).map(Issue::kind) else {
            batch.leave_out(link(), "Its target was not imported.");
            continue;
        };
        match (dependency.link(), kind, target_kind) {
            (Link::Parent, Kind::Ticket, Kind::Epic) if front["epic"].is_null() => {
                front["epic"] = target.as_str().into()
            }
            (Link::Parent, ..) if front["parent"].is_null() => {
                front["parent"] = target.as_str().into()
            }
            (Link::Blocks, Kind::Ticket, Kind::Ticket) => blockers.push(target),
            (other, ..) => {
                related.push(target);
                if other == Link::Blocks {
                    batch.leave_out(
                        link(),
                        "Only tickets block each other, so it is kept under `related`.",
                    );
                }
            }
        }
    }
    front["blocked_by"] = json!(blockers);
    front["related"] = json!(related);
}

fn log(batch: &mut Batch, issue: &Issue) -> Vec<LogEntry> {
    let comments = issue.comments.as_deref().unwrap_or_default();
    if issue
        .comment_count
        .is_some_and(|count| count > comments.len())
    {
        batch.leave_out(
            format!("the comments of {}", issue.id),
            "The export only counts them. Run `bd backup`, and import the folder.",
        );
    }

    let mut log = Vec::new();
    for comment in comments {
        let time = batch.time(&issue.id, comment.created_at.as_deref());
        log.extend(entry(time, comment.author.as_deref(), &comment.text));
    }
    if let Some(reason) = &issue.close_reason
        && !reason.is_empty()
    {
        let closed_at = [&issue.closed_at, &issue.updated_at]
            .into_iter()
            .find_map(|at| at.as_ref()?.parse().ok());
        log.extend(entry(closed_at, None, &format!("Closed: {reason}")));
    }
    log.sort_by(|one, other| one.timestamp.cmp(&other.timestamp));
    log
}

/// Criteria are often written into the description, under a heading of their own. They must count.
fn sections(issue: &Issue, status: Status) -> Sections {
    let field = |text: &Option<String>| text.clone().unwrap_or_default();
    let mut goal = field(&issue.description);
    let mut criteria = field(&issue.acceptance_criteria);
    if let Ok(body) = Body::parse(goal.clone()) {
        let own = body
            .named(CRITERIA)
            .map(|section| body.content(section).trim());
        criteria = own
            .chain([criteria.as_str()])
            .collect::<Vec<_>>()
            .join("\n\n");
        let others = body
            .sections()
            .iter()
            .filter(|section| !section.is(CRITERIA));
        let others = others.map(|section| &body.source()[section.start..section.content.end]);
        goal = [body.preamble()].into_iter().chain(others).collect();
    }
    // Boxes on finished work would read as criteria that were not met.
    if status != Status::Done {
        criteria = boxed(&criteria);
    }
    Sections {
        goal,
        criteria,
        notes: field(&issue.notes),
        others: vec![("Design".to_owned(), field(&issue.design))],
        ..Sections::default()
    }
}
