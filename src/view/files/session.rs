//! The bash tool's files about the worker's session.

use std::path::Path;

use anyhow::Result;
use ralph::policy::session::Session;
use ralph::policy::state::{SessionChange, State};
use ralph::text;
use serde::Serialize;
use serde_json::{Value, json};

use super::write_json;
use crate::view::state::focused_job;
use crate::view::words::iso;

const WORKER_SESSION: &str = ".claude_session_id";
const SESSION: &str = ".ralph_session";
const HISTORY: &str = ".ralph_session_history";
/// The bash tool's session ids end in bash's `$RANDOM`, which is below this.
const BASH_RANDOM_LIMIT: u64 = 32768;

/// The content of `.ralph_session`. A value that does not apply is an empty string.
#[derive(Default, Serialize)]
struct SessionFile {
    created_at: String,
    last_used: String,
    reset_at: String,
    reset_reason: String,
    session_id: String,
}

/// Writes the present session, and the history of those that ended.
pub(super) fn write(folder: &Path, state: &State) -> Result<()> {
    let session = focused_job(state).and_then(|job| job.session.as_ref());
    let worker_file = folder.join(WORKER_SESSION);
    if let Some(session) = session {
        let content = json!({ "session_id": session.id, "timestamp": iso(state.at) });
        write_json(&worker_file, &content)?;
    } else {
        let _ = std::fs::remove_file(worker_file);
    }

    write_json(&folder.join(SESSION), &session_file(session, state))?;
    let history: Vec<Value> = state.sessions.iter().map(history_entry).collect();
    write_json(&folder.join(HISTORY), &history)
}

fn session_file(session: Option<&Session>, state: &State) -> SessionFile {
    let mut file = SessionFile::default();
    if let Some(session) = session {
        let suffix = text::digest(&session.id) % BASH_RANDOM_LIMIT;
        file.session_id = format!("ralph-{}-{suffix}", session.began.timestamp());
        file.created_at = iso(session.began);
        file.last_used = iso(state.at);
    }
    if let Some(reset) = state.sessions.back() {
        file.reset_at = iso(reset.at);
        file.reset_reason = reset.reason.name().to_owned();
    }
    file
}

fn history_entry(change: &SessionChange) -> Value {
    json!({
        "timestamp": iso(change.at),
        "from_state": "active",
        "to_state": "reset",
        "reason": change.reason,
        "loop_number": change.loop_number,
    })
}
