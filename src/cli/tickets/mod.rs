//! Calling the operation for each command that writes tickets.

mod arguments;

use arguments::Numbers;
pub use arguments::{Command, Revision};

use super::fields::FieldOptions;
use super::input::word;
use super::output::{Output, Reply};
use super::style::line;
use super::triage::{self, Named};
use super::write_replies::{marked, moved, new, updated};
use crate::error::{Code, Error, Result};
use crate::format::ShortId;
use crate::ops;
use crate::service::Service;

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
