//! What relates one entity to another, and how much each thing counts. Pure.

use schemars::JsonSchema;
use serde::Serialize;

/// Each is between 0 and 1.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Signals {
    /// Somebody has linked the two. Belonging to an epic or a parent is no such link.
    pub link: f64,
    /// It is an ADR whose paths cover the entity's code.
    pub governs: f64,
    /// The commits of both changed the same files, and few others did.
    pub files: f64,
    /// 1 for the best match by BM25, and less for each place behind that.
    pub text: f64,
    /// How much of its title the entity's text holds, the rarer the words the more.
    pub title: f64,
    /// The two have the same epic or parent, the smaller the more.
    pub sibling: f64,
    /// It was written first. What a ticket builds on nearly always was.
    pub earlier: f64,
    /// Little time passed between the two.
    pub time: f64,
    /// Few others were written between the two.
    pub order: f64,
    /// The share of their tags that both have.
    pub tags: f64,
}

impl Signals {
    /// The first three are set, so that a stated relation outranks a guessed one. The relevance
    /// benchmark fits the others.
    const WEIGHTS: Self = Self {
        link: 12.0,
        governs: 10.0,
        files: 3.0,
        text: 2.2,
        title: 3.9,
        sibling: 2.6,
        earlier: 2.6,
        time: 1.3,
        order: 1.0,
        tags: 0.4,
    };

    /// From this score on, people had drawn a link to half of the tickets. The benchmark fits it too.
    pub const USUALLY_RIGHT: f64 = 8.8;

    pub fn named(&self) -> [(&'static str, f64); 10] {
        [
            ("link", self.link),
            ("governs", self.governs),
            ("files", self.files),
            ("text", self.text),
            ("title", self.title),
            ("sibling", self.sibling),
            ("earlier", self.earlier),
            ("time", self.time),
            ("order", self.order),
            ("tags", self.tags),
        ]
    }

    pub fn score(&self) -> f64 {
        let pairs = self.named().into_iter().zip(Self::WEIGHTS.named());
        pairs.map(|((_, value), (_, weight))| value * weight).sum()
    }

    /// Whether its words alone speak for it: it is among the ten best matches, and its title too
    /// is echoed.
    pub fn is_on_the_subject(&self) -> bool {
        self.text >= for_place(9) && self.title > 0.0
    }
}

/// The text signal of the match that has this many better ones.
pub(super) fn for_place(place: usize) -> f64 {
    (1.0 - (1.0 + place as f64).log10() / 2.0).max(0.0)
}

pub(super) fn for_hours(hours: f64) -> f64 {
    1.0 / (1.0 + hours)
}

pub(super) fn for_steps(between: usize) -> f64 {
    1.0 / (1.0 + (between + 1) as f64 / 5.0)
}

pub(super) fn for_family(members: usize) -> f64 {
    1.0 / (1.0 + members as f64 / 15.0)
}
