//! A plan in markdown: `# Epic`, then a heading for each ticket, with `key: value` lines, prose and
//! boxes.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::field::{Field, is_among};
use super::step::{Plan, Step, invalid_plan};
use crate::error::{Error, Result};
use crate::format::markdown::text;
use crate::import::lines::{Line, boxed, item, lines, starts_with_box};

/// Second-level headings that hold the tickets, one level down.
const GROUPS: &str = "tickets tasks issues stories steps work work_items plan";
/// Second-level headings that are about the epic, and so are no tickets.
const ABOUT_EPIC: &str = "goal goals description overview summary context background motivation notes scope \
    out_of_scope non_goals risks open_questions assumptions metrics success_metrics success_criteria \
    acceptance_criteria dependencies";

/// A heading, and the lines up to the next one.
#[derive(Default)]
struct Block<'a> {
    level: usize,
    title: String,
    /// The offsets at which the heading starts and ends.
    start: usize,
    end: usize,
    lines: Vec<Line<'a>>,
}

/// The first block has no heading.
fn blocks(source: &str) -> Vec<Block<'_>> {
    let mut blocks = vec![Block::default()];
    let mut depth = 0;
    let mut in_title = false;
    for (event, range) in Parser::new(source).into_offset_iter() {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        match (event, blocks.last_mut()) {
            // Not underlined ones: a `---` between two tickets would make one of the line above it.
            (Event::Start(Tag::Heading { level, .. }), _)
                if depth == 1 && source[range.clone()].starts_with('#') =>
            {
                in_title = true;
                let start = text::line_start(source, range.start);
                blocks.push(Block {
                    level: level as usize,
                    start,
                    end: range.end,
                    ..Block::default()
                });
            }
            (Event::End(TagEnd::Heading(_)), _) => in_title = false,
            (Event::Text(words) | Event::InlineHtml(words), Some(block)) if in_title => {
                block.title.push_str(&words)
            }
            (Event::Code(code), Some(block)) if in_title => {
                block.title.push_str(&format!("`{code}`"))
            }
            _ => {}
        }
    }
    let mut at = 0;
    for line in lines(source) {
        if blocks
            .get(at + 1)
            .is_some_and(|next| next.start <= line.offset)
        {
            at += 1;
        }
        if line.offset >= blocks[at].end {
            blocks[at].lines.push(line);
        }
    }
    blocks
}

pub fn read(source: &str) -> Result<Plan> {
    let blocks = blocks(source);
    let on_line = |error: Error, offset| error.on_line(text::line_at(source, offset));
    let is_group = |at: usize| {
        let block = &blocks[at];
        let first_word = block.title.split([' ', ':']).next().unwrap_or_default();
        let has_tickets = blocks
            .get(at + 1)
            .is_some_and(|next| next.level == 3 && part(&next.title).is_none());
        block.level == 2
            && has_tickets
            && (is_among(&block.title, GROUPS) || is_among(first_word, "phase milestone"))
    };
    let is_grouped = (0..blocks.len()).any(is_group);

    let mut epic = Step::default();
    let mut tickets: Vec<Step> = Vec::new();
    let mut in_group = false;
    // The level of the heading of the ticket that is being read.
    let mut ticket_level = None;
    for (at, block) in blocks.iter().enumerate() {
        let title = block.title.trim_end_matches(':');
        if block.level <= 2 {
            in_group = is_group(at);
        }
        ticket_level = ticket_level.filter(|level| *level < block.level);
        let is_ticket = if is_grouped {
            in_group && block.level == 3
        } else {
            block.level == 2 && !is_among(title, ABOUT_EPIC)
        };
        if block.level == 1 && !epic.title.is_empty() {
            return Err(on_line(
                invalid_plan("A plan has one `# Epic` heading; a ticket's is `## Title`."),
                block.start,
            ));
        } else if block.level == 1 {
            let named = title
                .split_once(':')
                .filter(|(word, _)| is_among(word, "epic plan"));
            epic.take(Field::Title, named.map_or(title, |(_, title)| title))?;
        } else if is_ticket && is_among(title, GROUPS) {
            return Err(on_line(
                invalid_plan(format!(
                    "Give each ticket under '{title}' a `### Title` heading."
                )),
                block.start,
            ));
        } else if is_ticket {
            tickets.push(titled(title));
            ticket_level = Some(block.level);
        }

        let is_subheading = block.level > 1 && !is_ticket && !is_group(at);
        let step = match tickets.last_mut() {
            Some(ticket) if ticket_level.is_some() => ticket,
            _ => &mut epic,
        };
        let mut field = Field::Goal;
        if is_subheading {
            match part(title) {
                Some(part) => field = part,
                None => step.text.goal.push_str(&format!("\n### {title}\n")),
            }
        }
        step.read(&block.lines, field, ticket_level.is_some())
            .map_err(|(error, offset)| on_line(error, offset))?;
    }
    let has_epic =
        !epic.title.is_empty() || !(epic.text.goal.trim().is_empty() || tickets.is_empty());
    Ok(Plan {
        epic: has_epic.then_some(epic),
        tickets,
    })
}

