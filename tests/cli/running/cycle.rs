//! Execute, verify, repair, resolve, and who may tick.

use super::*;

const FAILING: &str = "verify:*) echo 'NOT_OK: no test' ;;";

#[test]
fn every_path_of_the_loop_makes_the_calls_that_rundown_does() {
    let resolved = format!("{FAILING} resolve:*) echo 'RESOLVED: add one' ;;");
    let unresolved = format!("{FAILING} resolve:*) echo 'UNRESOLVED: no' ;;");
    let mended = "verify:*) [ -e mended ] && echo OK ;; repair:*) touch mended ;;";
    let twice = "execute verify repair verify repair verify resolve";
    for (arms, flags, expected, is_ticked) in [
        ("", "", "execute verify", true),
        ("", "--no-verify", "execute", true),
        ("", "--only-verify", "verify", true),
        ("execute:*) exit 7 ;;", "", "execute", false),
        (mended, "", "execute verify repair verify", true),
        (FAILING, "", "execute verify repair verify", false),
        (FAILING, "--repair-attempts 0", "execute verify", false),
        (
            &resolved,
            "--repair-attempts 2",
            &format!("{twice} repair verify"),
            false,
        ),
        (
            &resolved,
            "--repair-attempts 2 --resolve-attempts 2",
            &format!("{twice} repair verify repair verify"),
            false,
        ),
        (&unresolved, "--repair-attempts 2", twice, false),
        (FAILING, "--repair-attempts 2", twice, false),
        (
            "verify:*) echo OK; exit 1 ;;",
            "--repair-attempts 0",
            "execute verify",
            false,
        ),
        (
            "verify:*) echo Looks fine ;;",
            "--repair-attempts 0",
            "execute verify",
            false,
        ),
    ] {
        let repo = with_checklist("- [ ] A\n- [ ] B\n", arms);
        let outcome = repo.run(&format!("run todo.md {flags}"));
        assert_eq!(
            calls(&repo).replace(" A", "").replace(',', ""),
            expected,
            "{arms} {flags}"
        );
        assert_eq!(
            (outcome.code, repo.read("todo.md").contains("[x] A")),
            (i32::from(!is_ticked), is_ticked),
            "{outcome:#?}"
        );
    }
}

#[test]
fn each_prompt_carries_what_its_phase_needs_and_runs_shows_it() {
    let arms =
        format!("{FAILING} execute:*) echo I tried ;; resolve:*) echo 'RESOLVED: add one' ;;");
    let repo = with_checklist(
        "# Shop\n\nAbove.\n\n- [ ] Sell {{what}}\n  - by post\n\nBelow.\n",
        &arms,
    );
    let shown = repo.run("run todo.md --print-prompt --var what=hats").ok();
    assert_has(&shown, &["Above.", "Sell hats", "by post", "todo.md:5"]);
    assert!(!shown.contains("Below.") && calls(&repo).is_empty());
    assert_has(
        &repo
            .run("run todo.md --repair-attempts 2 --var what=hats")
            .refused(),
        &["todo.md:5", "no test", "git runnrr runs RUN-1"],
    );
    let steps = repo.json("runs 1")["run"]["steps"].clone();
    assert_eq!(steps[0]["input"], shown);
    assert_has(
        steps[6]["input"].as_str().unwrap(),
        &["I tried", "2. For: no test", "RESOLVED: "],
    );
    assert_has(
        &repo.run("runs RUN-1 --step 8").ok(),
        &["repair", "no test", "add one"],
    );
    assert_has(&repo.run("runs").ok(), &["RUN-1  failed", "run todo.md"]);
    assert_eq!(
        repo.run("runs --prune 1d").ok() + &repo.run("runs --prune 1us").ok(),
        "Deleted 0 runs.\nDeleted 1 run.\n"
    );
}

