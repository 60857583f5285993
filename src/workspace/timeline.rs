//! History in a supervisor's terms: one entity's timeline, and a digest of all that happened
//! lately.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::cards::{Card, FailedRun};
use super::session::Session;
use super::{Event, Workspace};
use crate::error::{Code, Error, Result};
use crate::format::Usage;
use crate::format::markdown::text;
use crate::format::{Entity, Id, Status, Time};
use crate::git::Commit;
use crate::insight::changes::{self, ChangeKind, EntityChange};
use crate::insight::flow::Flow;
use crate::rules::World;
use crate::workspace::catalog::{self, Catalog, Versions};
use crate::workspace::folder::Scope;
use crate::workspace::index::{AdrSummary, Filter, TicketSummary};
use crate::workspace::journal::{self, op};
use crate::workspace::sync::StoredClash;

/// How many characters of a diff are shown.
const SHOWN_DIFF: usize = 100_000;

/// One thing that someone did.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Activity {
    pub time: Time,
    pub agent: String,
    pub commit: String,
    /// `None` for an import, in a digest.
    pub id: Option<Id>,
    pub title: String,
    #[serde(flatten)]
    pub change: EntityChange,
    /// Whether another clone's change to the same field stood in its place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub gave_way: bool,
}

#[derive(Debug, Serialize)]
pub struct Timeline {
    /// Newest first.
    #[serde(rename = "deeds")]
    pub activities: Vec<Activity>,
    /// How many older commits are left out.
    pub left_out: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Digest {
    pub since: Time,
    pub until: Time,
    /// Oldest first.
    #[serde(rename = "deeds")]
    pub activities: Vec<Activity>,
    /// The tickets that were finished in that time and still are.
    pub finished: Vec<TicketSummary>,
    pub stuck: Vec<Card>,
    /// The tickets that are submitted, or were returned.
    pub staged: Vec<TicketSummary>,
    pub proposed_adrs: Vec<AdrSummary>,
    pub clashes: Vec<StoredClash>,
    /// What the runs that began in that time have used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The same for each ticket, dearest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub usage_by_ticket: Vec<TicketUsage>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TicketUsage {
    pub id: Id,
    pub title: String,
    pub usage: Usage,
}

fn activity(event: &Event, about: Option<&Entity>, change: EntityChange) -> Activity {
    let agent = event.agent.clone().unwrap_or(event.author.clone());
    let title = about.map_or("", Entity::title).to_owned();
    Activity {
        time: event.time,
        agent,
        commit: event.commit.clone(),
        id: about.map(Entity::id),
        title,
        change,
        gave_way: false,
    }
}

impl Session<'_> {
    /// An entity before and after a commit.
    fn versions(&self, commit: &Commit, id: Id) -> Result<[Option<Entity>; 2]> {
        let before = Catalog::new(self.store.snapshot_at(commit.parents.first().copied())?);
        // Seeking a file that is not there reads every tree, which its creation need not pay for.
        let is_new = commit.message.get(journal::OP) == Some("create");
        let before = if is_new && before.usual_files(id)?.is_empty() {
            None
        } else {
            before.find(id)?
        };
        Ok([
            before,
            Catalog::new(self.store.snapshot(commit.tree)).find(id)?,
        ])
    }

    /// The same, perhaps without the entries of the log that both have.
    fn abridged_versions(&self, commit: &Commit, id: Id) -> Result<[Option<Entity>; 2]> {
        let files = |at| Catalog::new(self.store.snapshot_at(at)?).usual_files(id);
        let files = Versions {
            before: files(commit.parents.first().copied())?,
            after: files(Some(commit.id))?,
        };
        match catalog::abridged(self.store, &files)? {
            Some(both) => Ok(both.map(Some)),
            None => self.versions(commit, id),
        }
    }

