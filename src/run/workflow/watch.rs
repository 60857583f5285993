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
    /// Tells of each run, until there have been enough or someone presses Ctrl-C.
    pub fn serve(&self, env: &Environment, mut tell: impl FnMut(Result<Finished>)) {
        let (mut seen, mut runs, mut told) = (None, 0, Vec::new());
        loop {
            let mut outcomes = Vec::new();
            if let Some(job) = &self.job {
                match Workflow::new(env, job.source.clone(), job.mode.clone()) {
                    Ok(now) if seen.as_ref() == Some(&now.version) => {}
                    Ok(now) => {
                        seen = Some(now.version.clone());
                        outcomes.push(Job::Workflow(Workflow { version: now.version, ..job.clone() }).start(env));
                    }
                    // An editor's save can leave the file missing for a moment.
                    Err(_) if matches!(&job.source, Source::File(path) if !path.exists()) => {}
                    Err(error) => outcomes.push(Err(error)),
                }
            }
            for outcome in outcomes.into_iter().chain(catch_up(env, self.job.as_ref().map(|job| &job.source))) {
                // A fault that began no run is told once, and not at every look.
                match &outcome {
                    Err(error) if told.contains(error) => continue,
                    Err(error) if !error.details.contains_key("run") => told.push(error.clone()),
                    _ => runs += 1,
                }
                tell(outcome);
            }
            if (self.max_runs > 0 && runs >= self.max_runs) || engine::pause(self.interval.duration()).is_err() {
                return;
            }
        }
    }
}
