//! `board`, `graph`, `report` and `--at`. The page has tests of its own, in a browser.

use insta::assert_snapshot;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::*;

/// Runs a script, and dates its commits noon on a day of January 2020.
fn long_ago(repo: &Repo, day: i64, script: &str) {
    let noon = format!("{} +0000", 1_577_793_600 + day * 86_400);
    let redate = format!(
        "git fast-export runnrr | sed -E 's/> 1[6-9][0-9]{{8}} .0000$/> {noon}/' | git fast-import --force"
    );
    repo.with_env("GIT_AUTHOR_DATE", &noon)
        .sh(&format!("{script} && {redate}"))
        .ok();
}

#[test]
fn the_board_fits_any_width_with_wide_characters() {
    let repo = Repo::new().agent("代理-1");
    repo.run("create 'ログインの回数を制限して、利用者に知らせる画面を作る 👩‍💻❤️❤️❤️' --criterion A --priority high")
        .ok();
    repo.sh(
        "git runnrr start 1 && git runnrr create 'Lock \x1b[2J an account' --blocked-by 1 && git runnrr create Third",
    )
    .ok();
    for width in [2, 17, 40, 61, 80, 98, 200] {
        let board = repo
            .with_env("COLUMNS", &width.to_string())
            .run("board")
            .ok();
        assert!(
            board.lines().all(|line| line.width() <= width) && !board.contains('\x1b'),
            "{width}:\n{board}"
        );
    }
    let board = repo.with_env("COLUMNS", "98").transcript(&["board -n 1"]);
    // The claim's age is the one thing that varies.
    insta::with_settings!({filters => [(r"\d+s 代理-1 *", "[AGE] 代理-1")]}, {
        assert_snapshot!(board, @r"
        $ git runnrr board -n 1
        backlog 0      todo 2                     in-progress 1              blocked 0      done 0
        ─────────────  ─────────────────────────  ─────────────────────────  ─────────────  ─────────────
                       TICKET-003                 TICKET-001 0/1 !
                       Third                      ログインの回数を制限して
                                                  、利用者に知らせる画面を…
                       and 1 more                 [AGE] 代理-1
        ");
    });
    assert_eq!(
        repo.json("board")["columns"][1]["tickets"][1]["waiting_for"][0]["id"],
        "TICKET-001"
    );
}

#[test]
fn watch_draws_again_after_a_change_and_ends_on_a_signal() {
    let repo = Repo::new();
    let wait =
        |text| format!("for _ in $(seq 3000); do grep -q {text} out && break; sleep 0.01; done");
    repo.sh(&format!(
        "git-runnrr board --watch >out & {}; git runnrr create Fresh; {}; kill $!; wait $!",
        wait("todo"),
        wait("Fresh")
    ))
    .ok();
    assert_has(&repo.read("out"), &["todo 0", "todo 1", "Fresh"]);
}

#[test]
fn the_graph_has_three_forms_and_titles_stay_labels() {
    let repo = Repo::new();
    repo.run(r#"create 'A "b"] \ <c>' --effort 3"#).ok();
    repo.sh(
        "git runnrr create B && git runnrr create C --blocked-by 1,2 && git runnrr create Alone",
    )
    .ok();
    assert_snapshot!(repo.transcript(&["graph", "graph --format mermaid", "graph --format dot"]), @r##"
    $ git runnrr graph
    TICKET-001  todo  A "b"] \ <c>  *
    └─ TICKET-003  todo  C  *
    TICKET-002  todo  B
    └─ TICKET-003  (above)

    * Critical path, of effort 4: TICKET-001 → TICKET-003
    $ git runnrr graph --format mermaid
    flowchart LR
      TICKET_001["TICKET-001: A #34;b#34;#93; #92; #60;c#62;"]:::todo
      TICKET_002["TICKET-002: B"]:::todo
      TICKET_003["TICKET-003: C"]:::todo
      TICKET_001 ==> TICKET_003
      TICKET_002 --> TICKET_003
      classDef backlog fill:#eeeeee,color:#111
      classDef todo fill:#dbeafe,color:#111
      classDef in_progress fill:#fef3c7,color:#111
      classDef blocked fill:#fecaca,color:#111
      classDef done fill:#d1fae5,color:#111
    $ git runnrr graph --format dot
    digraph tickets {
      rankdir=LR;
      node [shape=box, style="rounded,filled"];
      "TICKET-001" [label="TICKET-001\nA \"b\"] \\ <c>", fillcolor="#dbeafe"];
      "TICKET-002" [label="TICKET-002\nB", fillcolor="#dbeafe"];
      "TICKET-003" [label="TICKET-003\nC", fillcolor="#dbeafe"];
      "TICKET-001" -> "TICKET-003" [penwidth=3];
      "TICKET-002" -> "TICKET-003";
    }
    "##);
    assert_eq!(
        repo.json("graph 2")["critical_path"],
        json!(["TICKET-002", "TICKET-003"])
    );
}

#[test]
fn the_report_says_who_did_what_what_was_waived_and_what_is_stuck() {
    let repo = Repo::plain();
    long_ago(
        &repo,
        1,
        "git runnrr create Old && git runnrr start 1 && git runnrr done 1",
    );
    repo.agent("one")
        .sh("git runnrr create '<b>Login' --criterion A --criterion B && git runnrr start 2 && git runnrr check 2 1 &&
            git runnrr waive 2 2 'No phone' && git runnrr done 2 && git runnrr create Lock && git runnrr start 3")
        .ok();
    repo.agent("two")
        .run("block 3 'No server' --reason 'One has left'")
        .ok();
    repo.agent("two")
        .sh("git runnrr create Ask --task 'question: Which?' && git runnrr run 4; test $? = 3")
        .ok();
    assert_snapshot!(repo.transcript(&["report --since 1d"]), @r"
    $ git runnrr report --since 1d
    # From [TIME] to [TIME] UTC

    ## Waiting for a person

    - RUN-1 asks: Which?

    ## Stuck

    - TICKET-003 Lock (one): Blocked: No server

    ## Finished

    - TICKET-002 \<b\>Login (criteria: 1 ticked, 1 waived)

    ## Waived, dropped and overridden

    - TICKET-002 \<b\>Login: one waived B: No phone
    - TICKET-003 Lock: two overrode a rule, because: One has left

    ## Who did what

    - **one**: finished TICKET-002; started TICKET-002, TICKET-003; created TICKET-002, TICKET-003; 1 tick
    - **two**: started TICKET-004; created TICKET-004; moved TICKET-003; 1 note
    ");
    assert_has(
        &repo.run("report --since 2019/12/31").ok(),
        &["- TICKET-001 Old (no criteria)"],
    );
    assert_snapshot!(repo.transcript(&["report --since soon"]), @r"
    $ git runnrr report --since soon
    ! error: 'soon' is not a date.
    ! hint: Give a date such as 2026-03-01 or [TIME], or a length of time such as 2d.
    [exit 1]
    ");
}

#[test]
fn the_past_is_found_by_commit_date_or_tag_and_nothing_is_written() {
    let repo = Repo::plain();
    long_ago(&repo, 1, "git runnrr create First");
    long_ago(
        &repo,
        5,
        "git runnrr start 1 && git commit -q --allow-empty -m Code && git tag v1",
    );
    repo.sh("git runnrr update 1 --title Renamed && git runnrr done 1 && git runnrr create Second")
        .ok();
    repo.replace(".runnrr/tickets/todo/TICKET-002.md", "Second", "By hand");
    let then = |at: &str| {
        let tickets = repo.json(&format!("list --at '{at}'"))["tickets"]
            .as_array()
            .unwrap()
            .clone();
        Vec::from_iter(
            tickets
                .iter()
                .map(|it| format!("{} {}", it["title"], it["status"]).replace('"', "")),
        )
        .join(", ")
    };
    for at in ["2020-01-01", "2020/1/4", "2020-01-05T11:59Z", "runnrr~4"] {
        assert_eq!(then(at), "First todo", "{at}");
    }
    for at in ["2020-01-05", "v1", "2 days ago", "1h"] {
        assert_eq!(then(at), "First in-progress", "{at}");
    }
    assert_eq!(repo.json("describe 1 --at v1")["ticket"]["title"], "First");
    assert_eq!(repo.json("describe 2 --at v1")["code"], "NOT_FOUND");
    assert_has(
        &repo.run("board --at v1").ok(),
        &["in-progress 1", "done 0"],
    );
    assert_has(
        &repo.run("list --at 2019-01-01").refused(),
        &["begins at 2020-01-01"],
    );
    assert_snapshot!(repo.transcript(&["list --at nowhere"]), @r"
    $ git runnrr list --at nowhere
    ! error: 'nowhere' is neither a commit nor a date.
    ! hint: Give a date such as 2026-03-01 or [TIME], or a length of time such as 2d.
    [exit 1]
    ");
    assert_has(&repo.run("list").ok(), &["By hand", "Renamed"]);
}

#[test]
fn the_report_tells_of_an_undo_a_failed_proof_and_an_edit_beside_a_tick() {
    let repo = Repo::new();
    repo.sh("git runnrr create A --criterion B && git runnrr waive 1 1 Later && git runnrr done 1 && git runnrr undo")
        .ok();
    repo.sh(
        "git runnrr uncheck 1 1 && git runnrr create C --criterion D --criterion 'cli: `false`'",
    )
    .ok();
    assert!(!repo.run("check 2 2 --agent bot").stderr.contains("--agent"));
    repo.run("approve 1").refused();
    repo.sh("sed -i 's/^title: C/title: E/; s/. . D/[x] D/' .runnrr/tickets/todo/TICKET-002.md")
        .ok();
    assert_snapshot!(repo.transcript(&["report"]), @r"
    $ git runnrr report
    # From [TIME] to [TIME] UTC

    ## Waived, dropped and overridden

    - TICKET-001 A: Tester@project waived B: Later (withdrawn since)

    ## Cancelled and reopened

    - TICKET-001 A: Tester@project reopened it: done → todo

    ## Failed proofs

    - TICKET-002 C: bot ran cli: \`false\`: exit 1

    ## Who did what

    - **Tester@project**: finished TICKET-001; created TICKET-001, TICKET-002; edited TICKET-002; 1 tick
    - **bot**: 1 change
    ");
    assert_has(&repo.run("board").ok(), &["1 failed"]);
    assert_has(
        &repo
            .sh("git runnrr link 2 1 && git runnrr cancel 1 No && git runnrr graph")
            .ok(),
        &["TICKET-001  cancelled"],
    );
}

#[test]
fn a_time_shows_what_this_clone_had_even_after_another_clones_merge() {
    let repo = Repo::new();
    repo.sh("git init -q --bare ../origin && git remote add origin ../origin && git runnrr create Base --sync").ok();
    repo.sh("git clone -q ../origin ../other && git -C ../other runnrr create Theirs && git runnrr start 1").ok();
    let then = repo.sh("date -u +%FT%TZ; sleep 1").ok();
    repo.sh("git runnrr sync && git -C ../other runnrr sync && git runnrr sync")
        .ok();
    let past = repo.json(&format!("list --at {then}"));
    assert_eq!(
        json!([past["total"], past["tickets"][0]["status"]]),
        json!([1, "in-progress"])
    );
}
