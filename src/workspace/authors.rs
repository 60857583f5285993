//! Whether a person or an agent made a commit. Under a policy each commit says so, and with
//! `people` only a signature counts.

use std::collections::BTreeSet;

use super::catalog::Catalog;
use super::journal::{self, op};
use super::session::{Saver, Session};
use super::{Workspace, audit};
use crate::error::{Error, Result};
use crate::format::markdown::Checkbox;
use crate::format::{Decision, Entity, Id, Key, Settings, Ticket, layout};
use crate::git::{Commit, Message, ObjectId};
use crate::rules::authorship::{self, Author, Findings, Revision};
use crate::rules::decisions;

const BY: &str = "Runnrr-By";
const PERSON: &str = "person";
const AGENT: &str = "agent";
const UNKNOWN: &str = "unknown";

/// The workers of all runs go by the name of whoever started them, so the run is part of it.
fn agent_name(agent: &str, run: Option<&str>) -> String {
    match run {
        Some(run) => format!("{agent} in {run}"),
        None => agent.to_owned(),
    }
}

/// As a commit that was made under a policy names it.
fn named_author(message: &Message) -> Author {
    let name = agent_name(
        message.get(journal::AGENT).unwrap_or_default(),
        message.get(journal::RUN),
    );
    match message.get(BY) {
        Some(PERSON) => Author::Person,
        Some(AGENT) if message.get(journal::OP) == Some(op::RUN) => Author::Run(name),
        Some(AGENT) => Author::Agent(name),
        _ => Author::Unknown,
    }
}

/// What the history of the settings says of the `people` that are there now.
#[derive(Default)]
struct PeopleHistory {
    /// The commits that brought them in.
    beginnings: Vec<ObjectId>,
    /// The digests of the policies that were found to be unsigned.
    forged: BTreeSet<String>,
}

