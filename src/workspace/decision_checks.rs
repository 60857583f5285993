//! The commands that accepted decisions ask to pass.

use schemars::JsonSchema;
use serde::Serialize;

use super::index::{AdrSummary, Filter};
use super::session::Session;
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{AdrStatus, Id, Kind};

/// How much of a decision a failure quotes.
const QUOTED: usize = 600;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DecisionCheck {
    pub adr: Id,
    pub title: String,
    pub decision: String,
    pub command: String,
}

impl DecisionCheck {
    /// For whoever has made its command fail.
    pub fn quoted(&self) -> String {
        let decision = text::clipped(&text::one_line(&self.decision), QUOTED);
        format!(
            "That is a check of {}, {}: \"{decision}\"",
            self.adr, self.title
        )
    }
}

impl Session<'_> {
    /// Of the accepted ADRs that govern any of these files, or with `None` of all.
    pub fn decision_checks(&self, files: Option<&[String]>) -> Result<Vec<DecisionCheck>> {
        let mut checks = Vec::new();
        for summary in self
            .index()?
            .summaries::<AdrSummary>(Kind::Adr, &Filter::default())?
        {
            let applies = files.is_none_or(|files| summary.governed(files).is_some());
            if summary.status != AdrStatus::Accepted || !applies {
                continue;
            }
            let adr = self.catalog.get(summary.id)?.into_adr()?;
            checks.extend(adr.checks.iter().map(|command| DecisionCheck {
                adr: adr.id,
                title: adr.title.clone(),
                decision: adr.decision_text.clone().unwrap_or_default(),
                command: command.clone(),
            }));
        }
        Ok(checks)
    }
}
