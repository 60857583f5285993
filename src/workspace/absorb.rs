//! Recording hand edits: working out what each one asks for, judging them, and holding back those
//! that cannot stand.

use super::session::{Mode, Session};
use crate::error::{Code, Error, Hint, Result, WorkspaceHint};
use crate::format::markdown;
use crate::format::{Entity, Fields, Id, Key, Settings, Status, layout};
use crate::git::{File, Message};
use crate::rules::merge::{self, Twins};
use crate::rules::{self, Change, Intent, World};
use crate::workspace::catalog::Catalog;
use crate::workspace::draft::Draft;
use crate::workspace::folder::{Copy, Edit, Scope, Suspects};
use crate::workspace::journal;

const OP: &str = "edit";

/// What an edit asks the branch to hold.
enum Wish {
    /// `typed` is the file as it stands, and `wanted` is that merged with what happened meanwhile.
    Entity {
        typed: Entity,
        wanted: Entity,
    },
    File(Vec<u8>),
}

/// The outer error is the store's; the inner one is why the edit cannot be recorded.
type Reading = Result<Result<Option<Wish>>>;

impl<'a> Session<'a> {
    pub fn look(&mut self, scope: Scope) -> Result<()> {
        self.look_with(scope, None)
    }

    pub fn look_with(&mut self, scope: Scope, reason: Option<&str>) -> Result<()> {
        let Some(folder) = self.folder.as_ref().filter(|_| self.looked < Some(scope)) else {
            return Ok(());
        };
        self.looked = Some(scope);
        self.absorb(folder.scan(scope)?, reason)?;
        self.warn_of_strays()
    }

    /// Records the suspects' edits, and any that were held before, as one commit.
    pub fn absorb(&mut self, mut suspects: Suspects, reason: Option<&str>) -> Result<()> {
        let Some(folder) = self.folder.as_mut().filter(|_| self.mode != Mode::Passive) else {
            return Ok(());
        };
        for (key, paths) in folder.held() {
            suspects.entry(key).or_default().extend(paths);
        }
        // A stale copy at an unusual path is found only by a scan, which may come after the key was
        // first read.
        suspects.retain(|key, paths| {
            self.examined.insert(key.clone()) || !(paths.is_empty() || self.held.contains_key(key))
        });
        let edits = folder.inspect(suspects)?;
        self.record(edits, reason)
    }

    pub fn record(&mut self, edits: Vec<Edit>, reason: Option<&str>) -> Result<()> {
        let mut wishes = Vec::new();
        for edit in self.without_leftovers(edits)? {
            match edit
                .key
                .id()
                .map_or_else(|| self.read_file(&edit), |id| self.read_entity(id, &edit))?
            {
                Ok(Some(wish)) => wishes.push((edit, wish)),
                Ok(None) => self.accept(&edit),
                Err(cause) => self.hold(&edit, vec![cause]),
            }
        }
        let intent = Intent {
            has_reason: reason.is_some(),
            ..Intent::default()
        };
        // Holding one edit back can change the verdict on another.
        while !wishes.is_empty() {
            let (draft, objections) = self.try_together(&wishes, intent)?;
            if objections.iter().all(Vec::is_empty) {
                return self.publish(
                    &draft,
                    wishes.into_iter().map(|(edit, _)| edit).collect(),
                    reason,
                );
            }
            for ((edit, wish), causes) in std::mem::take(&mut wishes).into_iter().zip(objections) {
                if causes.is_empty() {
                    wishes.push((edit, wish))
                } else {
                    self.hold(&edit, causes)
                }
            }
        }
        Ok(())
    }

    /// The draft of all the wishes, and the objections to each.
    fn try_together(
        &self,
        wishes: &[(Edit, Wish)],
        intent: Intent,
    ) -> Result<(Draft<'a>, Vec<Vec<Error>>)> {
        let (mut draft, mut objections) = (self.draft(), Vec::new());
        for (edit, wish) in wishes {
            objections.push(Vec::from_iter(match wish {
                Wish::File(bytes) => {
                    draft.set_file(&edit.key.to_string(), Some(bytes.clone()));
                    None
                }
                Wish::Entity { typed, wanted } => {
                    draft.put(wanted.clone(), typed.doc() == wanted.doc()).err()
                }
            }));
        }
        let mut violations = self.violations(&draft, intent)?;
        for ((_, wish), causes) in wishes.iter().zip(&mut objections) {
            let Wish::Entity { typed, wanted } = wish else {
                continue;
            };
            let before = self.catalog.find(typed.id())?;
            let mut broken = violations.remove(&typed.id()).unwrap_or_default();
            if let (Some(ticket), Some(target)) =
                (before.as_ref().and_then(Entity::ticket), wanted.status())
                && ticket.status != target
                && !intent.has_reason
            {
                broken.extend(
                    rules::claim::check(ticket, target, &draft.writer.agent, draft.writer.now)
                        .err(),
                );
            }
            if !broken.is_empty() {
                // Bookkeeping shifts lines, and people need those of the file in front of them.
                let as_typed = rules::judge_new(
                    &Change {
                        before,
                        after: Some(typed.clone()),
                    },
                    intent,
                    draft.writer.version,
                    &draft,
                )?;
                let line = |code| {
                    as_typed
                        .iter()
                        .find(|same| same.code == code)
                        .and_then(|same| same.line)
                };
                causes.extend(broken.into_iter().map(|error| Error {
                    line: line(error.code).or(error.line),
                    ..error
                }));
            }
        }
        Ok((draft, objections))
    }

