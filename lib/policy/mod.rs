//! The pure core: everything that Ralph decides.
//!
//! Nothing here does I/O or reads a clock. Time and facts come in as arguments, and decisions go
//! out as enums. To follow the work, read these in order:
//!
//! 1. [`event`] lists what can happen, and [`state`] folds those events into a `State`.
//! 2. [`next`] looks at the `State` and a job's [`rules`], and returns the job's next [`step`].
//! 3. [`gate`] decides whether a finish stands, by what the trials of [`proof`] have shown. Only it
//!    can make a `Proof`.
//! 4. [`scheduler`] decides which task starts next, and how a run ends.
//!
//! The other modules each hold one rule that those four consult.

mod admission;
pub mod answers;
pub mod authorship;
pub mod breaker;
pub mod budget;
pub mod check;
pub mod claims;
pub mod commits;
pub mod conclusion;
pub mod effort;
pub mod errors;
pub mod event;
pub mod failure;
pub mod forge;
pub mod gate;
pub mod hunks;
pub mod job;
pub mod limiter;
pub mod masking;
pub mod next;
pub mod outcome;
pub mod plan;
pub mod proof;
pub mod questions;
pub mod quota;
pub mod request;
pub mod reset;
pub mod results;
pub mod retry;
pub mod rules;
pub mod run;
pub mod scheduler;
pub mod secrets;
pub mod session;
pub mod shell;
pub mod sides;
pub mod signals;
pub mod state;
pub mod steering;
pub mod step;
pub mod suspects;
pub mod tasks;
pub mod tools;
pub mod wait;

#[cfg(test)]
mod testing;

use std::collections::VecDeque;
use std::time::Duration;

pub type Time = chrono::DateTime<chrono::Utc>;

/// Returns the time from `from` to `to`, or zero if the clock went back.
pub fn between(from: Time, to: Time) -> Duration {
    (to - from).to_std().unwrap_or_default()
}

/// Appends `item`, and drops the oldest items beyond `most`.
fn keep_last<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    list.push_back(item);
    let excess = list.len().saturating_sub(most);
    list.drain(..excess);
}
