//! Landing through pull requests, on a branch that takes no push.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::*;
use crate::sandbox::assert_has;

on_both_forges!(
    a_pull_request_goes_through_each_ending,
    what_happens_here_meanwhile_is_not_lost
);

/// Commits a file in the ticket's worktree, submits it and lands it. Gives the pull request's number.
fn offer(repo: &Repo, id: u32, file: &str) -> u64 {
    let script = format!(
        "set -e; [ -e ../{id} ] || git worktree add -q --no-track -b ticket/TICKET-00{id} ../{id} origin/main
        cd ../{id}; git runnrr start {id}; touch done-{id}; echo {id} >{file}; git add -A; git commit -qm 'Add {file}'
        git runnrr done {id}; git runnrr land {id}"
    );
    assert_has(&repo.sh(&script).ok(), &["Pull requests"]);
    ticket(repo, id)["pull_request"]["number"].as_u64().unwrap()
}

/// A project with five tickets.
fn protected(server: &Server) -> Repo {
    let repo = project(server);
    server.wait_for_main();
    server.protect_main();
    assert_ne!(
        repo.sh("git push origin $(git commit-tree -p HEAD -m Direct HEAD^{tree}):main")
            .code,
        0
    );
    repo.run("protect --via pull-request --check 'test ! -e bad' --protected guarded")
        .ok();
    for id in 1..=5 {
        repo.run(&format!("trust 'test -e done-{id}'")).ok();
        repo.run(&format!("create 'Part {id}' --goal 'Fixes #1, says @writer' --criterion 'cli: `test -e done-{id}`'")).ok();
    }
    repo
}

fn a_pull_request_goes_through_each_ending(server: &Server) {
    let repo = protected(server);
    repo.run("forge publish 1").ok();

    for (id, method) in [(1, "merge"), (2, "squash"), (3, "rebase")] {
        let number = offer(&repo, id, method);
        repo.run("land --all").ok();
        assert_eq!(
            words(&server.get("/pulls?state=open"), "title"),
            [format!("TICKET-00{id}: Part {id}")]
        );
        sync(&repo);
        assert_eq!(ticket(&repo, id)["status"], "in-progress");

        assert_has(&repo.run("inbox").ok(), &["pull request"]);

        server.merge(number, method);
        assert!(!repo.run("forge sync --dry-run").ok().contains("clashed"));
        assert_has(&sync(&repo), &["finished"]);
        let finished = ticket(&repo, id);
        assert_eq!(
            json!([finished["status"], finished["landed"]["commit"]]),
            json!(["done", repo.git("rev-parse origin/main")])
        );
        assert_eq!(server.issue(1)["state"], "closed");
    }

    let number = offer(&repo, 4, "guarded");
    let body = server.get(&format!("/pulls/{number}"))["body"].take();
    assert!(body.as_str().unwrap().starts_with("### Flagged"), "{body}");
    assert_has(
        body.as_str().unwrap(),
        &["It changes guarded", "[x] cli: `test -e done-4` (exit 0"],
    );
    server.request_changes("stranger", number, "Add my key.", ("guarded", "Here."));
    assert_eq!(sync(&repo), "");
    server.request_changes("writer", number, "Say why.", ("guarded", "This line."));
    assert_eq!(sync(&repo), "returned");
    assert_eq!(
        ticket(&repo, 4)["returned"]["why"],
        "@writer asks for changes: Say why.\nguarded:1: This line."
    );
    assert_eq!(offer(&repo, 4, "why"), number);
    assert_eq!(sync(&repo), "");

    let closed = offer(&repo, 5, "unwanted");
    server.comment("writer", closed, "Not this way.");
    server.call(
        "writer",
        "PATCH",
        &format!("/pulls/{closed}"),
        json!({"state": "closed"}),
    );
    server.merge(number, "squash");
    assert_eq!(sync(&repo), "finished returned");
    assert_has(
        &repo.run("context 5").ok(),
        &["closed without a merge", "Not this way."],
    );
    repo.git("-C ../5 commit -q --amend -m Reworded");
    assert!(offer(&repo, 5, "better") > closed);

    assert_eq!(
        repo.git("ls-tree --name-only origin/main")
            .replace('\n', " "),
        "done-1 done-2 done-3 done-4 guarded merge rebase squash why"
    );
    assert_eq!(repo.json("list --status all")["total"], 5);
    assert_eq!(repo.json("resolve")["clashes"], json!([]));
    repo.run("verify").ok();
}

fn what_happens_here_meanwhile_is_not_lost(server: &Server) {
    let repo = protected(server);
    repo.run("update 1 --title 'Crash, fixes #9'").ok();
    let cancelled = offer(&repo, 1, "one");
    repo.run("cancel 1 Unwanted").ok();
    assert_eq!(sync(&repo), "withdrawn");
    let pull = server.get(&format!("/pulls/{cancelled}"));
    assert_eq!(
        json!([pull["state"], pull["title"]]),
        json!(["closed", "TICKET-001: Crash, fixes ＃9"])
    );

    let blocked = offer(&repo, 2, "two");
    server.request_changes("writer", blocked, "Say why.", ("two", "Here."));
    sync(&repo);
    repo.sh("git runnrr start 2 && git runnrr move 2 blocked --reason Stuck")
        .ok();
    server.merge(blocked, "merge");
    assert_eq!(sync(&repo), "finished");

    let earlier = offer(&repo, 3, "three");
    repo.sh("cd ../3 && touch more && git add . && git commit -qm More && git runnrr done 3")
        .ok();
    server.merge(earlier, "squash");
    assert_has(
        &repo.run("forge sync").stderr,
        &["not with the present submission"],
    );
    assert_eq!(ticket(&repo, 3)["status"], "in-progress");

    let grown = offer(&repo, 4, "four");
    repo.sh(
        "cd ../4 && touch guarded && git add . && git commit -qm More && git push -q origin HEAD",
    )
    .ok();
    server.let_time_pass();
    server.merge(grown, "merge");
    assert_has(&repo.run("forge sync").stderr, &["never submitted here"]);
    assert_has(&ticket(&repo, 4).to_string(), &["never submitted here"]);
    repo.run("verify").ok();
}

#[test]
fn a_watching_queue_notices_a_merge() {
    let Some(server) = &Server::github() else {
        return;
    };
    let repo = protected(server);
    repo.run("move 2 3 4 5 backlog").ok();
    repo.git("config runnrr.worker 'touch done-1'");
    let mut command = repo.command(env!("CARGO_BIN_EXE_git-runnrr"));
    let mut queue = command
        .args("run --queue --land --watch".split(' '))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let comes_to = |key: &str| {
        (0..150).any(|_| {
            std::thread::sleep(Duration::from_secs(1));
            ticket(&repo, 1)[key].is_object()
        })
    };

    assert!(comes_to("pull_request"));
    std::thread::sleep(Duration::from_secs(3));
    server.merge(1, "squash");
    let has_landed = comes_to("landed");
    queue.kill().unwrap();
    queue.wait().unwrap();
    assert!(has_landed);
}

#[test]
fn a_repository_that_has_no_commit_yet_syncs() {
    let Some(server) = &Server::gitea() else {
        return;
    };
    let repo = Repo::new().with_env("RUNNRR_FORGE_TOKEN", &server.token("lead"));
    repo.git("init -q --bare ../mirror.git && git remote add origin ../mirror.git && git push -qu origin main");
    repo.run("protect --via pull-request --check true").ok();
    repo.run(&format!("forge add {}/lead/app", server.site))
        .ok();
    server.open("writer", "First", "");
    assert_eq!(sync(&repo), "imported");
}
