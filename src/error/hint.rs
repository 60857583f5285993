//! What to do about an error, as data. `wording` turns it into a sentence for each kind of reader.

use serde::{Deserialize, Serialize};

use super::{LandingHint, RunHint, StorageHint, TicketHint, WorkspaceHint};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Hint {
    /// A sentence that names no command or tool, and so reads the same at every door.
    Plain(String),
    Ticket(TicketHint),
    Workspace(WorkspaceHint),
    Run(RunHint),
    Storage(StorageHint),
    Landing(LandingHint),
    /// One hint, and then another.
    Both(Box<Hint>, Box<Hint>),
}

impl Hint {
    pub fn and(self, next: impl Into<Self>) -> Self {
        Self::Both(Box::new(self), Box::new(next.into()))
    }
}

impl From<String> for Hint {
    fn from(sentence: String) -> Self {
        Self::Plain(sentence)
    }
}

impl From<&String> for Hint {
    fn from(sentence: &String) -> Self {
        Self::Plain(sentence.clone())
    }
}

impl From<&str> for Hint {
    fn from(sentence: &str) -> Self {
        Self::Plain(sentence.to_owned())
    }
}

impl From<TicketHint> for Hint {
    fn from(hint: TicketHint) -> Self {
        Self::Ticket(hint)
    }
}

impl From<RunHint> for Hint {
    fn from(hint: RunHint) -> Self {
        Self::Run(hint)
    }
}

impl From<LandingHint> for Hint {
    fn from(hint: LandingHint) -> Self {
        Self::Landing(hint)
    }
}

impl From<StorageHint> for Hint {
    fn from(hint: StorageHint) -> Self {
        Self::Storage(hint)
    }
}

impl From<WorkspaceHint> for Hint {
    fn from(hint: WorkspaceHint) -> Self {
        Self::Workspace(hint)
    }
}
