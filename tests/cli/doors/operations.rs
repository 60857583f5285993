//! What follows from an operation's one definition.

use serde_json::json;

use super::*;
use crate::clients::{Mcp, Web};
use crate::sandbox::skip;

#[test]
fn the_page_changes_a_box_only_if_it_says_what_was_shown() {
    let repo = Repo::new();
    repo.run("create Login --criterion First --criterion Second --task Plan")
        .ok();
    let web = Web::start(&repo);
    repo.run("update 1 --drop-criterion 1").ok();
    let before = repo.git("rev-parse runnrr");

    let stale = [
        (
            "/api/actions",
            json!({"action": "mark", "id": "1", "number": 1, "text": "First", "done": true}),
        ),
        (
            "/api/actions",
            json!({"action": "mark", "id": "1", "number": 1, "text": "Second", "done": true, "task": true}),
        ),
        (
            "/api/actions",
            json!({"action": "waive", "id": "1", "number": 1, "text": "First", "why": "Later"}),
        ),
        (
            "/api/operations/check",
            json!({"id": "1", "numbers": [1], "texts": ["First"]}),
        ),
        (
            "/api/operations/uncheck",
            json!({"id": "1", "numbers": [2], "texts": ["Second"]}),
        ),
    ];
    for (route, input) in stale {
        assert_has(
            &web.post(route, &input).body.to_string(),
            &["EDIT_CONFLICT"],
        );
    }
    assert_eq!(repo.git("rev-parse runnrr"), before);
    assert_eq!(
        web.post(
            "/api/operations/check",
            &json!({"id": "1", "numbers": [1], "texts": ["Second"]})
        )
        .status,
        200
    );
}

#[test]
fn the_page_cannot_call_what_reaches_beyond_the_branch() {
    let repo = Repo::new();
    let web = Web::start(&repo);
    for (name, input) in [
        ("sync", json!({})),
        ("import", json!({"source": "adr", "path": "."})),
    ] {
        assert_has(
            &web.post(&format!("/api/operations/{name}"), &input)
                .body
                .to_string(),
            &["DENIED"],
        );
    }
    assert_eq!(web.post("/api/operations/nothing", &json!({})).status, 404);
    assert_eq!(
        web.post("/api/operations/log", &json!({"id": "1", "mesage": "Typo"}))
            .status,
        400
    );
}

#[test]
fn every_operation_refuses_an_argument_that_it_does_not_know() {
    let repo = Repo::new();
    let before = repo.git("rev-parse runnrr");
    for operation in repo.json("call")["operations"].as_array().unwrap() {
        let mut input = json!({"misspelled": 1});
        for required in operation["input"]["required"]
            .as_array()
            .into_iter()
            .flatten()
        {
            input[required.as_str().unwrap()] = "1".into();
        }
        let answer = repo.run_with_input(
            &format!("call {} --json", operation["name"]),
            input.to_string().as_bytes(),
        );
        assert_has(
            &answer.stdout,
            &["INVALID_OPTION", "unknown field `misspelled`"],
        );
    }
    assert_eq!(repo.git("rev-parse runnrr"), before);
}

#[test]
fn a_model_is_told_of_a_tool_and_a_person_of_a_command() {
    let repo = Repo::new();
    repo.run("create Login --criterion Works").ok();
    assert_has(
        repo.json("done 1")["hint"].as_str().unwrap(),
        &["`git runnrr check TICKET-001 1`"],
    );

    let refusal = Mcp::start(&repo, "").call("done", json!({"id": "1"}));
    let text = refusal["content"][0]["text"].as_str().unwrap();
    assert_has(text, &["the tool check (id TICKET-001, numbers [1])"]);
    assert!(!text.contains("git runnrr"), "{text}");
}

#[test]
fn the_python_methods_are_those_of_the_operations() {
    let repo = Repo::plain();
    if repo.sh("python3 --version").code != 0 {
        return skip("install Python, to check its generated methods");
    }
    let generated = repo.sh(&format!(
        "git runnrr call | python3 {}/python/generate.py",
        env!("CARGO_MANIFEST_DIR")
    ));
    assert!(
        generated.ok().trim_end() == source("python/runnrr/_operations.py").trim_end(),
        "run scripts/generate.sh"
    );
}
