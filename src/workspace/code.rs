//! Tickets and the code: the trailer that ties them, and what follows from it.

use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::session::{Mode, Session};
use super::{Workspace, notice};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::markdown::text::counted;
use crate::format::{AdrStatus, Entity, Id, Kind, Status, Ticket, Time};
use crate::git::{Message, Store};
use crate::rules::World;
use crate::workspace::folder::Scope;
use crate::workspace::index::{AdrSummary, Filter, Index, LinkedCommit, TicketSummary};
use crate::workspace::journal;

/// The tickets and decisions behind some code.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Origins {
    pub path: String,
    pub line: Option<u32>,
    /// The most recent first.
    pub tickets: Vec<Origin>,
    pub adrs: Vec<Decision>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Origin {
    #[serde(flatten)]
    pub ticket: TicketSummary,
    pub commits: Vec<LinkedCommit>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Decision {
    #[serde(flatten)]
    pub adr: AdrSummary,
    pub why: String,
}

/// Lists the tickets that were claimed in this worktree, and by whom. A hook is not told `--agent`.
fn claim_note(store: &Store) -> std::path::PathBuf {
    store.git_dir().join("runnrr/claimed")
}

impl Session<'_> {
    /// The index, caught up with the code's branches.
    pub fn code(&self) -> Result<&Index> {
        let index = self.bare_index()?;
        index.catch_up_code(self.store)?;
        Ok(index)
    }

    /// The files that an entity's commits changed, then the paths that its text names.
    pub fn paths_of(&self, entity: &Entity) -> Result<Vec<String>> {
        let (mut paths, text) = (self.code()?.files_of(entity.id())?, entity.doc().body().source());
        let words = [entity.title(), text]
            .into_iter()
            .flat_map(|text| text.split(|c: char| c.is_whitespace() || "`'\"()[]<>,;:*".contains(c)));
        let is_path = |word: &&str| {
            word.contains(['/', '.']) && word.trim_start_matches(['.', '_']).starts_with(char::is_alphabetic)
        };
        for word in words.map(|word| word.trim_start_matches("./").trim_end_matches('.')).filter(is_path).take(100) {
            paths.extend((!paths.iter().any(|path| path == word)).then(|| word.to_owned()));
        }
        Ok(paths)
    }

    /// Says so if a finished blocker's commits are not in HEAD.
    pub fn unmerged(&self, blocker: &Ticket) -> Result<Option<String>> {
        let Some(head) = self.store.head()?.filter(|_| blocker.status == Status::Done && !blocker.is_cancelled())
        else {
            return Ok(None);
        };
        let (index, mut lacking, mut present) = (self.code()?, Vec::new(), Vec::new());
        for commit in index.commits_of(blocker.id)? {
            if index.is_unmerged(self.store, head, commit.commit)? {
                lacking.push(commit)
            } else {
                present.push(commit)
            }
        }
        // A rebase or squash leaves the originals behind. A copy has the author's date and the subject of its original.
        let is_copy = |one: &LinkedCommit, other: &LinkedCommit| one.time == other.time && one.subject == other.subject;
        let (copies, others): (Vec<_>, Vec<_>) =
            present.iter().partition(|landed| lacking.iter().any(|original| is_copy(landed, original)));
        let mut left = Vec::new();
        for original in lacking.iter().filter(|original| !copies.iter().any(|copy| is_copy(copy, original))) {
            let mut is_squashed = false;
            for later in others.iter().filter(|landed| landed.committed >= original.time) {
                is_squashed = is_squashed
                    || (index.covers(later.commit, original.commit)?
                        && !self.store.is_ancestor(later.commit, original.commit)?);
            }
            left.extend((!is_squashed).then_some(original));
        }
        let count = counted(left.len(), "commit");
        Ok(left.first().map(|newest| {
            format!(
                "{} is done, but not merged: HEAD lacks {count} of it, such as {}.",
                blocker.id,
                newest.commit.to_hex_with_len(8)
            )
        }))
    }

    pub fn warn_of_unmerged(&self, ticket: &Ticket) -> Result<()> {
        for id in ticket.blocked_by.iter().filter_map(|id| Id::parse(id)) {
            let message = self
                .catalog
                .find(id)?
                .as_ref()
                .and_then(Entity::ticket)
                .map(|blocker| self.unmerged(blocker))
                .transpose()?;
            let hint = format!(
                "Merge or rebase onto that work before you build on it. `git runnrr describe {id}` lists its commits."
            );
            message.flatten().into_iter().for_each(|message| self.warn(notice(message, &hint)));
        }
        Ok(())
    }

    /// For a ticket that is about to be claimed here.
    pub fn note_claim(&self, ticket: &Ticket) -> Result<()> {
        let (note, mut claims) = (claim_note(self.store), self.claims_here()?);
        claims.retain(|(id, _)| *id != ticket.id);
        claims.push((ticket.id, self.workspace.agent.clone()));
        let lines: String = claims.iter().map(|(id, agent)| format!("{id} {agent}\n")).collect();
        // Without the note, only an agent that names itself to git's hooks gets the trailer.
        let _ = self
            .store
            .make_room_for(&note)
            .and_then(|()| fs::remove_file(&note).or(Ok(())))
            .and_then(|()| fs::write(&note, lines));
        self.warn_of_unmerged(ticket)
    }

    /// The newest of those noted that still hold, oldest first.
    fn claims_here(&self) -> Result<Vec<(Id, String)>> {
        const NOTED: usize = 4;
        let (note, mut claims) = (fs::read_to_string(claim_note(self.store)).unwrap_or_default(), Vec::new());
        let noted = note.lines().rev().take(NOTED).filter_map(|line| line.split_once(' '));
        for (id, agent) in noted.filter_map(|(id, agent)| Some((Id::parse(id)?, agent))) {
            let is_held = |ticket: &Ticket| {
                ticket.status == Status::InProgress && ticket.claim.as_ref().is_some_and(|claim| claim.agent == agent)
            };
            if self.catalog.find(id)?.as_ref().and_then(Entity::ticket).is_some_and(is_held) {
                claims.insert(0, (id, agent.to_owned()));
            }
        }
        Ok(claims)
    }

    /// The caller's claim in this worktree, else their claim anywhere, else the worktree's only claim.
    fn ticket_in_hand(&self) -> Result<Option<Id>> {
        let claims = self.claims_here()?;
        let only = claims.first().filter(|_| claims.len() == 1).map(|(id, _)| *id);
        match claims.iter().rfind(|(_, agent)| *agent == self.workspace.agent) {
            Some((id, _)) => Ok(Some(*id)),
            None => Ok(self.own_ticket()?.or(only)),
        }
    }
}

