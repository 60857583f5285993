//! `sync --adopt`: a remote that was rewritten, began apart, or has our id on another ticket.

use serde_json::json;

use super::{
    answer, cause, cloned, column, joined, messages, published, run_all, server, share, team,
    ticket,
};
use crate::sandbox::Repo;
use crate::sandbox::documented_steps;

fn holds_secret(repo: &Repo) -> bool {
    let search = "git cat-file --batch-all-objects --batch | grep -a hunter2 || grep -ra hunter2 .";
    repo.sh(search).code == 0
}

#[test]
fn the_manual_removes_a_secret_and_no_clone_brings_it_back() {
    let (ann, bob) = team(&[
        "create One",
        "log 1 Before",
        "log 1 'The token is hunter2'",
        "log 1 After",
        "search token",
    ]);
    run_all(
        &bob,
        &["log 1 Unpublished", "create Two", "search token", "history"],
    );
    let host = server(&ann);
    let cat = joined(&ann, "cat");
    run_all(&host, &["hooks install"]);
    assert!([&ann, &bob, &host].into_iter().all(holds_secret));

    host.git("config runnrr.allowRewrite true");
    ann.sh(&format!("set -e\n{}", documented_steps("# In one clone")))
        .ok();
    host.git("config --unset runnrr.allowRewrite");

    // A plain fetch moves the tracking ref, and must not hide the rewrite.
    bob.git("fetch -q");
    assert!(
        bob.run("sync")
            .refused()
            .contains("The workspace on 'origin' was rewritten.")
    );
    assert_eq!(cause(&cat, "next --claim --sync"), "REMOTE_DIVERGED");
    for clone in [&bob, &cat, &ann] {
        clone
            .sh(&format!("set -e\n{}", documented_steps("# In every clone")))
            .ok();
        assert!(!holds_secret(clone), "{}", clone.dir.display());
    }
    host.git("gc -q --prune=now");
    assert!(!holds_secret(&host));
    share(&ann, &bob);
    assert_eq!(
        messages(&ann, "1"),
        ["Before", "The token is REMOVED", "After", "Unpublished"]
    );
    assert_eq!(
        column(&answer(&ann, "list")["tickets"], "title"),
        json!(["One", "Two"])
    );
}

#[test]
fn adopting_a_rewound_remote_drops_what_it_dropped_and_keeps_a_backup() {
    let (ann, bob) = team(&["create One", "log 1 Kept", "log 1 Dropped"]);
    server(&ann).git("update-ref refs/heads/runnrr runnrr~1");
    run_all(&bob, &["log 1 Unpublished"]);
    let old = bob.git("rev-parse runnrr");
    assert_eq!(cause(&bob, "sync"), "REMOTE_DIVERGED");
    let backup = answer(&bob, "sync --adopt")["backup"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(bob.git(&format!("rev-parse {backup}")), old);
    run_all(&ann, &["sync --adopt"]);
    share(&ann, &bob);
    assert_eq!(messages(&ann, "1"), ["Kept", "Unpublished"]);
}

#[test]
fn an_entry_that_reached_the_remote_another_way_is_not_replayed() {
    let (ann, bob) = team(&["create One", "log 1 Old"]);
    run_all(&bob, &["log 1 Once"]);
    let commit = bob.git("commit-tree -m Squashed runnrr^{tree}");
    bob.git(&format!(
        "push -q --no-verify '{}' +{commit}:refs/heads/runnrr",
        server(&ann).dir.display()
    ));
    run_all(&bob, &["log 1 New", "sync --adopt"]);
    assert_eq!(messages(&bob, "1"), ["Old", "Once", "New"]);
}

#[test]
fn workspaces_that_began_apart_are_joined_with_new_ids() {
    let ann = published();
    let bob = cloned(&ann, "bob", "");
    run_all(
        &bob,
        &[
            "create B1 --criterion Open",
            "create B2 --blocked-by 1",
            "create B3",
            "cancel 1 unwanted",
            "done 3",
        ],
    );
    run_all(
        &bob,
        &[
            "adr create Cache --context Slow --decision Redis --ticket 1",
            "adr accept 1",
        ],
    );
    run_all(&ann, &["create A1"]);
    ann.write(".runnrr/context/conventions.md", "Use tabs.\n");
    run_all(&ann, &["sync"]);

    assert!(bob.run("sync").refused().contains("began apart"));
    let adopted = answer(&bob, "sync --adopt");
    let new = adopted["renamed"]["TICKET-001"].as_str().unwrap();
    assert_eq!(
        [&adopted["renamed"], &adopted["clashes"]],
        [&json!({"TICKET-001": new}), &json!([])]
    );
    share(&bob, &ann);
    assert_eq!(
        [
            &ticket(&ann, "TICKET-001")["title"],
            &ticket(&ann, new)["title"]
        ],
        ["A1", "B1"]
    );
    assert_eq!(ticket(&ann, "2")["blocked_by"], json!([new]));
    assert_eq!(
        answer(&ann, "adr describe 1")["adr"]["linked_tickets"],
        json!([new])
    );
    assert_eq!(bob.read(".runnrr/context/conventions.md"), "Use tabs.\n");
    assert_eq!(ann.git("rev-list --count --max-parents=0 runnrr --"), "1");
}

#[test]
fn a_founder_that_adopts_stops_minting_plain_ids() {
    let ann = published();
    let bob = cloned(&ann, "bob", "");
    run_all(&bob, &["init"]);
    run_all(&ann, &["create One", "sync"]);
    bob.git("fetch -q");
    run_all(&bob, &["sync --adopt"]);
    assert!(
        answer(&bob, "create Two")["ticket"]["id"]
            .as_str()
            .unwrap()
            .starts_with("TICKET-002-")
    );
}

#[test]
fn a_copied_repository_gives_up_its_colliding_id() {
    let (ann, _) = team(&["create One"]);
    let copy = ann.beside("copy");
    copy.sh("cp -a ../project/. .").ok();
    run_all(&ann, &["create Original", "log 1 Ann", "sync"]);
    run_all(
        &copy,
        &["create Copied", "link 1 2", "log 1 Copy", "start 2"],
    );
    assert!(
        copy.run("sync")
            .refused()
            .contains("'origin' has another TICKET-002")
    );
    let new = answer(&copy, "sync --adopt")["renamed"]["TICKET-002"]
        .as_str()
        .unwrap()
        .to_owned();
    share(&copy, &ann);
    assert_eq!(
        [
            &ticket(&ann, "TICKET-002")["title"],
            &ticket(&ann, &new)["title"]
        ],
        ["Original", "Copied"]
    );
    assert_eq!(ticket(&ann, "1")["blocked_by"], json!([new]));
    assert_eq!(messages(&ann, "1"), ["Ann", "Copy"]);
    assert!(
        !copy
            .dir
            .join(".runnrr/tickets/in-progress/TICKET-002.md")
            .exists()
    );
}
