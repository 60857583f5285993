//! Executable criteria: the command that one names, and the note of how it last ended.

use std::fmt;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a criterion's command ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub exit: i32,
    /// Git's tree of the code that it ran on, uncommitted changes included.
    pub tree: String,
    pub at: String,
}

impl Evidence {
    pub(super) fn parse(note: &str) -> Option<Self> {
        let (exit, rest) = note.strip_prefix("exit ")?.split_once(" on tree ")?;
        let (tree, at) = rest.split_once(", ")?;
        Some(Self {
            exit: exit.parse().ok()?,
            tree: tree.to_owned(),
            at: at.to_owned(),
        })
    }

    pub fn passed(&self) -> bool {
        self.exit == 0
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {} on tree {}, {}", self.exit, self.tree, self.at)
    }
}

/// The content of a text that is exactly one code span.
pub fn code_span(text: &str) -> Option<String> {
    // The letter keeps three backticks from opening a fence.
    let line = format!("x {}", text.trim());
    match &Vec::from_iter(Parser::new(&line).take(5))[..] {
        [
            Event::Start(Tag::Paragraph),
            Event::Text(x),
            Event::Code(code),
            Event::End(TagEnd::Paragraph),
        ] if &**x == "x " => Some(code.trim().to_owned()).filter(|code| !code.is_empty()),
        _ => None,
    }
}

/// A criterion is executable only as lower-case `cli:` and one code span, so "CLI: asks for a
/// prefix" stays prose.
pub(super) fn command(criterion: &str) -> Option<String> {
    code_span(criterion.trim_start().strip_prefix("cli:")?)
}
