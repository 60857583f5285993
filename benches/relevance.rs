//! How well `find-related` finds links that were hidden from it, and whether `context` keeps its budget.
//!
//! `RUNNRR_DATA=FOLDER cargo bench --bench relevance`. The folder holds `beads` and `backlog-md`; docs/context.md says
//! where they come from.

mod shell;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, json};
use shell::{OURS, Place};

const BUDGETS: [usize; 3] = [500, 2000, 8000];

fn ask(place: &Place, arguments: &str) -> Value {
    serde_json::from_str(&place.run(OURS, &format!("--json {arguments}"))).unwrap()
}

/// `task-007.01` and `BACK-7.1` are one id. Beads' ids are left as they are.
fn spelled_alike(id: &str) -> String {
    let id = id.to_lowercase();
    let number = id.strip_prefix("task-").or(id.strip_prefix("back-"));
    number.map_or(id.clone(), |number| {
        number
            .split('.')
            .map(|part| part.trim_start_matches('0'))
            .collect::<Vec<_>>()
            .join(".")
    })
}

/// Without the words that are ids of either project.
fn without_ids(text: &str) -> String {
    let is_id = |word: &str| {
        let word = word.to_lowercase();
        let is_numbered = |prefix| {
            word.split(prefix)
                .skip(1)
                .any(|rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        word.starts_with("bd-") || is_numbered("task-") || is_numbered("back-")
    };
    let words = text.split_inclusive(|c: char| !c.is_alphanumeric() && !"-.".contains(c));
    words
        .map(|word| {
            if is_id(word) {
                word.trim_start_matches(|c: char| c.is_alphanumeric() || "-.".contains(c))
            } else {
                word
            }
        })
        .collect()
}

/// The file without its foreign ids and without any link but those to a parent or epic.
fn blinded(text: &str) -> String {
    let (front, body) = text.split_once("\n---\n").unwrap();
    let mut is_hidden = false;
    let is_shown = |line: &&str| {
        if !line.starts_with(['-', ' ']) {
            is_hidden = ["blocked_by:", "related:", "dependencies:", "source_id:"]
                .iter()
                .any(|key| line.starts_with(key));
        }
        !is_hidden
    };
    let line = |line: &str| {
        if let Some(title) = line.strip_prefix("title:") {
            format!(
                "title: {}",
                json!(without_ids(title.trim_matches([' ', '\'', '"'])))
            )
        } else {
            line.to_owned()
        }
    };
    format!(
        "{}\n---\n{}",
        front
            .lines()
            .filter(is_shown)
            .map(line)
            .collect::<Vec<_>>()
            .join("\n"),
        without_ids(body)
    )
}

fn recall(home: &Path, name: &str, records: &[Value], links: &str) {
    // As in the baseline, the records that beads' agents made for themselves are no candidates.
    let is_candidate = |record: &&Value| {
        record["source_id"].as_str().is_some_and(|id| {
            !["-wisp-", "-mol-", "-eph-"]
                .iter()
                .any(|mark| id.contains(mark))
        })
    };
    let mut ids = BTreeMap::new();
    let mut lines = String::new();
    for record in records.iter().filter(is_candidate) {
        ids.entry(spelled_alike(record["source_id"].as_str().unwrap()))
            .or_insert(record["id"].as_str().unwrap());
        lines += &format!(
            "{}\n",
            json!({"file": record["file"], "text": blinded(record["text"].as_str().unwrap())})
        );
    }
    let place = Place::repository(home, &format!("{name}-blind"));
    place.write("../blind.jsonl", &lines);
    assert_eq!(
        ask(&place, "import runnrr ../blind.jsonl")["left_out"],
        json!([])
    );
    let mut hidden: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for link in links
        .lines()
        .skip(1)
        .map(|line| line.split('\t').collect::<Vec<_>>())
        .filter(|link| !link[2].starts_with("parent"))
    {
        hidden
            .entry(ids[&spelled_alike(link[0])])
            .or_default()
            .insert(ids[&spelled_alike(link[1])]);
    }
    let share_found = |(source, targets): (&&str, &BTreeSet<&str>)| {
        let answer = ask(&place, &format!("find-related {source}"));
        let found = answer["results"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|result| targets.contains(result["id"].as_str().unwrap()));
        found.count() as f64 / targets.len() as f64
    };
    println!(
        "{name}: recall@10 {:.3} over {} queries",
        hidden.iter().map(share_found).sum::<f64>() / hidden.len() as f64,
        hidden.len()
    );
}

/// Returns how many contexts were over their budget without saying so.
fn budgets(place: &Place, name: &str, records: &[Value]) -> usize {
    let encodings = [
        tiktoken_rs::cl100k_base_singleton(),
        tiktoken_rs::o200k_base_singleton(),
    ];
    let tickets: Vec<_> = records
        .iter()
        .filter(|record| record["kind"] == "ticket")
        .map(|record| record["id"].as_str().unwrap())
        .collect();
    let mut failures = 0;
    for budget in BUDGETS {
        let mut over = 0;
        let mut declared = 0;
        let mut uses = Vec::new();
        for id in &tickets {
            let markdown = place.run(OURS, &format!("context {id} --budget {budget}"));
            let counts = encodings.map(|encoding| encoding.encode_ordinary(&markdown).len());
            if counts.iter().any(|count| *count > budget) {
                *if ask(place, &format!("context {id} --budget {budget}"))["over_budget"] == true {
                    &mut declared
                } else {
                    &mut over
                } += 1;
            } else if markdown.contains("\n## Cut to fit\n") {
                uses.push(counts[0].min(counts[1]) * 100 / budget);
            }
        }
        let least = uses
            .iter()
            .min()
            .map_or(String::new(), |least| format!(", using at least {least}%"));
        println!(
            "{name}, {} tickets at {budget}: {over} over, {declared} with only title and criteria over; {} cut to fit{least}",
            tickets.len(),
            uses.len()
        );
        failures += over;
    }
    failures
}

fn main() {
    let Ok(data) = std::env::var("RUNNRR_DATA").map(|folder| std::path::absolute(folder).unwrap())
    else {
        return println!("Skipped: set RUNNRR_DATA to a folder that holds beads and backlog-md.");
    };
    let home = tempfile::tempdir().unwrap();
    let mut failures = 0;
    for (name, source) in [("beads", "beads"), ("backlog-md", "backlog")] {
        let place = Place::repository(home.path(), name);
        place.run(
            OURS,
            &format!("import {source} '{}'", data.join(name).display()),
        );
        let records: Vec<Value> = place
            .run(OURS, "export")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        recall(
            home.path(),
            name,
            &records,
            &std::fs::read_to_string(data.join(name).join("links.tsv")).unwrap(),
        );
        if !std::env::args().any(|argument| argument == "--recall") {
            failures += budgets(&place, name, &records);
        }
    }
    assert_eq!(failures, 0, "some contexts were over their budget");
}
