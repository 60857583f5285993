//! Input and output that could grow without bound.

use serde_json::json;

use crate::sandbox::{Repo, assert_has};

#[test]
fn tens_of_thousands_of_criteria_are_added_in_one_edit() {
    let repo = Repo::new();
    let criteria = Vec::from_iter((0..40_000).map(|number| format!("c{number}")));
    let input = json!({"title": "Many", "criteria": criteria}).to_string();
    repo.run_with_input("call create", input.as_bytes()).ok();
    repo.run("start 1").ok();
    let refusal = repo.run("done 1").refused();
    assert_has(&refusal, &["and 39950 more"]);
    assert!(refusal.len() < 2000, "{refusal}");
}

#[test]
fn a_long_cycle_is_refused_in_a_few_lines() {
    let repo = Repo::new();
    let line = |number: usize| {
        let blocker = json!([{"depends_on_id": format!("x-{:03}", number - 1), "type": "blocks"}]);
        let dependencies = if number > 1 { blocker } else { json!([]) };
        format!(
            "{}\n",
            json!({"id": format!("x-{number:03}"), "title": "T", "status": "open", "dependencies": dependencies})
        )
    };
    repo.write("issues.jsonl", (1..=400).map(line).collect::<String>());
    repo.run("import beads issues.jsonl").ok();
    let refusal = repo.run("link 1 400").refused();
    assert_has(&refusal, &["would close a cycle", "(381 more)"]);
    assert!(refusal.len() < 1000, "{refusal}");
    assert_eq!(repo.json("link 1 400")["cycle_length"], 401);
}

#[test]
fn endless_input_is_refused_early() {
    let repo = Repo::new();
    for (input, limit) in [
        ("beads /dev/stdin", "64 MiB"),
        ("plan /dev/zero", "16 MiB"),
        ("plan -", "16 MiB"),
    ] {
        let script = format!("ulimit -v 600000; yes | git runnrr import {input}");
        assert_has(&repo.sh(&script).refused(), &["over the limit", limit]);
    }
}

#[test]
fn a_template_cannot_exhaust_memory() {
    let repo = Repo::new();
    let uses = "{{ memory.a }}".repeat(30_000);
    for step in ["@print\n  text", "@shell\n  run", "@python\n  run"] {
        let memory = "x".repeat(400_000);
        repo.write(
            "big.xmd",
            format!("@memory\na: {memory}\n\n@workflow w\n- {step}: {uses}\n"),
        );
        let outcome = repo.sh("ulimit -v 2000000; git runnrr xmd run big.xmd");
        assert_eq!(outcome.code, 1);
        assert_has(
            &(outcome.stdout + &outcome.stderr),
            &["over the limit of 16 MiB"],
        );
    }
}

#[test]
fn a_long_log_is_still_judged_and_reported_entry_by_entry() {
    let repo = Repo::new();
    repo.run("create Long").ok();
    for number in 0..30 {
        repo.run(&format!("log 1 'entry-{number} {}'", "word ".repeat(40)))
            .ok();
    }
    let deeds = repo.json("report")["deeds"].take();
    assert_eq!(deeds.as_array().unwrap().len(), 31);
    assert_has(deeds[30]["text"].as_str().unwrap(), &["entry-29"]);
    repo.run("verify").ok();

    repo.sh("git worktree add -q ../raw runnrr && cd ../raw && sed -i s/entry-25/forged/ tickets/todo/* && \
        git commit -qam Forged --no-verify && git switch -q --detach").ok();
    assert_has(&repo.run("verify").refused(), &["only grows"]);
}

#[test]
fn a_commit_is_stopped_by_one_of_very_many_finished_tickets() {
    let repo = Repo::new();
    let line = |number| format!(r#"{{"id":"x-{number}","title":"Old","status":"closed"}}"#) + "\n";
    repo.write("issues.jsonl", (1..=1200).map(line).collect::<String>());
    repo.run("import beads issues.jsonl").ok();
    let commit = "git commit -q --allow-empty -m Change";
    repo.sh(&format!("sleep 0.1; {commit}")).ok();

    // After the pause, the first scan trusts the folder's new stamp, and the next must still find the file.
    for (number, pause) in [(1150, "0"), (950, "0.1")] {
        let path = repo.sh(&format!("find .runnrr -name '*-{number}.md'")).ok();
        let path = path.trim();
        let recorded = repo.read(path);
        let edit = format!("sed -i '$a## Acceptance Criteria\\n- [ ] Open' {path}");
        repo.sh(&format!("{edit} && sleep {pause}")).ok();
        for _ in 0..2 {
            assert_has(&repo.sh(commit).refused(), &[&format!("TICKET-{number}")]);
        }
        repo.write(path, recorded);
        repo.sh(commit).ok();
    }
}

#[test]
fn a_queues_worktree_has_a_copy_of_its_own_ticket_only() {
    let repo = Repo::new();
    repo.run("create Parked --status backlog").ok();
    repo.run("create Work").ok();
    let worker = "git runnrr log 1 Seen && git runnrr describe 1 && echo work >file && \
        find .runnrr -name '*.md' | sort >~/files && echo Noted >>.runnrr/tickets/in-progress/TICKET-002.md; echo OK";
    repo.write("../worker", worker);
    repo.sh("git config runnrr.worker \"sh $PWD/../worker\" && git runnrr run --queue")
        .ok();
    assert_eq!(
        repo.sh("cat ~/files").ok(),
        ".runnrr/context/conventions.md\n.runnrr/tickets/in-progress/TICKET-002.md\n"
    );
    assert_has(&repo.run("describe 2").ok(), &["Noted"]);
}
