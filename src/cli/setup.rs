//! `init`, `setup`, `hooks`, `doctor` and `index`.

use clap::{Subcommand, ValueEnum};

use super::answers;
use super::output::{Output, Reply, with_its_hint};
use super::style::{BAD, DIM, GOOD, PLAIN, cell, diff, plain, table};
use super::transfer::imported;
use crate::agents::{self, Agent};
use crate::error::{Code, Error, Result};
use crate::format::layout;
use crate::hooks::{self, Hooks};
use crate::run::engine::{Environment, RunStore};
use crate::wording::{self, Reader};
use crate::workspace::{Began, Finding, Workspace};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Begin a workspace, or join the remote's, and install the hooks
    Init {
        /// Leave git's hooks alone
        #[arg(long)]
        no_hooks: bool,
        /// Do not look for a workspace on the remote
        #[arg(long)]
        local: bool,
    },
    /// Connect a coding agent: its instruction file, its MCP entry and its start-up hook
    Setup {
        #[arg(value_name = "AGENT", ignore_case = true)]
        name: AgentName,
        /// When it stops with a ticket in hand, tell it once what is left
        #[arg(long, conflicts_with = "remove")]
        stop_hook: bool,
        /// Take out what setup added
        #[arg(long)]
        remove: bool,
        /// Show what would change, and write nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Manage the git hooks that enforce the rules
    #[command(subcommand)]
    Hooks(HooksCommand),
    /// Check the branch, folder, index, hooks, remote and locks
    Doctor,
    /// Manage the search index, which is only a cache
    #[command(subcommand)]
    Index(IndexCommand),
}

#[derive(Clone, Copy, ValueEnum)]
pub enum AgentName {
    Claude,
    Codex,
    Gemini,
    Cursor,
}

