//! Saves a sandbox as its release left it, and lays that out again in another.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::{HOME, home, read_record, record};
use crate::sandbox::Repo;

/// Too large to be kept with the other files.
const INDEX: &str = "project/.git/runnrr/index-3.sqlite";

/// Stands for the address of the sandbox's model, which a run saves.
const MODEL: &str = "<model>";

/// What differs from one sandbox to the next.
struct Whereabouts {
    home: String,
    model: String,
}

impl Whereabouts {
    fn of(repo: &Repo) -> Self {
        Self {
            home: home(repo).to_owned(),
            model: repo.git("config runnrr.model.baseUrl"),
        }
    }
}

/// A file or an empty folder, by its path from the home folder.
#[derive(Serialize, Deserialize)]
struct Entry {
    path: String,
    mode: String,
    content: Content,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Bytes(Vec<u8>),
    EmptyFolder,
}

/// Git's objects come back from the history, and its indexes from those. The rest is of no use.
fn is_left_out(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap();
    let is_named = ["objects", "index", "logs", "description", ".gitconfig"].contains(&name);
    is_named || name.ends_with(".sample") || name.ends_with(".sqlite-journal")
}

pub fn save(repo: &Repo) {
    let here = Whereabouts::of(repo);
    fs::create_dir_all(record("stored")).unwrap();
    fs::write(
        record("stored/history.txt"),
        repo.sh("git fast-export --all").ok(),
    )
    .unwrap();
    repo.sh(&format!(
        "gzip -9n <~/{INDEX} >'{}'",
        record("stored/index.sqlite.gz").display()
    ))
    .ok();

    let mut lines = String::new();
    let walk = WalkDir::new(&here.home)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    for found in walk.filter_entry(|it| !is_left_out(it.path().to_str().unwrap())) {
        let file = found.unwrap().into_path();
        let path = file
            .strip_prefix(&here.home)
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        let has_children = file.is_dir() && fs::read_dir(&file).unwrap().next().is_some();
        if has_children || path == INDEX {
            continue;
        }
        let mode = format!(
            "{:o}",
            fs::metadata(&file).unwrap().permissions().mode() & 0o777
        );
        let entry = Entry {
            path,
            mode,
            content: content_of(&file, &here),
        };
        lines += &serde_json::to_string(&entry).unwrap();
        lines += "\n";
    }
    fs::write(record("stored/files.jsonl"), lines).unwrap();
}

fn content_of(file: &Path, here: &Whereabouts) -> Content {
    if file.is_dir() {
        return Content::EmptyFolder;
    }
    match String::from_utf8(fs::read(file).unwrap()) {
        Ok(text) => Content::Text(text.replace(&here.home, HOME).replace(&here.model, MODEL)),
        Err(binary) => Content::Bytes(binary.into_bytes()),
    }
}

pub fn restore(repo: &Repo) {
    let here = Whereabouts::of(repo);
    let history = record("stored/history.txt");
    repo.sh("git init -q --bare ~/origin").ok();
    for git_dir in ["~/project/.git", "~/origin"] {
        repo.sh(&format!(
            "git -C {git_dir} fast-import --quiet --force <'{}'",
            history.display()
        ))
        .ok();
        // The refs are among the files, so a commit that came back with another hash is noticed.
        repo.sh(&format!("rm -r {git_dir}/refs/*")).ok();
    }
    for line in read_record("stored/files.jsonl").lines() {
        lay_out(&here, serde_json::from_str(line).unwrap());
    }
    repo.sh(&format!(
        "gzip -d <'{}' >~/{INDEX}",
        record("stored/index.sqlite.gz").display()
    ))
    .ok();
    repo.sh("for tree in . ../project.worktrees/*; do git -C $tree read-tree HEAD || exit; done")
        .ok();
}

fn lay_out(here: &Whereabouts, entry: Entry) {
    let mut file = Path::new(&here.home).join(&entry.path);
    let bytes = match entry.content {
        Content::EmptyFolder => return fs::create_dir_all(file).unwrap(),
        Content::Text(text) => text
            .replace(HOME, &here.home)
            .replace(MODEL, &here.model)
            .into_bytes(),
        Content::Bytes(bytes) => bytes,
    };
    if entry.path.contains("/enabled/") && !bytes.is_empty() {
        file.set_file_name(name_of_enabled(&bytes));
    }
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, bytes).unwrap();
    fs::set_permissions(
        &file,
        Permissions::from_mode(u32::from_str_radix(&entry.mode, 8).unwrap()),
    )
    .unwrap();
}

/// The release names an enabled document's file by a digest of its source, which may hold the sandbox's path.
fn name_of_enabled(bytes: &[u8]) -> String {
    let enabled: Value = serde_json::from_slice(bytes).unwrap();
    let digest = Sha256::digest(enabled["source"].to_string());
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
