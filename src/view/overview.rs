//! The state in words, as `ralph --status` and the monitor give it.

use std::time::Duration;

use chrono::Utc;
use ralph::policy::check::Checked;
use ralph::policy::job::JobState;
use ralph::policy::run::Row;
use ralph::policy::session::Session;
use ralph::policy::state::State;
use ralph::policy::steering::{Message, Stage};
use ralph::policy::{Time, between};
use ralph::text::{count, quantity, seconds, span};

use crate::view::lines::{self, Line, Tone};
use crate::view::state::{ending, focused_job, focused_row, has_started, has_tasks};
use crate::view::status::Status;
use crate::view::{breaker, console, proof, questions, quota, tasks, words};

const SUSPECTS_SHOWN: usize = 5;
const MESSAGES_SHOWN: usize = 3;

/// Prints the overview, and a table of the tasks if there are any.
pub fn print(state: &State, status: &Status, cooldown: Duration) {
    for line in lines(state, status, cooldown) {
        console::show(&line);
    }
    if !status.tasks.is_empty() {
        console::out("");
        let rows = status.tasks.iter().map(tasks::status_cells);
        console::table(tasks::STATUS_COLUMNS, rows);
    }
}

/// Returns the overview, starting with the headline. `cooldown` is the setting of that name.
pub fn lines(state: &State, status: &Status, cooldown: Duration) -> Vec<Line> {
    let now = Utc::now();
    let no_job = JobState::default();
    let job = focused_job(state).unwrap_or(&no_job);

    let mut lines = vec![headline(state, status)];
    if status.proof.out_of_date {
        lines.push(Line::caution("Out of date", proof::OUT_OF_DATE));
    }
    lines.extend(questions::lines(state));
    lines.extend(progress(state, status, now));
    if let Some(branch) = &status.branch {
        lines.push(Line::good("Branch", branch).with(&status.worktree));
    }
    lines.push(spent(state, status));
    let quota = quota::summary(&state.run.quota, now);
    lines.extend(quota.map(|summary| Line::good("Quota", summary)));
    lines.extend(latest_check(state));
    lines.push(breaker::state_line(job, cooldown));
    lines.push(session(job, state, now));
    if !status.running {
        lines.extend(usage_limit(state, now));
    }
    for suspect in status.suspects.iter().take(SUSPECTS_SHOWN) {
        lines.push(Line::caution("Suspect", suspect));
    }
    lines.extend(messages(job, state));
    // Once its branch is merged, what the run's ending advises has been done.
    let is_merged = state.run.start.branch.is_some() && status.branch.is_none();
    if let Some(ending) = ending(state).filter(|_| !is_merged) {
        lines.push(Line::good("Next", &ending.next));
    }
    lines
}

/// Says what the run is doing, or how it ended.
pub fn headline(state: &State, status: &Status) -> Line {
    if !has_started(state) {
        return Line::new(
            Tone::Detail,
            "Not started",
            "no run yet; `ralph` starts one",
        );
    }
    if let Some(ending) = ending(state) {
        return lines::of_ending(ending);
    }
    if !status.running {
        let died_at = words::clock(state.run.alive_at);
        let text = format!("the run died at {died_at}; the same command carries it on");
        return Line::bad("Dead", text);
    }
    if let Some(row) = focused_row(state)
        && row.running
    {
        return running_job(row, state);
    }
    if state.run.paused {
        lines::paused()
    } else if let Some(wait) = &state.run.awaits_answer {
        lines::waiting(wait, Utc::now())
    } else if has_tasks(state) {
        Line::good("Running", "waiting for a task")
    } else {
        Line::good("Running", "starting")
    }
}

/// Says what a job is doing, and whether a stop or a pause is waiting for it.
fn running_job(row: &Row, state: &State) -> Line {
    let run = &state.run;
    let mut line = lines::doing(row, state);
    let has_come_to_rest = line == lines::paused();
    if run.is_stopping {
        line.text += " (stopping)";
    } else if run.paused && !has_come_to_rest {
        line.text += " (pausing)";
    }
    if run.paused || row.waiting.is_some() {
        line.tone = Tone::Caution;
    }
    line
}

fn progress(state: &State, status: &Status, now: Time) -> Option<Line> {
    let mut parts = Vec::new();
    if status.plan.total > 0 {
        let noun = if has_tasks(state) { "tasks" } else { "items" };
        parts.push(format!("{} {noun}", words::fraction(status.plan)));
    }
    if has_started(state) {
        parts.push(count(state.run.spent.loops, "loop"));
        parts.push(run_time(state, status, now));
    }
    if parts.is_empty() {
        return None;
    }
    Some(Line::good("Progress", parts.join(", ")))
}

/// Says for how long the run has been alive.
fn run_time(state: &State, status: &Status, now: Time) -> String {
    let run = &state.run;
    match &run.end {
        Some(end) => seconds(end.seconds),
        None if status.running => span(between(run.since, now)),
        None => span(between(run.since, run.alive_at)),
    }
}

fn spent(state: &State, status: &Status) -> Line {
    let run = &state.run;
    let mut cost = words::total_cost(&run.spent);
    if let Some(cap) = run.start.caps.max_cost {
        cost += &format!(" of {}", words::dollars(cap));
    }
    let tokens = quantity(run.spent.tokens);
    let calls = status.calls_made_this_hour;
    let max_calls = status.max_calls_per_hour;
    let text = format!("{cost}, {tokens} tokens; {calls} of {max_calls} calls this hour");
    Line::good("Spent", text)
}

fn latest_check(state: &State) -> Option<Line> {
    let check = focused_row(state)?.check.as_ref()?;
    let tone = match check.result {
        Checked::Passed => Tone::Good,
        _ => Tone::Caution,
    };
    Some(Line::new(tone, "Check", words::check_verdict(check)))
}

fn session(job: &JobState, state: &State, now: Time) -> Line {
    let session = match &job.session {
        Some(session) => age_and_context(session, now),
        None => "none".into(),
    };
    let handovers = count(state.run.handovers, "hand-over");
    Line::good("Session", format!("{session}; {handovers}"))
}

fn age_and_context(session: &Session, now: Time) -> String {
    let age = span(between(session.began, now));
    let used = quantity(session.context.tokens);
    match session.context.window {
        Some(window) => format!("{age} old, context {used} of {}", quantity(window)),
        None => format!("{age} old, context {used}"),
    }
}

/// Warns of a usage limit that the next start would have to wait out.
fn usage_limit(state: &State, now: Time) -> Option<Line> {
    let wait = state
        .accounts
        .values()
        .filter_map(|account| account.limit)
        .find(|wait| wait.until > now)?;
    let reason = words::wait_reason(wait.reason);
    let until = words::clock(wait.until);
    let text =
        format!("{reason}; a start waits until {until}, unless `ralph --reset-circuit` lifts it");
    Some(Line::caution("Limit", text))
}

/// Lists the messages that wait, and then the latest one that was delivered.
fn messages(job: &JobState, state: &State) -> Vec<Line> {
    let mut lines = Vec::new();
    for message in state.undelivered() {
        lines.push(message_line("waiting", message));
    }
    let is_delivered = |message: &&Message| matches!(message.stage, Stage::Sent | Stage::Delivered);
    if let Some(message) = job.inbox.all().iter().rfind(is_delivered) {
        lines.push(message_line("delivered", message));
    }
    lines.truncate(MESSAGES_SHOWN);
    lines
}

fn message_line(stage: &str, message: &Message) -> Line {
    let text = words::excerpt(&message.text);
    Line::good("Message", format!("{stage}: {text}"))
}
