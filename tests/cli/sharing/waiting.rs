//! Who waits for whom: for a lock here, and for a turn on the remote.

use std::fs::File;

use super::{answer, in_parallel, messages, run_all, server, team};
use crate::sandbox::{Repo, assert_has};

const IN_TIME: &str = "timeout 60 git-runnrr";

fn with_worktree(commands: &[&str]) -> (Repo, Repo) {
    let repo = Repo::new();
    run_all(&repo, commands);
    repo.git("worktree add -q --detach ../other");
    (repo.beside("other"), repo)
}

/// What to put before a command, so that `script` runs whenever it starts a git with this argument.
fn before_git(repo: &Repo, argument: &str, script: &str) -> &'static str {
    let path = repo.sh("printf %s \"$PATH\"").ok();
    let spy = format!(
        "#!/bin/sh\nPATH='{path}'\ncase \"$*\" in *{argument}*)\n{script}\nesac </dev/null >/dev/null\nexec git \"$@\"\n"
    );
    repo.write("../spy/git", spy);
    repo.sh("chmod +x ../spy/git").ok();
    "PATH=$PWD/../spy:$PATH"
}

#[test]
fn readers_and_a_first_copy_go_on_while_the_writers_lock_is_held() {
    let (other, repo) = with_worktree(&["create One", "create Two"]);
    let locks = ["store", "folder"]
        .map(|name| File::open(repo.dir.join(format!(".git/runnrr/{name}.flock"))).unwrap());
    for lock in &locks {
        lock.lock().unwrap();
    }
    for command in [
        "describe 1",
        "next",
        "list",
        "search One",
        "context 1",
        "exec",
        "status",
        "report",
        "history 1",
        "verify",
    ] {
        repo.sh(&format!("{IN_TIME} {command}")).ok();
        other.sh(&format!("{IN_TIME} {command}")).ok();
    }
    assert_has(&other.read(".runnrr/tickets/todo/TICKET-002.md"), &["Two"]);
}

#[test]
fn no_process_is_started_under_the_writers_lock() {
    let (ann, bob) = team(&[
        "create One --criterion 'cli: `true`'",
        "create Two",
        "create Three",
    ]);
    run_all(&bob, &["log 3 Theirs --sync"]);
    let real = ann.sh("command -v git").ok();
    // The spies share the lock, so that two at once do not take each other for a writer.
    ann.write(
        "../spy/git",
        format!(
            "#!/bin/sh\necho \"$*\" >>~/all\nflock -n -s '{}/.git/runnrr/store.flock' true || echo \"$*\" >>~/locked\nexec {} \"$@\"\n",
            ann.dir.display(),
            real.trim()
        ),
    );
    let script = "chmod +x ../spy/git && : >~/locked && PATH=$PWD/../spy:$PATH && \
        git-runnrr start 1 && git-runnrr check 1 1 --trust && git-runnrr exec && git-runnrr done 1 && \
        git-runnrr link 2 1 && git-runnrr next --claim --sync && git-runnrr log 2 Ours --sync";
    ann.sh(script).ok();
    assert_has(
        &ann.sh("cat ~/all").ok(),
        &["write-tree", "rev-list", "push"],
    );
    // `done` starts its `git status` first, and does not wait for it until the lock is free again.
    assert_eq!(ann.sh("sed '/ status --porcelain/d' ~/locked").ok(), "");
}

#[test]
fn nobody_waits_for_the_index_while_another_asks_git() {
    let (ann, bob) = team(&["create One", "create Two"]);
    run_all(&bob, &["update 1 --title Theirs --sync"]);
    run_all(&ann, &["update 1 --title Ours"]);
    ann.run("sync");
    ann.git("commit -q --allow-empty -m First -m 'Ticket: TICKET-001'");
    run_all(&ann, &["describe 1"]);
    ann.git("commit -q --allow-empty --amend -m Second -m 'Ticket: TICKET-001'");

    let meanwhile = format!("{IN_TIME} log 2 Meanwhile && {IN_TIME} next; echo $? >>~/meanwhile");
    let spying = before_git(&ann, "rev-list", &meanwhile);
    let spied_on = |command: &str| {
        let script = format!(": >~/meanwhile && {spying} git-runnrr {command}");
        let shown = ann.sh(&script).ok();
        assert_eq!(ann.sh("sort -u ~/meanwhile").ok(), "0\n", "{command}");
        shown
    };

    let described = spied_on("describe 1");
    assert!(described.contains("Second") && !described.contains("First"));
    ann.sh("rm .git/runnrr/index-*").ok();
    assert_has(&spied_on("report"), &["**bob**: edited TICKET-001"]);
}

#[test]
fn a_commit_that_gc_has_taken_makes_nobody_wait_for_the_history() {
    let repo = Repo::new();
    repo.git("commit -q --allow-empty -m First -m 'Ticket: TICKET-001'");
    run_all(&repo, &["create One", "describe 1", "history 1"]);
    repo.git("commit -q --allow-empty --amend -m Second -m 'Ticket: TICKET-001'");
    repo.git("reflog expire --expire=now --all && git gc -q --prune=now");

    let path = repo.sh("ls .git/runnrr/index-*history.sqlite").ok();
    let filling = rusqlite::Connection::open(repo.dir.join(path.trim())).unwrap();
    filling.execute_batch("BEGIN IMMEDIATE").unwrap();
    let described = repo.sh(&format!("{IN_TIME} describe 1")).ok();
    assert!(described.contains("Second") && !described.contains("First"));
}

