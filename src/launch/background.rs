//! `--detach`: starts the run in the background, with its console in a file.

use std::fs::File;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use ralph::exec::process::{self, RALPH};
use ralph::files;
use ralph::journal::Journal;
use ralph::project::Project;

use super::same_arguments;
use crate::{exit, view};

/// The file that a detached run prints to.
const CONSOLE_LOG: &str = "logs/ralph-console.log";
/// How often Ralph looks whether the run has begun.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Starts the run, and waits until it has begun. If it cannot, this returns its exit code.
pub async fn detach(project: &Project) -> Result<u8> {
    project.prepare().await?;
    let log_path = project.layout.own(CONSOLE_LOG);
    let log = files::appending(&log_path)?;
    let old_size = log.metadata()?.len();
    let mut child = spawn(&log)?;

    loop {
        let exit_status = child.try_wait()?;
        let new_bytes = log.metadata()?.len().saturating_sub(old_size);
        let output = files::tail(&log_path, new_bytes);
        let has_begun = view::launch::shows_start(&output) || is_latest_run(project, child.id());
        let exit_code = exit_status.and_then(|status| status.code());
        let has_failed = exit_code == Some(exit::FAILURE.into());

        if has_begun && !has_failed {
            view::launch::detached(child.id(), &project.layout.relative(&log_path));
            return Ok(exit::SUCCESS);
        }
        if exit_status.is_some() {
            view::launch::failed_to_start(&output);
            return Ok(exit_code.map_or(exit::FAILURE, |code| code as u8));
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// Starts the run in a session of its own, so that it outlives the terminal.
fn spawn(log: &File) -> Result<Child> {
    let mut command = Command::new(&*RALPH);
    process::in_new_session(&mut command, false);
    command
        .args(same_arguments())
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    Ok(command.spawn()?)
}

/// Returns whether the journal names this process as the one of its latest run.
fn is_latest_run(project: &Project, pid: u32) -> bool {
    match Journal::existing(&project.repo.store) {
        Ok(Some(journal)) => journal.state.run.start.pid == pid,
        _ => false,
    }
}
