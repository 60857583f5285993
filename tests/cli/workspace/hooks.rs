//! The hooks, through real `git commit` and `git push`.

use serde_json::json;

use super::*;
use crate::sandbox::Outcome;

fn commit(repo: &Repo, message: &str) -> Outcome {
    repo.sh(&format!("git commit -q --allow-empty -m '{message}'"))
}

fn script(repo: &Repo, path: &str, text: &str) {
    repo.write(path, text);
    repo.sh(&format!("chmod +x {path}")).ok();
}

fn with_remote(repo: Repo) -> Repo {
    repo.sh("git init -q --bare ../origin && git remote add origin ../origin")
        .ok();
    repo
}

fn without_binary(repo: &Repo) -> Repo {
    let path = std::env::var("PATH").unwrap();
    let others = path
        .split(':')
        .filter(|folder| !std::path::Path::new(folder).join("git-runnrr").exists());
    repo.with_env("PATH", &others.collect::<Vec<_>>().join(":"))
}

const CLOSE_RAW: &str = "mkdir -p tickets/done && git mv tickets/todo/TICKET-001.md tickets/done/";

#[test]
fn a_commit_is_refused_while_a_ticket_is_in_done_with_an_open_criterion() {
    let repo = with_ticket();
    repo.sh(&format!("mv {TODO} {DONE}")).ok();
    let place = place(&repo, DONE, "First");
    assert_has(
        &commit(&repo, "Code").refused(),
        &[&place, "1. [ ] First", "git runnrr restore TICKET-001"],
    );
    assert_eq!(repo.git("log --format=%s"), "Start");
    repo.write(DONE, repo.read(DONE).replace("[ ]", "[x]"));
    repo.sh("echo a >code && git add code && git commit -qm Code code")
        .ok();
    assert_eq!(
        (subject(&repo).as_str(), repo.git("ls-files").as_str()),
        ("TICKET-001: todo -> done: Login", "code")
    );
    repo.replace(DONE, "[x] Second", "[ ] Second");
    assert_has(&commit(&repo, "More").refused(), &["2. [ ] Second"]);
}

#[test]
fn a_commit_is_refused_while_an_accepted_decision_is_changed_or_gone() {
    let repo = with_decision();
    for damage in [
        format!("echo More >>{ADR}"),
        format!("rm {ADR}"),
        format!("mv {ADR} .runnrr/adrs/old.md"),
        format!(": >{ADR}"),
    ] {
        repo.sh(&damage).ok();
        for _ in ["at first", "and again"] {
            assert_has(
                &commit(&repo, "Code").refused(),
                &[&format!("error: {ADR}:"), "git runnrr restore ADR-001"],
            );
        }
        repo.run("restore ADR-001").ok();
        commit(&repo, "Code").ok();
    }
}

#[test]
fn each_objection_is_told_once() {
    let repo = with_decision();
    repo.replace(ADR, "cookies", "tokens");
    repo.replace(TODO, "status: todo", "status: done");
    let told = commit(&repo, "Code").refused();
    assert_eq!(
        [TODO, ADR, "error:", "warning:"].map(|part| told.matches(part).count()),
        [1, 1, 2, 0],
        "{told}"
    );
}

#[test]
fn other_trouble_in_the_folder_only_warns() {
    let repo = with_decision();
    repo.replace(TODO, "title: Login", "title: a: b");
    let outcome = commit(&repo, "Code");
    assert_has(
        &outcome.stderr,
        &[&format!("warning: {}", place(&repo, TODO, "title"))],
    );
    outcome.ok();
    // A lawful edit of a frozen ADR, which cannot be recorded just now.
    repo.git("worktree add -q ../raw runnrr");
    repo.replace(ADR, "linked_tickets: []", "linked_tickets: [TICKET-001]");
    commit(&repo, "Code").ok();
    for loss in [
        "git clean -qfdx",
        "git worktree remove ../raw && git branch -qD runnrr",
    ] {
        repo.sh(loss).ok();
        assert_eq!(commit(&repo, "Code").code, 0, "{loss}");
    }
}

#[test]
fn on_the_branch_itself_staged_changes_meet_every_rule() {
    let repo = with_decision();
    repo.sh("git runnrr log 1 Note && git worktree add -q ../raw runnrr")
        .ok();
    let raw = repo.beside("raw");
    let file = "tickets/todo/TICKET-001.md";
    let without = |text: &str| format!("grep -v {text} {file} >../new && mv ../new {file}");
    for (change, complaint) in [
        (CLOSE_RAW.to_owned(), "Acceptance criteria incomplete"),
        ("echo More >>adrs/ADR-001.md".to_owned(), "frozen"),
        ("git rm -q adrs/ADR-001.md".to_owned(), "frozen"),
        (format!("git rm -q {file}"), "was deleted"),
        (without("') Note'"), "only grows"),
        (without("First"), "not noted under `dropped`"),
        (
            format!("mkdir -p tickets/blocked && git mv {file} tickets/blocked/"),
            "Cannot transition",
        ),
        (format!("echo '<<<<<<< x' >>{file}"), "conflict marker"),
    ] {
        assert_has(
            &raw.sh(&format!("{change} && git commit -qam Edit"))
                .refused(),
            &[".md:", complaint, "git restore"],
        );
        raw.git("reset -q --hard");
    }
    raw.replace(file, "people", "members");
    raw.sh("git add . && echo Unstaged >>adrs/ADR-001.md && git commit -qm Edit")
        .ok();
    assert_eq!(ticket(&repo, "1")["goal_text"], "Let members in.");
}

