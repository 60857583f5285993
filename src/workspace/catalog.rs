//! The entities in one snapshot of the branch, found through its trees alone.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::error::{Code, Error, Result};
use crate::format::{Entity, Id, Key, Kind, Settings, ShortId, Status, layout, markdown};
use crate::git::{File, Snapshot, Store};
use crate::rules::World;

#[derive(Clone)]
pub struct Catalog<'a> {
    pub snapshot: Snapshot<'a>,
    /// Every entity's file. Built only for one that is not where we would put it.
    everything: Rc<OnceCell<BTreeMap<Id, File>>>,
}

/// One key's files in two snapshots. A side has more than one only if someone went around us.
#[derive(Clone, Debug, Default)]
pub struct Versions {
    pub before: Vec<File>,
    pub after: Vec<File>,
}

/// What differs between two snapshots, with an entity's move between folders as one change.
pub fn changes(from: Snapshot, to: Snapshot) -> Result<BTreeMap<Key, Versions>> {
    let mut changes: BTreeMap<Key, Versions> = BTreeMap::new();
    for difference in from.differences(to)? {
        let versions = changes.entry(Key::of(&difference.path)).or_default();
        let file = |blob| File {
            path: difference.path.clone(),
            blob,
        };
        versions.before.extend(difference.before.map(file));
        versions.after.extend(difference.after.map(file));
    }
    Ok(changes)
}

/// A ticket before and after a change that left it in place, both without the long stretch of log
/// that they share. `None` if there is none, or they cannot be read so.
pub fn abridged(store: &Store, versions: &Versions) -> Result<Option<[Entity; 2]>> {
    let ([before], [after]) = (&versions.before[..], &versions.after[..]) else {
        return Ok(None);
    };
    if before.path != after.path || layout::status_at(&after.path).is_none() {
        return Ok(None);
    }
    let new = store.read(after.blob)?;
    // One that is too large must be refused as it is.
    if new.len() < markdown::WORTH_CUTTING || markdown::decode(&new).is_err() {
        return Ok(None);
    }
    let old = store.read(before.blob)?;
    let Some(texts) =
        markdown::without_shared_log(&old, &new).filter(|_| markdown::decode(&old).is_ok())
    else {
        return Ok(None);
    };
    Ok(match texts.map(|text| Entity::parse(&after.path, &text)) {
        [Ok(before), Ok(after)] => Some([before, after]),
        _ => None,
    })
}

impl<'a> Catalog<'a> {
    pub fn new(snapshot: Snapshot<'a>) -> Self {
        Self {
            snapshot,
            everything: Rc::default(),
        }
    }

    fn everything(&self) -> Result<&BTreeMap<Id, File>> {
        if let Some(everything) = self.everything.get() {
            return Ok(everything);
        }
        let files = self
            .snapshot
            .files_under("")?
            .into_iter()
            .filter_map(|file| Some((layout::id_at(&file.path)?, file)));
        Ok(self.everything.get_or_init(|| files.collect()))
    }

    /// The entity's files in the places where we put it.
    pub fn usual_files(&self, id: Id) -> Result<Vec<File>> {
        let statuses = if id.kind == Kind::Ticket {
            Status::ALL.iter().copied().map(Some).collect()
        } else {
            vec![None]
        };
        statuses
            .into_iter()
            .filter_map(|status| self.snapshot.file(&layout::path_of(id, status)).transpose())
            .collect()
    }

    pub fn file(&self, key: &Key) -> Result<Option<File>> {
        match key {
            Key::File(path) => self.snapshot.file(path),
            Key::Entity(id) => match self.usual_files(*id)?.into_iter().next() {
                Some(file) => Ok(Some(file)),
                None => Ok(self.everything()?.get(id).cloned()),
            },
        }
    }

    pub fn read(&self, file: &File) -> Result<Entity> {
        Entity::parse(&file.path, &self.snapshot.store.read(file.blob)?)
    }

    /// `None` if the file is no valid entity, as after a commit that went around us. Reporting that
    /// is left to the index and the audit, so an error here is the store's.
    pub fn read_if_valid(&self, file: &File) -> Result<Option<Entity>> {
        let bytes = self.snapshot.store.read(file.blob)?;
        Ok(Entity::parse(&file.path, &bytes).ok())
    }

    /// `None` also for a version that plain git has made unreadable.
    pub fn find_if_valid(&self, id: Id) -> Result<Option<Entity>> {
        match self.file(&Key::Entity(id))? {
            Some(file) => self.read_if_valid(&file),
            None => Ok(None),
        }
    }

    pub fn get(&self, id: Id) -> Result<Entity> {
        let file = self
            .file(&Key::Entity(id))?
            .ok_or_else(|| id.kind.not_found(&id.to_string()))?;
        self.read(&file)
    }

    pub fn settings(&self) -> Result<Settings> {
        match self.snapshot.read(layout::SETTINGS)? {
            Some(bytes) => Settings::parse(&bytes),
            None => Ok(Settings::default()),
        }
    }

    /// The id that a short form stands for. A bare number is of the `usual` kind.
    pub fn resolve(&self, name: &str, usual: Kind) -> Result<Id> {
        let mut short = ShortId::parse(name).ok_or_else(|| usual.not_found(name))?;
        let kind = short.kind.unwrap_or(usual);

        let mut found = Vec::new();
        if let Some(number) = short.number {
            short.kind = Some(kind);
            for folder in layout::homes(kind, number) {
                let files = self
                    .snapshot
                    .files_in(&folder, &Id::new(kind, number).to_string())?;
                found.extend(
                    files
                        .iter()
                        .filter_map(|file| layout::id_at(&file.path))
                        .filter(|id| short.matches(*id)),
                );
            }
        }
        if found.is_empty() {
            found.extend(self.everything()?.keys().filter(|id| short.matches(**id)));
        }

        found.sort();
        found.dedup();
        let exact = found
            .iter()
            .find(|id| id.to_string().eq_ignore_ascii_case(name.trim()));
        match (exact, found.as_slice()) {
            (Some(id), _) | (None, [id]) => Ok(*id),
            (None, []) => Err(kind.not_found(name)),
            (None, several) => Err(self.ambiguous(name, several)),
        }
    }

    fn ambiguous(&self, name: &str, candidates: &[Id]) -> Error {
        let describe = |id: &Id| {
            self.get(*id).map_or_else(
                |_| id.to_string(),
                |entity| format!("{id} ({})", entity.title()),
            )
        };
        let described: Vec<_> = candidates.iter().map(describe).collect();
        let message = format!(
            "'{name}' could be {}.",
            markdown::text::listed(&described, " or ")
        );
        Error::new(Code::AmbiguousId, message, "Give the whole id.").with("candidates", candidates)
    }
}

impl World for Catalog<'_> {
    fn find(&self, id: Id) -> Result<Option<Entity>> {
        match self.file(&Key::Entity(id))? {
            Some(file) => self.read_if_valid(&file),
            None => Ok(None),
        }
    }
}