#[test]
fn a_team_replaces_templates_and_adds_tools() {
    let repo = with_checklist(
        "- [ ] A\n- [ ] Translate: B\n",
        r#"execute:*) cat "$1" >>~/prompts ;;"#,
    );
    repo.write(
        ".runnrr/prompts/execute.md",
        "\u{feff}Ours: {{ task }} {{unknown}}\r\n",
    );
    repo.write(
        ".runnrr/prompts/tools/translate.md",
        "In French: {{task}}\n",
    );
    repo.run("run todo.md --all").ok();
    assert_eq!(
        take(&repo, "prompts"),
        "Ours: A {{unknown}}, In French: Translate: B"
    );
    assert_has(&repo.git("show runnrr:prompts/execute.md"), &["Ours"]);
    assert_has(&repo.run("worker template verify").ok(), &["NOT_OK"]);
}

#[test]
fn a_box_that_a_worker_ticks_is_not_believed() {
    let cheat = "execute:*) sed -i 's/\\[ \\]/[x]/' todo.md ;;";
    let repo = with_checklist("- [ ] A\n- [ ] B\n- [x] C\n", cheat);
    repo.run("run todo.md --all").ok();
    assert_eq!(calls(&repo), "execute A, verify A, execute B, verify B");

    let repo = with_checklist("- [ ] A\n- [ ] B\n- [x] C\n", &format!("{cheat} {FAILING}"));
    repo.run("run todo.md --all").refused();
    assert_eq!(repo.read("todo.md"), "- [ ] A\n- [ ] B\n- [x] C\n");

    let cheat =
        "execute:*) git runnrr check 1 1 && git runnrr waive 1 2 Hard && git runnrr done 1 ;;";
    let repo = with_worker(&format!("{cheat} {FAILING}"));
    repo.run("create Login --criterion One --criterion Two")
        .ok();
    repo.run("run 1 --all").refused();
    let after = ticket(&repo, "1");
    assert_eq!(after["status"], "in-progress");
    assert_eq!(
        after["acceptance_criteria"],
        json!([{"text": "One", "done": false}, {"text": "Two", "done": false}])
    );
    repo.run("verify").ok();
}

