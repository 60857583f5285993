//! The command line. It parses, calls an operation and prints; it holds no rules.
//!
//! Subcommands are `defer`red, so that a command pays only for building its own arguments.

mod answers;
mod briefing;
mod calling;
mod completing;
mod decisions;
mod delivering;
mod describing;
mod drawing;
mod fields;
mod folder;
mod forging;
mod guarding;
mod help_groups;
mod helping;
mod inbox;
mod input;
mod landing_text;
mod listing;
mod live_lines;
mod manual;
mod output;
mod overview;
mod queueing;
mod reading;
mod run_command;
mod run_text;
mod running;
mod schemas;
mod setup;
mod sharing;
mod stopping;
mod style;
mod supervising;
mod terminal;
mod tickets;
mod transfer;
mod triage;
mod workflows;
mod write_replies;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::output::{Output, Reply};
use crate::error::{AtPath, Code, Error, Result};
use crate::ops::Door;
use crate::run::engine::Environment;
use crate::service::Service;
use crate::workspace::Workspace;

const OVERVIEW: &str = "The five that matter:
  git runnrr next --claim       take the most important ticket that is ready
  git runnrr context ID         read what bears on it, within a token budget
  git runnrr log ID MESSAGE     leave a note
  git runnrr done ID            finish it, once `check` has ticked its criteria
  git runnrr adr create TITLE --context TEXT --decision TEXT
                                record a decision

An id may be short: 42, ticket-42. Long text may be `-`, to read it from stdin.
Exit codes: 0 success; 1 refused, failed or not found; 2 wrong usage; 3 it waits for a person.";

/// Git for agent workspaces: tickets, epics and decisions as commits on a branch
#[derive(Parser)]
#[command(name = "git-runnrr", bin_name = "git runnrr", version, after_help = OVERVIEW, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: GlobalOptions,
}

#[derive(Args)]
#[group(skip)]
struct GlobalOptions {
    /// Print one JSON object
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Who is acting [default: runnrr.agent, or git's user and the worktree]
    #[arg(
        long,
        global = true,
        env = "RUNNRR_AGENT",
        hide_env_values = true,
        value_name = "NAME",
        help_heading = "Global options"
    )]
    agent: Option<String>,
    /// Sync after writing, and let the remote decide a claim [default: runnrr.autoSync]
    #[arg(
        long,
        global = true,
        overrides_with = "no_sync",
        help_heading = "Global options"
    )]
    sync: bool,
    /// Do not sync, whatever runnrr.autoSync says
    #[arg(long, global = true, help_heading = "Global options")]
    no_sync: bool,
    /// Run as if started in this folder
    #[arg(
        short = 'C',
        global = true,
        value_name = "DIR",
        help_heading = "Global options"
    )]
    directory: Option<PathBuf>,
    /// When to colour [default: NO_COLOR, color.runnrr, color.ui, or auto]
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        help_heading = "Global options"
    )]
    color: Option<ColorChoice>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    InRepository(InRepository),
    #[command(flatten)]
    Runner(Runner),
    /// Serve the workspace to an agent over MCP, on stdin and stdout
    Mcp {
        /// Offer run, plan and inbox too, and let check and done run approved commands
        #[arg(long)]
        allow_run: bool,
    },
    #[command(flatten)]
    Helping(helping::Command),
}

/// These work on a file outside any repository too.
#[derive(Subcommand)]
enum Runner {
    #[command(flatten)]
    Running(running::Command),
    #[command(flatten)]
    Supervising(supervising::Command),
    /// Run executable documents: a goal, memory, tasks and workflows in one .xmd file
    #[command(subcommand)]
    Xmd(workflows::Command),
}

#[derive(Subcommand)]
enum InRepository {
    #[command(flatten)]
    Reading(reading::Command),
    #[command(flatten)]
    Overview(overview::Command),
    #[command(flatten)]
    Tickets(tickets::Command),
    #[command(flatten)]
    Delivering(delivering::Command),
    #[command(flatten)]
    Decisions(decisions::Command),
    #[command(flatten)]
    Folder(folder::Command),
    #[command(flatten)]
    Sharing(sharing::Command),
    /// Keep tickets in step with the issues of GitHub or Gitea
    #[command(subcommand)]
    Forge(forging::Command),
    #[command(flatten)]
    Transfer(transfer::Command),
    #[command(flatten)]
    Setup(setup::Command),
    /// Run one of git's hooks; the installed scripts call this
    #[command(subcommand, hide = true)]
    Hook(guarding::Hook),
    /// Call an operation with JSON on stdin, or list them; the Python package calls this
    #[command(hide = true)]
    Call { name: Option<String> },
}

