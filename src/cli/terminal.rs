//! Git's settings for colour, the pager and advice.

use std::io::{IsTerminal, Write};
use std::process::Stdio;

use clap::ColorChoice;

use crate::git::Store;

/// The commands whose output can be long and is for reading.
const PAGED: [&str; 14] = [
    "graph",
    "report",
    "list",
    "describe",
    "search",
    "history",
    "diff",
    "context",
    "exec",
    "why",
    "adr list",
    "adr describe",
    "epic list",
    "epic describe",
];

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// Columns and lines. `COLUMNS` decides, as it does for git.
pub fn size() -> (usize, usize) {
    let (columns, lines) =
        terminal_size::terminal_size().map_or((100, usize::MAX), |(width, height)| (width.0.into(), height.0.into()));
    (std::env::var("COLUMNS").ok().and_then(|set| set.parse().ok()).filter(|set| *set > 0).unwrap_or(columns), lines)
}

/// `git --no-advice` arrives as `GIT_ADVICE=0`.
pub fn wants_advice() -> bool {
    !matches!(std::env::var("GIT_ADVICE").as_deref(), Ok("0" | "false"))
}

/// `--color` decides, then `NO_COLOR`, then `color.runnrr` and `color.ui`, and last whether this is a terminal.
pub fn choose_colour(asked: Option<ColorChoice>, store: Option<&Store>, has_pager: bool) {
    let configured = || {
        let (store, key) = store.and_then(|store| {
            Some((store, ["color.runnrr", "color.ui"].into_iter().find(|key| store.config(key).is_some())?))
        })?;
        match store.config(key)?.to_lowercase().as_str() {
            "always" => Some(ColorChoice::Always),
            word => (word == "never" || store.flag(key) == Some(false)).then_some(ColorChoice::Never),
        }
    };
    let choice = asked.or(is_set("NO_COLOR").then_some(ColorChoice::Never)).or_else(configured);
    let is_paged_by_git = is_set("GIT_PAGER_IN_USE");
    let is_pager_plain = store.and_then(|store| store.flag("color.pager")) == Some(false);
    let choice = match choice.unwrap_or_default() {
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
        ColorChoice::Auto if (has_pager || is_paged_by_git) && is_pager_plain => anstream::ColorChoice::Never,
        ColorChoice::Auto if is_paged_by_git && std::env::var("TERM").is_ok_and(|term| term != "dumb") => {
            anstream::ColorChoice::Always
        }
        ColorChoice::Auto => anstream::ColorChoice::Auto,
    };
    choice.write_global();
}

/// Git's pager, if this command's output goes to a terminal. With `pager.runnrr` on, git has started it already.
pub fn pager(store: &Store, command: &str) -> Option<String> {
    if !PAGED.contains(&command) || !std::io::stdout().is_terminal() || store.flag("pager.runnrr") == Some(false) {
        return None;
    }
    store.git(["var", "GIT_PAGER"]).text().ok().filter(|pager| !["", "cat"].contains(&pager.as_str()))
}

/// Whether the pager showed the text. One that is not installed must not swallow it.
pub fn page(pager: &str, text: &str) -> bool {
    let mut command = std::process::Command::new("sh");
    command.args(["-c", pager]).stdin(Stdio::piped());
    // As git does, so that a short text is simply printed, in colour.
    command.envs([("LESS", "FRX"), ("LV", "-c")].into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
    let Ok(mut child) = command.spawn() else { return false };
    // The reader may quit before the end.
    let _ = child.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
    child.wait().is_ok_and(|status| !matches!(status.code(), Some(126 | 127)))
}
