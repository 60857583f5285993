//! One remote's copy of the branch. All transport is the git binary's, so whatever `git push` can
//! reach works.

use std::process::Output;

use crate::error::{Code, Error, Result, StorageHint};
use crate::git::{Git, Lock, ObjectId, Store};

/// Set for the hooks that our own push runs.
pub const SYNCING: &str = "RUNNRR_SYNCING";

pub struct Remote<'a> {
    store: &'a Store,
    pub name: String,
    pub branch: String,
}

impl<'a> Remote<'a> {
    /// The configured remote, else `origin`, else the only one.
    pub fn usual(store: &'a Store) -> Result<Option<Self>> {
        if let Some(name) = store.config("runnrr.remote") {
            return Self::named(store, &name).map(Some);
        }
        let names = store.remote_names();
        let preferred = [
            store.config(&format!("branch.{}.remote", store.branch())),
            Some("origin".to_owned()),
        ];
        for name in preferred.into_iter().flatten() {
            if names.contains(&name) {
                return Self::named(store, &name).map(Some);
            }
        }
        match names.as_slice() {
            [only] => Self::named(store, only).map(Some),
            _ => Ok(None),
        }
    }

    pub fn named(store: &'a Store, name: &str) -> Result<Self> {
        if !store.remote_names().iter().any(|known| known == name) {
            let hint = "`git remote -v` lists the remotes, and `git remote add NAME URL` adds one.";
            return Err(Error::new(
                Code::NoRemote,
                format!("There is no remote named '{name}'."),
                hint,
            ));
        }
        let branch = store
            .branch_setting("runnrr.remoteBranch")?
            .unwrap_or_else(|| store.branch().to_owned());
        Ok(Self {
            store,
            name: name.to_owned(),
            branch,
        })
    }

    pub fn required(store: &'a Store, name: Option<&str>) -> Result<Self> {
        if let Some(name) = name {
            return Self::named(store, name);
        }
        let hint = "Add one with `git remote add origin URL`, or choose one with `git config runnrr.remote NAME`.";
        Self::usual(store)?
            .ok_or_else(|| Error::new(Code::NoRemote, "There is no remote to sync with.", hint))
    }

    pub fn tracking_ref(&self) -> String {
        format!("refs/remotes/{}/{}", self.name, self.branch)
    }

    /// Unlike the tracking ref, this is not moved by the user's own `git fetch`, so it can show a
    /// rewrite.
    fn accepted_ref(&self) -> String {
        format!("refs/runnrr/synced/{}/{}", self.name, self.branch)
    }

    /// The remote's tip when anyone here last looked.
    pub fn last_seen(&self) -> Result<Option<ObjectId>> {
        self.store.read_ref(&self.tracking_ref())
    }

    /// Commits that the remote is known to have had, newest knowledge first.
    pub fn former_tips(&self) -> Result<Vec<ObjectId>> {
        let mut tips = Vec::new();
        tips.extend(self.last_seen()?);
        tips.extend(self.store.read_ref(&self.accepted_ref())?);
        tips.dedup();
        Ok(tips)
    }

    pub fn accept(&self, lock: &Lock, tip: ObjectId) -> Result<()> {
        self.store
            .set_ref(lock, &self.accepted_ref(), tip, "sync")?;
        self.store.set_ref(lock, &self.tracking_ref(), tip, "sync")
    }

    /// One sync at a time for each repository. It is apart from the store's lock, so a slow network
    /// stops no writer.
    pub fn guard(&self) -> Result<Lock> {
        let guard = self.store.lock_to_write("sync")?;
        guard.announce(None)?;
        Ok(guard)
    }

    /// In English, because the outcome is read from git's words.
    fn git(&self, arguments: &[&str]) -> Git {
        self.store
            .git(arguments)
            .env("LC_ALL", "C")
            .env(SYNCING, "1")
    }

    fn fetch_command(&self, settings: &[&str]) -> Git {
        let quietly = [
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
        ];
        self.git(settings)
            .args(quietly)
            .args(["--no-prune", "--refmap="])
    }

