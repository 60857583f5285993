//! What cannot be read is reported, and never taken for nothing.

use super::*;

#[test]
fn a_damaged_file_of_the_git_directory_is_named() {
    let repo = with_checklist(
        "- [ ] question: Which?\n- [ ] A\n",
        "execute:*) echo 'Usage limit reached' ;;",
    );
    repo.write("doc.xmd", "@on_commit\n- @print\n  text: hello\n");
    repo.write("other.md", "- [ ] B\n");
    repo.sh("git runnrr trust make && git runnrr xmd enable doc.xmd")
        .ok();
    parked(repo.run("run todo.md"));
    repo.run("run other.md").refused();

    for (files, commands) in [
        ("trusted/*", ["trust", "trust other"]),
        ("enabled/*", ["xmd enable", "xmd catch-up"]),
        ("cooldowns/*", ["worker status", "worker reset"]),
        ("runs/RUN-1/run.json", ["inbox", "runs"]),
    ] {
        repo.sh(&format!(
            "for file in .git/runnrr/{files}; do echo '{{' >$file; done"
        ))
        .ok();
        for command in commands {
            let outcome = repo.run(command);
            assert_eq!(outcome.code, 0, "{outcome:#?}");
            assert_has(
                &outcome.stderr,
                &["warning:", "cannot be read", files.trim_end_matches('*')],
            );
        }
    }
}

#[test]
fn doctor_names_a_damaged_run_and_its_cure() {
    for (file, cure) in [
        ("checkpoint.jsonl", "git runnrr runs RUN-1 --cancel"),
        ("run.json", "Delete the folder"),
    ] {
        let repo = with_checklist("- [ ] question: Which?\n", "");
        repo.run("init").ok();
        parked(repo.run("run todo.md"));
        repo.write(&format!(".git/runnrr/runs/RUN-1/{file}"), "{\n");
        assert_has(&repo.run("doctor").refused(), &["runs: ", "RUN-1", cure]);
        repo.sh(&cure.replace("Delete the folder", "rm -r .git/runnrr/runs/RUN-1"))
            .ok();
        repo.run("doctor").ok();
        parked(repo.run("run todo.md"));
    }
}

#[test]
fn a_memory_that_cannot_be_read_is_not_left_out_of_the_prompt_in_silence() {
    let repo = with_checklist("- [ ] A\n", "");
    repo.sh("mkdir todo.memory.md").ok();
    assert_has(&repo.run("run todo.md").refused(), &["todo.memory.md"]);
    assert_eq!(calls(&repo), "");
}

#[test]
fn triggers_that_cannot_be_served_are_not_taken_for_being_served_elsewhere() {
    let repo = Repo::new();
    repo.write("doc.xmd", "@on_commit\n- @print\n  text: hello\n");
    repo.sh("git runnrr xmd enable doc.xmd && mkdir .git/runnrr/enabled.lock")
        .ok();
    assert_has(&repo.run("xmd catch-up").refused(), &["enabled.lock"]);
}

#[test]
fn watch_tells_once_of_a_document_that_it_cannot_read() {
    let repo = Repo::new();
    repo.write("doc.xmd", "@workflow\n- @shell\n  run: touch ~/ran\n");

    std::thread::scope(|threads| {
        threads.spawn(|| {
            repo.sh("timeout 60 git-runnrr xmd watch doc.xmd --interval 0.01 --max-runs 2 2>~/said")
                .ok()
        });
        wait_for(&repo, "[ -e ~/ran ]");
        repo.sh("mv doc.xmd old.xmd && mkdir doc.xmd").ok();
        wait_for(&repo, "grep -q 'not a plain file' ~/said");
        repo.sh("sleep 0.2 && rmdir doc.xmd && sed -i s/ran/again/ old.xmd && mv old.xmd doc.xmd")
            .ok();
    });

    assert_eq!(take(&repo, "said").matches("not a plain file").count(), 1);
}
