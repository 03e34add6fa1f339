//! Names the logs of calls and checks, and keeps them within `keep_logs_mb`.

use std::cell::Cell;
use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use chrono::Local;
use serde_json::Value;

use super::run::Run;
use crate::files;
use crate::policy::event::{MAIN, RUN};
use crate::policy::proof::Trial;
use crate::project::settings::Settings;
use crate::text::{self, re};

/// The end of the name of a log that holds a stream of events.
const STREAM_SUFFIX: &str = "_stream.log";
/// Matches the name of a log that may be deleted to make room, such as `verify-3.log`.
const PRUNABLE: &str = r"^(?:claude_output_|claude_stderr_|verify-|task-.*-live).*\.log$";
/// Listing the folder is slow, so it is done only each time this part of the cap was written.
const PRUNE_EVERY: u64 = 20;

/// How much is kept of each end of an output that is too long.
const MAX_KEPT_END_BYTES: u64 = 1 << 20;

pub(super) struct Logs {
    folder: PathBuf,
    max_bytes: u64,
    /// The bytes that were written since the last pruning.
    written: Cell<u64>,
}

/// The two logs of one call.
pub(super) struct CallLogs {
    pub stdout: PathBuf,
    pub stderr: PathBuf,
}

impl Logs {
    pub fn new(folder: PathBuf, max_megabytes: u32) -> Self {
        Self {
            folder,
            max_bytes: u64::from(max_megabytes) << 20,
            // Nothing is known about what earlier runs have left, so the first pruning is due.
            written: Cell::new(u64::MAX),
        }
    }

    /// Returns unused names for a call's logs, in the bash tool's form.
    pub fn for_call(&self, is_a_stream: bool) -> CallLogs {
        let now = Local::now();
        let stem = format!("claude_output_{}", now.format("%Y-%m-%d_%H-%M-%S"));
        let suffix = if is_a_stream { STREAM_SUFFIX } else { ".log" };
        let twin = self.unused_twin(&stem, suffix);
        let stderr = format!("claude_stderr_{}{twin}.log", now.format("%Y%m%d_%H%M%S"));
        CallLogs {
            stdout: self.folder.join(format!("{stem}{twin}{suffix}")),
            stderr: self.folder.join(stderr),
        }
    }

    /// Returns an unused name for the log of a check that comes after a job's `loops`.
    pub fn for_check(&self, job: &str, loops: u64) -> PathBuf {
        self.unused_for_check(job, &loops.to_string())
    }

    /// Returns such a name for the log of a trial: `verify-3-kept.log`.
    pub fn for_trial(&self, job: &str, loops: u64, trial: Trial) -> PathBuf {
        let kind: &str = trial.into();
        self.unused_for_check(job, &format!("{loops}-{kind}"))
    }

    fn unused_for_check(&self, job: &str, occasion: &str) -> PathBuf {
        let stem = match job {
            MAIN | RUN => format!("verify-{occasion}"),
            task => format!("verify-{}-{occasion}", text::slug(task)),
        };
        let twin = self.unused_twin(&stem, ".log");
        self.folder.join(format!("{stem}{twin}.log"))
    }

    /// Returns what must stand between `stem` and `suffix` for a new name: nothing, or `_002`.
    fn unused_twin(&self, stem: &str, suffix: &str) -> String {
        let mut twin = String::new();
        let mut number = 1;
        while self.folder.join(format!("{stem}{twin}{suffix}")).exists() {
            number += 1;
            twin = format!("_{number:03}");
        }
        twin
    }

    /// Notes that more bytes were logged, and deletes the oldest logs if there are too many.
    pub async fn prune(&self, run: &Run, written: u64) {
        self.written.update(|sum| sum.saturating_add(written));
        if self.written.get() < self.max_bytes / PRUNE_EVERY {
            return;
        }
        self.written.set(0);
        let folder = self.folder.clone();
        let max_bytes = self.max_bytes;
        let in_use = logs_of_open_calls(run);
        // Logs that cannot be deleted cost only disk space.
        let _ = tokio::task::spawn_blocking(move || prune(&folder, max_bytes, &in_use)).await;
    }
}

