//! Done means done: the ways round it that are closed.

use super::*;

const FEATURE: &str = "cli: `test -f feature`";

/// TICKET-001 is in progress, and its one criterion has passed on committed code.
fn proven() -> Repo {
    let repo = Repo::new();
    repo.sh("touch feature && git add feature && git commit -q -m Feature")
        .ok();
    repo.run(&format!("create Login --criterion '{FEATURE}'"))
        .ok();
    repo.sh("git runnrr start 1 && git runnrr check 1 1 --trust")
        .ok();
    repo
}

#[test]
fn criteria_count_under_a_heading_as_people_write_it() {
    for heading in [
        "Acceptance Criteria (the what)",
        "✅ Acceptance Criteria",
        "2. Acceptance criteria: MVP",
    ] {
        let repo = with_ticket();
        repo.replace(TODO, "Acceptance Criteria", heading);
        assert_eq!(
            each(&ticket(&repo, "1")["acceptance_criteria"], "text"),
            serde_json::json!(["First", "Second"])
        );
        assert_eq!(refusal(&repo, "done 1"), "INCOMPLETE_CRITERIA", "{heading}");

        repo.sh("git runnrr update 1 --criterion Third && git runnrr check 1 1 2 3 && git runnrr done 1").ok();
        assert_has(
            &repo.read(DONE),
            &[&format!(
                "## {heading}\n\n- [x] First\n- [x] Second\n- [x] Third\n"
            )],
        );
        repo.run("verify").ok();
    }
}

#[test]
fn open_boxes_under_a_lesser_title_refuse_done_and_say_why() {
    let repo = Repo::new();
    repo.run("create Login --goal 'Let people in.'").ok();
    repo.replace(
        TODO,
        "Let people in.\n",
        "Let people in.\n\n**Acceptance criteria**\n\n- [ ] Works\n",
    );
    assert_has(
        &repo.run("done 1").refused(),
        &[
            "reads as a title for criteria",
            "Works",
            "`## Acceptance Criteria`",
        ],
    );

    repo.replace(TODO, "- [ ] Works", "- [x] Works");
    repo.run("done 1").ok();
}

#[test]
fn a_proven_criterion_does_not_go_in_silence() {
    let removals = [
        "git runnrr update 1 --drop-criterion 1".to_owned(),
        r#"git runnrr update 1 --set '{"acceptance_criteria": []}'"#.to_owned(),
        format!("sed -i 's/cli:/CLI:/' {STARTED} && git runnrr save"),
        format!("sed -i '/cli:/d; /evidence:/d' {STARTED} && git runnrr save"),
    ];
    for removal in removals {
        let repo = proven();
        repo.sh(&format!(
            "git rm -q feature && git commit -q -m Remove && {removal}"
        ))
        .ok();
        assert_eq!(refusal(&repo, "done 1"), "REASON_REQUIRED", "{removal}");

        repo.run("done 1 --reason 'The feature is not wanted'").ok();
        assert_eq!(ticket(&repo, "1")["dropped"][0], FEATURE);
        repo.run("verify").ok();
    }
}

#[test]
fn no_way_of_finishing_takes_stale_evidence() {
    let repo = proven();
    repo.sh("git runnrr done 1 && git runnrr move 1 todo && git rm -q feature && git commit -q -m Remove").ok();
    assert_eq!(refusal(&repo, "undo"), "UNPROVEN");

    repo.sh(&format!("mv {TODO} {DONE}")).ok();
    assert_eq!(refusal(&repo, "save"), "UNPROVEN");

    repo.sh("git runnrr restore 1 && git revert --no-edit HEAD && git runnrr undo")
        .ok();
    assert_eq!(ticket(&repo, "1")["status"], "done");
}

#[test]
fn undo_does_not_take_back_a_failure() {
    let repo = Repo::new();
    repo.sh("echo feature >.git/info/exclude && touch feature")
        .ok();
    repo.run(&format!("create Login --criterion '{FEATURE}'"))
        .ok();
    repo.sh("git runnrr check 1 1 --trust && rm feature").ok();
    repo.run("check 1 1").refused();
    assert_eq!(refusal(&repo, "undo"), "UNPROVEN");
}

#[test]
fn undo_does_not_excuse_what_was_dropped_since() {
    let repo = proven();
    repo.sh("git runnrr done 1 && git runnrr move 1 todo").ok();
    repo.agent("other").run("update 1 --drop-criterion 1").ok();
    assert_eq!(refusal(&repo, "undo"), "REASON_REQUIRED");
}

