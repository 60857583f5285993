//! Working out which tickets of a plan wait for which.

use std::collections::{HashMap, HashSet};

use super::field::is_among;
use super::step::{Step, invalid_plan};
use crate::error::{Code, Error, Result};
use crate::format::markdown::text;
use crate::format::{Id, Kind};
use crate::rules::readiness;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    Step(usize),
    /// A ticket that the workspace has.
    Present(Id),
}

/// The steps by name and by title. `None` where several have the title.
pub(super) struct Names(HashMap<String, Option<usize>>);

impl Names {
    fn key(typed: &str) -> String {
        text::one_line(typed)
            .trim_matches(|c: char| "`*\"'[]#. ".contains(c))
            .to_lowercase()
    }

    pub(super) fn of(steps: &[Step], epic: &str) -> Result<Self> {
        let mut known = HashMap::new();
        for (at, step) in steps.iter().enumerate() {
            known
                .entry(Self::key(&step.title))
                .and_modify(|other| *other = None)
                .or_insert(Some(at));
            for alias in step.names.iter().rev().skip(1) {
                known
                    .entry(Self::key(alias))
                    .and_modify(|other| *other = None)
                    .or_insert(Some(at));
            }
        }

        let mut names = HashSet::from([Self::key(epic)]);
        for (at, step) in steps.iter().enumerate() {
            if step.title.is_empty() {
                return Err(invalid_plan(format!(
                    "Ticket {} of the plan has no title.",
                    at + 1
                )));
            }
            if !names.insert(Self::key(step.name())) {
                return Err(invalid_plan(format!(
                    "The name '{}' is used twice. Give each ticket its own `name`.",
                    step.name()
                )));
            }
            known.insert(Self::key(step.name()), Some(at));
        }
        Ok(Self(known))
    }

    /// What one mention stands for. It is tried whole before it is taken as a list, since a title
    /// may hold a comma.
    fn find(&self, step: &Step, typed: &str) -> Result<Vec<Target>> {
        let key = Self::key(typed);
        let bare = key
            .split_once(' ')
            .filter(|(word, _)| is_among(word, "ticket task step"))
            .map(|(_, rest)| rest);
        let refusal = |problem| {
            Err(invalid_plan(format!(
                "'{}' names '{}', {problem}.",
                step.name(),
                typed.trim()
            )))
        };
        match self.0.get(&key).or_else(|| self.0.get(&Self::key(bare?))) {
            Some(Some(at)) => Ok(vec![Target::Step(*at)]),
            Some(None) => refusal("which several tickets are called; use a `name`"),
            None if ["", "-", "–", "—", "none", "(none)", "nothing", "n/a"]
                .contains(&key.as_str()) =>
            {
                Ok(Vec::new())
            }
            None => match [",", ";", " and "]
                .into_iter()
                .find(|separator| typed.contains(separator))
            {
                Some(separator) => {
                    let parts = typed.split(separator).map(|part| self.find(step, part));
                    Ok(parts.collect::<Result<Vec<_>>>()?.concat())
                }
                None => match Id::parse(&key).filter(|id| id.kind == Kind::Ticket) {
                    Some(id) => Ok(vec![Target::Present(id)]),
                    None => refusal("which is not in the plan"),
                },
            },
        }
    }
}

/// Keeps the loose mentions that name tickets, as plain ones. The others go into the step's notes, and
/// are returned, each with its step's title.
pub(super) fn settle_loose(steps: &mut [Step], names: &Names) -> Vec<(String, String)> {
    let mut unknown = Vec::new();
    for step in steps {
        for is_blocker in [true, false] {
            let loose = if is_blocker {
                &mut step.loosely_blocked_by
            } else {
                &mut step.loosely_blocks
            };
            for typed in std::mem::take(loose) {
                let is_allowed = |target: &Target| is_blocker || matches!(target, Target::Step(_));
                let is_known = names
                    .find(step, &typed)
                    .is_ok_and(|targets| targets.iter().all(is_allowed));
                let label = if is_blocker { "Depends on" } else { "Blocks" };
                match (is_known, is_blocker) {
                    (true, true) => step.blocked_by.push(typed),
                    (true, false) => step.blocks.push(typed),
                    (false, _) => {
                        step.text.notes.push_str(&format!("\n{label}: {typed}\n"));
                        unknown.push((step.title.clone(), text::clipped(&typed, 40)));
                    }
                }
            }
        }
    }
    unknown
}

/// For each step, what it waits for.
pub(super) fn blockers(steps: &[Step], names: &Names) -> Result<Vec<Vec<Target>>> {
    let mut lists = vec![Vec::new(); steps.len()];
    for (at, step) in steps.iter().enumerate() {
        for typed in &step.blocked_by {
            lists[at].extend(names.find(step, typed)?);
        }
        for typed in &step.blocks {
            for target in names.find(step, typed)? {
                let Target::Step(waiter) = target else {
                    return Err(step.name_in_error(invalid_plan(
                        "`blocks` can name only tickets of the plan.",
                    )));
                };
                lists[waiter].push(Target::Step(at));
            }
        }
    }
    let mut edges = Vec::new();
    for (at, list) in lists.iter_mut().enumerate() {
        list.sort_unstable();
        list.dedup();
        for target in list {
            if let Target::Step(blocker) = target {
                edges.push((at, *blocker));
            }
        }
    }
    let cycle: Vec<_> = readiness::cyclic(edges)
        .into_iter()
        .map(|at| steps[at].name())
        .collect();
    if cycle.is_empty() {
        return Ok(lists);
    }
    let message = format!(
        "The plan has a cycle through: {}.",
        text::listed(&cycle, ", ")
    );
    Err(Error {
        code: Code::DependencyCycle,
        ..invalid_plan(message)
    }
    .with("cycle", &cycle))
}