    /// The remote's tip, or `None` if it has no such branch.
    pub fn fetch(&self, _guard: &Lock) -> Result<Option<ObjectId>> {
        let landing = format!("refs/runnrr/fetched/{}", self.name);
        // Only the guard's holder writes this ref, so a lock on it was left by a kill.
        let _ = std::fs::remove_file(self.store.ref_lock(&landing));
        let output = self
            .fetch_command(&[])
            .args([
                "--",
                &self.name,
                &format!("+refs/heads/{}:{landing}", self.branch),
            ])
            .output()?;
        match failure_text(&output) {
            None => self.store.read_ref(&landing),
            Some(text) if text.contains("couldn't find remote ref") => Ok(None),
            Some(text) => Err(self.unreachable(&text)),
        }
    }

    /// Fetches the whole branch, even what git believes that it has.
    pub fn refetch(&self) {
        let fetch = self
            .fetch_command(&[])
            .args(["--refetch", "--", &self.name]);
        // Git may fail over a broken ref after the objects have come, so the caller looks for them.
        let _ = fetch.args([format!("refs/heads/{}", self.branch)]).output();
    }

    /// Whether the remote has the branch, without fetching it.
    pub fn probe(&self) -> Result<bool> {
        let output = self
            .git(&[
                "ls-remote",
                "--",
                &self.name,
                &format!("refs/heads/{}", self.branch),
            ])
            .output()?;
        match failure_text(&output) {
            Some(text) => Err(self.unreachable(&text)),
            None => Ok(!output.stdout.is_empty()),
        }
    }

    fn unreachable(&self, cause: &str) -> Error {
        let hint = StorageHint::CheckRemote {
            remote: self.name.clone(),
        };
        Error::new(
            Code::RemoteUnreachable,
            format!("Could not reach '{}': {cause}", self.name),
            hint,
        )
    }

    pub fn push(&self, guard: &Lock, commit: ObjectId) -> Result<()> {
        let push = self.git(&[
            "push",
            // The project's pre-push hook is for its code, and the branch has been checked already.
            "--no-verify",
            "--quiet",
            "--no-follow-tags",
            "--recurse-submodules=no",
            "--",
            &self.name,
        ]);
        let push = push.args([format!("{commit}:refs/heads/{}", self.branch)]);
        let output = self
            .store
            .while_git_moves(guard, &self.tracking_ref(), || push.output())?;
        let Some(cause) = failure_text(&output) else {
            return Ok(());
        };

        let message = format!("'{}' refused the push: {cause}", self.name);
        Err(Error::new(
            Code::PushRefused,
            message,
            StorageHint::ChooseRemoteBranch,
        ))
    }

    /// In a partial clone, fetches the range's missing files in one go. Otherwise git would fetch
    /// them one by one.
    pub fn backfill(&self, range: &[String]) {
        if self.store.flag(&format!("remote.{}.promisor", self.name)) != Some(true) {
            return;
        }
        let objects = self
            .git(&["rev-list", "--objects", "--missing=print"])
            .args(range)
            .text()
            .unwrap_or_default();
        let missing: String = objects
            .lines()
            .filter_map(|line| line.strip_prefix('?'))
            .flat_map(|id| [id, "\n"])
            .collect();
        if !missing.is_empty() {
            let fetch = self.fetch_command(&["-c", "fetch.negotiationAlgorithm=noop"]);
            // If this fails, the read of a missing file says why.
            let _ = fetch
                .args(["--filter=blob:none", "--stdin", &self.name])
                .feed(missing.as_bytes());
        }
    }

    /// How many commits only we have, and how many only the remote had when last seen.
    pub fn distance(&self, ours: ObjectId, theirs: Option<ObjectId>) -> Result<(usize, usize)> {
        if theirs == Some(ours) {
            return Ok((0, 0));
        }
        let range = match theirs {
            Some(theirs) => format!("{theirs}...{ours}"),
            None => ours.to_string(),
        };
        let counts = self
            .store
            .git(["rev-list", "--left-right", "--count", &range, "--"])
            .text()?;
        let mut counts = counts
            .split_whitespace()
            .map(|count| count.parse().unwrap_or(0));
        let behind = counts.next().unwrap_or(0);
        let ahead = counts.next().unwrap_or(0);
        Ok((ahead, behind))
    }
}

/// What git said, if it failed.
fn failure_text(output: &Output) -> Option<String> {
    if output.status.success() {
        return None;
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let lines = stderr
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("hint:"));
    Some(lines.collect::<Vec<_>>().join("\n"))
}
