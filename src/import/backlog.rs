//! Projects of Backlog.md: tasks become tickets, milestones epics, decisions ADRs, and docs context files.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};

use super::files::{files_under, is_markdown, read_markdown};
use super::lines::{Line, lines};
use super::{Batch, Sections, adr, carried, document, entry, extend};
use crate::error::Result;
use crate::format::markdown::{Body, Document, LogEntry, text, yaml};
use crate::format::section::{CRITERIA, NOTES};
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
    folder: &'static str,
    kind: Kind,
    name: String,
    id: String,
    doc: Document,
}

impl Item {
    fn text(&self, key: &str) -> Option<String> {
        Fields(&self.doc).text(key).ok().flatten()
    }

    fn list(&self, key: &str) -> Vec<String> {
        Fields(&self.doc).list(key).unwrap_or_default()
    }
}

/// Projects change their prefix and padding, so `task-007` and `BACK-7` are one task. Drafts are numbered apart.
fn identity(kind: Kind, id: &str) -> (Kind, bool, Vec<String>) {
    let id = id.to_lowercase();
    let number = id.rsplit('-').next().unwrap_or_default();
    (kind, id.starts_with("draft"), number.split('.').map(|part| part.trim_start_matches('0').to_owned()).collect())
}

pub fn read(path: &Path) -> Result<Batch> {
    let root = ["backlog", ".backlog"]
        .iter()
        .map(|name| path.join(name))
        .find(|inner| inner.is_dir())
        .unwrap_or_else(|| path.to_owned());
    let (mut batch, mut items) = (Batch::default(), Vec::new());
    for (name, file) in files_under(&root)? {
        let place = FOLDERS.iter().position(|(folder, _)| layout::is_under(&name, folder));
        let text = || read_markdown(&file);
        match place {
            _ if name == "config.yml"
                || file.file_name().is_some_and(|name| name.eq_ignore_ascii_case("readme.md")) =>
            {
                batch.leave_out(name, "It is about Backlog.md itself.");
            }
            Some(place) if is_markdown(&name) => match text().and_then(|text| parse(&text)) {
                Ok(doc) => items.push((
                    place,
                    Item { folder: FOLDERS[place].0, kind: FOLDERS[place].1, id: String::new(), name, doc },
                )),
                Err(error) => batch.leave_out_unreadable(&name, &error),
            },
            None if layout::is_under(&name, "docs") && is_markdown(&name) => match text() {
                Ok(text) => batch.files.push((context_path(&name), text.into_bytes())),
                Err(error) => batch.leave_out_unreadable(&name, &error),
            },
            _ => batch.leave_out(name, "It is no task, milestone, decision or document."),
        }
    }
    let (mut names, mut taken) = (HashMap::new(), HashSet::new());
    items.iter_mut().for_each(|(_, item)| item.id = item.text("id").unwrap_or_else(|| item.name.clone()));
    items.sort_by_key(|(place, _)| *place);
    for (_, item) in &mut items {
        if taken.insert(item.id.clone()) {
            item.name = item.id.clone();
        }
        names.entry(identity(item.kind, &item.id)).or_insert_with(|| item.name.clone());
    }
    items.sort_by_cached_key(|(place, item)| (item.kind != Kind::Epic, in_order(item), *place));
    let milestones = items.iter().filter(|(_, item)| item.kind == Kind::Epic);
    let milestones = milestones.flat_map(|(_, item)| {
        [Some(item.id.clone()), item.text("title")]
            .into_iter()
            .flatten()
            .map(|key| (key.to_lowercase(), item.name.clone()))
    });
    let mut project = Project { milestones: milestones.collect(), names, taken, batch };
    items.iter().for_each(|(_, item)| project.convert(item));
    Ok(project.batch)
}

fn in_order(item: &Item) -> (bool, Vec<u64>) {
    let (_, is_draft, number) = identity(item.kind, &item.id);
    (is_draft, number.iter().map(|part| part.parse().unwrap_or(0)).collect())
}

fn context_path(name: &str) -> String {
    let words = name["docs/".len()..]
        .split(|c: char| !c.is_alphanumeric() && c != '.' && c != '/')
        .filter(|word| !word.is_empty());
    format!("{}/{}", layout::CONTEXT, words.collect::<Vec<_>>().join("-").to_lowercase())
}

