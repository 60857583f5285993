//! What lost in a merge never applied.

use super::*;

#[test]
fn a_move_that_gave_way_counts_neither_in_the_flow_nor_in_the_timeline() {
    let (ann, bob) = team(&["create One"]);
    run_all(&ann, &["start 1", "done 1", "sync"]);
    let finished = ann.exported("flow")["finished"].clone();
    bob.sh(
        "sleep 1; git runnrr log 1 Looking; git runnrr log 1 Still; git runnrr start 1; sleep 1",
    )
    .ok();
    run_all(&bob, &["sync"]);

    assert_eq!(bob.exported("flow")["finished"], finished);
    let entries = bob.exported("TICKET-001")["shown"]["timeline"]["entries"].clone();
    let lost = entries
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["deeds"][0]["gave_way"] == true);
    let lost = Vec::from_iter(
        lost.map(|entry| format!("{} {}", entry["agent"], entry["deeds"][0]["kind"])),
    );
    assert_eq!(lost, [r#""bob" "started""#]);
}

#[test]
fn of_two_accepted_successors_one_stays_in_force() {
    for (choice, in_force) in [("--keep", "Published"), ("--take", "Later")] {
        let (ann, bob) = team(&["adr create Old --context C --decision D", "adr accept 1"]);
        for (repo, title) in [(&bob, "Published"), (&ann, "Later")] {
            let create = format!("adr create {title} --context C --decision D --supersedes 1");
            run_all(repo, &[&create, "adr accept 2", "sync"]);
        }
        run_all(&ann, &[&format!("resolve ADR-001 {choice}"), "verify"]);
        let accepted = answer(&ann, "adr list --status accepted");
        assert_eq!(
            (&accepted["count"], &accepted["adrs"][0]["title"]),
            (&1.into(), &in_force.into())
        );
    }
}
