//! `runnrr.yml`: the format version and the team's shared settings.

use super::{Policy, Span, digest, layout, tag};
use crate::error::{Code, Error, Result};
use crate::format::markdown::{self, Front};

/// The newest stored format that this build can write.
pub const FORMAT: u64 = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub format: u64,
    /// The lease of a claim that names none.
    pub lease: Option<Span>,
    /// How long a claim may go without a write before `status` points it out.
    pub idle_after: Span,
    /// Whether `sync` keeps a README.md on the branch, which shows the board.
    pub has_readme: bool,
    /// The tag that publishes a ticket on the forge.
    pub forge_tag: Option<String>,
    pub policy: Option<Policy>,
    /// Of the format and the policy's keys as they are written, so that a later release, which
    /// knows more keys, gives the same.
    pub policy_digest: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            format: 1,
            lease: None,
            idle_after: Span::hours(4),
            has_readme: false,
            forge_tag: None,
            policy: None,
            policy_digest: String::new(),
        }
    }
}

impl Settings {
    pub const NEW_FILE: &str = "format: 1\n\
        # lease: 2h        # a claim lapses after this long without a write by its holder\n\
        # idle_after: 4h   # `status` points out claims that have been quiet for this long\n";

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::parse_unlocated(bytes).map_err(|error| error.in_file(layout::SETTINGS))
    }

    fn parse_unlocated(bytes: &[u8]) -> Result<Self> {
        let front = Front::parse(
            markdown::decode(bytes)?
                .trim_start_matches('\u{feff}')
                .to_owned(),
        )?;
        let error = |key, problem: &str| {
            Error::unreadable(
                front.line_of(key).unwrap_or(1),
                format!("`{key}`: {problem}."),
            )
        };

        let format = match front.scalar("format").map(|text| text.parse()) {
            Some(Ok(format @ 1..)) => format,
            _ => return Err(error("format", "expected a version number, such as 1")),
        };
        if format > FORMAT {
            // A newer format may give the other keys new meanings.
            return Ok(Self {
                format,
                ..Self::default()
            });
        }

        let span = |key| {
            let parsed = front
                .scalar(key)
                .map(|text| text.parse::<Span>())
                .transpose();
            parsed.map_err(|cause| error(key, &cause.message).with_hint(cause.next_step()))
        };
        let idle_after = span("idle_after")?.unwrap_or(Self::default().idle_after);
        // In format 1 those keys had no meaning, and may be a team's own.
        let policy = if format >= Policy::FORMAT {
            Policy::read(&front)?
        } else {
            None
        };
        let mut written = vec![format.to_string()];
        for key in Policy::KEYS {
            written.extend(front.get(key).map(|value| format!("{key}: {value}")));
        }
        Ok(Self {
            format,
            policy,
            policy_digest: digest(written),
            has_readme: front
                .scalar("readme")
                .is_some_and(|value| value.eq_ignore_ascii_case("true")),
            forge_tag: front.scalar("forge_tag").map(|typed| tag(&typed)),
            lease: span("lease")?,
            idle_after,
        })
    }

    /// The policy, if it has `people`.
    pub fn signed_policy(&self) -> Option<&Policy> {
        self.policy.as_ref().filter(|policy| policy.has_people())
    }

    pub fn ensure_writable(&self) -> Result<()> {
        if self.format <= FORMAT {
            return Ok(());
        }
        let message = format!(
            "The workspace has format {}, and this git-runnrr writes none after format {FORMAT}.",
            self.format
        );
        Err(Error::new(
            Code::NewerFormat,
            message,
            "Upgrade git-runnrr. Reading still works.",
        ))
    }
}
