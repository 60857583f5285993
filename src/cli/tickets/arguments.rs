//! What the commands that write tickets take, and their help.

use clap::{Args, Subcommand};

use crate::cli::fields::FieldOptions;
use crate::cli::input::{Reason, Seen, entry, text};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add an entry to a ticket's log
    Log {
        id: String,
        #[arg(value_parser = entry, allow_hyphen_values = true)]
        message: String,
    },
    /// Finish a ticket whose criteria are met, or under a policy submit it; executable ones are run
    Done {
        id: String,
        #[command(flatten)]
        reason: Reason,
        #[command(flatten)]
        trust: Trust,
        #[command(flatten)]
        seen: Seen,
    },
    /// Create a ticket
    Create {
        #[arg(value_parser = text)]
        title: String,
        /// backlog parks it [default: todo]
        #[arg(long)]
        status: Option<String>,
        #[command(flatten)]
        contents: Box<Contents>,
        #[command(flatten)]
        fields: FieldOptions,
    },
    /// Claim a ticket and put it in progress
    Start {
        id: String,
        /// Let the claim lapse after this long without a write, such as 2h
        #[arg(long, value_name = "TIME")]
        lease: Option<String>,
        #[command(flatten)]
        reason: Reason,
        #[command(flatten)]
        seen: Seen,
    },
    /// Tick acceptance criteria; an executable one is run
    Check {
        #[command(flatten)]
        numbers: Numbers,
        #[command(flatten)]
        trust: Trust,
    },
    /// Untick acceptance criteria, or take back a waiver
    Uncheck(Numbers),
    /// Excuse a criterion, with a reason that stays visible
    Waive {
        id: String,
        /// Counted from 1
        number: usize,
        #[arg(value_parser = entry, allow_hyphen_values = true)]
        reason: String,
    },
    /// Mark a ticket in progress as blocked
    Block {
        id: String,
        #[arg(value_parser = entry, allow_hyphen_values = true)]
        reason: String,
        #[command(flatten)]
        overriding: Reason,
        #[command(flatten)]
        seen: Seen,
    },
    /// Move a ticket to another status
    #[command(override_usage = "git runnrr move [OPTIONS] <ID>... <STATUS>")]
    Move {
        /// Or several, or - for a list on stdin
        id: String,
        /// backlog, todo, in-progress, blocked or done
        status: String,
        #[arg(hide = true)]
        more: Vec<String>,
        #[command(flatten)]
        reason: Reason,
        #[command(flatten)]
        seen: Seen,
    },
    /// Give up a claim, so that the ticket is offered again
    Release {
        id: String,
        #[command(flatten)]
        reason: Reason,
        #[command(flatten)]
        seen: Seen,
    },
    /// Close a ticket that is not going to be done
    #[command(override_usage = "git runnrr cancel [OPTIONS] <ID>... <REASON>")]
    Cancel {
        /// Or several, or - for a list on stdin
        id: String,
        #[arg(value_parser = entry, allow_hyphen_values = true, required_unless_present = "duplicate_of")]
        reason: Option<String>,
        #[arg(hide = true, value_parser = entry)]
        more: Vec<String>,
        /// The ticket that covers the same work; the reason may then be left out
        #[arg(long, value_name = "ID")]
        duplicate_of: Option<String>,
        #[command(flatten)]
        seen: Seen,
    },
    /// Change a ticket's fields, or add to its lists
    Update {
        /// Or several, or - for a list on stdin
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        #[command(flatten)]
        common: Box<Revision>,
        #[command(flatten)]
        contents: Box<Contents>,
        #[command(flatten)]
        fields: FieldOptions,
        /// Replace the notes
        #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
        notes: Option<String>,
        /// Remove a criterion; an open one is noted under `dropped`
        #[arg(long, value_name = "NUMBER")]
        drop_criterion: Vec<usize>,
        /// Why criteria are dropped, so that finishing the ticket does not ask
        #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
        reason: Option<String>,
        /// Replace fields, whole lists too, with a JSON object that has the keys of
        /// `describe --json`
        #[arg(long, value_name = "JSON", value_parser = text, conflicts_with_all = ["Contents", "Revision", "notes", "drop_criterion"])]
        set: Option<String>,
    },
    /// Link a ticket to an epic or ADR, or make the first ticket wait for the second
    Link {
        source: String,
        #[arg(required_unless_present_any = ["blocked_by", "blocks"], conflicts_with_all = ["blocked_by", "blocks"])]
        target: Option<String>,
        /// The source waits for this ticket
        #[arg(long, value_name = "ID", conflicts_with = "blocks")]
        blocked_by: Option<String>,
        /// This ticket waits for the source
        #[arg(long, value_name = "ID")]
        blocks: Option<String>,
    },
    /// Remove a link
    Unlink { source: String, target: String },
}

#[derive(Args)]
pub struct Contents {
    /// What is to be achieved
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    pub(super) goal: Option<String>,
    /// Add an acceptance criterion
    #[arg(long, alias = "add-ac", value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    pub(super) criterion: Vec<String>,
    /// Add a task
    #[arg(long, alias = "add-task", value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    pub(super) task: Vec<String>,
    /// Add a ticket that must be done first
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub(super) blocked_by: Vec<String>,
    /// Add a tag
    #[arg(long)]
    pub(super) tag: Vec<String>,
}

// What `update` takes for every kind. A doc comment would replace its help.
#[derive(Args)]
pub struct Revision {
    /// Replace the title
    #[arg(long, value_parser = text)]
    pub title: Option<String>,
    /// Remove a tag
    #[arg(long, value_name = "TAG")]
    pub untag: Vec<String>,
}

#[derive(Args)]
pub struct Numbers {
    pub(super) id: String,
    /// Counted from 1
    #[arg(required = true, value_delimiter = ',')]
    pub(super) numbers: Vec<usize>,
    /// Tasks instead of criteria
    #[arg(long, alias = "tasks")]
    pub(super) task: bool,
}

#[derive(Args)]
pub struct Trust {
    /// Approve the commands of its criteria, now and from now on
    #[arg(long)]
    pub(super) trust: bool,
}
