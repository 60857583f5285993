//! The places and words in which teams state an ADR's status and relations.

use serde_json::json;

use super::{all, import, names_file, pick};
use crate::sandbox::Repo;

#[test]
fn a_status_is_what_a_reader_of_the_page_sees() {
    // What follows the title, the status that it gives, and whether the report names the file.
    let cases = [
        ("## Status\n\nActive", "accepted", false),
        (
            "## Status\n\n✅ **Approved** on 2024-03-01",
            "accepted",
            false,
        ),
        ("**Status:** Adopted", "accepted", false),
        (
            "* Status: rejected\n* Deciders: the team",
            "deprecated",
            false,
        ),
        (
            "| Status | Date |\n|---|---|\n| Accepted | 2024-03-01 |",
            "accepted",
            false,
        ),
        (
            "| | |\n|---|---|\n| Status | Withdrawn |\n| Date | 2024-03-01 |",
            "deprecated",
            false,
        ),
        (
            "<table><tr><td>Status</td><td>Accepted</td></tr></table>",
            "accepted",
            false,
        ),
        (
            "![state](https://example.com/badge/status-accepted-green)",
            "accepted",
            false,
        ),
        ("## Status\n\n~~Accepted~~ Deprecated", "deprecated", false),
        (
            "## Status\n\n<!-- Accepted -->\nProposed",
            "proposed",
            false,
        ),
        (
            "## Status\n\n- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected",
            "accepted",
            false,
        ),
        (
            "## Status\n\nAccepted, later deprecated",
            "deprecated",
            false,
        ),
        (
            "## Status\n\nAccepted\n\nSuperseded by: N/A",
            "accepted",
            false,
        ),
        (
            "## Status\n\nProposed\n\nApproved by: (pending)",
            "proposed",
            false,
        ),
        ("## Status\n\nNot yet accepted", "proposed", true),
        (
            "## Status\n\n{proposed | accepted | rejected}",
            "proposed",
            true,
        ),
        ("## Status\n\nAngenommen", "proposed", true),
        ("```\nStatus: accepted\n```", "proposed", true),
        ("We accepted the risk.", "proposed", true),
    ];
    let repo = Repo::new();
    let file = |number: usize| format!("{number:04}-choice.md");
    for (number, (text, ..)) in (1..).zip(cases) {
        let record = format!("# {number}. Choice\n\n{text}\n\n## Decision\n\nThis.\n");
        repo.write(&format!("../adr/{}", file(number)), record);
    }

    let report = import(&repo, "adr", "../adr");
    let adrs = all(&repo, "adr");
    assert_eq!(adrs.len(), cases.len());
    for ((number, (text, status, is_named)), adr) in (1..).zip(cases).zip(&adrs) {
        assert_eq!(adr["status"], status, "{text}");
        assert_eq!(names_file(&report, &file(number)), is_named, "{text}");
    }
}

#[test]
fn only_a_plain_statement_supersedes() {
    let cases = [
        ("Supersedes [ADR 1](0001-old.md)", true),
        ("Supersedes: ADR-0001", true),
        ("This decision replaces ADR-1.", true),
        ("Supersedes nothing. Builds on [ADR 1](0001-old.md).", false),
        ("Supersedes: none (see ADR-0001)", false),
        ("Does not supersede ADR-0001", false),
        ("Partly supersedes ADR-0001", false),
        ("Supersedes ADR-0001 (the cache only)", false),
        ("Replaces 1 cron job with a queue.", false),
        ("Supersedes ADR-1's cache policy", false),
        ("Supersedes: ADR-1 (if the benchmark passes)", false),
        ("Amends [ADR 1](0001-old.md)", false),
        ("<!-- Supersedes ADR-0001 -->", false),
    ];
    for (statement, supersedes) in cases {
        let repo = Repo::new();
        repo.write("../adr/0001-old.md", "# 1. Old\n\n## Status\n\nAccepted\n");
        let new = format!("# 2. New\n\n## Status\n\nAccepted\n\n{statement}\n");
        repo.write("../adr/0002-new.md", new);
        import(&repo, "adr", "../adr");

        let expected = if supersedes {
            json!(["superseded", "ADR-002"])
        } else {
            json!(["accepted", null])
        };
        let old = &all(&repo, "adr")[0];
        assert_eq!(pick(old, "status superseded_by"), expected, "{statement}");
    }
}

#[test]
fn old_line_ends_change_nothing_and_an_empty_file_is_no_record() {
    let repo = Repo::new();
    repo.write(
        "../adr/0001-x.md",
        "# 1. Use X\r\rStatus: Active\r\r## Decision\r\rThis.\r",
    );
    repo.write("../adr/0002-y.md", "");
    assert!(names_file(&import(&repo, "adr", "../adr"), "0002-y.md"));
    let adrs = Vec::from_iter(
        all(&repo, "adr")
            .iter()
            .map(|adr| pick(adr, "title status")),
    );
    assert_eq!(adrs, [json!(["Use X", "accepted"])]);
}
