//! `undo` takes back the caller's own last change, as a new commit.

use insta::assert_snapshot;
use serde_json::json;

use super::*;

#[test]
fn it_walks_back_through_changes_and_keeps_the_log() {
    let repo = with_ticket();
    let script = "git runnrr update 1 --title Renamed && git runnrr start 1 && git runnrr check 1 1 2 && \
        git runnrr log 1 Kept && git runnrr done 1";
    repo.sh(script).ok();
    assert_snapshot!(repo.transcript(&["undo"]), @r#"
    $ git runnrr undo
    Undid "TICKET-001: in-progress -> done: Renamed"
    "#);
    assert_eq!(ticket(&repo, "1")["claim"]["agent"], "Tester@project");
    repo.run("undo").ok();
    assert_has(&repo.read(STARTED), &["- [ ] First\n- [ ] Second\n"]);
    repo.sh("git runnrr undo && git runnrr undo").ok();
    let back = ticket(&repo, "1");
    assert_eq!(
        json!([back["status"], back["title"], back["claim"]]),
        json!(["todo", "Login", null])
    );
    assert_eq!(each(&back["execution_log"], "message"), json!(["Kept"]));
    repo.run("undo").ok();
    assert_eq!(ticket(&repo, "1")["resolution"], "cancelled");
    assert_eq!(refusal(&repo, "undo"), "NOT_FOUND");
    repo.run("verify").ok();
}

#[test]
fn it_reverts_every_transition() {
    let repo = with_ticket();
    repo.run("move 1 backlog").ok();
    for (command, status) in [("start 1", "backlog"), ("cancel 1 No", "backlog")] {
        repo.sh(&format!("git runnrr {command} && git runnrr undo"))
            .ok();
        assert_eq!(ticket(&repo, "1")["status"], status, "{command}");
    }
    repo.sh("git runnrr start 1 && git runnrr block 1 Stuck")
        .ok();
    for command in ["move 1 todo", "cancel 1 No", "start 1"] {
        repo.sh(&format!("git runnrr {command} && git runnrr undo"))
            .ok();
        let back = ticket(&repo, "1");
        assert_eq!(
            json!([back["status"], back["claim"]["agent"]]),
            json!(["blocked", "Tester@project"]),
            "{command}"
        );
    }
    repo.sh(
        "git runnrr cancel 1 No && git runnrr move 1 todo && git runnrr undo && git runnrr verify",
    )
    .ok();
    assert_eq!(ticket(&repo, "1")["resolution"], "cancelled");
}

#[test]
fn it_gives_a_claim_back_to_its_holder() {
    let ada = with_ticket().agent("ada");
    ada.sh("git runnrr start 1 && git runnrr check 1 1 2").ok();
    for command in ["start 1", "done 1", "release 1"] {
        ada.agent("bob")
            .sh(&format!(
                "git runnrr {command} --reason Oops && git runnrr undo"
            ))
            .ok();
        assert_eq!(ticket(&ada, "1")["claim"]["agent"], "ada", "{command}");
    }
}

#[test]
fn it_leaves_the_work_of_others() {
    let ada = with_ticket().agent("ada");
    ada.run("update 1 --priority high").ok();
    ada.agent("bob").run("check 1 1").ok();
    ada.run("undo").ok();
    let back = ticket(&ada, "1");
    assert_eq!(
        json!([back["priority"], back["acceptance_criteria"][0]["done"]]),
        json!(["medium", true])
    );
    ada.run("update 1 --priority high").ok();
    ada.agent("bob").run("update 1 --priority low").ok();
    assert_eq!(refusal(&ada, "undo"), "EDIT_CONFLICT");
}

#[test]
fn it_restores_files_and_dropped_criteria_but_not_acceptances() {
    let repo = with_decision();
    assert_eq!(refusal(&repo, "undo"), "ADR_FROZEN");
    let conventions = repo.read(CONVENTIONS);
    repo.sh("git runnrr rm context/conventions.md && git runnrr undo")
        .ok();
    assert_eq!(repo.read(CONVENTIONS), conventions);
    repo.sh("git runnrr update 1 --drop-criterion 1 && git runnrr undo")
        .ok();
    let back = ticket(&repo, "1");
    assert_eq!(
        (each(&back["acceptance_criteria"], "text"), &back["dropped"]),
        (json!(["First", "Second"]), &json!([]))
    );
    repo.replace(TODO, "Let people in.", "By hand.");
    repo.run("undo").ok();
    assert_eq!(ticket(&repo, "1")["goal_text"], "Let people in.");
}
