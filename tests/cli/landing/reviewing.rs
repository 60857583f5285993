//! `review`, and `diff --code`.

use super::*;

#[test]
fn one_screen_has_all_that_a_lead_needs_with_the_flags_first() {
    let repo = protected("--protected shared");
    repo.run(
        "adr create 'One line a change' --context Why --decision 'Add one line.' --path shared",
    )
    .ok();
    repo.run("adr accept 1").ok();
    submit(&repo, "one", "echo second >>shared");
    repo.run("update 1 --goal 'A second line.'").ok();

    insta::assert_snapshot!(repo.transcript(&["review", "review 1", "land 1", "review 1 --approve", "land 1"]), @r"
    $ git runnrr review
    Waiting for review
      TICKET-001  one
        protected  It changes shared.
    ! `git runnrr review TICKET-001` shows it, and --approve or --changes TEXT decides.
    $ git runnrr review 1
    TICKET-001  one
    Status     in-progress
    Stage      review
    Submitted  [HASH] of ticket/TICKET-001, by Tester@one
    File       .runnrr/tickets/in-progress/TICKET-001.md

    Flags
      protected  It changes shared.

    Goal
      A second line.

    Acceptance criteria
      1. [x] cli: `test -e one` (exit 0 on tree [HASH], [TIME])

    Decisions that govern it
      ADR-001  One line a change
        Add one line.

    diff --git a/one b/one
    new file mode 100644
    index [HASH]..[HASH]
    diff --git a/shared b/shared
    index [HASH]..[HASH] 100644
    --- a/shared
    +++ b/shared
    @@ -1 +1,2 @@
     first
    +second
    ! `git runnrr review TICKET-001 --approve` lets it land, and --changes TEXT returns it.
    $ git runnrr land 1
    Waiting
      TICKET-001  one
        protected: It changes shared.
        `git runnrr review TICKET-001` shows it, and --approve or --changes TEXT decides.
    ! error: 1 of 1 ticket did not land.
    ! hint: Each line says what to do.
    [exit 1]
    $ git runnrr review 1 --approve
    TICKET-001 is approved: one
    ! `git runnrr land TICKET-001` lands it.
    $ git runnrr land 1
    Landed on main
      TICKET-001  [HASH]  one
    ! Testing TICKET-001 on main.
    ! TICKET-001: check: test -e one
    ! TICKET-001: check: sh check.sh
    ! TICKET-001: landed on main
    ");
}

#[test]
fn an_approval_survives_a_clean_rebase_and_nothing_else() {
    let repo = protected("--review always");
    let worktree = submit(&repo, "one", "");
    let stage_after = |script: &str| {
        repo.run("review 1 --approve").ok();
        worktree.sh(script).ok();
        ticket(&repo, "1")["stage"].take()
    };
    repo.sh("echo zero >>shared && git commit -qam Project")
        .ok();

    assert_eq!(
        stage_after("git rebase -q main && git runnrr done 1"),
        "landable"
    );
    assert_eq!(
        stage_after("echo more >one && git commit -qam More && git runnrr done 1"),
        "review"
    );
    assert_eq!(
        stage_after("echo 'more ' >one && git commit -qam Space && git runnrr done 1"),
        "review"
    );
    assert_eq!(stage_after("git runnrr waive 1 1 Unwanted"), "review");
}

#[test]
fn a_decision_is_refused_from_a_run_or_for_a_version_that_was_not_seen() {
    let repo = protected("--review always");
    let worktree = submit(&repo, "one", "");
    let seen = repo.json("review 1")["version"]
        .as_str()
        .unwrap()
        .to_owned();
    worktree
        .sh("echo more >one && git commit -qam More && git runnrr done 1")
        .ok();

    assert_eq!(
        repo.json(&format!("review 1 --approve --seen {seen}"))["cause"],
        "EDIT_CONFLICT"
    );
    assert_eq!(
        repo.with_env("RUNNRR_RUN", "RUN-1")
            .json("review 1 --approve")["cause"],
        "APPROVAL_REQUIRED"
    );
    assert_eq!(standing(&repo, "1"), json!(["in-progress", "review"]));
}

#[test]
fn a_change_that_was_turned_down_does_not_land_by_being_submitted_again() {
    let repo = protected("");
    let worktree = submit(&repo, "one", "");
    repo.run("review 1 --changes 'It is empty.\n## Log\n- [ ] a box'")
        .ok();
    assert_eq!(standing(&repo, "1"), json!(["todo", "returned"]));
    assert_eq!(
        ticket(&repo, "1")["returned"]["why"],
        "It is empty.\n## Log\n- [ ] a box"
    );
    assert_has(&repo.run("exec 1").ok(), &["Put this right: It is empty."]);

    for _ in 0..2 {
        assert_eq!(worktree.json("done 1")["stage"], "review");
        worktree
            .sh("git runnrr release 1 && git runnrr start 1")
            .ok();
    }
    worktree.sh("echo full >one && git commit -qam Fill").ok();
    assert_eq!(worktree.json("done 1")["stage"], "landable");
}

#[test]
fn a_reviewing_worker_may_return_a_ticket_and_cannot_clear_a_protected_file() {
    let repo = protected("");
    repo.sh("touch idle && git add -A && git commit -qm Project")
        .ok();
    let arms = "review:poor) echo 'NOT_OK: It has no test.' ;;\nreview:silent) ;;\nreview:*) touch meddled; echo OK ;;";
    set_worker(&repo, "reviewWorker", arms);

    submit(&repo, "poor", "");
    let guarded = submit(&repo, "guarded", "echo >>check.sh");
    submit(&repo, "idle", "echo more >>shared");
    submit(&repo, "silent", "");

    let standings = ["1", "2", "3", "4"].map(|id| ticket(&repo, id)["stage"].take());
    assert_eq!(standings, ["returned", "review", "landable", "review"]);
    assert_eq!(ticket(&repo, "1")["returned"]["why"], "It has no test.");
    assert_has(
        &repo.read("../prompt-TICKET-002-review"),
        &["protected: It changes check.sh.", "    +++ b/check.sh"],
    );
    assert_eq!(guarded.git("status --porcelain"), "");
}

#[test]
fn the_code_of_a_ticket_is_shown_at_every_stage() {
    for method in ["merge", "squash", "rebase"] {
        let repo = protected(&format!("--method {method}"));
        let files = || repo.json("diff 1 --code")["files"].take();
        let (_, worktree) = work(&repo, "one", "echo second >>shared");
        submit(&repo, "other", "");
        let own = json!(["one", "shared"]);

        assert_eq!(files(), own);
        worktree.run("done 1").ok();
        assert_eq!(files(), own);
        repo.run("land 2").ok();
        repo.run("land 1").ok();
        assert_eq!(files(), own, "{method}");
        assert_has(&repo.run("diff 1 --code").ok(), &["+second"]);
    }
}