    /// What a commit did to an entity. A merge only brings in what other commits did.
    fn activities(&self, commit: &Commit, id: Id) -> Result<Vec<Activity>> {
        let event = Event::from(commit);
        if commit.parents.len() > 1 || matches!(event.op.as_deref(), Some(op::RENEW | op::USAGE)) {
            return Ok(Vec::new());
        }
        let [before, Some(after)] = self.abridged_versions(commit, id)? else {
            return Ok(Vec::new());
        };

        let is_correction = matches!(event.op.as_deref(), Some(op::UNDO | op::RESOLVE));
        let reason = if is_correction || commit.message.get(journal::REASON_FROM).is_some() {
            None
        } else {
            event.reason.as_deref()
        };
        let mut found = changes::between(before.as_ref(), &after, reason);
        if before.is_none() && event.op.as_deref() == Some(op::IMPORT) {
            found = vec![ChangeKind::Imported.of(after.source_id().unwrap_or_default())];
        }

        let mut activities = Vec::new();
        let gave_way = self.history()?.gave_way(id)?.contains(&commit.id);
        for change in found {
            activities.push(Activity {
                gave_way,
                ..activity(&event, Some(&after), change)
            });
        }
        for entry in changes::new_entries(before.as_ref(), &after) {
            let mut logged = activity(&event, Some(&after), ChangeKind::Logged.of(&entry.message));
            // An entry written by hand may have no time or agent of its own.
            if let Ok(time) = entry.timestamp.parse::<Time>() {
                logged.time = time.whole().min(logged.time);
            }
            if let Some(agent) = &entry.agent {
                logged.agent = agent.clone();
            }
            activities.push(logged);
        }
        Ok(activities)
    }

    /// Oldest first. An import is one activity, whatever it brought.
    fn activities_since(&self, since: Time) -> Result<Vec<Activity>> {
        let mut activities = Vec::new();
        for commit in self.history()?.commits_since(since)? {
            let commit = self.store.commit(commit)?;
            if commit.message.get(journal::OP) == Some(op::IMPORT) {
                let change = ChangeKind::Imported.of(&commit.message.subject);
                activities.push(activity(&Event::from(&commit), None, change));
            } else if let [parent] = commit.parents[..] {
                let before = self.store.snapshot_at(Some(parent))?;
                let changes = catalog::changes(before, self.store.snapshot(commit.tree))?;
                for id in changes.keys().filter_map(|key| key.id()) {
                    activities.extend(self.activities(&commit, id)?);
                }
            }
        }
        Ok(activities)
    }

    fn mark_withdrawn_waivers(&self, activities: &mut [Activity]) -> Result<()> {
        for activity in activities {
            if activity.change.kind == ChangeKind::Waived
                && let Some(id) = activity.id
                && let Some(now) = self.catalog.find(id)?
                && let Some(ticket) = now.ticket()
                && activity.change.is_withdrawn_in(ticket)
            {
                activity.change.text.push_str(" (withdrawn since)");
            }
        }
        Ok(())
    }

    /// A run claims its ticket, so each ticket that has cost anything is among the activities.
    fn usage_since(&self, since: Time, activities: &[Activity]) -> Result<Vec<TicketUsage>> {
        let mut all = Vec::new();
        for id in BTreeSet::from_iter(activities.iter().filter_map(|it| it.id)) {
            let Some(Entity::Ticket(ticket)) = self.catalog.find(id)? else {
                continue;
            };
            let recent = ticket.runs.iter().filter(|run| run.at >= since);
            if let Some(usage) = Usage::sum(recent.map(|run| &run.usage)) {
                all.push(TicketUsage {
                    id,
                    title: ticket.title,
                    usage,
                });
            }
        }
        let cost = |it: &TicketUsage| it.usage.cost_usd.unwrap_or_default();
        all.sort_by(|a, b| {
            cost(b)
                .total_cmp(&cost(a))
                .then(b.usage.tokens().cmp(&a.usage.tokens()))
        });
        Ok(all)
    }

    /// The tickets that these activities finished, and that are still done.
    fn still_finished(&self, activities: &[Activity]) -> Result<Vec<TicketSummary>> {
        let ids: BTreeSet<Id> = activities
            .iter()
            .filter(|it| it.change.kind == ChangeKind::Finished)
            .filter_map(|it| it.id)
            .collect();

        let mut finished: Vec<TicketSummary> = Vec::new();
        for id in ids {
            finished.extend(self.index()?.summary(id)?);
        }
        finished.retain(|ticket| ticket.status == Status::Done && ticket.resolution.is_none());
        Ok(finished)
    }
}

