//! The commands that show the whole workspace: `board`, `graph`, `report` and `web`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Subcommand, ValueEnum};

use super::answers::{Digested, Page};
use super::describing::minute;
use super::fields::Filters;
use super::input::At;
use super::output::{Output, Reply};
use super::style::plain;
use super::{drawing, terminal};
use crate::error::{Code, Error, Result};
use crate::format::markdown::text::counted;
use crate::ops;
use crate::run::engine::{self, Environment};
use crate::run::people;
use crate::run::watching;
use crate::service::Service;
use crate::web;
use crate::workspace::{Selection, instant};

const USUAL_CARDS: usize = 8;
const WATCH_INTERVAL: Duration = Duration::from_millis(400);

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show the tickets in columns, by status
    Board {
        #[command(flatten)]
        filters: Filters,
        /// Show at most this many in a column [default: 8; all with --json]
        #[arg(long, short = 'n')]
        limit: Option<usize>,
        /// Draw it again whenever it changes, until Ctrl-C
        #[arg(long, conflicts_with = "at")]
        watch: bool,
        #[command(flatten)]
        at: At,
    },
    /// Show which ticket waits for which, and the critical path
    Graph {
        /// Only what this ticket waits for, and what waits for it
        #[arg(conflicts_with_all = ["all", "Filters"])]
        id: Option<String>,
        /// The dependencies of finished tickets too
        #[arg(long)]
        all: bool,
        #[arg(long, default_value = "tree")]
        format: Format,
        #[command(flatten)]
        filters: Filters,
        #[command(flatten)]
        at: At,
    },
    /// Print a digest in markdown: who did what, what was waived, and what is stuck
    Report {
        /// A length of time, or a date; for release notes, a tag or any revision of the code
        #[arg(long, default_value = "1d", value_name = "TIME|DATE|TAG")]
        since: String,
        /// Instead, list what has landed since that revision, by type, with its ADRs
        #[arg(long, requires = "since")]
        release_notes: bool,
        /// The revision at which the notes end [default: the policy's target, or HEAD]
        #[arg(long, value_name = "TAG", requires = "release_notes")]
        until: Option<String>,
    },
    /// Serve the board, the inbox and the charts to your browser
    Web {
        /// On 127.0.0.1; 0 is any free one [default: 6470, or else any]
        #[arg(long)]
        port: Option<u16>,
        /// Write a read-only site into this folder instead
        #[arg(long, value_name = "DIR", conflicts_with = "port", value_hint = clap::ValueHint::DirPath)]
        export: Option<PathBuf>,
        #[command(flatten)]
        at: At,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Tree,
    Mermaid,
    Dot,
}

/// What a drawing of the board depends on.
#[derive(PartialEq)]
struct Circumstances {
    version: String,
    size: (usize, usize),
    /// Ages are in minutes.
    minute: i64,
}

fn watch(service: &Service, out: &Output, selection: Selection, limit: usize) -> Result<Reply> {
    const CLEAR: &str = "\x1b[H\x1b[2J";
    if out.is_json {
        return Err(Error::new(
            Code::Usage,
            "--watch does not print JSON.",
            "Leave out one of them.",
        ));
    }
    engine::catch_signals();
    let workspace = service.workspace();
    let separator = if std::io::stdout().is_terminal() {
        CLEAR
    } else {
        "\n"
    };

    let mut seen = None;
    let mut shown = String::new();
    loop {
        let minute = workspace.now().micros() / 60_000_000;
        let now = Circumstances {
            version: workspace.version()?,
            size: terminal::size(),
            minute,
        };
        if seen.as_ref() != Some(&now) {
            let board = service.call(ops::ShowBoard {
                limit: Some(limit),
                selection: selection.clone(),
            })?;
            let text = fitted(&board, now.size, limit);
            if text != shown {
                out.show(Reply::data(separator.to_owned()), Vec::new())?;
                out.show(Reply::text(text.clone()), workspace.take_warnings())?;
            }
            shown = text;
            seen = Some(now);
        }
        if engine::pause(WATCH_INTERVAL).is_err() {
            return Ok(Reply::data(String::new()));
        }
    }
}

/// The board with as many cards as fit the screen.
fn fitted(board: &ops::Board, (width, height): (usize, usize), limit: usize) -> String {
    for cards in (1..=limit.min(height)).rev() {
        let text = drawing::board(board, width, cards);
        if text.lines().count() < height {
            return text;
        }
    }
    drawing::board(board, width, 0)
}

impl Command {
    pub fn run(self, service: &Service, out: &Output) -> Result<Reply> {
        let workspace = service.workspace();
        match self {
            Self::Board {
                filters,
                limit,
                watch: true,
                ..
            } => watch(
                service,
                out,
                filters.selection()?,
                limit.unwrap_or(USUAL_CARDS),
            ),
            Self::Board {
                filters, limit, at, ..
            } => {
                at.apply(workspace)?;
                let limit = limit.unwrap_or(if out.is_json { usize::MAX } else { USUAL_CARDS });
                let board = service.call(ops::ShowBoard {
                    limit: Some(limit),
                    selection: filters.selection()?,
                })?;
                let past = at.typed().map(|_| {
                    format!(
                        "As it was at {} UTC, at {:.8}.",
                        minute(board.time),
                        board.commit
                    )
                });
                Ok(out
                    .reply(&board, || drawing::board(&board, terminal::size().0, limit))?
                    .remark(past))
            }
            Self::Graph {
                id,
                all,
                format,
                filters,
                at,
            } => {
                at.apply(workspace)?;
                let graph = service.call(ops::ShowGraph {
                    id,
                    all,
                    selection: filters.selection()?,
                })?;
                let reply = out.reply(&graph, || match format {
                    Format::Tree => drawing::tree(&graph),
                    Format::Mermaid => drawing::mermaid(&graph),
                    Format::Dot => drawing::dot(&graph),
                })?;
                let hint = "No open ticket waits for another. `git runnrr link ID --blocked-by ID` makes one wait.";
                Ok(reply.remark(graph.nodes.is_empty().then(|| hint.to_owned())))
            }
            Self::Report {
                since,
                release_notes: true,
                until,
            } => {
                let notes = service.call(ops::ListReleased { since, until })?;
                out.reply(&notes, || plain(drawing::release_notes(&notes)))
            }
            Self::Report { since, .. } => {
                let env = Environment::of(workspace)?;
                let report = Digested {
                    digest: workspace.digest(instant(&since)?, &watching::failed_runs(&env))?,
                    waiting: people::inbox(&env),
                };
                out.reply(&report, || plain(drawing::report(&report)))
            }
            Self::Web {
                export: Some(path),
                at,
                ..
            } => {
                at.apply(workspace)?;
                let count = web::export(workspace, &path)?;
                let text = plain(format!(
                    "Wrote {} to {}.\n",
                    counted(count, "page"),
                    path.join("index.html").display()
                ));
                out.reply(Page::Exported { path, count }, || text)
            }
            Self::Web { port, at, .. } => {
                at.apply(workspace)?;
                let server = web::Server::bind(workspace, port)?;
                let url = server.url(at.typed());
                let remark = "Open that link, and keep it to yourself: its token can approve commands. Ctrl-C stops this.";
                let reply = out.reply(Page::Served { url: url.clone() }, || format!("{url}\n"))?;
                out.show(
                    reply.remark(Some(remark.to_owned())),
                    workspace.take_warnings(),
                )?;
                server.serve().map(|()| Reply::data(String::new()))
            }
        }
    }
}
