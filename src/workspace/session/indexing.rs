//! The indexes that a session reads: the shared ones, or its own where it cannot write.

use super::Session;
use crate::error::Result;
use crate::workspace::handle::Indexes;
use crate::workspace::index::{History, Index};

impl Session<'_> {
    /// The index, caught up with the tip.
    pub fn index(&self) -> Result<&Index> {
        let index = self.bare_index()?;
        index.catch_up(&self.catalog)?;
        Ok(index)
    }

    pub fn bare_index(&self) -> Result<&Index> {
        if let Some(index) = self.indexes.entities.get() {
            return Ok(index);
        }
        let index = if self.is_writable {
            Index::open(self.store)?
        } else {
            Index::in_memory()?
        };
        Ok(self.indexes.entities.get_or_init(|| index))
    }

    /// The history, caught up with the tip at least.
    pub fn history(&self) -> Result<&History> {
        let history = self.bare_history()?;
        let tip = self.existing_tip()?;
        if self.is_writable {
            // Other processes share it, and must not take it back.
            history.catch_up(self.store, || Ok(self.store.tip()?.unwrap_or(tip)))?;
        } else {
            history.catch_up(self.store, || Ok(tip))?;
        }
        Ok(history)
    }

    pub fn bare_history(&self) -> Result<&History> {
        if let Some(history) = self.indexes.history.get() {
            return Ok(history);
        }
        let history = if self.is_writable {
            History::open(self.store)?
        } else {
            History::in_memory()?
        };
        Ok(self.indexes.history.get_or_init(|| history))
    }

    pub fn drop_index(&mut self) {
        self.indexes = Indexes::default();
        if self.is_writable {
            Index::reset(self.store);
            History::reset(self.store);
        }
    }

    /// A copy of the index is brought back by tree diff, and the shared one stays as it is.
    pub(super) fn indexes_for_the_past(&self) -> Result<Indexes> {
        let mut indexes = self.workspace.rewound.take();
        if indexes.entities.get().is_none() {
            // An empty index serves as well, and only takes longer to fill.
            let copy = self.index().and_then(Index::copy);
            indexes.entities = copy.or_else(|_| Index::in_memory())?.into();
        }
        Ok(indexes)
    }
}
