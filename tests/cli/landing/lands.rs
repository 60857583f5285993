//! `land`, in one repository.

use super::*;

#[test]
fn each_method_lands_the_submitted_commit_with_its_trailer_and_cleans_up() {
    for (method, subjects) in [
        ("merge", "Merge TICKET-002: two, Merge TICKET-001: one"),
        ("squash", "two, one"),
        ("rebase", "Add two, Fill one, Add one"),
    ] {
        let repo = protected(&format!("--method {method}"));
        let (_, worktree) = work(&repo, "one", "");
        worktree
            .sh("echo full >one && git commit -qam 'Fill one' && git runnrr done 1")
            .ok();
        submit(&repo, "two", "");
        let before = repo.git("rev-parse main");

        assert_eq!(fates(&repo.json("land --all")), "1 2 / /");
        let log = repo.git(&format!("log --first-parent --format=%s {before}..main"));
        assert_eq!(log.replace('\n', ", "), subjects);
        assert_eq!(repo.read("one"), "full\n");
        assert_eq!(repo.git("status --porcelain"), "");
        assert_has(&repo.run("why one").ok(), &["TICKET-001  done"]);
        assert_eq!(
            ticket(&repo, "2")["landed"]["commit"],
            repo.git("rev-parse main")
        );
        assert_eq!(
            repo.git("for-each-ref refs/heads/ticket refs/runnrr/submitted"),
            ""
        );
        assert!(!worktree.dir.exists());
        assert_always_green(&repo);
    }
}

#[test]
fn what_came_after_the_submission_does_not_land_and_is_kept() {
    let repo = protected("");
    let later = submit(&repo, "one", "");
    later
        .sh("touch later && git add -A && git commit -qm Later")
        .ok();
    let dirty = submit(&repo, "two", "");
    dirty.write("notes", "mine");

    let landed = repo.run("land --all");
    assert_has(
        &landed.stderr,
        &["ticket/TICKET-001 is kept", "ticket/TICKET-002 is kept"],
    );
    assert_eq!(files(&repo, "main"), "one two");
    assert_eq!(files(&repo, "ticket/TICKET-001"), "later one");
    assert_eq!(dirty.read("notes"), "mine");
}

#[test]
fn landed_commits_are_signed_if_git_signs() {
    let repo = protected("");
    repo.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key && git config gpg.format ssh && git config user.signingKey ~/key").ok();
    for (name, method) in [("one", "merge"), ("two", "squash"), ("three", "rebase")] {
        submit(&repo, name, "");
        repo.sh(&format!(
            "git config commit.gpgSign true && git runnrr land --all --method {method}"
        ))
        .ok();
        assert_has(
            &repo.git("cat-file commit main"),
            &["gpgsig -----BEGIN SSH SIGNATURE"],
        );
        repo.git("config commit.gpgSign false");
    }
}

fn sixteen(bad: Option<usize>) -> Repo {
    let repo = protected("");
    for number in 1..=16 {
        submit(
            &repo,
            &format!("f{number}"),
            if bad == Some(number) {
                "touch right"
            } else {
                ""
            },
        );
    }
    repo.sh("touch left && git add -A && git commit -qm Project")
        .ok();
    checks_run(&repo);
    repo
}

#[test]
fn sixteen_good_tickets_land_with_one_run_of_the_checks() {
    let repo = sixteen(None);
    assert_eq!(
        repo.json("land --all")["landed"].as_array().unwrap().len(),
        16
    );
    assert_eq!(checks_run(&repo), 1);
    assert_always_green(&repo);
}

#[test]
fn with_one_bad_among_sixteen_the_others_land_in_at_most_ten_runs() {
    for bad in [1, 11, 16] {
        let repo = sixteen(Some(bad));
        let landing = repo.json("land --all");
        assert_eq!(
            column(&landing["returned"], "id"),
            [format!("TICKET-{bad:03}")]
        );
        assert_eq!(landing["landed"].as_array().unwrap().len(), 15);
        let runs = checks_run(&repo);
        println!("With ticket {bad} bad, the check ran {runs} times.");
        assert!(runs <= 10, "{runs} runs");
        assert_always_green(&repo);
    }
}

