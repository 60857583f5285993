//! Checking everything that could stand in the way, and saying what to do about it.

use super::session::{Mode, Session};
use super::{VerifyOptions, Workspace};
use crate::error::{Code, Error, Hint, Result, StorageHint, WorkspaceHint};
use crate::format::markdown::text::counted;
use crate::git::WRITERS;
use crate::hooks;
use crate::workspace::folder::{self, Scope};
use crate::workspace::sync::{Remote, StoredClash};

/// What one check found. A sound part is told as a notice, whose hint may be empty.
pub struct Finding {
    pub check: &'static str,
    pub outcome: Result<Error>,
    /// Whether something was mended, which is told even beside problems.
    pub has_mended: bool,
}

fn fine(message: impl Into<String>) -> Result<Error> {
    Ok(Error::notice(message, ""))
}

impl Workspace {
    pub fn doctor(&self) -> Vec<Finding> {
        let locks = self.check_locks();
        let mut mended = Vec::new();
        let branch = self
            .salvage(&mut mended)
            .and_then(|()| self.session(check_branch));
        // What was mended is told, whatever else is wrong.
        let with_mended = |finding: Error| Error {
            message: [mended.as_slice(), &[finding.message]].concat().join(" "),
            ..finding
        };
        let branch = branch.map(with_mended).map_err(with_mended);
        // Anything that moves the branch would only wait for that lock.
        let folder = locks.clone().and_then(|_| self.session(check_folder));
        let checks = [
            ("branch", branch),
            ("folder", folder),
            ("index", self.session(check_index)),
            ("history", self.check_history()),
            ("hooks", self.check_hooks()),
            ("remote", self.check_remote()),
            ("locks", locks),
        ];
        // The findings say the same.
        self.take_warnings();
        checks
            .into_iter()
            .map(|(check, outcome)| Finding {
                check,
                has_mended: check == "branch" && !mended.is_empty(),
                outcome: outcome.map_err(|problem| self.with_steps(problem)),
            })
            .collect()
    }

    /// Other commands send the reader here, which must not happen again.
    fn with_steps(&self, problem: Error) -> Error {
        match problem.next_step() {
            Hint::Storage(StorageHint::CheckRepository) => self
                .beyond_repair(problem.message)
                .with_hint_first("`git fsck` lists what is damaged. If nothing has a copy:"),
            Hint::Storage(StorageHint::CheckPath) => {
                problem.with_hint("Check the path, its permissions and free space.")
            }
            _ => problem,
        }
    }

    fn check_history(&self) -> Result<Error> {
        let verify = || {
            self.verify(VerifyOptions {
                resume: true,
                ..VerifyOptions::default()
            })
        };
        match verify() {
            Err(lost) if lost.code == Code::Git && self.fetch_again() => verify()?,
            verified => verified?,
        };
        fine("Every commit keeps the rules.")
    }

    fn check_locks(&self) -> Result<Error> {
        // While we hold our own lock, and have cleared up after any kill, a ref lock is not ours.
        let _lock = self.store.lock_to_write(WRITERS)?;
        let mut names = vec![
            self.store.branch_ref(),
            "packed-refs".to_owned(),
            "reftable/tables.list".to_owned(),
        ];
        // A remote that cannot be used is the finding of its own check.
        if let Ok(Some(remote)) = Remote::usual(&self.store) {
            names.push(remote.tracking_ref());
        }

        match names
            .iter()
            .map(|name| self.store.ref_lock(name))
            .find(|path| path.exists())
        {
            Some(path) => Err(Error::notice(
                format!("{} exists.", path.display()),
                "If no git process is running, delete that file.",
            )),
            None => fine("None is left over."),
        }
    }

    fn check_hooks(&self) -> Result<Error> {
        let status = hooks::status(&self.store);
        let missing: Vec<_> = status
            .hooks
            .iter()
            .filter(|hook| !hook.installed)
            .map(|hook| hook.name)
            .collect();
        if !missing.is_empty() {
            let hint = status
                .instructions
                .map_or(WorkspaceHint::InstallHooks.into(), Hint::from);
            return Err(Error::notice(
                format!("Git does not run our {} hook.", missing.join(", ")),
                hint,
            ));
        }
        if !status.on_path {
            return Err(Error::notice(
                "The hooks cannot find git-runnrr, so they check nothing.",
                "Put git-runnrr on PATH.",
            ));
        }
        fine("All are installed.")
    }

    fn check_remote(&self) -> Result<Error> {
        let Some(remote) = Remote::usual(&self.store)? else {
            return fine("There is none, so the workspace stays here.");
        };
        let name = &remote.name;
        if !remote.probe()? {
            return Ok(Error::notice(
                format!("'{name}' answers, and has no workspace yet."),
                WorkspaceHint::Publish,
            ));
        }
        let Some(tip) = self.store.tip()? else {
            return Ok(Error::notice(
                format!("'{name}' has a workspace."),
                WorkspaceHint::JoinRemote,
            ));
        };
        let (ahead, behind) = remote.distance(tip, remote.last_seen()?)?;
        fine(format!(
            "'{name}' answers. When last seen we were {ahead} ahead and {behind} behind."
        ))
    }
}

fn check_branch(session: &mut Session) -> Result<Error> {
    session.mode = Mode::Passive;
    let tip = session.existing_tip()?;
    session.catalog.settings()?.ensure_writable()?;
    session.store.ensure_not_checked_out()?;
    session.store.committer()?;

    let clashes = StoredClash::all(session.catalog.snapshot)?.len();
    if clashes > 0 {
        let message = format!(
            "{} from a merge await a decision.",
            counted(clashes, "value")
        );
        return Err(Error::notice(message, WorkspaceHint::Resolve));
    }
    fine(format!(
        "'{}' is at {}.",
        session.store.branch(),
        tip.to_hex_with_len(8)
    ))
}

fn check_folder(session: &mut Session) -> Result<Error> {
    session.existing_tip()?;
    if session.store.work_dir().is_some() && folder::is_tracked(session.store)? {
        return Err(super::setup::tracked_folder());
    }
    session.look(Scope::All)?;
    session.refresh()?;

    if let Some(cause) = session.held.values().flatten().next() {
        return Err(cause.clone());
    }
    fine(if session.folder.is_some() {
        ".runnrr/ matches the branch."
    } else {
        "A bare repository has none."
    })
}

fn check_index(session: &mut Session) -> Result<Error> {
    session.mode = Mode::Passive;
    let checked = || Ok(session.index()?.is_sound()? && session.bare_history()?.is_sound()?);
    let is_sound = checked().or_else(|error: Error| match error.code {
        Code::Index => Ok(false),
        _ => Err(error),
    })?;
    if !is_sound {
        session.drop_index();
    }
    if let Some(unreadable) = session.index()?.unreadable()?.into_iter().next() {
        return Err(unreadable);
    }
    fine(if is_sound {
        "It is sound and up to date."
    } else {
        "It was damaged, and has been rebuilt."
    })
}
