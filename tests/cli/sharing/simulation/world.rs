//! The clones of one seed, what they have done, and the ways to act on them.

use fastrand::Rng;
use serde_json::Value;

use super::audit::{Audit, Step};
use super::code::{self, FEATURES};
use crate::sandbox::Repo;
use crate::sharing::answer;

pub const STATUSES: [&str; 5] = ["backlog", "todo", "in-progress", "blocked", "done"];

/// What the rules may answer to a random command. Anything else is a fault.
const REFUSALS: [&str; 14] = [
    "ADR_FROZEN",
    "ALREADY_CLAIMED",
    "BLOCKED",
    "DELETED",
    "DEPENDENCY_CYCLE",
    "EDIT_CONFLICT",
    "INCOMPLETE_CRITERIA",
    "INVALID_LINK",
    "INVALID_OPTION",
    "INVALID_TRANSITION",
    "NOTHING_READY",
    "NOT_FOUND",
    "REASON_REQUIRED",
    "UNPROVEN",
];

/// The limit of size in every other seed. Most tickets reach it.
const TINY_LIMIT: usize = 700;

/// A word that was written to one entity, and that it must hold exactly once in the end.
pub struct Mark {
    pub id: String,
    pub word: String,
}

#[derive(Default)]
pub struct World {
    pub rng: Rng,
    pub clones: Vec<Repo>,
    pub remotes: Vec<&'static str>,
    /// Each entity's own tag, oldest first.
    pub created: Vec<Mark>,
    /// Each acknowledged log entry and erratum.
    pub logged: Vec<Mark>,
    pub merges: usize,
    pub clashes: usize,
    pub limit: Option<usize>,
    pub oversize: usize,
    pub transcript: Vec<String>,
    pub audit: Audit,
}

