//! Watching and steering a queue: `stop`, `runs --follow`, `--watch`, `runnrr.notify`, and what it
//! does about a worker that cannot work.

use super::*;

const MAKER: &str = "execute:*) touch $RUNNRR_TASK ;;";

/// Starts a command in the background. `finish` waits for it.
fn start(repo: &Repo, arguments: &str) {
    repo.sh(&format!("(git-runnrr {arguments} >~/log 2>&1 & echo $! >~/pid; wait $!; echo $? >~/code) >/dev/null 2>&1 &")).ok();
}

/// Its exit code.
fn finish(repo: &Repo) -> String {
    wait_for(repo, "test -s ~/code");
    take(repo, "code")
}

fn wait_for_status(repo: &Repo, id: u32, status: &str) {
    wait_for(
        repo,
        &format!("git cat-file -e runnrr:tickets/{status}/TICKET-00{id}.md 2>/dev/null"),
    );
}

#[test]
fn stop_ends_a_worker_with_all_its_descendants_and_the_queue_goes_on() {
    // One has left the group and lost its parent, one has an empty environment, and one will not listen.
    let repo = with_worker(&format!(
        "execute:slow) (setsid sleep 7301 &); setsid env -i sleep 7301 & sh -c \"trap '' TERM; sleep 7301\" & touch ~/begun; wait ;;\n{MAKER}"
    ));
    add_file_tickets(&repo, &["slow", "two"]);
    start(&repo, "run --queue");
    wait_for(&repo, "test -e ~/begun");
    assert_ne!(processes(&repo, "7301"), "");
    assert_eq!(
        repo.json("run --queue --dry-run")["open_runs"][0]["ticket"],
        "TICKET-001"
    );

    assert_eq!(
        repo.agent("lead").run("stop 1 'Wrong way.'").ok(),
        "Stopped RUN-1. TICKET-001 is blocked.\n"
    );
    assert_eq!(processes(&repo, "7301"), "");
    assert_eq!(
        (finish(&repo), statuses(&repo)),
        ("1".into(), "blocked done".into())
    );
    assert_eq!(
        ticket(&repo, "1")["blocked_reason"],
        "RUN-1 failed. lead stopped it: Wrong way."
    );
    assert_has(&repo.run("stop 1").refused(), &["RUN-1 has ended."]);
}

#[test]
fn stop_also_ends_the_worker_of_a_queue_that_was_killed() {
    let repo = with_worker("execute:*) touch ~/begun; sleep 7302 ;;");
    add_file_tickets(&repo, &["slow"]);
    start(&repo, "run --queue");
    wait_for(&repo, "test -e ~/begun");
    repo.sh("kill -9 $(cat ~/pid)").ok();
    finish(&repo);

    repo.run("stop TICKET-001").ok();
    assert_eq!(
        (processes(&repo, "7302"), statuses(&repo)),
        (String::new(), "blocked".into())
    );
    assert_eq!(repo.json("inbox")["count"], 0);
}

#[test]
fn a_timeout_ends_what_has_left_the_workers_group() {
    let repo = with_checklist("- [ ] Hang\n", "execute:*) setsid sleep 7303 & wait ;;");
    assert_has(
        &repo.run("run todo.md --timeout 1s").refused(),
        &["timed out"],
    );
    assert_eq!(processes(&repo, "7303"), "");
}

#[test]
fn follow_shows_output_while_the_worker_still_runs() {
    let repo = with_worker(
        r"execute:*) printf 'first \033[2J\n'; until [ -e ~/go ]; do sleep 0.05; done; printf last; touch one ;;",
    );
    add_file_tickets(&repo, &["one"]);
    start(&repo, "run --queue");
    wait_for(&repo, "test -s ~/calls");
    let seen = repo.sh("(until grep -qs first ~/seen; do sleep 0.05; done; touch ~/go) & git runnrr runs --follow TICKET-001 >~/seen; cat ~/seen").ok();
    assert_has(
        &seen,
        &[
            "== 1 execute: sh",
            "\nfirst ",
            "last\n== 2 commit",
            "prove: test -e one",
            "completed",
        ],
    );
    assert!(!seen.contains('\x1b'));
    assert_eq!(finish(&repo), "0");
}

#[test]
fn every_line_of_a_log_names_its_ticket_and_a_missing_timeout_is_told_first() {
    let repo = with_worker(MAKER);
    add_file_tickets(&repo, &["one", "two"]);
    repo.run("protect --check true").ok();
    let log = repo.run("run --queue --land").stderr;
    assert!(log.starts_with("No timeout is set"), "{log}");
    assert!(
        log.lines().skip(1).all(|line| line.contains("TICKET-00")),
        "{log}"
    );
    assert!(
        !repo
            .run("run --queue --timeout 1m")
            .stderr
            .contains("No timeout")
    );
}

#[test]
fn three_like_failures_are_the_workers_fault() {
    let broken = "execute:*) echo \"request $$: the licence has expired\" >&2; exit 7 ;;";
    let repo = with_worker(broken);
    add_file_tickets(&repo, &["a", "b", "c", "d", "e"]);
    let refusal = repo.json("run --queue");
    assert_eq!(refusal["code"], "NO_WORKER");
    assert_has(
        &refusal.to_string(),
        &["fails whatever its task", "the licence has expired"],
    );
    assert_eq!(
        (statuses(&repo), calls(&repo)),
        (
            "todo todo todo todo todo".into(),
            "execute a, execute b, execute c".into()
        )
    );

    repo.git(&format!(
        "config runnrr.fallback '{}'",
        worker(&repo, "spare", MAKER)
    ));
    repo.run("run --queue --jobs 2").ok();
    assert_eq!(statuses(&repo), "done done done done done");
}

