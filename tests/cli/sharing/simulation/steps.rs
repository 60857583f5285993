//! One random step of one clone.

use super::code::{self, FEATURES};
use super::stories;
use super::world::{Mark, STATUSES, World};

pub fn take_one(world: &mut World) {
    let clone = world.rng.usize(..world.clones.len());
    let word = world.word();
    let ticket = world.pick(clone, "TICKET");
    let adr = world.pick(clone, "ADR");
    let feature = world.choose(&FEATURES);

    match world.rng.u8(..116) {
        0..20 => {
            let remote = world.choose(&world.remotes.clone());
            world.sync(clone, remote);
        }
        20..22 => {
            world.create(clone, "create More --criterion One", "ticket");
        }
        22..24 => {
            world.create(
                clone,
                "adr create More --context Why --decision What",
                "adr",
            );
        }
        24 => {
            world.create(clone, "epic create More", "epic");
        }
        25..36 => {
            let more = if world.rng.bool() {
                ""
            } else {
                "\n\n## Notes\n- [ ] a second paragraph"
            };
            if world.attempt(clone, &format!("log {ticket} '{word}{more}'")) {
                world.logged.push(Mark { id: ticket, word });
            } else {
                assert!(world.limit.is_some());
            }
        }
        36..39 => {
            if world.attempt(clone, &format!("adr amend {adr} {word}")) {
                world.logged.push(Mark { id: adr, word });
            }
        }
        39..43 => log_by_hand(world, clone, ticket),
        43..53 => edit_by_hand(world, clone, &ticket, feature),
        53..56 => resolve_a_clash(world, clone),
        56..62 => {
            let works = world.rng.bool();
            world.change_code(clone, feature, works);
        }
        62..69 => stories::tell_one(world, clone, feature),
        _ => {
            let command = random_command(world, clone, &ticket, &adr, feature);
            world.attempt(clone, &command);
        }
    }
}

fn resolve_a_clash(world: &mut World, clone: usize) {
    if let Some(id) = world.must(clone, "resolve")["clashes"][0]["id"].as_str() {
        let side = world.choose(&["take", "keep"]);
        world.attempt(clone, &format!("resolve {id} --{side}"));
    }
}

fn random_command(
    world: &mut World,
    clone: usize,
    ticket: &str,
    adr: &str,
    feature: &str,
) -> String {
    let word = world.word();
    let number = world.rng.usize(1..=2);
    let commands = [
        format!("start {ticket}"),
        format!("start {ticket} --sync --reason {word}"),
        "next --claim --lease 1h".to_owned(),
        "next --claim --sync".to_owned(),
        format!("release {ticket}"),
        format!("block {ticket} {word}"),
        format!("move {ticket} {}", world.choose(&STATUSES)),
        format!("cancel {ticket} {word}"),
        format!("done {ticket}"),
        format!("done {ticket} --reason {word}"),
        format!("check {ticket} 1"),
        format!("check {ticket} 1 2"),
        format!("check {ticket} 1 --task"),
        format!("uncheck {ticket} {number}"),
        format!("waive {ticket} {number} {word}"),
        format!("update {ticket} --criterion c{word}"),
        format!("update {ticket} --criterion '{}'", code::criterion(feature)),
        format!("update {ticket} --drop-criterion {number}"),
        format!("update {ticket} --title t{word}"),
        format!("update {ticket} --goal g{word}"),
        format!("update {ticket} --notes n{word}"),
        format!(
            "update {ticket} --priority {}",
            world.choose(&["low", "high", "critical"])
        ),
        format!("update {ticket} --tag t{number} --untag t{}", 3 - number),
        format!("link {ticket} {}", world.pick(clone, "TICKET")),
        format!("unlink {ticket} {}", world.pick(clone, "TICKET")),
        format!("link {ticket} {adr}"),
        format!("adr accept {adr}"),
        format!("adr update {adr} --decision d{word}"),
        format!("adr deprecate {adr} why{number}"),
        format!("adr supersede {adr} {}", world.pick(clone, "ADR")),
        "reverify".to_owned(),
        "undo".to_owned(),
    ];
    world.rng.choice(commands).unwrap()
}

/// Whichever command comes next is to record it.
fn log_by_hand(world: &mut World, clone: usize, ticket: String) {
    let word = world.word();
    let path = world.path_of(clone, &ticket).unwrap();
    let text = world.clones[clone].read(&path);
    if world.limit.is_some_and(|limit| text.len() + 50 > limit) && !text.contains("oversize") {
        return;
    }
    world.record(clone, &format!("by hand, log {word}, at {path}"));
    world.clones[clone].replace(
        &path,
        "\n## Notes",
        &format!("[2026-01-01T00:00:00Z] {word}\n\n## Notes"),
    );
    world.logged.push(Mark { id: ticket, word });
}

fn edit_by_hand(world: &mut World, clone: usize, ticket: &str, feature: &str) {
    let word = world.word();
    match world.rng.u8(..7) {
        0 => world.replace_by_hand(clone, ticket, "- [ ] ", "- [x] "),
        1 => world.replace_by_hand(clone, ticket, "\ntitle:", &format!("\nk{word}: 1\ntitle:")),
        2 => world.edit_by_hand(clone, ticket, "add a note", |repo, path| {
            repo.write(path, format!("{}\nNoted n{word}.\n", repo.read(path)));
        }),
        3 => world.edit_by_hand(clone, ticket, "add a convention", |repo, _| {
            let conventions = ".runnrr/context/conventions.md";
            repo.write(
                conventions,
                format!("{}Rule {word}.\n", repo.read(conventions)),
            );
        }),
        4 => {
            // The evidence of one command must not pass to another.
            let other = FEATURES
                .into_iter()
                .find(|other| *other != feature)
                .unwrap();
            let old = format!("] {}", code::criterion(feature));
            world.replace_by_hand(
                clone,
                ticket,
                &old,
                &format!("] {}", code::criterion(other)),
            );
        }
        _ => {
            let status = world.choose(&STATUSES);
            world.move_by_hand(clone, ticket, status);
        }
    }
}
