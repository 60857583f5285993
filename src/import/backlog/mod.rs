//! Projects of Backlog.md: tasks become tickets, milestones epics, decisions ADRs, and docs context
//! files.

mod markdown;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};

use self::markdown::{parse, sections};
use super::files::{files_under, is_markdown, read_markdown};
use super::statuses::{Standing, letters};
use super::{Batch, Sections, adr, carried, document, extend};
use crate::error::Result;
use crate::format::markdown::{Document, yaml};
use crate::format::{Fields, Kind, Priority, Resolution, Status, TicketType, layout, tags};

/// In this order, so that where an id is held twice the live task keeps it.
const FOLDERS: [(&str, Kind); 8] = [
    ("milestones", Kind::Epic),
    ("archive/milestones", Kind::Epic),
    ("tasks", Kind::Ticket),
    ("completed", Kind::Ticket),
    ("drafts", Kind::Ticket),
    ("archive/tasks", Kind::Ticket),
    ("archive/drafts", Kind::Ticket),
    ("decisions", Kind::Adr),
];

/// The keys that have a counterpart. Any other is carried over as it is.
const MAPPED: [&str; 12] = [
    "id",
    "title",
    "status",
    "assignee",
    "created_date",
    "updated_date",
    "labels",
    "milestone",
    "dependencies",
    "parent_task_id",
    "priority",
    "type",
];

struct Item {
    /// The place of its folder in [`FOLDERS`].
    rank: usize,
    folder: &'static str,
    kind: Kind,
    file: String,
    name: String,
    id: String,
    doc: Document,
}

impl Item {
    fn new(rank: usize, name: String, doc: Document) -> Self {
        let (folder, kind) = FOLDERS[rank];
        let mut item = Self {
            rank,
            folder,
            kind,
            id: name.clone(),
            file: name.clone(),
            name,
            doc,
        };
        if let Some(id) = item.text("id") {
            item.id = id;
        }
        item
    }

    fn text(&self, key: &str) -> Option<String> {
        Fields(&self.doc).text(key).ok().flatten()
    }

    fn list(&self, key: &str) -> Vec<String> {
        Fields(&self.doc).list(key).unwrap_or_default()
    }
}

/// Projects change their prefix and padding, so `task-007` and `BACK-7` are one task. Drafts are
/// numbered apart.
fn identity(kind: Kind, id: &str) -> (Kind, bool, Vec<String>) {
    let id = id.to_lowercase();
    let number = id.rsplit('-').next().unwrap_or_default();
    (
        kind,
        id.starts_with("draft"),
        number
            .split('.')
            .map(|part| part.trim_start_matches('0').to_owned())
            .collect(),
    )
}

pub fn read(path: &Path, mut batch: Batch) -> Result<Batch> {
    let usual = [path.join("backlog"), path.join(".backlog")];
    let root = usual
        .into_iter()
        .find(|inner| inner.is_dir())
        .unwrap_or_else(|| path.to_owned());
    let mut items = read_items(&root, &mut batch)?;

    let mut names = HashMap::new();
    let mut holders = HashMap::new();
    let mut taken = HashSet::new();
    items.sort_by_key(|item| item.rank);
    for item in &mut items {
        if taken.insert(item.id.clone()) {
            item.name = item.id.clone();
        }
        match holders.entry(identity(item.kind, &item.id)) {
            Entry::Vacant(free) => {
                names.insert(free.key().clone(), item.name.clone());
                free.insert(item.file.clone());
            }
            Entry::Occupied(holder) => {
                batch.file = Some(item.file.clone());
                batch.leave_out(
                    format!("the id {}", item.id),
                    format!("It is also that of {}, to which links go.", holder.get()),
                );
            }
        }
    }

    items.sort_by_cached_key(|item| (item.kind != Kind::Epic, in_order(item), item.rank));
    let mut milestones = HashMap::new();
    for item in items.iter().filter(|item| item.kind == Kind::Epic) {
        milestones.insert(item.id.to_lowercase(), item.name.clone());
        if let Some(title) = item.text("title") {
            milestones.insert(title.to_lowercase(), item.name.clone());
        }
    }

    let mut project = Project {
        batch,
        taken,
        names,
        milestones,
        columns: columns(&root),
    };
    for item in &items {
        project.convert(item);
    }
    Ok(project.batch)
}

