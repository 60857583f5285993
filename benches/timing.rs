//! Timing for the benchmarks that compare two things in one run.

use std::time::Instant;

pub fn milliseconds(work: impl FnOnce() -> String) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
