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
