//! `import` and `export`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};

use super::answers::Exported;
use super::output::{Output, Reply};
use super::style::{plain, section};
use crate::error::{AtPath, Result};
use crate::format::markdown::text::{counted, listed};
use crate::import::{Report, Source, read_plan_from};
use crate::ops;
use crate::service::Service;

/// How many names are spelled out for each reason that something was left out.
const NAMED: usize = 5;
const REASONS: usize = 100;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Bring in another tool's project as one commit; running it twice is safe
    Import {
        source: Origin,
        path: PathBuf,
        /// Report what would happen, and write nothing
        #[arg(long)]
        dry_run: bool,
        /// Say what a status of the source means, such as QA=in-progress; repeatable
        #[arg(long, value_name = "FROM=TO")]
        status_map: Vec<String>,
    },
    /// Write out the whole workspace
    Export {
        #[arg(long, default_value = "jsonl", ignore_case = true)]
        format: Format,
        /// The file or, for markdown, the new folder [default: stdout]
        #[arg(
            long,
            short,
            alias = "output",
            value_name = "PATH",
            required_if_eq("format", "markdown")
        )]
        out: Option<PathBuf>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Origin {
    /// A .runnrr folder of runnrr 0.1 or 0.2, or one of our exports
    #[value(alias = "jsonl")]
    Runnrr,
    /// A Backlog.md project or its backlog folder
    Backlog,
    /// An issues.jsonl of beads, or the folder that holds it
    Beads,
    /// A folder of ADRs: adr-tools, MADR or log4brains
    Adr,
    /// An epic and its tickets, in one markdown or JSON file, or - for stdin
    Plan,
    /// A tasks.json of Taskmaster, or the project that holds it
    Taskmaster,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// One JSON object for each file; `import runnrr` reads it back whole
    Jsonl,
    /// A copy of the files
    Markdown,
    /// One row for each ticket
    Csv,
}

impl Command {
    pub fn run(self, service: &Service, output: &Output) -> Result<Reply> {
        match self {
            Self::Import {
                source,
                path,
                dry_run,
                status_map,
            } => {
                let source = match source {
                    Origin::Runnrr => Source::Runnrr,
                    Origin::Backlog => Source::Backlog,
                    Origin::Beads => Source::Beads,
                    Origin::Adr => Source::Adr,
                    Origin::Plan => Source::Plan,
                    Origin::Taskmaster => Source::Taskmaster,
                };
                let mut text = None;
                if source == Source::Plan && path.as_os_str() == "-" {
                    text = Some(read_plan_from(std::io::stdin())?);
                }
                let answer = service.call(ops::Import {
                    source,
                    path,
                    text,
                    dry_run,
                    status_map,
                })?;
                let verb = if dry_run { "Would import" } else { "Imported" };
                output.reply(&answer, || imported(verb, &answer.report))
            }
            Self::Export { format, out } => export(service, format, out, output),
        }
    }
}

fn export(
    service: &Service,
    format: Format,
    out: Option<PathBuf>,
    output: &Output,
) -> Result<Reply> {
    let export = service.workspace().export()?;
    let text = || {
        if matches!(format, Format::Csv) {
            export.csv()
        } else {
            Ok(export.json_lines())
        }
    };

    match (format, &out) {
        (Format::Csv, None) if output.is_json => {
            return output.reply(Exported::Csv { csv: text()? }, String::new);
        }
        (_, None) if output.is_json => {
            return output.reply(
                Exported::Records {
                    count: export.count(),
                    records: export.records().collect(),
                },
                String::new,
            );
        }
        (_, None) => return text().map(Reply::data),
        (Format::Markdown, Some(folder)) => export.write_folder(folder)?,
        (_, Some(file)) => std::fs::write(file, text()?).at(file)?,
    }

    let place = out.unwrap_or_default().display().to_string();
    output.reply(
        Exported::Written {
            count: export.count(),
            path: &place,
        },
        || plain(format!("Exported the workspace to {place}\n")),
    )
}

pub fn imported(verb: &str, report: &Report) -> String {
    let mut reasons: Vec<(&str, Vec<String>)> = Vec::new();
    let mut places = HashMap::new();
    let files = HashSet::<&String>::from_iter(report.left_out.iter().flat_map(|item| &item.file));
    let has_several_files = files.len() > 1;
    for item in &report.left_out {
        let place = *places.entry(&item.why).or_insert_with(|| {
            reasons.push((&item.why, Vec::new()));
            reasons.len() - 1
        });
        reasons[place].1.push(match &item.file {
            Some(file)
                if has_several_files && !item.what.contains(file.trim_end_matches(".md")) =>
            {
                format!("{} ({file})", item.what)
            }
            _ => item.what.clone(),
        });
    }

    let line = |(why, names): &(&str, Vec<String>)| {
        let more = if names.len() > NAMED {
            format!(" and {} more (see --json)", names.len() - NAMED)
        } else {
            String::new()
        };
        plain(format!(
            "{}{more}: {why}\n",
            names[..names.len().min(NAMED)].join(", ")
        ))
    };
    let present = if report.already_present > 0 {
        format!(
            " An earlier import brought {}.",
            counted(report.already_present, "record")
        )
    } else {
        String::new()
    };
    let mut lines: String = reasons.iter().take(REASONS).map(line).collect();
    if reasons.len() > REASONS {
        lines += &format!(
            "… and {} more, which --json lists.\n",
            reasons.len() - REASONS
        );
    }
    format!(
        "{verb} {}.{present}\n{}{}",
        report.summary(),
        section("Corrected", &listed(&report.mended, ", ")),
        section("Left out or changed", &lines)
    )
}
