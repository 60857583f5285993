//! `run`, and the flags that it shares with the other commands that call workers.

use clap::{ArgGroup, Args};

use super::answers::Ran;
use super::input::word;
use super::output::{Output, Reply};
use super::queueing::{self, Queueing};
use super::run_text::{finished, remark_if_none, rows, run_row};
use super::style::{plain, section, table};
use crate::error::{Code, Error, Result};
use crate::run::engine::Environment;
use crate::run::{self, Checklist, ChecklistJob, Job, ListedTask, Options, Sort, Undo, people};

// What every command that calls workers takes. A doc comment would replace their help.
#[derive(Args)]
pub struct Working {
    /// A profile, a preset or a command [default: runnrr.worker]
    #[arg(long)]
    worker: Option<String>,
    /// End any one worker or command after this long, such as 10m [default: runnrr.timeout]
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,
    /// A value for {{NAME}} in tasks and templates
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
    /// Approve every command that this meets, now and from now on
    #[arg(long)]
    trust: bool,
}

#[derive(Args)]
#[command(group = ArgGroup::new("lasting").args(["rounds", "queue"]))]
pub struct Run {
    /// Tickets, markdown files, folders or globs; or a run to take up, such as RUN-7
    #[arg(value_name = "TARGET", required_unless_present = "queue", conflicts_with = "queue", value_hint = clap::ValueHint::AnyPath)]
    targets: Vec<String>,
    /// Every open task, until one fails; a ticket is then verified and finished
    #[arg(long)]
    all: bool,
    /// The order of the files in a folder or a glob
    #[arg(long, value_enum, default_value_t, value_name = "ORDER")]
    sort: Sort,
    /// Show what would run
    #[arg(long, conflicts_with = "undo")]
    dry_run: bool,
    /// Print the prompt that the worker would get
    #[arg(long, conflicts_with_all = ["undo", "queue"])]
    print_prompt: bool,
    /// Tick a task once it has been executed
    #[arg(long, conflicts_with = "only_verify")]
    no_verify: bool,
    /// Execute nothing, and tick what is verified
    #[arg(long)]
    only_verify: bool,
    /// How often a failed verification is repaired; from 2 on, a resolve follows [default: 1]
    #[arg(long, value_name = "N")]
    repair_attempts: Option<usize>,
    /// How many more repairs a resolve earns [default: 1]
    #[arg(long, value_name = "N")]
    resolve_attempts: Option<usize>,
    /// Commit the code after each task
    #[arg(long, conflicts_with = "undo")]
    commit: bool,
    /// Have the worker reverse the last task that is done, or the one on this line, and untick it
    #[arg(long, value_name = "LINE", num_args = 0..=1, require_equals = true, conflicts_with_all = ["all", "queue", "Repeating"])]
    undo: Option<Option<usize>>,
    #[command(flatten)]
    working: Working,
    /// The worker that verifies [default: runnrr.verifyWorker]
    #[arg(long, value_name = "WORKER")]
    verify_worker: Option<String>,
    /// The worker that repairs [default: runnrr.repairWorker]
    #[arg(long, value_name = "WORKER")]
    repair_worker: Option<String>,
    /// The worker that diagnoses [default: runnrr.resolveWorker]
    #[arg(long, value_name = "WORKER")]
    resolve_worker: Option<String>,
    /// Leave fences tagged cli as they are, instead of putting their output in the prompt
    #[arg(long)]
    ignore_cli_block: bool,
    /// A shell command to run after each task that is ticked
    #[arg(long, value_name = "COMMAND")]
    on_complete: Option<String>,
    /// A shell command to run when a task fails
    #[arg(long, value_name = "COMMAND")]
    on_fail: Option<String>,
    /// The lease of a ticket's claim, which the run renews [default: the team's; 30m in the queue]
    #[arg(long, value_name = "TIME")]
    lease: Option<String>,
    #[command(flatten)]
    repeating: Repeating,
    /// Work through the ready tickets, each on its own branch and in its own worktree
    #[arg(long, conflicts_with = "Repeating", help_heading = "The queue")]
    queue: bool,
    /// Begin no round, or in the queue call no worker, after this long
    #[arg(
        long,
        value_name = "TIME",
        requires = "lasting",
        help_heading = "The queue"
    )]
    time_limit: Option<String>,
    #[command(flatten)]
    queueing: Queueing,
}

