//! Every operation by name. A row here gives it a web route, a Python method, a JSON Schema and the
//! Rust API's `call`.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::operation::{Access, Caller, Operation};
use super::{adrs, delivery, epics, landing, overview, reading, revise, tickets, undo, upkeep};
use crate::error::{Code, Error, Result};
use crate::format::field_table;

pub const OPERATIONS: &[Entry] = &[
    entry::<reading::Next>(),
    entry::<reading::GatherContext>(),
    entry::<tickets::Log>(),
    entry::<tickets::Done>(),
    entry::<adrs::CreateAdr>(),
    entry::<reading::Exec>(),
    entry::<reading::List>(),
    entry::<reading::Describe>(),
    entry::<reading::ListActions>(),
    entry::<reading::Search>(),
    entry::<reading::FindRelated>(),
    entry::<reading::Why>(),
    entry::<reading::History>(),
    entry::<overview::ShowStatus>(),
    entry::<overview::ListWaiting>(),
    entry::<overview::ShowBoard>(),
    entry::<overview::ShowGraph>(),
    entry::<overview::ListReleased>(),
    entry::<tickets::Create>(),
    entry::<tickets::Start>(),
    entry::<tickets::Check>(),
    entry::<tickets::Uncheck>(),
    entry::<tickets::Waive>(),
    entry::<tickets::Block>(),
    entry::<tickets::Move>(),
    entry::<tickets::Release>(),
    entry::<tickets::Cancel>(),
    entry::<tickets::Update>(),
    entry::<tickets::Replace>(),
    entry::<tickets::Triage>(),
    entry::<revise::Revise>(),
    entry::<tickets::Link>(),
    entry::<tickets::Unlink>(),
    entry::<undo::Undo>(),
    entry::<delivery::Protect>(),
    entry::<delivery::Review>(),
    entry::<delivery::Decide>(),
    entry::<delivery::DiffCode>(),
    entry::<landing::Land>(),
    entry::<adrs::AcceptAdr>(),
    entry::<adrs::SupersedeAdr>(),
    entry::<adrs::DeprecateAdr>(),
    entry::<adrs::AmendAdr>(),
    entry::<adrs::UpdateAdr>(),
    entry::<adrs::ListAdrs>(),
    entry::<adrs::CheckAdrs>(),
    entry::<epics::CreateEpic>(),
    entry::<epics::UpdateEpic>(),
    entry::<epics::ListEpics>(),
    entry::<upkeep::Diff>(),
    entry::<upkeep::Save>(),
    entry::<upkeep::Restore>(),
    entry::<upkeep::Remove>(),
    entry::<upkeep::Resolve>(),
    entry::<upkeep::Sync>(),
    entry::<upkeep::Verify>(),
    entry::<upkeep::Import>(),
];

pub struct Entry {
    pub name: &'static str,
    pub access: Access,
    pub input: Shape,
    pub output: Shape,
    /// From the input as JSON to the output as JSON.
    pub call: fn(&Caller, Map<String, Value>) -> Result<Value>,
}

/// A type, as far as its JSON Schema goes.
#[derive(Clone, Copy)]
pub struct Shape {
    pub id: fn() -> Cow<'static, str>,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    /// A reference to that schema.
    pub reference: fn(&mut SchemaGenerator) -> Schema,
}

impl Shape {
    pub const fn of<T: JsonSchema>() -> Self {
        Self {
            id: T::schema_id,
            schema: T::json_schema,
            reference: SchemaGenerator::subschema_for::<T>,
        }
    }
}

const fn entry<O: Operation>() -> Entry {
    Entry {
        name: O::NAME,
        access: O::ACCESS,
        input: Shape::of::<O>(),
        output: Shape::of::<O::Output>(),
        call: call::<O>,
    }
}

/// `adr-accept` and `adr_accept` also name `adr accept`.
pub fn find(name: &str) -> Result<&'static Entry> {
    let words = |name: &str| name.replace(['-', '_'], " ");
    OPERATIONS
        .iter()
        .find(|entry| words(entry.name) == words(name))
        .ok_or_else(|| {
            let names = Vec::from_iter(OPERATIONS.iter().map(|entry| entry.name)).join(", ");
            Error::new(
                Code::NotFound,
                format!("There is no operation '{name}'."),
                format!("The operations are {names}."),
            )
        })
}

/// Each operation with the schema of its input, and the extra fields of a ticket.
pub fn catalogue() -> Value {
    let mut generator = SchemaSettings::draft2020_12()
        .with(|it| it.inline_subschemas = true)
        .into_generator();
    let mut operations = Vec::new();
    for entry in OPERATIONS {
        operations
            .push(json!({"name": entry.name, "access": entry.access, "input": (entry.input.schema)(&mut generator)}));
    }

    let mut fields = Vec::new();
    for field in field_table::extra_fields() {
        fields.push(
            json!({"key": field.key, "label": field.label, "settable": field.is_settable, "schema": field.schema()}),
        );
    }
    json!({"operations": operations, "fields": fields})
}

fn input<O: Operation>(arguments: Map<String, Value>) -> Result<O> {
    serde_json::from_value(arguments.into()).map_err(|cause| {
        Error::new(
            Code::InvalidOption,
            format!("{cause}."),
            format!("See the input schema of `{}`.", O::NAME),
        )
    })
}

fn call<O: Operation>(caller: &Caller, arguments: Map<String, Value>) -> Result<Value> {
    Ok(json!(caller.call(input::<O>(arguments)?)?))
}
