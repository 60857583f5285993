//! Landings that cannot go on. Each says why, loses nothing, and can be made once that is settled.

use super::*;

/// With ticket 1 landable.
fn ready() -> Repo {
    let repo = protected("");
    submit(&repo, "one", "");
    repo
}

/// `land 1` fails with these words, and leaves the ticket landable.
#[track_caller]
fn assert_held(repo: &Repo, options: &str, words: &[&str]) {
    let outcome = repo.run(&format!("land 1 {options}"));
    assert_ne!(outcome.code, 0, "{outcome:#?}");
    assert_has(&(outcome.stdout + &outcome.stderr), words);
    assert_eq!(standing(repo, "1"), json!(["in-progress", "landable"]));
}

#[track_caller]
fn assert_lands_after(repo: &Repo, script: &str) {
    repo.sh(script).ok();
    assert_eq!(fates(&repo.json("land 1")), "1 / /");
}

#[test]
fn a_missing_target() {
    let repo = ready();
    repo.git("branch -m main trunk");
    assert_held(
        &repo,
        "",
        &[
            "Work lands on main, and there is no such branch.",
            "protect --into",
        ],
    );
    assert_lands_after(&repo, "git runnrr protect --into trunk");
}

#[test]
fn a_deleted_branch_whose_commit_outlives_gc() {
    let repo = ready();
    repo.sh(
        "git worktree remove ../one && git branch -qD ticket/TICKET-001 \
        && git reflog expire --expire=now --all && git gc -q --prune=now",
    )
    .ok();
    assert_held(
        &repo,
        "",
        &["ticket/TICKET-001 was deleted after TICKET-001 was submitted"],
    );
    let hint = repo.json("land 1")["waiting"][0]["hint"].take();
    assert_lands_after(&repo, hint.as_str().unwrap().split('`').nth(3).unwrap());
}

#[test]
fn a_rewritten_branch() {
    let repo = ready();
    repo.sh("cd ../one && echo other >one && git commit -qa --amend --no-edit")
        .ok();
    assert_held(&repo, "", &["was rewritten after"]);
    assert_lands_after(&repo, "git -C ../one runnrr done 1");
    assert_eq!(repo.read("one"), "other\n");
}

#[test]
fn an_untrusted_check() {
    let repo = ready();
    repo.run("trust --remove 'sh check.sh'").ok();
    checks_run(&repo);
    assert_held(&repo, "", &["`sh check.sh` has to run, and is not trusted"]);
    assert_eq!((repo.run("land 1").code, checks_run(&repo)), (3, 0));
    assert_eq!(repo.json("inbox")["count"], 0);
    repo.run("land 1 --trust").ok();
}

#[test]
fn a_check_that_hangs_returns_its_ticket() {
    let repo = ready();
    repo.write("../during", "[ ! -e one ] || sleep 600");
    let landing = repo.json("land 1 --timeout 2s");
    assert_eq!(fates(&landing), "/ 1 /");
    assert_has(
        landing["returned"][0]["why"].as_str().unwrap(),
        &["timed out"],
    );
}

#[test]
fn a_target_that_fails_by_itself_blames_no_ticket() {
    let repo = ready();
    repo.sh("touch bad && git add -A && git commit -qm Break")
        .ok();
    assert_held(
        &repo,
        "",
        &[
            "main is broken by itself",
            "bad is here",
            "No ticket is to blame.",
        ],
    );

    submit(&repo, "left", "git rm -q bad");
    submit(&repo, "right", "git rm -q bad");
    assert_eq!(fates(&repo.json("land --all")), "1 2 / 3 /");
}

#[test]
fn files_in_the_way_of_the_checked_out_target() {
    let repo = protected("");
    submit(&repo, "one", "echo second >>shared; touch secret");
    for (script, file, undo) in [
        ("echo mine >>shared", "shared", "git checkout -q shared"),
        ("echo mine >one", "one", "rm one"),
        (
            "echo secret >>.git/info/exclude && echo mine >secret",
            "secret",
            "rm secret",
        ),
    ] {
        repo.sh(script).ok();
        assert_held(
            &repo,
            "",
            &[
                "landing would overwrite files there",
                &format!("\n  {file}\n"),
            ],
        );
        assert!(repo.read(file).ends_with("mine\n"));
        assert_eq!(files(&repo, "main"), "");
        repo.sh(undo).ok();
    }
    assert_lands_after(&repo, "echo '# mine' >>check.sh");
    assert_eq!(repo.git("status --porcelain"), " M check.sh");
}

#[test]
fn a_target_in_the_middle_of_a_rebase() {
    let repo = ready();
    repo.sh("GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -qi HEAD~")
        .ok();
    assert_held(&repo, "", &["main is in the middle of a rebase"]);
    assert_lands_after(&repo, "git rebase --abort");
}

#[test]
fn submodules_are_there_for_the_checks() {
    let repo = protected("--check 'test -e lib/code'");
    repo.sh("git config --global protocol.file.allow always && git init -q ../lib && touch ../lib/code \
        && git -C ../lib add -A && git -C ../lib commit -qm Lib && git submodule -q add ../lib lib && git commit -qm Project")
        .ok();
    let worktree = submit(&repo, "one", "git submodule -q update --init");
    worktree.sh("git -C lib commit -q --allow-empty -m Unpublished && git commit -qam Bump && git runnrr done 1").ok();

    let settings = repo.read(".git/config");
    let landing = repo.json("land 1");
    assert_eq!(repo.read(".git/config"), settings);
    assert_eq!(fates(&landing), "/ 1 /", "{landing:#}");
    assert_has(
        landing["returned"][0]["why"].as_str().unwrap(),
        &["git submodule"],
    );

    worktree.sh("git -C lib push -q origin HEAD:refs/heads/published && touch more && git add -A && git commit -qm More").ok();
    assert_lands_after(&repo, "git -C ../one runnrr done 1");
}

#[test]
fn a_push_that_the_server_refuses() {
    let (repo, _) = two_clones();
    submit(&repo, "one", "");
    repo.write(
        "../server.git/hooks/update",
        "#!/bin/sh\n[ $1 != refs/heads/main ] || { echo Frozen today; exit 1; }\n",
    );
    repo.sh("chmod +x ../server.git/hooks/update").ok();

    assert_held(&repo, "", &["'origin' did not take main", "Frozen today"]);
    assert_eq!(files(&repo, "main"), "");
    assert_lands_after(&repo, "rm ../server.git/hooks/update");
}

#[test]
fn a_shallow_clone() {
    let (ann, _) = two_clones();
    submit(&ann, "one", "");
    ann.sh("git commit -q --allow-empty -m Project && git push -q")
        .ok();
    let repo = ann.beside("shallow");
    repo.sh("git clone -q --depth 1 file://$HOME/server.git . && git runnrr init")
        .ok();

    assert_held(
        &repo,
        "--trust",
        &["shares no history with the target", "git fetch --unshallow"],
    );
    assert_lands_after(
        &repo,
        "git fetch -q --unshallow && git runnrr trust 'sh check.sh' && git runnrr trust 'test -e one'",
    );
}
