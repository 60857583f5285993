//! The dependency graph as a tree, and for Mermaid and Graphviz.

use std::collections::{BTreeMap, BTreeSet};

use crate::cli::style::{BAD, DIM, ID, NOTE, of_word, paint, plain};
use crate::format::markdown::text::{clipped, harmless, one_line};
use crate::format::{Id, Status};
use crate::insight::graph::{Graph, Node};

/// Deeper tickets are indented no further.
const DEEPEST: usize = 20;

/// Where a ticket stands among those that wait for the same one.
#[derive(Clone, Copy)]
enum Position {
    Root,
    Middle,
    Last,
}

/// A line of the tree that is still to be drawn.
struct Row<'a> {
    node: &'a Node,
    indent: String,
    position: Position,
}

impl Row<'_> {
    fn prefix(&self) -> String {
        let branch = match self.position {
            Position::Root => "",
            Position::Middle => "├─ ",
            Position::Last => "└─ ",
        };
        format!("{}{branch}", self.indent)
    }

    fn indent_of_children(&self) -> String {
        if self.indent.chars().count() >= 3 * DEEPEST {
            return self.indent.clone();
        }
        let step = match self.position {
            Position::Root => "",
            Position::Middle => "│  ",
            Position::Last => "   ",
        };
        format!("{}{step}", self.indent)
    }
}

/// For each ticket, those that wait for it.
fn waiters(graph: &Graph) -> BTreeMap<Id, Vec<&Node>> {
    let mut waiters: BTreeMap<Id, Vec<&Node>> = BTreeMap::new();
    for node in &graph.nodes {
        for blocker in &node.blocked_by {
            waiters.entry(*blocker).or_default().push(node);
        }
    }
    waiters
}

fn details(node: &Node, is_critical: bool) -> String {
    let status = if node.cancelled {
        "cancelled"
    } else {
        node.status.as_str()
    };
    let mut details = format!(
        "  {}  {}",
        paint(of_word(status), status),
        plain(one_line(&node.title))
    );
    if is_critical {
        details += &paint(NOTE, "  *");
    }
    if node.in_cycle {
        details += &paint(BAD, "  (in a cycle)");
    }
    details
}

/// Each ticket stands under those that it waits for.
pub fn tree(graph: &Graph) -> String {
    let waiters = waiters(graph);
    let critical = BTreeSet::from_iter(&graph.critical_path);
    let mut drawn = BTreeSet::new();
    let mut out = String::new();

    for root in &graph.nodes {
        if root.depth > 0 || drawn.contains(&root.id) {
            continue;
        }

        let mut stack = vec![Row {
            node: root,
            indent: String::new(),
            position: Position::Root,
        }];
        while let Some(row) = stack.pop() {
            let id = row.node.id;
            out += &paint(DIM, row.prefix());
            out += &paint(ID, id);
            if !drawn.insert(id) {
                out += &paint(DIM, "  (above)");
                out.push('\n');
                continue;
            }
            out += &details(row.node, critical.contains(&id));
            out.push('\n');

            // The last goes on the stack first.
            let Some(children) = waiters.get(&id) else {
                continue;
            };
            let mut position = Position::Last;
            for node in children.iter().rev() {
                stack.push(Row {
                    node,
                    indent: row.indent_of_children(),
                    position,
                });
                position = Position::Middle;
            }
        }
    }

    if !graph.critical_path.is_empty() {
        let ids: Vec<_> = graph.critical_path.iter().map(Id::to_string).collect();
        let effort = graph.critical_effort;
        out += &format!(
            "\n{} Critical path, of effort {effort}: {}\n",
            paint(NOTE, "*"),
            ids.join(" → ")
        );
    }
    out
}

/// A cancelled ticket is grey, like a parked one.
fn coloured_as(node: &Node) -> Status {
    if node.cancelled {
        Status::Backlog
    } else {
        node.status
    }
}

fn title(node: &Node) -> String {
    let mut title = harmless(&clipped(&one_line(&node.title), 60)).into_owned();
    if node.cancelled {
        title += ", cancelled";
    }
    title
}

fn fill(status: Status) -> &'static str {
    match status {
        Status::Backlog => "#eeeeee",
        Status::Todo => "#dbeafe",
        Status::InProgress => "#fef3c7",
        Status::Blocked => "#fecaca",
        Status::Done => "#d1fae5",
    }
}

/// With entity codes, so that no title can end its label or be read as markup.
fn mermaid_label(text: &str) -> String {
    let mut label = String::new();
    for character in text.chars() {
        if character.is_ascii_punctuation() && !".,-".contains(character) {
            label += &format!("#{};", u32::from(character));
        } else {
            label.push(character);
        }
    }
    label
}

fn mermaid_name(name: impl ToString) -> String {
    name.to_string().replace('-', "_")
}

pub fn mermaid(graph: &Graph) -> String {
    let mut out = "flowchart LR\n".to_owned();
    for node in &graph.nodes {
        let label = mermaid_label(&title(node));
        let class = mermaid_name(coloured_as(node));
        out += &format!(
            "  {}[\"{}: {label}\"]:::{class}\n",
            mermaid_name(node.id),
            node.id
        );
    }
    for (from, to, is_critical) in graph.edges() {
        let arrow = if is_critical { "==>" } else { "-->" };
        out += &format!("  {} {arrow} {}\n", mermaid_name(from), mermaid_name(to));
    }
    for &status in Status::ALL {
        out += &format!(
            "  classDef {} fill:{},color:#111\n",
            mermaid_name(status),
            fill(status)
        );
    }
    out
}

pub fn dot(graph: &Graph) -> String {
    let mut out =
        "digraph tickets {\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\"];\n"
            .to_owned();
    for node in &graph.nodes {
        let id = node.id;
        let label = title(node)
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;");
        let fill = fill(coloured_as(node));
        out += &format!("  \"{id}\" [label=\"{id}\\n{label}\", fillcolor=\"{fill}\"];\n");
    }
    for (from, to, is_critical) in graph.edges() {
        let attributes = if is_critical { " [penwidth=3]" } else { "" };
        out += &format!("  \"{from}\" -> \"{to}\"{attributes};\n");
    }
    out + "}\n"
}
