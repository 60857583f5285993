//! The dependency graph as a tree, and for Mermaid and Graphviz.

use std::collections::{BTreeMap, BTreeSet};

use crate::cli::style::{BAD, DIM, ID, NOTE, of_word, paint, plain};
use crate::format::markdown::text::{clipped, harmless, one_line};
use crate::format::{Id, Status};
use crate::insight::graph::{Graph, Node};

/// Deeper tickets are indented no further.
const DEEPEST: usize = 20;

/// Each ticket stands under those that it waits for.
pub fn tree(graph: &Graph) -> String {
    let mut waiters: BTreeMap<Id, Vec<&Node>> = BTreeMap::new();
    for node in &graph.nodes {
        node.blocked_by.iter().for_each(|blocker| waiters.entry(*blocker).or_default().push(node));
    }
    let (critical, mut seen, mut out) = (BTreeSet::from_iter(&graph.critical_path), BTreeSet::new(), String::new());
    for root in graph.nodes.iter().filter(|node| node.depth == 0) {
        let mut stack = Vec::from_iter((!seen.contains(&root.id)).then(|| (root, String::new(), "")));
        while let Some((node, above, twig)) = stack.pop() {
            out.push_str(&format!("{}{}", paint(DIM, format!("{above}{twig}")), paint(ID, node.id)));
            if !seen.insert(node.id) {
                out.push_str(&format!("{}\n", paint(DIM, "  (above)")));
                continue;
            }
            let marks = [(critical.contains(&node.id), NOTE, "  *"), (node.in_cycle, BAD, "  (in a cycle)")];
            let marks =
                String::from_iter(marks.iter().filter(|(is, ..)| *is).map(|(_, style, mark)| paint(*style, mark)));
            let status = paint(of_word(standing(node)), standing(node));
            out.push_str(&format!("  {status}  {}{marks}\n", plain(one_line(&node.title))));
            let below = match twig {
                _ if twig.is_empty() || above.chars().count() >= 3 * DEEPEST => above,
                "└─ " => above + "   ",
                _ => above + "│  ",
            };
            let children = waiters.get(&node.id).into_iter().flatten().rev().enumerate();
            stack
                .extend(children.map(|(place, child)| (*child, below.clone(), if place == 0 { "└─ " } else { "├─ " })));
        }
    }
    let path = Vec::from_iter(graph.critical_path.iter().map(Id::to_string)).join(" → ");
    let summary = format!("\n{} Critical path, of effort {}: {path}\n", paint(NOTE, "*"), graph.critical_effort);
    if path.is_empty() { out } else { out + &summary }
}

fn standing(node: &Node) -> &'static str {
    if node.cancelled { "cancelled" } else { node.status.as_str() }
}

/// A cancelled ticket is grey, like a parked one.
fn colour(node: &Node) -> Status {
    if node.cancelled { Status::Backlog } else { node.status }
}

fn title(node: &Node) -> String {
    let remark = if node.cancelled { ", cancelled" } else { "" };
    harmless(&clipped(&one_line(&node.title), 60)).into_owned() + remark
}

fn fill(status: Status) -> &'static str {
    ["#eeeeee", "#dbeafe", "#fef3c7", "#fecaca", "#d1fae5"][status as usize]
}

pub fn mermaid(graph: &Graph) -> String {
    // Entity codes, so that no title can end its label or be read as markup.
    let escaped =
        |c: char| if c.is_ascii_punctuation() && !".,-".contains(c) { format!("#{};", c as u32) } else { c.into() };
    let (name, class) = (|id: Id| id.to_string().replace('-', "_"), |status: Status| status.as_str().replace('-', "_"));
    let nodes = graph.nodes.iter().map(|node| {
        let label = String::from_iter(title(node).chars().map(escaped));
        format!("  {}[\"{}: {label}\"]:::{}\n", name(node.id), node.id, class(colour(node)))
    });
    let edge = |(from, to, is_critical)| {
        format!("  {} {} {}\n", name(from), if is_critical { "==>" } else { "-->" }, name(to))
    };
    let classes =
        Status::ALL.iter().map(|status| format!("  classDef {} fill:{},color:#111\n", class(*status), fill(*status)));
    ["flowchart LR\n".to_owned()]
        .into_iter()
        .chain(nodes)
        .chain(graph.edges().into_iter().map(edge))
        .chain(classes)
        .collect()
}

pub fn dot(graph: &Graph) -> String {
    let nodes = graph.nodes.iter().map(|node| {
        let label = title(node).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        format!("  \"{0}\" [label=\"{0}\\n{label}\", fillcolor=\"{1}\"];\n", node.id, fill(colour(node)))
    });
    let edge = |(from, to, is_critical)| {
        format!("  \"{from}\" -> \"{to}\"{};\n", if is_critical { " [penwidth=3]" } else { "" })
    };
    let body = String::from_iter(nodes.chain(graph.edges().into_iter().map(edge)));
    format!("digraph tickets {{\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\"];\n{body}}}\n")
}
