//! All that differs between Linux and macOS, and all of Ralph's `unsafe`.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::sys::signal::{self, SigHandler, Signal};

/// The command that keeps the machine from sleeping for as long as it runs.
pub(super) const KEEP_AWAKE: &[&str] = if cfg!(target_os = "macos") {
    &["caffeinate", "-i"]
} else {
    &[
        "systemd-inhibit",
        "--what=idle:sleep",
        "--who=Ralph",
        "--why=A run is under way",
        "sleep",
        "366d",
    ]
};

/// Makes this process the parent of its orphaned descendants, so that having no children proves
/// that none is left. Returns whether the system can do that.
pub(super) fn adopt_orphans() -> bool {
    #[cfg(target_os = "linux")]
    return nix::sys::prctl::set_child_subreaper(true).is_ok();
    #[cfg(not(target_os = "linux"))]
    false
}

/// Has the command start in a session of its own, where it cannot reach the terminal.
///
/// With `dies_with_parent`, Linux kills it if this process is killed.
pub fn in_new_session(command: &mut Command, dies_with_parent: bool) -> &mut Command {
    let prepare = move || {
        nix::unistd::setsid()?;
        if dies_with_parent {
            #[cfg(target_os = "linux")]
            nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
        }
        Ok(())
    };
    // SAFETY: the closure makes only async-signal-safe system calls, and allocates nothing.
    unsafe { command.pre_exec(prepare) }
}

/// Returns whether SIGHUP was ignored, as it is under `nohup`.
///
/// Asking leaves the signal ignored, so call this before installing a handler for it.
pub(super) fn ignores_hangup() -> bool {
    // SAFETY: ignoring a signal runs no code, and the handler that it replaces is never called.
    let previous = unsafe { signal::signal(Signal::SIGHUP, SigHandler::SigIgn) };
    matches!(previous, Ok(SigHandler::SigIgn))
}

/// Returns whether any process has the file open for writing.
///
/// Only Linux can tell: it refuses a read lease on such a file.
#[cfg(target_os = "linux")]
pub fn is_being_written(path: &Path) -> bool {
    use std::os::fd::AsRawFd;

    use nix::errno::Errno;
    use nix::libc::{F_RDLCK, F_SETLEASE, SIGURG, fcntl};

    /// Chooses the signal that tells a lease's holder of a writer. `libc` does not define it.
    const F_SETSIG: i32 = 10;

    let Ok(file) = std::fs::File::open(path) else {
        return false;
    };
    let descriptor = file.as_raw_fd();

    // The usual signal, SIGIO, would end Ralph. SIGURG is ignored.
    // SAFETY: the call takes only integers, and the descriptor is open.
    if unsafe { fcntl(descriptor, F_SETSIG, SIGURG) } != 0 {
        return false;
    }
    // SAFETY: as above. A lease that is granted ends when the file is closed.
    let is_refused = unsafe { fcntl(descriptor, F_SETLEASE, F_RDLCK) } != 0;
    is_refused && Errno::last() == Errno::EAGAIN
}

/// Returns false: only Linux can tell whether a process has a file open for writing.
#[cfg(not(target_os = "linux"))]
pub fn is_being_written(_path: &Path) -> bool {
    false
}
