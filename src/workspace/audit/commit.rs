//! The verdict on one commit.

use std::collections::BTreeMap;

use super::damage::{Damage, cited};
use super::in_force::{InForce, Overruled, Parent};
use super::landings::Arrivals;
use super::unsigned::{covered, objection};
use crate::error::{Code, Error, Result};
use crate::format::{Act, Decision, Entity, Id, Key, Settings, Ticket, layout};
use crate::git::{Commit, File, Message, ObjectId, Snapshot, Store};
use crate::rules::{self, Change, Intent, Version, World, decisions};
use crate::workspace::catalog::{self, Catalog, Versions};
use crate::workspace::journal;

type Broken = Vec<(Key, Error)>;

/// How one key differs from one parent's, which is given by its place.
type Side = (usize, Versions);

struct Trial<'a> {
    in_force: &'a InForce<'a>,
    /// `None` if it is not made yet.
    commit: Option<ObjectId>,
    after: Catalog<'a>,
    parents: Vec<Parent<'a>>,
    message: &'a Message,
    /// What the commits that it cites did.
    cited: BTreeMap<Key, Damage>,
}

pub(super) fn judge_commit(in_force: &InForce, commit: &Commit) -> Result<Broken> {
    if in_force.store.is_shallow_edge(commit.id) {
        return Ok(Vec::new());
    }
    let tree = in_force.store.snapshot(commit.tree);
    let trial = Trial::new(
        in_force,
        Some(commit.id),
        tree,
        &commit.parents,
        &commit.message,
    )?;
    trial.judge(in_force.version(tree, &trial.parents)?)
}

/// The rules that a commit with this tree, these parents and this message would break: the newest
/// ones, or else those that `verify` will hold it to.
pub fn judge_uncommitted(
    tree: Snapshot,
    parents: &[ObjectId],
    message: &Message,
) -> Result<Broken> {
    let in_force = InForce::new(tree.store, Overruled::new(), Arrivals::default());
    let trial = Trial::new(&in_force, None, tree, parents, message)?;
    let version = in_force.version(tree, &trial.parents)?;
    let newest = version.max(Version::NEWEST);
    let broken = trial.judge(newest)?;
    if !broken.is_empty() || version == newest {
        return Ok(broken);
    }
    trial.judge(version)
}

fn damage_cited(in_force: &InForce, message: &Message) -> Result<BTreeMap<Key, Damage>> {
    let store = in_force.store;
    let mut damage: BTreeMap<Key, Damage> = BTreeMap::new();
    // Read and not just looked for: on a server, the commits of a push wait in quarantine.
    for offender in cited(message)
        .into_iter()
        .filter_map(|offender| store.commit(offender).ok())
    {
        for (key, error) in judge_commit(in_force, &offender)? {
            damage
                .entry(key.clone())
                .or_default()
                .add(store, &offender, &key, error)?;
        }
    }
    Ok(damage)
}

impl<'a> Trial<'a> {
    fn new(
        in_force: &'a InForce<'a>,
        commit: Option<ObjectId>,
        tree: Snapshot<'a>,
        parents: &[ObjectId],
        message: &'a Message,
    ) -> Result<Self> {
        Ok(Self {
            in_force,
            commit,
            after: Catalog::new(tree),
            parents: in_force.parents(parents)?,
            message,
            cited: damage_cited(in_force, message)?,
        })
    }

    fn judge(&self, version: Version) -> Result<Broken> {
        let tree = self.after.snapshot;
        let mut changes: BTreeMap<Key, Vec<Side>> = BTreeMap::new();
        for (place, parent) in self.parents.iter().enumerate() {
            for (key, versions) in catalog::changes(parent.tree, tree)? {
                changes.entry(key).or_default().push((place, versions));
            }
        }

        let mut broken = Broken::new();
        for (key, damage) in &self.cited {
            broken.extend(
                self.left_of(key, damage, version)?
                    .map(|error| (key.clone(), error)),
            );
        }
        for (key, sides) in &changes {
            let errors = match key {
                Key::Entity(id) => self.judge_entity(*id, sides, version)?,
                Key::File(path) => Vec::from_iter(self.judge_file(path, sides)?),
            };
            broken.extend(errors.into_iter().map(|error| (key.clone(), error)));
        }

        // The commits that only come after a forged policy are not to blame for it.
        let is_governed = |key: &Key| matches!(key, Key::File(path) if layout::is_governed(path));
        if changes.keys().chain(self.cited.keys()).any(is_governed) {
            for parent in &self.parents {
                for decision in parent.unsigned_files(tree)? {
                    broken.push((decision.key(), objection(&decision, &decision.about)));
                }
            }
        }
        broken.dedup();
        Ok(broken)
    }

