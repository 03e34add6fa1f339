//! A job's breaker, as `ralph --circuit-status` and the overview give it.

use std::time::Duration;

use ralph::policy::breaker::Breaker;
use ralph::policy::job::JobState;
use serde_json::json;

use crate::view::lines::Line;
use crate::view::{console, words};

/// Says which state the breaker is in, why, and what would lift it.
pub fn state_line(job: &JobState, cooldown: Duration) -> Line {
    let breaker = job.tally.breaker();
    let with_reason = format!("{}: {}", breaker.name(), words::breaker_reason(&job.tally));
    match breaker {
        Breaker::Closed => Line::good("Breaker", breaker.name()),
        Breaker::HalfOpen => Line::caution("Breaker", with_reason),
        Breaker::Open => Line::bad("Breaker", with_reason).with(remedy(job, cooldown)),
    }
}

fn remedy(job: &JobState, cooldown: Duration) -> Option<String> {
    let cooled_at = words::clock(job.opened?.at + cooldown);
    Some(format!(
        "a change to the project, `ralph --reset-circuit` or a start after {cooled_at} lifts it"
    ))
}

/// Prints the breaker's state, and each count beside its threshold.
pub fn print(job: &JobState, current_loop: u64, cooldown: Duration) {
    let tally = &job.tally;
    let idle = format!(
        "{} of {} loops since progress; the last was in loop {}, and the current loop is {}",
        tally.idle, tally.thresholds.idle, job.last_progress_loop, current_loop
    );
    let repeats = format!(
        "{} of {} loops with the same errors",
        tally.repeats, tally.thresholds.repeats
    );
    console::show(&state_line(job, cooldown));
    console::say("Idle", idle);
    console::show(&Line::good("Repeats", repeats).with(&job.errors.examples));
    console::say("Opens", format!("{} in total", job.opens));
}

/// Prints the breaker's state and its counts as JSON.
pub fn print_json(job: &JobState, current_loop: u64) {
    let tally = &job.tally;
    console::json(&json!({
        "state": tally.breaker(),
        "reason": words::breaker_reason(tally),
        "idle": tally.idle,
        "repeats": tally.repeats,
        "last_progress_loop": job.last_progress_loop,
        "current_loop": current_loop,
        "total_opens": job.opens,
    }));
}
