//! A plan as it was read, before its names are resolved.

use serde_json::{Value, json};

use super::field::{Field, is_among};
use crate::error::{Code, Error, Result};
use crate::format::markdown;
use crate::format::markdown::text;
use crate::format::{Kind, Priority, Status, TicketType, Time, tags};
use crate::import::lines::{boxed, item};
use crate::import::{Record, Sections, extend};

#[derive(Default)]
pub(super) struct Plan {
    pub epic: Option<Step>,
    pub tickets: Vec<Step>,
    /// The headings that were taken for prose.
    pub prose: Vec<String>,
}

/// A ticket, or the epic.
#[derive(Default)]
pub(super) struct Step {
    /// Any of them stands for the step. The last is its name.
    pub names: Vec<String>,
    pub title: String,
    pub r#type: Option<String>,
    pub priority: Option<Priority>,
    pub status: Option<Status>,
    pub is_cancelled: bool,
    pub effort: Option<u8>,
    pub owner: Option<String>,
    pub tags: Vec<String>,
    pub blocked_by: Vec<String>,
    pub blocks: Vec<String>,
    pub text: Sections,
    /// Fields in other words than ours, which need not mean what ours do.
    pub loose_status: Option<String>,
    pub loosely_blocked_by: Vec<String>,
    pub loosely_blocks: Vec<String>,
    /// Those whose value we could not read.
    pub unread: Vec<String>,
    /// How many boxes markdown gave it.
    pub boxes: usize,
    pub open_boxes: usize,
    /// The heading above its own.
    pub group: Option<String>,
    /// Whether it holds boxes about the whole epic.
    pub is_last: bool,
}

pub(super) fn invalid_plan(message: impl Into<String>) -> Error {
    Error::new(
        Code::InvalidOption,
        message,
        "Nothing was imported. Correct the plan and run the command again.",
    )
}

pub(super) fn parse_choice<T: std::str::FromStr<Err = Error>>(typed: &str) -> Result<T> {
    typed
        .parse()
        .map_err(|cause: Error| invalid_plan(format!("{}. {}", cause.message, cause.hint)))
}

fn ticket_type(typed: &str) -> Result<TicketType> {
    match typed {
        _ if is_among(typed, "story feat enhancement") => Ok(TicketType::Feature),
        _ if is_among(typed, "task docs documentation test refactor") => Ok(TicketType::Chore),
        _ => parse_choice(typed),
    }
}

impl Step {
    /// A box such as `[~]` is not ticked.
    pub fn is_all_ticked(&self) -> bool {
        let parts = [
            &self.text.goal,
            &self.text.criteria,
            &self.text.tasks,
            &self.text.notes,
        ];
        let mut lines = parts.into_iter().flat_map(|part| part.lines());
        let is_odd =
            |line: &str| markdown::is_lookalike(line) && !line.to_lowercase().contains("[x]");
        self.boxes > 0 && self.open_boxes == 0 && !lines.any(is_odd)
    }

    /// Sets a field, or adds to one that is a list or text.
    pub(super) fn take(&mut self, field: Field, value: &str) -> Result<()> {
        let value = value.trim();
        let text = &mut self.text;
        let lines = || format!("{value}\n");
        match field {
            _ if value.is_empty() => {}
            Field::Name => self.names.push(text::one_line(value)),
            Field::Title => self.title = text::one_line(value),
            Field::Goal => text.goal.push_str(&lines()),
            Field::Notes => text.notes.push_str(&lines()),
            Field::Criteria => text.criteria.push_str(&boxed(&lines())),
            Field::Tasks => text.tasks.push_str(&boxed(&lines())),
            Field::Metrics => text
                .metrics
                .push_str(&format!("- {}\n", item(value).unwrap_or(value))),
            Field::Type => self.r#type = Some(value.to_owned()),
            Field::Owner => self.owner = Some(value.to_owned()),
            Field::Tags => self.tags.extend(value.split(',').map(str::to_owned)),
            Field::Blockers => self.blocked_by.push(value.to_owned()),
            Field::Blocks => self.blocks.push(value.to_owned()),
            Field::Priority => {
                let rank = value
                    .strip_prefix(['p', 'P'])
                    .and_then(|rank| rank.parse::<usize>().ok());
                let priority = match rank {
                    Some(rank) => Priority::ALL.get(rank).copied().unwrap_or(Priority::Low),
                    None => parse_choice(value)?,
                };
                self.priority = Some(priority);
            }
            Field::Status => {
                let status = if is_among(value, "open pending new") {
                    Some(Status::Todo)
                } else {
                    value.parse().ok()
                };
                let refusal = || {
                    invalid_plan(format!(
                        "A planned ticket is in todo or backlog, not '{value}'."
                    ))
                };
                self.status = Some(
                    status
                        .filter(|status| matches!(status, Status::Backlog | Status::Todo))
                        .ok_or_else(refusal)?,
                );
            }
            Field::Effort => {
                let effort = value
                    .trim_end_matches(".0")
                    .parse()
                    .ok()
                    .filter(|effort| (1..=5).contains(effort));
                self.effort = Some(effort.ok_or_else(|| {
                    invalid_plan(format!("The effort is from 1 to 5, not '{value}'."))
                })?);
            }
        }
        Ok(())
    }

    /// `false` if the line is to stay as text.
    pub(super) fn take_loosely(&mut self, field: Field, value: &str, is_ticket: bool) -> bool {
        let value = value.trim();
        let is_read = match field {
            _ if value.is_empty() => return true,
            Field::Blockers | Field::Blocks | Field::Status | Field::Type if !is_ticket => {
                return false;
            }
            Field::Blockers => {
                self.loosely_blocked_by.push(value.to_owned());
                true
            }
            Field::Blocks => {
                self.loosely_blocks.push(value.to_owned());
                true
            }
            Field::Status => {
                self.loose_status = Some(value.to_owned());
                true
            }
            Field::Name if value.contains(' ') => false,
            Field::Type if ticket_type(value).is_err() => false,
            _ => self.take(field, value).is_ok(),
        };
        if !is_read && is_ticket {
            self.unread.push(text::clipped(value, 40));
        }
        is_read
    }

    pub(super) fn name(&self) -> &str {
        self.names.last().unwrap_or(&self.title)
    }

    pub(super) fn ticket_type(&self) -> Result<TicketType> {
        ticket_type(self.r#type.as_deref().unwrap_or("feature"))
            .map_err(|error| self.name_in_error(error))
    }

    pub(super) fn name_in_error(&self, error: Error) -> Error {
        invalid_plan(format!("In '{}': {}", self.name(), error.message))
    }

    pub(super) fn record(
        &self,
        kind: Kind,
        name: &str,
        source_id: &str,
        now: Time,
        mut front: Value,
    ) -> Result<Record> {
        extend(
            &mut front,
            json!({
                "title": self.title, "source_id": source_id, "priority": self.priority.unwrap_or(Priority::Medium),
                "owner": self.owner, "tags": tags(&self.tags), "created_at": now, "updated_at": now,
            }),
        );
        let doc = self
            .text
            .document(kind, front)
            .map_err(|error| self.name_in_error(error))?;
        let status = (kind == Kind::Ticket).then_some(self.status.unwrap_or(Status::Todo));
        Ok(Record {
            name: name.to_owned(),
            kind,
            status,
            doc,
            wanted: None,
            file: None,
        })
    }
}
