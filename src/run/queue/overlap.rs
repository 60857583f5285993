//! Which files a ticket is likely to touch, and whether two tickets are in each other's way.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::format::Ticket;
use crate::run::engine::Environment;
use crate::workspace::Clues;

/// A guess that is less likely than this holds no ticket back.
const LEAST_CHANCE: f64 = 0.4;

#[derive(Clone, Default)]
pub struct Footprint(BTreeSet<String>);

/// Such as `src/auth/`, `login.rs` or `docs/login.md`, but not `e.g` or `and/or`.
fn is_file_or_folder(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_file = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        extension.starts_with(|c: char| c.is_ascii_lowercase()) && stem.len() + extension.len() > 2
    });
    is_file || name.is_empty()
}

impl Footprint {
    /// What it names counts even if it does not exist yet.
    pub fn of(env: &Environment, ticket: &Ticket) -> Result<Self> {
        let named = Clues::of(ticket).paths.into_iter();
        let likely = env.workspace(|workspace| workspace.likely_files(ticket))?;
        let likely = likely
            .into_iter()
            .filter(|file| file.chance >= LEAST_CHANCE);
        let paths = named.filter(|path| is_file_or_folder(path));
        Ok(Self(paths.chain(likely.map(|file| file.path)).collect()))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let covers = |one: &String, other: &String| {
            one == other
                || (one.ends_with('/') && other.starts_with(one))
                || other.ends_with(&format!("/{one}"))
        };
        self.0.iter().any(|ours| {
            other
                .0
                .iter()
                .any(|theirs| covers(ours, theirs) || covers(theirs, ours))
        })
    }
}
