//! `--monitor`: starts the run in a new tmux session, with the monitor in a pane beside it.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use chrono::Utc;
use console::Term;
use ralph::error::problem;
use ralph::exec::process::{self, RALPH};
use ralph::text;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::same_arguments;
use crate::view;

/// The hidden command that tmux starts in a pane. Its argument is the path of a [`Handover`].
pub const PANE: &str = "__pane";
/// The variables that describe a terminal, which a pane must take from tmux.
const TERMINAL_VARIABLES: [&str; 5] = ["TERM", "TMUX", "TMUX_PANE", "COLUMNS", "LINES"];
/// The session's rows and columns when Ralph is not started from a terminal.
const DEFAULT_SIZE: (u16, u16) = (48, 200);
/// The most bytes of tmux's own words that an error quotes.
const MAX_QUOTE: usize = 300;

/// What a pane is to run. It goes through a private file, because a tmux server that is running
/// already has an environment of its own, and because a command line would expose API keys.
#[derive(Serialize, Deserialize)]
struct Handover {
    folder: PathBuf,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
}

/// Starts the session, and shows it if there is a terminal to show it on.
pub fn in_tmux() -> Result<()> {
    let folder = std::env::current_dir()?;
    let Some(tmux) = process::which("tmux", &folder, None) else {
        return Err(problem(
            "`--monitor` needs tmux, which is not installed",
            "install it, or run `ralph-monitor` in a second terminal",
        ));
    };
    let session = format!("ralph-{}-{}", Utc::now().timestamp(), std::process::id());
    open_session(&tmux, &session, &folder)?;
    view::launch::started_in_tmux(&session);
    if std::io::stdin().is_terminal() {
        attach(&tmux, &session)?;
    }
    Ok(())
}

fn open_session(tmux: &Path, session: &str, folder: &Path) -> Result<()> {
    let (rows, columns) = Term::stdout().size_checked().unwrap_or(DEFAULT_SIZE);
    let output = Command::new(tmux)
        .args(["new-session", "-d", "-s", session])
        .args(["-x", &columns.to_string(), "-y", &rows.to_string()])
        .args(pane_command(folder, same_arguments())?)
        // The run's pane stays open after the run, so that its ending can still be read.
        .args([";", "set-option", "-p", "remain-on-exit", "on"])
        .args([";", "split-window", "-h"])
        .args(pane_command(folder, vec!["monitor".into()])?)
        .output()
        .context("cannot start tmux")?;
    if !output.status.success() {
        let reason = text::line(&String::from_utf8_lossy(&output.stderr), MAX_QUOTE);
        return Err(problem(
            format!("tmux refused: {reason}"),
            "`--monitor` needs tmux 3.0 or newer",
        ));
    }
    Ok(())
}

fn attach(tmux: &Path, session: &str) -> Result<()> {
    let is_inside_tmux = std::env::var_os("TMUX").is_some();
    let action = if is_inside_tmux {
        "switch-client"
    } else {
        "attach-session"
    };
    Command::new(tmux).args([action, "-t", session]).status()?;
    Ok(())
}

/// Writes a hand-over file, and returns the command line with which a pane takes it up.
fn pane_command(folder: &Path, arguments: Vec<OsString>) -> Result<[OsString; 3]> {
    let environment = std::env::vars_os().filter(|(name, _)| !is_terminal_variable(name));
    let handover = Handover {
        folder: folder.to_owned(),
        arguments,
        environment: environment.collect(),
    };
    let (file, path) = NamedTempFile::new()?.keep()?;
    serde_json::to_writer(file, &handover)?;
    Ok([RALPH.as_os_str().into(), PANE.into(), path.into()])
}

/// Replaces this process with the one that a hand-over file describes, and deletes the file.
/// Returns only if that fails.
pub fn become_pane(handover_file: &Path) -> Result<u8> {
    let handover: Handover = serde_json::from_slice(&std::fs::read(handover_file)?)?;
    std::fs::remove_file(handover_file)?;
    let terminal = std::env::vars_os().filter(|(name, _)| is_terminal_variable(name));
    let error = Command::new(&*RALPH)
        .args(handover.arguments)
        .current_dir(handover.folder)
        .env_clear()
        .envs(handover.environment)
        .envs(terminal)
        .exec();
    Err(error.into())
}

fn is_terminal_variable(name: &OsString) -> bool {
    TERMINAL_VARIABLES.iter().any(|variable| name == variable)
}
