//! Ids such as `TICKET-042` and `TICKET-042-k3xq`, and the short forms that people type.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, TicketHint};

/// What an id names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Ticket,
    Epic,
    Adr,
}

impl std::str::FromStr for Kind {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self, Error> {
        let unknown = || {
            Error::new(
                Code::InvalidOption,
                format!("'{typed}' is not a kind"),
                "Use one of: ticket, epic, adr.",
            )
        };
        Self::ALL
            .into_iter()
            .find(|kind| kind.prefix().eq_ignore_ascii_case(typed))
            .ok_or_else(unknown)
    }
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Ticket, Self::Epic, Self::Adr];

    pub fn prefix(self) -> &'static str {
        match self {
            Self::Ticket => "TICKET",
            Self::Epic => "EPIC",
            Self::Adr => "ADR",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Ticket => "Ticket",
            Self::Epic => "Epic",
            Self::Adr => "ADR",
        }
    }

    /// The error for a name that no entity of this kind has.
    pub fn not_found(self, name: &str) -> Error {
        let message = format!("{} '{name}' not found.", self.noun());
        Error::new(
            Code::NotFound,
            message,
            TicketHint::List {
                noun: self.noun().to_owned(),
            },
        )
        .with("kind", self)
    }
}

/// The permanent name of a ticket, epic or ADR.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
pub struct Id {
    pub(crate) kind: Kind,
    pub(crate) number: u32,
    pub(crate) suffix: Option<Suffix>,
}

/// Four base-36 digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Suffix(u32);

const SUFFIXES: u32 = 36_u32.pow(4);

impl Suffix {
    fn parse(text: &str) -> Option<Self> {
        let fits = text.len() == 4 && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !fits {
            return None;
        }
        u32::from_str_radix(text, 36).ok().map(Self)
    }
}

impl Id {
    pub(crate) fn new(kind: Kind, number: u32) -> Self {
        Self {
            kind,
            number,
            suffix: None,
        }
    }

    /// The error for an operation that needs another kind.
    pub(crate) fn is_not(self, wanted: Kind) -> Error {
        let hint = TicketHint::DescribeOtherKind {
            id: self.into(),
            wanted: wanted.noun().to_owned(),
        };
        wanted.not_found(&self.to_string()).with_hint(hint)
    }

    /// Refuses a number too long to be read back.
    pub(crate) fn checked(self) -> Result<Self, Error> {
        if self.number >= 1_000_000_000 {
            return Err(Error::new(
                Code::InvalidOption,
                "Numbers end at 999,999,999.",
                "Begin a new workspace.",
            ));
        }
        Ok(self)
    }

    /// With a suffix drawn from `random`. It starts with a letter, so that alone it never reads as
    /// a number.
    pub(crate) fn suffixed(self, random: u32) -> Self {
        let first_letter = 10 * SUFFIXES / 36;
        Self {
            suffix: Some(Suffix(first_letter + random % (SUFFIXES - first_letter))),
            ..self
        }
    }

    /// One integer that sorts as ids do.
    pub(crate) fn packed(self) -> i64 {
        let suffix = self.suffix.map_or(0, |suffix| suffix.0 + 1);
        (self.kind as i64) << 53 | i64::from(self.number) << 21 | i64::from(suffix)
    }

    pub(crate) fn unpacked(packed: i64) -> Self {
        Self {
            kind: Kind::ALL[(packed >> 53) as usize % Kind::ALL.len()],
            number: (packed >> 21) as u32,
            suffix: (packed as u32 & 0x1f_ffff).checked_sub(1).map(Suffix),
        }
    }

    /// A full id, in any letter case and with any zero padding.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let short = ShortId::parse(text)?;
        Some(Self {
            kind: short.kind?,
            number: short.number?,
            suffix: short.suffix,
        })
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let error = || {
            Error::new(
                Code::InvalidOption,
                format!("'{text}' is not an id"),
                "Write it as TICKET-042.",
            )
        };
        Self::parse(text).ok_or_else(error)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:03}", self.kind.prefix(), self.number)?;
        let Some(Suffix(suffix)) = self.suffix else {
            return Ok(());
        };
        let digits = (0..4)
            .rev()
            .filter_map(|place| char::from_digit(suffix / 36_u32.pow(place) % 36, 36));
        write!(f, "-{}", digits.collect::<String>())
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

stored_as_text!(Id);

/// Any part of an id: `42`, `#42`, `ticket-42`, `42-k3xq` or `k3xq`.
#[derive(Clone, Copy, Debug)]
pub struct ShortId {
    pub kind: Option<Kind>,
    pub number: Option<u32>,
    pub suffix: Option<Suffix>,
}

impl ShortId {
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim().trim_start_matches('#').split('-').peekable();
        let first = *parts.peek()?;
        let kind = Kind::ALL
            .into_iter()
            .find(|kind| kind.prefix().eq_ignore_ascii_case(first));
        if kind.is_some() {
            parts.next();
        }
        let is_number = |part: &&str| {
            (1..=9).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
        };
        let number = parts
            .next_if(is_number)
            .and_then(|digits| digits.parse().ok());
        let suffix = match parts.next() {
            Some(part) => Some(Suffix::parse(part)?),
            None => None,
        };
        if parts.next().is_some() || (number.is_none() && suffix.is_none()) {
            return None;
        }
        Some(Self {
            kind,
            number,
            suffix,
        })
    }

    pub fn matches(&self, id: Id) -> bool {
        self.kind.is_none_or(|kind| kind == id.kind)
            && self.number.is_none_or(|number| number == id.number)
            && self.suffix.is_none_or(|suffix| Some(suffix) == id.suffix)
    }
}
