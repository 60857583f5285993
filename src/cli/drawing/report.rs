//! The digest, as markdown in which users' text stays text.

use std::collections::{BTreeMap, BTreeSet};

use crate::cli::answers::Digested;
use crate::cli::describing::minute;
use crate::format::TicketType;
use crate::format::markdown::text::{counted, escaped};
use crate::format::{Id, Stage};
use crate::insight::changes::ChangeKind;
use crate::ops::ReleaseNotes;
use crate::ops::recording::flag_names;
use crate::workspace::index::TicketSummary;
use crate::workspace::{Activity, Card, Digest};

/// How many ids a line names.
const MOST_NAMED: usize = 12;

/// The changes that an agent's line tells by the ids that they touched.
const NAMED: &[(ChangeKind, &str)] = &[
    (ChangeKind::Finished, "finished"),
    (ChangeKind::Started, "started"),
    (ChangeKind::Created, "created"),
    (ChangeKind::Submitted, "submitted"),
    (ChangeKind::Approved, "approved"),
    (ChangeKind::Returned, "returned"),
    (ChangeKind::Released, "released"),
    (ChangeKind::Moved, "moved"),
    (ChangeKind::Edited, "edited"),
];

/// Those that it only counts.
const COUNTED: &[(ChangeKind, &str)] = &[
    (ChangeKind::Logged, "note"),
    (ChangeKind::Ticked, "tick"),
    (ChangeKind::Proven, "proof"),
    (ChangeKind::Imported, "import"),
];

/// The sections that give each change a line of its own, with the verb for each kind.
const ITEMISED: &[(&str, &[(ChangeKind, &str)])] = &[
    (
        "Waived, dropped and overridden",
        &[
            (ChangeKind::Waived, "waived"),
            (ChangeKind::Dropped, "dropped"),
            (ChangeKind::Overrode, "overrode a rule, because:"),
        ],
    ),
    (
        "Cancelled and reopened",
        &[
            (ChangeKind::Cancelled, "cancelled it, because:"),
            (ChangeKind::Reopened, "reopened it:"),
        ],
    ),
    ("Failed proofs", &[(ChangeKind::Failed, "ran")]),
    ("Decisions", &[(ChangeKind::Decided, "made it")]),
];

fn section(title: &str, items: Vec<String>) -> String {
    if items.is_empty() {
        return String::new();
    }
    format!("\n## {title}\n\n- {}\n", items.join("\n- "))
}

fn listed(ids: &BTreeSet<Id>) -> String {
    let mut names: Vec<_> = ids.iter().take(MOST_NAMED).map(Id::to_string).collect();
    if ids.len() > MOST_NAMED {
        names.push(format!("{} more", ids.len() - MOST_NAMED));
    }
    names.join(", ")
}

fn summary_of_work(activities: &[&Activity]) -> String {
    let of_kind = |kind: ChangeKind| {
        activities
            .iter()
            .filter(move |activity| activity.change.kind == kind)
    };

    let mut parts = Vec::new();
    for &(kind, verb) in NAMED {
        let ids: BTreeSet<_> = of_kind(kind).filter_map(|activity| activity.id).collect();
        if !ids.is_empty() {
            parts.push(format!("{verb} {}", listed(&ids)));
        }
    }
    for &(kind, noun) in COUNTED {
        let count = of_kind(kind).count();
        if count > 0 {
            parts.push(counted(count, noun));
        }
    }

    if parts.is_empty() {
        counted(activities.len(), "change")
    } else {
        parts.join("; ")
    }
}

fn work_by_agent(activities: &[Activity]) -> Vec<String> {
    let mut by_agent: BTreeMap<&str, Vec<&Activity>> = BTreeMap::new();
    for activity in activities {
        by_agent.entry(&activity.agent).or_default().push(activity);
    }
    by_agent
        .iter()
        .map(|(agent, own)| format!("**{}**: {}", escaped(agent), summary_of_work(own)))
        .collect()
}

fn finished_item(ticket: &TicketSummary) -> String {
    let ticked = ticket.criteria_done - ticket.criteria_proven - ticket.criteria_waived;
    let counts = [
        (ticket.criteria_proven, "proven"),
        (ticked, "ticked"),
        (ticket.criteria_waived, "waived"),
        (ticket.criteria_dropped, "dropped"),
    ];

    let mut parts = Vec::new();
    for (count, how) in counts {
        if count > 0 {
            parts.push(format!("{count} {how}"));
        }
    }

    let criteria = if parts.is_empty() {
        "no criteria".to_owned()
    } else {
        format!("criteria: {}", parts.join(", "))
    };
    format!("{} {} ({criteria})", ticket.id, escaped(&ticket.title))
}