impl Workspace {
    /// Adds `Ticket: ID` to the message of a new commit. `source` is what git tells the prepare-commit-msg hook.
    pub fn prepare_message(&self, file: &Path, message: &str, source: Option<&str>) -> Result<()> {
        let is_replay = ["rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD"]
            .iter()
            .any(|name| self.store.git_dir().join(name).exists());
        let is_new = !is_replay && !matches!(source, Some("merge" | "squash" | "commit"));
        let is_named = !journal::tickets_named(&Message::parse(&format!("\n{message}"))).is_empty();
        if !is_new || is_named || self.store.flag("runnrr.ticketTrailer") == Some(false) || self.store.tip()?.is_none()
        {
            return Ok(());
        }
        let claimed = self.session(|session| {
            session.mode = Mode::Passive;
            session.ticket_in_hand()
        })?;
        let Some(id) = claimed else { return Ok(()) };
        let (trailer, file) = (
            format!("{}: {id}", journal::CODE_TRAILERS[0]),
            std::path::absolute(file).unwrap_or_else(|_| file.to_owned()),
        );
        // As `git commit -s` does, leave room for a subject that is yet to be typed.
        if self.written_lines(message).next().is_none() {
            return fs::write(&file, format!("\n\n{trailer}\n{message}")).at(&file);
        }
        self.store
            .git(["interpret-trailers", "--in-place", "--no-divider", "--trailer", &trailer])
            .args([file])
            .text()
            .map(drop)
    }