impl CallLogs {
    /// Leaves a finished call's logs in the bash tool's form. That is one file with stderr at its
    /// end; or, for a stream, the `result` alone in a file beside it.
    pub fn settle(&self, result: &Value) -> Result<()> {
        let stdout = self.stdout.to_string_lossy();
        if let Some(stem) = stdout.strip_suffix(STREAM_SUFFIX) {
            files::append(Path::new(&format!("{stem}.log")), &format!("{result}\n"))?;
            if self.stderr.metadata()?.len() > 0 {
                return Ok(());
            }
        } else {
            let mut stdout = files::appending(&self.stdout)?;
            std::io::copy(&mut File::open(&self.stderr)?, &mut stdout)?;
        }
        Ok(fs::remove_file(&self.stderr)?)
    }
}

/// Returns how large the output of one command may get in its log.
pub(super) fn max_bytes_of_one(settings: &Settings) -> u64 {
    u64::from(settings.keep_logs_mb) << 20
}

/// Cuts the middle out of what a log holds from `start` on, if that is more than `max_bytes`. A
/// program may go on appending to the log.
pub(super) fn shorten(path: &Path, start: u64, max_bytes: u64) {
    if path
        .metadata()
        .is_ok_and(|log| log.len() > start + max_bytes)
    {
        let kept = (max_bytes / 4).min(MAX_KEPT_END_BYTES);
        let end = files::tail(path, kept);
        // A log that cannot be shortened costs only disk space.
        let _ = files::appending(path).map(|log| log.set_len(start + kept));
        let _ = files::append(path, &format!("\n[…]\n{end}"));
    }
}

/// Turns a log of events, one a line, into the one JSON list that scripts expect of a call's log.
/// Any other lines follow that list.
pub(super) fn make_a_list(log: &Path) -> Result<()> {
    let list = tempfile::NamedTempFile::new_in(log.with_file_name(""))?;
    let mut out = BufWriter::new(list.as_file());
    let mut others = Vec::new();
    let mut separator = "[";
    for line in BufReader::new(File::open(log)?).split(b'\n') {
        let line = line?;
        if line.starts_with(b"{") && line.ends_with(b"}") {
            out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
            out.write_all(&line)?;
        } else {
            others.extend(line.into_iter().chain([b'\n']));
        }
    }
    if separator == "," {
        out.write_all(&[b"]\n", &others[..]].concat())?;
        out.flush()?;
        list.as_file()
            .set_permissions(log.metadata()?.permissions())?;
        std::fs::rename(list.path(), log)?;
    }
    Ok(())
}

/// Creates a log, or empties one.
pub(super) fn create(path: &Path) -> Result<File> {
    let file = files::appending(path)?;
    file.set_len(0)?;
    Ok(file)
}

fn logs_of_open_calls(run: &Run) -> Vec<PathBuf> {
    let root = &run.project.layout.root;
    let mut logs = Vec::new();
    for call in run
        .state()
        .jobs
        .values()
        .filter_map(|job| job.call.as_ref())
    {
        logs.push(root.join(&call.start.stdout));
        logs.push(root.join(&call.start.stderr));
    }
    logs
}

struct Log {
    path: PathBuf,
    modified: SystemTime,
    bytes: u64,
}

/// Keeps the newest logs up to `max_bytes`, and the very newest whatever its size.
fn prune(folder: &Path, max_bytes: u64, in_use: &[PathBuf]) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut logs: Vec<Log> = entries.filter_map(|entry| prunable(&entry)).collect();
    logs.sort_by_key(|log| Reverse(log.modified));
    let mut bytes = 0;
    for (place, log) in logs.iter().enumerate() {
        bytes += log.bytes;
        if bytes > max_bytes && place > 0 && !in_use.contains(&log.path) {
            let _ = fs::remove_file(&log.path);
        }
    }
}

fn prunable(entry: &fs::DirEntry) -> Option<Log> {
    if !re!(PRUNABLE).is_match(entry.file_name().to_str()?) {
        return None;
    }
    let metadata = entry.metadata().ok()?;
    Some(Log {
        path: entry.path(),
        modified: metadata.modified().ok()?,
        bytes: metadata.len(),
    })
}
