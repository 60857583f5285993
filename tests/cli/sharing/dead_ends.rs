//! Files at the limit of size, and what git has lost: there is always a way on.

use super::{answer, by_plain_git, messages, run_all, share, team, ticket};
use crate::sandbox::{Repo, assert_has};

fn log_much(repo: &Repo, word: &str, bytes: usize) {
    let text = format!("{word} ").repeat(bytes / (word.len() + 1));
    repo.run_with_input("log 1 -", text.as_bytes()).ok();
}

#[test]
fn logs_that_merge_past_the_limit_sync_and_the_ticket_can_be_finished() {
    let (ann, bob) = team(&["create Big --criterion One"]);
    log_much(&ann, "ann", 600_000);
    log_much(&bob, "bob", 600_000);
    share(&ann, &bob);
    assert_eq!(messages(&ann, "1").len(), 2);

    for more in ["log 1 More", "update 1 --notes More"] {
        assert_has(&ann.run(more).refused(), &["over the limit"]);
    }
    run_all(&ann, &["start 1", "block 1 Why", "start 1"]);
    ann.replace(
        ".runnrr/tickets/in-progress/TICKET-001.md",
        "- [ ] One",
        "- [x] One",
    );
    run_all(&ann, &["done 1", "doctor"]);
    run_all(&bob, &["cancel 1 Enough"]);
    share(&ann, &bob);
    assert_eq!(ticket(&bob, "1")["status"], "done");
}

#[test]
fn a_ticket_at_the_very_limit_can_be_claimed() {
    let repo = Repo::new();
    run_all(&repo, &["create Big"]);
    let path = ".runnrr/tickets/todo/TICKET-001.md";
    let text = repo.read(path);
    repo.write(
        path,
        format!("{text}{}", "x".repeat((1 << 20) - text.len())),
    );
    run_all(&repo, &["next --claim", "done 1", "verify"]);
}

#[test]
fn documents_that_would_merge_past_the_limit_clash() {
    let (ann, bob) = team(&[]);
    let path = ".runnrr/context/conventions.md";
    ann.write(path, "ann\n".repeat(150_000) + &ann.read(path));
    bob.write(path, bob.read(path) + &"bob\n".repeat(150_000));
    assert_eq!(
        share(&ann, &bob)["clashes"][0]["id"],
        "context/conventions.md"
    );
    run_all(&bob, &["resolve context/conventions.md --take", "doctor"]);
    assert_has(&bob.read(path), &["bob"]);
}

#[test]
fn an_open_code_fence_stops_no_merge_and_hides_no_entry() {
    let (ann, bob) = team(&["create One --goal Goal"]);
    ann.replace(
        ".runnrr/tickets/todo/TICKET-001.md",
        "\nGoal\n",
        "\nGoal\n```\n",
    );
    run_all(&bob, &["log 1 Seen", "update 1 --task New"]);
    share(&ann, &bob);
    assert_eq!(messages(&ann, "1"), ["Seen"]);
}

const FILE: &str = "runnrr:tickets/todo/TICKET-001.md";

/// Does something to the file of an object.
fn damage(repo: &Repo, how: &str, revision: &str) {
    let id = repo.git(&format!("rev-parse {revision}"));
    let path = format!(".git/objects/{}/{}", &id[..2], &id[2..]);
    repo.sh(&format!("chmod u+w {path} && {how} {path}")).ok();
}

#[test]
fn doctor_mends_what_a_crash_has_lost() {
    let cases = [
        (
            "rm",
            FILE,
            "restored from .runnrr/: tickets/todo/TICKET-001.md",
        ),
        (": >", FILE, "restored from .runnrr/"),
        ("echo junk >", FILE, "restored from .runnrr/"),
        (": >", "runnrr", "Git had lost 1 commit: 'TICKET-001: log"),
        ("rm", "runnrr", "Git had lost 1 commit"),
        (
            ": >",
            "runnrr:tickets/todo",
            "restored from .runnrr/: tickets/todo/",
        ),
        (
            ": >.git/refs/heads/runnrr; :",
            "runnrr",
            "The ref had lost its value",
        ),
    ];
    for (how, revision, said) in cases {
        let repo = Repo::new();
        run_all(&repo, &["create One", "log 1 Last"]);
        damage(&repo, how, revision);
        assert_has(&repo.run("doctor").ok(), &[said]);
        run_all(&repo, &["next --claim", "verify", "doctor"]);
        assert_eq!(messages(&repo, "1"), ["Last"], "{how} {revision}");
    }
}

#[test]
fn doctor_fetches_what_only_the_remote_has() {
    let (ann, _) = team(&["create One"]);
    damage(&ann, "rm -r .runnrr; rm", FILE);
    assert_has(&ann.run("doctor").ok(), &["fetched again"]);
    run_all(&ann, &["next --claim --sync"]);
}

#[test]
fn a_lost_folder_is_rebuilt_and_no_commit_is_taken_back() {
    let repo = Repo::new();
    run_all(&repo, &["create One", "create Two", "start 2"]);
    let tip = repo.git("rev-parse runnrr");
    for tree in ["runnrr:context", "runnrr:tickets", "runnrr^{tree}"] {
        damage(&repo, "rm", tree);
        assert_has(&repo.run("doctor").ok(), &["restored from .runnrr/"]);
        assert_eq!(repo.git("rev-parse runnrr"), tip);
    }
}

#[test]
fn a_lost_commit_is_recorded_again_from_the_worktree_that_has_it() {
    let repo = Repo::new();
    run_all(&repo, &["create One"]);
    repo.sh("git commit -q --allow-empty -m Code; git worktree add -q ../other")
        .ok();
    let other = repo.beside("other");
    run_all(&other, &["list", "create Two"]);
    damage(&repo, "rm", "runnrr");
    assert_has(&repo.run("doctor").ok(), &["Git had lost 1 commit"]);
    assert_has(&other.run("list").ok(), &["One", "Two"]);
}

#[test]
fn what_nobody_has_is_named_with_steps_that_work() {
    let repo = Repo::new();
    run_all(&repo, &["create One", "create Two"]);
    damage(&repo, "rm .runnrr/tickets/todo/TICKET-001.md", FILE);
    let said = repo.run("doctor").refused();
    assert_has(
        &said,
        &[
            "lost .runnrr/tickets/todo/TICKET-001.md",
            "git update-ref -d refs/heads/runnrr",
        ],
    );
    assert!(!said.contains("runnrr doctor"), "{said}");

    repo.git("update-ref -d refs/heads/runnrr");
    run_all(&repo, &["init", "doctor"]);
    assert_eq!(answer(&repo, "next")["ticket"]["title"], "Two");
}

#[test]
fn a_commit_that_empties_the_branch_is_repaired() {
    let (ann, bob) = team(&["create One"]);
    by_plain_git(&ann, "git rm -rq .");
    ann.git("push -q --no-verify origin runnrr");
    assert_has(&ann.run("doctor").refused(), &["verify --repair"]);
    assert_has(
        &ann.run("create Two").refused(),
        &["removed the whole workspace"],
    );
    run_all(&ann, &["verify --repair", "next", "doctor"]);
    run_all(&bob, &["sync --repair", "next --claim"]);
    share(&bob, &ann);
}
