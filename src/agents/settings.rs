//! Our entries in an agent's JSON or TOML settings. The rest of the text stays, comments too. Pure.

use std::ops::Range;

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::block;
use crate::error::{Error, Result};
use crate::format::markdown::text;

const SERVER: &str = "runnrr";
/// Codex starts a server with a cleared environment, and with nobody to ask it cancels each write.
const CODEX_KEYS: [(&str, &str); 2] = [
    (
        "env_vars",
        r#"["RUNNRR_AGENT", "RUNNRR_RUN", "RUNNRR_STEPS"]"#,
    ),
    ("default_tools_approval_mode", r#""approve""#),
];

pub struct Hook {
    pub event: &'static str,
    pub command: String,
    /// Cursor lists commands under a version. The others share one shape, with groups of commands.
    pub is_cursors: bool,
}

fn expected(what: &str) -> Error {
    Error::unreadable(1, format!("Expected {what}."))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, it)| (key.clone(), input(it)))
                .collect(),
        ),
        Value::String(text) => text.as_str().into(),
        number => CstInputValue::Number(number.to_string()),
    }
}

/// `edit` says whether it changed anything. Empty text stands for no file, before and after.
fn edit_json(source: &str, edit: impl FnOnce(&CstObject) -> Result<bool>) -> Result<String> {
    let root = CstRootNode::parse(
        if source.trim().is_empty() {
            "{}\n"
        } else {
            source
        },
        &Default::default(),
    );
    let root = root
        .map_err(|cause| Error::unreadable(cause.line_display(), format!("{}.", cause.kind())))?;
    if !edit(
        &root
            .object_value_or_create()
            .ok_or_else(|| expected("a JSON object"))?,
    )? {
        return Ok(source.to_owned());
    }
    let edited = root.to_string();
    let is_bare =
        ["{}", r#"{"version":1}"#].contains(&edited.replace(char::is_whitespace, "").as_str());
    Ok(if is_bare { String::new() } else { edited })
}

/// Removes a key whose object or list has nothing left in it, not even a comment.
fn prune(holder: &CstObject, key: &str) {
    let is_empty = |value: CstNode| {
        value
            .to_string()
            .chars()
            .all(|c| c.is_whitespace() || "{}[]".contains(c))
    };
    if let Some(entry) = holder.get(key)
        && entry.value().is_some_and(is_empty)
    {
        entry.remove();
    }
}

/// An entry that is there already stays as it is, since its user may have added to it.
pub fn set_server(source: &str, entry: Option<&Value>) -> Result<String> {
    edit_json(source, |top| {
        match (
            top.object_value("mcpServers")
                .and_then(|servers| servers.get(SERVER)),
            entry,
        ) {
            (None, Some(entry)) => {
                let servers = top.object_value_or_create("mcpServers");
                servers
                    .ok_or_else(|| expected("an object under mcpServers"))?
                    .append(SERVER, input(entry));
            }
            (Some(present), None) => {
                present.remove();
                prune(top, "mcpServers");
            }
            _ => return Ok(false),
        }
        Ok(true)
    })
}

pub fn set_hook(source: &str, hook: &Hook, is_wanted: bool) -> Result<String> {
    let event = hook.event;
    let entry = if hook.is_cursors {
        json!({"command": hook.command})
    } else {
        json!({"hooks": [{"type": "command", "command": hook.command}]})
    };
    let is_ours = |node: &CstNode| {
        node.to_serde_value().is_some_and(|it| {
            it["command"]
                .as_str()
                .is_some_and(|run| run.starts_with(&hook.command))
        })
    };
    edit_json(source, |top| {
        let listed = top
            .object_value("hooks")
            .and_then(|hooks| hooks.array_value(event));
        let mut ours = Vec::new();
        for entry in listed.iter().flat_map(|list| list.elements()) {
            let group = entry
                .as_object()
                .and_then(|entry| entry.array_value("hooks"))
                .map(|group| group.elements());
            let (own, others): (Vec<_>, Vec<_>) = group
                .unwrap_or(vec![entry.clone()])
                .into_iter()
                .partition(is_ours);
            ours.extend(if others.is_empty() && !own.is_empty() {
                vec![entry]
            } else {
                own
            });
        }
        let is_present = !ours.is_empty();
        if is_wanted == is_present {
            return Ok(false);
        }

        if is_wanted && hook.is_cursors && top.get("version").is_none() {
            top.insert(0, "version", input(&json!(1)));
        }
        let hooks = top
            .object_value_or_create("hooks")
            .ok_or_else(|| expected("an object under hooks"))?;
        if is_wanted {
            let list = hooks
                .array_value_or_create(event)
                .ok_or_else(|| expected(&format!("a list under {event}")))?;
            list.append(input(&entry));
        }
        ours.into_iter().for_each(CstNode::remove);
        prune(&hooks, event);
        prune(top, "hooks");
        Ok(true)
    })
}

fn parse_toml(source: &str) -> Result<toml_edit::Document<&str>> {
    toml_edit::Document::parse(source).map_err(|cause| {
        Error::unreadable(
            text::line_at(source, cause.span().map_or(0, |span| span.start)),
            cause.message(),
        )
    })
}

/// Where a table's header and each of its values stand, and those of the tables in it.
fn spans(item: &toml_edit::Item) -> Vec<Range<usize>> {
    let Some(table) = item.as_table() else {
        return Vec::from_iter(item.span());
    };
    let mut found = Vec::new();
    if !table.is_implicit()
        && let Some(header) = table.span()
    {
        found.push(header.start..header.start);
    }
    for (_, inner) in table.iter() {
        found.extend(spans(inner));
    }
    found
}

/// Our table is added and cut as text, since printing the parsed document would move comments and
/// keys.
pub fn set_toml_server(source: &str, entry: Option<&Value>) -> Result<String> {
    let doc = parse_toml(source)?;
    let servers = doc.get("mcp_servers");
    if servers.is_some_and(|servers| !servers.is_table()) {
        return Err(expected("the servers as [mcp_servers.NAME] tables"));
    }
    match (servers.and_then(|servers| servers.get(SERVER)), entry) {
        (None, Some(entry)) => {
            let table = format!(
                "[mcp_servers.{SERVER}]\ncommand = {}\nargs = {}",
                entry["command"], entry["args"]
            );
            set_toml_server(&block::appended(source, &table), Some(entry))
        }
        (Some(ours), Some(_)) => {
            let last = ours
                .as_table()
                .filter(|table| !table.is_dotted())
                .and_then(|table| table.get("args")?.span());
            let Some(last) = last else {
                return Ok(source.to_owned());
            };
            let (before, after) = source.split_at(text::line_end(source, last.end));
            let mut edited = before.to_owned();
            for (key, value) in CODEX_KEYS.iter().filter(|(key, _)| ours.get(key).is_none()) {
                edited += &format!("\n{key} = {value}");
            }
            Ok(edited + after)
        }
        (Some(ours), None) => {
            let mut spans = spans(ours);
            spans.sort_by_key(|span| std::cmp::Reverse(span.start));
            let mut rest = source.to_owned();
            for span in spans {
                let lines = text::line_start(&rest, span.start)..text::line_end(&rest, span.end);
                rest = block::cut(&rest, lines);
            }
            Ok(rest)
        }
        _ => Ok(source.to_owned()),
    }
}
