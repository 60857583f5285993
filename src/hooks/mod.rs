//! Installing our hook scripts beside whatever a repository already has, and taking them out again.

mod managers;
mod scripts;

use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

pub use managers::Manager;

use self::scripts::{CLIENT, EARLIER, SERVER, folder, is_executable, is_ours, is_present, scripts, text_of};
use crate::error::{AtPath, Code, Error, Result, StorageHint};
use crate::git::Store;
use crate::platform;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Hooks {
    pub hooks: Vec<Hook>,
    /// What is in charge of the hooks, if it is not git's own folder.
    pub manager: Option<Manager>,
    /// The lines to give the manager, while it does not call us.
    pub instructions: Option<String>,
    /// Whether the scripts can find the binary.
    pub on_path: bool,
    /// Copies of our scripts that someone had edited, made before they were replaced or removed.
    pub kept: Vec<PathBuf>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Hook {
    pub name: &'static str,
    pub installed: bool,
    /// Whether an earlier hook runs first.
    pub chained: bool,
}

pub fn status(store: &Store) -> Hooks {
    let names: Vec<_> = scripts(store).iter().map(|(name, _)| *name).collect();
    let manager = Manager::find(store, &folder(store), &names);
    let hook = |name: &&'static str| {
        let script = folder(store).join(name);
        let installed = manager
            .as_ref()
            .map_or_else(|| is_ours(&script) && is_executable(&script), |manager| manager.calls_us(store, name));
        Hook {
            name,
            installed,
            chained: installed && is_executable(&store.common_dir().join(EARLIER).join(name)) && is_ours(&script),
        }
    };
    let hooks: Vec<_> = names.iter().map(hook).collect();
    let missing: Vec<_> = hooks.iter().filter(|hook| !hook.installed).map(|hook| hook.name).collect();
    Hooks {
        instructions: manager.as_ref().filter(|_| !missing.is_empty()).map(|manager| manager.instructions(&missing)),
        on_path: platform::is_on_path("git-runnrr"),
        hooks,
        manager,
        kept: Vec::new(),
    }
}

fn keep_edited(store: &Store) -> Result<Vec<PathBuf>> {
    let mut kept = Vec::new();
    for (name, script) in scripts(store) {
        let (path, copy) = (folder(store).join(name), folder(store).join(format!("{name}.edited")));
        if is_ours(&path) && text_of(&path) != *script {
            fs::copy(&path, &copy).at(&copy)?;
            kept.push(copy);
        }
    }
    Ok(kept)
}

/// With a manager in charge this changes nothing, and the status says what to add.
pub fn install(store: &Store) -> Result<Hooks> {
    let _lock = store.lock("hooks")?;
    let (folder, earlier) = (folder(store), store.common_dir().join(EARLIER));
    if status(store).manager.is_some() {
        return Ok(status(store));
    }
    let kept = keep_edited(store)?;
    // Settled first, because one hook may be a link to another that is about to become ours.
    let is_foreign = |name: &&str| is_present(&folder.join(name)) && !is_ours(&folder.join(name));
    let foreign: Vec<_> = scripts(store).iter().map(|(name, _)| *name).filter(is_foreign).collect();
    for (name, script) in scripts(store) {
        let (path, staged) = (folder.join(name), folder.join(format!(".{name}.new")));
        store
            .make_room_for(&path)
            .and_then(|()| fs::write(&staged, script))
            .and_then(|()| platform::make_executable(&staged))
            .at(&path)?;
        if foreign.contains(name) {
            move_aside(&path, &earlier.join(name)).inspect_err(|_| drop(fs::remove_file(&staged)))?;
        }
        fs::rename(&staged, &path).at(&path)?;
    }
    // A moved hook may look beside itself for its helpers.
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten().filter(|_| earlier.is_dir()) {
        let link = earlier.join(entry.file_name());
        if !is_ours(&entry.path())
            && !is_present(&link)
            && !CLIENT.iter().chain(SERVER).any(|(name, _)| entry.file_name() == *name)
        {
            platform::link(Path::new("../hooks").join(entry.file_name()), &link).at(&link)?;
        }
    }
    Ok(Hooks { kept, ..status(store) })
}

fn move_aside(hook: &Path, place: &Path) -> Result<()> {
    if is_present(place) && text_of(place) != text_of(hook) {
        let message =
            format!("{} has replaced our hook, and an older one is kept in {}.", hook.display(), place.display());
        return Err(Error::new(Code::Io, message, StorageHint::JoinHooks));
    }
    place.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(hook, place)).at(hook)
}

pub fn uninstall(store: &Store) -> Result<Hooks> {
    let (folder, earlier) = (folder(store), store.common_dir().join(EARLIER));
    let kept = keep_edited(store)?;
    for (name, _) in CLIENT.iter().chain(SERVER) {
        // pre-commit and lefthook keep a hook that they replace under these names.
        for path in ["", ".legacy", ".old"].map(|suffix| folder.join(format!("{name}{suffix}"))) {
            if is_ours(&path) && is_present(&earlier.join(name)) {
                fs::rename(earlier.join(name), &path).at(&path)?;
            } else if is_ours(&path) {
                fs::remove_file(&path).at(&path)?;
            }
        }
    }
    for entry in fs::read_dir(&earlier).into_iter().flatten().flatten() {
        if fs::read_link(entry.path()).is_ok_and(|target| target == Path::new("../hooks").join(entry.file_name())) {
            fs::remove_file(entry.path()).at(&entry.path())?;
        }
    }
    // It stays if it still holds a hook of the user's.
    let _ = fs::remove_dir(&earlier);
    Ok(Hooks { kept, ..status(store) })
}
