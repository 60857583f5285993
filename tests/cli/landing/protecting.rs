//! `protect`.

use super::*;
use crate::sandbox::fixture;

#[test]
fn it_proposes_a_policy_from_the_projects_files_and_changes_nothing() {
    let projects = [
        ("touch Cargo.toml", "cargo test --workspace"),
        ("touch pyproject.toml uv.lock", "uv run pytest -q"),
        ("touch setup.py", "python3 -m pytest -q"),
        (
            r#"echo '{"scripts": {"test": "jest"}}' >package.json; touch package-lock.json"#,
            "npm test",
        ),
        ("touch go.mod", "go test ./..."),
        ("printf 'all:\\ncheck: all\\n' >Makefile", "make check"),
    ];
    for (script, check) in projects {
        let repo = Repo::new();
        repo.sh(&format!("{script}; git add -A && git commit -qm Project"))
            .ok();
        let before = repo.git("rev-parse runnrr");

        let answer = repo.json("protect");
        assert_eq!(answer["proposal"]["checks"], json!([check]));
        assert_eq!(repo.git("rev-parse runnrr"), before);

        repo.sh(repo.run("protect").ok().lines().last().unwrap())
            .ok();
        assert_eq!(repo.json("protect")["policy"], answer["proposal"]);
    }
}

#[test]
fn an_option_that_is_left_out_keeps_its_value() {
    let repo = project();
    assert!(repo.read(".runnrr/runnrr.yml").starts_with("format: 1\n"));
    repo.run(
        "protect --check 'make test' --check 'echo \"a: b\"' --tests 'tests/**' --method Squash",
    )
    .ok();
    repo.run("protect --review always --tests ''").ok();

    assert!(
        repo.read(".runnrr/runnrr.yml")
            .starts_with("format: 2\n# lease")
    );
    let land = json!({"into": "main", "method": "squash", "via": "local", "review": "always"});
    let checks = ["make test", "echo \"a: b\""];
    assert_eq!(
        repo.json("protect")["policy"],
        json!({"land": land, "setup": [], "checks": checks, "protected": [], "tests": [], "people": []})
    );
    assert_eq!(column(&repo.json("trust")["trusted"], "text"), checks);
}

#[test]
fn a_wrong_policy_is_refused() {
    let repo = project();
    for (options, cause) in [
        ("--into nowhere", "NOT_FOUND"),
        ("--into runnrr", "INVALID_OPTION"),
        ("--into=-x", "INVALID_OPTION"),
        ("--method octopus", "INVALID_OPTION"),
        ("--via push", "NO_REMOTE"),
        ("--protected '['", "INVALID_OPTION"),
        ("--off --check true", "INVALID_OPTION"),
    ] {
        assert_eq!(
            repo.json(&format!("protect {options}"))["cause"],
            cause,
            "{options}"
        );
    }
    assert_eq!(
        repo.with_env("RUNNRR_RUN", "RUN-1")
            .json("protect --check true")["cause"],
        "DENIED"
    );
    assert!(repo.read(".runnrr/runnrr.yml").starts_with("format: 1\n"));
}

#[test]
fn a_policy_that_is_typed_by_hand_is_read_however_it_is_saved() {
    let repo = protected("");
    let typed = "\u{feff}format: 2\r\n\r\nland:\r\n  into: main\r\n  method: Rebase\r\nchecks: make test\r\n";
    repo.write(".runnrr/runnrr.yml", typed);
    repo.run("save").ok();
    let policy = &repo.json("protect")["policy"];
    assert_eq!(
        json!([policy["land"]["method"], policy["checks"]]),
        json!(["rebase", ["make test"]])
    );

    repo.write(".runnrr/runnrr.yml", "format: 2\nchecks: [make test]\n");
    assert_has(
        &repo.run("save").refused(),
        &["runnrr.yml:2", "it needs `land: {into: BRANCH}`"],
    );
}

#[test]
fn ending_the_policy_lets_done_finish_again() {
    let repo = protected("");
    let worktree = submit(&repo, "one", "");
    repo.run("protect --off").ok();
    assert_eq!(standing(&repo, "1"), json!(["in-progress", null]));
    assert_eq!(worktree.json("done 1")["new_state"], "done");
    repo.run("verify").ok();
}

