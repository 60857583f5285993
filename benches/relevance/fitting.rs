//! Choosing the weights and the threshold from the answers on some projects.

/// The signals whose weights are fitted. The others need links or commits, which are hidden.
pub const SIGNALS: [&str; 7] = [
    "text", "title", "sibling", "earlier", "time", "order", "tags",
];
const LISTED: usize = 10;

pub type Weights = [f64; SIGNALS.len()];

pub struct Candidate {
    pub signals: Weights,
    /// The ticket that was asked about held a link to it.
    pub is_wanted: bool,
    /// Either held a link to the other.
    pub is_linked: bool,
}

/// What `find-related` considered for one ticket.
pub struct Query {
    pub candidates: Vec<Candidate>,
    /// Its hidden links, also those that were never considered.
    pub wanted: usize,
}

impl Candidate {
    fn score(&self, weights: &Weights) -> f64 {
        self.signals
            .iter()
            .zip(weights)
            .map(|(signal, weight)| signal * weight)
            .sum()
    }
}

impl Query {
    /// The best ten, with their scores.
    pub fn listed(&self, weights: &Weights) -> Vec<(f64, &Candidate)> {
        let mut scored = Vec::from_iter(self.candidates.iter().map(|it| (it.score(weights), it)));
        scored.sort_by(|one, other| other.0.total_cmp(&one.0));
        scored.truncate(LISTED);
        scored
    }

    pub fn recall(&self, weights: &Weights) -> f64 {
        let listed = self.listed(weights);
        listed.iter().filter(|(_, it)| it.is_wanted).count() as f64 / self.wanted as f64
    }

    /// With the weights that the program has, by which the candidates came ordered.
    pub fn recall_as_built(&self) -> f64 {
        let listed = self.candidates.iter().take(LISTED);
        listed.filter(|it| it.is_wanted).count() as f64 / self.wanted as f64
    }

    /// Adds the direction in which the weights make its links likelier, under a softmax.
    fn add_slope(&self, weights: &Weights, share: f64, slope: &mut Weights) {
        let odds = Vec::from_iter(self.candidates.iter().map(|it| it.score(weights).exp()));
        let all_odds: f64 = odds.iter().sum();
        let found = self.candidates.iter().filter(|it| it.is_wanted).count() as f64;
        for (candidate, odds) in self.candidates.iter().zip(odds) {
            let surprise = f64::from(candidate.is_wanted) - found * odds / all_odds;
            for (slope, signal) in slope.iter_mut().zip(candidate.signals) {
                *slope += share * surprise * signal / self.wanted as f64;
            }
        }
    }
}

/// By gradient ascent. Each project counts the same, whatever its size.
pub fn weights(projects: &[&[Query]]) -> Weights {
    const ROUNDS: usize = 150;
    const MOMENTUM: f64 = 0.9;
    const STEP: f64 = 2.0;
    const SHRINKAGE: f64 = 0.002;

    let mut weights = Weights::default();
    let mut speed = Weights::default();
    for _ in 0..ROUNDS {
        let mut slope = weights.map(|weight| -SHRINKAGE * weight);
        for queries in projects {
            let share = 1.0 / (queries.len() * projects.len()) as f64;
            for query in *queries {
                query.add_slope(&weights, share, &mut slope);
            }
        }
        for ((weight, speed), slope) in weights.iter_mut().zip(&mut speed).zip(slope) {
            *speed = MOMENTUM * *speed + STEP * slope;
            *weight += *speed;
        }
    }
    weights
}

/// The lowest score from which at least half of what is listed is linked, on the average project.
pub fn threshold(projects: &[&[Query]], weights: &Weights) -> f64 {
    let is_usually_right = |score: &f64| {
        let shares = projects
            .iter()
            .map(|queries| entering(queries, weights, *score).1);
        shares.sum::<f64>() / projects.len() as f64 >= 0.5
    };
    let mut scores = (0..200).map(|tenths| f64::from(tenths) / 10.0);
    scores.find(is_usually_right).unwrap_or(f64::INFINITY)
}

/// How many reach the threshold for each ticket, and the share of them that is linked.
pub fn entering(queries: &[Query], weights: &Weights, threshold: f64) -> (f64, f64) {
    let listed = queries.iter().flat_map(|query| query.listed(weights));
    let entering = Vec::from_iter(listed.filter(|(score, _)| *score >= threshold));
    let right = entering.iter().filter(|(_, it)| it.is_linked).count();
    (
        entering.len() as f64 / queries.len() as f64,
        right as f64 / entering.len().max(1) as f64,
    )
}
