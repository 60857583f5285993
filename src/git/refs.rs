//! Reading refs, and moving them by compare-and-swap.
//!
//! The write follows git's lock-file protocol by hand. gix's own compares against a snapshot of
//! `packed-refs` taken before it locks, which can lose an update, and takes `packed-refs.lock`,
//! which stops the user's `git gc` if we are killed.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Lock, ObjectId, Store};
use crate::error::{AtPath, Code, Error, Result};
use crate::platform;

/// How long to wait for git itself to let go of a ref.
const TIMEOUT: Duration = Duration::from_secs(10);

/// In the note of an unfinished move, for a lock file whose content we do not choose.
const ANY_VALUE: &str = "*";

impl Store {
    pub(super) fn uses_reftable(&self) -> bool {
        self.config("extensions.refStorage")
            .is_some_and(|storage| storage != "files")
    }

    /// The branch's newest commit.
    pub fn tip(&self) -> Result<Option<ObjectId>> {
        self.read_ref(&self.branch_ref())
    }

    /// A ref's value at this moment, through no cache.
    pub fn read_ref(&self, name: &str) -> Result<Option<ObjectId>> {
        if self.uses_reftable() {
            return self.resolve(name);
        }
        let path = self.common_dir.join(name);
        match fs::read_to_string(&path) {
            Ok(text) if text.starts_with("ref: ") => self.resolve(name),
            Ok(text) => text.trim().parse().map(Some).map_err(|_| {
                let hint = format!(
                    "Its last good value ends .git/logs/{name}: remove the file, then `git update-ref {name} VALUE`."
                );
                Error::git(format!("{} does not hold a commit id.", path.display())).with_hint(hint)
            }),
            Err(cause)
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory | ErrorKind::NotADirectory) =>
            {
                self.read_packed_ref(name)
            }
            Err(cause) => Err(Error::io(&path, cause)),
        }
    }

    fn read_packed_ref(&self, name: &str) -> Result<Option<ObjectId>> {
        let path = self.common_dir.join("packed-refs");
        if !path.exists() {
            return Ok(None);
        }
        let packed = gix::refs::packed::Buffer::open(path, 32 << 10, self.repo.object_hash())
            .map_err(Error::git)?;
        Ok(packed
            .try_find(name)
            .map_err(Error::git)?
            .map(|reference| reference.target()))
    }

    /// The commit that git finds for any revision.
    pub fn resolve(&self, revision: &str) -> Result<Option<ObjectId>> {
        let output = self
            .git([
                "rev-parse",
                "--quiet",
                "--verify",
                "--end-of-options",
                &format!("{revision}^{{commit}}"),
            ])
            .output()?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().parse().ok())
    }

    /// The commit that this worktree has checked out.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        if self.uses_reftable() {
            return self.resolve("HEAD");
        }
        let path = self.git_dir().join("HEAD");
        let head = fs::read_to_string(&path).at(&path)?;
        match head.trim().strip_prefix("ref: ") {
            Some(name) => self.read_ref(name),
            None => Ok(head.trim().parse().ok()),
        }
    }

    /// The worktree that has the branch checked out, if one has.
    pub fn checkout_of_branch(&self) -> Result<Option<PathBuf>> {
        let name = self.branch_ref();
        let is_on_branch = |dir: &PathBuf| {
            fs::read_to_string(dir.join("HEAD"))
                .is_ok_and(|head| head.trim().strip_prefix("ref: ") == Some(&name))
        };
        if !self.uses_reftable() && !self.worktree_git_dirs().iter().any(is_on_branch) {
            return Ok(None);
        }
        let listing = self.git(["worktree", "list", "--porcelain"]).text()?;
        let has_branch = |record: &&str| {
            record
                .lines()
                .any(|line| line.strip_prefix("branch ") == Some(&name))
        };
        let record = listing.split("\n\n").find(has_branch);
        Ok(record
            .and_then(|record| record.lines().next()?.strip_prefix("worktree "))
            .map(PathBuf::from))
    }

    /// Like git, we do not move a branch that is checked out.
    pub fn ensure_not_checked_out(&self) -> Result<()> {
        if let Some(worktree) = self.checkout_of_branch()? {
            let place = worktree.display();
            let message = format!(
                "The branch '{}' is checked out in {place}, so it cannot be moved.",
                self.branch
            );
            let hint = format!(
                "Run `git -C '{place}' switch --detach`, or switch that worktree back to your code."
            );
            return Err(Error::new(Code::BranchCheckedOut, message, hint));
        }
        Ok(())
    }

    /// Writes the commit's objects and moves the branch to it. `false` means that the branch was no
    /// longer at `old`.
    pub fn publish(
        &self,
        lock: &Lock,
        old: Option<ObjectId>,
        new: ObjectId,
        why: &str,
    ) -> Result<bool> {
        self.ensure_not_checked_out()?;
        self.flush(&[new])?;
        let moved = self.swap_ref(lock, &self.branch_ref(), old, new, why)?;
        if moved {
            self.maintain_sometimes(new);
        }
        Ok(moved)
    }

    /// Sets a ref whatever its value is.
    pub fn set_ref(&self, lock: &Lock, name: &str, new: ObjectId, why: &str) -> Result<()> {
        loop {
            let old = self.read_ref(name)?;
            if old == Some(new) || self.swap_ref(lock, name, old, new, why)? {
                return Ok(());
            }
        }
    }

    /// `false` means that the ref was no longer at `old`.
    fn swap_ref(
        &self,
        lock: &Lock,
        name: &str,
        old: Option<ObjectId>,
        new: ObjectId,
        why: &str,
    ) -> Result<bool> {
        let why = format!("runnrr: {why}");
        if self.uses_reftable() {
            return self.swap_ref_with_git(name, old, new, &why);
        }

        // The lock file appears with its content, so that after a kill we can tell that it is ours.
        let staged = lock.scratch_file();
        self.write_ref_file(&staged, new).at(&staged)?;
        lock.begin(&format!("{new} {name}"))?;
        let ref_lock = self.ref_lock(name);
        self.take_ref_lock(&staged, &ref_lock)?;

        let moved = self.commit_ref_lock(name, old);
        if moved == Ok(true) {
            let old = old.unwrap_or(new.kind().null());
            // The ref has moved, so a full disk here must not be reported as a failed write.
            let _ = self.append_reflog(name, &format!("{old} {new}"), &why);
        } else {
            fs::remove_file(&ref_lock).at(&ref_lock)?;
        }
        lock.end();
        moved
    }

    fn swap_ref_with_git(
        &self,
        name: &str,
        old: Option<ObjectId>,
        new: ObjectId,
        why: &str,
    ) -> Result<bool> {
        let expected = old.unwrap_or(new.kind().null());
        let update = self
            .git([
                "-c",
                "reftable.lockTimeout=10000",
                "update-ref",
                "--create-reflog",
                "-m",
                why,
                name,
            ])
            .args([new.to_string(), expected.to_string()]);

        let Err(error) = update.text() else {
            return Ok(true);
        };
        if self.read_ref(name)? == old {
            return Err(error);
        }
        Ok(false)
    }

    fn write_ref_file(&self, path: &Path, value: ObjectId) -> io::Result<()> {
        let mut file = fs::File::create(path)?;
        file.write_all(format!("{value}\n").as_bytes())?;
        if self.must_fsync(&["reference", "committed", "added", "all"]) {
            file.sync_all()?;
        }
        self.share(path);
        Ok(())
    }

    /// Puts the lock file in the ref's place, if the ref is still at `old`.
    fn commit_ref_lock(&self, name: &str, old: Option<ObjectId>) -> Result<bool> {
        if self.read_ref(name)? != old {
            return Ok(false);
        }
        let path = self.common_dir.join(name);
        fs::rename(self.ref_lock(name), &path).at(&path)?;
        Ok(true)
    }

    pub fn ref_lock(&self, name: &str) -> PathBuf {
        self.common_dir.join(format!("{name}.lock"))
    }

    fn take_ref_lock(&self, staged: &Path, ref_lock: &Path) -> Result<()> {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            match platform::rename_new(staged, ref_lock) {
                Ok(()) => return Ok(()),
                Err(cause)
                    if cause.kind() == ErrorKind::AlreadyExists && Instant::now() > deadline =>
                {
                    let message = format!(
                        "{} exists, so a git process is using the ref or has crashed.",
                        ref_lock.display()
                    );
                    return Err(Error::new(
                        Code::Busy,
                        message,
                        "If no git process is running, delete that file.",
                    ));
                }
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                    std::thread::sleep(Duration::from_millis(2))
                }
                // `git pack-refs` removes folders that it has emptied.
                Err(cause) if cause.kind() == ErrorKind::NotFound && Instant::now() < deadline => {
                    self.make_room_for(ref_lock).at(ref_lock)?
                }
                Err(cause) => return Err(Error::io(ref_lock, cause)),
            }
        }
    }

    fn append_reflog(&self, name: &str, change: &str, why: &str) -> io::Result<()> {
        // Our private refs get none, as it would keep a removed secret alive.
        if name.starts_with("refs/runnrr/") {
            return Ok(());
        }
        let mut line = format!("{change} ").into_bytes();
        self.committer()
            .map_err(io::Error::other)?
            .write_to(&mut line)?;
        writeln!(line, "\t{why}")?;
        let path = self.common_dir.join("logs").join(name);
        self.make_room_for(&path)?;
        fs::File::options()
            .append(true)
            .create(true)
            .open(&path)?
            .write_all(&line)?;
        self.share(&path);
        Ok(())
    }

    /// Runs a git command that locks the ref. If both are killed, the next holder of `lock` clears
    /// up.
    pub fn while_git_moves<T>(
        &self,
        lock: &Lock,
        name: &str,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        lock.begin(&format!("{ANY_VALUE} {name}"))?;
        let outcome = run();
        lock.end();
        outcome
    }

    /// Removes the ref lock that a killed holder of `lock` left behind.
    pub fn recover(&self, lock: &Lock) -> Result<()> {
        let Some(note) = lock.unfinished() else {
            return Ok(());
        };
        if let Some((value, name)) = note.split_once(' ') {
            let ref_lock = self.ref_lock(name);
            if fs::read_to_string(&ref_lock)
                .is_ok_and(|held| value == ANY_VALUE || held.trim() == value)
            {
                fs::remove_file(&ref_lock).at(&ref_lock)?;
            }
        }
        lock.begin("")
    }
}
