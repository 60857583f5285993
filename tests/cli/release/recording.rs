//! Makes what the record lacks, from the release's binaries that `scripts/record-release.sh` names.

use std::fs;
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::player::Player;
use super::{
    Call, assert_none, names_in, read_record, record, sandbox_with, schemas, snapshot, spellings,
};
use crate::sandbox::Repo;

/// The release's own binaries, which are needed only if a part of the record is missing.
fn binaries() -> PathBuf {
    std::env::var("RUNNRR_RECORD_FROM")
        .expect("the record is incomplete: run scripts/record-release.sh")
        .into()
}

#[test]
fn every_part_of_the_release_is_recorded() {
    // What exists is never made again.
    if !record("spellings.txt").exists() {
        record_surface(&sandbox_with(&binaries()));
    }
    if !record("stored").exists() {
        let repo = sandbox_with(&binaries());
        play(&repo, "storing", &read_record("storing.txt"));
        snapshot::save(&repo);
    }
    fs::create_dir_all(record("answers")).unwrap();
    let transcripts = names_in("calls");
    std::thread::scope(|threads| {
        for transcript in &transcripts {
            threads.spawn(|| record_answers(transcript));
        }
    });
}

fn record_surface(repo: &Repo) {
    let nowhere = repo.beside("empty");
    let spellings = spellings::of_command(&nowhere, "");
    let misread = spellings
        .iter()
        .filter(|spelling| !spellings::is_understood(&nowhere, spelling));
    assert_none(&Vec::from_iter(misread.cloned()));

    let lines: String = spellings
        .iter()
        .map(|spelling| format!("{}\n", spelling.trim_end()))
        .collect();
    fs::write(record("spellings.txt"), lines).unwrap();
    fs::write(record("tools.json"), a_key_a_line(&schemas::of_tools(repo))).unwrap();

    let schema = schemas::of_commands(repo);
    let definitions = a_key_a_line(schema["$defs"].as_object().unwrap());
    fs::write(
        record("schema.json"),
        format!(
            "{{\"anyOf\": {},\n\"$defs\": {definitions}}}\n",
            schema["anyOf"]
        ),
    )
    .unwrap();
}

fn a_key_a_line(fields: &Map<String, Value>) -> String {
    let lines = Vec::from_iter(
        fields
            .iter()
            .map(|(key, value)| format!("{}: {value}", json!(key))),
    );
    format!("{{\n{}\n}}\n", lines.join(",\n"))
}

fn record_answers(transcript: &str) {
    let file = record(&format!("answers/{transcript}.jsonl"));
    if file.exists() {
        return;
    }
    let calls = play(
        &sandbox_with(&binaries()),
        transcript,
        &read_record(&format!("calls/{transcript}.txt")),
    );
    let lines: String = calls
        .iter()
        .map(|call| format!("{}\n", json!(call)))
        .collect();
    fs::write(file, lines).unwrap();
}

/// Each line must end as it says, so that a slip in a transcript is not recorded as the release's behaviour.
fn play(repo: &Repo, transcript: &str, text: &str) -> Vec<Call> {
    let mut player = Player::new(repo.clone(), transcript);
    let mut calls = Vec::new();
    let mut slips = Vec::new();
    for line in text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let (line, expected) = match line.rsplit_once("  # ") {
            Some((line, code)) => (line, vec![code.parse().unwrap()]),
            None => (line, vec![0, 200]),
        };
        let call = player.play(line);
        if !expected.contains(&call.code) {
            slips.push(format!("{transcript}: {}", json!(call)));
        }
        calls.push(call);
    }
    assert_none(&slips);
    calls
}
