//! Hiding a project's links, and finding them again with weights that were fitted on the others.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use crate::fitting::{self, Candidate, Query, SIGNALS};
use crate::project::{Project, ask, keyed_lines};

/// The targets of each record's links, other than to its parent.
type Links = BTreeMap<String, BTreeSet<String>>;

fn links_of(project: &Project) -> Links {
    let mut pairs = Vec::new();
    // The import also gives a ticket the blockers of its epic, which nobody drew.
    if let Ok(issues) = std::fs::read_to_string(project.folder.join("issues.jsonl")) {
        for line in issues.lines() {
            let issue: Value = serde_json::from_str(line).unwrap();
            let ours = |id: &Value| project.our_id(id.as_str()?).cloned();
            for link in issue["dependencies"].as_array().into_iter().flatten() {
                if !link["type"].as_str().unwrap().starts_with("parent") {
                    pairs.extend(ours(&issue["id"]).zip(ours(&link["depends_on_id"])));
                }
            }
        }
    } else {
        for record in &project.records {
            let (front, _) = record.text.split_once("\n---\n").unwrap();
            let lines = keyed_lines(front).filter(|(key, _)| *key == "blocked_by");
            let words = lines.flat_map(|(_, line)| line.split([' ', ',', '[', ']']));
            let targets = words.filter(|word| project.records.iter().any(|it| it.id == *word));
            pairs.extend(targets.map(|target| (record.id.clone(), target.to_owned())));
        }
    }

    let mut links = Links::new();
    for (source, target) in pairs
        .into_iter()
        .filter(|(source, target)| source != target)
    {
        links.entry(source).or_default().insert(target);
    }
    links
}

fn queries(project: &Project, links: &Links) -> Vec<Query> {
    let place = project.copy("blind", |text| project.blinded(text));
    let query = |(source, targets): (&String, &BTreeSet<String>)| {
        let candidate = |result: &Value| {
            let id = result["id"].as_str().unwrap();
            assert_eq!(result["signals"]["link"], 0.0, "a link was not hidden");
            let is_linked_back = links.get(id).is_some_and(|theirs| theirs.contains(source));
            Candidate {
                signals: SIGNALS.map(|name| result["signals"][name].as_f64().unwrap()),
                is_wanted: targets.contains(id),
                is_linked: targets.contains(id) || is_linked_back,
            }
        };
        let answer = ask(&place, &format!("find-related {source} --explain -n 1000"));
        Query {
            candidates: answer["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(candidate)
                .collect(),
            wanted: targets.len(),
        }
    };
    links.iter().map(query).collect()
}

/// Recall@10 of BM25 (k1 = 1.2, b = 0.75) over every record's title and text.
fn recall_of_bm25(project: &Project, links: &Links) -> f64 {
    let mut lengths = Vec::new();
    let mut words_of = HashMap::new();
    let mut postings = HashMap::<String, BTreeMap<usize, f64>>::new();
    for (number, record) in project.records.iter().enumerate() {
        let text = project.blinded(&record.text).to_lowercase();
        let (front, body) = text.split_once("\n---\n").unwrap();
        let title = front.lines().find_map(|line| line.strip_prefix("title:"));
        let words =
            [title.unwrap(), body].map(|part| part.split(|c: char| !c.is_ascii_alphanumeric()));
        let words = Vec::from_iter(words.into_iter().flatten().filter(|word| word.len() > 1));
        for &word in &words {
            *postings
                .entry(word.to_owned())
                .or_default()
                .entry(number)
                .or_default() += 1.0;
        }
        lengths.push(words.len() as f64);
        words_of.insert(
            &record.id,
            BTreeSet::from_iter(words.into_iter().map(str::to_owned)),
        );
    }

    let records = lengths.len() as f64;
    let usual_length = lengths.iter().sum::<f64>() / records;
    let recall = |(source, targets): (&String, &BTreeSet<String>)| {
        let mut scores = Vec::from_iter(project.records.iter().map(|record| (0.0, &record.id)));
        for word in &words_of[source] {
            let uses = postings[word].len() as f64;
            let rarity = (1.0 + (records - uses + 0.5) / (uses + 0.5)).ln();
            for (&number, count) in &postings[word] {
                let damping = 1.2 * (0.25 + 0.75 * lengths[number] / usual_length);
                scores[number].0 += rarity * 2.2 * count / (count + damping);
            }
        }
        scores.retain(|(_, id)| *id != source);
        scores.sort_by(|one, other| other.0.total_cmp(&one.0));
        let found = scores
            .iter()
            .take(10)
            .filter(|(_, id)| targets.contains(*id));
        found.count() as f64 / targets.len() as f64
    };
    links.iter().map(recall).sum::<f64>() / links.len() as f64
}

pub fn report(projects: &[Project]) {
    let links = Vec::from_iter(projects.iter().map(links_of));
    let asked = Vec::from_iter(
        projects
            .iter()
            .zip(&links)
            .map(|(it, links)| queries(it, links)),
    );
    let all = Vec::from_iter(asked.iter().map(Vec::as_slice));

    println!(
        "| Project left out | Tickets asked about | BM25 | Ours | Enter a context | Of them linked | Ours, as built |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (left_out, project) in projects.iter().enumerate() {
        let mut others = all.clone();
        let queries = others.remove(left_out);
        let weights = fitting::weights(&others);
        let threshold = fitting::threshold(&others, &weights);

        let recalls = queries.iter().map(|query| query.recall(&weights));
        let as_built = queries.iter().map(Query::recall_as_built);
        let (entering, linked) = fitting::entering(queries, &weights, threshold);
        println!(
            "| {} | {} | {:.2} | {:.2} | {entering:.1} | {:.0}% | {:.2} |",
            project.name,
            queries.len(),
            recall_of_bm25(project, &links[left_out]),
            recalls.sum::<f64>() / queries.len() as f64,
            linked * 100.0,
            as_built.sum::<f64>() / queries.len() as f64
        );
    }

    let weights = fitting::weights(&all);
    let named = Vec::from_iter(
        SIGNALS
            .iter()
            .zip(weights)
            .map(|(name, it)| format!("{name} {it:.1}")),
    );
    let threshold = fitting::threshold(&all, &weights);
    println!(
        "\nFitted on all: {}; threshold {threshold:.1}.\n",
        named.join(", ")
    );
}
