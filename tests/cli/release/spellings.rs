//! Every command, alias, option, positional and possible value that the release's help showed is still understood.
//!
//! The parser is asked, and not today's help, so a spelling may be hidden or described anew.

use super::{assert_none, read_record, sandbox};
use crate::sandbox::Repo;

/// Between a command and its arguments, on a line of `spellings.txt`.
pub const SEPARATOR: &str = " | ";

/// `--help` is reached only if all before it parses, and then nothing is run.
pub fn is_understood(repo: &Repo, spelling: &str) -> bool {
    let words = spelling
        .split_whitespace()
        .filter(|word| *word != SEPARATOR.trim());
    let output = repo
        .command("git-runnrr")
        .args(words)
        .arg("--help")
        .output()
        .unwrap();
    output.status.success() && String::from_utf8_lossy(&output.stdout).contains("Usage:")
}

/// The lines of `spellings.txt` for a command and all below it, read from the help.
pub fn of_command(repo: &Repo, command: &str) -> Vec<String> {
    let help = repo.sh(&format!("git-runnrr {command} -h")).ok();
    let mut spellings = Vec::new();
    if command.is_empty() {
        for option in section(&help, "Global options:") {
            spellings.extend(
                of_option(option)
                    .iter()
                    .map(|words| format!("{SEPARATOR}{words}")),
            );
        }
    }

    let inner = section(&help, "Commands:");
    if inner.is_empty() {
        let mut arguments = of_positionals(&section(&help, "Arguments:"));
        arguments.extend(own_options(&help).into_iter().flat_map(of_option));
        spellings.extend(
            arguments
                .iter()
                .map(|words| format!("{command}{SEPARATOR}{words}")),
        );
    }
    for entry in inner {
        let name = entry.split(' ').next().unwrap();
        if name == "help" {
            continue;
        }
        spellings.extend(of_command(repo, format!("{command} {name}").trim()));
        for alias in [listed(entry, "[alias: "), listed(entry, "[aliases: ")].concat() {
            spellings.push(format!(
                "{}{SEPARATOR}",
                format!("{command} {alias}").trim()
            ));
        }
    }
    spellings
}

/// The entries below a heading.
fn section<'a>(help: &'a str, heading: &str) -> Vec<&'a str> {
    let below = help.lines().skip_while(|line| *line != heading).skip(1);
    below
        .take_while(|line| !line.is_empty())
        .map(str::trim)
        .collect()
}

/// Under whichever heading they stand.
fn own_options(help: &str) -> Vec<&str> {
    let global = section(help, "Global options:");
    let entries = help
        .lines()
        .filter(|line| line.starts_with(' '))
        .map(str::trim);
    entries
        .filter(|entry| entry.starts_with('-') && !global.contains(entry))
        .collect()
}

/// The words of a list such as `[possible values: a, b]`.
fn listed<'a>(entry: &'a str, opening: &str) -> Vec<&'a str> {
    let Some((_, rest)) = entry.split_once(opening) else {
        return Vec::new();
    };
    let (list, _) = rest.split_once(']').unwrap();
    list.split(", ").collect()
}

/// Each possible value, or else one that suits the placeholder.
fn values(entry: &str) -> Vec<&str> {
    let possible = listed(entry, "[possible values: ");
    if !possible.is_empty() {
        possible
    } else if entry.contains("<TIME>") || entry.contains("<AGE>") {
        vec!["1h"]
    } else if entry.contains("<NAME=VALUE>") {
        vec!["a=b"]
    } else {
        vec!["1"]
    }
}

/// All positionals together, once for each combination of their values. One that repeats is given twice.
fn of_positionals(entries: &[&str]) -> Vec<String> {
    let Some((last, others)) = entries.split_last() else {
        return vec![String::new()];
    };
    let placeholder = last.split(' ').next().unwrap();
    let times = if placeholder.ends_with("...") { 2 } else { 1 };
    let mut spellings = Vec::new();
    for before in of_positionals(others) {
        for value in values(last) {
            spellings.push(
                format!("{before} {}", vec![value; times].join(" "))
                    .trim()
                    .to_owned(),
            );
        }
    }
    spellings
}

/// Each name of an option such as `-n, --limit <LIMIT>`, with each value, and with none if it needs none.
fn of_option(entry: &str) -> Vec<String> {
    let form = entry.split("  ").next().unwrap();
    let takes_value = form.contains('<');
    let needs_value = takes_value && !form.contains('[');
    let joint = if form.contains("[=") { "=" } else { " " };

    let mut spellings = Vec::new();
    for name in form
        .split([' ', ',', '['])
        .filter(|word| word.starts_with('-'))
    {
        if ["-h", "--help", "-V", "--version"].contains(&name) {
            continue;
        }
        if !needs_value {
            spellings.push(name.to_owned());
        }
        if takes_value {
            spellings.extend(
                values(entry)
                    .iter()
                    .map(|value| format!("{name}{joint}{value}")),
            );
        }
    }
    spellings
}

#[test]
fn every_spelling_is_still_understood() {
    let nowhere = sandbox().beside("empty");
    let spellings = read_record("spellings.txt");
    let lost = spellings
        .lines()
        .filter(|spelling| !is_understood(&nowhere, spelling));
    assert_none(&Vec::from_iter(lost.map(str::to_owned)));
}

#[test]
fn a_wrong_spelling_is_not_understood() {
    let nowhere = sandbox().beside("empty");
    assert!(!is_understood(&nowhere, "no-such-command | "));
    assert!(!is_understood(&nowhere, "list | --no-such-option"));
    assert!(!is_understood(&nowhere, "list | --ready 1"));
    assert!(!is_understood(&nowhere, "list | --limit"));
    assert!(!is_understood(&nowhere, "create | --goal"));
    assert!(!is_understood(&nowhere, "graph | --format no-such-format"));
    assert!(!is_understood(&nowhere, "describe | 1 1"));
}
