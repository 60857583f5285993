//! One repository: its commands, its folder and its hooks.

mod bad_input;
mod boxes;
mod compatibility;
mod costs;
mod decisions;
mod fields;
mod finishing;
mod folder;
mod footprint;
mod hooks;
mod output;
mod strays;
mod submodules;
mod tickets;
mod triage;
mod undo;

use serde_json::Value;

use crate::sandbox::{Repo, assert_has};

const TODO: &str = ".runnrr/tickets/todo/TICKET-001.md";
const STARTED: &str = ".runnrr/tickets/in-progress/TICKET-001.md";
const DONE: &str = ".runnrr/tickets/done/TICKET-001.md";
const ADR: &str = ".runnrr/adrs/ADR-001.md";
const CONVENTIONS: &str = ".runnrr/context/conventions.md";

/// TICKET-001 is in todo, with the open criteria "First" and "Second".
fn with_ticket() -> Repo {
    let repo = Repo::new();
    repo.run("create Login --goal 'Let people in.' --criterion First --criterion Second")
        .ok();
    repo
}

/// Also has ADR-001, accepted.
fn with_decision() -> Repo {
    let repo = with_ticket();
    repo.run(
        "adr create Sessions --context 'We need state.' --decision 'Use cookies.\nNever in URLs.'",
    )
    .ok();
    repo.run("adr accept 1").ok();
    repo
}

fn ticket(repo: &Repo, id: &str) -> Value {
    let answer = repo.json(&format!("describe {id}"));
    assert_eq!(answer["status"], "ok", "{answer:#}");
    answer["ticket"].clone()
}

/// One key of each object in a list.
fn each(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap_or_else(|| panic!("no list: {list}"))
        .iter()
        .map(|item| item[key].clone())
        .collect()
}

/// The precise cause of a refusal, which must leave the branch where it was.
#[track_caller]
fn refusal(repo: &Repo, arguments: &str) -> String {
    let before = tip(repo);
    let answer = repo.json(arguments);
    assert_eq!(answer["status"], "error", "{arguments}: {answer:#}");
    assert_ne!(answer["hint"], "", "{answer:#}");
    assert_eq!(tip(repo), before, "{arguments}");
    answer["cause"].as_str().unwrap().to_owned()
}

fn tip(repo: &Repo) -> String {
    repo.git("rev-parse runnrr")
}

fn subject(repo: &Repo) -> String {
    repo.git("log -1 --format=%s runnrr")
}

/// The branch's version of a file in the folder.
fn stored(repo: &Repo, path: &str) -> String {
    repo.sh(&format!(
        "git show runnrr:{}",
        path.trim_start_matches(".runnrr/")
    ))
    .ok()
}

fn exists(repo: &Repo, path: &str) -> bool {
    repo.dir.join(path).symlink_metadata().is_ok()
}

/// `path:line:` for the first line of the file that holds the text.
fn place(repo: &Repo, path: &str, text: &str) -> String {
    let content = std::fs::read(repo.dir.join(path)).unwrap();
    let line = String::from_utf8_lossy(&content)
        .lines()
        .position(|line| line.contains(text))
        .unwrap();
    format!("{path}:{}:", line + 1)
}

/// Commits to the branch with plain git, around us and our hooks.
fn tamper(repo: &Repo, script: &str) {
    let commit = "git add -A && git commit -q --no-verify -m Tamper";
    repo.sh(&format!(
        "git worktree add -q ../raw runnrr && (cd ../raw && {script} && {commit}) && git worktree remove ../raw"
    ))
    .ok();
}
