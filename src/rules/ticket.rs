//! Done means done, criteria are not dropped in silence, and tickets move only as allowed.

use std::collections::HashMap;

use super::{Intent, World, bookkeeping, readiness, unmatched};
use crate::error::{Code, Error, Result};
use crate::format::markdown::{Checkbox, Evidence};
use crate::format::section::CRITERIA;
use crate::format::{Entity, Id, Resolution, Status, Ticket};

fn targets(from: Status) -> &'static [Status] {
    use Status::{Backlog, Blocked, Done, InProgress, Todo};
    match from {
        Backlog => &[Todo, InProgress, Done],
        Todo => &[InProgress, Backlog, Done],
        InProgress => &[Done, Blocked, Todo],
        Blocked | Done => &[InProgress, Todo],
    }
}

fn may_move(from: Status, to: Status) -> bool {
    targets(from).contains(&to)
}

pub(super) fn judge(before: Option<&Ticket>, after: &Ticket, intent: Intent, world: &dyn World) -> Result<Vec<Error>> {
    if intent.is_import && before.is_none() {
        return Ok(after.resolution.is_none().then(|| incomplete(after)).flatten().into_iter().collect());
    }
    // A cancellation lacks its reason, not its ticks, so that is told first.
    let unexplained = unexplained(before, after, intent);
    let checks = [
        before.and_then(|before| wrong_move(before, after, intent)),
        unexplained.clone().filter(|_| after.is_cancelled()),
        forged_evidence(before, after, intent),
        unfinished(before, after, intent),
        before.and_then(|before| unnoted_drop(before, after)),
        unexplained.filter(|_| !after.is_cancelled()),
        early_start(before, after, intent, world)?,
        new_cycle(before, after, world)?,
    ];
    Ok(checks.into_iter().flatten().collect())
}

pub(super) fn judge_merge<'a>(mut parents: impl Iterator<Item = &'a Ticket>, after: &Ticket) -> Option<Error> {
    incomplete(after).filter(|_| !parents.any(|parent| inherits_open_criteria(parent, after)))
}

fn wrong_move(before: &Ticket, after: &Ticket, intent: Intent) -> Option<Error> {
    let (id, from, to) = (after.id, before.status, after.status);
    let allowed = from == to
        || may_move(from, to)
        || after.resolution == Some(Resolution::Cancelled)
        || (intent.is_undo && (may_move(to, from) || before.resolution == Some(Resolution::Cancelled)));
    let choices: Vec<_> = targets(from).iter().map(|status| status.as_str()).collect();
    let step = if may_move(Status::InProgress, to) { format!("start {id}") } else { format!("move {id} todo") };
    let hint = format!("From {from} a ticket can go to {}. Run `git runnrr {step}` first.", choices.join(", "));
    let error = Error::new(Code::InvalidTransition, format!("Cannot transition from {from} to {to}."), hint);
    (!allowed).then(|| error.on_line(after.doc.key_line("status")))
}

/// The refusal for a ticket that is done with an open criterion, whatever its resolution.
pub fn incomplete(ticket: &Ticket) -> Option<Error> {
    let (first, criterion) = ticket.open_criteria().next().filter(|_| ticket.status == Status::Done)?;
    let (numbers, texts): (Vec<_>, Vec<_>) = ticket.open_criteria().map(|(number, open)| (number, &open.text)).unzip();
    let (id, listed) = (ticket.id, numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(" "));
    let runs = ticket.open_criteria().any(|(_, open)| open.command.is_some());
    let hint = format!(
        "Tick what is met with `git runnrr check {id} {listed}`, or `git runnrr waive {id} {first} REASON`.{}",
        if runs { " A `cli:` criterion counts only once `check` has run its command." } else { "" }
    );
    let error = Error::new(Code::IncompleteCriteria, "Acceptance criteria incomplete.", hint);
    Some(
        error
            .on_line(ticket.doc.body_line(criterion.place.brackets.start))
            .with("unchecked", texts)
            .with("numbers", numbers),
    )
}

