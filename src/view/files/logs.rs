//! The text logs: one for the project, one for the queue and one for each task.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ralph::policy::event::{Event, Mode, Record};
use ralph::policy::state::State;
use ralph::{files, text};

use super::log_time;
use crate::view::lines::{self, Line, Tone};

const PROJECT_LOG: &str = "logs/ralph.log";
const QUEUE_LOG: &str = "ralph-loop.log";
/// A log of this size is rotated before the next entry.
const MAX_LOG_BYTES: u64 = 10 << 20;
/// How many rotated logs are kept, as `NAME.1` to `NAME.4`.
const OLD_LOGS_KEPT: u32 = 4;

/// Returns the path of a task's log, with `suffix` before its extension.
pub(super) fn task_log(folder: &Path, task: &str, suffix: &str) -> PathBuf {
    folder.join(format!("logs/task-{}{suffix}.log", text::slug(task)))
}

/// Appends an event's line to each log that it belongs in.
pub(super) fn write_event(folder: &Path, record: &Record, state: &State) -> Result<()> {
    let Some(line) = lines::describe(record) else {
        return Ok(());
    };
    let task_prefix = lines::task_prefix(&record.job, state);
    let entries = entries(record, &line, task_prefix.as_deref().unwrap_or(""));

    append_rotating(&folder.join(PROJECT_LOG), &entries)?;
    if state.run.start.mode == Mode::Queue && line.tone != Tone::Detail {
        append_rotating(&folder.join(QUEUE_LOG), &entries)?;
    }
    if task_prefix.is_some() {
        append_rotating(&task_log(folder, &record.job, ""), &entries)?;
    }
    Ok(())
}

/// Formats a line and each of its details as an entry of a log.
fn entries(record: &Record, line: &Line, task_prefix: &str) -> String {
    let time = log_time(record.at);
    let level = level(&record.event, line.tone);
    let prefix = format!("[{time}] [{level}] {task_prefix}");
    let mut entries = format!("{prefix}{}: {}\n", line.label, line.text);
    for detail in &line.details {
        entries += &format!("{prefix}{detail}\n");
    }
    entries
}

/// Returns the bash tool's name for the level of an entry.
fn level(event: &Event, tone: Tone) -> &'static str {
    match (event, tone) {
        (Event::LoopEnded(_), _) => "LOOP",
        (Event::RunEnded(_), Tone::Good) => "SUCCESS",
        (_, Tone::Good) => "INFO",
        (_, Tone::Caution) => "WARN",
        (_, Tone::Bad) => "ERROR",
        (_, Tone::Detail) => "DEBUG",
    }
}

/// Appends to a log, after starting a new one if it is full.
pub(super) fn append_rotating(log: &Path, text: &str) -> Result<()> {
    let size = log.metadata().map_or(0, |metadata| metadata.len());
    if size >= MAX_LOG_BYTES {
        rotate(log);
    }
    files::append(log, text)
}

/// Renames `NAME.3` to `NAME.4` and so on, down to `NAME` itself. Any of them may be missing.
fn rotate(log: &Path) {
    let numbered = |number: u32| log.with_added_extension(number.to_string());
    for number in (1..OLD_LOGS_KEPT).rev() {
        let _ = std::fs::rename(numbered(number), numbered(number + 1));
    }
    let _ = std::fs::rename(log, numbered(1));
}
