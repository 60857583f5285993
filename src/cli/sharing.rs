//! `sync`, `resolve` and `verify`.

use clap::Subcommand;

use super::output::{Output, Reply};
use super::style::{indented, line, plain, section};
use crate::error::Result;
use crate::format::markdown::text::counted;
use crate::ops::{self, Choice, Clashes};
use crate::service::Service;
use crate::workspace::Synced;
use crate::workspace::audit::Violation;
use crate::workspace::sync::StoredClash;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Fetch, merge and push the workspace
    Sync {
        /// [default: runnrr.remote, or origin]
        remote: Option<String>,
        /// Add a commit that restores any rule that was broken
        #[arg(long)]
        repair: bool,
        /// The same, but sign the decisions that lack a signature instead of taking them back
        #[arg(long)]
        sign: bool,
        /// Take a rewritten or unrelated remote history, and replay unpublished changes on it
        #[arg(long)]
        adopt: bool,
    },
    /// Show the values that gave way in a merge, or settle them
    Resolve {
        /// An id or a path
        id: Option<String>,
        /// Keep the value that stands
        #[arg(long, requires = "id", conflicts_with = "take")]
        keep: bool,
        /// Take the value that gave way
        #[arg(long, requires = "id")]
        take: bool,
        /// Only this key or section
        #[arg(long, value_name = "NAME")]
        field: Option<String>,
    },
    /// Replay the branch's history through the rules
    Verify {
        /// Commits, as for git log [default: the whole branch]
        #[arg(conflicts_with_all = ["resume", "repair", "sign"])]
        range: Option<String>,
        /// Only what has not passed before in this repository
        #[arg(long)]
        resume: bool,
        /// Add a commit that restores any rule that was broken
        #[arg(long)]
        repair: bool,
        /// The same, but sign the decisions that lack a signature instead of taking them back
        #[arg(long)]
        sign: bool,
    },
}

impl Command {
    pub fn run(self, service: &Service, out: &Output) -> Result<Reply> {
        match self {
            Self::Sync {
                remote,
                repair,
                sign,
                adopt,
            } => {
                let synced = service.call(ops::Sync {
                    remote,
                    repair,
                    sign,
                    adopt,
                })?;
                out.reply(&synced, || summary(&synced, sign))
            }
            Self::Resolve {
                id,
                keep,
                take,
                field,
            } => {
                let choice = match (keep, take) {
                    (true, _) => Some(Choice::Keep),
                    (_, true) => Some(Choice::Take),
                    _ => None,
                };
                let answer = service.call(ops::Resolve {
                    id,
                    choice,
                    field,
                    seen: None,
                })?;
                if let Clashes::Settled { resolved } = &answer {
                    let told = |clash: &StoredClash| {
                        line("Resolved ", &clash.id, format!(": {}", clash.field))
                    };
                    return out.reply(&answer, || resolved.iter().map(told).collect());
                }

                let remark = match answer.all().first() {
                    Some(clash) => {
                        format!(
                            "`git runnrr resolve {} --take` takes it, and --keep keeps what stands.",
                            clash.id
                        )
                    }
                    None => "There are no clashes.".to_owned(),
                };
                Ok(out
                    .reply(&answer, || answer.all().iter().map(gave_way).collect())?
                    .remark(Some(remark)))
            }
            Self::Verify {
                range,
                resume,
                repair,
                sign,
            } => {
                let verified = service.call(ops::Verify {
                    range,
                    resume,
                    repair,
                    sign,
                })?;
                out.reply(&verified, || {
                    format!(
                        "Verified {}.\n{}",
                        counted(verified.commits, "commit"),
                        repairs(&verified.repaired, sign)
                    )
                })
            }
        }
    }
}

fn gave_way(clash: &StoredClash) -> String {
    let heading = line(
        "",
        &clash.id,
        format!(": this {}, from {}, gave way", clash.field, clash.agent),
    );
    heading + &indented(&plain(&clash.other))
}

fn repairs(repaired: &[Violation], signs: bool) -> String {
    let lines = repaired.iter().map(|violation| {
        plain(format!(
            "{} {}\n",
            violation.commit.to_hex_with_len(8),
            violation.error
        ))
    });
    section(
        if signs {
            "Signed or repaired"
        } else {
            "Repaired"
        },
        &lines.collect::<String>(),
    )
}

fn summary(synced: &Synced, signs: bool) -> String {
    let backup = synced
        .backup
        .iter()
        .map(|name| format!("Adopted its history. The old one is kept as {name}.\n"));
    [
        plain(format!(
            "Synced with {}: received {}, sent {}.\n",
            synced.remote,
            counted(synced.received, "commit"),
            synced.sent
        )),
        backup.collect(),
        section(
            "New ids",
            &synced
                .renamed
                .iter()
                .map(|(old, new)| format!("{old} is now {new}\n"))
                .collect::<String>(),
        ),
        section(
            "Reopened, because a criterion is open",
            &synced
                .reopened
                .iter()
                .map(|id| line("", id, ""))
                .collect::<String>(),
        ),
        section(
            "Clashes (`git runnrr resolve`)",
            &synced
                .clashes
                .iter()
                .map(|clash| line("", &clash.id, format!(": {}", clash.field)))
                .collect::<String>(),
        ),
        repairs(&synced.repaired, signs),
    ]
    .concat()
}