#[test]
fn a_ticket_is_claimed_worked_verified_and_finished_in_commits() {
    let repo = with_worker(r#"execute:*) cp "$1" ~/prompt; echo "$RUNNRR_TASK" >>code ;;"#);
    repo.run("create Login --goal 'Let people in.' --task Form --task Route --criterion Works")
        .ok();
    repo.run("adr create Cookies --context State --decision 'Use cookies.' --ticket 1")
        .ok();
    repo.run("run 1 --commit").ok();
    assert_has(&take(&repo, "prompt"), &["Let people in.", "Use cookies."]);
    assert_eq!(
        repo.run("run .runnrr/tickets/in-progress/TICKET-001.md --all --commit")
            .ok(),
        "Ticked 2 tasks. None is open. TICKET-001 is done.\n"
    );
    assert_eq!(
        calls(&repo),
        "execute Form, verify Form, execute Route, verify Route, verify Works"
    );
    assert_eq!(
        repo.git("log -5 --reverse --format=%s runnrr")
            .replace("TICKET-001: ", ""),
        "todo -> in-progress: Login\ntask done: Form\ntask done: Route\nverified: Works\nin-progress -> done: Login"
    );
    assert_eq!(
        repo.git("log -2 --format='%s %(trailers:separator=%x20)'"),
        "Route Ticket: TICKET-001\nForm Ticket: TICKET-001"
    );

    repo.sh("git runnrr create Other && git runnrr start 2 --agent someone && touch mine")
        .ok();
    assert_has(&repo.run("run 2 --commit").refused(), &["?? mine"]);
    assert_has(&repo.run("run 2").refused(), &["claimed by someone"]);
    assert_eq!(calls(&repo), "");
}

#[test]
fn without_a_verifier_no_criterion_in_prose_is_ticked() {
    let repo = with_worker("");
    repo.run("create Login --criterion Works").ok();
    assert_has(
        &repo.run("run 1 --all --no-verify").ok(),
        &["1 still open", "in-progress"],
    );
    repo.run("run 1").ok();
    assert_eq!(
        (calls(&repo).as_str(), &ticket(&repo, "1")["status"]),
        ("execute Login, verify Works", &json!("done"))
    );
}

#[test]
fn rounds_redo_and_hooks() {
    let repo = with_checklist(
        "- [x] quick: A\n- [ ] quick: B\n",
        "execute:B) [ ! -e broken ] ;;",
    );
    repo.run("run todo.md --redo --reset-after --on-complete 'echo $RUNNRR_LINE >>~/lines'")
        .ok();
    assert_eq!(
        (calls(&repo), take(&repo, "lines")),
        ("execute A, execute B".into(), "1, 2".into())
    );
    assert_eq!(repo.read("todo.md"), "- [ ] quick: A\n- [ ] quick: B\n");
    repo.run("run todo.md --rounds 3 --pause 1ms").ok();
    assert_eq!(calls(&repo).matches("execute B").count(), 3);
    repo.run("run todo.md --redo --rounds 0 --time-limit 1us")
        .ok();
    assert_eq!(calls(&repo), "execute A, execute B");
    repo.write("broken", "");
    repo.run("run todo.md --redo --rounds 2 --keep-going --on-fail 'echo $RUNNRR_TASK >>~/lines'")
        .refused();
    assert_eq!(take(&repo, "lines"), "B, B");
}

#[test]
fn a_task_is_undone_or_verified_again() {
    let repo = with_checklist("- [x] A\n  - [x] B\n- [ ] C\n", "verify:B) echo NOT_OK ;;");
    assert_has(
        &repo.run("reverify todo.md").refused(),
        &["1 of 2", "todo.md:2: B"],
    );
    assert_eq!(repo.run("run todo.md --undo").ok(), "Undid 'A'.\n");
    assert_eq!(calls(&repo), "verify B, verify A, undo A, verify A");
    assert!(!repo.read("todo.md").contains("[x]"));
    assert_has(
        &repo.run("run todo.md --undo=3").refused(),
        &["no such task"],
    );
}

#[test]
fn a_tick_in_another_file_of_the_run_is_not_believed() {
    for (flags, expected) in [
        ("--all", "execute A, verify A, execute B, verify B"),
        ("", "execute A, verify A"),
    ] {
        let repo = with_checklist("- [ ] A\n", r#"execute:A) echo '- [x] B' >z.md ;;"#);
        repo.write("z.md", "- [ ] B\n");
        repo.run(&format!("run todo.md z.md {flags}")).ok();
        assert_eq!(calls(&repo), expected);
        assert_eq!(
            repo.read("z.md"),
            if flags.is_empty() {
                "- [ ] B\n"
            } else {
                "- [x] B\n"
            }
        );
    }
}

#[test]
fn a_tick_that_a_person_makes_while_the_run_is_parked_stays() {
    let repo = with_worker("");
    repo.run("create Login --task 'cli: true' --task Later")
        .ok();
    parked(repo.run("run 1"));
    repo.sh("git runnrr check 1 2 --task && git runnrr approve 1")
        .ok();
    assert_eq!(ticket(&repo, "1")["tasks"][1]["done"], true);
}

#[test]
fn a_ticket_that_its_worker_finished_is_reopened_when_it_is_not_verified() {
    let repo =
        with_worker("execute:*) git runnrr done 1 ;; verify:*) echo 'NOT_OK: nothing there' ;;");
    repo.run("create Login").ok();
    repo.run("run 1 --all").refused();
    assert_eq!(ticket(&repo, "1")["status"], "in-progress");
}

#[test]
fn redo_keeps_the_users_own_bullets() {
    let text = "- [x] A\n  - Evidence: see the wiki\n  - skipped: last year\n";
    let repo = with_checklist(text, "");
    repo.run("run todo.md --redo").ok();
    assert_eq!(repo.read("todo.md"), text);
}

#[test]
fn a_verifier_that_fails_unticks_nothing() {
    let repo = with_checklist("- [x] A\n", "verify:*) exit 9 ;;");
    assert_has(
        &repo.run("reverify todo.md").refused(),
        &["Nothing was unticked", "exited with 9"],
    );
    assert_eq!(repo.read("todo.md"), "- [x] A\n");
}

#[test]
fn cancelling_a_killed_run_takes_back_its_workers_tick() {
    let repo = with_checklist(
        "- [ ] A\n",
        r#"execute:*) echo '- [x] A' >todo.md; kill -9 $PPID ;;"#,
    );
    repo.run("run todo.md");
    repo.run("runs 1 --cancel").ok();
    assert_eq!(repo.read("todo.md"), "- [ ] A\n");
}
