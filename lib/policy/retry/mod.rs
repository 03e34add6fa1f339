//! Decides what to do after a failed call.

#[cfg(test)]
mod tests;

use chrono::{TimeDelta, TimeZone};
use serde::{Deserialize, Serialize};

use super::failure::{Failure, Kind};
use super::wait::{Wait, WaitKind};
use super::{Time, reset};

/// The longest wait before the first retry. It doubles with each further failure.
const FIRST_BACKOFF: TimeDelta = TimeDelta::seconds(2);
/// The longest wait before any retry.
const LONGEST_BACKOFF: TimeDelta = TimeDelta::minutes(5);
/// How long a passing fault is retried.
const TRANSIENT_RETRY_PERIOD: TimeDelta = TimeDelta::hours(6);
/// How many calls in a row may fail for an unknown reason.
const MAX_ATTEMPTS: u32 = 3;

/// How long after a limit's reset time the next call is made, in case the clocks differ.
pub(super) const RESET_MARGIN: TimeDelta = TimeDelta::seconds(5);
/// The wait when a limit still holds after its reset time.
const WAIT_AFTER_RESET_TIME: TimeDelta = TimeDelta::minutes(5);
/// The wait when no reset time is known.
pub(crate) const WAIT_WITHOUT_RESET_TIME: TimeDelta = TimeDelta::minutes(15);
/// How long ago a stated time of day may be, and still mean today.
const LATENESS: TimeDelta = TimeDelta::minutes(15);
/// The same, once a limit has been waited out and still holds.
const LATENESS_AFTER_WAITING: TimeDelta = TimeDelta::hours(2);
/// No limit lasts this long. A date that is so far ahead has in fact just passed.
const LONGEST_LIMIT: TimeDelta = TimeDelta::days(360);

/// The failed calls since the last loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Streak {
    /// The number of passing faults.
    transient: u32,
    /// When the first of them happened.
    transient_since: Option<Time>,
    /// The number of failures that count towards giving up.
    others: u32,
    /// Whether a usage limit was met.
    limited: bool,
}

impl Streak {
    /// Adds a failed call. A usage limit shows that the service answers, so the counts start again.
    pub fn record(&mut self, kind: Kind, now: Time) {
        match kind {
            Kind::UsageLimit => {
                *self = Self::default();
                self.limited = true;
            }
            Kind::Transient => {
                self.transient += 1;
                self.transient_since.get_or_insert(now);
            }
            Kind::Auth | Kind::BadLaunch | Kind::Unknown => self.others += 1,
            Kind::SessionUnusable | Kind::SpendLimit => {}
        }
    }
}

/// What to do about a failed call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Remedy {
    /// Try again after this wait.
    Wait(Wait),
    /// Try again at once, in a new session.
    DropSession,
    /// Try again at once, and use the fallback model until then.
    Fallback { until: Time },
    /// Make no further call.
    GiveUp,
}

/// The circumstances of a failed call.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub now: Time,
    /// The call resumed a session.
    pub resumed: bool,
    /// A fallback model is set, and this call did not use it.
    pub can_fall_back: bool,
    /// A random number from 0 to 1, which keeps jobs from all retrying at the same moment.
    pub jitter: f64,
}

/// Decides what to do about `failure`. `streak` holds the failures before it.
pub fn remedy(
    failure: &Failure,
    streak: Streak,
    attempt: Attempt,
    local: &impl TimeZone,
) -> Remedy {
    let now = attempt.now;
    if failure.one_model && attempt.can_fall_back {
        let until = match failure.kind {
            Kind::Transient => now + WAIT_WITHOUT_RESET_TIME,
            _ => end_of_limit(failure, streak, now, local),
        };
        return Remedy::Fallback { until };
    }
    match failure.kind {
        Kind::UsageLimit => Remedy::Wait(Wait {
            until: end_of_limit(failure, streak, now, local),
            reason: WaitKind::UsageLimit,
        }),
        Kind::Transient => remedy_for_passing_fault(streak, attempt),
        Kind::Unknown => remedy_for_unknown_fault(streak, attempt),
        Kind::SessionUnusable if attempt.resumed => Remedy::DropSession,
        // The CLI may renew an expired login when it next starts.
        Kind::Auth if streak.others == 0 && says_expired(failure) => back_off(0, attempt),
        Kind::SessionUnusable | Kind::Auth | Kind::SpendLimit | Kind::BadLaunch => Remedy::GiveUp,
    }
}

fn remedy_for_passing_fault(streak: Streak, attempt: Attempt) -> Remedy {
    let since = streak.transient_since.unwrap_or(attempt.now);
    if attempt.now - since < TRANSIENT_RETRY_PERIOD {
        back_off(streak.transient, attempt)
    } else {
        Remedy::GiveUp
    }
}

fn remedy_for_unknown_fault(streak: Streak, attempt: Attempt) -> Remedy {
    let attempts_left = MAX_ATTEMPTS.saturating_sub(streak.others + 1);
    match attempts_left {
        0 => Remedy::GiveUp,
        // The session may be the cause, so the last attempt does without it.
        1 if attempt.resumed => Remedy::DropSession,
        _ => back_off(streak.others, attempt),
    }
}

fn says_expired(failure: &Failure) -> bool {
    failure.text.to_lowercase().contains("expired")
}

/// Waits for between half and all of a time that doubles with each earlier failure.
fn back_off(earlier_failures: u32, attempt: Attempt) -> Remedy {
    let growth = 2_i64.saturating_pow(earlier_failures);
    let doubled_ms = FIRST_BACKOFF.num_milliseconds().saturating_mul(growth);
    let longest_ms = doubled_ms.min(LONGEST_BACKOFF.num_milliseconds());
    let share = 0.5 + attempt.jitter / 2.0;
    let delay = TimeDelta::milliseconds((longest_ms as f64 * share) as i64);
    Remedy::Wait(Wait {
        until: attempt.now + delay,
        reason: WaitKind::Retry,
    })
}

/// Returns when to call again after meeting a limit.
fn end_of_limit(failure: &Failure, streak: Streak, now: Time, local: &impl TimeZone) -> Time {
    let stated = reset_time_in(&failure.text, streak, now, local);
    let Some(reset) = failure.resets.or(stated) else {
        return now + WAIT_WITHOUT_RESET_TIME;
    };
    let was_waited_out = streak.limited && reset <= now;
    if was_waited_out || reset + RESET_MARGIN <= now {
        now + WAIT_AFTER_RESET_TIME
    } else {
        reset + RESET_MARGIN
    }
}

/// Reads a reset time that may be in the past: "resets 3pm", seen at 3:02pm, is not tomorrow's.
fn reset_time_in(text: &str, streak: Streak, now: Time, local: &impl TimeZone) -> Option<Time> {
    let earliest = if reset::is_relative(text) {
        now
    } else if streak.limited {
        now - LATENESS_AFTER_WAITING
    } else {
        now - LATENESS
    };
    let stated = reset::stated(text, earliest, local)?;
    if stated - now > LONGEST_LIMIT {
        return Some(now - LATENESS);
    }
    Some(stated)
}
