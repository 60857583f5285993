//! Merging two versions of the whole workspace, by id. The work is in proportion to what changed.

use std::collections::BTreeMap;

use super::StoredClash;
use crate::error::{Code, Error, Result, StorageHint};
use crate::format::markdown::LogEntry;
use crate::format::markdown::size::file_limit;
use crate::format::{Entity, Id, Key, Settings, Status, layout, section};
use crate::git::{File, ObjectId, Snapshot, Store};
use crate::rules::bookkeeping::{self, Writer};
use crate::rules::merge::{self, Clash, Field, Twins};
use crate::rules::{self, Version, World, decisions};
use crate::workspace::catalog::{self, Catalog, Versions};

pub struct Joined<'a> {
    pub tree: Snapshot<'a>,
    pub clashes: Vec<StoredClash>,
    /// Tickets that were closed on one side and gained an open criterion on the other.
    pub reopened: Vec<Id>,
    /// Our ids that the other side uses for something else. Their changes are left out.
    pub collisions: Vec<Id>,
    edits: BTreeMap<String, Option<ObjectId>>,
}

/// The tree that two commits grew from. Several equally good ancestors are merged into one, as git
/// does.
pub fn merge_base<'a>(
    store: &'a Store,
    bases: &[ObjectId],
    writer: &Writer,
) -> Result<Snapshot<'a>> {
    let mut tree = store.snapshot_at(bases.first().copied())?;
    for other in bases.iter().skip(1) {
        let older = merge_base(store, &store.merge_bases(bases[0], *other)?, writer)?;
        let joined = join(
            older,
            store.snapshot_at(Some(*other))?,
            tree,
            Twins::Distinct,
            writer,
        )?;
        // With its own clashes in the base, a side that never had one would seem to have resolved
        // it.
        tree = joined.tree.edited(
            &joined
                .clashes
                .into_iter()
                .map(|clash| (clash.path, None))
                .collect(),
        )?;
    }
    Ok(tree)
}

/// Brings our changes since `base` into `theirs`, the published side, whose values stand in a
/// clash.
pub fn join<'a>(
    base: Snapshot<'a>,
    ours: Snapshot<'a>,
    theirs: Snapshot<'a>,
    twins: Twins,
    writer: &Writer,
) -> Result<Joined<'a>> {
    let mut joined = Joined {
        tree: theirs,
        clashes: Vec::new(),
        reopened: Vec::new(),
        collisions: Vec::new(),
        edits: BTreeMap::new(),
    };
    let is_drawn = Catalog::new(ours)
        .settings()
        .is_ok_and(|settings| settings.has_readme);
    let their_changes = catalog::changes(base, theirs)?;
    for (key, mine) in catalog::changes(base, ours)? {
        // Equal files may still hold an entry from each side.
        let may_have_twins =
            twins == Twins::Distinct && key.id().is_some() && !mine.before.is_empty();
        match (their_changes.get(&key), key.id()) {
            (None, _) => joined.replace(&mine.before, &mine.after),
            (Some(other), _)
                if (other.after == mine.after && !may_have_twins) || mine.after.is_empty() => {}
            // It is drawn again before the next push. Two can meet only by way of two remotes.
            (Some(_), None) if key == Key::of(layout::README) && is_drawn => {}
            (Some(other), _) if other.after.is_empty() => joined.replace(&[], &mine.after),
            (Some(other), Some(id)) => {
                joined.merge_entity(id, &mine, &other.after, twins, writer)?
            }
            (Some(other), None) => joined.merge_file(&key, &mine, &other.after[0], writer)?,
        }
    }
    for clash in &joined.clashes {
        joined.edits.insert(
            clash.path.clone(),
            Some(theirs.store.add_blob(clash.render().into_bytes())?),
        );
    }
    joined.tree = theirs.edited(&joined.edits)?;
    Ok(joined)
}

