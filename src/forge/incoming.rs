//! What has changed on the forge, and taking it into the workspace.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::api::Forge;
use super::facts::{as_ours, last_seen};
use super::merging::{Merger, comment_entry, may_decide_quietly};
use super::report::{ForgeChange, Happened};
use super::text::entry_digest;
use super::wire::{Comment, Issue};
use crate::error::Code;
use crate::error::{Error, Result};
use crate::format::markdown::Document;
use crate::format::markdown::text::counted;
use crate::format::section::{CRITERIA, GOAL, LOG, NOTES, TASKS};
use crate::format::{
    Entity, Facts, ForgeLink, Held, HeldComment, Id, IssueRecord, Kind, Priority, Resolution,
    Status, TicketType, Time, body_of, digest,
};
use crate::git::Message;
use crate::rules::World;
use crate::workspace::Session;
use crate::workspace::draft::Draft;
use crate::workspace::journal::{self, op};

pub type Records = BTreeMap<u64, IssueRecord>;

/// Only what differs from the records.
#[derive(Default)]
pub struct News {
    issues: BTreeMap<u64, Issue>,
    /// By their issue, oldest first.
    comments: BTreeMap<u64, Vec<Comment>>,
    gone: BTreeSet<u64>,
    /// Those of their authors who have write access.
    writers: BTreeSet<String>,
}

impl IssueRecord {
    pub(super) fn new(number: u64, ticket: Id) -> Self {
        Self {
            number,
            ticket,
            theirs: Facts::default(),
            ours: Facts::default(),
            comments: BTreeMap::new(),
            shared_entries: BTreeSet::new(),
            held: Held::default(),
            is_gone: false,
            closed_with_issue: false,
        }
    }
}

impl News {
    /// With no time it reads everything, and so also finds what is gone. The `doubted` issues are
    /// read in any case.
    pub fn fetch(
        forge: &Forge,
        records: &Records,
        since: Option<Time>,
        doubted: &BTreeSet<u64>,
    ) -> Result<Self> {
        let mut news = Self::default();
        news.issues.extend(
            forge
                .issues(since)?
                .into_iter()
                .map(|issue| (issue.number, issue)),
        );
        for record in records.values().filter(|record| !record.is_gone) {
            let number = record.number;
            if (since.is_none() || doubted.contains(&number)) && !news.issues.contains_key(&number)
            {
                match forge.issue(number)? {
                    Some(issue) => drop(news.issues.insert(number, issue)),
                    None => drop(news.gone.insert(number)),
                }
            }
        }
        news.issues.retain(|number, issue| {
            records
                .get(number)
                .is_none_or(|record| record.is_gone || last_seen(record) != issue.facts)
        });

        let comments = BTreeMap::from_iter(
            forge
                .comments(since)?
                .into_iter()
                .map(|comment| (comment.id, comment)),
        );
        for comment in comments.into_values() {
            let is_news = match records.get(&comment.issue) {
                Some(record) => record.comments.get(&comment.id) != Some(&digest([&comment.text])),
                None => news.issues.contains_key(&comment.issue),
            };
            if is_news {
                news.comments
                    .entry(comment.issue)
                    .or_default()
                    .push(comment);
            }
        }

        let authors = news
            .issues
            .values()
            .map(|it| &it.author)
            .chain(news.comments.values().flatten().map(|it| &it.author));
        for author in BTreeSet::from_iter(authors) {
            if forge.can_write(author)? {
                news.writers.insert(author.clone());
            }
        }
        Ok(news)
    }

    fn numbers(&self) -> BTreeSet<u64> {
        self.issues
            .keys()
            .chain(self.comments.keys())
            .chain(&self.gone)
            .copied()
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.numbers().is_empty()
    }

    fn comments_on(&self, number: u64) -> &[Comment] {
        self.comments.get(&number).map_or(&[], Vec::as_slice)
    }

    /// A ticket that was closed with its issue goes back to the backlog with it.
    /// Only an undo may go that way, so it is a commit of its own.
    pub fn reopen(&self, session: &mut Session, records: &Records) -> Result<()> {
        let mut draft = session.draft();
        for issue in self.issues.values().filter(|issue| !issue.facts.is_closed) {
            if let Some(record) = records
                .get(&issue.number)
                .filter(|record| record.closed_with_issue)
                && let Some(Entity::Ticket(ticket)) = draft.find(record.ticket)?
                && ticket.resolution.is_some()
                && ticket.started_at.is_none()
                && may_decide_quietly(session)
            {
                draft.shift(ticket.id, Some(Status::Backlog), |_| Ok(()))?;
            }
        }
        let message = journal::message(op::UNDO, "Reopen what was reopened on the forge");
        session.commit(&draft, message).map(drop)
    }

