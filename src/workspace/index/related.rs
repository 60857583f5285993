//! Which entities bear on another: the one ranking behind `context` and `find-related`.
//!
//! Each signal nominates a bounded number of candidates, and only those are scored, so the cost
//! does not grow with the workspace.

use std::collections::BTreeMap;

use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;

use super::signals::{self, Signals};
use super::terms::Profile;
use super::{AdrSummary, Filter, Headline, Index, Searchable, query};
use crate::error::Result;
use crate::format::{Entity, Id, Kind, globs};

/// How many candidates a signal may nominate.
const NOMINEES: usize = 40;
/// How many of the most telling words are looked up, and how many matches they may have in all.
const LOOKUPS: usize = 60;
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
    /// What the score is made of. Only with `explain`.
    #[serde(rename = "signals", skip_serializing_if = "Option::is_none")]
    pub explained: Option<Signals>,
    #[serde(skip)]
    pub signals: Signals,
}

impl Related {
    pub fn governs(&self) -> bool {
        self.signals.governs > 0.0
    }
}

/// An entity's words, and the others that share the rarer ones.
pub struct Wording {
    profile: Profile,
    sharers: Vec<Id>,
}

/// A ticket that reads like another, and has commits.
pub struct Precedent {
    pub id: Id,
    /// Its BM25 score, as a share of the score that the other would give itself.
    pub likeness: f64,
    pub files: Vec<String>,
}

/// The code that an entity is about.
pub struct CodeOf<'a> {
    /// What its commits changed, and what its text names.
    pub known: &'a [String],
    pub likely: &'a [String],
}

#[derive(Default)]
struct Candidate {
    signals: Signals,
    reasons: Vec<String>,
    /// How many entities were created between the two, if few were.
    steps_away: Option<usize>,
}

#[derive(Default)]
struct Candidates(BTreeMap<Id, Candidate>);

impl Candidates {
    fn nominate(&mut self, id: Id) -> &mut Candidate {
        self.0.entry(id).or_default()
    }