    /// The first rule that a repair leaves broken.
    fn left_of(&self, key: &Key, damage: &Damage, version: Version) -> Result<Option<Error>> {
        let parent = &self.parents[0];
        let id = match key {
            Key::Entity(id) => *id,
            Key::File(path) if path == layout::SETTINGS => {
                let after = Vec::from_iter(self.after.file(key)?);
                return judge_settings(
                    self.in_force.store,
                    &Versions {
                        before: Vec::new(),
                        after,
                    },
                );
            }
            Key::File(path)
                if layout::is_under(path, layout::SIGNATURES)
                    && self.after.file(key)?.is_none() =>
            {
                return Ok(damage.errors.first().cloned());
            }
            Key::File(_) => return Ok(None),
        };

        if let (Some(now), Some(policy)) = (self.after.find(id)?, parent.signed_policy()) {
            let covered = covered(parent.tree, self.after.snapshot, policy)?;
            let mut is_all_signed = true;
            for error in &damage.errors {
                match Decision::attached_in(error) {
                    Some(decision) if covered.has(&decision) => {}
                    Some(decision) if decisions::stands_in(&decision, &now) => {
                        return Ok(Some(error.clone()));
                    }
                    _ => is_all_signed = false,
                }
            }
            if is_all_signed {
                return Ok(None);
            }
        }
        damage.left_in(&self.after, &Catalog::new(parent.tree), id, version)
    }

    fn judge_file(&self, path: &str, sides: &[Side]) -> Result<Option<Error>> {
        if path == layout::SETTINGS {
            return judge_settings(self.in_force.store, &sides[0].1);
        }
        let is_removed = |(place, versions): &Side| {
            versions.after.is_empty() && self.parents[*place].signed_policy().is_some()
        };
        if layout::is_under(path, layout::SIGNATURES) && sides.iter().any(is_removed) {
            let message = "A signature was deleted, and could then be used again.";
            return Ok(Some(
                Error::new(Code::Deleted, message, "Put it back.").in_file(path),
            ));
        }
        Ok(None)
    }

    fn judge_entity(&self, id: Id, sides: &[Side], version: Version) -> Result<Vec<Error>> {
        if self.is_sound_when_abridged(sides, version)? {
            return Ok(Vec::new());
        }
        let after = match read_version(&self.after, id, sides)? {
            Outcome::Faulty(error) => return Ok(vec![error]),
            Outcome::Sound(after) => *after,
        };
        let damage = self.cited.get(&Key::Entity(id));

        let mut before = Vec::new();
        let mut unsigned = Vec::new();
        for (place, versions) in sides {
            let old = match versions.before.first() {
                Some(file) => self.after.read_if_valid(file)?,
                None => None,
            };
            if let Some(after) = &after {
                // What was deleted or made unreadable is not new when it is put back.
                let old = old
                    .as_ref()
                    .or(damage.and_then(|damage| damage.good.last()));
                unsigned.extend(self.unsigned(&self.parents[*place], old, after, damage)?);
            }
            before.extend(old);
        }

        let mut broken = Vec::new();
        if damage.is_none() {
            broken = self.judge_change(before, after, sides.len(), version)?;
        }
        broken.extend(unsigned);
        Ok(broken)
    }

    /// Spares parsing a long log for each of its entries. An objection is found again in the whole
    /// files, which have the right lines.
    fn is_sound_when_abridged(&self, sides: &[Side], version: Version) -> Result<bool> {
        let ([parent], [(_, versions)]) = (&self.parents[..], sides) else {
            return Ok(false);
        };
        if !self.cited.is_empty() {
            return Ok(false);
        }
        let Some([before, after]) = catalog::abridged(self.in_force.store, versions)? else {
            return Ok(false);
        };
        Ok(self
            .unsigned(parent, Some(&before), &after, None)?
            .is_empty()
            && self
                .judge_change(vec![before], Some(after), 1, version)?
                .is_empty())
    }

    fn is_merge(&self) -> bool {
        self.parents.len() > 1 || journal::intent(self.message).is_adoption
    }

