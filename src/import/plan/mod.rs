//! A plan: one epic and its tickets, which name each other, in markdown or JSON. Any mistake refuses all of it.

mod json;
mod markdown;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};

use super::{Batch, Record, Sections, bad_input, bad_json, boxed, extend};
use crate::error::{Code, Error, Result};
use crate::format::markdown::text;
use crate::format::{EpicType, Id, Kind, Priority, Status, TicketType, Time, tags};
use crate::rules::readiness;

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Name,
    Title,
    Goal,
    Notes,
    Type,
    Priority,
    Status,
    Effort,
    Owner,
    Tags,
    Criteria,
    Tasks,
    Metrics,
    Blockers,
    Blocks,
}

/// Each field's spellings, the documented one first.
const FIELDS: [(Field, &str); 15] = [
    (Field::Name, "name id key ref slug"),
    (Field::Title, "title summary"),
    (Field::Goal, "goal description body details goal_text"),
    (Field::Notes, "notes"),
    (Field::Type, "type"),
    (Field::Priority, "priority"),
    (Field::Status, "status"),
    (Field::Effort, "effort estimated_effort"),
    (Field::Owner, "owner assignee"),
    (Field::Tags, "tags labels"),
    (Field::Criteria, "criteria acceptance_criteria acceptance done_when definition_of_done"),
    (Field::Tasks, "tasks subtasks steps"),
    (Field::Metrics, "metrics success_metrics"),
    (Field::Blockers, "blocked_by depends_on after dependencies deps depends needs requires prerequisites"),
    (Field::Blocks, "blocks"),
];

/// `Depends on`, `depends_on` and `dependsOn` are one word.
fn is_among(typed: &str, words: &str) -> bool {
    let letters = |word: &str| word.to_lowercase().replace([' ', '_', '-'], "");
    let typed = letters(typed);
    words.split(' ').any(|word| letters(word) == typed)
}

impl Field {
    fn named(key: &str) -> Option<Self> {
        FIELDS.iter().find(|(_, words)| is_among(key, words)).map(|(field, _)| *field)
    }
}

#[derive(Default)]
struct Plan {
    epic: Option<Step>,
    tickets: Vec<Step>,
}

/// A ticket, or the epic.
#[derive(Default)]
struct Step {
    /// Any of them stands for the step. The last is its name.
    names: Vec<String>,
    title: String,
    r#type: Option<String>,
    priority: Option<Priority>,
    status: Option<Status>,
    effort: Option<u8>,
    owner: Option<String>,
    tags: Vec<String>,
    blocked_by: Vec<String>,
    blocks: Vec<String>,
    text: Sections,
}

/// `place` names the text in errors.
pub fn plan(place: &Path, source: &str) -> Result<Batch> {
    let source = text::with_lf(source.trim_start_matches('\u{feff}'));
    // A model's answer often comes in a code fence.
    let fenced = source.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let source = fenced.and_then(|rest| Some(&rest[rest.find('\n')?..])).unwrap_or(&source);
    let plan = if source.trim_start().starts_with(['{', '[']) {
        json::read(&serde_json::from_str(source).map_err(|cause| bad_json(place, &cause))?)?
    } else {
        markdown::read(source).map_err(|error| bad_input(place, error.line.unwrap_or(1), error.message))?
    };
    convert(plan)
}

fn mistake(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidOption, message, "Nothing was imported. Correct the plan and run the command again.")
}

fn chosen<T: std::str::FromStr<Err = Error>>(typed: &str) -> Result<T> {
    typed.parse().map_err(|cause: Error| mistake(format!("{}. {}", cause.message, cause.hint)))
}

