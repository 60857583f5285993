//! The `issues.jsonl` of beads.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::files::read_lines;
use super::lines::boxed;
use super::{Batch, Sections, entry};
use crate::error::Result;
use crate::format::markdown::{Body, LogEntry, text};
use crate::format::section::CRITERIA;
use crate::format::{Kind, Priority, Status, TicketType, tags};

/// The kinds of record with which beads runs its agents. Nobody should be offered one as work.
const MACHINERY: [&str; 8] = ["event", "agent", "message", "gate", "rig", "role", "merge-request", "molecule"];

/// Fields that only repeat what others say.
const DERIVED: [&str; 4] = ["dependency_count", "dependent_count", "content_hash", "_type"];

#[derive(Deserialize)]
struct Issue {
    id: String,
    title: Option<String>,
    status: Option<String>,
    issue_type: Option<String>,
    priority: Option<u8>,
    description: Option<String>,
    design: Option<String>,
    acceptance_criteria: Option<String>,
    notes: Option<String>,
    assignee: Option<String>,
    owner: Option<String>,
    created_by: Option<String>,
    created_at: Option<String>,
    updated_at: Option<String>,
    closed_at: Option<String>,
    close_reason: Option<String>,
    due_at: Option<String>,
    defer_until: Option<String>,
    external_ref: Option<String>,
    estimated_minutes: Option<i64>,
    labels: Option<Vec<String>>,
    dependencies: Option<Vec<Dependency>>,
    comments: Option<Vec<Comment>>,
    comment_count: Option<usize>,
    #[serde(flatten)]
    unmapped: Map<String, Value>,
}

#[derive(Deserialize)]
struct Label {
    issue_id: String,
    label: String,
}

#[derive(Deserialize)]
struct Dependency {
    issue_id: Option<String>,
    depends_on_id: String,
    r#type: String,
}

#[derive(Deserialize)]
struct Comment {
    issue_id: Option<String>,
    author: Option<String>,
    created_at: Option<String>,
    text: String,
}

impl Issue {
    /// What it becomes, or why it does not.
    fn kind(&self) -> Result<Kind, String> {
        match (self.status.as_deref(), self.issue_type.as_deref()) {
            (Some("tombstone"), _) => Err("It was deleted in beads.".to_owned()),
            (_, Some(other)) if MACHINERY.contains(&other) => Err(format!("Records of type {other} are not work.")),
            (_, Some("epic")) => Ok(Kind::Epic),
            _ => Ok(Kind::Ticket),
        }
    }
}

pub fn read(path: &Path) -> Result<Batch> {
    let candidates = [path.join(".beads/issues.jsonl"), path.join("issues.jsonl")];
    let file = if path.is_file() {
        Some(path)
    } else {
        candidates.iter().map(AsRef::as_ref).find(|file: &&Path| file.is_file())
    };
    let (mut batch, mut by_id) = (Batch::default(), HashMap::new());
    let Some(file) = file else {
        batch.leave_out("issues.jsonl", "There is no such file; `bd export -o issues.jsonl` writes it.");
        return Ok(batch);
    };
    for issue in read_lines::<Issue>(file)? {
        if let Some(earlier) = by_id.insert(issue.id.clone(), issue) {
            batch.leave_out(earlier.id, "A later line has the same id, and was taken instead.");
        }
    }
    join_tables(file, &mut by_id)?;
    let mut issues: Vec<_> = by_id.values().collect();
    issues.sort_by_cached_key(|issue| {
        (issue.created_at.as_deref().and_then(|at| at.parse::<crate::format::Time>().ok()), issue.id.clone())
    });
    let mut unmapped = BTreeMap::<&str, usize>::new();
    for issue in issues {
        match issue.kind() {
            Ok(kind) => {
                convert(&mut batch, issue, kind, &by_id);
                let said =
                    issue.unmapped.iter().filter(|(key, value)| !DERIVED.contains(&key.as_str()) && is_set(value));
                said.for_each(|(key, _)| *unmapped.entry(key).or_default() += 1);
            }
            Err(why) => batch.leave_out(&issue.id, why),
        }
    }
    for (key, count) in unmapped {
        batch.leave_out(format!("`{key}` of {}", text::counted(count, "record")), "The field has no counterpart.");
    }
    Ok(batch)
}

