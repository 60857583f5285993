//! Stopping the runs of this process when someone presses Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use crate::error::{Code, Error, Result};
use crate::platform;

pub(super) const POLL: Duration = Duration::from_millis(20);

static IS_STOPPED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on Ctrl-C and its like stop the runs of this process, instead of killing it.
pub fn catch_signals() {
    for signal in platform::STOP_SIGNALS {
        // A signal that cannot be caught still ends the process.
        let _ = signal_hook::flag::register(*signal, IS_STOPPED.clone());
    }
}

pub(super) fn forget_stop() {
    IS_STOPPED.store(false, Ordering::Relaxed);
}

pub(super) fn stopped() -> Error {
    Error::new(
        Code::Cancelled,
        "The run was stopped.",
        "Run the command again to go on with what is open.",
    )
}

pub fn ensure_not_stopped() -> Result<()> {
    if IS_STOPPED.load(Ordering::Relaxed) {
        Err(stopped())
    } else {
        Ok(())
    }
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
pub(super) fn unless_stopped<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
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
