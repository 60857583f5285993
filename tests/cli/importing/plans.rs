//! Plans in markdown and JSON.

use serde_json::{Value, json};

use super::{all, column, is_one_repeatable_commit, items, pick};
use crate::sandbox::Repo;

#[test]
fn the_shapes_that_people_write_give_one_plan() {
    for plan in [
        "# Launch\n\n## Build, test\n\nname: build\npriority: high\n\n- [ ] Works\n\n## Ship\n\nafter: build\n",
        "\u{feff}# Epic: Launch\r\n## Overview\r\nWhy.\r\n## 1. Build, test\r\n**Priority:** P1\r\n**Depends on:** none\r\n\
         **Acceptance criteria:**\r\n- Works\r\n\r\n---\r\n## 2. Ship\r\n- Depends on: #1\r\n```\r\ntype: code\r\n```\r\n",
        "# Launch\n## Tickets\n### Build, test\n- priority: High\n#### Acceptance Criteria\n1. Works\n\
         ### Ship\nBlocked by:\n- Build, test\n## Risks\nNone.\n",
        r#"{"epic": "Launch", "tickets": [{"id": 1, "title": "Build, test", "priority": "high", "owner": null,
            "acceptanceCriteria": [{"text": "Works"}]}, {"name": "Ship", "dependsOn": [1]}]}"#,
        "```json\n{\"epic\": {\"title\": \"Launch\", \"tasks\": {\"a\": {\"title\": \"Build, test\", \
         \"priority\": \"high\", \"criteria\": \"Works\", \"blocks\": \"b\"}, \"b\": \"Ship\"}}}\n```",
    ] {
        let repo = Repo::new();
        repo.run_with_input("import plan -", plan.as_bytes()).ok();
        let tickets = all(&repo, "ticket");
        assert_eq!(
            Value::from_iter(
                tickets
                    .iter()
                    .map(|it| pick(it, "title priority epic acceptance_criteria blocked_by"))
            ),
            json!([
                ["Build, test", "high", "EPIC-001", [{"text": "Works", "done": false}], []],
                ["Ship", "medium", "EPIC-001", [], ["TICKET-001"]]
            ]),
            "{plan}"
        );
        assert_eq!(column(&all(&repo, "epic"), "title"), json!(["Launch"]));
    }
}

#[test]
fn a_mistake_is_named_and_nothing_is_written() {
    let repo = Repo::new();
    for (plan, cause) in [
        ("# E\n## A\nafter: B\n", "'B', which is not in the plan"),
        ("# E\n## A\nafter: TICKET-099\n", "TICKET-099"),
        ("# E\n## A\n\npriority: soon\n", "plan:4: 'soon'"),
        ("# E\n## A\n## A\n", "used twice"),
        ("# E\n- A\n", "no tickets"),
        (r#"[{"title": "A", "depnds": ["B"]}]"#, "`depnds`"),
    ] {
        let refusal = repo
            .run_with_input("import plan -", plan.as_bytes())
            .refused();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(repo.git("rev-list --count runnrr"), "1");
}

#[test]
fn a_large_plan_is_one_commit_and_with_a_cycle_none() {
    let repo = Repo::new();
    let mut waits = vec![Vec::new(); 192];
    for (at, gap) in (1..=4)
        .flat_map(|gap| (gap..192).map(move |at| (at, gap)))
        .take(698)
    {
        waits[at].push(format!("t{}", at - gap));
    }
    let ticket = |(at, after)| json!({"name": format!("t{at}"), "title": format!("Step {at}"), "after": after});
    let mut plan =
        json!({"epic": "Large", "tickets": Vec::from_iter(waits.iter().enumerate().map(ticket))});
    repo.write("plan.json", plan.to_string());
    plan["tickets"][0]["after"] = json!(["t191"]);
    repo.write("cycle.json", plan.to_string());
    assert_eq!(
        repo.json("import plan cycle.json")["code"],
        "DEPENDENCY_CYCLE"
    );
    assert_eq!(repo.git("rev-list --count runnrr"), "1");
    let report = is_one_repeatable_commit(&repo, "plan", "plan.json", json!([192, 1, 0]));
    assert_eq!(
        all(&repo, "ticket")
            .iter()
            .map(|it| items(&it["blocked_by"]).len())
            .sum::<usize>(),
        698
    );
    assert_eq!(repo.json("next")["ticket"]["id"], report["ids"]["t0"]);
}

#[test]
fn a_renumbered_plan_adds_only_what_is_new() {
    let repo = Repo::new();
    repo.run_with_input("import plan -", b"# P\n## 1. A\n## 2. B\n")
        .ok();
    repo.run_with_input("import plan -", b"# P\n## 1. New\n## 2. A\n## 3. B\n")
        .ok();

    let listed = repo.json("list");
    let titles: Vec<_> = listed["tickets"]
        .as_array()
        .unwrap()
        .iter()
        .map(|ticket| &ticket["title"])
        .collect();
    assert_eq!(titles, ["A", "B", "New"]);
}
