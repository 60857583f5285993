//! The commands that show the whole workspace: `board`, `graph`, `report` and `web`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Subcommand, ValueEnum};

use super::answers::{Digested, Page};
use super::describing::minute;
use super::input::{At, Filters};
use super::output::{Output, Reply};
use super::style::plain;
use super::{drawing, terminal};
use crate::error::{Code, Error, Result};
use crate::format::markdown::text::counted;
use crate::run::engine::{self, Environment};
use crate::run::people;
use crate::web;
use crate::workspace::{Selection, Workspace, instant};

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
        /// A length of time, or a date
        #[arg(long, default_value = "1d", value_name = "TIME|DATE")]
        since: String,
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

fn watch(workspace: &Workspace, out: &Output, selection: &Selection, limit: usize) -> Result<Reply> {
    const CLEAR: &str = "\x1b[H\x1b[2J";
    if out.is_json {
        return Err(Error::new(Code::Usage, "--watch does not print JSON.", "Leave out one of them."));
    }
    engine::catch_signals();
    let (is_terminal, mut seen, mut shown) = (std::io::stdout().is_terminal(), None, String::new());
    loop {
        // Ages are in minutes, so a minute's passing is a change too.
        let now = (workspace.version()?, terminal::size(), workspace.now().micros() / 60_000_000);
        let (width, height) = now.1;
        if seen.replace(now.clone()) != Some(now) {
            let board = workspace.board(selection, limit)?;
            let draw = |cards| drawing::board(&board, width, cards);
            let text = (1..=limit.min(height))
                .rev()
                .map(draw)
                .find(|text| text.lines().count() < height)
                .unwrap_or_else(|| draw(0));
            if text != std::mem::replace(&mut shown, text.clone()) {
                out.show(Reply::data(if is_terminal { CLEAR } else { "\n" }.to_owned()), Vec::new())?;
                out.show(Reply::text(text), workspace.take_warnings())?;
            }
        }
        if engine::pause(WATCH_INTERVAL).is_err() {
            return Ok(Reply::data(String::new()));
        }
    }
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &Output) -> Result<Reply> {
        match self {
            Self::Board { filters, limit, watch: true, .. } => {
                watch(workspace, out, &filters.selection()?, limit.unwrap_or(USUAL_CARDS))
            }
            Self::Board { filters, limit, at, .. } => {
                at.apply(workspace)?;
                let limit = limit.unwrap_or(if out.is_json { usize::MAX } else { USUAL_CARDS });
                let board = workspace.board(&filters.selection()?, limit)?;
                let past =
                    at.typed().map(|_| format!("As it was at {} UTC, at {:.8}.", minute(board.time), board.commit));
                Ok(out.reply(&board, || drawing::board(&board, terminal::size().0, limit))?.remark(past))
            }
            Self::Graph { id, all, format, filters, at } => {
                at.apply(workspace)?;
                let graph = workspace.graph(id.as_deref(), &Selection { open: !all, ..filters.selection()? })?;
                let draw = [drawing::tree, drawing::mermaid, drawing::dot][format as usize];
                let hint = "No open ticket waits for another. `git runnrr link ID --blocked-by ID` makes one wait.";
                Ok(out.reply(&graph, || draw(&graph))?.remark(graph.nodes.is_empty().then(|| hint.to_owned())))
            }
            Self::Report { since } => {
                let report = Digested {
                    digest: workspace.digest(instant(&since)?)?,
                    waiting: people::inbox(&Environment::of(workspace)?),
                };
                out.reply(&report, || plain(drawing::report(&report)))
            }
            Self::Web { export: Some(path), at, .. } => {
                at.apply(workspace)?;
                let count = web::export(workspace, &path)?;
                let text =
                    plain(format!("Wrote {} to {}.\n", counted(count, "page"), path.join("index.html").display()));
                out.reply(Page::Exported { path, count }, || text)
            }
            Self::Web { port, at, .. } => {
                at.apply(workspace)?;
                let server = web::Server::bind(workspace, port)?;
                let url = server.url(at.typed());
                let remark =
                    "Open that link, and keep it to yourself: its token can approve commands. Ctrl-C stops this.";
                let reply = out.reply(Page::Served { url: url.clone() }, || format!("{url}\n"))?;
                out.show(reply.remark(Some(remark.to_owned())), workspace.take_warnings())?;
                server.serve().map(|()| Reply::data(String::new()))
            }
        }
    }
}