fn stuck_item(card: &Card) -> String {
    let ticket = &card.ticket;
    let holder = match &ticket.claim {
        Some(claim) => format!(" ({})", claim.agent),
        None => String::new(),
    };
    let why = card.stuck.as_deref().unwrap_or_default();
    escaped(&format!("{} {}{holder}: {why}", ticket.id, ticket.title))
}

fn itemised(activities: &[Activity], verbs: &[(ChangeKind, &str)]) -> Vec<String> {
    let mut items = Vec::new();
    for activity in activities {
        let Some(id) = activity.id else { continue };
        let Some((_, verb)) = verbs.iter().find(|(kind, _)| *kind == activity.change.kind) else {
            continue;
        };

        let title = escaped(&activity.title);
        let agent = escaped(&activity.agent);
        let text = escaped(&activity.change.text);
        items.push(format!("{id} {title}: {agent} {verb} {text}"));
    }
    items
}

fn at_stage(digest: &Digest, stage: Stage) -> Vec<String> {
    let mut items = Vec::new();
    for ticket in digest
        .staged
        .iter()
        .filter(|ticket| ticket.stage == Some(stage))
    {
        let mut item = format!("{} {}", ticket.id, escaped(&ticket.title));
        if stage == Stage::Review {
            item += &format!(": waits for review, with {}", flag_names(&ticket.flags));
        }
        items.push(item);
    }
    items
}

fn waiting_for_a_person(Digested { digest, waiting }: &Digested) -> Vec<String> {
    let mut items = at_stage(digest, Stage::Review);
    for need in waiting.iter().flat_map(|run| &run.needs) {
        let first_reason = need.details.get("why").and_then(|lines| lines[0].as_str());
        match first_reason {
            Some(reason) if need.message.ends_with(':') => {
                items.push(escaped(&format!("{} {reason}", need.message)))
            }
            _ => items.push(escaped(&need.message)),
        }
    }
    for clash in &digest.clashes {
        items.push(escaped(&format!(
            "{} has a clash in its {}.",
            clash.id, clash.field
        )));
    }
    for adr in &digest.proposed_adrs {
        items.push(format!("{} is proposed: {}", adr.id, escaped(&adr.title)));
    }
    items
}

/// The sum, and the dearest tickets.
fn usage(digest: &Digest) -> Vec<String> {
    let sum = digest
        .usage
        .iter()
        .map(|sum| format!("In all: {}", escaped(&sum.to_string())));
    let dearest = digest
        .usage_by_ticket
        .iter()
        .take(MOST_NAMED)
        .map(|it| format!("{} {}: {}", it.id, escaped(&it.title), it.usage.brief()));
    sum.chain(dearest).collect()
}

pub fn report(digested: &Digested) -> String {
    let digest = &digested.digest;
    let activities = &digest.activities;

    let mut out = format!(
        "# From {} to {} UTC\n",
        minute(digest.since),
        minute(digest.until)
    );
    if activities.is_empty() {
        out += "\nNothing has changed.\n";
    }

    out += &section("Waiting for a person", waiting_for_a_person(digested));
    out += &section("Can land", at_stage(digest, Stage::Landable));
    out += &section("Returned", at_stage(digest, Stage::Returned));
    out += &section("Stuck", digest.stuck.iter().map(stuck_item).collect());
    out += &section(
        "Finished",
        digest.finished.iter().map(finished_item).collect(),
    );
    for (title, verbs) in ITEMISED {
        out += &section(title, itemised(activities, verbs));
    }
    out += &section("Usage", usage(digest));
    out += &section("Who did what", work_by_agent(activities));
    out
}

pub fn release_notes(notes: &ReleaseNotes) -> String {
    let mut out = format!(
        "# From {} to {}\n",
        escaped(&notes.since),
        escaped(&notes.until)
    );
    if notes.tickets.is_empty() {
        out += "\nNo ticket has landed.\n";
    }
    for (r#type, tickets) in &notes.tickets {
        let title = match r#type {
            TicketType::Feature => "Features",
            TicketType::Bug => "Fixes",
            TicketType::Chore => "Chores",
            TicketType::Spike => "Spikes",
            TicketType::Infra => "Infrastructure",
        };
        let item = |ticket: &TicketSummary| {
            let issue = ticket.forge.as_ref().and_then(|link| link.issue);
            let issue = issue
                .map(|number| format!(", #{number}"))
                .unwrap_or_default();
            format!("{} ({}{issue})", escaped(&ticket.title), ticket.id)
        };
        out += &section(title, tickets.iter().map(item).collect());
    }
    let decisions = notes
        .adrs
        .iter()
        .map(|adr| format!("{} ({})", escaped(&adr.title), adr.id));
    out + &section("Decisions", decisions.collect())
}
