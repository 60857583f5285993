//! `web --export` holds only what it shows, and its figures are right.

use serde_json::Value;

use crate::sandbox::{Repo, public_data};

const TICKET: &str = "---
id: TICKET-001
title: Shown title <!-- HIDDEN-title -->
status: todo
private_key: HIDDEN-key
# HIDDEN-yaml-comment
---
<!-- HIDDEN-preamble -->

## Goal <!-- HIDDEN-heading -->

<!-- HIDDEN-start --> Shown after <!-- HIDDEN-one --> and <!-- HIDDEN-two -->

- <!-- HIDDEN-item --> Shown item

<details><!-- HIDDEN-details

HIDDEN-after-a-blank-line --></details>

[Shown link](https://example.invalid 'HIDDEN-link-title') [Shown script](javascript:HIDDEN-address)

[unused]: https://example.invalid/HIDDEN-reference

| Shown cell <!-- HIDDEN-cell --> |
|---|

```HIDDEN-fence-tag
<!-- Shown code -->
```

## Acceptance Criteria

<!-- HIDDEN-above -->
- [ ] Shown tick <!-- HIDDEN-ticked -->
  <!-- HIDDEN-below -->
- [ ] Shown waiver <!-- HIDDEN-waived -->
- [ ] Shown drop <!-- HIDDEN-dropped -->
- [ ] Outer
  - [ ] Inner
    <!-- HIDDEN-nested -->

  text

end

## Notes

Shown note <!-- is text if it is never closed. Shown rest
";

#[test]
fn a_marker_in_any_hidden_place_stays_out_of_an_export() {
    let repo = Repo::new();
    repo.run("create HIDDEN-first-title --goal HIDDEN-first-goal")
        .ok();
    let created = repo.json("describe 1")["ticket"]["created_at"].clone();
    let text = TICKET.replace(
        "status: todo",
        &format!("status: todo\ncreated_at: {created}"),
    );
    repo.write(".runnrr/tickets/todo/TICKET-001.md", text);
    repo.write(".runnrr/context/notes.md", "HIDDEN-context\n");
    let long = "word ".repeat(100);
    let script = format!(
        r#"r() {{ git runnrr "$@"; }}; set -e
        r save; r start 1; r check 1 1; r waive 1 2 'Shown excuse <!-- HIDDEN-excuse -->'
        r update 1 --drop-criterion 3 --reason 'Shown cause <!-- HIDDEN-cause -->'
        r log 1 '<!-- HIDDEN-log --> Shown log'
        echo HIDDEN-code >file; git add file; git commit -qm 'Shown subject' -m HIDDEN-commit-body
        r block 1 'Shown block <!-- HIDDEN-block {long} -->'
        r create Second --blocked-by 1 --task 'cli: cat file'; r trust 'cat file'
        r epic create 'Shown epic' --goal '<!-- HIDDEN-epic -->' --metric 'Shown metric <!-- HIDDEN-metric -->'
        r adr create 'Shown decision' --context 'C <!-- HIDDEN-context -->' --decision D; r adr accept 1
        r adr amend 1 'Shown erratum <!-- HIDDEN-erratum -->'
        git init -q --bare ../server; git remote add origin ../server; r sync; git clone -q ../server ../two
        (cd ../two; r update 2 --title 'Shown winner' --sync); r update 2 --title HIDDEN-loser --sync
        r web --export ../site"#
    );
    repo.sh(&script).ok();

    let found = |pattern: &str| {
        repo.sh(&format!("grep -rhoE '{pattern}' ../site | sort -u"))
            .ok()
    };
    assert_eq!(found("HIDDEN[a-z-]*"), "");
    let shown = "after block cause cell code decision drop epic erratum excuse item link log metric note rest script subject \
        tick title waiver winner";
    assert_eq!(
        found("Shown [a-z]+")
            .replace("Shown ", "")
            .replace('\n', " ")
            .trim(),
        shown
    );
}

#[test]
fn the_flow_of_a_real_project_is_what_its_source_says() {
    let Some(path) = public_data("beads") else {
        return;
    };
    let repo = Repo::new();
    let report = repo.json(&format!("import beads '{path}'"));
    let seconds = |time: &Value| {
        time.as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap()
            .as_microsecond() as f64
            / 1e6
    };

    let mut expected = std::collections::BTreeMap::new();
    for line in std::fs::read_to_string(format!("{path}/issues.jsonl"))
        .unwrap()
        .lines()
    {
        let issue: Value = serde_json::from_str(line).unwrap();
        let id = report["ids"][issue["id"].as_str().unwrap()]
            .as_str()
            .unwrap_or_default();
        if id.starts_with("TICKET") && issue["status"] == "closed" {
            let lead = seconds(&issue["closed_at"]) - seconds(&issue["created_at"]);
            expected.insert(id.to_owned(), lead.max(0.0));
        }
    }

    let flow = repo.exported("flow");
    assert_eq!(flow["lead"]["count"], expected.len());
    for finish in flow["finished"].as_array().unwrap() {
        let error =
            finish["lead_seconds"].as_f64().unwrap() - expected[finish["id"].as_str().unwrap()];
        assert!(error.abs() < 1.5, "{finish}");
    }
    let mut leads = Vec::from_iter(expected.into_values());
    leads.sort_by(f64::total_cmp);
    let median = flow["lead"]["median_seconds"].as_f64().unwrap();
    assert!(
        (median - leads[leads.len() / 2]).abs() < 1.5 && (median / 60.0).floor() == 50.0,
        "{median}"
    );
}
