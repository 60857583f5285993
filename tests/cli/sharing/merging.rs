//! `sync`: the merge by id and field, and clashes.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{answer, cause, column, messages, run_all, share, team, ticket, warnings};

pub const TICKET: &str =
    "create Login --goal 'Limit the rate.' --criterion Fast --criterion Safe --tag old --tag stale";
pub const FILE: &str = ".runnrr/tickets/todo/TICKET-001.md";
pub const ADR: &str = "adr create Cache --context Slow --decision Redis";

#[test]
fn one_ticket_merges_field_by_field() {
    let (ann, bob) = team(&[TICKET]);
    run_all(&ann, &["log 1 first"]);
    run_all(
        &bob,
        &[
            "log 1 second",
            "check 1 2",
            "update 1 --title 'Sign in' --tag b --untag stale --criterion Bob",
        ],
    );
    run_all(
        &ann,
        &[
            "log 1 third",
            "check 1 1",
            "update 1 --priority high --tag a --criterion Ann",
            "start 1",
        ],
    );
    bob.replace(FILE, "\ntitle:", "\n# A comment.\nsprint: 7\ntitle:");
    assert_eq!(share(&ann, &bob)["clashes"], json!([]));

    let merged = ticket(&ann, "1");
    assert_eq!(
        [&merged["title"], &merged["priority"], &merged["status"]],
        ["Sign in", "high", "in-progress"]
    );
    assert_eq!(merged["claim"]["agent"], "ann");
    assert_eq!(merged["tags"], json!(["old", "a", "b"]));
    assert_eq!(
        column(&merged["acceptance_criteria"], "text"),
        json!(["Fast", "Safe", "Ann", "Bob"])
    );
    assert_eq!(
        column(&merged["acceptance_criteria"], "done"),
        json!([true, true, false, false])
    );
    assert_eq!(messages(&ann, "1"), ["first", "second", "third"]);
    let text = ann.read(".runnrr/tickets/in-progress/TICKET-001.md");
    assert!(
        text.contains("\nsprint: 7\n") && text.contains("\n# A comment.\n"),
        "{text}"
    );
}

#[test]
fn prose_merges_by_lines_and_keeps_its_line_ends() {
    let (ann, bob) = team(&["create Login --goal 'one\ntwo\nthree'"]);
    ann.write(FILE, ann.read(FILE).replace('\n', "\r\n"));
    ann.write(".runnrr/context/glossary.md", "a\nb\nc\n");
    share(&bob, &ann);
    for (clone, old, new) in [(&ann, "one", "ONE"), (&bob, "three", "THREE")] {
        clone.replace(FILE, old, new);
        clone.write(FILE, format!("{}\r\nNote {new}\r\n", clone.read(FILE)));
    }
    ann.write(".runnrr/context/glossary.md", "A\nb\nc\n");
    bob.write(".runnrr/context/glossary.md", "a\nb\nC\n");
    assert_eq!(share(&ann, &bob)["clashes"], json!([]));
    let merged = ticket(&ann, "1");
    assert_eq!(
        [&merged["goal_text"], &merged["notes_text"]],
        ["ONE\ntwo\nTHREE", "Note ONE\nNote THREE"]
    );
    assert!(!ann.read(FILE).replace("\r\n", "").contains('\n'));
    assert_eq!(ann.read(".runnrr/context/glossary.md"), "A\nb\nC\n");
}

#[test]
fn two_equal_entries_from_two_clones_stay_two() {
    let (ann, bob) = team(&[TICKET]);
    for clone in [&ann, &bob] {
        clone.replace(
            FILE,
            "## Log\n",
            "## Log\n\n[2026-01-01T00:00:00Z] Tests pass\n",
        );
    }
    share(&ann, &bob);
    assert_eq!(messages(&ann, "1"), ["Tests pass", "Tests pass"]);
}

