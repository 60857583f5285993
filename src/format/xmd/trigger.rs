//! What a trigger's header asks for.

use super::Section;
use crate::error::{Code, Error, Result};
use crate::format::{Status, globs};

pub enum Trigger {
    Commit,
    /// With no pattern, any file.
    Files(Option<globset::GlobSet>),
    Daily(Option<jiff::civil::Time>),
    /// With none, any status.
    Ticket(Vec<Status>),
}

impl Section {
    /// For a section that is one of the triggers.
    pub fn trigger(&self) -> Result<Trigger> {
        let detail = self.name.as_deref().unwrap_or_default();
        let words = detail
            .split([' ', ','])
            .filter(|word| !word.is_empty())
            .map(|word| word.trim_matches(['"', '\'']));
        let wrong = |what: &str, hint| {
            Error::new(
                Code::InvalidOption,
                format!("'{detail}' is not {what}."),
                hint,
            )
        };

        match self.kind.as_str() {
            "on_commit" if detail.is_empty() => Ok(Trigger::Commit),
            "on_commit" => Err(wrong("understood", "@on_commit takes nothing after it.")),
            "on_file_change" if detail.is_empty() => Ok(Trigger::Files(None)),
            "on_file_change" => {
                let patterns: Vec<_> = words.map(str::to_owned).collect();
                Ok(Trigger::Files(Some(globs(&patterns)?)))
            }
            "daily" if detail.is_empty() => Ok(Trigger::Daily(None)),
            "daily" => match format!("{detail:0>5}").parse() {
                Ok(time) => Ok(Trigger::Daily(Some(time))),
                Err(_) => Err(wrong("a time of day", "Write it as `@daily 09:30`.")),
            },
            _ => {
                let statuses = words.map(str::parse).collect::<Result<_>>()?;
                Ok(Trigger::Ticket(statuses))
            }
        }
    }
}
