//! A ticket's life, and the commands that change it.

use insta::assert_snapshot;
use serde_json::json;

use super::*;

#[test]
fn the_branch_tells_the_story_of_a_ticket() {
    let repo = with_ticket().agent("ada");
    let story = [
        "next --claim",
        "log 1 'Form is in'",
        "check 1 1",
        "done 1",
        "waive 1 2 'No machine'",
        "done 1",
    ];
    assert_snapshot!(repo.transcript(&story), @r"
    $ git runnrr next --claim
    TICKET-001  in-progress  medium  0/2  ada  Login
    ! It is yours. Read it with `git runnrr context TICKET-001`.
    $ git runnrr log 1 'Form is in'
    Logged on TICKET-001 (entry 1)
    $ git runnrr check 1 1
    TICKET-001: Login
      1. [x] First
      2. [ ] Second
    $ git runnrr done 1
    ! error: Acceptance criteria incomplete.
    !   2. [ ] Second
    ! hint: Tick what is met with `git runnrr check TICKET-001 2`, or `git runnrr waive TICKET-001 2 REASON`.
    [exit 1]
    $ git runnrr waive 1 2 'No machine'
    TICKET-001: Login
      1. [x] First
      2. [ ] Second (waived: No machine)
    ! No criterion is open. Finish with `git runnrr done TICKET-001`.
    $ git runnrr done 1
    TICKET-001: in-progress -> done: Login
    ");
    assert_snapshot!(repo.git("log --reverse --format=%s runnrr"), @r"
    Begin the workspace
    TICKET-001: created: Login
    TICKET-001: todo -> in-progress: Login
    TICKET-001: log: Form is in
    TICKET-001: check 1: Login
    TICKET-001: waive 2: Login
    TICKET-001: in-progress -> done: Login
    ");

    let head = repo.git("rev-parse HEAD");
    assert_snapshot!(repo.git("log -1 --format='%an%n%(trailers)' runnrr").replace(&head, "[HEAD]"), @r"
    Tester
    Runnrr-Op: done
    Runnrr-Id: TICKET-001
    Runnrr-Agent: ada
    Runnrr-Code: [HEAD]
    ");
    assert_snapshot!(repo.filtered(&repo.read(DONE)), @r"
    ---
    blocked_by: []
    created_at: '[TIME]'
    dependencies: []
    epic: null
    estimated_effort: 1
    id: TICKET-001
    linked_adrs: []
    owner: null
    priority: medium
    status: done
    tags: []
    title: Login
    type: feature
    updated_at: '[TIME]'
    started_at: '[TIME]'
    ---

    ## Goal

    Let people in.

    ## Tasks

    ## Acceptance Criteria

    - [x] First
    - [ ] Second
      - waived: No machine

    ## Log

    [[TIME]] (ada) Form is in

    ## Notes
    ");
    assert_snapshot!(repo.transcript(&["describe 1"]), @r"
    $ git runnrr describe 1
    TICKET-001  Login
    Status    done
    Priority  medium
    Type      feature, effort 1
    Updated   [TIME]
    File      .runnrr/tickets/done/TICKET-001.md

    Goal
      Let people in.

    Acceptance criteria
      1. [x] First
      2. [ ] Second (waived: No machine)

    Log
      [TIME] ada  Form is in
    ");

    assert_eq!(
        (stored(&repo, DONE), &ticket(&repo, "1")["claim"]),
        (repo.read(DONE), &Value::Null)
    );
    let history = repo.json("history 1");
    assert_eq!(
        (&history["total"], &history["events"][1]["reason"]),
        (&json!(6), &json!("No machine"))
    );
    repo.sh("git runnrr verify && git fsck --strict").ok();
}

#[test]
fn only_the_listed_transitions_are_allowed() {
    let repo = Repo::new();
    let table = [
        ("backlog", "todo in-progress done"),
        ("todo", "backlog in-progress done"),
        ("in-progress", "todo blocked done"),
        ("blocked", "todo in-progress"),
        ("done", "todo in-progress"),
    ];
    let pairs = table
        .iter()
        .flat_map(|from| table.iter().map(move |(to, _)| (from, to)));
    for (number, ((from, allowed), to)) in (1..).zip(pairs) {
        repo.run(&format!("create T --status {from}")).ok();
        let answer = repo.json(&format!("move {number} {to}"));
        if from == to || allowed.contains(to) {
            assert_eq!(answer["new_state"], *to, "{from}");
            assert_eq!(subject(&repo).contains("->"), from != to);
        } else {
            assert_eq!(
                answer["message"],
                format!("Cannot transition from {from} to {to}.")
            );
        }
    }
}

#[test]
fn cancel_closes_with_open_criteria_until_reopened() {
    let repo = with_ticket();
    repo.sh("git runnrr start 1 && git runnrr block 1 Stuck")
        .ok();
    assert_eq!(refusal(&repo, "cancel 1 ''"), "INVALID_OPTION");
    assert_snapshot!(repo.transcript(&["cancel 1 'Not wanted'"]), @r"
    $ git runnrr cancel 1 'Not wanted'
    TICKET-001: blocked -> cancelled: Login
    ");
    assert_has(
        &repo.read(DONE),
        &["resolution: cancelled\n", "Cancelled: Not wanted"],
    );
    repo.run("log 1 'Still writable'").ok();
    repo.run("move 1 todo").ok();
    assert!(!repo.read(TODO).contains("resolution"));
    assert_eq!(refusal(&repo, "done 1"), "INCOMPLETE_CRITERIA");
    repo.run("create Finished --status done").ok();
    assert_eq!(refusal(&repo, "cancel 2 Late"), "INVALID_TRANSITION");
    repo.run("verify").ok();
}

#[test]
fn update_changes_what_it_is_given() {
    let repo = with_ticket();
    repo.sh("git runnrr epic create Auth && git runnrr create Other")
        .ok();
    let flags = "--title \"a: b's\" --type chore --priority low --effort 2 --owner Ann --epic 1 --tag A --tag b \
        --blocked-by 2 --criterion Third --goal New --notes -";
    repo.run_with_input(
        &format!("update 1 {flags}"),
        b"\xef\xbb\xbfFrom\r\nstdin\r\n",
    )
    .ok();
    let updated = ticket(&repo, "1");
    let fields = [
        "title",
        "type",
        "priority",
        "estimated_effort",
        "owner",
        "epic",
        "tags",
        "blocked_by",
        "goal_text",
        "notes_text",
    ];
    assert_eq!(
        json!(fields.map(|key| &updated[key])),
        json!([
            "a: b's",
            "chore",
            "low",
            2,
            "Ann",
            "EPIC-001",
            ["a", "b"],
            ["TICKET-002"],
            "New",
            "From\nstdin"
        ])
    );
    assert_eq!(
        each(&updated["acceptance_criteria"], "text"),
        json!(["First", "Second", "Third"])
    );
    let cleared = &repo.json("update 1 --untag a --owner '' --epic '' --notes ''")["ticket"];
    assert_eq!(
        json!(["tags", "owner", "epic", "notes_text"].map(|key| &cleared[key])),
        json!([["b"], null, null, null])
    );
    assert_eq!(
        repo.json("update 1 --priority low --goal New")["changed"],
        false
    );
    assert_eq!(refusal(&repo, "update 1 --effort 0"), "INVALID_OPTION");
    assert_eq!(refusal(&repo, "update 1 --epic 7"), "NOT_FOUND");
    assert_eq!(refusal(&repo, "update EPIC-1 --title X"), "NOT_FOUND");
    assert_eq!(
        repo.json("epic update 1 --metric Fast --metric Safe")["epic"]["success_metrics"],
        json!(["Fast", "Safe"])
    );
}

#[test]
fn a_ticket_waits_for_its_blockers_and_cycles_are_refused() {
    let repo = with_ticket();
    repo.sh("git runnrr create Two --blocked-by 1 && git runnrr create Three && git runnrr link 2 --blocks 3").ok();
    assert_eq!(
        repo.json("link 1 3")["cycle"],
        json!(["TICKET-001", "TICKET-003", "TICKET-002", "TICKET-001"])
    );
    assert_eq!(refusal(&repo, "link 1 1"), "DEPENDENCY_CYCLE");
    assert_eq!(refusal(&repo, "start 2"), "BLOCKED");
    repo.agent("ada").run("start 1").ok();
    assert_has(
        &repo.run("next").refused(),
        &[
            "TICKET-001 is in progress, claimed by ada.",
            "TICKET-002 has to wait: TICKET-001 is not done.",
        ],
    );
    repo.run("start 2 --reason 'Can overlap'").ok();
    assert_eq!(repo.json("unlink 3 2")["changed"], true);
    assert_eq!(repo.json("unlink 3 2")["changed"], false);
    assert_eq!(repo.json("next")["ticket"]["id"], "TICKET-003");
    assert_eq!(repo.json("exec")["ticket"]["id"], "TICKET-002");
    repo.run("verify").ok();
}

#[test]
fn links_fill_both_ends_and_unlink_empties_them() {
    let repo = with_ticket();
    repo.sh("git runnrr epic create E && git runnrr adr create A --context C --decision D")
        .ok();
    let links = || {
        let ticket = ticket(&repo, "1");
        let adr = &repo.json("adr describe 1")["adr"];
        let epic = &repo.json("epic describe 1")["epic"];
        json!([
            ticket["epic"],
            ticket["linked_adrs"],
            adr["linked_tickets"],
            adr["linked_epics"],
            epic["linked_adrs"]
        ])
    };
    let pairs = ["1 epic-1", "adr-1 1", "adr-1 epic-1"];
    for pair in pairs.repeat(2) {
        repo.run(&format!("link {pair}")).ok();
    }
    assert_eq!(
        links(),
        json!([
            "EPIC-001",
            ["ADR-001"],
            ["TICKET-001"],
            ["EPIC-001"],
            ["ADR-001"]
        ])
    );
    for pair in pairs {
        repo.run(&format!("unlink {pair}")).ok();
    }
    assert_eq!(links(), json!([null, [], [], [], []]));
    repo.replace(TODO, "blocked_by: []", "blocked_by: [TICKET-404]");
    assert_has(
        &repo.run("start 1").refused(),
        &[
            "TICKET-404 does not exist",
            "git runnrr unlink TICKET-001 TICKET-404",
        ],
    );
    repo.sh("git runnrr unlink TICKET-001 TICKET-404 && git runnrr create Two")
        .ok();
    repo.replace(TODO, "blocked_by: []", "blocked_by: 2");
    assert_has(
        &repo.run("start 1").refused(),
        &["git runnrr unlink TICKET-001 2`"],
    );
    repo.sh("git runnrr unlink TICKET-001 2 && git runnrr start 1")
        .ok();
}

#[test]
fn anothers_ticket_is_moved_only_with_a_reason() {
    let ada = with_ticket().agent("ada");
    let bob = ada.agent("bob");
    ada.sh("git runnrr start 1 && git runnrr check 1 1 2").ok();
    for command in [
        "start 1",
        "done 1",
        "block 1 why",
        "move 1 todo",
        "release 1",
    ] {
        assert_eq!(refusal(&bob, command), "ALREADY_CLAIMED");
    }
    bob.run("log 1 'Anyone may write'").ok();
    assert_eq!(
        bob.json("start 1 --reason 'Ada left'")["claim"]["agent"],
        "bob"
    );
    assert_eq!(refusal(&ada, "done 1"), "ALREADY_CLAIMED");
    let status = bob.json("status");
    assert_eq!(
        (
            &status["counts"]["in-progress"],
            &status["active"][0]["claim"]["agent"]
        ),
        (&json!(1), &json!("bob"))
    );
    assert_eq!(bob.json("release 1")["new_state"], "todo");
}

#[test]
fn ids_may_be_short_and_from_1000_on_files_sit_deeper() {
    let repo = with_ticket();
    for name in ["1", "001", "'#1'", "ticket-1", "TICKET-001"] {
        assert_eq!(ticket(&repo, name)["id"], "TICKET-001");
    }
    repo.write(
        ".runnrr/tickets/todo/TICKET-1233.md",
        "---\ntitle: Far\n---\n",
    );
    repo.sh("git runnrr save && git runnrr create Next && git runnrr done 1234")
        .ok();
    let files = "tickets/done/12xx/TICKET-1234.md\ntickets/todo/12xx/TICKET-1233.md\ntickets/todo/TICKET-001.md";
    assert_eq!(repo.git("ls-tree -r --name-only runnrr tickets"), files);
    assert_eq!(
        repo.sh("cd .runnrr && find tickets -type f | sort")
            .ok()
            .trim_end(),
        files
    );
}
