//! Names the logs of calls, and keeps those of calls and checks within their size.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::Local;

use super::Run;
use crate::files;
use crate::text::re;

const STREAM: &str = "_stream.log";

/// A new log, or an old one emptied.
pub(super) fn fresh(path: &Path) -> Result<File> {
    let file = files::appending(path)?;
    Ok(file.set_len(0).map(|()| file)?)
}

/// Leaves a finished call's logs in the bash tool's form: one file with stderr at its end, or, for a stream, the
/// result alone in a file beside it.
pub(super) fn settle(stdout: &Path, stderr: &Path, result: &serde_json::Value) -> Result<()> {
    match stdout.to_string_lossy().strip_suffix(STREAM) {
        Some(stem) => files::append(Path::new(&format!("{stem}.log")), &format!("{result}\n"))?,
        None => drop(std::io::copy(
            &mut File::open(stderr)?,
            &mut files::appending(stdout)?,
        )?),
    }
    if !stdout.to_string_lossy().ends_with(STREAM) || stderr.metadata()?.len() == 0 {
        fs::remove_file(stderr)?;
    }
    Ok(())
}

impl Run {
    /// Where the next call's stdout and stderr go.
    pub(super) fn call_logs(&self, streaming: bool) -> [PathBuf; 2] {
        let (now, logs) = (Local::now(), self.views.folder.join("logs"));
        let names = (1..).map(|n: u32| {
            let twin = if n == 1 {
                String::new()
            } else {
                format!("_{n:03}")
            };
            let stdout = format!(
                "claude_output_{}{twin}{}",
                now.format("%Y-%m-%d_%H-%M-%S"),
                if streaming { STREAM } else { ".log" }
            );
            [
                logs.join(stdout),
                logs.join(format!(
                    "claude_stderr_{}{twin}.log",
                    now.format("%Y%m%d_%H%M%S")
                )),
            ]
        });
        names
            .into_iter()
            .find(|[stdout, _]| !stdout.exists())
            .unwrap_or_default()
    }

    /// Notes that `written` more bytes were logged. Listing the folder is slow, so it waits for a twentieth of the cap.
    pub(super) fn prune_logs(&self, written: u64) {
        let cap = u64::from(self.settings.keep_logs_mb) << 20;
        self.logged.update(|logged| logged.saturating_add(written));
        if self.logged.get() < cap / 20 {
            return;
        }
        self.logged.set(0);
        let in_use: Vec<PathBuf> = self
            .state()
            .jobs
            .values()
            .filter_map(|job| job.call.as_ref())
            .flat_map(|call| [&call.start.stdout, &call.start.stderr])
            .map(|log| self.project.layout.root.join(log))
            .collect();
        let entries = fs::read_dir(self.views.folder.join("logs"))
            .into_iter()
            .flatten()
            .flatten();
        let ours = entries.filter(|entry| {
            re!(r"^(?:claude_output_|claude_stderr_|verify-|task-.*-live).*\.log$")
                .is_match(&entry.file_name().to_string_lossy())
        });
        let mut logs: Vec<_> = ours
            .filter_map(|entry| {
                Some((
                    entry.metadata().ok()?.modified().ok()?,
                    entry.metadata().ok()?.len(),
                    entry.path(),
                ))
            })
            .collect();
        logs.sort_by(|a, b| b.cmp(a));
        let mut kept = 0;
        for (newer, (_, size, path)) in logs.into_iter().enumerate() {
            kept += size;
            if kept > cap && newer > 0 && !in_use.contains(&path) {
                let _ = fs::remove_file(path);
            }
        }
    }
}
