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
    /// Run a document now and whenever you change it, and serve the triggers of those that are
    /// enabled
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
    /// Plan tasks from the goal if there are none, and run the workflow that each open task links
    /// to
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
        job.writes = writes;
        job.timeout = self.timeout;
        job.model = self.model;
        job.max_tokens = self.max_tokens;
        Ok(job)
    }
}

/// The last failure is the command's own.
fn served(out: &Output, env: &Environment, outcomes: Vec<Result<Finished>>) -> Result<Reply> {
    let mut runs = Vec::new();
    let mut failures = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(finished) => runs.push(finished),
            Err(failure) => failures.push(failure),
        }
    }

    let Some(last) = failures.pop() else {
        return out.reply(Served { runs: &runs }, String::new);
    };
    for earlier in failures {
        env.warn(earlier);
    }
    Err(last)
}

fn watch(env: &Environment, out: &Output, watch: &Watch) -> Result<Reply> {
    if watch.job.is_none() && workflow::enabled(env)?.is_empty() {
        env.say(NONE_ENABLED);
    }

    let mut last = Vec::new();
    watch.serve(env, |outcome| {
        for warning in env.take_warnings() {
            print_error(&warning);
        }
        if let Err(error) = &outcome {
            print_error(error);
        }
        // Only a watch that ends by itself answers with its last run.
        if watch.max_runs > 0 {
            last = vec![outcome];
        }
    });
    served(out, env, last)
}

fn validate(env: &Environment, out: &Output, file: &str) -> Result<Reply> {
    let document = Source::named(env, file)?.read(env)?;
    let faults: Vec<_> = document
        .faults()
        .into_iter()
        .map(|fault| fault.in_file(file).to_string())
        .collect();
    if !faults.is_empty() {
        let message = format!("{file} has {}.", counted(faults.len(), "fault"));
        return Err(Error::new(Code::Unreadable, message, "Correct the file.").with("why", faults));
    }

    let sections: Vec<_> = document.sections.iter().map(Section::header).collect();
    let heading = if document.title.is_empty() {
        file
    } else {
        &document.title
    };
    let text = || plain(format!("{heading}\n{}", indented(&sections.join("\n"))));
    out.reply(
        Validated {
            title: &document.title,
            sections: &sections,
        },
        text,
    )
}

fn listing(env: &Environment, out: &Output) -> Result<Reply> {
    let enabled = workflow::enabled(env)?;
    let rows = enabled.iter().map(|it| {
        [
            cell(PLAIN, it.source.name(env)),
            cell(DIM, Vec::from_iter(it.marks.keys().cloned()).join(", ")),
        ]
    });
    let remark = if enabled.is_empty() {
        NONE_ENABLED
    } else {
        "`git runnrr xmd watch` serves them, and so does `git runnrr xmd catch-up` from cron."
    };
    Ok(out
        .reply(EnabledDocuments { enabled: &enabled }, || table(rows))?
        .remark(Some(remark.to_owned())))
}

impl Command {
    pub fn run(self, env: &mut Environment, out: &Output) -> Result<Reply> {
        let job = match self {
            Self::Run {
                file,
                choice,
                common,
            } => common.job(
                env,
                &file,
                Mode::Workflows(choice.workflow),
                !choice.no_write,
            )?,
            Self::Agent {
                file,
                replan,
                autonomous,
                dry_run,
                common,
            } => {
                let mode = Mode::Agent {
                    replans: replan,
                    is_autonomous: autonomous,
                    is_dry_run: dry_run,
                };
                common.job(env, &file, mode, true)?
            }
            Self::Watch {
                file,
                interval,
                max_runs,
                choice,
                common,
            } => {
                env.trusts_all = common.trust;
                let job = match file {
                    Some(file) => Some(common.job(
                        env,
                        &file,
                        Mode::Workflows(choice.workflow),
                        !choice.no_write,
                    )?),
                    None => None,
                };
                return watch(
                    env,
                    out,
                    &Watch {
                        job,
                        interval,
                        max_runs,
                    },
                );
            }
            Self::Parse { file } => {
                let document = Source::named(env, &file)?.read(env)?;
                let text =
                    || super::output::harmless_json(format!("{:#}\n", serde_json::json!(document)));
                return out.reply(&document, text);
            }
            Self::Validate { file } => return validate(env, out, &file),
            Self::Trust { file } => {
                let grants = workflow::trust_steps(env, &Source::named(env, &file)?)?;
                let text = || {
                    grants
                        .iter()
                        .map(|grant| plain(format!("Trusted: {}\n", grant.lines().join(", "))))
                        .collect()
                };
                return out.reply(
                    Trust {
                        trusted: &crate::run::engine::trust::list(env)?,
                    },
                    text,
                );
            }
            Self::Enable { file, trust } => {
                env.trusts_all = trust;
                if let Some(file) = file {
                    workflow::enable(env, Source::named(env, &file)?)?;
                }
                return listing(env, out);
            }
            Self::Disable { file } => {
                workflow::disable(env, &file)?;
                return listing(env, out);
            }
            Self::CatchUp if workflow::enabled(env)?.is_empty() => {
                return Ok(served(out, env, Vec::new())?.remark(Some(NONE_ENABLED.to_owned())));
            }
            Self::CatchUp => return served(out, env, workflow::catch_up(env, None)),
        };
        // Each step was printed as it ended.
        out.reply(Ran::Finished(Job::Workflow(job).start(env)?), String::new)
    }
}
