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
        let words = detail.split([' ', ',']).filter(|it| !it.is_empty()).map(|it| it.trim_matches(['"', '\'']));
        let wrong = |what: &str, hint| Error::new(Code::InvalidOption, format!("'{detail}' is not {what}."), hint);
        let time =
            || format!("{detail:0>5}").parse().map_err(|_| wrong("a time of day", "Write it as `@daily 09:30`."));
        let has_detail = !detail.is_empty();
        match self.kind.as_str() {
            "on_commit" if has_detail => Err(wrong("understood", "@on_commit takes nothing after it.")),
            "on_commit" => Ok(Trigger::Commit),
            "on_file_change" => {
                has_detail.then(|| globs(&Vec::from_iter(words.map(str::to_owned)))).transpose().map(Trigger::Files)
            }
            "daily" => has_detail.then(time).transpose().map(Trigger::Daily),
            _ => words.map(str::parse).collect::<Result<_>>().map(Trigger::Ticket),
        }
    }
}
