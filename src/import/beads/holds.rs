//! Each way in which beads keeps an issue from being ready, in our terms.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::records::{Issue, Link};
use crate::format::{Kind, Time};

/// A ticket that would wait for more than this many in place of one epic is parked instead.
const MOST_STAND_INS: usize = 50;

#[derive(Default)]
pub(super) struct Holds<'a> {
    /// What it waits for besides its own blockers: those of its parents, and the open work of an epic.
    pub blockers: BTreeSet<&'a str>,
    pub deferred_until: Option<Time>,
    /// Why it is not ready, if no blocker or date can say it.
    pub parked: Option<String>,
}

pub(super) struct Family<'a> {
    all: &'a HashMap<String, Issue>,
    children: HashMap<&'a str, Vec<&'a Issue>>,
}

impl<'a> Family<'a> {
    pub fn of(all: &'a HashMap<String, Issue>) -> Self {
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for issue in all.values() {
            for parent in issue.targets(Link::Parent) {
                children.entry(parent).or_default().push(issue);
            }
        }
        Self { all, children }
    }

    /// Itself first, and then all that `next` leads to.
    fn reach(
        &self,
        start: &'a Issue,
        next: impl Fn(&'a Issue) -> Vec<&'a Issue>,
    ) -> Vec<&'a Issue> {
        let mut found = vec![start];
        let mut seen = HashSet::from([&start.id]);
        let mut at = 0;
        while let Some(issue) = found.get(at) {
            found.extend(next(issue).into_iter().filter(|it| seen.insert(&it.id)));
            at += 1;
        }
        found
    }

    fn lineage(&self, issue: &'a Issue) -> Vec<&'a Issue> {
        self.reach(issue, |it| {
            it.targets(Link::Parent)
                .filter_map(|id| self.all.get(id))
                .collect()
        })
    }

    fn open_work_under(&self, issue: &'a Issue) -> Vec<&'a str> {
        let below = self.reach(issue, |it| {
            self.children
                .get(it.id.as_str())
                .cloned()
                .unwrap_or_default()
        });
        let open = below
            .into_iter()
            .skip(1)
            .filter(|it| it.is_open() && it.kind() == Ok(Kind::Ticket));
        open.map(|it| it.id.as_str()).collect()
    }

    pub fn holds(&self, issue: &'a Issue) -> Holds<'a> {
        let mut holds = Holds::default();
        for flag in ["pinned", "ephemeral", "wisp", "is_template"] {
            if issue
                .unmapped
                .get(flag)
                .is_some_and(|value| *value == true || *value == 1)
            {
                holds.parked = Some(format!("It is marked `{flag}`"));
            }
        }

        for holder in self.lineage(issue).into_iter().filter(|it| it.is_open()) {
            let until = holder
                .defer_until
                .as_deref()
                .and_then(|typed| typed.parse().ok());
            holds.deferred_until = holds.deferred_until.max(until);
            let is_own = holder.id == issue.id;
            if !is_own && holder.status.as_deref() == Some("deferred") {
                holds.parked = Some("It is part of something deferred".to_owned());
            }
            if holder.targets(Link::BlocksUnlessFailed).next().is_some() {
                holds.parked = Some("It is to be done only if other work fails".to_owned());
            }
            for target in holder
                .targets(Link::WaitsForChildren)
                .filter_map(|id| self.all.get(id))
            {
                let work = self.open_work_under(target);
                holds
                    .blockers
                    .extend(work.into_iter().filter(|id| *id != issue.id));
            }
            for target in holder.targets(Link::Blocks) {
                self.add_blocker(&mut holds, issue, holder, target);
            }
        }
        holds
    }

    /// `holder` is the issue or one of its parents, and `target` blocks that.
    fn add_blocker(&self, holds: &mut Holds<'a>, issue: &Issue, holder: &Issue, target: &str) {
        if target.starts_with("external:") {
            holds.parked = Some("It waits for another project".to_owned());
        }
        let Some(target) = self.all.get(target).filter(|it| it.is_open()) else {
            return;
        };
        // An epic often waits for its own parts, which do not therefore wait for each other.
        if holder.id != issue.id && self.lineage(target).iter().any(|it| it.id == holder.id) {
            return;
        }
        match target.kind() {
            Ok(Kind::Ticket) => _ = holds.blockers.insert(&target.id),
            Ok(_) => {
                let work = self.open_work_under(target);
                if work.is_empty()
                    || work.len() > MOST_STAND_INS
                    || work.contains(&issue.id.as_str())
                {
                    holds.parked = Some("It waits for an epic to be closed".to_owned());
                } else {
                    holds.blockers.extend(work);
                }
            }
            Err(_) => {
                holds.parked =
                    Some("It waits for a record that is not work, such as a gate".to_owned())
            }
        }
    }
}
