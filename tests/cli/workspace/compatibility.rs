//! The commands of runnrr 0.1.0 answer as they did, without its faults.

use serde_json::json;

use super::*;

/// Ours may have more keys.
#[track_caller]
fn assert_covers(ours: &Value, theirs: &Value) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => {
            for (key, value) in theirs {
                assert_covers(
                    ours.get(key)
                        .unwrap_or_else(|| panic!("no {key} in {ours:#?}")),
                    value,
                );
            }
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            for (ours, theirs) in ours.iter().zip(theirs) {
                assert_covers(ours, theirs);
            }
        }
        _ => assert_eq!(ours, theirs),
    }
}

#[track_caller]
fn answers(repo: &Repo, arguments: &str, mut expected: Value) {
    expected
        .as_object_mut()
        .unwrap()
        .entry("status")
        .or_insert("ok".into());
    assert_covers(&repo.json(arguments), &expected);
}

fn keys(object: &Value, count: usize) -> String {
    object
        .as_object()
        .unwrap()
        .keys()
        .take(count)
        .cloned()
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn ticket_commands_keep_their_flags_and_keys() {
    let repo = Repo::plain();
    answers(&repo, "list", json!({"count": 0, "tickets": []}));
    answers(
        &repo,
        "init",
        json!({"path": ".runnrr", "initialized": true}),
    );
    answers(
        &repo,
        "init",
        json!({"path": ".runnrr", "initialized": true}),
    );
    repo.run("epic create Auth").ok();
    let id = "TICKET-001";
    answers(
        &repo,
        "create ' Login ' --type BUG --priority High --epic EPIC-001 --tag 'Web App' --tag C++ --effort 3 --goal In",
        json!({"ticket": {"id": id, "title": "Login", "status": "todo"}}),
    );
    repo.run("create Other --tag c").ok();
    let row = json!({"id": id, "title": "Login", "status": "todo", "priority": "high"});
    answers(
        &repo,
        "list --status todo --epic EPIC-001 --tag web_app",
        json!({"count": 1, "tickets": [row]}),
    );
    answers(&repo, "list --status done", json!({"count": 0}));
    let next = json!({"id": id, "title": "Login", "priority": "high", "estimated_effort": 3, "epic": "EPIC-001",
        "tags": ["web-app", "c"], "status": "todo"});
    answers(
        &repo,
        "next --epic EPIC-001 --tag c",
        json!({"ticket": next}),
    );
    let full = json!({"type": "bug", "owner": null, "dependencies": [], "blocked_by": [], "linked_adrs": [],
        "goal_text": "In", "tasks": [], "acceptance_criteria": [], "execution_log": [], "notes_text": null, "path": TODO});
    answers(&repo, "describe TICKET-001", json!({"ticket": full}));
    assert_eq!(
        keys(&ticket(&repo, id), 20),
        "id title status type priority created_at updated_at owner epic tags dependencies blocked_by estimated_effort \
         linked_adrs goal_text tasks acceptance_criteria execution_log notes_text path"
    );
    answers(
        &repo,
        "exec --agent a",
        json!({"ticket": full, "suggested_command": "runnrr start TICKET-001"}),
    );
    answers(
        &repo,
        "start TICKET-001",
        json!({"ticket_id": id, "previous_state": "todo", "new_state": "in-progress"}),
    );
    answers(
        &repo,
        "log TICKET-001 Hello",
        json!({"ticket_id": id, "message": "logged", "entry_count": 1}),
    );
    answers(
        &repo,
        "block TICKET-001 Keys",
        json!({"ticket_id": id, "new_state": "blocked", "reason": "Keys"}),
    );
    assert_eq!(
        each(&ticket(&repo, id)["execution_log"], "message"),
        json!(["Hello", "Blocked: Keys"])
    );
    answers(
        &repo,
        "start TICKET-001",
        json!({"previous_state": "blocked", "new_state": "in-progress"}),
    );
    answers(
        &repo,
        "exec TICKET-001",
        json!({"context": {"budget": 4000}, "suggested_command": "runnrr done TICKET-001"}),
    );
    answers(
        &repo,
        "context TICKET-001 --budget 900",
        json!({"ticket_id": id, "budget": 900, "excluded": []}),
    );
    let section = &repo.json("context TICKET-001")["sections"][0];
    assert_covers(section, &json!({"type": "ticket", "id": id, "score": 1.0}));
    answers(
        &repo,
        "done TICKET-001",
        json!({"ticket_id": id, "new_state": "done"}),
    );
    let hit = json!({"id": id, "type": "ticket", "title": "Login", "status": "done", "tags": "web-app c"});
    answers(&repo, "search login", json!({"count": 1, "results": [hit]}));
    let related = json!([{"id": id, "type": "ticket", "overlap": 1}]);
    answers(
        &repo,
        "find-related TICKET-002",
        json!({"count": 1, "results": related}),
    );
    answers(&repo, "index rebuild", json!({"message": "Index rebuilt"}));
    answers(
        &repo,
        "start TICKET-001",
        json!({"previous_state": "done", "new_state": "in-progress"}),
    );
}

#[test]
fn epic_and_adr_commands_keep_their_flags_and_keys() {
    let repo = with_ticket();
    let epic = json!({"id": "EPIC-001", "title": "Auth"});
    answers(
        &repo,
        "epic create Auth --type Platform --priority low --goal Safe --tag sec",
        json!({"epic": epic}),
    );
    answers(
        &repo,
        "epic list --tag sec",
        json!({"count": 1, "epics": [{"id": "EPIC-001", "priority": "low"}]}),
    );
    answers(&repo, "epic list --tag other", json!({"count": 0}));
    let progress = |done, total, percent, status| {
        let epic = json!({"progress": {"done": done, "total": total, "percent": percent}, "status": status});
        answers(&repo, "epic describe EPIC-001", json!({"epic": epic}));
    };
    progress(0, 0, 0, "planned");
    answers(
        &repo,
        "link EPIC-001 TICKET-001",
        json!({"source": "EPIC-001", "target": "TICKET-001"}),
    );
    repo.sh("for t in B C; do git runnrr create $t --epic 1 --status done; done")
        .ok();
    progress(2, 3, 66, "active");
    repo.run("cancel 1 Unwanted").ok();
    progress(2, 2, 100, "done");
    assert_eq!(
        keys(&repo.json("epic describe 1")["epic"], 12),
        "id title type priority created_at updated_at tags linked_adrs goal_text success_metrics notes_text path"
    );

    let adr = json!({"id": "ADR-001", "title": "JWT", "status": "proposed"});
    let flags = "--context C --decision D --consequences Q --alternatives A --ticket TICKET-099 --epic EPIC-001 --tag sec";
    answers(
        &repo,
        &format!("adr create JWT {flags}"),
        json!({"adr": adr}),
    );
    answers(
        &repo,
        "adr list --status proposed --tag sec",
        json!({"count": 1, "adrs": [adr]}),
    );
    answers(
        &repo,
        "adr list --status nonsense",
        json!({"count": 0, "adrs": []}),
    );
    answers(
        &repo,
        "adr accept ADR-001",
        json!({"status": "accepted", "adr_id": "ADR-001"}),
    );
    let full = json!({"status": "accepted", "linked_tickets": ["TICKET-099"], "linked_epics": ["EPIC-001"],
        "supersedes": null, "superseded_by": null, "context_text": "C", "decision_text": "D", "consequences_text": "Q",
        "alternatives_text": "A", "path": ADR});
    answers(&repo, "adr describe ADR-001", json!({"adr": full}));
    assert_eq!(
        keys(&repo.json("adr describe 1")["adr"], 6),
        "id title status date linked_tickets linked_epics"
    );
}

#[test]
fn errors_keep_their_codes_and_messages() {
    let repo = with_decision();
    repo.sh("git runnrr start 1 && git runnrr epic create A && git runnrr epic create B")
        .ok();
    let missing = "Ticket 'TICKET-009' not found.";
    for (arguments, code, message) in [
        (
            "create X --priority urgent",
            "INVALID_OPTION",
            "'urgent' is not a valid Priority",
        ),
        (
            "create X --type story",
            "INVALID_OPTION",
            "'story' is not a valid TicketType",
        ),
        (
            "create X --effort 9",
            "INVALID_OPTION",
            "'9' is not a valid effort",
        ),
        (
            "epic create X --type bug",
            "INVALID_OPTION",
            "'bug' is not a valid EpicType",
        ),
        (
            "list --status wip",
            "INVALID_OPTION",
            "'wip' is not a valid TicketStatus",
        ),
        ("next", "NOT_FOUND", "No executable tickets found."),
        (
            "exec --agent other",
            "ERROR",
            "No executable tickets found.",
        ),
        ("describe TICKET-009", "NOT_FOUND", missing),
        ("start TICKET-009", "NOT_FOUND", missing),
        ("context TICKET-009", "NOT_FOUND", missing),
        ("done TICKET-009", "ERROR", missing),
        ("block TICKET-009 why", "ERROR", missing),
        ("log TICKET-009 note", "ERROR", missing),
        ("actions TICKET-009", "ERROR", missing),
        ("exec TICKET-009", "ERROR", missing),
        ("find-related TICKET-009", "ERROR", missing),
        ("link TICKET-009 EPIC-001", "ERROR", missing),
        (
            "link TICKET-001 FOO-1",
            "ERROR",
            "Unknown entity format: FOO-1",
        ),
        (
            "link EPIC-001 EPIC-002",
            "ERROR",
            "Linking epic to epic is not supported.",
        ),
        (
            "start TICKET-001",
            "INVALID_TRANSITION",
            "Cannot transition from in-progress to in-progress.",
        ),
        (
            "done TICKET-001",
            "INCOMPLETE_CRITERIA",
            "Acceptance criteria incomplete.",
        ),
        (
            "epic describe EPIC-009",
            "NOT_FOUND",
            "Epic 'EPIC-009' not found.",
        ),
        (
            "adr describe ADR-009",
            "NOT_FOUND",
            "ADR 'ADR-009' not found.",
        ),
        (
            "adr accept ADR-009",
            "ACCEPT_FAILED",
            "ADR 'ADR-009' not found.",
        ),
        (
            "adr accept ADR-001",
            "ACCEPT_FAILED",
            "Cannot accept ADR in status ADRStatus.ACCEPTED",
        ),
    ] {
        let answer = repo.json(arguments);
        assert_eq!(
            (&answer["code"], &answer["message"]),
            (&json!(code), &json!(message)),
            "{arguments}"
        );
        assert_has(&repo.run(arguments).refused(), &[message, "hint: "]);
    }
    assert_eq!(repo.json("done 1")["unchecked"], json!(["First", "Second"]));
}

#[test]
fn actions_agree_with_the_commands_in_every_status() {
    let repo = Repo::new();
    let mut number = 0;
    for status in ["backlog", "todo", "in-progress", "blocked", "done"] {
        for (index, command) in ["start", "done", "block", "log"].into_iter().enumerate() {
            number += 1;
            repo.run(&format!("create T --status {status}")).ok();
            let action = &repo.json(&format!("actions {number}"))["available"][index];
            assert_eq!(action["action"], format!("{command}_ticket"));
            let outcome = repo.run(
                action["command"]
                    .as_str()
                    .unwrap()
                    .trim_start_matches("runnrr "),
            );
            assert_eq!(
                action["available"],
                outcome.code == 0,
                "{command} from {status}"
            );
        }
    }
    repo.run("create Waits --blocked-by 4 --criterion Works")
        .ok();
    let causes = json!([
        ["TICKET-004 is not done"],
        ["Acceptance criteria 'Works' is unchecked"],
        null,
        null,
        null
    ]);
    assert_eq!(
        each(&repo.json("actions 21")["available"], "blocked_by"),
        causes
    );
}

#[test]
fn a_move_leaves_one_copy_also_in_a_clone() {
    let repo = with_ticket();
    repo.sh("git runnrr start 1 && git runnrr check 1 1 2 && git runnrr done 1 && git clone -q . ../clone").ok();
    assert_eq!(
        repo.git("ls-tree -r --name-only runnrr tickets"),
        "tickets/done/TICKET-001.md"
    );
    assert_eq!(
        repo.sh("find .runnrr/tickets -type f").ok(),
        format!("{DONE}\n")
    );
    assert_eq!(
        each(&repo.beside("clone").json("list")["tickets"], "status"),
        json!(["done"])
    );
}

#[test]
fn branches_and_worktrees_share_one_state() {
    let repo = with_ticket();
    repo.sh("git worktree add -q ../other && git switch -q -c topic")
        .ok();
    let other = repo.beside("other");
    assert_eq!(other.json("create Second")["ticket"]["id"], "TICKET-002");
    assert_eq!(repo.json("create Third")["ticket"]["id"], "TICKET-003");
    other.run("start 1").ok();
    assert_eq!(repo.json("start 1")["code"], "INVALID_TRANSITION");
    assert_eq!(refusal(&repo, "start 1"), "ALREADY_CLAIMED");
    assert_eq!(repo.read(STARTED), other.read(STARTED));
}

#[test]
fn parallel_writers_lose_nothing() {
    let repo = with_ticket();
    repo.sh(
        "for n in 1 2 3 4 5 6 7 8; do git runnrr create T$n & git runnrr log 1 same & done; wait",
    )
    .ok();
    assert_eq!(repo.json("list")["count"], 9);
    assert_eq!(
        each(&ticket(&repo, "1")["execution_log"], "message"),
        json!(vec!["same"; 8])
    );
}

#[test]
fn writes_keep_what_they_do_not_know() {
    let repo = with_ticket();
    repo.replace(
        TODO,
        "title:",
        "# A comment\nsprint:   {n: 7}   # ours\ntitle:",
    );
    repo.replace(
        TODO,
        "## Goal",
        "A preface.\n\n## Design\n\n```\n## Not a heading\n```\n\n## Goal",
    );
    repo.replace(
        TODO,
        "- [ ] Second",
        "Some prose.\n\n* [ ] Second\n    + [x] Nested",
    );
    repo.replace(TODO, "## Log", "## Log\n\nA free line.");
    let typed = repo.read(TODO);
    repo.sh("git runnrr log 1 'One\nTwo' && git runnrr update 1 --tag x && git runnrr start 1")
        .ok();
    let written = repo.read(STARTED);
    let lost: Vec<_> = typed
        .lines()
        .filter(|line| !written.lines().any(|kept| kept == *line))
        .collect();
    assert_eq!(
        lost.iter()
            .map(|line| line.split(':').next().unwrap())
            .collect::<Vec<_>>(),
        ["status", "tags", "updated_at"]
    );
    assert_eq!(
        ticket(&repo, "1")["execution_log"][0]["message"],
        "One\nTwo"
    );
    repo.run("create Two --goal 'Before\n## Inside\nAfter'")
        .ok();
    assert_eq!(ticket(&repo, "2")["goal_text"], "Before\n### Inside\nAfter");
}

#[test]
fn every_kind_of_box_holds_done_back_and_samples_do_not() {
    let repo = with_ticket();
    let list = "* [ ] star\n+ [ ] plus\n1. [ ] number\n   - [ ] nested\n\n- [~] tilde\n- [] bare\n- [-] dash\n- [X] ticked\n\n\
        ```\n- [ ] fenced\n```\n\n<!--\n- [ ] comment\n-->";
    repo.replace(
        TODO,
        "Acceptance Criteria\n\n- [ ] First\n- [ ] Second",
        &format!("Acceptance criteria\n\n{list}"),
    );
    assert_eq!(
        repo.json("done 1")["unchecked"],
        json!(["star", "plus", "number", "nested", "tilde", "bare", "dash"])
    );
    repo.run("check 1 6").ok();
    assert_has(&repo.read(TODO), &[&list.replace("[] bare", "[x] bare")]);
    repo.run("check 1 1 2 3 4 5 7").ok();
    repo.run("done 1").ok();
    assert_has(&repo.read(DONE), &["- [ ] fenced", "- [ ] comment"]);
}

#[test]
fn search_needs_no_rebuild_and_takes_any_words() {
    let repo = Repo::plain();
    repo.run("create \"Don't [/x] panic\" --tag a --tag A --tag größe")
        .ok();
    for query in ["panic", "TICKET-001", "\"don't\""] {
        assert_eq!(
            each(&repo.json(&format!("search {query}"))["results"], "tags"),
            json!(["a größe"]),
            "{query}"
        );
    }
    repo.run("index rebuild").ok();
    assert_has(&repo.run("list").ok(), &["Don't [/x] panic"]);
    assert_eq!(repo.json("next")["ticket"]["id"], "TICKET-001");
}

#[test]
fn the_budget_counts_what_is_printed() {
    let repo = with_ticket();
    repo.run(&format!(
        "update 1 --notes '{}'",
        "Some words here. ".repeat(150)
    ))
    .ok();
    for budget in [0, 4000] {
        let used = repo.json(&format!("context 1 --budget {budget}"))["tokens_used"]
            .as_u64()
            .unwrap();
        let printed = repo.run(&format!("context 1 --budget {budget}")).ok().len() as u64;
        assert!(used * 6 >= printed, "{used} tokens for {printed} bytes");
    }
}
