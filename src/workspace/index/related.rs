//! Which entities bear on another: the one ranking behind `context` and `find-related`.
//!
//! Each signal nominates a bounded number of candidates, and only those are scored, so the cost
//! does not grow with the workspace.

use std::collections::BTreeMap;

use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;

use super::terms::Profile;
use super::{AdrSummary, Filter, Headline, Index, Searchable, query};
use crate::error::Result;
use crate::format::{Entity, Id, Kind, globs};

/// The weights. The best match by text scores 1.
const LINKED: f64 = 3.0;
const GOVERNS: f64 = 2.0;
const SAME_FAMILY: f64 = 0.5;
const SAME_FILES: f64 = 0.5;
const NEAR_IN_TIME: f64 = 0.5;
const NEAR_IN_ORDER: f64 = 0.5;
const SAME_TAGS: f64 = 0.2;

/// How many candidates a signal may nominate.
const NOMINEES: usize = 40;
/// How many of the rarest words are looked up, and how many matches they may have in all.
const LOOKUPS: usize = 24;
const MATCHES: i64 = 3000;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Related {
    pub id: Id,
    pub r#type: Kind,
    /// The number of shared tags.
    pub overlap: usize,
    pub title: String,
    pub score: f64,
    pub why: String,
    /// Whether it is an ADR whose `paths` cover the entity's code.
    #[serde(skip)]
    pub governs: bool,
}

#[derive(Default)]
struct Candidate {
    score: f64,
    reasons: Vec<String>,
    /// How many entities were created between the two, if few were.
    steps_away: Option<usize>,
    governs: bool,
}

#[derive(Default)]
struct Candidates(BTreeMap<Id, Candidate>);

impl Candidates {
    fn nominate(&mut self, id: Id) -> &mut Candidate {
        self.0.entry(id).or_default()
    }

    fn credit(&mut self, id: Id, weight: f64, reason: String) {
        let candidate = self.nominate(id);
        if !candidate.reasons.contains(&reason) {
            candidate.score += weight;
            candidate.reasons.push(reason);
        }
    }
}

/// A candidate, with what the index knows of it.
struct Compared<'a> {
    id: Id,
    candidate: Candidate,
    /// In microseconds.
    created_at: Option<i64>,
    headline: Headline,
    /// The words that it shares with the entity, and their weights.
    words: Vec<(&'a str, f64)>,
}

impl Compared<'_> {
    fn text_score(&self) -> f64 {
        self.words.iter().map(|(_, weight)| weight).sum()
    }

    /// `None` if nothing relates it to the entity.
    fn scored(self, entity: &Entity, best_text: f64) -> Option<Related> {
        let tags: Vec<&str> = self
            .headline
            .tags
            .iter()
            .filter(|tag| entity.tags().contains(tag))
            .map(String::as_str)
            .collect();
        let reasons = self.reasons(&tags);
        if reasons.is_empty() {
            return None;
        }

        let all_tags = entity.tags().len() + self.headline.tags.len() - tags.len();
        let mut score = self.candidate.score + self.text_score() / best_text;
        score += SAME_TAGS * tags.len() as f64 / all_tags.max(1) as f64;
        if let Some(one) = self.created_at
            && let Some(other) = entity.created_at()
        {
            let hours = (one - other.micros()).abs() as f64 / 3.6e9;
            score += NEAR_IN_TIME / (1.0 + hours);
        }
        if let Some(steps) = self.candidate.steps_away {
            score += NEAR_IN_ORDER / (1.0 + (steps + 1) as f64 / 5.0);
        }

        Some(Related {
            id: self.id,
            r#type: self.id.kind,
            overlap: tags.len(),
            title: self.headline.title,
            score,
            why: reasons.join("; "),
            governs: self.candidate.governs,
        })
    }

    fn reasons(&self, shared_tags: &[&str]) -> Vec<String> {
        let mut reasons = self.candidate.reasons.clone();
        if !shared_tags.is_empty() {
            reasons.push(format!("tags: {}", shared_tags.join(", ")));
        }

        let mut words = self.words.clone();
        words
            .retain(|(word, _)| !shared_tags.contains(word) && !word.starts_with(char::is_numeric));
        words.sort_by(|one, other| other.1.total_cmp(&one.1));
        if !words.is_empty() {
            let best: Vec<_> = words.iter().take(3).map(|(word, _)| *word).collect();
            reasons.push(format!("words: {}", best.join(", ")));
        }

        // Nearness strengthens a relation, but does not make one.
        if reasons.is_empty() {
            return reasons;
        }
        if let Some(successor) = &self.headline.superseded_by {
            reasons.insert(0, format!("superseded by {successor}"));
        }
        if self.candidate.steps_away.is_some_and(|steps| steps < 5) {
            reasons.push("written around the same time".to_owned());
        }
        reasons
    }
}

/// The link in words, as seen from the entity that holds it or from the other.
fn relation(key: &str, is_held_here: bool) -> &'static str {
    match (key, is_held_here) {
        ("blocked_by", true) => "blocks it",
        ("blocked_by", false) => "waits for it",
        ("epic", true) => "its epic",
        ("parent", true) => "its parent",
        ("epic" | "parent", false) => "is part of it",
        ("supersedes", true) | ("superseded_by", false) => "is superseded by it",
        ("supersedes", false) | ("superseded_by", true) => "supersedes it",
        _ => "linked to it",
    }
}

