//! What people and scripts see.

use insta::assert_snapshot;

use super::*;

const READERS: [&str; 15] = [
    "list",
    "describe 1",
    "actions 1",
    "context 1",
    "exec 1",
    "search evil",
    "find-related 1",
    "status",
    "history",
    "next --explain",
    "epic list",
    "epic describe 1",
    "adr list",
    "adr describe 1",
    "diff",
];

/// The text without our own colours, none of which blinks.
fn uncoloured(text: &str) -> String {
    ["0", "1", "2", "31", "32", "33", "36"]
        .iter()
        .fold(text.to_owned(), |text, code| {
            text.replace(&format!("\x1b[{code}m"), "")
        })
}

#[test]
fn no_text_of_a_user_can_steer_the_terminal() {
    let evil = "evil\x1b[5m\x1b]0;title\x07\u{9b}2J\u{202e}\x08";
    let repo = Repo::new().agent(evil);
    for command in [
        "epic create 'E' --goal 'E' --metric 'E' --tag t",
        "create 'E' --goal 'E' --criterion 'E' --task 'E' --owner 'E' --epic 1 --tag t",
        "create 'E' --epic 'E'",
        "adr create 'E' --context 'E' --decision 'E' --ticket 1 --ticket 'E' --path x",
        "adr amend 1 'E'",
        "start 1",
        "log 1 'E'",
    ] {
        repo.run(&command.replace('E', evil)).ok();
    }
    repo.replace(
        STARTED,
        "## Notes",
        &format!("## {evil}\n\n{evil}\r{evil}\n\n## Notes"),
    );
    repo.replace(
        STARTED,
        "dependencies: []",
        "dependencies: []\nsource_id: \"\\e[5m\"\nrelated: [\"\\e[5m\"]",
    );
    repo.run("save").ok();
    repo.replace(
        ".runnrr/tickets/todo/TICKET-002.md",
        "priority: medium",
        "priority: \"\\e[5m\"",
    );
    repo.write(CONVENTIONS, format!("<<<<<<< {evil}\n"));
    for command in READERS.into_iter().chain([
        "done 1",
        "save",
        &format!("describe '{evil}'"),
        &format!("'{evil}'"),
    ]) {
        for flag in ["--color always", "--color never", "--json"] {
            let outcome = repo.run(&format!("{command} {flag}"));
            let printed = uncoloured(&(outcome.stdout + &outcome.stderr));
            assert!(!printed.is_empty(), "{command}");
            assert!(
                !printed.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
                "{command} {flag}: {printed:?}"
            );
        }
    }
    assert_eq!(ticket(&repo, "1")["goal_text"], evil);
    assert!(!repo.git("log runnrr").contains(['\x1b', '\u{9b}']));
}

#[test]
fn colour_is_for_terminals_and_every_command_says_something() {
    let repo = with_decision();
    repo.sh("git runnrr epic create evil && git runnrr link 1 epic-1 && git runnrr link 1 adr-1")
        .ok();
    for command in READERS {
        let outcome = repo.run(command);
        let printed = outcome.stderr.clone() + &outcome.ok();
        assert!(
            !printed.is_empty() && !printed.contains('\x1b'),
            "{command}: {printed:?}"
        );
    }
    let coloured = repo.run("list --color always").ok();
    assert!(
        coloured.starts_with("\x1b[36mTICKET-001\x1b[0m"),
        "{coloured:?}"
    );
    assert_eq!(uncoloured(&coloured), repo.run("list").ok());
}

#[test]
fn columns_line_up_also_after_wide_letters() {
    let repo = with_ticket();
    repo.sh("git runnrr create Two --priority low && git runnrr start 1 --agent 日本 && git runnrr start 2 --agent a")
        .ok();
    assert_snapshot!(repo.transcript(&["list"]), @r"
    $ git runnrr list
    TICKET-001  in-progress  medium  0/2  日本  Login
    TICKET-002  in-progress  low          a     Two
    ");
}

#[test]
fn json_goes_before_or_after_and_wrong_usage_exits_with_2() {
    let repo = with_ticket();
    assert_eq!(repo.run("list --json").ok(), repo.run("--json list").ok());
    assert_has(
        &repo.run("log 1 --json '- a list item'").ok(),
        &["\"entry_count\":1"],
    );
    for wrong in [
        "frobnicate",
        "create",
        "check 1 x",
        "adr create Title",
        "log 1 --mesage",
        "cancel 1 --reason=why",
    ] {
        let outcome = repo.run(wrong);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (2, ""), "{wrong}");
        assert_eq!(repo.json(wrong)["code"], "USAGE");
    }
    assert_eq!(repo.sh("runnrr list").ok(), repo.run("list").ok());
    assert_has(&repo.run("").ok(), &["git runnrr next --claim"]);
}
