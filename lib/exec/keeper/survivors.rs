//! Finds processes by the marker in their environment, and ends them.
//!
//! Everything here reads the list of all processes and may sleep, so it blocks its thread.

use std::time::{Duration, Instant};
use std::{iter, process, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::protocol::{BEFORE_KILL, BEFORE_TERMINATE, MARKER_VARIABLE};

/// How often a wait looks whether the processes are gone.
const POLL: Duration = Duration::from_millis(50);

/// A process may fork while the list is being read, so killing takes up to this many rounds.
const KILL_ROUNDS: usize = 50;
const BETWEEN_KILL_ROUNDS: Duration = Duration::from_millis(10);

/// Bounds the walk up a process's parents, which a reused id could turn into a circle.
const MAX_ANCESTORS: usize = 256;

/// Kills what a keeper left behind when it was itself killed.
pub fn sweep(marker: &str) {
    Survivors::marked(marker).kill();
}

/// Ends what is left of the run whose markers start with `token`.
///
/// Its keepers first get their usual time. SIGTERM comes before SIGKILL, so that git can remove
/// its lock files. With nothing left, this returns at once.
pub fn sweep_dead_run(token: &str) {
    // An empty token would match the processes of every run on the machine.
    if token.is_empty() {
        return;
    }
    let survivors = Survivors::marked(token);
    if !survivors.end_within(BEFORE_TERMINATE) {
        survivors.terminate(BEFORE_KILL);
    }
}

/// A search for living processes. Each use searches anew.
#[derive(Clone, Copy)]
pub(super) struct Survivors<'a> {
    marker: &'a str,
    includes_descendants: bool,
}

impl<'a> Survivors<'a> {
    /// Selects the processes whose marker starts with `marker`.
    pub(super) fn marked(marker: &'a str) -> Self {
        Self {
            marker,
            includes_descendants: false,
        }
    }

    /// Also selects all that is below this process, which finds what has cleared its environment.
    pub(super) fn and_descendants(self) -> Self {
        Self {
            includes_descendants: true,
            ..self
        }
    }

    pub(super) fn are_gone(self) -> bool {
        self.find().is_empty()
    }

    /// Sends `signal` to each, and returns how many it reached.
    pub(super) fn signal(self, signal: Signal) -> usize {
        let mut reached = 0;
        for pid in self.find() {
            if kill(pid, signal).is_ok() {
                reached += 1;
            }
        }
        reached
    }

    /// Sends SIGTERM, and then SIGKILL to those that outlast `grace`.
    pub(super) fn terminate(self, grace: Duration) {
        if self.signal(Signal::SIGTERM) > 0 && !self.end_within(grace) {
            self.kill();
        }
    }

    pub(super) fn kill(self) {
        for _ in 0..KILL_ROUNDS {
            if self.signal(Signal::SIGKILL) == 0 {
                return;
            }
            thread::sleep(BETWEEN_KILL_ROUNDS);
        }
    }

    /// Waits at most `limit` for all of them to end, and returns whether they did.
    fn end_within(self, limit: Duration) -> bool {
        let started = Instant::now();
        while !self.are_gone() {
            if started.elapsed() >= limit {
                return false;
            }
            thread::sleep(POLL);
        }
        true
    }

    fn find(self) -> Vec<Pid> {
        let Some(system) = all_processes() else {
            return Vec::new();
        };
        let this_process = sysinfo::Pid::from_u32(process::id());
        let assignment = format!("{MARKER_VARIABLE}={}", self.marker);

        let mut found = Vec::new();
        for process in system.processes().values() {
            if process.pid() == this_process || process.status() == ProcessStatus::Zombie {
                continue;
            }
            let is_selected = has_variable_starting(process, &assignment)
                || (self.includes_descendants && descends_from(process, this_process, &system));
            if is_selected {
                found.push(Pid::from_raw(process.pid().as_u32().cast_signed()));
            }
        }
        found
    }
}

/// Reads every process's parent, state and environment.
fn all_processes() -> Option<System> {
    let details = ProcessRefreshKind::nothing()
        .with_environ(UpdateKind::Always)
        .without_tasks();
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    Some(system)
}

fn has_variable_starting(process: &Process, start: &str) -> bool {
    let mut variables = process.environ().iter();
    variables.any(|variable| variable.as_encoded_bytes().starts_with(start.as_bytes()))
}

fn descends_from(process: &Process, ancestor: sysinfo::Pid, system: &System) -> bool {
    iter::successors(process.parent(), |pid| system.process(*pid)?.parent())
        .take(MAX_ANCESTORS)
        .any(|pid| pid == ancestor)
}
