//! One run of `git`, unaffected by the user's hooks, language and environment.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};

use crate::error::problem;
use crate::exec::stop::{self, Interrupted};
use crate::exec::{GIT_LOCATION_VARIABLES, keeper};
use crate::text;

/// These keep git from running the user's programs, asking questions, or doing chores of its own.
const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.safecrlf=false",
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
    // Ralph moves submodules itself, since git would fetch from their remotes.
    "submodule.recurse=false",
];
pub(crate) const RALPHS_EMAIL: &str = "ralph@localhost";
pub(crate) const RALPHS_IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "Ralph"),
    ("GIT_AUTHOR_EMAIL", RALPHS_EMAIL),
    ("GIT_COMMITTER_NAME", "Ralph"),
    ("GIT_COMMITTER_EMAIL", RALPHS_EMAIL),
];
const MAX_ERROR_BYTES: usize = 600;

/// After a request to stop, Ralph still needs git to record what the last call did. A command
/// that then takes longer than this is given up: it may hang in a filter of the user's.
const GRACE_AFTER_STOP: Duration = Duration::from_millis(600);
/// Whether a command was given up. No other is started then, since it would hang as well.
static WAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);

pub struct Git {
    command: Command,
    input: Vec<u8>,
}

impl Git {
    pub fn at<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder);
        // A group of its own keeps Ctrl-C from ending git in the middle of a write.
        command.process_group(0);
        command.env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0");
        // If Ralph is killed, a line of progress written to its closed pipe would end git.
        command.env("GIT_PROGRESS_DELAY", "100000");
        for name in GIT_LOCATION_VARIABLES {
            command.env_remove(name);
        }
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        command.args(args);
        keeper::mark_git(&mut command);
        let input = Vec::new();
        Self { command, input }
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Sets what git reads on stdin.
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Makes commits in Ralph's name, so that they need no identity of the user's.
    pub fn as_ralph(mut self) -> Self {
        self.command.envs(RALPHS_IDENTITY);
        self
    }

    /// Runs git, and returns what it printed. A failure is an error, in git's own words.
    pub async fn run(self) -> Result<Vec<u8>> {
        let output = self.output().await?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = if output.stderr.is_empty() {
            output.stdout
        } else {
            output.stderr
        };
        let said = text::line(&String::from_utf8_lossy(&said), MAX_ERROR_BYTES);
        bail!("git failed: {said}")
    }

    /// Does as [`run`](Self::run), and returns text without its last line break.
    pub async fn text(self) -> Result<String> {
        Ok(to_text(&self.run().await?))
    }

    /// Runs a command that fails if it has no answer, and returns its answer as text.
    pub async fn answer(self) -> Result<Option<String>> {
        let output = self.output().await?;
        Ok(output.status.success().then(|| to_text(&output.stdout)))
    }

    /// Runs a command that says yes or no by its exit code.
    pub async fn succeeds(self) -> Result<bool> {
        Ok(self.answer().await?.is_some())
    }

    /// Starts git, for a caller that must not hold all of its output at once.
    pub(in crate::workspace) fn stream(self) -> Result<(Child, BufReader<ChildStdout>)> {
        let mut child = self.spawn(Stdio::null())?;
        let stdout = child.stdout.take().context("git has no output")?;
        Ok((child, BufReader::new(stdout)))
    }

    async fn output(self) -> Result<Output> {
        if WAS_GIVEN_UP.load(Ordering::SeqCst) {
            return Err(Interrupted.into());
        }
        let child = self.spawn(Stdio::piped())?;
        let grace_is_over = async {
            stop::requested().await;
            tokio::time::sleep(GRACE_AFTER_STOP).await;
        };
        tokio::select! {
            output = child.wait_with_output() => Ok(output?),
            // The keeper of git's processes ends this one, with whatever it has started.
            () = grace_is_over => {
                WAS_GIVEN_UP.store(true, Ordering::SeqCst);
                Err(Interrupted.into())
            }
        }
    }

    fn spawn(mut self, stderr: Stdio) -> Result<Child> {
        let stdin = if self.input.is_empty() {
            Stdio::null()
        } else {
            Stdio::piped()
        };
        self.command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(stderr);
        let mut child = self.command.spawn().map_err(|error| {
            problem(
                format!("cannot run `git`: {error}"),
                "install git, and check that the project's folder still exists",
            )
        })?;
        if let Some(mut stdin) = child.stdin.take() {
            // If git stops reading, its exit status tells why.
            tokio::spawn(async move { stdin.write_all(&self.input).await });
        }
        Ok(child)
    }
}

fn to_text(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    text.trim_end_matches('\n').to_owned()
}
