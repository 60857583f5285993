//! Help, man pages and the command reference, all from the clap definitions and `examples.txt`.

use clap::{Arg, Command};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::help_groups::{groups, with_groups};

/// One story, in order, so that a test can run it.
const EXAMPLES: &str = include_str!("examples.txt");

/// The examples of a command such as `adr create`, or of all below one such as `adr`.
fn examples(name: &str) -> Vec<String> {
    let with_arguments = format!("{name} ");
    let own = EXAMPLES
        .lines()
        .filter(|line| *line == name || line.starts_with(&with_arguments));
    own.map(|line| format!("git runnrr {line}")).collect()
}

/// Such as `adr create`. The root's is empty.
fn full_name(parent: &str, command: &Command) -> String {
    format!("{parent} {}", command.get_name())
        .trim_start()
        .to_owned()
}

fn with_examples(command: Command, name: &str) -> Command {
    command.mut_subcommands(|inner| {
        let name = full_name(name, &inner);
        let inner = with_examples(inner, &name);

        let lines = examples(&name);
        if lines.is_empty() {
            return inner;
        }
        inner.after_help(format!("Examples:\n  {}", lines.join("\n  ")))
    })
}

/// The root with its groups and examples. Only help needs them, so other commands do not pay for
/// them.
pub fn for_help(root: Command) -> Command {
    // Wrapped, an example could not be copied.
    with_groups(with_examples(root, "")).term_width(0)
}

/// Every visible command below this one, with its full name.
fn descendants<'a>(command: &'a Command, name: &str) -> Vec<(String, &'a Command)> {
    let mut found = Vec::new();
    for inner in command
        .get_subcommands()
        .filter(|inner| !inner.is_hide_set())
    {
        let name = full_name(name, inner);
        found.push((name.clone(), inner));
        found.extend(descendants(inner, &name));
    }
    found
}

/// Such as `git-runnrr-adr-create`.
fn page_name(name: &str) -> String {
    format!("git-runnrr {name}").trim_end().replace(' ', "-")
}

/// A command by itself, without the options that all have.
fn standalone(name: &str, command: &Command) -> Command {
    let mut command = command
        .clone()
        .display_name(page_name(name))
        .bin_name(format!("git runnrr {name}").trim_end().to_owned())
        .disable_help_subcommand(true)
        .disable_help_flag(!name.is_empty());
    command.build();
    command
}

pub struct ManPage {
    pub file_name: String,
    pub roff: String,
}

/// The main page's list of commands.
fn grouped_commands(root: &Command) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["SUBCOMMANDS"]);
    for group in groups(root) {
        roff.control("SS", [group.title]);
        for command in group.commands {
            roff.control("TP", []);
            roff.text([roman(format!("{}(1)", page_name(command.get_name())))]);
            roff.text([roman(
                command
                    .get_about()
                    .map(ToString::to_string)
                    .unwrap_or_default(),
            )]);
        }
    }
    roff
}

/// The sections that follow those which clap writes.
fn closing_sections(name: &str, command: &Command) -> Roff {
    let lines = match command.get_after_help() {
        Some(overview) => overview.to_string().lines().map(str::to_owned).collect(),
        None => examples(name),
    };

    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]);
    roff.control("nf", []);
    for line in lines {
        roff.text([roman(line)]);
    }
    roff.control("fi", []);

    if !name.is_empty() {
        roff.control("SH", ["SEE ALSO"]);
        roff.text([
            bold("git-runnrr"),
            roman("(1), for the options that all commands take"),
        ]);
    }
    roff
}

