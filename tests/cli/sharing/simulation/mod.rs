//! Clones that run random commands and hand edits, change their code, and sync in random order.
//!
//! `RUNNRR_SEEDS=0..1000` picks the seeds.

mod audit;
mod code;
mod ending;
mod steps;
mod stories;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use self::world::World;
use super::in_parallel;
use crate::sandbox::seeds;

const STEPS: usize = 60;

/// What the seeds did, which shows that the invariants had something to judge.
#[derive(Debug, Default)]
struct Totals {
    seeds: usize,
    actions: usize,
    log_entries: usize,
    merges: usize,
    clashes: usize,
    oversize: usize,
    proofs: usize,
    finished_on_proof: usize,
    reopened_by_reverify: usize,
}

impl Totals {
    fn add(&mut self, world: &World) {
        self.seeds += 1;
        self.actions += world.transcript.len();
        self.log_entries += world.logged.len();
        self.merges += world.merges;
        self.clashes += world.clashes;
        self.oversize += world.oversize;
        self.proofs += world.audit.proofs;
        self.finished_on_proof += world.audit.finished_on_proof;
        self.reopened_by_reverify += world.audit.reopened_by_reverify;
    }
}

/// Returns what went wrong.
fn simulate(seed: u64, totals: &Mutex<Totals>) -> Vec<String> {
    let mut world = World::new(seed);
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        world.begin();
        for _ in 0..STEPS {
            steps::take_one(&mut world);
        }
        ending::converge(&mut world);
        ending::close_everything(&mut world);
    }));
    totals.lock().unwrap().add(&world);

    let mut faults = world.audit.faults;
    if outcome.is_err() {
        faults.push("an assertion failed, as printed above".to_owned());
    }
    if !faults.is_empty() {
        println!("Seed {seed} failed:");
        for (number, action) in (1..).zip(&world.transcript) {
            println!("{number:4} {action}");
        }
    }
    faults
        .iter()
        .map(|fault| format!("seed {seed}: {fault}"))
        .collect()
}

#[test]
fn clones_converge_lose_nothing_and_finish_only_on_proof() {
    let seeds = Mutex::new(seeds());
    let next_seed = || seeds.lock().unwrap().next();
    let totals = Mutex::new(Totals::default());

    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let faults = in_parallel(threads, |_| {
        let mut faults = Vec::new();
        while let Some(seed) = next_seed() {
            faults.extend(simulate(seed, &totals));
        }
        faults
    });

    let totals = totals.into_inner().unwrap();
    println!("{totals:?}");
    let faults = faults.concat();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(totals.merges > 0);
    assert!(totals.oversize > 0);
    assert!(totals.finished_on_proof > 0);
}
