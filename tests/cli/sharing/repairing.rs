//! Commits that went around us: `verify`, `--repair`, and the server's hook.

use serde_json::json;

use super::{
    answer, by_plain_git, cause, cloned, column, messages, run_all, server, share, team, ticket,
};
use crate::sandbox::Repo;

const BEGINNING: [&str; 7] = [
    "create One --criterion Fast",
    "create Two --blocked-by 1",
    "log 1 'Tests fail'",
    "adr create Cache --context Slow --decision Redis",
    "adr accept 1",
    "adr amend 1 'Version 7'",
    "epic create Speed",
];
const ONE: &str = "tickets/todo/TICKET-001.md";
const CLOSE: &str = "mkdir -p tickets/done && mv tickets/todo/TICKET-001.md tickets/done/";

/// Ann publishes a commit that breaks a rule, and Bob, who has work of his own, repairs it. Returns his clone.
#[track_caller]
fn repaired(script: &str, code: &str) -> Repo {
    let (ann, bob) = team(&BEGINNING);
    let offender = by_plain_git(&ann, script);
    let refusal = ann.json("verify");
    assert_eq!(
        [
            &refusal["violations"][0]["commit"],
            &refusal["violations"][0]["code"]
        ],
        [&offender, code]
    );
    assert_eq!(cause(&ann, "sync"), "RULE_BROKEN");
    ann.git("push -q --no-verify origin runnrr");

    run_all(&bob, &["log 2 Meanwhile"]);
    let before = bob.git("rev-parse runnrr");
    assert!(bob.run("sync").refused().contains(&offender[..8]));
    assert_eq!(bob.git("rev-parse runnrr"), before);
    assert_eq!(
        answer(&bob, "sync --repair")["repaired"][0]["commit"],
        offender
    );
    assert!(
        bob.git("log --format=%B runnrr --")
            .contains(&format!("Runnrr-Repairs: {offender}"))
    );
    share(&bob, &ann);
    assert_eq!(messages(&ann, "2")[0], "Meanwhile");
    bob
}

#[test]
fn a_ticket_closed_with_an_open_criterion_is_reopened() {
    let repo = repaired(CLOSE, "INCOMPLETE_CRITERIA");
    assert_eq!(ticket(&repo, "1")["status"], "todo");
    assert!(messages(&repo, "1")[1].starts_with("Repaired after commit"));
}

#[test]
fn a_criterion_deleted_in_silence_is_noted() {
    let repo = repaired(
        &format!("sed -i /Fast/d {ONE} && {CLOSE}"),
        "DROPPED_CRITERIA",
    );
    let one = ticket(&repo, "1");
    assert_eq!(
        [&one["status"], &one["dropped"]],
        [&json!("todo"), &json!(["Fast"])]
    );
    assert_eq!(cause(&repo, "done 1"), "REASON_REQUIRED");
}

#[test]
fn a_forged_resolution_is_taken_away() {
    for (resolution, code) in [
        ("imported", "INCOMPLETE_CRITERIA"),
        ("cancelled", "REASON_REQUIRED"),
    ] {
        let repo = repaired(
            &format!("sed -i '2i resolution: {resolution}' {ONE} && {CLOSE}"),
            code,
        );
        let one = ticket(&repo, "1");
        assert_eq!(
            [&one["status"], &one["resolution"]],
            [&json!("todo"), &json!(null)]
        );
    }
}

#[test]
fn an_accepted_adr_gets_its_text_back() {
    let edits = [
        "s/Redis/Memcached/",
        "s/status: accepted/status: proposed/",
        "/Version 7/d",
    ];
    let scripts = edits.map(|edit| format!("sed -i '{edit}' adrs/ADR-001.md"));
    for script in scripts
        .iter()
        .map(String::as_str)
        .chain(["rm adrs/ADR-001.md"])
    {
        let adr = &answer(&repaired(script, "ADR_FROZEN"), "adr describe 1")["adr"];
        assert_eq!(
            [&adr["status"], &adr["decision_text"]],
            ["accepted", "Redis"],
            "{script}"
        );
        assert_eq!(
            column(&adr["errata"], "message"),
            json!(["Version 7"]),
            "{script}"
        );
    }
}

#[test]
fn a_rewritten_log_entry_comes_back() {
    let repo = repaired(
        &format!("sed -i 's/Tests fail/Tests pass/' {ONE}"),
        "LOG_REWRITTEN",
    );
    assert_eq!(messages(&repo, "1")[..2], ["Tests pass", "Tests fail"]);
}

