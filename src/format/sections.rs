//! The `##` sections of a file that are no member of its entity, and a new file's body.

use schemars::JsonSchema;
use serde::Serialize;

use super::markdown::{Body, text};

/// A section that has no key of its own in JSON. Text above the first section has an empty title.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct OtherSection {
    pub title: String,
    pub text: String,
}

pub(super) fn other_sections(body: &Body, known: &[&str]) -> Vec<OtherSection> {
    let mut others = Vec::new();
    let mut add = |title: &str, content: &str| {
        let text = text::with_lf(content.trim()).into_owned();
        if !text.is_empty() {
            others.push(OtherSection {
                title: title.to_owned(),
                text,
            });
        }
    };

    add("", body.preamble());
    for section in body.sections() {
        if !known.iter().any(|name| section.is(name)) {
            add(&section.title, body.content(section));
        }
    }
    others
}

/// A new body from section names and their markdown.
pub fn body_of(sections: &[(&str, &str)]) -> String {
    let mut body = String::new();
    for (name, content) in sections {
        body.push_str(&format!("\n## {name}\n"));
        let content = text::contained(content);
        if !content.is_empty() {
            body.push_str(&format!("\n{content}\n"));
        }
    }
    body
}
