//! All that differs between Linux and macOS, and all of Ralph's `unsafe`.

use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::sys::signal::{self, SigHandler, Signal};

/// Makes this process the parent of its orphaned descendants, so that having no children proves that none is left.
/// Returns whether the system can do that.
pub fn adopt_orphans() -> bool {
    #[cfg(target_os = "linux")]
    return nix::sys::prctl::set_child_subreaper(true).is_ok();
    #[cfg(not(target_os = "linux"))]
    false
}

/// Starts the command in a session of its own, where nothing can reach the terminal. With `dies_with_parent`, Linux
/// kills it if this process is killed.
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

/// Whether `nohup` started this process. Call it before installing a handler for SIGHUP.
pub fn ignores_hangup() -> bool {
    // SAFETY: ignoring a signal runs no code, and the handler that it replaces is never called.
    matches!(
        unsafe { signal::signal(Signal::SIGHUP, SigHandler::SigIgn) },
        Ok(SigHandler::SigIgn)
    )
}

/// The command that keeps the machine from sleeping for as long as it runs.
pub fn keep_awake() -> &'static [&'static str] {
    if cfg!(target_os = "macos") {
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
    }
}

/// Whether any process has the file open for writing. Only Linux can tell: it grants no read lease on such a file.
#[cfg(target_os = "linux")]
pub fn is_being_written(path: &std::path::Path) -> bool {
    use std::os::fd::AsRawFd;

    use nix::errno::Errno;
    use nix::libc::{F_RDLCK, F_SETLEASE, SIGURG, fcntl};
    const F_SETSIG: i32 = 10;

    let Ok(file) = std::fs::File::open(path) else {
        return false;
    };
    // SAFETY: both calls take only integers, and the descriptor is open. The lease ends when it is closed; until
    // then a writer's arrival raises SIGURG, which is ignored.
    unsafe {
        fcntl(file.as_raw_fd(), F_SETSIG, SIGURG) == 0
            && fcntl(file.as_raw_fd(), F_SETLEASE, F_RDLCK) != 0
            && Errno::last() == Errno::EAGAIN
    }
}

#[cfg(not(target_os = "linux"))]
pub fn is_being_written(_path: &std::path::Path) -> bool {
    false
}