    /// The draft of an edit that comes from no file, judged as one in the folder would be.
    pub fn judge_edit(&self, typed: Entity, wanted: Entity, intent: Intent) -> Result<Draft<'a>> {
        let edit = Edit {
            key: Key::Entity(typed.id()),
            shown: None,
            copies: Vec::new(),
        };
        let (draft, objections) =
            self.try_together(&[(edit, Wish::Entity { typed, wanted })], intent)?;
        objections
            .into_iter()
            .flatten()
            .next()
            .map_or(Ok(draft), Err)
    }

    fn publish(&mut self, draft: &Draft, edits: Vec<Edit>, reason: Option<&str>) -> Result<()> {
        let message = journal::with_reason(describe(draft, &edits), reason);
        let written = self.write_commit(draft, message);
        match written.and_then(|commit| commit.map(|commit| self.advance(commit)).transpose()) {
            Ok(commit) => {
                draft
                    .changes()
                    .filter_map(|(_, change)| change.after.as_ref())
                    .for_each(|entity| self.advise(entity));
                edits.iter().for_each(|edit| self.accept(edit));
                self.recorded.extend(
                    edits
                        .into_iter()
                        .filter(|_| commit.is_some())
                        .map(|edit| edit.key),
                );
            }
            Err(error) if self.has_lost_race() => return Err(error),
            Err(error) => edits
                .iter()
                .for_each(|edit| self.hold(edit, vec![error.clone()])),
        }
        Ok(())
    }

    /// Warns of what is allowed but was hardly meant.
    pub fn advise(&self, written: &Entity) {
        for warning in written
            .ticket()
            .map(rules::advice::about)
            .unwrap_or_default()
        {
            self.warn(warning);
        }
    }

    /// Why an edit is held, for a caller who will tell of it. The session then does not warn of it
    /// as well.
    pub fn take_causes(&mut self, key: &Key) -> Vec<Error> {
        self.held
            .get_mut(key)
            .map(std::mem::take)
            .unwrap_or_default()
    }

    fn accept(&mut self, edit: &Edit) {
        self.held.remove(&edit.key);
        self.folder
            .iter_mut()
            .for_each(|folder| folder.accept(edit));
    }

    fn hold(&mut self, edit: &Edit, causes: Vec<Error>) {
        let changed = edit
            .copies
            .iter()
            .find(|copy| copy.file().is_none() || copy.file() != edit.shown.as_ref());
        let explained = |cause: Error| {
            let is_a_copy = edit
                .copies
                .iter()
                .any(|copy| Some(&copy.path) == cause.path.as_ref());
            let path = changed
                .filter(|_| !is_a_copy)
                .map(|copy| copy.path.clone())
                .or(cause.path.clone());
            let hint = way_out(&edit.key, &cause);
            Error {
                path,
                ..cause.with_hint(hint)
            }
        };
        self.held.insert(
            edit.key.clone(),
            causes.into_iter().map(explained).collect(),
        );
        self.folder.iter_mut().for_each(|folder| folder.hold(edit));
    }

    /// In a folder whose past we do not know, a file that is not provably an edit is moved to a
    /// safe place.
    fn without_leftovers(&self, mut edits: Vec<Edit>) -> Result<Vec<Edit>> {
        let Some(folder) = self.folder.as_ref().filter(|folder| folder.is_new()) else {
            return Ok(edits);
        };
        let mut kept = Vec::new();
        for edit in &mut edits {
            let Some(current) = self.catalog.file(&edit.key)? else {
                continue;
            };
            for copy in std::mem::take(&mut edit.copies) {
                if self.is_leftover(&copy, &current)? {
                    kept.push(folder.set_aside(&copy.path)?);
                } else {
                    edit.copies.push(copy);
                }
            }
        }
        if let Some(place) = kept.first().and_then(|file| file.parent()) {
            let message = format!(
                "{} file(s) in .runnrr/ differed from the branch and were replaced.",
                kept.len()
            );
            self.warn(Error::notice(
                message,
                format!("The old ones are kept in {}.", place.display()),
            ));
        }
        Ok(edits)
    }

    fn is_leftover(&self, copy: &Copy, current: &File) -> Result<bool> {
        let Ok((bytes, file)) = &copy.content else {
            return Ok(false);
        };
        Ok(file != current
            && (self.store.has(file.blob)
                || match Entity::parse(&copy.path, bytes) {
                    Ok(typed) => self.version_behind(&typed)?.is_none(),
                    Err(_) => layout::id_at(&copy.path).is_none(),
                }))
    }

    fn read_file(&self, edit: &Edit) -> Reading {
        let (path, current) = (edit.key.to_string(), self.catalog.file(&edit.key)?);
        let Some(copy) = fresh(edit, &current).next() else {
            return Ok(Ok(None));
        };
        let text = |file: &Option<File>| -> Result<String> {
            let bytes = file
                .as_ref()
                .map(|file| self.store.read(file.blob))
                .transpose()?;
            Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
        };
        let (base, theirs) = (text(&edit.shown)?, text(&current)?);
        let wish = || {
            let typed = markdown::plain_text(&copy.content.as_ref().map_err(Clone::clone)?.0)?;
            let is_direct = current.is_none() || current == edit.shown;
            let (merged, clashed) = if is_direct {
                (typed.to_owned(), false)
            } else {
                merge::lines(&base, typed, &theirs)
            };
            if clashed {
                return Err(conflict(&edit.key, "the same lines"));
            }
            if path == layout::SETTINGS
                && Settings::parse(merged.as_bytes())?.format != self.settings().format
            {
                return Err(Error::unreadable(
                    1,
                    "`format` is changed only by git-runnrr itself.",
                ));
            }
            Ok(Some(Wish::File(merged.into_bytes())))
        };
        Ok(wish().map_err(|error| error.in_file(&path)))
    }

    fn read_entity(&self, id: Id, edit: &Edit) -> Reading {
        let file = self.catalog.file(&edit.key)?;
        let parse = |file: &Option<File>| -> Result<Option<Entity>> {
            Ok(file
                .as_ref()
                .map(|file| self.catalog.parse(file))
                .transpose()?
                .and_then(Result::ok))
        };
        let (mut current, shown, mut wish) = (parse(&file)?, parse(&edit.shown)?, None);
        let is_missing =
            edit.copies.is_empty() && edit.shown.is_some() && self.mode == Mode::Guarding;
        if let Some(entity) = current
            .as_ref()
            .filter(|entity| is_missing && entity.adr().is_some_and(|adr| adr.is_frozen()))
        {
            return Ok(Err(rules::deleted(entity)));
        }
        let home = shown.as_ref().or(current.as_ref()).and_then(Entity::status);
        for copy in fresh(edit, &file) {
            let typed = match copy
                .content
                .clone()
                .and_then(|(bytes, _)| Entity::parse(&copy.path, &bytes))
            {
                Ok(typed) => typed,
                Err(cause) => return Ok(Err(cause)),
            };
            let base = match &shown {
                Some(shown) if shown.updated_at() == typed.updated_at() => Some(shown.clone()),
                _ if current.is_none() => None,
                _ => self.version_behind(&typed)?.or(shown.clone()),
            };
            match wanted(id, base.as_ref(), typed, current.as_ref(), home) {
                Ok((typed, wanted)) => {
                    current = Some(wanted.clone());
                    wish = Some(Wish::Entity { typed, wanted });
                }
                Err(cause) => return Ok(Err(cause)),
            }
        }
        Ok(Ok(wish))
    }

    /// The newest version on the branch that bears the file's `updated_at`: the one that its editor
    /// had loaded.
    fn version_behind(&self, typed: &Entity) -> Result<Option<Entity>> {
        let (id, stamp) = (typed.id(), typed.updated_at());
        match self.catalog.find(id)? {
            Some(current) if current.updated_at() == stamp => return Ok(Some(current)),
            Some(current) if current.updated_at() < stamp => return Ok(None),
            _ => {}
        }
        let mut oldest = None;
        for commit in self.history()?.commits(Some(&Key::Entity(id)))? {
            let version = Catalog::new(self.store.snapshot_at(Some(commit))?).find(id)?;
            if version
                .as_ref()
                .is_some_and(|version| version.updated_at() == stamp)
            {
                return Ok(version);
            }
            oldest = Some((commit, version));
        }
        // The editor in which a file was first written has never seen the dates that we added.
        match oldest.filter(|_| stamp.is_none() && typed.created_at().is_none()) {
            Some((commit, version))
                if self.store.commit(commit)?.message.get(journal::OP) == Some(OP) =>
            {
                Ok(version)
            }
            _ => Ok(None),
        }
    }
}