/// Only running a command makes evidence that it passed.
fn forged_evidence(before: Option<&Ticket>, after: &Ticket, intent: Intent) -> Option<Error> {
    let known = before.map_or(&[][..], |before| &before.acceptance_criteria);
    let is_new = |it: &Checkbox| !known.iter().any(|old| old.has_evidence_of(it));
    let mut passing =
        (1..).zip(&after.acceptance_criteria).filter(|(_, it)| it.evidence.as_ref().is_some_and(Evidence::passed));
    let (number, forged) = passing.find(|(_, it)| is_new(it)).filter(|_| !intent.is_proof && !intent.is_undo)?;
    let message = format!("Criterion {number} has evidence that no run of this command made.");
    let hint = format!("Remove the evidence line, and run the command with `git runnrr check {} {number}`.", after.id);
    Some(Error::new(Code::Unproven, message, hint).on_line(after.doc.body_line(forged.place.brackets.start)))
}

/// The refusal to finish a ticket on other code than its commands passed on. Like a claim, only commands check this.
pub fn stale_evidence(ticket: &Ticket, tree: &str) -> Option<Error> {
    let (number, stale) = ticket.unproven_criteria(tree).find(|(_, criterion)| criterion.done)?;
    let message = format!("The code has changed since criterion {number} passed, so its evidence is stale.");
    let hint = format!("`git runnrr done {}` runs it again.", ticket.id);
    Some(Error::new(Code::Unproven, message, hint).on_line(ticket.doc.body_line(stale.place.brackets.start)))
}

/// The warning for a ticket whose author seems to have written criteria, although it has none that count.
pub fn uncounted_criteria(ticket: &Ticket) -> Option<Error> {
    let offset = ticket.acceptance_criteria.is_empty().then(|| ticket.doc.body().false_heading(CRITERIA))??;
    let message = format!("{} has no criteria: this line does not start their section.", ticket.id);
    let warning = Error::new(Code::Notice, message, format!("Write it as `## {CRITERIA}`."));
    Some(warning.in_file(&ticket.path).on_line(ticket.doc.body_line(offset)))
}

/// The warning for a criterion that seems meant to be executable, but is prose.
pub fn almost_executable(ticket: &Ticket) -> Option<Error> {
    let (number, _) = ticket.open_criteria().find(|(_, it)| it.command.is_none() && it.text.starts_with("cli:"))?;
    let message = format!("Criterion {number} of {} is prose, and will not be run.", ticket.id);
    Some(Error::new(Code::Notice, message, "To have it run, write only the command after `cli:`, in backticks."))
}

/// Whether the ticket was already closed in the same way, so that this change is not to blame.
fn inherits_open_criteria(before: &Ticket, after: &Ticket) -> bool {
    let open = |ticket: &Ticket| ticket.open_criteria().map(|(_, open)| open.text.clone()).collect::<Vec<_>>();
    before.status == Status::Done
        && before.resolution == after.resolution
        && (after.resolution.is_some() || unmatched(&open(after), &open(before), Clone::clone).is_empty())
}

fn unfinished(before: Option<&Ticket>, after: &Ticket, intent: Intent) -> Option<Error> {
    let was_open = before.is_none_or(|before| before.status != Status::Done);
    let cancelled = after.resolution == Some(Resolution::Cancelled) && was_open && intent.has_reason;
    let excused = cancelled || before.is_some_and(|before| inherits_open_criteria(before, after));
    if excused { None } else { incomplete(after) }
}

fn unnoted_drop(before: &Ticket, after: &Ticket) -> Option<Error> {
    let due = bookkeeping::dropped(before, after);
    let missing = due.iter().find(|text| !after.dropped.contains(text))?;
    let message = format!("The open criterion '{missing}' is gone, but is not noted under `dropped`.");
    let error = Error::new(Code::DroppedCriteria, message, "Put it back, or add its text to the `dropped` list.");
    Some(error.on_line(after.doc.key_line("dropped")))
}

