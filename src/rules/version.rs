//! The versions of the rules. A commit is judged by its parent's `format`, so a new rule never
//! condemns old history.

use std::borrow::Cow;

use crate::format::section::CRITERIA;
use crate::format::{Settings, Ticket};

/// A released version never changes. A rule that is tightened asks one of the questions below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    Format1,
    Format2,
    /// Format 2, while its settings hold a policy.
    Protected,
}

impl Version {
    /// What new changes keep in every workspace.
    pub const NEWEST: Self = Self::Format2;

    pub fn of(settings: &Settings) -> Self {
        if settings.policy.is_some() {
            Self::Protected
        } else if settings.format <= 1 {
            Self::Format1
        } else {
            Self::NEWEST
        }
    }

    /// Whether a ticket is finished only by landing.
    pub(super) fn requires_landing(self) -> bool {
        self >= Self::Protected
    }

    /// Whether criteria count under a heading such as `## ✅ Acceptance Criteria (the what)`.
    fn reads_decorated_headings(self) -> bool {
        self >= Self::Format2
    }

    /// Whether open boxes under a title such as `### Acceptance criteria` keep a ticket from being
    /// finished.
    pub(super) fn minds_stray_criteria(self) -> bool {
        self >= Self::Format2
    }

    /// Whether an executable criterion that has passed is still noted as dropped when it goes.
    pub(super) fn notes_proven_drops(self) -> bool {
        self >= Self::Format2
    }

    /// The ticket with the criteria that these rules see.
    pub(super) fn view(self, ticket: &Ticket) -> Cow<'_, Ticket> {
        if self.reads_decorated_headings() {
            return Cow::Borrowed(ticket);
        }
        let mut seen = Cow::Borrowed(ticket);
        for section in ticket.doc.body().named(CRITERIA) {
            if !section.is_exactly(CRITERIA) {
                let criteria = &mut seen.to_mut().acceptance_criteria;
                criteria
                    .retain(|criterion| !section.content.contains(&criterion.place.brackets.start));
            }
        }
        seen
    }
}
