//! Tells whether the process that a record names is still at work.

use std::path::Path;
use std::sync::LazyLock;

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use crate::forge::Origin;
use crate::policy::forge::Kind;
use crate::policy::forge::record::Runner;
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Gone,
    Alive,
    /// It is on another machine, so there is no telling.
    Elsewhere,
}

pub(super) fn this_process() -> Runner {
    static THIS: LazyLock<Runner> = LazyLock::new(|| {
        // Containers may share a machine's name, and not its processes.
        let processes = std::fs::read_link("/proc/self/ns/pid").unwrap_or_default();
        let name = System::host_name().unwrap_or_default();
        Runner {
            machine: text::digest(format!("{name} {}", processes.display())),
            process: std::process::id(),
            started: start_of(std::process::id()).unwrap_or_default(),
        }
    });
    *THIS
}

/// Returns a digest that tells the clone whose journal is in `store` from all others.
pub(super) fn clone_at(store: &Path) -> u64 {
    text::digest(format!("{} {}", this_process().machine, store.display()))
}

/// Returns whether a case that another machine has claimed may be taken for abandoned. In a
/// workflow that rests on concurrency groups, and Gitea before 1.26 ignores those.
pub(super) fn may_take_over(origin: &Origin) -> bool {
    !(is_in_a_workflow() && origin.forge.location().kind == Kind::Gitea)
}

pub(super) fn is_in_a_workflow() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some()
}

/// This process counts as gone, since it never asks about a case that it is working on.
pub(super) fn presence_of(runner: Option<Runner>) -> Presence {
    // Two processes may round the machine's start differently.
    const SAME_START_SECS: u64 = 2;

    let this = this_process();
    let Some(runner) = runner.filter(|runner| *runner != this) else {
        return Presence::Gone;
    };
    if runner.machine != this.machine {
        return Presence::Elsewhere;
    }
    match start_of(runner.process) {
        Some(started) if started.abs_diff(runner.started) <= SAME_START_SECS => Presence::Alive,
        _ => Presence::Gone,
    }
}

fn start_of(process: u32) -> Option<u64> {
    let process = Pid::from_u32(process);
    let mut system = System::new().ok()?;
    let only_it = ProcessesToUpdate::Some(&[process]);
    system.refresh_processes_specifics(only_it, true, ProcessRefreshKind::nothing());
    let found = system.process(process)?;
    (found.status() != ProcessStatus::Zombie).then(|| found.start_time())
}
