//! Starts this same command again elsewhere: in the background, or in tmux beside the monitor.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use ralph::error::problem;
use ralph::exec::process::{self, RALPH};
use ralph::journal::Journal;
use ralph::project::Project;
use ralph::{files, text};
use serde::{Deserialize, Serialize};

use crate::view::console::{err, say};

fn same_arguments() -> Vec<OsString> {
    std::env::args_os()
        .skip(1)
        .chain(["--launched".into()])
        .collect()
}

/// Returns once the run has begun, or with its exit code if it could not.
pub async fn detach(project: &Project) -> Result<u8> {
    project.prepare().await?;
    let path = project.layout.own("logs/ralph-console.log");
    let log = files::appending(&path)?;
    let before = log.metadata()?.len();
    let mut child = process::in_new_session(&mut Command::new(&*RALPH), false)
        .args(same_arguments())
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?)
        .spawn()?;
    loop {
        let exited = child.try_wait()?;
        let said = files::tail(&path, log.metadata()?.len().saturating_sub(before));
        let has_begun = said.contains("Starting ")
            || Journal::existing(&project.repo.store)
                .ok()
                .flatten()
                .is_some_and(|journal| journal.state.run.start.pid == child.id());
        if has_begun && exited.is_none_or(|status| status.code() != Some(1)) {
            say(
                "Detached",
                format!(
                    "process {} runs on; its console is {}",
                    child.id(),
                    project.layout.relative(&path)
                ),
            );
            say(
                "Next",
                "`ralph-monitor` watches it, and `ralph stop` ends it",
            );
            return Ok(0);
        }
        if let Some(status) = exited {
            err(said.trim_end());
            return Ok(status.code().unwrap_or(1) as u8);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// A tmux server that is running already has an environment of its own, and a command line is no place for keys.
#[derive(Serialize, Deserialize)]
struct Handover {
    folder: PathBuf,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
}

fn is_the_panes_own(name: &OsString) -> bool {
    ["TERM", "TMUX", "TMUX_PANE", "COLUMNS", "LINES"]
        .iter()
        .any(|own| name == own)
}

pub fn become_pane(handover: &Path) -> Result<u8> {
    let Handover {
        folder,
        arguments,
        environment,
    } = serde_json::from_slice(&std::fs::read(handover)?)?;
    std::fs::remove_file(handover)?;
    let own = std::env::vars_os().filter(|(name, _)| is_the_panes_own(name));
    Err(Command::new(&*RALPH)
        .args(arguments)
        .current_dir(folder)
        .env_clear()
        .envs(environment)
        .envs(own)
        .exec()
        .into())
}

pub fn in_tmux() -> Result<u8> {
    let folder = std::env::current_dir()?;
    let tmux = process::which("tmux", &folder, None).ok_or_else(|| {
        problem(
            "`--monitor` needs tmux, which is not installed",
            "install it, or run `ralph-monitor` in a second terminal",
        )
    })?;
    let pane = |arguments: Vec<OsString>| -> Result<[OsString; 3]> {
        let environment = std::env::vars_os()
            .filter(|(name, _)| !is_the_panes_own(name))
            .collect();
        let (file, path) = tempfile::NamedTempFile::new()?.keep()?;
        serde_json::to_writer(
            file,
            &Handover {
                folder: folder.clone(),
                arguments,
                environment,
            },
        )?;
        Ok([RALPH.as_os_str().into(), "__pane".into(), path.into()])
    };
    let session = format!(
        "ralph-{}-{}",
        chrono::Utc::now().timestamp(),
        std::process::id()
    );
    let (rows, columns) = console::Term::stdout().size_checked().unwrap_or((48, 200));
    let mut open = Command::new(&tmux);
    open.args([
        "new-session",
        "-d",
        "-s",
        &session,
        "-x",
        &columns.to_string(),
        "-y",
        &rows.to_string(),
    ])
    .args(pane(same_arguments())?);
    // The run's pane stays, so that its ending is there in the morning.
    open.args([
        ";",
        "set-option",
        "-p",
        "remain-on-exit",
        "on",
        ";",
        "split-window",
        "-h",
    ])
    .args(pane(vec!["monitor".into()])?);
    let opened = open.output().context("cannot start tmux")?;
    if !opened.status.success() {
        return Err(problem(
            format!(
                "tmux refused: {}",
                text::line(&String::from_utf8_lossy(&opened.stderr), 300)
            ),
            "`--monitor` needs tmux 3.0 or newer",
        ));
    }
    say(
        "Started",
        format!("in the tmux session {session}; `tmux attach -t {session}` shows it"),
    );
    if std::io::stdin().is_terminal() {
        Command::new(tmux)
            .args([
                if std::env::var_os("TMUX").is_some() {
                    "switch-client"
                } else {
                    "attach-session"
                },
                "-t",
                &session,
            ])
            .status()?;
    }
    Ok(0)
}
