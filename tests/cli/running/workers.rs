//! Which worker is called, with what, and what happens when it is out of reach.

use super::*;

#[test]
fn flags_beat_the_task_which_beats_the_document_which_beats_the_settings() {
    let repo = with_worker("verify:*) [ -e mended ] && echo OK ;;");
    let named = |name| worker(&repo, name, "repair:*) touch mended ;;");
    repo.git(&format!("config runnrr.repairWorker '{}'", named("mender")));
    repo.git(&format!(
        "config runnrr.profile.Fast.worker '{}'",
        named("fast")
    ));
    let front = format!(
        "---\nprofile: deep\nrundown:\n  profiles:\n    deep: [{}]\n---\n",
        named("deep").replace(' ', ", ")
    );
    for (checklist, flags, expected) in [
        (
            "- [ ] A".to_owned(),
            String::new(),
            "usual, usual, mender, usual",
        ),
        (format!("{front}- [ ] A"), String::new(), "deep, deep"),
        (
            format!("{front}- [ ] profile=fast: A"),
            String::new(),
            "fast, fast",
        ),
        (
            format!("{front}- [ ] A"),
            format!("--worker fast --verify-worker '{}'", named("judge")),
            "fast, judge",
        ),
    ] {
        repo.write("todo.md", checklist);
        repo.run(&format!("run todo.md {flags}")).ok();
        assert_eq!(take(&repo, "callers"), expected);
    }
    repo.write("todo.md", "- [ ] profile=slow, A");
    assert_has(
        &repo.run("run todo.md").refused(),
        &["no profile 'slow'", "runnrr.profile.slow.worker"],
    );
}

#[test]
fn the_prompt_arrives_as_a_path_a_sentence_or_itself() {
    let repo = with_checklist("- [ ] Say $file and `$(false)`\n", "");
    repo.write("../show", "printf '%s\\n' \"$@\" >~/arguments\n");
    repo.run("run todo.md --no-verify --worker 'sh ../show --in=$file $bootstrap $HOME $prompt'")
        .ok();
    assert_has(
        &take(&repo, "arguments"),
        &[
            "--in=/",
            "1.prompt.md, Read the file /",
            "in it., $HOME, You are",
            "Say $file and `$(false)`",
        ],
    );
    repo.git("config runnrr.profile.codex.args '--model small'");
    for (preset, expected) in [
        ("claude", "claude -p --output-format stream-json --verbose"),
        (
            "Codex",
            "codex exec --json --skip-git-repo-check --model small",
        ),
    ] {
        assert_eq!(
            repo.json(&format!("run todo.md --redo --dry-run --worker {preset}"))["would_run"][0]["worker"],
            expected
        );
    }
}

#[test]
fn a_limit_or_a_lost_connection_cools_a_worker_down_and_fails_over() {
    for (arm, explanation) in [
        ("echo \"You've hit your usage limit.\"", "met a usage limit"),
        (
            "echo 'Error: 429 Too Many Requests' >&2; exit 1",
            "met a usage limit",
        ),
        ("echo 'Connection refused'; exit 1", "lost its connection"),
        ("kill -9 $$", "signal 9"),
    ] {
        let repo = with_checklist("- [ ] A\n- [ ] B\n", &format!("*) {arm} ;;"));
        repo.git("config runnrr.fallback not-installed");
        assert_has(
            &repo.run("run todo.md").refused(),
            &[
                "No worker is available",
                explanation,
                "not-installed is not installed",
            ],
        );
        repo.git(&format!(
            "config --add runnrr.fallback '{}'",
            worker(&repo, "spare", "")
        ));
        repo.run("run todo.md").ok();
        assert_has(&repo.run("worker status").ok(), &[explanation, "healthy"]);
        assert_eq!(repo.run("worker reset usual").ok(), "Ended 1 cooldown.\n");
        repo.run("run todo.md").ok();
        assert_eq!(
            take(&repo, "callers"),
            "usual, spare, spare, usual, spare, spare"
        );
    }
    let repo = with_checklist("- [ ] A\n", "*) echo 'The build broke'; exit 1 ;;");
    repo.git(&format!(
        "config runnrr.fallback '{}'",
        worker(&repo, "spare", "")
    ));
    assert_has(&repo.run("run todo.md").refused(), &["The build broke"]);
    assert_eq!(take(&repo, "callers"), "usual");
}

#[test]
fn a_worker_that_succeeds_may_say_what_it_likes() {
    let repo = with_checklist(
        "- [ ] Show a banner\n",
        "execute:*) echo 'The banner now reads: Usage limit reached' ;;",
    );
    repo.run("run todo.md").ok();
    assert_eq!(
        repo.json("worker status")["workers"][0]["cooldown"],
        Value::Null
    );
}

#[test]
fn a_timeout_or_ctrl_c_ends_all_that_the_worker_started() {
    let arms = "execute:*) sed -i 's/ ]/x]/' todo.md; (trap '' TERM; exec sleep 600) & echo $! >~/pid; sleep 600 ;;";
    let is_gone = "! grep -qs '^State:.[RS]' /proc/$(cat ~/pid)/status";
    let repo = with_checklist("- [ ] A\n", arms);
    assert_has(
        &repo.run("run todo.md --timeout 500ms").refused(),
        &["timed out"],
    );
    wait_for(&repo, is_gone);

    repo.sh("rm ~/pid").ok();
    let mut running = repo
        .command("git-runnrr")
        .args(["run", "todo.md"])
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    wait_for(&repo, "[ -s ~/pid ]");
    assert_eq!(state(&repo, "2"), json!(["dispatching", true]));
    assert_has(
        &repo.run("run todo.md").refused(),
        &["RUN-2 (run todo.md) is running"],
    );
    repo.sh(&format!("kill -INT {}", running.id())).ok();
    assert_eq!(running.wait().unwrap().code(), Some(1));
    wait_for(&repo, is_gone);
    assert_eq!(
        (state(&repo, "2"), repo.read("todo.md")),
        (json!(["cancelled", false]), "- [ ] A\n".into())
    );
}
