//! Which headings of a plan are tickets. Every open box is under exactly one, and prose is under none.

use std::collections::HashSet;

use super::blocks::{Block, as_box, keyed, numbered, part};
use super::field::{Field, is_among};
use crate::import::lines::Line;

/// Headings that hold the tickets, one level down.
const GROUPS: &str = "tickets tasks issues stories steps work work_items plan";
/// Headings that are about the epic.
const ABOUT_EPIC: &str = "goal goals description overview summary context background motivation notes scope \
    out_of_scope non_goals risks open_questions assumptions metrics success_metrics success_criteria \
    acceptance_criteria dependencies dod definition_of_done";
/// In a plan with boxes, a heading that has none and has one of these words is prose.
const PROSE_WORDS: &str = "overview summary context background motivation notes approach details strategy format \
    conventions dependencies example examples references risks architecture analysis commands timeline criteria \
    considerations decisions questions rationale principles legend tracking appendix conclusion introduction";
const VERBS: &str = "add build create document fix implement make move remove replace run test update upgrade write";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// What stands above the first heading, or under the epic's.
    Opening,
    Ticket,
    /// More of the ticket above it.
    Part,
    /// It holds tickets.
    Group,
    Prose,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Top,
    /// Under a heading that says that it holds work.
    NamedGroup,
    /// Under any other that has numbered tasks below it.
    LooseGroup,
}

struct Outline<'a> {
    blocks: &'a [Block<'a>],
    /// For each heading, the first that is not below it.
    ends: Vec<usize>,
    has_boxes: bool,
    has_groups: bool,
    /// Whether each top heading that has boxes is numbered.
    is_numbered: bool,
    /// What the plan names as blockers.
    mentioned: HashSet<String>,
    roles: Vec<Role>,
}

fn words(title: &str) -> impl DoubleEndedIterator<Item = &str> {
    title
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

fn unnumbered(title: &str) -> &str {
    numbered(title)
        .map_or(title, |(_, title)| title)
        .trim_matches(|c: char| !c.is_alphanumeric())
}

fn is_phase(title: &str) -> bool {
    words(title)
        .next()
        .is_some_and(|word| is_among(word, "phase milestone"))
}

/// Such as `Task 3: Add the switch`.
fn is_task(title: &str) -> bool {
    let mut words = words(title);
    words
        .next()
        .is_some_and(|word| is_among(word, "task ticket step"))
        && words
            .next()
            .is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit()))
}

pub(super) fn is_about_epic(title: &str) -> bool {
    is_among(unnumbered(title), ABOUT_EPIC)
}

pub(super) fn is_list_of_work(title: &str) -> bool {
    is_among(unnumbered(title), GROUPS)
}

fn reads_as_prose(title: &str) -> bool {
    let title = unnumbered(title);
    !words(title)
        .next()
        .is_some_and(|word| is_among(word, VERBS))
        && words(title).any(|word| is_among(word, PROSE_WORDS))
}

/// Whether each box of some blocks is ticked.
pub(super) fn boxes<'b>(blocks: &'b [Block]) -> impl Iterator<Item = bool> + 'b {
    blocks
        .iter()
        .flat_map(|block| &block.lines)
        .filter_map(|line| Some(as_box(line)?.1))
}

fn keys<'b>(block: &'b Block) -> impl Iterator<Item = (Field, &'b str)> {
    block
        .lines
        .iter()
        .filter(|line| !line.is_code)
        .filter_map(|line| keyed(line.text))
}

/// `title` is the epic's heading, which only the first `#` can be.
pub(super) fn roles(blocks: &[Block], title: Option<usize>) -> Vec<Role> {
    let ends = (0..blocks.len()).map(|at| {
        let is_opening = at == 0 || Some(at) == title;
        let below = blocks[at + 1..]
            .iter()
            .take_while(|next| !is_opening && next.level > blocks[at].level);
        at + 1 + below.count()
    });
    let blockers = blocks
        .iter()
        .flat_map(keys)
        .filter(|(field, _)| matches!(field, Field::Blockers | Field::Blocks));
    let mut outline = Outline {
        blocks,
        ends: ends.collect(),
        has_boxes: boxes(blocks).next().is_some(),
        has_groups: false,
        is_numbered: false,
        mentioned: blockers
            .flat_map(|(_, names)| names.split(',').chain([names]))
            .map(|name| name.trim().to_lowercase())
            .collect(),
        roles: vec![Role::Opening; blocks.len()],
    };

    let mut top = outline.outermost(1, blocks.len());
    top.retain(|at| Some(*at) != title);
    let is_marked_work = |at: &usize| {
        outline.group(*at).is_some() || (outline.has_boxes && is_task(&blocks[*at].title))
    };
    outline.has_groups = top.iter().any(is_marked_work);
    let mut with_boxes = top
        .iter()
        .filter(|at| boxes(outline.subtree(**at)).next().is_some());
    outline.is_numbered = with_boxes.all(|at| {
        let title = &blocks[*at].title;
        numbered(title).is_some() || is_phase(title) || is_about_epic(title)
    });
    for at in top {
        outline.classify(at, Place::Top);
    }
    outline.roles
}

