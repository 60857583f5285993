//! The commands between `done` and the target: `protect`, `review` and `land`.

use clap::{ArgGroup, Args, Subcommand};

use super::input::{text, word};
use super::output::{Output, Reply};
use super::style::{line, plain, section, table};
use super::triage::{self, Named};
use super::{describing, landing_text};
use crate::error::{LandingHint, Result};
use crate::format::{Stage, Status};
use crate::ops::{self, Protection, Reviewed};
use crate::service::Service;
use crate::wording::{self, Reader};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Propose, show or set the policy under which done submits and land finishes
    Protect(Box<Protect>),
    /// List what waits for review, or show one ticket's flags and change, and decide
    Review {
        id: Option<String>,
        /// More ids to approve; - stands for a list on stdin
        #[arg(value_name = "ID", requires = "approve")]
        more: Vec<String>,
        /// Let this change land, with these criteria
        #[arg(long, requires = "id", conflicts_with = "changes")]
        approve: bool,
        /// Return the ticket; the text leads its next worker's prompt
        #[arg(long, value_name = "TEXT", requires = "id", value_parser = text, allow_hyphen_values = true)]
        changes: Option<String>,
        /// Refuse unless the ticket has this version, as `review ID --json` gives it
        #[arg(long, value_name = "VERSION", requires = "id")]
        seen: Option<String>,
    },
    /// Test submitted work on top of the target, and move the target to exactly what passed
    #[command(group = ArgGroup::new("which").required(true).multiple(true).args(["ids", "all", "dry_run"]))]
    Land {
        #[arg(value_name = "ID", conflicts_with = "all")]
        ids: Vec<String>,
        /// Every ticket that can land
        #[arg(long)]
        all: bool,
        /// The target, if there is no policy [default: the current branch]
        #[arg(long, value_name = "BRANCH")]
        into: Option<String>,
        /// merge, squash or rebase [default: the policy's, or merge]
        #[arg(long)]
        method: Option<String>,
        /// Show what would be tested and what conflicts; run and change nothing
        #[arg(long)]
        dry_run: bool,
        /// End any one command after this long [default: runnrr.timeout, or 1h]
        #[arg(long, value_name = "TIME")]
        timeout: Option<String>,
        /// Approve every command that this meets, now and from now on
        #[arg(long)]
        trust: bool,
    },
}

// A doc comment would replace the command's help.
#[derive(Args)]
#[command(
    after_help = "An option that is left out keeps its value. A list that is given replaces the old one, and '' empties it."
)]
pub struct Protect {
    /// The target: the branch that work lands on [default: main, master or the current one]
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    /// merge, squash or rebase [default: merge]
    #[arg(long)]
    method: Option<String>,
    /// local; push, to land on the remote's branch; or pull-request, to leave the merge to the forge [default: local]
    #[arg(long)]
    via: Option<String>,
    /// Which tickets a person reviews: flagged or always [default: flagged]
    #[arg(long, value_name = "WHEN")]
    review: Option<String>,
    /// A command that must pass for every ticket; repeatable
    #[arg(long, value_name = "COMMAND")]
    check: Option<Vec<String>>,
    /// A command that makes a fresh worktree able to run; repeatable
    #[arg(long, value_name = "COMMAND")]
    setup: Option<Vec<String>>,
    /// Files that no change touches without a person's review; repeatable
    #[arg(long, value_name = "GLOB")]
    protected: Option<Vec<String>>,
    /// The test files; repeatable
    #[arg(long, value_name = "GLOB")]
    tests: Option<Vec<String>>,
    /// A public SSH key. With any, a person's decision counts only if one of them signed it; repeatable
    #[arg(long, value_name = "KEY_FILE", value_parser = key_file, value_hint = clap::ValueHint::FilePath)]
    person: Option<Vec<String>>,
    /// End the policy
    #[arg(long)]
    off: bool,
}

/// What the file holds. An empty name stays empty, to empty the list.
fn key_file(path: &str) -> std::io::Result<String> {
    if path.is_empty() {
        return Ok(String::new());
    }
    std::fs::read_to_string(path)
}

fn remark(hint: LandingHint) -> Option<String> {
    Some(wording::hint(&hint.into(), Reader::Shell))
}

/// A file may list several, as `authorized_keys` does.
fn keys_in(file: &str) -> impl Iterator<Item = String> {
    let lines = file.trim_start_matches('\u{feff}').lines();
    lines
        .filter(|line| !line.starts_with('#'))
        .map(str::to_owned)
}