/// Declaring every command takes a tenth of a quick one's time. So one that agents and hooks call
/// all day is parsed with its group alone. Help and mistakes are left to the whole parser.
fn quick_matches() -> Option<ArgMatches> {
    let name = std::env::args_os().nth(1)?.into_string().ok()?;
    let base =
        GlobalOptions::augment_args(clap::Command::new("git-runnrr").args_override_self(true));
    let parser = if reading::Command::has_subcommand(&name) {
        reading::Command::augment_subcommands(base)
    } else if tickets::Command::has_subcommand(&name) {
        tickets::Command::augment_subcommands(base)
    } else if name == "hook" {
        let hook = clap::Command::new("hook").subcommand_required(true);
        base.subcommand(guarding::Hook::augment_subcommands(hook))
    } else {
        return None;
    };
    parser.try_get_matches().ok()
}

/// Runs the command line of `git runnrr` on this process's arguments.
pub fn main() -> ExitCode {
    let parsed = quick_matches()
        .map_or_else(|| Cli::command().try_get_matches(), Ok)
        .and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let (Cli { command, options }, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(error) if error.use_stderr() || error.kind() == ErrorKind::DisplayVersion => {
            return output::usage(&error);
        }
        Err(help) => {
            let illustrated = manual::for_help(Cli::command()).try_get_matches().err();
            return output::usage(&illustrated.unwrap_or(help));
        }
    };

    let names = std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand())
        .map(|(name, _)| name);
    let mut output = Output {
        is_json: options.json,
        command: names.collect::<Vec<_>>().join(" "),
        agent: options
            .agent
            .clone()
            .filter(|name| std::env::var("RUNNRR_AGENT").ok().as_ref() != Some(name)),
        pager: None,
    };
    terminal::choose_colour(options.color, None, false);
    crate::progress::tell_waits_to(output::tell);
    let entered = match &options.directory {
        Some(directory) => std::env::set_current_dir(directory).at(directory),
        None => Ok(()),
    };
    let agent = options.agent.clone();
    let syncs = if options.sync || options.no_sync {
        Some(options.sync)
    } else {
        None
    };
    let open = move || Workspace::open(Path::new("."), agent.as_deref(), syncs);

    let mut warnings = Vec::new();
    let outcome = entered.and_then(|()| match command {
        None => Ok(Reply::text(
            manual::for_help(Cli::command()).render_help().to_string(),
        )),
        Some(Command::Helping(command)) => command.run(Cli::command(), &output),
        Some(Command::Mcp { allow_run }) => {
            crate::mcp::serve(open, allow_run).map(|()| Reply::data(String::new()))
        }
        Some(Command::Runner(command)) => {
            let env = match open() {
                Err(error) if error.code == Code::NoRepository => {
                    Environment::outside_repository(Path::new("."), options.agent.as_deref())
                }
                Err(error) => Err(error),
                Ok(workspace) => {
                    terminal::choose_colour(options.color, Some(workspace.store()), false);
                    Environment::of(&workspace)
                }
            };
            let mut env = output.attend(env?);
            let outcome = match command {
                Runner::Running(command) => command.run(&mut env, &output),
                Runner::Xmd(command) => command.run(&mut env, &output),
                Runner::Supervising(command) => command.run(&env, &output),
            };
            warnings = env.take_warnings();
            if !env.is_agent_under_policy()? {
                return outcome;
            }
            warnings = warnings.drain(..).map(Error::without_shortcuts).collect();
            outcome.map_err(Error::without_shortcuts)
        }
        Some(Command::InRepository(command)) => {
            let workspace = open()?;
            if !options.json {
                output.pager = terminal::pager(workspace.store(), &output.command);
            }
            terminal::choose_colour(
                options.color,
                Some(workspace.store()),
                output.pager.is_some(),
            );
            let outcome = run(command, &workspace, &output);
            warnings = workspace.take_warnings_for_caller();
            outcome.map_err(|error| workspace.for_caller(error))
        }
    });
    output.finish(outcome, warnings)
}

fn run(command: InRepository, workspace: &Workspace, output: &Output) -> Result<Reply> {
    let trusts_all = match &command {
        InRepository::Tickets(command) => command.trusts_commands(),
        InRepository::Decisions(command) => command.trusts_commands(),
        InRepository::Delivering(command) => command.trusts_commands(),
        _ => false,
    };
    let service = Service::new(workspace, Door::Program).preparing(|env| {
        let mut env = output.attend(env);
        env.trusts_all = trusts_all;
        env
    });

    match command {
        InRepository::Reading(command) => command.run(&service, output),
        InRepository::Overview(command) => command.run(&service, output),
        InRepository::Tickets(command) => command.run(&service, output),
        InRepository::Delivering(command) => command.run(&service, output),
        InRepository::Decisions(command) => command.run(&service, output),
        InRepository::Folder(command) => command.run(&service, output),
        InRepository::Sharing(command) => command.run(&service, output),
        InRepository::Forge(command) => command.run(workspace, output),
        InRepository::Transfer(command) => command.run(&service, output),
        InRepository::Setup(command) => command.run(workspace, output),
        InRepository::Hook(hook) => hook.run(workspace),
        InRepository::Call { name } => calling::call(&service, name.as_deref()),
    }
}