/// The field that a heading or a label such as `Acceptance criteria:` opens.
fn part(label: &str) -> Option<Field> {
    use Field::{Blockers, Blocks, Criteria, Goal, Metrics, Notes, Tags, Tasks};
    let field = Field::named(label.trim_matches([':', '*', '_', ' ', '\n']));
    field.filter(|field| {
        matches!(
            field,
            Goal | Notes | Criteria | Tasks | Metrics | Blockers | Blocks | Tags
        )
    })
}

/// In `1. Title`, `T1: Title` and `Ticket 1 - Title`, the number is the ticket's name.
fn titled(heading: &str) -> Step {
    let numbered = [". ", ": ", ") ", " - ", " – ", " — "]
        .iter()
        .find_map(|separator| {
            let (name, title) = heading.split_once(separator)?;
            let name = name
                .split_once(' ')
                .filter(|(word, _)| is_among(word, "ticket task step"))
                .map_or(name, |(_, n)| n);
            let number = name
                .strip_prefix(['T', 't', '#'])
                .unwrap_or(name)
                .trim_start_matches('-');
            number
                .split('.')
                .all(|part| part.parse::<u16>().is_ok_and(|part| part < 1000))
                .then_some((name, title))
        });
    let title = text::one_line(numbered.map_or(heading, |(_, title)| title));
    Step {
        names: numbered
            .map(|(name, _)| name.to_owned())
            .into_iter()
            .collect(),
        title,
        ..Step::default()
    }
}

/// A line such as `- after: schema` or `**Priority:** high`.
fn keyed(line: &str) -> Option<(Field, &str)> {
    let (key, value) = item(line).unwrap_or(line).split_once(':')?;
    let field =
        Field::named(key.trim_matches(['*', '_', ' '])).filter(|field| *field != Field::Title)?;
    let value = value.trim_start_matches(['*', '_']).trim();
    if matches!(
        field,
        Field::Goal | Field::Notes | Field::Criteria | Field::Tasks
    ) {
        return Some((field, value));
    }
    Some((field, value.trim_matches(['`', '*', '[', ']'])))
}

impl Step {
    /// Reads the lines under one heading, which opened `opened`. An error comes with its offset.
    fn read(
        &mut self,
        lines: &[Line],
        opened: Field,
        is_ticket: bool,
    ) -> Result<(), (Error, usize)> {
        let mut field = opened;
        let mut pending = String::new();
        // The indentation of the box or label whose nested lines are being read.
        let mut nested_under: Option<usize> = None;
        for line in lines
            .iter()
            .filter(|line| line.is_code || line.text.trim() != "---")
        {
            let words = line.text.trim();
            let at = |error| (error, line.offset);
            let indent = line.text.len() - line.text.trim_start().len();
            let is_box = item(line.text).is_some_and(starts_with_box);
            let is_nested = nested_under.is_some_and(|outer| indent > outer);
            if !(line.is_code || words.is_empty() || is_nested) {
                let label = words
                    .strip_prefix("**")
                    .filter(|rest| rest.ends_with("**"))
                    .and_then(part);
                match keyed(line.text).or(label.map(|label| (label, ""))) {
                    Some((key, value)) => {
                        self.flush(field, &mut pending).map_err(at)?;
                        self.take(key, value).map_err(at)?;
                        if value.is_empty() {
                            field = key;
                            nested_under = Some(indent);
                        } else {
                            field = opened;
                            nested_under = None;
                        }
                        continue;
                    }
                    None if is_box
                        && is_ticket
                        && !matches!(field, Field::Criteria | Field::Tasks) =>
                    {
                        self.flush(field, &mut pending).map_err(at)?;
                        field = Field::Criteria;
                        nested_under = Some(indent);
                    }
                    None if item(line.text).is_some() => nested_under = Some(indent),
                    None if field != opened && !pending.trim().is_empty() => {
                        self.flush(field, &mut pending).map_err(at)?;
                        field = opened;
                        nested_under = None;
                    }
                    None => {}
                }
            }
            pending.push_str(line.text);
        }
        self.flush(field, &mut pending)
            .map_err(|error| (error, lines.last().map_or(0, |line| line.offset)))
    }

    fn flush(&mut self, field: Field, pending: &mut String) -> Result<()> {
        let lines = std::mem::take(pending);
        match field {
            _ if lines.trim().is_empty() => {}
            Field::Goal => self.text.goal.push_str(&lines),
            Field::Notes => self.text.notes.push_str(&lines),
            Field::Criteria => self
                .text
                .criteria
                .push_str(&format!("{}\n", boxed(lines.trim_matches('\n')))),
            Field::Tasks => self
                .text
                .tasks
                .push_str(&format!("{}\n", boxed(lines.trim_matches('\n')))),
            _ => lines
                .lines()
                .try_for_each(|line| self.take(field, item(line).unwrap_or(line)))?,
        }
        Ok(())
    }
}
