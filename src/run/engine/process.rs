//! Running a process as a step, and ending all that it started when time is up or someone presses Ctrl-C.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use super::checkpoint::{Entry, KEY_VARIABLES};
use super::{Cause, Dispatch, Outcome, RUN_VARIABLE, state};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::Span;
use crate::git::REPOSITORY_VARIABLES;
use crate::platform;

/// How much of the end of each output is kept.
const KEPT_BYTES: u64 = 1 << 20;
/// A process that prints more is ended, before it fills the disk.
const MOST_BYTES: u64 = 1 << 30;
const POLL: Duration = Duration::from_millis(20);
/// How long a process has to tidy up once it is asked to end.
const GRACE: Duration = Duration::from_secs(2);

static IS_STOPPED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on Ctrl-C and its like stop the runs of this process, instead of killing it.
pub fn catch_signals() {
    platform::STOP_SIGNALS.iter().for_each(|signal| _ = signal_hook::flag::register(*signal, IS_STOPPED.clone()));
}

pub(super) fn stopped() -> Error {
    Error::new(Code::Cancelled, "The run was stopped.", "Run the command again to go on with what is open.")
}

pub fn ensure_not_stopped() -> Result<()> {
    if IS_STOPPED.load(Ordering::Relaxed) { Err(stopped()) } else { Ok(()) }
}

/// Waits, unless the run is stopped.
pub fn pause(length: Duration) -> Result<()> {
    let began = Instant::now();
    while ensure_not_stopped().is_ok() && began.elapsed() < length {
        std::thread::sleep(POLL.min(length));
    }
    ensure_not_stopped()
}

/// Does something that blocks, and abandons it if the run is stopped.
pub fn patiently<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => ensure_not_stopped()?,
            Err(RecvTimeoutError::Disconnected) => return Err(stopped()),
        }
    }
}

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
    let read = || {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(KEPT_BYTES)))?;
        file.take(KEPT_BYTES).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = state::unless_missing(read(), path)?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn ended(status: ExitStatus) -> (i32, Option<Cause>) {
    match platform::signal_of(status) {
        Some(signal) => (128 + signal, Some(Cause::Signalled)),
        None => (status.code().unwrap_or(1), None),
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

    fn command(&self, dispatch: &Dispatch) -> Command {
        let mut command = Command::new(self.arguments.first().map_or("", String::as_str));
        command.args(self.arguments.iter().skip(1)).current_dir(&self.directory);
        let hidden = KEY_VARIABLES.iter().filter(|_| self.hides_keys);
        REPOSITORY_VARIABLES.iter().chain(hidden).for_each(|name| _ = command.env_remove(name));
        command.env("RUNNRR_AGENT", &dispatch.run.env.agent).envs(self.variables.iter().cloned());
        command
    }

    fn not_started(&self, cause: &std::io::Error) -> Outcome {
        let program = self.arguments.first().map_or("", String::as_str);
        let message = match cause.kind() {
            _ if !self.directory.is_dir() => format!("The folder {} does not exist.", self.directory.display()),
            std::io::ErrorKind::NotFound => format!("{program} is not installed, or not on PATH."),
            _ => format!("{program} could not be started: {cause}"),
        };
        Outcome { cause: Some(Cause::NotStarted), ..Outcome::failure(127, message) }
    }

    pub fn run(&self, dispatch: &Dispatch) -> Result<Outcome> {
        let mut command = self.command(dispatch);
        if self.is_interactive {
            let status = command.status();
            // Ctrl-C was meant for the program that had the terminal.
            IS_STOPPED.store(false, Ordering::Relaxed);
            let outcome = |(exit, cause)| Outcome { exit, cause, ..Outcome::default() };
            return Ok(status.map_or_else(|cause| self.not_started(&cause), |status| outcome(ended(status))));
        }
        // Files, not pipes: they outlive a kill of this process, and a helper left in the background holds nothing up.
        let paths = ["stdout", "stderr"].map(|name| dispatch.file(name));
        let [stdout, stderr] = paths.each_ref().map(|path| File::create(path).at(path));
        // The lock goes with the file, so it shows whether the process is alive after this one has died.
        let stdout = stdout.and_then(|file| file.lock().at(&paths[0]).map(|()| file))?;
        platform::lead_group(
            command.env(RUN_VARIABLE, dispatch.run.id).stdin(Stdio::null()).stdout(stdout).stderr(stderr?),
        );
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(cause) => return Ok(self.not_started(&cause)),
        };
        let (group, began, (sender, receiver)) = (child.id(), Instant::now(), mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait()));
        // It only makes a hint better, and the process is running already.
        let _ = dispatch.run.save(Entry::Started { key: dispatch.key.clone(), process_group: group });
        let (exit, cause) = loop {
            if let Ok(status) = receiver.recv_timeout(POLL) {
                break ended(status.at(&self.directory)?);
            }
            let is_late = self.timeout.is_some_and(|limit| began.elapsed() >= limit.duration());
            let is_flooding = paths.iter().any(|path| fs::metadata(path).is_ok_and(|file| file.len() > MOST_BYTES));
            if is_late || is_flooding || ensure_not_stopped().is_err() {
                platform::end_group(group, false);
                let _ = receiver.recv_timeout(GRACE);
                platform::end_group(group, true);
                break if is_late { (124, Some(Cause::TimedOut)) } else { (128 + 15, Some(Cause::Signalled)) };
            }
        };
        let [stdout, stderr] = paths.each_ref().map(|path| captured(path));
        Ok(Outcome { exit, stdout: stdout?, stderr: stderr?, cause })
    }
}