/// Documents, and whatever is left out, go straight into the batch.
fn read_items(root: &Path, batch: &mut Batch) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for (name, file) in files_under(root)? {
        batch.file = Some(name.clone());
        let rank = FOLDERS
            .iter()
            .position(|(folder, _)| layout::is_under(&name, folder));
        let is_readme = file
            .file_name()
            .is_some_and(|name| name.eq_ignore_ascii_case("readme.md"));

        if name == "config.yml" || is_readme {
            batch.leave_out(name, "It is about Backlog.md itself.");
        } else if is_markdown(&name)
            && let Some(rank) = rank
        {
            match read_markdown(&file).and_then(|text| parse(&text)) {
                Ok(doc) => items.push(Item::new(rank, name, doc)),
                Err(error) => batch.leave_out_unreadable(&name, &error),
            }
        } else if is_markdown(&name) && layout::is_under(&name, "docs") {
            match read_markdown(&file) {
                Ok(text) => batch.files.push((context_path(&name), text.into_bytes())),
                Err(error) => batch.leave_out_unreadable(&name, &error),
            }
        } else {
            batch.leave_out(name, "It is no task, milestone, decision or document.");
        }
    }
    Ok(items)
}

/// Without a readable `config.yml`, statuses are known by their words alone.
fn columns(root: &Path) -> Vec<String> {
    let config = read_markdown(&root.join("config.yml")).and_then(|text| yaml::parse(&text));
    let statuses = config.unwrap_or_default().remove("statuses");
    serde_json::from_value(statuses.unwrap_or_default()).unwrap_or_default()
}

fn in_order(item: &Item) -> (bool, Vec<u64>) {
    let (_, is_draft, number) = identity(item.kind, &item.id);
    (
        is_draft,
        number
            .iter()
            .map(|part| part.parse().unwrap_or(0))
            .collect(),
    )
}

fn context_path(name: &str) -> String {
    let words = name["docs/".len()..]
        .split(|c: char| !c.is_alphanumeric() && c != '.' && c != '/')
        .filter(|word| !word.is_empty());
    format!(
        "{}/{}",
        layout::CONTEXT,
        words.collect::<Vec<_>>().join("-").to_lowercase()
    )
}

struct Project {
    batch: Batch,
    /// The names that records have.
    taken: HashSet<String>,
    names: HashMap<(Kind, bool, Vec<String>), String>,
    /// By id and by title.
    milestones: HashMap<String, String>,
    /// The statuses of its board, from first to last.
    columns: Vec<String>,
}

impl Project {
    fn convert(&mut self, item: &Item) {
        self.batch.file = Some(item.file.clone());
        let mapped: &[&str] = match item.kind {
            Kind::Ticket => &MAPPED,
            Kind::Epic => &["id", "title", "created_date", "updated_date"],
            Kind::Adr => &["id", "title", "status", "date"],
        };
        let mut front = carried(item.doc.front().values(), mapped);
        extend(
            &mut front,
            json!({"title": item.text("title").unwrap_or_else(|| item.id.clone()), "source_id": item.id}),
        );
        let created = self.batch.time(
            &item.id,
            item.text("created_date").or(item.text("date")).as_deref(),
        );
        if item.kind == Kind::Adr {
            let status = adr::status(
                &mut self.batch,
                &item.id,
                &[Vec::from_iter(item.text("status"))],
            );
            extend(
                &mut front,
                json!({"status": status, "date": created.map(|time| time.day())}),
            );
            return self.batch.add(
                &item.name,
                Kind::Adr,
                None,
                document(front, item.doc.body().source().to_owned()),
            );
        }
        let updated = self
            .batch
            .time(&item.id, item.text("updated_date").as_deref())
            .or(created);
        extend(
            &mut front,
            json!({"created_at": created, "updated_at": updated}),
        );
        let status = if item.kind == Kind::Ticket {
            Some(self.ticket_keys(item, &mut front))
        } else {
            None
        };
        let doc = sections(&mut self.batch, &item.id, item.doc.body()).document(item.kind, front);
        self.batch.add(&item.name, item.kind, status, doc);
    }

