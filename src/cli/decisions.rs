//! The `adr` and `epic` commands.

use clap::{Args, Subcommand};

use super::answers::{self, Created, Decided};
use super::input::{Detail, entry, text, word as parsed};
use super::output::{Output, Reply};
use super::reading::{describe, shortened};
use super::style::{DIM, ID, PLAIN, cell, line, table, word};
use super::tickets::Revision;
use crate::error::Result;
use crate::format::{Adr, Kind};
use crate::workspace::{NewAdr, NewEpic, Update, Workspace};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record decisions, which are frozen once accepted
    #[command(subcommand)]
    Adr(AdrCommand),
    /// Group tickets into epics
    #[command(subcommand)]
    Epic(EpicCommand),
}

#[derive(Args)]
pub struct AdrFields {
    /// What calls for a decision
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    context: Option<String>,
    /// What was decided
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    decision: Option<String>,
    /// What follows from it
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    consequences: Option<String>,
    /// What else was considered
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    alternatives: Option<String>,
    /// Add a tag
    #[arg(long)]
    tag: Vec<String>,
    /// Add a glob for the code that it governs
    #[arg(long, alias = "paths", value_name = "GLOB")]
    path: Vec<String>,
}

#[derive(Subcommand)]
// Not deferred, since `mut_arg` needs the arguments.
pub enum AdrCommand {
    /// Propose a decision
    #[command(mut_arg("context", |arg| arg.required(true)), mut_arg("decision", |arg| arg.required(true)))]
    Create {
        #[arg(value_parser = text)]
        title: String,
        #[command(flatten)]
        fields: Box<AdrFields>,
        /// Link a ticket
        #[arg(long, value_name = "ID")]
        ticket: Vec<String>,
        /// Link an epic
        #[arg(long, value_name = "ID")]
        epic: Vec<String>,
        /// The ADR that this one retires once it is accepted
        #[arg(long, value_name = "ID")]
        supersedes: Option<String>,
    },
    /// Accept a proposed decision, which freezes it
    Accept { id: String },
    /// Replace a decision with another, as soon as that one is accepted
    Supersede {
        old: String,
        #[arg(required_unless_present = "by", conflicts_with = "by")]
        new: Option<String>,
        /// The same as NEW
        #[arg(long, value_name = "ID")]
        by: Option<String>,
    },
    /// Mark a decision as no longer in force
    Deprecate {
        id: String,
        #[arg(value_parser = text, conflicts_with = "reason")]
        why: Option<String>,
        /// The same as WHY
        #[arg(long, value_name = "TEXT", value_parser = text)]
        reason: Option<String>,
    },
    /// Append a dated correction, leaving the text as it was
    Amend {
        id: String,
        #[arg(value_parser = entry, allow_hyphen_values = true)]
        erratum: String,
    },
    /// Change a proposed decision
    Update {
        id: String,
        #[command(flatten)]
        common: Revision,
        #[command(flatten)]
        fields: Box<AdrFields>,
    },
    /// List decisions
    List {
        /// proposed, accepted, deprecated or superseded
        #[arg(long)]
        status: Option<String>,
        /// Only those with this tag
        #[arg(long)]
        tag: Option<String>,
        #[command(flatten)]
        detail: Detail,
    },
    /// Show a decision
    #[command(visible_alias = "show")]
    Describe { id: String },
}

#[derive(Args)]
pub struct EpicFields {
    /// What is to be achieved
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    goal: Option<String>,
    /// initiative, feature, spike, migration or platform
    #[arg(long)]
    r#type: Option<String>,
    /// critical, high, medium or low
    #[arg(long)]
    priority: Option<String>,
    /// Add a tag
    #[arg(long)]
    tag: Vec<String>,
    /// Add a measure of success
    #[arg(long, value_name = "TEXT")]
    metric: Vec<String>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum EpicCommand {
    /// Create an epic
    Create {
        #[arg(value_parser = text)]
        title: String,
        #[command(flatten)]
        fields: EpicFields,
    },
    /// Change an epic
    Update {
        id: String,
        #[command(flatten)]
        common: Revision,
        #[command(flatten)]
        fields: EpicFields,
        /// Replace the notes
        #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
        notes: Option<String>,
    },
    /// List epics with their progress
    List {
        /// Only those with this tag
        #[arg(long)]
        tag: Option<String>,
        #[command(flatten)]
        detail: Detail,
    },
    /// Show an epic and its tickets
    #[command(visible_alias = "show")]
    Describe { id: String },
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &Output) -> Result<Reply> {
        match self {
            Self::Adr(command) => command.run(workspace, out),
            Self::Epic(command) => command.run(workspace, out),
        }
    }
}

fn standing(adr: &Adr) -> String {
    line("", adr.id, format!(" is {}: {}", adr.status, adr.title))
}

