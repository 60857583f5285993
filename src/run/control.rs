//! Watching one ticket's run as it goes, and stopping it.

use std::fs::File;
use std::io::Read;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;

use super::checklist::give_up;
use super::engine::{Environment, RunStore, Step, StopOrder, StoredRun, pause, without_keys};
use super::job::Job;
use super::people::{self, transcript_for};
use super::workers::Transcript;
use crate::error::{AtPath, Code, Error, Result, RunHint};
use crate::format::markdown::text;
use crate::format::{Id, Kind, Status};

const POLL: Duration = Duration::from_millis(100);
/// A run notices its order between two steps, or while a process runs.
const PATIENCE: Duration = Duration::from_secs(30);
/// Of one file at one look, so that a flood does not fill the memory.
const MOST_BYTES: u64 = 1 << 20;

#[derive(Serialize, JsonSchema)]
pub struct Stopped {
    pub run: String,
    pub ticket: Option<Id>,
    /// The ticket's, now. It is not `blocked` if the work was finished first.
    pub status: Option<Status>,
}

/// A ticket's run that is open, or else its newest.
fn run_of(env: &Environment, name: &str) -> Result<StoredRun> {
    let id = env
        .workspace(|workspace| workspace.entity(name, Kind::Ticket))?
        .id();
    let store = RunStore::at(env);
    let newest_first = store
        .ids()
        .into_iter()
        .rev()
        .filter_map(|run| store.find_or_warn(&run));
    let found = store
        .open()
        .into_iter()
        .chain(newest_first)
        .find(|run| Job::ticket_of(run) == Some(id));
    found.ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("{id} has no run in this clone."),
            RunHint::ListRuns,
        )
    })
}

fn names_a_run(name: &str) -> bool {
    name.trim().to_uppercase().starts_with("RUN-")
}

/// The id of a run, from its own name or its ticket's. A bare number is a run's.
pub fn run_named(env: &Environment, name: &str) -> Result<String> {
    if names_a_run(name) || name.trim().parse::<u64>().is_ok() {
        return Ok(name.to_owned());
    }
    match name.trim().parse::<Id>() {
        Ok(_) => Ok(run_of(env, name)?.header.id),
        Err(_) => Ok(name.to_owned()),
    }
}

/// Ends a run with all its processes, and blocks its ticket. A bare number is a ticket's.
pub fn stop(env: &Environment, name: &str, reason: Option<String>) -> Result<Stopped> {
    let store = RunStore::at(env);
    let mut run = if names_a_run(name) {
        store.find(name)?
    } else {
        run_of(env, name)?
    };
    let id = run.header.id.clone();
    if run.header.ending.is_some() {
        return Err(Error::new(
            Code::InvalidTransition,
            format!("{id} has ended."),
            RunHint::ShowEnding { run: id },
        ));
    }

    let order = StopOrder {
        by: env.agent.clone(),
        reason,
    };
    run.order_to_stop(&order)?;
    let began = Instant::now();
    while run.is_live {
        if began.elapsed() > PATIENCE {
            let message = format!("{id} has been told to stop, and will when its step allows.");
            return Err(Error::new(
                Code::Busy,
                message,
                RunHint::WaitForRun { run: id },
            ));
        }
        pause(POLL)?;
        run = store.find(&id)?;
    }
    run.end_processes();

    let ticket = Job::ticket_of(&run);
    // It was parked or killed, so nobody has read the order.
    if run.header.ending.is_none() {
        if let Some(ticket) = ticket {
            let mut theirs = env.clone();
            theirs.agent = run.header.agent.clone();
            give_up(&theirs, ticket, Some(order.error().message))?;
        }
        people::cancel(env, &id)?;
    }
    let status_of =
        |id: Id| env.workspace(|workspace| Ok(workspace.ticket(&id.to_string())?.status));
    Ok(Stopped {
        run: id,
        ticket,
        status: ticket.map(status_of).transpose()?,
    })
}

/// One output of a step that runs. An open file can be read to its end after the step removes it.
struct Tail {
    file: File,
    /// The start of a line whose end has not come yet.
    pending: Vec<u8>,
    transcript: Option<Transcript>,
}

impl Tail {
    /// Shows the new lines, and says whether there was anything new. Once the step `has_ended`, what
    /// is left counts as a line.
    fn show_more(&mut self, has_ended: bool, show: &dyn Fn(&str)) -> std::io::Result<bool> {
        let count = (&mut self.file)
            .take(MOST_BYTES)
            .read_to_end(&mut self.pending)?;
        let whole = match self.pending.iter().rposition(|byte| *byte == b'\n') {
            _ if has_ended && count == 0 => self.pending.len(),
            Some(end) => end + 1,
            None if self.pending.len() as u64 >= 16 * MOST_BYTES => self.pending.len(),
            None => 0,
        };
        let bytes = Vec::from_iter(self.pending.drain(..whole));
        let lines = String::from_utf8_lossy(&bytes);
        match &mut self.transcript {
            Some(transcript) => show(&transcript.read_all(&lines)),
            None => show(&lines),
        }
        Ok(count > 0)
    }
}

fn follow_step(env: &Environment, run: &StoredRun, step: &Step, show: &dyn Fn(&str)) -> Result<()> {
    let store = RunStore::at(env);
    let mut transcript = transcript_for(&run.saved()?, step)?;
    let mut tails = Vec::new();
    let mut paths = Vec::from(run.output_files(step));
    let mut seen_length = 0;
    let mut step = step.clone();

    loop {
        let now = store.find(&run.header.id)?;
        if now.checkpoint_length() != seen_length {
            seen_length = now.checkpoint_length();
            step = now.saved()?.steps.swap_remove(step.number - 1);
        }
        let has_ended = step.outcome.is_some() || step.retried_by.is_some() || !now.is_live;

        // The step makes them in this order, a moment after it is saved.
        while let Some(path) = paths.first()
            && let Some(file) = File::open(path).unless_missing(path)?
        {
            tails.push(Tail {
                file,
                pending: Vec::new(),
                transcript: transcript.take(),
            });
            paths.remove(0);
        }
        for tail in &mut tails {
            while tail.show_more(has_ended, show).at(&env.state)? && has_ended {}
        }
        if has_ended {
            if let Some(outcome) = step.outcome.as_ref().filter(|_| tails.is_empty()) {
                show(&outcome.readable());
            }
            return Ok(());
        }
        pause(POLL)?;
    }
}

/// Shows what a run's steps print, from the one that runs now, until no process works on the run.
pub fn follow(env: &Environment, name: &str, show: &dyn Fn(&str)) -> Result<()> {
    let store = RunStore::at(env);
    let is_mid_line = std::cell::Cell::new(false);
    let show = |output: &str| {
        if !output.is_empty() {
            is_mid_line.set(!output.ends_with('\n'));
            show(&without_keys(output.to_owned()));
        }
    };

    let mut next = store.find(name)?.saved()?.steps.len().saturating_sub(1);
    loop {
        let run = store.find(name)?;
        match run.saved()?.steps.get(next) {
            Some(step) => {
                show(&format!(
                    "== {} {}: {}\n",
                    step.number,
                    step.phase,
                    text::one_line(&step.what)
                ));
                follow_step(env, &run, step, &show)?;
                show(if is_mid_line.get() { "\n" } else { "" });
                next += 1;
            }
            None if run.is_live => pause(POLL)?,
            None => return Ok(()),
        }
    }
}
