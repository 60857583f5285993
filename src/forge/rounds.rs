//! `forge sync`: rounds of reading the forge, merging, and writing to it, until both sides agree.
//!
//! With a shared workspace, each commit counts only once the remote has taken it, and one clone at a
//! time has the turn to write to the forge. What is made there bears a mark, by which it is known
//! again if its sync was killed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::api::Forge;
use super::client::Progress;
use super::incoming::{News, Records, link};
use super::merging::Merger;
use super::outgoing::{Delivery, Parcel, parcels};
use super::pulls;
use super::report::{ForgeChange, ForgeReport, Happened};
use crate::error::{AtPath, Code, Error, LandingHint, Result};
use crate::format::{Bridge, ForgeLink, Span, Time, Turn, digest};
use crate::workspace::folder::Scope;
use crate::workspace::journal::{self, op};
use crate::workspace::{Session, SyncOptions, Workspace};

/// After this long, another clone takes over from one that was killed.
const TURN: Span = Span::seconds(20 * 60);
/// No ticket is begun after this much of it, so that the last one is sure to end in time.
const BUSY_PART_OF_TURN: Duration = Duration::from_secs(3 * 60);
const LONGEST_WAIT_FOR_TURN: Duration = Duration::from_secs(30);
const MOST_SETBACKS: usize = 5;
/// A deletion, or the renaming of a label, shows only when everything is read.
const FULL_READING_AFTER: Span = Span::hours(24);

#[derive(Clone, Copy, Default)]
pub struct Syncing {
    pub dry_run: bool,
    /// Whether every issue is read, and not only those that have changed.
    pub full: bool,
}

/// How far this clone has read.
#[derive(Serialize, Deserialize)]
pub struct Cursor {
    repository: u64,
    pub since: Time,
    last_full: Time,
}

enum Round {
    Settled,
    /// Something has changed meanwhile, or there was no time for all.
    Again,
    TurnOf(Turn),
}

struct Rounds<'a> {
    workspace: &'a Workspace,
    forge: &'a Forge<'a>,
    how: Syncing,
    /// Names this clone.
    clone: String,
    /// Issues that turned out not to be as their records say.
    doubted: BTreeSet<u64>,
    changes: Vec<ForgeChange>,
}

fn cursor_file(workspace: &Workspace) -> PathBuf {
    workspace.store().shared_file("forge.json")
}

/// One that is missing or damaged only costs a full reading.
pub fn cursor(workspace: &Workspace) -> Option<Cursor> {
    serde_json::from_slice(&fs::read(cursor_file(workspace)).ok()?).ok()
}

/// One sync at a time in a repository. The file also holds a name for the clone.
fn lock(workspace: &Workspace) -> Result<(File, String)> {
    let path = workspace.store().shared_file("forge.flock");
    let file = File::options()
        .create(true)
        .append(true)
        .open(&path)
        .at(&path)?;
    file.lock().at(&path)?;
    if file.metadata().at(&path)?.len() == 0 {
        fs::write(&path, fastrand::u128(..).to_string()).at(&path)?;
    }
    let name = digest([
        fs::read(&path).at(&path)?,
        path.to_string_lossy().as_bytes().to_vec(),
    ]);
    Ok((file, name))
}

/// Issues' numbers mean nothing in another repository.
pub fn bridge_to(forge: &Forge, session: &Session) -> Result<Bridge> {
    let url = forge.client.address.url();
    match session.bridge()? {
        Some(bridge) if bridge.repository == forge.id => Ok(bridge),
        Some(other) => {
            let message = format!(
                "This workspace is in step with {}, and {url} is another repository.",
                other.url
            );
            Err(Error::new(
                Code::InvalidOption,
                message,
                LandingHint::AddForge,
            ))
        }
        None => Ok(Bridge {
            repository: forge.id,
            url,
            turn: None,
        }),
    }
}