impl Workspace {
    /// What the newest `limit` commits did to an entity, those of the code included.
    pub fn timeline(&self, id: Id, limit: usize) -> Result<Timeline> {
        self.session(|session| {
            let (events, total) = session.events(Some(&id.to_string()), limit)?;
            let mut activities = Vec::new();
            for event in &events {
                if !event.is_code()
                    && let Ok(commit) = event.commit.parse()
                {
                    let found = session.activities(&self.store.commit(commit)?, id)?;
                    activities.extend(found.into_iter().rev());
                } else {
                    let change = ChangeKind::Committed.of(&event.subject);
                    activities.push(activity(event, None, change));
                }
            }

            // An import brings entries that are older than itself.
            if let Some(place) = activities
                .iter()
                .position(|it| it.change.kind == ChangeKind::Imported)
            {
                let first = activities
                    .iter()
                    .position(|it| it.commit == activities[place].commit)
                    .unwrap_or(place);
                activities[first..=place].rotate_right(1);
            }
            Ok(Timeline {
                activities,
                left_out: total - events.len(),
            })
        })
    }

    /// The change that a commit of an entity's timeline made, in unified format.
    pub fn change(&self, id: Id, commit: &str) -> Result<String> {
        let unknown = || {
            Error::new(
                Code::NotFound,
                format!("{commit} is no commit of {id}."),
                "Reload its timeline.",
            )
        };
        let wanted = commit.parse().map_err(|_| unknown())?;
        let in_workspace = self.session(|session| {
            let linked = session.code()?.commits_of(id)?;
            if linked.iter().any(|linked| linked.commit == wanted) {
                return Ok(None);
            }

            let text = |version: Option<Entity>| {
                version.map(|it| it.doc().to_string()).unwrap_or_default()
            };
            let commit = self.store.commit(wanted).map_err(|_| unknown())?;
            Ok(Some(session.versions(&commit, id)?.map(text)))
        })?;

        let diff = match in_workspace {
            Some([old, new]) if old == new => return Err(unknown()),
            Some([old, new]) => similar::TextDiff::from_lines(&old, &new)
                .unified_diff()
                .context_radius(2)
                .to_string(),
            None => {
                let flags = [
                    "--no-color",
                    "--no-ext-diff",
                    "--no-textconv",
                    "--no-show-signature",
                    "--format=",
                ];
                self.store
                    .git(["show"])
                    .args(flags)
                    .args([commit, "--"])
                    .text()?
            }
        };
        Ok(text::excerpt(
            &diff,
            SHOWN_DIFF,
            &format!("`git show {commit}` has the rest."),
        ))
    }

    /// Cancelled tickets are left out.
    pub fn flow(&self, since: Option<Time>) -> Result<Flow> {
        self.session(|session| {
            session.survey(Scope::Open)?;
            let counted = session.index()?.uncancelled_tickets()?;
            let mut moves = session.history()?.moves()?;
            moves.retain(|(ticket, ..)| counted.contains(ticket));
            Ok(Flow::of(&moves, since, self.now()))
        })
    }

    pub fn digest(&self, since: Time, failed: &[FailedRun]) -> Result<Digest> {
        self.session(|session| {
            session.existing_tip()?;
            session.survey(Scope::Open)?;
            let mut activities = session.activities_since(since)?;
            session.mark_withdrawn_waivers(&mut activities)?;
            let finished = session.still_finished(&activities)?;
            let usage_by_ticket = session.usage_since(since, &activities)?;

            let open = Filter {
                open: true,
                ..Filter::default()
            };
            let mut stuck = session.cards(&open, failed)?;
            stuck.retain(|card| card.stuck.is_some());
            Ok(Digest {
                since,
                until: self.now(),
                activities,
                finished,
                stuck,
                staged: session.staged()?,
                proposed_adrs: session.proposed_adrs()?,
                clashes: StoredClash::all(session.catalog.snapshot)?,
                usage: Usage::sum(usage_by_ticket.iter().map(|it| &it.usage)),
                usage_by_ticket,
            })
        })
    }
}
