//! A run that does not go the way of its checkpoint stops, and does nothing more.

use super::*;

const CHECKPOINT: &str = ".git/runnrr/runs/RUN-1/checkpoint.jsonl";

/// Each changes the checkpoint as a change in the program would: the run no longer fits it.
const CHANGES: [(&str, &str); 7] = [
    (
        "another command",
        r#"/"dispatching"/s/"what":"sh /"what":"bash /"#,
    ),
    (
        "another prompt",
        r#"/"dispatching"/s/Do this task/Do another task/"#,
    ),
    ("a step that is not saved", r#"/"key":"execute#1"/d"#),
    ("a note that is not saved", r#"/"key":"brief#1"/d"#),
    (
        "a note of another shape",
        r#"/"key":"worker#1"/s/"arguments"/"words"/"#,
    ),
    (
        "an early failure",
        r#"/"finished","key":"execute#1"/s/"exit":0/"exit":1/"#,
    ),
    ("another question", r#"/"asked"/s/Which/What/"#),
];

#[test]
fn a_replay_that_diverges_stops_until_it_is_cancelled() {
    for (name, change) in CHANGES {
        let repo = with_worker("");
        repo.run("create Login --task Build --task 'question: Which store?' --task Test")
            .ok();
        parked(repo.run("run --queue"));
        calls(&repo);
        let tip = repo.git("rev-parse runnrr");
        let saved = repo.read(CHECKPOINT);
        repo.sh(&format!("sed -i '{change}' {CHECKPOINT}")).ok();
        assert_ne!(repo.read(CHECKPOINT), saved, "{name}");

        for command in ["answer RUN-1.1 Redis", "run RUN-1"] {
            let complaint = parked(repo.run(command));
            assert_has(
                &complaint,
                &[
                    "RUN-1 no longer follows its checkpoint",
                    "git runnrr runs RUN-1 --cancel",
                ],
            );
        }

        assert_eq!(calls(&repo), "", "{name}");
        assert_eq!(repo.git("rev-parse runnrr"), tip, "{name}");
        assert_has(
            &repo.run("inbox").ok(),
            &["no longer follows its checkpoint"],
        );
        repo.run("runs 1 --cancel").ok();
        assert_eq!(ticket(&repo, "1")["status"], "todo");
    }
}

#[test]
fn a_replay_that_ends_before_its_checkpoint_does_is_no_success() {
    let repo = with_checklist("- [ ] A\n- [ ] question: Which store?\n", "");
    parked(repo.run("run todo.md --all"));
    repo.replace(
        ".git/runnrr/runs/RUN-1/run.json",
        r#""all":true"#,
        r#""all":false"#,
    );
    assert_has(
        &parked(repo.run("run RUN-1")),
        &["no longer follows its checkpoint"],
    );
}

#[test]
fn another_release_may_have_worded_a_prompt_otherwise_and_lacked_a_kind_of_note() {
    let repo = with_checklist("- [ ] A\n- [ ] question: Which store?\n- [ ] B\n", "");
    parked(repo.run("run todo.md --all"));
    calls(&repo);

    let changes =
        r#"s/,"release":"[^"]*"//; /"dispatching"/s/Do this task/Do it/; /"key":"began#1"/d"#;
    repo.sh(&format!("sed -i '{changes}' {CHECKPOINT}")).ok();

    parked(repo.run("run RUN-1"));
    repo.run("answer RUN-1.1 Redis").ok();
    assert_eq!(calls(&repo), "execute B, verify B");
}
