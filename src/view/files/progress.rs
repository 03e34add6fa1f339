//! The bash tool's files about calls: `progress.json` and `logs/metrics.jsonl`.

use std::path::Path;

use anyhow::Result;
use chrono::Utc;
use ralph::policy::event::CallEnd;
use ralph::policy::state::State;
use ralph::policy::tools::Tool;
use ralph::policy::{Time, between};
use ralph::text;
use serde::Serialize;
use serde_json::json;

use super::logs::append_rotating;
use super::{METRICS, log_time, write_json};
use crate::view::state::focused_call;
use crate::view::words::iso;

const PROGRESS: &str = "progress.json";
/// The frames of the bash tool's spinner.
const SPINNER: [&str; 4] = ["⠋", "⠙", "⠹", "⠸"];
const SECONDS_PER_FRAME: u64 = 10;
/// The most bytes of `last_output`.
const MAX_LAST_OUTPUT: usize = 77;

/// What a call came to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CallResult {
    Loop,
    /// A read-only call gave its answer.
    Answer,
    Failure,
}

/// One line of `metrics.jsonl`.
#[derive(Serialize)]
struct Metric {
    timestamp: String,
    #[serde(rename = "loop")]
    loop_number: u64,
    /// The call's length in whole seconds.
    duration: u64,
    success: bool,
    calls: u32,
}

/// Writes how long the running call has taken, and its latest tool call.
pub(super) fn write_running_call(folder: &Path, state: &State) -> Result<()> {
    let Some(call) = focused_call(state) else {
        return Ok(());
    };
    let now = Utc::now();
    let elapsed = between(call.began, now).as_secs();
    let frame = (elapsed / SECONDS_PER_FRAME) as usize % SPINNER.len();
    let tool = call.activity.latest.as_ref().map(Tool::describe);
    let progress = json!({
        "status": "executing",
        "indicator": SPINNER[frame],
        "elapsed_seconds": elapsed,
        "last_output": text::line(&tool.unwrap_or_default(), MAX_LAST_OUTPUT),
        "timestamp": log_time(now),
    });
    write_json(&folder.join(PROGRESS), &progress)
}

/// Adds a call that ended at `at` to the metrics, and marks it as over in `progress.json`.
pub(super) fn write_call_end(
    folder: &Path,
    at: Time,
    state: &State,
    call: &CallEnd,
    result: CallResult,
) -> Result<()> {
    // A call that is no loop is listed under the loop that is yet to end.
    let loop_number = match result {
        CallResult::Loop => state.run.spent.loops,
        CallResult::Answer | CallResult::Failure => state.run.spent.loops + 1,
    };
    let success = result != CallResult::Failure;
    let metric = Metric {
        timestamp: iso(at),
        loop_number,
        duration: call.seconds as u64,
        success,
        calls: 1,
    };
    let line = serde_json::to_string(&metric)? + "\n";
    append_rotating(&folder.join(METRICS), &line)?;

    let status = if success { "completed" } else { "failed" };
    let progress = json!({ "status": status, "timestamp": log_time(at) });
    write_json(&folder.join(PROGRESS), &progress)
}
