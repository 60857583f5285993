//! A landing and a policy, as people read them.

use super::describing;
use super::style::{BAD, DIM, GOOD, ID, NOTE, PLAIN, cell, indented, paint, plain, section, table};
use crate::error::{Code, Hint, LandingHint};
use crate::format::signature::fingerprint;
use crate::format::{LandingRoute, Policy, ReviewWhen};
use crate::ops::OfferedTicket;
use crate::ops::{Landing, ReturnedTicket, WaitingTicket};
use crate::wording::{self, Reader};

fn advice(hint: impl Into<Hint>) -> String {
    match wording::hint(&hint.into(), Reader::Shell) {
        sentence if sentence.is_empty() => sentence,
        sentence => indented(&paint(DIM, sentence)),
    }
}

fn returned(ticket: &ReturnedTicket) -> String {
    let id = ticket.id.to_string();
    let hint = if ticket.blocked {
        LandingHint::SeeWhyBlocked { id }
    } else {
        LandingHint::TakeUpReturned { id }
    };
    let heading = table([[
        cell(ID, ticket.id),
        cell(BAD, if ticket.blocked { "blocked" } else { "" }),
        cell(PLAIN, &ticket.title),
    ]]);
    let lines: Vec<_> = ticket.why.lines().collect();
    // A failure's first line names the command, and its last lines say why it failed.
    let shown = [
        &lines[..lines.len().min(1)],
        &lines[lines.len().saturating_sub(5).max(1).min(lines.len())..],
    ]
    .concat();
    heading + &indented(&plain(shown.join("\n"))) + &advice(hint)
}

fn waiting(ticket: &WaitingTicket) -> String {
    // The flags say why it waits for review.
    let is_explained = ticket.cause.code == Code::Notice && !ticket.flags.is_empty();
    let mut text = if is_explained {
        String::new()
    } else {
        plain(format!("{}\n", ticket.cause.message))
    };
    for flag in ticket.flags.iter().filter(|_| is_explained) {
        text += &format!(
            "{} {}\n",
            paint(NOTE, format!("{}:", flag.kind)),
            plain(&flag.detail)
        );
    }
    table([[cell(ID, ticket.id), cell(PLAIN, &ticket.title)]])
        + &indented(&text)
        + &advice(ticket.cause.next_step())
}

fn offered(ticket: &OfferedTicket) -> String {
    let url = ticket.url.as_deref().unwrap_or("would be opened");
    table([[
        cell(ID, ticket.id),
        cell(NOTE, url),
        cell(PLAIN, &ticket.title),
    ]]) + &indented(&describing::flags(&ticket.flags))
}

/// What needs a person comes last, where it stays in sight.
pub fn landing(landing: &Landing) -> String {
    let landed = landing.landed.iter().map(|ticket| {
        let commit = format!("{:.8}", ticket.commit.as_deref().unwrap_or_default());
        [
            cell(ID, ticket.id),
            cell(GOOD, commit),
            cell(PLAIN, &ticket.title),
        ]
    });
    let (landed_title, returned_title) = if landing.dry_run {
        (
            format!("Would be tested, and land on {}", landing.into),
            "Would be returned",
        )
    } else {
        (format!("Landed on {}", landing.into), "Returned")
    };
    let sections = [
        section(&landed_title, &table(landed)),
        section(
            returned_title,
            &String::from_iter(landing.returned.iter().map(returned)),
        ),
        section(
            "Pull requests",
            &String::from_iter(landing.pull_requests.iter().map(offered)),
        ),
        section(
            "Waiting",
            &String::from_iter(landing.waiting.iter().map(waiting)),
        ),
    ];
    sections.concat().trim_start().to_owned()
}

pub fn policy(policy: &Policy) -> String {
    let land = &policy.land;
    let place = match land.via {
        LandingRoute::Local => land.into.clone(),
        LandingRoute::Push => format!("the remote's {}", land.into),
        LandingRoute::PullRequest => format!("the remote's {}, through a pull request", land.into),
    };
    let reviewed = match land.review {
        ReviewWhen::Flagged => "tickets with a flag",
        ReviewWhen::Always => "every ticket",
    };
    let mut rows = vec![
        [
            cell(DIM, "Lands on"),
            cell(PLAIN, format!("{place}, by {}", land.method)),
        ],
        [cell(DIM, "Review"), cell(PLAIN, reviewed)],
    ];
    for (label, _, items) in lists(policy) {
        for (place, item) in items.iter().enumerate() {
            rows.push([
                cell(DIM, if place == 0 { label } else { "" }),
                cell(PLAIN, item),
            ]);
        }
    }
    for (place, key) in policy.people.iter().enumerate() {
        let name = key.splitn(3, ' ').nth(2).unwrap_or_default();
        let shown = format!("{} {name}", fingerprint(key).unwrap_or_default());
        rows.push([
            cell(DIM, if place == 0 { "People" } else { "" }),
            cell(PLAIN, shown.trim_end()),
        ]);
    }
    table(rows)
}

/// Each with its label and its option.
fn lists(policy: &Policy) -> [(&str, &str, &[String]); 4] {
    [
        ("Setup", "--setup", &policy.setup),
        ("Checks", "--check", &policy.checks),
        ("Protected", "--protected", &policy.protected),
        ("Tests", "--tests", &policy.tests),
    ]
}

/// The command that sets a policy which was proposed.
pub fn protect_command(policy: &Policy) -> String {
    let mut words = vec!["git", "runnrr", "protect", "--into", &policy.land.into];
    for (_, option, items) in lists(policy) {
        words.extend(items.iter().flat_map(|item| [option, item]));
    }
    // Only a NUL cannot be quoted, and neither a branch nor a proposal has one.
    shlex::try_join(words).unwrap_or_default()
}
