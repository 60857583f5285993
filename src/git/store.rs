//! An open repository: where it is, and what its config says.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use super::ObjectId;
use super::cache::ObjectCache;
use crate::error::{AtPath, Code, Error, Result, StorageHint};

const DEFAULT_BRANCH: &str = "runnrr";

/// Git stores an older version as a delta on a newer one, so this cache helps a walk that goes newest first.
const DELTA_BASE_BYTES: usize = 16 << 20;

/// The `extensions.*` keys that are safe to write under. gix ignores the others, where git would refuse.
const KNOWN_EXTENSIONS: [&str; 8] = [
    "noop",
    "noop-v1",
    "objectformat",
    "partialclone",
    "preciousobjects",
    "refstorage",
    "relativeworktrees",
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
}

impl Store {
    /// Finds the repository as git does, honouring `GIT_DIR` and `git -c`.
    pub fn discover(directory: &Path) -> Result<Self> {
        let overrides = std::env::var("GIT_CONFIG_PARAMETERS").ok().and_then(|quoted| shlex::split(&quoted));
        let configure = |options: gix::open::Options, _| {
            options.cli_overrides(overrides.unwrap_or_default()).bail_if_untrusted(true)
        };
        let upwards = gix::discover::upwards::Options { match_ceiling_dir_or_error: false, ..Default::default() };
        let start = std::path::absolute(directory).at(directory)?;
        let found = gix::ThreadSafeRepository::discover_with_environment_overrides_opts(&start, upwards, configure);
        let mut repo: gix::Repository = found.map(Into::into).map_err(|cause| {
            let message = format!("No usable git repository at {}: {cause}", start.display());
            Error::new(Code::NoRepository, message, StorageHint::StartRepository)
        })?;
        repo.objects
            .set_pack_cache(|| Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(DELTA_BASE_BYTES)));
        repo.make_paths_absolute().map_err(Error::git)?;
        let common_dir =
            gix::path::normalize(repo.common_dir().into(), &start).map_or_else(|| repo.common_dir().into(), Into::into);
        let mut store = Self {
            repo,
            start,
            branch: String::new(),
            common_dir,
            objects: RefCell::default(),
            shallow_edges: OnceCell::new(),
        };
        store.branch = store.branch_setting("runnrr.branch")?.unwrap_or_else(|| DEFAULT_BRANCH.to_owned());
        Ok(store)
    }

    /// Opens the same repository in another thread.
    pub fn opener(&self) -> impl FnOnce() -> Result<Self> + Send + use<> {
        let start = self.start.clone();
        move || Self::discover(&start)
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.repo.config_snapshot().string(key).map(|value| value.to_string()).filter(|value| !value.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.repo.config_snapshot().boolean(key)
    }

    /// A setting that names a branch.
    pub fn branch_setting(&self, key: &str) -> Result<Option<String>> {
        match self.config(key) {
            Some(name)
                if name.starts_with('-') || gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_err() =>
            {
                let hint = format!("Change it with `git config {key} NAME`.");
                Err(Error::new(Code::InvalidOption, format!("{key} is '{name}', which is not a branch name."), hint))
            }
            name => Ok(name),
        }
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

    /// Git's name for a linked worktree, which is unique, or else the folder's.
    pub fn worktree_name(&self) -> String {
        let is_linked = self.git_dir().parent().is_some_and(|parent| parent.ends_with("worktrees"));
        let directory = self.work_dir().filter(|_| !is_linked).unwrap_or(self.git_dir());
        let name = directory.file_name().unwrap_or_default();
        // Git keeps the names of linked worktrees apart from each other, but not from the main one's.
        let is_taken = is_linked && self.common_dir.ends_with(Path::new(name).join(".git"));
        format!("{}{}", if is_taken { "worktrees/" } else { "" }, name.to_string_lossy())
    }

    pub fn remote_names(&self) -> Vec<String> {
        self.repo.remote_names().iter().map(ToString::to_string).collect()
    }

    pub(super) fn ensure_known_extensions(&self) -> Result<()> {
        let config = self.repo.config_snapshot();
        let sections = config.plumbing().sections_by_name("extensions").into_iter().flatten();
        let mut keys = sections
            .flat_map(|section| section.value_names().map(|name| name.to_string().to_lowercase()).collect::<Vec<_>>());
        match keys.find(|key| !KNOWN_EXTENSIONS.contains(&key.as_str())) {
            Some(key) if config.integer("core.repositoryFormatVersion") != Some(0) => {
                let message =
                    format!("The repository uses extensions.{key}, which this git-runnrr cannot write under.");
                Err(Error::new(Code::NewerFormat, message, "Upgrade git-runnrr."))
            }
            _ => Ok(()),
        }
    }

    /// Whether `core.fsync` asks for a component, by its own name or that of a set that holds it.
    pub(super) fn must_fsync(&self, names: &[&str]) -> bool {
        let setting = self.config("core.fsync").unwrap_or_default();
        setting.split(',').any(|part| names.contains(&part.trim()))
    }

    /// Gives a file or folder the permissions that `core.sharedRepository` asks for.
    pub fn share(&self, path: &Path) {
        let setting = self.repo.config_snapshot().string("core.sharedRepository");
        if let Some(Ok(permissions)) =
            setting.map(|value| gix::config::tree::Core::SHARED_REPOSITORY.try_into_shared_repository(Some(value)))
        {
            // Only the owner may do this, and the owner has done it already.
            let _ = gix_fs::set_shared_repository_permissions(path, permissions);
        }
    }

    /// Creates the folder that is to hold `file`.
    pub fn make_room_for(&self, file: &Path) -> std::io::Result<()> {
        match file.parent().filter(|parent| !parent.is_dir()) {
            Some(parent) => std::fs::create_dir_all(parent).map(|()| self.share(parent)),
            None => Ok(()),
        }
    }
}
