//! Full-text search, for queries as people type them.

use rusqlite::params_from_iter;

use super::Index;
use super::query::{self, Filter};
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{Entity, Id, Kind, section};

/// How many matches are scored.
const RANKED: usize = 500;

/// An entity's text, by the index's columns.
pub struct Searchable {
    pub title: String,
    pub tags: String,
    pub body: String,
    pub log: String,
}

impl Searchable {
    pub fn of(entity: &Entity) -> Self {
        let body = entity.doc().body();
        let sections = body
            .sections()
            .iter()
            .filter(|section| !section.is(section::LOG))
            .map(|section| body.content(section));
        let log = entity
            .ticket()
            .into_iter()
            .flat_map(|ticket| &ticket.execution_log)
            .map(|entry| entry.message.as_str());
        Self {
            title: entity.title().to_owned(),
            tags: entity
                .tags()
                .iter()
                .map(String::as_str)
                .chain(entity.source_id())
                .collect::<Vec<_>>()
                .join(" "),
            body: [body.preamble()].into_iter().chain(sections).collect(),
            log: log.collect::<Vec<_>>().join("\n"),
        }
    }

    pub(super) fn indexed(self) -> [String; 4] {
        [self.title, self.tags, self.body, self.log].map(spaced)
    }
}

/// Chinese, Japanese, Korean and Thai, in which a space does not mark each word's end.
fn is_unspaced(c: char) -> bool {
    matches!(u32::from(c), 0x0e00..=0x0eff | 0x3040..=0x30ff | 0x3400..=0x9fff | 0xac00..=0xd7af | 0xf900..=0xfaff | 0x20000..=0x3ffff)
}

/// Makes each character of those scripts a word, so that any run of them can be found as a phrase.
/// It also drops accents, which SQLite does only for Latin letters.
pub(super) fn spaced(text: String) -> String {
    if text.is_ascii() {
        return text;
    }
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unspaced(c) {
            out.extend([' ', c, ' '])
        } else {
            out.push(if c.is_ascii() { c } else { folded(c) })
        }
    }
    out
}

/// Words and quoted phrases that must all occur. `OR`, `NOT` and a trailing `*` work as in SQLite;
/// nothing is a syntax error.
#[derive(Debug)]
pub struct Query {
    expression: String,
    /// What a result is expected to contain.
    pub terms: Vec<String>,
}

impl Query {
    pub fn parse(typed: &str) -> Self {
        let typed = text::one_line(typed);
        let pieces = typed
            .split(['"', '“', '”'])
            .enumerate()
            .flat_map(|(index, piece)| {
                let is_quoted = index % 2 == 1;
                piece
                    .split(move |c| c == ' ' && !is_quoted)
                    .map(move |term| (term, is_quoted))
            });
        let pieces: Vec<_> = pieces
            .filter(|(term, _)| term.contains(char::is_alphanumeric))
            .take(64)
            .collect();

        let mut expression = String::new();
        let mut terms = Vec::new();
        let mut operator = None;
        for (index, (term, is_quoted)) in pieces.iter().copied().enumerate() {
            if !is_quoted
                && matches!(term, "AND" | "OR" | "NOT")
                && index > 0
                && index + 1 < pieces.len()
            {
                operator = Some(term);
                continue;
            }
            if !expression.is_empty() {
                expression.extend([" ", operator.unwrap_or("AND"), " "]);
            }
            let phrase = format!("\"{}\"", spaced(term.to_owned()));
            expression += &match Id::parse(term) {
                _ if term.ends_with('*') => phrase + "*",
                // People leave out the zeros.
                Some(id) => format!("({phrase} OR \"{id}\")"),
                None => phrase,
            };
            if operator.take() != Some("NOT") {
                terms.push(term.trim_end_matches('*').to_owned());
            }
        }
        Self { expression, terms }
    }
}

impl Index {
    /// Every match. Scoring is dear, so only the newest and those with a matching title come best
    /// first.
    pub fn search(&self, query: &Query, kind: Option<Kind>, filter: &Filter) -> Result<Vec<Id>> {
        if query.expression.is_empty() {
            return Ok(Vec::new());
        }
        let (conditions, mut values) = filter.sql();
        values.insert(0, query.expression.clone().into());
        let join = if conditions.is_empty() {
            ""
        } else {
            "CROSS JOIN entities ON id = words.rowid"
        };
        let kind = kind
            .map(|kind| format!(" AND {}", query::of_kind(kind, "words.rowid")))
            .unwrap_or_default();
        let sql =
            format!("SELECT words.rowid FROM words {join} WHERE words MATCH ?{kind}{conditions}");
        let all = self.db.rows(
            &format!("{sql} ORDER BY 1"),
            params_from_iter(&values),
            query::id,
        )?;

        let (older, newest) = all.split_at(all.len().saturating_sub(RANKED));
        let mut worth_scoring = String::new();
        if let Some(oldest) = newest.first()
            && !older.is_empty()
        {
            values.extend([
                oldest.packed().into(),
                format!("title: ({})", query.expression).into(),
            ]);
            let by_title = format!(
                "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT {RANKED}"
            );
            worth_scoring = format!(" AND (+words.rowid >= ? OR +words.rowid IN ({by_title}))");
        }

        let mut ranked = self.db.rows(
            &format!("{sql}{worth_scoring} ORDER BY bm25(words, 4, 2, 1, 0.5), 1"),
            params_from_iter(values),
            query::id,
        )?;
        let scored: std::collections::HashSet<Id> = ranked.iter().copied().collect();
        ranked.extend(older.iter().rev().filter(|id| !scored.contains(id)));
        Ok(ranked)
    }
}

impl Searchable {
    /// The text around the first of the query's terms in the body or log, or else the body's start.
    pub fn snippet(&self, query: &Query) -> String {
        const BEFORE: usize = 30;
        const LENGTH: usize = 120;
        let prose = text::one_line(&format!("{} {}", self.body, self.log));
        // One folded character for each of the original's, so that positions carry over.
        let fold = |text: &str| text.chars().map(folded).collect::<String>();
        let haystack = fold(&prose);
        let found = query
            .terms
            .iter()
            .filter_map(|term| haystack.find(&fold(term)))
            .min();
        let start = haystack[..found.unwrap_or(0)]
            .chars()
            .count()
            .saturating_sub(BEFORE);
        let rest: String = prose.chars().skip(start).take(LENGTH + 1).collect();
        format!(
            "{}{}",
            if start > 0 { "…" } else { "" },
            text::clipped(&rest, LENGTH)
        )
    }
}

/// In lower case and without its accent.
fn folded(c: char) -> char {
    let mut base = None;
    unicode_normalization::char::decompose_canonical(c, |part| base = base.or(Some(part)));
    let base = if is_unspaced(c) { c } else { base.unwrap_or(c) };
    base.to_lowercase().next().unwrap_or(base)
}
