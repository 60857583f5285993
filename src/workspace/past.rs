//! Looking at the workspace as it was.

use super::Workspace;
use super::handle::Past;
use super::session::is_workspace;
use crate::error::{Code, Error, Result};
use crate::format::{Span, Time};
use crate::git::ObjectId;

/// A date, or how long ago.
pub fn instant(typed: &str) -> Result<Time> {
    let words = typed.trim().to_lowercase();
    let length = match words.split_once(' ') {
        None if words == "yesterday" => "1d".to_owned(),
        Some(("a" | "an" | "last", rest)) => format!("1 {rest}"),
        _ => words.clone(),
    };
    let ago = Time::now().before(length.trim_end_matches("ago").trim());
    let hint =
        "Give a date such as 2026-03-01 or 2026-03-01T09:00Z, or a length of time such as 2d.";
    let unknown = || {
        Error::new(
            Code::InvalidOption,
            format!("'{typed}' is not a date."),
            hint,
        )
    };
    typed.parse().ok().or(ago).ok_or_else(unknown)
}

impl Workspace {
    /// From now on, reads answer as of a commit of the branch, the date of any other commit, or an
    /// [`instant`].
    pub fn look_back(&self, typed: &str) -> Result<()> {
        let tip = self.session(|session| session.existing_tip())?;
        // `365d` could also be the start of a commit's id.
        let is_span = typed.parse::<Span>().is_ok();
        let named = if !is_span && let Some(id) = self.store.resolve(typed)? {
            Some(self.store.commit(id)?)
        } else {
            None
        };

        let time = match named {
            Some(commit)
                if is_workspace(self.store.snapshot(commit.tree))?
                    && !self.store.merge_bases(commit.id, tip)?.is_empty() =>
            {
                self.past.set(Some(Past {
                    commit: commit.id,
                    time: Time::from_seconds(commit.seconds + 1).min(Time::now()),
                }));
                return Ok(());
            }
            Some(commit) => Time::from_seconds(commit.seconds),
            // A day alone means its end.
            None if typed.parse::<Time>().is_ok() && !typed.contains(':') => {
                instant(typed)?.plus(Span::seconds(86_399))
            }
            None => instant(typed).map_err(|error| Error {
                message: format!("'{typed}' is neither a commit nor a date."),
                ..error
            })?,
        };

        let commit = match self.tip_in_reflog(time) {
            Some(commit) => commit,
            None => self.first_parent_at(tip, time)?,
        };
        self.past.set(Some(Past {
            commit,
            time: time.min(Time::now()),
        }));
        Ok(())
    }

    /// What this clone had then, if its reflog goes back so far. After a sync, the first parents
    /// may be another clone's.
    fn tip_in_reflog(&self, time: Time) -> Option<ObjectId> {
        // Without a reflog, the caller goes by the dates of the commits.
        let log = self
            .store
            .git([
                "reflog",
                "show",
                "--date=unix",
                "--format=%H %gd",
                &self.store.branch_ref(),
                "--",
            ])
            .text()
            .ok()?;
        let entry = |line: &str| {
            let seconds = line
                .rsplit_once('{')?
                .1
                .trim_end_matches('}')
                .parse()
                .ok()?;
            if Time::from_seconds(seconds) > time {
                return None;
            }
            line.split(' ').next()?.parse().ok()
        };
        log.lines().find_map(entry)
    }

    fn first_parent_at(&self, tip: ObjectId, time: Time) -> Result<ObjectId> {
        let mut commit = self.store.commit(tip)?;
        while Time::from_seconds(commit.seconds) > time {
            let Some(parent) = commit.parents.first() else {
                let message = format!(
                    "The workspace's history here begins at {}.",
                    Time::from_seconds(commit.seconds)
                );
                return Err(Error::new(Code::NotFound, message, "Give a later time."));
            };
            commit = self.store.commit(*parent)?;
        }
        Ok(commit.id)
    }
}