fn step_of(command: &str) -> Step {
    if command.starts_with("sync") || command.contains("--sync") {
        Step::Sync
    } else if command == "reverify" {
        Step::Reverify
    } else if command.contains("--reason") {
        Step::WithReason
    } else {
        Step::WithoutReason
    }
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            limit: Some(TINY_LIMIT).filter(|_| seed % 2 == 1),
            ..Self::default()
        }
    }

    pub fn begin(&mut self) {
        let mut home = Repo::plain().beside("");
        if let Some(limit) = self.limit {
            home = home.with_env("RUNNRR_TEST_FILE_LIMIT", &limit.to_string());
        }
        code::install_script(&home);

        // With two servers, clones merge the same commits independently, so a merge can have several bases.
        self.remotes = if self.rng.u8(..3) == 0 {
            vec!["origin", "mirror"]
        } else {
            vec!["origin"]
        };
        for remote in &self.remotes {
            home.git(&format!("init -q --bare --template= {remote}.git"));
        }

        self.add_clone(&home);
        self.create(
            0,
            "create First --criterion One --criterion Two --task Plan --goal Goal",
            "ticket",
        );
        self.create(
            0,
            &format!(
                "create Second --criterion '{}' --criterion One",
                code::criterion("login")
            ),
            "ticket",
        );
        self.create(0, "adr create Choice --context Why --decision What", "adr");
        self.sync(0, "origin");

        for _ in 0..self.rng.usize(2..=4) {
            self.add_clone(&home);
        }
    }

    /// All begin with the same code, so evidence from one can be current in another.
    fn add_clone(&mut self, home: &Repo) {
        let clone = self.clones.len();
        let repo = home.beside(&format!("clone-{clone}"));
        repo.git("init -q --template=");

        let mut config = repo.read(".git/config");
        for remote in &self.remotes {
            config += &format!("[remote \"{remote}\"]\nurl = ../{remote}.git\n");
        }
        repo.write(".git/config", config);
        self.clones.push(repo);

        self.must(clone, "init --no-hooks");
        for feature in FEATURES {
            code::set(&self.clones[clone], feature, true);
            self.must(clone, &format!("trust '{}'", code::command(feature)));
        }
    }

    pub fn record(&mut self, clone: usize, action: &str) {
        self.transcript.push(format!("clone-{clone}: {action}"));
    }

    /// Holds the clone to the invariants, after what was last recorded.
    pub fn judge(&mut self, clone: usize, step: Step, what: &str) {
        let action = format!("action {} (clone-{clone}: {what})", self.transcript.len());
        self.audit.judge(clone, &self.clones[clone], step, &action);
    }

    pub fn must(&mut self, clone: usize, command: &str) -> Value {
        self.record(clone, command);
        answer(&self.clones[clone], command)
    }

    /// Whether the rules allowed it.
    pub fn attempt(&mut self, clone: usize, command: &str) -> bool {
        self.record(clone, command);
        let answer = self.clones[clone].json(command);
        let cause = answer["cause"].as_str();
        if let Some(cause) = cause {
            *self.transcript.last_mut().unwrap() += &format!("  # {cause}");
            let has_reopened = command == "reverify" && cause == "TASK_FAILED";
            let adds_text = ["log ", "update ", "adr update "]
                .iter()
                .any(|it| command.starts_with(it));
            let is_full = self.limit.is_some()
                && adds_text
                && answer["message"].to_string().contains("over the limit");
            assert!(
                REFUSALS.contains(&cause) || has_reopened || is_full,
                "{answer:#}"
            );
        }

        self.judge(clone, step_of(command), command);
        cause.is_none()
    }

    /// A word that no other step uses, and that is no part of another.
    pub fn word(&self) -> String {
        format!("w{}w", self.transcript.len())
    }

    /// Returns the new id.
    pub fn create(&mut self, clone: usize, command: &str, kind: &str) -> String {
        let word = self.word();
        let answer = self.must(clone, &format!("{command} --tag {word}"));
        let id = answer[kind]["id"].as_str().unwrap().to_owned();
        self.created.push(Mark {
            id: id.clone(),
            word,
        });
        id
    }

    pub fn sync(&mut self, clone: usize, remote: &str) {
        let synced = self.must(clone, &format!("sync {remote}"));
        self.merges += usize::from(synced["merged"] == true);
        self.clashes += synced["clashes"].as_array().unwrap().len();
        self.judge(clone, Step::Sync, "sync");
    }

    /// Makes or breaks a feature, and sometimes commits.
    pub fn change_code(&mut self, clone: usize, feature: &str, works: bool) {
        self.record(
            clone,
            &format!("{} {feature}", if works { "make" } else { "break" }),
        );
        code::set(&self.clones[clone], feature, works);

        if self.rng.u8(..3) == 0 {
            self.record(clone, "commit the code");
            self.clones[clone]
                .sh("git add -A && git commit -q --allow-empty -m Code")
                .ok();
        }
    }

    /// Edits a ticket's file, or moves it, in a way that the rules may refuse. A refused edit is taken back.
    pub fn edit_by_hand(
        &mut self,
        clone: usize,
        ticket: &str,
        what: &str,
        edit: impl FnOnce(&Repo, &str),
    ) {
        // Taking this one back must not take an earlier edit with it.
        self.must(clone, "save");

        let path = self.path_of(clone, ticket).unwrap();
        self.record(clone, &format!("by hand, {what}, at {path}"));
        edit(&self.clones[clone], &path);

        if self.must(clone, "status")["unrecorded"][0].is_object() {
            self.must(clone, &format!("restore {ticket}"));
        }
        self.judge(clone, Step::WithoutReason, &format!("by hand, {what}"));
    }

    pub fn move_by_hand(&mut self, clone: usize, ticket: &str, status: &str) {
        self.edit_by_hand(clone, ticket, &format!("move to {status}"), |repo, path| {
            let target = format!(".runnrr/tickets/{status}/{ticket}.md");
            std::fs::rename(repo.dir.join(path), repo.dir.join(target)).unwrap();
        });
    }

    /// Replaces the first `old`, if there is one.
    pub fn replace_by_hand(&mut self, clone: usize, ticket: &str, old: &str, new: &str) {
        self.edit_by_hand(
            clone,
            ticket,
            &format!("{old:?} to {new:?}"),
            |repo, path| {
                repo.write(path, repo.read(path).replacen(old, new, 1));
            },
        );
    }

    pub fn path_of(&self, clone: usize, id: &str) -> Option<String> {
        let mut folders = vec!["adrs".to_owned(), "epics".to_owned()];
        folders.extend(STATUSES.map(|status| format!("tickets/{status}")));

        let mut paths = folders
            .iter()
            .map(|folder| format!(".runnrr/{folder}/{id}.md"));
        paths.find(|path| self.clones[clone].dir.join(path).exists())
    }

    /// An id that the clone knows. Old ones are likelier, so that clones meet on them.
    pub fn pick(&mut self, clone: usize, prefix: &str) -> String {
        let ids = self.created.iter().map(|mark| &mark.id);
        let known: Vec<_> = ids
            .filter(|id| id.starts_with(prefix) && self.path_of(clone, id).is_some())
            .collect();

        let first_draw = self.rng.usize(..known.len());
        let second_draw = self.rng.usize(..known.len());
        known[first_draw.min(second_draw)].clone()
    }

    pub fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}