    /// The lines of a message that git will keep.
    fn written_lines<'m>(&self, message: &'m str) -> impl Iterator<Item = &'m str> + use<'m> {
        let configured = ["core.commentString", "core.commentChar"].into_iter().find_map(|key| self.store.config(key));
        let comment = configured.filter(|mark| mark != "auto").unwrap_or_else(|| "#".to_owned());
        let above_diff = message.lines().take_while(|line| !line.contains("------------------------ >8"));
        above_diff.filter(move |line| !line.trim().is_empty() && !line.starts_with(&comment))
    }

    /// Git aborts a commit whose message is left empty. Our trailer must not take that away.
    pub fn ensure_message_is_written(&self, message: &str) -> Result<()> {
        let mut lines = self.written_lines(message);
        let is_trailer = |line: &str| line.strip_prefix("Ticket: ").and_then(Id::parse).is_some();
        if lines.next().is_some_and(is_trailer) && lines.next().is_none() {
            return Err(Error::new(
                Code::Usage,
                "The commit message is empty, apart from its ticket.",
                "Commit again, and write a subject.",
            ));
        }
        Ok(())
    }

    /// Mentions the accepted decisions that govern the staged files.
    pub fn mention_decisions(&self) -> Result<()> {
        if self.store.tip()?.is_none() {
            return Ok(());
        }
        let mut adrs: Vec<AdrSummary> = self.session(|session| {
            session.mode = Mode::Passive;
            session.index()?.summaries(Kind::Adr, &Filter::default())
        })?;
        adrs.retain(|adr| adr.status == AdrStatus::Accepted && !adr.paths.is_empty());
        if !adrs.is_empty() {
            let staged = self
                .store
                .git(["diff", "--cached", "--name-only", "--no-renames", "-z"])
                .with_staging_index()
                .text()?;
            let staged: Vec<_> = staged.split_terminator('\0').map(str::to_owned).collect();
            for (adr, path) in adrs.iter().filter_map(|adr| Some((adr, adr.governed(&staged)?))) {
                self.warn(notice(
                    format!("{} governs {path}: {}", adr.id, adr.title),
                    format!("`git runnrr adr describe {}` shows the decision.", adr.id),
                ));
            }
        }
        Ok(())
    }

    /// `place` is a path from the current folder, perhaps with `:LINE`.
    pub fn why(&self, place: &str) -> Result<Origins> {
        let numbered = place.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse::<u32>().ok()?)));
        let (path, line) = (
            self.store.path_from_top(Path::new(numbered.map_or(place, |(path, _)| path))),
            numbered.map(|(_, line)| line),
        );
        let unknown =
            |cause: String| Error::new(Code::NotFound, cause, "Give a committed file or folder, or FILE:LINE.");
        let is_file = self.store.snapshot_at(self.store.head()?)?.blob(&path)?.is_some();
        let log = match line {
            Some(line) => self.store.code_log().args(["--no-patch", &format!("-L{line},{line}:{path}")]),
            None => self
                .store
                .code_log()
                .args(is_file.then_some("--follow"))
                .args(["--", if path.is_empty() { "." } else { &path }]),
        };
        let commits =
            log.code_commits(&[]).map_err(|error| unknown(error.message.replace("git log failed: fatal: ", "")))?;
        self.session(|session| {
            session.survey(Scope::Open)?;
            let (index, mut tickets) = (session.index()?, Vec::<Origin>::new());
            for (commit, id) in commits
                .iter()
                .flat_map(|commit| journal::tickets_named(&commit.message).into_iter().map(move |id| (commit, id)))
            {
                let (time, committed) = (Time::from_seconds(commit.authored), Time::from_seconds(commit.committed));
                let linked = LinkedCommit {
                    commit: commit.id,
                    time,
                    committed,
                    author: commit.author.clone(),
                    subject: commit.message.subject.clone(),
                };
                match tickets.iter_mut().find(|origin| origin.ticket.id == id) {
                    Some(origin) => origin.commits.push(linked),
                    None => tickets.extend(index.summary(id)?.map(|ticket| Origin { ticket, commits: vec![linked] })),
                }
            }
            let adrs = decisions(session, &path, &tickets)?;
            if commits.is_empty()
                && adrs.is_empty()
                && !self.store.work_dir().is_some_and(|top| top.join(&path).exists())
            {
                return Err(unknown(format!("'{path}' is not in the repository.")));
            }
            Ok(Origins { path: path.clone(), line, tickets, adrs })
        })
    }
}

fn decisions(session: &Session, path: &str, tickets: &[Origin]) -> Result<Vec<Decision>> {
    let (index, mut linked) = (session.index()?, Vec::new());
    for id in tickets.iter().map(|origin| origin.ticket.id) {
        linked.extend(session.linked_adrs(&session.catalog.get(id)?)?.into_iter().map(|adr| (adr, id)));
    }
    let explained = |adr: AdrSummary| {
        let by_link = || linked.iter().find(|(id, _)| *id == adr.id).map(|(_, ticket)| format!("linked to {ticket}"));
        let why = adr
            .governed(&[path.to_owned(), format!("{path}/")])
            .map(|_| format!("governs {}", adr.paths.join(", ")))
            .or_else(by_link)?;
        Some(Decision { adr, why })
    };
    Ok(index.summaries(Kind::Adr, &Filter::default())?.into_iter().filter_map(explained).collect())
}
