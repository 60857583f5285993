//! A record that an earlier import brought, and that reads differently now.

use super::draft::Draft;
use super::journal::{self, op};
use super::session::Session;
use crate::error::Result;
use crate::format::{Entity, Key};
use crate::rules::bookkeeping::Claiming;
use crate::rules::{self, Intent};

/// What a correction adds to a file, so that it says nothing of the source.
const STAMPS: [&str; 4] = ["updated_at", "started_at", "dropped", "drop_notes"];

pub(super) enum Mending {
    Needless,
    Made,
    /// With why.
    Refused(String),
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

impl Session<'_> {
    /// Replaces `earlier` if only imports have written it, and the rules allow the change.
    pub(super) fn mend(
        &self,
        earlier: &Entity,
        mut arriving: Entity,
        is_undated: bool,
        draft: &mut Draft,
    ) -> Result<Mending> {
        let id = earlier.id();
        if is_undated {
            let mut doc = arriving.doc().clone();
            doc.set_keys(&[(
                "created_at",
                earlier.doc().front().get("created_at").cloned(),
            )])?;
            arriving = Entity::placed(id, arriving.status(), doc)?;
        }
        if says_the_same(earlier, &arriving) {
            return Ok(Mending::Needless);
        }

        let versions = self.history()?.commits(Some(&Key::Entity(id)))?;
        let is_held = self.held.contains_key(&Key::Entity(id));
        for commit in &versions {
            if is_held || self.store.commit(*commit)?.message.get(journal::OP) != Some(op::IMPORT) {
                return Ok(if earlier.title() == arriving.title() {
                    Mending::Needless
                } else {
                    Mending::Refused(
                        "It is here already under another title, and was left as it is.".to_owned(),
                    )
                });
            }
        }
        // Until it is corrected, it bears the source's own date.
        if versions.len() == 1 && !is_undated && arriving.updated_at() < earlier.updated_at() {
            return Ok(Mending::Refused(
                "A newer version is here already.".to_owned(),
            ));
        }

        let mut trial = self.draft();
        trial.writer.claiming = Claiming::Restore;
        let mended = trial.put(arriving, true)?;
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
            None => draft.place(mended).map(|()| Mending::Made),
        }
    }
}