/// The copies that are neither what was shown nor what the branch has now.
fn fresh<'e>(edit: &'e Edit, current: &'e Option<File>) -> impl Iterator<Item = &'e Copy> {
    let is_known =
        move |file: &File| Some(file) == edit.shown.as_ref() || Some(file) == current.as_ref();
    edit.copies
        .iter()
        .filter(move |copy| !copy.file().is_some_and(is_known))
}

/// The typed entity in the status that it asks for, and that merged with the current version.
fn wanted(
    id: Id,
    base: Option<&Entity>,
    typed: Entity,
    current: Option<&Entity>,
    home: Option<Status>,
) -> Result<(Entity, Entity)> {
    let status = asked_status(base, &typed, home).map_err(|error| error.in_file(typed.path()))?;
    let typed = if status == typed.status() {
        typed
    } else {
        Entity::placed(id, status, typed.doc().clone())?
    };
    let Some(current) = current.filter(|current| base != Some(current)) else {
        return Ok((typed.clone(), typed));
    };
    if base.is_none() {
        let message = format!("{id} is already the id of '{}'.", current.title());
        return Err(Error::new(
            Code::DuplicateId,
            message,
            "Give the file and its `id` a free number.",
        ));
    }
    let merged = merge::entity(base, &typed, current, Twins::Same)?;
    match merged.clashes.first() {
        Some(_) if current.adr().is_some_and(|adr| adr.is_frozen()) => Ok((typed.clone(), typed)),
        Some(clash) => Err(conflict(
            &Key::Entity(id),
            &format!("its {}", clash.field.name()),
        )),
        None => Ok((typed, Entity::placed(id, merged.status, merged.doc)?)),
    }
}