impl Joined<'_> {
    fn replace(&mut self, old: &[File], new: &[File]) {
        self.edits
            .extend(old.iter().map(|file| (file.path.clone(), None)));
        self.edits
            .extend(new.iter().map(|file| (file.path.clone(), Some(file.blob))));
    }

    fn write(&mut self, old: &[File], path: &str, text: String) -> Result<()> {
        let blob = self.tree.store.add_blob(text.into_bytes())?;
        self.replace(
            old,
            &[File {
                path: path.to_owned(),
                blob,
            }],
        );
        Ok(())
    }

    fn keep(&mut self, key: &Key, clash: Clash, writer: &Writer) -> Result<()> {
        self.clashes.push(StoredClash::new(
            self.tree.store,
            key,
            clash,
            &writer.agent,
        )?);
        Ok(())
    }

    fn text(&self, file: Option<&File>) -> Result<String> {
        let Some(file) = file else {
            return Ok(String::new());
        };
        let bytes = self.tree.store.read(file.blob)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn merge_file(
        &mut self,
        key: &Key,
        mine: &Versions,
        other: &File,
        writer: &Writer,
    ) -> Result<()> {
        let ours = self.text(mine.after.first())?;
        let theirs = self.text(Some(other))?;
        let (merged, clashed) = merge::lines(&self.text(mine.before.first())?, &ours, &theirs);
        // Two sound settings files can merge into one that names a key twice.
        let is_unreadable =
            other.path == layout::SETTINGS && Settings::parse(merged.as_bytes()).is_err();
        let differs_from = |side: &String| {
            decisions::in_file(&other.path, Some(side.as_bytes()), Some(merged.as_bytes()))
                .is_some()
        };
        // Two people's policies or prompts would merge into one that neither decided on.
        let is_undecided = writer.version == Version::Protected
            && layout::is_governed(&other.path)
            && differs_from(&ours)
            && differs_from(&theirs);
        let is_unsound = is_unreadable || is_undecided || merged.len() > file_limit();
        if clashed || is_unsound {
            self.keep(
                key,
                Clash {
                    field: Field::Text,
                    other: ours,
                },
                writer,
            )?;
        }
        if is_unsound {
            Ok(())
        } else {
            self.write(&[], &other.path, merged)
        }
    }

    fn merge_entity(
        &mut self,
        id: Id,
        mine: &Versions,
        other: &[File],
        twins: Twins,
        writer: &Writer,
    ) -> Result<()> {
        let catalog = Catalog::new(self.tree);
        let base = readable_entity(&catalog, &mine.before)?;
        let Some(ours) = readable_entity(&catalog, &mine.after)? else {
            return Ok(());
        };
        let Some(theirs) = readable_entity(&catalog, other)? else {
            self.replace(other, &mine.after);
            return Ok(());
        };
        if base.is_none() && !ours.is_same_as(&theirs) {
            self.collisions.push(id);
            return Ok(());
        }
        let twins = if base.is_some() { twins } else { Twins::Same };
        let merged = merge::entity_or_fallback(base.as_ref(), &ours, &theirs, twins)?;
        for clash in merged.clashes {
            self.keep(&Key::Entity(id), clash, writer)?;
        }

        let mut doc = merged.doc;
        doc.set(
            "updated_at",
            bookkeeping::later_than([&ours, &theirs], writer.now),
        )?;
        let mut result = Entity::placed(id, merged.status, doc.clone())?;
        if rules::judge_merge(&[ours, theirs], Some(&result), Version::NEWEST)
            .iter()
            .any(|error| error.code == Code::IncompleteCriteria)
        {
            let why =
                "Reopened by sync: it was closed in one clone while another left a criterion open.";
            doc.set_keys(&[("status", Some(Status::Todo.into())), ("resolution", None)])?;
            doc.append_entries(
                section::LOG,
                &[LogEntry::new(
                    writer.now.precise(),
                    Some(&writer.agent),
                    why,
                )],
            )?;
            result = Entity::placed(id, Some(Status::Todo), doc)?;
            self.reopened.push(id);
        }
        let mut doc = result.doc().clone();
        if !doc.allow_its_size()? {
            let message = format!("Merged, {id} would be over 100 MiB, which no forge takes.");
            let branch = self.tree.store.branch().to_owned();
            return Err(Error::new(
                Code::Unreadable,
                message,
                StorageHint::BeginAgain { branch },
            ));
        }
        self.write(other, result.path(), doc.to_string())
    }
}

/// The entity in the first of the files. `None` if there is no file, or it is not a sound entity.
fn readable_entity(catalog: &Catalog, files: &[File]) -> Result<Option<Entity>> {
    let Some(file) = files.first() else {
        return Ok(None);
    };
    catalog.read_if_valid(file)
}

/// Like [`join`], but our colliding ids get a suffix, in every reference too. Also returns the old
/// and new ids.
pub fn adopt<'a>(
    base: Snapshot<'a>,
    ours: Snapshot<'a>,
    theirs: Snapshot<'a>,
    writer: &Writer,
) -> Result<(Joined<'a>, BTreeMap<Id, Id>)> {
    // What we take for unpublished may have reached the remote's new history by another way.
    let joined = join(base, ours, theirs, Twins::Same, writer)?;
    let renamed: BTreeMap<_, _> = joined
        .collisions
        .iter()
        .map(|id| (*id, id.suffixed(fastrand::u32(..))))
        .collect();
    if renamed.is_empty() {
        return Ok((joined, renamed));
    }

    let catalog = Catalog::new(ours);
    let mut edits = BTreeMap::new();
    for id in catalog::changes(base, ours)?.keys().filter_map(Key::id) {
        let Some(entity) = catalog.find(id)? else {
            continue;
        };
        let new_id = renamed.get(&id).copied().unwrap_or(id);
        let rename = |old: &str| renamed.get(&Id::parse(old)?).copied();
        let moved = Entity::renamed(new_id, entity.status(), entity.doc().clone(), rename)?;
        edits.insert(entity.path().to_owned(), None);
        edits.insert(
            moved.path().to_owned(),
            Some(ours.store.add_blob(moved.doc().to_string().into_bytes())?),
        );
    }
    Ok((
        join(base, ours.edited(&edits)?, theirs, Twins::Same, writer)?,
        renamed,
    ))
}
