//! What every adapter is given, and what it gives.

use serde_json::Value;

use crate::format::Usage;

pub struct Adapter {
    pub name: &'static str,
    /// What follows the program in every unattended call.
    pub arguments: &'static [&'static str],
    /// The command for talking at a terminal.
    pub interactive: &'static str,
    /// Whether a continued session reports its total, and not the call's own usage.
    pub reports_totals: bool,
    /// The exit code by which it says that it has no key.
    pub logged_out_exit: Option<i32>,
    pub invoke: fn(&Leave, &str) -> Invocation,
    /// Reads one line of its output.
    pub events: fn(&Value) -> Vec<Event>,
}

/// What one call may do.
pub struct Leave<'a> {
    pub may_edit: bool,
    pub commands: &'a [String],
    /// The session to continue.
    pub session: Option<&'a str>,
    /// Where [`Invocation::rules`] will be written.
    pub rules_file: &'a str,
}

#[derive(Default)]
pub struct Invocation {
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub stdin: String,
    pub rules: Option<String>,
}

pub enum Event {
    Began {
        session: String,
    },
    /// A whole message. The last is the reply.
    Said(String),
    /// A piece of one.
    SaidMore(String),
    Called {
        id: String,
        what: String,
    },
    Denied {
        id: String,
    },
    Used(Usage),
    /// It may yet recover, so only the last of these counts, and only if nothing follows.
    Failed {
        status: Option<u64>,
        message: String,
    },
}

impl Leave<'_> {
    /// For an agent that judges each side of `&&` and its like by itself. A command with quotes or
    /// brackets is not taken apart.
    pub fn commands_and_their_parts(&self) -> Vec<String> {
        let mut all = self.commands.to_vec();
        for command in self.commands {
            if command.contains(['\'', '"', '`', '(', '\\']) {
                continue;
            }
            let lines = [" && ", " || ", " | ", "; "]
                .iter()
                .fold(command.clone(), |text, joint| text.replace(joint, "\n"));
            all.extend(lines.lines().map(|part| part.trim().to_owned()));
        }
        all.sort();
        all.dedup();
        all
    }
}

impl Invocation {
    pub fn reading(prompt: &str) -> Self {
        Self {
            stdin: prompt.to_owned(),
            ..Self::default()
        }
    }

    pub fn add<const N: usize>(&mut self, arguments: [&str; N]) {
        self.arguments.extend(arguments.map(str::to_owned));
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn count<const N: usize>(values: [&Value; N]) -> u64 {
    values
        .iter()
        .filter_map(|value| value.as_u64())
        .fold(0, u64::saturating_add)
}

/// A command as it is, and any other tool by its name and its file.
pub fn called(id: &Value, tool: &Value, input: &Value) -> Event {
    let file = input["file_path"].as_str().or(input["filePath"].as_str());
    let what = match (input["command"].as_str(), file) {
        (Some(command), _) => command.to_owned(),
        (None, Some(file)) => format!("{} {file}", text(tool)),
        (None, None) => text(tool),
    };
    Event::Called { id: text(id), what }
}

pub fn escaped(text: &str, special: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if special.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
