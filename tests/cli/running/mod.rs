//! Runs, with scripted workers as real processes.

mod control;
mod crashes;
mod cycle;
mod damage;
mod language;
mod model;
mod night;
mod planning;
mod proof;
mod queue;
mod reopening;
mod replay;
mod server;
mod triggers;
mod trust;
mod usage;
mod workers;
mod worktrees;
mod xmd;

use serde_json::{Value, json};

use crate::sandbox::{Outcome, Repo, assert_has};

/// Writes a worker that notes each call, and then does what the `case` arms say for `PHASE:TASK`. It verifies anything else.
fn worker(repo: &Repo, name: &str, arms: &str) -> String {
    let script = format!(
        "echo \"$RUNNRR_PHASE $RUNNRR_TASK${{RUNNRR_ITEM:+ @$RUNNRR_ITEM}}\" >>~/calls\necho {name} >>~/callers\n\
        case \"$RUNNRR_PHASE:$RUNNRR_TASK\" in\n{arms}\nverify:*) echo OK ;;\nesac\n"
    );
    let home = repo.beside("");
    home.write(name, script);
    format!("sh {}", home.dir.join(name).display())
}

fn with_worker(arms: &str) -> Repo {
    let repo = Repo::new();
    repo.git(&format!(
        "config --global runnrr.worker '{}'",
        worker(&repo, "usual", arms)
    ));
    repo
}

fn with_checklist(checklist: &str, arms: &str) -> Repo {
    let repo = with_worker(arms);
    repo.write("todo.md", checklist);
    repo
}

/// The lines of a file in the sandbox's home, joined by commas. The file is emptied.
fn take(repo: &Repo, name: &str) -> String {
    repo.sh(&format!("touch ~/{name}; cat ~/{name}; : >~/{name}"))
        .ok()
        .lines()
        .collect::<Vec<_>>()
        .join(", ")
}

fn calls(repo: &Repo) -> String {
    take(repo, "calls")
}

/// Stderr, of a command that must have parked its run.
#[track_caller]
fn parked(outcome: Outcome) -> String {
    assert_eq!(outcome.code, 3, "{outcome:#?}");
    outcome.stderr
}

/// Creates a ticket for each title, whose criterion is that a file of that name exists.
fn add_file_tickets(repo: &Repo, titles: &[&str]) {
    for title in titles {
        repo.run(&format!("trust 'test -e {title}'")).ok();
        repo.run(&format!(
            "create {title} --criterion 'cli: `test -e {title}`'"
        ))
        .ok();
    }
}

/// Of the tickets, in the order of their ids.
fn statuses(repo: &Repo) -> String {
    let count = repo.json("list --status all")["total"].as_u64().unwrap();
    let status = |id| {
        ticket(repo, &format!("{id}"))["status"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    Vec::from_iter((1..=count).map(status)).join(" ")
}

/// The processes whose command line holds this word.
fn processes(repo: &Repo, word: &str) -> String {
    let (first, rest) = word.split_at(1);
    repo.sh(&format!(
        "grep -als '[{first}]{rest}' /proc/[0-9]*/cmdline; true"
    ))
    .ok()
}

fn ticket(repo: &Repo, id: &str) -> Value {
    repo.json(&format!("describe {id}"))["ticket"].clone()
}

fn state(repo: &Repo, run: &str) -> Value {
    let run = &repo.json(&format!("runs {run}"))["run"];
    json!([run["state"], run["live"]])
}

#[track_caller]
fn wait_for(repo: &Repo, condition: &str) {
    repo.sh(&format!(
        "for _ in $(seq 3000); do {condition} && exit; sleep 0.01; done; false"
    ))
    .ok();
}
