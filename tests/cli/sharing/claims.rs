//! Claims and leases, in one repository and across clones.

use serde_json::json;

use super::{
    answer, cause, column, in_parallel, joined, messages, run_all, server, share, team, ticket,
    warnings,
};
use crate::sandbox::Repo;

/// A lease that has run out before the next process can start.
const LAPSED: &str = "--lease 1us";

fn two_agents() -> (Repo, Repo) {
    let repo = Repo::new();
    run_all(&repo, &["create One", "create Two"]);
    (repo.agent("ann"), repo.agent("bob"))
}

#[test]
fn a_claim_is_exclusive_until_it_is_released() {
    let (ann, bob) = two_agents();
    assert_eq!(answer(&ann, "next --claim")["ticket"]["id"], "TICKET-001");
    assert_eq!(answer(&bob, "next --claim")["ticket"]["id"], "TICKET-002");
    assert!(
        bob.run("next --claim")
            .refused()
            .contains("TICKET-001 is in progress, claimed by ann.")
    );
    for command in [
        "start 1",
        "done 1",
        "release 1",
        "block 1 stuck",
        "move 1 todo",
    ] {
        assert_eq!(cause(&bob, command), "ALREADY_CLAIMED", "{command}");
    }
    assert_eq!(answer(&ann, "release 1")["claim"], json!(null));
    assert_eq!(answer(&bob, "next --claim")["ticket"]["id"], "TICKET-001");
    assert_eq!(
        answer(&ann, "start 1 --reason 'bob is gone'")["claim"]["agent"],
        "ann"
    );
    assert_eq!(messages(&ann, "1"), ["Taken over: bob is gone"]);
    assert_eq!(
        answer(&ann, "done 2 --reason 'bob is gone'")["new_state"],
        "done"
    );
}

#[test]
fn a_lapsed_claim_is_offered_again_and_its_late_done_is_refused() {
    let (ann, bob) = two_agents();
    run_all(
        &ann,
        &[
            &format!("next --claim {LAPSED}"),
            "log 1 'too late to renew'",
        ],
    );
    assert_eq!(answer(&bob, "status")["active"][0]["lapsed"], true);
    assert_eq!(cause(&ann, "done 1"), "CLAIM_LAPSED");
    assert_eq!(answer(&bob, "next --claim")["ticket"]["id"], "TICKET-001");
    assert_eq!(cause(&ann, "done 1"), "ALREADY_CLAIMED");
    assert_eq!(ticket(&bob, "1")["claim"]["until"], json!(null));
    run_all(&bob, &["done 1", "verify"]);
}

