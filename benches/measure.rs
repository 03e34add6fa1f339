//! What every benchmark needs: the binaries to measure, a stopwatch, and a way to print a figure.

use std::fmt::Display;
use std::time::{Duration, Instant};

use chrono::{DateTime, FixedOffset};
use serde_json::Value;

use crate::kit::World;

/// Flags under which only a cap ends a run.
pub const NO_LIMITS: &str = "--calls 100000 --stall-loops 100000";

/// Has the world run the binaries in `RALPH_BENCH_BINARIES`, if that is set.
pub fn measured(mut world: World) -> World {
    if let Some(folder) = std::env::var_os("RALPH_BENCH_BINARIES") {
        let folder = std::fs::canonicalize(folder);
        world.binaries = folder.expect("RALPH_BENCH_BINARIES should name a folder");
    }
    world
}

/// Prints a row of the table.
pub fn report(what: &str, figure: impl Display) {
    println!("| {what} | {figure} |");
}

/// Formats a time in milliseconds: `31.4 ms`.
pub fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}

/// Returns the middle one of the times.
pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Does the work several times, and returns the median time that it took.
pub fn median_time(runs: usize, mut work: impl FnMut()) -> Duration {
    let mut times = Vec::new();
    for _ in 0..runs {
        let start = Instant::now();
        work();
        times.push(start.elapsed());
    }
    median(times)
}

/// Runs a command line that must succeed several times, and returns the median time that it took.
pub fn command_time(world: &World, runs: usize, line: &str) -> Duration {
    median_time(runs, || {
        let output = world.ralph(line).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    })
}

/// Reads a file of moments that `date +%s%N` wrote, one on each line, as times since the epoch.
pub fn read_moments(world: &World, file: &str) -> Vec<Duration> {
    let text = world.read(file);
    let nanoseconds = text.lines().map(|line| line.parse().unwrap());
    nanoseconds.map(Duration::from_nanos).collect()
}

/// Returns the time of an event that `--json` has printed.
pub fn moment(event: &Value) -> DateTime<FixedOffset> {
    DateTime::parse_from_rfc3339(event["at"].as_str().unwrap()).unwrap()
}
