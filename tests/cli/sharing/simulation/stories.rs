//! Several steps in a row around a proof, which single random steps would seldom line up.
//!
//! Any of them may be refused. The audit judges each, so a story need not say what must happen.

use super::code;
use super::world::World;

pub fn tell_one(world: &mut World, clone: usize, feature: &str) {
    let criterion = code::criterion(feature);
    let ticket = world.create(
        clone,
        &format!("create Feature --criterion '{criterion}'"),
        "ticket",
    );
    if world.rng.bool() {
        world.attempt(clone, &format!("start {ticket}"));
    }

    match world.rng.u8(..8) {
        0 => type_evidence(world, clone, &ticket, feature),
        1 => break_after_proving(world, clone, &ticket, feature),
        2 => remove_a_proof(world, clone, &ticket, feature),
        3 => prove_elsewhere(world, clone, &ticket, feature),
        4 => undo_a_reopening(world, clone, &ticket, feature),
        5 => take_a_finish_that_gave_way(world, clone, &ticket, feature),
        _ => break_after_finishing(world, clone, &ticket, feature),
    }
}

fn prove(world: &mut World, clone: usize, ticket: &str, feature: &str) {
    world.change_code(clone, feature, true);
    assert!(
        world.attempt(clone, &format!("check {ticket} 1")),
        "a command that passes proves its criterion"
    );
}

fn finish_on_working_code(world: &mut World, clone: usize, ticket: &str, feature: &str) {
    world.change_code(clone, feature, true);
    assert!(
        world.attempt(clone, &format!("done {ticket}")),
        "a command that passes finishes its ticket"
    );
}

fn try_to_finish(world: &mut World, clone: usize, ticket: &str) {
    match world.rng.u8(..3) {
        0 => world.move_by_hand(clone, ticket, "done"),
        1 => {
            world.attempt(clone, &format!("move {ticket} done"));
        }
        _ => {
            world.attempt(clone, &format!("done {ticket}"));
        }
    }
}

fn type_evidence(world: &mut World, clone: usize, ticket: &str, feature: &str) {
    world.change_code(clone, feature, false);
    let tree = world.clones[clone].git("add -A && git write-tree");

    let criterion = code::criterion(feature);
    let typed =
        format!("[x] {criterion}\n  - evidence: exit 0 on tree {tree}, 2026-01-01T00:00:00Z");
    world.replace_by_hand(clone, ticket, &format!("[ ] {criterion}"), &typed);
    try_to_finish(world, clone, ticket);
}

fn break_after_proving(world: &mut World, clone: usize, ticket: &str, feature: &str) {
    prove(world, clone, ticket, feature);
    world.change_code(clone, feature, false);
    try_to_finish(world, clone, ticket);

    // This may take back the failed run, and so bring back the evidence that passed.
    world.attempt(clone, "undo");
    try_to_finish(world, clone, ticket);
}

fn remove_a_proof(world: &mut World, clone: usize, ticket: &str, feature: &str) {
    prove(world, clone, ticket, feature);
    world.change_code(clone, feature, false);
    if world.rng.bool() {
        world.attempt(clone, &format!("update {ticket} --drop-criterion 1"));
    } else {
        world.replace_by_hand(clone, ticket, "] cli:", "] CLI:");
    }
    try_to_finish(world, clone, ticket);
}

fn prove_elsewhere(world: &mut World, clone: usize, ticket: &str, feature: &str) {
    prove(world, clone, ticket, feature);
    world.sync(clone, "origin");

    let other = (clone + 1) % world.clones.len();
    world.sync(other, "origin");
    world.change_code(other, feature, false);
    world.attempt(other, &format!("start {ticket} --reason 'Taking over'"));
    try_to_finish(world, other, ticket);

    // The next sync merges what each made of it.
    try_to_finish(world, clone, ticket);
}

fn undo_a_reopening(world: &mut World, clone: usize, ticket: &str, feature: &str) {
    finish_on_working_code(world, clone, ticket, feature);
    world.attempt(clone, &format!("move {ticket} todo"));
    world.change_code(clone, feature, false);
    world.attempt(clone, "undo");
}

fn take_a_finish_that_gave_way(world: &mut World, clone: usize, ticket: &str, feature: &str) {
    world.sync(clone, "origin");

    let other = (clone + 1) % world.clones.len();
    world.sync(other, "origin");
    world.attempt(other, &format!("move {ticket} todo --reason Later"));
    world.attempt(other, &format!("move {ticket} backlog"));
    world.sync(other, "origin");

    finish_on_working_code(world, clone, ticket, feature);
    world.sync(clone, "origin");
    world.change_code(clone, feature, false);
    world.attempt(clone, &format!("resolve {ticket} --take"));
}

fn break_after_finishing(world: &mut World, clone: usize, ticket: &str, feature: &str) {
    finish_on_working_code(world, clone, ticket, feature);
    world.change_code(clone, feature, false);
    world.attempt(clone, "reverify");

    if world.rng.bool() {
        world.attempt(clone, "undo");
    }
    let is_mended = world.rng.bool();
    world.change_code(clone, feature, is_mended);
    try_to_finish(world, clone, ticket);
}
