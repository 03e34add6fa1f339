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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub until: Time,
    pub reason: WaitKind,
}
