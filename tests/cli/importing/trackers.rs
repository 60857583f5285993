//! Backlog.md and beads.

use serde_json::{Value, json};

use super::{all, column, count, import, items, pick};
use crate::sandbox::{Repo, fixture, public_data};

fn total(list: &[Value], key: &str) -> usize {
    list.iter().map(|record| items(&record[key]).len()).sum()
}

#[test]
fn a_backlog_task_keeps_its_fields_and_comments() {
    let repo = Repo::new();
    import(&repo, "backlog", &fixture("backlog-md-1.52"));
    let tickets = all(&repo, "ticket");
    assert_eq!(
        pick(
            &tickets[0],
            "source_id status priority owner epic tags created_at"
        ),
        json!([
            "TASK-1",
            "in-progress",
            "high",
            "@alice",
            "EPIC-001",
            ["import", "parser"],
            "2026-12-25T16:38:00Z"
        ])
    );
    assert_eq!(
        tickets[0]["acceptance_criteria"][0],
        json!({"text": "Fractions such as 1/2 parse", "done": true})
    );
    assert_eq!(
        pick(&tickets[0]["execution_log"][0], "agent message"),
        json!(["@alice", "Fractions work now."])
    );
    assert_eq!(
        pick(&tickets[1], "parent status"),
        json!(["TICKET-001", "done"])
    );
    assert_eq!(
        tickets[3]["blocked_by"],
        json!(["TICKET-001", "TICKET-003"])
    );
    assert_eq!(all(&repo, "adr")[0]["status"], "accepted");
}

#[test]
fn awkward_backlog_tasks_arrive_as_written() {
    let repo = Repo::new();
    let front = "id: task-1\ntitle: Fix - @types\nstatus: To Do\nassignee: [ann, @bo]\nestimated_effort: 3d";
    let goal = "```\n- [ ] #1 Sample\n<!-- AC:END -->\n```";
    repo.write(
        "backlog/tasks/task-1 - Fix-README.md",
        format!("---\n{front}\n---\n## Description\n\n{goal}\n"),
    );
    import(&repo, "backlog", ".");
    assert_eq!(
        pick(&all(&repo, "ticket")[0], "title owner goal_text"),
        json!(["Fix - @types", "ann", goal])
    );
}

#[test]
fn a_real_backlog_imports_whole_and_can_be_worked_on() {
    let Some(path) = public_data("backlog-md") else {
        return;
    };
    let repo = Repo::new();
    repo.sh("echo a > staged && git add staged && echo b > loose")
        .ok();
    let users_state = || {
        repo.sh("git status --porcelain; git ls-files --stage; git rev-parse HEAD; cat .git/HEAD")
            .ok()
    };
    let before = users_state();
    let report = import(&repo, "backlog", &path);
    let tickets = all(&repo, "ticket");
    assert_eq!(
        [tickets.len(), count(&tickets, "status", "backlog")],
        [674, 15]
    );
    assert_eq!(
        [
            count(&tickets, "resolution", "cancelled"),
            count(&tickets, "resolution", "imported")
        ],
        [45, 6]
    );
    let criteria = tickets
        .iter()
        .flat_map(|ticket| items(&ticket["acceptance_criteria"]));
    let ticked = criteria
        .filter(|criterion| criterion["done"] == true)
        .count();
    assert_eq!(
        [ticked, total(&tickets, "acceptance_criteria") - ticked],
        [2971, 497]
    );
    let parents = tickets
        .iter()
        .filter(|ticket| !ticket["parent"].is_null())
        .count();
    let dangling = count(
        items(&report["left_out"]),
        "why",
        "The project has no such task.",
    );
    assert_eq!(
        [total(&tickets, "blocked_by"), parents, dangling],
        [104 - 5, 138 - 1, 5 + 1]
    );
    assert_eq!(total(&tickets, "execution_log"), 7);
    assert_eq!(
        report["ids"]
            .as_object()
            .unwrap()
            .keys()
            .filter(|name| name.starts_with("archive/"))
            .count(),
        10
    );

    let ticket = repo.json("exec")["ticket"].clone();
    let id = ticket["id"].as_str().unwrap();
    repo.run(&format!("start {id}")).ok();
    repo.run(&format!("log {id} Begun")).ok();
    let refusal = repo.json(&format!("done {id}"));
    assert_eq!(refusal["code"], "INCOMPLETE_CRITERIA");
    let numbers: Vec<_> = items(&refusal["numbers"])
        .iter()
        .map(Value::to_string)
        .collect();
    repo.run(&format!("check {id} {}", numbers.join(" "))).ok();
    repo.run(&format!("done {id}")).ok();
    repo.run("adr create Choice --context Why --decision What")
        .ok();
    repo.run("adr accept 2").ok();
    let story = repo.git("log --reverse --format='%(trailers:key=Runnrr-Op,valueonly)' runnrr");
    assert_eq!(
        Vec::from_iter(story.split_whitespace()).join(" "),
        "init import start log check done create accept"
    );
    assert_eq!(repo.sh("git fsck --strict --no-dangling 2>&1").ok(), "");
    repo.run("verify").ok();
    assert_eq!(users_state(), before);
}

