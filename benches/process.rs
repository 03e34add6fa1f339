//! The memory and the processor time of a process, from `/proc`.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use crate::kit::Running;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);
const IDLE_WATCH: Duration = Duration::from_secs(20);
/// The unit of the times in `/proc/PID/stat`.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// The processor time that a process has used, in user and system mode together.
pub struct ProcessorTime {
    pub own: Duration,
    /// That of the children that it has waited for, and of theirs.
    pub children: Duration,
}

/// Returns the most memory that a process has had resident, in megabytes, or `None` once it has
/// exited.
fn peak_memory(pid: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kilobytes: f64 = peak.trim().strip_suffix(" kB")?.parse().ok()?;
    Some(kilobytes / 1024.0)
}

/// Samples the peak memory of a run, in megabytes, until it exits with this code.
pub fn memory_until_end(run: Running, code: i32) -> Vec<f64> {
    let mut samples = Vec::new();
    while let Some(peak) = peak_memory(run.child.id()) {
        samples.push(peak);
        sleep(SAMPLE_INTERVAL);
    }
    run.ends(code);
    samples
}

fn processor_time(pid: u32) -> ProcessorTime {
    // The numbers that proc_pid_stat(5) gives to the fields.
    const STATE: usize = 3;
    const USER: usize = 14;
    const SYSTEM: usize = 15;
    const CHILDREN_USER: usize = 16;
    const CHILDREN_SYSTEM: usize = 17;

    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let (_, after_the_name) = stat.rsplit_once(") ").unwrap();
    let fields: Vec<&str> = after_the_name.split(' ').collect();
    let time = |field: usize| CLOCK_TICK * fields[field - STATE].parse::<u32>().unwrap();
    ProcessorTime {
        own: time(USER) + time(SYSTEM),
        children: time(CHILDREN_USER) + time(CHILDREN_SYSTEM),
    }
}

/// Waits until a run exits with this code, and returns all the processor time that it used.
pub fn processor_time_at_end(run: Running, code: i32) -> ProcessorTime {
    // A process that has exited has no memory, and keeps its times until it is waited for.
    while peak_memory(run.child.id()).is_some() {
        sleep(SAMPLE_INTERVAL);
    }
    let time = processor_time(run.child.id());
    run.ends(code);
    time
}

/// Watches a process that has nothing to do, and returns its load in words: `0.15% of a core`.
pub fn idle_load(pid: u32) -> String {
    let before = processor_time(pid).own;
    sleep(IDLE_WATCH);
    let used = processor_time(pid).own - before;
    format!(
        "{:.2}% of a core",
        used.div_duration_f64(IDLE_WATCH) * 100.0
    )
}
