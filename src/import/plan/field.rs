//! The fields of a plan, and the ways to spell each.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Name,
    Title,
    Goal,
    Notes,
    Type,
    Priority,
    Status,
    Effort,
    Owner,
    Tags,
    Criteria,
    Tasks,
    Metrics,
    Blockers,
    Blocks,
}

/// Each field's spellings, the documented one first.
pub(super) const FIELDS: [(Field, &str); 15] = [
    (Field::Name, "name id key ref slug"),
    (Field::Title, "title summary"),
    (Field::Goal, "goal description body details goal_text"),
    (Field::Notes, "notes"),
    (Field::Type, "type"),
    (Field::Priority, "priority"),
    (Field::Status, "status"),
    (Field::Effort, "effort estimated_effort"),
    (Field::Owner, "owner assignee"),
    (Field::Tags, "tags labels"),
    (
        Field::Criteria,
        "criteria acceptance_criteria acceptance done_when definition_of_done",
    ),
    (Field::Tasks, "tasks subtasks steps"),
    (Field::Metrics, "metrics success_metrics"),
    (
        Field::Blockers,
        "blocked_by depends_on after dependencies deps depends needs requires prerequisites",
    ),
    (Field::Blocks, "blocks"),
];

/// `Depends on`, `depends_on` and `dependsOn` are one word.
pub(super) fn is_among(typed: &str, words: &str) -> bool {
    let letters = |word: &str| word.to_lowercase().replace([' ', '_', '-'], "");
    let typed = letters(typed);
    words.split(' ').any(|word| letters(word) == typed)
}

impl Field {
    pub(super) fn named(key: &str) -> Option<Self> {
        FIELDS
            .iter()
            .find(|(_, words)| is_among(key, words))
            .map(|(field, _)| *field)
    }
}
