//! The commands about `.runnrr/`, and `undo`.

use std::io::IsTerminal;
use std::path::Path;

use clap::Subcommand;

use super::answers;
use super::input::text;
use super::output::{Output, Reply};
use super::style::{diff, line, plain};
use crate::error::{Code, Error, Result};
use crate::git::Store;
use crate::workspace::Workspace;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Open a ticket, epic, ADR or context file in git's editor, and record the result
    Edit { id: String },
    /// Show the edits in .runnrr/ that are not recorded yet
    Diff { id: Option<String> },
    /// Record the edits in .runnrr/ now
    Save {
        /// The reason, for edits that need one
        #[arg(short = 'm', long = "message", alias = "reason", value_name = "REASON", value_parser = text, allow_hyphen_values = true)]
        reason: Option<String>,
    },
    /// Take back an edit in .runnrr/ that is not recorded, keeping a copy
    Restore {
        /// An id or a path
        id: String,
    },
    /// Delete a context or workflow file
    Rm { path: String },
    /// Revert your last edit or transition, as a new commit
    Undo,
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &Output) -> Result<Reply> {
        match self {
            Self::Edit { id } => {
                let editor = editor(workspace.store())?;
                let (id, changed) = workspace.edit(&id, |file| open(&editor, file))?;
                out.reply(answers::Edited { id: &id, changed }, || {
                    line(if changed { "Recorded " } else { "Nothing changed in " }, &id, "")
                })
            }
            Self::Diff { id } => {
                let edits = workspace.diff(id.as_deref())?;
                let reply = out.reply(answers::Edits { count: edits.len(), edits: &edits }, || {
                    edits.iter().map(|edit| diff(&edit.diff)).collect()
                })?;
                Ok(reply.remark(edits.is_empty().then(|| "Every edit is recorded.".to_owned())))
            }
            Self::Save { reason } => {
                let recorded = workspace.save(reason.as_deref())?;
                let text = || {
                    if recorded.is_empty() {
                        "Nothing to record.\n".to_owned()
                    } else {
                        line("Recorded ", recorded.join(", "), "")
                    }
                };
                out.reply(answers::Saved { recorded: &recorded }, text)
            }
            Self::Restore { id } => {
                let (id, kept) = workspace.restore(&id)?;
                let kept: Vec<_> = kept.iter().map(|place| place.display().to_string()).collect();
                let copies =
                    || kept.iter().map(|place| plain(format!("Your version is kept in {place}\n"))).collect::<String>();
                out.reply(answers::Restored { id: &id, kept: &kept }, || {
                    line("", &id, " is as the branch has it") + &copies()
                })
            }
            Self::Rm { path } => workspace
                .remove(&path)
                .and_then(|path| out.reply(answers::Removed { path: &path }, || line("Removed ", &path, ""))),
            Self::Undo => workspace.undo().and_then(|event| {
                out.reply(answers::Undone { undone: &event }, || plain(format!("Undid \"{}\"\n", event.subject)))
            }),
        }
    }
}

/// Without a terminal, only an editor that was asked for by name is run: git's default would wait for ever.
fn editor(store: &Store) -> Result<String> {
    let is_named = store.config("core.editor").is_some()
        || ["GIT_EDITOR", "VISUAL", "EDITOR"].iter().any(|name| std::env::var_os(name).is_some());
    let hint = "Edit the file in .runnrr/ and run `git runnrr save`, use `git runnrr update`, or set GIT_EDITOR.";
    let none = || Error::new(Code::Usage, "There is no terminal for an editor.", hint);
    if is_named || std::io::stdin().is_terminal() {
        store.git(["var", "GIT_EDITOR"]).text().map_err(|_| none())
    } else {
        Err(none())
    }
}

/// The editor is shell text, as in git. The file's name reaches it as an argument.
fn open(editor: &str, file: &Path) -> Result<()> {
    let status =
        std::process::Command::new("sh").arg("-c").arg(format!("{editor} \"$@\"")).arg(editor).arg(file).status();
    let failed = || {
        Error::new(
            Code::Io,
            format!("The editor '{editor}' failed."),
            "Check `git var GIT_EDITOR`. `git runnrr diff` shows what it saved.",
        )
    };
    status.is_ok_and(|status| status.success()).then_some(()).ok_or_else(failed)
}
