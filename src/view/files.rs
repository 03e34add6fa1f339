//! The files that users and their scripts read. All derive from the journal, and none is ever read back, so a view
//! that cannot be written stops nothing: the next event writes it again.

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{Local, Utc};
use serde::Serialize;
use serde_json::json;

use super::lines::{self, Line, Tone};
use super::status::{Status, iso};
use ralph::policy::event::{Event, Mode, Record};
use ralph::policy::state::State;
use ralph::policy::{Time, between};
use ralph::{files, text};

const LOG_SIZE: u64 = 10 << 20;
const OLD_LOGS: u32 = 4;

#[derive(Clone, Debug)]
pub struct Views {
    /// Beside the prompt.
    pub folder: PathBuf,
}

fn local(at: Time) -> String {
    at.with_timezone(&Local)
        .format("%Y-%m-%d %H:%M:%S")
        .to_string()
}

impl Views {
    pub fn task_log(&self, job: &str, suffix: &str) -> PathBuf {
        self.folder
            .join(format!("logs/task-{}{suffix}.log", text::slug(job)))
    }

    /// Where a job's text and tool calls go as they come.
    pub fn live_log(&self, state: &State, job: &str) -> PathBuf {
        if state.run.start.mode.has_tasks() {
            self.task_log(job, "-live")
        } else {
            self.folder.join("live.log")
        }
    }

    pub fn update(&self, record: &Record, state: &State) {
        let _ = self.log(record, state);
        let _ = match &record.event {
            Event::HooksHeard { .. } | Event::ToolEnded { .. } | Event::LoopJudged { .. } => return,
            Event::CallStarted(_) | Event::ToolStarted(_) => self.progress(state),
            Event::LoopEnded(ended) => self
                .after_call(record, state, ended.call.seconds, true)
                .and(self.session(state)),
            Event::Answered { call, .. } => self.after_call(record, state, call.seconds, true),
            Event::CallFailed { call, .. } => self.after_call(record, state, call.seconds, false),
            Event::SessionEnded { .. } | Event::Adopted { .. } | Event::JobEnded(_) => {
                self.session(state)
            }
            _ => Ok(()),
        };
        if !matches!(record.event, Event::ToolStarted(_)) {
            self.status(state, state.run.is_open());
        }
    }

    /// For a project that no run holds: `status.json` may be missing, damaged, or a dead run's.
    pub fn restore(&self, state: &State) {
        if self.folder.is_dir() {
            self.status(state, false);
        }
    }

    pub fn status(&self, state: &State, alive: bool) {
        // A project may have a status.json of its own. An empty or broken one is taken for Ralph's.
        let theirs = serde_json::from_str::<serde_json::Value>(&files::tail(
            &self.folder.join("status.json"),
            1 << 20,
        ));
        if state.run.id > 0
            && !theirs.is_ok_and(|theirs| theirs.get("loop_count").is_none() && theirs != json!({}))
        {
            let _ = self.publish("status.json", &Status::of(state, alive, &[], Utc::now()));
        }
    }

    pub fn progress(&self, state: &State) -> Result<()> {
        let Some(call) = state.focus().1.and_then(|job| job.call.as_ref()) else {
            return Ok(());
        };
        let (now, tool) = (
            Utc::now(),
            call.activity
                .latest
                .as_ref()
                .map(|tool| tool.describe())
                .unwrap_or_default(),
        );
        let elapsed = between(call.began, now).as_secs();
        let indicator = ["⠋", "⠙", "⠹", "⠸"][(elapsed / 10 % 4) as usize];
        let progress = json!({ "status": "executing", "indicator": indicator, "elapsed_seconds": elapsed, "last_output": text::line(&tool, 77), "timestamp": local(now) });
        self.publish("progress.json", &progress)
    }

