//! Where a run happens, and for whom. Unlike a workspace it can be shared by threads, and needs no repository.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, Mutex, OnceLock};

use super::git::answer;
use super::locked;
use crate::error::{AtPath, Code, Error, Result};
use crate::git::git_in;
use crate::workspace::Workspace;

type Listener = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub struct Environment {
    /// Where the command was given.
    pub directory: PathBuf,
    /// The top of the worktree.
    pub top: Option<PathBuf>,
    /// The folder for checkpoints, the allow-list and workers' health.
    pub state: PathBuf,
    pub agent: String,
    pub syncs: bool,
    /// `--trust`. It is not saved, so it does not cover what a later process meets.
    pub trusts_all: bool,
    /// Whether someone is at a terminal.
    pub is_attended: bool,
    /// Who hears of progress, and who gets results as they come.
    pub listener: Option<Listener>,
    pub printer: Option<Listener>,
    settings: Arc<OnceLock<Result<Vec<(String, String)>>>>,
    warnings: Arc<Mutex<Vec<Error>>>,
}

impl Environment {
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let (store, real) = (workspace.store(), |path: &Path| path.canonicalize().at(path));
        Ok(Self {
            top: store.work_dir().map(real).transpose()?,
            syncs: workspace.syncs(),
            ..Self::new(real(store.start())?, store.shared_file(""), workspace.agent())
        })
    }

    /// For a file that is in no repository.
    pub fn outside_repository(directory: &Path, agent: Option<&str>) -> Result<Self> {
        let named = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let homeless = || Error::new(Code::Io, "There is no folder to keep runs in.", "Set HOME or XDG_STATE_HOME.");
        let state = named.or_else(|| Some(std::env::home_dir()?.join(".local/state"))).ok_or_else(homeless)?;
        let agent = agent.map(str::to_owned).or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| "someone".into());
        Ok(Self::new(directory.canonicalize().at(directory)?, state.join("git-runnrr"), &agent))
    }

    fn new(directory: PathBuf, state: PathBuf, agent: &str) -> Self {
        let (top, agent, syncs, listener, printer) = (None, agent.to_owned(), false, None, None);
        let (settings, warnings) = Default::default();
        Self {
            directory,
            top,
            state,
            agent,
            syncs,
            trusts_all: false,
            is_attended: false,
            listener,
            printer,
            settings,
            warnings,
        }
    }

    /// The same, with the settings of another folder.
    pub fn moved_to(&self, directory: &Path, top: Option<&Path>) -> Self {
        Self { directory: directory.to_owned(), top: top.map(Path::to_owned), settings: Arc::default(), ..self.clone() }
    }

    pub fn open_workspace(&self) -> Result<Workspace> {
        Workspace::open(&self.directory, Some(&self.agent), Some(self.syncs))
    }

    /// Keeps its warnings.
    pub fn workspace<T>(&self, work: impl FnOnce(&Workspace) -> Result<T>) -> Result<T> {
        self.workspace_on(None, work)
    }

    /// `code` is the tree that evidence must be for.
    pub fn workspace_on<T>(&self, code: Option<&str>, work: impl FnOnce(&Workspace) -> Result<T>) -> Result<T> {
        let workspace = code.into_iter().fold(self.open_workspace()?, Workspace::on_code);
        let outcome = work(&workspace);
        workspace.take_warnings().into_iter().for_each(|warning| self.warn(warning));
        outcome
    }

    pub fn worktree(&self) -> Result<&Path> {
        let none = || Error::new(Code::NoRepository, "There is no code here to run on.", "Run it in a git worktree.");
        self.top.as_deref().ok_or_else(none)
    }

    pub fn say(&self, line: &str) {
        self.listener.iter().for_each(|listener| listener(line));
    }

    pub fn warn(&self, warning: Error) {
        let mut warnings = locked(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn take_warnings(&self) -> Vec<Error> {
        std::mem::take(&mut locked(&self.warnings))
    }

    /// Git's settings that start with `runnrr.`, without that.
    pub fn all_settings(&self) -> Result<&[(String, String)]> {
        let settings = self.settings.get_or_init(|| read_settings(&self.directory));
        settings.as_deref().map_err(Error::clone)
    }

    /// Every value of a key, in the order of git's files.
    pub fn settings(&self, key: &str) -> Result<Vec<&str>> {
        let named = self.all_settings()?.iter().filter(|(known, _)| known.eq_ignore_ascii_case(key));
        Ok(named.map(|(_, value)| value.as_str()).collect())
    }

    pub fn setting<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let parse = |value: &str| {
            let message = format!("runnrr.{key} cannot be '{value}'.");
            let hint = format!("Change it with `git config runnrr.{key} VALUE`.");
            value.trim().parse().map_err(|_| Error::new(Code::InvalidOption, message, hint))
        };
        self.settings(key)?.pop().filter(|value| !value.trim().is_empty()).map(parse).transpose()
    }

    /// A path as short as it can be from where the command was given.
    pub fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.directory).unwrap_or(path).display().to_string()
    }
}

fn read_settings(directory: &Path) -> Result<Vec<(String, String)>> {
    let listed = answer(git_in(directory, ["config", "-z", "--get-regexp", r"^runnrr\."]))?.unwrap_or_default();
    let entries = listed.split('\0').filter_map(|entry| entry.strip_prefix("runnrr.")?.split_once('\n'));
    Ok(entries.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
}

/// Writes a file whole or not at all. One that exists keeps its permissions.
pub fn replace_file(path: &Path, content: &str) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        let make = |staged: &Path| std::fs::File::create_new(staged);
        let mut staged = tempfile::Builder::new().make_in(folder, make)?;
        if let Ok(old) = std::fs::metadata(path) {
            staged.as_file().set_permissions(old.permissions())?;
        }
        staged.write_all(content.as_bytes())?;
        staged.as_file().sync_data()?;
        staged.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().at(path)
}
