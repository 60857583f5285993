//! One table for each kind of rule. A row gives the verdict of each version.

use super::{Change, Intent, Version, World, dropped, judge, judge_merge, judge_new};
use crate::error::{Code, Result};
use crate::format::{Entity, Id, Settings};

const PASSED: &str =
    "  - evidence: exit 0 on tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904, 2026-03-01T09:00:00Z\n";

struct Empty;

impl World for Empty {
    fn find(&self, _: Id) -> Result<Option<Entity>> {
        Ok(None)
    }
}

pub(super) fn ticket(status: &str, front: &str, body: &str) -> Entity {
    let text = format!("---\ntitle: Login\nstatus: {status}\n{front}---\n\n{body}");
    Entity::parse(&format!("tickets/{status}/TICKET-001.md"), text.as_bytes()).unwrap()
}

pub(super) fn adr(status: &str, decision: &str) -> Entity {
    let text =
        format!("---\ntitle: Sessions\nstatus: {status}\n---\n\n## Decision\n\n{decision}\n");
    Entity::parse("adrs/ADR-001.md", text.as_bytes()).unwrap()
}

fn criteria(boxes: &str) -> String {
    format!("## Acceptance Criteria\n\n{boxes}")
}

/// The gravest cause under format 1, and under format 2.
fn verdicts(before: Entity, after: Entity, intent: Intent) -> [Option<Code>; 2] {
    let change = Change {
        before: Some(before),
        after: Some(after),
    };
    [Version::Format1, Version::Format2].map(|version| {
        let broken = judge(&change, intent, version, &Empty).unwrap();
        broken.first().map(|error| error.code)
    })
}

#[test]
fn a_format_names_its_version() {
    let settings = [
        "format: 1",
        "format: 1\nland: {into: main}",
        "format: 2",
        "format: 2\nland: {into: main}",
    ];
    assert_eq!(
        settings.map(|text| Version::of(&Settings::parse(text.as_bytes()).unwrap())),
        [
            Version::Format1,
            Version::Format1,
            Version::Format2,
            Version::Protected
        ]
    );
}

#[test]
fn under_a_policy_only_its_own_operation_finishes_or_approves() {
    let approval = "approval: {by: lead, at: '2026-03-01T09:00:00Z', patch: a, criteria: b}\n";
    let landing = Intent {
        is_landing: true,
        ..Intent::default()
    };
    let approving = Intent {
        is_approval: true,
        ..Intent::default()
    };
    let with_reason = Intent {
        has_reason: true,
        ..Intent::default()
    };
    let rows = [
        ("done", "", Intent::default(), false),
        ("done", "", approving, false),
        ("done", "", landing, true),
        ("done", "resolution: cancelled\n", with_reason, true),
        ("in-progress", approval, with_reason, false),
        ("in-progress", approval, approving, true),
    ];
    for (status, front, intent, is_allowed) in rows {
        let change = Change {
            before: Some(ticket("in-progress", "", "")),
            after: Some(ticket(status, front, "")),
        };
        let allows = |version| judge(&change, intent, version, &Empty).unwrap().is_empty();
        assert_eq!(
            [Version::Format2, Version::Protected].map(allows),
            [true, is_allowed],
            "{status} {front} {intent:?}"
        );
    }
}

#[test]
fn open_boxes_keep_a_ticket_open_under_these_titles() {
    let refused = Some(Code::IncompleteCriteria);
    let rows = [
        ("## Acceptance Criteria", [refused, refused]),
        ("## acceptance criteria", [refused, refused]),
        ("## Acceptance Criteria (the what)", [None, refused]),
        ("## ✅ Acceptance Criteria", [None, refused]),
        ("## :white_check_mark: Acceptance Criteria", [None, refused]),
        ("## 3. Acceptance Criteria", [None, refused]),
        ("## Goal\n\n### Acceptance criteria", [None, refused]),
        ("## Goal\n\n**Acceptance criteria:**", [None, refused]),
        ("**Acceptance Criteria** (the what)", [None, refused]),
        ("**Acceptance Criteria:** all must hold", [None, refused]),
        ("Acceptance Criteria (the what)", [None, refused]),
        ("**Acceptance Criteria**\n\n**Functional**", [None, refused]),
        (
            "### Acceptance Criteria\n\n#123 is related",
            [None, refused],
        ),
        ("<h2>Acceptance Criteria</h2>", [None, refused]),
        (
            "<details><summary>Acceptance Criteria</summary>",
            [None, refused],
        ),
        ("**Acceptance Criteria**\n\n**Tasks**", [None, None]),
        (
            "We agreed on the acceptance criteria with the client.",
            [None, None],
        ),
        ("## Tasks", [None, None]),
        ("## Acceptance of the terms", [None, None]),
    ];
    for (title, expected) in rows {
        let body = format!("{title}\n\n- [ ] Works\n");
        let found = verdicts(
            ticket("in-progress", "", &body),
            ticket("done", "", &body),
            Intent::default(),
        );
        assert_eq!(found, expected, "{title}");
    }
}

