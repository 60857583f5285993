//! A plan in markdown: `# Epic`, then a heading for each ticket, with `key: value` lines, prose and
//! boxes.

use std::collections::{HashMap, HashSet};

use super::blocks::{Block, as_box, blocks, keyed, numbered, part};
use super::field::{Field, is_among};
use super::roles::{Role, boxes, is_about_epic, is_list_of_work, roles};
use super::step::{Plan, Step, invalid_plan};
use crate::error::{Error, Result};
use crate::format::markdown::text;
use crate::import::lines::{Line, boxed, item};

pub fn read(source: &str) -> Result<Plan> {
    let blocks = blocks(source);
    let title = blocks.iter().position(|block| block.level == 1);
    let roles = roles(&blocks, title);
    let on_line = |(error, offset): (Error, usize)| error.on_line(text::line_at(source, offset));

    let mut plan = Plan::default();
    let mut epic = Step::default();
    if let Some(title) = title.map(|at| blocks[at].title.trim_end_matches(':')) {
        let named = title
            .split_once(':')
            .filter(|(word, _)| is_among(word, "epic plan tasks"));
        epic.take(Field::Title, named.map_or(title, |(_, title)| title))?;
    }
    let whole = if epic.title.is_empty() {
        "Tasks".to_owned()
    } else {
        epic.title.clone()
    };

    // The headings above the present one.
    let mut above: Vec<&Block> = Vec::new();
    let mut prose_starts = HashSet::new();
    for (at, (block, role)) in blocks.iter().zip(roles).enumerate() {
        above.retain(|outer| outer.level < block.level);
        let title = block.title.trim_end_matches(':');
        let has_boxes = boxes(&blocks[at..=at]).next().is_some();
        match role {
            Role::Opening if has_boxes => {
                let mut ticket = Step {
                    title: whole.clone(),
                    ..Step::default()
                };
                ticket
                    .read(&block.lines, Field::Goal, true)
                    .map_err(on_line)?;
                plan.tickets.push(ticket);
            }
            Role::Opening => epic
                .read(&block.lines, Field::Goal, false)
                .map_err(on_line)?,
            Role::Ticket
                if is_list_of_work(title) && !has_boxes && boxes(&blocks).next().is_none() =>
            {
                let message = format!("Give each ticket under '{title}' a `### Title` heading.");
                return Err(on_line((invalid_plan(message), block.start)));
            }
            Role::Ticket => {
                let mut ticket = titled(title);
                ticket.group = above.last().map(|outer| text::one_line(&outer.title));
                ticket.is_last = is_about_epic(title) && above.is_empty();
                if is_list_of_work(title) {
                    ticket.title = ticket.group.take().unwrap_or_else(|| whole.clone());
                }
                ticket
                    .read(&block.lines, Field::Goal, true)
                    .map_err(on_line)?;
                plan.tickets.push(ticket);
            }
            Role::Part => {
                if let Some(ticket) = plan.tickets.last_mut() {
                    ticket.read_part(block, true).map_err(on_line)?;
                }
            }
            Role::Prose if part(title).is_some() => {
                epic.read_part(block, false).map_err(on_line)?
            }
            Role::Group | Role::Prose => epic.add_prose(block),
        }

        let is_outermost = !above
            .last()
            .is_some_and(|outer| prose_starts.contains(&outer.start));
        if role == Role::Prose {
            prose_starts.insert(block.start);
        }
        if role == Role::Prose && is_outermost && !is_about_epic(title) {
            plan.prose.push(block.title.clone());
        }
        if role != Role::Opening {
            above.push(block);
        }
    }

    plan.tickets.sort_by_key(|ticket| ticket.is_last);
    tell_apart(&mut plan.tickets);
    let has_epic =
        !epic.title.is_empty() || !(epic.text.goal.trim().is_empty() || plan.tickets.is_empty());
    if has_epic && epic.title.is_empty() {
        epic.title = "Plan".to_owned();
    }
    plan.epic = has_epic.then_some(epic);
    Ok(plan)
}

fn titled(heading: &str) -> Step {
    let numbered = numbered(heading);
    Step {
        names: Vec::from_iter(numbered.map(|(name, _)| name.to_owned())),
        title: text::one_line(numbered.map_or(heading, |(_, title)| title)),
        ..Step::default()
    }
}

/// Each phase may have its own `Task 1`, and its own `Tests`.
fn tell_apart(tickets: &mut [Step]) {
    let uses = |tickets: &[Step], key: fn(&Step) -> &str| {
        let mut uses = HashMap::<String, usize>::new();
        for ticket in tickets {
            *uses.entry(key(ticket).to_lowercase()).or_default() += 1;
        }
        uses
    };

    let names = uses(tickets, Step::name);
    let titles = uses(tickets, |ticket| &ticket.title);
    for ticket in tickets.iter_mut() {
        let is_numbered =
            ticket.names.len() == 1 && ticket.name().contains(|c: char| c.is_ascii_digit());
        if is_numbered && names[&ticket.name().to_lowercase()] > 1 {
            ticket.names.clear();
        }
        if let Some(group) = ticket
            .group
            .as_ref()
            .filter(|_| titles[&ticket.title.to_lowercase()] > 1)
        {
            ticket.title = format!("{group}: {}", ticket.title);
        }
    }

    let mut seen = HashMap::<String, usize>::new();
    for ticket in tickets.iter_mut().filter(|ticket| ticket.names.is_empty()) {
        let times = seen.entry(ticket.title.to_lowercase()).or_default();
        *times += 1;
        if *times > 1 && ticket.boxes > 0 {
            ticket.title += &format!(" ({times})");
        }
    }
}

