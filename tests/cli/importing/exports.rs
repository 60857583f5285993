//! The stored format, and the ways out of it.

use serde_json::json;

use super::{all, column, import, is_one_repeatable_commit, pick};
use crate::sandbox::{Repo, fixture};

/// A repository whose branch is the fixture, committed by plain git.
fn stored(name: &str) -> Repo {
    let repo = Repo::plain();
    let add = format!("git --work-tree='{}' add -A", fixture(name));
    repo.sh(&format!(
        "export GIT_INDEX_FILE=$PWD/.git/other; {add} && git branch runnrr $(git commit-tree -m Old $(git write-tree))"
    ))
    .ok();
    repo
}

fn format_1() -> Repo {
    stored("format-1")
}

#[test]
fn what_runs_wrote_in_format_1_is_read_whole() {
    let repo = stored("format-1-running");
    let criterion = &repo.json("describe 1")["ticket"]["acceptance_criteria"][0];
    assert_eq!(
        json!([
            criterion["command"],
            criterion["done"],
            criterion["evidence"]["exit"]
        ]),
        json!(["true", true, 0])
    );
    assert_eq!(
        column(
            repo.json("tasks 1 --all")["tasks"].as_array().unwrap(),
            "done"
        ),
        json!(vec![true; 5])
    );
    assert_eq!(
        repo.run("worker template execute").ok(),
        "Do this: {{task}}\n"
    );
    assert_eq!(
        repo.json("xmd parse release")["sections"][0]["memory"]["runtime.notes"],
        "shop\nis out"
    );
    repo.sh(&format!(
        "git diff --no-index '{}' .runnrr",
        fixture("format-1-running")
    ))
    .ok();
}

#[test]
fn format_1_is_read_whole() {
    let repo = format_1();
    let tickets = all(&repo, "ticket");
    let adrs = all(&repo, "adr");
    assert_eq!(
        column(&tickets, "status"),
        json!([
            "done",
            "in-progress",
            "todo",
            "blocked",
            "backlog",
            "done",
            "todo"
        ])
    );
    assert_eq!(tickets[0]["dropped"], json!(["Prints on one page"]));
    assert_eq!(
        tickets[0]["acceptance_criteria"][1]["waived"],
        "No phone to try it on"
    );
    assert_eq!(
        pick(&tickets[0]["execution_log"][0], "agent message"),
        json!(["ada", "Labels are on.\n## Not a heading\n- [ ] not a box"])
    );
    assert_eq!(
        [&tickets[1]["claim"]["agent"], &tickets[5]["resolution"]],
        ["ada", "cancelled"]
    );
    assert_eq!(
        pick(&tickets[6], "id blocked_by"),
        json!(["TICKET-007-cvpa", ["TICKET-003"]])
    );
    assert_eq!(
        column(&adrs, "status"),
        json!(["superseded", "accepted", "accepted", "proposed"])
    );
    assert_eq!(
        [&adrs[0]["superseded_by"], &adrs[2]["errata"][0]["message"]],
        ["ADR-002", "Trees get a year."]
    );
    assert_eq!(
        repo.json("epic describe 1")["epic"]["progress"],
        json!({"done": 1, "total": 3, "percent": 33})
    );
    assert_eq!(
        pick(&repo.json("status")["clashes"][0], "id field other"),
        json!(["TICKET-005", "title", "Autumn swap day"])
    );
    repo.sh(&format!("diff -r '{}' .runnrr", fixture("format-1")))
        .ok();
    assert_eq!(repo.git("rev-list --count runnrr"), "1");
}

#[test]
fn json_lines_are_read_back_to_the_same_tree() {
    let old = format_1();
    let new = Repo::new();
    new.write("all.jsonl", old.run("export").ok());
    is_one_repeatable_commit(&new, "runnrr", "all.jsonl", json!([7, 1, 4]));
    assert_eq!(new.git("ls-tree -r runnrr"), old.git("ls-tree -r runnrr"));
    new.run("verify").ok();
}

#[test]
fn an_export_whose_ids_are_taken_gets_new_ones_once() {
    let repo = Repo::new();
    repo.run("create Ours").ok();
    repo.run("adr create Ours --context C --decision D").ok();
    repo.write("all.jsonl", format_1().run("export").ok());
    let report = is_one_repeatable_commit(&repo, "runnrr", "all.jsonl", json!([7, 1, 4]));
    assert_eq!(report["ids"]["TICKET-001"], "TICKET-008");
    assert_eq!(
        repo.json("describe 2")["ticket"]["blocked_by"],
        json!(["TICKET-008"])
    );
}

#[test]
fn markdown_is_a_copy_and_replaces_nothing() {
    let repo = format_1();
    repo.run("export --format markdown --out copy").ok();
    repo.sh(&format!("diff -r '{}' copy", fixture("format-1")))
        .ok();
    assert!(
        repo.run("export --format markdown --out copy")
            .refused()
            .contains("not empty")
    );
    assert_eq!(import(&repo, "runnrr", "copy")["already_present"], 12);
}

#[test]
fn a_formula_stays_text_in_csv() {
    let repo = Repo::new();
    repo.run("create =1+1 --goal 'a, \"b\"\nc'").ok();
    let text = repo.run("export --format csv").ok();
    let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes())
        .records()
        .map(Result::unwrap)
        .collect();
    assert_eq!(
        (rows.len(), &rows[0][1], &rows[0][16]),
        (1, "'=1+1", "a, \"b\"\nc")
    );
}
