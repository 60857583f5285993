//! Text that a caller must not leave blank.

use super::markdown::text;
use crate::error::{Code, Error, Result};

/// The text, trimmed. `what` names it in the refusal.
pub fn required<'a>(what: &str, typed: &'a str) -> Result<&'a str> {
    if text::one_line(typed).is_empty() {
        return Err(Error::new(
            Code::InvalidOption,
            format!("The {what} is empty."),
            format!("Give the {what}."),
        ));
    }
    Ok(typed.trim())
}

/// A reason may be left out, but not blank.
pub fn optional_reason(typed: Option<&str>) -> Result<Option<&str>> {
    typed.map(|reason| required("reason", reason)).transpose()
}
