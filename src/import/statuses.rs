//! The words that other tools and their users have for a status, and `--status-map`.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Code, Error, Result};
use crate::format::{AdrStatus, Status};

/// Where a ticket stands. A cancelled one is done too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    At(Status),
    Cancelled,
}

const STANDINGS: [(Standing, &str); 6] = [
    (
        Standing::At(Status::Backlog),
        "backlog draft deferred icebox someday later parked postponed idea triage",
    ),
    (
        Standing::At(Status::Todo),
        "todo open new ready pending planned notstarted next upnext selected",
    ),
    (
        Standing::At(Status::InProgress),
        "inprogress doing wip started active ongoing indevelopment review inreview codereview needsreview testing intesting qa",
    ),
    (
        Standing::At(Status::Blocked),
        "blocked onhold hold waiting paused stuck",
    ),
    (
        Standing::At(Status::Done),
        "done completed complete closed finished resolved fixed shipped released merged implemented delivered",
    ),
    (
        Standing::Cancelled,
        "cancelled canceled wontdo wontfix skipped rejected abandoned obsolete duplicate dropped superseded invalid notplanned",
    ),
];

/// `In Progress`, `in_progress` and `🚧 in-progress` are one word.
pub(super) fn letters(typed: &str) -> String {
    let kept = typed.chars().filter(|c| c.is_alphanumeric());
    kept.flat_map(char::to_lowercase).collect()
}

impl Standing {
    pub(super) fn named(typed: &str) -> Option<Self> {
        let typed = letters(typed);
        let found = STANDINGS
            .iter()
            .find(|(_, words)| words.split(' ').any(|word| word == typed));
        found.map(|(standing, _)| *standing)
    }

    pub fn status(self) -> Status {
        match self {
            Self::At(status) => status,
            Self::Cancelled => Status::Done,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::At(status) => status.as_str(),
            Self::Cancelled => "cancelled",
        }
    }
}

/// What the user says that some words mean. It comes before our own reading.
#[derive(Default)]
pub struct StatusMap {
    /// By the letters of FROM: the pair as it was typed, and TO.
    meanings: BTreeMap<String, (String, String)>,
    used: RefCell<BTreeSet<String>>,
}

impl StatusMap {
    /// Each pair is `FROM=TO`. An empty FROM stands for no status at all.
    pub fn parse(pairs: &[String]) -> Result<Self> {
        let mut map = Self::default();
        for pair in pairs {
            let is_status =
                |to: &str| Standing::named(to).is_some() || to.parse::<AdrStatus>().is_ok();
            let Some((from, to)) = pair.rsplit_once('=').filter(|(_, to)| is_status(to)) else {
                let hint = format!(
                    "Write FROM=TO, where TO is one of {} or cancelled; for an ADR, one of {}.",
                    Status::WORDS.join(", "),
                    AdrStatus::WORDS.join(", ")
                );
                return Err(Error::new(
                    Code::InvalidOption,
                    format!("'{pair}' maps to no status."),
                    hint,
                ));
            };
            map.meanings
                .insert(letters(from), (pair.clone(), to.to_owned()));
        }
        Ok(map)
    }

    fn meaning<T>(&self, typed: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let key = letters(typed);
        let meaning = read(&self.meanings.get(&key)?.1)?;
        self.used.borrow_mut().insert(key);
        Some(meaning)
    }

    pub(super) fn standing(&self, typed: &str) -> Option<Standing> {
        self.meaning(typed, Standing::named)
    }

    pub(super) fn decision(&self, typed: &str) -> Option<AdrStatus> {
        self.meaning(typed, |to| to.parse().ok())
    }

    pub(super) fn unused(&self) -> Vec<String> {
        let used = self.used.borrow();
        let unused = self.meanings.iter().filter(|(key, _)| !used.contains(*key));
        unused.map(|(_, (pair, _))| pair.clone()).collect()
    }
}
