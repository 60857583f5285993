//! What tickets cost, and the limits on that.

use super::server::reply;
use super::*;

/// Each call costs a quarter, and makes the file that its task names.
const PAID: &str = r#"execute:* | repair:*) echo '{"cost_usd": 0.25, "input_tokens": 1000, "output_tokens": 50, "seconds": 2, "models": ["small"]}' >$RUNNRR_USAGE_FILE
    case $RUNNRR_TASK in *never*) ;; *) touch $RUNNRR_TASK ;; esac ;;"#;
const UNPRICED: &str = r#"execute:*) echo '{"input_tokens": 700, "models": ["other"]}' >$RUNNRR_USAGE_FILE; touch $RUNNRR_TASK ;;"#;

#[test]
fn a_ticket_sums_its_runs_and_its_epic_and_the_report_sum_the_tickets() {
    let repo = with_worker(PAID);
    add_file_tickets(&repo, &["one", "never"]);
    repo.sh("git runnrr epic create All && git runnrr update 1 --epic 1 && git runnrr update 2 --epic 1").ok();
    assert_has(
        &repo.run("run --queue").refused(),
        &["Usage: $0.75; 3000 tokens in, 150 out; 6 s; small."],
    );
    repo.run("move 2 todo").ok();
    repo.run("run --queue").refused();

    assert_eq!(
        ticket(&repo, "2")["usage"],
        json!({"cost_usd": 1.0, "input_tokens": 4000, "output_tokens": 200, "unpriced_tokens": 0, "seconds": 8.0, "models": ["small"]})
    );
    assert_has(
        &repo.run("describe 1").ok(),
        &["$0.25; 1000 tokens in, 50 out; 2 s; small"],
    );
    assert_eq!(
        repo.json("describe EPIC-1")["epic"]["usage"]["cost_usd"],
        1.25
    );
    assert_has(
        &repo.run("report").ok(),
        &[
            "- In all: $1.25;",
            "- TICKET-002 never: $1.00\n- TICKET-001 one: $0.25",
        ],
    );
    repo.run("verify").ok();
}

