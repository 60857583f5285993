//! The life of an ADR after it is written.

use super::{Workspace, required};
use crate::error::{Code, Error, Result};
use crate::format::{Adr, AdrStatus, Entity, Id, Kind, section};
use crate::rules::World;
use crate::workspace::journal::{self, op};

fn refusal(message: String, hint: impl Into<crate::error::Hint>) -> Error {
    Error::new(Code::InvalidTransition, message, hint)
}

/// An ADR has one successor, or two decisions would each pass for current.
fn ensure_open_to(old: &Adr, successor: Id) -> Result<()> {
    match old.superseded_by.as_ref().filter(|other| **other != successor.to_string()) {
        Some(other) => {
            let hint = format!("Supersede that one instead: `git runnrr adr supersede {other} {successor}`.");
            Err(refusal(format!("{} is already superseded by {other}.", old.id), hint))
        }
        None => Ok(()),
    }
}

impl Workspace {
    pub fn accept(&self, name: &str) -> Result<Adr> {
        self.write(|session| {
            let adr = session.entity(name, Kind::Adr)?.into_adr()?;
            if adr.is_frozen() {
                let message = format!("Cannot accept ADR in status ADRStatus.{}", adr.status.as_str().to_uppercase());
                return Err(refusal(
                    message,
                    format!("Only a proposed ADR can be. See `git runnrr adr describe {}`.", adr.id),
                ));
            }
            let old = adr.supersedes.as_deref().and_then(Id::parse).map(|old| session.catalog.find(old)).transpose()?;
            old.flatten().as_ref().and_then(Entity::adr).map_or(Ok(()), |old| ensure_open_to(old, adr.id))?;
            let mut draft = session.draft();
            let accepted = draft.edit(adr.id, |doc| doc.set("status", AdrStatus::Accepted))?;
            session.commit(&draft, journal::about("accept", adr.id, "accepted", &adr.title))?;
            accepted.into_adr()
        })
    }

    /// Returns the old ADR and the new. The old one is retired now if the new is accepted, and otherwise when it is.
    pub fn supersede(&self, old: &str, new: &str) -> Result<(Adr, Adr)> {
        self.write(|session| {
            let old = session.entity(old, Kind::Adr)?.into_adr()?;
            let new = session.entity(new, Kind::Adr)?.into_adr()?;
            if old.id == new.id || new.status > AdrStatus::Accepted {
                let hint = format!(
                    "Write a new one: `git runnrr adr create TITLE --supersedes {} --context TEXT --decision TEXT`.",
                    old.id
                );
                return Err(refusal(format!("{} cannot supersede {}.", new.id, old.id), hint));
            }
            ensure_open_to(&old, new.id)?;
            let mut draft = session.draft();
            if new.supersedes.is_none() || !new.is_frozen() {
                draft.edit(new.id, |doc| doc.set("supersedes", old.id))?;
            }
            if new.is_frozen() {
                draft.retire(old.id, new.id)?;
            }
            let event = format!("{} by {}", if new.is_frozen() { "superseded" } else { "to be superseded" }, new.id);
            session.commit(&draft, journal::about("supersede", old.id, &event, &old.title))?;
            Ok((draft.get(old.id)?.into_adr()?, draft.get(new.id)?.into_adr()?))
        })
    }

    pub fn deprecate(&self, name: &str, reason: Option<&str>) -> Result<Adr> {
        let reason = reason.map(|reason| required("reason", reason)).transpose()?;
        self.write(|session| {
            let adr = session.entity(name, Kind::Adr)?.into_adr()?;
            let mut draft = session.draft();
            let note = reason
                .filter(|_| adr.status != AdrStatus::Deprecated)
                .map(|why| draft.entry(&format!("Deprecated: {why}")));
            let deprecated = draft.edit(adr.id, |doc| {
                doc.set("status", AdrStatus::Deprecated)?;
                doc.append_entries(section::ERRATA, note.as_slice())
            })?;
            session.commit(
                &draft,
                journal::with_reason(journal::about("deprecate", adr.id, "deprecated", &adr.title), reason),
            )?;
            deprecated.into_adr()
        })
    }

    pub fn amend(&self, name: &str, erratum: &str) -> Result<Adr> {
        let erratum = required("erratum", erratum)?;
        self.write(|session| {
            let (id, mut draft) = (session.entity(name, Kind::Adr)?.into_adr()?.id, session.draft());
            let entry = draft.entry(erratum);
            let amended = draft.edit(id, |doc| doc.append_entries(section::ERRATA, &[entry]))?;
            session.commit(&draft, journal::about(op::AMEND, id, "amended", erratum))?;
            amended.into_adr()
        })
    }
}
