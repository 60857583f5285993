//! History in a supervisor's terms: one entity's timeline, and a digest of all that happened
//! lately.

use schemars::JsonSchema;
use serde::Serialize;

use super::cards::Card;
use super::session::Session;
use super::{Event, Workspace};
use crate::error::{Code, Error, Result};
use crate::format::markdown::text;
use crate::format::{Entity, Id, Status, Time};
use crate::git::Commit;
use crate::insight::changes::{self, ChangeKind, EntityChange};
use crate::insight::flow::Flow;
use crate::rules::World;
use crate::workspace::catalog::{self, Catalog};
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
}

#[derive(Debug, Serialize)]
pub struct Timeline {
    /// Newest first.
    pub deeds: Vec<Activity>,
    /// How many older commits are left out.
    pub left_out: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Digest {
    pub since: Time,
    pub until: Time,
    /// Oldest first.
    pub deeds: Vec<Activity>,
    /// The tickets that were finished in that time and still are.
    pub finished: Vec<TicketSummary>,
    pub stuck: Vec<Card>,
    pub proposed_adrs: Vec<AdrSummary>,
    pub clashes: Vec<StoredClash>,
}

fn deed(event: &Event, about: Option<&Entity>, change: EntityChange) -> Activity {
    let (agent, title) = (
        event.agent.clone().unwrap_or(event.author.clone()),
        about.map_or("", Entity::title).to_owned(),
    );
    Activity {
        time: event.time,
        agent,
        commit: event.commit.clone(),
        id: about.map(Entity::id),
        title,
        change,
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

    /// What a commit did to an entity. A merge only brings in what other commits did.
    fn deeds(&self, commit: &Commit, id: Id) -> Result<Vec<Activity>> {
        let event = Event::from(commit);
        if commit.parents.len() > 1 || event.op.as_deref() == Some(op::RENEW) {
            return Ok(Vec::new());
        }
        let [before, Some(after)] = self.versions(commit, id)? else {
            return Ok(Vec::new());
        };
        let reason = event.reason.as_deref().filter(|_| {
            ![op::UNDO, op::RESOLVE]
                .map(Some)
                .contains(&event.op.as_deref())
        });
        let mut found = changes::between(before.as_ref(), &after, reason);
        if before.is_none() && event.op.as_deref() == Some(op::IMPORT) {
            found = vec![ChangeKind::Imported.of(after.source_id().unwrap_or_default())];
        }
        let logged = changes::new_entries(before.as_ref(), &after)
            .into_iter()
            .map(|entry| {
                let plain = deed(&event, Some(&after), ChangeKind::Logged.of(&entry.message));
                let time = entry
                    .timestamp
                    .parse()
                    .map_or(plain.time, |time: Time| time.whole().min(plain.time));
                Activity {
                    time,
                    agent: entry.agent.clone().unwrap_or(plain.agent.clone()),
                    ..plain
                }
            });
        let others = found
            .into_iter()
            .map(|change| deed(&event, Some(&after), change));
        Ok(others.chain(logged).collect())
    }
}

impl Workspace {
    /// What the newest `limit` commits did to an entity, those of the code included.
    pub fn timeline(&self, id: Id, limit: usize) -> Result<Timeline> {
        self.session(|session| {
            let ((events, total), mut deeds) =
                (session.events(Some(&id.to_string()), limit)?, Vec::new());
            for event in &events {
                match event.commit.parse().ok().filter(|_| !event.is_code()) {
                    Some(commit) => deeds.extend(
                        session
                            .deeds(&self.store.commit(commit)?, id)?
                            .into_iter()
                            .rev(),
                    ),
                    None => deeds.push(deed(event, None, ChangeKind::Committed.of(&event.subject))),
                }
            }
            // An import brings entries that are older than itself.
            if let Some(place) = deeds
                .iter()
                .position(|it| it.change.kind == ChangeKind::Imported)
            {
                let first = deeds
                    .iter()
                    .position(|it| it.commit == deeds[place].commit)
                    .unwrap_or(place);
                deeds[first..=place].rotate_right(1);
            }
            Ok(Timeline {
                deeds,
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
            if session
                .code()?
                .commits_of(id)?
                .iter()
                .any(|linked| linked.commit == wanted)
            {
                return Ok(None);
            }
            let text = |version: Option<Entity>| {
                version.map(|it| it.doc().to_string()).unwrap_or_default()
            };
            Ok(Some(
                session
                    .versions(&self.store.commit(wanted).map_err(|_| unknown())?, id)?
                    .map(text),
            ))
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
            Ok(Flow::of(&session.history()?.moves()?, since, self.now()))
        })
    }

    pub fn digest(&self, since: Time) -> Result<Digest> {
        self.session(|session| {
            session.existing_tip()?;
            session.survey(Scope::Open)?;
            let mut deeds = Vec::new();
            for commit in session.history()?.commits_since(since)? {
                let commit = self.store.commit(commit)?;
                if commit.message.get(journal::OP) == Some(op::IMPORT) {
                    deeds.push(deed(
                        &Event::from(&commit),
                        None,
                        ChangeKind::Imported.of(&commit.message.subject),
                    ));
                } else if let [parent] = commit.parents[..] {
                    let changes = catalog::changes(
                        self.store.snapshot_at(Some(parent))?,
                        self.store.snapshot(commit.tree),
                    )?;
                    for id in changes.keys().filter_map(|key| key.id()) {
                        deeds.extend(session.deeds(&commit, id)?);
                    }
                }
            }
            for deed in deeds
                .iter_mut()
                .filter(|it| it.change.kind == ChangeKind::Waived)
            {
                let now = deed
                    .id
                    .map(|id| session.catalog.find(id))
                    .transpose()?
                    .flatten();
                if now
                    .as_ref()
                    .and_then(Entity::ticket)
                    .is_some_and(|ticket| deed.change.is_withdrawn_in(ticket))
                {
                    deed.change.text.push_str(" (withdrawn since)");
                }
            }
            let finished = deeds
                .iter()
                .filter(|it| it.change.kind == ChangeKind::Finished)
                .filter_map(|it| it.id);
            let finished = std::collections::BTreeSet::from_iter(finished);
            let finished = finished
                .into_iter()
                .filter_map(|id| session.index().and_then(|it| it.summary(id)).transpose());
            let mut finished: Vec<TicketSummary> = finished.collect::<Result<_>>()?;
            finished.retain(|ticket| ticket.status == Status::Done && ticket.resolution.is_none());
            let mut stuck = session.cards(&Filter {
                open: true,
                ..Filter::default()
            })?;
            stuck.retain(|card| card.stuck.is_some());
            Ok(Digest {
                since,
                until: self.now(),
                deeds,
                finished,
                stuck,
                proposed_adrs: session.proposed_adrs()?,
                clashes: StoredClash::all(session.catalog.snapshot)?,
            })
        })
    }
}
