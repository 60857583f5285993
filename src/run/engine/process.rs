//! Running a process as a step, and ending all that it started when time is up or the run is
//! stopped.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Instant;

use super::entry::Entry;
use super::outcome::{Cause, Outcome};
use super::run::Dispatch;
use super::secrets::KEY_VARIABLES;
use super::signals::{POLL, forget_stop};
use super::strays;
use crate::error::{AtPath, Result};
use crate::forge;
use crate::format::Span;
use crate::git::REPOSITORY_VARIABLES;
use crate::platform;
use crate::workspace::RUN_VARIABLE;

/// How much of the end of each output is kept.
const KEPT_BYTES: u64 = 1 << 20;
/// A process that prints more is ended, before it fills the disk.
const USUAL_MOST_BYTES: u64 = 1 << 30;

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
    /// The file that it reads as its standard input.
    pub input: Option<PathBuf>,
    /// Whether what it leaves in the background ends with it.
    pub ends_strays: bool,
}

/// The end of a file that a process wrote.
pub(super) fn captured(path: &Path) -> Result<String> {
    let Some(mut file) = File::open(path).unless_missing(path)? else {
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
        // Some programs take the variable for their folder.
        command
            .current_dir(&self.directory)
            .env("PWD", &self.directory);

        for name in REPOSITORY_VARIABLES.iter() {
            command.env_remove(name);
        }
        command.env_remove(forge::TOKEN_VARIABLE);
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

        let stdin = match &self.input {
            Some(path) => File::open(path).at(path)?.into(),
            None => Stdio::null(),
        };
        let most_bytes = dispatch
            .env()
            .setting("maxOutputBytes")?
            .unwrap_or(USUAL_MOST_BYTES);

        let mut command = self.command(dispatch);
        command
            .env(RUN_VARIABLE, dispatch.run.id)
            .env(strays::VARIABLE, dispatch.tag().with_inherited())
            .stdin(stdin)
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

        let outcome = self.wait(child, dispatch, most_bytes)?;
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

    /// Ends the child and its descendants if it takes too long or prints too much, or if the run is
    /// stopped.
    fn wait(&self, mut child: Child, dispatch: &Dispatch, most_bytes: u64) -> Result<Outcome> {
        const SIGTERM: i32 = 15;
        let leader = child.id();
        let outputs = ["stdout", "stderr"].map(|name| dispatch.file(name));
        let began = Instant::now();
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait()));

        let cut_short = loop {
            if let Ok(status) = receiver.recv_timeout(POLL) {
                if self.ends_strays {
                    dispatch.tag().end_processes(Some(leader));
                }
                return Ok(ended(status.at(&self.directory)?));
            }

            if self
                .timeout
                .is_some_and(|limit| began.elapsed() >= limit.duration())
            {
                break Outcome::timed_out("");
            }
            let is_too_long = |path| fs::metadata(path).is_ok_and(|file| file.len() > most_bytes);
            if outputs.iter().any(is_too_long) {
                break Outcome {
                    cause: Some(Cause::Flooded),
                    ..signalled(SIGTERM)
                };
            }
            if dispatch.env().ensure_not_stopped().is_err() {
                break signalled(SIGTERM);
            }
        };
        dispatch.tag().end_processes(Some(leader));
        Ok(cut_short)
    }
}