#[test]
fn a_conflict_or_a_failure_returns_only_its_ticket() {
    let repo = protected("");
    submit(&repo, "one", "echo one >shared");
    submit(&repo, "two", "echo two >shared");
    submit(&repo, "left", "");
    submit(&repo, "right", "");
    submit(&repo, "five", "echo >>check.sh");
    checks_run(&repo);

    let before = repo.git("for-each-ref");
    assert_eq!(fates(&repo.json("land --dry-run")), "1 3 4 / 2 / 5");
    assert_eq!((repo.git("for-each-ref"), checks_run(&repo)), (before, 0));

    insta::assert_snapshot!(repo.transcript(&["land --all"]), @r"
    $ git runnrr land --all
    Landed on main
      TICKET-001  [HASH]  one
      TICKET-003  [HASH]  left

    Returned
      TICKET-002  two
        It conflicts with main in shared.
        `git runnrr run --queue` gives it back to a worker. Or run `git runnrr start TICKET-002` where its branch is checked out.
      TICKET-004  right
        On top of main, `sh check.sh` exited with 1.
        left and right do not go together
        `git runnrr run --queue` gives it back to a worker. Or run `git runnrr start TICKET-004` where its branch is checked out.

    Waiting
      TICKET-005  five
        protected: It changes check.sh.
        `git runnrr review TICKET-005` shows it, and --approve or --changes TEXT decides.
    ! Testing TICKET-001, TICKET-003, TICKET-004 on main.
    ! TICKET-001, TICKET-003, TICKET-004: check: test -e one
    ! TICKET-001, TICKET-003, TICKET-004: check: test -e left
    ! TICKET-001, TICKET-003, TICKET-004: check: test -e right
    ! TICKET-001, TICKET-003, TICKET-004: check: sh check.sh
    ! Testing main by itself.
    ! main: check: sh check.sh
    ! Testing TICKET-001 on main.
    ! TICKET-001: check: test -e one
    ! TICKET-001: check: sh check.sh
    ! TICKET-001: landed on main
    ! Testing TICKET-003 on main.
    ! TICKET-003: check: test -e left
    ! TICKET-003: check: sh check.sh
    ! TICKET-003: check: test -e one
    ! TICKET-003: landed on main
    ! TICKET-004: returned. On top of main, `sh check.sh` exited with 1.
    ! TICKET-002: returned. It conflicts with main in shared.
    ! error: 2 of 4 tickets did not land.
    ! hint: Each line says what to do.
    [exit 1]
    ");
    assert_eq!(standing(&repo, "4"), json!(["todo", "returned"]));
    assert_eq!(files(&repo, "ticket/TICKET-004"), "right");
    assert_always_green(&repo);
}

#[test]
fn a_ticket_may_not_break_the_criteria_of_one_that_landed_since_it_began() {
    let repo = protected("");
    let (_, first) = work(&repo, "one", "");
    first
        .sh("git runnrr update 1 --criterion 'cli: `test ! -e two`' && git runnrr done 1 --trust")
        .ok();
    submit(&repo, "two", "");
    repo.run("land 1").ok();

    assert_eq!(fates(&repo.json("land 2")), "/ 2 /");
    assert_has(
        &repo.run("describe 2").ok(),
        &["`test ! -e two` exited with 1"],
    );
}

#[test]
fn work_does_not_land_inside_another_tickets() {
    let repo = protected("");
    submit(&repo, "one", "echo >>check.sh");
    submit(&repo, "two", "git merge -q ticket/TICKET-001");
    repo.run("review 2 --approve").ok();

    assert_has(
        &repo.run("land 2").stdout,
        &["TICKET-002 holds work of TICKET-001, which has not landed here."],
    );
    repo.run("review 1 --approve").ok();
    assert_eq!(fates(&repo.json("land --all")), "1 2 / /");
}

#[test]
fn no_file_that_a_test_leaves_behind_reaches_the_next() {
    let repo = protected("--setup 'test ! -e made && touch made'");
    repo.sh("printf 'made\\nlitter\\n' >.gitignore && git add -A && git commit -qm Project")
        .ok();
    submit(&repo, "one", "");
    submit(&repo, "two", "");

    let litter = "test -e made && test ! -e litter && grep -qx first shared || exit 1\ngit init -q litter; echo edited >shared";
    repo.write("../during", litter);
    repo.run("land 1").ok();
    repo.run("land 2").ok();
    assert_eq!(repo.git("worktree list").lines().count(), 2);
}

#[test]
fn a_target_that_moves_during_the_test_is_tested_again() {
    let repo = protected("");
    submit(&repo, "right", "");
    let meanwhile =
        "rm ~/during; (cd ~/project && touch left && git add -A && git commit -qm Project)";
    repo.write("../during", meanwhile);

    assert_eq!(fates(&repo.json("land 1")), "/ 1 /");
    assert_eq!(files(&repo, "main"), "left");
}

#[test]
fn a_ticket_that_is_returned_during_its_test_does_not_land() {
    let repo = protected("");
    submit(&repo, "one", "");
    submit(&repo, "two", "");
    repo.write(
        "../during",
        "rm ~/during; env -u RUNNRR_RUN git -C ~/project runnrr review 1 --changes No",
    );

    assert_eq!(fates(&repo.json("land --all")), "2 / / 1");
    assert_eq!(files(&repo, "main"), "two");
    assert_always_green(&repo);
}

#[test]
fn two_landings_at_once_land_each_ticket_once() {
    let repo = protected("--method squash");
    for name in ["one", "two", "three"] {
        submit(&repo, name, "");
    }
    repo.sh("git runnrr land --all & git runnrr land --all; code=$?; wait $! && exit $code")
        .ok();
    assert_eq!(
        repo.git("log --format=%s"),
        "three\ntwo\none\nProject\nStart"
    );
}

#[test]
fn work_that_was_merged_by_hand_is_recognised() {
    let repo = protected("");
    submit(&repo, "one", "");
    submit(&repo, "two", "echo second >>shared");
    repo.sh("git merge -q --no-ff -m Merge ticket/TICKET-001 && git merge -q --squash ticket/TICKET-002 \
        && git commit -qm 'Without a trailer' && git branch -f squash && echo changed >shared && git commit -qam Since")
        .ok();
    let before = repo.git("rev-parse main");

    assert_eq!(fates(&repo.json("land --all")), "1 2 / /");
    assert_eq!(repo.git("rev-parse main"), before);
    assert_eq!(
        ticket(&repo, "2")["landed"]["commit"],
        repo.git("rev-parse squash")
    );
}

#[test]
fn a_target_that_is_not_checked_out_moves_and_the_checkout_is_left_alone() {
    let repo = protected("");
    submit(&repo, "one", "");
    repo.sh("git switch -qc mine && echo edit >>shared").ok();
    repo.run("land 1").ok();
    assert_eq!(files(&repo, "main"), "one");
    assert_eq!(
        repo.git("status --porcelain --branch"),
        "## mine\n M shared"
    );
}

#[test]
fn without_a_policy_it_lands_the_branches_of_finished_tickets() {
    let repo = project();
    submit(&repo, "one", "echo one >shared");
    submit(&repo, "two", "echo two >shared");
    submit(&repo, "three", "");
    repo.git("branch other");
    assert_eq!(fates(&repo.json("land 3 --into other --dry-run")), "3 / /");

    assert_eq!(fates(&repo.json("land --all")), "1 3 / 2 /");
    assert_eq!(files(&repo, "main"), "one three");
    assert_eq!(standing(&repo, "2"), json!(["todo", "returned"]));
    assert_eq!(fates(&repo.json("land --all")), "/ /");
    assert!(repo.read(".runnrr/runnrr.yml").starts_with("format: 1\n"));
    repo.run("verify").ok();
}

#[test]
fn a_stacked_ticket_lands_by_any_method_together_or_later() {
    for (method, commands) in [
        ("squash", "land --all"),
        ("rebase", "land --all"),
        ("squash", "land 1; git runnrr land 2"),
    ] {
        let repo = protected(&format!("--method {method}"));
        submit(&repo, "one", "echo one >shared");
        submit(
            &repo,
            "two",
            "git merge -q ticket/TICKET-001; echo two >shared",
        );
        repo.sh(&format!("git runnrr {commands}")).ok();
        assert_eq!(repo.read("shared"), "two\n");
        assert_eq!(repo.git("rev-list --count main"), "4", "{method}");
    }
}

#[test]
fn a_stacked_ticket_does_not_bring_back_what_another_has_withdrawn() {
    let amend = "git rm -q unwanted && git commit -q --amend --no-edit && git runnrr done 1";
    for (withdrawal, expected) in [(amend, "1 / / 2"), ("git runnrr block 1 No", "/ / 2")] {
        let repo = protected("");
        let first = submit(&repo, "one", "touch unwanted");
        submit(&repo, "two", "git merge -q ticket/TICKET-001");
        first.sh(withdrawal).ok();

        let landing = repo.json("land --all");
        assert_eq!(fates(&landing), expected);
        assert_has(
            &landing["waiting"][0]["message"].to_string(),
            &["which TICKET-001 has withdrawn"],
        );
        assert!(!files(&repo, "main").contains("unwanted"));
        repo.sh("git runnrr review 2 --approve && git runnrr land 2")
            .ok();
    }
}

#[test]
fn work_that_was_reverted_does_not_count_as_landed() {
    let repo = protected("");
    submit(&repo, "one", "");
    let second = submit(&repo, "two", "");
    repo.sh("git merge -q --squash ticket/TICKET-001 && git commit -qm Squash && git revert --no-edit HEAD \
        && git merge -q --no-ff -m Merge ticket/TICKET-002 && git revert --no-edit -m 1 HEAD")
        .ok();

    let landing = repo.json("land --all");
    assert_eq!(fates(&landing), "1 / / 2");
    assert_eq!(files(&repo, "main"), "one");
    assert_has(
        &landing["waiting"][0]["message"].to_string(),
        &["has been reverted"],
    );
    assert_has(&second.run("done 2").refused(), &["has been reverted"]);
}

#[test]
fn a_persons_older_branch_and_ignored_files_are_kept() {
    let repo = protected("");
    repo.sh(
        "echo .env >>.git/info/exclude && GIT_COMMITTER_DATE='2020-01-01 00:00' git branch develop",
    )
    .ok();
    for (number, place) in [
        (1, "../develop develop"),
        (2, "-b mine ../TICKET-002"),
        (3, "-b brief ../brief"),
    ] {
        create(&repo, &format!("f{number}"), "");
        let folder = place
            .split(' ')
            .find(|word| word.starts_with(".."))
            .unwrap();
        repo.sh(&format!(
            "git worktree add -q {place} && cd {folder} && git runnrr start {number} && touch f{number} \
            && git add -A && git commit -qm Work && git runnrr done {number}"
        ))
        .ok();
    }
    repo.write("../TICKET-002/.env", "secret");

    repo.run("land --all").ok();
    assert_eq!(
        repo.git("branch --format='%(refname:short)'"),
        "develop\nmain\nmine\nrunnrr"
    );
    assert_eq!(repo.read("../TICKET-002/.env"), "secret");
}
