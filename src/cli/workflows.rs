//! `xmd`.

use clap::{Args, Subcommand};

use super::answers::{EnabledDocuments, Ran, Served, Trust, Validated};
use super::output::{Output, Reply, print_error};
use super::style::{DIM, PLAIN, cell, indented, plain, table};
use crate::error::{Code, Error, Result};
use crate::format::Span;
use crate::format::markdown::text::counted;
use crate::format::xmd::{Scalar, Section};
use crate::run::engine::Environment;
use crate::run::workflow::{self, Mode, Source, Watch, Workflow};
use crate::run::{Finished, Job};

const NONE_ENABLED: &str = "No document is enabled. `git runnrr xmd enable FILE` enables one.";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run a document's workflows, apply its hooks, and write back runtime.* memory
    Run {
        /// A file, or the name of one under .runnrr/workflows
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        file: String,
        #[command(flatten)]
        choice: Choice,
        #[command(flatten)]
        common: Common,
    },
    /// Run a document now and whenever you change it, and serve the triggers of those that are enabled
    Watch {
        /// [default: only serve triggers]
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        file: Option<String>,
        /// How often to look
        #[arg(long, value_name = "SECONDS", default_value = "1.0", value_parser = seconds)]
        interval: Span,
        /// Stop after this many runs; 0 is never
        #[arg(long, value_name = "N", default_value_t = 0)]
        max_runs: usize,
        #[command(flatten)]
        choice: Choice,
        #[command(flatten)]
        common: Common,
    },
    /// Plan tasks from the goal if there are none, and run the workflow that each open task links to
    Agent {
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        file: String,
        /// Have the model replace the open tasks
        #[arg(long)]
        replan: bool,
        /// Have the model write steps for a task with no link; each needs approval
        #[arg(long)]
        autonomous: bool,
        /// Plan, but run and write nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Print a document's sections as JSON
    Parse {
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        file: String,
    },
    /// List a document's sections, and fail if a step or trigger is wrong
    Validate {
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        file: String,
    },
    /// Approve the steps that a document has now, whatever runs and triggers give them
    Trust {
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        file: String,
    },
    /// Let a document's triggers run on this machine, or list those that may
    Enable {
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        file: Option<String>,
        /// Also approve the steps that it has now
        #[arg(long, requires = "file")]
        trust: bool,
    },
    /// Stop serving a document's triggers
    Disable {
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        file: String,
    },
    /// Run the triggers that are due, once; this suits cron
    CatchUp,
}

#[derive(Args)]
pub struct Choice {
    /// Only the workflow of this name
    #[arg(long, value_name = "NAME", requires = "file")]
    workflow: Option<String>,
    /// Leave the document as it is
    #[arg(long, requires = "file")]
    no_write: bool,
}

#[derive(Args)]
pub struct Common {
    /// The limit for a step that names none
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Span>,
    /// [default: runnrr.model.name]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The limit for a model's reply [default: runnrr.model.maxTokens]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Approve every step that this meets, now and from now on
    #[arg(long)]
    trust: bool,
}

fn seconds(typed: &str) -> Result<Span, String> {
    Scalar::typed(typed).span()
}

impl Common {
    fn job(self, env: &mut Environment, file: &str, mode: Mode, writes: bool) -> Result<Workflow> {
        env.trusts_all = self.trust;
        let mut job = Workflow::new(env, Source::named(env, file)?, mode)?;
        (job.writes, job.timeout, job.model, job.max_tokens) = (writes, self.timeout, self.model, self.max_tokens);
        Ok(job)
    }
}

/// The last failure is the command's own.
fn served(out: &Output, env: &Environment, outcomes: Vec<Result<Finished>>) -> Result<Reply> {
    let (runs, mut failures): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Result::is_ok);
    let (runs, last) = (Vec::from_iter(runs.into_iter().flatten()), failures.pop());
    failures.into_iter().filter_map(Result::err).for_each(|failure| env.warn(failure));
    last.transpose().and_then(|_| out.reply(Served { runs: &runs }, String::new))
}

