//! Enabling documents, and running them when their triggers are due.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::approval::all_terms;
use super::events::{TriggerValues, poll};
use super::job::{Mode, Workflow};
use super::source::Source;
use crate::error::{AtPath, Code, Error, Result, RunHint};
use crate::format::xmd::Document;
use crate::run::engine::trust::{self, Grant};
use crate::run::engine::{self, Environment, RunStore, replace_file, state};
use crate::run::job::Job;
use crate::run::program::{Finished, Program};

/// A document whose triggers this machine serves.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Enabled {
    pub source: Source,
    /// Where its steps run.
    pub directory: PathBuf,
    top: Option<PathBuf>,
    /// What each trigger last saw, by its header.
    pub marks: BTreeMap<String, String>,
    /// What has happened and has not been run yet.
    pending: Vec<(String, TriggerValues)>,
    /// The steps of the user's own file when it was enabled. Any other needs approval.
    pinned: Vec<(String, String)>,
}

fn folder(env: &Environment) -> PathBuf {
    env.state.join("enabled")
}

fn file(env: &Environment, source: &Source) -> PathBuf {
    folder(env).join(trust::digest(&serde_json::json!(source).to_string()))
}

pub fn enabled(env: &Environment) -> Result<Vec<Enabled>> {
    state::read_all(env, &folder(env))
}

/// Held while a document's record is read and written, and never while it runs.
fn lock(env: &Environment) -> Result<File> {
    let path = env.state.join("enabling.lock");
    fs::create_dir_all(&env.state).at(&env.state)?;
    let file = File::create(&path).at(&path)?;
    file.lock().at(&path)?;
    Ok(file)
}

/// Changes a document's record as it is now. `None` means that the document is not enabled any
/// more.
fn update<T>(
    env: &Environment,
    source: &Source,
    change: impl FnOnce(&mut Enabled, &Environment) -> Result<T>,
) -> Result<Option<T>> {
    let _lock = lock(env)?;
    let Some(mut record) = state::read_json::<Enabled>(&file(env, source))? else {
        return Ok(None);
    };
    let there = env.moved_to(&record.directory, record.top.as_deref());
    let result = change(&mut record, &there)?;
    record.save(env)?;
    Ok(Some(result))
}

/// Runs what is due. The record is read again around each run, during which someone may disable or
/// enable it.
fn serve(env: &Environment, source: &Source, outcomes: &mut Vec<Result<Finished>>) -> Result<()> {
    let due = update(env, source, |record, there| {
        record.collect_events(there, false)?;
        Ok(record.pending.len())
    })?;

    for _ in 0..due.unwrap_or(0) {
        let Some((job, there)) = update(env, source, Enabled::take_next)?.flatten() else {
            break;
        };
        let is_for_files =
            matches!(&job.mode, Mode::Trigger(header, _) if header.starts_with("@on_file_change"));
        there.say(&job.title(&there));
        outcomes.push(Job::Workflow(job).start(&there));

        engine::ensure_not_stopped()?;
        update(env, source, |record, there| {
            record.collect_events(there, is_for_files)
        })?;
    }
    Ok(())
}

impl Enabled {
    fn save(&self, env: &Environment) -> Result<()> {
        let file = file(env, &self.source);
        let text = serde_json::json!(self).to_string();
        if fs::read_to_string(&file).is_ok_and(|old| old == text) {
            return Ok(());
        }
        replace_file(&file, &text)
    }

    /// Moves the marks on. Right after a run for changed files, more changed files are taken for
    /// that run's own.
    fn collect_events(&mut self, env: &Environment, is_after_files: bool) -> Result<()> {
        let name = self.source.name(env);
        let hint = RunHint::MendOrDisable {
            document: name.clone(),
        };
        let document = self
            .source
            .read(env)
            .map_err(|error| error.with_hint(hint))?;

        // A day stays run while another branch's copy lacks its trigger.
        let headers: Vec<_> = document
            .triggers()
            .map(|trigger| trigger.header())
            .collect();
        self.marks
            .retain(|header, _| header.starts_with("@daily") || headers.contains(header));

        for trigger in document.triggers() {
            let header = trigger.header();
            let last = self.marks.get(&header).map(String::as_str);
            let polled = poll(env, &self.source, trigger, last)
                .map_err(|error| error.in_file(&name).on_line(trigger.line))?;

            let is_from_that_run = is_after_files && trigger.kind == "on_file_change";
            if !is_from_that_run {
                self.pending.extend(
                    polled
                        .events
                        .into_iter()
                        .map(|values| (header.clone(), values)),
                );
            }
            self.marks.insert(header, polled.mark);
        }
        Ok(())
    }

