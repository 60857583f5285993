//! Finding what has happened. Each trigger has a mark of what it last saw, so nothing has to
//! listen.

use std::collections::BTreeMap;
use std::fs;

use super::source::Source;
use crate::error::Result;
use crate::format::xmd::{Section, Trigger};
use crate::git::git_in;
use crate::run::engine::git::answer;
use crate::run::engine::{Environment, trust};

/// How the commits that triggered runs make are marked in the reflog.
pub const REFLOG_MARK: &str = "runnrr trigger";

pub(super) type TriggerValues = BTreeMap<String, String>;

/// The files under the folder that git does not ignore, or outside a repository those that are not
/// hidden.
fn file_names(env: &Environment) -> Result<Vec<String>> {
    if env.top.is_some() {
        let listed = git_in(
            &env.directory,
            [
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
            ],
        )
        .text()?;
        return Ok(listed.split('\0').map(str::to_owned).collect());
    }

    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let entries = walkdir::WalkDir::new(&env.directory)
        .into_iter()
        .filter_entry(is_visible)
        .flatten();
    Ok(entries.map(|entry| env.shown(entry.path())).collect())
}

/// Changes when a file that matches does. The document itself does not count.
fn digest_files(
    env: &Environment,
    source: &Source,
    patterns: Option<globset::GlobSet>,
) -> Result<String> {
    let mut stamps = BTreeMap::new();
    for name in file_names(env)? {
        let path = env.directory.join(&name);
        let matches = patterns
            .as_ref()
            .is_none_or(|patterns| patterns.is_match(&name));
        if matches
            && *source != Source::File(path.clone())
            && let Ok(file) = fs::metadata(path)
            && file.is_file()
        {
            stamps.insert(name, (file.len(), file.modified().ok()));
        }
    }
    Ok(trust::digest(&format!("{stamps:?}")))
}

/// The latest day whose time has come.
fn day_due(time: jiff::civil::Time) -> String {
    let now = jiff::ZonedDateTime::now();
    let today = now.date();
    let day = if now.time() >= time {
        today
    } else {
        today.yesterday().unwrap_or(today)
    };
    day.to_string()
}

/// Whether only triggered runs have moved HEAD since it was at `last`.
fn is_from_triggers(env: &Environment, last: &str) -> Result<bool> {
    let reflog = git_in(&env.directory, ["reflog", "-n", "1000", "--format=%H %gs"]).text()?;
    let moves = Vec::from_iter(
        reflog
            .lines()
            .filter_map(|line| line.split_once(' '))
            .take_while(|(id, _)| *id != last),
    );
    Ok(!moves.is_empty() && moves.iter().all(|(_, why)| why.starts_with(REFLOG_MARK)))
}

/// A trigger's mark now, and what has happened since the last one.
pub(super) struct Polled {
    pub mark: String,
    pub events: Vec<TriggerValues>,
}

impl Polled {
    /// For a trigger with at most one event, whose `{{ trigger.KEY }}` is the mark.
    fn single(key: &str, mark: String, has_happened: bool) -> Self {
        let mut events = Vec::new();
        if has_happened {
            events.push(TriggerValues::from([(key.to_owned(), mark.clone())]));
        }
        Self { mark, events }
    }
}

pub(super) fn poll(
    env: &Environment,
    source: &Source,
    trigger: &Section,
    last: Option<&str>,
) -> Result<Polled> {
    let has_changed = |mark: &str| last.is_some_and(|last| last != mark);
    match trigger.trigger()? {
        Trigger::Commit => {
            let head = answer(git_in(
                env.worktree()?,
                ["rev-parse", "--quiet", "--verify", "HEAD"],
            ))?
            .unwrap_or_default();
            let has_happened = has_changed(&head)
                && (head.is_empty() || !is_from_triggers(env, last.unwrap_or_default())?);
            Ok(Polled::single("commit", head, has_happened))
        }
        Trigger::Files(patterns) => {
            let digest = digest_files(env, source, patterns)?;
            let has_happened = has_changed(&digest);
            Ok(Polled::single("digest", digest, has_happened))
        }
        Trigger::Daily(time) => {
            // Back in an earlier time zone, a day that has run is not due again.
            let day = day_due(time.unwrap_or_default()).max(last.unwrap_or_default().to_owned());
            let has_happened = has_changed(&day) || (last.is_none() && time.is_none());
            Ok(Polled::single("date", day, has_happened))
        }
        Trigger::Ticket(wanted) => {
            let (moves, tip) = env.workspace(|workspace| workspace.transitions_since(last))?;
            let mut events = Vec::new();
            for (id, from, to) in moves {
                if wanted.is_empty() || wanted.contains(&to) {
                    events.push(TriggerValues::from([
                        ("ticket".to_owned(), String::from(id)),
                        ("from".to_owned(), from.as_str().to_owned()),
                        ("status".to_owned(), to.as_str().to_owned()),
                    ]));
                }
            }
            Ok(Polled { mark: tip, events })
        }
    }
}