#[test]
fn a_message_closes_only_a_ticket_whose_criteria_are_met() {
    let repo = with_ticket();
    repo.run("create Easy").ok();
    for trailer in ["Closes: TICKET-001", "closes: ticket-2, ticket-1."] {
        let told = commit(&repo, &format!("Code\n\n{trailer}")).refused();
        assert_has(
            &told,
            &[
                &place(&repo, TODO, "First"),
                "git runnrr check TICKET-001 1 2",
            ],
        );
    }
    for trailer in [
        "Refs: TICKET-001",
        "Closes: #1",
        "# Closes: TICKET-001",
        "Closes: TICKET-002",
        "Closes: TICKET-404",
    ] {
        assert_eq!(
            commit(&repo, &format!("Code\n\n{trailer}")).code,
            0,
            "{trailer}"
        );
    }
    repo.run("waive 1 1 Why").ok();
    repo.replace(TODO, "[ ] Second", "[x] Second");
    commit(&repo, "Code\n\nCloses: TICKET-001").ok();
}

#[test]
fn a_push_is_refused_while_it_would_publish_a_broken_rule() {
    let repo = with_remote(with_ticket());
    repo.git("push -q origin runnrr");
    let published = tip(&repo);
    tamper(&repo, CLOSE_RAW);
    for refs in [
        "runnrr",
        "main runnrr",
        "runnrr:elsewhere",
        &format!("{}:refs/heads/runnrr", tip(&repo)),
    ] {
        let told = repo.sh(&format!("git push -q origin {refs}")).refused();
        assert_has(
            &told,
            &[
                &tip(&repo)[..8],
                "tickets/done/TICKET-001.md:",
                "git runnrr verify --repair",
            ],
        );
    }
    assert_eq!(
        repo.git("-C ../origin for-each-ref --format='%(objectname)'"),
        published
    );
    repo.git("push -q origin main");
    repo.run("verify").refused();
    repo.sh("git runnrr verify --repair && git push -q origin runnrr && git runnrr verify")
        .ok();
}

#[test]
fn an_earlier_hook_in_another_language_keeps_its_arguments_stdin_and_say() {
    let repo = with_remote(Repo::plain());
    let perl = "#!/usr/bin/env perl\nopen my $seen, '>>', '../seen'; my ($name) = $0 =~ m{([^/]+)$};\n\
        print $seen \"$name @ARGV\\n\", <STDIN>; exit(-e '../veto' ? 7 : 0);\n";
    for name in ["pre-commit", "commit-msg", "pre-push"] {
        script(&repo, &format!(".git/hooks/{name}"), perl);
    }
    repo.sh("git runnrr init && git runnrr init && git runnrr create Login --criterion Works")
        .ok();
    commit(&repo, "Code").ok();
    repo.git("push -q origin main");
    let line = format!(
        "refs/heads/main {} refs/heads/main {}",
        repo.git("rev-parse HEAD"),
        "0".repeat(40)
    );
    assert_eq!(
        repo.read("../seen"),
        format!("pre-commit \ncommit-msg .git/COMMIT_EDITMSG\npre-push origin ../origin\n{line}\n")
    );
    tamper(&repo, CLOSE_RAW);
    assert_has(
        &repo.sh("git push -q origin runnrr").refused(),
        &["breaks the rules"],
    );
    repo.write("../veto", "");
    commit(&repo, "Code").refused();
    for name in ["pre-commit", "commit-msg", "pre-push"] {
        assert_eq!(repo.sh(&format!(".git/hooks/{name}")).code, 7);
    }
}

#[test]
fn earlier_hooks_that_are_links_or_use_their_neighbours_still_run_and_come_back() {
    let repo = Repo::plain();
    script(
        &repo,
        ".git/hooks/pre-commit",
        "#!/bin/sh\n. \"$(dirname \"$0\")/shared.sh\"\n",
    );
    repo.write(".git/hooks/shared.sh", "basename \"$0\" >>../seen\n");
    repo.write(".git/hooks/pre-push", "not executable, so switched off");
    repo.sh("ln -s pre-commit .git/hooks/commit-msg").ok();
    let snapshot = || {
        repo.sh("ls -d .git/hooks*; ls -AF .git/hooks; cksum .git/hooks/* .git/config")
            .ok()
    };
    let before = snapshot();
    repo.run("init").ok();
    commit(&repo, "Code").ok();
    assert_eq!(repo.read("../seen"), "pre-commit\ncommit-msg\n");
    repo.sh(".git/hooks/pre-push").ok();
    repo.sh("git runnrr hooks uninstall && git runnrr hooks uninstall")
        .ok();
    assert_eq!(snapshot(), before);
}

