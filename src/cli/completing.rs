//! What can follow the words typed so far. The shells' scripts only ask and insert.

use std::path::Path;

use clap::{Arg, Command, ValueHint};

use crate::format::markdown::text;
use crate::format::{AdrStatus, EpicType, Kind, Priority, Status, TicketType};
use crate::workspace::Workspace;

/// The one line that asks the shell to complete a file's name.
const FILES: &str = ":files";
/// More than this is no menu, and the next letter narrows it.
const MOST_IDS: usize = 500;

/// Where the cursor is.
struct Place<'a> {
    command: &'a Command,
    /// `adr` or `epic`, below those commands.
    group: &'a str,
    /// The option that waits for its value.
    option: Option<&'a Arg>,
    positionals: usize,
    directory: &'a str,
}

fn place<'a>(root: &'a Command, before: &'a [String]) -> Place<'a> {
    let mut place = Place { command: root, group: "", option: None, positionals: 0, directory: "." };
    // Bash makes three words of `--epic=1`.
    for word in before.iter().filter(|word| *word != "=") {
        if let Some(option) = place.option.take() {
            place.directory = if option.get_short() == Some('C') { word } else { place.directory };
        } else if word.starts_with('-') && word.len() > 1 {
            place.option = option_named(place.command, word);
        } else if let Some(inner) = place.command.find_subcommand(word) {
            (place.group, place.command) = (place.command.get_name(), inner);
        } else {
            place.positionals += 1;
        }
    }
    place
}

fn spellings(argument: &Arg) -> impl Iterator<Item = String> {
    let long = argument.get_long().map(|long| format!("--{long}"));
    long.into_iter().chain(argument.get_short().map(|short| format!("-{short}")))
}

fn option_named<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    let is_named = |argument: &&Arg| spellings(argument).any(|spelling| spelling == word);
    command.get_arguments().find(is_named).filter(|argument| argument.get_action().takes_values())
}

fn described(value: impl ToString, about: Option<impl ToString>) -> (String, String) {
    (value.to_string(), about.map(|about| about.to_string()).unwrap_or_default())
}

fn words<T: ToString>(all: &[T]) -> Vec<(String, String)> {
    all.iter().map(|word| (word.to_string(), String::new())).collect()
}

impl Place<'_> {
    fn values(&self, argument: &Arg, typed: &str) -> Vec<(String, String)> {
        let of_group = [("adr", Kind::Adr), ("epic", Kind::Epic)].into_iter().find(|(name, _)| *name == self.group);
        let of_group = of_group.map(|(_, kind)| kind);
        match (argument.get_id().as_str(), self.command.get_name()) {
            ("id", "describe" | "history" | "find-related" | "edit" | "diff" | "restore" | "resolve")
            | ("source" | "target", "link" | "unlink")
                if of_group.is_none() =>
            {
                self.ids(&Kind::ALL, typed)
            }
            ("id", _) => self.ids(&[of_group.unwrap_or(Kind::Ticket)], typed),
            ("blocked_by" | "blocks" | "ticket", _) => self.ids(&[Kind::Ticket], typed),
            ("epic", _) => self.ids(&[Kind::Epic], typed),
            ("old" | "new" | "by" | "supersedes", _) => self.ids(&[Kind::Adr], typed),
            ("status", _) if of_group == Some(Kind::Adr) => words(AdrStatus::ALL),
            ("status", _) => words(Status::ALL),
            ("priority", _) => words(Priority::ALL),
            ("type", _) if of_group == Some(Kind::Epic) => words(EpicType::ALL),
            ("type", _) => words(TicketType::ALL),
            _ => argument.get_possible_values().iter().map(|it| described(it.get_name(), it.get_help())).collect(),
        }
    }

    /// Outside a workspace there is nothing to offer, and nothing to complain of.
    fn ids(&self, kinds: &[Kind], typed: &str) -> Vec<(String, String)> {
        let workspace = Workspace::open(Path::new(self.directory), None, Some(false));
        let found = workspace.and_then(|workspace| workspace.ids_starting_with(typed, kinds, MOST_IDS));
        found.unwrap_or_default().into_iter().map(|found| (found.id.into(), found.title)).collect()
    }
}

/// One line for each candidate: the word, a tab and what it means. The last of `typed` is the word at the cursor.
pub fn candidates(mut root: Command, typed: &[String]) -> String {
    root.build();
    let Some((current, before)) = typed.split_last() else { return String::new() };
    let mut place = place(&root, before);
    let (mut lead, mut current) = (String::new(), if current == "=" { "" } else { current.as_str() });
    if let Some((name, value)) = current.split_once('=').filter(|_| current.starts_with("--")) {
        (place.option, lead, current) = (option_named(place.command, name), format!("{name}="), value);
    }
    let repeated =
        || place.command.get_positionals().last().filter(|last| matches!(last.get_action(), clap::ArgAction::Append));
    let positional = place.command.get_positionals().nth(place.positionals).or_else(repeated);
    let found = match place.option.or(positional.filter(|_| !current.starts_with('-'))) {
        Some(argument) if argument.get_value_hint() == ValueHint::AnyPath => return format!("{FILES}\n"),
        Some(argument) => place.values(argument, current),
        None if current.starts_with('-') => {
            let visible = place.command.get_arguments().filter(|argument| !argument.is_hide_set());
            visible.filter_map(|argument| Some(described(spellings(argument).next()?, argument.get_help()))).collect()
        }
        None => {
            let visible = place.command.get_subcommands().filter(|inner| !inner.is_hide_set());
            visible.map(|inner| described(inner.get_name(), inner.get_about())).collect()
        }
    };
    let fits = |word: &str| word.starts_with(current) || crate::format::Id::parse(word).is_some();
    let line = |(word, about): &(String, String)| format!("{lead}{word}\t{}\n", text::harmless(&text::one_line(about)));
    found.iter().filter(|(word, _)| fits(word)).map(line).collect()
}
