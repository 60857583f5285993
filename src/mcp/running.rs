//! The tools that run things, which are off unless the server is started with `--allow-run`. None
//! approves or trusts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::markdown::text::clipped;
use crate::ops::Caller;
use crate::run::engine::Environment;
use crate::run::{self, Checklist, ChecklistJob, Finished, Job, Options, Target, people};
use crate::tools::answers::{Standing, bounded, line};
use crate::tools::{Call, writing};
use crate::wording::{self, Reader};
use crate::workspace::Workspace;

const ITEMS: usize = 20;

#[derive(Serialize, JsonSchema)]
pub struct Outcome {
    summary: String,
    items: Vec<String>,
}

impl Outcome {
    fn new(summary: &str, items: impl Iterator<Item = String>) -> Self {
        Self {
            summary: clipped(summary, 1000),
            items: bounded(items.collect(), ITEMS),
        }
    }

    fn of(
        workspace: &Workspace,
        work: impl FnOnce(&Environment) -> Result<Finished>,
    ) -> Result<Self> {
        let env = Environment::of(workspace)?;
        let finished = work(&env);
        for warning in env.take_warnings() {
            workspace.warn(warning);
        }

        let finished = finished?;
        let summary =
            wording::with_next_steps(&finished.summary, &finished.next_steps, Reader::Tools);
        Ok(Self::new(
            &format!("{}: {summary}", finished.run),
            finished.tasks.iter().map(|task| line(task)),
        ))
    }
}

/// An agent can write a file and name it, so a file's commands need approval here.
fn options() -> Options {
    Options {
        distrusts_files: true,
        ..Options::default()
    }
}

/// Have the configured worker do a ticket's or file's next task, or all. It may stop to wait for a person.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// A ticket or a markdown file
    target: String,
    #[serde(default)]
    all: bool,
}

impl Call for Run {
    const NAME: &str = "run";
    const WRITES: bool = true;
    type Answer = Outcome;

    fn run(self, caller: &Caller) -> Result<Outcome> {
        let workspace = caller.workspace;
        let env = Environment::of(workspace)?;
        let job = ChecklistJob {
            checklists: Checklist::named(&env, &[self.target])?,
            options: options(),
            all: self.all,
            ..ChecklistJob::default()
        };
        if workspace.is_dry_run() {
            return Ok(Outcome::new(
                "These would run.",
                run::preview(&env, &job, false)?
                    .iter()
                    .map(|task| line(&task.text)),
            ));
        }
        Outcome::of(workspace, |env| Job::Checklist(job).start(env))
    }
}

/// Have the configured worker add tasks to a ticket or file, or tickets to an epic.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    target: String,
    /// What is wanted
    wish: Option<String>,
}

impl Call for Plan {
    const NAME: &str = "plan";
    const WRITES: bool = true;
    type Answer = Outcome;

    fn run(self, caller: &Caller) -> Result<Outcome> {
        let workspace = caller.workspace;
        let target = Target::named(&Environment::of(workspace)?, &self.target)?;
        if workspace.is_dry_run() {
            return Ok(Outcome::new(
                "A worker would be asked for a plan.",
                std::iter::empty(),
            ));
        }
        let plan = run::Plan {
            depth: None,
            target,
            wish: self.wish,
            scans: None,
            then_runs: false,
            options: options(),
        };
        Outcome::of(workspace, |env| Job::Plan(plan).start(env))
    }
}

/// List what runs wait for, or pass on the user's answer to a question. Only a person can approve.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inbox {
    /// Such as RUN-7.1
    question: Option<String>,
    #[serde(default)]
    answer: String,
}

impl Call for Inbox {
    const NAME: &str = "inbox";
    const WRITES: bool = true;
    type Answer = Outcome;

    fn run(self, caller: &Caller) -> Result<Outcome> {
        let workspace = caller.workspace;
        if let Some(question) = self.question
            && !workspace.is_dry_run()
        {
            return Outcome::of(workspace, |env| {
                people::answer(env, &question, &self.answer, None)?.go_on(env)
            });
        }
        let needs: Vec<_> = people::inbox(&Environment::of(workspace)?)
            .into_iter()
            .flat_map(|run| run.needs)
            .collect();
        let said = |need: &crate::error::Error| {
            let why = need
                .details
                .get("why")
                .map(ToString::to_string)
                .unwrap_or_default();
            format!(
                "{} {} {}",
                line(&need.message),
                line(&why),
                wording::hint(&need.next_step(), Reader::Tools)
            )
        };
        Ok(Outcome::new(
            &format!("{} waiting.", needs.len()),
            needs.iter().map(said),
        ))
    }
}

/// Tick acceptance criteria that you have seen met, by their numbers from 1. A cli: one is run.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Check(writing::Check);

impl Call for Check {
    const NAME: &str = writing::Check::NAME;
    const UNDER_POLICY: Option<(&str, &[&str])> = writing::Check::UNDER_POLICY;
    const WRITES: bool = true;
    type Answer = Standing;

    fn run(self, caller: &Caller) -> Result<Standing> {
        self.0.run(caller)
    }
}

/// Finish a ticket. Its cli: criteria are run. Refused while a criterion is open.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Done(writing::Done);

impl Call for Done {
    const NAME: &str = writing::Done::NAME;
    const UNDER_POLICY: Option<(&str, &[&str])> = writing::Done::UNDER_POLICY;
    const WRITES: bool = true;
    const OFFERS: Option<&[&str]> = writing::Done::OFFERS;
    type Answer = Standing;

    fn run(self, caller: &Caller) -> Result<Standing> {
        self.0.run(caller)
    }
}
