//! What is done in the source is done here, and what is not ready there is not ready here.

use serde_json::{Value, json};

use super::{all, from_source, import, items, pick};
use crate::sandbox::Repo;

/// The source's ids of the tickets that `next` could give, sorted.
fn ready(repo: &Repo) -> Vec<String> {
    let tickets = all(repo, "ticket");
    let listing = repo.json("list --ready");
    let source_id = |listed: &Value| {
        let ticket = tickets.iter().find(|it| it["id"] == listed["id"]).unwrap();
        ticket["source_id"].as_str().unwrap().to_owned()
    };
    let mut ids = Vec::from_iter(items(&listing["tickets"]).iter().map(source_id));
    ids.sort();
    ids
}

#[test]
fn backlogs_statuses_are_read_as_people_spell_them() {
    let cases = [
        ("tasks", "To do", "todo", None),
        ("tasks", "in_progress", "in-progress", None),
        ("tasks", "🚧 In Review", "in-progress", None),
        ("tasks", "On Hold", "blocked", None),
        ("tasks", "DONE", "done", None),
        ("tasks", "Completed", "done", None),
        ("tasks", "Won't Do", "done", Some("cancelled")),
        ("tasks", "Canceled", "done", Some("cancelled")),
        ("tasks", "Simmering", "backlog", None),
        ("completed", "To Do", "done", None),
        ("archive/tasks", "Done", "done", None),
        ("archive/tasks", "To Do", "done", Some("cancelled")),
        ("drafts", "To Do", "backlog", None),
    ];
    let repo = Repo::new();
    for (number, (folder, typed, ..)) in (1..).zip(cases) {
        let task = format!("---\nid: task-{number}\ntitle: T\nstatus: \"{typed}\"\n---\n");
        repo.write(&format!("../backlog/{folder}/task-{number}.md"), task);
    }
    import(&repo, "backlog", "../backlog");

    let tickets = all(&repo, "ticket");
    for (number, (folder, typed, status, resolution)) in (1..).zip(cases) {
        let ticket = from_source(&tickets, &format!("task-{number}"));
        assert_eq!(
            pick(ticket, "status resolution"),
            json!([status, resolution]),
            "{typed} in {folder}"
        );
    }
}

#[test]
fn each_way_in_which_beads_holds_work_back_holds_it_here() {
    let link = |r#type: &str, target: &str| json!({"dependencies": [{"type": r#type, "depends_on_id": target}]});
    let issues = [
        ("free", json!({})),
        ("free-again", json!({"defer_until": "2020-01-01T00:00:00Z"})),
        ("free-after-closed", link("blocks", "closed")),
        ("free-related", link("related", "free")),
        ("closed", json!({"status": "closed"})),
        ("deferred", json!({"status": "deferred"})),
        ("later", json!({"defer_until": "2999-01-01T00:00:00Z"})),
        ("pinned", json!({"pinned": true})),
        ("template", json!({"is_template": true})),
        ("blocked", link("blocks", "free")),
        ("conditional", link("conditional-blocks", "free")),
        ("elsewhere", link("blocks", "external:other:thing")),
        (
            "held-epic",
            json!({"issue_type": "epic", "dependencies": link("blocks", "free")["dependencies"]}),
        ),
        ("of-held-epic", link("parent-child", "held-epic")),
        ("underscored", link("parent_child", "held-epic")),
        ("of-blocked", link("parent-child", "blocked")),
        ("of-later", link("parent-child", "later")),
        ("after-epic", link("blocks", "held-epic")),
        ("after-children", link("waits-for", "held-epic")),
    ];
    let line = |(id, more): &(&str, Value)| {
        let mut issue = json!({"id": id, "title": id, "status": "open", "issue_type": "task",
            "priority": 2, "created_at": "2025-01-01T00:00:00Z"});
        issue
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        format!("{issue}\n")
    };
    let repo = Repo::new();
    repo.write(
        "../issues.jsonl",
        String::from_iter(issues.iter().map(line)),
    );
    import(&repo, "beads", "../issues.jsonl");

    assert_eq!(
        ready(&repo),
        ["free", "free-after-closed", "free-again", "free-related"]
    );
    assert_eq!(
        from_source(&all(&repo, "ticket"), "underscored")["epic"],
        "EPIC-001"
    );
}

#[test]
fn taskmasters_tags_tasks_and_subtasks_arrive() {
    let task = |id: u32, status: &str, after: Value| json!({"id": id, "title": format!("T{id}"), "status": status, "dependencies": after});
    let mut first = task(1, "pending", json!([]));
    first["subtasks"] = json!([
        task(1, "done", json!([])),
        task(2, "pending", json!([1])),
        task(3, "pending", json!([2]))
    ]);
    let mut second = task(2, "pending", json!([1]));
    second["subtasks"] = json!([task(1, "pending", json!([]))]);
    let tasks = json!({
        "master": {"tasks": [first, second, task(3, "deferred", json!([])), task(4, "cancelled", json!([]))]},
        "search": {"tasks": [task(1, "review", json!([])), task(2, "pending", json!(["9"]))]},
    });
    let repo = Repo::new();
    repo.write("../old/.taskmaster/tasks/tasks.json", tasks.to_string());

    let report = import(&repo, "taskmaster", "../old");
    assert_eq!(pick(&report, "tickets epics"), json!([10, 1]));
    assert_eq!(report["left_out"][0]["what"], "the link from search/2 to 9");
    assert_eq!(ready(&repo), ["master/1", "master/1.2", "search/2"]);
    let tickets = all(&repo, "ticket");
    let of = |id, keys| pick(from_source(&tickets, id), keys);
    assert_eq!(of("master/1.2", "parent")[0], of("master/1", "id")[0]);
    assert_eq!(
        of("master/4", "status resolution"),
        json!(["done", "cancelled"])
    );
    assert_eq!(
        of("search/1", "status epic"),
        json!(["in-progress", "EPIC-001"])
    );
}

#[test]
fn a_deferred_ticket_is_not_next_until_its_day() {
    let repo = Repo::new();
    repo.run("create Later --priority high --defer-until 2999-01-01")
        .ok();
    repo.run("create Now").ok();
    assert!(repo.run("next").ok().contains("TICKET-002"));
    assert!(repo.run("next --explain").ok().contains("2999-01-01"));

    repo.run("update 1 --defer-until 2020-01-01").ok();
    assert!(repo.run("next").ok().contains("TICKET-001"));
}

#[test]
fn children_are_shown_and_finishing_before_them_warns() {
    let repo = Repo::new();
    repo.run("create Whole").ok();
    repo.run("create Part").ok();
    repo.replace(
        ".runnrr/tickets/todo/TICKET-002.md",
        "title:",
        "parent: TICKET-001\ntitle:",
    );
    repo.run("save").ok();
    assert_eq!(
        repo.json("describe 1")["ticket"]["children"][0]["id"],
        "TICKET-002"
    );

    repo.run("start 1").ok();
    let finished = repo.run("done 1");
    assert!(
        finished.stderr.contains("TICKET-002"),
        "{}",
        finished.stderr
    );
    finished.ok();
}
