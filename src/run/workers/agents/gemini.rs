//! Gemini CLI.

use serde_json::{Value, json};

use super::adapter::{Adapter, Event, Invocation, Leave, called, count, escaped, text};
use crate::format::Usage;

pub const ADAPTER: Adapter = Adapter {
    name: "gemini",
    arguments: &["--output-format", "stream-json"],
    interactive: "gemini -i $prompt",
    reports_totals: false,
    logged_out_exit: Some(41),
    invoke,
    events,
};

/// It would take `@word` for a file, and leaves an escaped one as it is, backslash too.
fn without_file_references(prompt: &str) -> String {
    if !prompt.contains('@') {
        return prompt.to_owned();
    }
    let note = "In this message, a backslash before an at sign is no part of the text.";
    format!("{note}\n\n{}", escaped(prompt, "@"))
}

fn rules(leave: &Leave) -> String {
    let rule =
        |subject: &str| format!("[[rule]]\n{subject}\ndecision = \"allow\"\npriority = 100\n");
    let mut rules = String::new();
    for command in leave.commands_and_their_parts() {
        // It matches the start of the command as JSON has it, so the closing quote makes it exact.
        let pattern = escaped(&json!(command).to_string()[1..], r"\.+*?()|[]{}^$");
        rules += &rule(&format!(
            "toolName = \"run_shell_command\"\ncommandRegex = {}",
            json!(pattern)
        ));
    }
    if leave.may_edit {
        rules += &rule("toolName = \"*\"\nmcpName = \"runnrr\"");
    }
    rules
}

fn invoke(leave: &Leave, prompt: &str) -> Invocation {
    let mut invocation = Invocation {
        // Trust in a project does not cover the worktrees beside it.
        variables: vec![("GEMINI_CLI_TRUST_WORKSPACE".to_owned(), "true".to_owned())],
        rules: Some(rules(leave)),
        ..Invocation::reading(&without_file_references(prompt))
    };
    let mode = if leave.may_edit {
        "auto_edit"
    } else {
        "default"
    };
    invocation.add(["--approval-mode", mode, "--policy", leave.rules_file]);
    if let Some(session) = leave.session {
        invocation.add(["--resume", session]);
    }
    invocation
}

/// It gives a failure's HTTP status only in its message.
fn failed(message: &Value) -> Event {
    let message = text(message);
    let status = ["(Status: ", "\"code\":"].iter().find_map(|label| {
        message
            .split_once(label)?
            .1
            .trim_start()
            .get(..3)?
            .parse()
            .ok()
    });
    Event::Failed { status, message }
}

fn ending(result: &Value) -> Vec<Event> {
    let stats = &result["stats"];
    let input_tokens = count([&stats["input_tokens"]]);
    let mut events = vec![Event::Used(Usage {
        input_tokens,
        // Its own figure for the output leaves out the model's thinking.
        output_tokens: count([&stats["total_tokens"]]).saturating_sub(input_tokens),
        models: stats["models"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, _)| name.clone())
            .collect(),
        ..Usage::default()
    })];
    if result["status"] != "success" {
        events.push(failed(&result["error"]["message"]));
    }
    events
}

fn events(line: &Value) -> Vec<Event> {
    let is_denial = matches!(
        line["error"]["type"].as_str(),
        Some("policy_violation" | "tool_not_registered")
    );
    let event = match line["type"].as_str() {
        Some("init") => Event::Began {
            session: text(&line["session_id"]),
        },
        Some("message") if line["role"] == "assistant" => Event::SaidMore(text(&line["content"])),
        Some("tool_use") => called(&line["tool_id"], &line["tool_name"], &line["parameters"]),
        Some("tool_result") if is_denial => Event::Denied {
            id: text(&line["tool_id"]),
        },
        Some("result") => return ending(line),
        _ => return Vec::new(),
    };
    vec![event]
}
