//! The Rust API, and what the MCP server costs a conversation.

use runnrr::{AdrStatus, Code, NewTicket, Priority, Status, Workspace};
use serde_json::{Value, json};

use super::*;

#[test]
fn a_program_and_the_commands_share_one_workspace_and_its_rules() {
    let repo = Repo::plain();
    // This process does not have the sandbox's home.
    repo.sh("git config user.name Tester && git config user.email t@example.invalid && git config commit.gpgSign no")
        .ok();
    let workspace = Workspace::open(&repo.dir, Some("program")).unwrap();
    workspace
        .create(
            &NewTicket::new("Login")
                .goal("Let people in.")
                .criterion("Works"),
        )
        .unwrap();
    workspace
        .create(
            &NewTicket::new("Logout")
                .priority(Priority::High)
                .blocked_by("1"),
        )
        .unwrap();

    let claimed = workspace.claim_next().unwrap();
    assert_eq!(
        (claimed.id.as_str(), claimed.claimed_by.as_deref()),
        ("TICKET-001", Some("program"))
    );
    assert_eq!(workspace.claim_next().unwrap_err().code, Code::NothingReady);
    assert_eq!(
        workspace.done("1").unwrap_err().code,
        Code::IncompleteCriteria
    );
    repo.run("log 1 'From a command'").ok();
    assert_has(
        &workspace.context("1", 500).unwrap(),
        &["Let people in.", "From a command"],
    );
    assert!(!workspace.check("1", &[1]).unwrap().criteria[0].is_open);
    assert_eq!(workspace.done("1").unwrap().status, Status::Done);
    assert_eq!(
        workspace.tickets(Some(Status::Todo)).unwrap(),
        [workspace.ticket("2").unwrap()]
    );

    let adr = workspace
        .propose_adr("Cookies", "We need state.", "Use cookies.")
        .unwrap();
    assert_eq!(
        workspace.accept_adr(&adr.id).unwrap().status,
        AdrStatus::Accepted
    );
    assert_eq!(workspace.sync().unwrap_err().code, Code::NoRemote);
    assert_eq!(repo.json("next")["ticket"]["id"], "TICKET-002");
    repo.run("verify").ok();
}

#[test]
fn the_tool_list_costs_under_3000_tokens() {
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let requests = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    let answers = Repo::new()
        .run_with_input(
            "mcp --allow-run",
            requests.map(|line| format!("{line}\n")).concat().as_bytes(),
        )
        .ok();
    let listing = answers.lines().last().unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(listing).unwrap()["result"]["tools"][0]["name"],
        "next"
    );
    for tokenizer in [
        tiktoken_rs::o200k_base_singleton(),
        tiktoken_rs::cl100k_base_singleton(),
    ] {
        let tokens = tokenizer.encode_ordinary(listing).len();
        println!("{tokens} tokens");
        assert!(tokens < 3000, "{tokens}");
    }
}