#[test]
fn beads_is_read_from_its_export_or_its_backup() {
    for folder in ["beads-0.62", "beads-0.62/backup"] {
        let repo = Repo::new();
        import(&repo, "beads", &fixture(folder));
        let tickets = all(&repo, "ticket");
        assert_eq!(
            column(&tickets, "status"),
            json!(["in-progress", "todo", "done", "todo"])
        );
        assert_eq!(
            column(&tickets, "epic"),
            json!(["EPIC-001", "EPIC-001", null, null])
        );
        assert_eq!(
            column(&tickets, "blocked_by"),
            json!([[], ["TICKET-001"], [], ["TICKET-001"]])
        );
        assert_eq!(
            pick(&tickets[0], "owner priority tags"),
            json!(["alice", "high", ["backend", "checkout"]])
        );
        assert_eq!(
            column(items(&tickets[0]["execution_log"]), "agent"),
            json!(["alice", "bob"])
        );
        assert_eq!(
            pick(&tickets[2], "related type"),
            json!([["TICKET-001"], "bug"])
        );
        assert_eq!(
            total(&tickets, "execution_log"),
            3 + 1,
            "the comments and one reason for closing"
        );
    }
}

#[test]
fn plain_criteria_of_beads_count_and_unknown_fields_are_named() {
    let repo = Repo::new();
    let issue = json!({"id": "a-1", "description": "<<<<<<< HEAD", "acceptance_criteria": "- One\n- Two", "spec_id": "s"});
    repo.write("issues.jsonl", issue.to_string());
    assert_eq!(
        import(&repo, "beads", ".")["left_out"][0]["what"],
        "`spec_id` of 1 record"
    );
    assert_eq!(repo.json("done 1")["unchecked"], json!(["One", "Two"]));
}

#[test]
fn every_record_of_a_real_beads_project_is_imported_or_named() {
    let Some(path) = public_data("beads") else {
        return;
    };
    let repo = Repo::new();
    let report = import(&repo, "beads", &path);
    let left_out = items(&report["left_out"]);
    let records = left_out
        .iter()
        .filter(|item| item["what"].as_str().unwrap().starts_with("bd-"))
        .count();
    assert_eq!(pick(&report, "tickets epics"), json!([1776, 166]));
    assert_eq!(
        [
            1776 + 166 + records,
            count(left_out, "why", "It was deleted in beads.")
        ],
        [3077, 346]
    );
    let tickets = all(&repo, "ticket");
    assert_eq!(
        ["done", "todo", "in-progress"].map(|status| count(&tickets, "status", status)),
        [1469, 294, 12]
    );
    repo.run("verify").ok();
}
