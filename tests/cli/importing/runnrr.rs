//! Workspaces of runnrr 0.1.0 and 0.2.2.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{all, import, pick};
use crate::sandbox::{Repo, fixture};

fn recorded(version: &str) -> Vec<(String, Value)> {
    let lines =
        std::fs::read_to_string(fixture(&format!("runnrr-{version}/answers.jsonl"))).unwrap();
    let calls = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    calls
        .map(|call| {
            (
                call["command"].as_str().unwrap().to_owned(),
                call["answer"].clone(),
            )
        })
        .collect()
}

/// Our answer, without the keys that the recorded one does not have.
fn narrowed(ours: &Value, theirs: &Value) -> Value {
    match (ours, theirs) {
        (Value::Object(_), Value::Object(keys)) => keys
            .iter()
            .map(|(key, value)| (key.clone(), narrowed(&ours[key], value)))
            .collect(),
        (Value::Array(list), Value::Array(_)) => list
            .iter()
            .enumerate()
            .map(|(at, item)| narrowed(item, &theirs[at]))
            .collect(),
        _ => ours.clone(),
    }
}

/// The intended difference: `actions` follows our rules, which allow more than 0.1.0 offered.
fn follow_our_rules(answer: &mut Value) {
    const REASONS: [&str; 4] = [
        "Move ticket into progress.",
        "Complete the ticket.",
        "Block the ticket on a dependency.",
        "Log progress on the ticket.",
    ];
    let number: u32 = answer["ticket_id"].as_str().unwrap()["TICKET-".len()..]
        .parse()
        .unwrap();
    let now_allowed: &[usize] = match answer["state"].as_str().unwrap() {
        "backlog" | "done" => &[0, 1, 3],
        "todo" => &[1, 3],
        "blocked" => &[0, 2],
        _ => &[],
    };
    // Open blockers still hold back `start`, and open criteria `done`.
    let held: [&[u32]; 4] = [
        &[14, 16],
        &[4, 6, 8, 11, 12, 13, 14, 19, 21, 22, 23, 24],
        &[],
        &[],
    ];
    for &at in now_allowed {
        answer["available"][at]["reason"] = REASONS[at].into();
        answer["available"][at]["available"] = (!held[at].contains(&number)).into();
    }
}

#[test]
fn the_answers_of_0_1_0_match() {
    let repo = Repo::new();
    let calls = recorded("0.1.0");
    import(&repo, "runnrr", &fixture("runnrr-0.1.0/workspace"));
    assert_eq!(calls.len(), 81);
    for (command, mut answer) in calls {
        if command.starts_with("actions") {
            follow_our_rules(&mut answer);
        }
        assert_eq!(narrowed(&repo.json(&command), &answer), answer, "{command}");
    }
}

fn with_old_folder(version: &str) -> Repo {
    let repo = Repo::plain();
    repo.sh(&format!(
        "cp -R '{}' .",
        fixture(&format!("runnrr-{version}/workspace/.runnrr"))
    ))
    .ok();
    repo
}

#[test]
fn init_adopts_an_old_folder_and_only_adds_the_source_id() {
    let repo = with_old_folder("0.1.0");
    repo.write(".runnrr/tickets/todo/TICKET-030.md", "no front matter");
    assert!(repo.run("init").ok().contains("TICKET-030.md:1"));
    let old = fixture("runnrr-0.1.0/workspace/.runnrr");
    let changes = repo
        .sh(&format!("diff -r '{old}' .runnrr | grep '^[<>]'"))
        .ok();
    assert_eq!(
        changes
            .lines()
            .map(|line| line.starts_with("> source_id: "))
            .collect::<Vec<_>>(),
        [true; 33]
    );
    assert_eq!(
        repo.read(".runnrr/tickets/todo/TICKET-030.md"),
        "no front matter"
    );
    assert_eq!(
        (
            repo.git("rev-list --count runnrr"),
            repo.git("status --porcelain")
        ),
        ("1".into(), String::new())
    );
}

#[test]
fn a_tracked_folder_with_stale_copies_is_adopted_and_can_be_untracked() {
    let repo = with_old_folder("0.1.0");
    let stale = repo
        .read(".runnrr/tickets/done/TICKET-025.md")
        .replace("status: done", "status: backlog");
    let stale = stale.replace("updated_at: '20", "updated_at: '19");
    repo.write(
        ".runnrr/tickets/backlog/TICKET-025.md",
        stale.replace("## Log\n", "## Log\n\n[2020-01-01T00:00:00Z] Early\n"),
    );
    repo.sh("git add .runnrr && git commit -qm Track").ok();
    assert!(
        repo.run("init")
            .stderr
            .contains("git rm -r --cached .runnrr")
    );
    repo.run("start 6").ok();
    assert_eq!(repo.git("status --porcelain"), "");
    let tip = repo.git("rev-parse runnrr");
    repo.sh("git rm -rq --cached .runnrr && git commit -qm Untrack")
        .ok();
    repo.run("init").ok();
    assert_eq!(
        (repo.git("rev-parse runnrr"), repo.git("status --porcelain")),
        (tip, String::new())
    );
    assert_snapshot!(repo.sh("ls .runnrr/tickets/*/TICKET-006.md .runnrr/tickets/*/TICKET-025.md").ok(), @r"
    .runnrr/tickets/done/TICKET-025.md
    .runnrr/tickets/in-progress/TICKET-006.md
    ");
    assert!(
        repo.read(".runnrr/tickets/done/TICKET-025.md")
            .contains("] Early")
    );
    assert_eq!(repo.json("list")["count"], 25);
    repo.run("verify").ok();
}

#[test]
fn the_answers_of_0_2_2_match() {
    let repo = Repo::new();
    import(&repo, "runnrr", &fixture("runnrr-0.2.2/workspace"));
    for (command, answer) in recorded("0.2.2") {
        // 0.2.2 has no paths, writes empty text as "", and spells UTC as an offset.
        let text = answer
            .to_string()
            .replace(r#","path":null"#, "")
            .replace(r#":"""#, ":null")
            .replace("+00:00", "Z");
        let answer: Value =
            serde_json::from_str(&text.replace(r#""actor""#, r#""agent""#)).unwrap();
        assert_eq!(narrowed(&repo.json(&command), &answer), answer, "{command}");
    }
}

#[test]
fn dependencies_of_0_2_2_are_read_even_from_the_write_ahead_log() {
    let repo = with_old_folder("0.2.2");
    let db = rusqlite::Connection::open(repo.dir.join(".runnrr/runnrr.db")).unwrap();
    db.execute_batch("INSERT INTO dependencies VALUES ('TICKET-004', 'TICKET-002'), ('TICKET-004', 'TICKET-003')")
        .unwrap();
    assert_eq!(
        pick(&import(&repo, "runnrr", "."), "tickets epics adrs"),
        json!([6, 1, 2])
    );
    assert_eq!(
        all(&repo, "ticket")[3]["blocked_by"],
        json!(["TICKET-002", "TICKET-003"])
    );
}
