//! Several ids to a command that takes one.

use super::describing::ticket_row;
use super::input::text;
use super::output::{Output, Reply};
use super::style::table;
use crate::error::{Code, Error, Result};
use crate::format::ShortId;
use crate::format::markdown::text::counted;
use crate::ops::{self, Triage};
use crate::service::Service;

pub enum Named {
    One(String),
    Several(Vec<String>),
}

fn split(words: &str) -> impl Iterator<Item = &str> {
    words
        .split(|c: char| c == ',' || c.is_whitespace())
        .filter(|word| !word.is_empty())
}

/// A line may be a row of `list`, of which only the first word is an id.
fn on_stdin() -> Result<Vec<String>> {
    let lines = text("-").map_err(|cause| Error::new(Code::Usage, format!("{cause}."), ""))?;
    let mut ids = Vec::new();
    for line in lines.lines() {
        let is_list = split(line).all(|word| ShortId::parse(word).is_some());
        ids.extend(
            split(line)
                .take(if is_list { usize::MAX } else { 1 })
                .map(str::to_owned),
        );
    }
    Ok(ids)
}

impl Named {
    /// Ids may be joined by commas, and `-` stands for those on stdin.
    pub fn by(mut words: Vec<String>) -> Result<Self> {
        if words.len() == 1 && words[0] != "-" && !words[0].contains(',') {
            return Ok(Self::One(words.remove(0)));
        }
        let mut ids = Vec::new();
        for word in words {
            match word.as_str() {
                "-" => ids.extend(on_stdin()?),
                word => ids.extend(split(word).map(str::to_owned)),
            }
        }
        Ok(Self::Several(ids))
    }
}

pub fn takes_one_id(option: &str) -> Error {
    Error::new(
        Code::Usage,
        format!("--{option} goes with one id."),
        "Give one, or leave the option out.",
    )
}

/// For an option that is about one ticket.
pub fn ensure_absent<T>(option: &Option<T>, name: &str) -> Result<()> {
    match option {
        Some(_) => Err(takes_one_id(name)),
        None => Ok(()),
    }
}

pub fn run(service: &Service, out: &Output, triage: Triage) -> Result<Reply> {
    let triaged: ops::Triaged = service.call(triage)?;
    let remark = format!("Changed {}.", counted(triaged.changed_count, "ticket"));
    let reply = out.reply(&triaged, || table(triaged.tickets.iter().map(ticket_row)))?;
    Ok(reply.remark(Some(remark)))
}
