//! The commands that start runs: `run`, `tasks`, `plan`, `reverify`, `agent` and `discuss`.

use std::io::IsTerminal;

use clap::Subcommand;

use super::answers::Tasks;
use super::input::text;
use super::output::{Output, Reply};
use super::run_command::{Run, Working, only};
use super::run_text::{finished, remark_if_none, rows};
use crate::error::{Code, Error, Result};
use crate::run::engine::Environment;
use crate::run::{self, Checklist, Discuss, Job, Plan, Reverify, Sort, Target};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Have a worker do the next open task of a checklist, verify it, and tick it
    Run(Box<Run>),
    /// List a checklist's open tasks, in the order in which they run
    Tasks {
        /// Tickets, markdown files, folders or globs
        #[arg(required = true, value_name = "TARGET", value_hint = clap::ValueHint::AnyPath)]
        targets: Vec<String>,
        /// The ticked ones too, in the order of the text
        #[arg(long, conflicts_with = "next")]
        all: bool,
        /// Only the first
        #[arg(long)]
        next: bool,
        /// The order of the files in a folder or a glob
        #[arg(long, value_enum, default_value_t, value_name = "ORDER")]
        sort: Sort,
    },
    /// Have a worker add tasks to a file or ticket, or tickets to an epic
    Plan {
        /// A markdown file, which is made if it is missing, a ticket or an epic
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        target: String,
        /// What is wanted; it is added to the text first
        #[arg(value_parser = text)]
        wish: Option<String>,
        /// Ask at most this often [default: until it adds nothing, or 15]
        #[arg(long, value_name = "N")]
        scans: Option<usize>,
        /// Then split each task into parts, to this many levels
        #[arg(long, value_name = "N")]
        deep: Option<u8>,
        /// Then run all tasks
        #[arg(long)]
        run: bool,
        #[command(flatten)]
        working: Box<Working>,
    },
    /// Run executable criteria again, or verify a file's ticked tasks, and reopen what broke
    Reverify {
        /// Tickets, files, folders or globs [default: every finished ticket]
        #[arg(value_name = "TARGET", value_hint = clap::ValueHint::AnyPath)]
        targets: Vec<String>,
        #[command(flatten)]
        working: Box<Working>,
    },
    /// Give the built-in worker a prompt of its own; it calls tools until it has an answer
    Agent {
        #[arg(value_parser = text)]
        prompt: String,
        /// [default: runnrr.model.name]
        #[arg(long, value_name = "NAME")]
        model: Option<String>,
        /// Approve every call that it makes
        #[arg(long)]
        trust: bool,
    },
    /// Open the interactive worker on a checklist, and on its last failure
    #[command(visible_alias = "repair")]
    Discuss {
        /// A ticket or a file
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        target: Option<String>,
        #[command(flatten)]
        working: Box<Working>,
    },
}

impl Command {
    pub fn run(self, env: &mut Environment, out: &Output) -> Result<Reply> {
        let job = match self {
            Self::Run(run) => return run.start(env, out),
            Self::Tasks {
                targets,
                all,
                next,
                sort,
            } => {
                let mut tasks =
                    run::list_tasks(env, &Checklist::in_order(env, &targets, sort)?, all)?;
                let total = tasks.len();
                if next {
                    tasks.truncate(1);
                }
                let reply = out.reply(
                    Tasks {
                        count: tasks.len(),
                        total,
                        tasks: &tasks,
                    },
                    || rows(&tasks),
                )?;
                return Ok(reply.remark(remark_if_none(&tasks)));
            }
            Self::Plan {
                target,
                wish,
                scans,
                deep,
                run,
                working,
            } => Job::Plan(Plan {
                target: Target::named(env, &target)?,
                wish,
                scans,
                depth: deep.map(usize::from),
                then_runs: run,
                options: working.options(env)?,
            }),
            Self::Reverify { targets, working } => Job::Reverify(Reverify {
                checklists: Checklist::named(env, &targets)?,
                options: working.options(env)?,
            }),
            Self::Agent {
                prompt,
                model,
                trust,
            } => {
                env.trusts_all = trust;
                Job::Agent(run::Agent::new(&prompt, model)?)
            }
            Self::Discuss { .. } if !std::io::stdin().is_terminal() => {
                return Err(Error::new(
                    Code::Usage,
                    "There is no terminal to talk at.",
                    "Without one, use `git runnrr run`.",
                ));
            }
            Self::Discuss { target, working } => {
                let checklist = match target {
                    Some(name) => Some(only(Checklist::named(env, &[name])?)?),
                    None => None,
                };
                Job::Discuss(Discuss {
                    checklist,
                    options: working.options(env)?,
                })
            }
        };
        finished(out, job.start(env)?)
    }
}