    /// The ticket that a killed sync has published as this issue.
    fn published_ticket(
        &self,
        merger: &Merger,
        issue: &Issue,
        linked: &BTreeSet<Id>,
    ) -> Result<Option<Id>> {
        let marked = issue
            .mark
            .as_deref()
            .and_then(Id::parse)
            .filter(|id| !linked.contains(id));
        let Some(id) = marked.filter(|_| self.writers.contains(&issue.author)) else {
            return Ok(None);
        };
        let is_awaited = |entity: Entity| {
            entity
                .ticket()
                .and_then(|ticket| ticket.forge.as_ref())
                .is_some_and(|link| link.issue.is_none())
        };
        Ok(merger.draft.find(id)?.is_some_and(is_awaited).then_some(id))
    }

    /// Whoever moves it out of the backlog reads all of it, so nothing is held yet.
    fn import(&self, merger: &mut Merger, issue: &Issue) -> Result<IssueRecord> {
        let ours = as_ours(&issue.facts, None);
        let comments = self.comments_on(issue.number);
        let mut authors = [&issue.author]
            .into_iter()
            .chain(comments.iter().map(|comment| &comment.author));
        let link = ForgeLink {
            issue: Some(issue.number),
            url: Some(issue.url.clone()),
            from_stranger: authors.any(|author| !self.writers.contains(author)),
            ..ForgeLink::default()
        };

        let status = if ours.is_closed {
            Status::Done
        } else {
            Status::Backlog
        };
        let epic = merger.epic(ours.milestone.as_ref())?;
        let id = merger.ids.next(Kind::Ticket, merger.session)?;
        let mut front = json!({
            "id": id, "title": ours.title, "status": status, "priority": Priority::Medium, "estimated_effort": 1,
            "type": if ours.labels.contains("bug") { TicketType::Bug } else { TicketType::Feature },
            "owner": ours.assignees.first(), "epic": epic, "tags": ours.labels, "blocked_by": [], "linked_adrs": [],
            "created_at": issue.created_at.unwrap_or_else(Time::now), ForgeLink::KEY: link,
        });
        if ours.is_closed {
            front["resolution"] = if issue.is_dropped {
                Resolution::Cancelled
            } else {
                Resolution::Imported
            }
            .into();
        }

        let mut record = IssueRecord::new(issue.number, id);
        let mut doc = Document::new(
            front,
            body_of(&[
                (GOAL, &ours.body),
                (TASKS, ""),
                (CRITERIA, ""),
                (LOG, ""),
                (NOTES, ""),
            ]),
        )?;
        for comment in comments {
            let entry = comment_entry(
                &as_held(comment, false),
                comment.created_at.unwrap_or_else(Time::now),
            );
            record.comments.insert(comment.id, digest([&comment.text]));
            record.shared_entries.insert(entry_digest(&entry));
            doc.append_entries(LOG, &[entry])?;
        }
        merger
            .draft
            .create(Entity::placed(id, Some(status), doc)?)?;
        Ok(IssueRecord {
            theirs: issue.facts.clone(),
            closed_with_issue: ours.is_closed,
            ours,
            ..record
        })
    }

    /// The forge does not say who edited an issue, so any edit of a stranger's counts as theirs.
    fn take_issue(
        &self,
        merger: &mut Merger,
        record: &mut IssueRecord,
        issue: &Issue,
    ) -> Result<()> {
        let mut facts = issue.facts.clone();
        record.is_gone = false;
        record.held.title = None;
        record.held.body = None;
        if !self.writers.contains(&issue.author) {
            let hold = |new: &mut String, old: &String| {
                (new != old).then(|| std::mem::replace(new, old.clone()))
            };
            record.held.title = hold(&mut facts.title, &record.theirs.title);
            record.held.body = hold(&mut facts.body, &record.theirs.body);
        }
        merger.merge(record, &facts)
    }

