//! `call`: any operation, from JSON to JSON. The Python package goes through this.

use std::io::Read;
use std::path::Path;

use crate::error::{AtPath, Code, Error, Result};
use crate::ops::registry;
use crate::service::Service;

use super::output::Reply;

/// An edit holds a file of up to 1 MiB twice, escaped.
const LARGEST_INPUT: u64 = 16 << 20;

/// Reads the input from stdin. Without a name, it lists the operations.
pub fn call(service: &Service, name: Option<&str>) -> Result<Reply> {
    let Some(name) = name else {
        return Ok(Reply::json(registry::catalogue()));
    };
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(LARGEST_INPUT)
        .read_to_end(&mut bytes)
        .at(Path::new("stdin"))?;

    let input = serde_json::from_slice(&bytes).map_err(|cause| {
        Error::new(
            Code::InvalidOption,
            format!("stdin: {cause}."),
            "Give one JSON object of at most 16 MiB.",
        )
    })?;
    service.call_by_name(name, input).map(Reply::json)
}
