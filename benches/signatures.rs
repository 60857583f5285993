//! How much signatures slow `verify`: one history, under a policy with `people` and without.
//!
//! `cargo bench --bench signatures`

mod shell;
mod timing;

use shell::{OURS, Place};
use timing::{median, milliseconds};

const TICKETS: usize = 400;
const ROUNDS: usize = 11;
const TARGET: f64 = 1.5;

/// Each ticket has five commits, and the last is a person's decision.
fn workspace(home: &std::path::Path, name: &str, options: &str) -> Place {
    let place = Place::repository(home, name);
    place.write("README", "A project\n");
    place.run("git", "add README");
    place.run("git", "commit -qm Start");
    place.run("git", "config maintenance.auto false");
    place.run("git", "config gc.auto 0");
    place.run("git", "config runnrr.signingKey ../key");
    place.run(OURS, &format!("protect --check true {options}"));
    for id in 1..=TICKETS {
        place.run(
            OURS,
            "create Work --goal 'It is to work.' --criterion 'It works'",
        );
        place.run(OURS, &format!("start {id}"));
        place.run(OURS, &format!("log {id} Begun"));
        place.run(OURS, &format!("log {id} Stuck"));
        place.run(OURS, &format!("cancel {id} 'Not needed'"));
    }
    place.run("git", "gc -q");
    place
}

fn main() {
    let home = tempfile::tempdir().unwrap();
    let plain = workspace(home.path(), "plain", "");
    plain.run("ssh-keygen", "-q -t ed25519 -N '' -f ../key");
    let signed = workspace(home.path(), "signed", "--person ../key.pub");

    let time = |place: &Place| milliseconds(|| place.run(OURS, "verify"));
    let (without, with) = (0..ROUNDS).map(|_| (time(&plain), time(&signed))).unzip();
    let without = median(without);
    let with = median(with);
    let ratio = with / without;
    let verdict = if ratio > TARGET { ", missed" } else { "" };
    println!(
        "verify: {without:.0} ms without people, {with:.0} ms with. The ratio is {ratio:.2}, and its target {TARGET}{verdict}."
    );
}
