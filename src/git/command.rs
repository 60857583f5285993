//! Running the git binary, for what gix cannot do: transport, reftable, missing blobs, history
//! queries and gc.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use super::{ObjectId, Store};
use crate::error::{Code, Error, Result};
use crate::platform;

/// How many first parents to follow before asking git for a merge base.
const NEARBY: usize = 8;

/// What a hook inherits, and would make another process take our repository or index for its own.
pub const REPOSITORY_VARIABLES: [&str; 4] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

pub struct Git {
    command: Command,
    verb: String,
}

/// Git's output, when it is one id a line.
pub(super) fn parse_ids<C: FromIterator<ObjectId>>(listing: &str) -> Result<C> {
    listing
        .lines()
        .map(|line| line.parse().map_err(Error::git))
        .collect()
}

impl Store {
    /// A git command on this repository, which never sees the index of a commit in progress.
    pub fn git<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Git {
        self.turn.give_way();
        let mut command = Command::new("git");
        command.current_dir(self.work_dir().unwrap_or(self.git_dir()));
        command.arg("--git-dir").arg(self.git_dir());
        if let Some(work_dir) = self.work_dir() {
            command.arg("--work-tree").arg(work_dir);
        }
        Git::new(command, arguments)
    }

    /// The commits that a revision range holds, parents first.
    pub fn commits_in<S: AsRef<OsStr>>(
        &self,
        range: impl IntoIterator<Item = S>,
    ) -> Result<Vec<ObjectId>> {
        self.git(["rev-list", "--topo-order", "--reverse"])
            .args(range)
            .args(["--"])
            .ids()
    }

    pub fn is_ancestor(&self, older: ObjectId, newer: ObjectId) -> Result<bool> {
        if older == newer {
            return Ok(true);
        }
        self.git([
            "merge-base",
            "--is-ancestor",
            &older.to_string(),
            &newer.to_string(),
        ])
        .succeeds()
    }

    /// Empty if the two commits share no history.
    pub fn merge_bases(&self, one: ObjectId, other: ObjectId) -> Result<Vec<ObjectId>> {
        // The usual cases in a sync, where starting git would widen the gap in which another clone
        // can push.
        for (older, newer) in [(one, other), (other, one)] {
            let parent = |id: &ObjectId| self.commit(*id).ok()?.parents.first().copied();
            if std::iter::successors(Some(newer), parent)
                .take(NEARBY)
                .any(|id| id == older)
            {
                return Ok(vec![older]);
            }
        }
        let output = self
            .git(["merge-base", "--all", &one.to_string(), &other.to_string()])
            .output()?;
        if !output.stderr.is_empty() && !output.status.success() {
            return Err(Error::git(String::from_utf8_lossy(&output.stderr).trim()));
        }
        parse_ids(&String::from_utf8_lossy(&output.stdout))
    }

    /// gix never packs, so now and then git is asked to, as it is after a commit of its own.
    pub(super) fn maintain_sometimes(&self, commit: ObjectId) {
        // The hash serves as a random number: about one commit in 64.
        if commit.as_slice()[0] >= 4 || self.flag("maintenance.auto") == Some(false) {
            return;
        }
        self.remove_abandoned_objects();
        // Like git, estimate the number of loose objects from one of the 256 folders.
        let limit = self
            .repo
            .config_snapshot()
            .integer("gc.auto")
            .unwrap_or(6700);
        let loose =
            std::fs::read_dir(self.common_dir.join("objects/17")).map_or(0, Iterator::count);
        if limit > 0 && loose as i64 * 256 > limit {
            let mut gc = self.git(["gc", "--auto", "--quiet"]).command;
            if let Ok(mut child) = gc.stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
                std::thread::spawn(move || child.wait());
            }
        }
    }
}

impl Git {
    pub(super) fn new<S: AsRef<OsStr>>(
        mut command: Command,
        arguments: impl IntoIterator<Item = S>,
    ) -> Self {
        for inherited in REPOSITORY_VARIABLES {
            command.env_remove(inherited);
        }
        let arguments = Vec::from_iter(arguments);
        // Any settings come first, each after a `-c`.
        let mut words = arguments
            .iter()
            .step_by(2)
            .map(|word| word.as_ref().to_string_lossy());
        let verb = words
            .find(|word| word != "-c")
            .unwrap_or_default()
            .into_owned();
        command
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Self { command, verb }
    }

