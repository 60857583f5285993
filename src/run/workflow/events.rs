//! Finding what has happened. Each trigger has a mark of what it last saw, so nothing has to listen.

use std::collections::BTreeMap;
use std::fs::{self};

use super::source::Source;
use crate::error::Result;
use crate::format::Status;
use crate::format::xmd::{Section, Trigger};
use crate::git::git_in;
use crate::run::engine::Environment;
use crate::run::engine::git::answer;
use crate::run::engine::trust::{self};

/// How the commits that triggered runs make are marked in the reflog.
pub const REFLOG_MARK: &str = "runnrr trigger";

pub(super) type TriggerValues = BTreeMap<String, String>;

/// The files that match, with what changes when they do. Git's ignored files and the document itself do not count.
fn digest_files(env: &Environment, source: &Source, patterns: Option<globset::GlobSet>) -> Result<String> {
    let root = &env.directory;
    let names: Vec<String> = match &env.top {
        Some(_) => git_in(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
            .text()?
            .split('\0')
            .map(str::to_owned)
            .collect(),
        None => {
            let is_visible =
                |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
            let entries = walkdir::WalkDir::new(root).into_iter().filter_entry(is_visible).flatten();
            entries.map(|entry| env.shown(entry.path())).collect()
        }
    };
    let watched = names.into_iter().filter(|name| {
        patterns.as_ref().is_none_or(|it| it.is_match(name)) && *source != Source::File(root.join(name))
    });
    let stamp = |name: String| {
        fs::metadata(root.join(&name)).ok().filter(|it| it.is_file()).map(|it| (name, (it.len(), it.modified().ok())))
    };
    Ok(trust::digest(&format!("{:?}", BTreeMap::from_iter(watched.filter_map(stamp)))))
}

/// The latest day whose time has come.
fn day_due(time: jiff::civil::Time) -> String {
    let now = jiff::ZonedDateTime::now();
    if now.time() >= time { now.date() } else { now.date().yesterday().unwrap_or(now.date()) }.to_string()
}

/// Whether only triggered runs have moved HEAD since it was at `last`.
fn is_from_triggers(env: &Environment, last: &str) -> Result<bool> {
    let reflog = git_in(&env.directory, ["reflog", "-n", "1000", "--format=%H %gs"]).text()?;
    let moves =
        Vec::from_iter(reflog.lines().filter_map(|line| line.split_once(' ')).take_while(|(id, _)| *id != last));
    Ok(!moves.is_empty() && moves.iter().all(|(_, why)| why.starts_with(REFLOG_MARK)))
}

/// A trigger's mark now, and what has happened since the last one.
pub(super) fn poll(
    env: &Environment,
    source: &Source,
    trigger: &Section,
    last: Option<&str>,
) -> Result<(String, Vec<TriggerValues>)> {
    let (fact, has_changed) = (
        |key: &str, value: &str| (key.to_owned(), value.to_owned()),
        |mark: &str| last.is_some_and(|last| last != mark),
    );
    let (key, has_happened, mark) = match trigger.trigger()? {
        Trigger::Commit => {
            let head =
                answer(git_in(env.worktree()?, ["rev-parse", "--quiet", "--verify", "HEAD"]))?.unwrap_or_default();
            (
                "commit",
                has_changed(&head) && (head.is_empty() || !is_from_triggers(env, last.unwrap_or_default())?),
                head,
            )
        }
        Trigger::Files(patterns) => {
            digest_files(env, source, patterns).map(|mark| ("digest", has_changed(&mark), mark))?
        }
        Trigger::Daily(time) => {
            // Back in an earlier time zone, a day that has run is not due again.
            let day = day_due(time.unwrap_or_default()).max(last.unwrap_or_default().to_owned());
            ("date", has_changed(&day) || (last.is_none() && time.is_none()), day)
        }
        Trigger::Ticket(wanted) => {
            let (moves, tip) = env.workspace(|workspace| workspace.transitions_since(last))?;
            let moves = moves.into_iter().filter(|(.., to)| wanted.is_empty() || wanted.contains(to));
            let values = |(id, from, to): (_, Status, Status)| {
                [fact("ticket", &String::from(id)), fact("from", from.as_str()), fact("status", to.as_str())].into()
            };
            return Ok((tip, moves.map(values).collect()));
        }
    };
    Ok((mark.clone(), Vec::from_iter(has_happened.then(|| [fact(key, &mark)].into()))))
}
