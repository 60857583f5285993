//! A ticket's files are predicted before it has commits, and bring in the ADRs that govern them.

use serde_json::Value;

use super::ids;
use crate::sandbox::{Repo, assert_has};

fn library() -> Repo {
    let repo = Repo::new();
    repo.write("src/dates.py", "def parse_moment(text): pass\n");
    repo.write("src/money/rounding.py", "def half_even(amount): pass\n");
    repo.write("src/tax_table.py", "RATES = {}\n");
    repo.write("tests/check.py", "from rounding import half_even\n");
    repo.write("docs/guide.md", "A guide.\n");
    repo.sh("git add . && git commit -qm code").ok();
    repo
}

fn likely(repo: &Repo, id: usize) -> Vec<String> {
    let answer = repo.json(&format!("find-related {id} --explain"));
    let path = |file: &Value| file["path"].as_str().unwrap().to_owned();
    answer["likely_files"]
        .as_array()
        .unwrap()
        .iter()
        .map(path)
        .collect()
}

#[test]
fn paths_identifiers_and_names_lead_to_files() {
    let cases: [(&str, &[&str]); 8] = [
        ("Fix ./src/dates.py:12", &["src/dates.py"]),
        ("Fix rounding.py", &["src/money/rounding.py"]),
        ("Tidy src/money/", &["src/money/rounding.py"]),
        ("Let `parse_moment` take weeks", &["src/dates.py"]),
        (
            "Fix half_even for debts",
            &["src/money/rounding.py", "tests/check.py"],
        ),
        ("Update the tax tables", &["src/tax_table.py"]),
        ("Add src/unborn.py", &[]),
        ("Think it over", &[]),
    ];
    let repo = library();
    for (number, (title, files)) in (1..).zip(cases) {
        repo.run(&format!("create '{title}'")).ok();
        assert_eq!(likely(&repo, number), files, "{title}");
    }
}

#[test]
fn a_similar_ticket_lends_its_files() {
    let repo = library();
    repo.run("create 'Refunds lose a cent on split payments'")
        .ok();
    repo.write("src/money/rounding.py", "changed\n");
    repo.sh("git commit -qam 'Round once' -m 'Ticket: TICKET-001'")
        .ok();
    repo.run("create 'Paint the footer'").ok();
    repo.run("create 'Invoices lose a cent on split payments'")
        .ok();

    assert_eq!(likely(&repo, 2), [""; 0]);
    assert_has(
        &repo.run("context 3").ok(),
        &[
            "## Where to start reading",
            "- src/money/rounding.py: TICKET-001, a similar ticket",
        ],
    );
}

#[test]
fn the_governing_decision_enters_and_loosely_related_tickets_do_not() {
    let repo = library();
    repo.run("adr create 'Everything is UTC' --context C --decision 'No local zones' --path src/dates.py").ok();
    repo.run("adr accept 1").ok();
    for subject in [
        "currencies",
        "rates",
        "regions",
        "receipts",
        "refunds",
        "totals",
    ] {
        repo.run(&format!("create 'Support more {subject} in the library'"))
            .ok();
    }
    repo.run("create 'Support weeks in parse_moment' --goal 'Users of the library ask for it'")
        .ok();

    let context = repo.json("context 7");
    assert_eq!(
        ids(&context["sections"]),
        ["TICKET-007", "ADR-001", "TICKET-007's likely files"]
    );
    assert_has(
        context["sections"][1]["why"].as_str().unwrap(),
        &["governs src/dates.py"],
    );
    assert_eq!(repo.json("find-related 7")["count"], 7);
}
