//! Many agents, worktrees and clones: nothing is lost, and nothing is claimed twice.

mod adopting;
mod claims;
mod contention;
mod crashes;
mod dead_ends;
mod giving_way;
mod joining;
mod merging;
mod repairing;
mod repositories;
mod simulation;
mod syncing;
mod waiting;

use serde_json::Value;

use crate::sandbox::{Repo, skip};

/// The bare repository that [`team`] shares through.
fn server(repo: &Repo) -> Repo {
    repo.beside("server.git")
}

/// A repository whose code is on a server, and that has no workspace.
fn published() -> Repo {
    let repo = Repo::plain();
    server(&repo).git("init -q --bare");
    repo.sh("git remote add origin ../server.git && git push -q origin main")
        .ok();
    repo
}

/// A clone that has not run us yet.
fn cloned(repo: &Repo, name: &str, options: &str) -> Repo {
    let clone = repo.beside(name).agent(name);
    clone.git(&format!(
        "clone -q {options} 'file://{}' .",
        server(repo).dir.display()
    ));
    clone
}

fn joined(repo: &Repo, name: &str) -> Repo {
    let clone = cloned(repo, name, "");
    clone.run("init").ok();
    clone
}

/// Ann began the workspace, ran `commands` and synced. Then Bob joined.
fn team(commands: &[&str]) -> (Repo, Repo) {
    let ann = published().agent("ann");
    run_all(&ann, &["init"]);
    run_all(&ann, commands);
    run_all(&ann, &["sync"]);
    let bob = joined(&ann, "bob");
    (ann, bob)
}

#[track_caller]
fn run_all(repo: &Repo, commands: &[&str]) {
    for command in commands {
        let outcome = repo.run(command);
        assert_eq!(outcome.code, 0, "{command}: {outcome:#?}");
    }
}

/// The JSON answer of a command that must succeed.
#[track_caller]
fn answer(repo: &Repo, command: &str) -> Value {
    let answer = repo.json(command);
    assert_ne!(answer["status"], "error", "{command}: {answer:#}");
    answer
}

/// The precise code of a refusal.
#[track_caller]
fn cause(repo: &Repo, command: &str) -> Value {
    repo.json(command)["cause"].take()
}

#[track_caller]
fn ticket(repo: &Repo, id: &str) -> Value {
    answer(repo, &format!("describe {id}"))["ticket"].take()
}

/// One key of each item in a list.
fn column(list: &Value, key: &str) -> Value {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| item[key].clone())
        .collect()
}

fn warnings(answer: &Value) -> Value {
    column(&answer["warnings"], "code")
}

/// A ticket's log.
#[track_caller]
fn messages(repo: &Repo, id: &str) -> Vec<String> {
    serde_json::from_value(column(&ticket(repo, id)["execution_log"], "message")).unwrap()
}

/// `first` publishes, `second` merges, and both end at one sound commit. Returns the answer of the merging sync.
#[track_caller]
fn share(first: &Repo, second: &Repo) -> Value {
    answer(first, "sync");
    let synced = answer(second, "sync");
    run_all(first, &["sync", "verify"]);
    assert_eq!(
        first.git("rev-parse runnrr"),
        second.git("rev-parse runnrr")
    );
    synced
}

/// Commits a script's changes to the branch, going around us and our hooks. Returns the commit.
#[track_caller]
fn by_plain_git(repo: &Repo, script: &str) -> String {
    let commit = "git add -A && git commit -q --no-verify -m 'By plain git' && git rev-parse HEAD";
    let whole = format!(
        "git worktree add -q ../raw runnrr && (cd ../raw && {script} && {commit}) && git worktree remove ../raw"
    );
    repo.sh(&whole).ok().trim_end().to_owned()
}

fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count)
            .map(|number| scope.spawn(move || work(number)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}
