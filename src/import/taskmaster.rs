//! The `tasks.json` of Taskmaster: a tag becomes an epic, a task a ticket, and a subtask its child.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::files::{bad_input, bad_json, read_export};
use super::lines::boxed;
use super::statuses::Standing;
use super::{Batch, Sections};
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{Kind, Priority, Resolution, Status, Time};

/// The tag that a project has if it uses none.
const USUAL_TAG: &str = "master";
/// Fields that only repeat what others say.
const DERIVED: [&str; 4] = ["parentId", "parentTaskId", "parentTask", "isSubtask"];

#[derive(Deserialize)]
struct Tag {
    tasks: Vec<Task>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    id: Value,
    title: Option<String>,
    description: Option<String>,
    details: Option<String>,
    test_strategy: Option<String>,
    #[serde(default)]
    acceptance_criteria: Value,
    status: Option<String>,
    priority: Option<String>,
    assignee: Option<String>,
    updated_at: Option<String>,
    dependencies: Option<Vec<Value>>,
    subtasks: Option<Vec<Task>>,
    #[serde(flatten)]
    unmapped: Map<String, Value>,
}

/// An id may be a number or text.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join("\n"),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

pub fn read(path: &Path, mut batch: Batch) -> Result<Batch> {
    let places = [
        ".taskmaster/tasks/tasks.json",
        "tasks/tasks.json",
        "tasks.json",
    ];
    let mut inside = places.iter().map(|place| path.join(place));
    let Some(file) = inside
        .find(|file| file.is_file())
        .or_else(|| Some(path.to_owned()).filter(|it| !it.is_dir()))
    else {
        batch.leave_out("tasks.json", "There is no such file.");
        return Ok(batch);
    };
    batch.file = file
        .file_name()
        .map(|name| name.to_string_lossy().into_owned());

    let text = read_export(&file)?;
    let mut tags: Map<String, Value> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| bad_json(&file, &cause))?;
    // Before tags, the tasks stood at the top.
    if tags.get("tasks").is_some_and(Value::is_array) {
        tags = Map::from_iter([(USUAL_TAG.to_owned(), Value::Object(tags))]);
    }

    let mut unmapped = BTreeMap::new();
    for (name, tag) in tags {
        if tag.get("tasks").is_none() {
            batch.leave_out(format!("`{name}`"), "It holds no tasks.");
            continue;
        }
        let tag = Tag::deserialize(tag)
            .map_err(|cause| bad_input(&file, 1, format!("In the tag {name}: {cause}.")))?;
        Converter::new(&mut batch, &mut unmapped, &name, &tag).convert(&tag);
    }
    for (key, count) in unmapped {
        let what = format!("`{key}` of {}", text::counted(count, "record"));
        batch.leave_out(what, "The field has no counterpart.");
    }
    Ok(batch)
}

/// What a subtask takes from its task.
struct Parent {
    /// Such as `3`.
    id: String,
    name: String,
    standing: Standing,
    priority: Priority,
    blockers: Vec<String>,
}

struct Converter<'a> {
    batch: &'a mut Batch,
    unmapped: &'a mut BTreeMap<String, usize>,
    tag: &'a str,
    created_at: Option<Time>,
    /// Such as `3` and `3.1`.
    ids: HashSet<String>,
    uses: HashMap<String, usize>,
}

fn collect_ids(tasks: &[Task], prefix: &str, ids: &mut HashSet<String>) {
    for task in tasks {
        let id = format!("{prefix}{}", own_part(&plain(&task.id), prefix));
        collect_ids(
            task.subtasks.as_deref().unwrap_or_default(),
            &format!("{id}."),
            ids,
        );
        ids.insert(id);
    }
}

/// Some subtasks spell out their task's id.
fn own_part<'i>(id: &'i str, prefix: &str) -> &'i str {
    id.strip_prefix(prefix).unwrap_or(id)
}

impl<'a> Converter<'a> {
    fn new(
        batch: &'a mut Batch,
        unmapped: &'a mut BTreeMap<String, usize>,
        name: &'a str,
        tag: &Tag,
    ) -> Self {
        let mut ids = HashSet::new();
        collect_ids(&tag.tasks, "", &mut ids);
        let created_at = batch.time(name, tag.metadata["created"].as_str());
        Self {
            // Only the tag has a date. With its time of day, it would pass for proof that a later
            // task of the same number is the same task.
            created_at: created_at.and_then(|time| time.day().parse().ok()),
            batch,
            unmapped,
            tag: name,
            ids,
            uses: HashMap::new(),
        }
    }

    fn epic(&self) -> Option<&str> {
        Some(self.tag).filter(|tag| *tag != USUAL_TAG)
    }

    fn convert(mut self, tag: &Tag) {
        if self.epic().is_some() {
            let text = Sections {
                goal: plain(&tag.metadata["description"]),
                ..Sections::default()
            };
            let front =
                json!({"title": self.tag, "source_id": self.tag, "created_at": self.created_at});
            self.batch
                .add(self.tag, Kind::Epic, None, text.document(Kind::Epic, front));
        }
        for task in &tag.tasks {
            self.add(task, None);
        }
    }