    fn ticket_keys(&mut self, item: &Item, front: &mut Value) -> Status {
        let mut labels = item.list("labels");
        let mut r#type = TicketType::Feature;
        if let Some(typed) = item.text("type") {
            match typed.parse() {
                Ok(known) => r#type = known,
                Err(_) => labels.push(typed),
            }
        }
        front["type"] = r#type.into();
        front["tags"] = tags(&labels).into();

        let assignees = item.list("assignee");
        front["owner"] = assignees.first().cloned().into();
        front["assignees"] = if assignees.len() > 1 {
            assignees.into()
        } else {
            Value::Null
        };

        front["priority"] = self.priority(item).into();
        front["epic"] = item
            .text("milestone")
            .map(|milestone| self.epic(&milestone))
            .into();
        front["blocked_by"] = self.tasks(item, "dependencies").into();
        front["parent"] = self.tasks(item, "parent_task_id").pop().into();

        let standing = self.standing(item);
        let status = standing.status();
        let is_cancelled = standing == Standing::Cancelled;
        front["resolution"] = is_cancelled.then_some(Resolution::Cancelled).into();
        front["source_status"] = item
            .text("status")
            .filter(|typed| is_cancelled || typed.parse() != Ok(status))
            .into();
        status
    }

    fn priority(&mut self, item: &Item) -> Priority {
        let Some(typed) = item.text("priority") else {
            return Priority::Medium;
        };
        typed.parse().unwrap_or_else(|_| {
            self.batch.leave_out(
                format!("the priority of {}", item.id),
                format!("'{typed}' became medium."),
            );
            Priority::Medium
        })
    }

    fn standing(&mut self, item: &Item) -> Standing {
        const DONE: Standing = Standing::At(Status::Done);
        let typed = item.text("status").unwrap_or_default();
        let said = self
            .batch
            .status_map
            .standing(&typed)
            .or_else(|| Standing::named(&typed));
        let by_column = if said.is_none() {
            self.by_column(&typed)
        } else {
            None
        };

        let mut remark = |why: String| {
            self.batch
                .leave_out(format!("the status of {}", item.id), why)
        };
        match (item.folder, said.or(by_column)) {
            (_, Some(Standing::Cancelled)) if letters(&typed) == "wontdo" => Standing::Cancelled,
            ("archive/tasks" | "archive/drafts", standing) if standing != Some(DONE) => {
                remark("It was archived unfinished, and became cancelled.".to_owned());
                Standing::Cancelled
            }
            ("drafts", standing) if standing != Some(Standing::Cancelled) => {
                Standing::At(Status::Backlog)
            }
            ("completed", standing) if standing != Some(Standing::Cancelled) => DONE,
            _ if letters(&typed) == "draft" && said == Standing::named("draft") => {
                Standing::At(Status::Backlog)
            }
            _ => {
                if let Some(standing) = by_column {
                    remark(format!(
                        "'{typed}' became {}, by its place on the board.",
                        standing.word()
                    ));
                }
                self.batch.standing(&item.id, &typed, by_column)
            }
        }
    }

    /// Work goes from the board's first column to its last.
    fn by_column(&self, typed: &str) -> Option<Standing> {
        let place = self
            .columns
            .iter()
            .position(|column| letters(column) == letters(typed))?;
        // A column that we know shows that the board is not as simple as that.
        let has = |status| {
            self.columns
                .iter()
                .any(|it| Standing::named(it) == Some(Standing::At(status)))
        };
        let status = match place {
            0 => Status::Todo,
            _ if place + 1 == self.columns.len() => Status::Done,
            _ => Status::InProgress,
        };
        (!has(status)).then_some(Standing::At(status))
    }

    /// A milestone that has no file still groups its tasks.
    fn epic(&mut self, milestone: &str) -> String {
        let known = self
            .milestones
            .entry(milestone.to_lowercase())
            .or_insert_with(|| {
                let name = if self.taken.contains(milestone) {
                    format!("milestone {milestone}")
                } else {
                    milestone.into()
                };
                let doc = Sections::default().document(
                    Kind::Epic,
                    json!({"title": milestone, "source_id": milestone}),
                );
                self.batch.add(&name, Kind::Epic, None, doc);
                name
            });
        known.clone()
    }

    fn tasks(&mut self, item: &Item, key: &str) -> Vec<String> {
        let find = |id: String| {
            let found = self
                .names
                .get(&identity(Kind::Ticket, &id))
                .filter(|name| **name != item.name)
                .cloned();
            if found.is_none() {
                self.batch.leave_out(
                    format!("the link from {} to {id}", item.id),
                    "The project has no such task.",
                );
            }
            found
        };
        item.list(key).into_iter().filter_map(find).collect()
    }
}
