//! What a job is doing at this moment.

use chrono::Utc;
use ralph::policy::job::OpenCall;
use ralph::policy::run::Row;
use ralph::policy::state::State;
use ralph::policy::wait::Wait;
use ralph::policy::{Time, between};
use ralph::project::settings::Settings;
use ralph::text::{self, span};
use ralph::worker::Live;

use super::Line;
use crate::view::{proof, words};

/// The most bytes that are shown of one line of a worker's live output.
const MAX_LIVE_LINE: usize = 2000;

/// Says what the running job of `row` is doing, and for how long it has been.
pub fn doing(row: &Row, state: &State) -> Line {
    let now = Utc::now();
    let job = state.jobs.get(&row.id);
    if let Some(call) = job.and_then(|job| job.call.as_ref()) {
        return calling(call, now);
    }
    if let Some(trial) = row.trial {
        let elapsed = span(between(row.since, now));
        return Line::caution("Trial", format!("{elapsed}  {}", proof::trial(trial)));
    }
    if let Some(command) = &row.checking {
        let elapsed = span(between(row.since, now));
        return Line::good("Checking", format!("{elapsed}  {command}"));
    }
    if state.run.paused {
        return paused();
    }
    match &row.waiting {
        Some(wait) => waiting(wait, now),
        None => Line::good("Working", ""),
    }
}

/// Says that the run is paused.
pub fn paused() -> Line {
    Line::caution("Paused", "`ralph resume` carries on")
}

fn calling(call: &OpenCall, now: Time) -> Line {
    let label = match call.start.phase {
        Some(phase) => words::phase_label(phase).to_owned(),
        None => format!("Loop {}", call.start.number),
    };
    let activity = &call.activity;
    let action = match activity.running.first().or(activity.latest.as_ref()) {
        Some(tool) => tool.describe(),
        None => "thinking".into(),
    };
    let elapsed = span(between(call.began, now));
    Line::good(label, format!("{elapsed}  {action}"))
}

/// Says for how much longer a wait lasts, and why.
pub fn waiting(wait: &Wait, now: Time) -> Line {
    let left = span(between(now, wait.until));
    let until = words::clock(wait.until);
    let reason = words::wait_reason(wait.reason);
    Line::caution("Waiting", format!("{left} more, until {until}: {reason}"))
}

/// Formats what a worker has just said or done as whole lines that are safe for a terminal.
/// Returns `None` if the settings hide it.
pub fn live_text(live: &Live, settings: &Settings) -> Option<String> {
    let shown = match live {
        Live::Text(text) => text.trim_end().to_owned(),
        Live::Reasoning(text) if settings.verbose => format!("(thinking) {}", text.trim_end()),
        Live::Reasoning(_) | Live::Quota(_) => return None,
        Live::Tool { name, detail } if settings.show_tool_args => format!("[{name}] {detail}"),
        Live::Tool { name, .. } => format!("[{name}]"),
    };
    let lines = text::plain(&shown)
        .lines()
        .map(|line| text::head(line, MAX_LIVE_LINE) + "\n")
        .collect();
    Some(lines)
}
