//! Knowing a record that an earlier import brought, and mending it if it reads differently now.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::draft::Draft;
use super::index::each_word;
use super::journal::{self, op};
use super::session::Session;
use crate::error::Result;
use crate::format::markdown::Checkbox;
use crate::format::section::{CRITERIA, GOAL, TASKS};
use crate::format::{Entity, Id, Key, Kind, Status, Ticket};
use crate::import::{Batch, Record, Report};
use crate::rules::bookkeeping::Claiming;
use crate::rules::{self, Intent};

/// What a correction adds to a file, so that it says nothing of the source.
const STAMPS: [&str; 4] = ["updated_at", "started_at", "dropped", "drop_notes"];

pub(super) enum Mending {
    Needless,
    Made {
        lost_boxes: Vec<String>,
    },
    /// With why.
    Refused(String),
}

fn with_key_of(entity: &Entity, key: &str, other: &Entity) -> Result<Entity> {
    let mut doc = entity.doc().clone();
    doc.set_keys(&[(key, other.doc().front().get(key).cloned())])?;
    Entity::placed(entity.id(), entity.status(), doc)
}

fn says_the_same(one: &Entity, other: &Entity) -> bool {
    let keys = |entity: &Entity| {
        let mut keys = entity.doc().front().values().clone();
        keys.retain(|key, _| !STAMPS.contains(&key.as_str()));
        keys
    };
    one.status() == other.status()
        && one.doc().body() == other.doc().body()
        && keys(one) == keys(other)
}

/// The name under which a later import knows an entity.
pub(super) fn origin(entity: &Entity) -> String {
    entity
        .source_id()
        .map_or_else(|| entity.id().to_string(), str::to_owned)
}

/// Whether two entities of one origin are one thing. Every project has a first task, so the origin
/// is not enough.
fn is_same(known: &Entity, arriving: &Entity) -> bool {
    const DAY: i64 = 86_400_000_000;
    let opening = |entity: &Entity| {
        let body = entity.doc().body();
        body.sections()
            .iter()
            .find_map(|section| body.prose(&section.title).filter(|_| !section.is("Status")))
    };
    let is_alike = known.title() == arriving.title();
    match (known.created_at(), arriving.created_at()) {
        (Some(one), Some(other)) if one == other => {
            is_alike
                || one.micros() % DAY != 0
                || (opening(known).is_some() && opening(known) == opening(arriving))
        }
        // An ADR's date may be that of its last change.
        (Some(_), Some(_)) => is_alike && known.adr().is_some(),
        _ => is_alike || (opening(known).is_some() && opening(known) == opening(arriving)),
    }
}

/// Tells of the open tickets of an earlier import that a new record may be meant to replace.
/// `unmatched` holds what no record was taken for, by its origin.
pub(super) fn name_left_behind(
    batch: &Batch,
    new: &[&Record],
    known: &[(&Record, Entity)],
    unmatched: &HashMap<(Kind, String), Vec<Entity>>,
    report: &mut Report,
) {
    // With nothing in common, it is another project or plan.
    if new.is_empty() || !known.iter().any(|(record, _)| record.kind == Kind::Ticket) {
        return;
    }
    let source_ids = new
        .iter()
        .filter_map(|record| record.doc.front().get("source_id")?.as_str());
    let source_ids = HashSet::<&str>::from_iter(source_ids);
    let epics = known
        .iter()
        .filter(|(record, _)| batch.is_undated && record.kind == Kind::Epic);
    let epics = Vec::from_iter(epics.map(|(_, epic)| epic.id().to_string()));

    let tickets = unmatched.values().flatten().filter_map(Entity::ticket);
    let is_left_behind = |ticket: &&Ticket| {
        let is_of_the_plan = ticket
            .epic
            .as_ref()
            .is_some_and(|epic| epics.contains(epic));
        let source_id = ticket.source_id.as_deref();
        ticket.status != Status::Done
            && source_id.is_some_and(|id| is_of_the_plan || source_ids.contains(id))
    };
    for id in BTreeSet::from_iter(tickets.filter(is_left_behind).map(|ticket| ticket.id)) {
        report.leave_out(id, "An earlier import brought it, and no record matches it now. Cancel it if a new ticket replaces it.");
    }
}

/// The words of a goal and of boxes, without numbers.
fn substance(entity: &Entity) -> HashSet<String> {
    let body = entity.doc().body();
    let mut words = HashSet::new();
    for part in [GOAL, TASKS, CRITERIA]
        .into_iter()
        .filter_map(|name| body.prose(name))
    {
        each_word(&part, |word| {
            if word.contains(char::is_alphabetic) {
                words.insert(word.to_owned());
            }
        });
    }
    words
}