/// The lines of one field, until they are given to it.
struct Pending {
    field: Field,
    /// Whether it was opened in other words than ours, so that what we cannot read is only text.
    is_loose: bool,
    /// The indentation of the first box, if nothing but that opened it.
    bare_boxes: Option<usize>,
    lines: String,
}

impl Pending {
    fn of(field: Field, is_loose: bool) -> Self {
        Self {
            field,
            is_loose,
            bare_boxes: None,
            lines: String::new(),
        }
    }

    fn takes_boxes(&self) -> bool {
        matches!(self.field, Field::Criteria | Field::Tasks)
    }
}

impl Step {
    fn add_prose(&mut self, block: &Block) {
        let lines: String = block.lines.iter().map(|line| line.text).collect();
        if !lines.trim().is_empty() {
            self.text.goal.push_str(&format!(
                "\n### {}\n{lines}",
                block.title.trim_end_matches(':')
            ));
        }
    }

    fn read_part(&mut self, block: &Block, is_ticket: bool) -> Result<(), (Error, usize)> {
        let title = block.title.trim_end_matches(':');
        let field = part(title);
        if field.is_none() {
            self.text.goal.push_str(&format!("\n### {title}\n"));
        }
        self.read(&block.lines, field.unwrap_or(Field::Goal), is_ticket)
    }

    /// Reads the lines under one heading, which opened `opened`. An error comes with its offset.
    fn read(
        &mut self,
        lines: &[Line],
        opened: Field,
        is_ticket: bool,
    ) -> Result<(), (Error, usize)> {
        let mut pending = Pending::of(opened, true);
        // The indentation of the box or label whose nested lines are being read.
        let mut nested_under: Option<usize> = None;
        for line in lines
            .iter()
            .filter(|line| line.is_code || line.text.trim() != "---")
        {
            let at = |error| (error, line.offset);
            let found = as_box(line).filter(|_| is_ticket);
            let text = found.map_or(line.text, |(text, _)| text);
            let words = text.trim();
            let indent = text.len() - text.trim_start().len();
            let is_nested = nested_under.is_some_and(|outer| indent > outer);
            if let Some((_, is_ticked)) = found {
                self.boxes += 1;
                self.open_boxes += usize::from(!is_ticked);
            }

            let label = words
                .strip_prefix("**")
                .filter(|rest| rest.ends_with("**"))
                .and_then(part);
            let key = keyed(text).or(label.map(|label| (label, "")));
            if found.is_some()
                && (!pending.takes_boxes()
                    || pending.bare_boxes.is_some_and(|first| indent < first))
            {
                self.flush(&mut pending, Field::Criteria, true, is_ticket)
                    .map_err(at)?;
                pending.bare_boxes = Some(indent);
                nested_under = Some(indent);
            } else if line.is_code || words.is_empty() || is_nested {
                // It belongs to what is above it.
            } else if let Some((key, value)) = key {
                let is_loose = !item(text).unwrap_or(words).starts_with(char::is_lowercase);
                let next = if value.is_empty() { key } else { opened };
                self.flush(&mut pending, next, is_loose || !value.is_empty(), is_ticket)
                    .map_err(at)?;
                if !is_loose {
                    self.take(key, value).map_err(at)?;
                } else if !self.take_loosely(key, value, is_ticket) {
                    self.text.goal.push_str(text);
                }
                nested_under = value.is_empty().then_some(indent);
                continue;
            } else if item(text).is_some() {
                // Beside bare boxes, a plain item is a remark.
                if found.is_none() && pending.bare_boxes.is_some() {
                    self.flush(&mut pending, opened, true, is_ticket)
                        .map_err(at)?;
                }
                nested_under = Some(indent);
            } else if pending.field != opened && !pending.lines.trim().is_empty() {
                self.flush(&mut pending, opened, true, is_ticket)
                    .map_err(at)?;
                nested_under = None;
            }

            let outdent = pending.bare_boxes.unwrap_or(0).min(indent);
            let is_plain_indent = text.is_char_boundary(outdent) && !words.is_empty();
            pending.lines.push_str(if is_plain_indent {
                &text[outdent..]
            } else {
                text
            });
        }
        self.flush(&mut pending, opened, true, is_ticket)
            .map_err(|error| (error, lines.last().map_or(0, |line| line.offset)))
    }

    /// Gives a field its lines, and opens the next.
    fn flush(
        &mut self,
        pending: &mut Pending,
        next: Field,
        is_next_loose: bool,
        is_ticket: bool,
    ) -> Result<()> {
        let Pending {
            field,
            is_loose,
            lines,
            ..
        } = std::mem::replace(pending, Pending::of(next, is_next_loose));
        let as_boxes = || format!("{}\n", boxed(lines.trim_matches('\n')));
        match field {
            _ if lines.trim().is_empty() => {}
            Field::Goal => self.text.goal.push_str(&lines),
            Field::Notes => self.text.notes.push_str(&lines),
            Field::Criteria => self.text.criteria.push_str(&as_boxes()),
            Field::Tasks => self.text.tasks.push_str(&as_boxes()),
            _ => {
                for line in lines.split_inclusive('\n') {
                    let value = item(line).unwrap_or(line);
                    if !is_loose {
                        self.take(field, value)?;
                    } else if !self.take_loosely(field, value, is_ticket) {
                        self.text.goal.push_str(line);
                    }
                }
            }
        }
        Ok(())
    }
}