fn protection_text(protection: &Protection) -> String {
    match (&protection.policy, &protection.proposal) {
        (Some(policy), _) => landing_text::policy(policy),
        (None, Some(proposal)) => format!(
            "There is no policy, and nothing was changed. This one suits the project's files:\n\n{}\nTo set it:\n{}\n",
            landing_text::policy(proposal),
            plain(landing_text::protect_command(proposal))
        ),
        (None, None) => "There is no policy. `git runnrr done` finishes a ticket.\n".to_owned(),
    }
}

impl Protect {
    fn run(self, service: &Service, out: &Output) -> Result<Reply> {
        let protection = service.call(ops::Protect {
            into: self.into,
            method: word(&self.method)?,
            via: word(&self.via)?,
            review: word(&self.review)?,
            checks: self.check,
            setup: self.setup,
            protected: self.protected,
            tests: self.tests,
            people: self
                .person
                .map(|files| files.iter().flat_map(|file| keys_in(file)).collect()),
            off: self.off,
        })?;
        let remark = match protection.policy.as_ref().or(protection.proposal.as_ref()) {
            Some(policy) if policy.has_people() && !service.workspace().has_signing_key() => Some(
                "To decide anything here, name your key with `git config runnrr.signingKey FILE`.",
            ),
            Some(policy) if policy.checks.is_empty() => {
                Some("It has no check. Name the project's tests with --check COMMAND.")
            }
            Some(_) if protection.changed => Some(
                "`git runnrr done` now submits, and `git runnrr run --queue --land` carries tickets to the target.",
            ),
            _ => None,
        };
        Ok(out
            .reply(&protection, || protection_text(&protection))?
            .remark(remark.map(str::to_owned)))
    }
}

fn reviewed(service: &Service, out: &Output, reviewed: &Reviewed) -> Result<Reply> {
    let (text, next) = match reviewed {
        Reviewed::Listed {
            tickets, landable, ..
        } => {
            let text = section("Waiting for review", &describing::flagged(tickets))
                + &section(
                    "Can land",
                    &table(landable.iter().map(describing::ticket_row)),
                );
            let next = match (tickets.first(), landable.is_empty()) {
                (Some(first), _) => remark(LandingHint::Review {
                    id: first.id.into(),
                }),
                (None, false) => remark(LandingHint::LandAll),
                (None, true) => Some("Nothing waits for review.".to_owned()),
            };
            (text.trim_start().to_owned(), next)
        }
        Reviewed::Shown(screen) => {
            let id = screen.ticket.id;
            let next = format!(
                "`git runnrr review {id} --approve` lets it land, and --changes TEXT returns it."
            );
            (
                describing::review_screen(screen),
                screen.ticket.is_submitted().then_some(next),
            )
        }
        Reviewed::Decided {
            ticket_id,
            title,
            new_state,
            stage,
            ..
        } => {
            let id = ticket_id.to_string();
            let (event, next) = match stage {
                Some(Stage::Returned) => {
                    ("is returned", remark(LandingHint::TakeUpReturned { id }))
                }
                _ if *new_state == Status::Done => ("is approved and done", None),
                _ => ("is approved", remark(LandingHint::Land { id })),
            };
            (line("", ticket_id, format!(" {event}: {title}")), next)
        }
    };
    let reply = out.reply(reviewed, || text)?;
    if service.workspace().is_agent_under_policy() {
        return Ok(reply);
    }
    Ok(reply.remark(next))
}

impl Command {
    pub fn trusts_commands(&self) -> bool {
        matches!(self, Self::Land { trust: true, .. })
    }

    pub fn run(self, service: &Service, out: &Output) -> Result<Reply> {
        match self {
            Self::Protect(protect) => protect.run(service, out),
            Self::Review {
                id,
                more,
                approve,
                changes,
                seen,
            } => {
                if approve
                    && let Named::Several(ids) =
                        Named::by(id.iter().cloned().chain(more).collect())?
                {
                    triage::ensure_absent(&seen, "seen")?;
                    return triage::run(
                        service,
                        out,
                        ops::Triage {
                            ids,
                            approve,
                            ..ops::Triage::default()
                        },
                    );
                }
                reviewed(
                    service,
                    out,
                    &service.call(ops::Review {
                        comments: Vec::new(),
                        id,
                        approve,
                        changes,
                        seen,
                    })?,
                )
            }
            Self::Land {
                ids,
                into,
                method,
                dry_run,
                timeout,
                ..
            } => {
                let request = ops::Land {
                    ids,
                    into,
                    method: word(&method)?,
                    timeout: word(&timeout)?,
                    dry_run,
                };
                let landing = service.call(request)?;
                out.reply(&landing, || match landing_text::landing(&landing) {
                    text if text.is_empty() => {
                        plain(format!("Nothing waits to land on {}.\n", landing.into))
                    }
                    text => text,
                })
            }
        }
    }
}
