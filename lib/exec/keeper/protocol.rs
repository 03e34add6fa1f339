//! What Ralph and its keepers agree on: markers, orders, signals and exit codes.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use nix::sys::signal::{SigSet, Signal};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;

/// Ralph's own executable. It is read once, because after an upgrade in mid-run the system would
/// name the deleted file.
pub static RALPH: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::current_exe().unwrap_or_else(|_| "ralph".into()));

/// The start of the marker of every process that this Ralph starts.
pub static TOKEN: LazyLock<String> = LazyLock::new(|| uuid::Uuid::new_v4().simple().to_string());

/// The environment variable that holds a process's marker.
pub(super) const MARKER_VARIABLE: &str = "RALPH_KEPT_BY";

/// How long a process has to end before it gets SIGTERM. Claude Code answers SIGINT by printing
/// its result, cost included, and git may be in the middle of a fast-forward.
pub(super) const BEFORE_TERMINATE: Duration = Duration::from_secs(2);

/// How long a process has to end after SIGTERM, before it gets SIGKILL.
pub(super) const BEFORE_KILL: Duration = Duration::from_secs(1);

/// Returns the marker for the processes of one keeper.
///
/// Markers are matched by their start, so the closing dot keeps keeper 1 apart from keeper 10.
pub(super) fn marker(keeper: impl std::fmt::Display) -> String {
    format!("{}.{keeper}.", *TOKEN)
}

/// Returns the exit code by which a shell would report that `signal` ended a process.
pub(super) const fn exit_code_for(signal: Signal) -> i32 {
    128 + signal as i32
}

/// Returns the signals that a keeper must outlive, so that it can still do its job.
pub(super) fn ending_signals() -> SigSet {
    SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP])
}

/// What Ralph tells a keeper, as one byte on the pipe. A closed pipe means [`Order::End`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Order {
    /// End the processes, with a grace period.
    End = b'E',
    /// End them without one.
    Force = b'K',
}

impl Order {
    /// Writes the order to a keeper's pipe.
    pub(super) async fn send(self, pipe: &mut ChildStdin) {
        // This fails only if the keeper has exited, and then it needs no order.
        let _ = pipe.write_all(&[self as u8]).await;
    }

    /// Waits, in a keeper, for the next order. Returns `None` once the pipe is closed.
    pub(super) fn receive() -> Option<Self> {
        let mut byte = [0];
        io::stdin().read_exact(&mut byte).ok()?;
        if byte[0] == Self::Force as u8 {
            Some(Self::Force)
        } else {
            Some(Self::End)
        }
    }
}
