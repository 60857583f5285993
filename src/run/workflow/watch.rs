//! `xmd watch`: running a document whenever it changes, and serving triggers meanwhile.

use super::job::Workflow;
use super::source::Source;
use super::triggers::catch_up;
use crate::error::Result;
use crate::format::Span;
use crate::run::engine::{self, Environment};
use crate::run::job::Job;
use crate::run::program::Finished;

pub struct Watch {
    /// The document that runs at once, and whenever its author changes it.
    pub job: Option<Workflow>,
    pub interval: Span,
    /// 0 is no limit.
    pub max_runs: usize,
}

impl Watch {
    /// Runs the document, unless its version is the one last `seen`.
    fn run_if_changed(
        &self,
        env: &Environment,
        seen: &mut Option<String>,
    ) -> Option<Result<Finished>> {
        let job = self.job.as_ref()?;
        let version = match Workflow::new(env, job.source.clone(), job.mode.clone()) {
            Ok(now) => now.version,
            // An editor's save can leave the file missing for a moment.
            Err(_) if matches!(&job.source, Source::File(path) if !path.exists()) => return None,
            Err(error) => return Some(Err(error)),
        };
        if seen.as_ref() == Some(&version) {
            return None;
        }

        *seen = Some(version.clone());
        Some(
            Job::Workflow(Workflow {
                version,
                ..job.clone()
            })
            .start(env),
        )
    }

    /// Tells of each run, until there have been enough or someone presses Ctrl-C.
    pub fn serve(&self, env: &Environment, mut tell: impl FnMut(Result<Finished>)) {
        let mut seen = None;
        let mut runs = 0;
        let mut told = Vec::new();
        loop {
            let own = self.run_if_changed(env, &mut seen);
            let triggered = catch_up(env, self.job.as_ref().map(|job| &job.source));
            for outcome in own.into_iter().chain(triggered) {
                // A fault that began no run is told once, and not at every look.
                match &outcome {
                    Err(error) if told.contains(error) => continue,
                    Err(error) if !error.details.contains_key("run") => told.push(error.clone()),
                    _ => runs += 1,
                }
                tell(outcome);
            }

            let has_run_enough = self.max_runs > 0 && runs >= self.max_runs;
            if has_run_enough || engine::pause(self.interval.duration()).is_err() {
                return;
            }
        }
    }
}