impl AdrCommand {
    fn run(self, workspace: &Workspace, out: &Output) -> Result<Reply> {
        let changed = |adr: Adr| out.reply(Decided { adr_id: adr.id, adr: &adr, successor: None }, || standing(&adr));
        match self {
            Self::Create { title, fields, ticket, epic, supersedes } => {
                let texts = [fields.context, fields.decision, fields.consequences, fields.alternatives];
                let [context, decision, consequences, alternatives] = texts.map(Option::unwrap_or_default);
                let (tickets, epics, tags, paths) = (ticket, epic, fields.tag, fields.path);
                let adr = workspace.create_adr(&NewAdr {
                    title,
                    context,
                    decision,
                    consequences,
                    alternatives,
                    tickets,
                    epics,
                    tags,
                    paths,
                    supersedes,
                })?;
                let reply = out.reply(
                    Created::Adr(answers::NewAdr { id: adr.id, title: &adr.title, status: adr.status }),
                    || standing(&adr),
                )?;
                Ok(reply.remark(Some(format!("`git runnrr adr accept {}` accepts and freezes it.", adr.id))))
            }
            Self::Accept { id } => workspace
                .accept(&id)
                .and_then(|adr| out.reply(answers::Accepted { status: adr.status, adr_id: adr.id }, || standing(&adr))),
            Self::Supersede { old, new, by } => {
                let (old, new) = workspace.supersede(&old, &new.or(by).unwrap_or_default())?;
                let remark =
                    (!new.is_frozen()).then(|| format!("{} is retired by `git runnrr adr accept {}`.", old.id, new.id));
                Ok(out
                    .reply(Decided { adr_id: old.id, adr: &old, successor: Some(&new) }, || {
                        standing(&old) + &standing(&new)
                    })?
                    .remark(remark))
            }
            Self::Deprecate { id, why, reason } => changed(workspace.deprecate(&id, why.or(reason).as_deref())?),
            Self::Amend { id, erratum } => {
                let adr = workspace.amend(&id, &erratum)?;
                out.reply(Decided { adr_id: adr.id, adr: &adr, successor: None }, || {
                    line("Amended ", adr.id, format!(" (erratum {})", adr.errata.len()))
                })
            }
            Self::Update { id, common, fields } => {
                let AdrFields { context, decision, consequences, alternatives, tag, path } = *fields;
                common.apply(
                    workspace,
                    out,
                    &id,
                    Kind::Adr,
                    Update {
                        context,
                        decision,
                        consequences,
                        alternatives,
                        tags: tag,
                        paths: path,
                        ..Update::default()
                    },
                )
            }
            Self::List { status, tag, detail } => {
                let adrs = workspace.list_adrs(status.as_deref(), tag.as_deref())?;
                let text = || {
                    table(adrs.iter().map(|adr| {
                        [
                            cell(ID, adr.id),
                            word(adr.status),
                            cell(DIM, adr.date.as_deref().unwrap_or_default()),
                            cell(PLAIN, &adr.title),
                        ]
                    }))
                };
                let (count, text) = (adrs.len(), out.unless_json(text));
                let adrs = detail.rows(workspace, adrs, |adr| adr.id)?;
                Ok(out.reply(answers::Adrs { count, adrs }, || text)?.remark(shortened(count, count, "No ADRs.")))
            }
            Self::Describe { id } => describe(workspace, out, &id, Kind::Adr),
        }
    }
}

impl EpicCommand {
    fn run(self, workspace: &Workspace, out: &Output) -> Result<Reply> {
        match self {
            Self::Create { title, fields: EpicFields { goal, r#type, priority, tag, metric } } => {
                let new = NewEpic {
                    title,
                    goal: goal.unwrap_or_default(),
                    r#type: parsed(&r#type)?,
                    priority: parsed(&priority)?,
                    tags: tag,
                    metrics: metric,
                };
                let epic = workspace.create_epic(&new)?;
                out.reply(Created::Epic(answers::NewEpic { id: epic.id, title: &epic.title }), || {
                    line("Created ", epic.id, format!(": {}", epic.title))
                })
            }
            Self::Update { id, common, fields: EpicFields { goal, r#type, priority, tag, metric }, notes } => {
                let update = Update {
                    goal,
                    r#type,
                    priority: parsed(&priority)?,
                    tags: tag,
                    metrics: metric,
                    notes,
                    ..Update::default()
                };
                common.apply(workspace, out, &id, Kind::Epic, update)
            }
            Self::List { tag, detail } => {
                let epics = workspace.list_epics(tag.as_deref())?;
                let rows = epics.iter().map(|report| {
                    let (epic, done) = (&report.epic, format!("{}/{}", report.progress.done, report.progress.total));
                    [
                        cell(ID, epic.id),
                        word(report.status),
                        word(epic.priority),
                        cell(DIM, done),
                        cell(PLAIN, &epic.title),
                    ]
                });
                let (count, text) = (epics.len(), out.unless_json(|| table(rows)));
                let epics = detail.rows(workspace, epics, |report| report.epic.id)?;
                Ok(out.reply(answers::Epics { count, epics }, || text)?.remark(shortened(count, count, "No epics.")))
            }
            Self::Describe { id } => describe(workspace, out, &id, Kind::Epic),
        }
    }
}
