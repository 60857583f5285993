//! Whether every ticket's context keeps its budget, by two real tokenizers.

use crate::project::{Project, ask};
use crate::shell::OURS;

const BUDGETS: [usize; 3] = [500, 2000, 8000];

/// Returns how many contexts were over their budget without saying so.
pub fn check(project: &Project) -> usize {
    let Project {
        place,
        name,
        records,
        ..
    } = project;
    let encodings = [
        tiktoken_rs::cl100k_base_singleton(),
        tiktoken_rs::o200k_base_singleton(),
    ];
    let tickets: Vec<_> = records
        .iter()
        .filter(|record| record.id.starts_with("TICKET"))
        .map(|record| &record.id)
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
