//! Judging commits that are already made, by the same rules as a command's draft.

mod repair;
mod rule_versions;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

pub use repair::repair;

use self::rule_versions::RuleVersions;
use crate::error::{Code, Error, Result, WorkspaceHint};
use crate::format::{Entity, Id, Key, Settings, Status, Ticket, layout};
use crate::git::{Commit, File, Message, ObjectId, Snapshot, Store};
use crate::progress;
use crate::rules::{self, Change, Intent, Version, World};
use crate::workspace::catalog::{self, Catalog, Versions};
use crate::workspace::journal::{self, op};

/// Fewer commits than this are not worth a thread.
const SMALLEST_SHARE: usize = 500;

/// A rule that a commit broke.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Violation {
    #[serde(serialize_with = "crate::git::as_hex")]
    #[schemars(with = "String")]
    pub commit: ObjectId,
    pub subject: String,
    #[serde(skip)]
    pub key: Key,
    #[serde(flatten)]
    pub error: Error,
}

/// The violations in these commits, given parents first, that no later one repairs.
pub fn unrepaired(store: &Store, commits: &[ObjectId]) -> Result<Vec<Violation>> {
    if let Some(newest) = commits.last() {
        ensure_understood(store, *newest)?;
    }

    let bar = progress::bar("Verifying", commits.len());
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(4);
    let mut shares = commits.chunks(commits.len().div_ceil(threads).max(SMALLEST_SHARE));
    let own = shares.next().unwrap_or_default();
    let verdicts = std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for share in shares {
            let open = store.opener();
            let bar = &bar;
            threads.push(scope.spawn(move || judge_all(&open()?, share, bar)));
        }

        let mut verdicts = judge_all(store, own, &bar)?;
        for thread in threads {
            match thread.join() {
                Ok(share) => verdicts.extend(share?),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
        Ok::<_, Error>(verdicts)
    })?;

    let mut violations: Vec<Violation> = Vec::new();
    for (cited, broken) in verdicts {
        // A repair that falls short clears nothing, so that the next one starts from the undamaged
        // versions.
        violations.retain(|violation| !(broken.is_empty() && cited.contains(&violation.commit)));
        violations.extend(broken);
    }
    Ok(violations)
}

/// For each commit that repairs or breaks anything, in the given order: the commits that it cites,
/// and its violations.
fn judge_all(
    store: &Store,
    commits: &[ObjectId],
    bar: &indicatif::ProgressBar,
) -> Result<Vec<(Vec<ObjectId>, Vec<Violation>)>> {
    let mut verdicts = Vec::new();
    let versions = RuleVersions::new(store);
    // Newest first is the cheap direction through a pack.
    for id in commits.iter().rev() {
        let commit = store.commit(*id)?;
        let blame = |(key, error)| Violation {
            commit: commit.id,
            subject: commit.message.subject.clone(),
            key,
            error,
        };
        let cited = cited(&commit.message);
        let broken = Vec::from_iter(judge_commit(&versions, &commit)?.into_iter().map(blame));
        if !cited.is_empty() || !broken.is_empty() {
            verdicts.push((cited, broken));
        }
        bar.inc(1);
    }
    verdicts.reverse();
    Ok(verdicts)
}

/// Refuses a commit of a newer format, whose rules we do not know.
pub fn ensure_understood(store: &Store, commit: ObjectId) -> Result<()> {
    match Catalog::new(store.snapshot_at(Some(commit))?).settings() {
        Ok(settings) => settings.ensure_writable(),
        // Unreadable settings are a violation, which judging the commit reports.
        Err(_) => Ok(()),
    }
}

/// The refusal that lists the violations, if there are any.
pub fn ensure_none(violations: &[Violation], hint: WorkspaceHint) -> Result<()> {
    let offenders: BTreeSet<_> = violations
        .iter()
        .map(|violation| violation.commit)
        .collect();
    let message = match offenders.len() {
        0 => return Ok(()),
        1 => "1 commit breaks the rules.".to_owned(),
        count => format!("{count} commits break the rules."),
    };
    Err(Error::new(Code::RuleBroken, message, hint).with("violations", violations))
}