#[test]
fn deleted_files_come_back() {
    let repo = repaired(&format!("rm {ONE} epics/EPIC-001.md runnrr.yml"), "DELETED");
    assert_eq!(messages(&repo, "1")[0], "Tests fail");
    assert!(
        repo.read(".runnrr/epics/EPIC-001.md")
            .contains("title: Speed")
    );
    assert!(repo.read(".runnrr/runnrr.yml").starts_with("format: 1\n"));
}

#[test]
fn a_cycle_is_opened() {
    let repo = repaired(
        &format!("sed -i 's/blocked_by: .*/blocked_by: [TICKET-002]/' {ONE}"),
        "DEPENDENCY_CYCLE",
    );
    assert_eq!(answer(&repo, "next")["ticket"]["id"], "TICKET-001");
}

#[test]
fn a_move_that_the_rules_forbid_is_put_on_record() {
    for (id, status, code) in [
        ("001", "blocked", "INVALID_TRANSITION"),
        ("002", "in-progress", "BLOCKED"),
    ] {
        let repo = repaired(
            &format!("mkdir tickets/{status} && mv tickets/todo/TICKET-{id}.md tickets/{status}/"),
            code,
        );
        assert_eq!(ticket(&repo, id)["status"], status);
        assert!(messages(&repo, id)[1].starts_with("Repaired after commit"));
    }
}

#[test]
fn unreadable_and_doubled_files_are_mended() {
    let doubling = format!("mkdir tickets/backlog && cp {ONE} tickets/backlog/");
    for (script, code) in [
        (format!("echo '<<<<<<< ours' >> {ONE}"), "UNREADABLE"),
        (doubling, "DUPLICATE_ID"),
    ] {
        let repo = repaired(&script, code);
        assert_eq!(
            repo.git("ls-tree -r --name-only runnrr tickets")
                .lines()
                .count(),
            2
        );
        assert_eq!(messages(&repo, "1")[0], "Tests fail");
    }
}

#[test]
fn verify_repairs_several_commits_and_keeps_the_work_after_them() {
    let (ann, _) = team(&BEGINNING);
    let first = by_plain_git(&ann, "sed -i s/Redis/Memcached/ adrs/ADR-001.md");
    let second = by_plain_git(
        &ann,
        &format!("sed -i s/Memcached/Files/ adrs/ADR-001.md && sed -i '/Tests fail/d' {ONE}"),
    );
    run_all(
        &ann,
        &["log 1 Later", "link 2 ADR-1", "adr amend 1 'Version 8'"],
    );
    assert!(
        ann.run("verify")
            .refused()
            .contains("2 commits break the rules.")
    );
    assert_eq!(answer(&ann, "verify runnrr~3..runnrr")["commits"], 3);
    assert_eq!(cause(&ann, "verify nonsense..runnrr"), "INVALID_OPTION");
    assert_eq!(
        column(&answer(&ann, "verify --repair")["repaired"], "commit"),
        json!([first, second, second])
    );
    let adr = &answer(&ann, "adr describe 1")["adr"];
    assert_eq!(
        [&adr["decision_text"], &adr["linked_tickets"][0]],
        ["Redis", "TICKET-002"]
    );
    assert_eq!(
        column(&adr["errata"], "message"),
        json!(["Version 7", "Version 8"])
    );
    assert_eq!(messages(&ann, "1")[..2], ["Later", "Tests fail"]);
    run_all(&ann, &["verify", "sync"]);
    assert_eq!(answer(&ann, "verify --resume")["commits"], 0);
}

/// A commit that cites the offender and changes nothing.
fn pretend_to_repair(repo: &Repo, offender: &str) {
    let commit = repo.git(&format!(
        "commit-tree -p runnrr -m Repair -m 'Runnrr-Repairs: {offender}' runnrr^{{tree}}"
    ));
    repo.git(&format!("update-ref refs/heads/runnrr {commit}"));
}

