//! Finding the reasons for a person to look at a ticket's work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::tester::Tester;
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{Flag, FlagKind, Id, Policy, Ticket, digest, globs};
use crate::git::{ChangedFile, ObjectId};
use crate::rules::authorship::Findings;
use crate::run::engine::{Environment, replace_file, state};
use crate::workspace::{Work, failure_note};

/// How many files a flag names.
const NAMED_FILES: usize = 10;
/// How many characters of criteria it quotes.
const QUOTED_CRITERIA: usize = 500;

pub struct Subject<'a> {
    pub ticket: &'a Ticket,
    pub work: &'a Work,
    pub policy: &'a Policy,
    /// The failures in the ticket's history.
    pub failures: &'a BTreeSet<String>,
    pub findings: &'a Findings,
    pub verified: bool,
    pub worker_agreed: bool,
}

/// What a trial gave.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
enum Verdict {
    Passed,
    Failed(String),
    SetupFailed(String),
}

/// The trials that this clone has made for a ticket's flags, so that landing need not make the same
/// ones again.
pub fn trials_file(env: &Environment, id: Id) -> PathBuf {
    env.state.join("trials").join(format!("{id}.json"))
}

pub fn commands_of(ticket: &Ticket) -> Vec<String> {
    ticket
        .executable_criteria()
        .filter_map(|(_, criterion)| criterion.command.clone())
        .collect()
}

fn flag(kind: FlagKind, detail: String) -> Option<Flag> {
    Some(Flag { kind, detail })
}

fn about_criteria(kind: FlagKind, finding: &str, criteria: &[String]) -> Option<Flag> {
    if criteria.is_empty() {
        return None;
    }
    flag(
        kind,
        format!(
            "{finding} '{}'.",
            text::clipped(&criteria.join("', '"), QUOTED_CRITERIA)
        ),
    )
}

fn named(files: &[&ChangedFile]) -> String {
    let names = Vec::from_iter(
        files
            .iter()
            .take(NAMED_FILES)
            .map(|file| file.path.as_str()),
    )
    .join(", ");
    match files.len().saturating_sub(NAMED_FILES) {
        0 => names,
        more => format!("{names} and {more} more"),
    }
}

fn matching<'f>(files: &'f [ChangedFile], patterns: &[String]) -> Result<Vec<&'f ChangedFile>> {
    let patterns = globs(patterns)?;
    Ok(files
        .iter()
        .filter(|file| patterns.is_match(&file.path))
        .collect())
}

pub fn protected(policy: &Policy, changed: &[ChangedFile]) -> Result<Option<Flag>> {
    let files = matching(changed, &policy.protected)?;
    if files.is_empty() {
        return Ok(None);
    }
    Ok(flag(
        FlagKind::Protected,
        format!("It changes {}.", named(&files)),
    ))
}

/// The first of these commands that has failed on this tree, where it has now passed.
pub fn flaky(failures: &BTreeSet<String>, tree: ObjectId, commands: &[String]) -> Option<Flag> {
    let command = commands
        .iter()
        .find(|command| failures.contains(&failure_note(&tree.to_string(), command)))?;
    flag(
        FlagKind::Flaky,
        format!("`{command}` failed and then passed on the same code."),
    )
}

impl Subject<'_> {
    /// Gravest first. A reviewing worker can clear the last three.
    pub fn flags(&self, tester: &mut Tester) -> Result<Vec<Flag>> {
        let mut flags = Vec::new();
        flags.extend(about_criteria(
            FlagKind::CriteriaChanged,
            "An agent removed, reworded or waived",
            &self.findings.changed,
        ));
        flags.extend(protected(self.policy, &self.work.files)?);
        flags.extend(self.tests_changed(tester)?);
        if self.worker_agreed {
            return Ok(flags);
        }

        flags.extend(about_criteria(
            FlagKind::SelfAttested,
            "Only an agent's word says that it meets",
            &self.findings.self_attested,
        ));
        flags.extend(self.vacuous(tester)?);
        let tree = tester.store.commit(self.work.commit)?.tree;
        flags.extend(flaky(self.failures, tree, &self.all_commands()));
        Ok(flags)
    }

    fn all_commands(&self) -> Vec<String> {
        [commands_of(self.ticket), self.policy.checks.clone()].concat()
    }

    fn tests_changed(&self, tester: &mut Tester) -> Result<Option<Flag>> {
        let mut files = matching(&self.work.files, &self.policy.tests)?;
        files.retain(|file| file.old_entry.is_some());
        if files.is_empty() {
            return Ok(None);
        }

        let with_old_tests = tester.store.with_files_put_back(self.work.commit, &files)?;
        Ok(
            match self.trial(
                tester,
                "with the target's tests",
                with_old_tests,
                &self.all_commands(),
            )? {
                Verdict::Passed => None,
                Verdict::Failed(summary) | Verdict::SetupFailed(summary) => {
                    let detail = format!(
                        "It changes {}. With the target's copies put back, {summary}.",
                        named(&files)
                    );
                    flag(FlagKind::TestsChanged, detail)
                }
            },
        )
    }

    fn vacuous(&self, tester: &mut Tester) -> Result<Option<Flag>> {
        if self.verified {
            return Ok(None);
        }
        let persons = self
            .ticket
            .executable_criteria()
            .filter(|(_, it)| !self.findings.added.contains(&it.text));
        let commands = Vec::from_iter(persons.filter_map(|(_, it)| it.command.clone()));
        let detail = if self.work.files.is_empty() {
            "It changes no code, and no verifier agreed that it is done.".to_owned()
        } else if commands.is_empty() && !commands_of(self.ticket).is_empty() {
            "Its only executable criteria are an agent's own.".to_owned()
        } else if commands.is_empty() {
            "It has no executable criterion, and no verifier agreed that it is done.".to_owned()
        } else {
            match self.trial(
                tester,
                "without its change, where a criterion should fail",
                self.work.base,
                &commands,
            )? {
                Verdict::Failed(_) => return Ok(None),
                Verdict::Passed => {
                    "Its executable criteria pass on the target without it.".to_owned()
                }
                Verdict::SetupFailed(summary) => {
                    format!("Its criteria could not be tried without it: {summary}.")
                }
            }
        };
        Ok(flag(FlagKind::Vacuous, detail))
    }

    fn trial(
        &self,
        tester: &mut Tester,
        how: &str,
        commit: ObjectId,
        commands: &[String],
    ) -> Result<Verdict> {
        let tree = tester.store.commit(commit)?.tree.to_string();
        let key = digest([tree, digest(tester.setup()), digest(commands)]);
        let file = trials_file(tester.run.env, self.ticket.id);
        let mut known: BTreeMap<String, Verdict> = state::read_json(&file)?.unwrap_or_default();
        if let Some(verdict) = known.get(&key) {
            return Ok(verdict.clone());
        }

        tester.run.say(&format!("Trying {} {how}.", self.ticket.id));
        let verdict = match tester.first_failure(commit, commands)? {
            None => Verdict::Passed,
            // That may be the machine's fault, so it is tried again next time.
            Some(failure) if failure.is_setup => {
                return Ok(Verdict::SetupFailed(failure.summary()));
            }
            Some(failure) => Verdict::Failed(failure.with_last_words()),
        };
        known.insert(key, verdict.clone());
        replace_file(&file, &serde_json::json!(known).to_string())?;
        Ok(verdict)
    }
}
