//! Ids for new tickets, epics and ADRs.

use std::collections::BTreeMap;

use super::session::Session;
use super::setup;
use crate::error::Result;
use crate::format::{Id, Kind};

/// Hands out ids: the highest number seen plus one, with a suffix unless this is the only
/// repository that makes any.
pub struct NewIds {
    highest: BTreeMap<Kind, u32>,
    are_plain: bool,
}

impl NewIds {
    /// Whether an import may keep this id without the risk that another clone makes it too.
    pub fn may_keep(&self, id: Id) -> bool {
        self.are_plain || id.suffix.is_some()
    }

    pub fn note(&mut self, id: Id) {
        let highest = self.highest.entry(id.kind).or_default();
        *highest = id.number.max(*highest);
    }

    pub fn next(&mut self, kind: Kind, session: &Session) -> Result<Id> {
        loop {
            let id = Id::new(kind, self.highest[&kind] + 1).checked()?;
            self.note(id);
            // A file that someone has just made by hand keeps its number.
            if !session
                .folder
                .as_ref()
                .is_some_and(|folder| folder.has_file_for(id))
            {
                return Ok(if self.are_plain {
                    id
                } else {
                    id.suffixed(fastrand::u32(..))
                });
            }
        }
    }
}

impl Session<'_> {
    pub fn new_ids(&self) -> Result<NewIds> {
        let index = self.index()?;
        let mut highest = BTreeMap::new();
        for kind in Kind::ALL {
            highest.insert(kind, index.highest_number(kind)?);
        }
        let is_founder = self.tip.is_none() || setup::is_founder(self.store);
        Ok(NewIds {
            highest,
            are_plain: is_founder && !index.has_suffixed_id()?,
        })
    }
}