impl Outline<'_> {
    fn outermost(&self, start: usize, end: usize) -> Vec<usize> {
        let all = std::iter::successors(Some(start), |at| self.ends.get(*at).copied());
        all.take_while(|at| *at < end).collect()
    }

    fn children(&self, at: usize) -> Vec<usize> {
        self.outermost(at + 1, self.ends[at])
    }

    fn subtree(&self, at: usize) -> &[Block<'_>] {
        &self.blocks[at..self.ends[at]]
    }

    /// The place of its children, if it holds tickets.
    fn group(&self, at: usize) -> Option<Place> {
        let Block { title, level, .. } = &self.blocks[at];
        let first = self.children(at).into_iter().next()?;
        if is_task(title) {
            return None;
        }
        let ends_as_list = words(title)
            .next_back()
            .is_some_and(|word| is_among(word, "tasks steps tickets checklist phases"));
        let has_more_than_parts = part(&self.blocks[first].title).is_none();
        if has_more_than_parts && (is_list_of_work(title) || is_phase(title)) {
            return Some(Place::NamedGroup);
        }
        // `Step 1` under a ticket is more often a part of it.
        let holds_work = |below: &Block| {
            let is_step = words(&below.title)
                .next()
                .is_some_and(|word| is_among(word, "step"));
            let has_boxes = || boxes(std::slice::from_ref(below)).next().is_some();
            (is_task(&below.title) && !is_step) || (is_phase(&below.title) && has_boxes())
        };
        let below = &self.subtree(at)[1..];
        let has_boxed_parts = has_more_than_parts
            && ends_as_list
            && (boxes(below).next().is_some() || below.iter().any(|it| is_task(&it.title)));
        (*level == 1 || has_boxed_parts || below.iter().any(holds_work))
            .then_some(Place::LooseGroup)
    }

    fn classify(&mut self, at: usize, place: Place) {
        if let Some(inner) = self.group(at) {
            let has_own_boxes = boxes(&self.blocks[at..=at]).next().is_some();
            self.roles[at] = if has_own_boxes {
                Role::Ticket
            } else {
                Role::Group
            };
            for child in self.children(at) {
                self.classify(child, inner);
            }
        } else if self.is_ticket(at, place) {
            self.roles[at..self.ends[at]].fill(Role::Part);
            self.roles[at] = Role::Ticket;
        } else {
            self.roles[at..self.ends[at]].fill(Role::Prose);
        }
    }

    fn is_ticket(&self, at: usize, place: Place) -> bool {
        let block = &self.blocks[at];
        let title = block.title.trim_end_matches(':');
        let ticks = Vec::from_iter(boxes(self.subtree(at)));
        if ticks.contains(&false) || is_task(title) {
            return true;
        }
        if is_about_epic(title) && place != Place::NamedGroup {
            return false;
        }
        if !ticks.is_empty() {
            return true;
        }

        let is_own_key = |line: &Line| {
            !line.is_code
                && line
                    .text
                    .trim_start_matches(['-', ' '])
                    .starts_with(char::is_lowercase)
                && keyed(line.text).is_some()
        };
        let is_marked =
            block.lines.iter().any(is_own_key) || self.mentioned.contains(&title.to_lowercase());
        match place {
            Place::NamedGroup => is_marked || !(self.has_boxes && reads_as_prose(title)),
            Place::LooseGroup => is_marked,
            Place::Top if self.has_groups => is_marked || is_phase(title),
            Place::Top if is_marked || !self.has_boxes => true,
            Place::Top => {
                let is_like_the_others =
                    !self.is_numbered || numbered(title).is_some() || is_phase(title);
                let has_only_parts = self.subtree(at)[1..]
                    .iter()
                    .all(|below| part(&below.title).is_some());
                is_like_the_others && has_only_parts && !reads_as_prose(title)
            }
        }
    }
}
