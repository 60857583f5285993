//! JSON Schemas for `--json`, generated from the types that are printed.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::answers;
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::hooks::Hooks;
use crate::workspace::{Described, Exec, Origins, Overview, Synced, Verified};

struct Answer {
    commands: &'static [&'static str],
    type_name: fn() -> Cow<'static, str>,
    schema: fn(&mut SchemaGenerator) -> Schema,
}

const fn answer<T: JsonSchema>(commands: &'static [&'static str]) -> Answer {
    Answer { commands, type_name: T::schema_id, schema: SchemaGenerator::subschema_for::<T> }
}

const ANSWERS: &[Answer] = &[
    answer::<answers::Next>(&["next"]),
    answer::<Context>(&["context"]),
    answer::<Exec>(&["exec"]),
    answer::<answers::Tickets>(&["list"]),
    answer::<Described>(&["describe", "adr describe", "epic describe"]),
    answer::<answers::Actions>(&["actions"]),
    answer::<answers::Hits>(&["search"]),
    answer::<answers::Relatives>(&["find-related"]),
    answer::<Origins>(&["why"]),
    answer::<Overview>(&["status"]),
    answer::<crate::workspace::Board>(&["board"]),
    answer::<crate::insight::graph::Graph>(&["graph"]),
    answer::<answers::Digested>(&["report"]),
    answer::<answers::Page>(&["web"]),
    answer::<answers::Events>(&["history"]),
    answer::<answers::Logged>(&["log"]),
    answer::<answers::Created>(&["create", "adr create", "epic create"]),
    answer::<answers::Moved>(&["start", "done", "block", "move", "release", "cancel"]),
    answer::<answers::Marked>(&["check", "uncheck", "waive"]),
    answer::<answers::Updated>(&["update", "adr update", "epic update"]),
    answer::<answers::Linked>(&["link"]),
    answer::<answers::Unlinked>(&["unlink"]),
    answer::<answers::Accepted>(&["adr accept"]),
    answer::<answers::Decided>(&["adr supersede", "adr deprecate", "adr amend"]),
    answer::<answers::Adrs>(&["adr list"]),
    answer::<answers::Epics>(&["epic list"]),
    answer::<answers::Edited>(&["edit"]),
    answer::<answers::Edits>(&["diff"]),
    answer::<answers::Saved>(&["save"]),
    answer::<answers::Restored>(&["restore"]),
    answer::<answers::Removed>(&["rm"]),
    answer::<answers::Undone>(&["undo"]),
    answer::<Synced>(&["sync"]),
    answer::<answers::Clashes>(&["resolve"]),
    answer::<Verified>(&["verify"]),
    answer::<answers::Imported>(&["import"]),
    answer::<answers::Exported>(&["export"]),
    answer::<answers::Initialized>(&["init"]),
    answer::<Hooks>(&["hooks install", "hooks uninstall", "hooks status"]),
    answer::<answers::Checks>(&["doctor"]),
    answer::<answers::Message>(&["index rebuild"]),
    answer::<answers::Configured>(&["setup"]),
    answer::<answers::Ran>(&[
        "run",
        "plan",
        "reverify",
        "discuss",
        "answer",
        "approve",
        "deny",
        "reconcile",
        "agent",
        "xmd run",
        "xmd agent",
    ]),
    answer::<answers::Served>(&["xmd watch", "xmd catch-up"]),
    answer::<crate::format::xmd::Document>(&["xmd parse"]),
    answer::<answers::Validated>(&["xmd validate"]),
    answer::<answers::EnabledDocuments>(&["xmd enable", "xmd disable"]),
    answer::<answers::Tasks>(&["tasks"]),
    answer::<answers::Runs>(&["runs"]),
    answer::<answers::Inbox>(&["inbox"]),
    answer::<answers::Trust>(&["trust", "xmd trust"]),
    answer::<answers::Workers>(&["worker status", "worker reset"]),
    answer::<answers::Document>(&["completions", "man", "worker template"]),
    answer::<answers::Schema>(&["schema"]),
];

/// Whether the published schema of a command is that of `T`.
pub fn describes<T: JsonSchema>(command: &str) -> bool {
    ANSWERS.iter().any(|answer| answer.commands.contains(&command) && (answer.type_name)() == T::schema_id())
}

/// The schema of one command's output, or with `None` of any. `#/$defs/adr-create` is that of `adr create`.
pub fn schema(only: Option<&str>) -> Result<Value> {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let (error, mut commands) = (generator.subschema_for::<Error>(), serde_json::Map::new());
    for answer in ANSWERS {
        for command in answer.commands.iter().filter(|command| only.is_none_or(|only| only == **command)) {
            let success = json!({"allOf": [reference("Success"), (answer.schema)(&mut generator)]});
            commands.insert(command.replace(' ', "-"), json!({"anyOf": [success, reference("Failure")]}));
        }
    }
    if commands.is_empty() {
        let message = format!("No command '{}' prints JSON.", only.unwrap_or_default());
        return Err(Error::new(Code::NotFound, message, "Name one as in `git runnrr schema adr create`."));
    }
    let (any, mut definitions) = (Vec::from_iter(commands.keys().map(|name| reference(name))), commands);
    let warnings = json!({"type": "array", "items": error});
    let success = json!({
        "type": "object", "required": ["status"],
        "properties": {"status": {"enum": ["ok", "accepted"]}, "warnings": warnings},
    });
    let failure = json!({
        "allOf": [error], "required": ["status", "cause"],
        "properties": {"status": {"const": "error"}, "cause": {"type": "string"}, "warnings": warnings},
    });
    definitions.extend([("Success".to_owned(), success), ("Failure".to_owned(), failure)]);
    definitions.extend(generator.take_definitions(true));
    let mut schema = json!({
        "$schema": generator.settings().meta_schema,
        "title": format!("The output of git runnrr {} --json", only.unwrap_or("COMMAND")),
        "anyOf": any,
        "$defs": definitions,
    });
    leave_open(&mut schema);
    Ok(schema)
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/$defs/{name}")})
}

/// A later release may add keys to any object, and `status` stands beside those of every answer.
fn leave_open(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(leave_open),
        Value::Object(keywords) => {
            keywords.retain(|keyword, value| !(keyword.ends_with("Properties") && *value == false));
            keywords.values_mut().for_each(leave_open);
        }
        _ => {}
    }
}