    pub fn succeeds(self) -> Result<bool> {
        Ok(self.output()?.status.success())
    }

    pub fn args<S: AsRef<OsStr>>(mut self, arguments: impl IntoIterator<Item = S>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// In a commit hook, reads what is being committed: `git commit -a` stages into an index of its
    /// own.
    pub fn with_staging_index(self) -> Self {
        match std::env::var_os("GIT_INDEX_FILE") {
            Some(index) => self.env("GIT_INDEX_FILE", index),
            None => self,
        }
    }

    pub fn output(mut self) -> Result<Output> {
        self.command.output().map_err(not_started)
    }

    pub(super) fn spawn(mut self) -> Result<Child> {
        self.command
            .stderr(Stdio::null())
            .spawn()
            .map_err(not_started)
    }

    /// Starts a command that answers on its output what is written to its input.
    pub(super) fn spawn_piped(mut self) -> Result<Child> {
        self.command
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(not_started)
    }

    /// Standard output, without its last line end. A failure is an error.
    pub fn text(self) -> Result<String> {
        self.feed(&[])
    }

    pub fn ids(self) -> Result<Vec<ObjectId>> {
        parse_ids(&self.text()?)
    }

    /// Like [`Self::text`], for output that need not be UTF-8.
    pub(super) fn bytes(self) -> Result<Vec<u8>> {
        self.run(&[])
    }

    /// The output of a search, for which finding nothing is no failure.
    pub(super) fn matches(mut self) -> Result<Vec<u8>> {
        let output = self.command.output().map_err(not_started)?;
        if output.status.code() == Some(1) {
            return Ok(Vec::new());
        }
        self.checked(output)
    }

    pub fn feed(self, input: &[u8]) -> Result<String> {
        let stdout = self.run(input)?;
        Ok(String::from_utf8_lossy(&stdout)
            .trim_end_matches(['\r', '\n'])
            .to_owned())
    }

    fn run(mut self, input: &[u8]) -> Result<Vec<u8>> {
        let mut child = self
            .command
            .stdin(Stdio::piped())
            .spawn()
            .map_err(not_started)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // If git stops reading, its exit status tells why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(not_started)
        })?;

        self.checked(output)
    }

    /// For a change that git would leave half made if it were killed with us. It holds `lock`
    /// until it ends, so the next holder finds the change whole.
    pub fn outlasting_a_kill(mut self, lock: &File) -> Result<()> {
        self.command.stdin(lock.try_clone().map_err(not_started)?);
        self.in_own_group(|child| child.wait().map_err(not_started))
    }

    /// For a command whose hooks may hang. They are ended with it.
    pub fn within(self, limit: Duration) -> Result<()> {
        let began = Instant::now();
        let verb = self.verb.clone();
        self.in_own_group(|child| {
            while began.elapsed() < limit {
                match child.try_wait().map_err(not_started)? {
                    Some(status) => return Ok(status),
                    None => std::thread::sleep(Duration::from_millis(5)),
                }
            }
            platform::end_group(child.id(), false);
            child.wait().map_err(not_started)?;
            Err(Error::git(format!("git {verb} timed out.")))
        })
    }

    fn in_own_group(mut self, wait: impl FnOnce(&mut Child) -> Result<ExitStatus>) -> Result<()> {
        // Git would die of writing to a pipe that nobody reads.
        let mut complaints = tempfile::tempfile().map_err(not_started)?;
        platform::lead_group(&mut self.command);
        self.command
            .stdout(Stdio::null())
            .stderr(complaints.try_clone().map_err(not_started)?);
        let status = wait(&mut self.command.spawn().map_err(not_started)?)?;

        let mut stderr = Vec::new();
        complaints.rewind().map_err(not_started)?;
        complaints.read_to_end(&mut stderr).map_err(not_started)?;
        self.checked(Output {
            status,
            stdout: Vec::new(),
            stderr,
        })
        .map(drop)
    }

    fn checked(&self, output: Output) -> Result<Vec<u8>> {
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(Error::git(format!(
                "git {} failed: {}",
                self.verb,
                complaint.trim()
            )));
        }
        Ok(output.stdout)
    }
}

fn not_started(cause: std::io::Error) -> Error {
    Error::new(
        Code::Git,
        format!("Could not run git: {cause}"),
        "Install git 2.39 or later, and put it on PATH.",
    )
}
