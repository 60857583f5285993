//! What follows from a row in the table of fields, with `due` as the example.

use serde_json::json;

use super::*;

#[test]
fn a_due_date_is_set_shown_listed_and_cleared() {
    let repo = Repo::new();
    repo.sh("git runnrr create Login --due 2027-03-01 && git runnrr create Logout && git runnrr create Later").ok();
    repo.run("update 3 --due 2027/4/1").ok();

    assert_eq!(
        each(&repo.json("list")["tickets"], "due"),
        json!(["2027-03-01", null, "2027-04-01"])
    );
    assert_eq!(
        each(&repo.json("list --due 2027-03-15")["tickets"], "id"),
        json!(["TICKET-001"])
    );
    assert_eq!(repo.json("next --due 2027-02-28")["cause"], "NOTHING_READY");
    assert!(
        repo.run("describe 1")
            .ok()
            .lines()
            .any(|line| line.starts_with("Due") && line.ends_with("2027-03-01"))
    );
    assert_has(&repo.run("list").ok(), &["Login (due 2027-03-01)"]);
    assert_has(&repo.run("context 1").ok(), &["due 2027-03-01"]);

    assert_eq!(refusal(&repo, "update 1 --due soon"), "INVALID_OPTION");
    repo.run("update 1 --due ''").ok();
    repo.run(r#"update 3 --set '{"due": null}'"#).ok();
    assert!(!stored(&repo, TODO).contains("due"));
    assert_eq!(repo.json("list --due 2030-01-01")["count"], 0);
}

#[test]
fn a_due_date_that_is_typed_by_hand_is_read_or_named() {
    let repo = with_ticket();
    repo.replace(TODO, "title:", "due: 2027-3-1\ntitle:");
    assert_eq!(ticket(&repo, "1")["due"], "2027-03-01");

    // A file of release 1 could hold anything under this key.
    repo.replace(TODO, "2027-3-1", "next spring");
    assert_has(&repo.run("save").stderr, &["`due` is ignored"]);
    assert_eq!(ticket(&repo, "1")["due"], Value::Null);
    repo.sh("git runnrr log 1 Note && git runnrr verify").ok();
    assert_has(&stored(&repo, TODO), &["due: next spring"]);
}

#[test]
fn due_dates_merge_across_clones() {
    let repo = with_ticket();
    repo.sh("git runnrr create Logout && git init -q --bare ../origin && git remote add origin ../origin").ok();
    repo.sh("git push -q origin main && git runnrr sync && git clone -q ../origin ../other")
        .ok();
    let other = repo.beside("other");
    other.sh("git runnrr init && git runnrr update 1 --owner b && git runnrr update 2 --due 2027-05-01").ok();
    other.run("sync").ok();
    repo.sh("git runnrr update 1 --due 2027-03-01 && git runnrr update 2 --due 2027-04-01")
        .ok();

    assert_eq!(each(&repo.json("sync")["clashes"], "field"), json!(["due"]));
    assert_eq!(
        each(&repo.json("list")["tickets"], "due"),
        json!(["2027-03-01", "2027-05-01"])
    );
    repo.run("resolve 2 --take").ok();
    assert_eq!(ticket(&repo, "2")["due"], "2027-04-01");
}
