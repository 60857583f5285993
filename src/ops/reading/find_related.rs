//! `find-related`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::Kind;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::LikelyFile;
use crate::workspace::folder::Scope;
use crate::workspace::index::Related;

/// List what is related to a ticket, epic or ADR, and why.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindRelated {
    pub id: String,
    /// Default: 10
    pub limit: Option<usize>,
    /// Add what each score is made of, and the files that a ticket is likely to change
    #[serde(default)]
    pub explain: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Relatives {
    pub count: usize,
    pub results: Vec<Related>,
    /// Only with `explain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub likely_files: Option<Vec<LikelyFile>>,
}

impl FindRelated {
    pub const USUAL_LIMIT: usize = 10;
}

impl Operation for FindRelated {
    const NAME: &str = "find-related";
    const ACCESS: Access = Access::Read;
    type Output = Relatives;

    fn run(self, caller: &Caller) -> Result<Relatives> {
        caller.workspace.session(|session| {
            session.survey(Scope::Open)?;
            let entity = session.entity(&self.id, Kind::Ticket)?;
            let surroundings = session.surroundings(&entity)?;
            let mut results = surroundings.related;
            results.truncate(self.limit.unwrap_or(Self::USUAL_LIMIT));
            for related in &mut results {
                related.explained = self.explain.then_some(related.signals);
            }
            Ok(Relatives {
                count: results.len(),
                likely_files: self.explain.then_some(surroundings.files),
                results,
            })
        })
    }
}
