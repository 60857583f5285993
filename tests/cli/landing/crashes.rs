//! `kill -9` at each step of `land`. A step is a git command or a check that it starts.
//!
//! `RUNNRR_EVERY_KILL=1` tries each step, and otherwise every seventh is tried.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use super::*;

/// Stands in for git, and kills the landing's process group just before or just after the chosen call.
const GIT: &str = r#"#!/bin/sh
echo >>~/steps
step=$(wc -l <~/steps)
group=$(cat ~/group)
[ "$KILL" != "before $step" ] || { kill -9 -$group; exit 1; }
PATH=${PATH#*:} git "$@"
code=$?
[ "$KILL" != "after $step" ] || kill -9 -$group
exit $code
"#;

/// Whether the landing was killed.
fn land_with_a_kill(repo: &Repo, kill: &str) -> bool {
    repo.write("../shim/git", GIT);
    let script = "chmod +x ~/shim/git; : >~/steps; echo $$ >~/group; PATH=~/shim:$PATH exec git-runnrr land --all";
    let mut command = repo.with_env("KILL", kill).command("sh");
    command
        .args(["-c", script])
        .process_group(0)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command.status().unwrap().code().is_none()
}

/// `target` is the repository that has the target. Ticket 2 fails on top of ticket 1.
fn kill_at_each_step(repo: &Repo, target: &Repo) {
    for name in ["left", "right", "three"] {
        submit(repo, name, "");
    }
    let home = repo.beside("");
    let saved = tempfile::tempdir().unwrap();
    let saved = saved.path().display();
    home.sh(&format!("cp -a . {saved}/home")).ok();

    let stride = if std::env::var_os("RUNNRR_EVERY_KILL").is_some() {
        1
    } else {
        7
    };
    let mut kills = 0;
    for moment in (0..).step_by(stride) {
        let kill = format!("{} {}", ["before", "after"][moment % 2], moment / 2 + 1);
        home.sh(&format!(
            "find . -mindepth 1 -delete; cp -a {saved}/home/. ."
        ))
        .ok();
        if !land_with_a_kill(repo, &kill) {
            break;
        }
        kills += 1;

        let again = repo.json("land --all");
        let told = format!("killed {kill}, and then: {again:#}");
        let log = target.git("log --first-parent --format=%s main");
        assert_eq!(log, "three\nleft\nProject\nStart", "{told}");
        let standings = json!(["1", "2", "3"].map(|id| standing(repo, id)));
        assert_eq!(
            standings,
            json!([["done", null], ["todo", "returned"], ["done", null]]),
            "{told}"
        );
        assert_eq!(
            repo.git("branch --format='%(refname:short)' --list 'ticket/*'"),
            "ticket/TICKET-002",
            "{told}"
        );
        assert_eq!(files(repo, "ticket/TICKET-002"), "right", "{told}");
        assert_eq!(repo.git("status --porcelain"), "", "{told}");
        assert_eq!(repo.json("inbox")["count"], 0, "{told}");
        assert_always_green(target);
    }
    println!("{kills} kills");
    assert!(kills > 10);
}

#[test]
fn the_next_landing_finishes_one_that_was_killed() {
    let repo = protected("--method squash");
    kill_at_each_step(&repo, &repo);
}

#[test]
fn the_next_landing_finishes_one_that_was_killed_while_it_pushed() {
    let (repo, _) = two_clones();
    repo.run("protect --method squash").ok();
    kill_at_each_step(&repo, &repo.beside("server.git"));
}