#[derive(Args)]
#[command(next_help_heading = "Repeating")]
struct Repeating {
    /// Untick everything first; this runs all tasks
    #[arg(long)]
    redo: bool,
    /// Untick a file's tasks afterwards
    #[arg(long)]
    reset_after: bool,
    /// Run all tasks this many times; 0 is for ever
    #[arg(long, value_name = "N")]
    rounds: Option<usize>,
    /// Wait this long between rounds
    #[arg(long, value_name = "TIME", requires = "rounds")]
    pause: Option<String>,
    /// Go on to the next round after one fails
    #[arg(long, requires = "rounds")]
    keep_going: bool,
}

fn variable(typed: &str) -> Result<(String, String), &'static str> {
    match typed.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => {
            Ok((name.trim().to_owned(), value.to_owned()))
        }
        _ => Err("write it as NAME=VALUE"),
    }
}

impl Working {
    pub fn options(self, env: &mut Environment) -> Result<Options> {
        env.trusts_all = self.trust;
        let workers = self
            .worker
            .map(|worker| ("default".to_owned(), worker))
            .into_iter()
            .collect();
        Ok(Options {
            workers,
            timeout: word(&self.timeout)?,
            variables: self.variables.into_iter().collect(),
            ..Options::default()
        })
    }
}

pub(super) fn only(mut checklists: Vec<Checklist>) -> Result<Checklist> {
    if checklists.len() != 1 {
        return Err(Error::new(
            Code::InvalidOption,
            "This takes one checklist.",
            "Name one ticket or one file.",
        ));
    }
    Ok(checklists.remove(0))
}

fn prompt_text(task: &ListedTask) -> String {
    match &task.prompt {
        Some(prompt) => plain(prompt),
        None => plain(format!("No worker is asked first for: {}\n", task.text)),
    }
}

fn preview(
    env: &Environment,
    out: &Output,
    job: &ChecklistJob,
    prints_prompts: bool,
    is_queue: bool,
) -> Result<Reply> {
    let tasks = run::preview(env, job, prints_prompts)?;
    let text = if prints_prompts {
        tasks.iter().map(prompt_text).collect::<Vec<_>>().join("\n")
    } else {
        rows(&tasks)
    };
    let open_runs = is_queue.then(|| people::left_by_the_queue(env));
    let open = table(open_runs.iter().flatten().map(run_row));
    let remark = remark_if_none(&tasks).filter(|_| open.is_empty());
    let text = text + &section("Open runs", &open);
    Ok(out
        .reply(
            Ran::Preview {
                would_run: tasks,
                open_runs,
            },
            || text,
        )?
        .remark(remark))
}

impl Run {
    pub(super) fn start(self, env: &mut Environment, out: &Output) -> Result<Reply> {
        let mut options = Options {
            repairs: self.repair_attempts,
            resolved_repairs: self.resolve_attempts,
            no_verify: self.no_verify,
            only_verify: self.only_verify,
            commits: self.commit,
            ignores_cli_blocks: self.ignore_cli_block,
            on_complete: self.on_complete,
            on_fail: self.on_fail,
            lease: word(&self.lease)?,
            ..self.working.options(env)?
        };
        let by_phase = [
            ("verify", self.verify_worker),
            ("repair", self.repair_worker),
            ("resolve", self.resolve_worker),
        ];
        for (phase, worker) in by_phase {
            if let Some(worker) = worker {
                options.workers.insert(phase.to_owned(), worker);
            }
        }

        options.note_who_chose(env)?;

        let time_limit = word(&self.time_limit)?;
        let is_preview = self.dry_run || self.print_prompt;
        let queue = self.queueing.queue(options.clone(), time_limit)?;
        let checklists = match &self.targets[..] {
            [] if is_preview => queue
                .ready(env)?
                .into_iter()
                .map(Checklist::Ticket)
                .collect(),
            [] => return queueing::work(env, out, &queue),
            [run]
                if run.to_uppercase().starts_with("RUN-")
                    && !env.directory.join(run).exists()
                    && !is_preview =>
            {
                return finished(out, run::take_up(env, run)?);
            }
            names => Checklist::in_order(env, names, self.sort)?,
        };
        if let Some(line) = self.undo {
            return finished(
                out,
                Job::Undo(Undo {
                    checklist: only(checklists)?,
                    line,
                    options,
                })
                .start(env)?,
            );
        }

        let Repeating {
            redo,
            reset_after,
            rounds,
            pause,
            keep_going,
        } = self.repeating;
        let job = ChecklistJob {
            checklists,
            options,
            all: self.all || self.queue || redo || rounds.is_some(),
            redo,
            reset_after,
            rounds,
            pause: word(&pause)?,
            time_limit,
            keeps_going: keep_going,
            is_queued: false,
        };
        if is_preview {
            return preview(env, out, &job, self.print_prompt, self.queue);
        }
        finished(out, Job::Checklist(job).start(env)?)
    }
}
