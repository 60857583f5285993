//! What agents have done to a ticket's criteria, from who made each change of them.

use std::collections::HashMap;

use super::decisions::{asks_for, has_ticked, on_criterion};
use crate::format::markdown::Checkbox;
use crate::format::{Act, Decision, Id};

#[derive(Clone, Debug, PartialEq)]
pub enum Author {
    /// Also whoever wrote before there was a policy, when the kind of author was not recorded.
    Person,
    Agent(String),
    /// A run, which ticks what a verifier has agreed to.
    Run(String),
    /// Of a hand edit that no person saved, and with `people` of any commit.
    Unknown,
}

/// The criteria before and after one commit.
pub struct Revision {
    pub author: Author,
    /// What a person signed in it.
    pub signed: Vec<Decision>,
    pub before: Vec<Checkbox>,
    pub after: Vec<Checkbox>,
}

impl Revision {
    fn maker_of(&self, act: Act, id: Id, criterion: &str) -> &Author {
        if self.signed.contains(&on_criterion(act, id, criterion)) {
            &Author::Person
        } else {
            &self.author
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Findings {
    /// The criteria that an agent removed, reworded or waived without having written them.
    pub changed: Vec<String>,
    /// Those in prose that an agent ticked.
    pub self_attested: Vec<String>,
    /// The criteria as they would be without those changes, and without what agents have added.
    pub as_written: Vec<String>,
    /// Those that an agent added to a person's ticket. They cannot show that the work is done.
    pub added: Vec<String>,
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

/// `revisions` are oldest first, and `now` is what they led to. What none of them accounts for, as
/// after a merge that was made by hand, is nobody's doing, and so no person's.
pub fn findings(id: Id, revisions: &[Revision], now: &[Checkbox]) -> Findings {
    // A criterion stays its first writer's, so putting it back does not make it an agent's own.
    let mut writers: Vec<(&str, &Author)> = Vec::new();
    let mut takers = HashMap::new();
    let mut tickers = HashMap::new();
    for revision in revisions {
        let Revision {
            author,
            before,
            after,
            ..
        } = revision;
        for old in before {
            if writers.iter().all(|(text, _)| *text != old.text) {
                writers.push((&old.text, &Author::Person));
            }
            if old.waived.is_none() && !asks_for(after, &old.text) {
                takers.insert(
                    old.text.as_str(),
                    revision.maker_of(Act::Excuse, id, &old.text),
                );
            }
            if old.done && !has_ticked(after, &old.text) {
                tickers.remove(old.text.as_str());
            }
        }
        for new in after {
            let is_first = writers.iter().all(|(text, _)| *text != new.text);
            if is_first {
                writers.push((
                    &new.text,
                    if revision.signed.is_empty() {
                        author
                    } else {
                        &Author::Person
                    },
                ));
            }
            if new.waived.is_some() && is_first {
                takers.insert(new.text.as_str(), &Author::Person);
            } else if new.waived.is_none() && !asks_for(before, &new.text) {
                takers.remove(new.text.as_str());
            }
            if new.done && !has_ticked(before, &new.text) {
                tickers.insert(
                    new.text.as_str(),
                    revision.maker_of(Act::Attest, id, &new.text),
                );
            }
        }
    }

    let mut findings = Findings::default();
    for (text, writer) in writers {
        let is_asked = asks_for(now, text);
        let taker = takers.get(text).copied().unwrap_or(&Author::Unknown);
        let is_changed = !is_asked && !taker.may_change_what_was_written_by(writer);
        // With `people` no writer is known, and the ticket's first criteria stand for the person's.
        let is_original = revisions
            .first()
            .is_some_and(|first| asks_for(&first.after, text));
        let is_persons = *writer == Author::Person || (*writer == Author::Unknown && is_original);
        if !is_persons
            && revisions
                .first()
                .is_some_and(|first| first.author.agent().is_none())
        {
            findings.added.push(text.to_owned());
        }
        if is_changed {
            findings.changed.push(text.to_owned());
        }
        if is_changed || (is_asked && is_persons) {
            findings.as_written.push(text.to_owned());
        }
    }
    for criterion in now {
        let is_ticked_prose =
            criterion.done && criterion.command.is_none() && criterion.waived.is_none();
        let ticker = tickers.get(criterion.text.as_str());
        if is_ticked_prose && !matches!(ticker, Some(Author::Person | Author::Run(_))) {
            findings.self_attested.push(criterion.text.clone());
        }
    }
    findings
}
