//! The one supervisor for calls, checks and hooks. Each runs under a keeper, with its output going to files.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

pub use super::os::{in_new_session, is_being_written};
use super::{keeper, os, signals};
use crate::files;
use crate::workspace::git::REDIRECTING;

/// How often a supervised process, or a wait, looks up to see what has changed.
pub const TICK: Duration = Duration::from_millis(50);

/// Read once: after an upgrade in mid-run, the system would name the deleted file.
pub static RALPH: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::current_exe().unwrap_or_else(|_| "ralph".into()));

/// Marks every process that this Ralph starts.
pub static TOKEN: LazyLock<String> = LazyLock::new(|| uuid::Uuid::new_v4().simple().to_string());

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub words: Vec<String>,
    pub env: Vec<(String, String)>,
    /// The file to give as stdin. A file cannot deadlock as a pipe can, and it ends by itself.
    pub stdin: Option<PathBuf>,
}

impl Program {
    pub fn shell(script: &str) -> Self {
        Self::default().with(&["/bin/sh", "-c", script])
    }

    pub fn with<S: AsRef<str>>(&self, args: &[S]) -> Self {
        let mut program = self.clone();
        program
            .words
            .extend(args.iter().map(|word| word.as_ref().to_owned()));
        program
    }

    /// Adds `flag value`, if there is a value.
    pub fn option(&mut self, flag: &str, value: Option<impl ToString>) {
        self.words.extend(
            value
                .into_iter()
                .flat_map(|value| [flag.to_owned(), value.to_string()]),
        );
    }

    pub fn set(&mut self, variable: &str, value: impl ToString) {
        self.env.push((variable.into(), value.to_string()));
    }
}

/// Finds an executable as a shell in `folder` would, on `path` or else on the PATH.
pub fn which(name: &str, folder: &Path, path: Option<&str>) -> Option<PathBuf> {
    let path = path
        .map(Into::into)
        .or_else(|| std::env::var_os("PATH"))
        .unwrap_or_default();
    let candidates: Vec<PathBuf> = match name.strip_prefix("~/") {
        Some(rest) => vec![std::env::home_dir()?.join(rest)],
        None if name.contains('/') => vec![name.into()],
        None => std::env::split_paths(&path)
            .map(|entry| entry.join(name))
            .collect(),
    };
    let runs = |file: &PathBuf| {
        file.metadata()
            .is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
    };
    candidates
        .into_iter()
        .map(|file| folder.join(file))
        .find(runs)
}

fn start(
    program: &Program,
    folder: &Path,
    stdout: Stdio,
    stderr: Stdio,
) -> Result<(Child, String)> {
    static STARTED: AtomicU64 = AtomicU64::new(0);
    let marker = format!("{}.{}.", *TOKEN, STARTED.fetch_add(1, Ordering::Relaxed));
    let mut command = Command::new(&*RALPH);
    command
        .arg("__keeper")
        .arg(program.stdin.as_deref().unwrap_or(Path::new("/dev/null")))
        .arg(&marker)
        .args(&program.words);
    // Claude Code refuses to start inside a session of its own, which is where some users start Ralph.
    for name in REDIRECTING
        .into_iter()
        .chain(["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT"])
    {
        command.env_remove(name);
    }
    command
        .envs(program.env.iter().cloned())
        .env("PWD", folder)
        .current_dir(folder)
        .process_group(0);
    let child = command
        .stdin(Stdio::piped())
        .stdout(stdout)
        .stderr(stderr)
        .spawn();
    Ok((
        child.with_context(|| format!("cannot start a process in {}", folder.display()))?,
        marker,
    ))
}

/// Runs `program` to its end. `watch` is asked at every tick whether to cut it off, and why; once it has said so, it
/// is not asked again. No descendant of the program is left when this returns.
pub async fn supervise<Why>(
    program: &Program,
    folder: &Path,
    [stdout, stderr]: [File; 2],
    mut watch: impl FnMut() -> Option<Why>,
) -> Result<(i32, Option<Why>)> {
    let (mut child, marker) = start(program, folder, stdout.into(), stderr.into())?;
    let mut lifeline = child.stdin.take().context("the keeper has no pipe")?;
    let mut cut = None;
    let status = loop {
        tokio::select! {
            status = child.wait() => break status?,
            () = tokio::time::sleep(TICK) => {
                cut = cut.or_else(&mut watch);
                if cut.is_some() {
                    // A keeper that has just exited needs no order.
                    let _ = lifeline.write_all(&[if signals::received() > 1 { keeper::FORCE } else { keeper::END }]).await;
                }
            }
        }
    };
    if status.code().is_none() {
        keeper::sweep(&marker, false);
    }
    Ok((status.code().unwrap_or(137), cut))
}

/// What a short command printed.
#[derive(Debug)]
pub struct Captured {
    /// `None` if it ran out of time, or a signal asked Ralph to stop.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a short command, keeping the last 4 MB of what it prints.
pub async fn capture(program: &Program, folder: &Path, limit: Duration) -> Result<Captured> {
    let (stdout, stderr) = (
        tempfile::NamedTempFile::new()?,
        tempfile::NamedTempFile::new()?,
    );
    let (start, signalled) = (Instant::now(), signals::received());
    let overdue = || (start.elapsed() >= limit || signals::received() > signalled).then_some(());
    let (code, cut) = supervise(
        program,
        folder,
        [stdout.reopen()?, stderr.reopen()?],
        overdue,
    )
    .await?;
    let [stdout, stderr] = [stdout, stderr].map(|file| files::tail(file.path(), 4 << 20));
    Ok(Captured {
        code: cut.is_none().then_some(code),
        stdout,
        stderr,
    })
}

/// Keeps the machine awake until the result is dropped, where the system has a program for that.
pub fn keep_awake(folder: &Path) -> Option<Child> {
    let words = os::keep_awake();
    which(words[0], folder, None)?;
    start(
        &Program::default().with(words),
        folder,
        Stdio::null(),
        Stdio::null(),
    )
    .ok()
    .map(|(child, _)| child)
}