    /// Takes the first pending event off the list, as a job and the place to run it.
    fn take_next(&mut self, env: &Environment) -> Result<Option<(Workflow, Environment)>> {
        let Some((header, values)) = self.pending.first().cloned() else {
            return Ok(None);
        };
        let job = Workflow {
            pinned: Some(self.pinned.clone()),
            ..Workflow::new(env, self.source.clone(), Mode::Trigger(header, values))?
        };
        // A new run would replace one that waits for a person.
        if let Some(open) = RunStore::at(env)
            .open()
            .iter()
            .find(|open| open.header.subjects == job.subjects())
        {
            let message = format!(
                "{} waits until {} has ended.",
                job.title(env),
                open.header.id
            );
            env.warn(Error::new(Code::Notice, message, RunHint::SeeInbox));
            return Ok(None);
        }
        self.pending.remove(0);
        Ok(Some((job, env.clone())))
    }
}

/// A document that has no fault, and where its steps run.
fn validated(env: &Environment, source: &Source) -> Result<(Document, PathBuf)> {
    trust::ensure_outside_run()?;
    let document = source.read(env)?;
    if let Some(fault) = document.faults().into_iter().next() {
        return Err(fault.in_file(source.name(env)));
    }
    Ok((document, source.directory(env)?.to_owned()))
}

/// Puts a document's present steps on the allow-list, with any values that runs and triggers give
/// them.
pub fn trust_steps(env: &Environment, source: &Source) -> Result<Vec<Grant>> {
    let (document, directory) = validated(env, source)?;
    let mut grants = Vec::new();
    for (action, text) in all_terms(&document) {
        let grant = Grant::new(&action, &text, &directory, env.top.as_deref());
        trust::add(env, &grant)?;
        grants.push(grant);
    }
    Ok(grants)
}

pub fn enable(env: &Environment, source: Source) -> Result<()> {
    let (document, directory) = validated(env, &source)?;
    if document.triggers().next().is_none() {
        let message = format!("{} has no trigger.", source.name(env));
        return Err(Error::new(
            Code::InvalidOption,
            message,
            RunHint::AddTrigger,
        ));
    }
    if env.trusts_all && !source.is_own() {
        trust_steps(env, &source)?;
    }

    let there = env.moved_to(&directory, env.top.as_deref());
    let pinned = if source.is_own() {
        all_terms(&document)
    } else {
        Vec::new()
    };
    let mut record = Enabled {
        source,
        directory,
        top: env.top.clone(),
        marks: BTreeMap::new(),
        pending: Vec::new(),
        pinned,
    };

    let _lock = lock(env)?;
    if let Some(old) = enabled(env)?
        .into_iter()
        .find(|old| old.source == record.source)
    {
        record.marks = old.marks;
        record.pending = old.pending;
    }
    record.collect_events(&there, false)?;
    record.save(env)
}

pub fn disable(env: &Environment, name: &str) -> Result<()> {
    let is_named = |record: &Enabled| {
        record.source.name(env) == name
            || Source::named(env, name).is_ok_and(|source| source == record.source)
    };
    let _lock = lock(env)?;
    let Some(record) = enabled(env)?.into_iter().find(is_named) else {
        return Err(Error::new(
            Code::NotFound,
            format!("'{name}' is not enabled."),
            RunHint::ListEnabled,
        ));
    };

    let file = file(env, &record.source);
    fs::remove_file(&file).at(&file)
}

/// Runs what is due, in all enabled documents or in one. While another process does that, it does
/// nothing.
pub fn catch_up(env: &Environment, only: Option<&Source>) -> Vec<Result<Finished>> {
    let mut outcomes = Vec::new();
    if let Err(error) = serve_all(env, only, &mut outcomes) {
        outcomes.push(Err(error));
    }
    outcomes
}

fn serve_all(
    env: &Environment,
    only: Option<&Source>,
    outcomes: &mut Vec<Result<Finished>>,
) -> Result<()> {
    let mut documents = enabled(env)?;
    documents.retain(|document| only.is_none_or(|only| *only == document.source));
    if documents.is_empty() {
        return Ok(());
    }

    let path = env.state.join("enabled.lock");
    let serving = File::create(&path).at(&path)?;
    match serving.try_lock() {
        Ok(()) => {}
        Err(fs::TryLockError::WouldBlock) => return Ok(()),
        Err(fs::TryLockError::Error(cause)) => return Err(Error::io(&path, cause)),
    }

    for document in documents {
        if let Err(error) = serve(env, &document.source, outcomes) {
            outcomes.push(Err(error));
        }
    }
    Ok(())
}
