//! The same project in other trackers, for those that are on PATH.

use std::path::Path;

use serde_json::json;

use crate::project::{self, Ticket};
use crate::shell::Place;

pub struct Peer {
    pub name: &'static str,
    pub place: Place,
    pub program: String,
    /// By our row's name. `{n}` is a ticket that is ready and `{word}` a word to find.
    pub commands: &'static [(&'static str, &'static str)],
}

/// Python's runnrr has the name of our second binary, but is a script.
fn on_path(name: &str) -> Option<String> {
    let is_wanted = |path: &std::path::PathBuf| {
        std::fs::read(path).is_ok_and(|bytes| name != "runnrr" || bytes.starts_with(b"#!"))
    };
    let found = std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(is_wanted);
    if found.is_none() {
        println!("Skipping `{name}`, which is not on PATH.");
    }
    found.map(|path| path.display().to_string())
}

pub fn installed(home: &Path, tickets: &[Ticket]) -> Vec<Peer> {
    let loaders = [
        ("runnrr", runnrr as fn(Place, String, &[Ticket]) -> Peer),
        ("backlog", backlog),
        ("task", taskwarrior),
    ];
    loaders
        .into_iter()
        .filter_map(|(name, load)| {
            Some(load(Place::repository(home, name), on_path(name)?, tickets))
        })
        .collect()
}

fn runnrr(place: Place, program: String, tickets: &[Ticket]) -> Peer {
    project::write_runnrr_folder(&place, ".runnrr", tickets);
    place.feed(&program, "migrate --force", "y\n");
    // Its migration drops dependencies.
    let rows = tickets.iter().filter_map(|ticket| {
        Some(format!(
            "('TICKET-{:03}', 'TICKET-{:03}')",
            ticket.number, ticket.blocker?
        ))
    });
    let sql = format!(
        "INSERT OR IGNORE INTO dependencies(ticket_id, blocked_by) VALUES {}",
        rows.collect::<Vec<_>>().join(",")
    );
    rusqlite::Connection::open(place.dir.join(".runnrr/runnrr.db"))
        .unwrap()
        .execute_batch(&sql)
        .unwrap();
    let commands = &[
        ("describe", "describe TICKET-{n}"),
        ("next", "list"),
        ("search", "search {word}"),
        ("list", "list --status in-progress"),
        ("context", "context TICKET-{n}"),
        ("create", "create New"),
        ("start", "start TICKET-{n}"),
        ("log", "log TICKET-{n} Note"),
        ("check", "update TICKET-{n} --check-ac 0"),
        ("done", "done TICKET-{n}"),
    ];
    Peer {
        name: "runnrr 0.2.2",
        place,
        program,
        commands,
    }
}

fn backlog(place: Place, program: String, tickets: &[Ticket]) -> Peer {
    let config = "project_name: Bench\nstatuses: [To Do, In Progress, Done]\ndefault_status: To Do\ntask_prefix: task\n\
        remote_operations: false\ncheck_active_branches: false\nauto_commit: false\n";
    place.write("backlog/config.yml", config);
    for ticket @ Ticket {
        number,
        title,
        goal,
        criterion,
        priority,
        tag,
        ..
    } in tickets
    {
        let status = ["Done", "In Progress", "To Do"][["done", "in-progress", "todo"]
            .iter()
            .position(|ours| *ours == ticket.status)
            .unwrap()];
        let blockers = ticket
            .blocker
            .map(|blocker| format!("TASK-{blocker}"))
            .unwrap_or_default();
        let text = format!(
            "---\nid: TASK-{number}\ntitle: {title}\nstatus: {status}\nassignee: []\ncreated_date: '2026-01-01'\nlabels: [{tag}]\n\
            dependencies: [{blockers}]\npriority: {priority}\n---\n\n## Description\n\n{goal}\n\n\
            ## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [{}] #1 {criterion}\n<!-- AC:END -->\n",
            ticket.mark()
        );
        place.write(&format!("backlog/tasks/task-{number} - Task.md"), &text);
    }
    let commands = &[
        ("describe", "task {n} --plain"),
        ("next", "task list -s 'To Do' --sort priority --plain"),
        ("search", "search {word} --plain"),
        ("list", "task list -s 'In Progress' --plain"),
        ("create", "task create New --plain"),
        ("start", "task edit {n} -s 'In Progress' --plain"),
        ("log", "task edit {n} --append-notes Note --plain"),
        ("check", "task edit {n} --check-ac 1 --plain"),
        ("done", "task edit {n} -s Done --plain"),
    ];
    Peer {
        name: "Backlog.md",
        place,
        program,
        commands,
    }
}

fn taskwarrior(place: Place, program: String, tickets: &[Ticket]) -> Peer {
    place.write(
        "../.taskrc",
        &format!(
            "data.location={}\nconfirmation=off\nverbose=nothing\n",
            place.dir.display()
        ),
    );
    let uuid = |number: usize| format!("00000000-0000-4000-8000-{number:012}");
    let line = |ticket: &Ticket| {
        let date = ticket.created_at.replace(['-', ':'], "");
        let mut task = json!({
            "uuid": uuid(ticket.number), "description": ticket.title, "entry": date, "tags": [ticket.tag], "status": "pending",
            "priority": ticket.priority[..1].to_uppercase(), "annotations": [{"entry": date, "description": ticket.goal}],
        });
        match ticket.status {
            "done" => (task["status"], task["end"]) = ("completed".into(), date.into()),
            "in-progress" => task["start"] = date.into(),
            _ => {}
        }
        if let Some(blocker) = ticket.blocker {
            task["depends"] = json!([uuid(blocker)]);
        }
        format!("{task}\n")
    };
    place.feed(
        &program,
        "import",
        &tickets.iter().map(line).collect::<String>(),
    );
    let commands = &[
        ("describe", "00000000-0000-4000-8000-00000000{n} info"),
        ("next", "next limit:1"),
        ("search", "/{word}/ all"),
        ("list", "active"),
        ("create", "add New"),
        ("start", "00000000-0000-4000-8000-00000000{n} start"),
        ("log", "00000000-0000-4000-8000-00000000{n} annotate Note"),
        ("done", "00000000-0000-4000-8000-00000000{n} done"),
    ];
    Peer {
        name: "Taskwarrior",
        place,
        program,
        commands,
    }
}
