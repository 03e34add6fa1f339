//! A project's files as git sees them: snapshots, their differences, and checkpoints.

pub mod checkpoints;
pub mod git;
pub mod own_output;
mod patches;
pub(crate) mod secrets;
pub(crate) mod snapshot;
pub(crate) mod submodules;
pub mod swap;
pub mod test_results;

pub use self::patches::patches;
