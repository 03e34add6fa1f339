//! The files beside the prompt that users and their scripts read, such as `status.json`.
//!
//! All of them derive from the journal, and Ralph decides nothing by them. So a file that cannot
//! be written stops nothing, and its error is ignored: the next event writes it again.

mod logs;
mod progress;
mod session;

use std::path::{Path, PathBuf};

use anyhow::Result;
use ralph::files;
use ralph::policy::Time;
use ralph::policy::event::{Event, Record};
use ralph::policy::state::State;
use ralph::project::Project;
use serde::Serialize;
use serde_json::{Value, json};

use self::progress::CallResult;
use crate::view::state::{has_started, has_tasks};
use crate::view::status::{RunLock, Status};
use crate::view::words;

/// The file with one line of JSON for each call.
pub const METRICS: &str = "logs/metrics.jsonl";
pub const STATUS: &str = "status.json";
/// The most bytes that are read of an existing `status.json`.
const MAX_STATUS_BYTES: u64 = 1 << 20;

/// Writes a project's view files.
#[derive(Clone, Debug)]
pub struct Views {
    /// The folder that holds the prompt.
    pub folder: PathBuf,
}

impl Views {
    /// Returns the views of a project.
    pub fn of(project: &Project) -> Self {
        Self {
            folder: project.layout.own(""),
        }
    }

    /// Brings every file up to date with an event. `state` includes that event.
    pub fn update(&self, record: &Record, state: &State) {
        let folder = &self.folder;
        let _ = logs::write_event(folder, record, state);
        match &record.event {
            // These change nothing that the status shows, or the next event follows at once.
            Event::HooksHeard { .. }
            | Event::ToolEnded { .. }
            | Event::LoopJudged(_)
            | Event::FactsObserved(_)
            | Event::TaskTaken
            | Event::HookStarted { .. }
            | Event::HookEnded { .. }
            | Event::MergeStarted
            | Event::BaseTakenIn { .. }
            | Event::CommitStarted
            | Event::LandingStarted(_)
            | Event::LeftInPlace => return,
            // Tool calls are too frequent to write the status for each.
            Event::ToolStarted(_) => return self.progress(state),
            Event::CallStarted(_) => {
                // The live log holds one call. It is emptied in place, for a `tail -f` that follows
                // it.
                let log = files::appending(&self.live_log(state, &record.job));
                let _ = log.map(|log| log.set_len(0));
                self.progress(state);
            }
            Event::LoopEnded(ended) => {
                let result = CallResult::Loop;
                let _ = progress::write_call_end(folder, record.at, state, &ended.call, result);
                let _ = session::write(folder, state);
            }
            Event::Answered { call, .. } => {
                let _ =
                    progress::write_call_end(folder, record.at, state, call, CallResult::Answer);
            }
            Event::CallFailed { call, .. } => {
                let _ =
                    progress::write_call_end(folder, record.at, state, call, CallResult::Failure);
            }
            Event::SessionEnded { .. } | Event::Adopted { .. } | Event::JobEnded(_) => {
                let _ = session::write(folder, state);
            }
            _ => {}
        }
        self.status(state, RunLock::Held);
    }

    /// Brings the files up to date with an order that was given while no run is under way.
    pub fn update_unattended(&self, record: &Record, state: &State) {
        self.update(record, state);
        self.status(state, RunLock::Free);
    }

    /// Adds to a job's live log what its worker has just said or done.
    pub fn live(&self, job: &str, text: &str, state: &State) {
        let _ = files::append(&self.live_log(state, job), text);
    }

    /// Writes `progress.json`, if a call is under way.
    pub fn progress(&self, state: &State) {
        let _ = progress::write_running_call(&self.folder, state);
    }

    /// Writes `status.json`, unless the project has a file of its own by that name.
    pub fn status(&self, state: &State, lock: RunLock) {
        let path = self.folder.join(STATUS);
        if has_started(state) && !is_foreign_status(&path) {
            let _ = write_json(&path, &Status::of(state, lock));
        }
    }

    /// Writes `status.json` while no run is under way: it may be missing, damaged or a dead run's.
    pub fn restore(&self, state: &State) {
        if self.folder.is_dir() {
            self.status(state, RunLock::Free);
        }
    }

    /// Returns the file to which a job's text and tool calls go as they come.
    pub fn live_log(&self, state: &State, job: &str) -> PathBuf {
        if has_tasks(state) {
            logs::task_log(&self.folder, job, "-live")
        } else {
            self.folder.join("live.log")
        }
    }
}

/// Returns whether a file holds JSON that is not Ralph's. An empty or broken file is Ralph's.
fn is_foreign_status(path: &Path) -> bool {
    let content = files::tail(path, MAX_STATUS_BYTES);
    match serde_json::from_str::<Value>(&content) {
        Ok(value) => value != json!({}) && value.get("loop_count").is_none(),
        Err(_) => false,
    }
}

/// Replaces a file at once, so that no reader sees half of it.
fn write_json(path: &Path, content: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(content)?;
    files::publish(path, json + "\n")
}

/// Formats a time as the bash tool's logs have it, such as `2026-03-01 14:02:00`.
fn log_time(at: Time) -> String {
    words::local_time(at, "%Y-%m-%d %H:%M:%S")
}
