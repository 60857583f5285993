//! Reading the history of the code, as opposed to the workspace.

use std::collections::{BTreeMap, BTreeSet};

use super::command::parse_ids;
use super::{Git, Message, ObjectId, Store};
use crate::error::{Error, Result};

/// A commit of the code, with the files that it changed.
#[derive(Clone)]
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
    /// The tips of all branches, local and remote, apart from the workspace's, and of every
    /// detached worktree.
    pub fn code_tips(&self) -> Result<BTreeSet<ObjectId>> {
        let mut tips = BTreeSet::from_iter(self.head()?);
        let shared_as = self.config("runnrr.remoteBranch");
        for (name, tip) in self.branch_tips()? {
            let is_our_remote_branch = remote_branch(&name).is_some_and(|branch| {
                branch == self.branch || Some(branch) == shared_as.as_deref()
            });
            if name != self.branch_ref() && !is_our_remote_branch {
                tips.insert(tip);
            }
        }
        if self.uses_reftable() {
            return Ok(tips);
        }

        for git_dir in self.worktree_git_dirs() {
            // What is tested there may never land.
            if !git_dir.join(super::SCRATCH_MARK).exists()
                && let Ok(head) = std::fs::read_to_string(git_dir.join("HEAD"))
                && let Ok(detached) = head.trim().parse()
            {
                tips.insert(detached);
            }
        }
        Ok(tips)
    }

    /// Each local and remote branch, by its full name.
    fn branch_tips(&self) -> Result<Vec<(String, ObjectId)>> {
        let mut tips = Vec::new();
        if self.uses_reftable() {
            let listing = self
                .git([
                    "for-each-ref",
                    "--format=%(objectname) %(refname)",
                    "refs/heads",
                    "refs/remotes",
                ])
                .text()?;
            for line in listing.lines() {
                if let Some((hex, name)) = line.split_once(' ')
                    && let Ok(tip) = hex.parse()
                {
                    tips.push((name.to_owned(), tip));
                }
            }
            return Ok(tips);
        }

        let refs = self.repo.references().map_err(Error::git)?;
        for branches in [refs.local_branches(), refs.remote_branches()] {
            // Like git, pass over a broken ref.
            for branch in branches.map_err(Error::git)?.flatten() {
                if let Some(tip) = branch.try_id() {
                    tips.push((branch.name().as_bstr().to_string(), tip.detach()));
                }
            }
        }
        Ok(tips)
    }

    /// For each of these words, the worktree's tracked text files that have it.
    pub fn files_with(&self, words: &[String]) -> Result<BTreeMap<String, BTreeSet<String>>> {
        let mut files = BTreeMap::<String, BTreeSet<String>>::new();
        if words.is_empty() || self.work_dir().is_none() {
            return Ok(files);
        }
        let form = [
            "--no-color",
            "--no-line-number",
            "--no-column",
            "--no-recurse-submodules",
        ];
        let grep = self
            .git(["grep", "-I", "-F", "-w", "-o", "-z"])
            .args(form)
            .args(words.iter().flat_map(|word| ["-e", word]));
        for line in String::from_utf8_lossy(&grep.matches()?).lines() {
            if let Some((path, word)) = line.split_once('\0') {
                files
                    .entry(word.to_owned())
                    .or_default()
                    .insert(path.to_owned());
            }
        }
        Ok(files)
    }

    /// A path as git names it, given one from the current folder.
    pub fn path_from_top(&self, path: &std::path::Path) -> String {
        let here = std::env::current_dir().unwrap_or_default();
        let whole = gix::path::normalize(here.join(path).into(), &here).unwrap_or(path.into());
        let top = self.work_dir().and_then(|top| top.canonicalize().ok());
        top.and_then(|top| whole.strip_prefix(top).ok())
            .unwrap_or(path)
            .to_string_lossy()
            .replace('\\', "/")
    }

    /// A `git log` whose output [`Git::code_commits`] reads, whatever the user's settings are.
    pub fn code_log(&self) -> Git {
        self.git([
            "log",
            "-z",
            "--no-show-signature",
            "--no-color",
            "--no-notes",
            "--encoding=UTF-8",
        ])
        .args(["--format=%x00%x00%H %at %ct %an%n%B"])
        .env("GIT_LITERAL_PATHSPECS", "1")
    }

    /// The commits that `tips` have and `others` lack.
    pub fn commits_only_in<'a>(
        &self,
        tips: impl IntoIterator<Item = &'a ObjectId>,
        others: impl IntoIterator<Item = &'a ObjectId>,
    ) -> Result<BTreeSet<ObjectId>> {
        let listed = self
            .git(["rev-list", "--stdin"])
            .feed(&only_in(tips, others))?;
        parse_ids(&listed)
    }
}

/// `main` for `refs/remotes/origin/main`.
fn remote_branch(full_name: &str) -> Option<&str> {
    let (_remote, branch) = full_name.strip_prefix("refs/remotes/")?.split_once('/')?;
    Some(branch)
}

/// The input of `--stdin` for the commits that `tips` have and `others` lack.
pub fn only_in<'a>(
    tips: impl IntoIterator<Item = &'a ObjectId>,
    others: impl IntoIterator<Item = &'a ObjectId>,
) -> Vec<u8> {
    let wanted = tips.into_iter().map(|id| format!("{id}\n"));
    wanted
        .chain(others.into_iter().map(|id| format!("^{id}\n")))
        .collect::<String>()
        .into_bytes()
}

impl Git {
    pub fn code_commits(self, input: &[u8]) -> Result<Vec<CodeCommit>> {
        let log = self.feed(input)?;
        Ok(log.split("\0\0").filter_map(parse_commit).collect())
    }
}

/// Reads one record of [`Store::code_log`].
fn parse_commit(record: &str) -> Option<CodeCommit> {
    let mut parts = record.trim_start_matches('\0').split('\0');
    let (header, body) = parts.next()?.split_once('\n')?;
    let header: Vec<_> = header.splitn(4, ' ').collect();
    let [id, authored, committed, author] = header[..] else {
        return None;
    };

    let files = parts
        .map(|file| file.trim_start_matches('\n').to_owned())
        .filter(|file| !file.is_empty());
    Some(CodeCommit {
        id: id.parse().ok()?,
        author: author.to_owned(),
        authored: authored.parse().unwrap_or(0),
        committed: committed.parse().unwrap_or(0),
        message: Message::parse(body),
        files: files.collect(),
    })
}