fn cited(message: &Message) -> Vec<ObjectId> {
    message
        .all(journal::REPAIRS)
        .filter_map(|hex| hex.parse().ok())
        .collect()
}

fn judge_commit(versions: &RuleVersions, commit: &Commit) -> Result<Vec<(Key, Error)>> {
    if versions.store.is_shallow_edge(commit.id) {
        return Ok(Vec::new());
    }
    let tree = versions.store.snapshot(commit.tree);
    judge_tree(
        versions,
        tree,
        &commit.parents,
        &commit.message,
        versions.for_commit(tree, &commit.parents)?,
    )
}

/// The rules that a commit with this tree, these parents and this message would break: the newest
/// ones, or else those that `verify` will hold it to.
pub fn judge_uncommitted(
    tree: Snapshot,
    parents: &[ObjectId],
    message: &Message,
) -> Result<Vec<(Key, Error)>> {
    let versions = RuleVersions::new(tree.store);
    let in_force = versions.for_commit(tree, parents)?;
    let newest = in_force.max(Version::NEWEST);
    let broken = judge_tree(&versions, tree, parents, message, newest)?;
    if !broken.is_empty() || in_force == newest {
        return Ok(broken);
    }
    judge_tree(&versions, tree, parents, message, in_force)
}

fn judge_tree(
    versions: &RuleVersions,
    tree: Snapshot,
    parents: &[ObjectId],
    message: &Message,
    version: Version,
) -> Result<Vec<(Key, Error)>> {
    let store = tree.store;
    let after = Catalog::new(tree);
    let sides = if parents.is_empty() {
        vec![None]
    } else {
        parents.iter().copied().map(Some).collect()
    };
    let mut changes: BTreeMap<Key, Vec<Versions>> = BTreeMap::new();
    for parent in sides {
        for (key, versions) in catalog::changes(store.snapshot_at(parent)?, tree)? {
            changes.entry(key).or_default().push(versions);
        }
    }

    let mut broken = Vec::new();
    let restored = damage_cited(versions, message)?;
    for (key, damage) in &restored {
        let parent = Catalog::new(store.snapshot_at(parents.first().copied())?);
        if let Some(error) = damage.left_in(&after, &parent, key, version)? {
            broken.push((key.clone(), error));
        }
    }

    for (key, sides) in changes {
        let errors = match key.id() {
            Some(id) => match read_version(&after, id, &sides)? {
                Outcome::Faulty(error) => vec![error],
                Outcome::Sound(_) if restored.contains_key(&key) => Vec::new(),
                Outcome::Sound(now) => {
                    judge_entity(&after, *now, &sides, parents.len(), message, version)?
                }
            },
            None if key.to_string() == layout::SETTINGS => {
                Vec::from_iter(judge_settings(store, &sides[0])?)
            }
            None => Vec::new(),
        };
        broken.extend(errors.into_iter().map(|error| (key.clone(), error)));
    }
    Ok(broken)
}

/// What the commits that a repair cites did to one entity or file.
#[derive(Default)]
struct Damage {
    /// An entity's versions from before them, oldest first.
    good: Vec<Entity>,
    errors: Vec<Error>,
}

fn damage_cited(versions: &RuleVersions, message: &Message) -> Result<BTreeMap<Key, Damage>> {
    let store = versions.store;
    let mut damage: BTreeMap<Key, Damage> = BTreeMap::new();
    // Read and not just looked for: on a server, the commits of a push wait in quarantine.
    for offender in cited(message)
        .into_iter()
        .filter_map(|offender| store.commit(offender).ok())
    {
        for (key, error) in judge_commit(versions, &offender)? {
            let good = match key.id() {
                Some(id) => versions_before(store, &offender, id)?,
                None => Vec::new(),
            };
            let entry = damage.entry(key).or_default();
            entry.good.extend(good);
            entry.errors.push(error);
        }
    }
    Ok(damage)
}

