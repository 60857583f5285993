//! Folders of ADRs.

use serde_json::json;

use super::{all, column, count, import, pick};
use crate::sandbox::{Repo, public_data};

/// Each style's old and new decision: file name, front matter and body.
const STYLES: [[(&str, &str, &str); 2]; 4] = [
    [
        (
            "0001-old",
            "",
            "# 1. Old\n\nDate: 2020-01-02\n\n## Status\n\nSuperceded by [2. New](0002-new.md)\n",
        ),
        (
            "0002-new",
            "",
            "# 2. New\r\n\r\nDate: 2020-03-04\r\n\r\n## Status\r\n\r\nAccepted\r\n",
        ),
    ],
    [
        (
            "0001-old",
            "",
            "# Old\n\n* Status: accepted\n* Date: 2020-01-02\n\n## Decision Outcome\n\nA.\n",
        ),
        (
            "0002-new",
            "",
            "# New\n\n* Status: accepted\n* Date: 2020-03-04\n\n## Links\n\n* Supersedes ADR-0001",
        ),
    ],
    [
        (
            "0001-old",
            "---\nstatus: superseded by ADR-0002\ndate: 2020-01-02\n---\n",
            "# Old\n",
        ),
        (
            "0002-new",
            "---\nstatus: Accepted\ndate: 2020-03-04\ndeciders: [Ann]\n---\n",
            "\n# New\n",
        ),
    ],
    [
        (
            "20200102-old",
            "",
            "# Old\n\n- Status: superseded by [20200304-new](20200304-new.md)\n",
        ),
        (
            "20200304-new",
            "",
            "# New\n\n- Status: accepted <!-- optional -->\n- Tags: a, b\n",
        ),
    ],
];

#[test]
fn each_style_keeps_its_bodies_also_when_superseded() {
    for style in STYLES {
        let repo = Repo::new();
        for (name, front, body) in style {
            repo.write(&format!("docs/adr/{name}.md"), format!("{front}{body}"));
        }
        repo.write("docs/adr/guide-to-oauth2.md", "# A guide\n");
        assert_eq!(
            import(&repo, "adr", ".")["left_out"][0]["what"],
            "guide-to-oauth2.md"
        );
        repo.run("adr create Newest --context C --decision D --supersedes 2")
            .ok();
        assert_eq!(
            column(&all(&repo, "adr"), "status"),
            json!(["superseded", "accepted", "proposed"])
        );
        repo.run("adr accept 3").ok();
        let adrs = all(&repo, "adr");
        let keys = "title date status supersedes superseded_by";
        assert_eq!(
            pick(&adrs[0], keys),
            json!(["Old", "2020-01-02", "superseded", null, "ADR-002"])
        );
        assert_eq!(
            pick(&adrs[1], keys),
            json!(["New", "2020-03-04", "superseded", "ADR-001", "ADR-003"])
        );
        for (adr, (_, _, body)) in adrs.iter().zip(style) {
            assert_eq!(
                adr["text"]
                    .as_str()
                    .unwrap()
                    .split_once("\n---\n")
                    .unwrap()
                    .1,
                body
            );
        }
        repo.run("verify").ok();
    }
}

#[test]
fn a_real_folder_keeps_its_statuses_and_bodies() {
    let Some(path) = public_data("adr-govuk") else {
        return;
    };
    let repo = Repo::new();
    import(&repo, "adr", &path);
    let adrs = all(&repo, "adr");
    assert_eq!(
        ["accepted", "proposed", "superseded"].map(|status| count(&adrs, "status", status)),
        [30, 7, 1]
    );
    assert_eq!(
        [&adrs[3]["superseded_by"], &adrs[14]["supersedes"]],
        ["ADR-015", "ADR-004"]
    );
    for adr in adrs {
        let file = format!(
            "{path}/docs/architecture/decisions/{}.md",
            adr["source_id"].as_str().unwrap()
        );
        assert_eq!(
            adr["text"]
                .as_str()
                .unwrap()
                .split_once("\n---\n")
                .unwrap()
                .1,
            repo.read(&file)
        );
    }
}
