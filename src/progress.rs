//! A progress bar for long work, which is drawn only on a terminal, and a word about a long wait.

use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Shorter work is over before a bar could be read.
const WORTH_SHOWING: usize = 2000;

pub fn bar(label: &'static str, steps: usize) -> ProgressBar {
    if steps < WORTH_SHOWING {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(steps as u64)
        .with_style(style)
        .with_message(label)
        .with_finish(ProgressFinish::AndClear)
}

/// A shorter wait is not worth a word.
const LONG_WAIT: Duration = Duration::from_secs(5);

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// Without a listener, waits are silent. The first one stays.
pub fn tell_waits_to(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

/// The wait is over when this is dropped.
pub struct Wait {
    _ends: Sender<()>,
}

/// Tells the message if the wait turns out to be long.
pub fn long_wait(message: String) -> Wait {
    let (sender, receiver) = mpsc::channel();
    if let Some(tell) = LISTENER.get() {
        std::thread::spawn(move || {
            if receiver.recv_timeout(LONG_WAIT) == Err(RecvTimeoutError::Timeout) {
                tell(&message);
            }
        });
    }
    Wait { _ends: sender }
}
