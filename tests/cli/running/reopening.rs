//! A ticket that is reopened reaches a worker again, and one that was only put aside does not.

use super::*;

/// Keeps each prompt that it executes.
const KEEPER: &str = r#"execute:*) cat "$1" >>~/prompts ;;"#;

fn executions(repo: &Repo) -> usize {
    calls(repo).matches("execute").count()
}

#[test]
fn a_reopened_ticket_reaches_a_worker_with_the_reason_whatever_is_ticked() {
    for boxes in [
        "",
        "--criterion Works",
        "--task Build --criterion Works",
        "--task 'cli: true'",
    ] {
        let repo = with_worker(KEEPER);
        repo.sh(&format!(
            "git runnrr create Login {boxes} && git runnrr run --queue --trust"
        ))
        .ok();
        calls(&repo);
        take(&repo, "prompts");

        repo.agent("lead")
            .run("move 1 todo --reason 'It forgets the user'")
            .ok();
        assert_eq!(
            repo.json("run --queue --dry-run")["would_run"][0]["text"],
            "Login",
            "{boxes}"
        );
        repo.run("run --queue").ok();

        assert_eq!(calls(&repo), "execute Login, verify Login", "{boxes}");
        let prompt = take(&repo, "prompts");
        assert_has(
            &prompt,
            &["# Background, , ## Why this ticket was reopened, , lead: Moved to todo: It forgets"],
        );
        assert_eq!(ticket(&repo, "1")["status"], "done");
    }
}

#[test]
fn every_route_of_reopening_counts() {
    let by_hand = "mkdir -p .runnrr/tickets/todo && mv $(find .runnrr/tickets/done -name '*001.md') .runnrr/tickets/todo/";
    let elsewhere = "git init -q --bare ../origin && git remote add origin ../origin && git push -q origin main \
        && git runnrr sync && git clone -q ../origin ../other \
        && (cd ../other && git runnrr init && git runnrr move 1 todo && git runnrr sync) && git runnrr sync";
    let routes = [
        "git runnrr move 1 todo",
        "git runnrr undo",
        "git runnrr start 1",
        by_hand,
        elsewhere,
    ];

    for route in routes {
        let repo = with_worker("");
        repo.sh("git runnrr create Login && git runnrr run 1 --all")
            .ok();
        assert_eq!(executions(&repo), 1);

        repo.sh(&format!("{route} && git runnrr run 1 --all")).ok();
        assert_eq!(executions(&repo), 1, "{route}");
    }
}

#[test]
fn a_task_that_a_worker_does_after_the_reopening_answers_it() {
    let repo = with_worker(KEEPER);
    repo.sh("git runnrr create Login --task Build && git runnrr run 1 --all")
        .ok();
    calls(&repo);

    repo.run("move 1 todo --reason 'It needs a test'").ok();
    repo.replace(
        ".runnrr/tickets/todo/TICKET-001.md",
        "- [x] Build\n",
        "- [x] Build\n- [ ] Test\n",
    );
    repo.sh("git runnrr run 1 && git runnrr run 1").ok();

    assert_eq!(calls(&repo), "execute Test, verify Test");
    assert_has(&take(&repo, "prompts"), &["Why this ticket was reopened"]);
    assert_eq!(ticket(&repo, "1")["status"], "done");
}

#[test]
fn a_ticket_that_was_only_put_aside_does_not_pay_for_its_worker_twice() {
    let repo = with_worker("");
    repo.run("create Login --criterion 'cli: `true`'").ok();
    parked(repo.run("run --queue"));
    repo.run("runs 1 --cancel").ok();
    assert_eq!(executions(&repo), 1);

    repo.sh("git runnrr log 1 'Looked at it' && git runnrr start 1 && git runnrr release 1 --reason Later").ok();
    repo.sh(
        "git runnrr move 1 backlog && git runnrr move 1 todo && git runnrr run --queue --trust",
    )
    .ok();

    assert_eq!(executions(&repo), 0);
    assert_eq!(ticket(&repo, "1")["status"], "done");
}

#[test]
fn a_log_entry_is_no_record_of_work_and_a_failed_run_voids_one() {
    let repo = with_worker("");
    repo.run("create Login --criterion 'cli: `test -f login`'")
        .ok();
    repo.run("log 1 'A worker has worked on the whole ticket, in RUN-9.'")
        .ok();

    for _ in 0..2 {
        repo.run("run 1 --all --trust").refused();
        assert_eq!(executions(&repo), 1);
    }
}

