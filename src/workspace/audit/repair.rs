//! The change that restores the rules after commits that went around us.

use std::collections::BTreeMap;

use super::damage::{Damage, taints_closing};
use super::{Violation, unsigned};
use crate::error::{Code, Result};
use crate::format::markdown::text::listed;
use crate::format::markdown::{Document, LogEntry};
use crate::format::{
    Act, Adr, AdrStatus, Decision, Entity, Fields, Id, Key, Settings, Status, Ticket, layout,
    section,
};
use crate::git::{Message, ObjectId, Snapshot, Store};
use crate::rules::bookkeeping::{self, Writer};
use crate::rules::{self, Version, World, decisions};
use crate::workspace::catalog::Catalog;
use crate::workspace::draft::Draft;
use crate::workspace::journal::{self, op};

/// What is done about commits that break a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Remedy {
    #[default]
    Refuse,
    Repair,
    /// A person signs the decisions that lack a signature, and the rest is repaired.
    Sign,
}

impl Remedy {
    pub fn chosen(repair: bool, sign: bool) -> Self {
        match (repair, sign) {
            (_, true) => Self::Sign,
            (true, false) => Self::Repair,
            (false, false) => Self::Refuse,
        }
    }
}

pub struct Repair<'a> {
    pub tree: Snapshot<'a>,
    /// It cites the offenders.
    pub message: Message,
    /// What the commit has to sign, and the settings under which it does.
    pub to_sign: Vec<Decision>,
    pub settings: Settings,
}

/// The violations come oldest first.
pub fn repair<'a>(
    store: &'a Store,
    tip: ObjectId,
    violations: &[Violation],
    remedy: Remedy,
    writer: &Writer,
) -> Result<Repair<'a>> {
    let tree = store.snapshot_at(Some(tip))?;
    let has_forged_files = violations.iter().any(Violation::is_forged_file);
    let governing = if has_forged_files {
        unsigned::governing(store, tip)?
    } else {
        tree
    };
    let catalog = Catalog::new(tree);
    let everything = tree.files_under("")?;
    let mut draft = Draft::new(catalog.clone(), writer.clone());
    let mut by_key: BTreeMap<&Key, Vec<&Violation>> = BTreeMap::new();
    let mut to_sign = Vec::new();
    for violation in violations {
        match Decision::attached_in(&violation.error) {
            _ if violation.is_forged_file() => {}
            Some(decision) if remedy == Remedy::Sign => to_sign.push(decision),
            _ => by_key.entry(&violation.key).or_default().push(violation),
        }
    }

    for (key, violations) in by_key {
        let Some(id) = key.id() else {
            restore_file(&catalog, violations[0], &mut draft)?;
            continue;
        };
        let mut damage = Damage::default();
        for violation in &violations {
            damage.add(
                store,
                &store.commit(violation.commit)?,
                key,
                violation.error.clone(),
            )?;
        }
        let good = damage.good;

        let mut copies = Vec::from_iter(catalog.find(id)?);
        for file in everything
            .iter()
            .filter(|file| layout::id_at(&file.path) == Some(id))
        {
            draft.set_file(&file.path, None);
            copies.extend(catalog.read_if_valid(file)?);
        }
        // A file that was never readable has nothing to go back to. History keeps its text.
        if let Some(current) = copies.first().or(good.last()) {
            draft.import(restored(id, current, &good, &copies, &violations, &draft)?)?;
        }
    }

    let mut forged = Vec::new();
    if has_forged_files {
        forged = unsigned::in_files(governing, draft.snapshot()?)?;
    }
    for decision in forged {
        if remedy == Remedy::Sign {
            to_sign.push(decision);
        } else {
            draft.set_file(&decision.about, governing.read(&decision.about)?);
        }
    }

    let mut offenders: Vec<_> = violations
        .iter()
        .map(|violation| violation.commit)
        .collect();
    offenders.dedup();
    let named: Vec<_> = offenders
        .iter()
        .take(3)
        .map(|offender| offender.to_hex_with_len(8).to_string())
        .collect();
    let mut message = journal::message(
        op::REPAIR,
        &format!("Repair what {} broke", listed(&named, ", ")),
    );
    for offender in &offenders {
        message.add(journal::REPAIRS, offender);
    }
    // Settings that cannot be read have no people, and this commit restores them.
    let settings = Catalog::new(governing).settings().unwrap_or_default();
    Ok(Repair {
        tree: draft.snapshot()?,
        message,
        to_sign,
        settings,
    })
}

/// The settings, or a signature.
fn restore_file(catalog: &Catalog, violation: &Violation, draft: &mut Draft) -> Result<()> {
    let store = catalog.snapshot.store;
    let path = violation.key.to_string();
    let mut versions = Vec::new();
    for parent in store.commit(violation.commit)?.parents {
        versions.extend(store.snapshot_at(Some(parent))?.read(&path)?);
    }
    versions.extend(catalog.snapshot.read(&path)?);

    let restored = if path == layout::SETTINGS {
        // The newest of those that can be read and have the highest format.
        let format = |bytes: &Vec<u8>| Settings::parse(bytes).ok().map(|settings| settings.format);
        let sound = versions.into_iter().filter(|bytes| format(bytes).is_some());
        Some(
            sound
                .max_by_key(format)
                .unwrap_or_else(|| Settings::NEW_FILE.into()),
        )
    } else {
        versions.into_iter().next()
    };
    draft.set_file(&path, restored);
    Ok(())
}

