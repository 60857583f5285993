//! Running a process as a step, and ending all that it started when time is up or someone presses
//! Ctrl-C.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::entry::Entry;
use super::outcome::{Cause, Outcome};
use super::run::Dispatch;
use super::secrets::KEY_VARIABLES;
use super::signals::{POLL, ensure_not_stopped, forget_stop};
use super::state;
use crate::error::{AtPath, Result};
use crate::format::Span;
use crate::git::REPOSITORY_VARIABLES;
use crate::platform;
use crate::workspace::RUN_VARIABLE;

/// How much of the end of each output is kept.
const KEPT_BYTES: u64 = 1 << 20;
/// A process that prints more is ended, before it fills the disk.
const MOST_BYTES: u64 = 1 << 30;
/// How long a process has to tidy up once it is asked to end.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default)]
pub struct Process {
    /// The program and its arguments.
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    pub variables: Vec<(String, String)>,
    pub timeout: Option<Span>,
    /// Whether it gets the terminal. Nothing of it is then captured.
    pub is_interactive: bool,
    /// Whether it runs without the keys of model APIs.
    pub hides_keys: bool,
}

/// The end of a file that a process wrote.
pub(super) fn captured(path: &Path) -> Result<String> {
    let Some(mut file) = state::unless_missing(File::open(path), path)? else {
        return Ok(String::new());
    };
    let length = file.metadata().at(path)?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(KEPT_BYTES)))
        .at(path)?;

    let mut bytes = Vec::new();
    file.take(KEPT_BYTES).read_to_end(&mut bytes).at(path)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn signalled(signal: i32) -> Outcome {
    Outcome {
        exit: 128 + signal,
        cause: Some(Cause::Signalled),
        ..Outcome::default()
    }
}

/// An outcome without its output.
fn ended(status: ExitStatus) -> Outcome {
    match platform::signal_of(status) {
        Some(signal) => signalled(signal),
        None => Outcome {
            exit: status.code().unwrap_or(1),
            ..Outcome::default()
        },
    }
}

impl Process {
    pub fn shell(script: &str, directory: &Path) -> Self {
        Self {
            arguments: ["sh", "-c", script].map(str::to_owned).into(),
            directory: directory.to_owned(),
            ..Self::default()
        }
    }

    fn program(&self) -> &str {
        self.arguments.first().map_or("", String::as_str)
    }

    fn command(&self, dispatch: &Dispatch) -> Command {
        let mut command = Command::new(self.program());
        command.args(self.arguments.iter().skip(1));
        command.current_dir(&self.directory);

        for name in REPOSITORY_VARIABLES.iter() {
            command.env_remove(name);
        }
        if self.hides_keys {
            for name in KEY_VARIABLES {
                command.env_remove(name);
            }
        }
        command.env("RUNNRR_AGENT", &dispatch.run.env.agent);
        command.envs(self.variables.iter().cloned());
        command
    }

    fn not_started(&self, cause: &std::io::Error) -> Outcome {
        let program = self.program();
        let message = match cause.kind() {
            _ if !self.directory.is_dir() => {
                format!("The folder {} does not exist.", self.directory.display())
            }
            std::io::ErrorKind::NotFound => format!("{program} is not installed, or not on PATH."),
            _ => format!("{program} could not be started: {cause}"),
        };
        Outcome::not_started(message)
    }

    pub fn run(&self, dispatch: &Dispatch) -> Result<Outcome> {
        if self.is_interactive {
            return Ok(self.run_at_terminal(dispatch));
        }

        // Files, not pipes: they outlive a kill of this process, and a helper left in the
        // background holds nothing up.
        let stdout_path = dispatch.file("stdout");
        let stderr_path = dispatch.file("stderr");
        let stdout = File::create(&stdout_path).at(&stdout_path)?;
        let stderr = File::create(&stderr_path).at(&stderr_path)?;
        // The lock goes with the file, so it shows whether the process is alive after this one has
        // died.
        stdout.lock().at(&stdout_path)?;

        let mut command = self.command(dispatch);
        command
            .env(RUN_VARIABLE, dispatch.run.id)
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(stderr);
        platform::lead_group(&mut command);
        let child = match command.spawn() {
            Ok(child) => child,
            Err(cause) => return Ok(self.not_started(&cause)),
        };
        // It only makes a hint better, and the process is running already.
        let _ = dispatch.run.save(Entry::Started {
            key: dispatch.key.clone(),
            process_group: child.id(),
        });

        let outcome = self.wait(child, [&stdout_path, &stderr_path])?;
        Ok(Outcome {
            stdout: captured(&stdout_path)?,
            stderr: captured(&stderr_path)?,
            ..outcome
        })
    }

    fn run_at_terminal(&self, dispatch: &Dispatch) -> Outcome {
        let status = self.command(dispatch).status();
        // Ctrl-C was meant for the program that had the terminal.
        forget_stop();
        match status {
            Ok(status) => ended(status),
            Err(cause) => self.not_started(&cause),
        }
    }

    /// Ends the child's whole group if it takes too long or prints too much, or if the run is
    /// stopped.
    fn wait(&self, mut child: Child, outputs: [&Path; 2]) -> Result<Outcome> {
        const SIGTERM: i32 = 15;
        let group = child.id();
        let began = Instant::now();
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait()));

        loop {
            if let Ok(status) = receiver.recv_timeout(POLL) {
                return Ok(ended(status.at(&self.directory)?));
            }

            let is_late = self
                .timeout
                .is_some_and(|limit| began.elapsed() >= limit.duration());
            let is_flooding = outputs
                .iter()
                .any(|path| fs::metadata(path).is_ok_and(|file| file.len() > MOST_BYTES));
            if is_late || is_flooding || ensure_not_stopped().is_err() {
                platform::end_group(group, false);
                let _ = receiver.recv_timeout(GRACE);
                platform::end_group(group, true);
                return Ok(if is_late {
                    Outcome::timed_out("")
                } else {
                    signalled(SIGTERM)
                });
            }
        }
    }
}
