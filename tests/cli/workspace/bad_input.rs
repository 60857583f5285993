//! Files as editors, other tools and accidents leave them.

use serde_json::json;

use super::*;

const CLEAN: &str = "---\nid: TICKET-001\ntitle: '2027'\nstatus: todo\npriority: high\ntags: []\n\
    created_at: '2026-03-01T09:00:00Z'\nupdated_at: '2026-03-01T09:00:00Z'\n---\n\n## Goal\n\nTwo\nlines.\n\n\
    ## Acceptance Criteria\n\n- [ ] First\n- [x] Second\n\n## Log\n\n[2026-03-01T09:00:00Z] Old\n";

#[test]
fn untidy_files_read_as_the_clean_one_and_stay_as_typed() {
    let repo = Repo::new();
    repo.write(TODO, CLEAN);
    let clean = ticket(&repo, "1");
    assert_eq!(
        json!([clean["title"], clean["priority"], clean["goal_text"]]),
        json!(["2027", "high", "Two\nlines."])
    );
    for (old, new) in [
        ("---\nid", "\u{feff}---\nid"),
        ("---\nid", "\n\n---\nid"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n## ", " \n## "),
        ("high", "High"),
        ("'2027'", "2027"),
        ("tags: []", "tags:"),
        ("'2026-03-01T09:00:00Z'", "2026-03-01 09:00:00"),
        ("'2026-03-01T09:00:00Z'", "2026-03-01T10:00:00+01:00"),
        ("Acceptance Criteria", "acceptance criteria"),
        ("Acceptance Criteria", "**Acceptance  Criteria:**"),
        ("Acceptance Criteria", "Acceptance\u{a0}Criteria"),
        ("- [", "* ["),
        ("Old\n", "Old"),
    ] {
        let typed = CLEAN.replace(old, new);
        repo.write(TODO, &typed);
        assert_eq!(ticket(&repo, "1"), clean, "{new:?}");
        assert_eq!(
            (stored(&repo, TODO), repo.read(TODO)),
            (typed.clone(), typed)
        );
    }
}

#[test]
fn commands_keep_a_bom_and_crlf() {
    let repo = Repo::new();
    repo.write(TODO, format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")));
    let script = "git runnrr start 1 && git runnrr log 1 'A\nB' && git runnrr waive 1 1 Why && \
        git runnrr update 1 --tag a --notes 'C\nD' --task T && git runnrr done 1";
    repo.sh(script).ok();
    let written = repo.read(DONE);
    assert!(
        written.starts_with('\u{feff}') && !written.replace("\r\n", "").contains(['\r', '\n']),
        "{written:?}"
    );
}

#[test]
fn criteria_under_a_false_heading_are_pointed_out() {
    for heading in [
        "### Acceptance Criteria",
        "##Acceptance criteria",
        "##\u{a0}Acceptance Criteria",
        "**Acceptance criteria:**",
    ] {
        let repo = Repo::new();
        repo.write(TODO, CLEAN.replace("## Acceptance Criteria", heading));
        assert_has(
            &repo.run("save").stderr,
            &[&format!("warning: {TODO}:16:"), "`## Acceptance Criteria`"],
        );
    }
    let repo = with_ticket();
    assert_eq!(repo.run("create Plain").stderr, "");
    let pasted = repo.run("create Pasted --goal '## Acceptance Criteria\n- [ ] Works'");
    assert_has(&pasted.stderr, &["TICKET-003 has no criteria"]);
}

#[test]
fn an_open_fence_in_an_argument_swallows_no_section() {
    let repo = with_ticket();
    for goal in ["```sh", "~~~```", "<!-- note", "<pre>"] {
        let updated = repo.json(&format!("update 1 --goal '{goal}'"));
        assert_eq!(
            each(&updated["ticket"]["acceptance_criteria"], "text"),
            json!(["First", "Second"]),
            "{goal}"
        );
    }
}

#[test]
fn dates_with_and_without_a_zone_are_ordered_together() {
    let repo = Repo::new();
    repo.write(TODO, CLEAN);
    repo.write(
        ".runnrr/tickets/todo/TICKET-002.md",
        CLEAN
            .replace("-001", "-002")
            .replace("09:00:00Z'", "08:00:00'"),
    );
    assert_eq!(repo.json("next")["ticket"]["id"], "TICKET-002");
}

#[test]
fn strays_are_ignored_and_left_where_they_are() {
    let repo = with_ticket();
    let before = tip(&repo);
    let names = [
        "README.md",
        ".TICKET-001.md.swp",
        "TICKET-001.md~",
        "#TICKET-001.md#",
        "TICKET-001.md.orig",
        "TICKET-001 copy.md",
        ".DS_Store",
        "4913",
    ];
    let paths = names.map(|name| format!(".runnrr/tickets/todo/{name}"));
    for path in &paths {
        repo.write(path, b"\xff\x00");
    }
    let listing = repo.json("list");
    assert_eq!(
        (&listing["count"], &listing["warnings"], tip(&repo)),
        (&json!(1), &Value::Null, before)
    );
    repo.run("start 1").ok();
    assert!(paths.iter().all(|path| exists(&repo, path)));
}

#[test]
fn an_unreadable_file_is_named_with_its_line_and_costs_no_other_ticket() {
    let repo = Repo::new();
    repo.write(TODO, CLEAN);
    repo.sh("git runnrr save && git runnrr create Other").ok();
    let with = |old: &str, new: &str| CLEAN.replacen(old, new, 1).into_bytes();
    let latin = CLEAN
        .replace("lines", "l\u{1}nes")
        .bytes()
        .map(|byte| if byte == 1 { 0xef } else { byte })
        .collect();
    for (bytes, line, cause) in [
        (
            with("Two\n", "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> topic\n"),
            13,
            "conflict marker",
        ),
        (
            with(
                "tags: []\n",
                "<<<<<<< HEAD\ntags: []\n=======\n>>>>>>> topic\n",
            ),
            6,
            "conflict marker",
        ),
        (with("'2027'", "a: b"), 3, "Broken YAML"),
        (with("tags: []", "\ttags: []"), 6, "Broken YAML"),
        (with("tags: []", "title: Again"), 6, "duplicate"),
        (with("priority: ", "priority:\u{a0}"), 5, "a plain space"),
        (with("high", "\"high"), 5, "Broken YAML"),
        (with("[]", "[a, b"), 6, "Broken YAML"),
        (with("high", "urgent"), 5, "not a valid Priority"),
        (with("todo", "wip"), 4, "not a valid TicketStatus"),
        (with("tags: []", "estimated_effort: 9"), 6, "from 1 to 5"),
        (
            with("'2026-03-01T09:00:00Z'", "01/03/2026"),
            7,
            "not a date",
        ),
        (with("-001", "-007"), 2, "named TICKET-001"),
        (latin, 14, "not UTF-8"),
        (Vec::new(), 1, "front matter"),
        (with("Two", &"x".repeat(1 << 20)), 1, "1 MiB"),
        (with("Two", &">".repeat(200_000)), 13, "nested too deeply"),
        (with("Two", &"1. ".repeat(20_000)), 13, "nested too deeply"),
        (with("[]", &"[".repeat(500_000)), 6, "nested too deeply"),
        (
            with("[]", &"[']', ".repeat(100_000)),
            6,
            "nested too deeply",
        ),
        (
            with("[]", &format!("\n{}", "- ".repeat(100_000))),
            7,
            "recursion limit",
        ),
    ] {
        repo.write(TODO, &bytes);
        let place = format!("{TODO}:{line}:");
        assert_has(
            &repo.run("start 1").refused(),
            &[&place, cause, "git runnrr restore TICKET-001"],
        );
        let next = repo.run("next");
        assert_has(&next.stderr, &[&place]);
        assert_has(&next.ok(), &["TICKET-002"]);
        assert!(
            std::fs::read(repo.dir.join(TODO)).unwrap() == bytes,
            "{cause}"
        );
    }
    assert_eq!(stored(&repo, TODO), CLEAN);
}

#[test]
fn a_broken_settings_or_context_file_only_warns() {
    let repo = with_ticket();
    repo.write(".runnrr/runnrr.yml", "format: 1\nlease: soon\n");
    repo.write(CONVENTIONS, "# Rules\n<<<<<<< HEAD\n");
    let listing = repo.run("list");
    assert_has(
        &listing.stderr,
        &[".runnrr/runnrr.yml:2:", &format!("{CONVENTIONS}:2:")],
    );
    assert_has(&listing.ok(), &["TICKET-001"]);
    repo.write(".runnrr/runnrr.yml", "\u{feff}format: 1\r\nlease: 2H\r\n");
    repo.write(CONVENTIONS, "```\n<<<<<<< shown in a fence\n```\n");
    repo.run("save").ok();
    assert_eq!(repo.json("start 1")["claim"]["lease"], "2h");
}

#[test]
fn a_broken_file_on_the_branch_is_mended_by_hand() {
    let repo = with_ticket();
    repo.run("create Other").ok();
    tamper(
        &repo,
        "printf -- '---\\ntitle: a: b\\n---\\n' >tickets/todo/TICKET-001.md",
    );
    let listing = repo.json("list");
    assert_eq!(
        json!([
            listing["count"],
            listing["warnings"][0]["path"],
            listing["warnings"][0]["line"]
        ]),
        json!([1, TODO, 2])
    );
    repo.replace(TODO, "a: b", "Mended");
    assert_eq!(ticket(&repo, "1")["title"], "Mended");
}

#[test]
fn no_command_stores_what_could_not_be_read_again() {
    let repo = with_ticket();
    assert_eq!(
        refusal(&repo, &format!("create '{}'", "[".repeat(2000))),
        "UNREADABLE"
    );
    assert_eq!(
        refusal(&repo, "update 1 --goal '<<<<<<< HEAD'"),
        "UNREADABLE"
    );
    assert_has(
        &repo
            .run_with_input("log 1 -", &vec![b'x'; (1 << 20) - 100])
            .refused(),
        &["1 MiB"],
    );
    for input in [vec![b'x'; (1 << 20) + 1], vec![0xff]] {
        assert_eq!(repo.run_with_input("log 1 -", &input).code, 2);
    }
    assert_eq!(subject(&repo), "TICKET-001: created: Login");
}

#[test]
fn paths_and_symlinks_in_the_branch_never_lead_outside_the_folder() {
    let repo = with_ticket();
    let script = r#"
        blob=$(echo planted | git hash-object -w --stdin)
        link=$(printf %s "$HOME/outside" | git hash-object -w --stdin)
        inner=$(printf '100644 blob %s\tplanted.md\n' $blob | git mktree)
        tree=$({
            git ls-tree runnrr
            for name in .. .git .GIT git~1 'a\..\..' C: workflows; do printf '040000 tree %s\t%s\n' $inner "$name"; done
            printf '120000 blob %s\t%s\n' $link workflows $link link.md
            printf '160000 commit %s\tmodule\n' $(git rev-parse HEAD)
        } | git mktree)
        tree=$({
            git cat-file tree $tree
            for name in ../slash.md "$HOME/outside/absolute.md"; do
                printf '100644 %s\0' "$name"; git cat-file tree $inner | tail -c 20
            done
        } | git hash-object -t tree -w --stdin --literally)
        git update-ref refs/heads/runnrr $(git commit-tree -p runnrr -m Hostile $tree)"#;
    repo.beside("outside");
    repo.sh(&format!("set -e; {script}")).ok();
    for _ in ["as a change", "into a new folder"] {
        assert_eq!(repo.json("list")["count"], 1);
        let planted = repo
            .sh("cd .. && grep -rlx planted . ; find . -type l")
            .ok();
        assert!(
            planted
                .lines()
                .all(|path| path == "./project/.runnrr/workflows/planted.md"),
            "{planted}"
        );
        repo.sh("rm -r .runnrr").ok();
    }
}

#[test]
fn symlinks_in_the_folder_are_neither_read_nor_written_through() {
    let repo = with_ticket();
    let outside = repo.beside("outside");
    outside.write("secret.md", "Secret\n");
    repo.sh("ln -s \"$HOME/outside/secret.md\" .runnrr/context/secret.md")
        .ok();
    assert_eq!(refusal(&repo, "save"), "UNREADABLE");
    repo.run("restore context/secret.md").ok();
    repo.sh("ln -s \"$HOME/outside\" .runnrr/context/linked")
        .ok();
    assert_eq!(refusal(&repo, "rm context/linked/secret.md"), "UNREADABLE");
    repo.sh("rm .runnrr/context/linked; rmdir .runnrr/tickets/in-progress")
        .ok();
    repo.sh("ln -s \"$HOME/outside\" .runnrr/tickets/in-progress")
        .ok();
    assert_has(&repo.run("start 1").stderr, &["expected a real folder"]);
    assert_eq!(outside.sh("ls; cat *").ok(), "secret.md\nSecret\n");
    repo.sh("rm .runnrr/tickets/in-progress && git runnrr list")
        .ok();
    assert_eq!((exists(&repo, TODO), exists(&repo, STARTED)), (false, true));
}
