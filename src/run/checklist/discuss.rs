//! `discuss`: opening the interactive worker on a checklist.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::job::{Options, job_title};
use super::own_commands::OwnCommands;
use super::source::Checklist;
use crate::error::Result;
use crate::format::markdown::text::clipped;
use crate::ops;
use crate::run::engine::substitution::in_text;
use crate::run::engine::{Environment, Run, RunStore};
use crate::run::failure::failed_with;
use crate::run::program::{Finished, Program};
use crate::run::prompts::{self, Phase, Templates};
use crate::run::workers::{Call, Profiles, WorkerChoice};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Discuss {
    #[serde(rename = "sheet")]
    pub checklist: Option<Checklist>,
    pub options: Options,
}

impl Discuss {
    /// How the last run ended, if it failed: that of the checklist, or with none that of anything.
    fn last_failure(&self, env: &Environment) -> Option<Result<String>> {
        let store = RunStore::at(env);
        let subjects = self.subjects();
        let header = store
            .ids()
            .iter()
            .rev()
            .filter_map(|id| store.find_or_warn(id))
            .map(|stored| stored.header)
            .filter(|header| header.job["kind"] != "discuss" && header.ending.is_some())
            .find(|header| {
                subjects
                    .iter()
                    .all(|subject| header.subjects.contains(subject))
            })?;

        let error = header.ending?.outcome.err()?;
        let values = BTreeMap::from([
            ("run", header.id),
            ("title", header.title),
            ("error", error.to_string()),
        ]);
        Some(in_text(prompts::LAST_FAILURE, |name| {
            values.get(name).cloned()
        }))
    }

    fn prompt(&self, env: &Environment, file: String, source: String) -> Result<String> {
        let failure = prompts::titled(
            "The last run",
            &self.last_failure(env).transpose()?.unwrap_or_default(),
        );
        let values = BTreeMap::from([("file", file), ("source", source), ("failure", failure)]);
        let template = Templates::read(env)?.of(Phase::Discuss, "");
        in_text(&template, |name| values.get(name).cloned())
    }

    /// The prompt, and what the checklist says about workers. Checkpoints store this tuple.
    fn prepare(&self, env: &Environment) -> Result<(String, Profiles, OwnCommands)> {
        let Some(checklist) = &self.checklist else {
            let prompt = self.prompt(env, "this project".to_owned(), String::new())?;
            return Ok((prompt, Profiles::default(), OwnCommands::default()));
        };

        let snapshot = checklist.read(env)?;
        let source = match checklist.ticket() {
            Some(id) => {
                env.call(ops::GatherContext {
                    id: id.into(),
                    budget: None,
                })?
                .markdown
            }
            None => clipped(&snapshot.source, 32 << 10),
        };
        let own = OwnCommands::read(env, checklist, &self.options)?;
        let prompt = self.prompt(env, checklist.name(env), source)?;
        Ok((prompt, snapshot.profiles, own))
    }
}

impl Program for Discuss {
    fn title(&self, env: &Environment) -> String {
        job_title("discuss", self.checklist.as_slice(), env)
    }

    fn subjects(&self) -> Vec<String> {
        self.checklist.iter().map(Checklist::subject).collect()
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let (prompt, profiles, own) = run.note("prompt", || self.prepare(run.env))?;
        let choice = WorkerChoice {
            phase: Phase::Discuss,
            flags: &self.options.workers,
            profile: None,
            document: &profiles,
        };
        let call = Call {
            is_own: &|line| own.has(line),
            ..Call::plain(run.env, choice, &prompt)
        };

        let outcome = call.make(run)?;
        if !outcome.passed() {
            return Err(failed_with(
                format!("The worker {}.", outcome.ending()),
                &outcome,
            ));
        }
        Ok(Finished::saying("The conversation is over."))
    }
}