/// Moving the file and changing its `status` both ask for a transition. `home` is the folder in
/// which we put the file.
fn asked_status(
    base: Option<&Entity>,
    typed: &Entity,
    home: Option<Status>,
) -> Result<Option<Status>> {
    let (Some(folder), fields) = (typed.status(), Fields(typed.doc())) else {
        return Ok(None);
    };
    let key: Option<Status> = fields.parsed("status")?;
    let Some(base) = base else {
        return Ok(Some(folder));
    };
    // An editor that followed our move saves its old text there, and has moved nothing itself.
    let folder = base
        .status()
        .filter(|_| home == Some(folder) && key != home)
        .unwrap_or(folder);
    match key.filter(|key| {
        *key != folder && Fields(base.doc()).parsed("status").ok() != Some(Some(*key))
    }) {
        Some(key) if base.status() == Some(folder) => Ok(Some(key)),
        Some(key) => Err(fields.error(
            "status",
            &format!("the file was moved to {folder} but says {key}."),
        )),
        None => Ok(Some(folder)),
    }
}

fn conflict(key: &Key, what: &str) -> Error {
    let message = format!("Someone else changed {what} in {key} while you were editing.");
    Error::new(
        Code::EditConflict,
        message,
        "Make your change again on the new version.",
    )
}

/// While an edit is held, commands on its entity refuse, so a rule's usual hint has to come second.
fn way_out(key: &Key, cause: &Error) -> Hint {
    let key = key.to_string();
    match cause.code {
        Code::ReasonRequired | Code::Blocked | Code::AlreadyClaimed | Code::ClaimLapsed => {
            WorkspaceHint::SaveOrRestore { key }.into()
        }
        Code::Unproven => Hint::from(WorkspaceHint::Restore { key }).and(cause.next_step()),
        Code::IncompleteCriteria => WorkspaceHint::TickOrRestore { key }.into(),
        Code::AdrFrozen | Code::InvalidTransition | Code::EditConflict | Code::DependencyCycle => {
            Hint::from(WorkspaceHint::RestoreAndKeepCopy { key }).and(cause.next_step())
        }
        _ => cause
            .next_step()
            .and(WorkspaceHint::UnrecordedUntilThen { key }),
    }
}

fn describe(draft: &Draft, edits: &[Edit]) -> Message {
    let [edit] = edits else {
        return journal::message(OP, &format!("{} files edited by hand", edits.len()));
    };
    match draft.changes().find(|(id, _)| edit.key.id() == Some(*id)) {
        Some((
            id,
            Change {
                before,
                after: Some(after),
            },
        )) => {
            let event = match (before.as_ref().map(Entity::status), after.status()) {
                (None, _) => "created by hand".to_owned(),
                (Some(Some(from)), Some(to)) if from != to => format!("{from} -> {to}"),
                _ => "edited".to_owned(),
            };
            journal::about(OP, id, &event, after.title())
        }
        _ => journal::message(OP, &format!("{}: edited", edit.key)),
    }
}