#[test]
fn citing_an_offender_is_not_enough() {
    let scripts = [
        CLOSE.to_owned(),
        format!("rm {ONE}"),
        format!("sed -i /Fast/d {ONE} && {CLOSE}"),
        "rm runnrr.yml".into(),
    ];
    for script in scripts {
        let (ann, _) = team(&BEGINNING[..3]);
        pretend_to_repair(&ann, &by_plain_git(&ann, &script));
        assert_eq!(ann.json("verify")["cause"], "RULE_BROKEN", "{script}");
        run_all(&ann, &["verify --repair", "verify"]);
        assert_eq!(ticket(&ann, "1")["status"], "todo", "{script}");
        assert_eq!(
            column(&ticket(&ann, "1")["execution_log"], "message")[0],
            "Tests fail"
        );
        ann.git("cat-file -e runnrr:runnrr.yml");
    }
}

#[test]
fn a_merge_that_loses_an_entry_is_caught() {
    let (ann, bob) = team(&BEGINNING);
    run_all(&ann, &["log 1 Ann", "sync"]);
    run_all(&bob, &["log 1 Bob"]);
    bob.git("fetch -q");
    let merge = bob.git("commit-tree -p runnrr -p origin/runnrr -m Merge runnrr^{tree}");
    bob.git(&format!("update-ref refs/heads/runnrr {merge}"));
    assert_eq!(bob.json("verify")["violations"][0]["code"], "LOG_REWRITTEN");
    run_all(&bob, &["sync --repair", "verify"]);
    assert_eq!(messages(&bob, "1")[..3], ["Tests fail", "Bob", "Ann"]);
}

#[test]
fn a_ci_job_verifies_from_a_shallow_checkout() {
    let (ann, _) = team(&BEGINNING);
    let job = "git fetch -q origin runnrr && git runnrr verify FETCH_HEAD";
    assert_eq!(
        cloned(&ann, "green", "--depth 1").sh(job).ok(),
        "Verified 8 commits.\n"
    );
    by_plain_git(&ann, CLOSE);
    ann.git("push -q --no-verify origin runnrr");
    assert!(
        cloned(&ann, "red", "--depth 1")
            .sh(job)
            .refused()
            .contains("Acceptance criteria incomplete.")
    );
    let cut = cloned(&ann, "cut", "--depth 1 --branch runnrr").run("verify");
    assert!(cut.stderr.contains("git fetch --unshallow"), "{cut:#?}");
}

#[test]
fn the_server_takes_no_commit_that_breaks_a_rule() {
    let (ann, bob) = team(&BEGINNING);
    run_all(&server(&ann), &["hooks install"]);
    let before = server(&ann).git("rev-parse runnrr");
    let offender = by_plain_git(
        &ann,
        &format!("sed -i s/Redis/Memcached/ adrs/ADR-001.md && {CLOSE}"),
    );
    let refusal = ann.sh("git push --no-verify origin runnrr").refused();
    assert!(
        refusal.contains(&offender[..8]) && refusal.contains("ADR-001 is accepted and frozen"),
        "{refusal}"
    );
    pretend_to_repair(&ann, &offender);
    ann.sh("git push --no-verify origin runnrr").refused();
    assert_eq!(server(&ann).git("rev-parse runnrr"), before);

    ann.sh("git commit -q --allow-empty -m Code && git push -q origin main")
        .ok();
    run_all(&bob, &["log 2 Meanwhile", "sync"]);
    run_all(&ann, &["sync --repair"]);
    share(&ann, &bob);
}

#[test]
fn the_server_allows_a_rewrite_only_by_its_setting() {
    let (ann, _) = team(&BEGINNING);
    run_all(&server(&ann), &["hooks install"]);
    for refspec in ["+runnrr~1:runnrr", ":runnrr"] {
        let refusal = ann
            .sh(&format!("git push --no-verify origin {refspec}"))
            .refused();
        assert!(refusal.contains("never rewritten or deleted"), "{refusal}");
    }
    server(&ann).git("config runnrr.allowRewrite true");
    ann.git("push -q --no-verify origin +runnrr~1:runnrr");
    assert_eq!(
        server(&ann).git("rev-parse runnrr"),
        ann.git("rev-parse runnrr~1")
    );
}

#[test]
fn a_server_without_the_binary_takes_code_but_no_workspace() {
    let (ann, _) = team(&BEGINNING[..1]);
    run_all(&server(&ann), &["hooks install"]);
    run_all(&ann, &["log 1 More"]);
    ann.git("commit -q --allow-empty -m Code");
    let push = "git push --receive-pack 'PATH=/usr/bin:/bin git receive-pack' origin";
    ann.sh(&format!("{push} main")).ok();
    assert!(
        ann.sh(&format!("{push} runnrr"))
            .refused()
            .contains("git-runnrr is not on the server's PATH")
    );
}