fn listing(env: &Environment, out: &Output) -> Result<Reply> {
    let enabled = workflow::enabled(env)?;
    let rows = enabled
        .iter()
        .map(|it| [cell(PLAIN, it.source.name(env)), cell(DIM, Vec::from_iter(it.marks.keys().cloned()).join(", "))]);
    let remark = if enabled.is_empty() {
        NONE_ENABLED
    } else {
        "`git runnrr xmd watch` serves them, and so does `git runnrr xmd catch-up` from cron."
    };
    Ok(out.reply(EnabledDocuments { enabled: &enabled }, || table(rows))?.remark(Some(remark.to_owned())))
}

impl Command {
    pub fn run(self, env: &mut Environment, out: &Output) -> Result<Reply> {
        let job = match self {
            Self::Run { file, choice, common } => {
                common.job(env, &file, Mode::Workflows(choice.workflow), !choice.no_write)?
            }
            Self::Agent { file, replan, autonomous, dry_run, common } => common.job(
                env,
                &file,
                Mode::Agent { replans: replan, is_autonomous: autonomous, is_dry_run: dry_run },
                true,
            )?,
            Self::Watch { file, interval, max_runs, choice, common } => {
                env.trusts_all = common.trust;
                let job = file
                    .map(|file| common.job(env, &file, Mode::Workflows(choice.workflow), !choice.no_write))
                    .transpose()?;
                if job.is_none() && workflow::enabled(env)?.is_empty() {
                    env.say(NONE_ENABLED);
                }
                let mut last = None;
                Watch { job, interval, max_runs }.serve(env, |outcome| {
                    env.take_warnings().iter().chain(outcome.as_ref().err()).for_each(print_error);
                    last = Some(outcome);
                });
                return served(out, env, Vec::from_iter(last.filter(|_| max_runs > 0)));
            }
            Self::Parse { file } => {
                let document = Source::named(env, &file)?.read(env)?;
                return out
                    .reply(&document, || super::output::harmless_json(format!("{:#}\n", serde_json::json!(document))));
            }
            Self::Validate { file } => {
                let document = Source::named(env, &file)?.read(env)?;
                let (sections, faults) =
                    (Vec::from_iter(document.sections.iter().map(Section::header)), document.faults());
                let why = Vec::from_iter(faults.into_iter().map(|fault| fault.in_file(&file).to_string()));
                if !why.is_empty() {
                    return Err(Error::new(
                        Code::Unreadable,
                        format!("{file} has {}.", counted(why.len(), "fault")),
                        "Correct the file.",
                    )
                    .with("why", why));
                }
                let text = || {
                    plain(format!(
                        "{}\n{}",
                        Some(&document.title).filter(|it| !it.is_empty()).unwrap_or(&file),
                        indented(&sections.join("\n"))
                    ))
                };
                return out.reply(Validated { title: &document.title, sections: &sections }, text);
            }
            Self::Trust { file } => {
                let grants = workflow::trust_steps(env, &Source::named(env, &file)?)?;
                let text =
                    || grants.iter().map(|grant| plain(format!("Trusted: {}\n", grant.lines().join(", ")))).collect();
                return out.reply(Trust { trusted: &crate::run::engine::trust::list(env)? }, text);
            }
            Self::Enable { file, trust } => {
                env.trusts_all = trust;
                file.map(|file| workflow::enable(env, Source::named(env, &file)?)).transpose()?;
                return listing(env, out);
            }
            Self::Disable { file } => return workflow::disable(env, &file).and_then(|()| listing(env, out)),
            Self::CatchUp if workflow::enabled(env)?.is_empty() => {
                return Ok(served(out, env, Vec::new())?.remark(Some(NONE_ENABLED.to_owned())));
            }
            Self::CatchUp => return served(out, env, workflow::catch_up(env, None)),
        };
        // Each step was printed as it ended.
        out.reply(Ran::Finished(Job::Workflow(job).start(env)?), String::new)
    }
}
