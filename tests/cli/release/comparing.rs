//! Whether an answer covers the recorded one: it has each key, with the same value, and may have more keys.

use serde_json::{Value, json};

/// Lists that a later release may add to, or put in another order. Any other must have just the recorded items.
const OPEN_LISTS: &str = "warnings checks hooks changes left_out available valid_actions sections results samples \
    enabled resourceTemplates prompts";

/// Each place where `ours` falls short of `recorded`.
pub fn shortfalls(place: &str, recorded: &Value, ours: &Value) -> Vec<String> {
    let mut found = Vec::new();
    match (recorded, ours) {
        (Value::Object(recorded), Value::Object(ours)) => {
            for (key, value) in recorded {
                match ours.get(key) {
                    Some(our_value) => {
                        found.extend(shortfalls(&format!("{place}.{key}"), value, our_value))
                    }
                    None => found.push(format!("{place}.{key} is gone")),
                }
            }
        }
        (Value::Array(recorded), Value::Array(ours)) if is_open(place) => {
            for item in recorded {
                if !ours
                    .iter()
                    .any(|our_item| shortfalls("", item, our_item).is_empty())
                {
                    found.push(format!(
                        "{place} has nothing like {item} in {}",
                        json!(ours)
                    ));
                }
            }
        }
        (Value::Array(recorded), Value::Array(ours)) if recorded.len() == ours.len() => {
            for (number, item) in recorded.iter().enumerate() {
                found.extend(shortfalls(
                    &format!("{place}[{number}]"),
                    item,
                    &ours[number],
                ));
            }
        }
        _ if recorded == ours => {}
        _ => found.push(format!("{place} was {recorded}, and is {ours}")),
    }
    found
}

fn is_open(place: &str) -> bool {
    let key = place.rsplit('.').next().unwrap();
    OPEN_LISTS.split(' ').any(|open| open == key)
}

#[test]
fn an_answer_may_gain_keys_and_may_not_lose_or_change_one() {
    let recorded = json!({"id": "A", "tags": ["x"], "checks": [{"name": "index"}]});
    let compare = |ours: Value| shortfalls("", &recorded, &ours);

    let more = json!({"id": "A", "new": 1, "tags": ["x"], "checks": [{"name": "new"}, {"name": "index", "new": 1}]});
    assert!(compare(more).is_empty());
    assert_eq!(
        compare(json!({"tags": ["x"], "checks": [{"name": "index"}]})),
        [".id is gone"]
    );
    assert_eq!(
        compare(json!({"id": 1, "tags": ["x", "y"], "checks": []})),
        [
            r#".id was "A", and is 1"#,
            r#".tags was ["x"], and is ["x","y"]"#,
            r#".checks has nothing like {"name":"index"} in []"#
        ]
    );
}
