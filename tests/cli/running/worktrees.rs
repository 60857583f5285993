//! What a queued ticket's worktree has, and what may happen in it.

use super::*;

const MAKER: &str = "execute:*) touch $RUNNRR_TASK ;;";

#[test]
fn it_has_its_submodules_local_files_and_setup_and_so_has_the_landing() {
    let repo = with_worker(
        r#"execute:*) [ "$PWD" = "$(pwd -P)" ] && cat lib/data .env config/local.yml built/it >one ;;"#,
    );
    repo.sh("set -e; git config --global protocol.file.allow always
        git init -q ../lib; echo lib >../lib/data; git -C ../lib add .; git -C ../lib commit -qm Lib
        git submodule -q add ../lib lib; printf '.env\nlocal.yml\nbuilt\n' >.gitignore; git add .; git commit -qm Project
        echo secret >.env; mkdir config; echo local >config/local.yml; echo mine >notes
        for name in .env 'config/*.yml' notes; do git config --add runnrr.copy \"$name\"; done
        git config runnrr.setup 'mkdir -p built; echo built >built/it'
        git runnrr protect --check 'cat lib/data .env built/it'").ok();
    add_file_tickets(&repo, &["one"]);

    let outcome = repo.run("run --queue --land");
    assert_has(&outcome.stderr, &["notes is not copied"]);
    outcome.ok();
    assert_eq!(repo.git("show main:one"), "lib\nsecret\nlocal\nbuilt");
    assert_eq!(
        repo.git("ls-tree --name-only main"),
        ".gitignore\n.gitmodules\nlib\none"
    );
    assert_eq!(repo.git("worktree list").lines().count(), 1);
}

#[test]
fn hooks_in_an_ignored_folder_run_there_too() {
    let repo = with_worker(MAKER);
    repo.sh(r#"set -e; mkdir -p .hooks/_; echo '*' >.hooks/_/.gitignore; git config core.hooksPath .hooks/_
        printf '#!/bin/sh\n[ ! -e bad ] || { echo "lint: bad is here"; exit 1; }\n' >.hooks/_/pre-commit; chmod +x .hooks/_/pre-commit"#).ok();
    add_file_tickets(&repo, &["bad", "good"]);
    repo.run("run --queue --land").refused();
    assert_eq!(statuses(&repo), "blocked done");
    assert_has(
        ticket(&repo, "1")["blocked_reason"].as_str().unwrap(),
        &["lint: bad is here"],
    );
    // Its work could not be committed, so it is still there.
    repo.sh("test -e ../project.worktrees/TICKET-001/bad").ok();
    assert_eq!(repo.git("ls-tree --name-only main"), "good");
}

#[test]
fn what_a_verifier_changes_is_taken_back_and_voids_its_verdict() {
    let repo = with_worker(
        "execute:*) echo wrong >$RUNNRR_TASK ;;\nrepair:*) ;;\n\
        verify:Edited) echo right >cheat; git commit -qam Mine; echo OK ;;\nverify:Littered) touch litter; echo OK ;;",
    );
    repo.run("create cheat --criterion Edited").ok();
    repo.run("create tidy --criterion Littered").ok();
    repo.run("run --queue").refused();
    assert_eq!(statuses(&repo), "blocked done");
    assert_has(
        ticket(&repo, "1")["blocked_reason"].as_str().unwrap(),
        &["the verifier changed cheat"],
    );
    assert_eq!(
        repo.sh(
            "cd ../project.worktrees/TICKET-001; cat cheat; git log --format=%s; git status -s"
        )
        .ok(),
        "wrong\ncheat\nStart\n"
    );
    assert_eq!(repo.git("ls-tree --name-only ticket/TICKET-002"), "tidy");
}

#[test]
fn the_engine_merges_the_blockers_and_a_worker_only_edits_what_conflicts() {
    let repo = with_worker(
        "execute:left) echo left >both; echo left >kept; echo left >gone; touch left ;;\n\
        execute:right) echo right >both; rm kept gone; touch right ;;\n\
        execute:Other*) echo settled >both; echo 'KEEP: `kept`'; echo 'DELETE: gone' ;;\nexecute:*) touch $RUNNRR_TASK ;;",
    );
    repo.sh(
        "for name in both kept gone; do echo old >$name; done; git add .; git commit -qm Files",
    )
    .ok();
    add_file_tickets(&repo, &["left", "right", "apart", "last"]);
    repo.sh("for blocker in 1 2 3; do git runnrr link 4 $blocker; done")
        .ok();
    repo.run("run --queue").ok();

    assert_eq!(calls(&repo).matches("execute Other work").count(), 1);
    assert_eq!(
        repo.git("ls-tree --name-only ticket/TICKET-004"),
        "apart\nboth\nkept\nlast\nleft\nright"
    );
    assert_eq!(repo.git("show ticket/TICKET-004:both"), "settled");
}

#[test]
fn one_that_a_kill_left_half_made_is_made_again() {
    let repo = with_worker(MAKER);
    repo.sh(r#"set -e; touch precious; git add .; git commit -qm Precious
        printf '#!/bin/sh\n[ -e ~/killed ] || { touch ~/killed; rm precious; kill -9 $(cat ~/pid); }\n' >.git/hooks/post-checkout
        chmod +x .git/hooks/post-checkout"#).ok();
    add_file_tickets(&repo, &["one"]);
    assert_ne!(
        repo.sh("echo $$ >~/pid; exec git-runnrr run --queue").code,
        0
    );
    repo.run("run --queue").ok();
    assert_eq!(
        repo.git("ls-tree --name-only ticket/TICKET-001"),
        "one\nprecious"
    );
}

#[test]
fn a_branch_that_a_verifier_checks_out_does_not_move() {
    let repo = with_worker(&format!(
        "{MAKER}\nverify:*) git checkout -q other; echo OK ;;"
    ));
    repo.sh("git switch -qc other && git commit -q --allow-empty -m Other && git switch -q main")
        .ok();
    repo.run("create one --criterion Works").ok();
    repo.run("run --queue");
    assert_eq!(repo.git("log --format=%s other"), "Other\nStart");
    assert_eq!(
        repo.git("-C ../project.worktrees/TICKET-001 branch --show-current"),
        "ticket/TICKET-001"
    );
}

#[test]
fn a_copied_file_is_not_committed_when_a_worker_stops_ignoring_it() {
    let repo = with_worker(
        "execute:one) : >.gitignore; touch one ;;\nexecute:two) : >.gitignore; echo more >>.env; touch two ;;",
    );
    repo.sh("echo .env >.gitignore; git add .; git commit -qm Ignore; echo secret >.env; git config runnrr.copy .env").ok();
    add_file_tickets(&repo, &["one", "two"]);
    assert_has(
        &repo.run("run --queue").refused(),
        &["that copy is removed", "was copied in and has changed"],
    );
    assert_eq!(statuses(&repo), "done blocked");
    assert_eq!(repo.git("log --all --format=%s -- .env"), "");
}

#[test]
fn work_inside_a_submodule_is_not_called_done() {
    let repo = with_worker("execute:*) echo mended >lib/data; touch one ;;");
    repo.sh("set -e; git config --global protocol.file.allow always
        git init -q ../lib; echo lib >../lib/data; git -C ../lib add .; git -C ../lib commit -qm Lib
        git submodule -q add ../lib lib; git commit -qm Project")
        .ok();
    add_file_tickets(&repo, &["one"]);
    assert_has(
        &repo.run("run --queue").refused(),
        &["The submodule lib has edits"],
    );
    assert_eq!(statuses(&repo), "blocked");
}

#[test]
fn a_commit_hook_that_hangs_is_ended_by_the_timeout() {
    let repo = with_worker(MAKER);
    repo.sh(r#"mkdir ~/hooks; git config core.hooksPath ~/hooks
        printf '#!/bin/sh\n[ ! -e slow ] || sleep 600\n' >~/hooks/pre-commit; chmod +x ~/hooks/pre-commit"#).ok();
    add_file_tickets(&repo, &["slow", "good"]);
    assert_has(
        &repo.run("run --queue --land --timeout 3s").refused(),
        &["git commit timed out", "The worktree of TICKET-001 is kept"],
    );
    assert_eq!(statuses(&repo), "blocked done");
}

#[test]
fn a_setup_that_fails_on_untouched_code_blocks_no_ticket() {
    let repo = with_worker(MAKER);
    repo.git("config runnrr.setup false");
    add_file_tickets(&repo, &["one", "two"]);
    assert_eq!(repo.json("run --queue")["cause"], "TARGET_BROKEN");
    assert_eq!(statuses(&repo), "todo todo");
}

#[test]
fn tickets_that_time_out_are_given_back_only_once() {
    let repo = with_worker("execute:*) sleep 600 ;;");
    add_file_tickets(&repo, &["one", "two", "three"]);
    repo.run("run --queue --timeout 200ms").refused();
    assert_eq!(statuses(&repo), "todo todo todo");
    repo.run("run --queue --timeout 200ms").refused();
    assert_eq!(statuses(&repo), "blocked blocked blocked");
}