/// Backlog.md writes `assignee: @name`, which YAML forbids.
fn parse(source: &str) -> Result<Document> {
    let mut fences = 0;
    let line = |line: &str| {
        fences += usize::from(line.trim_start_matches('\u{feff}').trim_end() == "---");
        let start = line.trim_start().strip_prefix("- ").or_else(|| Some(line.split_once(": ")?.1));
        let value = start.filter(|_| fences == 1).unwrap_or_default().trim_start();
        let (key, value) = (&line[..line.len() - value.len()], value.trim_end());
        let quoted = |item: &str| if item.starts_with('@') { yaml::scalar(item) } else { item.to_owned() };
        match value.strip_prefix('[').and_then(|list| list.strip_suffix(']')) {
            Some(list) => format!("{key}[{}]\n", Vec::from_iter(list.split(',').map(str::trim).map(quoted)).join(", ")),
            None if value.starts_with('@') => format!("{key}{}\n", quoted(value)),
            None => line.to_owned(),
        }
    };
    Document::parse(source).or_else(|_| Document::parse(&source.split_inclusive('\n').map(line).collect::<String>()))
}

/// Without Backlog.md's section markers, and without the numbers that it gives to boxes. Code is left as it is.
fn cleaned(content: &str) -> String {
    let is_marker =
        |line: &str| line.starts_with("<!--") && (line.ends_with(":BEGIN -->") || line.ends_with(":END -->"));
    let unnumbered = |line: &str| {
        let (mark, rest) = line.split_once("] #").filter(|(mark, _)| mark.trim_start().len() == "- [x".len())?;
        let (_, label) = rest.split_once(' ').filter(|(number, _)| number.parse::<u32>().is_ok())?;
        Some(format!("{mark}] {label}"))
    };
    let line = |line: &Line| match line.text {
        code if line.is_code => code.to_owned(),
        // A blank line in its place keeps the text on either side apart.
        marker if is_marker(marker.trim()) => "\n".to_owned(),
        other => unnumbered(other).unwrap_or_else(|| other.to_owned()),
    };
    lines(&text::with_lf(content)).iter().map(line).collect()
}

struct Project {
    batch: Batch,
    /// The names that records have.
    taken: HashSet<String>,
    names: HashMap<(Kind, bool, Vec<String>), String>,
    /// By id and by title.
    milestones: HashMap<String, String>,
}

impl Project {
    fn convert(&mut self, item: &Item) {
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
        let created = self.batch.time(&item.id, item.text("created_date").or(item.text("date")).as_deref());
        if item.kind == Kind::Adr {
            let status = adr::status(&mut self.batch, &item.id, &item.text("status").unwrap_or_default());
            extend(&mut front, json!({"status": status, "date": created.map(|time| time.day())}));
            return self.batch.add(&item.name, Kind::Adr, None, document(front, item.doc.body().source().to_owned()));
        }
        let updated = self.batch.time(&item.id, item.text("updated_date").as_deref()).or(created);
        extend(&mut front, json!({"created_at": created, "updated_at": updated}));
        let status = (item.kind == Kind::Ticket).then(|| self.ticket_keys(item, &mut front));
        let doc = self.sections(item).document(item.kind, front);
        self.batch.add(&item.name, item.kind, status, doc);
    }

    fn ticket_keys(&mut self, item: &Item, front: &mut Value) -> Status {
        let (mut labels, typed_type) = (item.list("labels"), item.text("type"));
        let known_type = typed_type.as_deref().and_then(|typed| typed.parse::<TicketType>().ok());
        labels.extend(typed_type.filter(|_| known_type.is_none()));
        let assignees = item.list("assignee");
        (front["type"], front["tags"], front["owner"]) =
            (known_type.unwrap_or(TicketType::Feature).into(), tags(&labels).into(), assignees.first().cloned().into());
        front["assignees"] = Some(assignees).filter(|all| all.len() > 1).into();
        let priority = item.text("priority").and_then(|typed| {
            typed
                .parse()
                .map_err(|_| {
                    self.batch.leave_out(format!("the priority of {}", item.id), format!("'{typed}' became medium."))
                })
                .ok()
        });
        front["priority"] = priority.unwrap_or(Priority::Medium).into();
        front["epic"] = item.text("milestone").map(|milestone| self.epic(&milestone)).into();
        front["blocked_by"] = self.tasks(item, "dependencies").into();
        front["parent"] = self.tasks(item, "parent_task_id").pop().into();
        let (status, is_cancelled) = self.status(item);
        front["resolution"] = is_cancelled.then_some(Resolution::Cancelled).into();
        front["source_status"] = item.text("status").filter(|typed| is_cancelled || typed.parse() != Ok(status)).into();
        status
    }

