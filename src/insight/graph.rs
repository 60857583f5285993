//! Which ticket waits for which, and the longest chain of work that is left.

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
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut seen, mut unvisited) = (BTreeSet::from([start]), vec![start]);
    while let Some(id) = unvisited.pop() {
        unvisited.extend(next.remove(&id).into_iter().flatten().filter(|other| seen.insert(*other)));
    }
    seen
}

/// All that a ticket waits for and all that waits for it, however indirectly. An edge is a waiter and its blocker.
pub fn around(id: Id, edges: &[(Id, Id)]) -> BTreeSet<Id> {
    &reach(id, edges.iter().copied()) | &reach(id, edges.iter().map(|(waiter, blocker)| (*blocker, *waiter)))
}

/// Blockers first. A cycle is entered at its lowest id.
fn in_order(nodes: &BTreeMap<Id, Node>) -> Vec<Id> {
    let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
    let mut stack = Vec::from_iter(nodes.keys().rev().map(|id| (*id, false)));
    while let Some((id, has_its_blockers)) = stack.pop() {
        if has_its_blockers {
            order.push(id);
        } else if seen.insert(id) {
            stack.push((id, true));
            stack.extend(nodes[&id].blocked_by.iter().rev().map(|blocker| (*blocker, false)));
        }
    }
    order
}

impl Graph {
    pub fn of(nodes: impl IntoIterator<Item = Node>) -> Self {
        let mut nodes = BTreeMap::from_iter(nodes.into_iter().map(|node| (node.id, node)));
        let known = BTreeSet::from_iter(nodes.keys().copied());
        nodes.values_mut().for_each(|node| node.blocked_by.retain(|id| known.contains(id)));
        // For each node so far: its depth, the effort of its heaviest open chain, and the node before it in that.
        let (mut placed, mut ordered) = (BTreeMap::<Id, (usize, usize, Option<Id>)>::new(), Vec::new());
        for mut node in in_order(&nodes).into_iter().filter_map(|id| nodes.remove(&id)) {
            let blockers = || node.blocked_by.iter().filter_map(|id| Some((*id, *placed.get(id)?)));
            let depth = blockers().map(|(_, (depth, ..))| depth + 1).max().unwrap_or(0);
            let heaviest = blockers().map(|(id, (_, effort, _))| (effort, id)).filter(|(effort, _)| *effort > 0).max();
            let effort = usize::from(node.estimated_effort) + heaviest.map_or(0, |(effort, _)| effort);
            let effort = if node.status == Status::Done { 0 } else { effort };
            placed.insert(node.id, (depth, effort, heaviest.map(|(_, id)| id)));
            node.depth = depth;
            ordered.push(node);
        }
        let chains = placed.iter().filter(|(_, (_, effort, before))| *effort > 0 && before.is_some());
        let last = chains.map(|(id, (_, effort, _))| (*effort, std::cmp::Reverse(*id))).max();
        let mut critical_path = Vec::from_iter(std::iter::successors(last.map(|(_, id)| id.0), |id| placed[id].2));
        critical_path.reverse();
        Self { nodes: ordered, critical_path, critical_effort: last.map_or(0, |(effort, _)| effort) }
    }

    /// Each blocker and its waiter, and whether that is a link of the critical path.
    pub fn edges(&self) -> Vec<(Id, Id, bool)> {
        let critical = BTreeSet::from_iter(self.critical_path.windows(2).map(|link| (link[0], link[1])));
        let pairs = self.nodes.iter().flat_map(|node| node.blocked_by.iter().map(|blocker| (*blocker, node.id)));
        pairs.map(|pair| (pair.0, pair.1, critical.contains(&pair))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Kind;

    fn graph(tickets: impl IntoIterator<Item = (u32, Status, u8, Vec<u32>)>) -> Graph {
        let id = |number| Id::new(Kind::Ticket, number);
        Graph::of(tickets.into_iter().map(|(number, status, estimated_effort, blockers)| Node {
            id: id(number),
            title: String::new(),
            status,
            estimated_effort,
            blocked_by: blockers.into_iter().map(id).collect(),
            depth: 0,
            in_cycle: false,
            cancelled: false,
        }))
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
            (Vec::from_iter(graph.critical_path.iter().map(|id| id.number)), graph.critical_effort),
            (vec![4, 5], 5)
        );
        assert_eq!(Vec::from_iter(graph.nodes.iter().map(|node| node.depth)), [0, 1, 2, 0, 3]);
    }

    #[test]
    fn a_long_cycle_has_each_ticket_once() {
        let graph = graph((1..=20_000).map(|number| (number, Status::Todo, 1, vec![number % 20_000 + 1])));
        assert_eq!((graph.nodes.len(), graph.critical_path.len()), (20_000, 20_000));
    }
}
