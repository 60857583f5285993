//! Landing through pull requests, on a branch that takes no push.

use serde_json::json;

use super::*;
use crate::sandbox::assert_has;

on_both_forges!(a_pull_request_goes_through_each_ending);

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

fn a_pull_request_goes_through_each_ending(server: &Server) {
    let repo = project(server);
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

        server.merge(number, method);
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
