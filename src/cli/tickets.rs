//! The commands that write tickets.

use clap::{Args, Subcommand};

use super::input::{Reason, entry, text, word};
use super::output::{Output, Reply};
use super::style::{indented, line};
use super::{answers, describing};
use crate::error::Result;
use crate::format::{Kind, Status, Ticket};
use crate::run;
use crate::run::engine::Environment;
use crate::workspace::{Boxes, Move, Moved, NewTicket, Update, Workspace};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add an entry to a ticket's log
    Log {
        id: String,
        #[arg(value_parser = entry, allow_hyphen_values = true)]
        message: String,
    },
    /// Finish a ticket whose criteria are all ticked or waived; executable ones are run
    Done {
        id: String,
        #[command(flatten)]
        reason: Reason,
        #[command(flatten)]
        trust: Trust,
    },
    /// Create a ticket
    Create {
        #[arg(value_parser = text)]
        title: String,
        /// backlog parks it [default: todo]
        #[arg(long)]
        status: Option<String>,
        #[command(flatten)]
        fields: Box<Fields>,
    },
    /// Claim a ticket and put it in progress
    Start {
        id: String,
        /// Let the claim lapse after this long without a write, such as 2h
        #[arg(long, value_name = "TIME")]
        lease: Option<String>,
        #[command(flatten)]
        reason: Reason,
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
    },
    /// Move a ticket to another status
    Move {
        id: String,
        /// backlog, todo, in-progress, blocked or done
        status: String,
        #[command(flatten)]
        reason: Reason,
    },
    /// Give up a claim, so that the ticket is offered again
    Release {
        id: String,
        #[command(flatten)]
        reason: Reason,
    },
    /// Close a ticket that is not going to be done
    Cancel {
        id: String,
        #[arg(value_parser = entry, allow_hyphen_values = true)]
        reason: String,
    },
    /// Change a ticket's fields, or add to its lists
    Update {
        id: String,
        #[command(flatten)]
        common: Box<Revision>,
        #[command(flatten)]
        fields: Box<Fields>,
        /// Replace the notes
        #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
        notes: Option<String>,
        /// Remove a criterion; an open one is noted under `dropped`
        #[arg(long, value_name = "NUMBER")]
        drop_criterion: Vec<usize>,
        /// Replace fields, whole lists too, with a JSON object that has the keys of `describe --json`
        #[arg(long, value_name = "JSON", value_parser = text, conflicts_with_all = ["Fields", "Revision", "notes", "drop_criterion"])]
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
pub struct Fields {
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
    /// feature, bug, chore, spike or infra
    #[arg(long)]
    r#type: Option<String>,
    /// critical, high, medium or low
    #[arg(long)]
    priority: Option<String>,
    /// From 1 to 5
    #[arg(long, allow_negative_numbers = true)]
    effort: Option<i64>,
    /// The epic that it belongs to
    #[arg(long, value_name = "ID")]
    epic: Option<String>,
    /// Whom it is assigned to
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// Add a tag
    #[arg(long)]
    tag: Vec<String>,
}

// What `update` takes for every kind. A doc comment would replace its help.
#[derive(Args)]
pub struct Revision {
    /// Replace the title
    #[arg(long, value_parser = text)]
    title: Option<String>,
    /// Remove a tag
    #[arg(long, value_name = "TAG")]
    untag: Vec<String>,
}

impl Revision {
    pub fn apply(self, workspace: &Workspace, out: &Output, name: &str, kind: Kind, rest: Update) -> Result<Reply> {
        let (entity, changed) =
            workspace.update(name, kind, &Update { title: self.title.or(rest.title), untags: self.untag, ..rest })?;
        let verb = if changed { "Updated " } else { "Nothing to change in " };
        out.reply(answers::Updated { entity: (&entity).into(), changed }, || {
            line(verb, entity.id(), format!(": {}", entity.title()))
        })
    }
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

#[derive(Args, Default)]
pub struct Trust {
    /// Approve the commands of its criteria, now and from now on
    #[arg(long)]
    trust: bool,
}

impl Trust {
    fn env(&self, workspace: &Workspace, out: &Output) -> Result<Environment> {
        let mut env = out.attend(Environment::of(workspace)?);
        env.trusts_all = self.trust;
        Ok(env)
    }

    fn finish(&self, workspace: &Workspace, out: &Output, name: &str, how: Move) -> Result<Reply> {
        moved(out, run::finish(workspace, name, how, || self.env(workspace, out))?, how.reason)
    }
}

impl Numbers {
    fn mark(self, workspace: &Workspace, out: &Output, done: bool) -> Result<Reply> {
        let boxes = if self.task { Boxes::Tasks } else { Boxes::Criteria };
        marked(out, &workspace.mark(&self.id, boxes, &self.numbers, done)?, boxes)
    }
}

fn marked(out: &Output, ticket: &Ticket, boxes: Boxes) -> Result<Reply> {
    let unchecked: Vec<_> = ticket.open_criteria().map(|(_, criterion)| criterion.text.as_str()).collect();
    let can_finish = boxes == Boxes::Criteria && unchecked.is_empty() && ticket.status == Status::InProgress;
    let fields = answers::Marked {
        ticket_id: ticket.id,
        acceptance_criteria: &ticket.acceptance_criteria,
        tasks: &ticket.tasks,
        unchecked,
    };
    let shown = if boxes == Boxes::Tasks { &ticket.tasks } else { &ticket.acceptance_criteria };
    let reply = out
        .reply(fields, || line("", ticket.id, format!(": {}", ticket.title)) + &indented(&describing::boxes(shown)))?;
    Ok(reply.remark(can_finish.then(|| format!("No criterion is open. Finish with `git runnrr done {}`.", ticket.id))))
}

fn moved(out: &Output, Moved { ticket, previous, confirmed }: Moved, reason: Option<&str>) -> Result<Reply> {
    let fields = answers::Moved {
        ticket_id: ticket.id,
        previous_state: previous,
        new_state: ticket.status,
        reason,
        resolution: ticket.resolution,
        claim: ticket.claim.as_ref(),
        confirmed,
    };
    let now = ticket.standing();
    let event = if previous == ticket.status { format!(" is {now}") } else { format!(": {previous} -> {now}") };
    out.reply(fields, || line("", ticket.id, format!("{event}: {}", ticket.title)))
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &Output) -> Result<Reply> {
        match self {
            Self::Log { id, message } => {
                let ticket = workspace.log(&id, &message)?;
                let count = ticket.execution_log.len();
                out.reply(answers::Logged { ticket_id: ticket.id, message: "logged", entry_count: count }, || {
                    line("Logged on ", ticket.id, format!(" (entry {count})"))
                })
            }
            Self::Create { title, status, fields } => {
                let Fields { goal, criterion, task, blocked_by, r#type, priority, effort, epic, owner, tag } = *fields;
                let (r#type, priority, status, goal) =
                    (word(&r#type)?, word(&priority)?, word(&status)?, goal.unwrap_or_default());
                let new = NewTicket {
                    title,
                    goal,
                    r#type,
                    priority,
                    status,
                    effort,
                    epic,
                    owner,
                    tags: tag,
                    criteria: criterion,
                    tasks: task,
                    blocked_by,
                };
                let Ticket { id, title, status, path, .. } = workspace.create_ticket(&new)?;
                let path = crate::format::layout::in_folder(&path);
                let fields = answers::Created::Ticket(answers::NewTicket { id, title: &title, status, path });
                out.reply(fields, || line("Created ", id, format!(": {title}")))
            }
            Self::Update { id, common, set: Some(json), .. } => {
                common.apply(workspace, out, &id, Kind::Ticket, Update::from_json(&json)?)
            }
            Self::Update { id, common, fields, notes, drop_criterion, set: None } => {
                let Fields { goal, criterion, task, blocked_by, r#type, priority, effort, epic, owner, tag } = *fields;
                let lists = Update {
                    tags: tag,
                    criteria: criterion,
                    dropped_criteria: drop_criterion,
                    tasks: task,
                    blocked_by,
                    ..Update::default()
                };
                common.apply(
                    workspace,
                    out,
                    &id,
                    Kind::Ticket,
                    Update { r#type, priority: word(&priority)?, effort, owner, epic, goal, notes, ..lists },
                )
            }
            Self::Start { id, lease, reason } => {
                moved(out, workspace.start(&id, Move { lease: word(&lease)?, ..reason.how() })?, reason.how().reason)
            }
            Self::Done { id, reason, trust } => trust.finish(workspace, out, &id, reason.how()),
            Self::Move { id, status, reason } if status.parse() == Ok(Status::Done) => {
                Trust::default().finish(workspace, out, &id, reason.how())
            }
            Self::Block { id, reason, overriding } => {
                moved(out, workspace.block(&id, &reason, overriding.how())?, Some(&reason))
            }
            Self::Move { id, status, reason } => {
                moved(out, workspace.move_to(&id, status.parse()?, reason.how())?, reason.how().reason)
            }
            Self::Release { id, reason } => moved(out, workspace.release(&id, reason.how())?, reason.how().reason),
            Self::Cancel { id, reason } => moved(out, workspace.cancel(&id, &reason)?, Some(&reason)),
            Self::Check { numbers: Numbers { id, numbers, task: false }, trust } => {
                marked(out, &run::check(workspace, &id, &numbers, || trust.env(workspace, out))?, Boxes::Criteria)
            }
            Self::Check { numbers, .. } => numbers.mark(workspace, out, true),
            Self::Uncheck(numbers) => numbers.mark(workspace, out, false),
            Self::Waive { id, number, reason } => marked(out, &workspace.waive(&id, number, &reason)?, Boxes::Criteria),
            Self::Link { source, target, blocked_by, blocks } => {
                let (source, target) = match blocks {
                    Some(waiter) => workspace.link(&waiter, &source)?,
                    None => workspace.link(&source, &target.or(blocked_by).unwrap_or_default())?,
                };
                let relation = if source.kind == target.kind { "waits for" } else { "is linked to" };
                out.reply(answers::Linked { source, target }, || line("", source, format!(" {relation} {target}")))
            }
            Self::Unlink { source, target } => {
                let (source, target, changed) = workspace.unlink(&source, &target)?;
                let relation = if changed { "is no longer" } else { "was not" };
                out.reply(answers::Unlinked { source, target: &target, changed }, || {
                    line("", source, format!(" {relation} linked to {target}"))
                })
            }
        }
    }
}
