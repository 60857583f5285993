//! A worker's command line.

use super::agents::Agent;
use serde::{Deserialize, Serialize};

/// The worker that talks to a model itself.
pub(super) const BUILT_IN: &str = "builtin";

/// Linux takes 128 KiB in one argument, and Windows 32 Ki characters in a whole command line.
const LONGEST_ARGUMENT: usize = if cfg!(windows) { 24 << 10 } else { 120 << 10 };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    pub(super) arguments: Vec<String>,
    /// Whether a document chose the command, and not this machine's user.
    pub(super) is_from_document: bool,
    /// The coding agent whose adapter adds to the arguments, and reads the output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<Agent>,
}

fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "$-_./=".contains(c));
    if is_plain {
        return word.to_owned();
    }
    match shlex::try_quote(word) {
        Ok(quoted) => quoted.into_owned(),
        Err(_) => format!("{word:?}"),
    }
}

/// Replaces each `$name`, and never looks into a value.
fn with_values(argument: &str, values: &[(&str, &str)]) -> String {
    let mut parts = argument.split('$');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match values.iter().find(|(name, _)| part.starts_with(name)) {
            Some((name, value)) => filled.push_str(&format!("{value}{}", &part[name.len()..])),
            None => filled.push_str(&format!("${part}")),
        }
    }
    filled
}

impl Worker {
    pub(super) fn of_command(arguments: Vec<String>) -> Self {
        Self {
            arguments,
            is_from_document: false,
            agent: None,
        }
    }

    pub(super) fn of_agent(agent: Agent) -> Self {
        let adapter = agent.adapter();
        let words = [adapter.name]
            .into_iter()
            .chain(adapter.arguments.iter().copied());
        Self {
            agent: Some(agent),
            ..Self::of_command(words.map(str::to_owned).collect())
        }
    }

    pub(super) fn is_built_in(&self) -> bool {
        self.arguments == [BUILT_IN]
    }

    pub fn line(&self) -> String {
        let words: Vec<_> = self.arguments.iter().map(|word| quoted(word)).collect();
        words.join(" ")
    }

    /// With no placeholder, the prompt's path is the last argument. A prompt that no argument can
    /// hold is pointed to.
    pub(super) fn filled(&self, file: &str, prompt: &str) -> Vec<String> {
        let bootstrap = format!("Read the file {file} and follow the instructions in it.");
        let prompt = if prompt.len() > LONGEST_ARGUMENT {
            &bootstrap
        } else {
            prompt
        };
        let values = [
            ("file", file),
            ("bootstrap", &bootstrap),
            ("prompt", prompt),
        ];
        let mut filled: Vec<_> = self
            .arguments
            .iter()
            .map(|argument| with_values(argument, &values))
            .collect();
        if filled == self.arguments {
            filled.push(file.to_owned());
        }
        filled
    }
}
