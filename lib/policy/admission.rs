//! Whether the next call may start. Every call that Ralph makes is admitted here.

use serde::{Deserialize, Serialize};

use super::Time;
use super::budget::{Caps, Spent};
use super::limiter::{CallLog, Rate};
use super::outcome::Ending;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitKind {
    HourlyLimit,
    UsageLimit,
    Retry,
    Pacing,
}

impl WaitKind {
    pub fn describe(self) -> &'static str {
        match self {
            Self::HourlyLimit => "the hourly limit is used up",
            Self::UsageLimit => "the account's usage limit is reached",
            Self::Retry => "the last call failed",
            Self::Pacing => "calls are spread over the hour",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub until: Time,
    pub reason: WaitKind,
}

#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    pub now: Time,
    /// When the run's clock started.
    pub since: Time,
    pub stop: bool,
    pub paused: bool,
    pub caps: Caps,
    pub spent: Spent,
    pub log: &'a CallLog,
    pub rate: Rate,
    /// Waits already imposed: the account's usage limit, this job's backoff.
    pub holds: [Option<Wait>; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub enum Admission {
    Go,
    Pause,
    Wait(Wait),
    End(Ending),
}

pub fn admit(at: &Situation) -> Admission {
    if at.stop {
        return Admission::End(Ending::stopped());
    }
    if let Some(ending) = at.caps.reached(&at.spent, at.since, at.now) {
        return Admission::End(ending);
    }
    if at.paused {
        return Admission::Pause;
    }
    let hourly = at.log.blocked_until(at.now, at.rate).map(|until| Wait {
        until,
        reason: WaitKind::HourlyLimit,
    });
    let waits = at
        .holds
        .into_iter()
        .chain([hourly])
        .flatten()
        .filter(|wait| wait.until > at.now);
    waits
        .max_by_key(|wait| wait.until)
        .map_or(Admission::Go, Admission::Wait)
}
