//! Decisions that execute.

use super::*;

const CHECK: &str = "! grep -rq eval, src";

fn propose(repo: &Repo) {
    let decision = "--context Why --decision 'Never call eval.'";
    repo.run(&format!(
        "adr create 'No eval' {decision} --path src --check '{CHECK}'"
    ))
    .ok();
}

#[test]
fn done_runs_the_checks_of_the_decisions_that_govern_the_change() {
    let repo = protected("");
    propose(&repo);
    let (_, worktree) = work(&repo, "one", "mkdir src; echo eval, >src/code");
    worktree.run("done 1").ok();

    repo.run("adr accept 1").ok();
    submit(&repo, "elsewhere", "");
    assert_eq!(worktree.run("done 1").code, 3);
    assert_has(
        &worktree.run("done 1 --trust").refused(),
        &["a check of ADR-001, No eval: \"Never call eval.\""],
    );
}

#[test]
fn land_runs_them_for_work_that_was_submitted_before_the_decision() {
    let repo = protected("");
    submit(&repo, "one", "mkdir src; echo fine >src/one");
    submit(&repo, "two", "mkdir src; echo eval, >src/two");
    submit(&repo, "three", "");
    propose(&repo);
    repo.run("adr accept 1").ok();
    assert_eq!(fates(&repo.json("land --all")), "3 / / 1 2");

    let landing = repo.json("land --all --trust");
    assert_eq!(fates(&landing), "1 / 2 /");
    assert_has(
        landing["returned"][0]["why"].as_str().unwrap(),
        &["Never call eval."],
    );
}

#[test]
fn adr_check_runs_them_all_on_the_working_tree_and_they_are_frozen() {
    let repo = project();
    propose(&repo);
    repo.run("adr create Other --context Why --decision What --check false")
        .ok();
    assert_eq!(repo.json("adr check")["count"], 0);
    repo.sh("git runnrr adr update 2 --check true && git runnrr adr accept 1 && git runnrr adr accept 2").ok();
    assert_eq!(
        repo.json("adr update 1 --check true")["cause"],
        "ADR_FROZEN"
    );

    repo.write("src/code", "fine");
    assert_eq!(repo.run("adr check").code, 3);
    assert_eq!(
        column(&repo.json("adr check --trust")["checks"], "command"),
        [CHECK, "true"]
    );
    repo.write("src/code", "eval, again");
    assert_has(
        &repo.run("adr check").refused(),
        &["1 of 2 checks failed.", "Never call eval."],
    );

    repo.run("adr deprecate 1 Gone").ok();
    repo.run("adr check").ok();
}
