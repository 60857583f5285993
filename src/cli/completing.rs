//! What can follow the words typed so far. The shells' scripts only ask and insert.

use std::path::Path;

use clap::builder::StyledStr;
use clap::{Arg, ArgAction, Command, ValueHint};

use crate::format::markdown::text;
use crate::format::{AdrStatus, EpicType, Id, Kind, Priority, Status, TicketType};
use crate::workspace::Workspace;

/// The one line that asks the shell to complete a file's name.
const FILES: &str = ":files";
/// More than this is no menu, and the next letter narrows it.
const MOST_IDS: usize = 500;

struct Candidate {
    word: String,
    about: String,
}

impl Candidate {
    fn new(word: impl ToString, about: Option<&StyledStr>) -> Self {
        Self {
            word: word.to_string(),
            about: about.map(StyledStr::to_string).unwrap_or_default(),
        }
    }
}

fn words<T: ToString>(all: &[T]) -> Vec<Candidate> {
    all.iter()
        .map(|word| Candidate::new(word.to_string(), None))
        .collect()
}

/// The long one comes first.
fn spellings(argument: &Arg) -> Vec<String> {
    let mut spellings = Vec::new();
    if let Some(long) = argument.get_long() {
        spellings.push(format!("--{long}"));
    }
    if let Some(short) = argument.get_short() {
        spellings.push(format!("-{short}"));
    }
    spellings
}

/// The option that a word names, if it takes a value.
fn option_with_value<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    let is_named = |argument: &&Arg| spellings(argument).iter().any(|spelling| spelling == word);
    command
        .get_arguments()
        .find(is_named)
        .filter(|argument| argument.get_action().takes_values())
}

fn options(command: &Command) -> Vec<Candidate> {
    let mut options = Vec::new();
    for argument in command
        .get_arguments()
        .filter(|argument| !argument.is_hide_set())
    {
        if let Some(spelling) = spellings(argument).first() {
            options.push(Candidate::new(spelling, argument.get_help()));
        }
    }
    options
}

fn subcommands(command: &Command) -> Vec<Candidate> {
    let visible = command
        .get_subcommands()
        .filter(|inner| !inner.is_hide_set());
    visible
        .map(|inner| Candidate::new(inner.get_name(), inner.get_about()))
        .collect()
}

/// What the words before the cursor have settled.
struct Cursor<'a> {
    command: &'a Command,
    /// The name of the command above it, such as `adr`.
    parent: &'a str,
    /// The option that waits for its value.
    option: Option<&'a Arg>,
    positionals_given: usize,
    directory: &'a str,
}

impl<'a> Cursor<'a> {
    fn after(root: &'a Command, words: &'a [String]) -> Self {
        let mut cursor = Self {
            command: root,
            parent: "",
            option: None,
            positionals_given: 0,
            directory: ".",
        };

        // Bash makes three words of `--epic=1`.
        for word in words.iter().filter(|word| *word != "=") {
            if let Some(option) = cursor.option.take() {
                if option.get_short() == Some('C') {
                    cursor.directory = word;
                }
            } else if word.starts_with('-') && word.len() > 1 {
                cursor.option = option_with_value(cursor.command, word);
            } else if let Some(inner) = cursor.command.find_subcommand(word) {
                cursor.parent = cursor.command.get_name();
                cursor.command = inner;
            } else {
                cursor.positionals_given += 1;
            }
        }
        cursor
    }

    /// The argument whose value is being typed.
    fn argument(&self, typed: &str) -> Option<&'a Arg> {
        if self.option.is_some() {
            return self.option;
        }
        if typed.starts_with('-') {
            return None;
        }
        if let Some(next) = self.command.get_positionals().nth(self.positionals_given) {
            return Some(next);
        }
        self.command
            .get_positionals()
            .last()
            .filter(|last| matches!(last.get_action(), ArgAction::Append))
    }

    fn values(&self, argument: &Arg, typed: &str) -> Vec<Candidate> {
        let kind = match self.parent {
            "adr" => Kind::Adr,
            "epic" => Kind::Epic,
            _ => Kind::Ticket,
        };

        match (argument.get_id().as_str(), self.command.get_name()) {
            (
                "id",
                "describe" | "history" | "find-related" | "edit" | "diff" | "restore" | "resolve",
            )
            | ("source" | "target", "link" | "unlink")
                if kind == Kind::Ticket =>
            {
                self.ids(&Kind::ALL, typed)
            }
            ("id", _) => self.ids(&[kind], typed),
            ("blocked_by" | "blocks" | "ticket", _) => self.ids(&[Kind::Ticket], typed),
            ("epic", _) => self.ids(&[Kind::Epic], typed),
            ("old" | "new" | "by" | "supersedes", _) => self.ids(&[Kind::Adr], typed),
            ("status", _) if kind == Kind::Adr => words(AdrStatus::ALL),
            ("status", _) => words(Status::ALL),
            ("priority", _) => words(Priority::ALL),
            ("type", _) if kind == Kind::Epic => words(EpicType::ALL),
            ("type", _) => words(TicketType::ALL),
            _ => {
                let values = argument.get_possible_values();
                values
                    .iter()
                    .map(|value| Candidate::new(value.get_name(), value.get_help()))
                    .collect()
            }
        }
    }

    /// Outside a workspace there is nothing to offer, and nothing to complain of.
    fn ids(&self, kinds: &[Kind], typed: &str) -> Vec<Candidate> {
        let Ok(workspace) = Workspace::open(Path::new(self.directory), None, Some(false)) else {
            return Vec::new();
        };
        let found = workspace
            .ids_starting_with(typed, kinds, MOST_IDS)
            .unwrap_or_default();
        found
            .into_iter()
            .map(|entity| Candidate {
                word: entity.id.into(),
                about: entity.title,
            })
            .collect()
    }
}

/// One line for each candidate: the word, a tab and what it means. The last of `words` is the word
/// at the cursor.
pub fn candidates(mut root: Command, words: &[String]) -> String {
    root.build();
    let Some((last, before)) = words.split_last() else {
        return String::new();
    };
    let mut cursor = Cursor::after(&root, before);

    let mut typed = if last == "=" { "" } else { last.as_str() };
    let mut prefix = String::new();
    if typed.starts_with("--")
        && let Some((name, value)) = typed.split_once('=')
    {
        cursor.option = option_with_value(cursor.command, name);
        prefix = format!("{name}=");
        typed = value;
    }

    let candidates = match cursor.argument(typed) {
        Some(argument) if argument.get_value_hint() == ValueHint::AnyPath => {
            return format!("{FILES}\n");
        }
        Some(argument) => cursor.values(argument, typed),
        None if typed.starts_with('-') => options(cursor.command),
        None => subcommands(cursor.command),
    };

    let mut lines = String::new();
    for Candidate { word, about } in candidates {
        // Ids were matched when they were found, since `4` is a start of TICKET-042.
        if word.starts_with(typed) || Id::parse(&word).is_some() {
            lines += &format!(
                "{prefix}{word}\t{}\n",
                text::harmless(&text::one_line(&about))
            );
        }
    }
    lines
}
