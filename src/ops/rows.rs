//! The rows of a listing.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use crate::error::Result;
use crate::format::{Entity, Id};
use crate::workspace::Session;

/// Summaries. If each is wanted in full, JSON has all that `describe` reads from its file instead.
pub struct Rows<T> {
    pub summaries: Vec<T>,
    pub full: Option<Vec<Entity>>,
}

impl<T> Rows<T> {
    pub(super) fn new(
        session: &Session,
        summaries: Vec<T>,
        in_full: bool,
        id: fn(&T) -> Id,
    ) -> Result<Self> {
        let mut full = None;
        if in_full {
            full = Some(
                summaries
                    .iter()
                    .map(|summary| session.catalog.get(id(summary)))
                    .collect::<Result<_>>()?,
            );
        }
        Ok(Self { summaries, full })
    }
}

impl<T: Serialize> Serialize for Rows<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.full {
            Some(entities) => entities.serialize(serializer),
            None => self.summaries.serialize(serializer),
        }
    }
}

impl<T: JsonSchema> JsonSchema for Rows<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}Rows", T::schema_name()).into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let summaries = generator.subschema_for::<Vec<T>>();
        let entities = generator.subschema_for::<Vec<Entity>>();
        json_schema!({"anyOf": [summaries, entities]})
    }
}
