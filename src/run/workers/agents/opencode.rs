//! opencode.

use serde_json::{Value, json};

use super::adapter::{Adapter, Event, Invocation, Leave, called, count, text};
use crate::format::Usage;

pub const ADAPTER: Adapter = Adapter {
    name: "opencode",
    // Without a title it asks the model for one, and does not report what that used.
    arguments: &["run", "--format", "json", "--title", "runnrr"],
    interactive: "opencode --prompt $prompt",
    reports_totals: false,
    logged_out_exit: None,
    invoke,
    events,
};

fn invoke(leave: &Leave, prompt: &str) -> Invocation {
    // The last rule that matches decides. What it would have to ask about ends its turn.
    let mut permission = json!({"bash": {"*": "deny"}, "external_directory": "deny"});
    for command in leave.commands_and_their_parts() {
        permission["bash"][command] = "allow".into();
    }
    if !leave.may_edit {
        permission["edit"] = "deny".into();
    }

    let mut invocation = Invocation {
        variables: vec![("OPENCODE_PERMISSION".to_owned(), permission.to_string())],
        ..Invocation::reading(prompt)
    };
    if let Some(session) = leave.session {
        invocation.add(["--session", session]);
    }
    invocation
}

fn usage(step: &Value) -> Usage {
    let tokens = &step["tokens"];
    Usage {
        // It says 0 for a model whose price it does not know.
        cost_usd: step["cost"].as_f64().filter(|cost| *cost > 0.0),
        input_tokens: count([
            &tokens["input"],
            &tokens["cache"]["read"],
            &tokens["cache"]["write"],
        ]),
        output_tokens: count([&tokens["output"], &tokens["reasoning"]]),
        ..Usage::default()
    }
}

fn tool_use(part: &Value) -> Vec<Event> {
    let mut events = vec![called(
        &part["callID"],
        &part["tool"],
        &part["state"]["input"],
    )];
    let error = text(&part["state"]["error"]);
    if error.contains("rule which prevents") || error.contains("rejected permission") {
        events.push(Event::Denied {
            id: text(&part["callID"]),
        });
    }
    events
}

fn events(line: &Value) -> Vec<Event> {
    let error = &line["error"];
    let event = match line["type"].as_str() {
        Some("step_start") => Event::Began {
            session: text(&line["sessionID"]),
        },
        Some("text") => Event::Said(text(&line["part"]["text"])),
        Some("tool_use") => return tool_use(&line["part"]),
        Some("step_finish") => Event::Used(usage(&line["part"])),
        Some("error") => Event::Failed {
            status: error["data"]["statusCode"].as_u64(),
            message: format!(
                "{}: {}",
                text(&error["name"]),
                text(&error["data"]["message"])
            ),
        },
        _ => return Vec::new(),
    };
    vec![event]
}
