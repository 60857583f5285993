//! The changes that one commit is to make, held in memory until they have been judged.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::format::markdown::size::{BOOKKEEPING_BYTES, file_limit};
use crate::format::markdown::{Document, LogEntry, too_large};
use crate::format::{AdrStatus, Entity, Id, Key, Status};
use crate::git::Snapshot;
use crate::rules::bookkeeping::{self, Writer};
use crate::rules::{Change, World};
use crate::workspace::catalog::Catalog;

pub struct Draft<'a> {
    base: Catalog<'a>,
    pub writer: Writer,
    changes: BTreeMap<Id, Change>,
    /// Other files, and the old paths of entities. `None` removes.
    files: BTreeMap<String, Option<Vec<u8>>>,
}

impl<'a> Draft<'a> {
    pub fn new(base: Catalog<'a>, writer: Writer) -> Self {
        Self {
            base,
            writer,
            changes: BTreeMap::new(),
            files: BTreeMap::new(),
        }
    }

    pub fn get(&self, id: Id) -> Result<Entity> {
        match self.changes.get(&id) {
            Some(change) => change
                .after
                .clone()
                .ok_or_else(|| id.kind.not_found(&id.to_string())),
            None => self.base.get(id),
        }
    }

    pub fn entry(&self, message: &str) -> LogEntry {
        LogEntry::new(self.writer.now.precise(), Some(&self.writer.agent), message)
    }

    /// Adds an entity whose id is known to be free.
    pub fn create(&mut self, new: Entity) -> Result<Entity> {
        let new = bookkeeping::settled(None, new, &self.writer, false)?;
        self.import(new.clone())?;
        Ok(new)
    }

    /// Adds an entity whose id is known to be free, exactly as it is.
    pub fn import(&mut self, new: Entity) -> Result<()> {
        self.changes.insert(
            new.id(),
            Change {
                before: None,
                after: None,
            },
        );
        self.place(new)
    }

    pub fn edit(
        &mut self,
        id: Id,
        edit: impl FnOnce(&mut Document) -> Result<()>,
    ) -> Result<Entity> {
        self.shift(id, None, edit)
    }

    /// Edits an entity, and moves it if it is a ticket and a status is given.
    pub fn shift(
        &mut self,
        id: Id,
        status: Option<Status>,
        edit: impl FnOnce(&mut Document) -> Result<()>,
    ) -> Result<Entity> {
        let old = self.get(id)?;
        let mut doc = old.doc().clone();
        edit(&mut doc).map_err(|error| error.in_file(old.path()))?;
        self.put(Entity::placed(id, status.or(old.status()), doc)?, false)
    }

    /// Takes a new version of an entity, with its bookkeeping and what follows from it.
    pub fn put(&mut self, new: Entity, is_as_typed: bool) -> Result<Entity> {
        let before = self.change(new.id())?.before.clone();
        let new = bookkeeping::settled(before.as_ref(), new, &self.writer, is_as_typed)?;
        let id = new.id();
        self.place(new)?;
        let new = self.get(id)?;
        let succession = |entity: &Entity| {
            let adr = entity
                .adr()
                .filter(|adr| adr.status == AdrStatus::Accepted)?;
            Id::parse(adr.supersedes.as_deref()?).filter(|old| *old != adr.id)
        };
        if let Some(old) =
            succession(&new).filter(|old| before.as_ref().and_then(succession) != Some(*old))
        {
            self.retire(old, new.id())?;
        }
        Ok(new)
    }

    /// Marks an ADR as superseded, unless it is already.
    pub fn retire(&mut self, old: Id, successor: Id) -> Result<()> {
        if self
            .find(old)?
            .as_ref()
            .and_then(Entity::adr)
            .is_some_and(|adr| adr.superseded_by.is_none())
        {
            let keys = [
                ("status", Some(AdrStatus::Superseded.into())),
                ("superseded_by", Some(successor.into())),
            ];
            self.edit(old, |doc| doc.set_keys(&keys))?;
        }
        Ok(())
    }

    /// Takes a new version of an entity as it is. Past the limit of size, only bookkeeping fits.
    pub fn place(&mut self, mut new: Entity) -> Result<()> {
        let id = new.id();
        let change = self.change(id)?;
        if new.doc().size() > file_limit() {
            let mut doc = new.doc().clone();
            let is_small_step = change
                .before
                .as_ref()
                .is_some_and(|before| doc.size() <= before.doc().size() + BOOKKEEPING_BYTES);
            if !is_small_step || !doc.allow_its_size()? {
                return Err(over_the_limit(id));
            }
            new = Entity::read(new.path(), doc)?;
        }
        change.after = Some(new);
        Ok(())
    }

    /// For a write that only adds someone's text, and so is no bookkeeping however short it is.
    pub fn ensure_room_for_text(&self) -> Result<()> {
        let size = |entity: &Option<Entity>| entity.as_ref().map_or(0, |it| it.doc().size());
        for (id, change) in self.changes() {
            if size(&change.after) > file_limit().max(size(&change.before)) {
                return Err(over_the_limit(id));
            }
        }
        Ok(())
    }

    fn change(&mut self, id: Id) -> Result<&mut Change> {
        let mut before = None;
        if !self.changes.contains_key(&id)
            && let Some(file) = self.base.file(&Key::Entity(id))?
        {
            before = self.base.read_if_valid(&file)?;
            for old in self.base.usual_files(id)?.into_iter().chain([file]) {
                self.files.entry(old.path).or_default();
            }
        }
        Ok(self.changes.entry(id).or_insert_with(|| Change {
            after: before.clone(),
            before,
        }))
    }

    /// Writes a file that is no entity, or removes any file.
    pub fn set_file(&mut self, path: &str, content: Option<Vec<u8>>) {
        self.files.insert(path.to_owned(), content);
    }

    /// The files that are no entities, and the old paths of entities. `None` removes.
    pub fn files(&self) -> impl Iterator<Item = (&str, Option<&[u8]>)> {
        self.files
            .iter()
            .map(|(path, content)| (path.as_str(), content.as_deref()))
    }

    /// The entities that differ from the base.
    pub fn changes(&self) -> impl Iterator<Item = (Id, &Change)> {
        self.changes
            .iter()
            .filter(|(_, change)| change.before != change.after)
            .map(|(id, change)| (*id, change))
    }

    pub fn snapshot(&self) -> Result<Snapshot<'a>> {
        let store = self.base.snapshot.store;
        let entities = self
            .changes
            .values()
            .filter_map(|change| change.after.as_ref());
        let entities = entities.map(|entity| {
            (
                entity.path().to_owned(),
                Some(entity.doc().to_string().into_bytes()),
            )
        });
        let mut edits = BTreeMap::new();
        for (path, content) in self.files.clone().into_iter().chain(entities) {
            let blob = match content {
                Some(bytes) => Some(store.add_blob(bytes)?),
                None => None,
            };
            edits.insert(path, blob);
        }
        self.base.snapshot.edited(&edits)
    }
}

impl World for Draft<'_> {
    fn find(&self, id: Id) -> Result<Option<Entity>> {
        self.changes
            .get(&id)
            .map_or_else(|| self.base.find(id), |change| Ok(change.after.clone()))
    }
}

fn over_the_limit(id: Id) -> Error {
    Error {
        message: format!("{id} would be over the limit of 1 MiB."),
        line: None,
        ..too_large()
    }
}
