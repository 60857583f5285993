//! The report accounts for the input, and a second import mends the first.

use serde_json::json;

use super::{all, column, from_source, import, names_file, pick};
use crate::sandbox::{Repo, assert_has};

fn write_task(repo: &Repo, name: &str, id: &str, status: &str) {
    let task = format!(
        "---\nid: {id}\ntitle: Task {name}\nstatus: {status}\ncreated_date: '2025-01-01'\n---\n"
    );
    repo.write(&format!("../backlog/tasks/{name}.md"), task);
}

#[test]
fn a_dry_run_gives_the_same_report_and_each_remark_has_its_file() {
    let repo = Repo::new();
    write_task(&repo, "a", "task-1", "Simmering");
    write_task(&repo, "b", "task-2", "Done");
    write_task(&repo, "c", "task-002", "To Do");

    let dry = repo.json("import backlog ../backlog --dry-run");
    let report = import(&repo, "backlog", "../backlog");
    let keys = "tickets ids left_out";
    assert_eq!(pick(&dry, keys), pick(&report, keys));
    let named = ["a", "b", "c"].map(|name| names_file(&report, &format!("tasks/{name}.md")));
    assert_eq!(named, [true, false, true]);
}

#[test]
fn a_status_map_settles_a_word_and_mends_what_nobody_has_edited() {
    let repo = Repo::new();
    write_task(&repo, "a", "task-1", "Simmering");
    write_task(&repo, "b", "task-2", "Simmering");
    import(&repo, "backlog", "../backlog");
    repo.run("log 2 'Looked at it'").ok();

    let mapped = "import backlog ../backlog --status-map simmering=todo";
    assert_eq!(repo.json(mapped)["mended"], json!(["TICKET-001"]));
    assert_eq!(
        column(&all(&repo, "ticket"), "status"),
        json!(["todo", "backlog"])
    );
    assert_eq!(repo.json(mapped)["mended"], json!([]));
    repo.run("verify").ok();

    let refusal = repo
        .run("import backlog ../backlog --status-map Simmering=hot")
        .refused();
    assert_has(&refusal, &["Simmering=hot", "in-progress"]);
    assert_has(
        &repo.run(&format!("{mapped} --status-map Typo=done")).ok(),
        &["Typo=done"],
    );
}

#[test]
fn a_second_import_accepts_a_decision_that_was_unclear_but_thaws_none() {
    let repo = Repo::new();
    let record = |status: &str, text: &str| {
        format!("# 1. Choice\n\n## Status\n\n{status}\n\n## Decision\n\n{text}\n")
    };
    repo.write("../adr/0001-choice.md", record("Angenommen", "This."));
    import(&repo, "adr", "../adr");
    repo.run("import adr ../adr --status-map Angenommen=accepted")
        .ok();
    assert_eq!(all(&repo, "adr")[0]["status"], "accepted");

    repo.write("../adr/0001-choice.md", record("Accepted", "That."));
    assert!(names_file(
        &import(&repo, "adr", "../adr"),
        "0001-choice.md"
    ));
    assert_eq!(all(&repo, "adr")[0]["decision_text"], "This.");
}

#[test]
fn criteria_are_found_under_the_headings_that_people_write() {
    let headings = [
        "\n\n## Acceptance Criteria (the what)",
        "\n\n## acceptance criteria:",
        "## Acceptance Criteria",
    ];
    let repo = Repo::new();
    for (number, heading) in (1..).zip(headings) {
        let task = format!(
            "---\nid: task-{number}\ntitle: T\nstatus: To Do\n---{heading}\n\n- [ ] It opens\n"
        );
        repo.write(&format!("../backlog/tasks/{number}.md"), task);
    }
    import(&repo, "backlog", "../backlog");
    let tickets = all(&repo, "ticket");
    for (number, heading) in (1..).zip(headings) {
        let criteria = &from_source(&tickets, &format!("task-{number}"))["acceptance_criteria"];
        assert_eq!(criteria[0]["text"], "It opens", "{heading}");
    }
}

#[test]
fn a_second_plan_overwrites_no_step_of_the_first_and_no_change_goes_untold() {
    let repo = Repo::new();
    let import_plan = |steps: &str| {
        repo.write(
            "../plan.md",
            format!("# Plan\n\n## Fixed\n- [ ] Stays as it is\n\n{steps}"),
        );
        repo.run("import plan ../plan.md").ok()
    };
    import_plan("## Setup\n- [ ] Add the lgoin form\n");
    let mended = import_plan("## Setup\n- [ ] Add the login form\n");
    assert_has(
        &mended,
        &[
            "1 correction",
            "'Add the lgoin form'",
            "no longer has this box",
        ],
    );

    let other = import_plan("## Setup\n- [x] Bill through a card gateway\n");
    assert_has(
        &other,
        &[
            "Imported 1 ticket",
            "TICKET-002: An earlier import brought it",
        ],
    );
    assert_eq!(
        all(&repo, "ticket")[1]["acceptance_criteria"][0]["text"],
        "Add the login form"
    );

    repo.run("update 2 --priority high").ok();
    let grown = import_plan("## Setup\n- [ ] Add the login form\n- [ ] And a logout\n");
    assert_has(&grown, &["nothing new", "was edited here"]);
}

#[test]
fn an_older_copy_of_the_source_mends_nothing() {
    let repo = Repo::new();
    let import_as = |status: &str, month: u8| {
        let issue = json!({"id": "a-1", "title": "T", "status": status,
            "created_at": "2025-01-01T10:00:00Z", "updated_at": format!("2025-0{month}-01T10:00:00Z")});
        repo.write("../issues.jsonl", issue.to_string());
        import(&repo, "beads", "../issues.jsonl");
        all(&repo, "ticket")[0]["status"].clone()
    };
    let statuses = [
        import_as("open", 1),
        import_as("closed", 3),
        import_as("open", 1),
    ];
    assert_eq!(statuses, ["todo", "done", "done"]);
}
