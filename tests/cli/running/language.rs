//! The task language, and which files a target names.

use super::*;

#[test]
fn children_go_first_and_files_go_by_name_and_number() {
    let repo = with_worker("");
    repo.write("plans/10 last.md", "- [ ] quick: D\n");
    repo.write(
        "plans/deep/2.MD",
        "1. [ ] quick: C\n   * [ ] quick: A\n   * [x] Done\n     + [ ] quick: B\n\n```\n- [ ] Fenced\n```\n",
    );
    repo.write("plans/.hidden/1.md", "- [ ] Hidden\n");
    assert_eq!(
        repo.run("tasks plans --next").ok(),
        "plans/deep/2.MD:2  [ ]  quick: A\n"
    );
    assert_eq!(repo.json("tasks 'plans/*.md' --all")["total"], 1);
    assert_eq!(
        repo.json("run plans --all --dry-run")["would_run"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    repo.run("run plans --all").ok();
    assert_eq!(calls(&repo), "execute A, execute B, execute C, execute D");
    assert_eq!(
        repo.run("run plans").ok(),
        "Ticked 0 tasks. None is open.\n"
    );
    assert_has(&repo.run("run 'nowhere/*.md'").refused(), &["No checklist"]);
}

#[test]
fn a_file_as_people_save_it_gets_the_same_edits() {
    let before = "---\ntitle: x\n---\n* [ ] GET: Colours\n\n* [ ] Question: Size?\n    * option: L (default)\n";
    let after = "---\ntitle: x\n---\n* [x] GET: Colours\n  - get-result: red\n\n* [x] Question: Size?\n    - answer: L\n    * option: L (default)\n";
    let styles: [fn(&str) -> String; 4] = [
        str::to_owned,
        |it| it.replace('\n', "\r\n"),
        |it| format!("\u{feff}{it}"),
        |it| it.trim_end().to_owned(),
    ];
    for style in styles {
        let repo = with_checklist(&style(before), "list:*) echo '- red' ;;");
        repo.run("run todo.md --all").ok();
        assert_eq!(repo.read("todo.md"), style(after));
    }
    let repo = with_worker("");
    let deep: String = (0..70)
        .map(|depth| format!("{}- [ ] A\n", "  ".repeat(depth)))
        .collect();
    for (content, complaint) in [
        (&b"- [ ] caf\xe9"[..], "not UTF-8"),
        (deep.as_bytes(), "too deeply"),
        (&[b' '; 2 << 20], "1 MiB"),
        (b"- [ ] cli:", "is empty"),
    ] {
        repo.write("todo.md", content);
        assert_has(&repo.run("run todo.md").refused(), &["todo.md", complaint]);
    }
}

#[test]
fn a_command_needs_no_worker_and_no_repository_and_runs_in_its_files_folder() {
    let outside = Repo::plain().beside("outside");
    outside.write(
        "sub/todo.md",
        "- [ ] cli: echo a*b*c __init__ >out\n- [ ] CLI: `exit 4`\n- [ ] Think\n",
    );
    assert_has(
        &outside.run("run sub/todo.md --all").refused(),
        &["exited with 4"],
    );
    assert_eq!(outside.read("sub/out"), "a*b*c __init__\n");
    outside.replace("sub/todo.md", "exit 4", "true");
    assert_has(
        &outside.run("run sub --all").refused(),
        &["No worker is set", "git config runnrr.worker"],
    );
    assert_eq!(outside.json("runs")["total"], 2);

    let repo = with_checklist("- [ ] cli: `echo hello`\n- [ ] confirm: It said so\n", "");
    repo.run("run todo.md --all").ok();
    assert_eq!(calls(&repo), "verify echo hello, verify It said so");
}

#[test]
fn a_loop_gives_each_item_as_data_and_goes_on_where_it_stopped() {
    let checklist = "- [ ] for: Files\n  - [ ] cli: `printf '%s\\n' {{item}} \"$item\" '<{{item}}>' >>~/seen`\n  - [ ] quick: Edit\n";
    let arms = r#"list:*) printf '%s\n' '- a' "- b'; \$(touch bad)" ;; execute:*) [ "$RUNNRR_ITEM" = a ] || [ -e mended ] ;;"#;
    let repo = with_checklist(checklist, arms);
    repo.run("run todo.md --no-verify").refused();
    assert_has(
        &repo.read("todo.md"),
        &[
            "- [ ] for: Files",
            "  - for-current: b'; $(touch bad)\n",
            "  - for-item: a\n",
        ],
    );
    repo.write("mended", "");
    repo.run("run todo.md --no-verify").ok();
    assert_eq!(
        calls(&repo).replace("'; $(touch bad)", ""),
        "list Files, execute Edit @a, execute Edit @b, execute Edit @b"
    );
    assert_eq!(
        take(&repo, "seen").replace("'; $(touch bad)", "!"),
        "a, a, <a>, b!, b!, <b!>"
    );
    assert!(
        !repo.read("todo.md").contains("for-current")
            && !repo.read("todo.md").contains("[ ]")
            && !repo.dir.join("bad").exists()
    );

    let repo = with_checklist(
        "- [ ] each: x, y\n  - [ ] include: `part.md`\n- [ ] for: Nothing\n",
        "",
    );
    repo.write("part.md", "- [ ] fast: Part\n");
    assert_has(
        &repo.run("run todo.md --all").refused(),
        &["no tasks to repeat"],
    );
    assert_eq!(calls(&repo), "list x, y, execute Part @x, execute Part @y");
}

#[test]
fn optional_skips_its_later_siblings_and_end_stops_the_run() {
    let checklist = "- [ ] quick: P\n  - [ ] optional: No\n  - [ ] skip: Yes\n  - [ ] A\n    - [ ] B\n- [ ] quick: Q\n  - [ ] end:\n  - [ ] C\n- [ ] D\n";
    let repo = with_checklist(
        checklist,
        "decide:Yes) echo yes ;; decide:*) echo perhaps ;;",
    );
    repo.run("run todo.md --all").ok();
    assert_eq!(calls(&repo), "decide No, decide Yes, execute P");
    assert_has(
        &repo.read("todo.md"),
        &[
            "    - [x] B\n      - skipped: skip: Yes\n",
            "- [ ] quick: Q",
            "  - [x] C\n    - skipped: end:\n- [ ] D",
        ],
    );
}

#[test]
fn parallel_children_wait_for_each_other() {
    let meet = |own, other| {
        format!("  - [ ] cli: `touch {own}; until [ -e {other} ]; do sleep 0.01; done`\n")
    };
    for head in ["- [ ] parallel: Both\n", "- par:\n"] {
        let repo = with_checklist(
            &format!(
                "{head}{}{}- [ ] cli: `true`\n",
                meet("a", "b"),
                meet("b", "a")
            ),
            "",
        );
        repo.run("run todo.md --all --timeout 30s").ok();
        assert!(!repo.read("todo.md").contains("[ ]"));
    }
    let repo = with_checklist("- [ ] parallel:\n  - [ ] cli: `false`\n  - [ ] A\n", "");
    repo.run("run todo.md").refused();
    assert_eq!(
        repo.read("todo.md"),
        "- [ ] parallel:\n  - [ ] cli: `false`\n  - [x] A\n"
    );
}

#[test]
fn memory_fences_force_and_includes() {
    let arms = r#"remember:*) echo Port 8080 ;; execute:Use) cp "$1" ~/prompt ;; execute:Flaky) [ -e once ] || { touch once; false; } ;;"#;
    let repo = with_checklist(
        "```cli\necho $((6 * 7))\n```\n\n- [ ] memory: Ports\n- [ ] quick: Use\n- [ ] force: quick: Flaky\n- [ ] include: todo.md\n",
        arms,
    );
    assert_has(&repo.run("run . --all").refused(), &["includes itself"]);
    assert_eq!(
        calls(&repo),
        "remember Ports, verify Ports, execute Use, execute Flaky, execute Flaky"
    );
    assert_has(&take(&repo, "prompt"), &["Port 8080", "    42"]);
    assert_eq!(repo.read("todo.memory.md"), "### Ports\n\nPort 8080\n");
}

#[test]
fn a_question_parks_the_run_until_another_process_gives_a_fitting_answer() {
    let repo = with_worker("");
    repo.run("create Shop --task 'quick: A' --task 'question: Colour?' --task 'question: How many?' --task 'quick: B'")
        .ok();
    let file = ".runnrr/tickets/todo/TICKET-001.md";
    repo.replace(
        file,
        "Colour?\n",
        "Colour?\n  - option: Red\n  - option: Blue\n",
    );
    repo.replace(
        file,
        "many?\n",
        "many?\n  - schema: `{\"type\": \"integer\", \"minimum\": 1}`\n",
    );
    for _ in ["at first", "and again"] {
        assert_has(
            &parked(repo.run("run 1 --all")),
            &["Colour?", "- Blue", "git runnrr answer RUN-1.1 ANSWER"],
        );
    }
    assert_eq!(state(&repo, "1"), json!(["input_required", false]));
    assert_has(&repo.run("inbox").ok(), &["run TICKET-001", "Colour?"]);
    let person = repo.beside("project/.runnrr").agent("supervisor");
    assert_has(
        &person.run("answer 1 Green").refused(),
        &["one of: Red, Blue"],
    );
    assert_has(&person.run("approve RUN-1.1").refused(), &["is a question"]);
    parked(person.run("answer RUN-1 blue"));
    assert_has(
        &person.run("answer RUN-1.1 Red").refused(),
        &["decided by supervisor"],
    );
    assert_has(&person.run("answer RUN-1 2").refused(), &["asked 2 things"]);
    for wrong in ["'\"2\"'", "0", "two"] {
        assert_has(
            &person.run(&format!("answer RUN-1.2 {wrong}")).refused(),
            &["does not fit the schema"],
        );
    }
    person.run("answer RUN-1.2 2").ok();
    assert_eq!(calls(&repo), "execute A, execute B");
    assert_has(
        &repo.git("show runnrr:tickets/done/TICKET-001.md"),
        &[
            "  - answer: Blue\n",
            "  - answer: 2\n",
            "supervisor answered: Blue",
        ],
    );
    assert_eq!(repo.json("inbox")["count"], 0);
}

#[test]
fn a_loop_over_nothing_skips_its_children() {
    let repo = with_checklist(
        "- [ ] for: failing tests\n  - [ ] Mend {{item}}\n",
        "list:*) echo '[]' ;;",
    );
    repo.run("run todo.md --all").ok();
    assert_eq!(calls(&repo), "list failing tests");
    assert_has(
        &repo.read("todo.md"),
        &["- [x] Mend {{item}}\n    - skipped: for: failing tests"],
    );
}

#[test]
fn a_command_that_a_worker_puts_in_an_included_file_needs_approval() {
    let repo = with_checklist(
        "- [ ] A\n- [ ] include: more.md\n",
        "execute:A) echo '- [ ] cli: touch new' >>more.md ;;",
    );
    repo.write("more.md", "- [ ] cli: touch old\n");
    assert_has(&parked(repo.run("run todo.md --all")), &["touch new"]);
    repo.sh("test -e old && test ! -e new").ok();
}

#[test]
fn files_go_in_the_order_that_is_asked_for() {
    let repo = with_worker("");
    repo.sh("mkdir plans; for name in 10 2 30; do echo \"- [ ] quick: $name\" >plans/$name.md; sleep 0.05; done").ok();
    for (sort, order) in [
        ("name-sort", "2 10 30"),
        ("old-first", "10 2 30"),
        ("new-first", "30 2 10"),
    ] {
        let listed = repo.json(&format!("tasks plans --sort {sort}"));
        let texts = listed["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|task| &task["text"].as_str().unwrap()[7..]);
        assert_eq!(Vec::from_iter(texts).join(" "), order);
    }
    repo.run("run plans --sort new-first").ok();
    assert_eq!(calls(&repo), "execute 30");
}

#[test]
fn an_executable_in_the_tools_folder_does_its_task_under_the_usual_trust() {
    let repo = with_checklist("- [ ] Shout: it's $(date) here\n- [ ] Note: no tool\n", "");
    repo.write(
        ".runnrr/tools/shout.sh",
        "#!/bin/sh\necho \"$1\" >>~/shouted\n",
    );
    repo.sh("chmod +x .runnrr/tools/shout.sh").ok();
    repo.run("run todo.md --all --no-verify").ok();
    assert_eq!(
        (take(&repo, "shouted"), calls(&repo)),
        ("it's $(date) here".into(), "execute Note: no tool".into())
    );

    repo.run("create One --task 'shout: from a ticket'").ok();
    assert_has(&parked(repo.run("run 1")), &["shout.sh 'from a ticket'"]);
    assert_eq!(take(&repo, "shouted"), "");
    repo.run("approve RUN-2.1").ok();
    assert_eq!(take(&repo, "shouted"), "from a ticket");
    assert!(!repo.git("ls-tree -r runnrr").contains("tools"));
}

#[test]
fn a_box_that_is_neither_open_nor_ticked_is_warned_of() {
    for (line, is_odd) in [
        ("- [~] Check", true),
        ("- [/] Check", true),
        ("1. [-] Check", true),
        ("- [] Check", true),
        ("- [a link](https://example.invalid)", false),
        ("```\n- [~] Check\n```", false),
    ] {
        let repo = with_checklist(&format!("- [x] Add\n\n{line}\n"), "");
        let outcome = repo.run("run todo.md --dry-run");
        assert_eq!(
            outcome.stderr.contains("todo.md:3"),
            is_odd,
            "{line}: {outcome:?}"
        );
    }
}

#[test]
fn a_prompt_of_any_size_reaches_a_worker_that_takes_it_as_an_argument() {
    let notes = "  - src/module.c: the variable total is set but never used\n".repeat(2500);
    let words = "word ".repeat(30_000);
    for (task, told) in [
        (format!("Mend\n{notes}"), "You are work"),
        (words, "Read the fil"),
    ] {
        let repo = with_checklist(&format!("- [ ] {task}\n"), "");
        repo.write("../echo", "printf '%.12s\\n' \"$1\" >>~/calls");
        repo.run("run todo.md --no-verify --worker 'sh ../echo $prompt'")
            .ok();
        assert_eq!(calls(&repo), told);
    }
}
