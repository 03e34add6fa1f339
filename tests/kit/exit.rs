//! The exit codes of `ralph`, by name.

/// The command succeeded. For a run, the outcome is `verified` or `unverified`.
pub const OK: i32 = 0;
/// The command could not be carried out.
pub const ERROR: i32 = 1;
/// The command line is wrong.
pub const USAGE: i32 = 2;
/// The run made no progress, or one of its tasks failed.
pub const STUCK: i32 = 3;
/// The run reached one of its caps.
pub const BUDGET: i32 = 4;
/// A person has to look at the work.
pub const NEEDS_REVIEW: i32 = 5;
/// A signal or `ralph stop` ended the run.
pub const STOPPED: i32 = 130;
