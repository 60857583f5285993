//! Instants and lengths of time, as they are stored and as people type them.

use std::fmt;
use std::str::FromStr;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, SpanRelativeTo, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error};

/// An instant, to the microsecond.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(into = "String", try_from = "String")]
pub struct Time(i64);

impl Time {
    pub fn now() -> Self {
        Self(Timestamp::now().as_microsecond())
    }

    /// The local day, which is the one that people expect on a decision.
    pub fn local_day(self) -> String {
        jiff::tz::TimeZone::system()
            .to_datetime(self.timestamp())
            .date()
            .to_string()
    }

    pub fn from_micros(micros: i64) -> Self {
        Self(micros.clamp(
            Timestamp::MIN.as_microsecond(),
            Timestamp::MAX.as_microsecond(),
        ))
    }

    pub fn from_seconds(seconds: i64) -> Self {
        Self::from_micros(seconds.saturating_mul(1_000_000))
    }

    pub fn micros(self) -> i64 {
        self.0
    }

    /// Without the fraction of a second.
    pub fn whole(self) -> Self {
        Self::from_seconds(self.0.div_euclid(1_000_000))
    }

    /// The next instant that can be told from this one.
    pub fn tick(self) -> Self {
        Self::from_micros(self.0 + 1)
    }

    pub fn plus(self, span: Span) -> Self {
        Self::from_micros(self.0.saturating_add(span.0))
    }

    /// `length` is such as `2d` or `1 month`, which goes by the calendar.
    pub(crate) fn before(self, length: &str) -> Option<Self> {
        let span = length
            .parse::<jiff::Span>()
            .ok()
            .filter(|span| span.is_positive())?;
        let then = Offset::UTC
            .to_datetime(self.timestamp())
            .checked_sub(span)
            .ok()?;
        Some(Self(Offset::UTC.to_timestamp(then).ok()?.as_microsecond()))
    }

    pub fn minus(self, span: Span) -> Self {
        Self::from_micros(self.0.saturating_sub(span.0))
    }

    pub fn since(self, earlier: Self) -> Span {
        Span(self.0 - earlier.0)
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_microsecond(self.0).unwrap_or_default()
    }

    /// Always with six decimals, as in a log entry.
    pub fn precise(self) -> String {
        format!("{:.6}", self.timestamp())
    }

    /// The day that was typed, whatever time of day and zone follow it.
    pub fn day_of(typed: &str) -> Result<String, Error> {
        typed.parse::<Self>()?;
        let date = typed
            .trim()
            .split(['T', 't', ' '])
            .next()
            .unwrap_or_default();
        date.parse().map(Self::day)
    }

    /// The day in UTC.
    pub fn day(self) -> String {
        Offset::UTC.to_datetime(self.timestamp()).date().to_string()
    }
}

impl FromStr for Time {
    type Err = Error;

    /// A time with no zone is UTC. Only year-first dates are read: `01/02/2026` could be either
    /// month.
    fn from_str(typed: &str) -> Result<Self, Error> {
        let trimmed = typed.trim().trim_end_matches("UTC").trim_end();
        let (date, clock) = trimmed
            .split_once(['T', 't', ' '])
            .unwrap_or((trimmed, "00:00"));
        let parts: Vec<_> = date
            .split(['-', '/', '.'])
            .map(|part| format!("{part:0>2}"))
            .collect();
        let padding = if clock.find(':') == Some(1) { "0" } else { "" };
        let iso = format!("{}T{padding}{}", parts.join("-"), clock.replace(' ', ""));
        let zoneless = || Offset::UTC.to_timestamp(iso.parse::<DateTime>().ok()?).ok();
        let parsed = iso.parse::<Timestamp>().ok().or_else(zoneless);
        parsed
            .map(|instant| Self(instant.as_microsecond()))
            .ok_or_else(|| {
                let hint = "Give a day that exists, with the year first, as in 2026-03-01 or 2026-03-01T09:00:00Z.";
                Error::new(
                    Code::InvalidOption,
                    format!("'{typed}' is not a date"),
                    hint,
                )
            })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 % 1_000_000 == 0 {
            write!(f, "{}", self.timestamp())
        } else {
            f.write_str(&self.precise())
        }
    }
}

/// A length of time, such as `90s`, `2h` or `1d`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(into = "String", try_from = "String")]
pub struct Span(i64);

impl Span {
    pub const fn hours(hours: i64) -> Self {
        Self(hours * 3_600_000_000)
    }

    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds * 1_000_000)
    }

    pub fn duration(self) -> std::time::Duration {
        std::time::Duration::from_micros(self.0.max(0) as u64)
    }

    /// In the largest unit that fits, for people.
    pub fn rounded(self) -> String {
        let seconds = self.0.max(0) / 1_000_000;
        let (size, unit) = [(86_400, 'd'), (3600, 'h'), (60, 'm')]
            .into_iter()
            .find(|(size, _)| seconds >= *size)
            .unwrap_or((1, 's'));
        format!("{}{unit}", seconds / size)
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self, Error> {
        let span = typed.trim().to_ascii_lowercase().parse::<jiff::Span>().ok();
        let duration =
            span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        let micros = duration.and_then(|duration| i64::try_from(duration.as_micros()).ok());
        micros
            .filter(|micros| *micros > 0)
            .map(Self)
            .ok_or_else(|| {
                Error::new(
                    Code::InvalidOption,
                    format!("'{typed}' is not a length of time"),
                    "Write it as 90s, 30m, 2h or 1d.",
                )
            })
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", SignedDuration::from_micros(self.0))
    }
}

stored_as_text!(Time, Span);
