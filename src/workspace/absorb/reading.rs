//! Working out what a hand edit asks for, merged with what happened meanwhile.

use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Entity, Fields, Id, Key, Settings, Status, layout, markdown};
use crate::git::File;
use crate::rules::merge::{self, Twins};
use crate::rules::{self, World};
use crate::workspace::catalog::Catalog;
use crate::workspace::folder::{Copy, Edit};
use crate::workspace::journal::{self, op};
use crate::workspace::session::{Mode, Saver, Session};

/// What an edit asks the branch to hold.
pub(super) enum Content {
    /// `typed` is the file as it stands, and `wanted` is that merged with what happened meanwhile.
    Entity {
        typed: Entity,
        wanted: Entity,
    },
    File(Vec<u8>),
}

pub(super) enum Reading {
    Unchanged,
    Changed(Content),
    /// Why the edit cannot be recorded.
    Refused(Error),
}

impl Session<'_> {
    /// An error is the store's, and no fault of the edit.
    pub(super) fn read_edit(&self, edit: &Edit) -> Result<Reading> {
        match edit.key.id() {
            Some(id) => self.read_entity(id, edit),
            None => self.read_file(edit),
        }
    }

    fn read_file(&self, edit: &Edit) -> Result<Reading> {
        let current = self.catalog.file(&edit.key)?;
        let Some(copy) = fresh(edit, &current).next() else {
            return Ok(Reading::Unchanged);
        };

        let base = self.text_of(edit.shown.as_ref())?;
        let theirs = self.text_of(current.as_ref())?;
        let has_changed_meanwhile = current.is_some() && current != edit.shown;
        let meanwhile = if has_changed_meanwhile {
            Some((base.as_str(), theirs.as_str()))
        } else {
            None
        };
        Ok(match self.wanted_text(&edit.key, copy, meanwhile) {
            Ok(text) => Reading::Changed(Content::File(text.into_bytes())),
            Err(cause) => Reading::Refused(cause.in_file(edit.key.to_string())),
        })
    }

    /// Empty if there is no file.
    fn text_of(&self, file: Option<&File>) -> Result<String> {
        let Some(file) = file else {
            return Ok(String::new());
        };
        Ok(String::from_utf8_lossy(&self.store.read(file.blob)?).into_owned())
    }

    /// `meanwhile` is the text that was shown and the one on the branch now, if they differ.
    fn wanted_text(
        &self,
        key: &Key,
        copy: &Copy,
        meanwhile: Option<(&str, &str)>,
    ) -> Result<String> {
        let (bytes, _) = copy.content.as_ref().map_err(Clone::clone)?;
        let typed = markdown::plain_text(bytes)?;
        let (merged, clashed) = match meanwhile {
            Some((base, theirs)) => merge::lines(base, typed, theirs),
            None => (typed.to_owned(), false),
        };
        if clashed {
            return Err(conflict(key, "the same lines"));
        }

        if key.to_string() == layout::SETTINGS {
            self.ensure_settings_may_become(&Settings::parse(merged.as_bytes())?)?;
        }
        Ok(merged)
    }

    fn ensure_settings_may_become(&self, typed: &Settings) -> Result<()> {
        let current = self.settings();
        if typed.format != current.format {
            return Err(Error::unreadable(
                1,
                "`format` is changed only by git-runnrr itself.",
            ));
        }
        // Once there is a policy, changing it is a decision like any other.
        if current.policy.is_none() && typed.policy.is_some() && self.saver != Saver::Person {
            let message = "A new policy is recorded only when a person saves it.";
            let hint = LandingHint::SaveDecision {
                key: layout::SETTINGS.to_owned(),
            };
            return Err(Error::new(Code::Denied, message, hint).in_file(layout::SETTINGS));
        }
        Ok(())
    }

    fn read_entity(&self, id: Id, edit: &Edit) -> Result<Reading> {
        let file = self.catalog.file(&edit.key)?;
        let read = |file: &Option<File>| match file {
            Some(file) => self.catalog.read_if_valid(file),
            None => Ok(None),
        };
        let mut current = read(&file)?;
        let shown = read(&edit.shown)?;

        let is_missing = edit.copies.is_empty() && edit.shown.is_some();
        if is_missing
            && self.mode == Mode::Guarding
            && let Some(entity) = &current
            && entity.is_frozen()
        {
            return Ok(Reading::Refused(rules::deleted(entity)));
        }

        let home = shown.as_ref().or(current.as_ref()).and_then(Entity::status);
        let mut reading = Reading::Unchanged;
        for copy in fresh(edit, &file) {
            let typed = match parse(copy) {
                Ok(typed) => typed,
                Err(cause) => return Ok(Reading::Refused(cause)),
            };
            let base = match &shown {
                Some(shown) if shown.updated_at() == typed.updated_at() => Some(shown.clone()),
                _ if current.is_none() => None,
                _ => self.version_behind(&typed)?.or(shown.clone()),
            };
            match wanted(id, base.as_ref(), typed, current.as_ref(), home) {
                Ok((typed, wanted)) => {
                    current = Some(wanted.clone());
                    reading = Reading::Changed(Content::Entity { typed, wanted });
                }
                Err(cause) => return Ok(Reading::Refused(cause)),
            }
        }
        Ok(reading)
    }

    /// The newest version on the branch that bears the file's `updated_at`: the one that its editor
    /// had loaded.
    pub(super) fn version_behind(&self, typed: &Entity) -> Result<Option<Entity>> {
        let id = typed.id();
        let stamp = typed.updated_at();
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
        let is_undated = stamp.is_none() && typed.created_at().is_none();
        if is_undated
            && let Some((commit, version)) = oldest
            && self.store.commit(commit)?.message.get(journal::OP) == Some(op::EDIT)
        {
            return Ok(version);
        }
        Ok(None)
    }
}

fn parse(copy: &Copy) -> Result<Entity> {
    let (bytes, _) = copy.content.as_ref().map_err(Clone::clone)?;
    Entity::parse(&copy.path, bytes)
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
    let Some(folder) = typed.status() else {
        return Ok(None);
    };
    let fields = Fields(typed.doc());
    let key: Option<Status> = fields.parsed("status")?;
    let Some(base) = base else {
        return Ok(Some(folder));
    };

    // An editor that followed our move saves its old text there, and has moved nothing itself.
    let followed_our_move = home == Some(folder) && key != home;
    let folder = if followed_our_move {
        base.status().unwrap_or(folder)
    } else {
        folder
    };

    // A `status` that could not be read before counts as changed.
    let key_before: Option<Status> = Fields(base.doc()).parsed("status").unwrap_or(None);
    match key {
        Some(key) if key == folder || Some(key) == key_before => Ok(Some(folder)),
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
