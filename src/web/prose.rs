//! Markdown as a tree of a few known elements, so that the page never parses markup. Pure.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::format::markdown::text;

/// Deeper elements give only their text. JSON and the DOM are both read by recursion.
const DEEPEST: usize = 40;

fn link(address: &str) -> Option<Value> {
    let is_allowed = ["https://", "http://", "mailto:"]
        .iter()
        .any(|start| address.to_ascii_lowercase().starts_with(start));
    if !is_allowed {
        return None;
    }
    Some(json!({"tag": "a", "href": address}))
}

/// An image is a link to it, since the page loads nothing from elsewhere.
fn element(tag: &Tag) -> Value {
    let name = match tag {
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
            return link(dest_url).unwrap_or(json!({"tag": "span"}));
        }
        Tag::List(Some(start)) => return json!({"tag": "ol", "start": start}),
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Paragraph => "p",
        Tag::Heading { .. } => "h3",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        Tag::Table(_) => "table",
        Tag::TableHead => "thead",
        Tag::TableRow => "tr",
        Tag::TableCell => "td",
        _ => "span",
    };
    json!({"tag": name})
}

const OPTIONS: Options = Options::ENABLE_TASKLISTS
    .union(Options::ENABLE_TABLES)
    .union(Options::ENABLE_STRIKETHROUGH);

/// Where its HTML comments stand, outside code. One that is never closed is text.
fn comments(markdown: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    if !markdown.contains("<!--") {
        return found;
    }
    let events = Parser::new_ext(markdown, OPTIONS).into_offset_iter();
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let mut code = events
        .filter(|(event, _)| is_code(event))
        .map(|(_, range)| range)
        .peekable();

    for (start, _) in markdown.match_indices("<!--") {
        while code.next_if(|range| range.end <= start).is_some() {}
        let mut around = found.last().into_iter().chain(code.peek());
        if around.any(|range| range.contains(&start)) {
            continue;
        }
        let Some(close) = markdown[start + 2..].find("-->") else {
            break;
        };
        found.push(start..start + 2 + close + "-->".len());
    }
    found
}

/// What a page does not show of a text, and an agent reads all the same.
pub fn hidden_in(markdown: &str) -> Vec<&str> {
    comments(markdown)
        .into_iter()
        .map(|range| &markdown[range])
        .collect()
}

pub fn without_comments(markdown: &str) -> String {
    let mut shown = String::new();
    let mut copied = 0;
    for comment in comments(markdown) {
        shown.push_str(&markdown[copied..comment.start]);
        copied = comment.end;
    }
    shown + &markdown[copied..]
}

/// A list of texts and of objects with a `tag` and `children`. HTML is text, and its comments are
/// left out.
pub fn prose(markdown: &str) -> Value {
    let markdown = without_comments(markdown);
    let mut open = Vec::new();
    let mut children = Vec::new();
    let mut depth = 0;
    for event in Parser::new_ext(&markdown, OPTIONS) {
        match event {
            Event::Start(tag) => {
                depth += 1;
                if depth <= DEEPEST {
                    open.push((element(&tag), std::mem::take(&mut children)));
                }
            }
            Event::End(_) => {
                if depth <= DEEPEST
                    && let Some((mut element, siblings)) = open.pop()
                {
                    element["children"] = std::mem::replace(&mut children, siblings).into();
                    children.push(element);
                }
                depth -= 1;
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                children.push(json!(*text))
            }
            Event::Code(code) => children.push(json!({"tag": "code", "children": [*code]})),
            Event::SoftBreak => children.push(json!("\n")),
            Event::HardBreak => children.push(json!({"tag": "br"})),
            Event::Rule => children.push(json!({"tag": "hr"})),
            Event::TaskListMarker(done) => children.push(json!(if done { "☑ " } else { "☐ " })),
            _ => {}
        }
    }
    children.into()
}

/// The same for a box's text, in which nothing starts a heading or a list.
pub fn phrase(markdown: &str) -> Value {
    let line = text::one_line(&without_comments(markdown));
    prose(&format!("\u{2060}{line}"))[0]["children"].take()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_text_and_only_the_web_and_mail_are_linked() {
        let tree = prose(
            "<!-- mark -->\n\n<b onclick=x>[a](JavaScript:x) ![b](https://example.invalid/b)",
        );
        let expected = json!([{"tag": "p", "children": [
            "<b onclick=x>", {"tag": "span", "children": ["a"]}, " ",
            {"tag": "a", "href": "https://example.invalid/b", "children": ["b"]},
        ]}]);
        assert_eq!(tree, expected);
    }

    #[test]
    fn deep_nesting_keeps_its_text() {
        let tree = prose(&format!("{} deep", ">".repeat(10_000))).to_string();
        assert_eq!(
            (tree.matches("blockquote").count(), tree.contains("deep")),
            (DEEPEST, true)
        );
    }
}
