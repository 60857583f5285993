//! How many tickets stood in each status over time, and how long they took.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::format::{Id, Status, Ticket, Time};

/// How many steps the chart has, whatever its length of time.
const STEPS: i64 = 120;

#[derive(Debug, Serialize)]
pub struct Sample {
    pub time: Time,
    /// In the order of the statuses.
    pub counts: [usize; Status::ALL.len()],
}

#[derive(Debug, Serialize)]
pub struct Finish {
    pub id: Id,
    pub time: Time,
    /// From its first start. `None` if it is not known to have been started.
    pub cycle_seconds: Option<u64>,
    /// From its creation.
    pub lead_seconds: u64,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Spread {
    pub count: usize,
    pub median_seconds: u64,
    pub p85_seconds: u64,
}

#[derive(Debug, Serialize)]
pub struct Flow {
    pub samples: Vec<Sample>,
    /// The tickets that were finished in this time and still are, oldest first.
    pub finished: Vec<Finish>,
    pub cycle: Option<Spread>,
    pub lead: Option<Spread>,
}

/// The moves that an imported ticket's own dates tell of, since they happened before the branch
/// knew it.
pub fn before_import(ticket: &Ticket, imported: Time) -> Vec<(Time, Status)> {
    let known = |time: Option<Time>| time.map_or(imported, |time| time.min(imported));
    let created = known(ticket.created_at.or(ticket.updated_at));
    if matches!(ticket.status, Status::Backlog | Status::Todo) {
        return vec![(created, ticket.status)];
    }
    let started = ticket
        .started_at
        .map(|time| (known(Some(time)), Status::InProgress));
    // A finished ticket is often touched again, as by a label or a compaction.
    let closed = ticket
        .doc
        .front()
        .scalar("closed_at")
        .and_then(|typed| typed.parse().ok());
    let closed = closed.filter(|_| ticket.status == Status::Done);
    let last = (
        known(closed.or(ticket.updated_at).or(ticket.created_at)),
        ticket.status,
    );
    [(created, Status::Todo)]
        .into_iter()
        .chain(started)
        .chain([last])
        .collect()
}

/// A percentile that falls between two tickets lies between their times, in proportion.
fn spread(mut seconds: Vec<u64>) -> Option<Spread> {
    seconds.sort_unstable();
    let rank = |percent: usize| {
        let hundredths = seconds.len().checked_sub(1)? * percent;
        let (below, above) = (seconds[hundredths / 100], seconds[hundredths.div_ceil(100)]);
        Some(below + (above - below) * (hundredths % 100) as u64 / 100)
    };
    Some(Spread {
        count: seconds.len(),
        median_seconds: rank(50)?,
        p85_seconds: rank(85)?,
    })
}

fn finish(id: Id, life: &[(Time, Status)]) -> Option<Finish> {
    let (time, _) = *life.last().filter(|(_, status)| *status == Status::Done)?;
    let since = |(earlier, _): &(Time, Status)| time.since(*earlier).duration().as_secs();
    let cycle_seconds = life
        .iter()
        .find(|(_, status)| *status == Status::InProgress)
        .map(since);
    Some(Finish {
        id,
        time,
        cycle_seconds,
        lead_seconds: since(&life[0]),
    })
}

/// `changes` are sorted by time, and each has the status before and after.
fn samples(changes: Vec<(Time, Option<Status>, Status)>, start: Time, now: Time) -> Vec<Sample> {
    let step_micros = (now.micros() - start.micros()) / STEPS;
    let mut changes = changes.into_iter().peekable();
    let mut counts = [0; Status::ALL.len()];

    let mut samples = Vec::new();
    for steps_ago in (0..=STEPS).rev() {
        let time = Time::from_micros(now.micros() - step_micros * steps_ago);
        while let Some((_, from, to)) = changes.next_if(|(at, ..)| *at <= time) {
            if let Some(from) = from {
                counts[from as usize] -= 1;
            }
            counts[to as usize] += 1;
        }
        samples.push(Sample { time, counts });
    }
    samples
}

impl Flow {
    /// `moves` are in the order of history, which counts for more than their clocks.
    pub fn of(moves: &[(Id, Time, Status)], since: Option<Time>, now: Time) -> Self {
        let mut lives: BTreeMap<Id, Vec<(Time, Status)>> = BTreeMap::new();
        let mut changes = Vec::new();
        for &(id, time, to) in moves {
            let life = lives.entry(id).or_default();
            let (earlier, from) = life.last().copied().unzip();
            let time = time.min(now).max(earlier.unwrap_or(time.min(now)));
            if from != Some(to) {
                life.push((time, to));
                changes.push((time, from, to));
            }
        }
        changes.sort_by_key(|(time, ..)| *time);
        let first = changes.first().map_or(now, |(time, ..)| *time);
        let start = since.map_or(first, |since| since.max(first));

        let mut finished: Vec<_> = lives
            .iter()
            .filter_map(|(id, life)| finish(*id, life))
            .collect();
        finished.retain(|finish| finish.time >= start);
        finished.sort_by_key(|finish| finish.time);
        Self {
            samples: samples(changes, start, now),
            cycle: spread(
                finished
                    .iter()
                    .filter_map(|finish| finish.cycle_seconds)
                    .collect(),
            ),
            lead: spread(finished.iter().map(|finish| finish.lead_seconds).collect()),
            finished,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Kind;
    use crate::format::Status::{Done, InProgress, Todo};

    #[test]
    fn a_reopened_ticket_counts_from_its_first_start_and_a_slow_clock_moves_nothing_back() {
        let at = |number, seconds, status| {
            (
                Id::new(Kind::Ticket, number),
                Time::from_seconds(seconds),
                status,
            )
        };
        let moves = [
            [
                at(1, 0, Todo),
                at(1, 10, InProgress),
                at(1, 20, Done),
                at(1, 30, Todo),
                at(1, 50, Done),
            ],
            [
                at(2, 40, Todo),
                at(2, 5, InProgress),
                at(2, 60, Done),
                at(2, 70, Done),
                at(3, 999, Todo),
            ],
        ];
        let flow = Flow::of(&moves.concat(), None, Time::from_seconds(120));
        let counts = [5, 25, 45, 119, 120].map(|second| flow.samples[second].counts);
        assert_eq!(
            counts,
            [
                [0, 1, 0, 0, 0],
                [0, 0, 0, 0, 1],
                [0, 1, 1, 0, 0],
                [0, 0, 0, 0, 2],
                [0, 1, 0, 0, 2]
            ]
        );
        assert_eq!(
            flow.cycle,
            Some(Spread {
                count: 2,
                median_seconds: 30,
                p85_seconds: 37
            })
        );
        assert_eq!(
            flow.lead,
            Some(Spread {
                count: 2,
                median_seconds: 35,
                p85_seconds: 45
            })
        );
    }
}
