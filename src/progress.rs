//! A progress bar for long work. It is drawn only on a terminal.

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