/// Whether a ticket that broke this rule has to be reopened, although it may have no open
/// criterion.
fn taints_closing(error: &Error) -> bool {
    matches!(
        error.code,
        Code::DroppedCriteria | Code::ReasonRequired | Code::InvalidTransition | Code::Unproven
    )
}

impl Damage {
    /// The first rule that a repair leaves broken.
    fn left_in(
        &self,
        after: &Catalog,
        parent: &Catalog,
        key: &Key,
        version: Version,
    ) -> Result<Option<Error>> {
        let Some(id) = key.id() else {
            let versions = Versions {
                before: Vec::new(),
                after: Vec::from_iter(after.file(key)?),
            };
            return judge_settings(after.snapshot.store, &versions);
        };
        let parent = parent.find(id)?;
        let now = after.find(id)?;
        let oldest = self.good.first();
        // Only the oldest text of a frozen ADR counts: the later ones are the damage.
        let later = self
            .good
            .iter()
            .chain(&parent)
            .filter(|version| !version.adr().is_some_and(|adr| adr.is_frozen()));
        let lost = later
            .flat_map(|good| rules::judge_merge(std::slice::from_ref(good), now.as_ref(), version));
        let baseline = oldest.or(parent.as_ref().filter(|it| it.adr().is_some()));
        let mut left =
            rules::judge_merge(&Vec::from_iter(baseline.cloned()), now.as_ref(), version);
        left.extend(lost);

        if let Some(now) = now.as_ref().and_then(Entity::ticket) {
            let due = oldest
                .and_then(Entity::ticket)
                .map(|good| rules::dropped(good, now, version));
            let is_unnoted =
                due.is_some_and(|due| due.iter().any(|note| !now.dropped.contains(note)));
            let stands = |error: &&Error| {
                (now.status == Status::Done && taints_closing(error))
                    || (is_unnoted && error.code == Code::DroppedCriteria)
            };
            left.extend(self.errors.iter().find(stands).cloned());
        }
        Ok(left.into_iter().next())
    }
}

fn versions_before(store: &Store, commit: &Commit, id: Id) -> Result<Vec<Entity>> {
    let version = |parent: &ObjectId| Catalog::new(store.snapshot_at(Some(*parent))?).find(id);
    commit
        .parents
        .iter()
        .filter_map(|parent| version(parent).transpose())
        .collect()
}

/// An entity as a commit leaves it.
enum Outcome {
    /// `None` if it is gone.
    Sound(Box<Option<Entity>>),
    /// It cannot be read, which is the commit's fault.
    Faulty(Error),
}

fn read_version(after: &Catalog, id: Id, sides: &[Versions]) -> Result<Outcome> {
    let mut files: Vec<File> = sides.iter().flat_map(|side| side.after.clone()).collect();
    let stays_in_place = |side: &Versions| {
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

fn judge_entity(
    world: &Catalog,
    after: Option<Entity>,
    sides: &[Versions],
    parents: usize,
    message: &Message,
    version: Version,
) -> Result<Vec<Error>> {
    let mut before = Vec::new();
    for file in sides.iter().filter_map(|side| side.before.first()) {
        before.extend(world.read_if_valid(file)?);
    }

    let is_adoption = message.get(journal::OP) == Some(op::ADOPT);
    if parents > 1 || (is_adoption && !before.is_empty()) {
        // A parent that the result does not differ from has the very same version.
        if sides.len() < parents {
            before.extend(after.clone());
        }
        let is_cancelled = after
            .as_ref()
            .and_then(Entity::ticket)
            .is_some_and(Ticket::is_cancelled);
        let mut broken = rules::judge_merge(&before, after.as_ref(), version);
        broken.retain(|error| {
            !(is_adoption && is_cancelled && error.code == Code::IncompleteCriteria)
        });
        return Ok(broken);
    }

    let intent = journal::intent(message);
    rules::judge(
        &Change {
            before: before.pop(),
            after,
        },
        Intent {
            is_import: intent.is_import || is_adoption,
            ..intent
        },
        version,
        world,
    )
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
