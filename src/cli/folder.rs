//! The commands about `.runnrr/`, and `undo`.

use std::io::IsTerminal;
use std::path::Path;

use clap::Subcommand;

use super::answers::{self, Diffed};
use super::input::text;
use super::output::{Output, Reply};
use super::reading::shortened;
use super::style::{diff, line, plain};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::markdown::text::listed;
use crate::git::Store;
use crate::ops;
use crate::service::Service;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Open a ticket, epic, ADR or context file in git's editor, and record the result
    Edit { id: String },
    /// Show the edits in .runnrr/ that are not recorded yet, or a ticket's code
    Diff {
        id: Option<String>,
        /// Show the ticket's change to the code instead
        #[arg(long, requires = "id")]
        code: bool,
    },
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
    pub fn run(self, service: &Service, out: &Output) -> Result<Reply> {
        match self {
            Self::Edit { id } => {
                let workspace = service.workspace();
                let editor = editor(workspace.store())?;
                let (key, changed) = workspace.edit(&id, |file| open(&editor, file))?;
                let verb = if changed {
                    "Recorded "
                } else {
                    "Nothing changed in "
                };
                out.reply(
                    answers::Edited {
                        id: key.to_string(),
                        changed,
                    },
                    || line(verb, &key, ""),
                )
            }
            Self::Diff {
                id: Some(id),
                code: true,
            } => {
                let found = service.call(ops::DiffCode { id })?;
                let remark = found
                    .diff
                    .is_empty()
                    .then(|| format!("{} has changed no code.", found.ticket_id));
                Ok(out
                    .reply(Diffed::Code(&found), || diff(&found.diff))?
                    .remark(remark))
            }
            Self::Diff { id, .. } => {
                let found = service.call(ops::Diff { id })?;
                let reply = out.reply(Diffed::Edits(&found), || {
                    found.edits.iter().map(|edit| diff(&edit.diff)).collect()
                })?;
                Ok(reply.remark(shortened(
                    found.count,
                    found.count,
                    "Every edit is recorded.",
                )))
            }
            Self::Save { reason } => {
                let was_shown = confirm_edits(service, out)?;
                let saved = service.call(ops::Save { reason })?;
                let mut text = String::new();
                for edit in saved
                    .edits
                    .iter()
                    .filter(|edit| !was_shown.contains(&edit.diff))
                {
                    text += &diff(&edit.diff);
                }
                text += &match saved.recorded.as_slice() {
                    [] => "Nothing to record.\n".to_owned(),
                    recorded => line("Recorded ", listed(recorded, ", "), ""),
                };
                out.reply(&saved, || text)
            }
            Self::Restore { id } => {
                let restored = service.call(ops::Restore { id })?;
                let mut text = line("", &restored.id, " is as the branch has it");
                for place in &restored.kept {
                    text += &plain(format!("Your version is kept in {place}\n"));
                }
                out.reply(&restored, || text)
            }
            Self::Rm { path } => {
                let removed = service.call(ops::Remove { path })?;
                out.reply(&removed, || line("Removed ", &removed.path, ""))
            }
            Self::Undo => {
                let answer = service.call(ops::Undo {})?;
                out.reply(&answer, || {
                    plain(format!("Undid \"{}\"\n", answer.undone.subject))
                })
            }
        }
    }
}

/// Under a policy a person's `save` makes every edit in the folder theirs, an agent's too. So at a
/// terminal they see the edits first. It gives the diffs that were shown.
fn confirm_edits(service: &Service, out: &Output) -> Result<Vec<String>> {
    let workspace = service.workspace();
    let is_attended = std::io::stdin().is_terminal() && !out.is_json && !workspace.is_agent();
    if !is_attended || !workspace.has_policy() {
        return Ok(Vec::new());
    }
    let diffs = Vec::from_iter(
        service
            .call(ops::Diff::default())?
            .edits
            .into_iter()
            .map(|edit| edit.diff),
    );
    if diffs.is_empty() {
        return Ok(diffs);
    }

    let text = String::from_iter(diffs.iter().map(|text| diff(text)));
    out.show(
        Reply::text(text + "Record these as yours? [y/N] "),
        Vec::new(),
    )?;
    let mut answer = String::new();
    std::io::stdin()
        .read_line(&mut answer)
        .at(Path::new("stdin"))?;
    if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        return Err(Error::new(
            Code::Cancelled,
            "Nothing was recorded.",
            "`git runnrr restore ID` takes an edit back.",
        ));
    }
    Ok(diffs)
}

/// Without a terminal, only an editor that was asked for by name is run: git's default would wait
/// for ever.
fn editor(store: &Store) -> Result<String> {
    let is_named = store.config("core.editor").is_some()
        || ["GIT_EDITOR", "VISUAL", "EDITOR"]
            .iter()
            .any(|name| std::env::var_os(name).is_some());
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
    let script = format!("{editor} \"$@\"");
    let cause = match std::process::Command::new("sh")
        .arg("-c")
        .arg(script)
        .arg(editor)
        .arg(file)
        .status()
    {
        Ok(ending) if ending.success() => return Ok(()),
        Ok(_) => format!("The editor '{editor}' failed."),
        Err(cause) => format!("The editor '{editor}' could not be started: {cause}"),
    };
    Err(Error::new(
        Code::Io,
        cause,
        "Check `git var GIT_EDITOR`. `git runnrr diff` shows what it saved.",
    ))
}
