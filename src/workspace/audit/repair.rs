//! The change that restores the rules after commits that went around us.

use std::collections::BTreeMap;

use super::{Violation, taints_closing, versions_before};
use crate::error::{Code, Result};
use crate::format::markdown::{Document, LogEntry};
use crate::format::{Adr, Entity, Id, Key, Settings, Status, Ticket, layout, section};
use crate::git::{Message, Snapshot};
use crate::rules::bookkeeping::{self, Writer};
use crate::rules::{self, Version, World};
use crate::workspace::catalog::Catalog;
use crate::workspace::draft::Draft;
use crate::workspace::journal::{self, op};

/// The repaired tree, and the message that cites the offenders. The violations come oldest first.
pub fn repair<'a>(
    tree: Snapshot<'a>,
    violations: &[Violation],
    writer: &Writer,
) -> Result<(Snapshot<'a>, Message)> {
    let catalog = Catalog::new(tree);
    let everything = tree.files_under("")?;
    let mut draft = Draft::new(catalog.clone(), writer.clone());
    let mut by_key: BTreeMap<&Key, Vec<&Violation>> = BTreeMap::new();
    for violation in violations {
        by_key.entry(&violation.key).or_default().push(violation);
    }

    for (key, violations) in by_key {
        let Some(id) = key.id() else {
            restore_settings(&catalog, violations[0], &mut draft)?;
            continue;
        };
        let mut good = Vec::new();
        for violation in &violations {
            good.extend(versions_before(
                tree.store,
                &tree.store.commit(violation.commit)?,
                id,
            )?);
        }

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
        &format!("Repair what {} broke", named.join(", ")),
    );
    for offender in &offenders {
        message.add(journal::REPAIRS, offender);
    }
    Ok((draft.snapshot()?, message))
}

fn restore_settings(catalog: &Catalog, violation: &Violation, draft: &mut Draft) -> Result<()> {
    let store = catalog.snapshot.store;
    let earlier = store
        .snapshot_at(store.commit(violation.commit)?.parents.first().copied())?
        .read(layout::SETTINGS)?;
    let is_sound = |bytes: &Vec<u8>| Settings::parse(bytes).is_ok();
    let sound = [catalog.snapshot.read(layout::SETTINGS)?, earlier]
        .into_iter()
        .flatten()
        .find(is_sound);
    draft.set_file(
        layout::SETTINGS,
        Some(sound.unwrap_or_else(|| Settings::NEW_FILE.into())),
    );
    Ok(())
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
