//! What is ready to be worked on, and in which order. Every view of "ready" comes from here.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::Result;
use crate::format::{Id, Priority, Status, Time};

/// A blocker that is not done.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Wait {
    pub id: String,
    /// `None` if no ticket has this id. A typing error must not read as "done".
    pub status: Option<Status>,
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}",
            self.id,
            if self.status.is_some() {
                "is not done"
            } else {
                "does not exist"
            }
        )
    }
}

pub fn waits(
    blocked_by: &[String],
    mut status_of: impl FnMut(Id) -> Result<Option<Status>>,
) -> Result<Vec<Wait>> {
    let mut waits = Vec::new();
    for id in blocked_by {
        let status = match Id::parse(id) {
            Some(id) => status_of(id)?,
            None => None,
        };
        if status != Some(Status::Done) {
            waits.push(Wait {
                id: id.clone(),
                status,
            });
        }
    }
    Ok(waits)
}

/// As much of an open ticket as ordering needs.
#[derive(Clone, Debug)]
pub struct OpenTicket {
    pub id: Id,
    pub status: Status,
    pub priority: Priority,
    pub effort: u8,
    /// A day, in a spelling that sorts.
    pub due: Option<String>,
    pub created_at: Option<Time>,
    pub claimed_until: Option<Time>,
    pub deferred_until: Option<Time>,
    pub blocked_by: Vec<String>,
}

impl OpenTicket {
    fn blockers(&self) -> impl Iterator<Item = Id> {
        self.blocked_by.iter().filter_map(|id| Id::parse(id))
    }

    /// Whether the ticket is anyone's to take, blockers aside.
    pub fn is_on_offer(&self, now: Time) -> bool {
        if self.deferred_until.is_some_and(|until| until > now) {
            return false;
        }
        self.status == Status::Todo
            || (self.status == Status::InProgress
                && self.claimed_until.is_some_and(|until| until <= now))
    }
}

/// A ticket's place in the queue.
#[derive(Clone, Copy, Debug)]
pub struct Queued<'a> {
    pub ticket: &'a OpenTicket,
    /// The most urgent of the ticket itself and all that wait for it, however indirectly.
    pub lender: &'a OpenTicket,
}

/// The tickets on offer, best first. Blockers are left to the caller, who often needs only the
/// first.
pub fn queue(open: &[OpenTicket], now: Time) -> Vec<Queued<'_>> {
    let mut queue: Vec<_> = open
        .iter()
        .map(|ticket| Queued {
            ticket,
            lender: ticket,
        })
        .collect();
    queue.sort_unstable_by_key(|queued| queued.ticket.id);
    let mut waiting: Vec<_> = open
        .iter()
        .filter(|ticket| !ticket.blocked_by.is_empty())
        .collect();
    waiting.sort_unstable_by_key(|ticket| (ticket.priority, ticket.id));
    for lender in waiting {
        let mut unvisited = vec![lender];
        while let Some(ticket) = unvisited.pop() {
            for blocker in ticket.blockers() {
                if let Ok(at) = queue.binary_search_by_key(&blocker, |queued| queued.ticket.id)
                    && lender.priority < queue[at].lender.priority
                {
                    queue[at].lender = lender;
                    unvisited.push(queue[at].ticket);
                }
            }
        }
    }
    queue.retain(|queued| queued.ticket.is_on_offer(now));
    queue.sort_unstable_by_key(|&Queued { ticket, lender }| {
        let due = [ticket, lender]
            .into_iter()
            .filter_map(|it| it.due.as_deref())
            .min();
        (
            lender.priority,
            due.is_none(),
            due,
            ticket.effort,
            ticket.created_at,
            ticket.id,
        )
    });
    queue
}

/// The nodes on a cycle, or between two. Each edge is a node and one that it waits for.
pub fn cyclic<T: Copy + Ord>(mut edges: Vec<(T, T)>) -> Vec<T> {
    // Peel off whatever waits for nothing, then whatever nothing waits for.
    for _ in 0..2 {
        let mut waits: BTreeMap<T, (usize, Vec<T>)> = BTreeMap::new();
        for (waiter, blocker) in &edges {
            waits.entry(*waiter).or_default().0 += 1;
            waits.entry(*blocker).or_default().1.push(*waiter);
        }
        let mut free: Vec<T> = waits
            .iter()
            .filter(|(_, (count, _))| *count == 0)
            .map(|(node, _)| *node)
            .collect();
        while let Some((_, waiters)) = free.pop().and_then(|node| waits.remove(&node)) {
            for waiter in waiters {
                waits.entry(waiter).and_modify(|(count, _)| {
                    *count -= 1;
                    if *count == 0 {
                        free.push(waiter);
                    }
                });
            }
        }
        edges = edges
            .into_iter()
            .filter(|(_, blocker)| waits.contains_key(blocker))
            .map(|(a, b)| (b, a))
            .collect();
    }
    edges
        .into_iter()
        .map(|(node, _)| node)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// The open tickets that wait for each other. Only a merge or an import can bring that about.
pub fn deadlocked(open: &[OpenTicket]) -> Vec<Id> {
    cyclic(
        open.iter()
            .flat_map(|ticket| ticket.blockers().map(|blocker| (ticket.id, blocker)))
            .collect(),
    )
}
