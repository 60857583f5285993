//! `xmd watch`, and the triggers of the documents that this machine has enabled.

use super::*;

#[test]
fn watch_runs_on_each_edit_and_never_on_its_own_write_back() {
    let repo = Repo::new();
    repo.write(
        "doc.xmd",
        "@workflow\n- @shell\n  run: echo one >>~/ran; echo $$\n  save: runtime.pid\n",
    );
    let arguments = "xmd watch doc.xmd --interval 0.01 --max-runs 2".split(' ');
    let mut watch = repo
        .command("git-runnrr")
        .args(arguments)
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    wait_for(&repo, "grep -q '^runtime.pid' doc.xmd");
    // Long enough for many looks, any of which would use up the second run.
    repo.sh("sleep 0.5; sed -i s/one/two/ doc.xmd").ok();
    assert!(watch.wait().unwrap().success());
    assert_eq!(take(&repo, "ran"), "one, two");
}

#[test]
fn each_trigger_fires_once_for_what_happened_since_it_last_looked() {
    let repo = Repo::new();
    let step = |text: &str| format!("- @shell\n  run: echo {text} >>~/ran\n");
    let document = [
        format!("@on_commit\n{}", step("commit")),
        format!(
            "@on_file_change src/**/*.rs\n{}- @write\n  path: src/made.rs\n",
            step("change")
        ),
        "@daily\n-> report\n".to_owned(),
        format!(
            "@on_ticket in-progress, done\n{}",
            step("{{ trigger.ticket }} {{ trigger.from }} {{ trigger.status }}")
        ),
        format!("@workflow report\n{}", step("daily")),
    ];
    repo.write("doc.xmd", document.concat());
    let after = |script: &str| {
        repo.sh(&format!(
            "{script} && git runnrr xmd catch-up && git runnrr xmd catch-up"
        ))
        .ok();
        take(&repo, "ran")
    };
    assert_eq!(after("git commit -q --allow-empty -m Before"), "");
    assert_eq!(after("git runnrr xmd enable doc.xmd"), "daily");
    assert_eq!(
        after("git commit -q --allow-empty -m One && git commit -q --allow-empty -m Two"),
        "commit"
    );
    assert_eq!(after("mkdir src && touch src/notes.txt"), "");
    assert_eq!(after("touch src/a.rs"), "change");
    assert_eq!(
        after("git runnrr create A && git runnrr start 1 && git runnrr done 1"),
        "TICKET-001 todo in-progress, TICKET-001 in-progress done"
    );
    assert_eq!(after("export TZ=EAST-24"), "daily");
    assert_eq!(after("true"), "");

    // A step that arrives later, as with a pull, is not what was enabled.
    repo.replace("doc.xmd", "echo commit", "echo pulled");
    parked(repo.sh("git commit -q --allow-empty -m Three && git runnrr xmd catch-up"));
    assert_eq!(after("git runnrr move 1 in-progress"), "");
    let request = repo.json("inbox")["runs"][0]["needs"][0]["request"]["id"].clone();
    assert_eq!(
        after(&format!("git runnrr approve {request}")),
        "pulled, TICKET-001 done in-progress"
    );
    assert_eq!(
        after("git runnrr xmd disable doc.xmd && git runnrr done 1"),
        ""
    );
}

#[test]
fn watch_serves_a_document_on_the_branch_once_it_is_enabled_and_trusted() {
    let repo = Repo::new();
    repo.write(
        ".runnrr/workflows/log.xmd",
        "@on_ticket\n@workflow\n- @shell\n  run: echo {{ trigger.status }} >>~/ran\n",
    );
    repo.sh("git runnrr create A && git runnrr xmd enable log --trust && git runnrr start 1")
        .ok();
    repo.run("xmd watch --max-runs 1").ok();
    assert_eq!(take(&repo, "ran"), "in-progress");
    for (trigger, complaint) in [
        ("@daily noon", "not a time"),
        ("@on_ticket finished", "not a valid"),
        ("@on_commit\n-> lost", "no workflow"),
        ("@goal", "no trigger"),
    ] {
        repo.write("doc.xmd", trigger);
        assert_has(
            &repo.run("xmd enable doc.xmd").refused(),
            &["doc.xmd", complaint],
        );
    }
}

#[test]
fn a_runs_own_commit_triggers_nothing_but_anothers_during_it_does() {
    let repo = Repo::new();
    let another = "[ -e ~/once ] || { touch ~/once; env -u GIT_REFLOG_ACTION git commit -q --allow-empty -m Mine; }";
    repo.write(
        "doc.xmd",
        format!("@on_commit\n- @shell\n  run: echo ran >>~/ran; {another}; git commit -q --allow-empty -m Own\n"),
    );
    repo.sh("git runnrr xmd enable doc.xmd && git commit -q --allow-empty -m First")
        .ok();
    repo.sh("for _ in 1 2 3 4; do git runnrr xmd catch-up || exit; done")
        .ok();
    assert_eq!(take(&repo, "ran"), "ran, ran");
}

#[test]
fn disabling_holds_while_a_trigger_runs_for_that_document_and_for_those_that_are_next() {
    let repo = Repo::new();
    let step = "echo ran >>~/ran; git runnrr xmd disable one.xmd; git runnrr xmd disable two.xmd";
    for name in ["one.xmd", "two.xmd"] {
        repo.write(name, format!("@on_ticket\n- @shell\n  run: {step}\n"));
        repo.run(&format!("xmd enable {name}")).ok();
    }

    repo.sh(
        "git runnrr create A && git runnrr start 1 && git runnrr done 1 && git runnrr xmd catch-up",
    )
    .ok();

    assert_eq!(take(&repo, "ran"), "ran");
    assert_eq!(repo.json("xmd enable")["enabled"], json!([]));
}

#[test]
fn enabling_again_holds_while_a_trigger_runs() {
    let repo = Repo::new();
    let wait = "touch ~/began; until [ -e ~/enabled ]; do sleep 0.01; done";
    repo.write(
        "doc.xmd",
        format!("@on_commit\n- @shell\n  run: {wait}\n  timeout: 60\n"),
    );
    repo.sh("git runnrr xmd enable doc.xmd && git commit -q --allow-empty -m One")
        .ok();

    std::thread::scope(|threads| {
        threads.spawn(|| repo.run("xmd catch-up").ok());
        wait_for(&repo, "[ -e ~/began ]");
        repo.replace("doc.xmd", wait, "echo new >>~/ran");
        repo.sh("git runnrr xmd enable doc.xmd && touch ~/enabled")
            .ok();
    });

    repo.sh("git commit -q --allow-empty -m Two && git runnrr xmd catch-up")
        .ok();
    assert_eq!(take(&repo, "ran"), "new");
}