impl Rounds<'_> {
    fn others_turn(&self, session: &Session) -> Result<Option<Turn>> {
        Ok(bridge_to(self.forge, session)?
            .turn
            .filter(|turn| turn.clone != self.clone && turn.until > Time::now()))
    }

    /// Writes, unless another clone has synced with the forge since these records were read.
    fn write<T>(
        &self,
        records: &Records,
        mut decide: impl FnMut(&mut Session) -> Result<T>,
    ) -> Result<Option<T>> {
        self.workspace.write_everywhere(|session| {
            if self.others_turn(session)?.is_some() || session.issue_records()? != *records {
                return Ok(None);
            }
            decide(session).map(Some)
        })
    }

    fn since(&self) -> Option<Cursor> {
        cursor(self.workspace).filter(|cursor| {
            cursor.repository == self.forge.id
                && !self.how.full
                && self.forge.listed_from.since(cursor.last_full) < FULL_READING_AFTER
        })
    }

    /// Gives the records as they then are.
    fn receive(&mut self, records: &Records) -> Result<Option<Records>> {
        let cursor = self.since();
        let news = News::fetch(
            self.forge,
            records,
            cursor.as_ref().map(|cursor| cursor.since),
            &self.doubted,
        )?;
        let mut after = records.clone();
        if !news.is_empty() {
            if self
                .write(records, |session| news.reopen(session, records))?
                .is_none()
            {
                return Ok(None);
            }
            let taken = self.write(records, |session| {
                let mut merger = Merger::new(session)?;
                let (changes, changed, message) = news.take_in(&mut merger, records)?;
                let mut draft = merger.draft;
                draft.set_bridge(&bridge_to(self.forge, session)?);
                session.commit(&draft, message)?;
                Ok((changes, changed))
            })?;
            let Some((changes, changed)) = taken else {
                return Ok(None);
            };
            self.changes.extend(changes);
            after.extend(changed);
        }

        let since = self.forge.listed_from;
        let last_full = cursor.map_or(since, |cursor| cursor.last_full);
        let file = cursor_file(self.workspace);
        fs::write(
            &file,
            json!(Cursor {
                repository: self.forge.id,
                since,
                last_full
            })
            .to_string(),
        )
        .at(&file)?;
        self.how.full = false;
        Ok(Some(after))
    }

    /// With nothing to send, it only gives up a turn that a kill has left.
    fn take_turn(&self, session: &mut Session, records: &Records) -> Result<Vec<Parcel>> {
        let parcels = parcels(session, &session.draft(), records)?;
        let mut bridge = bridge_to(self.forge, session)?;
        if parcels.is_empty() && bridge.turn.is_none() {
            return Ok(parcels);
        }

        let mut draft = session.draft();
        // So its issue is known again even if its tag has gone by then.
        for parcel in parcels
            .iter()
            .filter(|parcel| parcel.record.is_none() && parcel.ticket.forge.is_none())
        {
            let link = ForgeLink {
                publish: true,
                ..ForgeLink::default()
            };
            draft.edit(parcel.ticket.id, |doc| doc.set(ForgeLink::KEY, json!(link)))?;
        }
        bridge.turn = (!parcels.is_empty()).then(|| Turn {
            clone: self.clone.clone(),
            agent: self.workspace.agent().to_owned(),
            until: Time::now().plus(TURN).whole(),
        });
        draft.set_bridge(&bridge);
        session.commit(
            &draft,
            journal::message(op::FORGE, "Take the turn to write to the forge"),
        )?;
        Ok(parcels)
    }

    fn end_turn(&self, session: &mut Session, parcels: &[Parcel]) -> Result<()> {
        let mut draft = session.draft();
        for parcel in parcels {
            if let Some(issue) = &parcel.created {
                link(&mut draft, parcel.ticket.id, issue)?;
            }
            parcel
                .record
                .iter()
                .for_each(|record| draft.set_issue_record(record));
        }
        draft.set_bridge(&Bridge {
            turn: None,
            ..bridge_to(self.forge, session)?
        });
        session
            .commit(
                &draft,
                journal::message(op::FORGE, "Record what was sent to the forge"),
            )
            .map(drop)
    }

    /// Gives whether all of them have arrived.
    fn send_each(&mut self, parcels: &mut [Parcel]) -> Result<bool> {
        let began = Instant::now();
        let count = parcels.len();
        let mut is_all = true;
        for (number, parcel) in (1..).zip(parcels) {
            if began.elapsed() > BUSY_PART_OF_TURN {
                return Ok(false);
            }
            self.forge.say(&format!(
                "Sending {}, {number} of {count}.",
                parcel.ticket.id
            ));
            let outcome = parcel.send(self.forge, self.workspace);
            let ticket = &parcel.ticket;
            match (&parcel.created, &parcel.record, &outcome) {
                (Some(issue), ..) => self.changes.push(ForgeChange::new(
                    Happened::Published,
                    ticket.id,
                    issue.number,
                    &ticket.title,
                )),
                (None, Some(record), Ok(Delivery::Made)) => self.changes.push(ForgeChange::new(
                    Happened::Sent,
                    ticket.id,
                    record.number,
                    &ticket.title,
                )),
                _ => {}
            }
            match outcome {
                Ok(Delivery::Made) => {}
                Ok(Delivery::Outdated(number)) => {
                    self.doubted.insert(number);
                    is_all = false;
                }
                Err(error) if error.code == Code::PushRefused => {
                    let message = format!("{} is not published. {}", ticket.id, error.message);
                    self.workspace
                        .warn(Error::notice(message, LandingHint::SyncForge));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(is_all)
    }

    fn round(&mut self) -> Result<Round> {
        if self.workspace.is_shared()? {
            self.workspace
                .warn_of_clashes(&self.workspace.sync(SyncOptions::default())?);
        }
        let (records, turn) = self
            .workspace
            .session(|session| Ok((session.issue_records()?, self.others_turn(session)?)))?;
        if let Some(turn) = turn {
            return Ok(Round::TurnOf(turn));
        }
        // First, since a merge also closes the issue.
        self.changes
            .extend(pulls::follow(self.forge, self.workspace, false)?);
        let Some(records) = self.receive(&records)? else {
            return Ok(Round::Again);
        };
        let Some(mut parcels) =
            self.write(&records, |session| self.take_turn(session, &records))?
        else {
            return Ok(Round::Again);
        };
        if parcels.is_empty() {
            return Ok(Round::Settled);
        }

        let sent = self.send_each(&mut parcels);
        let is_recorded = self
            .write(&records, |session| self.end_turn(session, &parcels))?
            .is_some();
        Ok(if sent? && is_recorded {
            Round::Settled
        } else {
            Round::Again
        })
    }

    fn until_settled(&mut self) -> Result<()> {
        let began = Instant::now();
        let mut setbacks = 0;
        loop {
            let known = self.changes.len();
            let trouble = match self.round() {
                Ok(Round::Settled) => return Ok(()),
                Ok(Round::TurnOf(turn)) if began.elapsed() > LONGEST_WAIT_FOR_TURN => {
                    let message = format!(
                        "{} is writing to the forge from another clone. If that was killed, its turn ends at {}.",
                        turn.agent, turn.until
                    );
                    return Err(Error::new(Code::Busy, message, LandingHint::SyncForge));
                }
                Ok(Round::TurnOf(_)) => None,
                Ok(Round::Again) => Some(Error::new(
                    Code::Busy,
                    "The forge or another clone kept changing things.",
                    LandingHint::SyncForge,
                )),
                // The next round finds out whether a write that got no answer has arrived.
                Err(error) if error.code == Code::RemoteUnreachable => Some(error),
                Err(error) => return Err(error),
            };
            if let Some(trouble) = trouble {
                setbacks = if self.changes.len() > known {
                    0
                } else {
                    setbacks + 1
                };
                if setbacks == MOST_SETBACKS {
                    return Err(trouble);
                }
            }
            std::thread::sleep(Duration::from_millis(fastrand::u64(100..500)));
        }
    }

    fn rehearse(&mut self) -> Result<()> {
        self.changes
            .extend(pulls::follow(self.forge, self.workspace, true)?);
        let records = self.workspace.session(|session| {
            bridge_to(self.forge, session).and_then(|_| session.issue_records())
        })?;
        let news = News::fetch(
            self.forge,
            &records,
            self.since().map(|cursor| cursor.since),
            &self.doubted,
        )?;
        let changes = self.workspace.session(|session| {
            session.look(Scope::All)?;
            let mut merger = Merger::new(session)?;
            let (mut changes, changed, _) = news.take_in(&mut merger, &records)?;
            let after = records.clone().into_iter().chain(changed).collect();
            for Parcel { ticket, record, .. } in parcels(session, &merger.draft, &after)? {
                let what = if record.is_some() {
                    Happened::Sent
                } else {
                    Happened::Published
                };
                changes.push(ForgeChange::new(
                    what,
                    ticket.id,
                    record.map(|record| record.number),
                    &ticket.title,
                ));
            }
            Ok(changes)
        })?;
        self.changes.extend(changes);
        Ok(())
    }
}

/// An error has what happened before it among its details.
pub fn sync(workspace: &Workspace, how: Syncing, progress: Progress) -> Result<ForgeReport> {
    workspace.session(|session| session.existing_tip())?;
    let (_lock, clone) = lock(workspace)?;
    let forge = &Forge::open(workspace.store(), progress)?;
    let mut rounds = Rounds {
        workspace,
        forge,
        how,
        clone,
        doubted: BTreeSet::new(),
        changes: Vec::new(),
    };

    let outcome = if how.dry_run {
        rounds.rehearse()
    } else {
        rounds.until_settled()
    };
    outcome.map_err(|error| error.with("changes", &rounds.changes))?;
    // For the README, which is drawn as the branch is pushed.
    if !how.dry_run && !rounds.changes.is_empty() && workspace.is_shared()? {
        workspace.sync(SyncOptions::default())?;
    }
    Ok(ForgeReport {
        url: forge.client.address.url(),
        changes: rounds.changes,
        requests: forge.client.requests.get(),
        dry_run: how.dry_run,
    })
}
