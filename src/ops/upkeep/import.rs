//! `import`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use std::path::PathBuf;

use crate::error::Result;
use crate::import::{self, Report, Source, StatusMap};
use crate::ops::operation::{Access, Caller, Operation};

/// Bring in another tool's project as one commit. Running it twice is safe.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Import {
    pub source: Source,
    pub path: PathBuf,
    /// A plan itself, in place of the file at path
    pub text: Option<String>,
    /// Report what would happen, and write nothing
    #[serde(default)]
    pub dry_run: bool,
    /// What a status of the source means, each as FROM=TO
    #[serde(default)]
    pub status_map: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Imported {
    #[serde(flatten)]
    pub report: Report,
    pub dry_run: bool,
}

impl Operation for Import {
    const NAME: &str = "import";
    const ACCESS: Access = Access::Machine;
    type Output = Imported;

    fn run(self, caller: &Caller) -> Result<Imported> {
        let status_map = StatusMap::parse(&self.status_map)?;
        let batch = match (&self.text, self.source) {
            (Some(text), Source::Plan) => import::read_text_plan(text, status_map)?,
            _ => import::read(self.source, &self.path, status_map)?,
        };
        let report = caller.workspace.import(self.source, &batch, self.dry_run)?;
        Ok(Imported {
            report,
            dry_run: self.dry_run,
        })
    }
}
