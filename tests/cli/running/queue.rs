//! `run --queue`.

use super::*;

/// Each ticket's title is a file that it writes, and its goal names those that must be there first.
const BUILDER: &str = r#"execute:*) for needed in $(git runnrr describe $RUNNRR_TICKET | sed -n 's/^ *Needs//p'); do [ -e $needed ] || exit; done
  echo "$RUNNRR_TASK" >>~/built; echo "$PWD" >"$RUNNRR_TASK" ;;"#;

/// A tree in which every seventh ticket waits for a second one.
fn add_tickets(repo: &Repo, count: usize) {
    let ticket = |number: usize| {
        let blockers = [
            number / 2,
            if number.is_multiple_of(7) {
                number - 1
            } else {
                0
            },
        ]
        .into_iter()
        .filter(|it| *it > 0);
        let names: Vec<_> = blockers.map(|it| format!("f{it}")).collect();
        json!({"title": format!("f{number}"), "after": names, "goal": format!("Needs {}", names.join(" ")), "criteria": ["cli: `ls f*`"]})
    };
    let plan = json!({"epic": "Files", "tickets": Vec::from_iter((1..=count).map(ticket))});
    repo.run_with_input("import plan -", plan.to_string().as_bytes())
        .ok();
}

fn assert_each_built_once(repo: &Repo, count: usize) {
    let mut built: Vec<usize> = take(repo, "built")
        .split(", ")
        .map(|name| name[1..].parse().unwrap())
        .collect();
    built.sort();
    assert_eq!(built, Vec::from_iter(1..=count));
    assert_eq!(repo.json("list --status done")["total"], count);
    repo.run("verify").ok();
}

#[test]
fn four_jobs_finish_forty_dependent_tickets_each_once() {
    let repo = with_worker(BUILDER);
    add_tickets(&repo, 40);
    assert_eq!(
        repo.json("run --queue --dry-run")["would_run"][0]["text"],
        "f1"
    );
    assert_eq!(
        repo.run("run --queue --jobs 4 --trust").ok(),
        "Finished 40 tickets.\n"
    );
    assert_each_built_once(&repo, 40);
    assert_eq!(
        (repo.git("log --format=%s"), repo.git("status --porcelain")),
        ("Start".into(), String::new())
    );
    assert_eq!(
        repo.git("ls-tree --name-only ticket/TICKET-007"),
        "f1\nf3\nf6\nf7"
    );
    assert_eq!(
        repo.git("ls-tree --name-only ticket/TICKET-014"),
        "f1\nf13\nf14\nf3\nf6\nf7"
    );
    assert!(
        repo.git("show ticket/TICKET-040:f40")
            .ends_with("project.worktrees/TICKET-040")
    );
    assert_eq!(
        ticket(&repo, "40")["acceptance_criteria"][0]["evidence"]["tree"],
        repo.git("rev-parse ticket/TICKET-040^{tree}")
    );
}

#[test]
fn two_clones_share_one_queue() {
    let repo = with_worker(BUILDER);
    add_tickets(&repo, 10);
    repo.sh(
        "git init -q --bare ../origin && git remote add origin ../origin && git push -q origin main && git runnrr sync",
    )
    .ok();
    repo.sh("git clone -q ../origin ../other && git -C ../other runnrr init")
        .ok();
    let outcomes = std::thread::scope(|threads| {
        let start =
            |clone: Repo| threads.spawn(move || clone.json("run --queue --jobs 2 --sync --trust"));
        [repo.clone(), repo.beside("other")]
            .map(start)
            .map(|queue| queue.join().unwrap())
    });
    assert_eq!(
        outcomes
            .iter()
            .map(|it| it["tickets"].as_array().unwrap().len())
            .sum::<usize>(),
        10,
        "{outcomes:#?}"
    );
    repo.run("sync").ok();
    assert_each_built_once(&repo, 10);
}

#[test]
fn a_failure_blocks_its_ticket_and_keeps_the_workers_code() {
    let repo = with_worker(
        "execute:Bad) touch kept && git add kept && git commit -qm Half && touch dirty && [ -e ~/mended ] ;;",
    );
    repo.sh(
        "git runnrr create Bad && git runnrr create After --blocked-by 1 && git runnrr create Good",
    )
    .ok();
    assert_has(
        &repo.run("run --queue").refused(),
        &["1 of 2 tickets did not finish", "exited with 1"],
    );
    assert_eq!(
        ["1", "2", "3"].map(|id| ticket(&repo, id)["status"].clone()),
        ["blocked", "todo", "done"]
    );
    assert_has(
        &repo.run("describe 1").ok(),
        &["Blocked: RUN-1 failed.", "Half"],
    );
    assert_eq!(
        repo.git("-C ../project.worktrees/TICKET-001 status --porcelain"),
        "?? dirty"
    );
    assert_eq!(
        repo.git("rev-parse ticket/TICKET-003"),
        repo.git("rev-parse main")
    );
    repo.run("move 1 todo").ok();
    repo.run(&format!(
        "run --queue --worker '{}'",
        worker(&repo, "better", "")
    ))
    .ok();
    assert_eq!(
        repo.git("ls-tree --name-only ticket/TICKET-002"),
        "dirty\nkept"
    );
}

