//! Choosing the reader for a kind of import.

use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::files::read_plan;
use super::plan::plan;
use super::{Batch, StatusMap, adr, backlog, beads, runnrr, taskmaster};
use crate::error::{Code, Error, Result, StorageHint};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Runnrr,
    Backlog,
    Beads,
    Adr,
    Plan,
    Taskmaster,
}

/// A plan that is in no file.
pub fn read_text_plan(text: &str, status_map: StatusMap) -> Result<Batch> {
    plan(Path::new("plan"), text, Batch::new(status_map)).map(with_unused_mappings)
}

fn with_unused_mappings(mut batch: Batch) -> Batch {
    batch.file = None;
    for pair in batch.status_map.unused() {
        batch.leave_out(format!("the mapping {pair}"), "It applies to no record.");
    }
    batch
}

pub fn read(source: Source, path: &Path, status_map: StatusMap) -> Result<Batch> {
    let missing = |cause| {
        Error::new(
            Code::NotFound,
            format!("{}: {cause}", path.display()),
            "Check the path.",
        )
    };
    fs::metadata(path).map_err(missing)?;
    let empty = Batch::new(status_map);
    let batch = match source {
        Source::Runnrr => runnrr(path).map(|batch| Batch {
            status_map: empty.status_map,
            ..batch
        }),
        Source::Backlog => backlog::read(path, empty),
        Source::Beads => beads::read(path, empty),
        Source::Adr => adr::read(path, empty),
        Source::Plan => plan(path, &read_plan(path)?, empty),
        Source::Taskmaster => taskmaster::read(path, empty),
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
    Ok(with_unused_mappings(batch))
}
