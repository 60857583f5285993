//! Installing our hook scripts beside whatever a repository already has, and taking them out again.

mod managers;
mod scripts;

use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

pub use managers::Manager;

use self::scripts::{CLIENT, EARLIER, SERVER, folder, is_ours, is_present, scripts, text_of};
use crate::error::{AtPath, Code, Error, Result, StorageHint};
use crate::git::Store;
use crate::platform::{self, is_executable_file};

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
    let hooks: Vec<_> = names
        .iter()
        .map(|name| hook_status(store, manager.as_ref(), name))
        .collect();

    let missing: Vec<_> = hooks
        .iter()
        .filter(|hook| !hook.installed)
        .map(|hook| hook.name)
        .collect();
    let instructions = match &manager {
        Some(manager) if !missing.is_empty() => Some(manager.instructions(&missing)),
        _ => None,
    };
    Hooks {
        hooks,
        manager,
        instructions,
        on_path: platform::is_on_path("git-runnrr"),
        kept: Vec::new(),
    }
}

fn hook_status(store: &Store, manager: Option<&Manager>, name: &'static str) -> Hook {
    let script = folder(store).join(name);
    let installed = match manager {
        Some(manager) => manager.calls_us(store, name),
        None => is_ours(&script) && is_executable_file(&script),
    };
    let earlier = store.common_dir().join(EARLIER).join(name);
    Hook {
        name,
        installed,
        chained: installed && is_executable_file(&earlier) && is_ours(&script),
    }
}

fn keep_edited(store: &Store) -> Result<Vec<PathBuf>> {
    let mut kept = Vec::new();
    for (name, script) in scripts(store) {
        let path = folder(store).join(name);
        let copy = folder(store).join(format!("{name}.edited"));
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
    let folder = folder(store);
    let earlier = store.common_dir().join(EARLIER);
    if status(store).manager.is_some() {
        return Ok(status(store));
    }
    let kept = keep_edited(store)?;
    // Settled first, because one hook may be a link to another that is about to become ours.
    let is_foreign = |name: &&str| is_present(&folder.join(name)) && !is_ours(&folder.join(name));
    let foreign: Vec<_> = scripts(store)
        .iter()
        .map(|(name, _)| *name)
        .filter(is_foreign)
        .collect();
    for (name, script) in scripts(store) {
        let path = folder.join(name);
        let staged = folder.join(format!(".{name}.new"));
        write_script(store, &staged, script).at(&path)?;
        if foreign.contains(name)
            && let Err(error) = move_aside(&path, &earlier.join(name))
        {
            // The first failure is the one to report.
            let _ = fs::remove_file(&staged);
            return Err(error);
        }
        fs::rename(&staged, &path).at(&path)?;
    }

    if earlier.is_dir() {
        link_helpers(&folder, &earlier)?;
    }
    Ok(Hooks {
        kept,
        ..status(store)
    })
}

fn write_script(store: &Store, path: &Path, script: &str) -> std::io::Result<()> {
    store.make_room_for(path)?;
    fs::write(path, script)?;
    platform::make_executable(path)
}

/// A moved hook may look beside itself for its helpers.
fn link_helpers(folder: &Path, earlier: &Path) -> Result<()> {
    for entry in fs::read_dir(folder).at(folder)? {
        let entry = entry.at(folder)?;
        let name = entry.file_name();
        let link = earlier.join(&name);
        let is_hook = CLIENT.iter().chain(SERVER).any(|(hook, _)| name == *hook);
        if !is_hook && !is_ours(&entry.path()) && !is_present(&link) {
            platform::link(Path::new("../hooks").join(&name), &link).at(&link)?;
        }
    }
    Ok(())
}

fn move_aside(hook: &Path, place: &Path) -> Result<()> {
    if is_present(place) && text_of(place) != text_of(hook) {
        let message = format!(
            "{} has replaced our hook, and an older one is kept in {}.",
            hook.display(),
            place.display()
        );
        return Err(Error::new(Code::Io, message, StorageHint::JoinHooks));
    }
    if let Some(parent) = place.parent() {
        fs::create_dir_all(parent).at(hook)?;
    }
    fs::rename(hook, place).at(hook)
}

pub fn uninstall(store: &Store) -> Result<Hooks> {
    let folder = folder(store);
    let earlier = store.common_dir().join(EARLIER);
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
        if fs::read_link(entry.path())
            .is_ok_and(|target| target == Path::new("../hooks").join(entry.file_name()))
        {
            fs::remove_file(entry.path()).at(&entry.path())?;
        }
    }
    // It stays if it still holds a hook of the user's.
    let _ = fs::remove_dir(&earlier);
    Ok(Hooks {
        kept,
        ..status(store)
    })
}
