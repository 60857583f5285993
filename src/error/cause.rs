//! An error: its cause, its place and its details.

use std::fmt;
use std::path::Path;

use anyhow::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::{Hint, StorageHint};

/// What every operation returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something was refused or failed. The JSON spelling is the name in `SCREAMING_SNAKE_CASE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
#[allow(missing_docs, reason = "docs/using.md has the table, by these names")]
pub enum Code {
    NotFound,
    AmbiguousId,
    NothingReady,
    InvalidOption,
    InvalidLink,
    InvalidTransition,
    IncompleteCriteria,
    DroppedCriteria,
    ReasonRequired,
    Blocked,
    DependencyCycle,
    AdrFrozen,
    LogRewritten,
    Deleted,
    DuplicateId,
    AlreadyClaimed,
    ClaimLapsed,
    Unproven,
    ApprovalRequired,
    InputRequired,
    Interrupted,
    Denied,
    Cancelled,
    TaskFailed,
    NoWorker,
    Unreadable,
    EditConflict,
    RuleBroken,
    NoRepository,
    NoWorkspace,
    NoIdentity,
    NewerFormat,
    BranchCheckedOut,
    Busy,
    NoRemote,
    RemoteUnreachable,
    PushRefused,
    RemoteDiverged,
    Unhealthy,
    Usage,
    /// Not a failure: something the caller should know.
    Notice,
    Index,
    Git,
    Io,
    Uncommitted,
    NotLanded,
    TargetBroken,
    Unsigned,
    LimitReached,
    Stopped,
}

impl Code {
    /// Whether a run has stopped until a person acts.
    pub(crate) fn waits_for_a_person(self) -> bool {
        matches!(
            self,
            Self::ApprovalRequired | Self::InputRequired | Self::Interrupted
        )
    }
}

/// A refusal or failure: what happened, where, and what to try next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Error {
    /// The kind of cause. A later release may add kinds.
    #[schemars(with = "String")]
    pub code: Code,
    /// The cause, as a sentence.
    pub message: String,
    /// What to try next.
    pub hint: String,
    /// The file concerned, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The line in that file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// A hint that a door has yet to word. `hint` is empty until then.
    #[serde(
        default,
        rename = "unworded_hint",
        skip_serializing_if = "Option::is_none",
        deserialize_with = "known_hint"
    )]
    #[schemars(skip)]
    pub(crate) unworded: Option<Box<Hint>>,
    #[serde(flatten)]
    pub(crate) details: Box<Map<String, Value>>,
}

/// A checkpoint must open even if it holds a hint that this build does not know.
fn known_hint<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<Hint>>, D::Error> {
    let stored = Value::deserialize(deserializer)?;
    Ok(Box::<Hint>::deserialize(stored).ok())
}

impl Error {
    /// The JSON key of a hint that is not worded yet. No door lets it through.
    pub(crate) const NEXT_STEP_KEY: &str = "unworded_hint";

    pub(crate) fn new(code: Code, message: impl Into<String>, hint: impl Into<Hint>) -> Self {
        let error = Self {
            code,
            message: message.into(),
            hint: String::new(),
            path: None,
            line: None,
            unworded: None,
            details: Box::default(),
        };
        error.with_hint(hint)
    }

    /// Not a failure: something that the caller should know.
    pub(crate) fn notice(message: impl Into<String>, hint: impl Into<Hint>) -> Self {
        Self::new(Code::Notice, message, hint)
    }

    pub(crate) fn unreadable(line: usize, message: impl Into<String>) -> Self {
        Self::new(Code::Unreadable, message, "Correct the file.").on_line(line)
    }

    pub(crate) fn io(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(
            Code::Io,
            format!("{}: {cause}", path.display()),
            StorageHint::CheckPath,
        )
    }

    pub(crate) fn git(cause: impl fmt::Display) -> Self {
        Self::new(
            Code::Git,
            format!("{cause:#}"),
            StorageHint::CheckRepository,
        )
    }

    pub(crate) fn in_file(mut self, path: impl Into<String>) -> Self {
        self.path = Some(path.into());
        self
    }

    pub(crate) fn on_line(mut self, line: usize) -> Self {
        self.line = Some(line);
        self
    }

    /// The hint as data. Below the doors, this stands in for the field `hint`.
    pub(crate) fn next_step(&self) -> Hint {
        match &self.unworded {
            Some(hint) => Hint::clone(hint),
            None => Hint::Plain(self.hint.clone()),
        }
    }

    pub(crate) fn with_hint(self, hint: impl Into<Hint>) -> Self {
        match hint.into() {
            Hint::Plain(hint) => Self {
                hint,
                unworded: None,
                ..self
            },
            hint => Self {
                hint: String::new(),
                unworded: Some(Box::new(hint)),
                ..self
            },
        }
    }

    /// Puts another hint ahead of its own.
    pub(crate) fn with_hint_first(self, first: impl Into<Hint>) -> Self {
        let own = self.next_step();
        self.with_hint(first.into().and(own))
    }

    pub(crate) fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.details.insert(key.into(), serde_json::json!(value));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{path}:{line}: {}", self.message),
            (Some(path), None) => write!(f, "{path}: {}", self.message),
            _ => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

/// For a failure of the machine that needs no cause of its own: anyhow carries what was being done.
impl From<anyhow::Error> for Error {
    fn from(cause: anyhow::Error) -> Self {
        Self::new(Code::Io, format!("{cause:#}"), StorageHint::CheckPath)
    }
}

/// Names the path in an I/O error.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;

    /// `None` if there is no such file.
    fn unless_missing(self, path: &Path) -> Result<Option<T>>;
}

impl<T> AtPath<T> for std::io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        Ok(self.with_context(|| path.display().to_string())?)
    }

    fn unless_missing(self, path: &Path) -> Result<Option<T>> {
        match self {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(None),
            other => other.at(path).map(Some),
        }
    }
}