#[test]
fn the_published_value_stands_until_the_clash_is_resolved() {
    let (ann, bob) = team(&[TICKET]);
    run_all(
        &ann,
        &["update 1 --title Ann --priority high --goal 'By Ann'"],
    );
    run_all(
        &bob,
        &["update 1 --title 'Bob: 2' --priority low --goal 'By Bob'"],
    );
    assert_eq!(
        column(&share(&ann, &bob)["clashes"], "field"),
        json!(["priority", "title", "Goal"])
    );
    let values = || ["title", "priority", "goal_text"].map(|key| ticket(&ann, "1")[key].clone());
    assert_eq!(values(), ["Ann", "high", "By Ann"]);
    assert_eq!(
        column(&answer(&ann, "status")["clashes"], "agent"),
        json!(["bob", "bob", "bob"])
    );
    assert!(
        ann.run("resolve")
            .ok()
            .contains("TICKET-001: this Goal, from bob, gave way\n  By Bob\n")
    );
    assert_eq!(ann.sh("git grep -e '<<<<<<<' runnrr --").code, 1);

    assert_snapshot!(ann.transcript(&["resolve 1 --keep --field priority"]), @r"
    $ git runnrr resolve 1 --keep --field priority
    Resolved TICKET-001: priority
    ");
    run_all(&ann, &["resolve 1 --take"]);
    assert_eq!(values(), ["Bob: 2", "high", "By Bob"]);
    assert_eq!(cause(&ann, "resolve 1 --take"), "NOT_FOUND");
    share(&ann, &bob);
    assert_eq!(answer(&bob, "status")["clashes"], json!([]));
}

#[test]
fn two_moves_clash_and_taking_one_obeys_the_rules() {
    let (ann, bob) = team(&[TICKET]);
    run_all(&ann, &["start 1", "uncheck 1 1"]);
    run_all(&bob, &["check 1 1 2", "done 1"]);
    assert_eq!(
        column(&share(&ann, &bob)["clashes"], "other"),
        json!(["done"])
    );
    assert_eq!(ticket(&bob, "1")["claim"]["agent"], "ann");
    run_all(&bob, &["uncheck 1 1"]);
    assert_eq!(cause(&bob, "resolve 1 --take"), "INCOMPLETE_CRITERIA");
    run_all(&bob, &["check 1 1", "resolve 1 --take", "verify"]);
    assert_eq!(ticket(&bob, "1")["status"], "done");
}

#[test]
fn a_tick_and_a_waiver_of_one_box_keep_the_other_boxes() {
    let (ann, bob) = team(&[TICKET]);
    run_all(&ann, &["check 1 1", "update 1 --criterion Ann"]);
    run_all(&bob, &["waive 1 1 'no machine'", "check 1 2"]);
    assert_eq!(
        column(&share(&ann, &bob)["clashes"], "other"),
        json!(["- [ ] Fast\n  - waived: no machine\n"])
    );
    run_all(&ann, &["resolve 1 --take"]);
    let criteria = &ticket(&ann, "1")["acceptance_criteria"];
    assert_eq!(column(criteria, "text"), json!(["Fast", "Safe", "Ann"]));
    assert_eq!(column(criteria, "done"), json!([false, true, false]));
    assert_eq!(criteria[0]["waived"], "no machine");
}

#[test]
fn a_clash_in_a_plain_file_is_resolved_by_its_path() {
    let (ann, bob) = team(&[]);
    ann.write(".runnrr/context/style.md", "Tabs.\n");
    bob.write(".runnrr/context/style.md", "Spaces.\n");
    assert_eq!(
        column(&share(&ann, &bob)["clashes"], "id"),
        json!(["context/style.md"])
    );
    assert_eq!(bob.read(".runnrr/context/style.md"), "Tabs.\n");
    run_all(&bob, &["resolve context/style.md --take"]);
    assert_eq!(bob.read(".runnrr/context/style.md"), "Spaces.\n");
}

#[test]
fn an_edit_beats_a_removal() {
    for edit_is_first in [true, false] {
        let (ann, bob) = team(&[]);
        ann.write(".runnrr/context/conventions.md", "Use tabs.\n");
        run_all(&bob, &["rm context/conventions.md"]);
        if edit_is_first {
            share(&ann, &bob)
        } else {
            share(&bob, &ann)
        };
        assert_eq!(bob.read(".runnrr/context/conventions.md"), "Use tabs.\n");
    }
}

#[test]
fn a_closed_ticket_that_gained_a_criterion_is_reopened() {
    for close_is_first in [true, false] {
        let (ann, bob) = team(&[TICKET]);
        run_all(&ann, &["check 1 1 2", "done 1"]);
        run_all(&bob, &["update 1 --criterion Logged"]);
        let synced = if close_is_first {
            share(&ann, &bob)
        } else {
            share(&bob, &ann)
        };
        assert_eq!(synced["reopened"], json!(["TICKET-001"]));
        let reopened = ticket(&ann, "1");
        assert_eq!(reopened["status"], "todo");
        assert_eq!(
            column(&reopened["acceptance_criteria"], "done"),
            json!([true, true, false])
        );
        assert!(messages(&ann, "1")[0].starts_with("Reopened by sync"));
    }
}

#[test]
fn a_cancelled_ticket_that_gained_a_criterion_stays_cancelled() {
    let (ann, bob) = team(&[TICKET]);
    run_all(&ann, &["cancel 1 'not wanted'"]);
    run_all(&bob, &["update 1 --criterion Logged"]);
    assert_eq!(share(&ann, &bob)["reopened"], json!([]));
    assert_eq!(ticket(&bob, "1")["resolution"], "cancelled");
}

#[test]
fn a_cycle_formed_by_a_merge_only_warns() {
    let (ann, bob) = team(&["create One", "create Two"]);
    run_all(&ann, &["link 1 2"]);
    run_all(&bob, &["link 2 1"]);
    assert_eq!(warnings(&share(&ann, &bob)), json!(["DEPENDENCY_CYCLE"]));
    assert_eq!(
        warnings(&answer(&ann, "status")),
        json!(["DEPENDENCY_CYCLE"])
    );
    assert!(
        ann.run("next")
            .refused()
            .contains("git runnrr unlink TICKET-001 TICKET-002")
    );
    run_all(&ann, &["log 1 'still writable'", "unlink 1 2"]);
    assert_eq!(answer(&ann, "next")["ticket"]["id"], "TICKET-001");
}

#[test]
fn accepting_an_adr_beats_editing_it() {
    for acceptance_is_first in [true, false] {
        let (ann, bob) = team(&[ADR, "create One"]);
        run_all(&ann, &["adr accept 1"]);
        run_all(&bob, &["adr update 1 --decision Memcached", "link 1 ADR-1"]);
        let synced = if acceptance_is_first {
            share(&ann, &bob)
        } else {
            share(&bob, &ann)
        };
        assert!(
            synced["clashes"][0]["other"]
                .as_str()
                .unwrap()
                .contains("Memcached")
        );
        let adr = &answer(&bob, "adr describe 1")["adr"];
        assert_eq!(
            [&adr["status"], &adr["decision_text"]],
            ["accepted", "Redis"]
        );
        assert_eq!(adr["linked_tickets"], json!(["TICKET-001"]));
        assert_eq!(cause(&bob, "resolve ADR-1 --take"), "ADR_FROZEN");
        run_all(&bob, &["resolve ADR-1 --keep"]);
    }
}

#[test]
fn two_clones_amend_and_link_one_accepted_adr() {
    let (ann, bob) = team(&[ADR, "adr accept 1", "create One", "create Two"]);
    run_all(&ann, &["adr amend 1 'By Ann'", "link 1 ADR-1"]);
    run_all(&bob, &["adr amend 1 'By Bob'", "link 2 ADR-1"]);
    assert_eq!(share(&ann, &bob)["clashes"], json!([]));
    let adr = &answer(&ann, "adr describe 1")["adr"];
    assert_eq!(
        column(&adr["errata"], "message"),
        json!(["By Ann", "By Bob"])
    );
    assert_eq!(adr["linked_tickets"], json!(["TICKET-001", "TICKET-002"]));
}

#[test]
fn merges_made_twice_keep_each_entry_once_and_both_sides_of_a_clash() {
    let (ann, bob) = team(&[TICKET]);
    ann.beside("mirror.git").git("init -q --bare");
    for clone in [&ann, &bob] {
        clone.git("remote add mirror ../mirror.git");
    }
    run_all(&ann, &["log 1 one", "update 1 --title Ann", "sync origin"]);
    run_all(&bob, &["log 1 two", "update 1 --title Bob", "sync mirror"]);
    run_all(&ann, &["sync mirror"]);
    run_all(&bob, &["sync origin"]);
    share(&bob, &ann);
    assert_eq!(messages(&ann, "1"), ["one", "two"]);
    let mut kept = column(&answer(&ann, "resolve")["clashes"], "other")
        .as_array()
        .unwrap()
        .clone();
    kept.sort_by_key(Value::to_string);
    assert_eq!(kept, ["Ann", "Bob"]);
}
