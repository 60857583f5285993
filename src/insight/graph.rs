//! Which ticket waits for which, and the longest chain of work that is left.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::format::{Id, Status};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "GraphNode")]
pub struct Node {
    pub id: Id,
    pub title: String,
    pub status: Status,
    pub cancelled: bool,
    pub estimated_effort: u8,
    /// Those of its blockers that are in the graph.
    pub blocked_by: Vec<Id>,
    /// The length of its longest chain of blockers.
    pub depth: usize,
    pub in_cycle: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Graph {
    /// Blockers come before the tickets that wait for them, except in a cycle.
    pub nodes: Vec<Node>,
    /// The chain of open tickets with the most effort, the first to be done first.
    pub critical_path: Vec<Id>,
    pub critical_effort: usize,
}

/// The nodes that can be reached from `start`, itself included.
fn reach(start: Id, edges: impl Iterator<Item = (Id, Id)>) -> BTreeSet<Id> {
    let mut next: BTreeMap<Id, Vec<Id>> = BTreeMap::new();
    for (from, to) in edges {
        next.entry(from).or_default().push(to);
    }

    let mut seen = BTreeSet::from([start]);
    let mut unvisited = vec![start];
    while let Some(id) = unvisited.pop() {
        for other in next.remove(&id).unwrap_or_default() {
            if seen.insert(other) {
                unvisited.push(other);
            }
        }
    }
    seen
}

/// All that a ticket waits for and all that waits for it, however indirectly. An edge is a waiter
/// and its blocker.
pub fn around(id: Id, edges: &[(Id, Id)]) -> BTreeSet<Id> {
    let mut found = reach(id, edges.iter().copied());
    found.extend(reach(
        id,
        edges.iter().map(|(waiter, blocker)| (*blocker, *waiter)),
    ));
    found
}

/// Blockers first. A cycle is entered at its lowest id.
fn in_order(nodes: &BTreeMap<Id, Node>) -> Vec<Id> {
    let mut order = Vec::new();
    let mut seen = BTreeSet::new();
    let mut stack = Vec::from_iter(nodes.keys().rev().map(|id| (*id, false)));
    while let Some((id, has_its_blockers)) = stack.pop() {
        if has_its_blockers {
            order.push(id);
        } else if seen.insert(id) {
            stack.push((id, true));
            stack.extend(
                nodes[&id]
                    .blocked_by
                    .iter()
                    .rev()
                    .map(|blocker| (*blocker, false)),
            );
        }
    }
    order
}

/// What leads up to a node.
struct Chain {
    depth: usize,
    /// Of the heaviest chain of open tickets that ends with the node.
    effort: usize,
    /// The node before it in that chain.
    previous: Option<Id>,
}

impl Chain {
    /// `known` has the chains of the node's blockers, except in a cycle.
    fn ending_at(node: &Node, known: &BTreeMap<Id, Self>) -> Self {
        let mut chain = Self {
            depth: 0,
            effort: 0,
            previous: None,
        };
        for id in &node.blocked_by {
            let Some(blocker) = known.get(id) else {
                continue;
            };
            chain.depth = chain.depth.max(blocker.depth + 1);
            if blocker.effort > 0 && (blocker.effort, Some(*id)) > (chain.effort, chain.previous) {
                chain.effort = blocker.effort;
                chain.previous = Some(*id);
            }
        }

        if node.status == Status::Done {
            chain.effort = 0;
        } else {
            chain.effort += usize::from(node.estimated_effort);
        }
        chain
    }
}

impl Graph {
    pub fn of(nodes: impl IntoIterator<Item = Node>) -> Self {
        let mut nodes = BTreeMap::from_iter(nodes.into_iter().map(|node| (node.id, node)));
        let known = BTreeSet::from_iter(nodes.keys().copied());
        for node in nodes.values_mut() {
            node.blocked_by.retain(|id| known.contains(id));
        }

        let mut chains = BTreeMap::new();
        let mut ordered = Vec::new();
        for id in in_order(&nodes) {
            let Some(mut node) = nodes.remove(&id) else {
                continue;
            };
            let chain = Chain::ending_at(&node, &chains);
            node.depth = chain.depth;
            chains.insert(id, chain);
            ordered.push(node);
        }

        // A single ticket is no chain. Of equally heavy ones, the lowest id wins.
        let candidates = chains
            .iter()
            .filter(|(_, chain)| chain.effort > 0 && chain.previous.is_some());
        let last = candidates
            .max_by_key(|(id, chain)| (chain.effort, Reverse(**id)))
            .map(|(id, _)| *id);
        let mut critical_path: Vec<_> =
            std::iter::successors(last, |id| chains[id].previous).collect();
        critical_path.reverse();
        let critical_effort = last.map_or(0, |id| chains[&id].effort);
        Self {
            nodes: ordered,
            critical_path,
            critical_effort,
        }
    }

    /// Each blocker and its waiter, and whether that is a link of the critical path.
    pub fn edges(&self) -> Vec<(Id, Id, bool)> {
        let critical =
            BTreeSet::from_iter(self.critical_path.windows(2).map(|link| (link[0], link[1])));
        let pairs = self
            .nodes
            .iter()
            .flat_map(|node| node.blocked_by.iter().map(|blocker| (*blocker, node.id)));
        pairs
            .map(|pair| (pair.0, pair.1, critical.contains(&pair)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Kind;

    fn graph(tickets: impl IntoIterator<Item = (u32, Status, u8, Vec<u32>)>) -> Graph {
        let id = |number| Id::new(Kind::Ticket, number);
        Graph::of(
            tickets
                .into_iter()
                .map(|(number, status, estimated_effort, blockers)| Node {
                    id: id(number),
                    title: String::new(),
                    status,
                    estimated_effort,
                    blocked_by: blockers.into_iter().map(id).collect(),
                    depth: 0,
                    in_cycle: false,
                    cancelled: false,
                }),
        )
    }

    #[test]
    fn the_critical_path_is_the_heaviest_open_chain_and_not_the_longest() {
        let (todo, done) = (Status::Todo, Status::Done);
        let graph = graph([
            (1, done, 5, vec![]),
            (2, todo, 1, vec![1]),
            (3, todo, 1, vec![2]),
            (4, todo, 4, vec![99]),
            (5, todo, 1, vec![3, 4]),
        ]);
        assert_eq!(
            (
                Vec::from_iter(graph.critical_path.iter().map(|id| id.number)),
                graph.critical_effort
            ),
            (vec![4, 5], 5)
        );
        assert_eq!(
            Vec::from_iter(graph.nodes.iter().map(|node| node.depth)),
            [0, 1, 2, 0, 3]
        );
    }

    #[test]
    fn a_long_cycle_has_each_ticket_once() {
        let graph =
            graph((1..=20_000).map(|number| (number, Status::Todo, 1, vec![number % 20_000 + 1])));
        assert_eq!(
            (graph.nodes.len(), graph.critical_path.len()),
            (20_000, 20_000)
        );
    }
}
