//! The digest, as markdown in which users' text stays text.

use std::collections::{BTreeMap, BTreeSet};

use crate::cli::answers::Digested;
use crate::cli::describing::minute;
use crate::format::markdown::text::{clipped, counted, one_line};
use crate::insight::changes::ChangeKind::{self, *};
use crate::workspace::Activity;
use crate::workspace::index::TicketSummary;

/// How many ids a line names.
const NAMED: usize = 12;

fn inert(text: &str) -> String {
    let escaped = |c: char| if "\\`*_[]<>|~&".contains(c) { format!("\\{c}") } else { c.into() };
    clipped(&one_line(text), 300).chars().map(escaped).collect()
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let lines = String::from_iter(lines.map(|line| format!("- {line}\n")));
    if lines.is_empty() { lines } else { format!("\n## {title}\n\n{lines}") }
}

fn work(deeds: &[&Activity]) -> String {
    let of = |kind: ChangeKind| deeds.iter().filter(move |deed| deed.change.kind == kind);
    let named = |(verb, kind)| {
        let ids = BTreeSet::from_iter(of(kind).filter_map(|deed| deed.id));
        let more = (ids.len() > NAMED).then(|| format!("{} more", ids.len() - NAMED));
        let names = Vec::from_iter(ids.iter().take(NAMED).map(ToString::to_string).chain(more));
        (!ids.is_empty()).then(|| format!("{verb} {}", names.join(", ")))
    };
    let verbs =
        [("finished", Finished), ("started", Started), ("created", Created), ("moved", Moved), ("edited", Edited)];
    let counts = [("note", Logged), ("tick", Ticked), ("proof", Proven), ("import", Imported)]
        .map(|(noun, kind)| Some(of(kind).count()).filter(|count| *count > 0).map(|count| counted(count, noun)));
    let parts = Vec::from_iter(verbs.into_iter().map(named).chain(counts).flatten());
    if parts.is_empty() { counted(deeds.len(), "change") } else { parts.join("; ") }
}

fn grounds(ticket: &TicketSummary) -> String {
    let ticked = ticket.criteria_done - ticket.criteria_proven - ticket.criteria_waived;
    let counts = [
        (ticket.criteria_proven, "proven"),
        (ticked, "ticked"),
        (ticket.criteria_waived, "waived"),
        (ticket.criteria_dropped, "dropped"),
    ];
    let parts =
        Vec::from_iter(counts.iter().filter(|(count, _)| *count > 0).map(|(count, how)| format!("{count} {how}")));
    if parts.is_empty() { "no criteria".to_owned() } else { format!("criteria: {}", parts.join(", ")) }
}

pub fn report(Digested { digest, waiting }: &Digested) -> String {
    let mut by_agent: BTreeMap<&str, Vec<&Activity>> = BTreeMap::new();
    digest.deeds.iter().for_each(|deed| by_agent.entry(&deed.agent).or_default().push(deed));
    let told = |verbs: &'static [(ChangeKind, &str)]| {
        digest.deeds.iter().filter_map(move |deed| {
            let (_, verb) = verbs.iter().find(|(kind, _)| *kind == deed.change.kind)?;
            let [title, agent, text] = [&deed.title, &deed.agent, &deed.change.text].map(|text| inert(text));
            Some(format!("{} {title}: {agent} {verb} {text}", deed.id?))
        })
    };
    let needs = waiting.iter().flat_map(|run| &run.needs).map(|need| {
        let first =
            need.details.get("why").and_then(|lines| lines.get(0)?.as_str()).filter(|_| need.message.ends_with(':'));
        inert(&format!("{} {}", need.message, first.unwrap_or_default()))
    });
    let clashes =
        digest.clashes.iter().map(|clash| inert(&format!("{} has a clash in its {}.", clash.id, clash.field)));
    let proposed = digest.proposed_adrs.iter().map(|adr| format!("{} is proposed: {}", adr.id, inert(&adr.title)));
    let stuck = digest.stuck.iter().map(|card| {
        let holder = card.ticket.claim.as_ref().map(|claim| format!(" ({})", claim.agent)).unwrap_or_default();
        inert(&format!(
            "{} {}{holder}: {}",
            card.ticket.id,
            card.ticket.title,
            card.stuck.as_deref().unwrap_or_default()
        ))
    });
    let sections = [
        section("Waiting for a person", needs.chain(clashes).chain(proposed)),
        section("Stuck", stuck),
        section(
            "Finished",
            digest.finished.iter().map(|it| format!("{} {} ({})", it.id, inert(&it.title), grounds(it))),
        ),
        section(
            "Waived, dropped and overridden",
            told(&[(Waived, "waived"), (Dropped, "dropped"), (Overrode, "overrode a rule, because:")]),
        ),
        section("Cancelled and reopened", told(&[(Cancelled, "cancelled it, because:"), (Reopened, "reopened it:")])),
        section("Failed proofs", told(&[(Failed, "ran")])),
        section("Decisions", told(&[(Decided, "made it")])),
        section("Who did what", by_agent.iter().map(|(agent, deeds)| format!("**{}**: {}", inert(agent), work(deeds)))),
    ];
    let quiet = if digest.deeds.is_empty() { "\nNothing has changed.\n" } else { "" };
    format!("# From {} to {} UTC\n{quiet}{}", minute(digest.since), minute(digest.until), sections.concat())
}
