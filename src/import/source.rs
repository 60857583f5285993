//! Choosing the reader for a kind of import.

use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::files::read_plan;
use super::{Batch, adr, backlog, beads, plan, runnrr};
use crate::error::{Code, Error, Result, StorageHint};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Runnrr,
    Backlog,
    Beads,
    Adr,
    Plan,
}

pub fn read(source: Source, path: &Path) -> Result<Batch> {
    let missing = |cause| {
        Error::new(
            Code::NotFound,
            format!("{}: {cause}", path.display()),
            "Check the path.",
        )
    };
    fs::metadata(path).map_err(missing)?;
    let batch = match source {
        Source::Runnrr => runnrr(path),
        Source::Backlog => backlog::read(path),
        Source::Beads => beads::read(path),
        Source::Adr => adr::read(path),
        Source::Plan => plan(path, &read_plan(path)?),
    }?;
    if batch.records.is_empty() && batch.files.is_empty() {
        let cause = batch
            .left_out
            .first()
            .map(|first| format!(" {}: {}", first.what, first.why))
            .unwrap_or_default();
        let message = format!("There is nothing to import in {}.{cause}", path.display());
        return Err(Error::new(Code::NotFound, message, StorageHint::ImportHelp)
            .with("left_out", batch.left_out));
    }
    Ok(batch)
}