fn is_set(value: &Value) -> bool {
    !["null", "false", "0", "[]", "{}", r#""""#, r#""{}""#].contains(&value.to_string().as_str())
}

/// `bd backup` writes a file for each table. An export lacks the comments, and the backup's own issues lack all three.
fn join_tables(file: &Path, issues: &mut HashMap<String, Issue>) -> Result<()> {
    fn table<T: DeserializeOwned>(
        file: &Path,
        name: &str,
        owner: impl Fn(&T) -> Option<String>,
    ) -> Result<HashMap<String, Vec<T>>> {
        let places = [file.with_file_name("backup").join(name), file.with_file_name(name)];
        let mut rows = HashMap::<_, Vec<_>>::new();
        for row in places.iter().find(|place| place.is_file()).map_or(Ok(Vec::new()), |place| read_lines(place))? {
            rows.entry(owner(&row).unwrap_or_default()).or_default().push(row);
        }
        Ok(rows)
    }
    let mut comments = table(file, "comments.jsonl", |row: &Comment| row.issue_id.clone())?;
    for (id, issue) in issues.iter_mut().filter(|(_, issue)| issue.comments.as_ref().is_none_or(Vec::is_empty)) {
        issue.comments = comments.remove(id);
    }
    // An export may be newer than the backup below it, so its own labels and links stand.
    if file.with_file_name("dependencies.jsonl").is_file() {
        let mut labels = table(file, "labels.jsonl", |row: &Label| Some(row.issue_id.clone()))?;
        let mut links = table(file, "dependencies.jsonl", |row: &Dependency| row.issue_id.clone())?;
        for (id, issue) in issues {
            let labels = labels.remove(id).into_iter().flatten().map(|row| row.label);
            issue.labels.get_or_insert_with(|| labels.collect());
            issue.dependencies.get_or_insert_with(|| links.remove(id).unwrap_or_default());
        }
    }
    Ok(())
}

fn convert(batch: &mut Batch, issue: &Issue, kind: Kind, all: &HashMap<String, Issue>) {
    let id = issue.id.as_str();
    let (mut labels, typed) = (issue.labels.clone().unwrap_or_default(), issue.issue_type.as_deref().unwrap_or("task"));
    let r#type = typed.parse().unwrap_or(if kind == Kind::Epic { TicketType::Feature } else { TicketType::Chore });
    labels.extend((!["task", "epic", r#type.as_str()].contains(&typed)).then(|| typed.to_owned()));
    let priority = Priority::ALL.get(usize::from(issue.priority.unwrap_or(0))).copied().unwrap_or(Priority::Low);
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
    let status = match typed_status {
        "open" => Status::Todo,
        "in_progress" | "hooked" => Status::InProgress,
        "blocked" => Status::Blocked,
        "closed" => Status::Done,
        "deferred" | "pinned" => Status::Backlog,
        other => batch.status(id, other),
    };
    let text = Sections { log: log(batch, issue), ..sections(issue, status) };
    batch.add(id, kind, (kind == Kind::Ticket).then_some(status), text.document(kind, front));
}

fn links(batch: &mut Batch, issue: &Issue, kind: Kind, all: &HashMap<String, Issue>, front: &mut Value) {
    let (mut blockers, mut related) = (Vec::new(), Vec::new());
    for Dependency { depends_on_id: target, r#type, .. } in issue.dependencies.iter().flatten() {
        let link = || format!("the {} link from {} to {target}", r#type, issue.id);
        let Some(Ok(target_kind)) = all.get(target).map(Issue::kind) else {
            batch.leave_out(link(), "Its target was not imported.");
            continue;
        };
        match (r#type.as_str(), kind, target_kind) {
            ("parent-child", Kind::Ticket, Kind::Epic) if front["epic"].is_null() => {
                front["epic"] = target.as_str().into()
            }
            ("parent-child", ..) if front["parent"].is_null() => front["parent"] = target.as_str().into(),
            ("blocks", Kind::Ticket, Kind::Ticket) => blockers.push(target),
            (other, ..) => {
                related.push(target);
                if other == "blocks" {
                    batch.leave_out(link(), "Only tickets block each other, so it is kept under `related`.");
                }
            }
        }
    }
    (front["blocked_by"], front["related"]) = (json!(blockers), json!(related));
}

fn log(batch: &mut Batch, issue: &Issue) -> Vec<LogEntry> {
    let comments = issue.comments.as_deref().unwrap_or_default();
    if issue.comment_count.is_some_and(|count| count > comments.len()) {
        batch.leave_out(
            format!("the comments of {}", issue.id),
            "The export only counts them. Run `bd backup`, and import the folder.",
        );
    }
    let mut log: Vec<_> = comments
        .iter()
        .filter_map(|comment| {
            entry(batch.time(&issue.id, comment.created_at.as_deref()), comment.author.as_deref(), &comment.text)
        })
        .collect();
    let closed_at = [&issue.closed_at, &issue.updated_at].into_iter().find_map(|at| at.as_ref()?.parse().ok());
    let reason = issue.close_reason.as_ref().filter(|reason| !reason.is_empty());
    log.extend(reason.and_then(|reason| entry(closed_at, None, &format!("Closed: {reason}"))));
    log.sort_by(|one, other| one.timestamp.cmp(&other.timestamp));
    log
}

/// Criteria are often written into the description, under a heading of their own. They must count.
fn sections(issue: &Issue, status: Status) -> Sections {
    let field = |text: &Option<String>| text.clone().unwrap_or_default();
    let (mut goal, mut criteria) = (field(&issue.description), field(&issue.acceptance_criteria));
    if let Ok(body) = Body::parse(goal.clone()) {
        let own = body.named(CRITERIA).map(|section| body.content(section).trim());
        criteria = own.chain([criteria.as_str()]).collect::<Vec<_>>().join("\n\n");
        let others = body.sections().iter().filter(|section| !section.is(CRITERIA));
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
