//! `discuss`: opening the interactive worker on a checklist.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::job::{Options, job_title};
use super::own_commands::OwnCommands;
use super::source::Checklist;
use crate::context::DEFAULT_BUDGET;
use crate::error::Result;
use crate::format::markdown::text::clipped;
use crate::run::engine::substitution::in_text;
use crate::run::engine::{Environment, Run, RunStore};
use crate::run::failure::failed_with;
use crate::run::program::{Finished, Program};
use crate::run::prompts::{self, Phase, Templates};
use crate::run::workers::{Call, WorkerChoice};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Discuss {
    #[serde(rename = "sheet")]
    pub checklist: Option<Checklist>,
    pub options: Options,
}

impl Discuss {
    /// How the last run ended, if it failed: that of the checklist, or with none that of anything.
    fn last_failure(&self, env: &Environment) -> Option<String> {
        let (run_store, subjects) = (RunStore::at(env), self.subjects());
        let records = run_store.ids().into_iter().rev().filter_map(|id| run_store.find_or_warn(&id));
        let mut ended = records.filter(|it| it.header.job["kind"] != "discuss" && it.header.ending.is_some());
        let header = ended.find(|it| subjects.iter().all(|subject| it.header.subjects.contains(subject)))?.header;
        let error = header.ending?.outcome.err()?;
        let values = BTreeMap::from([("run", header.id), ("title", header.title), ("error", error.to_string())]);
        Some(in_text(prompts::LAST_FAILURE, |name| values.get(name).cloned()))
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
        let env = run.env;
        let (prompt, profiles, own) = run.note("prompt", || {
            let snapshot = self.checklist.as_ref().map(|checklist| checklist.read(env)).transpose()?;
            let source = match self.checklist.as_ref().and_then(Checklist::ticket) {
                Some(id) => env.workspace(|workspace| workspace.context(&id.to_string(), DEFAULT_BUDGET))?.markdown,
                None => snapshot.as_ref().map(|snapshot| clipped(&snapshot.source, 32 << 10)).unwrap_or_default(),
            };
            let file = self.checklist.as_ref().map_or("this project".to_owned(), |checklist| checklist.name(env));
            let failure = prompts::titled("The last run", &self.last_failure(env).unwrap_or_default());
            let values = BTreeMap::from([("file", file), ("source", source), ("failure", failure)]);
            let own = self
                .checklist
                .as_ref()
                .map(|checklist| OwnCommands::read(env, checklist, &self.options))
                .transpose()?;
            let prompt = in_text(&Templates::read(env)?.of(Phase::Discuss, ""), |name| values.get(name).cloned());
            Ok((prompt, snapshot.map(|snapshot| snapshot.profiles).unwrap_or_default(), own.unwrap_or_default()))
        })?;
        let choice =
            WorkerChoice { phase: Phase::Discuss, flags: &self.options.workers, profile: None, document: &profiles };
        let outcome = Call { is_own: &|line| own.has(line), ..Call::plain(env, choice, &prompt) }.make(run)?;
        let error = failed_with(format!("The worker {}.", outcome.ending()), &outcome);
        if outcome.passed() { Ok(Finished::saying("The conversation is over.")) } else { Err(error) }
    }
}
