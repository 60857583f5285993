//! The kinds of section and of step that a document may have.

pub const TRIGGERS: [&str; 4] = ["on_commit", "on_file_change", "daily", "on_ticket"];
pub(super) const HOOKS: [&str; 3] = ["on_done", "on_success", "on_failure"];
const OTHER_KINDS: [&str; 5] = ["goal", "memory", "tasks", "workflow", "task"];

/// What a step can be, the parameters of which it needs one, and its others.
pub(super) const STEPS: [(&str, &[&str], &[&str]); 11] = [
    ("print", &[], &["text", "run"]),
    ("shell", &["run"], &[]),
    ("bash", &["run"], &[]),
    ("python", &["run"], &[]),
    ("node", &["run"], &[]),
    ("ruby", &["run"], &[]),
    ("task", &["shell", "bash", "python", "node", "ruby"], &[]),
    ("http", &["url"], &["method", "body", "content_type"]),
    ("write", &["path"], &["content", "text"]),
    ("read", &["path"], &[]),
    ("llm", &["prompt"], &["model", "max_tokens"]),
];
/// Any step may have these.
pub const CONTROLS: [&str; 3] = ["if", "timeout", "save"];

pub(super) fn is_step_name(name: &str) -> bool {
    STEPS
        .iter()
        .any(|(known, ..)| known.eq_ignore_ascii_case(name))
}

pub(super) fn is_known(kind: &str) -> bool {
    OTHER_KINDS
        .iter()
        .chain(&HOOKS)
        .chain(&TRIGGERS)
        .any(|known| *known == kind)
}