#[test]
fn failures_that_differ_or_have_a_success_between_them_block_their_tickets() {
    let repo = with_worker(&format!(
        "execute:crash) kill -SEGV $$ ;;\nexecute:flood) yes ;;\nexecute:net) echo 'test_fetch: connection refused'; exit 1 ;;\n\
        execute:bad*) echo first; echo 'no such table' >&2; exit 2 ;;\n{MAKER}"
    ));
    add_file_tickets(
        &repo,
        &["crash", "flood", "net", "bad1", "bad2", "good", "bad3"],
    );
    repo.git("config runnrr.maxOutputBytes 1000000");
    repo.run("run --queue").refused();
    assert_eq!(
        statuses(&repo),
        "blocked blocked blocked blocked blocked done blocked"
    );
    for (id, cause) in [
        ("1", "signal 11"),
        ("2", "printing too much"),
        ("3", "connection refused"),
        (
            "4",
            "exited with 2, on 'bad1'. It ended with: first / no such table",
        ),
    ] {
        assert_has(
            ticket(&repo, id)["blocked_reason"].as_str().unwrap(),
            &[cause],
        );
    }
}

#[test]
fn a_usage_limit_is_waited_out() {
    let repo = with_worker(
        "execute:*) [ -e ~/reset ] || { touch ~/reset; echo 'You have hit your usage limit'; exit 1; }; touch $RUNNRR_TASK ;;",
    );
    add_file_tickets(&repo, &["one", "two"]);
    repo.git("config runnrr.usageCooldown 2s");
    assert_has(
        &repo.run("run --queue").stderr,
        &["met a usage limit", "TICKET-001: Waiting until"],
    );
    assert_eq!(
        (statuses(&repo), calls(&repo)),
        (
            "done done".into(),
            "execute one, execute one, execute two".into()
        )
    );
}

#[test]
fn a_watch_takes_new_approved_and_returned_tickets_and_tells_a_person() {
    let repo = with_worker(
        "execute:late) [ -e ~/mended ] && touch late ;;\nexecute:*) echo x >>$RUNNRR_TASK ;;",
    );
    repo.sh("git runnrr protect --check true --protected secret && git config runnrr.notify 'cat >>~/events'").ok();
    start(&repo, "run --queue --land --watch");
    add_file_tickets(&repo, &["one", "secret", "late"]);
    wait_for_status(&repo, 1, "done");
    wait_for(&repo, "[ $(cat ~/events | wc -l) = 2 ]");

    repo.run("review 2 --changes More").ok();
    wait_for(&repo, "[ $(cat ~/events | wc -l) = 3 ]");
    repo.sh("git runnrr review 2 --approve && touch ~/mended && git runnrr move 3 todo")
        .ok();
    wait_for_status(&repo, 2, "done");
    wait_for_status(&repo, 3, "done");
    wait_for(
        &repo,
        "grep -q 'TICKET-003: landed' ~/log && grep -q 'TICKET-002: landed' ~/log && sleep 2",
    );
    repo.sh("kill -TERM $(cat ~/pid)").ok();
    assert_eq!(finish(&repo), "0", "{}", repo.read("../log"));
    assert_eq!(repo.git("show main:secret"), "x\nx");

    let events = repo.read("../events");
    let events = events
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(
        json!(Vec::from_iter(
            events.map(|it| json!([it["event"], it["ticket"]]))
        )),
        json!([
            ["waiting", "TICKET-002"],
            ["failed", "TICKET-003"],
            ["waiting", "TICKET-002"],
            ["ended", null]
        ])
    );
}

#[test]
fn a_notifier_that_fails_costs_a_warning() {
    let repo = with_worker(MAKER);
    add_file_tickets(&repo, &["one"]);
    repo.git("config runnrr.notify 'exit 4'");
    let outcome = repo.run("run --queue");
    assert_has(&outcome.stderr, &["runnrr.notify failed"]);
    outcome.ok();
}

#[test]
fn tickets_that_name_the_same_file_are_not_started_side_by_side() {
    let repo = with_worker("");
    for (title, goal) in [
        ("First", "Edit `src/login.rs`."),
        ("Second", "Tidy login.rs too."),
        ("Third", "Edit docs/login.md, e.g. its title."),
    ] {
        repo.run(&format!("create {title} --goal '{goal}'")).ok();
    }
    let log = repo.run("run --queue --jobs 2").stderr;
    let started = Vec::from_iter(
        log.lines()
            .filter_map(|line| line.split_once(": started"))
            .map(|(id, _)| id),
    );
    assert_eq!(started, ["TICKET-001", "TICKET-003", "TICKET-002"]);
}

#[test]
fn status_and_check_say_what_is_wrong_with_a_worker() {
    let repo = with_worker("decide:*) [ -e ~/key ] || { echo 'Not logged in'; exit 1; } ;;");
    repo.git("config runnrr.fallback no-such-agent");
    let problems = |answer: &Value| {
        Vec::from_iter(
            answer["workers"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["problem"].clone()),
        )
    };
    let missing = json!("no-such-agent is not installed, or not on PATH.");
    assert_eq!(
        problems(&repo.json("worker status")),
        [Value::Null, missing]
    );
    assert_has(
        &repo.run("worker check").refused(),
        &[
            "2 of 2 failed",
            "It is not logged in",
            "no-such-agent is not installed",
        ],
    );

    repo.sh("touch ~/key && git config --unset runnrr.fallback")
        .ok();
    assert_eq!(problems(&repo.json("worker check")), [Value::Null]);
}