#[test]
fn the_reason_for_a_drop_is_given_once() {
    let repo = with_ticket();
    repo.sh("git runnrr start 1 && git runnrr check 1 1").ok();
    insta::assert_snapshot!(repo.agent("lead").transcript(&["update 1 --drop-criterion 2"]), @r#"
    $ git runnrr update 1 --drop-criterion 2
    Updated TICKET-001: Login
    ! warning: TICKET-001 lost the criterion 'Second', and finishing it will need a reason.
    ! hint: Give it once, now: `git runnrr update TICKET-001 --reason "why it no longer applies"`.
    "#);
    assert_eq!(refusal(&repo, "done 1"), "REASON_REQUIRED");

    repo.agent("lead")
        .run("update 1 --reason 'Not in this release'")
        .ok();
    assert_has(
        &repo.run("describe 1").ok(),
        &["Second (lead: Not in this release)"],
    );
    // The reason for a drop is none for taking another's ticket.
    assert_eq!(refusal(&repo.agent("other"), "done 1"), "ALREADY_CLAIMED");
    repo.run("done 1").ok();
    assert_has(
        &repo.git("log -1 runnrr"),
        &["Runnrr-Reason: lead dropped 'Second': Not in this release"],
    );
    repo.run("verify").ok();
}

#[test]
fn a_criterion_that_came_back_needs_a_new_reason() {
    let repo = with_ticket();
    repo.sh("git runnrr start 1 && git runnrr check 1 1 && git runnrr update 1 --drop-criterion 2 --reason Later").ok();
    repo.sh("git runnrr update 1 --criterion Second && git runnrr update 1 --drop-criterion 2")
        .ok();
    assert_eq!(refusal(&repo, "done 1"), "REASON_REQUIRED");
}

#[test]
fn done_warns_of_uncommitted_work() {
    let repo = Repo::new();
    repo.sh("git runnrr create Login && git runnrr create Logout && touch login.py")
        .ok();
    insta::assert_snapshot!(repo.transcript(&["done 1", "done 1"]), @r#"
    $ git runnrr done 1
    TICKET-001: todo -> done: Login
    ! warning: TICKET-001 is done, but work is uncommitted: 1 path, such as login.py.
    ! hint: If it is this ticket's, commit it before you take another: `git commit --trailer "Ticket: TICKET-001"`.
    $ git runnrr done 1
    TICKET-001 is done: Login
    "#);

    repo.sh("git runnrr start 2 && git add login.py && git commit -q -m Login --trailer 'Ticket: TICKET-001'").ok();
    assert_eq!(repo.git("log -1 --format=%b"), "Ticket: TICKET-001");
    assert_eq!(repo.run("done 2").stderr, "");
}

#[test]
fn a_decision_is_refused_if_what_was_seen_has_changed() {
    let repo = with_ticket();
    repo.sh(
        "git runnrr adr create Sessions --context State --decision Cookies && git runnrr start 1",
    )
    .ok();
    let version = |id: &str| {
        repo.json(&format!("describe {id}"))["version"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let seen_ticket = version("1");
    let seen_adr = version("ADR-1");
    repo.sh("git runnrr check 1 1 2 && git runnrr adr update 1 --decision Tokens")
        .ok();

    for command in [
        "done 1",
        "move 1 todo",
        "block 1 Stuck",
        "cancel 1 Unwanted",
        "release 1",
        "start 1",
    ] {
        assert_eq!(
            refusal(&repo, &format!("{command} --seen {seen_ticket}")),
            "EDIT_CONFLICT",
            "{command}"
        );
    }
    for command in ["adr accept 1", "adr deprecate 1"] {
        assert_eq!(
            refusal(&repo, &format!("{command} --seen {seen_adr}")),
            "EDIT_CONFLICT",
            "{command}"
        );
    }
    repo.run(&format!("done 1 --seen {}", version("1"))).ok();
    repo.run(&format!("adr accept 1 --seen {}", version("ADR-1")))
        .ok();
}

#[test]
fn why_a_ticket_is_blocked_is_a_field() {
    let repo = with_ticket();
    repo.sh("git runnrr start 1 && git runnrr block 1 'No key' && git runnrr log 1 'Blocked: by nothing'").ok();
    assert_eq!(ticket(&repo, "1")["blocked_reason"], "No key");
    assert_has(
        &repo.json("board").to_string(),
        &[r#""stuck":"Blocked: No key""#],
    );

    repo.run("start 1").ok();
    assert!(!stored(&repo, STARTED).contains("blocked_reason"));
}

#[test]
fn a_drop_by_hand_is_noted_like_any_other_and_a_typed_note_is_not() {
    let repo = with_ticket();
    repo.sh("git runnrr start 1 && git runnrr check 1 1").ok();
    repo.replace(STARTED, "- [ ] Second\n", "");
    assert_has(&repo.run("save").stderr, &["lost the criterion 'Second'"]);

    repo.replace(
        STARTED,
        "criterion: Second, ",
        "criterion: Second, reason: fine, ",
    );
    assert_has(&repo.read(STARTED), &["reason: fine"]);
    repo.run("save").ok();
    assert_eq!(refusal(&repo, "done 1"), "REASON_REQUIRED");

    let other = with_ticket();
    other.sh("git runnrr start 1 && git runnrr check 1 1").ok();
    other.replace(STARTED, "- [ ] Second\n", "");
    other
        .sh("git runnrr save -m 'Not wanted' && git runnrr done 1")
        .ok();
    let report = other.run("report").ok();
    assert_has(&report, &["Second (Not wanted)"]);
    assert!(!report.contains("overrode"), "{report}");
}

#[test]
fn boxes_under_a_lesser_title_are_neither_faked_nor_deleted() {
    let repo = Repo::new();
    repo.sh("git runnrr create Login --goal Goal. && git runnrr start 1")
        .ok();
    repo.replace(
        STARTED,
        "Goal.\n",
        "Goal.\n\n### Acceptance criteria\n\n- [x] cli: `false`\n",
    );
    repo.run("save").ok();
    assert_eq!(refusal(&repo, "done 1"), "INCOMPLETE_CRITERIA");

    repo.replace(STARTED, "- [x] cli: `false`\n", "");
    repo.run("save").ok();
    assert_eq!(refusal(&repo, "done 1"), "REASON_REQUIRED");
}

#[test]
fn a_waiver_cannot_be_taken_off_a_finished_ticket_to_show_stale_evidence() {
    let repo = proven();
    repo.replace(STARTED, "  - evidence", "  - waived: for now\n  - evidence");
    repo.sh("git rm -q feature && git commit -q -m Remove && git runnrr done 1")
        .ok();
    repo.replace(DONE, "  - waived: for now\n", "");
    assert_eq!(refusal(&repo, "save"), "UNPROVEN");
}