    /// Nominates it for a reason that is told.
    fn credit(&mut self, id: Id, reason: String) -> &mut Signals {
        let candidate = self.nominate(id);
        if !candidate.reasons.contains(&reason) {
            candidate.reasons.push(reason);
        }
        &mut candidate.signals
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
    text_score: f64,
}

impl Compared<'_> {
    /// `None` if nothing relates it to the entity. `place` is its rank by text.
    fn scored(self, entity: &Entity, profile: &Profile, place: usize) -> Option<Related> {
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
        let mut signals = self.candidate.signals;
        signals.tags = tags.len() as f64 / all_tags.max(1) as f64;
        signals.title = profile.share_of(&self.headline.title);
        signals.order = self.candidate.steps_away.map_or(0.0, signals::for_steps);
        if !self.words.is_empty() {
            signals.text = signals::for_place(place);
        }
        if let Some(theirs) = self.created_at
            && let Some(own) = entity.created_at().map(|time| time.micros())
        {
            signals.time = signals::for_hours((theirs - own).abs() as f64 / 3.6e9);
            signals.earlier = f64::from((theirs, self.id) < (own, entity.id()));
        }

        Some(Related {
            id: self.id,
            r#type: self.id.kind,
            overlap: tags.len(),
            title: self.headline.title,
            score: signals.score(),
            why: reasons.join("; "),
            explained: None,
            signals,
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

fn sum_of(words: &[(&str, f64)]) -> f64 {
    words.iter().map(|(_, weight)| weight).sum()
}

fn is_belonging(key: &str) -> bool {
    matches!(key, "epic" | "parent")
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
    pub fn wording(&self, entity: &Entity) -> Result<Wording> {
        let profile = self.profile(&Searchable::of(entity))?;
        let mut sharers = self.sharers_of_words(&profile)?;
        sharers.retain(|id| *id != entity.id());
        Ok(Wording { profile, sharers })
    }

    /// The most alike first.
    pub fn precedents(&self, wording: &Wording) -> Result<Vec<Precedent>> {
        let own_score = wording.profile.own_score();
        let mut precedents = Vec::new();
        for &id in &wording.sharers {
            let files = self.files_of(id)?;
            if !files.is_empty() {
                let words = wording
                    .profile
                    .shared(&self.vector_of(id)?.unwrap_or_default());
                precedents.push(Precedent {
                    id,
                    likeness: (sum_of(&words) / own_score).min(1.0),
                    files,
                });
            }
        }
        precedents.sort_by(|one, other| other.likeness.total_cmp(&one.likeness));
        Ok(precedents)
    }

    /// Best first.
    pub fn related(
        &self,
        entity: &Entity,
        wording: &Wording,
        code: CodeOf,
    ) -> Result<Vec<Related>> {
        let Wording { profile, sharers } = wording;
        let mut candidates = Candidates::default();
        for id in sharers {
            candidates.nominate(*id);
        }
        self.by_creation(entity, &mut candidates)?;
        self.by_files(code.known, &mut candidates)?;
        self.by_decisions(entity, code, &mut candidates)?;
        self.by_links(entity, &mut candidates)?;
        candidates.0.remove(&entity.id());

        let mut compared = Vec::new();
        for (id, candidate) in candidates.0 {
            let sql = "SELECT created_at, summary FROM entities WHERE id = ?";
            let read = |row: &rusqlite::Row| Ok((row.get(0)?, query::summary(row, 1)?));
            let Some((created_at, headline)) = self.db.rows(sql, [id.packed()], read)?.pop() else {
                continue;
            };
            let words = profile.shared(&self.vector_of(id)?.unwrap_or_default());
            compared.push(Compared {
                id,
                candidate,
                created_at,
                headline,
                text_score: sum_of(&words),
                words,
            });
        }

        compared.sort_by(|one, other| other.text_score.total_cmp(&one.text_score));
        let mut ranked: Vec<Related> = compared
            .into_iter()
            .enumerate()
            .filter_map(|(place, other)| other.scored(entity, profile, place))
            .collect();
        ranked.sort_by(|one, other| other.score.total_cmp(&one.score));
        Ok(ranked)
    }

    fn sharers_of_words(&self, profile: &Profile) -> Result<Vec<Id>> {
        let mut telling: Vec<_> = profile.terms.iter().filter(|term| term.uses > 1).collect();
        telling.sort_by(|one, other| other.weight().total_cmp(&one.weight()));
        let mut weights = BTreeMap::<Id, f64>::new();
        let mut allowance = MATCHES;
        for term in telling.into_iter().take(LOOKUPS) {
            let sql = "SELECT rowid FROM words WHERE words MATCH ? LIMIT ?";
            for id in self.db.rows(
                sql,
                params![format!("\"{}\"", term.word), allowance],
                query::id,
            )? {
                *weights.entry(id).or_default() += term.weight();
            }
            allowance -= term.uses;
            if allowance <= 0 {
                break;
            }
        }
        let mut weights = Vec::from_iter(weights);
        weights.sort_by(|one, other| other.1.total_cmp(&one.1));
        Ok(weights
            .into_iter()
            .take(NOMINEES)
            .map(|(id, _)| id)
            .collect())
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
                .db
                .rows(&sql, [created_at.micros(), entity.id().packed()], query::id)?
                .into_iter()
                .enumerate()
            {
                candidates.nominate(id).steps_away = Some(steps);
            }
        }
        Ok(())
    }

    fn by_files(&self, paths: &[String], candidates: &mut Candidates) -> Result<()> {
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
            candidates.credit(id, format!("touched {path}")).files = share.min(2.0) / 2.0;
        }
        Ok(())
    }

    fn by_decisions(
        &self,
        entity: &Entity,
        code: CodeOf,
        candidates: &mut Candidates,
    ) -> Result<()> {
        for adr in self.summaries::<AdrSummary>(Kind::Adr, &Filter::default())? {
            if let Some(path) = adr.governed(code.known) {
                candidates.credit(adr.id, format!("governs {path}")).governs = 1.0;
            } else if let Some(path) = adr.governed(code.likely) {
                let reason = format!("governs {path}, which is likely to change");
                candidates.credit(adr.id, reason).governs = 1.0;
            } else if adr.tags.iter().any(|tag| entity.tags().contains(tag)) {
                candidates.nominate(adr.id);
            }
        }
        Ok(())
    }

    fn by_links(&self, entity: &Entity, candidates: &mut Candidates) -> Result<()> {
        /// A family of this size or more says nothing.
        const CROWD: usize = 300;
        let mut credit_link = |id, key: &str, is_held_here| {
            let signals = candidates.credit(id, relation(key, is_held_here).to_owned());
            // Belonging is known already, and is told without counting.
            if !is_belonging(key) {
                signals.link = 1.0;
            }
        };
        for (id, key) in self.links_to(entity.id(), CROWD)? {
            credit_link(id, &key, false);
        }
        for (key, id) in entity.links() {
            credit_link(id, key, true);
        }

        for (key, id) in entity.links() {
            let family = if is_belonging(key) {
                self.links_to(id, CROWD)?
            } else {
                Vec::new()
            };
            for (member, _) in family
                .iter()
                .filter(|(_, held_as)| held_as == key && family.len() < CROWD)
            {
                if family.len() <= NOMINEES || candidates.0.contains_key(member) {
                    let signals = candidates.credit(*member, format!("same {key}"));
                    signals.sibling = signals.sibling.max(signals::for_family(family.len()));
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
