//! Whether the next call may start. Every call that Ralph makes is admitted here.
//!
//! This is also where the jobs of a run share its calls an hour and its dollars. The driver records
//! a call's start before it lets any other job run, so two jobs never get the same share.

#[cfg(test)]
mod tests;

use std::time::Duration;

use chrono::TimeDelta;

use super::Time;
use super::budget::{self, Cap, Caps};
use super::conclusion::{Conclusion, Halt};
use super::job::JobState;
use super::rules::Rules;
use super::state::State;
use super::wait::{Wait, WaitKind};

/// Providers throttle a burst of starts, so jobs that set out together call this far apart.
const STAGGER: TimeDelta = TimeDelta::milliseconds(200);
/// With fewer dollars free than this, a job waits for what the running calls leave over.
const SMALLEST_SHARE: f64 = 0.01;
/// The CLIs take a budget to this precision.
const MICRODOLLAR: f64 = 1e-6;
/// Dollars are kept back for an idle lane until less than this part of the cap is free.
const RESERVE_UNTIL: f64 = 0.25;

/// What a call is for. Only a loop counts against `max_loops`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Loop,
    Question,
}

#[derive(Clone, Debug)]
pub(super) enum Admission {
    /// The call may start, and may spend this many dollars.
    Go {
        allowance: Option<f64>,
    },
    /// The job waits, and the user is told.
    Wait(Wait),
    /// The job gives way for a moment, or while the run is paused.
    Hold(Option<Time>),
    End(Conclusion),
}

pub(super) fn admit(
    state: &State,
    job: &JobState,
    rules: &Rules,
    purpose: Purpose,
    now: Time,
) -> Admission {
    if let Some(halt) = halt(state, purpose, now) {
        return Admission::End(Conclusion::Halt(halt));
    }
    if let Some(cap) = own_cap_reached(job, rules) {
        return Admission::End(Conclusion::OwnCapReached(cap));
    }
    if state.run.paused {
        return Admission::Hold(None);
    }
    let wait = longest_wait(state, job, rules, now);
    if let Some(halt) = too_late(state, rules, wait, now) {
        return Admission::End(Conclusion::Halt(halt));
    }
    if let Some(wait) = wait {
        return Admission::Wait(wait);
    }
    let staggered_start = state.run.last_call_at + STAGGER;
    if !job.sitting.has_called && now < staggered_start && is_any_job_calling(state) {
        return Admission::Hold(Some(staggered_start));
    }
    share_out_dollars(state, job, rules)
}

/// Returns what keeps the run from making any further call, if anything does.
pub(super) fn halt(state: &State, purpose: Purpose, now: Time) -> Option<Halt> {
    let run = &state.run;
    if let Some(ending) = &run.halt {
        return Some(Halt::TakenOver(ending.clone()));
    }
    if run.is_stopping {
        return Some(Halt::Stopped);
    }
    let mut caps: Caps = run.start.caps;
    let mut spent = run.spent;
    match purpose {
        Purpose::Loop => {
            let under_way = running_jobs(state).filter_map(JobState::loop_under_way);
            spent.loops += under_way.count() as u64;
        }
        Purpose::Question => caps.max_loops = None,
    }
    let reached = caps.reached_by(&spent).or(caps.reached_at(run.since, now));
    reached.map(Halt::CapReached)
}

fn running_jobs(state: &State) -> impl Iterator<Item = &JobState> {
    let rows = state.run.running();
    rows.filter_map(|row| state.jobs.get(&row.id))
}

fn is_any_job_calling(state: &State) -> bool {
    running_jobs(state).any(|job| job.call.is_some())
}

fn own_cap_reached(job: &JobState, rules: &Rules) -> Option<Cap> {
    if let Some(cap) = rules.caps.reached_by(&job.spent) {
        return Some(cap);
    }
    let most = rules.max_busy_time?;
    let is_used_up = Duration::from_secs_f64(job.busy_seconds) >= most;
    is_used_up.then_some(Cap::TaskTime(most))
}

/// Returns what would forbid the call once its `wait` is over, so that waiting is of no use.
fn too_late(state: &State, rules: &Rules, wait: Option<Wait>, now: Time) -> Option<Halt> {
    let run = &state.run;
    if let Some(wait) = wait
        && let Some(cap) = run.start.caps.reached_at(run.since, wait.until)
    {
        return Some(Halt::WaitOutlasts(wait, cap));
    }
    let at = wait.map_or(now, |wait| wait.until);
    let spoiled = run.start.quota.spoiled_by_a_request(&run.quota.latest, at);
    // A run that slept through that time would wake up to use the very window that is kept.
    let slept_through = run
        .start
        .quota
        .fresh_by
        .filter(|time| now < *time && *time <= at);
    spoiled
        .or(slept_through)
        .filter(|_| rules.has_quota)
        .map(Halt::WindowWouldLast)
}

/// Returns the wait that ends last: for the account's quota or its limit, the job's backoff or the
/// hourly limit.
fn longest_wait(state: &State, job: &JobState, rules: &Rules, now: Time) -> Option<Wait> {
    let account = state.accounts.get(&rules.worker);
    let usage_limit = account.and_then(|account| account.limit);
    let hour_is_full_until = state.log.blocked_until(now, state.run.start.rate);
    let hourly_limit = hour_is_full_until.map(|until| Wait {
        until,
        reason: WaitKind::HourlyLimit,
    });
    let mut waits = Vec::new();
    if rules.has_quota {
        waits = state.run.start.quota.waits(&state.run.quota.latest);
    }
    waits.extend(
        [usage_limit, job.backoff, hourly_limit]
            .into_iter()
            .flatten(),
    );
    waits.retain(|wait| wait.until > now && !state.run.skips(*wait, now));
    waits.into_iter().max_by_key(|wait| wait.until)
}

/// Gives the call its share of the dollars that are neither spent nor handed to another call.
fn share_out_dollars(state: &State, job: &JobState, rules: &Rules) -> Admission {
    let own_cap = rules.caps.max_cost;
    let own_left = own_cap.map(|cap| budget::left(cap, job.spent.cost_usd));
    let Some(cap) = state.run.start.caps.max_cost else {
        return go(own_left);
    };
    // A call that a crash cut off keeps its dollars until Ralph has read what it spent.
    let calls = state.jobs.values().filter_map(|job| job.call.as_ref());
    let handed_out: f64 = calls.filter_map(|call| call.start.allowance).sum();
    let free = budget::left(cap, state.run.spent.cost_usd + handed_out);

    if free < SMALLEST_SHARE && is_any_job_calling(state) {
        return Admission::Hold(None);
    }
    if free < MICRODOLLAR {
        let reached = Cap::Cost { spent: cap, cap };
        return Admission::End(Conclusion::Halt(Halt::CapReached(reached)));
    }

    let mut takers = running_jobs(state).filter(|job| job.call.is_none()).count();
    let has_idle_lane = state.run.running().count() < rules.lanes;
    if has_idle_lane && free > cap * RESERVE_UNTIL {
        takers += 1;
    }
    let share = free / takers.max(1) as f64;
    go(Some(own_left.map_or(share, |left| left.min(share))))
}

/// Admits the call. Its allowance is rounded down, so that the shares never add up to too much.
fn go(allowance: Option<f64>) -> Admission {
    let round_down = |dollars: f64| {
        // A binary fraction can lie a hair below the amount that it stands for.
        let microdollars = (dollars * 1e6 + 1e-3).floor();
        microdollars.max(1.0) / 1e6
    };
    Admission::Go {
        allowance: allowance.map(round_down),
    }
}
