//! A line for each of the queue's jobs, kept up to date at the foot of a terminal.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::output::Output;
use super::style::{DIM, ID, NOTE, PLAIN, cell, table};
use crate::format::markdown::text::{clipped, one_line};
use crate::run::engine::Environment;
use crate::run::{Jobs, LiveJob};

const REDRAW: Duration = Duration::from_millis(250);
const TITLE_WIDTH: usize = 34;

fn lines(jobs: &[LiveJob]) -> String {
    table(jobs.iter().map(|job| {
        let seconds = job.began.elapsed().as_secs();
        let cost = if job.usage.is_empty() {
            String::new()
        } else {
            job.usage.brief()
        };
        [
            cell(ID, job.ticket),
            cell(PLAIN, clipped(&one_line(&job.title), TITLE_WIDTH)),
            cell(NOTE, &job.phase),
            cell(DIM, format!("{}:{:02}", seconds / 60, seconds % 60)),
            cell(DIM, cost),
        ]
    }))
}

fn redraw(screen: &MultiProgress, bars: &mut Vec<ProgressBar>, jobs: &Jobs) {
    let text = anstream::adapter::strip_str(&lines(&jobs.live())).to_string();
    for bar in bars.drain(text.lines().count().min(bars.len())..) {
        bar.finish_and_clear();
        screen.remove(&bar);
    }
    for (index, line) in text.lines().enumerate() {
        if index == bars.len() {
            let style = ProgressStyle::with_template("{wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            bars.push(screen.add(ProgressBar::no_length().with_style(style)));
        }
        bars[index].set_message(line.to_owned());
    }
}

pub fn with_live_lines<T>(
    env: &mut Environment,
    out: &Output,
    work: impl FnOnce(&Environment, &Arc<Jobs>) -> T,
) -> T {
    let jobs = Arc::new(Jobs::default());
    if out.is_json || !std::io::stderr().is_terminal() {
        return work(env, &jobs);
    }

    let screen = MultiProgress::new();
    if let Some(tell) = env.listener.take() {
        let screen = screen.clone();
        env.listener = Some(Arc::new(move |line| screen.suspend(|| tell(line))));
    }
    let (working, work_ended) = mpsc::channel::<()>();
    std::thread::scope(|threads| {
        let shown = jobs.clone();
        threads.spawn(move || {
            let mut bars = Vec::new();
            while work_ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
                redraw(&screen, &mut bars, &shown);
            }
            bars.iter().for_each(ProgressBar::finish_and_clear);
        });
        let outcome = work(env, &jobs);
        drop(working);
        outcome
    })
}