impl Session<'_> {
    fn kind_of_author(&self, message: &Message) -> &'static str {
        if message.get(journal::OP) == Some(op::EDIT) && self.saver != Saver::Person {
            UNKNOWN
        } else if self.workspace.is_agent() {
            AGENT
        } else {
            PERSON
        }
    }

    /// Whether the commit that is to have this message is a person's.
    pub(super) fn is_persons(&self, message: &Message) -> bool {
        self.kind_of_author(message) == PERSON
    }

    pub(super) fn name_the_author(&self, message: &mut Message) {
        message.add(BY, self.kind_of_author(message));
        if let Some(run) = &self.workspace.run {
            message.add(journal::RUN, run);
        }
    }

    /// Whether the caller is an agent that created it, and no person has written to it since.
    pub(super) fn is_callers_own(&self, id: Id) -> Result<bool> {
        let workspace = self.workspace;
        if !workspace.is_agent() {
            return Ok(false);
        }
        let mut authors = Vec::new();
        for commit in self.history()?.commits(Some(&Key::Entity(id)))? {
            authors.push(named_author(&self.store.commit(commit)?.message));
        }
        let caller = agent_name(&workspace.agent, workspace.run.as_deref());
        Ok(authors.last() == Some(&Author::Agent(caller)) && !authors.contains(&Author::Person))
    }

    /// Whether the caller is an agent, and the commit says that a person made it.
    pub fn is_above_the_caller(&self, commit: &Commit) -> bool {
        self.workspace.is_agent() && named_author(&commit.message) == Author::Person
    }

    /// A clone that has not heard of the policy yet does not say who writes there.
    fn came_before_the_policy(&self, commit: ObjectId) -> Result<bool> {
        for change in self.commits_of_settings()? {
            let begins = self.settings_at(Some(change.id))?.policy.is_some()
                && self
                    .settings_at(change.parents.first().copied())?
                    .policy
                    .is_none();
            if begins && change.parents.len() <= 1 && self.store.is_ancestor(commit, change.id)? {
                return Ok(true);
            }
        }
        Ok(self.settings().policy.is_none())
    }

    /// Settings that cannot be read hold no policy.
    fn settings_at(&self, commit: Option<ObjectId>) -> Result<Settings> {
        Ok(Catalog::new(self.store.snapshot_at(commit)?)
            .settings()
            .unwrap_or_default())
    }

    fn commits_of_settings(&self) -> Result<Vec<Commit>> {
        let commits = self.history()?.commits(Some(&Key::of(layout::SETTINGS)))?;
        commits
            .into_iter()
            .map(|commit| self.store.commit(commit))
            .collect()
    }

    pub(super) fn has_had_people(&self) -> Result<bool> {
        for commit in self.commits_of_settings()? {
            if self.settings_at(Some(commit.id))?.signed_policy().is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `None` if there are none.
    fn people_history(&self) -> Result<Option<PeopleHistory>> {
        let name = |settings: Settings| settings.signed_policy().map(|it| it.workspace.clone());
        let Some(workspace) = name(self.settings()) else {
            return Ok(None);
        };

        let mut history = PeopleHistory::default();
        let commits = self.commits_of_settings()?;
        let repaired = Vec::from_iter(
            commits
                .iter()
                .flat_map(|it| it.message.all(journal::REPAIRS)),
        );
        for commit in &commits {
            let before = self.settings_at(commit.parents.first().copied())?;
            let after = self.settings_at(Some(commit.id))?;
            if repaired.contains(&commit.id.to_string().as_str())
                && before.policy_digest != after.policy_digest
            {
                history.forged.insert(after.policy_digest);
            } else if name(before).as_ref() != Some(&workspace)
                && name(after).as_ref() == Some(&workspace)
            {
                history.beginnings.push(commit.id);
            }
        }
        Ok(Some(history))
    }

    /// A branch that was begun at an old commit does not get round the keys.
    fn came_before(&self, commit: ObjectId, people: Option<&PeopleHistory>) -> Result<bool> {
        for beginning in people.iter().flat_map(|people| &people.beginnings) {
            if !self.store.is_ancestor(commit, *beginning)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn criteria_at(&self, commit: Option<ObjectId>, id: Id) -> Result<Vec<Checkbox>> {
        let Some(commit) = commit else {
            return Ok(Vec::new());
        };
        match self.version_at(commit, id)? {
            Some(Entity::Ticket(ticket)) => Ok(ticket.acceptance_criteria),
            _ => Ok(Vec::new()),
        }
    }

    fn revision(
        &self,
        commit: &Commit,
        id: Id,
        people: Option<&PeopleHistory>,
    ) -> Result<Revision> {
        let parent = commit.parents.first().copied();
        // Seeking a file that is not there yet reads every tree.
        let is_birth = commit.message.get(journal::OP) == Some(op::CREATE);
        let before = self.criteria_at(if is_birth { None } else { parent }, id)?;
        let after = self.criteria_at(Some(commit.id), id)?;
        let made: Vec<Decision> = decisions::on_criteria(id, &before, &after);

        let settings = self.settings_at(parent)?;
        let mut signed = Vec::new();
        let author = if let Some(policy) = settings.signed_policy() {
            let is_forged = people.is_some_and(|it| it.forged.contains(&settings.policy_digest));
            if !made.is_empty() && !is_forged {
                let from = self.store.snapshot_at(parent)?;
                let covered = audit::covered(from, self.store.snapshot(commit.tree), policy)?;
                signed.extend(made.into_iter().filter(|decision| covered.has(decision)));
            }
            Author::Unknown
        } else if !made.is_empty() && !self.came_before(commit.id, people)? {
            Author::Unknown
        } else if settings.policy.is_some() {
            named_author(&commit.message)
        } else if made.is_empty() || self.came_before_the_policy(commit.id)? {
            Author::Person
        } else {
            Author::Unknown
        };
        Ok(Revision {
            author,
            signed,
            before,
            after,
        })
    }

    /// A merge only brings in what other commits did.
    pub fn criteria_findings(&self, ticket: &Ticket) -> Result<Findings> {
        let id = ticket.id;
        let people = self.people_history()?;
        let mut revisions = Vec::new();
        for commit in self
            .history()?
            .commits(Some(&Key::Entity(id)))?
            .into_iter()
            .rev()
        {
            let commit = self.store.commit(commit)?;
            let leaves_criteria = matches!(
                commit.message.get(journal::OP),
                Some(op::LOG | op::RENEW | op::PROVE | op::USAGE)
            );
            if commit.parents.len() <= 1 && !leaves_criteria {
                revisions.push(self.revision(&commit, id, people.as_ref())?);
            }
        }
        Ok(authorship::findings(
            id,
            &revisions,
            &ticket.acceptance_criteria,
        ))
    }
}

impl Workspace {
    /// It only chooses words, so settings that cannot be read count as no policy. It takes no lock.
    pub fn has_policy(&self) -> bool {
        let settings = || Catalog::new(self.store.snapshot_at(self.store.tip()?)?).settings();
        settings().is_ok_and(|settings| settings.policy.is_some())
    }

    pub fn is_agent_under_policy(&self) -> bool {
        self.is_agent() && self.has_policy()
    }

    /// The error, with a hint that suits whoever is calling.
    pub fn for_caller(&self, error: Error) -> Error {
        if self.is_agent_under_policy() {
            error.without_shortcuts()
        } else {
            error
        }
    }

    pub fn take_warnings_for_caller(&self) -> Vec<Error> {
        self.take_warnings()
            .into_iter()
            .map(|warning| self.for_caller(warning))
            .collect()
    }
}
