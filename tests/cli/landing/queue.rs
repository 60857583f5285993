//! `run --queue --land`.

use super::*;

fn calls(repo: &Repo, id: &str) -> usize {
    repo.read("../calls")
        .matches(&format!("execute {id}"))
        .count()
}

#[test]
fn a_plan_reaches_the_target_and_only_what_needs_judgement_waits() {
    let repo = protected("--setup 'echo $PWD >>~/set-up'");
    let arms = "execute:guarded) touch guarded; echo >>check.sh ;;\n\
        execute:after) test -e first && touch after ;;\nexecute:*) touch $RUNNRR_TASK ;;";
    set_worker(&repo, "worker", arms);
    create(&repo, "first", "");
    create(&repo, "after", "--blocked-by 1");
    create(&repo, "guarded", "");
    create(&repo, "unpaid", "--blocked-by 3");
    repo.sh("git switch -qc mine && touch mine && git add -A && git commit -qm Mine")
        .ok();

    let outcome = repo.run("run --queue --land");
    insta::assert_snapshot!(repo.filtered(&outcome.ok()), @r"
    Landed on main
      TICKET-001  [HASH]  first
      TICKET-002  [HASH]  after

    Waiting
      TICKET-003  guarded
        protected: It changes check.sh.
        `git runnrr review TICKET-003` shows it, and --approve or --changes TEXT decides.
    ");
    assert_eq!(files(&repo, "main"), "after first");
    assert_eq!(calls(&repo, "TICKET-004"), 0);
    assert_has(&repo.read("../set-up"), &["project.worktrees/TICKET-002"]);

    repo.run("review 3 --approve").ok();
    assert_eq!(fates(&repo.json("run --queue --land")), "3 4 / /");
    assert_always_green(&repo);
}

#[test]
fn a_conflict_goes_back_to_a_worker_with_the_target_merged_in() {
    let repo = protected("");
    let settle = "execute:Other*) cp shared ~/seen; grep -v '^[<=>]' ~/seen >shared ;;";
    set_worker(
        &repo,
        "worker",
        &format!("{settle}\nexecute:*) touch $RUNNRR_TASK; echo $RUNNRR_TASK >shared ;;"),
    );
    create(&repo, "one", "");
    create(&repo, "two", "");
    assert_eq!(repo.run("run --queue").ok(), "Submitted 2 tickets.\n");

    assert_eq!(fates(&repo.json("run --queue --land")), "1 2 / /");
    assert_has(&repo.read("../seen"), &["<<<<<<<", "one", "two"]);
    assert_eq!(repo.read("shared"), "two\none\n");
    let prompt = repo.read("../prompt-TICKET-002-execute");
    assert_eq!(
        prompt.lines().nth(2),
        Some("    It conflicts with main in shared.")
    );
    assert_eq!(calls(&repo, "TICKET-002"), 2);
    assert_always_green(&repo);
}

#[test]
fn a_worker_that_never_mends_it_gets_a_limited_number_of_tries() {
    for (script, cause) in [
        (
            "echo $RUNNRR_TASK >shared",
            "The conflicts in shared are not settled.",
        ),
        ("", "`sh check.sh` exited with 1"),
    ] {
        let repo = protected("");
        set_worker(
            &repo,
            "worker",
            &format!("execute:Other*) ;;\nexecute:*) touch $RUNNRR_TASK; {script} ;;"),
        );
        create(&repo, "left", "");
        create(&repo, "right", "");
        repo.sh("git config runnrr.returnLimit 2 && git runnrr run --queue")
            .ok();

        let ran = repo.json("run --queue --land");
        assert_eq!(
            (fates(&ran).as_str(), &ran["status"]),
            ("1 / 2 /", &json!("error"))
        );
        assert_eq!(calls(&repo, "TICKET-002"), 3);
        let blocked = ticket(&repo, "2");
        assert_has(
            blocked["blocked_reason"].as_str().unwrap(),
            &["did not land in 3 tries", cause],
        );
        assert_eq!(files(&repo, "main"), "left");
        assert_always_green(&repo);
    }
}

#[test]
fn a_failures_output_and_a_leads_words_lead_the_next_prompt() {
    let repo = protected("");
    let mend = "execute:mine) touch mine; if [ -e left ]; then rm -f right; date +%N >mine; else touch right; fi ;;";
    set_worker(
        &repo,
        "worker",
        &format!("{mend}\nexecute:*) touch $RUNNRR_TASK ;;\nverify:*) echo OK ;;"),
    );
    create(&repo, "left", "");
    create(&repo, "mine", "");
    let top = || {
        Vec::from_iter(
            repo.read("../prompt-TICKET-002-execute")
                .lines()
                .take(5)
                .map(str::to_owned),
        )
        .join("\n")
    };
    repo.run("run --queue").ok();
    repo.run("land --all").refused();

    repo.run("run --queue").ok();
    assert_has(
        &top(),
        &[
            "This ticket was returned",
            "left and right do not go together",
        ],
    );

    repo.run("review 2 --changes 'Say why in a comment.'").ok();
    assert_eq!(fates(&repo.json("run --queue --land")), "2 / /");
    assert_has(&top(), &["Say why in a comment."]);
}

#[test]
fn a_broken_target_stops_the_queue_and_blocks_no_ticket() {
    let repo = protected("");
    set_worker(&repo, "worker", "execute:*) touch $RUNNRR_TASK ;;");
    create(&repo, "one", "");
    create(&repo, "two", "");
    repo.sh("touch bad && git add -A && git commit -qm Break")
        .ok();

    assert_eq!(repo.json("run --queue --land")["cause"], "TARGET_BROKEN");
    assert_eq!(repo.json("list --status todo")["total"], 2);
    assert_eq!(calls(&repo, "TICKET-002"), 0);

    repo.sh("git rm -q bad && git commit -qm Project").ok();
    assert_eq!(fates(&repo.json("run --queue --land")), "1 2 / /");
}

#[test]
fn without_a_policy_it_lands_on_the_current_branch() {
    let repo = project();
    set_worker(&repo, "worker", "execute:*) touch $RUNNRR_TASK ;;");
    create(&repo, "one", "");
    create(&repo, "two", "--blocked-by 1");
    assert_eq!(fates(&repo.json("run --queue --land --jobs 2")), "1 2 / /");
    assert_eq!(files(&repo, "main"), "one two");
}

#[test]
fn two_clones_carry_one_plan_to_the_server() {
    let (ann, bob) = two_clones();
    set_worker(&ann, "worker", "execute:*) touch $RUNNRR_TASK ;;");
    for number in 1..=6 {
        let options = if number > 3 {
            format!("--blocked-by {}", number - 3)
        } else {
            String::new()
        };
        create(&ann, &format!("f{number}"), &options);
    }
    std::thread::scope(|threads| {
        for clone in [&ann, &bob] {
            threads.spawn(|| clone.run("run --queue --land --jobs 2 --trust").ok());
        }
    });

    let server = ann.beside("server.git");
    assert_eq!(files(&server, "main"), "f1 f2 f3 f4 f5 f6");
    assert_eq!(
        server
            .git("log --first-parent --format=%s main")
            .lines()
            .count(),
        8
    );
    assert_always_green(&server);
}

#[test]
fn a_conflict_without_markers_is_not_settled_by_leaving_it_alone() {
    for script in [
        r"printf 'A\0%s' $RUNNRR_TASK >shared",
        "[ $RUNNRR_TASK = one ] && rm shared || echo two >shared",
    ] {
        let repo = protected("");
        set_worker(
            &repo,
            "worker",
            &format!(
                "execute:Other*) [ ! -e ~/able ] || echo 'KEEP: shared' ;;\nexecute:*) touch $RUNNRR_TASK; {script} ;;"
            ),
        );
        create(&repo, "one", "");
        create(&repo, "two", "");
        repo.run("run --queue").ok();
        assert_eq!(
            fates(&repo.json("run --queue --land")),
            "1 / 2 /",
            "{script}"
        );

        repo.sh("touch ~/able && git runnrr move 2 todo").ok();
        assert_eq!(fates(&repo.json("run --queue --land")), "2 / /", "{script}");
    }
}

#[test]
fn a_change_that_a_lead_turned_down_waits_however_often_it_comes_round() {
    let repo = protected("");
    let arms = "execute:*) if [ ! -e one ]; then touch one; elif [ -e bad ]; then rm bad; else touch bad; fi ;;";
    set_worker(&repo, "worker", &format!("{arms}\nverify:*) echo OK ;;"));
    create(&repo, "one", "");
    repo.sh("git runnrr run --queue && git runnrr review 1 --changes 'Do not ship this.'")
        .ok();

    assert_eq!(fates(&repo.json("run --queue --land")), "/ / 1");
    assert_has(
        &repo.read("../prompt-TICKET-001-execute"),
        &["    Do not ship this.\n    A check is not met"],
    );
}

#[test]
fn what_is_no_tickets_fault_blocks_none() {
    let refusing = "printf '#!/bin/sh\\n[ $1 = refs/heads/runnrr ]\\n' >../server.git/hooks/update; chmod +x ../server.git/hooks/update";
    for (script, cause) in [
        ("git runnrr protect --setup false", "TARGET_BROKEN"),
        (
            "git branch gone && git runnrr protect --via local --into gone && git branch -D gone",
            "NOT_FOUND",
        ),
        (refusing, "PUSH_REFUSED"),
    ] {
        let (repo, _) = two_clones();
        set_worker(&repo, "worker", "execute:*) touch $RUNNRR_TASK ;;");
        create(&repo, "one", "");
        create(&repo, "two", "");
        repo.sh(script).ok();
        assert_eq!(repo.json("run --queue")["cause"], cause);
        assert_eq!(repo.json("list --status todo")["total"], 2);
    }
}

#[test]
fn a_returned_ticket_whose_branch_a_person_still_has_stays_in_the_queue() {
    let repo = protected("");
    set_worker(
        &repo,
        "worker",
        "execute:*) echo more >one ;;\nverify:*) echo OK ;;",
    );
    let worktree = submit(&repo, "one", "");
    repo.run("review 1 --changes More").ok();

    assert_has(
        &repo.run("run --queue").refused(),
        &["Switch away from ticket/TICKET-001"],
    );
    worktree.git("switch -q --detach");
    assert_eq!(fates(&repo.json("run --queue --land")), "1 / /");
}
