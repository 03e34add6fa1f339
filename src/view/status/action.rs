//! The keys `last_action` and `status`, in the bash tool's words where it has some.

use ralph::policy::outcome::{Ending, Outcome, Reason};
use ralph::policy::state::State;
use ralph::policy::wait::WaitKind;
use serde::Serialize;

use super::RunLock;
use crate::view::state::{ending, has_started};

/// What the run did last, and the state that this leaves it in.
#[derive(Debug, Serialize)]
pub(super) struct Action {
    last_action: &'static str,
    status: &'static str,
}

impl Action {
    pub(super) fn of(state: &State, lock: RunLock) -> Self {
        if let Some(ending) = ending(state) {
            return Self::of_ending(ending);
        }
        if !has_started(state) {
            return Self::new("none", "not_started");
        }
        match lock {
            RunLock::Held => Self::of_living_run(state),
            RunLock::Free => Self::new("died", "stopped"),
        }
    }

    fn of_ending(ending: &Ending) -> Self {
        match ending.outcome {
            Outcome::Verified(_) | Outcome::Unverified => Self::new("graceful_exit", "completed"),
            Outcome::Stuck if ending.reason == Reason::PermissionDenied => {
                Self::new("permission_denied", "halted")
            }
            Outcome::Stuck => Self::new("circuit_breaker_open", "halted"),
            Outcome::NeedsReview => Self::new("needs_review", "halted"),
            Outcome::Budget => Self::new("budget_reached", "stopped"),
            Outcome::Stopped => Self::new("interrupted", "stopped"),
            Outcome::Error => Self::new("failed", "error"),
        }
    }

    fn of_living_run(state: &State) -> Self {
        let run = &state.run;
        if state.jobs.values().any(|job| job.call.is_some()) {
            return Self::new("executing", "running");
        }
        if run.running().any(|row| row.checking.is_some()) {
            return Self::new("verifying", "running");
        }
        if run.paused {
            return Self::new("paused", "paused");
        }
        match run.waiting().map(|wait| wait.reason) {
            Some(WaitKind::UsageLimit | WaitKind::Quota | WaitKind::Overage) => {
                Self::new("api_limit", "paused")
            }
            Some(WaitKind::Answer) => Self::new("awaiting_answer", "paused"),
            Some(WaitKind::HourlyLimit | WaitKind::Pacing) => Self::new("rate_limit", "paused"),
            Some(WaitKind::Retry) => Self::new("failed", "error"),
            None if run.spent.loops > 0 => Self::new("completed", "success"),
            None => Self::new("starting", "running"),
        }
    }

    fn new(last_action: &'static str, status: &'static str) -> Self {
        Self {
            last_action,
            status,
        }
    }
}
