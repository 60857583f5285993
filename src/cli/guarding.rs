//! `hook NAME`: reading what git gives a hook.

use std::path::{Path, PathBuf};

use clap::Subcommand;

use super::output::Reply;
use crate::error::{AtPath, Result};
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
}

fn message(file: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&std::fs::read(file).at(file)?).into_owned())
}

fn object(hex: &str) -> Option<ObjectId> {
    hex.parse().ok().filter(|id: &ObjectId| !id.is_null())
}

/// pre-push gets four words on each line, and pre-receive three.
fn updates() -> Vec<RefUpdate> {
    let update = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [local, new, remote, old] => {
            Some(RefUpdate { names: vec![local.into(), remote.into()], old: object(old), new: object(new) })
        }
        [old, new, name] => Some(RefUpdate { names: vec![name.into()], old: object(old), new: object(new) }),
        _ => None,
    };
    let lines = std::io::BufRead::split(std::io::stdin().lock(), b'\n').map_while(Result::ok);
    lines.filter_map(|line| update(&String::from_utf8_lossy(&line))).collect()
}

/// The pre-commit framework reads stdin itself, and passes on the first line as variables.
fn update_from_framework(workspace: &Workspace) -> Result<Option<RefUpdate>> {
    let [local, remote, old] =
        ["LOCAL_BRANCH", "REMOTE_BRANCH", "FROM_REF"].map(|name| std::env::var(format!("PRE_COMMIT_{name}")).ok());
    let Some((local, remote)) = local.zip(remote) else { return Ok(None) };
    Ok(Some(RefUpdate {
        new: workspace.store().resolve(&local)?,
        old: old.as_deref().and_then(object),
        names: vec![local, remote],
    }))
}

impl Hook {
    pub fn run(self, workspace: &Workspace) -> Result<Reply> {
        let objections = match self {
            Self::PreCommit => workspace
                .before_commit()
                .inspect(|_| workspace.mention_decisions().unwrap_or_else(|trouble| workspace.warn(trouble))),
            Self::PrepareCommitMsg { file, source, .. } => {
                let source = source.or_else(|| std::env::var("PRE_COMMIT_COMMIT_MSG_SOURCE").ok());
                workspace.prepare_message(&file, &message(&file)?, source.as_deref()).map(|()| Vec::new())
            }
            Self::CommitMsg { file } => {
                let message = message(&file)?;
                workspace.ensure_message_is_written(&message)?;
                workspace.before_message(&message)
            }
            Self::PrePush { .. } => {
                let updates = Vec::from_iter(updates().into_iter().chain(update_from_framework(workspace)?));
                // `sync` has judged what it pushes.
                let is_judged = std::env::var_os(SYNCING).is_some();
                return workspace.before_push(if is_judged { &[] } else { &updates }).map(|()| Reply::default());
            }
            Self::PreReceive => return workspace.before_receive(&updates()).map(|()| Reply::default()),
        };
        // Trouble of our own is no reason to stop someone's commit.
        let objections = objections.unwrap_or_else(|trouble| {
            workspace.warn(trouble);
            Vec::new()
        });
        let Some((last, others)) = objections.split_last() else { return Ok(Reply::default()) };
        others.iter().for_each(super::output::print_error);
        Err(last.clone())
    }
}
