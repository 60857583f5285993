//! The review by a worker, which comes before any person's.

use super::tester::Tester;
use crate::error::Code;
use crate::error::{Error, LandingHint, Result};
use crate::format::markdown::text;
use crate::format::{Flag, Ticket};
use crate::ops;
use crate::run::engine::Environment;
use crate::run::engine::substitution::in_text;
use crate::run::prompts::replies::{self, Verdict};
use crate::run::prompts::{Phase, template, titled};
use crate::run::workers::{Call, Profiles, WorkerChoice, WorkerFlags};
use crate::workspace::Work;

/// A worker may get the prompt as one argument. It can read the rest in its folder.
const QUOTED_BYTES: usize = 48 << 10;

pub enum Opinion {
    Agrees,
    Objects(String),
    /// It failed, or did not say. The ticket then waits for a person.
    Unknown,
}

pub fn is_set(env: &Environment) -> Result<bool> {
    Ok(env.setting::<String>("reviewWorker")?.is_some())
}

fn prompt(tester: &Tester, ticket: &Ticket, work: &Work, flags: &[Flag]) -> Result<String> {
    let env = tester.run.env;
    let context = env
        .call(ops::GatherContext {
            id: ticket.id.into(),
            budget: None,
        })?
        .markdown;
    let flags: String = flags
        .iter()
        .map(|flag| format!("- {}: {}\n", flag.kind, flag.detail))
        .collect();
    let rest = format!("`git diff {} {}` has the rest.", work.base, work.commit);
    // Indented, no line of the change can pass for part of the instructions.
    let diff = text::excerpt(&work.diff(tester.store)?, QUOTED_BYTES, &rest);
    let diff: String = diff.lines().map(|line| format!("    {line}\n")).collect();

    in_text(&template(env, Phase::Review)?, |name| match name {
        "context" => Some(context.clone()),
        "flags" => Some(titled("Reasons to look closely", &flags)),
        "diff" => Some(diff.clone()),
        _ => None,
    })
}

/// It works in a scratch worktree, so whatever it changes is thrown away.
pub fn ask(tester: &mut Tester, ticket: &Ticket, work: &Work, flags: &[Flag]) -> Result<Opinion> {
    let run = tester.run;
    let prompt = prompt(tester, ticket, work, flags)?;
    let directory = tester.check_out(work.commit)?;
    run.say(&format!("review: {}", ticket.id));

    let choice = WorkerChoice {
        phase: Phase::Review,
        flags: &WorkerFlags::new(),
        profile: None,
        document: &Profiles::default(),
    };
    let variables = vec![
        ("RUNNRR_TICKET".to_owned(), ticket.id.to_string()),
        ("RUNNRR_TASK".to_owned(), ticket.title.clone()),
    ];
    let call = Call {
        directory,
        top: Some(directory),
        variables,
        ticket: Some(ticket.id),
        ..Call::plain(run.env, choice, &prompt)
    };

    let trouble = match call.make(run) {
        Ok(outcome) if !outcome.passed() => format!("It {}.", outcome.ending()),
        Ok(outcome) => match replies::verdict(&outcome.stdout) {
            Some(Verdict::Ok) => return Ok(Opinion::Agrees),
            Some(Verdict::NotOk(why)) => return Ok(Opinion::Objects(why)),
            None => "Its reply had no line `OK` or `NOT_OK: reason`.".to_owned(),
        },
        Err(error)
            if matches!(
                error.code,
                Code::Cancelled | Code::Stopped | Code::LimitReached
            ) =>
        {
            return Err(error);
        }
        Err(error) => error.message,
    };
    let message = format!(
        "The reviewing worker gave no verdict on {}, so a person has to. {trouble}",
        ticket.id
    );
    run.env.warn(Error::notice(
        message,
        LandingHint::Review {
            id: ticket.id.into(),
        },
    ));
    Ok(Opinion::Unknown)
}