    fn after_call(
        &self,
        record: &Record,
        state: &State,
        seconds: f64,
        success: bool,
    ) -> Result<()> {
        let number =
            state.run.spent.loops + u64::from(!matches!(record.event, Event::LoopEnded(_)));
        let line = format!(
            r#"{{"timestamp":"{}","loop":{number},"duration":{},"success":{success},"calls":1}}"#,
            iso(record.at),
            seconds as u64
        );
        append_rotating(&self.folder.join("logs/metrics.jsonl"), &(line + "\n"))?;
        self.publish(
            "progress.json",
            &json!({ "status": if success { "completed" } else { "failed" }, "timestamp": local(record.at) }),
        )
    }

    fn session(&self, state: &State) -> Result<()> {
        let session = state.focus().1.and_then(|job| job.session.as_ref());
        match session {
            Some(session) => self.publish(
                ".claude_session_id",
                &json!({ "session_id": session.id, "timestamp": iso(state.at) }),
            )?,
            None => drop(std::fs::remove_file(self.folder.join(".claude_session_id"))),
        }
        let reset = state.sessions.back();
        let current = json!({
            "session_id": session.map(|session| format!("ralph-{}-{}", session.began.timestamp(), text::digest(&session.id) % 32768)).unwrap_or_default(),
            "created_at": session.map(|session| iso(session.began)).unwrap_or_default(),
            "last_used": session.map(|_| iso(state.at)).unwrap_or_default(),
            "reset_at": reset.map(|reset| iso(reset.at)).unwrap_or_default(),
            "reset_reason": reset.map(|reset| reset.reason.as_str()).unwrap_or_default(),
        });
        let history = state.sessions.iter().map(|change| {
            json!({ "timestamp": iso(change.at), "from_state": "active", "to_state": "reset", "reason": change.reason, "loop_number": change.loop_number })
        });
        self.publish(".ralph_session", &current)?;
        self.publish(".ralph_session_history", &history.collect::<Vec<_>>())
    }

    fn log(&self, record: &Record, state: &State) -> Result<()> {
        let Some(Line {
            tone,
            label,
            text,
            details,
        }) = lines::describe(record)
        else {
            return Ok(());
        };
        let level = match (tone, &record.event) {
            (_, Event::LoopEnded(_)) => "LOOP",
            (Tone::Good, Event::RunEnded(_)) => "SUCCESS",
            (Tone::Good, _) => "INFO",
            (Tone::Caution, _) => "WARN",
            (Tone::Bad, _) => "ERROR",
            (Tone::Detail, _) => "DEBUG",
        };
        let mode = state.run.start.mode;
        let is_task = mode.has_tasks() && !record.job.is_empty();
        let task = if is_task {
            format!("[{}] ", text::line(&record.job, 80))
        } else {
            String::new()
        };
        let entry = |text: String| format!("[{}] [{level}] {task}{text}\n", local(record.at));
        let entries: String = [format!("{label}: {text}")]
            .into_iter()
            .chain(details)
            .map(entry)
            .collect();
        let queue_log = (mode == Mode::Queue && tone != Tone::Detail)
            .then(|| self.folder.join("ralph-loop.log"));
        let logs = [
            Some(self.folder.join("logs/ralph.log")),
            queue_log,
            is_task.then(|| self.task_log(&record.job, "")),
        ];
        logs.iter()
            .flatten()
            .try_for_each(|log| append_rotating(log, &entries))
    }

    fn publish(&self, name: &str, content: &impl Serialize) -> Result<()> {
        files::publish(
            &self.folder.join(name),
            serde_json::to_string_pretty(content)? + "\n",
        )
    }
}

fn append_rotating(log: &Path, text: &str) -> Result<()> {
    if log.metadata().is_ok_and(|meta| meta.len() >= LOG_SIZE) {
        let numbered = |n: u32| {
            if n == 0 {
                log.to_owned()
            } else {
                log.with_added_extension(n.to_string())
            }
        };
        (0..OLD_LOGS)
            .rev()
            .for_each(|n| drop(std::fs::rename(numbered(n), numbered(n + 1))));
    }
    files::append(log, text)
}
