//! The commands that write tickets.

use clap::{Args, Subcommand};

use super::fields::FieldOptions;
use super::input::{Reason, Seen, entry, text, word};
use super::output::{Output, Reply};
use super::style::line;
use super::triage::{self, Named};
use super::write_replies::{marked, moved, new, updated};
use crate::error::{Code, Error, Result};
use crate::format::ShortId;
use crate::ops;
use crate::service::Service;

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
    goal: Option<String>,
    /// Add an acceptance criterion
    #[arg(long, alias = "add-ac", value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    criterion: Vec<String>,
    /// Add a task
    #[arg(long, alias = "add-task", value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    task: Vec<String>,
    /// Add a ticket that must be done first
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    blocked_by: Vec<String>,
    /// Add a tag
    #[arg(long)]
    tag: Vec<String>,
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
    id: String,
    /// Counted from 1
    #[arg(required = true, value_delimiter = ',')]
    numbers: Vec<usize>,
    /// Tasks instead of criteria
    #[arg(long, alias = "tasks")]
    task: bool,
}

#[derive(Args)]
pub struct Trust {
    /// Approve the commands of its criteria, now and from now on
    #[arg(long)]
    trust: bool,
}

impl Command {
    pub fn trusts_commands(&self) -> bool {
        matches!(self, Self::Done { trust, .. } | Self::Check { trust, .. } if trust.trust)
    }

    pub fn run(self, service: &Service, out: &Output) -> Result<Reply> {
        match self {
            Self::Log { id, message } => {
                let logged = service.call(ops::Log { id, message })?;
                out.reply(&logged, || {
                    line(
                        "Logged on ",
                        logged.ticket_id,
                        format!(" (entry {})", logged.entry_count),
                    )
                })
            }
            Self::Create {
                title,
                status,
                contents,
                fields: FieldOptions(mut fields),
            } => {
                fields.set("tags", contents.tag);
                fields.set("blocked_by", contents.blocked_by);
                let created = service.call(ops::Create {
                    title,
                    goal: contents.goal.unwrap_or_default(),
                    criteria: contents.criterion,
                    tasks: contents.task,
                    status: word(&status)?,
                    fields,
                })?;
                new(out, created)
            }
            Self::Update {
                ids,
                set: Some(json),
                reason,
                ..
            } => {
                let Named::One(id) = Named::by(ids)? else {
                    return Err(triage::takes_one_id("set"));
                };
                let fields = serde_json::from_str(&json)
                    .map_err(|cause| ops::not_replaceable(cause.to_string()))?;
                updated(out, service.call(ops::Replace { id, fields, reason })?)
            }
            Self::Update {
                ids,
                common,
                contents,
                fields,
                notes,
                drop_criterion,
                reason,
                set: None,
            } => {
                let update = ops::Update {
                    id: String::new(),
                    title: common.title,
                    goal: contents.goal,
                    notes,
                    add_criteria: contents.criterion,
                    add_tasks: contents.task,
                    add_blocked_by: contents.blocked_by,
                    add_tags: contents.tag,
                    remove_tags: common.untag,
                    drop_criteria: drop_criterion,
                    reason,
                    fields: fields.0,
                };
                match Named::by(ids)? {
                    Named::One(id) => updated(out, service.call(ops::Update { id, ..update })?),
                    Named::Several(ids) => {
                        let reason = update.reason.clone();
                        triage::run(
                            service,
                            out,
                            ops::Triage {
                                ids,
                                reason,
                                update: Some(update.into()),
                                ..ops::Triage::default()
                            },
                        )
                    }
                }
            }
            Self::Start {
                id,
                lease,
                reason,
                seen,
            } => {
                let start = ops::Start {
                    id,
                    lease: word(&lease)?,
                    reason: reason.text,
                    seen: seen.version,
                };
                moved(service, out, service.call(start)?)
            }
            Self::Done {
                id, reason, seen, ..
            } => {
                let done = ops::Done {
                    id,
                    reason: reason.text,
                    seen: seen.version,
                    ..ops::Done::default()
                };
                moved(service, out, service.call(done)?)
            }
            Self::Block {
                id,
                reason,
                overriding,
                seen,
            } => moved(
                service,
                out,
                service.call(ops::Block {
                    id,
                    why: reason,
                    reason: overriding.text,
                    seen: seen.version,
                })?,
            ),
            Self::Move {
                id,
                status,
                more,
                reason,
                seen,
            } => {
                let mut words = [vec![id, status], more].concat();
                let status = words.pop().unwrap_or_default().parse()?;
                let id = match Named::by(words)? {
                    Named::One(id) => id,
                    Named::Several(ids) => {
                        triage::ensure_absent(&seen.version, "seen")?;
                        return triage::run(
                            service,
                            out,
                            ops::Triage {
                                ids,
                                status: Some(status),
                                reason: reason.text,
                                ..ops::Triage::default()
                            },
                        );
                    }
                };
                moved(
                    service,
                    out,
                    service.call(ops::Move {
                        id,
                        status,
                        reason: reason.text,
                        seen: seen.version,
                    })?,
                )
            }
            Self::Release { id, reason, seen } => moved(
                service,
                out,
                service.call(ops::Release {
                    id,
                    reason: reason.text,
                    seen: seen.version,
                })?,
            ),
            Self::Cancel {
                id,
                reason,
                more,
                duplicate_of,
                seen,
            } => {
                let words = Vec::from_iter([id].into_iter().chain(reason).chain(more));
                cancel(service, out, words, duplicate_of, seen.version)
            }
            Self::Check {
                numbers: Numbers { id, numbers, task },
                ..
            } => marked(
                out,
                service.call(ops::Check {
                    id,
                    numbers,
                    tasks: task,
                    texts: Vec::new(),
                })?,
                task,
            ),
            Self::Uncheck(Numbers { id, numbers, task }) => marked(
                out,
                service.call(ops::Uncheck {
                    id,
                    numbers,
                    tasks: task,
                    texts: Vec::new(),
                })?,
                task,
            ),
            Self::Waive { id, number, reason } => marked(
                out,
                service.call(ops::Waive {
                    id,
                    number,
                    why: reason,
                    text: None,
                })?,
                false,
            ),
            Self::Link {
                source,
                target,
                blocked_by,
                blocks,
            } => {
                let link = match blocks {
                    Some(waiter) => ops::Link {
                        source: waiter,
                        target: source,
                    },
                    None => ops::Link {
                        source,
                        target: target.or(blocked_by).unwrap_or_default(),
                    },
                };
                let linked = service.call(link)?;
                let relation = if linked.source.kind == linked.target.kind {
                    "waits for"
                } else {
                    "is linked to"
                };
                out.reply(&linked, || {
                    line("", linked.source, format!(" {relation} {}", linked.target))
                })
            }
            Self::Unlink { source, target } => {
                let unlinked = service.call(ops::Unlink { source, target })?;
                let relation = if unlinked.changed {
                    "is no longer"
                } else {
                    "was not"
                };
                out.reply(&unlinked, || {
                    line(
                        "",
                        unlinked.source,
                        format!(" {relation} linked to {}", unlinked.target),
                    )
                })
            }
        }
    }
}

