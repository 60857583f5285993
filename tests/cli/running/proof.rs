//! Criteria that prove themselves.

use super::*;

const FILE: &str = ".runnrr/tickets/in-progress/TICKET-001.md";
const COMMAND: &str = "echo ran >>~/ran; grep -q good code";

fn with_proof() -> Repo {
    let repo = Repo::new();
    repo.run(&format!(
        "create Login --criterion 'cli: `{COMMAND}`' --criterion 'CLI: `asks` for a prefix'"
    ))
    .ok();
    repo.sh(&format!("git runnrr start 1 && git runnrr check 1 2 && git runnrr trust '{COMMAND}' && echo bad >code"))
        .ok();
    repo
}

fn criterion(repo: &Repo) -> Value {
    ticket(repo, "1")["acceptance_criteria"][0].clone()
}

#[test]
fn check_records_the_exit_code_and_the_tree_and_leaves_the_repository_alone() {
    let repo = with_proof();
    assert_has(
        &repo.run("check 1 1").refused(),
        &["is not met", "exited with 1"],
    );
    assert_eq!(
        json!([
            criterion(&repo)["done"],
            criterion(&repo)["evidence"]["exit"]
        ]),
        json!([false, 1])
    );
    repo.write("code", "good\n");
    assert_has(
        &repo.run("check 1 1").ok(),
        &["1. [x] cli:", "(exit 0 on tree "],
    );
    assert_eq!(repo.git("status --porcelain"), "?? code");
    repo.sh("! git cat-file -e $(git hash-object code)").ok();
    repo.sh("git add code && git commit -qm Code").ok();
    assert_eq!(
        criterion(&repo)["evidence"]["tree"],
        repo.git("rev-parse HEAD^{tree}")
    );
    assert_eq!(repo.read(FILE).matches("  - evidence: exit ").count(), 1);
    repo.sh("git runnrr uncheck 1 1 && git runnrr undo && git runnrr done 1 && git runnrr verify")
        .ok();
    assert_eq!(take(&repo, "ran"), "ran, ran");
}

#[test]
fn evidence_for_other_code_finishes_nothing() {
    let repo = with_proof();
    repo.sh("echo good >code && git runnrr check 1 1 && echo bad >code")
        .ok();
    repo.sh(&format!("mv {FILE} .runnrr/tickets/done")).ok();
    assert_has(&repo.run("save").refused(), &["evidence is stale"]);
    repo.run("restore 1").ok();
    for command in ["done 1", "move 1 done", "done 1 --reason please"] {
        assert_eq!(repo.json(command)["cause"], "UNPROVEN");
    }
    repo.write("code", "good again\n");
    repo.run("done 1").ok();
}

#[test]
fn a_hand_tick_does_not_count_and_evidence_cannot_be_typed() {
    let repo = with_proof();
    repo.replace(FILE, "[ ] cli:", "[x] cli:");
    assert_eq!(criterion(&repo)["done"], false);
    repo.sh("git commit -q --allow-empty -m 'Closes: TICKET-001'")
        .refused();
    let forged = format!(
        "code`\n  - evidence: exit 0 on tree {}, 2026-03-01T10:02:11Z\n",
        repo.git("rev-parse HEAD^{tree}")
    );
    repo.replace(FILE, "code`\n", &forged);
    assert_has(
        &repo.run("done 1").refused(),
        &["no run of this command made"],
    );

    repo.sh(&format!(
        "git worktree add -q ../raw runnrr && cp {FILE} ../raw/tickets/in-progress && git -C ../raw commit -qanm Forge"
    ))
    .ok();
    repo.sh("git worktree remove ../raw && git runnrr restore 1")
        .ok();
    assert_has(
        &repo.run("verify").refused(),
        &["no run of this command made"],
    );
    repo.sh("git runnrr verify --repair && git runnrr verify")
        .ok();
    assert_eq!(criterion(&repo)["done"], false);
    repo.sh("git runnrr waive 1 1 'No way to run it' && git runnrr done 1")
        .ok();
    assert_eq!(take(&repo, "ran"), "");
}

#[test]
fn reverify_runs_each_command_once_and_reopens_what_broke() {
    let repo = with_proof();
    repo.run(&format!("create Same --criterion 'cli: `{COMMAND}`'"))
        .ok();
    repo.run("create Sound --criterion 'cli: `true`'").ok();
    repo.sh(
        "echo good >code; for n in 1 2 3; do git runnrr done $n --trust || exit; done; : >~/ran",
    )
    .ok();
    assert_eq!(
        repo.run("reverify").ok(),
        "Made 3 checks again, and nothing broke.\n"
    );
    repo.write("code", "bad\n");
    assert_has(
        &repo.run("reverify").refused(),
        &["2 of 3 checks failed", "TICKET-002"],
    );
    assert_eq!(
        ["1", "2", "3"].map(|id| ticket(&repo, id)["status"].clone()),
        ["todo", "todo", "done"]
    );
    assert_has(
        ticket(&repo, "1")["execution_log"][0]["message"]
            .as_str()
            .unwrap(),
        &["Reopened: exit 1"],
    );
    assert_eq!(take(&repo, "ran"), "ran, ran");
    repo.run("verify").ok();
}

#[test]
fn in_a_run_a_failing_criterion_is_repaired_and_earlier_ones_are_proven_again() {
    let repo = with_worker(r#"repair:*) grep -q 'No such file' "$1" && touch b ;;"#);
    repo.run("create Login --criterion 'cli: `echo ran >>~/ran`' --criterion 'cli: `ls b`'")
        .ok();
    assert_has(
        &repo.run("run 1 --all --trust").ok(),
        &["TICKET-001 is done"],
    );
    assert_eq!(
        (calls(&repo), take(&repo, "ran")),
        ("execute Login, repair ls b".into(), "ran, ran".into())
    );
}

#[test]
fn a_command_over_two_lines_is_the_same_to_the_runner_and_the_rules() {
    let repo = with_worker("");
    repo.run("create Login --criterion 'cli: `test a = a`'")
        .ok();
    repo.replace(
        ".runnrr/tickets/todo/TICKET-001.md",
        "test a = a",
        "test a   \n      = a",
    );
    assert_has(
        &repo.run("run 1 --all --trust").ok(),
        &["TICKET-001 is done"],
    );
}

#[test]
fn evidence_is_for_the_code_as_the_commands_leave_it() {
    let repo = Repo::new();
    repo.sh("git runnrr create Once --criterion 'cli: `touch lock`' && git runnrr done 1 --trust")
        .ok();
    repo.sh("git add lock && git commit -qm Lock").ok();
    assert_eq!(
        criterion(&repo)["evidence"]["tree"],
        repo.git("rev-parse HEAD^{tree}")
    );
    repo.run("create Always --criterion 'cli: `echo more >>output`'")
        .ok();
    assert_has(
        &repo.run("done 2 --trust").refused(),
        &["keeps changing", ".gitignore"],
    );
}

#[test]
fn a_criterion_that_is_almost_executable_gets_a_warning() {
    assert_has(
        &Repo::new()
            .run("create Login --criterion 'cli: make test'")
            .stderr,
        &["is prose", "backticks"],
    );
}
