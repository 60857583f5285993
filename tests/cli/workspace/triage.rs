//! A lead's daily round: many tickets at once, filters, duplicates and release notes.

use serde_json::json;

use crate::sandbox::{Repo, assert_has};

fn with_tickets(options: &[&str]) -> Repo {
    let repo = Repo::new();
    for options in options {
        repo.run(&format!("create {options}")).ok();
    }
    repo
}

/// The numbers of the tickets that `list` gives.
fn listed(repo: &Repo, options: &str) -> String {
    let tickets = repo.json(&format!("list {options}"))["tickets"].take();
    String::from_iter(
        tickets
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["id"].as_str().unwrap()[9..]),
    )
}

fn commits(repo: &Repo) -> u32 {
    repo.git("rev-list --count runnrr").parse().unwrap()
}

#[test]
fn several_tickets_change_in_one_commit_or_not_at_all() {
    let repo = with_tickets(&["One", "Two", "Three --criterion Works", "Four"]);
    let before = commits(&repo);
    repo.run("update 1 2,3 --tag ui").ok();
    repo.sh("git runnrr list --tag ui | git runnrr move - backlog")
        .ok();
    repo.run_with_input("cancel - 'Not now.'", b"\xef\xbb\xbfticket-1\r\n\r\n4\r\n")
        .ok();
    assert_eq!(commits(&repo), before + 3);
    assert_eq!(
        [
            listed(&repo, "--status backlog"),
            listed(&repo, "--status cancelled")
        ],
        ["23", "14"]
    );

    assert_has(&repo.run("move 2 3 done").refused(), &["one at a time"]);
    repo.run("update 2 9 --priority high").refused();
    assert_has(&repo.run("cancel 2 3 4").stderr, &["The reason is missing"]);
    assert_eq!(commits(&repo), before + 3);
    repo.run("verify").ok();
}

#[test]
fn several_submissions_are_approved_in_one_commit() {
    let repo = with_tickets(&["One --criterion Works", "Two --criterion Works"]);
    repo.run("protect --check true --review always").ok();
    repo.sh("set -e; for n in 1 2; do git switch -qc work-$n main; git runnrr start $n; touch $n; git add .; git commit -qm Work
        git runnrr check $n 1; git runnrr done $n; done; git switch -q main").ok();
    let before = commits(&repo);
    repo.run("review 1 2 --approve").ok();
    assert_eq!(
        (commits(&repo), listed(&repo, "--stage landable")),
        (before + 1, "12".to_owned())
    );
    repo.run("verify").ok();
}

#[test]
fn filters_orders_and_due_days() {
    let repo = with_tickets(&[
        "Zebra --type bug --owner Tester",
        "Yak --due 2999-01-01",
        "Ant --due 2020-01-01",
        "Bee --priority high",
    ]);
    for (options, expected) in [
        ("--mine", "1"),
        ("--type bug", "1"),
        ("--overdue", "3"),
        ("--since 1h", "1234"),
        ("--since 2999-01-01", ""),
        ("--sort title", "3421"),
        ("--sort due", "3214"),
        ("--sort priority", "4123"),
        ("--ready", "4321"),
    ] {
        assert_eq!(listed(&repo, options), expected, "{options}");
    }
}

#[test]
fn duplicates_and_discoveries_are_recorded_and_a_cancelled_ticket_is_not_done() {
    let repo = with_tickets(&["'Login fails on Safari'", "'Step 1'"]);
    let agent = repo.agent("worker");
    agent.run("start 2").ok();
    assert!(agent.json("create 'Step 2'")["warnings"].is_null());
    assert_has(
        &repo
            .run("create 'The login fails in safari' --from 1")
            .stderr,
        &["TICKET-001 looks the same", "--duplicate-of TICKET-001"],
    );
    repo.run("cancel 4 --duplicate-of 1").ok();
    repo.run("cancel 1 --duplicate-of 1").refused();
    repo.run("cancel 1 --duplicate-of 4").refused();

    let links = |id: u32| {
        let ticket = repo.json(&format!("describe {id}"))["ticket"].take();
        json!([ticket["discovered_from"], ticket["duplicate_of"]])
    };
    assert_eq!(
        [links(3), links(4)],
        [
            json!(["TICKET-002", null]),
            json!(["TICKET-001", "TICKET-001"])
        ]
    );
    insta::assert_snapshot!(repo.transcript(&["list --status done", "status"]), @r"
    $ git runnrr list --status done
    ! No tickets.
    $ git runnrr status
    Branch   runnrr
    You are  Tester@project
    Tickets  0 backlog, 2 todo, 1 in-progress, 0 blocked, 0 done, 1 cancelled
    Ready    2, and TICKET-001 is next

    In hand
      TICKET-002  in-progress  worker, for 0s  Step 1
    ");
}

#[test]
fn release_notes_hold_what_was_finished_between_two_revisions() {
    let repo = with_tickets(&[
        "Old",
        "Login",
        "'Crash on *start*' --type bug",
        "Dropped",
        "Later",
    ]);
    repo.run("adr create 'Use sessions' --context Needed. --decision Cookies.")
        .ok();
    repo.sh("set -e; git runnrr adr accept 1; git runnrr link 2 ADR-001
        work() { git runnrr start $1; git commit -q --allow-empty -m Work; git runnrr ${2:-done} $1 $3; }
        work 1; git tag v1; work 2; work 3; work 4 cancel No; git tag v2; work 5").ok();
    insta::assert_snapshot!(repo.transcript(&["report --since v1 --until v2 --release-notes", "report --since v9 --release-notes"]), @r"
    $ git runnrr report --since v1 --until v2 --release-notes
    # From v1 to v2

    ## Features

    - Login (TICKET-002)

    ## Fixes

    - Crash on \*start\* (TICKET-003)

    ## Decisions

    - Use sessions (ADR-001)
    $ git runnrr report --since v9 --release-notes
    ! error: 'v9' is no revision of the code.
    ! hint: `git tag` lists the tags.
    [exit 1]
    ");
}

#[test]
fn the_readme_shows_the_board_and_never_clashes() {
    let first = with_tickets(&["'A | <b>'"]);
    first.sh("set -e; git init -q --bare ../server.git; git remote add origin ../server.git; git push -qu origin main
        echo 'readme: true' >>.runnrr/runnrr.yml; git runnrr sync; git clone -q ../server.git ../second; git -C ../second runnrr init").ok();
    let second = first.beside("second");
    first.run("create First").ok();
    second.run("create Second").ok();
    second.run("move 1 backlog").ok();
    for clone in [&first, &second, &first] {
        clone.run("sync").ok();
        assert_eq!(clone.json("resolve")["clashes"], json!([]));
    }
    assert_has(
        &first.git("-C ../server.git show runnrr:README.md"),
        &[
            "## To do (2)",
            "First",
            "Second",
            "## Backlog (1)",
            r"A \| \<b\>",
        ],
    );
    let before = commits(&first);
    first.run("sync").ok();
    assert_eq!(commits(&first), before);
    first.run("verify").ok();
}
