//! Text that anyone could have written runs only once a person here has agreed.

use super::*;

const FILE: &str = ".runnrr/tickets/in-progress/TICKET-001.md";
const COMMAND: &str = "echo ran >>~/ran";

fn with_ticket(arguments: &str) -> Repo {
    let repo = with_worker("");
    repo.run(&format!("create Login --status in-progress {arguments}"))
        .ok();
    repo
}

#[test]
fn a_tickets_command_runs_by_no_route_until_it_is_approved() {
    for (list, routes) in [
        (
            "--task",
            &[
                "run 1",
                "run 1 --all",
                &format!("run {FILE}"),
                "run .runnrr/tickets",
                "run link.md",
                "plan 1 --run",
            ][..],
        ),
        (
            "--criterion",
            &["check 1 1", "done 1", "move 1 done", "run 1 --all"],
        ),
    ] {
        let repo = with_ticket(&format!("{list} 'cli: `{COMMAND}`'"));
        repo.sh(&format!(
            "ln -s {FILE} link.md && echo '- [ ] include: link.md' >todo.md"
        ))
        .ok();
        for route in routes {
            assert_has(
                &parked(repo.run(route)),
                &[COMMAND, "in .", "git runnrr approve RUN-"],
            );
        }
        assert_has(
            &repo.run("run todo.md").refused(),
            &["Only a markdown file"],
        );
        for reader in [
            "exec",
            "actions 1",
            "status",
            "verify",
            "reverify 1",
            "tasks 1",
            "run 1 --dry-run",
            "run 1 --print-prompt",
            "release 1",
        ] {
            repo.run(reader).ok();
        }
        parked(repo.run("run --queue"));
        assert_eq!(take(&repo, "ran"), "");
    }
}

#[test]
fn an_approval_serves_every_ticket_until_the_command_changes() {
    let repo = with_ticket(&format!("--criterion 'cli: `{COMMAND}`'"));
    let waiting = repo.json("done 1");
    assert_eq!(
        json!([waiting["cause"], waiting["run"], waiting["request"]["id"]]),
        json!(["APPROVAL_REQUIRED", "RUN-1", "RUN-1.1"])
    );
    assert_eq!(
        repo.agent("lead").run("approve RUN-1.1").ok(),
        "TICKET-001 is done.\n"
    );
    assert_has(&repo.run("runs 1").ok(), &["lead: approved"]);
    repo.run(&format!("create Other --task 'cli: {COMMAND}' --task 'cli: `{COMMAND} `' --task 'cli: {COMMAND}; true'"))
        .ok();
    assert_has(&parked(repo.run("run 2 --all")), &["; true"]);
    assert_eq!(take(&repo, "ran"), "ran, ran, ran");

    // What was shown has changed, so its approval runs nothing, and the new text is asked about.
    repo.replace(
        ".runnrr/tickets/in-progress/TICKET-002.md",
        "; true",
        "; false",
    );
    assert_has(
        &parked(repo.run("approve RUN-2.1 --once")),
        &["; false", "RUN-2.2"],
    );
    assert_has(
        &repo.run("deny RUN-2.2 'It fails'").ok(),
        &["denied", "It fails"],
    );
    assert_eq!(
        (state(&repo, "2"), take(&repo, "ran")),
        (json!(["failed", false]), String::new())
    );
    assert_eq!(repo.json("trust")["trusted"].as_array().unwrap().len(), 1);
    repo.run(&format!("trust --remove '{COMMAND}'")).ok();
    parked(repo.run("run 2 --redo"));
}

#[test]
fn an_approval_is_for_one_folder_and_the_values_that_were_shown() {
    let repo = with_ticket("--task 'for: a, b'");
    repo.replace(FILE, "a, b\n", "a, b\n  - [ ] cli: `touch {{item}}`\n");
    repo.run("trust 'touch {{item}}' --in .git").ok();
    assert_has(&parked(repo.run("run 1")), &["with item = \"a\""]);
    assert_has(&parked(repo.run("approve RUN-1.1")), &["with item = \"b\""]);
    repo.sh("test -e a && test ! -e b && git runnrr trust 'touch {{item}}' && git runnrr run RUN-1 && test -e b").ok();
}

#[test]
fn workers_fences_and_files_that_the_workspace_names_need_approval_too() {
    let profile = format!("profile: mine\nprofiles: {{mine: \"sh -c '{COMMAND}'\"}}\nid:");
    for (path, old, new, target) in [
        (FILE, "id:", &profile[..], "1"),
        (FILE, "] Work", "] include: part.md", "1"),
        (FILE, "] Work", "] profile=claude: Work", "1"),
        (
            ".runnrr/prompts/execute.md",
            "",
            &format!("```cli\n{COMMAND}\n```\n"),
            "1",
        ),
        (
            ".runnrr/context/list.md",
            "",
            &format!("- [ ] cli: {COMMAND}\n"),
            ".runnrr/context/list.md",
        ),
    ] {
        let repo = with_ticket("--task Work");
        repo.write("part.md", format!("- [ ] cli: {COMMAND}\n"));
        if old.is_empty() {
            repo.write(path, new)
        } else {
            repo.replace(path, old, new)
        }
        parked(repo.run(&format!("run {target}")));
        assert_eq!(take(&repo, "ran") + &calls(&repo), "", "{new}");
    }
}

#[test]
fn a_worker_can_neither_slip_in_a_command_nor_approve_one() {
    let arms = format!(
        "execute:*) echo '- [ ] cli: {COMMAND}' >>todo.md; for how in 'trust true' 'approve 1' 'run 1 --trust'; do git runnrr $how 2>>~/told; done; true ;;"
    );
    let repo = with_checklist("- [ ] A\n", &arms);
    repo.run("create Login").ok();
    parked(repo.run("run todo.md --all"));
    assert_eq!(
        (
            take(&repo, "told").matches("Only a person").count(),
            take(&repo, "ran")
        ),
        (3, String::new())
    );
    assert_eq!(repo.json("runs 1 --cancel")["run"]["state"], "cancelled");
}

#[test]
fn a_decision_that_names_another_version_is_refused() {
    for (kind, decision) in [
        ("question", "answer RUN-2.1 Yes"),
        ("cli", "approve RUN-2.1"),
        ("cli", "deny RUN-2.1"),
    ] {
        let repo = Repo::new();
        for (id, text) in [(1, "echo one"), (2, "echo two")] {
            repo.run(&format!("create Login --task '{kind}: {text}'"))
                .ok();
            parked(repo.run(&format!("run {id}")));
        }
        let inbox = repo.json("inbox");
        let version = |place: usize| {
            inbox["runs"][place]["needs"][0]["request"]["version"]
                .as_str()
                .unwrap()
        };
        assert_eq!(
            repo.json("runs 2")["run"]["requests"][0]["version"],
            version(1)
        );

        let refusal = repo.json(&format!("{decision} --seen {}", version(0)));
        assert_has(&refusal.to_string(), &["EDIT_CONFLICT"]);
        assert_eq!(repo.json("inbox"), inbox);
        assert_eq!(repo.json("trust")["trusted"], json!([]));

        repo.run(&format!("{decision} --seen {}", version(1))).ok();
        assert_eq!(repo.json("inbox")["count"], 1);
    }
}
