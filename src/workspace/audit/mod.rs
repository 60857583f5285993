//! Judging commits that are already made, by the same rules as a command's draft.

mod commit;
mod damage;
mod in_force;
mod landings;
mod repair;
mod unsigned;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

pub use commit::judge_uncommitted;
pub use landings::Arrivals;
pub use repair::{Remedy, repair};
pub use unsigned::covered;

use self::commit::judge_commit;
use self::damage::cited;
use self::in_force::{InForce, Overruled};
use crate::error::{Code, Error, Hint, LandingHint, Result, WorkspaceHint};
use crate::format::Key;
use crate::git::{ObjectId, Store};
use crate::progress;
use crate::workspace::catalog::Catalog;

/// Fewer commits than this are not worth a thread.
const SMALLEST_SHARE: usize = 500;

/// A rule that a commit broke.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Violation {
    #[serde(serialize_with = "crate::git::as_hex")]
    #[schemars(with = "String")]
    pub commit: ObjectId,
    pub subject: String,
    #[serde(skip)]
    pub key: Key,
    #[serde(flatten)]
    pub error: Error,
}

impl Violation {
    /// Whether it is a change of the policy or a prompt that nobody signed.
    fn is_forged_file(&self) -> bool {
        self.error.code == Code::Unsigned && self.key.id().is_none()
    }
}

/// For each commit that repairs or breaks anything: the commits that it cites, and its violations.
type Verdicts = Vec<(Vec<ObjectId>, Vec<Violation>)>;

/// The violations in these commits, given parents first, that no later one repairs.
pub fn unrepaired(
    store: &Store,
    commits: &[ObjectId],
    arrivals: &Arrivals,
) -> Result<Vec<Violation>> {
    if let Some(newest) = commits.last() {
        ensure_understood(store, *newest)?;
    }

    // Each commit goes by its parents' own settings, unless some of those turn out to be forged.
    let mut verdicts = judge_in_threads(store, commits, &Overruled::new(), arrivals)?;
    if verdicts
        .iter()
        .flat_map(|(_, broken)| broken)
        .any(Violation::is_forged_file)
    {
        verdicts = judge_in_threads(
            store,
            commits,
            &unsigned::overruled(store, commits)?,
            arrivals,
        )?;
    }

    let mut violations: Vec<Violation> = Vec::new();
    for (cited, broken) in verdicts {
        // A repair that falls short clears nothing, so that the next one starts from the undamaged
        // versions.
        violations.retain(|violation| !(broken.is_empty() && cited.contains(&violation.commit)));
        violations.extend(broken);
    }
    Ok(violations)
}

fn judge_in_threads(
    store: &Store,
    commits: &[ObjectId],
    overruled: &Overruled,
    arrivals: &Arrivals,
) -> Result<Verdicts> {
    let bar = progress::bar("Verifying", commits.len());
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(4);
    let mut shares = commits.chunks(commits.len().div_ceil(threads).max(SMALLEST_SHARE));
    let own = shares.next().unwrap_or_default();
    let judge = |store: &Store, share| {
        judge_all(
            &InForce::new(store, overruled.clone(), arrivals.clone()),
            share,
            &bar,
        )
    };
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for share in shares {
            let open = store.opener();
            threads.push(scope.spawn(move || judge(&open()?, share)));
        }

        let mut verdicts = judge(store, own)?;
        for thread in threads {
            match thread.join() {
                Ok(share) => verdicts.extend(share?),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
        Ok(verdicts)
    })
}

fn judge_all(
    in_force: &InForce,
    commits: &[ObjectId],
    bar: &indicatif::ProgressBar,
) -> Result<Verdicts> {
    let mut verdicts = Vec::new();
    // Newest first is the cheap direction through a pack.
    for id in commits.iter().rev() {
        let commit = in_force.store.commit(*id)?;
        let blame = |(key, error)| Violation {
            commit: commit.id,
            subject: commit.message.subject.clone(),
            key,
            error,
        };
        let cited = cited(&commit.message);
        let broken = Vec::from_iter(judge_commit(in_force, &commit)?.into_iter().map(blame));
        if !cited.is_empty() || !broken.is_empty() {
            verdicts.push((cited, broken));
        }
        bar.inc(1);
    }
    verdicts.reverse();
    Ok(verdicts)
}

/// Refuses a commit of a newer format, whose rules we do not know.
pub fn ensure_understood(store: &Store, commit: ObjectId) -> Result<()> {
    match Catalog::new(store.snapshot_at(Some(commit))?).settings() {
        Ok(settings) => settings.ensure_writable(),
        // Unreadable settings are a violation, which judging the commit reports.
        Err(_) => Ok(()),
    }
}

/// The refusal that lists the violations, if there are any.
pub fn ensure_none(violations: &[Violation], hint: WorkspaceHint) -> Result<()> {
    let offenders: BTreeSet<_> = violations
        .iter()
        .map(|violation| violation.commit)
        .collect();
    let message = match offenders.len() {
        0 => return Ok(()),
        1 => "1 commit breaks the rules.".to_owned(),
        count => format!("{count} commits break the rules."),
    };
    let mut hint = Hint::from(hint);
    if violations
        .iter()
        .any(|violation| violation.error.code == Code::Unsigned)
    {
        hint = hint.and(LandingHint::SignInstead);
    }
    Err(Error::new(Code::RuleBroken, message, hint).with("violations", violations))
}
