//! Signals, and finding the processes that a world has left running.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::sys::signal::{self, SigHandler, SigSet, Signal};
use nix::unistd::Pid;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::{World, until};

/// Returns how often a crash test kills Ralph. `tests/crash` sets a higher number.
pub fn kills() -> usize {
    const USUAL_KILLS: usize = 20;
    let number = std::env::var("RALPH_TEST_KILLS");
    number.map_or(USUAL_KILLS, |number| number.parse().unwrap())
}

/// Makes the command start with no signal ignored or blocked.
///
/// A child inherits both from its parent. Without this, tests would depend on how their runner was
/// started: `nohup` ignores SIGHUP, and a shell ignores SIGINT in its background jobs.
pub(super) fn reset_signals(command: &mut Command) {
    let reset = || {
        for signal in Signal::iterator() {
            if !matches!(signal, Signal::SIGKILL | Signal::SIGSTOP) {
                // SAFETY: the default disposition runs no code in this process.
                unsafe { signal::signal(signal, SigHandler::SigDfl) }?;
            }
        }
        SigSet::empty().thread_set_mask()?;
        Ok(())
    };
    // SAFETY: the closure makes only async-signal-safe system calls, and allocates nothing.
    unsafe { command.pre_exec(reset) };
}

pub(super) fn send_signal(child: &Child, signal: Signal) {
    signal::kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
}

impl World {
    /// Returns the id and the name of each living process that came from this world.
    ///
    /// They are known by the variable `FAKE`, which even those that leave their session keep.
    pub fn processes(&self) -> Vec<(Pid, String)> {
        let marker = format!("FAKE={}", self.path("../fake").display());
        let with_environment = ProcessRefreshKind::nothing()
            .with_environ(UpdateKind::Always)
            .without_tasks();
        let mut system = System::new().unwrap();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, with_environment);

        let mut found = Vec::new();
        for (pid, process) in system.processes() {
            if process.environ().iter().any(|entry| *entry == *marker) {
                let pid = Pid::from_raw(pid.as_u32().cast_signed());
                found.push((pid, process.name().to_string_lossy().into_owned()));
            }
        }
        found
    }

    /// Kills all of this world's processes at one moment, as a power cut would.
    pub fn kill_every_process(&self) {
        until("every process has ended", || !self.kill_processes_named(""));
    }

    /// Kills those whose name starts with this, and returns whether there were any. They are frozen
    /// first, so that none can act on another's death.
    pub fn kill_processes_named(&self, name: &str) -> bool {
        let mut processes = self.processes();
        processes.retain(|(_, own)| own.starts_with(name));
        for signal in [Signal::SIGSTOP, Signal::SIGKILL] {
            for (pid, _) in &processes {
                // It may have ended since it was listed.
                let _ = signal::kill(*pid, signal);
            }
        }
        !processes.is_empty()
    }

    /// Asserts that no process of this world is alive at this moment.
    #[track_caller]
    pub fn assert_no_process(&self) {
        assert_eq!(self.processes(), []);
    }

    /// Waits until no process of this world is alive.
    #[track_caller]
    pub fn await_no_process(&self) {
        until("every process has ended", || self.processes().is_empty());
    }
}

impl Drop for World {
    fn drop(&mut self) {
        for (pid, _) in self.processes() {
            // It may have ended since it was listed.
            let _ = signal::kill(pid, Signal::SIGKILL);
        }
    }
}
