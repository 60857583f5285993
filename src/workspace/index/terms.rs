//! The words of each entity with their counts, and how many entities use each word: what BM25
//! needs.
//!
//! FTS5 has its own BM25, but it scores every match, which for a whole ticket's words is most of
//! the workspace.

use std::collections::{BTreeMap, HashMap};

use rusqlite::params;

use super::Index;
use super::search::{Searchable, spaced};
use crate::error::Result;
use crate::format::Id;

/// Two rows of `terms` that are no words.
const ENTITY_COUNT: i64 = -1;
const TOTAL_LENGTH: i64 = -2;

/// Sorted.
const STOP_WORDS: [&str; 48] = [
    "all", "also", "an", "and", "any", "are", "as", "at", "be", "but", "by", "can", "do", "does",
    "each", "for", "from", "has", "have", "if", "in", "into", "is", "it", "its", "must", "no",
    "not", "of", "on", "or", "should", "so", "than", "that", "the", "then", "there", "this", "to",
    "use", "was", "we", "when", "which", "will", "with", "you",
];

/// Calls `visit` with each word that says something, in lower case.
pub fn each_word(text: &str, mut visit: impl FnMut(&str)) {
    let text = spaced(text.to_lowercase());
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 1 && STOP_WORDS.binary_search(word).is_err())
        .for_each(&mut visit);
}

fn hash(word: &str) -> u32 {
    word.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

/// A word of the title counts three times.
fn weighted_parts(text: &Searchable) -> [(&str, usize); 4] {
    [
        (&text.title, 3),
        (&text.tags, 1),
        (&text.body, 1),
        (&text.log, 1),
    ]
}

/// Five bytes for each word, sorted: its hash and its count.
pub(super) fn vector(text: &Searchable) -> Vec<u8> {
    let mut hashes = Vec::new();
    for (part, weight) in weighted_parts(text) {
        each_word(part, |word| {
            hashes.extend(std::iter::repeat_n(hash(word), weight))
        });
    }
    hashes.sort_unstable();
    hashes
        .chunk_by(|one, other| one == other)
        .flat_map(|same| {
            same[0]
                .to_le_bytes()
                .into_iter()
                .chain([same.len().min(255) as u8])
        })
        .collect()
}

fn counts(vector: &[u8]) -> impl Iterator<Item = (u32, u8)> {
    vector
        .as_chunks::<5>()
        .0
        .iter()
        .map(|&[hash @ .., count]| (u32::from_le_bytes(hash), count))
}

/// Changes to `terms`, gathered so that an edit writes only the words that it added or removed.
#[derive(Default)]
pub(super) struct Tally(HashMap<i64, i64>);

impl Tally {
    pub fn add(&mut self, vector: &[u8], sign: i64) {
        let length = counts(vector).map(|(_, count)| i64::from(count)).sum();
        for (key, amount) in counts(vector)
            .map(|(hash, _)| (hash.into(), 1))
            .chain([(ENTITY_COUNT, 1), (TOTAL_LENGTH, length)])
        {
            *self.0.entry(key).or_default() += sign * amount;
        }
    }

    pub fn write(self, index: &Index) -> Result<()> {
        let mut upsert = index.db.prepare_cached(
            "INSERT INTO terms VALUES (?1, ?2) ON CONFLICT DO UPDATE SET uses = uses + ?2",
        )?;
        let changes: BTreeMap<_, _> = self
            .0
            .into_iter()
            .filter(|(_, change)| *change != 0)
            .collect();
        for (key, change) in changes {
            upsert.execute(params![key, change])?;
        }
        Ok(())
    }
}

pub(super) struct Term {
    pub word: String,
    hash: u32,
    /// How many entities have it.
    pub uses: i64,
    rarity: f64,
    /// How often this entity has it.
    count: u32,
}

impl Term {
    /// How much it tells about this entity.
    pub fn weight(&self) -> f64 {
        self.rarity * (1.0 + f64::from(self.count).ln())
    }
}

fn rarity(uses: i64, entities: f64) -> f64 {
    (1.0 + (entities - uses as f64 + 0.5) / (uses as f64 + 0.5)).ln()
}

/// One entity's words, for scoring others against.
pub(super) struct Profile {
    /// Sorted by hash.
    pub terms: Vec<Term>,
    usual_length: f64,
    /// That of a word which one entity has.
    highest_rarity: f64,
}

impl Index {
    fn uses(&self, key: i64) -> Result<i64> {
        Ok(self
            .db
            .rows("SELECT uses FROM terms WHERE hash = ?", [key], |row| {
                row.get(0)
            })?
            .pop()
            .unwrap_or(0))
    }

    pub(super) fn profile(&self, text: &Searchable) -> Result<Profile> {
        /// A longer text is known well enough by its start.
        const MOST_WORDS: usize = 600;
        let mut words = BTreeMap::new();
        for (part, weight) in weighted_parts(text) {
            each_word(part, |word| {
                if words.len() < MOST_WORDS {
                    let entry = words.entry(hash(word));
                    entry.or_insert_with(|| (word.to_owned(), 0)).1 += weight as u32;
                }
            });
        }
        let entities = self.uses(ENTITY_COUNT)?.max(1) as f64;
        let term = |(hash, (word, count)): (u32, (String, u32))| {
            let uses = self.uses(hash.into())?;
            Ok(Term {
                word,
                hash,
                uses,
                rarity: rarity(uses, entities),
                count,
            })
        };
        Ok(Profile {
            terms: words.into_iter().map(term).collect::<Result<_>>()?,
            usual_length: self.uses(TOTAL_LENGTH)?.max(1) as f64 / entities,
            highest_rarity: rarity(1, entities),
        })
    }

    pub(super) fn vector_of(&self, id: Id) -> Result<Option<Vec<u8>>> {
        Ok(self
            .db
            .rows(
                "SELECT words FROM vectors WHERE id = ?",
                [id.packed()],
                |row| row.get(0),
            )?
            .pop())
    }
}

impl Profile {
    fn term(&self, hash: u32) -> Option<&Term> {
        let place = self.terms.binary_search_by_key(&hash, |term| term.hash);
        Some(&self.terms[place.ok()?])
    }

    /// A word's part of the BM25 score (k1 = 1.2, b = 0.75) of a text of this length.
    fn bm25(&self, term: &Term, count: f64, length: f64) -> f64 {
        let damping = 1.2 * (0.25 + 0.75 * length / self.usual_length);
        term.rarity * 2.2 * count / (count + damping)
    }

    /// Each shared word with its part of the score.
    pub fn shared(&self, vector: &[u8]) -> Vec<(&str, f64)> {
        let length: f64 = counts(vector).map(|(_, count)| f64::from(count)).sum();
        let weighed = |(hash, count): (u32, u8)| {
            let term = self.term(hash)?;
            Some((term.word.as_str(), self.bm25(term, count.into(), length)))
        };
        counts(vector).filter_map(weighed).collect()
    }

    /// The score of the entity's own text.
    pub fn own_score(&self) -> f64 {
        let length = self.terms.iter().map(|term| f64::from(term.count)).sum();
        let parts = self.terms.iter();
        parts
            .map(|term| self.bm25(term, term.count.into(), length))
            .sum()
    }

    /// How much of a title these words hold: 1 if all of it, and nothing else has its words.
    pub fn share_of(&self, title: &str) -> f64 {
        let mut words = 0;
        let mut held = 0.0;
        each_word(title, |word| {
            words += 1;
            held += self.term(hash(word)).map_or(0.0, |term| term.rarity);
        });
        (held / self.highest_rarity / f64::from(words.max(1))).min(1.0)
    }
}
