//! What git's hooks ask. Each answers with its objections; git goes on if there are none.

use super::Workspace;
use super::session::{Mode, in_folder};
use super::verifying::local_arrivals;
use crate::error::{Code, Error, Result, WorkspaceHint};
use crate::format::{Id, Key, Kind, Status, Ticket};
use crate::git::{Message, ObjectId};
use crate::rules::{self, World};
use crate::workspace::audit::{self, Arrivals};
use crate::workspace::folder::{self, Scope};
use crate::workspace::sync::Remote;

/// One line of what git tells the pre-push and pre-receive hooks. `None` is a ref that does not
/// exist.
#[derive(Debug)]
pub struct RefUpdate {
    /// The ref's names, here and on the other side.
    pub names: Vec<String>,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

impl Workspace {
    pub fn before_commit(&self) -> Result<Vec<Error>> {
        if self.store.tip()?.is_none() {
            return Ok(Vec::new());
        }
        let place = |path: &std::path::Path| path.canonicalize().ok();
        if self
            .store
            .checkout_of_branch()?
            .is_some_and(|checkout| place(&checkout) == self.store.work_dir().and_then(place))
        {
            return self.judge_staged();
        }
        if !folder::root(&self.store).is_some_and(|root| root.is_dir()) {
            return Ok(Vec::new());
        }
        self.session(|session| {
            session.mode = Mode::Guarding;
            session.look(Scope::Likely)?;
            let mut objections = Vec::new();
            for (key, causes) in session.held.clone() {
                let is_frozen = match key.id() {
                    Some(id) => session.catalog.find(id)?.is_some_and(|it| it.is_frozen()),
                    None => false,
                };
                let objects = |cause: &Error| match cause.code {
                    Code::IncompleteCriteria | Code::Unproven | Code::AdrFrozen => true,
                    Code::Unreadable | Code::DuplicateId => is_frozen,
                    _ => false,
                };
                if let Some(cause) = causes.into_iter().find(objects) {
                    objections.push(in_folder(cause));
                    session.take_causes(&key);
                }
            }
            Ok(objections)
        })
    }

    /// For someone who has checked out the branch itself.
    fn judge_staged(&self) -> Result<Vec<Error>> {
        let tree = self
            .store
            .git(["write-tree"])
            .with_staging_index()
            .text()?
            .parse()
            .map_err(Error::git)?;
        let parents: Vec<_> = self
            .store
            .tip()?
            .into_iter()
            .chain(self.store.resolve("MERGE_HEAD")?)
            .collect();
        let explained = |(_, error): (Key, Error)| {
            let correct =
                "Correct the file, or take the change back with `git restore --staged --worktree`.";
            error.with_hint_first(format!("{correct} On a code branch:"))
        };
        Ok(
            audit::judge_uncommitted(self.store.snapshot(tree), &parents, &Message::default())?
                .into_iter()
                .map(explained)
                .collect(),
        )
    }

    /// A commit may say `Closes: TICKET-001` only once that ticket's criteria are met.
    pub fn before_message(&self, message: &str) -> Result<Vec<Error>> {
        let above_diff = message
            .lines()
            .take_while(|line| !line.contains("------------------------ >8"));
        let closed = above_diff
            .filter_map(|line| line.split_once(':'))
            .filter(|(key, _)| key.trim().eq_ignore_ascii_case("closes"));
        let words =
            closed.flat_map(|(_, ids)| ids.split(|c: char| !c.is_alphanumeric() && c != '-'));
        let names: Vec<_> = words
            .filter(|word| Id::parse(word).is_some_and(|id| id.kind == Kind::Ticket))
            .collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        self.session(|session| {
            let mut objections = Vec::new();
            for name in &names {
                let found = session.resolve(name, Kind::Ticket).and_then(|id| {
                    session.absorb([(Key::Entity(id), Vec::new())].into(), None)?;
                    session.catalog.get(id)?.into_ticket()
                });
                let ticket = match found {
                    Ok(ticket) => ticket,
                    Err(error) => {
                        session.warn(error);
                        continue;
                    }
                };

                let closed = Ticket {
                    status: Status::Done,
                    ..ticket
                };
                if let Some(error) = rules::incomplete(&closed) {
                    let hint = error.next_step().and("Or leave out the `Closes:` line.");
                    let message =
                        format!("The commit closes {}, which has open criteria.", closed.id);
                    objections.push(in_folder(Error {
                        message,
                        ..error.in_file(closed.path).with_hint(hint)
                    }));
                }
            }
            Ok(objections)
        })
    }

    pub fn before_push(&self, updates: &[RefUpdate]) -> Result<()> {
        let published =
            Remote::usual(&self.store)?.map(|remote| format!("refs/heads/{}", remote.branch));
        let is_workspace = |update: &&RefUpdate| {
            update
                .names
                .iter()
                .any(|name| *name == self.store.branch_ref() || Some(name) == published.as_ref())
        };
        for update in updates.iter().filter(is_workspace) {
            self.judge_update(
                update,
                &local_arrivals(&self.store)?,
                WorkspaceHint::RepairAndPush,
            )?;
        }
        Ok(())
    }

    pub fn before_receive(&self, updates: &[RefUpdate]) -> Result<()> {
        for update in updates
            .iter()
            .filter(|update| update.names.contains(&self.store.branch_ref()))
        {
            let grows = match (update.old, update.new) {
                (Some(old), Some(new)) => self.store.is_ancestor(old, new)?,
                (old, _) => old.is_none(),
            };
            if !grows && self.store.flag("runnrr.allowRewrite") != Some(true) {
                let hint = WorkspaceHint::SyncOrAllowRewrite;
                return Err(Error::new(
                    Code::RuleBroken,
                    format!(
                        "The branch '{}' is never rewritten or deleted.",
                        self.store.branch()
                    ),
                    hint,
                ));
            }
            // A rewritten history has landings of long ago, on a target that may have been rewritten too.
            let arrivals = Arrivals {
                tip: update.new.filter(|_| grows),
                known: Vec::from_iter(update.old),
                is_on_server: true,
                pushed: updates
                    .iter()
                    .flat_map(|it| it.names.iter().cloned().zip(it.new))
                    .collect(),
            };
            self.judge_update(update, &arrivals, WorkspaceHint::SyncAndRepair)?;
        }
        Ok(())
    }

    fn judge_update(
        &self,
        update: &RefUpdate,
        arrivals: &Arrivals,
        hint: WorkspaceHint,
    ) -> Result<()> {
        let Some(new) = update.new else { return Ok(()) };
        if !super::session::is_workspace(self.store.snapshot_at(Some(new))?)?
            && update.old.is_none()
        {
            return Ok(());
        }
        let known = update
            .old
            .filter(|old| self.store.has(*old))
            .map(|old| format!("^{old}"));
        let commits = self
            .store
            .commits_in(known.into_iter().chain([new.to_string()]))?;
        audit::ensure_none(&audit::unrepaired(&self.store, &commits, arrivals)?, hint)
    }
}