#[test]
fn work_in_one_clone_does_not_answer_a_reopening_in_another() {
    let repo = with_worker("");
    repo.sh("git init -q --bare ../origin && git remote add origin ../origin && git push -q origin main").ok();
    repo.sh("git runnrr create Login --criterion 'cli: `true`' && git runnrr sync")
        .ok();
    repo.sh("git clone -q ../origin ../other && cd ../other && git runnrr init")
        .ok();
    repo.beside("other")
        .sh("git runnrr cancel 1 No && git runnrr move 1 todo && git runnrr sync")
        .ok();

    parked(repo.run("run --queue"));
    repo.sh("git runnrr runs 1 --cancel && git runnrr sync")
        .ok();
    assert_eq!(executions(&repo), 1);

    repo.run("run --queue --trust").ok();
    assert_eq!(executions(&repo), 1);
}

const WORKTREE: &str = "../project.worktrees/TICKET-001";

/// A finished ticket whose branch adds the file `feature`, which its criterion needs. Its worker notes what it finds.
fn with_feature(more_arms: &str) -> Repo {
    let builder = "execute:Feature) ls >>~/found; echo built >feature ;;";
    let repo = with_worker(&format!("{builder}\n{more_arms}"));
    repo.sh("git runnrr create Feature --criterion 'cli: `grep built feature`' && git runnrr run --queue --trust").ok();
    calls(&repo);
    repo
}

fn assert_done_on_todays_code(repo: &Repo, old_tip: &str) {
    assert_eq!(ticket(repo, "1")["status"], "done");
    repo.git("merge-base --is-ancestor HEAD ticket/TICKET-001");
    repo.git(&format!(
        "merge-base --is-ancestor {old_tip} ticket/TICKET-001"
    ));
    let evidence = &ticket(repo, "1")["acceptance_criteria"][0]["evidence"];
    assert_eq!(
        evidence["tree"],
        repo.git("rev-parse ticket/TICKET-001^{tree}")
    );
}

#[test]
fn a_ticket_that_reverify_reopens_is_worked_on_todays_code() {
    let merged = "git merge -q ticket/TICKET-001";
    let squashed = "git merge -q --squash ticket/TICKET-001 && git commit -qm Squashed -m 'Ticket: TICKET-001'";
    let leftovers = format!(
        "cd {WORKTREE} && touch later && git add later && git commit -qm Later && echo draft >draft"
    );
    let removed = format!("git worktree remove {WORKTREE}");

    for landing in [merged, squashed] {
        for (afterwards, expected) in [
            ("true", "today"),
            (&removed, "today"),
            (&leftovers, "draft, later, today"),
        ] {
            let repo = with_feature("");
            repo.sh(&format!("{landing} && git rm -q feature && touch today && git add today && git commit -qm Break"))
                .ok();
            repo.run("reverify").refused();
            repo.sh(afterwards).ok();
            let old_tip = repo.git("rev-parse ticket/TICKET-001");

            repo.run("run --queue").ok();

            assert_eq!(take(&repo, "found"), expected, "{landing}, {afterwards}");
            assert_done_on_todays_code(&repo, &old_tip);
        }
    }
}

#[test]
fn a_reopened_branch_that_was_never_merged_keeps_its_work_and_gains_todays() {
    let repo = with_feature("");
    let old_tip = repo.git("rev-parse ticket/TICKET-001");
    repo.sh("touch today && git add today && git commit -qm Today && git runnrr move 1 todo")
        .ok();

    repo.run("run --queue").ok();

    assert_eq!(take(&repo, "found"), "feature, today");
    assert_done_on_todays_code(&repo, &old_tip);
}

#[test]
fn a_conflict_with_todays_code_goes_to_the_worker_and_blocks_the_ticket_until_it_is_settled() {
    let settler = "execute:Other*) [ -e ~/able ] && echo other >feature; true ;;";
    let repo = with_feature(settler);
    let old_tip = repo.git("rev-parse ticket/TICKET-001");
    repo.sh(
        "echo other >feature && git add feature && git commit -qm Other && git runnrr move 1 todo",
    )
    .ok();
    repo.write(&format!("{WORKTREE}/draft"), "draft");

    assert_has(
        &repo.run("run --queue").refused(),
        &["The conflicts in feature are not settled"],
    );
    assert!(!calls(&repo).contains("execute Feature"));
    assert_eq!(
        repo.git(&format!("-C {WORKTREE} status --porcelain")),
        "AA feature"
    );

    repo.sh("touch ~/able && git runnrr move 1 todo && git runnrr run --queue")
        .ok();
    assert_eq!(repo.git("show ticket/TICKET-001:draft"), "draft");
    assert_done_on_todays_code(&repo, &old_tip);
}
