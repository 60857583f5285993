//! `sync` as a whole: what it sends and receives, the ids that clones mint, and syncing after each write.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::merging::{ADR, FILE, TICKET};
use super::{answer, cause, joined, messages, run_all, server, share, team, ticket, warnings};

#[test]
fn a_stale_clone_does_not_undo_a_close() {
    let (ann, bob) = team(&["create One", "create Two"]);
    run_all(&ann, &["done 1"]);
    assert_snapshot!(ann.transcript(&["sync"]), @r"
    $ git runnrr sync
    Synced with origin: received 0 commits, sent 1.
    ");
    let published = ann.git("rev-parse runnrr");
    run_all(&bob, &["update 2 --priority high"]);
    let own = bob.git("rev-parse runnrr");
    assert_snapshot!(bob.transcript(&["sync"]), @r"
    $ git runnrr sync
    Synced with origin: received 1 commit, sent 2.
    ");
    assert_eq!(
        bob.git("log -1 --format=%P runnrr --"),
        format!("{own} {published}")
    );
    assert_snapshot!(ann.transcript(&["sync", "sync"]), @r"
    $ git runnrr sync
    Synced with origin: received 2 commits, sent 0.
    $ git runnrr sync
    Synced with origin: received 0 commits, sent 0.
    ");
    for clone in [&ann, &bob] {
        assert!(
            clone
                .read(".runnrr/tickets/done/TICKET-001.md")
                .contains("status: done")
        );
        assert!(
            clone
                .read(".runnrr/tickets/todo/TICKET-002.md")
                .contains("priority: high")
        );
    }
}

#[test]
fn only_the_founder_mints_plain_ids_and_only_until_it_sees_a_suffix() {
    let (ann, bob) = team(&["create One"]);
    let id = |answer: Value| answer["ticket"]["id"].as_str().unwrap().to_owned();
    assert_eq!(id(answer(&ann, "create Plain")), "TICKET-002");
    let suffixed = id(answer(&bob, "create Suffixed"));
    let suffix = suffixed.strip_prefix("TICKET-002-").unwrap();
    assert_eq!(suffix.len(), 4);
    share(&ann, &bob);
    assert_eq!(ticket(&ann, "TICKET-002")["title"], "Plain");
    assert_eq!(ticket(&ann, suffix)["title"], "Suffixed");
    assert_eq!(
        ann.json("describe 2")["candidates"],
        json!(["TICKET-002", suffixed])
    );
    assert!(id(answer(&ann, "create Later")).starts_with("TICKET-003-"));
}

#[test]
fn offline_clones_keep_their_ids_and_links() {
    let (ann, bob) = team(&[]);
    let cat = joined(&ann, "cat");
    let mut expected = Vec::new();
    for clone in [&ann, &bob, &cat] {
        let mut blocker: Option<String> = None;
        for number in 0..20 {
            let waits = blocker
                .iter()
                .map(|id| format!("--blocked-by {id}"))
                .collect::<String>();
            let id = answer(clone, &format!("create T{number} {waits}"))["ticket"]["id"]
                .as_str()
                .unwrap()
                .to_owned();
            expected.push(json!([id, Vec::from_iter(blocker.replace(id.clone()))]).to_string());
        }
        run_all(clone, &[&format!("{ADR} --ticket {}", blocker.unwrap())]);
    }
    share(&bob, &cat);
    share(&bob, &ann);
    let listed = answer(&bob, "list")["tickets"].as_array().unwrap().clone();
    let mut found: Vec<_> = listed
        .iter()
        .map(|ticket| json!([ticket["id"], ticket["blocked_by"]]).to_string())
        .collect();
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
    assert_eq!(answer(&bob, "adr list")["count"], 3);
}

#[test]
fn auto_sync_shares_each_write() {
    let (ann, bob) = team(&[TICKET, ADR]);
    ann.git("config runnrr.autoSync true");
    let is_shared = || server(&ann).git("rev-parse runnrr") == ann.git("rev-parse runnrr");
    let writes = [
        "log 1 one",
        "check 1 1",
        "undo",
        "create Two",
        "link 2 1",
        "start 1",
        "release 1",
        "adr accept 1",
    ];
    for write in writes {
        run_all(&ann, &[write]);
        assert!(is_shared(), "{write}");
    }
    ann.replace(FILE, "Limit", "Cap");
    run_all(&ann, &["save"]);
    assert!(is_shared());
    run_all(&ann, &["update 1 --title Ann", "log 1 two --no-sync"]);
    assert!(!is_shared());

    let clashed = bob.run("update 1 --title Bob --sync");
    assert!(
        clashed
            .stderr
            .contains("someone else changed its title first"),
        "{clashed:#?}"
    );
    ann.git("remote set-url origin ../gone.git");
    assert_eq!(
        warnings(&answer(&ann, "log 1 three")),
        json!(["REMOTE_UNREACHABLE"])
    );
    assert_eq!(messages(&ann, "1"), ["one", "two", "three"]);
}

#[test]
fn auto_sync_says_when_it_reopens_what_was_just_closed() {
    let (ann, bob) = team(&["create One"]);
    run_all(&ann, &["update 1 --criterion Logged --sync"]);
    let closed = bob.run("done 1 --sync");
    assert!(
        closed.stderr.contains("TICKET-001 was reopened"),
        "{closed:#?}"
    );
}

#[test]
fn status_counts_ahead_and_behind_without_the_network() {
    let (ann, bob) = team(&[TICKET]);
    assert!(bob.run("status").ok().contains("in step with origin"));
    run_all(&ann, &["log 1 one", "log 1 two", "sync"]);
    run_all(&bob, &["log 1 three"]);
    assert_eq!(
        answer(&bob, "status")["remote"],
        json!({"name": "origin", "ahead": 1, "behind": 0})
    );
    bob.sh("git fetch -q && git remote set-url origin ../gone.git")
        .ok();
    assert_eq!(
        answer(&bob, "status")["remote"],
        json!({"name": "origin", "ahead": 1, "behind": 2})
    );

    bob.git("config runnrr.remote nowhere");
    assert_eq!(warnings(&answer(&bob, "status")), json!(["NO_REMOTE"]));
    run_all(&bob, &["verify"]);
}

#[test]
fn a_newer_format_on_the_remote_is_not_merged() {
    let (ann, bob) = team(&[TICKET]);
    super::by_plain_git(&ann, "echo 'format: 3' > runnrr.yml");
    ann.git("push -q --no-verify origin runnrr");
    // Whichever side is the newer commit, the remote's format counts.
    for date in ["2001-01-01T00:00:00Z", "2091-01-01T00:00:00Z"] {
        super::by_plain_git(
            &bob.with_env("GIT_COMMITTER_DATE", date),
            "echo more >> context/conventions.md",
        );
        let before = bob.git("rev-parse runnrr");
        assert_eq!(cause(&bob, "sync"), "NEWER_FORMAT");
        assert_eq!(bob.git("rev-parse runnrr"), before);
    }
}
