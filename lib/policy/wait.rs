//! A wait before the next call.

use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitKind {
    /// The hour's calls or tokens are used up.
    HourlyLimit,
    /// The account's usage limit is reached.
    UsageLimit,
    /// The last call failed.
    Retry,
    /// `burst` spreads the calls over the hour.
    Pacing,
    /// A window of the subscription is past `max_quota`.
    Quota,
    /// Further calls would be paid overage.
    Overage,
    /// No work can go on until a person answers a question.
    Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub until: Time,
    pub reason: WaitKind,
}
