//! What a run of checklists is given.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::source::Checklist;
use crate::error::Result;
use crate::format::Span;
use crate::run::engine::Environment;
use crate::run::workers::WorkerFlags;

/// How tasks are worked on. What is `None` comes from git's settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub workers: WorkerFlags,
    pub timeout: Option<Span>,
    pub repairs: Option<usize>,
    pub resolved_repairs: Option<usize>,
    pub no_verify: bool,
    pub only_verify: bool,
    pub commits: bool,
    pub ignores_cli_blocks: bool,
    pub variables: BTreeMap<String, String>,
    pub on_complete: Option<String>,
    pub on_fail: Option<String>,
    pub lease: Option<Span>,
    /// Whether an agent named the files, so that their commands need approval like a ticket's.
    pub distrusts_files: bool,
    /// Whether an agent chose the workers, so that under a policy their verdict is its own word.
    pub has_agents_workers: bool,
}

impl Options {
    /// An agent could name a verifier that agrees to anything, or trust one that a ticket names.
    pub fn note_who_chose(&mut self, env: &Environment) -> Result<()> {
        let has_chosen = env.trusts_all || !self.workers.is_empty();
        self.has_agents_workers = has_chosen && env.is_agent_under_policy()?;
        Ok(())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChecklistJob {
    #[serde(rename = "sheets")]
    pub checklists: Vec<Checklist>,
    pub options: Options,
    /// Every task, and not only the next.
    pub all: bool,
    pub redo: bool,
    pub reset_after: bool,
    /// 0 is for ever.
    pub rounds: Option<usize>,
    pub pause: Option<Span>,
    pub time_limit: Option<Span>,
    /// Whether a round that fails is followed by the next.
    pub keeps_going: bool,
    /// Whether the queue has claimed the ticket, which then gets a worktree of its own.
    pub is_queued: bool,
}

pub(super) fn job_title(verb: &str, checklists: &[Checklist], env: &Environment) -> String {
    match checklists {
        [] => format!("{verb} everything"),
        [only] => format!("{verb} {}", only.name(env)),
        [first, others @ ..] => format!("{verb} {} and {} more", first.name(env), others.len()),
    }
}