    fn add(&mut self, task: &Task, parent: Option<&Parent>) {
        let prefix = parent.map_or(String::new(), |parent| format!("{}.", parent.id));
        let id = format!("{prefix}{}", own_part(&plain(&task.id), &prefix));
        let source_id = format!("{}/{id}", self.tag);
        let uses = self.uses.entry(source_id.clone()).or_default();
        *uses += 1;
        let name = match *uses {
            1 => source_id.clone(),
            uses => format!("{source_id} ({uses})"),
        };
        if name != source_id {
            self.batch.leave_out(
                &source_id,
                "Its id is used twice, and links lead to the first.",
            );
        }

        let standing = self.standing(task, &name, parent);
        let priority = self
            .priority(task, &name)
            .or(parent.map(|it| it.priority))
            .unwrap_or(Priority::Medium);
        let mut blockers = self.blockers(task, &name, &prefix);
        if let Some(parent) = parent.filter(|_| standing.status() != Status::Done) {
            blockers.extend(
                parent
                    .blockers
                    .iter()
                    .filter(|it| !blockers.contains(it) && **it != name)
                    .cloned()
                    .collect::<Vec<_>>(),
            );
        }

        let front = json!({
            "title": text::one_line(task.title.as_deref().filter(|it| !it.trim().is_empty()).unwrap_or(&id)), "source_id": source_id, "priority": priority,
            "created_at": self.created_at, "updated_at": self.batch.time(&name, task.updated_at.as_deref()),
            "epic": self.epic(), "parent": parent.map(|it| &it.name), "blocked_by": blockers, "owner": task.assignee,
            "resolution": (standing == Standing::Cancelled).then_some(Resolution::Cancelled),
        });
        let doc = sections(task, standing).document(Kind::Ticket, front);
        self.batch
            .add(&name, Kind::Ticket, Some(standing.status()), doc);
        for key in task
            .unmapped
            .keys()
            .filter(|key| !DERIVED.contains(&key.as_str()))
        {
            *self.unmapped.entry(key.clone()).or_default() += 1;
        }

        let parent = Parent {
            id,
            name,
            standing,
            priority,
            blockers,
        };
        for subtask in task.subtasks.iter().flatten() {
            self.add(subtask, Some(&parent));
        }
    }

    fn standing(&mut self, task: &Task, name: &str, parent: Option<&Parent>) -> Standing {
        let typed = task.status.as_deref().unwrap_or("pending");
        let is_own_word = ["pending", "review", "deferred"].contains(&typed);
        let standing =
            self.batch
                .standing(name, typed, Standing::named(typed).filter(|_| is_own_word));
        let is_offered =
            |it: &Parent| matches!(it.standing, Standing::At(Status::Todo | Status::InProgress));
        match parent {
            Some(parent) if standing == Standing::At(Status::Todo) && !is_offered(parent) => {
                let why = format!(
                    "Its task is {}, so it became backlog.",
                    parent.standing.word()
                );
                self.batch.leave_out(format!("the status of {name}"), why);
                Standing::At(Status::Backlog)
            }
            _ => standing,
        }
    }

    fn priority(&mut self, task: &Task, name: &str) -> Option<Priority> {
        let typed = task.priority.as_deref()?;
        let priority = typed.parse().ok();
        if priority.is_none() {
            self.batch.leave_out(
                format!("the priority of {name}"),
                format!("'{typed}' is not one of ours."),
            );
        }
        priority
    }

    /// A subtask's bare number is one of its siblings, if there is such a one.
    fn blockers(&mut self, task: &Task, name: &str, prefix: &str) -> Vec<String> {
        let mut blockers = Vec::new();
        for typed in task.dependencies.iter().flatten().map(plain) {
            let meanings = [format!("{prefix}{typed}"), typed.clone()];
            let found = meanings.into_iter().find(|id| self.ids.contains(id));
            match found
                .map(|id| format!("{}/{id}", self.tag))
                .filter(|blocker| blocker != name)
            {
                Some(blocker) if blockers.contains(&blocker) => {}
                Some(blocker) => blockers.push(blocker),
                None => self.batch.leave_out(
                    format!("the link from {name} to {typed}"),
                    "The tag has no such other task.",
                ),
            }
        }
        blockers
    }
}

fn sections(task: &Task, standing: Standing) -> Sections {
    let field = |text: &Option<String>| text.clone().unwrap_or_default();
    let mut criteria = plain(&task.acceptance_criteria);
    // Boxes on finished work would read as criteria that were not met.
    if standing.status() != Status::Done {
        criteria = boxed(&criteria);
    }
    Sections {
        goal: field(&task.description),
        criteria,
        notes: field(&task.details),
        others: vec![("Test Strategy".to_owned(), field(&task.test_strategy))],
        ..Sections::default()
    }
}