#[test]
fn lines_added_to_our_script_are_not_lost() {
    for command in ["install", "uninstall"] {
        let repo = Repo::new();
        repo.replace(
            ".git/hooks/pre-commit",
            "earlier=",
            "make lint || exit\nearlier=",
        );
        assert_has(
            &repo.run(&format!("hooks {command}")).ok(),
            &["pre-commit.edited"],
        );
        assert_has(&repo.read(".git/hooks/pre-commit.edited"), &["make lint"]);
    }
}

#[test]
fn without_the_binary_they_warn_and_let_git_go_on() {
    let repo = without_binary(&with_remote(with_ticket()));
    let outcome = repo.sh(
        "git commit -q --allow-empty -m 'Closes: TICKET-001' && git push -q origin main runnrr",
    );
    assert_has(
        &outcome.stderr,
        &[
            "its pre-commit hook did not run",
            "its commit-msg hook did not run",
            "its pre-push hook did not run",
        ],
    );
    outcome.ok();
    assert_eq!(repo.json("hooks status")["on_path"], false);
}

#[test]
fn they_guard_linked_worktrees_and_can_be_left_out() {
    let repo = with_ticket();
    repo.sh("git worktree add -q ../other && git -C ../other runnrr list")
        .ok();
    let other = repo.beside("other");
    other.sh(&format!("mv {TODO} {DONE}")).ok();
    commit(&other, "Code").refused();
    commit(&repo, "Code").ok();
    repo.sh("git runnrr hooks uninstall && git runnrr init --no-hooks")
        .ok();
    commit(&other, "Code").ok();
    assert_eq!(repo.json("hooks status")["hooks"][0]["installed"], false);
}

#[test]
fn with_another_hooks_folder_we_print_lines_that_work() {
    for (scope, folder, name) in [
        ("--local", ".husky/_", "husky"),
        ("--global", "../shared-hooks", "folder"),
    ] {
        let repo = Repo::plain();
        repo.git(&format!("config {scope} core.hooksPath {folder}"));
        let hooks = &repo.json("init")["hooks"];
        assert_eq!(
            json!([hooks["manager"]["name"], hooks["hooks"][0]["installed"]]),
            json!([name, false])
        );
        assert_eq!(repo.git("config core.hooksPath"), folder);
        assert!(!exists(&repo, ".git/hooks/pre-commit") && !exists(&repo, folder));
        let line = hooks["instructions"]
            .as_str()
            .unwrap()
            .lines()
            .find(|line| line.contains("hook commit-msg"))
            .unwrap();
        script(
            &repo,
            &format!("{folder}/commit-msg"),
            &format!("#!/bin/sh\n{line}\ntrue\n"),
        );
        repo.run("create Login --criterion Works").ok();
        commit(&repo, "Closes: TICKET-001").refused();
        commit(&without_binary(&repo), "Closes: TICKET-001").ok();
    }
}

#[test]
fn lefthook_and_pre_commit_stay_in_charge() {
    for (mark, name, file) in [
        ("call_lefthook run pre-commit", "lefthook", "lefthook.yml"),
        (
            "# File generated by pre-commit: https://pre-commit.com",
            "pre-commit",
            ".pre-commit-config.yaml",
        ),
    ] {
        let repo = Repo::plain();
        let theirs = format!("#!/bin/sh\n{mark}\n");
        script(&repo, ".git/hooks/pre-commit", &theirs);
        let hooks = &repo.json("init")["hooks"];
        assert_eq!(
            (
                &hooks["manager"]["name"],
                repo.read(".git/hooks/pre-commit")
            ),
            (&json!(name), theirs)
        );
        let instructions = hooks["instructions"].as_str().unwrap();
        assert_has(
            instructions,
            &[file, "hook pre-commit", "hook commit-msg", "hook pre-push"],
        );
        repo.write(file, instructions);
        assert_eq!(repo.json("hooks status")["instructions"], Value::Null);
    }
}

#[test]
fn the_pre_commit_framework_tells_of_a_push_through_variables() {
    let repo = with_ticket();
    let framework = repo
        .with_env("PRE_COMMIT_LOCAL_BRANCH", "refs/heads/runnrr")
        .with_env("PRE_COMMIT_REMOTE_BRANCH", "refs/heads/runnrr");
    let mut shipped = include_str!("../../../.pre-commit-hooks.yaml")
        .lines()
        .filter_map(|line| line.strip_prefix("  entry: "));
    let entry = shipped.find(|entry| entry.contains("pre-push")).unwrap();
    framework.sh(entry).ok();
    tamper(&repo, CLOSE_RAW);
    assert_has(&framework.sh(entry).refused(), &["breaks the rules"]);
    without_binary(&framework).sh(entry).ok();
}

#[test]
fn a_guard_that_cannot_read_the_updates_does_not_pass_them() {
    let repo = Repo::new();
    for hook in ["pre-push", "pre-receive"] {
        // A folder can be opened, but not read.
        assert_has(
            &repo.sh(&format!("git-runnrr hook {hook} <.")).refused(),
            &["stdin"],
        );
    }
}
