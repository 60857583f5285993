use insta::assert_snapshot;

use super::ids;
use crate::sandbox::Repo;

fn library() -> Repo {
    let repo = Repo::new();
    repo.run(
        r#"create "Don't drop the foo-bar header" --tag http --goal 'The café proxy strips it.'"#,
    )
    .ok();
    repo.run(
        "create 'Header of the bar chart' --goal 'Needs TICKET-001 first, then drop the foo.'",
    )
    .ok();
    repo.run("create 登录接口限流 --goal ログインの試行回数を制限する")
        .ok();
    repo.run("log 3 'Redis turned out to be the bottleneck.'")
        .ok();
    repo.run("adr create 'Header names' --context C --decision 'Lower case'")
        .ok();
    repo
}

#[test]
fn queries_work_as_people_type_them() {
    let repo = library();
    for (query, expected) in [
        ("foo-bar", &["TICKET-001"][..]),
        (r#""don't""#, &["TICKET-001"]),
        ("ticket-001", &["TICKET-001", "TICKET-002"]),
        (r#"'"bar chart"'"#, &["TICKET-002"]),
        ("CAFE", &["TICKET-001"]),
        ("接口", &["TICKET-003"]),
        ("試行回数", &["TICKET-003"]),
        ("redis", &["TICKET-003"]),
        ("bottle*", &["TICKET-003"]),
        ("header NOT foo", &["ADR-001"]),
        (r#"'"( AND *'"#, &[]),
    ] {
        assert_eq!(
            ids(&repo.json(&format!("search {query}"))["results"]),
            expected,
            "{query}"
        );
    }
}

#[test]
fn results_have_snippets_filters_and_a_true_total() {
    let repo = library();
    assert!(
        repo.json("search redis")["results"][0]["snippet"]
            .as_str()
            .unwrap()
            .contains("Redis turned out")
    );
    assert!(
        repo.run("search cafe")
            .ok()
            .contains("  The café proxy strips it.\n")
    );
    assert_eq!(
        ids(&repo.json("search header --type adr")["results"]),
        ["ADR-001"]
    );
    assert_eq!(
        ids(&repo.json("search header --tag HTTP")["results"]),
        ["TICKET-001"]
    );
    repo.run("start 2").ok();
    assert_eq!(
        ids(&repo.json("search header --status in-progress")["results"]),
        ["TICKET-002"]
    );

    let shortened = repo.json("search header --limit 1");
    assert_eq!(
        (&shortened["count"], &shortened["total"]),
        (&1.into(), &3.into())
    );
    assert_snapshot!(repo.transcript(&["search header --limit 1"]), @r"
    $ git runnrr search header --limit 1
    ADR-001  proposed  Header names
      C Lower case
    ! Showing 1 of 3. Use --limit for more.
    ");
}

#[test]
fn a_deleted_or_corrupt_index_changes_no_answer() {
    let repo = library();
    let answers = || {
        ["search header", "list", "next", "context 2", "history 3"]
            .map(|command| repo.json(command))
    };
    let before = answers();
    for damage in [
        "rm .git/runnrr/index-*",
        "for f in .git/runnrr/index-*.sqlite; do echo junk > $f; done",
        "truncate -s 9000 .git/runnrr/index-*.sqlite",
    ] {
        repo.sh(damage).ok();
        assert_eq!(answers(), before, "{damage}");
    }
}

#[test]
fn doctor_tells_of_each_index_that_it_rebuilds() {
    let repo = library();
    for name in ["entities", "history"] {
        repo.run("history 3").ok();
        repo.sh(&format!("echo junk | tee .git/runnrr/index-*{name}.sqlite"))
            .ok();
        let told = [repo.run("doctor").ok(), repo.run("doctor").ok()];
        assert_eq!(
            told.map(|it| it.contains("has been rebuilt")),
            [true, false]
        );
    }
}

#[test]
fn an_old_title_beats_hundreds_of_newer_mentions() {
    let repo = Repo::new();
    let mentions: String = (1..=520)
        .map(|number| format!("## Step {number}\nIt also has a cache of some sort.\n"))
        .collect();
    repo.run_with_input(
        "import plan -",
        format!("## Cache\n## Ελληνικά\n{mentions}").as_bytes(),
    )
    .ok();

    let answer = repo.json("search cache");
    assert_eq!(
        (ids(&answer["results"])[0], &answer["total"]),
        ("TICKET-001", &521.into())
    );
    assert_eq!(
        ids(&repo.json("search ελληνικα")["results"]),
        ["TICKET-002"]
    );
}
