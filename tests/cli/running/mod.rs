//! Runs, with scripted workers as real processes.

mod crashes;
mod cycle;
mod damage;
mod language;
mod model;
mod planning;
mod proof;
mod queue;
mod reopening;
mod replay;
mod server;
mod triggers;
mod trust;
mod workers;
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
