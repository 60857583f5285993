//! The `adr` and `epic` commands.

use clap::{Args, Subcommand};

use super::input::{Detail, Seen, entry, text, word};
use super::listing;
use super::output::{Output, Reply};
use super::reading::{describe, shortened};
use super::style::{GOOD, ID, PLAIN, cell, line, table};
use super::tickets::Revision;
use super::write_replies::{new, updated};
use crate::error::Result;
use crate::format::{Adr, Kind};
use crate::ops;
use crate::service::Service;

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
    /// A command that passes while the code keeps to it; repeatable, and replaces those it has
    #[arg(long, value_name = "COMMAND")]
    check: Option<Vec<String>>,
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
    Accept {
        id: String,
        #[command(flatten)]
        seen: Seen,
    },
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
        #[command(flatten)]
        seen: Seen,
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
    /// Run the checks of every accepted decision on the working tree
    Check {
        /// Approve every command that this meets, now and from now on
        #[arg(long)]
        trust: bool,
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
    pub fn trusts_commands(&self) -> bool {
        matches!(self, Self::Adr(AdrCommand::Check { trust: true }))
    }

    pub fn run(self, service: &Service, out: &Output) -> Result<Reply> {
        match self {
            Self::Adr(command) => command.run(service, out),
            Self::Epic(command) => command.run(service, out),
        }
    }
}

fn standing(adr: &Adr) -> String {
    line("", adr.id, format!(" is {}: {}", adr.status, adr.title))
}

impl AdrCommand {
    fn run(self, service: &Service, out: &Output) -> Result<Reply> {
        let may_advise_accepting = !service.workspace().is_agent_under_policy();
        match self {
            Self::Create {
                title,
                fields,
                ticket,
                epic,
                supersedes,
            } => {
                let created = service.call(ops::CreateAdr {
                    title,
                    context: fields.context.unwrap_or_default(),
                    decision: fields.decision.unwrap_or_default(),
                    consequences: fields.consequences.unwrap_or_default(),
                    alternatives: fields.alternatives.unwrap_or_default(),
                    tickets: ticket,
                    epics: epic,
                    tags: fields.tag,
                    paths: fields.path,
                    checks: fields.check.unwrap_or_default(),
                    supersedes,
                })?;
                let remark = format!(
                    "`git runnrr adr accept {}` accepts and freezes it.",
                    created.entity.id()
                );
                Ok(out
                    .reply(&created, || {
                        created.entity.adr().map(standing).unwrap_or_default()
                    })?
                    .remark(Some(remark).filter(|_| may_advise_accepting)))
            }
            Self::Accept { id, seen } => {
                let accepted = service.call(ops::AcceptAdr {
                    id,
                    seen: seen.version,
                })?;
                out.reply(&accepted, || standing(&accepted.adr))
            }
            Self::Supersede { old, new, by } => {
                let decided = service.call(ops::SupersedeAdr {
                    old,
                    new: new.or(by).unwrap_or_default(),
                })?;
                let proposed = decided.successor.as_ref().filter(|new| !new.is_frozen());
                let remark = proposed.map(|new| {
                    format!(
                        "{} is retired by `git runnrr adr accept {}`.",
                        decided.adr_id, new.id
                    )
                });
                let text = || {
                    standing(&decided.adr)
                        + &String::from_iter(decided.successor.iter().map(standing))
                };
                Ok(out
                    .reply(&decided, text)?
                    .remark(remark.filter(|_| may_advise_accepting)))
            }
            Self::Deprecate {
                id,
                why,
                reason,
                seen,
            } => {
                let decided = service.call(ops::DeprecateAdr {
                    id,
                    why: why.or(reason),
                    seen: seen.version,
                })?;
                out.reply(&decided, || standing(&decided.adr))
            }
            Self::Check { .. } => {
                let checked = service.call(ops::CheckAdrs {})?;
                let rows = checked.checks.iter().map(|it| {
                    [
                        cell(ID, it.check.adr),
                        cell(GOOD, "passed"),
                        cell(PLAIN, &it.check.command),
                    ]
                });
                let reply = out.reply(&checked, || table(rows))?;
                Ok(reply.remark(shortened(
                    checked.count,
                    checked.count,
                    "No accepted decision has a check.",
                )))
            }
            Self::Amend { id, erratum } => {
                let decided = service.call(ops::AmendAdr { id, erratum })?;
                out.reply(&decided, || {
                    line(
                        "Amended ",
                        decided.adr_id,
                        format!(" (erratum {})", decided.adr.errata.len()),
                    )
                })
            }
            Self::Update { id, common, fields } => {
                let update = ops::UpdateAdr {
                    id,
                    title: common.title,
                    context: fields.context,
                    decision: fields.decision,
                    consequences: fields.consequences,
                    alternatives: fields.alternatives,
                    add_tags: fields.tag,
                    remove_tags: common.untag,
                    add_paths: fields.path,
                    checks: fields.check,
                };
                updated(out, service.call(update)?)
            }
            Self::List {
                status,
                tag,
                detail,
            } => {
                let listed = service.call(ops::ListAdrs {
                    status,
                    tag,
                    full: detail.full,
                })?;
                let reply = out.reply(&listed, || listing::adrs(&listed.adrs.summaries))?;
                Ok(reply.remark(shortened(listed.count, listed.count, "No ADRs.")))
            }
            Self::Describe { id } => describe(service, out, id, Kind::Adr),
        }
    }
}

impl EpicCommand {
    fn run(self, service: &Service, out: &Output) -> Result<Reply> {
        match self {
            Self::Create { title, fields } => {
                let created = service.call(ops::CreateEpic {
                    title,
                    goal: fields.goal.unwrap_or_default(),
                    r#type: word(&fields.r#type)?,
                    priority: word(&fields.priority)?,
                    tags: fields.tag,
                    metrics: fields.metric,
                })?;
                new(out, created)
            }
            Self::Update {
                id,
                common,
                fields,
                notes,
            } => {
                let update = ops::UpdateEpic {
                    id,
                    title: common.title,
                    goal: fields.goal,
                    notes,
                    r#type: word(&fields.r#type)?,
                    priority: word(&fields.priority)?,
                    add_tags: fields.tag,
                    remove_tags: common.untag,
                    add_metrics: fields.metric,
                };
                updated(out, service.call(update)?)
            }
            Self::List { tag, detail } => {
                let listed = service.call(ops::ListEpics {
                    tag,
                    full: detail.full,
                })?;
                let reply = out.reply(&listed, || listing::epics(&listed.epics.summaries))?;
                Ok(reply.remark(shortened(listed.count, listed.count, "No epics.")))
            }
            Self::Describe { id } => describe(service, out, id, Kind::Epic),
        }
    }
}