#[test]
fn usage_from_two_clones_adds_up_and_says_what_has_no_price() {
    let repo = with_worker(PAID);
    repo.sh("git runnrr create Both --task 'quick: a' --task 'quick: b' --criterion Done && git runnrr start 1
        git init -q --bare ../origin && git remote add origin ../origin && git push -q origin main && git runnrr sync
        git clone -q ../origin ../other && git -C ../other runnrr init").ok();
    let name = ticket(&repo, "1")["claim"]["agent"]
        .as_str()
        .unwrap()
        .to_owned();
    let other = repo.beside("other").agent(&name);
    repo.run("run 1").ok();
    other
        .run(&format!(
            "run 1 --worker '{}'",
            worker(&repo, "unpriced", UNPRICED)
        ))
        .ok();
    assert_has(
        &other.run("describe 1").ok(),
        &["no cost was given; 700 tokens in"],
    );

    for clone in [&repo, &other, &repo] {
        clone.run("sync").ok();
    }
    assert_has(
        &repo.run("describe 1").ok(),
        &[
            "$0.25, and no cost for 700 tokens; 1700 tokens in, 50 out",
            "other, small",
        ],
    );
    assert_eq!(repo.json("resolve")["count"], 0);
}

#[test]
fn a_review_shows_the_cost_with_the_reviewers() {
    let reviewer = r#"review:*) echo '{"cost_usd": 0.000001}' >$RUNNRR_USAGE_FILE; echo OK ;;"#;
    let repo = with_worker(&format!("{PAID}\n{reviewer}"));
    add_file_tickets(&repo, &["one"]);
    repo.sh("git runnrr protect --check true --review always && git config runnrr.reviewWorker \"$(git config runnrr.worker)\"").ok();
    repo.run("run --queue --land").ok();
    assert_eq!(
        repo.json("review 1")["ticket"]["usage"]["cost_usd"],
        0.250001
    );
    assert_has(&repo.run("review 1").ok(), &["$0.25; 1000 tokens in"]);
    repo.sh("git runnrr review 1 --approve && git runnrr land --all && test -e one")
        .ok();
}

#[test]
fn the_built_in_worker_reports_its_tokens() {
    let (repo, _server) = model::scripted("openai", vec![reply("openai", "Done.", &[])]);
    repo.run("create One --task 'quick: Think'").ok();
    repo.run("run 1 --worker builtin").ok();
    let usage = &ticket(&repo, "1")["usage"];
    assert_eq!(
        json!([
            usage["input_tokens"],
            usage["output_tokens"],
            usage["cost_usd"]
        ]),
        json!([90, 10, null])
    );
}

#[test]
fn a_report_that_cannot_be_used_and_a_key_of_ones_own_cost_only_a_warning() {
    for (written, cause) in [
        ("not json", "expected"),
        (r#"{"cost_usd": -5}"#, "negative"),
        (r#"{"input_tokens": "many"}"#, "invalid type"),
    ] {
        let repo = with_worker(&format!(
            "execute:*) echo '{written}' >$RUNNRR_USAGE_FILE; touch one ;;"
        ));
        add_file_tickets(&repo, &["one"]);
        assert_has(
            &repo.run("run 1 --all").stderr,
            &["RUNNRR_USAGE_FILE is not counted", cause],
        );
        assert_eq!(
            (statuses(&repo), &ticket(&repo, "1")["usage"]),
            ("done".into(), &Value::Null)
        );
    }

    let repo = with_worker(PAID);
    add_file_tickets(&repo, &["one"]);
    repo.replace(
        ".runnrr/tickets/todo/TICKET-001.md",
        "title:",
        "usage: see the manual\ntitle:",
    );
    assert_has(
        &repo.run("run 1 --all").stderr,
        &["has a `usage` of your own"],
    );
    assert_has(
        &repo.read(".runnrr/tickets/done/TICKET-001.md"),
        &["usage: see the manual"],
    );
}

#[test]
fn a_limit_stops_the_queue_and_gives_back_what_is_unfinished() {
    for limit in ["--max-cost 0.5", "--max-tokens 2100"] {
        let repo = with_worker(PAID);
        add_file_tickets(&repo, &["one", "never", "three"]);
        let report = repo.json(&format!("run --queue {limit}"));
        assert_has(
            report["stopped"].as_str().unwrap(),
            &["The queue has", "and the limit is"],
        );
        assert_eq!(report["usage"]["cost_usd"], 0.5);
        assert_eq!(
            (statuses(&repo), calls(&repo)),
            ("done todo todo".into(), "execute one, execute never".into())
        );
        assert_eq!(ticket(&repo, "2")["claim"], Value::Null);
    }

    let repo = with_worker("execute:*) sleep 3; touch $RUNNRR_TASK ;;");
    add_file_tickets(&repo, &["one", "two"]);
    assert_eq!(
        repo.run("run --queue --time-limit 3s").ok(),
        "Finished 1 ticket.\nThe queue has had its time of 3s.\n"
    );
    assert_eq!(statuses(&repo), "done todo");

    let repo = with_worker(UNPRICED);
    add_file_tickets(&repo, &["one"]);
    assert_has(
        &repo.run("run --queue --max-cost 1").stderr,
        &["A worker reports no cost"],
    );
}

#[test]
fn a_limit_for_each_ticket_blocks_only_the_dear_one() {
    let repo = with_worker(PAID);
    add_file_tickets(&repo, &["never", "two"]);
    repo.run("run --queue --max-ticket-cost 0.5 --repair-attempts 9")
        .refused();
    assert_eq!(statuses(&repo), "blocked done");
    assert_eq!(
        ticket(&repo, "1")["blocked_reason"],
        "RUN-1 failed. The ticket has cost $0.50, and the limit is $0.50."
    );
}