impl Index {
    /// Best first. `paths` are the code that the entity touches or names.
    pub fn related(&self, entity: &Entity, paths: &[String]) -> Result<Vec<Related>> {
        let mut candidates = Candidates::default();
        let profile = self.profile(&Searchable::of(entity))?;
        self.by_words(&profile, &mut candidates)?;
        self.by_creation(entity, &mut candidates)?;
        self.by_code(entity, paths, &mut candidates)?;
        self.by_links(entity, &mut candidates)?;
        candidates.0.remove(&entity.id());

        let mut compared = Vec::new();
        for (id, candidate) in candidates.0 {
            let sql = "SELECT created_at, summary FROM entities WHERE id = ?";
            let read = |row: &rusqlite::Row| Ok((row.get(0)?, query::summary(row, 1)?));
            let Some((created_at, headline)) = self.rows(sql, [id.packed()], read)?.pop() else {
                continue;
            };
            let words = profile.shared(&self.vector_of(id)?.unwrap_or_default());
            compared.push(Compared {
                id,
                candidate,
                created_at,
                headline,
                words,
            });
        }

        let best_text = compared
            .iter()
            .map(Compared::text_score)
            .fold(f64::MIN_POSITIVE, f64::max);
        let mut ranked: Vec<Related> = compared
            .into_iter()
            .filter_map(|other| other.scored(entity, best_text))
            .collect();
        ranked.sort_by(|one, other| other.score.total_cmp(&one.score));
        Ok(ranked)
    }

    fn by_words(&self, profile: &Profile, candidates: &mut Candidates) -> Result<()> {
        let mut rarest: Vec<_> = profile.terms.iter().filter(|term| term.uses > 1).collect();
        rarest.sort_by_key(|term| term.uses);
        let mut weights = BTreeMap::<Id, f64>::new();
        let mut allowance = MATCHES;
        for term in rarest.into_iter().take(LOOKUPS) {
            let sql = "SELECT rowid FROM words WHERE words MATCH ? LIMIT ?";
            for id in self.rows(
                sql,
                params![format!("\"{}\"", term.word), allowance],
                query::id,
            )? {
                *weights.entry(id).or_default() += term.rarity;
            }
            allowance -= term.uses;
            if allowance <= 0 {
                break;
            }
        }
        let mut weights = Vec::from_iter(weights);
        weights.sort_by(|one, other| other.1.total_cmp(&one.1));
        for (id, _) in weights.into_iter().take(NOMINEES) {
            candidates.nominate(id);
        }
        Ok(())
    }

    fn by_creation(&self, entity: &Entity, candidates: &mut Candidates) -> Result<()> {
        let Some(created_at) = entity.created_at() else {
            return Ok(());
        };
        for (side, order) in [("<", "DESC"), (">", "ASC")] {
            let sql = format!(
                "SELECT id FROM entities WHERE (created_at, id) {side} (?, ?) ORDER BY created_at {order}, id {order} LIMIT {}",
                NOMINEES / 2
            );
            for (steps, id) in self
                .rows(&sql, [created_at.micros(), entity.id().packed()], query::id)?
                .into_iter()
                .enumerate()
            {
                candidates.nominate(id).steps_away = Some(steps);
            }
        }
        Ok(())
    }

    fn by_code(
        &self,
        entity: &Entity,
        paths: &[String],
        candidates: &mut Candidates,
    ) -> Result<()> {
        let mut sharers: BTreeMap<Id, (f64, &str)> = BTreeMap::new();
        for path in paths.iter().take(NOMINEES) {
            let tickets = self.tickets_touching(path, NOMINEES)?;
            // A file that every ticket touches says nothing.
            if tickets.len() >= NOMINEES {
                continue;
            }
            for id in &tickets {
                sharers.entry(*id).or_insert((0.0, path)).0 += 2.0 / tickets.len() as f64;
            }
        }
        for (id, (share, path)) in sharers {
            candidates.credit(id, SAME_FILES * share.min(2.0), format!("touched {path}"));
        }

        for adr in self.summaries::<AdrSummary>(Kind::Adr, &Filter::default())? {
            if let Some(path) = adr.governed(paths) {
                candidates.credit(adr.id, GOVERNS, format!("governs {path}"));
                candidates.nominate(adr.id).governs = true;
            } else if adr.tags.iter().any(|tag| entity.tags().contains(tag)) {
                candidates.nominate(adr.id);
            }
        }
        Ok(())
    }

    fn by_links(&self, entity: &Entity, candidates: &mut Candidates) -> Result<()> {
        /// A family of this size or more says nothing.
        const CROWD: usize = 300;
        // Belonging is known already, so it counts for less than a link that someone drew.
        let weight = |key: &str| {
            if matches!(key, "epic" | "parent") {
                SAME_FAMILY
            } else {
                LINKED
            }
        };
        for (id, key) in self.links_to(entity.id(), CROWD)? {
            candidates.credit(id, weight(&key), relation(&key, false).to_owned());
        }
        for (key, id) in entity.links() {
            candidates.credit(id, weight(key), relation(key, true).to_owned());
            let family = if matches!(key, "epic" | "parent") {
                self.links_to(id, CROWD)?
            } else {
                Vec::new()
            };
            for (member, _) in family
                .iter()
                .filter(|(_, held_as)| held_as == key && family.len() < CROWD)
            {
                if family.len() <= NOMINEES || candidates.0.contains_key(member) {
                    candidates.credit(
                        *member,
                        SAME_FAMILY / (1.0 + family.len() as f64 / 15.0),
                        format!("same {key}"),
                    );
                }
            }
        }
        Ok(())
    }
}

impl AdrSummary {
    /// The first of the paths that the ADR's globs cover.
    pub fn governed<'a>(&self, paths: &'a [String]) -> Option<&'a String> {
        if self.paths.is_empty() || paths.is_empty() {
            return None;
        }
        // A malformed glob covers nothing.
        let covered = globs(&self.paths).ok()?;
        paths.iter().find(|path| covered.is_match(path))
    }
}