impl Step {
    /// Sets a field, or adds to one that is a list or text.
    fn take(&mut self, field: Field, value: &str) -> Result<()> {
        let (value, text) = (value.trim(), &mut self.text);
        let lines = || format!("{value}\n");
        match field {
            _ if value.is_empty() => {}
            Field::Name => self.names.push(text::one_line(value)),
            Field::Title => self.title = text::one_line(value),
            Field::Goal => text.goal.push_str(&lines()),
            Field::Notes => text.notes.push_str(&lines()),
            Field::Criteria => text.criteria.push_str(&boxed(&lines())),
            Field::Tasks => text.tasks.push_str(&boxed(&lines())),
            Field::Metrics => text.metrics.push_str(&format!("- {}\n", super::item(value).unwrap_or(value))),
            Field::Type => self.r#type = Some(value.to_owned()),
            Field::Owner => self.owner = Some(value.to_owned()),
            Field::Tags => self.tags.extend(value.split(',').map(str::to_owned)),
            Field::Blockers => self.blocked_by.push(value.to_owned()),
            Field::Blocks => self.blocks.push(value.to_owned()),
            Field::Priority => {
                let rank = value.strip_prefix(['p', 'P']).and_then(|rank| rank.parse::<usize>().ok());
                let ranked = rank.map(|rank| Priority::ALL.get(rank).copied().unwrap_or(Priority::Low));
                self.priority = Some(ranked.map_or_else(|| chosen(value), Ok)?);
            }
            Field::Status => {
                let status = if is_among(value, "open pending new") { Some(Status::Todo) } else { value.parse().ok() };
                let refusal = || mistake(format!("A planned ticket is in todo or backlog, not '{value}'."));
                self.status = Some(status.filter(|status| *status <= Status::Todo).ok_or_else(refusal)?);
            }
            Field::Effort => {
                let effort = value.trim_end_matches(".0").parse().ok().filter(|effort| (1..=5).contains(effort));
                self.effort =
                    Some(effort.ok_or_else(|| mistake(format!("The effort is from 1 to 5, not '{value}'.")))?);
            }
        }
        Ok(())
    }

    fn name(&self) -> &str {
        self.names.last().unwrap_or(&self.title)
    }

    fn ticket_type(&self) -> Result<TicketType> {
        match self.r#type.as_deref().unwrap_or("feature") {
            typed if is_among(typed, "story feat enhancement") => Ok(TicketType::Feature),
            typed if is_among(typed, "task docs documentation test refactor") => Ok(TicketType::Chore),
            typed => chosen(typed).map_err(|error| self.blamed(error)),
        }
    }

    fn blamed(&self, error: Error) -> Error {
        mistake(format!("In '{}': {}", self.name(), error.message))
    }

    fn record(&self, kind: Kind, name: &str, source_id: &str, now: Time, mut front: Value) -> Result<Record> {
        extend(
            &mut front,
            json!({
                "title": self.title, "source_id": source_id, "priority": self.priority.unwrap_or(Priority::Medium),
                "owner": self.owner, "tags": tags(&self.tags), "created_at": now, "updated_at": now,
            }),
        );
        let doc = self.text.document(kind, front).map_err(|error| self.blamed(error))?;
        let status = (kind == Kind::Ticket).then_some(self.status.unwrap_or(Status::Todo));
        Ok(Record { name: name.to_owned(), kind, status, doc, wanted: None })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Step(usize),
    /// A ticket that the workspace has.
    Present(Id),
}

/// The steps by name and by title. `None` where several have the title.
struct Names(HashMap<String, Option<usize>>);

impl Names {
    fn key(typed: &str) -> String {
        text::one_line(typed).trim_matches(|c: char| "`*\"'[]#. ".contains(c)).to_lowercase()
    }

    fn of(steps: &[Step], epic: &str) -> Result<Self> {
        let (mut known, mut names) = (HashMap::new(), HashSet::from([Self::key(epic)]));
        for (at, step) in steps.iter().enumerate() {
            known.entry(Self::key(&step.title)).and_modify(|other| *other = None).or_insert(Some(at));
            for alias in step.names.iter().rev().skip(1) {
                known.entry(Self::key(alias)).and_modify(|other| *other = None).or_insert(Some(at));
            }
        }
        for (at, step) in steps.iter().enumerate() {
            if step.title.is_empty() {
                return Err(mistake(format!("Ticket {} of the plan has no title.", at + 1)));
            } else if !names.insert(Self::key(step.name())) {
                return Err(mistake(format!(
                    "The name '{}' is used twice. Give each ticket its own `name`.",
                    step.name()
                )));
            }
            known.insert(Self::key(step.name()), Some(at));
        }
        Ok(Self(known))
    }

