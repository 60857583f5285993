//! `forge`.

use clap::Subcommand;

use super::describing::{self, minute};
use super::output::{Output, Reply, print_remarks};
use super::style::{DIM, ID, NOTE, PLAIN, cell, indented, line, paint, section, table};
use super::triage::Named;
use crate::error::{Error, LandingHint, Result};
use crate::forge::{self, ForgeKind, ForgeReport, ForgeStatus, Happened, Syncing};
use crate::format::markdown::text::counted;
use crate::wording::{self, Reader};
use crate::workspace::Workspace;

/// How many changes are listed as text.
const MOST_ROWS: usize = 40;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Name the repository on GitHub or Gitea that this clone talks to
    Add {
        /// Its web address [default: the remote's]
        url: Option<String>,
        /// [default: github on its own hosts, and otherwise gitea]
        #[arg(long, value_enum, ignore_case = true)]
        kind: Option<ForgeKind>,
    },
    /// Bring issues in, send linked tickets' changes out, and follow pull requests
    Sync {
        /// Show what would change on either side
        #[arg(long)]
        dry_run: bool,
        /// Read every issue, and not only those that have changed
        #[arg(long)]
        full: bool,
    },
    /// Show the address, the source of the token, and what is unsent or held
    Status,
    /// Make issues of tickets, and keep them in step from now on
    Publish {
        /// Or - for a list on stdin
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Send their logs too, as comments
        #[arg(long)]
        logs: bool,
    },
    /// Let what a stranger has written on an issue into its ticket
    Accept {
        id: String,
        /// Drop it instead; the ticket's own title and goal then go back out
        #[arg(long)]
        discard: bool,
    },
}

fn status_text(status: &ForgeStatus) -> String {
    let token = status.token_from.map_or_else(
        || format!("none; set {}", forge::TOKEN_VARIABLE),
        |source| format!("from {source}"),
    );
    let facts = [
        ("Forge", format!("{} ({})", status.url, status.kind)),
        ("Token", token),
        (
            "Synced",
            status.synced_at.map_or_else(|| "never".to_owned(), minute),
        ),
        ("Linked", counted(status.linked, "ticket")),
        ("Unsent", counted(status.unsent.len(), "ticket")),
    ];
    let held = status.held.iter().map(|text| {
        line("", text.ticket, format!(" #{}", text.issue))
            + &indented(&describing::held(&text.held))
    });
    table(facts.map(|(label, value)| [cell(DIM, label), cell(PLAIN, value)]))
        + &section(
            "Held (`git runnrr forge accept ID`)",
            &String::from_iter(held),
        )
}

fn synced(out: &Output, report: &ForgeReport) -> Result<Reply> {
    let rows = report.changes.iter().take(MOST_ROWS).map(|change| {
        [
            cell(NOTE, format!("{:?}", change.what).to_lowercase()),
            cell(ID, change.ticket),
            cell(
                DIM,
                change
                    .number
                    .map(|number| format!("#{number}"))
                    .unwrap_or_default(),
            ),
            cell(PLAIN, &change.title),
        ]
    });
    let count = counted(report.changes.len(), "change");
    let summary = match (report.changes.len(), report.dry_run) {
        (0, _) => format!("In step with {}.\n", report.url),
        (_, true) => format!("That would be {count}. Nothing was changed.\n"),
        (_, false) => format!("{count}, with {}.\n", report.url),
    };

    let has = |what| !report.dry_run && report.changes.iter().any(|change| change.what == what);
    let remark = if has(Happened::Held) || has(Happened::Clashed) {
        Some("`git runnrr inbox` shows what waits for you.".to_owned())
    } else {
        has(Happened::Imported).then(|| {
            "New issues wait in the backlog. Read one, and `git runnrr move ID todo` queues it."
                .to_owned()
        })
    };
    Ok(out.reply(report, || table(rows) + &summary)?.remark(remark))
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &Output) -> Result<Reply> {
        let progress = |line: &str| {
            if !out.is_json {
                print_remarks(&format!("{}\n", paint(DIM, line)));
            }
        };
        match self {
            Self::Add { url, kind } => {
                let status = forge::add(workspace, url.as_deref(), kind, &progress)?;
                let remark = wording::hint(&LandingHint::SyncForge.into(), Reader::Shell);
                Ok(out
                    .reply(&status, || status_text(&status))?
                    .remark(Some(remark)))
            }
            Self::Status => {
                let status = forge::status(workspace)?;
                out.reply(&status, || status_text(&status))
            }
            Self::Sync { dry_run, full } => synced(
                out,
                &forge::sync(workspace, Syncing { dry_run, full }, &progress)?,
            ),
            Self::Publish { ids, logs } => {
                let ids = match Named::by(ids)? {
                    Named::One(id) => vec![id],
                    Named::Several(ids) => ids,
                };
                forge::publish(workspace, &ids, logs)?;
                let report =
                    forge::sync(workspace, Syncing::default(), &progress).map_err(|error| {
                        Error {
                            message: format!(
                                "{} What was not published goes out with the next sync.",
                                error.message
                            ),
                            ..error
                        }
                    })?;
                synced(out, &report)
            }
            Self::Accept { id, discard } => {
                let text = forge::accept(workspace, &id, discard)?;
                let verb = if discard {
                    "Discarded for "
                } else {
                    "Accepted into "
                };
                out.reply(&text, || {
                    line(verb, text.ticket, ":") + &indented(&describing::held(&text.held))
                })
            }
        }
    }
}
