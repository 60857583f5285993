//! Reading the history of the code, as opposed to the workspace.

use std::collections::BTreeSet;

use super::{Git, Message, ObjectId, Store};
use crate::error::{Error, Result};

/// A commit of the code, with the files that it changed.
pub struct CodeCommit {
    pub id: ObjectId,
    pub author: String,
    /// In seconds since 1970. A rebase keeps the first and renews the second.
    pub authored: i64,
    pub committed: i64,
    pub message: Message,
    pub files: Vec<String>,
}

impl Store {
    /// The tips of all branches, local and remote, apart from the workspace's, and of every detached worktree.
    pub fn code_tips(&self) -> Result<BTreeSet<ObjectId>> {
        let own = [Some(self.branch.clone()), self.config("runnrr.remoteBranch")];
        let is_workspace = |name: &str| {
            let remote_branch =
                name.strip_prefix("refs/remotes/").and_then(|rest| rest.split_once('/')).map(|(_, branch)| branch);
            name == self.branch_ref() || own.iter().flatten().any(|own| remote_branch == Some(own))
        };
        let mut tips = BTreeSet::from_iter(self.head()?);
        if self.uses_reftable() {
            let listing =
                self.git(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes"]).text()?;
            let refs = listing.lines().filter_map(|line| line.split_once(' ')).filter(|(_, name)| !is_workspace(name));
            tips.extend(refs.filter_map(|(hex, _)| hex.parse::<ObjectId>().ok()));
            return Ok(tips);
        }
        let refs = self.repo.references().map_err(Error::git)?;
        for branches in [refs.local_branches(), refs.remote_branches()] {
            let code = branches
                .map_err(Error::git)?
                .flatten()
                .filter(|branch| !is_workspace(&branch.name().as_bstr().to_string()));
            tips.extend(code.filter_map(|branch| branch.try_id().map(|id| id.detach())));
        }
        let linked = std::fs::read_dir(self.common_dir.join("worktrees"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let heads = linked
            .chain([self.common_dir.clone()])
            .filter_map(|git_dir| std::fs::read_to_string(git_dir.join("HEAD")).ok());
        tips.extend(heads.filter_map(|head| head.trim().parse::<ObjectId>().ok()));
        Ok(tips)
    }

    /// A path as git names it, given one from the current folder.
    pub fn path_from_top(&self, path: &std::path::Path) -> String {
        let here = std::env::current_dir().unwrap_or_default();
        let whole = gix::path::normalize(here.join(path).into(), &here).unwrap_or(path.into());
        let top = self.work_dir().and_then(|top| top.canonicalize().ok());
        top.and_then(|top| whole.strip_prefix(top).ok()).unwrap_or(path).to_string_lossy().replace('\\', "/")
    }

    /// A `git log` whose output [`Git::code_commits`] reads, whatever the user's settings are.
    pub fn code_log(&self) -> Git {
        self.git(["log", "-z", "--no-show-signature", "--no-color", "--no-notes", "--encoding=UTF-8"])
            .args(["--format=%x00%x00%H %at %ct %an%n%B"])
            .env("GIT_LITERAL_PATHSPECS", "1")
    }
}

/// The input of `--stdin` for the commits that `tips` have and `others` lack.
pub fn only_in<'a>(
    tips: impl IntoIterator<Item = &'a ObjectId>,
    others: impl IntoIterator<Item = &'a ObjectId>,
) -> Vec<u8> {
    let wanted = tips.into_iter().map(|id| format!("{id}\n"));
    wanted.chain(others.into_iter().map(|id| format!("^{id}\n"))).collect::<String>().into_bytes()
}

impl Git {
    pub fn code_commits(self, input: &[u8]) -> Result<Vec<CodeCommit>> {
        let parse = |record: &str| {
            let mut parts = record.trim_start_matches('\0').split('\0');
            let (header, body) = parts.next()?.split_once('\n')?;
            let [id, authored, committed, author] = header.splitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
            let files =
                parts.map(|file| file.trim_start_matches('\n').to_owned()).filter(|file| !file.is_empty()).collect();
            let (authored, committed) = (authored.parse().unwrap_or(0), committed.parse().unwrap_or(0));
            Some(CodeCommit {
                id: id.parse().ok()?,
                author: author.to_owned(),
                authored,
                committed,
                message: Message::parse(body),
                files,
            })
        };
        Ok(self.feed(input)?.split("\0\0").filter_map(parse).collect())
    }
}
