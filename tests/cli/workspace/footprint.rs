//! We live beside the user's work, in every kind of repository, and leave it alone.

use serde_json::json;

use super::*;

const LIFE: &str = "git runnrr create Login --criterion Works && git runnrr start 1 && git runnrr log 1 Note && \
    git runnrr check 1 1 && git runnrr done 1 && git runnrr verify";

#[test]
fn head_index_and_files_stay_as_they_are_even_in_a_merge() {
    let repo = Repo::plain();
    let conflict = "git switch -qc topic && echo a >clash && git add . && git commit -qm A && git switch -q main && \
        echo b >clash && git add . && git commit -qm B && ! git merge -q topic";
    repo.sh(&format!(
        "{conflict} && echo s >staged && git add staged && echo u >>staged && mkdir sub && echo n >sub/new"
    ))
    .ok();
    repo.sh(
        "printf '#!/bin/sh\\nexit 1\\n' >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit",
    )
    .ok();
    let state = || {
        let status = "git --no-optional-locks status --porcelain -uall && git rev-parse HEAD MERGE_HEAD && git worktree list";
        repo.sh(&format!(
            "{status} && cksum .git/index .git/HEAD .git/config .git/logs/HEAD clash staged"
        ))
        .ok()
    };
    let before = state();
    repo.sh(&format!("cd sub && git runnrr init && {LIFE}"))
        .ok();
    assert_eq!(state(), before);
    assert_eq!(
        (exists(&repo, DONE), repo.sh("ls -A sub").ok().as_str()),
        (true, "new\n")
    );
    assert_eq!(repo.sh("git merge-base main runnrr").code, 1);
}

#[test]
fn create_begins_a_workspace_without_hooks_also_before_the_first_commit() {
    let repo = Repo::plain().beside("unborn");
    assert_eq!(repo.json("list")["code"], "NO_REPOSITORY");
    repo.sh(&format!("git init -q && {LIFE}")).ok();
    assert_eq!(
        (
            exists(&repo, ".git/hooks/pre-commit"),
            repo.git("status --porcelain")
        ),
        (false, String::new())
    );
}

#[test]
fn a_bare_repository_works_on_the_branch_alone() {
    let repo = Repo::plain().beside("bare");
    repo.sh(&format!("git init -q --bare && {LIFE}")).ok();
    assert_eq!(
        (&ticket(&repo, "1")["status"], exists(&repo, ".runnrr")),
        (&json!("done"), false)
    );
    assert_eq!(repo.json("diff")["count"], 0);
}

#[test]
fn a_folder_that_the_code_tracks_is_left_alone() {
    let repo = with_ticket();
    repo.sh("git add -f .runnrr && git commit -qm Track").ok();
    assert_has(&repo.run("init").stderr, &["git rm -r --cached .runnrr"]);
    repo.run("start 1").ok();
    assert_eq!(repo.git("status --porcelain --ignored"), "");
    repo.sh("git rm -rq --cached .runnrr && git commit -qm Untrack && git runnrr init")
        .ok();
    assert_eq!((exists(&repo, TODO), exists(&repo, STARTED)), (false, true));
}

#[test]
fn a_checked_out_branch_is_read_but_not_moved() {
    let repo = with_ticket();
    repo.git("worktree add -q ../raw runnrr");
    assert_eq!(refusal(&repo, "start 1"), "BRANCH_CHECKED_OUT");
    assert_has(&repo.run("start 1").refused(), &["--detach"]);
    repo.replace(TODO, "people", "members");
    assert_eq!(
        repo.json("list")["warnings"][0]["code"],
        "BRANCH_CHECKED_OUT"
    );
    repo.git("-C ../raw switch -q --detach");
    assert_eq!(ticket(&repo, "1")["goal_text"], "Let members in.");
}

#[test]
fn a_newer_format_is_read_but_not_written() {
    let repo = with_ticket();
    repo.replace(".runnrr/runnrr.yml", "format: 1", "format: 3");
    assert_eq!(refusal(&repo, "save"), "UNREADABLE");
    repo.run("restore runnrr.yml").ok();
    tamper(&repo, "echo 'format: 3' >runnrr.yml");
    assert_eq!(ticket(&repo, "1")["title"], "Login");
    for command in [
        "start 1",
        "create X",
        "log 1 Note",
        "rm context/conventions.md",
        "undo",
    ] {
        assert_eq!(refusal(&repo, command), "NEWER_FORMAT");
    }
    repo.replace(TODO, "people", "members");
    assert_eq!(refusal(&repo, "save"), "NEWER_FORMAT");
    assert_has(&repo.read(TODO), &["members"]);
}
