//! JSON Schemas for `--json`, generated from the types that are printed.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::answers;
use crate::error::{Code, Error, Result};
use crate::forge;
use crate::hooks::Hooks;
use crate::ops::Description;
use crate::ops::registry::{OPERATIONS, Shape};
use crate::ops::{ReleaseNotes, Triaged};
use crate::workspace::HeldText;

struct Answer {
    commands: &'static [&'static str],
    shape: Shape,
}

const fn answer<T: JsonSchema>(commands: &'static [&'static str]) -> Answer {
    Answer {
        commands,
        shape: Shape::of::<T>(),
    }
}

/// The commands that have no operation of their name, or more than that one.
const ANSWERS: &[Answer] = &[
    answer::<Description>(&["adr describe", "epic describe"]),
    answer::<answers::Digested>(&["report"]),
    answer::<answers::Diffed>(&["diff"]),
    answer::<answers::Page>(&["web"]),
    answer::<answers::Edited>(&["edit"]),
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
    answer::<answers::Workers>(&["worker status", "worker check", "worker reset"]),
    answer::<crate::run::control::Stopped>(&["stop"]),
    answer::<answers::Document>(&["completions", "man", "worker template"]),
    answer::<forge::ForgeStatus>(&["forge add", "forge status"]),
    answer::<forge::ForgeReport>(&["forge sync", "forge publish"]),
    answer::<HeldText>(&["forge accept"]),
    answer::<Triaged>(&["update", "move", "cancel", "review"]),
    answer::<ReleaseNotes>(&["report"]),
    answer::<answers::Schema>(&["schema"]),
];

/// Each command, and each operation that has none, with what it answers.
fn shapes() -> impl Iterator<Item = (&'static str, Shape)> {
    let others = ANSWERS.iter().flat_map(|answer| {
        answer
            .commands
            .iter()
            .map(|command| (*command, answer.shape))
    });
    OPERATIONS
        .iter()
        .map(|operation| (operation.name, operation.output))
        .chain(others)
}

/// Whether the published schema of a command is that of `T`.
pub fn describes<T: JsonSchema>(command: &str) -> bool {
    shapes().any(|(name, shape)| name == command && (shape.id)() == T::schema_id())
}

/// The schema of one command's output, or with `None` of any. `#/$defs/adr-create` is that of
/// `adr create`.
pub fn schema(only: Option<&str>) -> Result<Value> {
    let mut generator = SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    let error = generator.subschema_for::<Error>();
    let mut commands = serde_json::Map::new();
    for (name, shape) in shapes().filter(|(name, _)| only.is_none_or(|only| only == *name)) {
        let success = json!({"allOf": [reference("Success"), (shape.reference)(&mut generator)]});
        // Some commands answer in another shape for several ids, or for an option.
        let known = commands
            .entry(name.replace(' ', "-"))
            .or_insert_with(|| json!({"anyOf": [reference("Failure")]}));
        if let Some(shapes) = known["anyOf"].as_array_mut() {
            shapes.insert(shapes.len() - 1, success);
        }
    }
    if commands.is_empty() {
        let message = format!("No command '{}' prints JSON.", only.unwrap_or_default());
        return Err(Error::new(
            Code::NotFound,
            message,
            "Name one as in `git runnrr schema adr create`.",
        ));
    }

    let any = Vec::from_iter(commands.keys().map(|name| reference(name)));
    let mut definitions = commands;
    let warnings = json!({"type": "array", "items": error});
    let success = json!({
        "type": "object", "required": ["status"],
        "properties": {"status": {"enum": ["ok", "accepted"]}, "warnings": warnings},
    });
    let failure = json!({
        "allOf": [error], "required": ["status", "cause"],
        "properties": {"status": {"const": "error"}, "cause": {"type": "string"}, "warnings": warnings},
    });
    definitions.extend([
        ("Success".to_owned(), success),
        ("Failure".to_owned(), failure),
    ]);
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
