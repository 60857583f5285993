//! An open workspace: its repository, who is acting, and the warnings so far.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::Path;

use super::index::{History, Index};
use crate::error::{Error, Result};
use crate::format::Time;
use crate::format::markdown::log;
use crate::git::{ObjectId, Store};

/// Set for every process that a run starts.
pub const RUN_VARIABLE: &str = "RUNNRR_RUN";

/// What Claude Code, Codex, Gemini CLI, opencode and Cursor set for the commands that they run.
const AGENT_VARIABLES: [&str; 6] = [
    "CLAUDECODE",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
    "OPENCODE",
    "CURSOR_AGENT",
];

pub struct Workspace {
    pub(super) store: Store,
    pub(super) agent: String,
    /// Whether to sync after each write, and before each claim.
    syncs: bool,
    /// The run that is acting, or that started this process.
    pub(super) run: Option<String>,
    /// Whether the caller has named itself, or is known to be a model.
    is_agent: Cell<bool>,
    /// Whether a write is only judged.
    is_dry_run: Cell<bool>,
    /// The tree of the code that evidence must be for, if not this worktree's as it is now.
    pub(super) code: Option<String>,
    pub(super) past: Cell<Option<Past>>,
    /// The indexes of that past, between sessions.
    pub(super) rewound: Cell<Indexes>,
    warnings: RefCell<Vec<Error>>,
}

/// Each is opened when it is first needed.
#[derive(Default)]
pub(super) struct Indexes {
    pub entities: OnceCell<Index>,
    pub history: OnceCell<History>,
}

/// The earlier state that reads answer for.
#[derive(Clone, Copy)]
pub(super) struct Past {
    pub commit: ObjectId,
    pub time: Time,
}

/// The given name, else `runnrr.agent`, else git's user and the worktree.
fn agent_name(given: Option<&str>, store: &Store) -> String {
    let configured = store.config("runnrr.agent");
    let mut names = [given, configured.as_deref()]
        .into_iter()
        .flatten()
        .map(log::agent_name);
    names.find(|name| !name.is_empty()).unwrap_or_else(|| {
        log::agent_name(&format!(
            "{}@{}",
            store.identity().unwrap_or_default(),
            store.worktree_name()
        ))
    })
}

impl Workspace {
    /// `agent` and `syncs` override git's config.
    pub fn open(directory: &Path, agent: Option<&str>, syncs: Option<bool>) -> Result<Self> {
        let store = Store::discover(directory)?;
        Ok(Self {
            agent: agent_name(agent, &store),
            syncs: syncs.or(store.flag("runnrr.autoSync")).unwrap_or(false),
            store,
            run: std::env::var_os(RUN_VARIABLE).map(|run| run.to_string_lossy().into_owned()),
            is_agent: Cell::new(agent.is_some_and(|name| !name.trim().is_empty())),
            is_dry_run: Cell::new(false),
            code: None,
            past: Cell::new(None),
            rewound: Cell::default(),
            warnings: RefCell::default(),
        })
    }

    /// During `work`, a change to a ticket, epic or ADR is judged and answered as usual, but not
    /// recorded.
    pub fn dry_run<T>(&self, work: impl FnOnce() -> T) -> T {
        let was_dry_run = self.is_dry_run.replace(true);
        let outcome = work();
        self.is_dry_run.set(was_dry_run);
        outcome
    }

    pub fn in_run(self, run: &str) -> Self {
        Self {
            run: Some(run.to_owned()),
            ..self
        }
    }

    pub fn on_code(self, tree: &str) -> Self {
        Self {
            code: Some(tree.to_owned()),
            ..self
        }
    }

    pub fn set_is_agent(&self, is_agent: bool) {
        self.is_agent.set(is_agent);
    }

    /// That stops shortcuts. It does not stop an agent that clears its environment.
    pub fn is_agent(&self) -> bool {
        let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        self.is_in_run() || self.is_agent.get() || AGENT_VARIABLES.iter().any(is_set)
    }

    pub fn is_in_run(&self) -> bool {
        self.run.is_some()
    }

    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run.get()
    }

    pub fn agent(&self) -> &str {
        &self.agent
    }

    pub fn syncs(&self) -> bool {
        self.syncs && !self.is_dry_run()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn is_in_the_past(&self) -> bool {
        self.past.get().is_some()
    }

    /// The time that answers hold for.
    pub fn now(&self) -> Time {
        self.past.get().map_or_else(Time::now, |past| past.time)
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