#[test]
fn the_sample_of_format_2_opens_whole() {
    let repo = Repo::plain();
    let commit = format!(
        "export GIT_INDEX_FILE=~/index && git --work-tree='{}' add -A \
        && git branch runnrr $(git commit-tree -m Sample $(git write-tree))",
        fixture("format-2")
    );
    repo.sh(&commit).ok();
    repo.run("init").ok();

    assert_eq!(
        repo.json("protect")["policy"]["checks"],
        json!(["sh check.sh"])
    );
    let standings = ["1", "2", "3", "4"].map(|id| standing(&repo, id));
    let expected = json!([
        ["done", null],
        ["todo", "returned"],
        ["in-progress", "review"],
        ["in-progress", "landable"]
    ]);
    assert_eq!(json!(standings), expected);
    assert_eq!(ticket(&repo, "1")["landed"]["into"], "main");
    assert_eq!(ticket(&repo, "2")["returned"]["cause"], "failure");
    assert_eq!(column(&ticket(&repo, "3")["flags"], "kind"), ["protected"]);
    assert_eq!(ticket(&repo, "4")["approval"]["by"], "lead");
    assert_eq!(
        repo.json("list --ready")["tickets"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_has(
        ticket(&repo, "5")["defer_until"].as_str().unwrap(),
        &["2999-01-01"],
    );
    repo.sh(&format!(
        "git diff --no-index '{}' .runnrr",
        fixture("format-2")
    ))
    .ok();
}

#[test]
fn the_signatures_and_requests_in_the_sample_of_format_2_still_hold() {
    let repo = Repo::plain();
    repo.sh(&format!(
        "git fast-import --quiet <'{}'",
        fixture("format-2-people.history")
    ))
    .ok();
    repo.sh("git runnrr init && git runnrr verify").ok();
    assert_eq!(
        column(&repo.json("inbox")["requests"], "asks_to"),
        ["cancel TICKET-002", "change prompts/verify.md"]
    );
    assert_eq!(
        repo.json("adr describe 1")["adr"]["checks"],
        json!(["test -e README"])
    );
    assert_eq!(
        repo.json("protect")["policy"]["people"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn the_links_costs_and_triage_in_the_sample_of_format_2_still_read() {
    let repo = Repo::plain();
    let sample = fixture("format-2-forge.history");
    repo.sh(&format!("git fast-import --quiet <'{sample}'"))
        .ok();
    repo.sh("git runnrr init && git runnrr verify").ok();

    for (id, pointer, expected) in [
        ("1", "/forge/shares_log", json!(true)),
        ("1", "/pull_request/number", json!(4)),
        ("2", "/returned/by", json!("@writer")),
        ("3", "/usage/cost_usd", json!(0.25)),
        ("4", "/blocked_reason", json!("Waits for a key")),
        ("5", "/duplicate_of", json!("TICKET-004")),
        ("6", "/forge/issue", json!(1)),
        ("7", "/forge/from_stranger", json!(true)),
        ("8", "/discovered_from", json!("TICKET-003")),
        ("8", "/due", json!("2027-03-01")),
        ("8", "/drop_notes/0/reason", json!("Not in this release")),
    ] {
        assert_eq!(
            ticket(&repo, id).pointer(pointer),
            Some(&expected),
            "{id}{pointer}"
        );
    }
    let inbox = repo.json("inbox");
    assert_eq!(inbox["held"][0]["comments"][0]["text"], "Any news?");
    assert_eq!(column(&inbox["pull_requests"], "id"), ["TICKET-001"]);
}

#[test]
fn only_a_persons_save_records_an_edit_of_the_policy() {
    let repo = protected("");
    repo.replace(".runnrr/runnrr.yml", "- check.sh", "- nothing");
    assert_has(
        &repo.run("list").stderr,
        &["recorded only when a person saves it"],
    );
    assert_eq!(
        repo.json("protect")["policy"]["protected"],
        json!(["check.sh"])
    );

    repo.run("save").ok();
    assert_eq!(
        repo.json("protect")["policy"]["protected"],
        json!(["nothing"])
    );
}
