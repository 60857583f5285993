//! What the page shows and refuses is decided below it, so the command line does the same.

use serde_json::json;

use crate::sandbox::{Repo, assert_has};

#[test]
fn text_among_criteria_reaches_a_reader_and_an_agent() {
    let repo = Repo::new();
    repo.run("create Login --criterion '- [ ] Works'").ok();
    let among = "Try each:\n\n- [ ] Works\n  1. In a browser\n  - [ ] Offline too";
    repo.replace(".runnrr/tickets/todo/TICKET-001.md", "- [ ] Works", among);
    let described = "  Try each:\n  1. [ ] Works\n      1. In a browser\n  2.   [ ] Offline too\n";
    assert_has(&repo.run("describe 1").ok(), &[described]);
    assert_has(
        &repo.run("context 1").ok(),
        &["Try each:", "1. In a browser"],
    );
}

#[test]
fn relatives_are_described_as_they_stand() {
    let repo = Repo::new();
    for command in [
        "create Old --owner @codex",
        "create Login --blocked-by 1",
        "cancel 1 No",
        "adr create A --context C --decision D",
        "adr accept 1",
        "adr create Better --context C --decision D --supersedes 1",
    ] {
        repo.run(command).ok();
    }
    assert_has(&repo.run("describe 2").ok(), &["TICKET-001 is cancelled"]);
    assert_has(&repo.run("describe 1").ok(), &["Waiting for it", "Login"]);
    assert_has(
        &repo.run("describe ADR-1").ok(),
        &["Proposed successors", "Better"],
    );
    assert_eq!(repo.json("list --owner codex")["count"], 1);
}

#[test]
fn what_a_run_asked_is_withdrawn_once_it_has_lost_its_ticket() {
    let parkings = [
        ("--task 'cli: touch ran'", "run 1 --no-verify"),
        ("--criterion 'cli: `touch ran`'", "check 1 1"),
    ];
    let meanwhile = [
        ("cancel 1 No", true),
        ("block 1 No", true),
        ("release 1", true),
        ("log 1 Fine", false),
    ];
    for (content, parking) in parkings {
        for (command, is_withdrawn) in meanwhile {
            let repo = Repo::new();
            repo.run(&format!("create Ship {content}")).ok();
            repo.run("start 1").ok();
            assert_eq!(repo.run(parking).code, 3);
            repo.run(command).ok();
            let approved = repo.run("approve RUN-1");
            let outcome = (
                approved.stderr.contains("withdrawn"),
                repo.dir.join("ran").exists(),
            );
            assert_eq!(
                outcome,
                (is_withdrawn, !is_withdrawn),
                "{parking}, {command}: {approved:?}"
            );
        }
    }
}

#[test]
fn a_denied_run_leaves_its_ticket_stuck_until_someone_writes_to_it() {
    let repo = Repo::new();
    repo.run("create Ship --task 'cli: touch ran'").ok();
    repo.run("run 1 --no-verify");
    repo.run("deny RUN-1");
    let stuck = || repo.json("board")["columns"][2]["tickets"][0]["stuck"].clone();
    assert_has(stuck().as_str().unwrap(), &["RUN-1 ended"]);
    repo.sh("sleep 1; git runnrr log 1 'I do it by hand'").ok();
    assert_eq!(stuck(), json!(null));
}

#[test]
fn rewording_a_box_that_was_ticked_meanwhile_asks_and_leaves_one_box() {
    let repo = Repo::new();
    repo.run("create Login --criterion Old").ok();
    let base = repo.read(".runnrr/tickets/todo/TICKET-001.md");
    repo.run("check 1 1").ok();

    let mut edit = json!({"id": "1", "base": base, "text": base.replace("Old", "New")});
    let revise = |edit: &serde_json::Value| {
        repo.run_with_input("--json call revise", edit.to_string().as_bytes())
    };
    let refusal: serde_json::Value = serde_json::from_str(&revise(&edit).stdout).unwrap();
    edit["overwrite"] = refusal["conflict"].clone();
    revise(&edit).ok();
    let criteria = &repo.json("describe 1")["ticket"]["acceptance_criteria"];
    assert_eq!(*criteria, json!([{"text": "New", "done": false}]));
}

#[test]
fn a_title_alone_is_not_frozen() {
    let repo = Repo::new();
    repo.run_with_input(
        "call 'adr create'",
        br#"{"title": "Bare", "context": "", "decision": ""}"#,
    )
    .ok();
    assert_has(&repo.run("adr accept 1").refused(), &["only a title"]);
}

#[test]
fn a_time_ago_may_be_said_in_months() {
    let repo = Repo::new();
    for typed in ["1 month ago", "a week ago", "last year", "36h"] {
        repo.run(&format!("report --since '{typed}'")).ok();
    }
    repo.run("report --since 'a while ago'").refused();
}
