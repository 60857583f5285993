//! Context, relevance, search, and the links between tickets and code.

mod budget;
mod code;
mod prediction;
mod queue;
mod relevance;
mod search;

use serde_json::Value;

fn ids(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item["id"].as_str().unwrap())
        .collect()
}
