//! What agents have done to a ticket's criteria, from who made each change of them.

use std::collections::HashMap;

use crate::format::markdown::Checkbox;

#[derive(Clone, Debug, PartialEq)]
pub enum Author {
    /// Also whoever wrote before there was a policy, when the kind of author was not recorded.
    Person,
    Agent(String),
    /// A run, which ticks what a verifier has agreed to.
    Run(String),
    /// Of a hand edit that no person saved.
    Unknown,
}

/// The criteria before and after one commit.
pub struct Revision {
    pub author: Author,
    pub before: Vec<Checkbox>,
    pub after: Vec<Checkbox>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Findings {
    /// The criteria that an agent removed, reworded or waived without having written them.
    pub changed: Vec<String>,
    /// Those in prose that an agent ticked.
    pub self_attested: Vec<String>,
    /// The criteria as they would be without those changes, and without what agents have added.
    pub as_written: Vec<String>,
}

impl Author {
    fn agent(&self) -> Option<&str> {
        match self {
            Self::Agent(name) | Self::Run(name) => Some(name),
            Self::Person | Self::Unknown => None,
        }
    }

    fn may_change_what_was_written_by(&self, writer: &Self) -> bool {
        *self == Self::Person || (self.agent().is_some() && self.agent() == writer.agent())
    }
}

fn find<'a>(criteria: &'a [Checkbox], text: &str) -> Option<&'a Checkbox> {
    criteria.iter().find(|criterion| criterion.text == text)
}

fn asks_for(criteria: &[Checkbox], text: &str) -> bool {
    criteria
        .iter()
        .any(|it| it.text == text && it.waived.is_none())
}

/// `revisions` are oldest first, and `now` is what they led to.
pub fn findings(revisions: &[Revision], now: &[Checkbox]) -> Findings {
    // A criterion stays its first writer's, so putting it back does not make it an agent's own.
    let mut writers: Vec<(&str, &Author)> = Vec::new();
    let mut takers = HashMap::new();
    let mut tickers = HashMap::new();
    for Revision {
        author,
        before,
        after,
    } in revisions
    {
        for old in before {
            if writers.iter().all(|(text, _)| *text != old.text) {
                writers.push((&old.text, &Author::Person));
            }
            if old.waived.is_none() && !asks_for(after, &old.text) {
                takers.insert(old.text.as_str(), author);
            }
        }
        for new in after {
            if writers.iter().all(|(text, _)| *text != new.text) {
                writers.push((&new.text, author));
            }
            if new.done && !find(before, &new.text).is_some_and(|old| old.done) {
                tickers.insert(new.text.as_str(), author);
            }
        }
    }

    let mut findings = Findings::default();
    for (text, writer) in writers {
        let is_asked = asks_for(now, text);
        let is_changed = !is_asked
            && takers
                .get(text)
                .is_some_and(|taker| !taker.may_change_what_was_written_by(writer));
        if is_changed {
            findings.changed.push(text.to_owned());
        }
        if is_changed || (is_asked && *writer == Author::Person) {
            findings.as_written.push(text.to_owned());
        }
    }
    for criterion in now
        .iter()
        .filter(|it| it.done && it.command.is_none() && it.waived.is_none())
    {
        if let Some(Author::Agent(_) | Author::Unknown) = tickers.get(criterion.text.as_str()) {
            findings.self_attested.push(criterion.text.clone());
        }
    }
    findings
}
