//! Codex. It has no list of commands: its sandbox keeps every command to the worktree and off the
//! network. Its output leaves out a command that the sandbox stopped.

use serde_json::Value;

use super::adapter::{Adapter, Event, Invocation, Leave, called, count, text};
use crate::format::Usage;

pub const ADAPTER: Adapter = Adapter {
    name: "codex",
    arguments: &["exec", "--json", "--skip-git-repo-check"],
    interactive: "codex $prompt",
    reports_totals: true,
    logged_out_exit: None,
    invoke,
    events,
};

fn invoke(leave: &Leave, prompt: &str) -> Invocation {
    let mut invocation = Invocation::reading(prompt);
    let sandbox = if leave.may_edit {
        "workspace-write"
    } else {
        "read-only"
    };
    invocation.add(["--sandbox", sandbox]);
    if let Some(session) = leave.session {
        invocation.add(["resume", session]);
    }
    invocation.add(["-"]);
    invocation
}

/// It gives a failure's HTTP status only in its message.
fn failed(message: &Value) -> Event {
    let message = text(message);
    let status = ["unexpected status ", "last status: "]
        .iter()
        .find_map(|label| message.split_once(label)?.1.get(..3)?.parse().ok());
    Event::Failed { status, message }
}

fn events(line: &Value) -> Vec<Event> {
    let item = &line["item"];
    let event = match (line["type"].as_str(), item["type"].as_str()) {
        (Some("thread.started"), _) => Event::Began {
            session: text(&line["thread_id"]),
        },
        (Some("item.completed"), Some("agent_message")) => Event::Said(text(&item["text"])),
        (Some("item.completed"), Some("command_execution" | "file_change" | "mcp_tool_call")) => {
            called(&item["id"], &item["type"], item)
        }
        (Some("turn.completed"), _) => Event::Used(Usage {
            input_tokens: count([&line["usage"]["input_tokens"]]),
            output_tokens: count([&line["usage"]["output_tokens"]]),
            ..Usage::default()
        }),
        (Some("turn.failed"), _) => failed(&line["error"]["message"]),
        (Some("error"), _) => failed(&line["message"]),
        _ => return Vec::new(),
    };
    vec![event]
}
