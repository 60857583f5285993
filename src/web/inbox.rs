//! What waits for a person, ready to be drawn.

use serde_json::{Value, json};

use super::prose::prose;
use crate::error::Result;
use crate::format::Id;
use crate::format::markdown::yaml;
use crate::ops::{self, Choice};
use crate::rules::merge::Field;
use crate::run::engine::{Environment, trust};
use crate::run::people;
use crate::service::Service;
use crate::wording::{self, Reader};
use crate::workspace::Workspace;
use crate::workspace::sync::StoredClash;

/// The value that a clash gave way to. If it cannot be read, the clash is shown with a warning.
fn standing_value(workspace: &Workspace, clash: &StoredClash) -> String {
    let value = match Id::parse(&clash.id) {
        Some(id) => workspace
            .entities(&[id])
            .map(|found| clash.field().value_in(&found[0])),
        None => workspace.source(&clash.id).map(|(_, text)| text),
    };
    value.unwrap_or_else(|unreadable| {
        workspace.warn(unreadable);
        String::new()
    })
}

/// A key's value as the data that it is, a section as prose, and a whole file as it is written.
fn clash_value(clash: &StoredClash, value: &str) -> Value {
    let as_data = || {
        yaml::parse(&format!("value: {value}"))
            .ok()?
            .remove("value")
    };
    match clash.field() {
        Field::Key(_) => json!({"data": as_data().unwrap_or(value.into())}),
        Field::Section(_) | Field::Box(_) => json!({"prose": prose(value)}),
        Field::Status => json!({"data": value}),
        Field::Text => json!({"source": value}),
    }
}

fn clash_view(service: &Service, clash: &StoredClash) -> Value {
    let take = ops::Resolve {
        id: Some(clash.id.clone()),
        choice: Some(Choice::Take),
        field: Some(crate::format::layout::in_folder(&clash.path)),
        seen: None,
    };
    let refusal = service.workspace().dry_run(|| service.call(take)).err();
    let standing = standing_value(service.workspace(), clash);
    json!({
        "clash": clash, "standing": standing, "why_not_taken": refusal.map(|error| error.message),
        "values": [clash_value(clash, &standing), clash_value(clash, &clash.other)],
    })
}

pub fn inbox(service: &Service) -> Result<Value> {
    let workspace = service.workspace();
    // First, so that nothing on show is older than the commit that stands for it.
    let commit = workspace.session(|session| session.existing_tip())?;
    let on_branch = service.call(ops::ListWaiting {})?;
    let clashes = Vec::from_iter(
        on_branch
            .clashes
            .iter()
            .map(|clash| clash_view(service, clash)),
    );

    let env = Environment::of(workspace)?;
    let mut waiting = json!(people::inbox(&env));
    let runs = waiting.as_array_mut().into_iter().flatten();
    for need in runs.filter_map(|run| run["needs"].as_array_mut()).flatten() {
        if let Some(question) = need["request"]["prompt"].as_str() {
            need["request"]["prose"] = prose(question);
        }
    }
    let (mut recent, _) = people::runs(&env, 10);
    for run in &mut recent {
        run.word_summary(|summary, next_steps| {
            wording::with_next_steps(summary, next_steps, Reader::Shell)
        });
    }

    Ok(json!({
        "commit": commit.to_string(), "runs": waiting, "recent": recent, "clashes": clashes,
        "proposed": on_branch.proposed_adrs, "reviews": on_branch.reviews, "requests": on_branch.requests,
        "held": on_branch.held, "pull_requests": on_branch.pull_requests, "trusted": trust::list(&env)?,
        "warnings": workspace.take_warnings(),
    }))
}
