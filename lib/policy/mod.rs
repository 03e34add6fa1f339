//! Ralph's decisions. Nothing here does I/O or reads a clock: time and facts are arguments.

pub mod admission;
pub mod breaker;
pub mod budget;
pub mod effort;
pub mod errors;
pub mod event;
pub mod failure;
pub mod gate;
pub mod job;
pub mod limiter;
pub mod outcome;
pub mod plan;
pub mod reset;
pub mod retry;
pub mod secrets;
pub mod session;
pub mod shell;
pub mod signals;
pub mod state;
pub mod steering;
pub mod suspects;
pub mod tasks;
pub mod test_files;
pub mod tools;

use std::time::Duration;

pub type Time = chrono::DateTime<chrono::Utc>;

/// The time from `from` to `to`, or zero if the clock went back.
pub fn between(from: Time, to: Time) -> Duration {
    (to - from).to_std().unwrap_or_default()
}
