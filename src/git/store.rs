//! An open repository: where it is, and what its config says.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use gix::config::tree::Core;
use gix::odb::pack::cache::lru::MemoryCappedHashmap;

use super::ObjectId;
use super::cache::ObjectCache;
use super::turn::Turn;
use crate::error::{AtPath, Code, Error, Result, StorageHint};
use std::process::Command;

const DEFAULT_BRANCH: &str = "runnrr";

/// Git stores an older version as a delta on a newer one, so this cache helps a walk that goes
/// newest first.
const DELTA_BASE_BYTES: usize = 16 << 20;

/// The `extensions.*` keys that are safe to write under. gix ignores the others, where git would
/// refuse.
const KNOWN_EXTENSIONS: [&str; 9] = [
    "noop",
    "noop-v1",
    "objectformat",
    "partialclone",
    "preciousobjects",
    "refstorage",
    "relativeworktrees",
    "submodulepathconfig",
    "worktreeconfig",
];

pub struct Store {
    pub(super) repo: gix::Repository,
    /// Where the search for it began.
    start: PathBuf,
    pub(super) branch: String,
    pub(super) common_dir: PathBuf,
    pub(super) objects: RefCell<ObjectCache>,
    pub(super) shallow_edges: OnceCell<Vec<ObjectId>>,
    pub turn: Turn,
}

/// `is_safe` says that git accepts the repository, whoever owns it.
fn open_repository(start: &Path, is_safe: bool) -> Result<gix::Repository, String> {
    let quoted = std::env::var("GIT_CONFIG_PARAMETERS").unwrap_or_default();
    let overrides = shlex::split(&quoted).unwrap_or_default();
    let configure = |options: gix::open::Options, _| {
        let options = options.cli_overrides(overrides).bail_if_untrusted(true);
        if is_safe {
            options.with_enforced_trust(gix::sec::Trust::Full)
        } else {
            options
        }
    };
    let upwards = gix::discover::upwards::Options {
        match_ceiling_dir_or_error: false,
        ..Default::default()
    };
    gix::ThreadSafeRepository::discover_with_environment_overrides_opts(start, upwards, configure)
        .map(Into::into)
        .map_err(|cause| cause.to_string())
}

/// gix reads `safe.directory` only from files, so git has the last word on what it refuses.
fn find_repository(start: &Path) -> Result<gix::Repository> {
    let cause = match open_repository(start, false) {
        Ok(repo) => return Ok(repo),
        Err(cause) => cause,
    };
    let message = format!("No usable git repository at {}: {cause}", start.display());
    let refusal = Error::new(Code::NoRepository, message, StorageHint::StartRepository);

    let asked = Command::new("git")
        .args(["rev-parse", "--git-dir"])
        .current_dir(start)
        .output();
    match asked {
        Ok(answer) if answer.status.success() => open_repository(start, true).map_err(|_| refusal),
        Ok(answer) if String::from_utf8_lossy(&answer.stderr).contains("safe.directory") => Err(refusal.with_hint(
            "Another user owns it. If you trust them, add it to git's safe.directory, as `git status` explains.",
        )),
        _ => Err(refusal),
    }
}

impl Store {
    /// Finds the repository as git does, honouring `GIT_DIR` and `git -c`.
    pub fn discover(directory: &Path) -> Result<Self> {
        let start = std::path::absolute(directory).at(directory)?;
        let mut repo = find_repository(&start)?;
        repo.objects
            .set_pack_cache(|| Box::new(MemoryCappedHashmap::new(DELTA_BASE_BYTES)));
        repo.make_paths_absolute().map_err(Error::git)?;

        let common_dir = match gix::path::normalize(repo.common_dir().into(), &start) {
            Some(normalized) => normalized.into_owned(),
            None => repo.common_dir().to_owned(),
        };
        let mut store = Self {
            repo,
            start,
            branch: DEFAULT_BRANCH.to_owned(),
            common_dir,
            objects: RefCell::default(),
            shallow_edges: OnceCell::new(),
            turn: Turn::default(),
        };
        if let Some(branch) = store.branch_setting("runnrr.branch")? {
            store.branch = branch;
        }
        Ok(store)
    }