#[test]
fn a_criterion_that_goes_is_noted_as_dropped() {
    let proven = format!("- [x] cli: `test -f feature`\n{PASSED}");
    let rows = [
        ("- [ ] Works\n", "", [true, true]),
        ("- [x] Works\n", "", [false, false]),
        ("- [ ] Works\n", "- [ ] Works well\n", [true, true]),
        (&proven, "", [false, true]),
        (&proven, "- [x] CLI: `test -f feature`\n", [false, true]),
        (&proven, &proven, [false, false]),
    ];
    for (old, new, expected) in rows {
        let before = ticket("in-progress", "", &criteria(old))
            .into_ticket()
            .unwrap();
        let after = ticket("in-progress", "", &criteria(new))
            .into_ticket()
            .unwrap();
        let found = [Version::Format1, Version::Format2]
            .map(|version| !dropped(&before, &after, version).is_empty());
        assert_eq!(found, expected, "{old} -> {new}");
    }
}

#[test]
fn the_rules_of_format_1_hold_in_every_version() {
    let plain = Intent::default();
    let explained = Intent {
        has_reason: true,
        ..plain
    };
    let open = criteria("- [ ] Works\n");
    let unproven = criteria("- [ ] cli: `true`\n");
    let proven = criteria(&format!("- [x] cli: `true`\n{PASSED}"));
    let lost = "dropped: [Works]\n";
    let cancelled = "resolution: cancelled\n";
    let waits = "blocked_by: [TICKET-002]\n";
    let logged = "## Log\n\n[2026-03-01T09:00:00Z] Began\n";

    let rows = [
        (
            ticket("todo", "", ""),
            ticket("blocked", "", ""),
            plain,
            Some(Code::InvalidTransition),
        ),
        (
            ticket("todo", "", &open),
            ticket("done", cancelled, &open),
            plain,
            Some(Code::ReasonRequired),
        ),
        (
            ticket("todo", "", &open),
            ticket("done", cancelled, &open),
            explained,
            None,
        ),
        (
            ticket("todo", lost, ""),
            ticket("done", lost, ""),
            plain,
            Some(Code::ReasonRequired),
        ),
        (
            ticket("todo", lost, ""),
            ticket("done", lost, ""),
            explained,
            None,
        ),
        (
            ticket("in-progress", "", &open),
            ticket("in-progress", "", ""),
            plain,
            Some(Code::DroppedCriteria),
        ),
        (
            ticket("todo", "", &unproven),
            ticket("todo", "", &proven),
            plain,
            Some(Code::Unproven),
        ),
        (
            ticket("todo", "", &unproven),
            ticket("todo", "", &proven),
            Intent {
                is_proof: true,
                ..plain
            },
            None,
        ),
        (
            ticket("todo", waits, ""),
            ticket("in-progress", waits, ""),
            plain,
            Some(Code::Blocked),
        ),
        (
            ticket("todo", waits, ""),
            ticket("in-progress", waits, ""),
            explained,
            None,
        ),
        (
            ticket("todo", "", ""),
            ticket("todo", "blocked_by: [TICKET-001]\n", ""),
            plain,
            Some(Code::DependencyCycle),
        ),
        (
            ticket("todo", "", logged),
            ticket("todo", "", ""),
            plain,
            Some(Code::LogRewritten),
        ),
        (
            adr("proposed", "Cookies."),
            adr("proposed", "Tokens."),
            plain,
            None,
        ),
        (
            adr("accepted", "Cookies."),
            adr("accepted", "Tokens."),
            explained,
            Some(Code::AdrFrozen),
        ),
        (
            adr("accepted", "Cookies."),
            adr("proposed", "Cookies."),
            plain,
            Some(Code::AdrFrozen),
        ),
        (
            adr("accepted", "Cookies."),
            adr("deprecated", "Cookies."),
            plain,
            None,
        ),
    ];
    for (row, (before, after, intent, expected)) in rows.into_iter().enumerate() {
        assert_eq!(
            verdicts(before, after, intent),
            [expected, expected],
            "row {row}"
        );
    }
}

#[test]
fn a_new_change_keeps_the_newest_rules_in_an_old_workspace() {
    let body = "## Acceptance Criteria (the what)\n\n- [ ] Works\n";
    let change = Change {
        before: Some(ticket("in-progress", "", body)),
        after: Some(ticket("done", "", body)),
    };
    let broken = judge_new(&change, Intent::default(), Version::Format1, &Empty).unwrap();
    assert_eq!(broken[0].code, Code::IncompleteCriteria);
}

#[test]
fn a_merge_is_judged_by_version_too() {
    let refused = Some(Code::IncompleteCriteria);
    for (title, expected) in [
        ("Acceptance Criteria", [refused, refused]),
        ("✅ Acceptance Criteria", [None, refused]),
    ] {
        let met = format!("## {title}\n\n- [x] Works\n");
        let grown = format!("{met}- [ ] Is fast\n");
        let parents = [ticket("done", "", &met), ticket("in-progress", "", &grown)];
        let found = [Version::Format1, Version::Format2].map(|version| {
            let broken = judge_merge(&parents, Some(&ticket("done", "", &grown)), version);
            broken.first().map(|error| error.code)
        });
        assert_eq!(found, expected, "{title}");
    }
}
