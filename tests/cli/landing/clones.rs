//! Submitting, reviewing and landing from different clones.

use super::*;

#[test]
fn one_clone_submits_and_another_reviews_and_lands() {
    let (ann, bob) = two_clones();
    submit(&ann, "one", "echo >>check.sh");

    bob.run("sync").ok();
    assert_has(&bob.run("review 1").ok(), &["+++ b/check.sh"]);
    bob.run("review 1 --approve").ok();
    assert_eq!(bob.run("land 1").code, 3);
    assert_eq!(fates(&bob.json("land 1 --trust")), "1 / /");

    let server = ann.beside("server.git");
    assert_eq!(
        (files(&server, "main"), files(&bob, "main")),
        ("one".into(), "one".into())
    );
    assert_eq!(fates(&ann.json("land --all")), "/ /");
    assert_eq!(standing(&ann, "1"), json!(["done", null]));
    assert_eq!(
        ann.git("branch --list 'ticket/*'") + &server.git("branch --list 'ticket/*'"),
        ""
    );
    assert_always_green(&server);
}

#[test]
fn an_approval_merges_with_what_another_clone_did_meanwhile() {
    let (ann, bob) = two_clones();
    let same = submit(&ann, "one", "echo >>check.sh");
    let changed = submit(&ann, "two", "echo >>check.sh");
    bob.sh("git runnrr sync && git runnrr review 1 --approve --no-sync && git runnrr review 2 --approve --no-sync").ok();
    same.run("log 1 'A note'").ok();
    changed
        .sh("echo more >two && git commit -qam More && git runnrr done 2")
        .ok();

    bob.run("sync").ok();
    assert_eq!(
        ["1", "2"].map(|id| ticket(&bob, id)["stage"].take()),
        ["landable", "review"]
    );
    assert_eq!(bob.json("resolve")["clashes"], json!([]));
    bob.run("verify").ok();
}

#[test]
fn a_landing_stands_against_a_return_that_it_had_not_heard_of() {
    let (ann, bob) = two_clones();
    submit(&ann, "one", "");
    bob.sh("git runnrr sync && git runnrr review 1 --changes 'Too late' --no-sync")
        .ok();
    ann.run("land 1").ok();

    bob.run("sync").ok();
    assert_eq!(standing(&bob, "1"), json!(["done", null]));
    assert_has(&bob.run("describe 1").ok(), &["Too late"]);
}

#[test]
fn a_clone_that_loses_the_race_lands_nothing_twice() {
    let (ann, bob) = two_clones();
    ann.run("protect --method squash").ok();
    submit(&ann, "one", "");
    submit(&ann, "two", "");
    ann.write(
        "../during",
        "rm ~/during; env -u RUNNRR_RUN git -C ~/bob runnrr land 1 --trust",
    );

    assert_eq!(fates(&ann.json("land --all")), "2 / /");
    let server = bob.beside("server.git");
    assert_eq!(
        server.git("log --format=%s main"),
        "two\none\nProject\nStart"
    );
    assert_always_green(&server);
}

#[test]
fn submitting_replaces_nobodys_commits_on_the_server() {
    let (ann, bob) = two_clones();
    let (_, worktree) = work(&ann, "one", "git branch -m feature");
    bob.sh("git commit -q --allow-empty -m Bob && git push -q origin HEAD:feature HEAD:ticket/TICKET-001").ok();
    let server = ann.beside("server.git");
    let before = server.git("rev-parse feature ticket/TICKET-001");

    worktree.git("fetch -q");
    assert_eq!(worktree.json("done 1")["cause"], "REMOTE_DIVERGED");
    assert_eq!(server.git("rev-parse feature ticket/TICKET-001"), before);

    worktree
        .sh("git merge -q --no-edit origin/ticket/TICKET-001 && git runnrr done 1")
        .ok();
    worktree
        .sh("git commit -q --amend -m Reworded && git runnrr done 1")
        .ok();
    assert_eq!(server.git("log -1 --format=%s feature"), "Bob");
    assert_eq!(fates(&bob.json("land --all --trust")), "1 / /");
}

#[test]
fn a_branch_that_is_rewritten_here_waits_although_the_server_has_the_old_one() {
    let (ann, _) = two_clones();
    let worktree = submit(&ann, "one", "touch secret");
    worktree
        .sh("git rm -q secret && git commit -q --amend --no-edit")
        .ok();
    assert_eq!(fates(&ann.json("land --all")), "/ / 1");
}

#[test]
fn a_ticket_waits_for_a_blocker_that_landed_only_in_another_clone() {
    let (ann, bob) = two_clones();
    ann.run("protect --via local").ok();
    submit(&ann, "one", "");
    create(&ann, "two", "--blocked-by 1");
    ann.run("land 1").ok();
    set_worker(&bob, "worker", "execute:*) test -e one && touch two ;;");

    assert_has(
        &bob.run("run --queue --land --trust").refused(),
        &["not on this clone's target", "--via push"],
    );
    assert_eq!(standing(&bob, "2"), json!(["todo", null]));
    bob.sh("git pull -q ../project main && git runnrr run --queue --land --trust")
        .ok();
}