    /// An objection to each decision that is new to this parent, and that nobody signed.
    fn unsigned(
        &self,
        parent: &Parent,
        before: Option<&Entity>,
        after: &Entity,
        damage: Option<&Damage>,
    ) -> Result<Vec<Error>> {
        let Some(policy) = parent.signed_policy() else {
            return Ok(Vec::new());
        };
        let mut made = if self.is_merge() {
            decisions::in_merge(before, after)
        } else {
            decisions::in_change(before, after, &self.after)?
        };
        if let (Some(before), Some(after)) = (before.and_then(Entity::ticket), after.ticket())
            && self.in_force.landings.is_unfounded(
                before,
                after,
                self.commit,
                self.is_merge(),
                policy,
            )?
        {
            made.push(Decision::new(Act::Finish, after.id, ""));
        }
        if let (Some(damage), Some(before)) = (damage, before)
            && takes_back_status(damage, before, after)
        {
            made.clear();
        }
        if made.is_empty() {
            return Ok(Vec::new());
        }

        let covered = covered(parent.tree, self.after.snapshot, policy)?;
        made.retain(|decision| {
            !(covered.has(decision)
                || self.is_merge() && covered.has_under_any_suffix(decision, before.is_none()))
        });
        Ok(made
            .iter()
            .map(|decision| objection(decision, after.path()))
            .collect())
    }

    /// `differing` is how many parents it differs from.
    fn judge_change(
        &self,
        mut before: Vec<Entity>,
        after: Option<Entity>,
        differing: usize,
        version: Version,
    ) -> Result<Vec<Error>> {
        let intent = journal::intent(self.message);
        if self.parents.len() > 1 || (intent.is_adoption && !before.is_empty()) {
            // A parent that the result does not differ from has the very same version.
            if differing < self.parents.len() {
                before.extend(after.clone());
            }
            let is_cancelled = after
                .as_ref()
                .and_then(Entity::ticket)
                .is_some_and(Ticket::is_cancelled);
            let mut broken = rules::judge_merge(&before, after.as_ref(), version);
            broken.retain(|error| {
                !(intent.is_adoption && is_cancelled && error.code == Code::IncompleteCriteria)
            });
            return Ok(broken);
        }

        let change = Change {
            before: before.pop(),
            after,
        };
        let intent = Intent {
            is_import: intent.is_import || intent.is_adoption,
            ..intent
        };
        rules::judge(&change, intent, version, &self.after)
    }
}

/// Whether a repair gives an ADR the status that it had before a decision that nobody signed.
fn takes_back_status(damage: &Damage, before: &Entity, after: &Entity) -> bool {
    let Some(adr) = after.adr() else { return false };
    let earlier = damage.good.first().and_then(Entity::adr);
    let mut unsigned = damage.errors.iter().filter_map(Decision::attached_in);
    unsigned.any(|decision| decisions::stands_in(&decision, before))
        && earlier.map_or(!adr.is_frozen(), |earlier| earlier.status == adr.status)
}

/// An entity as a commit leaves it.
enum Outcome {
    /// `None` if it is gone.
    Sound(Box<Option<Entity>>),
    /// It cannot be read, which is the commit's fault.
    Faulty(Error),
}

fn read_version(after: &Catalog, id: Id, sides: &[Side]) -> Result<Outcome> {
    let mut files: Vec<File> = sides
        .iter()
        .flat_map(|(_, side)| side.after.clone())
        .collect();
    let stays_in_place = |(_, side): &Side| {
        side.before
            .iter()
            .map(|file| &file.path)
            .eq(side.after.iter().map(|file| &file.path))
    };
    if !sides.iter().all(stays_in_place) {
        files.extend(after.usual_files(id)?);
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    files.dedup();

    match files.as_slice() {
        [] => Ok(Outcome::Sound(Box::new(after.find(id)?))),
        [file] => {
            let bytes = after.snapshot.store.read(file.blob)?;
            match Entity::parse(&file.path, &bytes) {
                Ok(entity) => Ok(Outcome::Sound(Box::new(Some(entity)))),
                Err(error) => Ok(Outcome::Faulty(error)),
            }
        }
        [first, second, ..] => {
            let error = Error::new(
                Code::DuplicateId,
                format!("{id} is also in {}.", first.path),
                "Keep one of the files.",
            );
            Ok(Outcome::Faulty(error.in_file(&second.path).on_line(1)))
        }
    }
}

fn judge_settings(store: &Store, versions: &Versions) -> Result<Option<Error>> {
    let parse = |files: &[File]| -> Result<_> {
        match files.first() {
            Some(file) => Ok(Some(Settings::parse(&store.read(file.blob)?))),
            None => Ok(None),
        }
    };
    let message = match (parse(&versions.before)?, parse(&versions.after)?) {
        (_, Some(Err(error))) => return Ok(Some(error)),
        (Some(Ok(before)), Some(Ok(after))) if after.format < before.format => {
            "`format` cannot go down."
        }
        (_, None) => "The settings file was deleted.",
        _ => return Ok(None),
    };
    Ok(Some(
        Error::new(Code::Deleted, message, "Put it back as it was.")
            .in_file(layout::SETTINGS)
            .on_line(1),
    ))
}
