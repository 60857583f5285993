//! One function per operation. Every door (the command line, MCP, the page, hooks, the Rust API) calls these and holds no rule of its own.

mod absorb;
mod actions;
mod attempts;
pub mod audit;
mod board;
mod briefing;
pub mod catalog;
mod changes;
mod clashes;
mod code;
mod create;
mod decisions;
mod doctor;
pub mod draft;
mod exports;
mod files;
pub mod folder;
mod guards;
mod history;
mod imports;
pub mod index;
pub mod journal;
mod links;
mod moves;
mod next;
mod past;
mod reading;
mod replacing;
mod revising;
mod running;
mod session;
mod setup;
mod sharing;
mod status;
mod strays;
pub mod sync;
mod timeline;
mod undo;
mod verifying;

use std::cell::{Cell, RefCell};
use std::path::Path;

pub use actions::Action;
pub use board::{Board, Card, Column};
pub use briefing::Exec;
pub use changes::{Boxes, Update};
pub use clashes::Choice;
pub use code::Origins;
pub use create::{NewAdr, NewEpic, NewTicket};
pub use doctor::Finding;
pub use files::Unrecorded;
pub use guards::RefUpdate;
pub use history::Event;
pub use moves::{Move, Moved};
pub use next::Explanation;
pub use past::instant;
pub use reading::{Described, EpicReport, Hit, Selection, TicketReport};
pub use revising::{Edited, Revision};
pub use running::BodyEdit;
pub use setup::Began;
pub use sharing::{SyncOptions, Synced};
pub use status::Overview;
pub use timeline::{Activity, Digest};
pub use verifying::{Verified, VerifyOptions};

use crate::error::{Code, Error, Result};
use crate::format::markdown::log;
use crate::git::Store;
use crate::workspace::index::Index;

pub struct Workspace {
    store: Store,
    agent: String,
    /// Whether to sync after each write, and before each claim.
    syncs: bool,
    /// Whether a write is only judged.
    is_dry_run: bool,
    /// The tree of the code that evidence must be for, if not this worktree's as it is now.
    code: Option<String>,
    past: Cell<Option<past::Past>>,
    /// The index of that past, between sessions.
    rewound: Cell<Option<Index>>,
    warnings: RefCell<Vec<Error>>,
}

impl Workspace {
    /// `agent` and `syncs` override git's config.
    pub fn open(directory: &Path, agent: Option<&str>, syncs: Option<bool>) -> Result<Self> {
        let store = Store::discover(directory)?;
        let named = |name: &str| Some(log::agent_name(name)).filter(|name| !name.is_empty());
        let agent = agent.and_then(named).or_else(|| named(&store.config("runnrr.agent")?)).unwrap_or_else(|| {
            log::agent_name(&format!("{}@{}", store.identity().unwrap_or_default(), store.worktree_name()))
        });
        let syncs = syncs.or(store.flag("runnrr.autoSync")).unwrap_or(false);
        Ok(Self {
            store,
            agent,
            syncs,
            is_dry_run: false,
            code: None,
            past: Cell::new(None),
            rewound: Cell::new(None),
            warnings: RefCell::default(),
        })
    }

    /// A workspace on which a change to a ticket, epic or ADR is judged and answered as usual, but not recorded.
    pub fn dry_run(self) -> Self {
        Self { is_dry_run: true, syncs: false, ..self }
    }

    pub fn on_code(self, tree: &str) -> Self {
        Self { code: Some(tree.to_owned()), ..self }
    }

    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    pub fn agent(&self) -> &str {
        &self.agent
    }

    pub fn syncs(&self) -> bool {
        self.syncs
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// What the caller should know although the operation went on.
    pub fn take_warnings(&self) -> Vec<Error> {
        self.warnings.take()
    }

    pub fn warn(&self, warning: Error) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}

fn notice(message: impl Into<String>, hint: impl Into<crate::error::Hint>) -> Error {
    Error::notice(message, hint)
}

/// The text, trimmed, unless it is blank.
fn required<'a>(what: &str, text: &'a str) -> Result<&'a str> {
    let blank =
        || Error::new(Code::InvalidOption, format!("The {what} is empty."), format!("Give the {what} in quotes."));
    Some(text.trim()).filter(|text| !crate::format::markdown::text::one_line(text).is_empty()).ok_or_else(blank)
}