fn man_page(name: &str, command: &Command) -> std::io::Result<ManPage> {
    let command = standalone(name, command);
    let page = page_name(name);
    let man = Man::new(command.clone())
        .title(page.to_uppercase())
        .source("git-runnrr")
        .manual("git runnrr manual");

    let mut text = Vec::new();
    man.render_title(&mut text)?;
    man.render_name_section(&mut text)?;
    man.render_synopsis_section(&mut text)?;
    if command.get_long_about().is_some() {
        man.render_description_section(&mut text)?;
    }
    if command
        .get_arguments()
        .any(|argument| !argument.is_hide_set())
    {
        man.render_options_section(&mut text)?;
    }
    if name.is_empty() {
        grouped_commands(&command).to_writer(&mut text)?;
    } else if command.has_subcommands() {
        man.render_subcommands_section(&mut text)?;
    }
    closing_sections(name, &command).to_writer(&mut text)?;

    // Each section comes with the same two definitions, and a page needs them once.
    let preamble = Roff::new().render();
    let sections = String::from_utf8_lossy(&text).replace(&preamble, "");
    Ok(ManPage {
        file_name: format!("{page}.1"),
        roff: preamble + &sections,
    })
}

pub fn main_page(root: &Command) -> std::io::Result<ManPage> {
    man_page("", root)
}

/// The main page comes first.
pub fn man_pages(root: &Command) -> std::io::Result<Vec<ManPage>> {
    let mut pages = vec![main_page(root)?];
    for (name, command) in descendants(root, "") {
        pages.push(man_page(&name, command)?);
    }
    Ok(pages)
}

/// An argument's help, its choices and its default.
fn argument_notes(argument: &Arg) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(help) = argument.get_help() {
        notes.push(help.to_string());
    }
    if !argument.get_action().takes_values() {
        return notes;
    }

    let values = argument.get_possible_values();
    if !values.is_empty() {
        let names: Vec<_> = values.iter().map(|value| value.get_name()).collect();
        notes.push(format!("[{}]", names.join(", ")));
    }
    if let Some(default) = argument.get_default_values().first() {
        notes.push(format!("[default: {}]", default.display()));
    }
    notes
}

fn argument_list(command: &Command) -> String {
    let mut list = String::new();
    for argument in command.get_arguments() {
        let notes = argument_notes(argument);
        if argument.is_hide_set() || notes.is_empty() {
            continue;
        }

        let spelling = match (argument.get_short(), argument.get_long()) {
            (Some(short), Some(_)) => format!("-{short}, {argument}"),
            _ => argument.to_string(),
        };
        list += &format!("- `{spelling}`: {}\n", notes.join(" "));
    }
    list
}

fn reference_entry(name: &str, command: &Command) -> String {
    let mut command = standalone(name, command);
    let usage = command.render_usage().to_string().replace("Usage: ", "");
    let about = command
        .get_long_about()
        .or(command.get_about())
        .map(ToString::to_string)
        .unwrap_or_default();
    let arguments = argument_list(&command);

    let mut entry = format!("\n### {name}\n");
    entry += &format!("\n{}.\n", about.trim_end_matches('.'));
    entry += &format!("\n`{usage}`\n");
    if !arguments.is_empty() {
        entry += &format!("\n{arguments}");
    }
    entry += &format!("\n```sh\n{}\n```\n", examples(name).join("\n"));
    entry
}

/// A command's entry, or those of the commands below it.
fn reference_entries(name: &str, command: &Command) -> String {
    if !command.has_subcommands() {
        return reference_entry(name, command);
    }
    let visible = command
        .get_subcommands()
        .filter(|inner| !inner.is_hide_set());
    visible
        .map(|inner| reference_entries(&full_name(name, inner), inner))
        .collect()
}

/// The command reference, as markdown.
pub fn reference(root: &Command) -> String {
    let mut page = "# Commands\n\n".to_owned();
    page += "This page is the output of `git runnrr man --markdown`. Every command takes these options:\n\n";
    page += &argument_list(&standalone("", root));

    for group in groups(root) {
        page += &format!("\n## {}\n", group.title);
        for command in group.commands {
            page += &reference_entries(command.get_name(), command);
        }
    }
    page
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::{Cli, schemas};

    #[test]
    fn every_command_has_an_example_and_a_schema() {
        for (name, command) in descendants(&Cli::command(), "") {
            assert!(!examples(&name).is_empty(), "{name} has no example");
            assert!(
                command.has_subcommands() || name == "mcp" || schemas::schema(Some(&name)).is_ok(),
                "{name}"
            );
        }
    }
}
