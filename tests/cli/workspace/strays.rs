//! Files that were meant as tickets, epics or ADRs, but are misnamed or misplaced.

use serde_json::json;

use super::*;

const EXPORT: &str = ".runnrr/tickets/todo/export.md";
const TEXT: &str = "---\ntitle: Export\n---\n";

/// The one warning that a command gives.
#[track_caller]
fn warning(repo: &Repo, command: &str) -> Value {
    let answer = repo.json(command);
    assert_eq!(
        answer["warnings"].as_array().map(Vec::len),
        Some(1),
        "{command}: {answer:#}"
    );
    answer["warnings"][0].clone()
}

fn offered_command(warning: &Value) -> &str {
    warning["hint"].as_str().unwrap().split('`').nth(1).unwrap()
}

/// Until a folder is older than a tick of the clock, it is listed again anyway.
fn let_the_folder_settle() {
    std::thread::sleep(std::time::Duration::from_millis(50));
}

#[test]
fn each_survey_names_the_file_for_as_long_as_it_is_there() {
    let repo = with_ticket();
    let before = tip(&repo);
    repo.write(EXPORT, TEXT);
    let_the_folder_settle();

    for command in ["list", "list", "next", "status", "save", "list"] {
        let warning = warning(&repo, command);
        assert_has(warning["message"].as_str().unwrap(), &[EXPORT]);
        assert_has(warning["hint"].as_str().unwrap(), &["git runnrr create"]);
        assert_eq!(
            offered_command(&warning),
            format!("mv {EXPORT} .runnrr/tickets/todo/TICKET-002.md")
        );
    }
    assert_eq!(tip(&repo), before);

    let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "list", "arguments": {}}});
    let client = json!({"name": "test", "version": "1"});
    let opening =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let initialize = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": opening});
    let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let input = format!("{initialize}\n{initialized}\n{call}\n");
    assert_has(
        &repo.run_with_input("mcp", input.as_bytes()).stdout,
        &[EXPORT, "the `create` tool"],
    );

    repo.sh(&format!("rm {EXPORT}")).ok();
    assert_eq!(repo.json("list")["warnings"], Value::Null);
}

#[test]
fn the_offered_move_files_each_kind_of_stray() {
    let repo = with_ticket();
    for (stray, filed) in [
        (
            "tickets/todo/TICKET-005-login.md",
            "tickets/todo/TICKET-005.md",
        ),
        (
            "tickets/todo/TICKET-001-again.md",
            "tickets/todo/TICKET-006.md",
        ),
        ("tickets/wip/TICKET-009.md", "tickets/todo/TICKET-009.md"),
        ("tickets/idea.md", "tickets/todo/TICKET-010.md"),
        (
            "tickets/backlog/TICKET-011.markdown",
            "tickets/backlog/TICKET-011.md",
        ),
        (
            "tickets/backlog/Bug: it's the page copy.TXT",
            "tickets/backlog/TICKET-012.md",
        ),
        ("tickets/done/old/export.md", "tickets/done/TICKET-013.md"),
        ("adrs/TICKET-020.md", "tickets/todo/TICKET-020.md"),
        ("TICKET-030.md", "tickets/todo/TICKET-030.md"),
        ("epics/billing.md", "epics/EPIC-001.md"),
        ("adrs/0001-use-cookies.md", "adrs/ADR-001.md"),
    ] {
        repo.write(&format!(".runnrr/{stray}"), TEXT);
        let warning = warning(&repo, "list");
        assert_has(warning["message"].as_str().unwrap(), &[stray]);

        repo.sh(offered_command(&warning)).ok();
        assert_eq!(repo.json("save")["warnings"], Value::Null, "{stray}");
        assert_has(&stored(&repo, filed), &["title: Export"]);
    }
}

#[test]
fn the_move_works_from_a_subfolder_and_keeps_the_files_own_id() {
    let repo = with_ticket();
    repo.write(EXPORT, "---\nid: TICKET-040\ntitle: Export\n---\n");
    let subfolder = repo.beside("project/src");
    subfolder
        .sh(offered_command(&warning(&subfolder, "list")))
        .ok();
    assert_eq!(ticket(&repo, "40")["title"], "Export");
}

#[test]
fn a_clone_is_offered_one_id_that_no_other_would_mint() {
    let repo = with_ticket();
    repo.git("clone -q . ../clone");
    let clone = repo.beside("clone");
    clone.run("init").ok();
    clone.write(EXPORT, TEXT);

    let first = warning(&clone, "list");
    assert_has(offered_command(&first), &["TICKET-002-"]);
    assert_eq!(warning(&clone, "status"), first);
}

#[test]
fn many_files_make_one_short_warning() {
    let repo = with_ticket();
    for number in 10..50 {
        repo.write(&format!(".runnrr/tickets/todo/idea-{number}.md"), TEXT);
    }
    let warning = warning(&repo, "list");
    assert_has(
        warning["message"].as_str().unwrap(),
        &["idea-10.md", "idea-12.md and 37 more"],
    );

    repo.sh(offered_command(&warning)).ok();
    assert_eq!(repo.json("list")["count"], 4);
}

#[test]
fn other_files_cause_no_warning() {
    let repo = with_ticket();
    for path in [
        "tickets/README.md",
        "adrs/readme.txt",
        "epics/.draft.md",
        "tickets/.trash/export.md",
        "tickets/todo/export.md~",
        "tickets/todo/export.md.swp",
        "tickets/todo/TICKET-001.bak.md",
        "tickets/todo/screenshot.png",
        "context/TICKET-001.md",
        "notes.md",
    ] {
        repo.write(&format!(".runnrr/{path}"), TEXT);
    }
    assert_eq!(repo.json("status")["warnings"], Value::Null);
}
