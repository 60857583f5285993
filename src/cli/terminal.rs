//! Git's settings for colour, the pager and advice.

use std::io::{IsTerminal, Write};
use std::process::Stdio;

use clap::ColorChoice;

use crate::git::Store;

/// The commands whose output can be long and is for reading.
const PAGED: [&str; 15] = [
    "review",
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
    let (columns, lines) = match terminal_size::terminal_size() {
        Some((width, height)) => (width.0.into(), height.0.into()),
        None => (100, usize::MAX),
    };
    match std::env::var("COLUMNS").unwrap_or_default().parse() {
        Ok(0) | Err(_) => (columns, lines),
        Ok(asked) => (asked, lines),
    }
}

/// `git --no-advice` arrives as `GIT_ADVICE=0`.
pub fn wants_advice() -> bool {
    !matches!(std::env::var("GIT_ADVICE").as_deref(), Ok("0" | "false"))
}

/// What `color.runnrr` says, or else `color.ui`.
fn configured_colour(store: &Store) -> ColorChoice {
    for key in ["color.runnrr", "color.ui"] {
        let Some(value) = store.config(key) else {
            continue;
        };
        return match value.to_lowercase().as_str() {
            "always" => ColorChoice::Always,
            "never" => ColorChoice::Never,
            _ if store.flag(key) == Some(false) => ColorChoice::Never,
            _ => ColorChoice::Auto,
        };
    }
    ColorChoice::Auto
}

fn automatic_colour(store: Option<&Store>, has_pager: bool) -> anstream::ColorChoice {
    let is_paged_by_git = is_set("GIT_PAGER_IN_USE");
    let is_pager_plain = store.is_some_and(|store| store.flag("color.pager") == Some(false));

    if (has_pager || is_paged_by_git) && is_pager_plain {
        anstream::ColorChoice::Never
    } else if is_paged_by_git && std::env::var("TERM").is_ok_and(|term| term != "dumb") {
        anstream::ColorChoice::Always
    } else {
        anstream::ColorChoice::Auto
    }
}

/// `--color` decides, then `NO_COLOR`, then `color.runnrr` and `color.ui`, and last whether this is
/// a terminal.
pub fn choose_colour(asked: Option<ColorChoice>, store: Option<&Store>, has_pager: bool) {
    let wanted = match asked {
        Some(asked) => asked,
        None if is_set("NO_COLOR") => ColorChoice::Never,
        None => store.map_or(ColorChoice::Auto, configured_colour),
    };
    let choice = match wanted {
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
        ColorChoice::Auto => automatic_colour(store, has_pager),
    };
    choice.write_global();
}

/// Git's pager, if this command's output goes to a terminal. With `pager.runnrr` on, git has
/// started it already.
pub fn pager(store: &Store, command: &str) -> Option<String> {
    if !PAGED.contains(&command)
        || !std::io::stdout().is_terminal()
        || store.flag("pager.runnrr") == Some(false)
    {
        return None;
    }
    let pager = store.git(["var", "GIT_PAGER"]).text().ok()?;
    if pager.is_empty() || pager == "cat" {
        None
    } else {
        Some(pager)
    }
}

/// Whether the pager showed the text. One that is not installed must not swallow it.
pub fn page(pager: &str, text: &str) -> bool {
    let mut command = std::process::Command::new("sh");
    command.args(["-c", pager]).stdin(Stdio::piped());
    // As git does, so that a short text is simply printed, in colour.
    for (variable, default) in [("LESS", "FRX"), ("LV", "-c")] {
        if std::env::var_os(variable).is_none() {
            command.env(variable, default);
        }
    }

    let Ok(mut child) = command.spawn() else {
        return false;
    };
    if let Some(mut input) = child.stdin.take() {
        // The reader may quit before the end.
        let _ = input.write_all(text.as_bytes());
    }

    // With these two, the shell says that it could not run the pager.
    child
        .wait()
        .is_ok_and(|status| !matches!(status.code(), Some(126 | 127)))
}
