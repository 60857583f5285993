//! A worker's command line.

use serde::{Deserialize, Serialize};

/// The worker that talks to a model itself.
pub(super) const BUILT_IN: &str = "builtin";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    pub(super) arguments: Vec<String>,
    /// Whether a document chose the command, and not this machine's user.
    pub(super) is_from_document: bool,
}

impl Worker {
    pub fn line(&self) -> String {
        let quoted = |word: &String| match word.chars().all(|c| c.is_alphanumeric() || "$-_./=".contains(c)) {
            true if !word.is_empty() => word.clone(),
            _ => shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into),
        };
        self.arguments.iter().map(quoted).collect::<Vec<_>>().join(" ")
    }

    /// With no placeholder, the prompt's path is the last argument.
    pub(super) fn filled(&self, file: &str, prompt: &str) -> Vec<String> {
        let bootstrap = format!("Read the file {file} and follow the instructions in it.");
        let places = [("file", file), ("bootstrap", &bootstrap), ("prompt", prompt)];
        let fill = |argument: &String| {
            let mut parts = argument.split('$');
            let filled = |part: &str| {
                let known =
                    places.iter().find_map(|(name, value)| Some(format!("{value}{}", part.strip_prefix(name)?)));
                known.unwrap_or_else(|| format!("${part}"))
            };
            parts.next().unwrap_or_default().to_owned() + &parts.map(filled).collect::<String>()
        };
        let filled: Vec<_> = self.arguments.iter().map(fill).collect();
        if filled == self.arguments { [filled, vec![file.to_owned()]].concat() } else { filled }
    }
}