/// Closing a ticket in any unusual way takes a reason.
fn unexplained(before: Option<&Ticket>, after: &Ticket, intent: Intent) -> Option<Error> {
    let id = after.id;
    let was_done = before.filter(|before| before.status == Status::Done);
    let is_new_resolution = was_done.is_none_or(|before| before.resolution != after.resolution);
    let has_new_drops = was_done.is_none_or(|before| after.dropped.iter().any(|text| !before.dropped.contains(text)));
    let (code, key, message, hint) = match after.resolution {
        Some(Resolution::Imported) if is_new_resolution => {
            let hint = format!("Remove the key, or use `git runnrr cancel {id} REASON`.");
            (Code::InvalidTransition, "resolution", "Only an import sets `resolution: imported`.".to_owned(), hint)
        }
        Some(Resolution::Cancelled) if is_new_resolution && was_done.is_some() => {
            let hint = format!("Reopen it first with `git runnrr move {id} todo`.");
            (Code::InvalidTransition, "resolution", format!("{id} is done, so it cannot be cancelled."), hint)
        }
        _ if intent.has_reason || after.status != Status::Done => return None,
        Some(Resolution::Cancelled) if is_new_resolution => {
            let hint = format!("Run `git runnrr cancel {id} REASON`.");
            (Code::ReasonRequired, "resolution", format!("Cancelling {id} needs a reason."), hint)
        }
        None if !after.dropped.is_empty() && (has_new_drops || is_new_resolution) => {
            let message =
                format!("{id} lost open criteria, so finishing it needs a reason: '{}'.", after.dropped.join("', '"));
            (
                Code::ReasonRequired,
                "dropped",
                message,
                format!("Run `git runnrr done {id} --reason \"why they no longer apply\"`."),
            )
        }
        _ => return None,
    };
    Some(Error::new(code, message, hint).on_line(after.doc.key_line(key)))
}

fn early_start(before: Option<&Ticket>, after: &Ticket, intent: Intent, world: &dyn World) -> Result<Option<Error>> {
    let starts = after.status == Status::InProgress && before.is_none_or(|before| before.status != Status::InProgress);
    if !starts || intent.has_reason || intent.is_undo {
        return Ok(None);
    }
    let status_of = |id| Ok(world.find(id)?.and_then(|entity| entity.status()));
    let waits = readiness::waits(&after.blocked_by, status_of)?;
    let Some(first) = waits.first() else { return Ok(None) };
    let (id, blocker) = (after.id, &first.id);
    let causes: Vec<_> = waits.iter().map(ToString::to_string).collect();
    let first_choice = match first.status {
        Some(_) => format!("Finish {blocker} first"),
        None => format!("Run `git runnrr unlink {id} {blocker}`"),
    };
    let hint = format!("{first_choice}, or start anyway with `git runnrr start {id} --reason \"why\"`.");
    let error = Error::new(Code::Blocked, format!("{id} has to wait: {}.", causes.join(", ")), hint);
    let blockers: Vec<_> = waits.iter().map(|wait| &wait.id).collect();
    Ok(Some(error.on_line(after.doc.key_line("blocked_by")).with("blocked_by", blockers)))
}

fn new_cycle(before: Option<&Ticket>, after: &Ticket, world: &dyn World) -> Result<Option<Error>> {
    let added = after.blocked_by.iter().filter(|id| before.is_none_or(|before| !before.blocked_by.contains(id)));
    let mut queue: Vec<(Id, Id)> = added.filter_map(|id| Some((Id::parse(id)?, after.id))).collect();
    let mut reached_from: HashMap<Id, Id> = HashMap::new();
    while let Some((id, from)) = queue.pop() {
        if id == after.id {
            let mut cycle = vec![id];
            cycle.extend(std::iter::successors(Some(from), |step| reached_from.get(step).copied()));
            cycle.reverse();
            let chain: Vec<_> = cycle.iter().map(Id::to_string).collect();
            let message = format!("That dependency would close a cycle: {}.", chain.join(" waits for "));
            let other_way =
                if from == id { String::new() } else { format!(", or first run `git runnrr unlink {from} {id}`") };
            let hint = format!("Leave it out{other_way}.");
            let error = Error::new(Code::DependencyCycle, message, hint);
            return Ok(Some(error.on_line(after.doc.key_line("blocked_by")).with("cycle", cycle)));
        }
        if let std::collections::hash_map::Entry::Vacant(unseen) = reached_from.entry(id) {
            unseen.insert(from);
            if let Some(Entity::Ticket(ticket)) = world.find(id)? {
                queue.extend(ticket.blocked_by.iter().filter_map(|next| Some((Id::parse(next)?, id))));
            }
        }
    }
    Ok(None)
}
