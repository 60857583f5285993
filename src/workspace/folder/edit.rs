//! What is looked for in the folder, and what is found there.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::format::Key;
use crate::git::File;

/// How much of the folder to look at.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Scope {
    /// Everything but `tickets/done/`.
    Open,
    /// That too, but of very many finished tickets only those that are likely to have changed.
    Likely,
    All,
}

/// Keys that may have been edited, each with the paths at which it was seen.
pub type Suspects = BTreeMap<Key, Vec<String>>;

/// A file as it was read from the folder.
pub struct Copy {
    pub path: String,
    /// Its bytes and their hash, or why they were not read.
    pub content: Result<(Vec<u8>, File)>,
}

impl Copy {
    pub fn file(&self) -> Option<&File> {
        self.content.as_ref().ok().map(|(_, file)| file)
    }
}

/// A key whose files are not just the one that was shown.
pub struct Edit {
    pub key: Key,
    pub shown: Option<File>,
    /// None if the file is missing; several if it stands in several folders.
    pub copies: Vec<Copy>,
}
