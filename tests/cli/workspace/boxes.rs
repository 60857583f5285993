//! Ticking, waiving and dropping criteria.

use serde_json::json;

use super::*;

#[test]
fn boxes_are_ticked_unticked_and_waived_by_number() {
    let repo = with_ticket();
    repo.run("update 1 --task Sketch").ok();
    assert_eq!(
        repo.json("check 1 1 --task")["tasks"],
        json!([{"text": "Sketch", "done": true}])
    );
    for wrong in [
        "check 1 0",
        "check 1 1 3",
        "uncheck 1 9",
        "waive 1 3 why",
        "waive 1 1 ' '",
    ] {
        assert_eq!(refusal(&repo, wrong), "INVALID_OPTION");
    }
    assert_eq!(repo.json("check 1 1,2")["unchecked"], json!([]));
    let before = tip(&repo);
    repo.run("check 1 1").ok();
    assert_eq!(tip(&repo), before);
    assert_eq!(repo.json("uncheck 1 2")["unchecked"], json!(["Second"]));
    repo.run("waive 1 2 Old").ok();
    assert_eq!(
        each(&repo.json("waive 1 2 New")["acceptance_criteria"], "waived"),
        json!([null, "New"])
    );
    assert_eq!(repo.json("uncheck 1 2")["unchecked"], json!(["Second"]));
    assert!(!repo.read(TODO).contains("waived"));
}

#[test]
fn a_done_ticket_cannot_gain_an_open_box() {
    let repo = with_ticket();
    repo.sh("git runnrr check 1 1 2 && git runnrr done 1").ok();
    for command in ["uncheck 1 1", "update 1 --criterion Third"] {
        assert_has(
            &repo.run(command).refused(),
            &["git runnrr move TICKET-001 todo"],
        );
    }
    assert_eq!(
        refusal(&repo, "create X --status done --criterion Open"),
        "INCOMPLETE_CRITERIA"
    );
    repo.run("move 1 todo").ok();
    repo.run("uncheck 1 1").ok();
    for command in ["done 1", "move 1 done", "done 1 --reason please"] {
        assert_eq!(refusal(&repo, command), "INCOMPLETE_CRITERIA");
    }
}

#[test]
fn dropping_a_criterion_is_noted_and_finishing_then_needs_a_reason() {
    let repo = with_ticket();
    repo.replace(TODO, "First", "Reworded early");
    repo.run("start 1").ok();
    assert_eq!(ticket(&repo, "1")["dropped"], json!([]));
    repo.replace(STARTED, "Reworded early", "Easier, really");
    repo.run("update 1 --drop-criterion 2").ok();
    assert_eq!(
        ticket(&repo, "1")["dropped"],
        json!(["Reworded early", "Second"])
    );
    repo.replace(STARTED, "dropped:\n- Reworded early\n- Second\n", "");
    repo.run("check 1 1").ok();
    assert_eq!(refusal(&repo, "done 1"), "REASON_REQUIRED");
    repo.run("done 1 --reason 'Out of scope'").ok();
    assert_has(&repo.git("log -1 runnrr"), &["Runnrr-Reason: Out of scope"]);
    repo.run("verify").ok();
}

#[test]
fn hiding_criteria_counts_as_dropping_them() {
    for (old, new) in [
        ("## Acceptance Criteria", "## Ideas"),
        (
            "- [ ] First\n- [ ] Second",
            "<!--\n- [ ] First\n- [ ] Second\n-->",
        ),
    ] {
        let repo = with_ticket();
        repo.replace(TODO, old, new);
        assert_eq!(repo.json("done 1")["cause"], "REASON_REQUIRED");
        assert_eq!(ticket(&repo, "1")["dropped"], json!(["First", "Second"]));
    }
}
