//! From a type to a tool: its description, its schemas, and the call.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::answers;
use crate::error::{Code, Error, Result};
use crate::format::field_table;
use crate::ops::Caller;

/// A tool's arguments. The type's doc comment is the tool's description.
pub trait Call: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// One that writes also takes `dry_run`.
    const WRITES: bool;
    /// Every argument costs tokens in each conversation, so a tool that takes an operation's input
    /// offers only these parts of it, and a ticket's extra fields.
    const OFFERS: Option<&[&str]> = None;
    /// Under a policy, its description says this instead, and leaves out these arguments and values.
    const UNDER_POLICY: Option<(&str, &[&str])> = None;
    type Answer: Serialize + JsonSchema;

    fn run(self, caller: &Caller) -> Result<Self::Answer>;
}

type JsonObject = serde_json::Map<String, Value>;

pub struct Tool {
    pub name: &'static str,
    pub writes: bool,
    describe: fn() -> Description,
    under_policy: Option<(&'static str, &'static [&'static str])>,
    pub output: fn() -> JsonObject,
    pub call: fn(&Caller, JsonObject) -> Result<Value>,
}

pub struct Description {
    pub about: String,
    /// The schema of its arguments.
    pub input: JsonObject,
}

pub const fn tool<T: Call>() -> Tool {
    Tool {
        name: T::NAME,
        writes: T::WRITES,
        describe: describe::<T>,
        under_policy: T::UNDER_POLICY,
        output: output::<T>,
        call: answer::<T>,
    }
}

impl Tool {
    /// Under a policy it offers no way round a rule. What is not offered is still understood.
    pub fn description(&self, has_policy: bool) -> Description {
        let mut description = (self.describe)();
        let Some((about, hidden)) = self.under_policy.filter(|_| has_policy) else {
            return description;
        };
        description.about = about.to_owned();
        if let Some(Value::Object(properties)) = description.input.get_mut("properties") {
            properties.retain(|name, _| !hidden.contains(&name.as_str()));
            for words in properties
                .values_mut()
                .filter_map(|it| it.get_mut("enum")?.as_array_mut())
            {
                words.retain(|word| hidden.iter().all(|hidden| word != hidden));
            }
        }
        description
    }
}

/// Every keyword is paid for in each conversation, so only those that guide a model stay.
fn trim(schema: &mut Schema) {
    for keyword in [
        "$schema",
        "title",
        "format",
        "minimum",
        "default",
        "additionalProperties",
    ] {
        schema.remove(keyword);
    }
    if let Some(Value::Array(words)) = schema.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }
    if let Some(first) = schema.get("type").and_then(|types| types.get(0)).cloned() {
        schema.insert("type".to_owned(), first);
    }
}

fn schema_of<T: JsonSchema>(settings: SchemaSettings) -> JsonObject {
    let settings = settings
        .with(|it| it.inline_subschemas = true)
        .with_transform(RecursiveTransform(trim));
    std::mem::take(
        settings
            .into_generator()
            .into_root_schema_for::<T>()
            .ensure_object(),
    )
}

/// From the type of a tool's arguments, and its doc comment.
pub fn described<T: JsonSchema>() -> Description {
    let mut input = schema_of::<T>(SchemaSettings::draft2020_12());
    let about = input
        .shift_remove("description")
        .and_then(|text| Some(text.as_str()?.replace('\n', " ")));
    Description {
        about: about.unwrap_or_default(),
        input,
    }
}

fn is_offered<T: Call>(argument: &str) -> bool {
    T::OFFERS.is_none_or(|offered| {
        offered.contains(&argument) || field_table::extra_fields().any(|it| it.key == argument)
    })
}

fn describe<T: Call>() -> Description {
    let mut description = described::<T>();
    if let Some(Value::Object(properties)) = description.input.get_mut("properties") {
        properties.retain(|name, _| is_offered::<T>(name));
    }
    if T::WRITES {
        description.input["properties"]["dry_run"] = json!({"type": "boolean"});
    }
    description
}

fn output<T: Call>() -> JsonObject {
    let mut output = schema_of::<T::Answer>(SchemaSettings::draft2020_12().for_serialize());
    output.shift_remove("description");
    output["properties"]["warnings"] = json!({"type": "array", "items": {"type": "string"}});
    if T::WRITES {
        output["properties"]["dry_run"] = json!({"type": "boolean"});
    }
    output
}

fn answer<T: Call>(caller: &Caller, mut arguments: JsonObject) -> Result<Value> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::new(
            Code::InvalidOption,
            format!("{cause}."),
            format!("See the input schema of the tool {}.", T::NAME),
        )
    };
    // Models send null for what they leave out, and a short id as a number.
    arguments.retain(|_, value| !value.is_null());
    if let Some(id) = arguments.get_mut("id").filter(|id| id.is_u64()) {
        *id = id.to_string().into();
    }
    let asks_dry_run: bool = match arguments.remove("dry_run") {
        Some(given) => serde_json::from_value(given).map_err(|cause| invalid(&cause))?,
        None => false,
    };
    if let Some(unknown) = arguments.keys().find(|name| !is_offered::<T>(name)) {
        return Err(invalid(&format!("unknown field `{unknown}`")));
    }
    let call: T = serde_json::from_value(arguments.into()).map_err(|cause| invalid(&cause))?;

    let workspace = caller.workspace;
    let is_dry_run = T::WRITES && asks_dry_run;
    let mut answer = json!(if is_dry_run {
        workspace.dry_run(|| call.run(caller))?
    } else {
        call.run(caller)?
    });
    if is_dry_run {
        answer["dry_run"] = true.into();
    }
    let warnings = answers::warnings(&workspace.take_warnings_for_caller());
    if !warnings.is_empty() {
        answer["warnings"] = warnings.into();
    }
    Ok(answer)
}
