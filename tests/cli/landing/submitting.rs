//! `done`, under a policy.

use super::*;
use crate::clients::{Mcp, Web};

#[test]
fn done_submits_and_every_view_knows_the_stage() {
    let repo = protected("");
    let (_, worktree) = work(&repo, "one", "");
    create(&repo, "two", "--blocked-by 1");
    submit(&repo, "three", "echo >>check.sh");

    let done = worktree.json("done 1");
    assert_eq!(
        json!([done["new_state"], done["stage"], done["flags"]]),
        json!(["in-progress", "landable", []])
    );
    let submission = &ticket(&repo, "1")["submission"];
    assert_eq!(submission["commit"], worktree.git("rev-parse HEAD"));
    assert_eq!(submission["branch"], "ticket/TICKET-001");
    assert_eq!(files(&repo, "main"), "");

    assert_eq!(
        column(&repo.json("list --stage landable")["tickets"], "id"),
        ["TICKET-001"]
    );
    assert_eq!(
        column(&repo.json("list --stage Review")["tickets"], "id"),
        ["TICKET-003"]
    );
    assert_eq!(column(&repo.json("inbox")["reviews"], "id"), ["TICKET-003"]);
    assert_has(
        &repo.run("status").ok(),
        &["Waiting for review", "Can land", "It changes check.sh."],
    );
    assert_has(
        &repo.run("board").ok(),
        &["landable", "review", "protected"],
    );
    assert_has(
        &repo.run("report").ok(),
        &[
            "TICKET-003 three: waits for review, with protected",
            "## Can land",
        ],
    );
    assert_has(
        &repo.run("actions 3").ok(),
        &["yes  git runnrr review TICKET-003", "It waits for review"],
    );
    assert_has(
        &repo.run("next --explain").refused(),
        &[
            "TICKET-001 waits to land.",
            "TICKET-002 has to wait",
            "TICKET-003 waits for review.",
            "land --all",
        ],
    );
}

#[test]
fn an_agent_moves_on_and_its_claim_no_longer_lapses() {
    let repo = protected("");
    create(&repo, "one", "");
    create(&repo, "two", "");
    repo.sh("git runnrr start 1 --lease 1h && git switch -qc work && touch one && git add -A && git commit -qm One").ok();
    repo.run("done 1").ok();

    assert!(ticket(&repo, "1")["claim"]["until"].is_null());
    assert_eq!(repo.json("exec")["ticket"]["id"], "TICKET-002");
    repo.git("commit -q --allow-empty -m Later");
    assert_eq!(repo.git("log -1 --format=%B"), "Later");
}

#[test]
fn uncommitted_work_and_a_failing_check_are_refused() {
    let repo = protected("");
    let (_, worktree) = work(&repo, "one", "touch bad");
    worktree.write("forgotten", "");
    assert_has(
        &worktree.run("done 1").refused(),
        &["uncommitted work", "?? forgotten"],
    );

    worktree.sh("rm forgotten").ok();
    assert_has(
        &worktree.run("done 1").refused(),
        &["`sh check.sh` exited with 1", "bad is here"],
    );
    assert_eq!(standing(&repo, "1"), json!(["in-progress", null]));
}

#[test]
fn nothing_but_landing_finishes_a_ticket() {
    let repo = protected("");
    submit(&repo, "one", "echo >>check.sh");
    repo.run("create Prose").ok();

    repo.replace(
        ".runnrr/tickets/todo/TICKET-002.md",
        "status: todo",
        "status: done",
    );
    assert_has(
        &repo.run("save").refused(),
        &["done only once its work has landed"],
    );
    repo.run("restore 2").ok();

    let file = ".runnrr/tickets/in-progress/TICKET-001.md";
    let submission = &ticket(&repo, "1")["submission"];
    let approval = json!({"by": "lead", "at": submission["at"], "patch": submission["patch"], "criteria": submission["criteria"]});
    repo.replace(file, "title:", &format!("approval: {approval}\ntitle:"));
    assert_has(
        &repo.run("save").refused(),
        &["`approval` of TICKET-001 cannot be written by hand"],
    );
    repo.run("restore 1").ok();

    repo.replace(file, "flags:", "no_flags:");
    assert_has(
        &repo.run("save").refused(),
        &["`submission` of TICKET-001 cannot be written by hand"],
    );
}

#[test]
fn work_that_is_on_the_target_is_finished_at_once_unless_it_has_a_flag() {
    let repo = protected("");
    create(&repo, "one", "");
    repo.sh("git runnrr start 1 && touch one && git add -A && git commit -qm One")
        .ok();
    assert_eq!(repo.json("done 1")["new_state"], "done");

    repo.run("create 'Ask the team'").ok();
    assert_eq!(column(&repo.json("done 2")["flags"], "kind"), ["vacuous"]);
    assert_eq!(repo.json("review 2 --approve")["new_state"], "done");
    repo.run("verify").ok();
}

#[test]
fn a_ticket_that_leaves_progress_or_is_taken_over_is_no_longer_submitted() {
    let repo = protected("");
    let worktree = submit(&repo, "one", "");
    for command in [
        "block 1 Wait",
        "start 1 --agent other --reason Mine",
        "release 1",
    ] {
        worktree.run(command).ok();
        assert!(ticket(&repo, "1")["submission"].is_null(), "{command}");
        assert_eq!(fates(&repo.json("land --all")), "/ /");
        worktree
            .sh("git runnrr start 1 --reason Again && git runnrr done 1")
            .ok();
    }
    repo.run("verify").ok();
}

#[test]
fn done_in_the_wrong_worktree_does_not_replace_the_work() {
    let repo = protected("");
    let (_, worktree) = work(&repo, "one", "");
    worktree.run("waive 1 1 Unwanted").ok();
    let refusal = || repo.run("done 1 --agent Tester@one").refused();
    assert_has(
        &refusal(),
        &["is on the branch ticket/TICKET-001, and not here"],
    );

    worktree.sh("git branch -m mine && git runnrr done 1").ok();
    assert_has(&refusal(), &["is on the branch mine, and not here"]);
}

#[test]
fn every_door_submits_and_none_finishes() {
    let repo = protected("--review always");
    let [tool, page, program] = ["one", "two", "three"].map(|name| work(&repo, name, "").1);

    tool.run("check 1 1").ok();
    let refusal = Mcp::start(&tool, "").call("done", json!({"id": "1"}));
    assert_has(
        &refusal["content"].to_string(),
        &["In a shell, run `git runnrr done TICKET-001`."],
    );
    let answer = Mcp::start(&tool, "--allow-run").call("done", json!({"id": "1"}));
    assert_eq!(answer["structuredContent"]["stage"], "review");
    let server = Web::start(&page);
    server.post(
        "/api/operations/move",
        &json!({"id": "2", "status": "done"}),
    );
    program.run_with_input("call done", br#"{"id": "3"}"#).ok();
    assert_eq!(repo.json("list --stage review")["total"], 3);

    server.post(
        "/api/operations/review",
        &json!({"id": "1", "approve": true}),
    );
    server.post("/api/operations/land", &json!({}));
    assert_eq!(standing(&repo, "1"), json!(["in-progress", "landable"]));
}
