//! Where a run happens, and for whom. Unlike a workspace it can be shared by threads, and needs no
//! repository.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, Mutex, OnceLock};

use super::git::answer;
use super::mutex::locked;
use super::signals::ensure_not_stopped;
use super::stop_order::StopOrder;
use super::supervisor::Supervisor;
use crate::error::{AtPath, Code, Error, Result, RunHint};
use crate::format::Policy;
use crate::git::git_in;
use crate::ops::{Caller, Operation};
use crate::workspace::Workspace;

/// Keys and values, in the order of git's files.
type Settings = Vec<(String, String)>;
type Listener = Arc<dyn Fn(&str) + Send + Sync>;
/// Gets a line, and any hint that is to end it.
type Printer = Arc<dyn Fn(&str, Option<RunHint>) + Send + Sync>;

#[derive(Clone)]
pub struct Environment {
    /// Where the command was given.
    pub directory: PathBuf,
    /// The top of the worktree.
    pub top: Option<PathBuf>,
    /// The folder for checkpoints, the allow-list and workers' health.
    pub state: PathBuf,
    pub agent: String,
    /// Whether the caller is one. `agent` names a person too.
    is_agent: bool,
    pub syncs: bool,
    /// `--trust`. It is not saved, so it does not cover what a later process meets.
    pub trusts_all: bool,
    /// Whether someone is at a terminal.
    pub is_attended: bool,
    /// Who hears of progress, and who gets results as they come.
    pub listener: Option<Listener>,
    pub printer: Option<Printer>,
    /// The run whose own it is. The command that starts runs has none.
    pub(super) run: Option<String>,
    /// The queue's, for its runs.
    pub supervisor: Option<Arc<dyn Supervisor>>,
    /// Where an order to stop the outermost run would be.
    pub(super) stop_order: Option<PathBuf>,
    settings: Arc<OnceLock<Result<Settings>>>,
    warnings: Arc<Mutex<Vec<Error>>>,
}

impl Environment {
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let store = workspace.store();
        let top = match store.work_dir() {
            Some(top) => Some(top.canonicalize().at(top)?),
            None => None,
        };
        let directory = store.start().canonicalize().at(store.start())?;
        Ok(Self {
            top,
            syncs: workspace.syncs(),
            is_agent: workspace.is_agent(),
            ..Self::new(directory, store.shared_file(""), workspace.agent())
        })
    }

    /// For a file that is in no repository.
    pub fn outside_repository(directory: &Path, agent: Option<&str>) -> Result<Self> {
        let state = state_home()?.join("git-runnrr");
        let user = std::env::var("USER").ok();
        let agent = agent.or(user.as_deref()).unwrap_or("someone");
        Ok(Self::new(
            directory.canonicalize().at(directory)?,
            state,
            agent,
        ))
    }

    fn new(directory: PathBuf, state: PathBuf, agent: &str) -> Self {
        Self {
            directory,
            top: None,
            state,
            agent: agent.to_owned(),
            is_agent: false,
            syncs: false,
            trusts_all: false,
            is_attended: false,
            listener: None,
            printer: None,
            run: None,
            supervisor: None,
            stop_order: None,
            settings: Arc::default(),
            warnings: Arc::default(),
        }
    }

    /// The same, with the settings of another folder.
    pub fn moved_to(&self, directory: &Path, top: Option<&Path>) -> Self {
        Self {
            directory: directory.to_owned(),
            top: top.map(Path::to_owned),
            settings: Arc::default(),
            ..self.clone()
        }
    }

    /// Calls an operation as this environment's agent.
    pub fn call<O: Operation>(&self, operation: O) -> Result<O::Output> {
        self.workspace(|workspace| Caller::engine(workspace).call(operation))
    }

    pub fn open_workspace(&self) -> Result<Workspace> {
        let workspace = Workspace::open(&self.directory, Some(&self.agent), Some(self.syncs))?;
        workspace.set_is_agent(self.is_agent);
        Ok(match &self.run {
            Some(run) => workspace.in_run(run),
            None => workspace,
        })
    }

    /// Keeps its warnings.
    pub fn workspace<T>(&self, work: impl FnOnce(&Workspace) -> Result<T>) -> Result<T> {
        self.workspace_on(None, work)
    }

    /// `code` is the tree that evidence must be for.
    pub fn workspace_on<T>(
        &self,
        code: Option<&str>,
        work: impl FnOnce(&Workspace) -> Result<T>,
    ) -> Result<T> {
        let mut workspace = self.open_workspace()?;
        if let Some(tree) = code {
            workspace = workspace.on_code(tree);
        }

        let outcome = work(&workspace);
        for warning in workspace.take_warnings() {
            self.warn(warning);
        }
        outcome
    }

    pub fn policy(&self) -> Result<Option<Policy>> {
        self.workspace(|workspace| workspace.session(|session| session.policy()))
    }

    /// Outside a repository, no caller is one.
    pub fn is_agent_under_policy(&self) -> Result<bool> {
        Ok(self.is_agent && self.open_workspace()?.is_agent_under_policy())
    }

    pub fn worktree(&self) -> Result<&Path> {
        let none = || {
            Error::new(
                Code::NoRepository,
                "There is no code here to run on.",
                "Run it in a git worktree.",
            )
        };
        self.top.as_deref().ok_or_else(none)
    }

    /// Refuses after Ctrl-C, or once someone has stopped this run.
    pub fn ensure_not_stopped(&self) -> Result<()> {
        ensure_not_stopped()?;
        self.stop_order
            .as_deref()
            .map_or(Ok(()), StopOrder::ensure_none)
    }

    /// Refuses once no more may be spent.
    pub fn ensure_within_limits(&self) -> Result<()> {
        self.supervisor
            .as_ref()
            .map_or(Ok(()), |it| it.ensure_within_limits())
    }

    pub fn say(&self, line: &str) {
        if let Some(listener) = &self.listener {
            listener(line);
        }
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
        let named = self
            .all_settings()?
            .iter()
            .filter(|(known, _)| known.eq_ignore_ascii_case(key));
        Ok(named.map(|(_, value)| value.as_str()).collect())
    }

    pub fn setting<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let Some(value) = self.settings(key)?.pop() else {
            return Ok(None);
        };
        if value.trim().is_empty() {
            return Ok(None);
        }

        let Ok(parsed) = value.trim().parse() else {
            let message = format!("runnrr.{key} cannot be '{value}'.");
            let hint = format!("Change it with `git config runnrr.{key} VALUE`.");
            return Err(Error::new(Code::InvalidOption, message, hint));
        };
        Ok(Some(parsed))
    }

    /// A path as short as it can be from where the command was given.
    pub fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.directory)
            .unwrap_or(path)
            .display()
            .to_string()
    }
}

fn read_settings(directory: &Path) -> Result<Settings> {
    let listed = answer(git_in(
        directory,
        ["config", "-z", "--get-regexp", r"^runnrr\."],
    ))?
    .unwrap_or_default();
    let entries = listed
        .split('\0')
        .filter_map(|entry| entry.strip_prefix("runnrr.")?.split_once('\n'));
    Ok(entries
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect())
}

fn state_home() -> Result<PathBuf> {
    if let Some(folder) = std::env::var_os("XDG_STATE_HOME")
        && Path::new(&folder).is_absolute()
    {
        return Ok(folder.into());
    }
    match std::env::home_dir() {
        Some(home) => Ok(home.join(".local/state")),
        None => Err(Error::new(
            Code::Io,
            "There is no folder to keep runs in.",
            "Set HOME or XDG_STATE_HOME.",
        )),
    }
}
