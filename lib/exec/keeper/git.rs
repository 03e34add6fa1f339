//! The one keeper that all the git commands of a run share.
//!
//! Git can hang, in a clean or smudge filter for example, and must not outlive Ralph then. But a
//! loop runs git many times, and a keeper for each command would cost more than the commands do.
//! So this keeper is not their parent: it finds them by their marker, once its pipe has closed.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::process::{Child, Command};

use super::protocol::{self, MARKER_VARIABLE, Order, RALPH};
use super::survivors::{Survivors, sweep_dead_run};

/// How long a process that is left when the keeper is dismissed has between SIGTERM and SIGKILL.
const GRACE_AT_DISMISSAL: Duration = Duration::from_millis(100);

/// The running keeper of git commands. Dropping it has the same effect as Ralph's death.
pub struct GitKeeper {
    process: Child,
}

/// Starts the keeper of all the git commands that this process runs.
pub fn guard_git() -> Result<GitKeeper> {
    let process = Command::new(&*RALPH)
        .arg("__git-keeper")
        .arg(git_marker())
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .context("cannot start the keeper of git's processes")?;
    Ok(GitKeeper { process })
}

impl GitKeeper {
    /// Ends the keeper, and anything that git has left running, and waits until they are gone.
    pub async fn dismiss(mut self) {
        if let Some(pipe) = &mut self.process.stdin {
            Order::Force.send(pipe).await;
        }
        // If the keeper cannot be waited for, it is gone already.
        let _ = self.process.wait().await;
    }
}

/// Marks a git command, so that the keeper can find it and all that it starts. That may be a
/// filter of the project's, so it gets no withheld secret.
pub(crate) fn mark_git(command: &mut Command) {
    crate::exec::withheld::keep_from(command);
    command.env(MARKER_VARIABLE, git_marker());
}

fn git_marker() -> String {
    protocol::marker("git")
}

/// Does the work of the keeper process: waits for Ralph to end, then ends what carries `marker`.
///
/// If Ralph died, git first gets time to finish, so that a fast-forward is not cut short.
pub fn keep_git(marker: &str) -> io::Result<()> {
    protocol::ending_signals().thread_block()?;
    match Order::receive() {
        Some(Order::Force) => Survivors::marked(marker).terminate(GRACE_AT_DISMISSAL),
        Some(Order::End) | None => sweep_dead_run(marker),
    }
    Ok(())
}