#[test]
fn what_head_lacks_is_asked_once_while_branches_move() {
    let repo = Repo::new();
    run_all(&repo, &["create One", "create Two --blocked-by 1"]);
    repo.git("worktree add -q -b side ../other");
    let other = repo.beside("other");
    other.git("commit -q --allow-empty -m Work -m 'Ticket: TICKET-001'");
    run_all(&other, &["start 1", "done 1", "describe 1"]);

    let meanwhile = format!(
        "echo >>~/asked; [ $(wc -l <~/asked) -gt 5 ] || (cd '{}' && unset GIT_DIR GIT_WORK_TREE && \
        git commit -q --allow-empty -m More && {IN_TIME} describe 1)",
        other.dir.display()
    );
    let spying = before_git(&repo, "rev-list", &meanwhile);
    let started = repo.sh(&format!("{spying} git-runnrr start 2"));
    assert_has(&started.stderr, &["HEAD lacks 1 commit"]);
    assert_eq!(other.git("log -1 --format=%s"), "More");
    assert_eq!(repo.sh("cat ~/asked").ok(), "\n");
}

#[test]
fn those_who_start_together_read_the_code_once() {
    let repo = Repo::new();
    repo.git("commit -q --allow-empty -m Work -m 'Ticket: TICKET-001'");
    run_all(&repo, &["create One", "index rebuild"]);

    let spying = before_git(&repo, "--grep", "echo >>~/asked; sleep 1");
    in_parallel(4, |_| {
        let described = repo.sh(&format!("{spying} git-runnrr describe 1")).ok();
        assert_has(&described, &["Work"]);
    });
    assert_eq!(repo.sh("cat ~/asked").ok(), "\n");
}

#[test]
fn a_write_that_lands_while_the_code_is_hashed_is_not_lost() {
    let (other, repo) = with_worktree(&["create One --criterion 'cli: `true`'", "start 1"]);
    let write = format!(
        "cd '{}' && env -i PATH=\"$PATH\" HOME=\"$HOME\" {IN_TIME} log 1 Meanwhile >&2; cat",
        other.dir.display()
    );
    repo.write("../filter", write);
    repo.write(".gitattributes", "slow filter=slow\n");
    repo.write("slow", "text");
    repo.git("config filter.slow.clean 'sh ../filter'");

    run_all(&repo, &["done 1 --trust", "verify"]);
    assert!(messages(&repo, "1").contains(&"Meanwhile".to_owned()));
}

#[test]
fn readers_beside_writers_always_see_one_whole_state() {
    let (other, repo) = with_worktree(&["create One"]);
    in_parallel(6, |number| {
        let place = [&repo, &other][number % 2];
        for round in 0..15 {
            if number < 2 {
                let id = answer(place, &format!("create T{number}x{round}"))["ticket"]["id"].take();
                run_all(place, &[&format!("start {id}"), &format!("done {id}")]);
                continue;
            }
            for command in [
                "next",
                "list",
                "report",
                ["index rebuild", "exec"][usize::from(round % 5 > 0)],
            ] {
                let outcome = place.run(command);
                assert!(
                    outcome.code == 0 && !outcome.stderr.contains("warning"),
                    "{command}: {outcome:#?}"
                );
            }
        }
    });
    assert_eq!(answer(&repo, "list --status done")["total"], 30);
    assert_eq!(
        answer(&repo, "verify")["commits"],
        92,
        "no reader took a file in passing for an edit"
    );
}

/// Bob pushes first, so many times, whenever Ann does.
fn outrun(ann: &Repo, bob: &Repo, times: usize) {
    let hook = format!(
        "#!/bin/sh\ncat >/dev/null\n[ -e ~/inner ] && exit\necho >>~/races\n[ $(wc -l <~/races) -gt {times} ] && exit\n\
        touch ~/inner; cd '{}'; env -i PATH=\"$PATH\" HOME=\"$HOME\" git-runnrr log 2 Busy --sync >/dev/null; rm ~/inner\n",
        bob.dir.display()
    );
    server(ann).write("hooks/pre-receive", hook);
    server(ann).sh("chmod +x hooks/pre-receive").ok();
}

#[test]
fn a_lost_merge_is_made_again() {
    for command in ["sync", "start 1 --sync"] {
        let (ann, bob) = team(&["create One", "create Two"]);
        outrun(&ann, &bob, 4);
        run_all(&ann, &["log 1 Ours", command, "verify"]);
        assert_eq!(server(&ann).git("rev-list --count --merges runnrr"), "1");
        assert_eq!(
            ann.git("rev-parse runnrr"),
            server(&ann).git("rev-parse runnrr")
        );
        assert_eq!(messages(&ann, "2").len(), 4);
    }
}

#[test]
fn a_sync_that_keeps_losing_ends_and_has_still_received() {
    let (ann, bob) = team(&["create One", "create Two"]);
    outrun(&ann, &bob, 100);
    ann.git("config runnrr.syncTimeout 1ms");
    run_all(&ann, &["log 1 Ours"]);
    assert_has(
        &ann.run("sync").refused(),
        &["kept pushing first", "Your work is safe"],
    );
    assert_eq!(messages(&ann, "2").len(), 2);
    assert_eq!(messages(&ann, "1"), ["Ours"]);
}

#[test]
fn a_long_wait_says_so() {
    let (ann, _) = team(&["create One"]);
    let hook = "#!/bin/sh\nfor _ in $(seq 600); do [ -s ~/said ] && exit; sleep 0.1; done\n";
    server(&ann).write("hooks/pre-receive", hook);
    server(&ann).sh("chmod +x hooks/pre-receive").ok();
    ann.sh("git-runnrr log 1 Slow --sync 2>~/said").ok();
    assert_has(&ann.sh("cat ~/said").ok(), &["Still syncing: 'origin'"]);
}
