//! `hook NAME`: reading what git gives a hook.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Subcommand;

use super::output::{Reply, print_error};
use super::stopping;
use crate::error::{AtPath, Error, Result};
use crate::git::ObjectId;
use crate::workspace::sync::SYNCING;
use crate::workspace::{RefUpdate, Workspace};

#[derive(Subcommand)]
pub enum Hook {
    PreCommit,
    PrepareCommitMsg {
        file: PathBuf,
        source: Option<String>,
        commit: Option<String>,
    },
    CommitMsg {
        file: PathBuf,
    },
    PrePush {
        #[arg(allow_hyphen_values = true)]
        remote_and_url: Vec<String>,
    },
    PreReceive,
    /// A coding agent's, and not git's
    Stop,
}

fn read_message(file: &Path) -> Result<String> {
    let bytes = std::fs::read(file).at(file)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Git writes zeros for the side of an update where the ref does not exist.
fn object(hex: &str) -> Option<ObjectId> {
    hex.parse().ok().filter(|id: &ObjectId| !id.is_null())
}

/// pre-push gets four words on each line, and pre-receive three.
fn parse_update(line: &str) -> Option<RefUpdate> {
    let words: Vec<_> = line.split_whitespace().collect();
    match words[..] {
        [local, new, remote, old] => Some(RefUpdate {
            names: vec![local.into(), remote.into()],
            old: object(old),
            new: object(new),
        }),
        [old, new, name] => Some(RefUpdate {
            names: vec![name.into()],
            old: object(old),
            new: object(new),
        }),
        _ => None,
    }
}

fn updates_from_stdin() -> Result<Vec<RefUpdate>> {
    let mut input = Vec::new();
    std::io::stdin()
        .read_to_end(&mut input)
        .at(Path::new("stdin"))?;
    Ok(String::from_utf8_lossy(&input)
        .lines()
        .filter_map(parse_update)
        .collect())
}

/// The pre-commit framework reads stdin itself, and passes on the first line as variables.
fn update_from_framework(workspace: &Workspace) -> Result<Option<RefUpdate>> {
    let Ok(local) = std::env::var("PRE_COMMIT_LOCAL_BRANCH") else {
        return Ok(None);
    };
    let Ok(remote) = std::env::var("PRE_COMMIT_REMOTE_BRANCH") else {
        return Ok(None);
    };

    let old = object(&std::env::var("PRE_COMMIT_FROM_REF").unwrap_or_default());
    let new = workspace.store().resolve(&local)?;
    Ok(Some(RefUpdate {
        names: vec![local, remote],
        old,
        new,
    }))
}

/// Stops the commit if there are objections. Trouble of our own is no reason to.
fn refuse_if_any(workspace: &Workspace, objections: Result<Vec<Error>>) -> Result<()> {
    let mut objections = match objections {
        Ok(objections) => objections,
        Err(trouble) => {
            workspace.warn(trouble);
            return Ok(());
        }
    };

    let Some(last) = objections.pop() else {
        return Ok(());
    };
    for objection in objections {
        print_error(&workspace.for_caller(objection));
    }
    Err(workspace.for_caller(last))
}

fn pre_commit(workspace: &Workspace) -> Result<()> {
    let objections = workspace.before_commit();
    if objections.is_ok()
        && let Err(trouble) = workspace.mention_decisions()
    {
        workspace.warn(trouble);
    }
    refuse_if_any(workspace, objections)
}

fn prepare_commit_msg(workspace: &Workspace, file: &Path, source: Option<String>) -> Result<()> {
    let source = source.or_else(|| std::env::var("PRE_COMMIT_COMMIT_MSG_SOURCE").ok());
    let message = read_message(file)?;
    if let Err(trouble) = workspace.prepare_message(file, &message, source.as_deref()) {
        workspace.warn(trouble);
    }
    Ok(())
}

fn commit_msg(workspace: &Workspace, file: &Path) -> Result<()> {
    let message = read_message(file)?;
    if let Err(trouble) = workspace.finish_message(file, &message) {
        workspace.warn(trouble);
    }
    refuse_if_any(workspace, workspace.before_message(&message))
}

fn pre_push(workspace: &Workspace) -> Result<()> {
    let mut updates = updates_from_stdin()?;
    if let Some(update) = update_from_framework(workspace)? {
        updates.push(update);
    }

    // `sync` has judged what it pushes.
    if std::env::var_os(SYNCING).is_some() {
        updates.clear();
    }
    workspace.before_push(&updates)
}

impl Hook {
    pub fn run(self, workspace: &Workspace) -> Result<Reply> {
        match self {
            Self::Stop => return stopping::answer(workspace),
            Self::PreCommit => pre_commit(workspace)?,
            Self::PrepareCommitMsg { file, source, .. } => {
                prepare_commit_msg(workspace, &file, source)?
            }
            Self::CommitMsg { file } => commit_msg(workspace, &file)?,
            Self::PrePush { .. } => pre_push(workspace)?,
            Self::PreReceive => workspace.before_receive(&updates_from_stdin()?)?,
        }
        Ok(Reply::default())
    }
}
