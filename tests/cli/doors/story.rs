//! One story, told through every door. Each must give the same causes and leave the same branch.

use runnrr::{NewTicket, Status, Workspace};
use serde_json::{Value, json};

use super::*;
use crate::clients::{Mcp, Web};
use crate::sandbox::skip;

const AGENT: &str = "teller";
const PROOF: &str = "cli: `test -f feature`";

#[derive(Clone, Copy, Debug)]
enum Step {
    /// A title, and the ticket that it waits for.
    Create(&'static str, &'static str),
    Start(&'static str),
    Next,
    Log(&'static str),
    Check(&'static str),
    Done(&'static str),
    MoveToDone(&'static str),
    Propose,
    Accept,
    /// No call: the code comes to meet the executable criterion.
    WriteCode,
}

/// Each step, and its cause if it is refused. TICKET-001 was there before.
const STORY: &[(Step, Option<&str>)] = &[
    (Step::Create("Login", "1"), None),
    (Step::Create("Logout", "2"), None),
    (Step::Create(" ", "2"), Some("INVALID_OPTION")),
    (Step::Create("Lost", "99"), Some("NOT_FOUND")),
    (Step::Start("3"), Some("BLOCKED")),
    (Step::Next, None),
    (Step::Next, Some("NOTHING_READY")),
    (Step::Log("2"), None),
    (Step::Log("99"), Some("NOT_FOUND")),
    (Step::Done("2"), Some("INCOMPLETE_CRITERIA")),
    (Step::Check("2"), None),
    (Step::Done("2"), Some("UNPROVEN")),
    (Step::MoveToDone("2"), Some("UNPROVEN")),
    (Step::WriteCode, None),
    (Step::MoveToDone("2"), None),
    (Step::Start("3"), None),
    (Step::Check("3"), None),
    (Step::Done("3"), None),
    (Step::Propose, None),
    (Step::Accept, None),
    (Step::Accept, Some("INVALID_TRANSITION")),
];

/// Takes a step, and gives the cause of a refusal.
type Door = Box<dyn FnMut(Step) -> Option<String>>;

fn cause(answer: &Value, key: &str) -> Option<String> {
    answer[key].as_str().map(str::to_owned)
}

fn command_line(repo: Repo) -> Door {
    Box::new(move |step| {
        let arguments = match step {
            Step::Create(title, blocker) => {
                format!(
                    "create '{title}' --blocked-by {blocker} --due 2027-3-1 --criterion Works --criterion '{PROOF}'"
                )
            }
            Step::Start(id) => format!("start {id}"),
            Step::Next => "next --claim".to_owned(),
            Step::Log(id) => format!("log {id} Begun"),
            Step::Check(id) => format!("check {id} 1"),
            Step::Done(id) => format!("done {id}"),
            Step::MoveToDone(id) => format!("move {id} done"),
            Step::Propose => "adr create Sessions --context State --decision Cookies".to_owned(),
            Step::Accept => "adr accept 1".to_owned(),
            Step::WriteCode => unreachable!(),
        };
        cause(&repo.json(&arguments), "cause")
    })
}

fn operation(step: Step) -> (&'static str, Value) {
    match step {
        Step::Create(title, blocker) => (
            "create",
            json!({"title": title, "blocked_by": [blocker], "due": "2027-3-1", "criteria": ["Works", PROOF]}),
        ),
        Step::Start(id) => ("start", json!({"id": id})),
        Step::Next => ("next", json!({"claim": true})),
        Step::Log(id) => ("log", json!({"id": id, "message": "Begun"})),
        Step::Check(id) => ("check", json!({"id": id, "numbers": [1]})),
        Step::Done(id) => ("done", json!({"id": id})),
        Step::MoveToDone(id) => ("move", json!({"id": id, "status": "done"})),
        Step::Propose => (
            "adr_create",
            json!({"title": "Sessions", "context": "State", "decision": "Cookies"}),
        ),
        Step::Accept => ("adr_accept", json!({"id": "1"})),
        Step::WriteCode => unreachable!(),
    }
}

fn mcp(repo: Repo) -> Door {
    let mut client = Mcp::start(&repo, "--allow-run");
    Box::new(move |step| {
        let (tool, arguments) = match step {
            Step::Start(id) => ("move", json!({"id": id, "status": "in-progress"})),
            Step::Next => ("next", json!({})),
            Step::Propose => (
                "adr",
                json!({"action": "create", "title": "Sessions", "context": "State", "decision": "Cookies"}),
            ),
            Step::Accept => ("adr", json!({"action": "accept", "id": "1"})),
            _ => operation(step),
        };
        let result = client.call(tool, arguments);
        cause(
            &serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap(),
            "cause",
        )
    })
}

fn web(repo: Repo) -> Door {
    let client = Web::start(&repo);
    Box::new(move |step| {
        let (name, input) = operation(step);
        cause(
            &client.post(&format!("/api/operations/{name}"), &input).body,
            "code",
        )
    })
}

fn rust(repo: Repo) -> Door {
    let workspace = Workspace::open(&repo.dir, Some(AGENT)).unwrap();
    Box::new(move |step| {
        let refusal = match step {
            Step::Create(title, blocker) => {
                let new = NewTicket::new(title)
                    .blocked_by(blocker)
                    .field("due", "2027-3-1")
                    .criterion("Works")
                    .criterion(PROOF);
                workspace.create(&new).err()
            }
            Step::Start(id) => workspace.move_to(id, Status::InProgress, None).err(),
            Step::Next => workspace.claim_next().err(),
            Step::Log(id) => workspace.log(id, "Begun").err(),
            Step::Check(id) => workspace.check(id, &[1]).err(),
            Step::Done(id) => workspace.done(id).err(),
            Step::MoveToDone(id) => workspace.move_to(id, Status::Done, None).err(),
            Step::Propose => workspace.propose_adr("Sessions", "State", "Cookies").err(),
            Step::Accept => workspace.call("adr accept", json!({"id": "1"})).err(),
            Step::WriteCode => unreachable!(),
        }?;
        assert_ne!(refusal.hint, "", "{step:?}");
        cause(&json!(refusal), "code")
    })
}

/// The package as it is in this checkout. With no wheel's program beside it, it runs the one on PATH.
fn python(repo: Repo) -> Door {
    const CALL: &str = "import json, sys, runnrr\n\
        try: getattr(runnrr.RunnrrClient().ops, sys.argv[1])(**json.loads(sys.argv[2]))\n\
        except runnrr.RunnrrError as error: print(error.code, end='')";
    let site = repo.beside("site");
    site.write(
        "git_runnrr-0.dist-info/METADATA",
        "Name: git-runnrr\nVersion: 0\n",
    );
    let path = format!(
        "{}/python:{}",
        env!("CARGO_MANIFEST_DIR"),
        site.dir.display()
    );
    let repo = repo.with_env("PYTHONPATH", &path).with_env("CALL", CALL);
    Box::new(move |step| {
        let (name, input) = operation(step);
        let cause = repo
            .with_env("INPUT", &input.to_string())
            .sh(&format!(r#"python3 -B -c "$CALL" {name} "$INPUT""#))
            .ok();
        Some(cause).filter(|cause| !cause.is_empty())
    })
}

/// Every commit that the story leaves on the branch, with its message and its change.
fn tell(name: &str, open: fn(Repo) -> Door) -> String {
    let repo = Repo::new().agent(AGENT);
    // The Rust door runs in this process, which does not have the sandbox's home.
    repo.sh("git config user.name Tester && git config user.email t@example.invalid && git config commit.gpgSign no")
        .ok();
    // A person has approved the command before.
    repo.run(&format!("create Earlier --criterion '{PROOF}'"))
        .ok();
    repo.sh("touch feature && git runnrr done 1 --trust && rm feature")
        .ok();

    let mut door = open(repo.clone());
    for (step, expected) in STORY {
        match step {
            Step::WriteCode => repo.write("feature", ""),
            _ => assert_eq!(door(*step).as_deref(), *expected, "{step:?} through {name}"),
        }
    }
    repo.run("verify").ok();

    // Two writes may fall in one second, so the lines with a time do not always change.
    let log = repo.git("log --format=%B --no-renames --unified=1000 runnrr");
    let lines = log
        .lines()
        .filter(|line| !line.starts_with(['-', '@']) && !line.starts_with("index "));
    repo.filtered(&Vec::from_iter(lines.map(|line| line.trim_start_matches(['+', ' ']))).join("\n"))
}

#[test]
fn every_door_tells_the_same_story() {
    let branch = tell("the command line", command_line);
    assert_has(
        &branch,
        &[
            "due: '2027-03-01'",
            "TICKET-002: exit 1",
            "TICKET-002: exit 0",
            "TICKET-003: in-progress -> done",
            "ADR-001: accepted",
        ],
    );

    assert_eq!(tell("MCP", mcp), branch);
    assert_eq!(tell("the web routes", web), branch);
    assert_eq!(tell("Rust", rust), branch);
    if Repo::plain().sh("python3 -c 'import pydantic'").code != 0 {
        return skip("install pydantic, for the Python door");
    }
    assert_eq!(tell("Python", python), branch);
}
