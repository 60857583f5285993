//! An order to stop one run, which another process leaves in that run's folder.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::files::replace_file;
use crate::error::{AtPath, Code, Error, Result};

pub(super) const FILE: &str = "stop.json";

#[derive(Serialize, Deserialize)]
pub struct StopOrder {
    pub by: String,
    pub reason: Option<String>,
}

impl StopOrder {
    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        replace_file(&folder.join(FILE), &serde_json::json!(self).to_string())
    }

    /// What the run ends with.
    pub fn error(&self) -> Error {
        let message = match &self.reason {
            Some(reason) => format!("{} stopped it: {reason}", self.by),
            None => format!("{} stopped it.", self.by),
        };
        Error::new(Code::Stopped, message, "Its code is as the worker left it.")
    }

    pub(super) fn ensure_none(file: &Path) -> Result<()> {
        if !file.exists() {
            return Ok(());
        }
        let bytes = std::fs::read(file).at(file)?;
        let order: Self = serde_json::from_slice(&bytes).map_err(|cause| Error::io(file, cause))?;
        Err(order.error())
    }
}
