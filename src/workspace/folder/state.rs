//! What the folder last showed. It is kept in the worktree's git directory.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use crate::error::{AtPath, Result};
use crate::format::{Id, Key};
use crate::git::{File, ObjectId, Store};

pub(super) const FILE: &str = "folder";

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct State {
    pub shown: Option<ObjectId>,
    /// Files with unrecorded edits, which stay behind while the rest of the folder follows the
    /// branch.
    pub held: BTreeMap<Key, Held>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Held {
    /// The version that the edit started from.
    pub base: Option<File>,
    pub paths: Vec<String>,
}

/// The tree, then each held key with its base's path and blob, and its paths.
type Stored = (String, Vec<(String, Option<(String, String)>, Vec<String>)>);

impl State {
    /// `None` if there is none, it is damaged, or gc has taken its tree.
    pub fn load(store: &Store) -> Option<Self> {
        let text = fs::read_to_string(store.private_file(FILE)).ok()?;
        let (shown, held): Stored = serde_json::from_str(text.lines().next()?).ok()?;
        let object = |hex: String| hex.parse().ok().filter(|id| store.has(*id));
        let held = held.into_iter().map(|(key, base, paths)| {
            let base = base.and_then(|(path, blob)| {
                Some(File {
                    path,
                    blob: object(blob)?,
                })
            });
            (
                Id::parse(&key).map_or(Key::File(key), Key::Entity),
                Held { base, paths },
            )
        });
        Some(Self {
            shown: Some(object(shown)?),
            held: held.collect(),
        })
    }

    /// Overwrites in place, with one write, and only the first line is ever read. A rename would
    /// make ext4 flush.
    pub fn save(&self, store: &Store) -> Result<()> {
        let base = |held: &Held| {
            held.base
                .as_ref()
                .map(|file| (file.path.clone(), file.blob.to_string()))
        };
        let held = self
            .held
            .iter()
            .map(|(key, held)| (key.to_string(), base(held), held.paths.clone()));
        let stored: Stored = (
            self.shown.map(|tree| tree.to_string()).unwrap_or_default(),
            held.collect(),
        );
        let line = format!("{}\n", serde_json::json!(stored));

        let path = store.private_file(FILE);
        store.make_room_for(&path).at(&path)?;
        let mut file = fs::File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .at(&path)?;
        file.write_all(line.as_bytes()).at(&path)?;
        file.set_len(line.len() as u64).at(&path)
    }
}
