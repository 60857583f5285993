//! Markdown as a tree of a few known elements, so that the page never parses markup. Pure.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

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

fn is_comment(html: &str) -> bool {
    html.trim()
        .strip_prefix("<!--")
        .and_then(|rest| rest.split_once("-->"))
        .is_some_and(|(_, after)| after.is_empty())
}

/// A list of texts and of objects with a `tag` and `children`. HTML is text, and its comments are
/// left out.
pub fn prose(markdown: &str) -> Value {
    let options =
        Options::ENABLE_TASKLISTS | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut open = Vec::new();
    let mut children = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                depth += 1;
                let is_hidden = tag == Tag::HtmlBlock && is_comment(&markdown[range]);
                if depth <= DEEPEST {
                    let shown = if is_hidden { None } else { Some(element(&tag)) };
                    open.push((shown, std::mem::take(&mut children)));
                }
            }
            Event::End(_) => {
                if depth <= DEEPEST
                    && let Some((shown, siblings)) = open.pop()
                {
                    let inner = std::mem::replace(&mut children, siblings);
                    if let Some(mut element) = shown {
                        element["children"] = inner.into();
                        children.push(element);
                    }
                }
                depth -= 1;
            }
            Event::InlineHtml(html) if is_comment(&html) => {}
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
    prose(&format!("\u{2060}{markdown}"))[0]["children"].take()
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