impl AgentName {
    pub fn agent(self) -> Agent {
        match self {
            Self::Claude => Agent::Claude,
            Self::Codex => Agent::Codex,
            Self::Gemini => Agent::Gemini,
            Self::Cursor => Agent::Cursor,
        }
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum HooksCommand {
    /// Install them beside any that are there; in a bare repository, the server's
    Install,
    /// Remove them, and put back what was there
    Uninstall,
    /// Show which of them git runs
    Status,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum IndexCommand {
    /// Build it again from the branch
    Rebuild,
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &Output) -> Result<Reply> {
        let store = workspace.store();
        match self {
            Self::Init { no_hooks, local } => init(workspace, no_hooks, local, out),
            Self::Setup {
                name,
                stop_hook,
                remove,
                dry_run,
            } => {
                let wish = match (remove, stop_hook) {
                    (true, _) => agents::Wish::Disconnect,
                    (_, true) => agents::Wish::ConnectWithStopHook,
                    _ => agents::Wish::Connect,
                };
                let changes = agents::plan(store, name.agent(), wish)?;
                if !dry_run {
                    agents::apply(&changes)?;
                }
                let remark = match (changes.is_empty(), dry_run) {
                    (true, _) => "Nothing to change.",
                    (_, true) => "Nothing was written. Leave out --dry-run to make these changes.",
                    _ if remove => "Removed.",
                    _ if store.tip()?.is_none() => {
                        "Next: `git runnrr init`, and then start the agent here."
                    }
                    _ => name.agent().next_step(),
                };
                let text = || changes.iter().map(|change| diff(&change.diff)).collect();
                let fields = answers::Configured {
                    changes: &changes,
                    dry_run,
                };
                Ok(out.reply(fields, text)?.remark(Some(remark.to_owned())))
            }
            Self::Hooks(HooksCommand::Uninstall) => {
                let hooks = hooks::uninstall(store)?;
                out.reply(&hooks, || {
                    format!("Our hook scripts are removed.\n{}", kept_text(&hooks))
                })
            }
            Self::Hooks(command) => {
                let hooks = if matches!(command, HooksCommand::Install) {
                    hooks::install(store)?
                } else {
                    hooks::status(store)
                };
                out.reply(&hooks, || hooks_text(&hooks))
            }
            Self::Doctor => doctor(workspace, out),
            Self::Index(IndexCommand::Rebuild) => {
                workspace.rebuild_index()?;
                out.reply(
                    answers::Message {
                        message: "Index rebuilt",
                    },
                    || "Index rebuilt.\n".to_owned(),
                )
            }
        }
    }
}

fn init(workspace: &Workspace, no_hooks: bool, local: bool, out: &Output) -> Result<Reply> {
    let store = workspace.store();
    let began = workspace.init(local)?;
    let hooks = if no_hooks {
        None
    } else {
        Some(hooks::install(store)?)
    };

    let fields = answers::Initialized {
        path: layout::FOLDER,
        initialized: true,
        branch: store.branch(),
        hooks: hooks.as_ref(),
        began: &began,
    };
    let text = || {
        let mut text = began_text(&began, store.branch());
        if let Some(hooks) = &hooks {
            text.push_str(&hooks_text(hooks));
        }
        text
    };
    let next = if matches!(began, Began::Created) {
        "create TITLE --criterion TEXT"
    } else {
        "status"
    };
    Ok(out
        .reply(fields, text)?
        .remark(Some(format!("Next: `git runnrr {next}`."))))
}

fn began_text(began: &Began, branch: &str) -> String {
    let branch = plain(branch);
    match began {
        Began::Existing => format!("The workspace is on the branch '{branch}'.\n"),
        Began::Created => format!("Began a workspace on the branch '{branch}'.\n"),
        Began::Joined { remote } => {
            let remote = plain(remote);
            format!("Joined the workspace of {remote}, on the branch '{branch}'.\n")
        }
        Began::Adopted { import } => {
            let opening = format!("Began a workspace on the branch '{branch}' from .runnrr/:");
            imported(&opening, import)
        }
    }
}

fn doctor(workspace: &Workspace, out: &Output) -> Result<Reply> {
    let runs = RunStore::at(&Environment::of(workspace)?);
    let damaged_runs = runs.damage().into_iter().map(|damage| Finding {
        check: "runs",
        outcome: Err(damage),
        has_mended: false,
    });

    let mut checks = Vec::new();
    let mut problems = Vec::new();
    let mut mended = Vec::new();
    for finding in workspace.doctor().into_iter().chain(damaged_runs) {
        let check = finding.check;
        checks.push(match finding.outcome {
            Ok(notice) => {
                let message = with_its_hint(&notice).trim_end().to_owned();
                if finding.has_mended {
                    mended.push(format!("{check}, mended: {message}"));
                }
                answers::Finding {
                    check,
                    ok: true,
                    message,
                    hint: None,
                }
            }
            Err(problem) => {
                problems.push(format!("{check}: {}", with_its_hint(&problem)));
                let hint = wording::hint(&problem.next_step(), Reader::Shell);
                answers::Finding {
                    check,
                    ok: false,
                    message: problem.to_string(),
                    hint: Some(hint),
                }
            }
        });
    }

    if !problems.is_empty() {
        let message = format!("{} of {} checks failed.", problems.len(), checks.len());
        let error = Error::new(Code::Unhealthy, message, "Follow each line.");
        return Err(error
            .with("why", [mended, problems].concat())
            .with("checks", checks));
    }
    let row = |finding: &answers::Finding| {
        [
            cell(GOOD, "ok"),
            cell(PLAIN, finding.check),
            cell(DIM, &finding.message),
        ]
    };
    out.reply(answers::Checks { checks: &checks }, || {
        table(checks.iter().map(row))
    })
}

fn hooks_text(hooks: &Hooks) -> String {
    let row = |hook: &hooks::Hook| {
        let state = if hook.installed {
            cell(GOOD, "installed")
        } else {
            cell(BAD, "not installed")
        };
        [
            cell(PLAIN, format!("{} hook", hook.name)),
            state,
            cell(
                DIM,
                if hook.chained {
                    "after the one that was there"
                } else {
                    ""
                },
            ),
        ]
    };
    let off_path = if hooks.on_path {
        ""
    } else {
        "git-runnrr is not on PATH. Until it is, the hooks only warn.\n"
    };
    table(hooks.hooks.iter().map(row))
        + &plain(hooks.instructions.as_deref().unwrap_or_default())
        + off_path
        + &kept_text(hooks)
}

fn kept_text(hooks: &Hooks) -> String {
    hooks
        .kept
        .iter()
        .map(|copy| plain(format!("An edited script is kept in {}.\n", copy.display())))
        .collect()
}
