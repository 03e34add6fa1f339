//! Events in words. The console, the logs, the monitor's feed and the report all use these lines.

mod activity;
mod call;
mod check;
mod job;
mod line;
mod order;
mod proof;
mod run;

use ralph::policy::event::{Event, Record};
use ralph::policy::state::State;
use ralph::text;

pub use self::activity::{doing, live_text, paused, waiting};
pub use self::check::reviewed;
pub use self::line::{Line, Tone};
pub use self::order::of_order;
pub use self::run::of_ending;
use crate::view::state::has_tasks;

/// The most bytes of a task's id that stand before a line.
const MAX_TASK_ID: usize = 80;

/// Returns the line for an event, or `None` if the event is not worth one.
pub fn describe(record: &Record) -> Option<Line> {
    let line = match &record.event {
        Event::RunStarted(start) => run::started(start),
        Event::RunEnded(end) => run::ended(end),
        Event::Notice { warning, text } if *warning => Line::caution("Warning", text),
        Event::Notice { text, .. } => Line::good("Note", text),
        Event::Adopted { session, .. } => run::adopted(session.as_ref()?),
        Event::WaitStarted(wait) => run::waiting(wait, record.at),

        Event::JobStarted(start) => job::checkpoint(start.checkpoint?),
        Event::JobEnded(end) => job::ended(&record.job, end)?,
        Event::BreakerChanged { to, reason } => job::breaker_changed(*to, reason),
        Event::BreakerLifted { reason } => job::breaker_lifted(reason),
        Event::SessionEnded { reason } => job::session_ended(*reason),
        Event::TaskChanged { title, status } => job::task_changed(title, *status),
        Event::PhaseStarted { phase, .. } => Line::verbose("Phase", phase.name()),
        Event::Delegated { subtasks } => job::split(subtasks),
        Event::CommitEnded(end) => job::committed(end)?,
        Event::LandingBlocked(blockage) => job::blocked(blockage),
        Event::Pushed { branch, commit } => job::pushed(branch, commit),
        Event::PullRequest { url, draft, .. } => job::pull_request(url, *draft),
        Event::Merged { branch, commit } => job::merged(branch, commit),

        Event::CallStarted(start) => call::started(start),
        Event::ToolStarted(tool) => call::tool_started(tool),
        Event::ToolLoop {
            tool,
            repeats,
            ends_call,
        } if *ends_call => call::tool_loop_ended(tool, *repeats),
        Event::ToolLoop { tool, repeats, .. } => call::tool_loop_warned(tool, *repeats),
        Event::CallFailed {
            failure,
            remedy,
            call,
        } => call::failed(failure, remedy.as_ref(), call)?,
        Event::Answered { phase, call } => call::answered(*phase, call),
        Event::LoopEnded(ended) => call::loop_ended(ended, record.at),

        Event::CheckStarted { occasion, command } => check::started(*occasion, command),
        Event::CheckEnded(ended) => check::ended(ended)?,
        Event::TrialStarted { trial, files } => proof::started(*trial, *files),
        Event::TrialEnded(end) => proof::ended(end)?,
        Event::BreakageReviewed(excuse) => proof::reviewed(excuse),
        Event::Refused(refused) => check::refused(refused),
        Event::Reviewed(review) => check::reviewed(review),

        other => of_order(other)?,
    };
    Some(line)
}

/// Returns the same line as [`describe`], with the task's id before its text.
pub fn in_run(record: &Record, state: &State) -> Option<Line> {
    let mut line = describe(record)?;
    if let Some(prefix) = task_prefix(&record.job, state) {
        line.text.insert_str(0, &prefix);
    }
    Some(line)
}

/// Returns a prefix such as `[task-1] `, or `None` if `job` is not one of a run's tasks.
pub fn task_prefix(job: &str, state: &State) -> Option<String> {
    if job.is_empty() || !has_tasks(state) {
        return None;
    }
    Some(format!("[{}] ", text::line(job, MAX_TASK_ID)))
}
