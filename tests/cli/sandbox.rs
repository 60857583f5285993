//! A sealed temporary world with real git and the real binary.

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;
use tempfile::TempDir;

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00)?").unwrap()
});
/// Whole or abbreviated.
static HASH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[0-9a-f]{7,64}\b").unwrap());

/// A folder in a sandbox, usually a repository. Its home, git config and PATH are the sandbox's own.
#[derive(Clone)]
pub struct Repo {
    root: Arc<TempDir>,
    pub dir: PathBuf,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Stdout, of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout
    }

    /// Stderr, of a command that must have exited with 1.
    #[track_caller]
    pub fn refused(self) -> String {
        assert_eq!(self.code, 1, "{self:#?}");
        self.stderr
    }
}

impl Repo {
    /// A repository with one commit and no workspace.
    pub fn plain() -> Self {
        let root = Arc::new(tempfile::tempdir().unwrap());
        let config =
            "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n";
        fs::write(root.path().join(".gitconfig"), config).unwrap();
        let repo = Self {
            dir: root.path().to_owned(),
            root,
            variables: Vec::new(),
        }
        .beside("project");
        repo.sh("git init -q && git commit -q --allow-empty -m Start")
            .ok();
        repo
    }

    /// A repository with a workspace and hooks.
    pub fn new() -> Self {
        let repo = Self::plain();
        repo.run("init").ok();
        repo
    }

    /// Another folder in the same sandbox. It is made if it is missing.
    pub fn beside(&self, name: &str) -> Self {
        let dir = self.root.path().canonicalize().unwrap().join(name);
        fs::create_dir_all(&dir).unwrap();
        Self {
            dir,
            ..self.clone()
        }
    }

    pub fn with_env(&self, name: &str, value: &str) -> Self {
        let mut repo = self.clone();
        repo.variables.push((name.to_owned(), value.to_owned()));
        repo
    }

    pub fn agent(&self, name: &str) -> Self {
        self.with_env("RUNNRR_AGENT", name)
    }

    pub fn command(&self, program: &str) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_git-runnrr"))
            .parent()
            .unwrap();
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .env_clear()
            .stdin(Stdio::null());
        command.env(
            "PATH",
            format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()),
        );
        command
            .env("HOME", self.root.path())
            .env("GIT_CEILING_DIRECTORIES", self.root.path());
        command
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("LC_ALL", "C"), ("TZ", "UTC")])
            .envs(self.variables.clone());
        command
    }

    fn finish(mut command: Command, input: &[u8]) -> Outcome {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // The command need not read it.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked at"), "{stderr}");
        Outcome {
            code: output.status.code().unwrap_or(-1),
            stdout,
            stderr,
        }
    }

    /// Runs `git runnrr` with arguments that are quoted as in a shell.
    pub fn run(&self, arguments: &str) -> Outcome {
        self.run_with_input(arguments, b"")
    }

    pub fn run_with_input(&self, arguments: &str, input: &[u8]) -> Outcome {
        let mut command = self.command(env!("CARGO_BIN_EXE_git-runnrr"));
        command.args(shlex::split(arguments).unwrap());
        Self::finish(command, input)
    }

    /// Runs each as `git runnrr`, and returns what a user sees, for `insta::assert_snapshot!`.
    ///
    /// Stdout follows its command. Lines of stderr begin with `!`, and an exit code other than 0 comes last.
    pub fn transcript(&self, commands: &[&str]) -> String {
        let mut transcript = String::new();
        for arguments in commands {
            let outcome = self.run(arguments);
            transcript += &format!("$ git runnrr {arguments}\n");
            transcript += &shown("", &outcome.stdout);
            transcript += &shown("! ", &outcome.stderr);
            if outcome.code != 0 {
                transcript += &format!("[exit {}]\n", outcome.code);
            }
        }
        self.filtered(&transcript)
    }

    /// The text with `[SANDBOX]`, `[TIME]` and `[HASH]` in place of what differs from run to run.
    pub fn filtered(&self, text: &str) -> String {
        let root = self.root.path().canonicalize().unwrap();
        let text = text.replace(root.to_str().unwrap(), "[SANDBOX]");
        let text = TIME.replace_all(&text, "[TIME]");
        HASH.replace_all(&text, "[HASH]").into_owned()
    }

    /// The JSON answer, whether it is a success or a refusal.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        let outcome = self.run(&format!("--json {arguments}"));
        let answer: Value =
            serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:#?}"));
        assert_eq!(
            outcome.code == 0,
            answer["status"] != "error",
            "{outcome:#?}"
        );
        answer
    }

    pub fn sh(&self, script: &str) -> Outcome {
        let mut command = self.command("sh");
        command.args(["-c", script]);
        Self::finish(command, b"")
    }

    /// One view of an export, by its name.
    pub fn exported(&self, view: &str) -> Value {
        self.run("web --export ../site").ok();
        let script = self.read(&format!("../site/data/{view}.js"));
        let (_, json) = script.split_once(", ").unwrap();
        serde_json::from_str(json.trim_end().trim_end_matches(");")).unwrap()
    }

    /// The trimmed output of a git command that must succeed.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        self.sh(&format!("git {arguments}"))
            .ok()
            .trim_end()
            .to_owned()
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Edits a file by hand.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old:?}:\n{text}");
        self.write(path, text.replacen(old, new, 1));
    }
}

/// A stream's lines, each after a marker. A snapshot ignores blank lines at its end, so an odd ending is named.
fn shown(marker: &str, stream: &str) -> String {
    let mut text = String::new();
    for line in stream.split_inclusive('\n') {
        text += if line == "\n" {
            marker.trim_end()
        } else {
            marker
        };
        text += line;
    }
    if stream.ends_with("\n\n") || stream == "\n" {
        text += "[ends with a blank line]\n";
    } else if !stream.is_empty() && !stream.ends_with('\n') {
        text += "\n[no newline at the end]\n";
    }
    text
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// The shell block of docs/sharing.md that starts with this comment.
pub fn documented_steps(comment: &str) -> &'static str {
    let manual = include_str!("../../docs/sharing.md");
    manual[manual.find(comment).unwrap()..]
        .split("```")
        .next()
        .unwrap()
}

pub fn fixture(name: &str) -> String {
    format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A real project's data, which is not part of this repository. Without `RUNNRR_DATA` the test skips.
pub fn public_data(name: &str) -> Option<String> {
    let path = std::env::var("RUNNRR_DATA")
        .ok()
        .map(|folder| format!("{folder}/{name}"));
    if path.is_none() {
        skip(&format!("set RUNNRR_DATA to a folder that holds {name}"));
    }
    path
}

/// For the simulations.
pub fn seeds() -> Range<u64> {
    let range = std::env::var("RUNNRR_SEEDS").unwrap_or_else(|_| "0..6".to_owned());
    let (first, end) = range
        .split_once("..")
        .expect("RUNNRR_SEEDS is a range, such as 0..1000");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Says that a test lacks what it needs. With `CI` set, that fails it.
#[track_caller]
pub fn skip(why: &str) {
    let is_ci = std::env::var_os("CI").is_some_and(|value| !value.is_empty());
    assert!(!is_ci, "With CI set, no test may skip: {why}");
    announce(&format!("skipped: {why}"));
}

/// Says that a test runs against something weaker than it would like. That is no skip.
pub fn stand_in(what: &str) {
    announce(&format!("stand-in: {what}"));
}

fn announce(line: &str) {
    // Written directly, because the test harness hides what `eprintln!` prints.
    std::io::stderr()
        .write_all(format!("{line}\n").as_bytes())
        .unwrap();
}