    fn take_comments(&self, merger: &mut Merger, record: &mut IssueRecord) -> Result<()> {
        let mut entries = Vec::new();
        for comment in self.comments_on(record.number) {
            let is_edit = record
                .comments
                .insert(comment.id, digest([&comment.text]))
                .is_some();
            match &comment.mark {
                _ if !self.writers.contains(&comment.author) => {
                    // Only its newest text can be accepted.
                    let was_held = record
                        .held
                        .comments
                        .iter()
                        .any(|held| held.id == comment.id && !held.is_edit);
                    record.held.comments.retain(|held| held.id != comment.id);
                    record
                        .held
                        .comments
                        .push(as_held(comment, is_edit && !was_held));
                }
                Some(entry) if !is_edit => drop(record.shared_entries.insert(entry.clone())),
                _ => {
                    let at = comment
                        .created_at
                        .filter(|_| !is_edit)
                        .unwrap_or_else(Time::now);
                    entries.push(comment_entry(&as_held(comment, is_edit), at));
                }
            }
        }
        merger.log(record, &entries)
    }

    /// Gives what happened to one issue's ticket.
    fn take_one(
        &self,
        merger: &mut Merger,
        number: u64,
        known: Option<&IssueRecord>,
        linked: &mut BTreeSet<Id>,
    ) -> Result<(IssueRecord, Vec<Happened>)> {
        let issue = self.issues.get(&number);
        let mut record = match (known, issue) {
            (Some(record), _) => record.clone(),
            (None, Some(issue)) => match self.published_ticket(merger, issue, linked)? {
                Some(id) => {
                    linked.insert(id);
                    link(&mut merger.draft, id, issue)?;
                    IssueRecord::new(number, id)
                }
                None => return Ok((self.import(merger, issue)?, vec![Happened::Imported])),
            },
            (None, None) => unreachable!("only a known or a new issue has news"),
        };

        let before = (
            merger.ticket(record.ticket)?,
            merger.clashes,
            record.held.clone(),
        );
        if let Some(issue) = issue {
            self.take_issue(merger, &mut record, issue)?;
        }
        self.take_comments(merger, &mut record)?;
        let mut happened = Vec::new();
        happened.extend((merger.ticket(record.ticket)? != before.0).then_some(Happened::Received));
        happened.extend((merger.clashes != before.1).then_some(Happened::Clashed));
        happened
            .extend((record.held != before.2 && !record.held.is_empty()).then_some(Happened::Held));
        if self.gone.contains(&number) {
            record.is_gone = true;
            merger.note(&mut record, "was deleted, or moved to another repository")?;
            happened.push(Happened::Gone);
        }
        Ok((record, happened))
    }

    /// Fills the merger's draft, and gives the records that have changed and the message for its commit. An issue that does not fit,
    /// as in a ticket that is full, costs a warning.
    pub fn take_in(
        &self,
        merger: &mut Merger,
        records: &Records,
    ) -> Result<(Vec<ForgeChange>, Records, Message)> {
        let mut changed = Records::new();
        let mut linked = BTreeSet::from_iter(records.values().map(|record| record.ticket));
        let mut changes = Vec::new();
        for number in self.numbers() {
            match self.take_one(merger, number, records.get(&number), &mut linked) {
                Ok((record, happened)) => {
                    let title = merger.ticket(record.ticket)?.title;
                    changes.extend(
                        happened
                            .into_iter()
                            .map(|what| ForgeChange::new(what, record.ticket, number, &title)),
                    );
                    merger.draft.set_issue_record(&record);
                    changed.insert(number, record);
                }
                Err(error) if error.code == Code::Unreadable => {
                    merger.session.warn(Error::notice(
                        format!("Issue #{number} is left as it was. {}", error.message),
                        "Make room in its ticket, and sync with --full.",
                    ));
                }
                Err(error) => return Err(error),
            }
        }

        let imported = changes
            .iter()
            .filter(|change| change.what == Happened::Imported)
            .count();
        let message = match imported {
            0 => journal::message(op::FORGE, "Take in changes from the forge"),
            count => journal::message(
                op::IMPORT,
                &format!("Import {} from the forge", counted(count, "issue")),
            ),
        };
        let reason = merger
            .has_cancelled
            .then_some("its issue was closed on the forge");
        Ok((changes, changed, journal::with_reason(message, reason)))
    }
}

fn as_held(comment: &Comment, is_edit: bool) -> HeldComment {
    HeldComment {
        id: comment.id,
        author: comment.author.clone(),
        text: comment.text.clone(),
        is_edit,
    }
}

/// Says in a ticket's file which issue it has become.
pub fn link(draft: &mut Draft, id: Id, issue: &Issue) -> Result<()> {
    let link = ForgeLink {
        issue: Some(issue.number),
        url: Some(issue.url.clone()),
        publish: false,
        ..draft.get(id)?.into_ticket()?.forge.unwrap_or_default()
    };
    draft
        .edit(id, |doc| doc.set(ForgeLink::KEY, json!(link)))
        .map(drop)
}
