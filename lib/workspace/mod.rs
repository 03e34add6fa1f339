//! A project's files as git sees them: snapshots, their differences, and checkpoints.

pub mod checkpoints;
pub mod git;
pub mod own_output;
mod patches;
pub(crate) mod snapshot;
pub mod swap;
pub mod test_results;

pub use self::patches::patches;
