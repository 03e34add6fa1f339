//! The steps that prove a finish. What they mean is in `policy::proof`.
//!
//! - `change` sorts the job's work into test side and code.
//! - `mentions` reads the old sources that tell the side of a changed file.
//! - `trial` swaps some of those files, runs the check, and puts them back.
//! - `weigh` gathers all results, and records what the core makes of them.
//! - `breakage` asks the reviewer about old tests that broke.

pub(super) mod breakage;
mod change;
mod held;
mod mentions;
mod trial;
mod weigh;

pub(super) use self::change::SortedWork;
pub(super) use self::trial::{report_edits_during_a_trial, trial};
pub(super) use self::weigh::weigh;
