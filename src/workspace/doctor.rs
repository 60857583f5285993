//! Checking everything that could stand in the way, and saying what to do about it.

use schemars::JsonSchema;
use serde::Serialize;

use super::session::{Session, in_folder};
use super::{VerifyOptions, Workspace, notice};
use crate::error::{Error, Hint, Result};
use crate::format::markdown::text::counted;
use crate::hooks;
use crate::workspace::folder::{self, Scope};
use crate::workspace::sync::{Remote, StoredClash};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Finding {
    pub check: &'static str,
    pub ok: bool,
    pub message: String,
    pub hint: Option<String>,
    /// The hint as data, for a door to word.
    #[serde(rename = "unworded_hint", skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub(crate) next_step: Option<Hint>,
}

impl Workspace {
    pub fn doctor(&self) -> Vec<Finding> {
        let history = || {
            self.verify(VerifyOptions { resume: true, ..VerifyOptions::default() })
                .map(|_| "Every commit keeps the rules.".to_owned())
        };
        let locks = self.check_locks();
        // Anything that moves the branch would only wait for that lock.
        let unless_locked = |check: fn(&mut Session) -> Result<String>| locks.clone().and_then(|_| self.session(check));
        let checks = [
            ("branch", self.session(check_branch)),
            ("folder", unless_locked(check_folder)),
            ("index", self.session(check_index)),
            ("history", history()),
            ("hooks", self.check_hooks()),
            ("remote", self.check_remote()),
            ("locks", locks),
        ];
        self.take_warnings();
        let finding = |(check, outcome): (_, Result<String>)| match outcome {
            Ok(message) => Finding { check, ok: true, message, hint: None, next_step: None },
            Err(error) => Finding {
                check,
                ok: false,
                message: error.to_string(),
                next_step: Some(error.next_step()),
                hint: Some(error.hint),
            },
        };
        checks.into_iter().map(finding).collect()
    }

    fn check_locks(&self) -> Result<String> {
        // While we hold our own lock, and have cleared up after any kill, a ref lock is not ours.
        let _lock = self.store.lock_to_write("store")?;
        let tracking = Remote::usual(&self.store).ok().flatten().map(|remote| remote.tracking_ref());
        let names = [self.store.branch_ref(), "packed-refs".to_owned(), "reftable/tables.list".to_owned()];
        let mut locks = names.into_iter().chain(tracking).map(|name| self.store.ref_lock(&name));
        locks.find(|path| path.exists()).map_or(Ok("None is left over.".to_owned()), |path| {
            Err(notice(format!("{} exists.", path.display()), "If no git process is running, delete that file."))
        })
    }

    fn check_hooks(&self) -> Result<String> {
        let status = hooks::status(&self.store);
        let missing: Vec<_> = status.hooks.iter().filter(|hook| !hook.installed).map(|hook| hook.name).collect();
        if !missing.is_empty() {
            let hint = status.instructions.unwrap_or_else(|| "Run `git runnrr hooks install`.".to_owned());
            return Err(notice(format!("Git does not run our {} hook.", missing.join(", ")), hint));
        }
        let off_path = || notice("The hooks cannot find git-runnrr, so they check nothing.", "Put git-runnrr on PATH.");
        status.on_path.then(|| "All are installed.".to_owned()).ok_or_else(off_path)
    }

    fn check_remote(&self) -> Result<String> {
        let Some(remote) = Remote::usual(&self.store)? else {
            return Ok("There is none, so the workspace stays here.".to_owned());
        };
        let (name, has_branch) = (&remote.name, remote.probe()?);
        Ok(match self.store.tip()? {
            Some(tip) if has_branch => {
                let (ahead, behind) = remote.distance(tip, remote.last_seen()?)?;
                format!("'{name}' answers. When last seen we were {ahead} ahead and {behind} behind.")
            }
            _ if has_branch => format!("'{name}' has a workspace. `git runnrr init` joins it."),
            _ => format!("'{name}' answers, and has no workspace yet. `git runnrr sync` publishes this one."),
        })
    }
}

fn check_branch(session: &mut Session) -> Result<String> {
    session.mode = super::session::Mode::Passive;
    let (tip, store) = (session.existing_tip()?, session.store);
    session.catalog.settings()?.ensure_writable()?;
    store.ensure_not_checked_out()?;
    store.committer()?;
    match StoredClash::all(session.catalog.snapshot)?.len() {
        0 => Ok(format!("'{}' is at {}.", store.branch(), tip.to_hex_with_len(8))),
        count => Err(notice(
            format!("{} from a merge await a decision.", counted(count, "value")),
            "Run `git runnrr resolve`.",
        )),
    }
}

fn check_folder(session: &mut Session) -> Result<String> {
    session.existing_tip()?;
    if session.store.work_dir().is_some() && folder::is_tracked(session.store)? {
        return Err(super::setup::tracked_folder());
    }
    session.look(Scope::All)?;
    session.refresh()?;
    let first: Option<Error> = session.held.values().flatten().next().cloned().map(in_folder);
    let fine = if session.folder.is_some() { ".runnrr/ matches the branch." } else { "A bare repository has none." };
    first.map_or_else(
        || Ok(fine.to_owned()),
        |cause| Err(Error { path: None, line: None, message: cause.to_string(), ..cause }),
    )
}

fn check_index(session: &mut Session) -> Result<String> {
    session.mode = super::session::Mode::Passive;
    let is_sound = session.index()?.is_sound()?;
    if !is_sound {
        session.drop_index();
    }
    let fine = if is_sound { "It is sound and up to date." } else { "It was damaged, and has been rebuilt." };
    session.index()?.unreadable()?.into_iter().next().map_or_else(|| Ok(fine.to_owned()), Err)
}