    /// What one mention stands for. It is tried whole before it is taken as a list, since a title may hold a comma.
    fn find(&self, step: &Step, typed: &str) -> Result<Vec<Target>> {
        let key = Self::key(typed);
        let bare = key.split_once(' ').filter(|(word, _)| is_among(word, "ticket task step")).map(|(_, rest)| rest);
        let refusal = |problem| Err(mistake(format!("'{}' names '{}', {problem}.", step.name(), typed.trim())));
        match self.0.get(&key).or_else(|| self.0.get(&Self::key(bare?))) {
            Some(Some(at)) => Ok(vec![Target::Step(*at)]),
            Some(None) => refusal("which several tickets are called; use a `name`"),
            None if ["", "-", "–", "—", "none", "(none)", "nothing", "n/a"].contains(&key.as_str()) => {
                Ok(Vec::new())
            }
            None => match [",", ";", " and "].into_iter().find(|separator| typed.contains(separator)) {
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

/// For each step, what it waits for.
fn blockers(steps: &[Step], names: &Names) -> Result<Vec<Vec<Target>>> {
    let mut lists = vec![Vec::new(); steps.len()];
    for (at, step) in steps.iter().enumerate() {
        for typed in &step.blocked_by {
            lists[at].extend(names.find(step, typed)?);
        }
        for typed in &step.blocks {
            for target in names.find(step, typed)? {
                let Target::Step(waiter) = target else {
                    return Err(step.blamed(mistake("`blocks` can name only tickets of the plan.")));
                };
                lists[waiter].push(Target::Step(at));
            }
        }
    }
    let mut edges = Vec::new();
    for (at, list) in lists.iter_mut().enumerate() {
        list.sort_unstable();
        list.dedup();
        edges.extend(
            list.iter().filter_map(|target| if let Target::Step(other) = target { Some((at, *other)) } else { None }),
        );
    }
    let cycle: Vec<_> = readiness::cyclic(edges).into_iter().map(|at| steps[at].name()).collect();
    if cycle.is_empty() {
        return Ok(lists);
    }
    let message = format!("The plan has a cycle through: {}.", text::clipped(&cycle.join(", "), 400));
    Err(Error { code: Code::DependencyCycle, ..mistake(message) }.with("cycle", &cycle))
}

fn convert(plan: Plan) -> Result<Batch> {
    if plan.tickets.is_empty() {
        return Err(mistake(
            "The plan has no tickets. Give each a `## Title` heading, or in JSON a place under `tickets`.",
        ));
    }
    let (mut batch, mut now) = (Batch { is_undated: true, ..Batch::default() }, Time::now());
    let mut epic_name = None;
    if let Some(epic) = &plan.epic {
        if epic.title.is_empty() {
            return Err(mistake("The epic has no title."));
        } else if let Some(present) = Id::parse(&epic.title).filter(|id| id.kind == Kind::Epic) {
            batch.needs.insert(present);
            epic_name = Some(present.to_string());
        } else {
            let name = epic.names.last().map_or("epic", String::as_str);
            let typed = epic.r#type.as_deref().filter(|typed| !is_among(typed, "epic")).unwrap_or("feature");
            let front = json!({"type": chosen::<EpicType>(typed).map_err(|error| epic.blamed(error))?});
            batch.records.push(epic.record(Kind::Epic, name, &epic.title, now, front)?);
            epic_name = Some(name.to_owned());
        }
        if !epic.blocked_by.is_empty() || !epic.blocks.is_empty() {
            batch.leave_out("the dependencies of the epic", "Only tickets block each other.");
        }
    }
    let names = Names::of(&plan.tickets, epic_name.as_deref().unwrap_or_default())?;
    for (step, targets) in plan.tickets.iter().zip(blockers(&plan.tickets, &names)?) {
        let name = |target| match target {
            Target::Step(at) => plan.tickets[at].name().to_owned(),
            Target::Present(id) => {
                batch.needs.insert(id);
                id.to_string()
            }
        };
        let front = json!({
            "type": step.ticket_type()?, "estimated_effort": step.effort.unwrap_or(1), "epic": epic_name,
            "blocked_by": Vec::from_iter(targets.into_iter().map(name)),
        });
        // Short names recur from plan to plan, and numbers shift within one, so often only the title says which is meant.
        let is_named = !step.name().starts_with(|c: char| c.is_ascii_digit());
        let source_id = match &plan.epic {
            Some(epic) if Id::parse(&epic.title).is_none() => {
                format!("{}/{}", epic.title, if is_named { step.name() } else { &step.title })
            }
            _ => format!("{}/{}", epic_name.as_deref().unwrap_or("plan"), step.title),
        };
        // Each a moment later, so that `next` follows the plan's order.
        now = now.tick();
        batch.records.push(step.record(Kind::Ticket, step.name(), &source_id, now, front)?);
    }
    Ok(batch)
}