#[test]
fn a_ticket_never_starts_on_a_base_that_lacks_a_blocker() {
    let repo = with_worker(r#"execute:Other*) ;; execute:*) echo "$RUNNRR_TASK" >both ;;"#);
    repo.sh("git runnrr create a && git runnrr create b && git runnrr create c --blocked-by 1,2")
        .ok();
    assert_has(
        &repo.run("run --queue").refused(),
        &["The conflicts in both are not settled"],
    );
    assert!(!calls(&repo).contains("execute c"));

    repo.sh("git merge -q --squash ticket/TICKET-001 && git commit -qm A -m 'Ticket: TICKET-001' && git runnrr create d --blocked-by 1").ok();
    repo.run("run --queue").ok();
    assert_eq!(repo.git("log --format=%s ticket/TICKET-004"), "d\nA\nStart");
}

#[test]
fn a_lease_is_renewed_while_the_worker_works_and_a_logged_out_worker_gives_the_ticket_back() {
    let repo = with_worker(
        "execute:Slow) until [ $(git log runnrr | grep -c renewed) -ge 2 ]; do sleep 0.1; done ;; execute:*) echo 'Not logged in'; exit 1 ;;",
    );
    repo.sh("git runnrr create Slow && git runnrr create Second && git runnrr create Third")
        .ok();
    assert_has(
        &repo.run("run --queue --lease 3s --timeout 30s").refused(),
        &["No worker is available"],
    );
    assert_eq!(
        ["1", "2", "3"].map(|id| ticket(&repo, id)["status"].clone()),
        ["done", "todo", "todo"]
    );
    assert_eq!(calls(&repo), "execute Slow, verify Slow, execute Second");
}

#[test]
fn a_ticket_that_leaves_its_branch_or_names_no_known_profile_is_blocked_alone() {
    let repo = with_worker("execute:Stray) git switch -qc elsewhere ;;");
    repo.sh("git runnrr create Stray && git runnrr create Odd --task 'profile=none: A' && git runnrr create Good").ok();
    assert_has(
        &repo.run("run --queue").refused(),
        &["has left the branch ticket/TICKET-001", "no profile 'none'"],
    );
    assert_eq!(
        ["1", "2", "3"].map(|id| ticket(&repo, id)["status"].clone()),
        ["blocked", "blocked", "done"]
    );
}

#[test]
fn a_parked_run_of_the_queue_ends_only_by_cancelling_which_gives_the_ticket_back() {
    let repo = with_worker("");
    repo.run("create Login --task 'question: Which store?'")
        .ok();
    parked(repo.run("run --queue"));
    assert_has(
        &repo.run("run 1").refused(),
        &["has left RUN-1 open", "--cancel"],
    );
    assert_eq!(state(&repo, "1"), json!(["input_required", false]));
    repo.run("runs 1 --cancel").ok();
    assert_eq!(ticket(&repo, "1")["status"], "todo");
}

#[test]
fn a_tickets_line_has_the_command_that_waits_or_the_workers_last_words() {
    let repo = with_worker("execute:Bad) echo 'No disk'; exit 1 ;;");
    repo.sh("git runnrr create Bad && git runnrr create Ask --task 'cli: make'")
        .ok();
    assert_has(
        &repo.run("run --queue").refused(),
        &["(No disk)", "(shell: make)"],
    );
}

#[test]
fn the_queue_finishes_a_ticket_whose_criterion_the_lead_dropped() {
    for reason in ["", "--reason 'Not in this release'"] {
        let repo = with_worker("");
        repo.run("create Login --criterion Works --criterion 'cli: `false`'")
            .ok();
        repo.run("run --queue --trust").refused();
        repo.sh(&format!(
            "git runnrr update 1 --drop-criterion 2 {reason} && git runnrr move 1 todo"
        ))
        .ok();

        repo.run("run --queue").ok();
        assert_eq!(ticket(&repo, "1")["status"], "done");
        assert_has(&repo.git("log -1 runnrr"), &["dropped 'cli: `false`'"]);
        repo.run("verify").ok();
    }
}

#[test]
fn the_queue_does_not_finish_a_ticket_whose_worker_dropped_a_criterion() {
    for reason in ["", "--reason 'Too hard'", "--agent lead --reason Fine"] {
        let repo = with_worker(&format!(
            "execute:*) git runnrr update 1 --drop-criterion 1 {reason} || true ;;"
        ));
        repo.run("create Login --criterion 'cli: `false`'").ok();
        repo.run("run --queue --trust").refused();
        assert_eq!(ticket(&repo, "1")["status"], "blocked", "{reason}");

        // Whoever runs it next, and however.
        repo.run("move 1 todo").ok();
        assert_has(
            &repo.agent("other").run("run --queue").refused(),
            &["update TICKET-001 --reason"],
        );
        repo.run("move 1 todo").ok();
        assert_eq!(repo.json("done 1")["cause"], "REASON_REQUIRED");

        repo.sh("git runnrr update 1 --reason Agreed && git runnrr run --queue")
            .ok();
    }
}