/// Undoes a decision that nobody signed. It gives the status that a ticket then has.
fn take_back(
    decision: &Decision,
    doc: &mut Document,
    status: Option<Status>,
    good: Option<&Entity>,
) -> Result<Option<Status>> {
    match decision.act {
        Act::Approve => doc.set_keys(&[("approval", None)])?,
        Act::Cancel | Act::Finish | Act::Start => {
            doc.set_keys(&["resolution", "landed", "submission", "claim"].map(|key| (key, None)))?;
            return Ok(Some(Status::Todo));
        }
        Act::Unblock => {
            let mut blockers = Fields(doc).references("blocked_by")?;
            blockers.push(decision.change.clone());
            doc.set("blocked_by", blockers)?;
        }
        Act::Accept | Act::Supersede | Act::Deprecate | Act::Thaw => {
            let good = good.and_then(Entity::adr);
            let earlier = good.map_or(AdrStatus::Proposed, |adr| adr.status);
            let successor = good.and_then(|adr| adr.superseded_by.clone());
            doc.set_keys(&[
                ("status", Some(earlier.into())),
                ("superseded_by", successor.map(Into::into)),
            ])?;
        }
        Act::ChangePolicy | Act::ChangePrompt | Act::Excuse | Act::Attest | Act::Revive => {}
    }
    Ok(status)
}

fn restored(
    id: Id,
    current: &Entity,
    good: &[Entity],
    copies: &[Entity],
    violations: &[&Violation],
    draft: &Draft,
) -> Result<Entity> {
    let mut doc = current.doc().clone();
    let mut status = current.status();
    if let Some(frozen) = good
        .iter()
        .find(|version| version.adr().is_some_and(Adr::is_frozen))
    {
        doc = refrozen(frozen, current)?;
    }
    for decision in violations
        .iter()
        .filter_map(|it| Decision::attached_in(&it.error))
    {
        if decisions::stands_in(&decision, &Entity::placed(id, status, doc.clone())?) {
            status = take_back(&decision, &mut doc, status, good.first())?;
        }
    }

    let log = if current.adr().is_some() {
        section::ERRATA
    } else {
        section::LOG
    };
    for version in good.iter().chain(copies) {
        let so_far = Entity::placed(id, status, doc.clone())?;
        let lost: Vec<LogEntry> = rules::lost_entries(version, &so_far)
            .into_iter()
            .cloned()
            .collect();
        doc.append_entries(log, &lost)?;
    }

    if let Some(ticket) = current.ticket() {
        let broke = |codes: &[Code]| {
            violations
                .iter()
                .any(|violation| codes.contains(&violation.error.code))
        };
        mend_lists(
            &mut doc,
            ticket,
            good.first().and_then(Entity::ticket),
            draft.writer.version,
            broke,
        )?;

        let was_closed_wrongly = violations
            .iter()
            .any(|violation| taints_closing(&violation.error));
        let verdict = rules::judge_merge(
            &good[..good.len().min(1)],
            Some(current),
            draft.writer.version,
        );
        if ticket.status == Status::Done
            && (was_closed_wrongly
                || verdict
                    .iter()
                    .any(|error| error.code == Code::IncompleteCriteria))
        {
            status = Some(Status::Todo);
            doc.set_keys(&[("resolution", None)])?;
        }
        doc.set_keys(&[("status", status.map(Into::into))])?;

        let note = |violation: &&Violation| {
            draft.entry(&format!(
                "Repaired after commit {}: {}",
                violation.commit.to_hex_with_len(8),
                violation.error.message
            ))
        };
        doc.append_entries(log, &violations.iter().map(note).collect::<Vec<_>>())?;
    }

    doc.set(
        "updated_at",
        bookkeeping::later_than(good.iter().chain(copies), draft.writer.now),
    )?;
    Entity::placed(id, status, doc)
}

fn mend_lists(
    doc: &mut Document,
    ticket: &Ticket,
    good: Option<&Ticket>,
    version: Version,
    broke: impl Fn(&[Code]) -> bool,
) -> Result<()> {
    if let Some(good) = good
        && broke(&[Code::DroppedCriteria])
    {
        doc.set(
            "dropped",
            bookkeeping::dropped_for_all(good, ticket, version),
        )?;
    }

    if broke(&[Code::Unproven]) {
        let earlier = good.map_or(&[][..], |good| &good.acceptance_criteria);
        for (number, criterion) in ticket.executable_criteria() {
            if !earlier.iter().any(|old| old.has_evidence_of(criterion)) {
                doc.mark(section::CRITERIA, number - 1, false)?;
            }
        }
    }

    if broke(&[Code::DependencyCycle]) {
        let earlier = ticket
            .blocked_by
            .iter()
            .filter(|id| good.is_some_and(|good| good.blocked_by.contains(id)));
        doc.set("blocked_by", earlier.cloned().collect::<Vec<_>>())?;
    }
    Ok(())
}

/// The accepted text, with the links and status that the ADR has lawfully gained since.
fn refrozen(frozen: &Entity, current: &Entity) -> Result<Document> {
    let mut doc = frozen.doc().clone();
    for key in Adr::LINK_KEYS.into_iter().chain(Adr::LIFECYCLE_KEYS) {
        let mut trial = doc.clone();
        trial.edit_front(|front, eol| front.copy_from(current.doc().front(), key, eol))?;
        let change = rules::Change {
            before: Some(frozen.clone()),
            after: Some(Entity::placed(frozen.id(), None, trial.clone())?),
        };
        let verdict = rules::judge(&change, rules::Intent::default(), Version::NEWEST, &Nothing)?;
        let is_lawful = verdict.is_empty()
            || (key == "status"
                && current
                    .adr()
                    .is_some_and(|adr| adr.is_frozen() && adr.superseded_by.is_some()));
        if is_lawful {
            doc = trial;
        }
    }
    Ok(doc)
}

/// A world without other entities, for judging one ADR by itself.
struct Nothing;

impl World for Nothing {
    fn find(&self, _: Id) -> Result<Option<Entity>> {
        Ok(None)
    }
}
