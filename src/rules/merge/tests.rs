//! Each row is a base, our side, their side, and what must come of them.

use serde_json::{Value, json};

use super::{Merged, Twins, entity, lines};
use crate::format::{Entity, Status};
use crate::rules::tests::{adr, ticket};

fn merged([base, ours, theirs]: [Entity; 3]) -> Merged {
    entity(Some(&base), &ours, &theirs, Twins::Distinct).unwrap()
}

fn clashes(merged: &Merged) -> Vec<&str> {
    merged
        .clashes
        .iter()
        .map(|clash| clash.field.name())
        .collect()
}

#[test]
fn keys_merge_as_the_table_of_fields_says() {
    let early = "started_at: '2026-03-01T09:00:00Z'\n";
    let late = "started_at: '2026-03-02T09:00:00Z'\n";
    let rows: [(&str, [&str; 3], Value, bool); 8] = [
        ("owner", ["", "owner: a\n", ""], json!("a"), false),
        (
            "owner",
            ["owner: a\n", "", "owner: a\n"],
            Value::Null,
            false,
        ),
        ("owner", ["", "owner: a\n", "owner: a\n"], json!("a"), false),
        ("owner", ["", "owner: a\n", "owner: b\n"], json!("b"), true),
        (
            "tags",
            ["tags: [a, b]\n", "tags: [a, b, c]\n", "tags: [b, d]\n"],
            json!(["b", "d", "c"]),
            false,
        ),
        (
            "started_at",
            ["", early, late],
            json!("2026-03-02T09:00:00Z"),
            false,
        ),
        (
            "unknown",
            ["", "unknown: 1\n", "other: 2\n"],
            json!(1),
            false,
        ),
        (
            "unknown",
            ["", "unknown: 1\n", "unknown: 2\n"],
            json!(2),
            true,
        ),
    ];
    for (key, fronts, value, clashed) in rows {
        let merged = merged(fronts.map(|front| ticket("todo", front, "")));
        assert_eq!(
            merged.doc.front().get(key).unwrap_or(&Value::Null),
            &value,
            "{fronts:?}"
        );
        assert_eq!(
            clashes(&merged),
            if clashed { vec![key] } else { vec![] },
            "{fronts:?}"
        );
    }
}

#[test]
fn a_status_comes_from_one_side_with_what_belongs_to_it() {
    let started = ("in-progress", "");
    let blocked = ("blocked", "blocked_reason: No key\n");
    let rows = [
        (
            [started, blocked, started],
            Status::Blocked,
            Some("No key"),
            vec![],
        ),
        (
            [started, started, blocked],
            Status::Blocked,
            Some("No key"),
            vec![],
        ),
        (
            [started, blocked, ("done", "")],
            Status::Done,
            None,
            vec!["status"],
        ),
        ([blocked, ("todo", ""), blocked], Status::Todo, None, vec![]),
        (
            [blocked, ("blocked", "blocked_reason: No disk\n"), blocked],
            Status::Blocked,
            Some("No disk"),
            vec![],
        ),
    ];
    for (sides, status, reason, clashed) in rows {
        let merged = merged(sides.map(|(status, front)| ticket(status, front, "")));
        assert_eq!(merged.status, Some(status), "{sides:?}");
        assert_eq!(
            merged.doc.front().scalar("blocked_reason").as_deref(),
            reason,
            "{sides:?}"
        );
        assert_eq!(clashes(&merged), clashed, "{sides:?}");
    }
}

#[test]
fn sections_merge_by_line_box_and_entry() {
    let first = "[2026-03-01T09:00:00Z] First\n";
    let second = "[2026-03-02T09:00:00Z] Second\n";
    let both = format!("{first}{second}");
    let rows = [
        (
            "Goal",
            ["a\n\nb\n", "A\n\nb\n", "a\n\nB\n"],
            "A\n\nB\n",
            false,
        ),
        ("Goal", ["a\n", "ours\n", "theirs\n"], "theirs\n", true),
        (
            "Tasks",
            [
                "- [ ] a\n- [ ] b\n",
                "- [x] a\n- [ ] b\n",
                "- [ ] a\n- [x] b\n",
            ],
            "- [x] a\n- [x] b\n",
            false,
        ),
        (
            "✅ Acceptance Criteria",
            [
                "- [ ] a\n- [ ] b\n",
                "- [x] a\n- [ ] b\n",
                "- [ ] a\n- [x] b\n",
            ],
            "- [x] a\n- [x] b\n",
            false,
        ),
        ("Log", ["", first, second], &both, false),
    ];
    for (title, texts, expected, clashed) in rows {
        let merged = merged(texts.map(|text| ticket("todo", "", &format!("## {title}\n\n{text}"))));
        let body = merged.doc.body();
        assert_eq!(
            body.content(&body.sections()[0]).trim(),
            expected.trim(),
            "{title}: {texts:?}"
        );
        assert_eq!(!merged.clashes.is_empty(), clashed, "{title}: {texts:?}");
    }
}

#[test]
fn accepting_a_decision_beats_editing_it() {
    let proposed = ("proposed", "Cookies.");
    let accepted = ("accepted", "Cookies.");
    let edited = ("proposed", "Tokens.");
    let rows = [
        ([proposed, accepted, edited], "accepted", vec!["text"]),
        ([proposed, edited, accepted], "accepted", vec!["text"]),
        (
            [proposed, ("deprecated", "Cookies."), accepted],
            "deprecated",
            vec![],
        ),
    ];
    for (sides, status, clashed) in rows {
        let merged = merged(sides.map(|(status, decision)| adr(status, decision)));
        assert_eq!(
            merged.doc.front().scalar("status").unwrap(),
            status,
            "{sides:?}"
        );
        assert_eq!(
            merged.doc.body().prose("Decision").unwrap(),
            "Cookies.",
            "{sides:?}"
        );
        assert_eq!(clashes(&merged), clashed, "{sides:?}");
    }
}

#[test]
fn plain_text_merges_by_line() {
    assert_eq!(
        lines("a\n\nb\n", "A\n\nb\n", "a\n\nB\n"),
        ("A\n\nB\n".to_owned(), false)
    );
    assert_eq!(
        lines("a\n", "ours\n", "theirs\n"),
        ("theirs\n".to_owned(), true)
    );
}
