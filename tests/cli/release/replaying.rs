//! Today's build is given each recorded transcript, and must answer at least what the release did.

use super::comparing::shortfalls;
use super::player::Player;
use super::{assert_none, recorded_calls, sandbox};

/// The wrong results of the release that have been corrected, each with its transcript. All are held to be so.
///
/// It did not count the criteria under a decorated heading.
const CORRECTIONS: &[(&str, &str)] = &[
    (
        "stored-reading",
        r#"answer.tickets[17].acceptance_criteria was [], and is [{"text":"Left open","done":false}]"#,
    ),
    (
        "stored-reading",
        r#"answer.tickets[18].acceptance_criteria was [], and is [{"text":"Left open","done":false}]"#,
    ),
    (
        "stored-reading",
        "answer.tickets[17].criteria_total was 0, and is 1",
    ),
    (
        "stored-reading",
        "answer.tickets[18].criteria_total was 0, and is 1",
    ),
    (
        "stored-reading",
        r#"answer.tickets[17].other_sections was [{"title":"Acceptance Criteria (the what)","text":"- [ ] Left open"}], and is []"#,
    ),
    (
        "stored-reading",
        r#"answer.tickets[18].other_sections was [{"title":"✅ Acceptance Criteria","text":"- [ ] Left open"}], and is []"#,
    ),
];

/// A place in a file that has gained a key: a ticket that is made during a claim has `discovered_from`.
const MOVED_LINES: &[(&str, &str)] = &[("running", "answer.would_run[1].line was 25, and is 26")];

fn replay(transcript: &str) {
    let mut player = Player::new(sandbox(), transcript);
    let mut problems = Vec::new();
    let mut corrections = Vec::from_iter(
        CORRECTIONS
            .iter()
            .chain(MOVED_LINES)
            .filter(|(of, _)| *of == transcript),
    );
    for recorded in recorded_calls(transcript) {
        let ours = player.play(&recorded.line);
        if ours.code != recorded.code {
            let line = &recorded.line;
            problems.push(format!(
                "{line}\n    gave {}, and gives {}: {}",
                recorded.code, ours.code, ours.answer
            ));
            // What follows would start from another state, and only bury this.
            break;
        }
        let promised = player.mask.apply(&recorded.answer);
        for shortfall in shortfalls("answer", &promised, &ours.answer) {
            match corrections
                .iter()
                .position(|(_, corrected)| *corrected == shortfall)
            {
                Some(place) => _ = corrections.remove(place),
                None => problems.push(format!("{}\n    {shortfall}", recorded.line)),
            }
        }
    }
    problems.extend(
        corrections
            .iter()
            .map(|(_, correction)| format!("no longer so: {correction}")),
    );
    assert_none(&problems);
}

#[test]
fn the_commands_for_tickets_answer_as_they_did() {
    replay("tickets");
}

#[test]
fn the_commands_that_read_answer_as_they_did() {
    replay("reading");
}

#[test]
fn the_commands_for_sharing_and_setting_up_answer_as_they_did() {
    replay("sharing");
}

#[test]
fn the_commands_for_runs_answer_as_they_did() {
    replay("running");
}

#[test]
fn the_commands_for_documents_answer_as_they_did() {
    replay("documents");
}

#[test]
fn the_mcp_server_answers_as_it_did() {
    replay("mcp");
}

#[test]
fn the_web_routes_answer_as_they_did() {
    replay("web");
}

#[test]
fn what_the_release_stored_reads_whole_and_verifies() {
    replay("stored-reading");
}

#[test]
fn work_goes_on_in_the_stored_workspace_under_its_old_hooks() {
    replay("stored-writing");
}

#[test]
fn the_stored_runs_approvals_and_triggers_go_on_and_repeat_nothing() {
    replay("stored-runs");
}
