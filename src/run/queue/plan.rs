//! What a queue is asked to do, and what it needs in order to begin.

use super::limits::Limits;
use crate::error::{Code, Error, Result};
use crate::format::Id;
use crate::ops;
use crate::run::checklist::Options;
use crate::run::engine::Environment;
use crate::run::prompts::Phase;
use crate::run::workers::{Profiles, WorkerChoice, none_is_set};
use crate::workspace::{Selection, Target};

pub struct Queue {
    pub selection: Selection,
    pub jobs: usize,
    pub options: Options,
    /// Whether what is finished or submitted is landed as it comes.
    pub lands: bool,
    /// Whether it waits for more tickets when none is left.
    pub watches: bool,
    pub limits: Limits,
}

impl Queue {
    /// The tickets that it would begin with.
    pub fn ready(&self, env: &Environment) -> Result<Vec<Id>> {
        let ready = env.call(ops::List {
            ready: true,
            selection: self.selection.clone(),
            ..ops::List::default()
        })?;
        Ok(ready
            .tickets
            .summaries
            .iter()
            .map(|ticket| ticket.id)
            .collect())
    }

    pub(super) fn ensure_able_to_work(&self, env: &Environment) -> Result<()> {
        let choice = WorkerChoice {
            phase: Phase::Execute,
            flags: &self.options.workers,
            profile: None,
            document: &Profiles::default(),
        };
        if choice.workers(env)?.is_empty() {
            return Err(none_is_set());
        }

        env.worktree()?;
        if let Some(policy) = env.policy()? {
            env.workspace(|workspace| {
                Target::of(workspace.store(), &policy.land)?.tip(workspace.store())
            })?;
        }
        if env
            .workspace(|workspace| workspace.store().head())?
            .is_none()
        {
            return Err(Error::new(
                Code::NoRepository,
                "There is no commit to branch from.",
                "Commit your code first.",
            ));
        }
        Ok(())
    }
}