/// The open boxes that a mended version no longer has.
fn lost_boxes(earlier: &Entity, mended: &Entity) -> Vec<String> {
    let boxes = |entity: &Entity| {
        [TASKS, CRITERIA]
            .map(|name| entity.doc().body().boxes(name))
            .concat()
    };
    let kept = HashSet::<String>::from_iter(boxes(mended).into_iter().map(|it| it.text));
    let open = boxes(earlier).into_iter().filter(Checkbox::is_open);
    open.map(|it| it.text)
        .filter(|text| !kept.contains(text))
        .collect()
}

/// The newest version that an import wrote, and whether anything else has written since.
struct Imported {
    version: Option<Entity>,
    is_edited: bool,
}

impl Session<'_> {
    fn imported(&self, id: Id) -> Result<Imported> {
        let mut imported = Imported {
            version: None,
            is_edited: self.held.contains_key(&Key::Entity(id)),
        };
        for commit in self.history()?.commits(Some(&Key::Entity(id)))? {
            if self.store.commit(commit)?.message.get(journal::OP) != Some(op::IMPORT) {
                imported.is_edited = true;
            } else if imported.version.is_none() {
                imported.version = self.version_at(commit, id)?;
            }
        }
        Ok(imported)
    }

    /// Takes out the one that is the same as the arriving record.
    pub(super) fn take_same(
        &self,
        namesakes: &mut Vec<Entity>,
        arriving: &Entity,
        batch: &Batch,
    ) -> Result<Option<Entity>> {
        namesakes.sort_by_key(|known| known.title() != arriving.title());
        for (place, known) in namesakes.iter().enumerate() {
            let is_same = if batch.is_undated {
                self.is_same_step(known, arriving)?
            } else {
                is_same(known, arriving)
            };
            if is_same {
                return Ok(Some(namesakes.remove(place)));
            }
        }
        Ok(None)
    }

    /// Whether a step of a plan is the one that was imported under its name. Many plans have a
    /// step called "Tests", so most words of the shorter have to be in the longer.
    fn is_same_step(&self, known: &Entity, arriving: &Entity) -> Result<bool> {
        let arriving = substance(arriving);
        let is_alike = |earlier: &Entity| {
            let earlier = substance(earlier);
            let shorter = earlier.len().min(arriving.len());
            shorter == 0 || 2 * earlier.intersection(&arriving).count() > shorter
        };
        Ok(is_alike(known)
            || self
                .imported(known.id())?
                .version
                .as_ref()
                .is_some_and(is_alike))
    }

    /// Replaces `earlier` if only imports have written it, and the rules allow the change.
    pub(super) fn mend(
        &self,
        earlier: &Entity,
        mut arriving: Entity,
        is_undated: bool,
        draft: &mut Draft,
    ) -> Result<Mending> {
        let id = earlier.id();
        let refused = |why: &str| Ok(Mending::Refused(why.to_owned()));
        if is_undated {
            arriving = with_key_of(&arriving, "created_at", earlier)?;
        }
        if says_the_same(earlier, &arriving) {
            return Ok(Mending::Needless);
        }

        let imported = self.imported(id)?;
        if imported.is_edited {
            return match imported.version {
                Some(version) if !says_the_same(&version, &arriving) => {
                    refused("It reads differently now, but was edited here, and stays as it is.")
                }
                _ if earlier.title() == arriving.title() => Ok(Mending::Needless),
                _ => refused("It is here already under another title, and was left as it is."),
            };
        }
        if !is_undated && arriving.updated_at() < earlier.updated_at() {
            return refused("A newer version is here already.");
        }

        let mut trial = self.draft();
        trial.writer.claiming = Claiming::Restore;
        // It keeps the source's own date, by which a later import knows an older copy.
        let mended = with_key_of(&trial.put(arriving.clone(), true)?, "updated_at", &arriving)?;
        let intent = Intent {
            is_import: true,
            has_reason: true,
            ..Intent::default()
        };
        let change = rules::Change {
            before: Some(earlier.clone()),
            after: Some(mended.clone()),
        };
        match rules::judge_new(&change, intent, trial.writer.version, draft)?.first() {
            Some(broken) => Ok(Mending::Refused(format!(
                "It reads differently now, but stays as it is: {}",
                broken.message
            ))),
            None => {
                let lost_boxes = lost_boxes(earlier, &mended);
                draft.place(mended).map(|()| Mending::Made { lost_boxes })
            }
        }
    }
}
