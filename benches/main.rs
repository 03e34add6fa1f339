//! The figures of `docs/benchmarks.md`. `cargo bench` prints them all, and `cargo bench -- NAME` one group. Linux only.

#[expect(dead_code, reason = "the tests use the rest of their kit")]
#[path = "../tests/kit/mod.rs"]
mod kit;

mod engine;
mod teams;
mod views;

use std::time::{Duration, Instant};

use kit::{Running, World};

fn main() {
    let groups: [(&str, fn()); 7] = [
        ("gap", engine::gap),
        ("memory", engine::memory),
        ("views", views::views),
        ("reading", views::reading),
        ("queue", teams::queue),
        ("bus", teams::bus),
        ("servers", teams::servers),
    ];
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    groups
        .into_iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
        .for_each(|(_, group)| group());
}

fn report(what: &str, figure: impl std::fmt::Display) {
    println!("| {what} | {figure} |");
}

fn ms(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1e3)
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn timed(runs: usize, mut work: impl FnMut()) -> Duration {
    let once = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    median((0..runs).map(once).collect())
}

fn command_time(world: &World, runs: usize, line: &str) -> Duration {
    timed(runs, || {
        assert!(
            world
                .ralph(line)
                .output()
                .expect("it starts")
                .status
                .success(),
            "{line}"
        )
    })
}

/// The most memory that a process has had resident, in megabytes.
fn peak_mb(pid: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(
        status
            .split_once("VmHWM:")?
            .1
            .split_whitespace()
            .next()?
            .parse::<f64>()
            .ok()?
            / 1024.0,
    )
}

/// The peak memory at each tenth of a second, until the run ends with `code`.
fn peaks_until_end(run: Running, code: i32) -> Vec<f64> {
    let samples = std::iter::from_fn(|| {
        peak_mb(run.child.id()).inspect(|_| std::thread::sleep(Duration::from_millis(100)))
    })
    .collect();
    run.ends(code);
    samples
}

fn idle_cpu(pid: u32) -> String {
    let ticks = || {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        Some(
            stat.split(' ')
                .skip(13)
                .take(2)
                .filter_map(|ticks| ticks.parse::<f64>().ok())
                .sum::<f64>()
                * 1e7,
        )
    };
    let used = || ticks().expect("the process lives");
    let before = used();
    std::thread::sleep(Duration::from_secs(20));
    format!("{:.2}% of a core", (used() - before) / 20e9 * 100.0)
}
