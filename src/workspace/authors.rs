//! Whether a person or an agent made a commit. Under a policy each commit says so.

use super::Workspace;
use super::catalog::Catalog;
use super::journal::{self, op};
use super::session::Session;
use crate::error::{Error, Result};
use crate::format::markdown::Checkbox;
use crate::format::{Entity, Id, Key, Ticket};
use crate::git::{Message, ObjectId};
use crate::rules::authorship::{self, Author, Findings, Revision};

const BY: &str = "Runnrr-By";
const PERSON: &str = "person";
const AGENT: &str = "agent";
const UNKNOWN: &str = "unknown";

fn author(message: &Message) -> Author {
    let name = message.get(journal::AGENT).unwrap_or_default().to_owned();
    match message.get(BY) {
        None | Some(PERSON) => Author::Person,
        Some(AGENT) if message.get(journal::OP) == Some(op::RUN) => Author::Run(name),
        Some(AGENT) => Author::Agent(name),
        Some(_) => Author::Unknown,
    }
}

impl Session<'_> {
    pub(super) fn name_the_author(&self, message: &mut Message) {
        let kind = if message.get(journal::OP) == Some(op::EDIT) && !self.is_persons_save {
            UNKNOWN
        } else if self.workspace.is_agent() {
            AGENT
        } else {
            PERSON
        };
        message.add(BY, kind);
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

    /// A merge only brings in what other commits did.
    pub fn criteria_findings(&self, ticket: &Ticket) -> Result<Findings> {
        let id = ticket.id;
        let mut revisions = Vec::new();
        for commit in self
            .history()?
            .commits(Some(&Key::Entity(id)))?
            .into_iter()
            .rev()
        {
            let commit = self.store.commit(commit)?;
            let operation = commit.message.get(journal::OP);
            if commit.parents.len() > 1
                || matches!(operation, Some(op::LOG | op::RENEW | op::PROVE))
            {
                continue;
            }
            // Seeking a file that is not there yet reads every tree.
            let parent = commit
                .parents
                .first()
                .filter(|_| operation != Some(op::CREATE));
            revisions.push(Revision {
                author: author(&commit.message),
                before: self.criteria_at(parent.copied(), id)?,
                after: self.criteria_at(Some(commit.id), id)?,
            });
        }
        Ok(authorship::findings(
            &revisions,
            &ticket.acceptance_criteria,
        ))
    }
}

impl Workspace {
    /// It only chooses words, so settings that cannot be read count as no policy. It takes no lock.
    pub fn is_agent_under_policy(&self) -> bool {
        let settings = || Catalog::new(self.store.snapshot_at(self.store.tip()?)?).settings();
        self.is_agent() && settings().is_ok_and(|settings| settings.policy.is_some())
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
