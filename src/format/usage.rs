//! What workers have used: money, tokens and time.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;
use super::markdown::Document;
use crate::error::Result;

const KEY: &str = "usage";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// As the workers gave it. Null if none did, since there is no price table.
    pub cost_usd: Option<f64>,
    /// Those that were read from a cache too.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// How many of all the tokens `cost_usd` leaves out.
    pub unpriced_tokens: u64,
    pub seconds: f64,
    pub models: Vec<String>,
}

/// What one run has used on a ticket. A list of these merges across clones, as a sum would not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunUsage {
    pub run: String,
    /// When it began. Two clones may each have a RUN-7.
    pub at: Time,
    #[serde(flatten)]
    pub usage: Usage,
}

/// Keeps the noise of binary fractions out of files.
fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// Whether it has neither tokens nor a cost.
    pub fn is_empty(&self) -> bool {
        self.tokens() == 0 && self.cost_usd.is_none_or(|cost| cost == 0.0)
    }

    /// One call's report, with the time that it took unless it gave one.
    pub fn of_call(mut self, seconds: f64) -> Self {
        self.unpriced_tokens = match self.cost_usd {
            Some(_) => 0,
            None => self.tokens(),
        };
        if self.seconds == 0.0 {
            self.seconds = (seconds * 10.0).round() / 10.0;
        }
        self
    }

    pub fn add(&mut self, more: &Self) {
        if let Some(cost) = more.cost_usd {
            self.cost_usd = Some(rounded(self.cost_usd.unwrap_or_default() + cost));
        }
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.unpriced_tokens = self.unpriced_tokens.saturating_add(more.unpriced_tokens);
        self.seconds = rounded(self.seconds + more.seconds);
        self.models.extend(more.models.iter().cloned());
        self.models.sort();
        self.models.dedup();
    }

    /// What a running total has gained. One that is lower than before has begun anew.
    pub fn since(&self, earlier: &Self) -> Self {
        if self.input_tokens < earlier.input_tokens || self.output_tokens < earlier.output_tokens {
            return self.clone();
        }
        let paid = earlier.cost_usd.unwrap_or_default();
        Self {
            cost_usd: self.cost_usd.map(|cost| rounded(cost - paid).max(0.0)),
            input_tokens: self.input_tokens - earlier.input_tokens,
            output_tokens: self.output_tokens - earlier.output_tokens,
            ..self.clone()
        }
    }

    /// `None` if there are none.
    pub fn sum<'a>(all: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut sum: Option<Self> = None;
        for usage in all {
            sum.get_or_insert_default().add(usage);
        }
        sum
    }

    /// The cost, or else the tokens.
    pub fn brief(&self) -> String {
        match self.cost_usd {
            Some(cost) => dollars(cost),
            None => format!("{} tokens", self.tokens()),
        }
    }
}

pub fn dollars(cost: f64) -> String {
    let decimals = if cost < 0.1 { 4 } else { 2 };
    format!("${cost:.decimals$}")
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.cost_usd, self.unpriced_tokens) {
            (None, _) => write!(f, "no cost was given")?,
            (Some(cost), 0) => write!(f, "{}", dollars(cost))?,
            (Some(cost), unpriced) => {
                write!(f, "{}, and no cost for {unpriced} tokens", dollars(cost))?
            }
        }
        write!(
            f,
            "; {} tokens in, {} out; {:.0} s",
            self.input_tokens, self.output_tokens, self.seconds
        )?;
        if !self.models.is_empty() {
            write!(f, "; {}", self.models.join(", "))?;
        }
        Ok(())
    }
}

impl RunUsage {
    /// `None` if the key holds a user's own value, from before it had a meaning.
    pub(super) fn read(doc: &Document) -> Option<Vec<Self>> {
        match doc.front().get(KEY) {
            Some(value) => Vec::deserialize(value).ok(),
            None => Some(Vec::new()),
        }
    }

    /// Adds this to what a ticket has for the same run. `false` means that the key is the user's.
    pub fn add_to(&self, doc: &mut Document) -> Result<bool> {
        let Some(mut runs) = Self::read(doc) else {
            return Ok(false);
        };
        let is_same = |known: &&mut Self| known.run == self.run && known.at == self.at;
        match runs.iter_mut().find(is_same) {
            Some(known) => known.usage.add(&self.usage),
            None => runs.push(self.clone()),
        }
        doc.set(KEY, serde_json::json!(runs))?;
        Ok(true)
    }
}
