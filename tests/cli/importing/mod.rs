//! Imports and exports. This file holds what is true of every import.

mod accounting;
mod decision_styles;
mod decisions;
mod exports;
mod plan_styles;
mod plans;
mod readiness;
mod runnrr;
mod trackers;

use serde_json::{Value, json};

use crate::sandbox::{Repo, fixture};

#[track_caller]
fn import(repo: &Repo, source: &str, path: &str) -> Value {
    let report = repo.json(&format!("import {source} '{path}'"));
    assert_eq!(report["status"], "ok", "{report}");
    report
}

/// The exported records of one kind, in the order of their ids.
fn all(repo: &Repo, kind: &str) -> Vec<Value> {
    let lines = repo.run("export").ok();
    lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|it| it["kind"] == kind)
        .collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn pick(record: &Value, keys: &str) -> Value {
    keys.split(' ').map(|key| record[key].clone()).collect()
}

fn column(list: &[Value], key: &str) -> Value {
    list.iter().map(|record| record[key].clone()).collect()
}

/// The record that came from this id of the source.
fn from_source<'a>(list: &'a [Value], id: &str) -> &'a Value {
    let found = list.iter().find(|record| record["source_id"] == id);
    found.unwrap_or_else(|| panic!("{id} was not imported"))
}

/// Whether the report has a remark about this file.
fn names_file(report: &Value, file: &str) -> bool {
    items(&report["left_out"])
        .iter()
        .any(|remark| remark["file"] == file)
}

fn count(list: &[Value], key: &str, value: &str) -> usize {
    list.iter().filter(|record| record[key] == value).count()
}

fn is_one_repeatable_commit(repo: &Repo, source: &str, path: &str, counts: Value) -> Value {
    let before = repo.git("rev-parse runnrr");
    let dry = repo.json(&format!("import {source} '{path}' --dry-run"));
    assert_eq!(
        (
            pick(&dry, "tickets epics adrs"),
            repo.git("rev-parse runnrr")
        ),
        (counts.clone(), before.clone())
    );
    let report = import(repo, source, path);
    assert_eq!(pick(&report, "tickets epics adrs"), counts);
    let again = import(repo, source, path);
    assert_eq!(
        pick(&again, "tickets epics adrs files ids"),
        json!([0, 0, 0, 0, report["ids"]])
    );
    assert_eq!(repo.git("rev-parse runnrr~"), before);
    report
}

#[test]
fn each_import_is_one_repeatable_commit_also_where_ids_get_a_suffix() {
    let origin = Repo::new();
    origin.git("clone -q . ../clone");
    let clone = origin.beside("clone");
    clone.run("init").ok();
    for (repo, parts) in [(origin, 2), (clone, 3)] {
        repo.write("adr/0001-use-x.md", "# 1. Use X\n\n## Status\n\nAccepted\n");
        repo.write(
            "plan.md",
            "# Launch\n\n## Build\n\n## Ship\n\nafter: Build\n",
        );
        for (source, path, counts) in [
            ("runnrr", fixture("runnrr-0.1.0/workspace"), [25, 3, 5]),
            ("runnrr", fixture("runnrr-0.2.2/workspace"), [6, 1, 2]),
            ("backlog", fixture("backlog-md-1.52"), [4, 1, 1]),
            ("beads", fixture("beads-0.62"), [4, 1, 0]),
            ("adr", "adr".into(), [0, 0, 1]),
            ("plan", "plan.md".into(), [2, 1, 0]),
        ] {
            let report = is_one_repeatable_commit(&repo, source, &path, json!(counts));
            let ids = report["ids"].as_object().unwrap();
            assert_eq!(ids.len(), counts.iter().sum::<usize>());
            assert!(
                ids.values()
                    .all(|id| id.as_str().unwrap().split('-').count() == parts),
                "{report}"
            );
        }
        let tickets = all(&repo, "ticket");
        for blocker in tickets
            .iter()
            .flat_map(|ticket| items(&ticket["blocked_by"]))
        {
            assert_eq!(count(&tickets, "id", blocker.as_str().unwrap()), 1);
        }
        repo.run("verify").ok();
    }
}

#[test]
fn a_broken_line_is_named_and_nothing_is_written() {
    let repo = Repo::plain();
    repo.write(
        "issues.jsonl",
        "{\"id\": \"a-1\", \"title\": \"Fine\"}\n{\"id\": oops}\n",
    );
    assert!(
        repo.run("import beads issues.jsonl")
            .refused()
            .contains("issues.jsonl:2")
    );
    assert_eq!(repo.git("branch --list runnrr"), "");
}

#[test]
fn a_second_import_undoes_no_edit() {
    let repo = Repo::new();
    let path = fixture("runnrr-0.1.0/workspace");
    import(&repo, "runnrr", &path);
    repo.write(".runnrr/context/glossary.md", "# Ours\n");
    repo.run("update 6 --title Renamed").ok();
    assert_eq!(
        pick(
            &import(&repo, "runnrr", &path),
            "tickets files already_present"
        ),
        json!([0, 0, 33])
    );
    assert_eq!(repo.read(".runnrr/context/glossary.md"), "# Ours\n");
}