/// The last word is the reason. A duplicate needs none, so there an id is an id.
fn cancel(
    service: &Service,
    out: &Output,
    mut words: Vec<String>,
    duplicate_of: Option<String>,
    seen: Option<String>,
) -> Result<Reply> {
    let has_several = words.len() > 1;
    let is_reason = |last: &mut String| {
        has_several && (duplicate_of.is_none() || ShortId::parse(last).is_none())
    };
    let reason = words.pop_if(is_reason);
    if let Some(last) = reason
        .as_ref()
        .filter(|last| ShortId::parse(last).is_some())
    {
        let hint = "To cancel several tickets, give a reason after their ids.";
        if words.len() > 1 {
            return Err(Error::new(Code::Usage, "The reason is missing.", hint));
        }
        service.workspace().warn(Error::notice(
            format!("'{last}' is taken as the reason."),
            hint,
        ));
    }
    match Named::by(words)? {
        Named::One(id) => {
            let cancel = ops::Cancel {
                id,
                why: reason.unwrap_or_default(),
                duplicate_of,
                seen,
            };
            moved(service, out, service.call(cancel)?)
        }
        Named::Several(ids) => {
            triage::ensure_absent(&seen, "seen")?;
            triage::run(
                service,
                out,
                ops::Triage {
                    ids,
                    cancel: true,
                    duplicate_of,
                    reason,
                    ..ops::Triage::default()
                },
            )
        }
    }
}
