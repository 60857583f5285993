//! The release's JSON Schemas, of the commands' answers and of the MCP tools. They name keys that no call brings out.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::{assert_none, read_record, sandbox};
use crate::clients::Mcp;
use crate::sandbox::Repo;

/// The options of the two MCP servers.
const SERVERS: [&str; 2] = ["", "--allow-run"];

/// What a schema says of one place, such as `.ticket.tags[]`, over all its alternatives.
#[derive(Default)]
struct Place {
    types: BTreeSet<String>,
    words: BTreeSet<String>,
    is_required: bool,
}

type Places = BTreeMap<String, Place>;

/// What `git runnrr schema` prints.
pub fn of_commands(repo: &Repo) -> Value {
    serde_json::from_str(&repo.sh("git-runnrr schema").ok()).unwrap()
}

/// Each server's tools, by names such as `mcp --allow-run: done`.
pub fn of_tools(repo: &Repo) -> Map<String, Value> {
    let mut tools = Map::new();
    for options in SERVERS {
        let listing = Mcp::start(repo, options).request("tools/list", Map::new().into());
        let server = format!("mcp {options}");
        for tool in listing["result"]["tools"].as_array().unwrap() {
            tools.insert(
                format!("{}: {}", server.trim(), tool["name"].as_str().unwrap()),
                tool.clone(),
            );
        }
    }
    tools
}

pub fn recorded_tools() -> Map<String, Value> {
    serde_json::from_str(&read_record("tools.json")).unwrap()
}

/// A keyword's values, whether it has none, one or a list.
fn each(value: &Value) -> Vec<&Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().collect(),
        one => vec![one],
    }
}

fn places(root: &Value, schema: &Value) -> Places {
    let mut places = Places::new();
    collect(root, schema, "", &[], &mut places);
    places
}

/// `within` holds the references that led here, since a type may contain itself.
fn collect(root: &Value, schema: &Value, path: &str, within: &[&str], places: &mut Places) {
    let place = places.entry(path.to_owned()).or_default();
    place
        .types
        .extend(each(&schema["type"]).into_iter().map(Value::to_string));
    place
        .words
        .extend(each(&schema["enum"]).into_iter().map(Value::to_string));
    place
        .words
        .extend(each(&schema["const"]).into_iter().map(Value::to_string));

    if let Some(reference) = schema["$ref"].as_str()
        && !within.contains(&reference)
    {
        let target = root.pointer(reference.trim_start_matches('#')).unwrap();
        collect(root, target, path, &[within, &[reference]].concat(), places);
    }
    for (keyword, step) in [
        ("allOf", ""),
        ("anyOf", ""),
        ("oneOf", ""),
        ("items", "[]"),
        ("prefixItems", "[]"),
        ("additionalProperties", ".*"),
    ] {
        for inner in each(&schema[keyword]) {
            collect(root, inner, &format!("{path}{step}"), within, places);
        }
    }
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        collect(root, inner, &format!("{path}.{key}"), within, places);
    }
    for key in each(&schema["required"]) {
        places
            .entry(format!("{path}.{}", key.as_str().unwrap()))
            .or_default()
            .is_required = true;
    }
}

/// A program that reads an answer needs each key to stay, and to have no type that it did not have.
fn broken_answers(name: &str, recorded: &Places, ours: &Places) -> Vec<String> {
    let mut broken = Vec::new();
    for (path, old) in recorded {
        let Some(new) = ours.get(path) else {
            broken.push(format!("{name}: {path} is gone"));
            continue;
        };
        if !old.types.is_empty() && (new.types.is_empty() || !new.types.is_subset(&old.types)) {
            broken.push(format!(
                "{name}: {path} was {:?}, and is {:?}",
                old.types, new.types
            ));
        }
        if old.is_required && !new.is_required {
            broken.push(format!("{name}: {path} may now be missing"));
        }
        if !new.words.is_empty() && !old.words.is_subset(&new.words) {
            broken.push(format!(
                "{name}: {path} had the values {:?}, and has {:?}",
                old.words, new.words
            ));
        }
    }
    broken
}

/// A program that calls a tool needs all that it could send to be taken, and nothing more to be asked for.
fn broken_parameters(name: &str, recorded: &Places, ours: &Places) -> Vec<String> {
    let mut broken = Vec::new();
    for (path, old) in recorded {
        let Some(new) = ours.get(path) else {
            broken.push(format!("{name}: the parameter {path} is gone"));
            continue;
        };
        if !old.types.is_subset(&new.types) {
            broken.push(format!(
                "{name}: {path} took {:?}, and takes {:?}",
                old.types, new.types
            ));
        }
        if !new.words.is_empty() && !old.words.is_subset(&new.words) {
            broken.push(format!(
                "{name}: {path} took {:?}, and takes {:?}",
                old.words, new.words
            ));
        }
    }
    for (path, new) in ours {
        // What a new, optional object requires within itself is asked of no old caller.
        let (parent, _) = path.rsplit_once('.').unwrap_or_default();
        let was_required = recorded.get(path).is_some_and(|old| old.is_required);
        if new.is_required && !was_required && recorded.contains_key(parent) {
            broken.push(format!("{name}: {path} is newly required"));
        }
    }
    broken
}

#[test]
fn every_commands_schema_keeps_its_keys_and_types() {
    let recorded: Value = serde_json::from_str(&read_record("schema.json")).unwrap();
    let ours = of_commands(&sandbox());
    let mut broken = Vec::new();
    for command in recorded["anyOf"].as_array().unwrap() {
        let name = command["$ref"]
            .as_str()
            .unwrap()
            .trim_start_matches("#/$defs/");
        broken.extend(broken_answers(
            name,
            &places(&recorded, command),
            &places(&ours, &ours["$defs"][name]),
        ));
    }
    assert_none(&broken);
}

#[test]
fn every_tool_keeps_its_parameters_and_the_keys_of_its_answer() {
    let ours = of_tools(&sandbox());
    let mut broken = Vec::new();
    for (name, old) in recorded_tools() {
        let Some(new) = ours.get(&name) else {
            broken.push(format!("{name} is gone"));
            continue;
        };
        let input = |tool: &Value| places(&tool["inputSchema"], &tool["inputSchema"]);
        let output = |tool: &Value| places(&tool["outputSchema"], &tool["outputSchema"]);
        broken.extend(broken_parameters(&name, &input(&old), &input(new)));
        broken.extend(broken_answers(&name, &output(&old), &output(new)));
        // Clients call such a tool without asking anyone.
        if old["annotations"]["readOnlyHint"] == true && new["annotations"]["readOnlyHint"] != true
        {
            broken.push(format!("{name} is no longer read-only"));
        }
    }
    assert_none(&broken);
}