    fn status(&mut self, item: &Item) -> (Status, bool) {
        let typed = item.text("status").unwrap_or_default();
        let letters: String = typed.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
        match (item.folder, letters.as_str()) {
            ("archive/tasks" | "archive/drafts", _) | (_, "wontdo" | "wontfix" | "cancelled" | "canceled") => {
                (Status::Done, true)
            }
            ("drafts", _) | (_, "draft") => (Status::Backlog, false),
            ("completed", _) => (Status::Done, false),
            _ => (self.batch.status(&item.id, &typed), false),
        }
    }

    /// A milestone that has no file still groups its tasks.
    fn epic(&mut self, milestone: &str) -> String {
        let known = self.milestones.entry(milestone.to_lowercase()).or_insert_with(|| {
            let name = if self.taken.contains(milestone) { format!("milestone {milestone}") } else { milestone.into() };
            let doc = Sections::default().document(Kind::Epic, json!({"title": milestone, "source_id": milestone}));
            self.batch.add(&name, Kind::Epic, None, doc);
            name
        });
        known.clone()
    }

    fn tasks(&mut self, item: &Item, key: &str) -> Vec<String> {
        let find = |id: String| {
            let found = self.names.get(&identity(Kind::Ticket, &id)).filter(|name| **name != item.name).cloned();
            if found.is_none() {
                self.batch.leave_out(format!("the link from {} to {id}", item.id), "The project has no such task.");
            }
            found
        };
        item.list(key).into_iter().filter_map(find).collect()
    }

    fn sections(&mut self, item: &Item) -> Sections {
        let (log, rest) = self.split_off_comments(item).unzip();
        let body = rest.as_ref().unwrap_or(item.doc.body());
        let mut text = Sections { goal: cleaned(body.preamble()), log: log.unwrap_or_default(), ..Sections::default() };
        for section in body.sections() {
            let content = cleaned(body.content(section));
            match section.title.to_lowercase().as_str() {
                "description" => text.goal.push_str(&content),
                "implementation notes" => text.notes.push_str(&content),
                _ if section.is(NOTES) => text.notes.push_str(&content),
                _ if section.is(CRITERIA) => text.criteria.push_str(&content),
                _ => text.others.push((section.title.clone(), content)),
            }
        }
        text
    }

    /// Comments go first, since markdown would read their `---` lines as headings.
    fn split_off_comments(&mut self, item: &Item) -> Option<(Vec<LogEntry>, Body)> {
        let source = text::with_lf(item.doc.body().source());
        let (before, rest) = source.rsplit_once("\n<!-- COMMENTS:BEGIN -->")?;
        let (comments, after) = rest.split_once("<!-- COMMENTS:END -->")?;
        Some((self.comments(&item.id, &text::normalised(comments))?, Body::parse(format!("{before}\n{after}")).ok()?))
    }

    /// Each comment is `author:` and `created:` lines, then its text between `---` lines. `None` for any other shape.
    fn comments(&mut self, id: &str, content: &str) -> Option<Vec<LogEntry>> {
        let content = format!("{content}\n");
        let parts: Vec<_> = content.split("\n---\n").collect();
        let (last, pairs) = parts.split_last().filter(|(_, pairs)| pairs.len() % 2 == 0)?;
        let mut entries = Vec::new();
        for pair in pairs.chunks(2) {
            let field = |name: &str| pair[0].lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
            entries.extend(entry(self.batch.time(id, Some(field("created:")?)), field("author:"), pair[1]));
        }
        last.trim().is_empty().then_some(entries)
    }
}
