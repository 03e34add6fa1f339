//! Ralph's end of the keeper of one program.

use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::signal::Signal;
use tokio::process::{Child, ChildStdin, Command};
use tokio::{task, time};

use super::protocol::{self, Order, RALPH};
use super::survivors::sweep;
use crate::exec::GIT_LOCATION_VARIABLES;
use crate::exec::program::Program;
use crate::ntfy;

/// Claude Code refuses to start inside a session of its own, which is where some users start
/// Ralph. It knows that it is in one by these variables.
const CLAUDE_SESSION_VARIABLES: [&str; 2] = ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT"];

/// This may hold the check that is kept from the worker, and so from all that the worker wrote.
const HOLDOUT_VARIABLE: &str = "RALPH_HOLDOUT";

/// A running keeper. Dropping it closes its pipe, which ends its program.
pub struct Keeper {
    process: Child,
    /// This is held apart from `process`, because waiting for a child closes its stdin.
    pipe: ChildStdin,
    marker: String,
}

impl Keeper {
    /// Starts a keeper, which starts `program` in `folder`.
    pub fn start(program: &Program, folder: &Path, stdout: Stdio, stderr: Stdio) -> Result<Self> {
        static STARTED: AtomicU64 = AtomicU64::new(0);
        let marker = protocol::marker(STARTED.fetch_add(1, Ordering::Relaxed));

        let mut process = command(program, folder, &marker)
            .stdin(Stdio::piped())
            .stdout(stdout)
            .stderr(stderr)
            .spawn()
            .with_context(|| format!("cannot start a process in {}", folder.display()))?;
        let pipe = process.stdin.take().context("the keeper has no pipe")?;
        Ok(Self {
            process,
            pipe,
            marker,
        })
    }

    pub async fn send(&mut self, order: Order) {
        order.send(&mut self.pipe).await;
    }

    /// Waits at most `limit` for the keeper to exit. If it does, this returns its program's exit
    /// code, and nothing that the program started is left.
    pub async fn wait_for(&mut self, limit: Duration) -> Result<Option<i32>> {
        let Ok(status) = time::timeout(limit, self.process.wait()).await else {
            return Ok(None);
        };
        if let Some(code) = status?.code() {
            return Ok(Some(code));
        }
        // The keeper itself was killed, so its job falls to Ralph.
        let marker = self.marker.clone();
        task::spawn_blocking(move || sweep(&marker)).await?;
        Ok(Some(protocol::exit_code_for(Signal::SIGKILL)))
    }

    /// Returns the keeper's process, with the pipe as its stdin.
    pub fn into_child(mut self) -> Child {
        self.process.stdin = Some(self.pipe);
        self.process
    }
}

/// Builds `ralph __keeper STDIN MARKER PROGRAM…`, in the environment that the program inherits.
fn command(program: &Program, folder: &Path, marker: &str) -> Command {
    let stdin = program.stdin.as_deref().unwrap_or(Path::new("/dev/null"));
    let mut command = Command::new(&*RALPH);
    command.arg("__keeper").arg(stdin).arg(marker);
    command.args(&program.words);

    for name in GIT_LOCATION_VARIABLES {
        command.env_remove(name);
    }
    for name in CLAUDE_SESSION_VARIABLES {
        command.env_remove(name);
    }
    command.envs(program.env.iter().cloned());
    command.env_remove(ntfy::TOKEN_VARIABLE);
    command.env_remove(HOLDOUT_VARIABLE);
    crate::exec::withheld::keep_from(&mut command);
    command.env("PWD", folder).current_dir(folder);
    // In a group of its own, the keeper hears of Ctrl-C only from Ralph.
    command.process_group(0);
    command
}