    /// Opens the same repository in another thread.
    pub fn opener(&self) -> impl FnOnce() -> Result<Self> + Send + use<> {
        let start = self.start.clone();
        move || Self::discover(&start)
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.repo
            .config_snapshot()
            .string(key)
            .map(|value| value.to_string())
            .filter(|value| !value.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.repo.config_snapshot().boolean(key)
    }

    /// A setting that names a branch.
    pub fn branch_setting(&self, key: &str) -> Result<Option<String>> {
        let Some(name) = self.config(key) else {
            return Ok(None);
        };
        if name.starts_with('-')
            || gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_err()
        {
            let message = format!("{key} is '{name}', which is not a branch name.");
            let hint = format!("Change it with `git config {key} NAME`.");
            return Err(Error::new(Code::InvalidOption, message, hint));
        }
        Ok(Some(name))
    }

    pub fn branch(&self) -> &str {
        &self.branch
    }

    pub fn branch_ref(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// The top of the worktree, or `None` in a bare repository.
    pub fn work_dir(&self) -> Option<&Path> {
        self.repo.workdir()
    }

    pub fn start(&self) -> &Path {
        &self.start
    }

    pub fn git_dir(&self) -> &Path {
        self.repo.git_dir()
    }

    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// One of our files that all worktrees share.
    pub fn shared_file(&self, name: &str) -> PathBuf {
        self.common_dir.join("runnrr").join(name)
    }

    /// One of our files that belongs to this worktree alone.
    pub fn private_file(&self, name: &str) -> PathBuf {
        self.git_dir().join("runnrr").join(name)
    }

    /// Git's name for a linked worktree, which is unique, or else the folder's.
    pub fn worktree_name(&self) -> String {
        let is_linked = self
            .git_dir()
            .parent()
            .is_some_and(|parent| parent.ends_with("worktrees"));
        let directory = match self.work_dir() {
            Some(work_dir) if !is_linked => work_dir,
            _ => self.git_dir(),
        };
        let name = directory.file_name().unwrap_or_default();

        // Git keeps the names of linked worktrees apart from each other, but not from the main
        // one's.
        if is_linked && self.common_dir.ends_with(Path::new(name).join(".git")) {
            return format!("worktrees/{}", name.to_string_lossy());
        }
        name.to_string_lossy().into_owned()
    }

    /// The git directory of each linked worktree, and then the main one's.
    pub(super) fn worktree_git_dirs(&self) -> Vec<PathBuf> {
        let mut git_dirs = Vec::new();
        // The folder exists only while there are linked worktrees.
        if let Ok(entries) = std::fs::read_dir(self.common_dir.join("worktrees")) {
            git_dirs.extend(entries.flatten().map(|entry| entry.path()));
        }
        git_dirs.push(self.common_dir.clone());
        git_dirs
    }

    pub fn remote_names(&self) -> Vec<String> {
        self.repo
            .remote_names()
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    pub(super) fn ensure_known_extensions(&self) -> Result<()> {
        let config = self.repo.config_snapshot();
        if config.integer("core.repositoryFormatVersion") == Some(0) {
            return Ok(());
        }

        for section in config
            .plumbing()
            .sections_by_name("extensions")
            .into_iter()
            .flatten()
        {
            for name in section.value_names() {
                let key = name.to_string().to_lowercase();
                if !KNOWN_EXTENSIONS.contains(&key.as_str()) {
                    let message = format!(
                        "The repository uses extensions.{key}, which this git-runnrr cannot write under."
                    );
                    return Err(Error::new(
                        Code::NewerFormat,
                        message,
                        "Upgrade git-runnrr.",
                    ));
                }
            }
        }
        Ok(())
    }

    /// Whether `core.fsync` asks for a component, by its own name or that of a set that holds it.
    pub(super) fn must_fsync(&self, names: &[&str]) -> bool {
        let setting = self.config("core.fsync").unwrap_or_default();
        setting.split(',').any(|part| names.contains(&part.trim()))
    }

    /// Gives a file or folder the permissions that `core.sharedRepository` asks for.
    pub fn share(&self, path: &Path) {
        let Some(setting) = self.repo.config_snapshot().string("core.sharedRepository") else {
            return;
        };
        if let Ok(permissions) = Core::SHARED_REPOSITORY.try_into_shared_repository(Some(setting)) {
            // Only the owner may do this, and the owner has done it already.
            let _ = gix_fs::set_shared_repository_permissions(path, permissions);
        }
    }

    /// Creates the folder that is to hold `file`.
    pub fn make_room_for(&self, file: &Path) -> std::io::Result<()> {
        if let Some(parent) = file.parent()
            && !parent.is_dir()
        {
            std::fs::create_dir_all(parent)?;
            self.share(parent);
        }
        Ok(())
    }
}
