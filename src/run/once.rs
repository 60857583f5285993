//! A run that is never taken up, because the command that began it can simply be given again.

use serde_json::{Value, json};

use super::engine::{Environment, LockedRun, Run, RunStore};
use super::program::Finished;
use crate::error::{Code, Error, Result};

/// The `kind` of its job.
pub const KIND: &str = "once";

pub fn end_killed(store: &RunStore) -> Result<()> {
    for open in store.open() {
        if open.header.job["kind"] == KIND && !open.is_live {
            open.end_processes();
            match store.cancel(
                &open.header.id,
                "It was killed, and a later command does its work.",
            ) {
                // It has ended by itself since it was listed.
                Err(error) if error.code == Code::InvalidTransition => {}
                cancelled => cancelled?,
            }
        }
    }
    Ok(())
}

/// Does `work`, whose steps `runs` shows like any others. It ends any such run that was killed.
pub fn run<T>(env: &Environment, title: &str, work: impl FnOnce(&Run) -> Result<T>) -> Result<T> {
    let store = RunStore::at(env);
    let guard = store.guard()?;
    end_killed(&store)?;
    let locked = store.begin(&guard, title.to_owned(), Vec::new(), json!({"kind": KIND}))?;
    drop(guard);

    let id = locked.header.id.clone();
    let mut outcome = None;
    let ending = locked.advance(env, |run| ending(outcome.insert(work(run)), &id));
    match (outcome, ending) {
        (Some(Ok(value)), Ok(_)) => Ok(value),
        (Some(Err(error)), Err(_)) if error.code.waits_for_a_person() => Err(error),
        (_, Err(error)) => Err(error),
        (_, Ok(_)) => unreachable!("a run ends well only if its work did"),
    }
}

/// Ends one that was killed, and gives the refusal for taking it up.
pub fn abandon(env: &Environment, locked: LockedRun) -> Error {
    let message = format!(
        "{} ({}) was killed, and is not taken up.",
        locked.header.id, locked.header.title
    );
    let refusal = Error::new(
        Code::Cancelled,
        message,
        "Give the command that began it again.",
    );
    let id = locked.header.id.clone();
    drop(locked);
    RunStore::at(env)
        .cancel(&id, &refusal.message)
        .err()
        .unwrap_or(refusal)
}

/// Nothing can take the run up, so it must not be left parked.
fn ending<T>(outcome: &Result<T>, id: &str) -> Result<Value> {
    match outcome {
        Ok(_) => Ok(json!(Finished {
            run: id.to_owned(),
            ..Finished::saying("It ended.")
        })),
        Err(error) if error.code.waits_for_a_person() => Err(Error {
            code: Code::Denied,
            ..error.clone()
        }),
        Err(error) => Err(error.clone()),
    }
}
