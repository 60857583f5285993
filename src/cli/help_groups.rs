//! The commands in groups, by what a user is doing. Help, the main man page and the reference
//! follow this order.

use clap::Command;

/// Each title, and the names of its commands. A visible command is in exactly one group.
const GROUPS: &[(&str, &[&str])] = &[
    (
        "Start with these five",
        &["next", "context", "log", "done", "adr"],
    ),
    (
        "Plan the work",
        &["create", "update", "link", "unlink", "epic", "cancel"],
    ),
    (
        "Work on a ticket",
        &[
            "exec", "start", "check", "uncheck", "waive", "block", "release", "move", "undo",
        ],
    ),
    ("Review and land", &["protect", "review", "land"]),
    (
        "Find and read",
        &[
            "list",
            "describe",
            "actions",
            "search",
            "find-related",
            "why",
            "history",
        ],
    ),
    (
        "See where the project stands",
        &["status", "board", "graph", "report", "web"],
    ),
    (
        "Edit the files by hand",
        &["edit", "diff", "save", "restore", "rm"],
    ),
    (
        "Share with other clones, and with a forge",
        &["sync", "resolve", "verify", "forge"],
    ),
    (
        "Hand work to workers",
        &[
            "run", "tasks", "plan", "reverify", "agent", "discuss", "runs", "stop", "worker", "xmd",
        ],
    ),
    (
        "Settle what waits for you",
        &["inbox", "answer", "approve", "deny", "trust", "reconcile"],
    ),
    (
        "Set up and maintain",
        &[
            "init", "setup", "mcp", "hooks", "import", "export", "doctor", "index",
        ],
    ),
    ("Get help", &["help", "man", "completions", "schema"]),
];

pub struct Group<'a> {
    pub title: &'static str,
    pub commands: Vec<&'a Command>,
}

/// The root's commands. `help` is among them only once clap has built the root.
pub fn groups(root: &Command) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    for (title, names) in GROUPS {
        let commands = names
            .iter()
            .filter_map(|name| root.find_subcommand(name))
            .collect();
        groups.push(Group { title, commands });
    }
    groups
}

fn summary(command: &Command) -> String {
    let mut summary = command
        .get_about()
        .map(ToString::to_string)
        .unwrap_or_default();
    for alias in command.get_visible_aliases() {
        summary += &format!(" [alias: {alias}]");
    }
    summary
}

/// The groups, in the layout and styles of clap's own list.
fn listing(root: &Command) -> String {
    let header = root.get_styles().get_header();
    let literal = root.get_styles().get_literal();
    let width = root
        .get_subcommands()
        .map(|command| command.get_name().len())
        .max()
        .unwrap_or(0);

    let mut listing = String::new();
    for group in groups(root) {
        listing += &format!("{header}{}:{header:#}\n", group.title);
        for command in group.commands {
            let name = command.get_name();
            let padding = " ".repeat(width - name.len());
            listing += &format!(
                "  {literal}{name}{literal:#}{padding}  {}\n",
                summary(command)
            );
        }
        listing.push('\n');
    }
    listing
}

/// A root whose help lists the groups. It builds every command, so it is only for printing help.
pub fn with_groups(root: Command) -> Command {
    let mut built = root.clone();
    built.build();
    let usage = built.render_usage();
    let template = format!(
        "{{about}}\n\n{}\n\n{}{{all-args}}{{after-help}}",
        usage.ansi(),
        listing(&built)
    );

    // Clap has only one heading for commands, so its own list is left out.
    root.help_template(template)
        .mut_subcommands(|command| command.hide(true))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn each_visible_command_is_in_exactly_one_group() {
        let mut root = Cli::command();
        root.build();
        let commands = root
            .get_subcommands()
            .filter(|command| !command.is_hide_set());
        let visible: Vec<_> = commands.map(Command::get_name).collect();
        let grouped: Vec<_> = GROUPS.iter().flat_map(|(_, names)| *names).collect();

        for name in &visible {
            let count = grouped.iter().filter(|grouped| **grouped == name).count();
            assert_eq!(count, 1, "`{name}` is in {count} groups");
        }
        for name in grouped {
            assert!(
                visible.contains(name),
                "`{name}` is in a group, but is no visible command"
            );
        }
    }
}
