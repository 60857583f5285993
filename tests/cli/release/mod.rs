//! The two promises about release 1: programs written against it keep working, and what it stored opens whole.
//!
//! `fixtures/release-1` holds what that release answered and stored. Today's build may answer more, and never less.

mod api;
mod comparing;
mod coverage;
mod masking;
mod model;
mod player;
mod recording;
mod replaying;
mod schemas;
mod snapshot;
mod spellings;

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sandbox::{Repo, fixture};

/// Stands in the record for the sandbox's own folder.
const HOME: &str = "<home>";

/// One line of a transcript, and what came of it.
#[derive(Serialize, Deserialize)]
struct Call {
    line: String,
    /// The exit code, the HTTP status or the JSON-RPC error. A tool's refusal is 1.
    code: i64,
    answer: Value,
}

fn record(name: &str) -> PathBuf {
    Path::new(&fixture("release-1")).join(name)
}

fn read_record(name: &str) -> String {
    fs::read_to_string(record(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
}

/// The names of the files in a folder of the record, without their extensions.
fn names_in(folder: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(record(folder)).unwrap() {
        let path = entry.unwrap().path();
        names.push(path.file_stem().unwrap().to_str().unwrap().to_owned());
    }
    names.sort();
    names
}

fn recorded_calls(transcript: &str) -> Vec<Call> {
    let lines = read_record(&format!("answers/{transcript}.jsonl"));
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// A repository with no workspace, in which `git-runnrr` is the one in `binaries`.
fn sandbox_with(binaries: &Path) -> Repo {
    let inherited = std::env::var("PATH").unwrap();
    let path = format!(
        "{}:{}:{inherited}",
        binaries.display(),
        record("bin").display()
    );
    Repo::plain()
        .with_env("PATH", &path)
        .with_env("FIXTURES", &fixture(""))
}

/// The same, with today's build.
fn sandbox() -> Repo {
    sandbox_with(
        Path::new(env!("CARGO_BIN_EXE_git-runnrr"))
            .parent()
            .unwrap(),
    )
}

/// The folder that holds all of a sandbox.
fn home(repo: &Repo) -> &str {
    repo.dir.parent().unwrap().to_str().unwrap()
}

#[track_caller]
fn assert_none(problems: &[String]) {
    assert!(
        problems.is_empty(),
        "{} in all:\n{}",
        problems.len(),
        problems.join("\n")
    );
}
