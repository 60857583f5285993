//! Claude Code.

use serde_json::Value;

use super::adapter::{Adapter, Event, Invocation, Leave, called, count, escaped, text};
use crate::format::Usage;

pub const ADAPTER: Adapter = Adapter {
    name: "claude",
    arguments: &["-p", "--output-format", "stream-json", "--verbose"],
    interactive: "claude $prompt",
    reports_totals: true,
    logged_out_exit: None,
    invoke,
    events,
};

fn invoke(leave: &Leave, prompt: &str) -> Invocation {
    let mut invocation = Invocation::reading(prompt);
    if leave.may_edit {
        invocation.add(["--permission-mode", "acceptEdits"]);
        invocation.add(["--allowedTools", "mcp__runnrr"]);
    } else {
        invocation.add(["--permission-mode", "dontAsk"]);
        invocation.add(["--disallowedTools", "Edit", "Write", "NotebookEdit"]);
    }
    for command in leave.commands_and_their_parts() {
        let rule = format!("Bash({})", escaped(&command, r"\()"));
        invocation.add(["--allowedTools", &rule]);
    }
    if let Some(session) = leave.session {
        invocation.add(["--resume", session]);
    }
    invocation
}

/// By model, since that counts its subagents too.
fn usage(result: &Value) -> Usage {
    let mut usage = Usage {
        cost_usd: result["total_cost_usd"].as_f64(),
        ..Usage::default()
    };
    for (model, used) in result["modelUsage"].as_object().into_iter().flatten() {
        usage.add(&Usage {
            input_tokens: count([
                &used["inputTokens"],
                &used["cacheReadInputTokens"],
                &used["cacheCreationInputTokens"],
            ]),
            output_tokens: count([&used["outputTokens"]]),
            models: vec![model.clone()],
            ..Usage::default()
        });
    }
    usage
}

fn ending(result: &Value) -> Vec<Event> {
    let mut events = vec![Event::Used(usage(result))];
    for denial in result["permission_denials"]
        .as_array()
        .into_iter()
        .flatten()
    {
        events.push(Event::Denied {
            id: text(&denial["tool_use_id"]),
        });
    }
    if result["is_error"] == true {
        let said = [&result["result"], &result["errors"][0], &result["subtype"]];
        events.push(Event::Failed {
            status: result["api_error_status"].as_u64(),
            message: said
                .into_iter()
                .find_map(Value::as_str)
                .unwrap_or_default()
                .to_owned(),
        });
    }
    events
}

fn block(block: &Value) -> Option<Event> {
    match block["type"].as_str()? {
        "text" => Some(Event::Said(text(&block["text"]))),
        "tool_use" => Some(called(&block["id"], &block["name"], &block["input"])),
        _ => None,
    }
}

fn events(line: &Value) -> Vec<Event> {
    match (line["type"].as_str(), line["subtype"].as_str()) {
        (Some("system"), Some("init")) => vec![Event::Began {
            session: text(&line["session_id"]),
        }],
        (Some("system"), Some("api_retry")) => vec![Event::Failed {
            status: line["error_status"].as_u64(),
            message: text(&line["error"]),
        }],
        (Some("assistant"), _) => {
            let blocks = line["message"]["content"].as_array().into_iter().flatten();
            blocks.filter_map(block).collect()
        }
        (Some("result"), _) => ending(line),
        _ => Vec::new(),
    }
}
