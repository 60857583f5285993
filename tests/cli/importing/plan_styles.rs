//! Plans as other tools write them. Each open box is in one ticket, and prose is in none.

use super::{all, column, import, items};
use crate::sandbox::Repo;

/// Each ticket as `title: its open boxes`.
fn tickets_of(plan: &str) -> Vec<String> {
    let repo = Repo::new();
    repo.write("../plan.md", plan);
    import(&repo, "plan", "../plan.md");
    let summary = |ticket: &serde_json::Value| {
        let boxes = items(&ticket["acceptance_criteria"])
            .iter()
            .chain(items(&ticket["tasks"]));
        let open = boxes.filter(|it| it["done"] == false);
        let texts = Vec::from_iter(open.map(|it| it["text"].as_str().unwrap()));
        format!(
            "{}: {}",
            ticket["title"].as_str().unwrap(),
            texts.join(", ")
        )
    };
    all(&repo, "ticket").iter().map(summary).collect()
}

#[test]
fn every_open_box_is_in_one_ticket() {
    let cases: [(&str, &str, &[&str]); 7] = [
        (
            "OpenSpec",
            "## 1. Schema\n- [ ] a\n- [x] b\n\n## 2. Routes\n- [ ] c\n",
            &["Schema: a", "Routes: c"],
        ),
        (
            "ralphex",
            "# Retry\n\n## Overview\nWhy.\n\n## Development Approach\nSmall steps.\n\n## Implementation Steps\n\n\
             ### Task 1: Count\n- [ ] a\n\n### Task 2: Wait\n- [ ] b\n\n## Technical Details\nNone.\n",
            &["Count: a", "Wait: b"],
        ),
        (
            "spec-kit",
            "# Tasks: Login\n\n## Format\nId and text.\n\n## Phase 1: Setup\n- [ ] a\n\n## Phase 2: Sign in\n\n\
             ### Tests first\n- [ ] b\n\n### The form\n- [ ] c\n\n## Dependencies & Execution Order\nIn order.\n",
            &["Phase 1: Setup: a", "Tests first: b", "The form: c"],
        ),
        (
            "boxes above the first heading",
            "# Move\n\n- [ ] a\n\n## Pack\n- [ ] b\n",
            &["Move: a", "Pack: b"],
        ),
        (
            "deep and skipped levels",
            "# Move\n\n## Pack\n\n##### Books\n- [ ] a\n  - [ ] b\n\n## Drive\n1. [ ] c\n",
            &["Pack: a, b", "Drive: c"],
        ),
        (
            "boxes under a heading of prose",
            "# Move\n\n## Success Criteria\n- [ ] a\n\n## Pack\n- [ ] b\n",
            &["Pack: b", "Success Criteria: a"],
        ),
        (
            "a box in an example",
            "# Move\n\n## Pack\n- [ ] a\n\n## Examples\n```\n- [ ] b\n```\n",
            &["Pack: a"],
        ),
    ];
    for (style, plan, tickets) in cases {
        assert_eq!(tickets_of(plan), tickets, "{style}");
    }
}

#[test]
fn a_step_is_done_only_if_every_box_is_plainly_ticked() {
    let repo = Repo::new();
    repo.write(
        "../plan.md",
        "## A\n- [x] a\n\n## B\n- [x] a\n- [~] b\n\n## Out of scope\n- [ ] c\n",
    );
    import(&repo, "plan", "../plan.md");
    assert_eq!(
        column(&all(&repo, "ticket"), "status"),
        serde_json::json!(["done", "todo", "backlog"])
    );
}

#[test]
fn a_plan_in_json_may_have_comments() {
    let repo = Repo::new();
    let plan =
        "// The move\n{\"epic\": \"Move\", \"tickets\": [{\"title\": \"Pack\"}, /* soon */]}";
    repo.write("../plan.json", plan);
    assert_eq!(import(&repo, "plan", "../plan.json")["tickets"], 1);
}
