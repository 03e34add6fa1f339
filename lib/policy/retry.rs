//! What to do after a failed call.

use chrono::{TimeDelta, TimeZone};
use serde::{Deserialize, Serialize};

use super::admission::{Wait, WaitKind};
use super::failure::{Failure, Kind};
use super::{Time, reset};

const MARGIN: TimeDelta = TimeDelta::seconds(5);
const PROBE: TimeDelta = TimeDelta::minutes(5);
const BLIND_PROBE: TimeDelta = TimeDelta::minutes(15);
const LONGEST_BACKOFF_MS: f64 = 300_000.0;
const PATIENCE: TimeDelta = TimeDelta::hours(6);
const ATTEMPTS: u32 = 3;

/// The failed calls since the last loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Streak {
    transient: u32,
    transient_since: Option<Time>,
    others: u32,
    limited: bool,
}

impl Streak {
    pub fn record(&mut self, kind: Kind, now: Time) {
        match kind {
            Kind::UsageLimit => {
                *self = Self {
                    limited: true,
                    ..Self::default()
                }
            }
            Kind::Transient => {
                self.transient += 1;
                self.transient_since.get_or_insert(now);
            }
            Kind::SessionUnusable | Kind::SpendLimit => {}
            _ => self.others += 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Remedy {
    Wait(Wait),
    /// Try again at once, in a new session.
    DropSession,
    /// Try again at once, and use the fallback model until then.
    Fallback {
        until: Time,
    },
    GiveUp,
}

#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub now: Time,
    pub resumed: bool,
    /// A fallback model is set, and this call did not use it.
    pub can_fall_back: bool,
    /// Random, from 0 to 1.
    pub jitter: f64,
}

/// `streak` does not yet include `failure`.
pub fn remedy(
    failure: &Failure,
    streak: Streak,
    attempt: Attempt,
    local: &impl TimeZone,
) -> Remedy {
    let Attempt { now, resumed, .. } = attempt;
    let backoff = |failures: u32| {
        let ceiling = (1000.0 * 2f64.powi(failures.min(20) as i32 + 1)).min(LONGEST_BACKOFF_MS);
        let delay = TimeDelta::milliseconds((ceiling * (0.5 + attempt.jitter / 2.0)) as i64);
        Remedy::Wait(Wait {
            until: now + delay,
            reason: WaitKind::Retry,
        })
    };
    let lifts = || limit_lifts(failure, streak, now, local);
    let expired = failure.text.to_lowercase().contains("expired");
    match failure.kind {
        Kind::Transient if failure.one_model && attempt.can_fall_back => Remedy::Fallback {
            until: now + BLIND_PROBE,
        },
        _ if failure.one_model && attempt.can_fall_back => Remedy::Fallback { until: lifts() },
        Kind::UsageLimit => Remedy::Wait(Wait {
            until: lifts(),
            reason: WaitKind::UsageLimit,
        }),
        Kind::Transient
            if streak
                .transient_since
                .is_none_or(|since| now - since < PATIENCE) =>
        {
            backoff(streak.transient)
        }
        Kind::SessionUnusable if resumed => Remedy::DropSession,
        Kind::Unknown if resumed && streak.others + 2 == ATTEMPTS => Remedy::DropSession,
        Kind::Unknown if streak.others + 1 < ATTEMPTS => backoff(streak.others),
        Kind::Auth if expired && streak.others == 0 => backoff(0),
        _ => Remedy::GiveUp,
    }
}

fn limit_lifts(failure: &Failure, streak: Streak, now: Time, local: &impl TimeZone) -> Time {
    // "Resets 3pm", seen at 3:02pm, is late, not tomorrow's. After sleeping one out, give it longer.
    let late = match (reset::is_relative(&failure.text), streak.limited) {
        (true, _) => TimeDelta::zero(),
        (_, true) => TimeDelta::hours(2),
        (_, false) => TimeDelta::minutes(15),
    };
    // No limit lasts a year: such a date has just passed.
    let stated = reset::stated(&failure.text, now - late, local).map(|stated| {
        if stated - now > TimeDelta::days(360) {
            now - PROBE
        } else {
            stated
        }
    });
    match failure.resets.or(stated) {
        Some(stated) if stated + MARGIN > now && (stated > now || !streak.limited) => {
            stated + MARGIN
        }
        Some(_) => now + PROBE,
        None => now + BLIND_PROBE,
    }
}