#[test]
fn only_the_holder_renews_a_lease() {
    let (ann, bob) = two_agents();
    ann.write(".runnrr/runnrr.yml", "format: 1\nlease: 2h\n");
    assert_eq!(
        answer(&ann, "next --claim")["ticket"]["claim"]["lease"],
        "2h"
    );
    let until = || {
        ticket(&ann, "1")["claim"]["until"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap()
    };
    let first = until();
    run_all(&bob, &["log 1 'from the side'"]);
    assert_eq!(until(), first);
    run_all(&ann, &["log 1 working"]);
    assert!(until() > first);
    assert_eq!(answer(&bob, "start 2 --lease 30m")["claim"]["lease"], "30m");
    assert_eq!(cause(&bob, "next --claim --lease soon"), "INVALID_OPTION");
}

#[test]
fn status_points_out_an_idle_claim_which_still_holds() {
    let (ann, bob) = two_agents();
    run_all(&ann, &["start 1"]);
    assert_eq!(
        column(&answer(&bob, "status")["active"], "idle"),
        json!([false])
    );
    ann.write(".runnrr/runnrr.yml", "format: 1\nidle_after: 1us\n");
    assert!(
        bob.run("status")
            .ok()
            .contains("`git runnrr release TICKET-001 --reason idle`")
    );
    assert_eq!(answer(&bob, "next")["ticket"]["id"], "TICKET-002");
    run_all(&bob, &["release TICKET-001 --reason idle"]);
    assert_eq!(answer(&bob, "next")["ticket"]["id"], "TICKET-001");
}

#[test]
fn each_worktree_is_its_own_agent_even_under_the_same_folder_name() {
    let repo = Repo::new();
    run_all(&repo, &["create One", "start 1"]);
    for (place, agent) in [
        ("side", "Tester@side"),
        ("elsewhere/project", "Tester@worktrees/project"),
    ] {
        repo.git(&format!("worktree add -q --detach ../{place}"));
        assert_eq!(answer(&repo.beside(place), "status")["agent"], agent);
        assert_eq!(cause(&repo.beside(place), "done 1"), "ALREADY_CLAIMED");
    }
}

#[test]
fn the_remote_decides_a_claim_made_with_sync() {
    let (ann, bob) = team(&["create One", "create Two"]);
    assert_eq!(answer(&ann, "start 1 --sync")["confirmed"], true);
    assert_eq!(cause(&bob, "start 1 --sync"), "ALREADY_CLAIMED");
    let claimed = answer(&bob, "next --claim --sync");
    assert_eq!(
        [&claimed["ticket"]["id"], &claimed["confirmed"]],
        [&json!("TICKET-002"), &json!(true)]
    );
    assert_eq!(
        answer(&bob, "status")["remote"],
        json!({"name": "origin", "ahead": 0, "behind": 0})
    );
    assert_eq!(cause(&ann, "next --claim --sync"), "NOTHING_READY");
}

#[test]
fn a_claim_that_loses_the_push_takes_the_next_ticket() {
    let (ann, bob) = team(&["create One", "create Two"]);
    // Ann gets in between Bob's fetch and his push.
    let overtake = "#!/bin/sh\nrm \"$0\"\ncd ../project && env -u GIT_DIR -u GIT_WORK_TREE git-runnrr start 1 --sync --agent ann >&2 </dev/null\n";
    bob.write(".git/overtake", overtake);
    let receive = r#"[ ! -e .git/overtake ] || sh .git/overtake; git receive-pack"#;
    bob.git(&format!("config remote.origin.receivePack '{receive}'"));
    assert_eq!(
        answer(&bob, "next --claim --sync")["ticket"]["id"],
        "TICKET-002"
    );
    assert_eq!(share(&ann, &bob)["clashes"], json!([]));
    assert_eq!(
        column(&answer(&ann, "history 1")["events"], "agent"),
        json!(["ann", "ann"])
    );
}

#[test]
fn an_offline_claim_is_unconfirmed_and_gives_way_to_a_published_one() {
    let (ann, bob) = team(&["create One"]);
    bob.git("remote set-url origin ../gone.git");
    let claimed = answer(&bob, "next --claim --sync");
    assert_eq!(
        [&claimed["confirmed"], &warnings(&claimed)],
        [&json!(false), &json!(["REMOTE_UNREACHABLE"])]
    );
    assert!(
        claimed["warnings"][0]["message"]
            .as_str()
            .unwrap()
            .contains("TICKET-001 is unconfirmed")
    );
    run_all(&ann, &["start 1 --sync"]);
    bob.git("remote set-url origin ../server.git");
    assert_eq!(
        column(&share(&ann, &bob)["clashes"], "other"),
        json!(["in-progress (claimed by bob)"])
    );
    assert_eq!(cause(&bob, "done 1"), "ALREADY_CLAIMED");
}

#[test]
fn two_offline_claims_under_one_name_clash_too() {
    let (ann, bob) = team(&["create One"]);
    run_all(&ann, &["start 1"]);
    run_all(&bob, &["start 1 --agent ann"]);
    assert_eq!(
        column(&share(&ann, &bob)["clashes"], "field"),
        json!(["status"])
    );
}

#[test]
fn a_lease_lapses_across_clones() {
    let (ann, bob) = team(&["create One"]);
    run_all(&ann, &[&format!("start 1 --sync {LAPSED}")]);
    assert_eq!(answer(&bob, "next --claim --sync")["confirmed"], true);
    assert_eq!(cause(&ann, "done 1 --sync"), "CLAIM_LAPSED");
}

#[test]
fn no_claim_is_pushed_that_could_not_be_recorded_here() {
    let (ann, _) = team(&["create One"]);
    ann.git("worktree add -q ../tickets runnrr");
    assert_eq!(cause(&ann, "start 1 --sync"), "BRANCH_CHECKED_OUT");
    assert_eq!(
        server(&ann).git("rev-parse runnrr"),
        ann.git("rev-parse runnrr")
    );
}

#[test]
fn of_eight_racers_under_one_name_one_wins() {
    let (ann, bob) = team(&[]);
    let clones = [joined(&ann, "cat"), joined(&ann, "dan"), bob, ann.clone()];
    for round in 0..10 {
        let id = answer(&ann, "create Race --sync")["ticket"]["id"]
            .as_str()
            .unwrap()
            .to_owned();
        let race = |racer: usize| match round % 2 {
            0 => ann.json(&format!("start {id} --agent same")),
            _ => clones[racer % 4].json(&format!("start {id} --agent same --sync")),
        };
        let (won, lost): (Vec<_>, Vec<_>) = in_parallel(8, race)
            .into_iter()
            .partition(|answer| answer["status"] == "ok");
        assert_eq!(won.len(), 1, "{won:#?}");
        assert!(
            lost.iter()
                .all(|answer| answer["cause"] == "INVALID_TRANSITION"),
            "{lost:#?}"
        );
    }
}
